"""Everything that the Stage 2 report and the Results section say of a study, each part computed once."""

from dataclasses import replace
from functools import cached_property

from prereg.analysis.descriptives import Descriptives, describe
from prereg.analysis.exhibits import Exhibits, exhibit
from prereg.analysis.sensitivity.curve_results import Curves
from prereg.analysis.sensitivity.curves import curves
from prereg.record.state import Snapshot
from prereg.record.verify.checks import verify_snapshot
from prereg.report.blocks.text import Text
from prereg.report.blocks.verdicts import MARKS
from prereg.report.documents.reported import Reported, reported
from prereg.report.documents.sentences import result_paragraph


class ReportedStudy:
    """A study as it stands, with its results paired with their hypotheses."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.state, self.plan = snapshot, snapshot.state, snapshot.plan
        self.verification = None if self.state.dry_run else verify_snapshot(snapshot)
        self.examination = snapshot.examination
        self.findings = reported([self.plan], self.state.hypotheses)
        self.as_locked = reported(snapshot.plans[:1], self.state.as_locked or ())
        self.removed = reported(snapshot.plans, self.state.removed)

    @cached_property
    def exhibits(self) -> dict[str, Exhibits]:
        """What is drawn and tabulated of each hypothesis, by id."""
        return exhibit(self.examination) if self.examination else {}

    @cached_property
    def curves(self) -> dict[str, Curves]:
        """The curves of each hypothesis's sensitivity figures, by id."""
        return curves(self.examination) if self.examination else {}

    @cached_property
    def descriptives(self) -> Descriptives:
        """What the plan asks to be described."""
        return describe(self.examination) if self.examination else Descriptives()

    @property
    def mark(self) -> str:
        """What is stamped on every page."""
        marks = {
            MARKS["failed"]: self.verification and self.verification.verdict == "failed",
            MARKS["simulated"]: self.state.simulated,
            "Dry run: not a registered result": self.state.dry_run,
            MARKS["incomplete"]: self.state.interim and not self.state.dry_run,
        }
        return " · ".join(mark for mark, applies in marks.items() if applies)

    def as_first_locked(self, found: Reported) -> Text | None:
        """Its result under the first lock, if an amendment changed that after data had been seen."""
        first = next((each for each in self.as_locked if each.id == found.id), None)
        if not self.state.as_locked_first or first is None:
            return None
        original = result_paragraph(replace(first, in_paper=found.in_paper))
        return original if original != result_paragraph(replace(found, follows=None)) else None
