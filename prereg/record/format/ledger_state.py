"""How a study stood after each entry, from the ledger alone."""

from dataclasses import dataclass, replace

from prereg.record.format.entries import Amendment, AnalysedEntry, Edit, Entry, Erasure, Finish, Lock, Run, Summary
from prereg.record.format.ledger import LEDGER, damaged

MOST_VERSIONS = 1000


@dataclass(frozen=True)
class Moment:
    """Entries are referred to by their numbers, from 1; 0 is none."""

    versions: tuple[int, ...]
    """The lock and each amendment."""
    plan_hash: str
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
    finish: int = 0
    excused: bool = False
    """Collection had ended, and only an erasure has since left the sample short."""
    edit: int = 0
    """The edit that stands in the plan file."""
    edit_run: bool = False

    @property
    def ended(self) -> bool:
        return bool(self.finish or self.excused or (self.results and self.results.decision == "stop"))


def after(before: Moment | None, entry: Entry, number: int) -> Moment:
    if isinstance(entry, Lock):
        return Moment((number,), entry.plan_hash)
    assert before, "a ledger starts with its lock"
    moment = before
    match entry:
        case Edit():
            moment = replace(moment, edit=0 if entry.plan_hash == moment.plan_hash else number, edit_run=False)
        case Amendment():
            if len(versions := (*moment.versions, number)) > MOST_VERSIONS:
                raise damaged(f"The plan has more than {MOST_VERSIONS:,} versions.", LEDGER, f"line {number}")
            unseen = moment.unseen if moment.anyone else len(versions)
            moment = replace(moment, versions=versions, plan_hash=entry.plan_hash, unseen=unseen, edit=0, excused=False)
        case Run():
            excused = moment.excused and not (entry.arrived or entry.changes_data)
            anyone = moment.anyone or bool(entry.arrived)
            moment = replace(
                moment, run=number, data=number, anyone=anyone, excused=excused, edit_run=bool(moment.edit)
            )
        case Erasure():
            moment = replace(moment, data=number, excused=moment.ended)
        case Finish():
            if moment.finish:
                raise damaged("Collection is finished twice.", LEDGER, f"line {number}")
            moment = replace(moment, finish=number)
    if isinstance(entry, AnalysedEntry):
        moment = replace(moment, results=entry.results)
        if entry.results:
            moment = replace(moment, analysed=number, n_seen=entry.results.arrived)
    return moment
