"""One hypothesis weighed on one table."""

import math
from dataclasses import dataclass
from functools import cached_property

from scipy.special import expit

from prereg.analysis.results import Classical, Estimate, Probability, RobustnessResult, Weight
from prereg.errors import NotComputableError
from prereg.evidence import BayesFactor, Posterior, posterior
from prereg.evidence.statistic import OneParameter, Statistic
from prereg.keys.priors import Point, Prior
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Table


@dataclass(frozen=True, eq=False)
class Finding:
    """Each part is computed when it is first asked for."""

    hypothesis: Hypothesis
    table: Table
    """The rows and columns that the test takes."""
    statistic: Statistic | None
    failure: NotComputableError | None = None
    """Why there is no statistic."""

    @classmethod
    def of(cls, hypothesis: Hypothesis, table: Table) -> "Finding":
        try:
            return cls(hypothesis, table, hypothesis.test.reduce(table))
        except NotComputableError as failure:
            return cls(hypothesis, table, None, failure)

    def under(self, prior: Prior) -> BayesFactor | None:
        if self.statistic is None or self.hypothesis.aim != "test":
            return None
        return self.statistic.weigh(prior.build(), self.hypothesis.null_prior, self.hypothesis.side)

    @cached_property
    def bayes_factor(self) -> BayesFactor | None:
        return self.under(self.hypothesis.h1)

    @cached_property
    def weight(self) -> Weight:
        log_bf10 = None if self.bayes_factor is None else float(self.bayes_factor.log_bf10)
        return Weight(n=self.table.people, log_bf10=log_bf10, evidence=self.hypothesis.thresholds.judge(log_bf10))

    @cached_property
    def posterior(self) -> Posterior | None:
        """No data can move a point prior, so its value is no estimate."""
        if not isinstance(self.statistic, OneParameter) or isinstance(self.hypothesis.h1, Point):
            return None
        return posterior(self.statistic, self.hypothesis.h1.build(), h0=self.hypothesis.null_prior)

    @property
    def estimate(self) -> Estimate | None:
        if (found := self.posterior) is None:
            return None
        probabilities = tuple(
            Probability(
                lower=asked.lower,
                upper=asked.upper,
                prior=float(found.prior_probability(*asked.ends)),
                posterior=float(found.probability(*asked.ends)),
            )
            for asked in self.hypothesis.probabilities
        )
        return estimate_of(found, probabilities)

    @property
    def robustness(self) -> tuple[RobustnessResult, ...]:
        weighed = (self.under(prior) for prior in self.hypothesis.robustness)
        logs = [float(found.log_bf10) for found in weighed if found is not None]
        return tuple(RobustnessResult(log_bf10=log, evidence=self.hypothesis.thresholds.judge(log)) for log in logs)

    @property
    def classical(self) -> Classical | None:
        found = self.statistic.classical(self.hypothesis.side) if self.statistic else None
        if found is None or self.hypothesis.null != self.hypothesis.test.parameter.null:
            return None  # The classical test is of the null value, and says nothing of an H0 elsewhere.
        return Classical(name=found.name, value=float(found.value), df=tuple(map(float, found.df)), p=float(found.p))

    @property
    def posterior_probability(self) -> float | None:
        if self.hypothesis.prior_odds is None or self.weight.log_bf10 is None:
            return None
        return float(expit(math.log(self.hypothesis.prior_odds) + self.weight.log_bf10))


def estimate_of(found: Posterior, probabilities: tuple[Probability, ...] = ()) -> Estimate:
    lower, upper = found.interval()
    return Estimate(
        median=float(found.median),
        lower=float(lower),
        upper=float(upper),
        mean=float(found.mean) if math.isfinite(found.mean) else None,
        mode=float(found.mode),
        probabilities=probabilities,
    )
