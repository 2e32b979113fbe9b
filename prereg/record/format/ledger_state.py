"""How a study stood after each entry, from the ledger alone."""

from dataclasses import dataclass, replace

from prereg.record.format.entries import Amendment, AnalysedEntry, Edit, Entry, Erasure, Finish, Lock, Run, Summary
from prereg.record.format.ledger import LEDGER, damaged

MOST_VERSIONS = 1000


@dataclass(frozen=True)
class LedgerState:
    """How a study stood after one entry. Entries are given by their numbers, from 1; 0 means none."""

    versions: tuple[int, ...]
    """The lock and each amendment."""
    plan_hash: str
    """Of the plan in force."""
    file_hash: str | None
    """Of the plan that the plan file was last seen to hold; None if that was no valid plan."""
    unseen: int = 1
    """The last version to take force before anyone had arrived."""
    anyone: bool = False
    """Whether anyone has ever arrived."""
    run: int = 0
    """The last run."""
    data: int = 0
    """The last run or erasure."""
    results: Summary | None = None
    """Of the plan in force on the present data."""
    analysed: int = 0
    """The last entry that has results."""
    n_seen: int = 0
    """How many had arrived by the last results."""
    finish: int = 0
    """The entry that finished collection."""
    excused: bool = False
    """Collection had ended, and only an erasure has since left the sample short."""
    edit: int = 0
    """The edit that stands in the plan file."""
    edit_run: bool = False
    """Whether that edit has been run."""

    @property
    def ended(self) -> bool:
        """Whether collection has ended, by the rule or by `finish`."""
        return bool(self.finish or self.excused or (self.results and self.results.decision == "stop"))


def next_state(before: LedgerState | None, entry: Entry, number: int) -> LedgerState:
    """The state after one more entry."""
    if isinstance(entry, Lock):
        return LedgerState((number,), entry.plan_hash, entry.plan_hash)
    assert before, "a ledger starts with its lock"
    state = before
    match entry:
        case Edit():
            edit = 0 if entry.plan_hash == state.plan_hash else number
            state = replace(state, file_hash=entry.plan_hash, edit=edit, edit_run=False)
        case Amendment():
            if len(versions := (*state.versions, number)) > MOST_VERSIONS:
                raise damaged(f"The plan has more than {MOST_VERSIONS:,} versions.", LEDGER, f"line {number}")
            unseen = state.unseen if state.anyone else len(versions)
            state = replace(state, versions=versions, unseen=unseen, edit=0, excused=False)
            state = replace(state, plan_hash=entry.plan_hash, file_hash=entry.plan_hash)
        case Run():
            excused = state.excused and not (entry.arrived or entry.changes_data)
            anyone = state.anyone or bool(entry.arrived)
            state = replace(state, run=number, data=number, anyone=anyone, excused=excused, edit_run=bool(state.edit))
        case Erasure():
            state = replace(state, data=number, excused=state.ended)
        case Finish():
            if state.finish:
                raise damaged("Collection is finished twice.", LEDGER, f"line {number}")
            state = replace(state, finish=number)
    if isinstance(entry, AnalysedEntry):
        state = replace(state, results=entry.results)
        if entry.results:
            state = replace(state, analysed=number, n_seen=entry.results.arrived)
    return state
