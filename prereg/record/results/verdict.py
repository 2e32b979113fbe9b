"""What a record proves."""

from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from prereg.analysis.results import HypothesisResult
from prereg.plan.model import Plan
from prereg.record.results.deviation import Deviation
from prereg.record.results.state import Event, Stage, Version
from prereg.result import Result

Verdict = Literal["failed", "undeclared_deviations", "incomplete", "declared_deviations", "verified"]


class Check(Result):
    """One thing that `verify` looked at."""

    name: str
    """A fixed word, such as ledger, files or results."""
    title: str
    """What should be true."""
    status: Literal["passed", "failed", "not_checked"]
    """What was found."""
    details: tuple[str, ...] = ()
    """Each failure, or why it was not checked."""

    @property
    def sentence(self) -> str:
        """The status and the title in one line."""
        opening = {"passed": "Passed:", "failed": "Failed: the check that", "not_checked": "Not checked: whether"}
        return f"{opening[self.status]} {self.title[0].lower()}{self.title[1:]}"


class Verification(Result):
    """What a record proves."""

    verdict: Verdict
    """The first that applies of failed, undeclared_deviations, incomplete, declared_deviations and verified."""
    deviations: tuple[Deviation, ...] = ()
    """Every deviation, declared or not."""
    checks: tuple[Check, ...]
    """Every check."""
    assurance: Literal["none", "consistent", "published_hash", "witnessed_time"]
    """The strongest thing proven: nothing, consistency alone, a match with a published hash, or a witnessed time."""
    proven: tuple[str, ...]
    """What has been established, in sentences."""
    not_proven: tuple[str, ...]
    """What has not."""
    title: str | None = None
    """Of the study; like all below, null or empty where the record is too damaged to say."""
    plan_hash: str | None = None
    """Of the plan in force."""
    record_hash: str | None = None
    """Of the ledger's last entry."""
    stage: Stage | None = None
    """Where the study stands."""
    interim: bool = False
    """Whether the registered result is still to come. Never so in an open design."""
    blind: bool = False
    """Whether results are being withheld until collection ends."""
    simulated: bool = False
    """Whether the data are made-up ones from `simulate`."""
    arrived: int | None = None
    """The participants who have arrived, before exclusions."""
    standard: str | None = None
    """The name and version of the lab standard that the plan extends."""
    hypotheses: tuple[HypothesisResult, ...] = ()
    """Recomputed under the plan in force, without sensitivity analyses. Empty if a check failed, or while blind."""
    as_locked: tuple[HypothesisResult, ...] | None = None
    """After an amendment, the same under the original lock."""
    as_locked_note: str | None = None
    """Why the original can't be run on the present data. `as_locked` is then on the last that it could."""
    as_locked_first: bool = False
    """Whether the analysis was amended after data had been seen, so that `as_locked` is to be shown first."""
    plans: SkipJsonSchema[tuple[Plan, ...]] = Field(default=(), exclude=True, repr=False)
    """The lock and each amendment. They are no part of the JSON."""
    versions: tuple[Version, ...] = ()
    """The lock and each amendment."""
    timeline: tuple[Event, ...] = ()
    """The ledger, entry by entry."""

    @property
    def failures(self) -> list[str]:
        """The first cause of each check that failed."""
        return [check.details[0] for check in self.checks if check.status == "failed"]

    @property
    def exit_status(self) -> int:
        return {"failed": 3, "undeclared_deviations": 1, "incomplete": 1}.get(self.verdict, 0)


class AuditedStudy(Result):
    """One study found by an audit."""

    path: str
    """Its record or bundle, relative to the audited folder."""
    verification: Verification
    """Its title, stage, standard, deviations and verdict."""


class Audit(Result):
    """Every study below a folder."""

    studies: tuple[AuditedStudy, ...]
    """In the order of their paths."""

    @property
    def exit_status(self) -> int:
        """3 if a record fails, 1 if a deviation is undeclared. A study that is still collecting is no fault."""
        verdicts = {study.verification.verdict for study in self.studies}
        return 3 if "failed" in verdicts else int("undeclared_deviations" in verdicts)
