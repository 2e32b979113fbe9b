"""Where a study stands, and what a command did to its record."""

from datetime import datetime
from typing import Literal

from prereg.analysis.other_orders import OtherOrders
from prereg.analysis.results import HypothesisResult, Progress
from prereg.data.read.account import FileAccount
from prereg.record.results.deviation import Deviation, Outcome, ReasonKind
from prereg.result import Result
from prereg.steps import StepAccount

EventKind = Literal[
    "lock", "run", "edit", "amendment", "explanation", "finish", "erasure", "timestamp", "undo", "merge"
]
Stage = Literal["unlocked", "locked", "collecting", "ended"]


class Version(Result):
    """The plan as locked (number 1) or as amended."""

    number: int
    """Its place among the versions."""
    plan_hash: str
    """The SHA-256 of its canonical form."""
    at: datetime
    """When it took force, by the author's clock."""
    n_seen: int
    """The most participants whose complete data had ever been recorded by then."""
    reason: str | None = None
    """Why it was amended."""
    reason_kind: ReasonKind | None = None
    """What sort of reason that is."""


class Event(Result):
    """One entry of the ledger."""

    number: int
    """Its line in the ledger."""
    kind: EventKind
    """What sort it is."""
    at: datetime
    """When it was written, by the author's clock."""
    record_hash: str
    """Its hash, which covers everything before it."""
    summary: str
    """What happened, in a sentence."""
    arrived: int
    """The participants who had arrived once it was written."""
    outcomes: tuple[Outcome, ...] = ()
    """The results that it recorded."""
    set_aside: bool = False
    """Whether it is a run that was later undone."""


class StudyState(Result):
    """A study as it stands."""

    title: str
    """Of the plan in force."""
    plan_hash: str
    """Of the plan in force: the lock or its latest amendment. `versions` has the others."""
    record_hash: str | None
    """Of the ledger's last entry; null in a dry run."""
    decision: Literal["continue", "stop"]
    """Whether to go on collecting."""
    hypotheses: tuple[HypothesisResult, ...]
    """Under the plan in force. Empty before the first data, while blind, or as `unavailable` says."""
    deviations: tuple[Deviation, ...]
    """Every deviation, declared or not."""
    stage: Stage
    """Unlocked (a dry run), locked with no data yet, collecting, or ended."""
    ended: bool
    """Whether collection has ended, by the rule or by `finish`."""
    interim: bool
    """Whether the registered result is still to come. Never so in an open design."""
    blind: bool
    """Whether results are being withheld until collection ends."""
    dry_run: bool = False
    """Whether this comes from a run that recorded nothing."""
    simulated: bool = False
    """Whether the data are made-up ones from `simulate`."""
    arrived: int
    """The participants who have arrived, before exclusions."""
    pending: tuple[str, ...] = ()
    """The participants whose data are not complete yet."""
    dropped: int = 0
    """How many participants were recorded once, and are no longer in the data. Erased ones don't count."""
    erased: int = 0
    """How many participants have been erased."""
    pseudonymised: bool = False
    """Whether ids have been replaced by pseudonyms."""
    inputs: tuple[FileAccount, ...] = ()
    """What a run has just read from each file. Later, only the last run's totals, since no file's name is stored."""
    data_digest: str | None = None
    """The SHA-256 of the arrived values, ids apart. The same data in any file format give the same digest."""
    progress: Progress | None = None
    """Where collection stands; null where there are no results, except while blind."""
    other_orders: OtherOrders | None = None
    """Where only the order of the files decided who came before the stop: how other orders would have concluded."""
    steps: tuple[StepAccount, ...] = ()
    """What each common step removed."""
    unavailable: str | None = None
    """Why there are no `hypotheses`."""
    as_locked: tuple[HypothesisResult, ...] | None = None
    """After an amendment, the hypotheses of the original lock on the present data, dropped ones included."""
    as_locked_note: str | None = None
    """Why the original can't be run on the present data. `as_locked` is then on the last that it could."""
    as_locked_first: bool = False
    """Whether the analysis was amended after data had been seen, so that `as_locked` is to be shown first."""
    as_edited: tuple[HypothesisResult, ...] | None = None
    """Under an undeclared edit of the plan file, once it has been run."""
    as_edited_unavailable: str | None = None
    """Why an edit has no results."""
    added_later: tuple[str, ...] = ()
    """Hypotheses that are exploratory because they were added, or made confirmatory, after data had been seen."""
    removed: tuple[HypothesisResult, ...] = ()
    """Hypotheses that an amendment removed, each under the last version that had it."""
    removed_note: str | None = None
    """Why any of those are on earlier data, or are missing."""
    versions: tuple[Version, ...] = ()
    """The lock and each amendment."""
    timeline: tuple[Event, ...] = ()
    """The ledger, entry by entry."""
    software: dict[str, str]
    """The versions that wrote the last entry."""
    notes: tuple[str, ...] = ()
    """What else the user should know."""


class Receipt(Result):
    """What a command that writes to the record did."""

    recorded: bool
    """False if the record already said this, so that nothing was written."""
    plan_hash: str
    """Of the plan in force."""
    record_hash: str
    """Of the ledger's last entry."""
    version: int
    """The number of the plan in force."""
    deviation: Deviation | None = None
    """The deviation that was made or declared."""
    statement: str
    """A paragraph with the hashes, to paste into a registration or an update of it."""
    notes: tuple[str, ...] = ()
    """What else the user should know."""


class BundleContents(Result):
    """What a bundle holds."""

    plan_hash: str
    """Of the plan in force."""
    record_hash: str
    """Of the ledger's last entry."""
    files: dict[str, int]
    """Each file in the zip, with its size in bytes."""
    columns: tuple[str, ...]
    """Every column of data in it; those of a further table as table.column."""
    participants: int
    """How many participants' data it holds, pending and dropped ones included."""
    unit: tuple[str, str]
    """What one of them is called, and several: participants or studies."""
    pseudonymised: bool
    """Whether ids were replaced by pseudonyms."""
    notes: tuple[str, ...] = ()
    """What else the author should know before sending it."""
