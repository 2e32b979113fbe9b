"""The ledger's entries. A key that has its default is left out, so a default never changes."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints

from prereg.data.read.account import FileAccount
from prereg.keys.base import Hash
from prereg.record.results import Outcome, ReasonKind
from prereg.result import Result

MOST_REASON_CHARACTERS = 10_000

FileName = Annotated[
    str,
    StringConstraints(
        pattern=r"^(plans/[0-9a-f]{64}\.json|scripts/[0-9a-f]{64}\.txt|ids/[0-9]{4,9}\.csv"
        r"|(data|rows)/[0-9]{4,9}(-[0-9]{1,3})?\.csv|(outputs|numbers)/[0-9]{4,9}\.json|timestamps/[0-9]{4,9}\.txt)$"
    ),
]
People = Annotated[str, StringConstraints(pattern=r"^([0-9]{1,9}(-[0-9]{1,9})?(,[0-9]{1,9}(-[0-9]{1,9})?)*)?$")]
Reason = Annotated[str, StringConstraints(min_length=1, max_length=MOST_REASON_CHARACTERS)]
Time = Annotated[
    AwareDatetime,
    Field(ge=datetime(1900, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC)),
    AfterValidator(lambda time: time.astimezone(UTC)),
]
Size = Annotated[int, Field(ge=0, le=10**12)]


class Summary(Result):
    """What the plan in force found."""

    decision: Literal["continue", "stop"]
    """What the stopping rule said, or stop after `finish`."""
    arrived: Size
    """The participants analysed, before exclusions."""
    count: Size
    """The sample size at the stop or, until then, on all data, in the unit of `stopping.count`."""
    surplus: Size = 0
    """How many came after the stop."""
    overrun: bool = False
    """Whether that is more than the plan allows."""
    outcomes: tuple[Outcome, ...] = ()
    """Each hypothesis's registered result. Withheld while blind."""
    all_data: tuple[Outcome, ...] = ()
    """Each hypothesis on all data, if that is not the same."""


class BaseEntry(Result):
    previous: Hash | None = None
    """The hash of the entry before. Only the lock has none."""
    at: Time
    """When it was written, by the author's clock."""
    files: dict[FileName, Hash] = Field(default_factory=dict)
    """The files that it adds, with the seal of each."""
    software: dict[str, str] = Field(default_factory=dict)
    """The versions that wrote it, unless they wrote the entry before."""
    clock_reset: bool = False
    """Whether it is dated before the entry that it follows, because one of the two clocks was far off."""


class AnalysedEntry(BaseEntry):
    results: Summary | None = None
    """Absent where there are no data, or the plan could not be run on them until the next run."""


class Lock(BaseEntry):
    """The plan is frozen."""

    kind: Literal["lock"]
    """The sort of entry."""
    format: Literal[1]
    """The version of the record's format."""
    plan_hash: Hash
    """The SHA-256 of the canonical plan."""
    by_time: bool = False
    """Whether `data.collected_at` orders participants across all the runs between two looks, not only within each."""


class Run(AnalysedEntry):
    """Data are recorded and analysed. People are listed by number, as in 1-20,23,21."""

    kind: Literal["run"]
    """The sort of entry."""
    tables: dict[FileName, str] = Field(default_factory=dict)
    """The further table that each data file belongs to. A data file not listed belongs to the main table."""
    arrived: People = ""
    """Who arrived, in order."""
    changed: People = ""
    """Whose recorded data were changed."""
    changed_tables: tuple[str, ...] = ()
    """The further tables with changed rows that are nobody's, or that are joined to another participant's."""
    undoes: Size | None = None
    """The number of the entry whose changes these changes undo exactly."""
    early: People = ""
    """Who was found to have been collected before the lock."""
    restated: tuple[Outcome, ...] = ()
    """Where data both changed and arrived: the results on the earlier participants alone."""
    as_edited: tuple[Outcome, ...] = ()
    """The results under the edit that stands in the plan file."""
    read: tuple[FileAccount, ...] = ()
    """The rows read and passed over, summed over files. `file` says how many, since a name may identify someone."""
    late: bool = False
    """Whether rows of a further table came late and changed no tested row, so that they are not listed as changes."""
    simulated: bool = False
    """Whether the data are made-up ones from `simulate`."""

    @property
    def changes_data(self) -> bool:
        """Whether it altered data that were already recorded."""
        return bool(self.changed or self.changed_tables)


class Merge(Run):
    """Another copy's history is kept in merged/, and its new data are recorded as in a run."""

    kind: Literal["merge"]  # type: ignore[assignment]
    """The sort of entry."""
    other: Hash
    """The record hash of the other copy."""
    shared: Size
    """How many entries the two ledgers have in common."""
    numbers: People = ""
    """For each of the other copy's participants in turn, their number here."""
    erased: People = ""
    """Who had been erased in the other copy alone."""
    n_seen: Size = 0
    """The most participants who had ever arrived in the other copy."""
    left_out: Size = 0
    """How many participants' data, or lookup tables, could not be taken over from it."""


class Undo(AnalysedEntry):
    """The last run is set aside. Its entry and its files stay."""

    kind: Literal["undo"]
    """The sort of entry."""
    run: Size
    """The number of that run's entry."""
    reason: Reason
    """The author's reason."""
    reason_kind: ReasonKind
    """What sort of reason it is."""


class Edit(BaseEntry):
    """The plan file is found to have changed."""

    kind: Literal["edit"]
    """The sort of entry."""
    plan_hash: Hash | None = None
    """What the file holds now: the plan in force if an edit was reverted. Absent if it holds no valid plan."""


class Amendment(AnalysedEntry):
    """A new version of the plan takes force."""

    kind: Literal["amendment"]
    """The sort of entry."""
    plan_hash: Hash
    """The SHA-256 of the new canonical plan."""
    reason: Reason
    """The author's reason."""
    reason_kind: ReasonKind
    """What sort of reason it is."""


class Explanation(BaseEntry):
    """A deviation is declared."""

    kind: Literal["explanation"]
    """The sort of entry."""
    deviation: Annotated[str, StringConstraints(pattern=r"^D[1-9][0-9]{0,8}$")]
    """Its id."""
    reason: Reason
    """The author's reason."""
    reason_kind: ReasonKind
    """What sort of reason it is."""


class Finish(AnalysedEntry):
    """Collection is ended before the rule ends it."""

    kind: Literal["finish"]
    """The sort of entry."""


class Erasure(AnalysedEntry):
    """Participants' ids and data are taken out of every earlier file."""

    kind: Literal["erasure"]
    """The sort of entry."""
    people: Annotated[People, Field(min_length=1)]
    """Who, by number."""
    reason: Reason
    """The author's reason."""


class Timestamp(BaseEntry):
    """An authority witnesses the entry before this one (RFC 3161)."""

    kind: Literal["timestamp"]
    """The sort of entry."""


Entry = Lock | Run | Edit | Amendment | Explanation | Finish | Erasure | Timestamp | Undo | Merge


class Line(Result):
    """One line of a record's ledger.jsonl."""

    hash: Hash
    """The SHA-256 of the entry's bytes as they stand in the line."""
    entry: Annotated[Entry, Field(discriminator="kind")]
    """What happened."""
