"""One hypothesis weighed on one table."""

import math
from dataclasses import dataclass
from functools import cached_property

from scipy.special import expit

from prereg.analysis.results import Classical, Estimate, Probability, RobustnessResult, Weight
from prereg.errors import NotComputableError
from prereg.evidence import BayesFactor, Posterior, posterior
from prereg.evidence.statistic import OneParameter, Statistic
from prereg.keys.priors import Prior
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Table


@dataclass(frozen=True, eq=False)
class Fit:
    """A hypothesis, its table and its statistic. Each result is computed when it is first asked for."""

    hypothesis: Hypothesis
    table: Table
    """The rows and columns that the test takes."""
    statistic: Statistic | None
    failure: NotComputableError | None = None
    """Why there is no statistic."""

    @classmethod
    def of(cls, hypothesis: Hypothesis, table: Table) -> "Fit":
        """Reduces the table. Data that give no statistic are no error here."""
        try:
            return cls(hypothesis, table, hypothesis.test.reduce(table))
        except NotComputableError as failure:
            return cls(hypothesis, table, None, failure)

    def under(self, prior: Prior) -> BayesFactor | None:
        """The Bayes factor with `prior` in place of h1; `None` if there is none."""
        if self.statistic is None or self.hypothesis.aim != "test":
            return None
        return self.statistic.weigh(prior.build(), self.hypothesis.null_prior, self.hypothesis.side)

    @cached_property
    def bayes_factor(self) -> BayesFactor | None:
        """The registered Bayes factor; `None` if there is none."""
        return self.under(self.hypothesis.h1)

    @cached_property
    def weight(self) -> Weight:
        """The sample size, the Bayes factor and the conclusion."""
        log_bf10 = None if self.bayes_factor is None else float(self.bayes_factor.log_bf10)
        return Weight(n=self.table.people, log_bf10=log_bf10, evidence=self.hypothesis.thresholds.judge(log_bf10))

    @cached_property
    def posterior(self) -> Posterior | None:
        """The posterior under h1, uncut by the direction. There is none under a point prior, which no data move."""
        if not isinstance(self.statistic, OneParameter) or self.hypothesis.h1.point is not None:
            return None
        return posterior(self.statistic, self.hypothesis.h1.build(), h0=self.hypothesis.null_prior)

    @property
    def estimate(self) -> Estimate | None:
        """The posterior's summary, with the probability of each registered range."""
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
        """The evidence under each robustness prior."""
        weighed = (self.under(prior) for prior in self.hypothesis.robustness)
        logs = [float(found.log_bf10) for found in weighed if found is not None]
        return tuple(RobustnessResult(log_bf10=log, evidence=self.hypothesis.thresholds.judge(log)) for log in logs)

    @property
    def classical(self) -> Classical | None:
        """The classical test, where there is one of this H0."""
        found = self.statistic.classical(self.hypothesis.side) if self.statistic else None
        if found is None or self.hypothesis.null != self.hypothesis.test.parameter.null:
            return None  # The classical test is of the null value, and says nothing of an H0 elsewhere.
        return Classical(name=found.name, value=float(found.value), df=tuple(map(float, found.df)), p=float(found.p))

    @property
    def posterior_probability(self) -> float | None:
        """The probability of H1, where the plan gives prior odds."""
        if self.hypothesis.prior_odds is None or self.weight.log_bf10 is None:
            return None
        return float(expit(math.log(self.hypothesis.prior_odds) + self.weight.log_bf10))


def estimate_of(found: Posterior, probabilities: tuple[Probability, ...] = ()) -> Estimate:
    """A posterior's summary, as results hold it."""
    lower, upper = found.interval()
    return Estimate(
        median=float(found.median),
        lower=float(lower),
        upper=float(upper),
        mean=float(found.mean) if math.isfinite(found.mean) else None,
        mode=float(found.mode),
        probabilities=probabilities,
    )
