"""How a study departed from its plan, and to what effect."""

from datetime import datetime
from typing import Literal

from prereg.data.read.account import FileAccount
from prereg.plan.diff import Change
from prereg.plan.hypothesis import Evidence
from prereg.result import Result

DeviationKind = Literal[
    "plan_edited",
    "amendment",
    "data_changed",
    "data_before_lock",
    "stopped_early",
    "overrun",
    "run_undone",
    "copies_disagree",
]
ReasonKind = Literal["unforeseen_event", "plan_error", "left_open", "violated_assumption", "reviewer_request", "other"]
REASON_LABELS: dict[ReasonKind, str] = {
    "unforeseen_event": "an unforeseen event",
    "plan_error": "an error in the plan",
    "left_open": "something that the plan left open",
    "violated_assumption": "a violated assumption",
    "reviewer_request": "a reviewer's request",
}


class Outcome(Result):
    """One hypothesis's result in brief, as the record keeps it."""

    id: str
    """The hypothesis."""
    n: int
    """The participants in the test."""
    log_bf10: float | None
    """The natural log of the Bayes factor of H1 over H0; null where there is none."""
    evidence: Evidence
    """The registered conclusion."""
    p: float | None = None
    """The p value, where that decides."""
    probability: float | None = None
    """The posterior probability, where that decides."""
    branch: int = 0
    """The analysis taken: 0, or its place in `instead` from 1."""
    split_evidence: tuple[Evidence, ...] = ()
    """Where each lab is tested alone: the conclusion in each."""
    erased: bool = False
    """Whether its figures went with an erasure, which leaves only `n` and the conclusion."""


class Effect(Result):
    """What a deviation does to one hypothesis."""

    id: str
    """The hypothesis."""
    as_registered: Outcome | None
    """Without the deviation; null where the hypothesis did not exist, or that result can't be had."""
    as_done: Outcome | None
    """With it; null likewise."""


class DataChange(Result):
    """One change to data that had been recorded."""

    what: Literal["cell", "row_added", "row_dropped", "participant_dropped", "participant_restored"]
    """What kind of change it is."""
    table: str | None
    """The further table; null for the main one."""
    participant: str | None
    """Whose data, by id or else by number in the record; null in a table that holds no participants."""
    row: int | None = None
    """Which of the participant's rows or, with no participant, of the table's, counted from 1."""
    column: str | None = None
    """The column of a changed cell."""
    before: str | None = None
    """The value, or the values of a whole row, as recorded; null for none."""
    after: str | None = None
    """Likewise, as supplied later."""


class ChangePreview(Result):
    """What a run would record. It holds no result."""

    needs_consent: bool
    """Whether it would drop or alter recorded data, or could record someone who was erased."""
    sentences: tuple[str, ...]
    """What would happen, in words."""
    dropped: int
    """How many recorded participants the data lack."""
    altered: int
    """How many would have other data than were recorded."""
    arriving: int
    """How many would arrive."""
    pending: int
    """How many would be recorded as not complete yet."""
    tables: tuple[str, ...]
    """The further tables in which other rows would change."""
    unrecognised: int
    """How many erased participants could be among the new ones unnoticed."""
    cells: tuple[DataChange, ...]
    """The changes, up to 1,000."""
    cell_count: int
    """How many changes there are in all."""
    notes: tuple[str, ...] = ()
    """What else the user should know of these data."""
    inputs: tuple[FileAccount, ...] = ()
    """What was read from each file."""
    token: str = ""
    """Given as `accept_changes`, it consents to these changes and to no others."""


class Deviation(Result):
    """One departure from the registered plan."""

    id: str
    """D1, D2 and so on, in the order in which they happened. Only `undo` and `merge` can change it."""
    kind: DeviationKind
    """What sort it is. An erasure is `data_changed`, with `erased` above 0."""
    declared: bool
    """Whether the author has given a reason for it."""
    n_seen: int
    """The most participants whose complete data had ever been recorded when it happened, before exclusions."""
    registered: str
    """What was registered, in a sentence."""
    happened: str
    """What happened instead, in a sentence."""
    at: datetime | None
    """When it was recorded, by the author's clock; null for an edit that no command has recorded yet."""
    seen: tuple[Outcome, ...] = ()
    """The results that had been shown by then; none before the first data, or while blind."""
    effects: tuple[Effect, ...] = ()
    """Each hypothesis without and with the deviation."""
    effect_note: str | None = None
    """Which data the effects are on, or why there are none."""
    changes: tuple[Change, ...] = ()
    """For an edit or an amendment, the plan's changes key by key."""
    wording_only: bool = False
    """Whether those changes leave every analysis as it was."""
    cells: tuple[DataChange, ...] = ()
    """Changes to recorded data, cell by cell, up to 1,000. For an amendment, values that it reads differently."""
    cell_count: int = 0
    """How many such changes there are in all."""
    participants: int = 0
    """How many participants it concerns."""
    erased: int = 0
    """How many participants were erased, if this is an erasure."""
    reverted: bool = False
    """Whether the edit or the change to the data was later undone."""
    version: int | None = None
    """For an amendment, the version that it made."""
    reason: str | None = None
    """The author's reason."""
    reason_kind: ReasonKind | None = None
    """What sort of reason it is."""
    declared_at: datetime | None = None
    """When the reason was given."""
