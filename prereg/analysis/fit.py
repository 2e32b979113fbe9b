"""One hypothesis, or one branch of it, on one table."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from prereg.analysis.decisions import Criteria, Decision, decide
from prereg.analysis.measures import Measures, measure
from prereg.analysis.results import Classical, Estimate, Observed, Probability, RobustnessResult
from prereg.analysis.weights import BY_BAYES_FACTOR, Decided, Weight
from prereg.errors import InputError, NotComputableError, NumericalError, PreregError
from prereg.evidence import BayesFactor, Posterior, posterior
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.statistic import OneParameter, Statistic
from prereg.keys.priors import Prior
from prereg.methods.series import Series
from prereg.plan.decision import ByInterval, ByP, Evidence
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Table

EVIDENCE: tuple[Evidence, ...] = ("inconclusive", "h1", "h0")
"""By side: 0, 1 and -1."""


@dataclass(eq=False)
class Fit:
    """A hypothesis, its table and its statistic. Each result is computed when it is first asked for."""

    hypothesis: Hypothesis
    table: Table
    """The rows and columns that the test takes."""
    statistic: Statistic | None
    failure: PreregError | None = None
    """Why there is no statistic."""
    branch: int = 0
    criteria: Callable[[], Criteria] = Criteria
    """Gives what it is judged against in its plan, which may need the other hypotheses."""
    splits: Mapping[str, "Fit"] = field(default_factory=dict)
    """For a hypothesis that is tested in each split alone: its fit there."""

    @classmethod
    def of(cls, hypothesis: Hypothesis, table: Table) -> "Fit":
        """Reduces the table. Data that give no statistic are no error here."""
        try:
            return cls(hypothesis, table, None if hypothesis.per_split else hypothesis.test.reduce(table))
        except NotComputableError as failure:
            return cls(hypothesis, table, None, failure)

    @classmethod
    def attempted(cls, hypothesis: Hypothesis, table: Table, *, refuse_singular: bool) -> "Fit":
        """Like `of`, for an analysis that has another to fall back on: no failure of it is an error."""
        try:
            fit = cls.of(hypothesis, table)
            if refuse_singular and fit.statistic and fit.statistic.is_singular:
                raise NotComputableError.of("The fit is singular.")
            return fit if fit.measures.computed[0] == 1 else replace(fit, statistic=None)
        except (InputError, NumericalError) as failure:
            return cls(hypothesis, table, None, failure)

    def under(self, prior: Prior) -> BayesFactor | None:
        """The Bayes factor with `prior` in place of h1; `None` if there is none."""
        if self.statistic is None or not self.hypothesis.has_bayes_factor:
            return None
        return self.statistic.weigh(prior.build(), self.hypothesis.null_prior, self.hypothesis.side)

    @cached_property
    def bayes_factor(self) -> BayesFactor | None:
        """The registered Bayes factor; `None` if there is none."""
        return self.under(self.hypothesis.h1) if self.hypothesis.h1 else None

    @cached_property
    def measures(self) -> Measures:
        """What it is decided by, as arrays of one."""
        return self._measures(None, self.bayes_factor)

    def _measures(self, prior: Prior | None, weighed: BayesFactor | None) -> Measures:
        if self.statistic is None:
            return Measures.none((1,))
        if self.hypothesis.decide:
            found = measure(self.hypothesis, Series(np.ones(1, dtype=bool), [self.statistic]), prior, beside=False)
        else:
            found = Measures.none((1,))._replace(computed=np.ones(1))
        return found._replace(log_bf10=np.full(1, weighed.log_bf10)) if weighed else found

    def as_if(self, measures: Measures) -> Decision:
        """The decision with other measures, and with the branch and all other hypotheses held."""
        return decide(self.hypothesis, measures, self.criteria(), self.branch)

    @cached_property
    def weight(self) -> Weight:
        """The sample size, what decides, and the conclusion."""
        decision = self.as_if(self.measures)
        decided, rule = next(decided_of(self.hypothesis, decision)), self.hypothesis.decide
        if decided.alpha and isinstance(rule, ByInterval) and self.statistic:
            observed = self.statistic.observed(1 - decided.alpha)
            ends = observed and (float(observed.lower), float(observed.upper))
            decided = decided.model_copy(update={"interval": ends})
        log_bf10, evidence = number(decision.measures.log_bf10[0]), EVIDENCE[decision.sides[0]]
        return Weight(
            n=self.table.people,
            log_bf10=log_bf10,
            evidence=evidence,
            decided=decided,
            branch=self.branch,
            tested=bool(np.all(self.criteria().is_tested)),
            split_evidence=tuple(fit.weight.evidence for fit in self.splits.values()),
        )

    def weighed(self) -> "Fit":
        """Itself, with its `weight` worked out now, so that any error in that is raised here."""
        self.weight = self.weight
        return self

    @cached_property
    def posterior(self) -> Posterior | None:
        """The posterior under h1, uncut by the direction. There is none under a point prior, which no data move."""
        h1 = self.hypothesis.h1
        if not isinstance(self.statistic, OneParameter) or h1 is None or h1.point is not None:
            return None
        return posterior(self.statistic, h1.build(), h0=self.hypothesis.null_prior)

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
    def observed(self) -> Observed | None:
        """The effect in the data, under no prior."""
        found = self.statistic.observed() if self.statistic else None
        if found is None or np.isnan([found.value, found.lower, found.upper]).any():
            return None
        symbol = found.symbol or self.hypothesis.test.parameter.symbol
        return Observed(value=float(found.value), lower=float(found.lower), upper=float(found.upper), symbol=symbol)

    @property
    def robustness(self) -> Iterator[RobustnessResult]:
        """The evidence under each robustness prior."""
        for prior in self.hypothesis.robustness:
            if weighed := self.under(prior):
                decision = self.as_if(self._measures(prior, weighed))
                decided = next(decided_of(self.hypothesis, decision))
                evidence = EVIDENCE[decision.sides[0]]
                yield RobustnessResult(log_bf10=float(weighed.log_bf10), evidence=evidence, decided=decided)

    @property
    def classical(self) -> Classical | None:
        """The classical test of the null value, where there is one."""
        hypothesis = self.hypothesis
        found = self.statistic.classical(hypothesis.p_side, hypothesis.shifted_null) if self.statistic else None
        if found is None:
            return None
        return Classical(name=found.name, value=float(found.value), df=tuple(map(float, found.df)), p=float(found.p))

    @property
    def posterior_probability(self) -> float | None:
        """The probability of H1, where the plan gives prior odds."""
        if self.hypothesis.prior_odds is None or self.bayes_factor is None:
            return None
        return float(expit(math.log(self.hypothesis.prior_odds) + self.bayes_factor.log_bf10))


def decided_of(hypothesis: Hypothesis, decision: Decision) -> Iterator[Decided]:
    """What decided on each occasion, as results hold it."""
    branches, measures = hypothesis.branches, decision.measures
    for at in np.ndindex(decision.sides.shape):
        rule = (branches[decision.branch[at]] if hypothesis.instead else hypothesis).decide
        if rule is None:
            yield BY_BAYES_FACTOR
            continue
        by_p, lower, upper = isinstance(rule, ByP), measures.lower[at], measures.upper[at]
        yield Decided(
            by=rule.by,
            p=number(decision.p[at]) if by_p else None,
            p_uncorrected=number(measures.p[at]) if by_p else None,
            p_equivalence=number(decision.p_equivalence[at]) if by_p else None,
            alpha=number(decision.alpha[at]),
            probability=number(measures.probability[at]),
            interval=None if math.isnan(lower) else (float(lower), float(upper)),
        )


def number(value: Numbers) -> float | None:
    """`None` for NaN."""
    return None if math.isnan(value) else float(value)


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
