"""What the registered rule makes of one branch of a hypothesis, in the form that a lattice can tabulate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.analysis.decisions import decide
from prereg.analysis.measures import Measures, credible_intervals, measure
from prereg.analysis.rule import Sides, sides_by_precision
from prereg.methods.series import Series
from prereg.plan.decision import ByInterval
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.stopping import Precision, Sequential
from prereg.table import Floats

READING = len(Measures._fields) + 1
"""The rows of a reading: the `Measures`, and then the verdict."""


@dataclass(frozen=True)
class Judge:
    """A verdict is positive for H1 and negative for H0: 2 in size if the rule counts it, 1 if it is not robust.

    A hypothesis that a p value decides has none, since its side depends on the look and on its family.
    """

    hypothesis: Hypothesis
    stopping: Sequential | None
    """`None` for a hypothesis that does not decide the stop."""
    refuses_singular: bool = False
    """Whether a later branch takes over where the fit is singular."""

    @property
    def precision(self) -> Precision | None:
        """The rule's null region, where it stops by precision."""
        return self.stopping.precision if self.stopping else None

    @property
    def by_p(self) -> bool:
        """Whether p values decide, which are quick enough to compute at every look."""
        return bool(self.hypothesis.alpha) and not self.precision

    @cached_property
    def region(self) -> tuple[float, float] | None:
        """The null region, where a credible interval decides."""
        rule = self.hypothesis.decide
        return self.precision.null_region if self.precision else rule.region if isinstance(rule, ByInterval) else None

    @property
    def unit(self) -> float:
        """How large a change in one of the `values` matters."""
        return float(np.ptp(self.region)) if self.region else 1

    def read(self, series: Series) -> Floats:
        """A reading of each statistic, as a column."""
        if self.by_p:
            return np.array([*measure(self.hypothesis, series, beside=False), np.zeros(series.computable.shape)])
        found = self.reading_of(self.decide(self.values(series)))
        found[0, ~series.computable] = np.nan
        return found

    def values(self, series: Series) -> Floats:
        """Under each prior that counts: the log Bayes factor, the probability, or the interval's reach down and up."""
        if not series.computable.any():
            series = Series(series.computable, [])
        if self.precision:
            return credible_intervals(self.hypothesis, series, self.precision.level) * [[-1], [1]]
        rows = []
        for prior in (None, *(self.hypothesis.robustness if self.stopping and self.stopping.robust else ())):
            found = measure(self.hypothesis, series, prior, beside=False)
            one = found.probability if self.hypothesis.decide else found.log_bf10
            rows += [-found.lower, found.upper] if self.region else [one]
        return np.array(rows)

    def decide(self, values: Floats) -> Sides:
        """The verdicts on those values."""
        if self.precision:
            return 2 * sides_by_precision(-values[0], values[1], self.precision)
        first, second = (values[::2], values[1::2]) if self.region else (values, values)
        sides = decide(self.hypothesis, Measures(first, first, first, first, first, -first, second)).sides
        return np.asarray(sides[0] + sides[0] * (sides == sides[0]).all(axis=0))

    def reading_of(self, verdicts: Sides) -> Floats:
        """A lattice knows the verdict but not the measures, so these are extreme ones that lead to that verdict."""
        start, end = self.region or (0, 0)
        far = -np.inf if self.hypothesis.side == "less" else np.inf
        table = np.full((READING, 5), np.nan)
        table[-1], measures = range(-2, 3), Measures(*table[:-1])
        measures.computed[:] = 1
        for sides, values in ((slice(2), (-np.inf, 0, start, end)), (slice(3, None), (np.inf, 1, far, far))):
            measures.log_bf10[sides], measures.probability[sides], measures.lower[sides], measures.upper[sides] = values
        return np.asarray(table.take(verdicts + 2, axis=1))
