"""How a study stood after each entry, from the ledger alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from prereg.errors import DamagedRecordError
from prereg.record.format import entries
from prereg.record.format.entries import Entry, Merge, Run, Summary, Undo
from prereg.record.format.file_names import DATA_FOLDERS
from prereg.record.format.ledger import LEDGER, damaged

MOST_VERSIONS = 1000
MOST_UNDOS = 1000
MOST_MERGES = 100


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
    """The last run that stands."""
    data: int = 0
    """The last entry that changed the data; 0 while there are none."""
    results: Summary | None = None
    """Of the plan in force on the present data."""
    last_results: Summary | None = None
    """Those of the last entry that has any."""
    arrived: int = 0
    """How many had arrived by the last results."""
    n_seen: int = 0
    """The most who had ever arrived."""
    finish: int = 0
    """The entry that finished collection."""
    excused: bool = False
    """Collection had ended, and only an erasure has since left the sample short."""
    edit: int = 0
    """The edit that stands in the plan file."""
    edit_run: bool = False
    """Whether that edit has been run."""
    simulated: bool = False
    """Whether the data are made up."""
    undone: tuple[tuple[int, int], ...] = ()
    """Each run that was set aside, with the entry that did it."""
    merges: tuple[int, ...] = ()

    @property
    def ended(self) -> bool:
        """Whether collection has ended, by the rule or by `finish`."""
        return bool(self.finish or self.excused or (self.results and self.results.decision == "stop"))


def next_state(states: Sequence[LedgerState], entry: Entry) -> LedgerState:
    """The state after one more entry, given the state after each earlier one."""
    if isinstance(entry, entries.Lock):
        return LedgerState((1,), entry.plan_hash, entry.plan_hash)
    state, number = states[-1], len(states) + 1
    match entry:
        case entries.Edit():
            edit = 0 if entry.plan_hash == state.plan_hash else number
            state = replace(state, file_hash=entry.plan_hash, edit=edit, edit_run=False)
        case entries.Amendment():
            if len(versions := (*state.versions, number)) > MOST_VERSIONS:
                raise _refused(f"The plan has more than {MOST_VERSIONS:,} versions.", states)
            unseen = state.unseen if state.anyone else len(versions)
            state = replace(state, versions=versions, unseen=unseen, edit=0, excused=False)
            state = replace(state, plan_hash=entry.plan_hash, file_hash=entry.plan_hash)
        case Merge():
            state = _after_merge(states, entry)
        case Run():
            state = _after_run(states, entry)
        case Undo():
            state = _after_undo(states, entry)
        case entries.Erasure():
            state = replace(state, data=number if state.data else 0, excused=state.ended)
        case entries.Finish():
            if state.finish:
                raise _refused("Collection is finished twice.", states)
            state = replace(state, finish=number)
    if isinstance(entry, entries.AnalysedEntry):
        state = replace(state, results=entry.results)
        if entry.results:
            arrived = entry.results.arrived
            state = replace(state, last_results=entry.results, arrived=arrived, n_seen=max(state.n_seen, arrived))
    return state


def why_not_undone(state: LedgerState) -> str:
    """Why the last run can't be set aside; empty if it can."""
    if not state.run:
        return "There is no run to undo."
    if state.finish > state.run:
        return "Collection was finished after the last run, and on its data."
    if state.merges and state.merges[-1] >= state.run:
        return "There has been no run since the record was merged with another copy."
    return f"A record can have at most {MOST_UNDOS:,} runs undone." if len(state.undone) >= MOST_UNDOS else ""


def _after_run(states: Sequence[LedgerState], entry: Run) -> LedgerState:
    state, number = states[-1], len(states) + 1
    if state.run and state.simulated != entry.simulated:
        raise _refused("Made-up data are mixed with real ones.", states)
    excused = state.excused and not (entry.arrived or entry.changes_data)
    state = replace(state, run=number, data=number, excused=excused, edit_run=bool(state.edit))
    return replace(state, anyone=state.anyone or bool(entry.arrived), simulated=entry.simulated)


def _after_undo(states: Sequence[LedgerState], entry: Undo) -> LedgerState:
    """The data go back, but what has been seen stays seen, unless it was made up."""
    state, number = states[-1], len(states) + 1
    if why := why_not_undone(state) or ("" if entry.run == state.run else "It undoes another run than the last."):
        raise _refused(why, states)
    before = states[entry.run - 2]
    if state.simulated and not before.anyone:
        state = replace(state, anyone=False, n_seen=0, last_results=None, unseen=len(state.versions))
    erased_since = state.data != state.run
    return replace(
        state,
        run=before.run,
        data=number if before.run else 0,
        arrived=before.arrived,
        excused=state.versions == before.versions and (before.ended if erased_since else before.excused),
        simulated=before.simulated,
        undone=(*state.undone, (entry.run, number)),
    )


def _after_merge(states: Sequence[LedgerState], entry: Merge) -> LedgerState:
    number = len(states) + 1
    if len(states[-1].merges) >= MOST_MERGES or not 1 <= entry.shared < number:
        raise _refused(f"It is no valid merge, or there are more than {MOST_MERGES}.", states)
    brings_data = any(name.startswith(DATA_FOLDERS) for name in entry.files)
    state = _after_run(states, entry) if brings_data else states[-1]
    if entry.erased and state.data:
        state = replace(state, data=number, excused=states[-1].ended)
    if entry.n_seen:
        # Whoever amended the plan here may have seen the other copy's data.
        unseen = min(state.unseen, states[entry.shared - 1].unseen)
        state = replace(state, anyone=True, unseen=unseen, n_seen=max(state.n_seen, entry.n_seen))
    return replace(state, merges=(*state.merges, number))


def _refused(cause: str, states: Sequence[LedgerState]) -> DamagedRecordError:
    return damaged(cause, LEDGER, f"line {len(states) + 1}")
