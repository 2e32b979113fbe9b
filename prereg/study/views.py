"""What each call of the Python API returns, and the rows of its data frame."""

from typing import TYPE_CHECKING, Any, Literal

from prereg.analysis.results import HypothesisResult
from prereg.analysis.what_if import WhatIf
from prereg.errors import suggest
from prereg.plan.diff import Change
from prereg.record import results
from prereg.report.screens.hypotheses import results_screen
from prereg.study.frames import Part, rows_of
from prereg.study.view import View, frame_of

if TYPE_CHECKING:
    import pandas as pd


class Finding(View, HypothesisResult):
    """The result of one hypothesis."""

    def to_frame(self, part: Part = "hypotheses") -> "pd.DataFrame":
        """One row; or one for each of its `looks`, `robustness` priors, `splits` or analyses in the `multiverse`."""
        return frame_of(rows_of(part, [(self._its_plan.hypothesis(self.id), self)]))


class Results(View, results.StudyState):
    """A study as it stands. `results["H1"]` is one hypothesis."""

    def __getitem__(self, name: str) -> Finding:
        found = {result.id: result for result in self.hypotheses}
        if name not in found:
            raise KeyError(f"There is no result for {name}. {self.unavailable or suggest(str(name), found)}")
        return Finding.of(found[name], lambda: results_screen("", [found[name]], self._its_plan), self._plan)

    def to_frame(self, part: Part | Literal["deviations", "steps", "inputs"] = "hypotheses") -> "pd.DataFrame":
        """A row for each hypothesis, or for each entry of another `part`."""
        if part == "deviations" or part == "steps" or part == "inputs":
            return frame_of([each.model_dump() for each in getattr(self, part)])
        return frame_of(rows_of(part, [(self._its_plan.hypothesis(result.id), result) for result in self.hypotheses]))


class Preview(View, results.ChangePreview):
    """What a run would record."""

    def _rows(self) -> list[dict[str, Any]]:
        return [cell.model_dump() for cell in self.cells]


class Receipt(View, results.Receipt):
    """What a command that writes to the record did."""


class Verification(View, results.Verification):
    """What a record proves."""

    what_if: tuple[WhatIf, ...] = ()
    """Results that were asked for, and are not registered."""

    def _rows(self) -> list[dict[str, Any]]:
        return [check.model_dump() for check in self.checks]


class Audit(View, results.Audit):
    """Every study below a folder."""

    def _rows(self) -> list[dict[str, Any]]:
        brief = {"title", "stage", "standard", "verdict", "arrived", "plan_hash"}
        return [
            {
                "path": study.path,
                **study.verification.model_dump(include=brief),
                "deviations": len(study.verification.deviations),
                "undeclared": sum(not deviation.declared for deviation in study.verification.deviations),
            }
            for study in self.studies
        ]


class Bundle(View, results.BundleContents):
    """What a bundle holds."""

    def _rows(self) -> list[dict[str, Any]]:
        return [{"file": name, "bytes": size} for name, size in self.files.items()]


class PlanCheck(View):
    """A valid plan."""

    plan_hash: str
    """The hash that it would have if it were locked now."""
    lock: str
    """Unlocked; locked; or edited, if it differs from the plan in force."""
    warnings: tuple[str, ...]
    """What is allowed but worth a second look."""
    missing_prose: tuple[str, ...]
    """What a Stage 1 document would lack."""


class StandardCheck(View):
    """A valid standard."""

    standard_hash: str
    """Its hash, as the reports of the plans that extend it give it."""


class Difference(View):
    """How one version of a plan differs from another."""

    before: str
    """The hash of the first."""
    after: str
    """The hash of the second."""
    changes: tuple[Change, ...]
    """Key by key."""

    def _rows(self) -> list[dict[str, Any]]:
        return [change.model_dump() for change in self.changes]


class Written(View):
    """Files that were written."""

    files: tuple[str, ...]
    """Their paths."""
    notes: tuple[str, ...] = ()
    """What else the user should know."""

    def _rows(self) -> list[dict[str, Any]]:
        return [{"file": name} for name in self.files]
