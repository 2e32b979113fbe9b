"""Results that show themselves, in a terminal or a notebook, and convert to data frames."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, PrivateAttr

from prereg.analysis.results import HypothesisResult
from prereg.errors import suggest
from prereg.plan.diff import Change
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.record import results
from prereg.report.blocks.document import Block, Callout
from prereg.report.screens.hypotheses import results_screen
from prereg.result import Result
from prereg.study.frames import Part, rows_of

if TYPE_CHECKING:
    import pandas as pd


class View(Result):
    """`model_dump_json()` is what the command prints under `--json`."""

    _screen: Callable[[], Iterable[Block]] = PrivateAttr()

    @classmethod
    def of(cls, result: BaseModel, screen: Callable[[], Iterable[Block]]) -> Self:
        return cls.model_construct(**dict(result)).showing(screen)

    def showing(self, screen: Callable[[], Iterable[Block]]) -> Self:
        self._screen = screen
        return self

    def blocks(self) -> list[Block]:
        return list(self._screen())

    def remarks(self) -> tuple[str, ...]:
        """What the command prints to standard error."""
        return getattr(self, "notes", ())

    def to_frame(self) -> "pd.DataFrame":
        """The main table of the result, with nested fields in columns such as `estimate.median`."""
        return _frame(self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        return [self.model_dump()]

    def _in_full(self) -> list[Block]:
        return [*(Callout("caution", remark) for remark in self.remarks()), *self.blocks()]

    def __repr__(self) -> str:
        from prereg.report.render.console import as_shown

        return as_shown(self._in_full())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from prereg.report.render.html import to_fragment

        return to_fragment(self._in_full())


def _frame(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.json_normalize(rows)


class Finding(View, HypothesisResult):
    """The result of one hypothesis."""

    _hypothesis: Hypothesis = PrivateAttr()

    def to_frame(self, part: Part = "hypotheses") -> "pd.DataFrame":
        """One row; or one for each of its `looks`, `robustness` priors, `splits` or analyses in the `multiverse`."""
        return _frame(rows_of(part, [(self._hypothesis, self)]))


class Results(View, results.StudyState):
    """A study as it stands. `results["H1"]` is one hypothesis."""

    _plan: Plan = PrivateAttr()

    def __getitem__(self, name: str) -> Finding:
        found = {result.id: result for result in self.hypotheses}
        if name not in found:
            raise KeyError(f"There is no result for {name}. {self.unavailable or suggest(str(name), found)}")
        finding = Finding.of(found[name], lambda: results_screen("", [found[name]], self._plan))
        finding._hypothesis = self._plan.hypothesis(name)
        return finding

    def to_frame(self, part: Part | Literal["deviations", "steps"] = "hypotheses") -> "pd.DataFrame":
        """A row for each hypothesis, or for each entry of another `part`."""
        if part == "deviations" or part == "steps":
            return _frame([each.model_dump() for each in getattr(self, part)])
        return _frame(rows_of(part, [(self._plan.hypothesis(result.id), result) for result in self.hypotheses]))


class Receipt(View, results.Receipt):
    """What a command that writes to the record did."""


class Verification(View, results.Verification):
    """What a record proves."""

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
