"""The stopping rule's reading of one hypothesis, in the form that a lattice can tabulate."""

from dataclasses import dataclass

import numpy as np

from prereg.analysis import rule
from prereg.analysis.rule import Sides
from prereg.methods.base import Series
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.stopping import Precision, Sequential
from prereg.table import Floats


@dataclass(frozen=True)
class Judge:
    """A verdict is positive for H1 and negative for H0: 2 in size if the rule counts it, 1 if it is not robust."""

    hypothesis: Hypothesis
    stopping: Sequential | None
    """`None` where the thresholds alone decide."""

    @property
    def precision(self) -> Precision | None:
        """The rule's null region, where it stops by precision."""
        return self.stopping.precision if self.stopping else None

    @property
    def unit(self) -> float:
        """How large a change in a measured value matters."""
        return float(np.ptp(self.precision.null_region)) if self.precision else 1

    def measure(self, series: Series) -> Floats:
        """The log Bayes factor under each prior, or how far the interval reaches downwards and upwards."""
        if not series.computable.any():
            series = Series(series.computable, [])
        reading = rule.read(self.hypothesis, series, self.stopping)
        if reading.interval:
            return np.array([-reading.interval[0], reading.interval[1]])
        return np.array([reading.log_bf10, *reading.robustness])

    def decide(self, values: Floats) -> Sides:
        """The verdicts on what `measure` gave."""
        if self.precision:
            return 2 * rule.sides_by_precision(-values[0], values[1], self.precision)
        sides = rule.sides_by_evidence(values, self.hypothesis.thresholds)
        return np.asarray(sides[0] + sides[0] * (sides == sides[0]).all(axis=0))
