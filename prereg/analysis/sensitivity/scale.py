"""The Bayes factor as a function of a prior's scale."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from prereg.errors import InputError, NumericalError
from prereg.evidence import priors
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.statistic import OneParameter, Statistic
from prereg.keys.priors import Prior
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Floats


class _RandomScale(priors.G):
    width_field = "random"
    width_name = "for random terms"

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"random": width}


def to_vary(hypothesis: Hypothesis, written: Prior) -> priors.Prior:
    """The prior, with the scale that bears on the effect as its `width`."""
    prior = written.build()
    if isinstance(prior, priors.G) and hypothesis.test.parameter.random_scale:
        return _RandomScale(prior.fixed, prior.random, prior.continuous)
    return prior


def scale_name(prior: priors.Prior) -> str:
    """What a report calls the prior's scale."""
    return prior.width_name or prior.width_field


@dataclass(frozen=True, eq=False)
class OverScale:
    """Takes the logs of scales, and gives log Bayes factors: NaN where there is no prior, or too extreme a one."""

    hypothesis: Hypothesis
    statistic: Statistic
    prior: priors.Prior

    @property
    def is_cheap(self) -> bool:
        """Whether many scales at once cost little more than one."""
        test = self.hypothesis.test
        return isinstance(self.statistic, OneParameter) and (test.is_quick or test.has_costly_fit)

    def __call__(self, log_scales: Floats) -> Floats:
        try:
            return np.reshape(self._weigh(np.exp(log_scales)), len(log_scales))
        except (InputError, NumericalError):
            if len(log_scales) == 1:
                return np.full(1, np.nan)
            return np.concatenate([self(half) for half in np.array_split(log_scales, 2)])

    def _weigh(self, scales: Floats) -> Floats:
        prior = self.prior.with_width(scales if len(scales) > 1 else float(scales[0]), self.hypothesis.null or 0)
        return np.asarray(self.statistic.weigh(prior, self.hypothesis.null_prior, self.hypothesis.side).log_bf10)

    def eventful(self) -> tuple[float, float]:
        """The log scales between which the curve can turn. Outside them it only levels off or keeps its slope."""
        low, high = 0.02, 5.0
        if isinstance(self.statistic, OneParameter):
            null = self.hypothesis.null or 0
            low, high = self.prior.turning_widths(*self.statistic.bump(), null, self.statistic.axis)
        return math.log(low), math.log(high)
