"""The numbers that a hypothesis can be decided by, for many statistics at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prereg.evidence import posterior, stack
from prereg.evidence.distributions import Posterior
from prereg.evidence.numerics.arrays import Numbers
from prereg.evidence.numerics.mixture import Mixture
from prereg.evidence.statistic import Statistic
from prereg.keys.priors import Prior
from prereg.methods.base import Direction
from prereg.methods.series import Series
from prereg.plan.decision import ByInterval, ByP, ByPosterior
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Floats


class Measures(NamedTuple):
    """Arrays of one shape, with NaN where a number does not apply or can't be computed."""

    computed: Floats
    """1 where the hypothesis has what it is decided by."""
    log_bf10: Floats
    p: Floats
    """Before any correction. For a confidence interval, the smallest alpha at which it lies outside the region."""
    p_equivalence: Floats
    """Likewise, for lying inside."""
    probability: Floats
    lower: Floats
    """The ends of a credible interval."""
    upper: Floats

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Measures":
        """With nothing computed."""
        return cls(*np.full((len(cls._fields), *shape), np.nan))

    def each(self, change: Callable[[Floats], Floats]) -> "Measures":
        """With the same change made to each array."""
        return Measures(*map(change, self))


def measure(hypothesis: Hypothesis, series: Series, prior: Prior | None = None, *, beside: bool = True) -> Measures:
    """Under h1, or a `prior` in its place. Without `beside`, a Bayes factor that decides nothing is left out."""
    found, rule = Measures.none(series.computable.shape), hypothesis.decide
    if hypothesis.by_bayes_factor or (beside and hypothesis.has_bayes_factor):
        found.log_bf10[:] = hypothesis.log_bf10(series, prior)
    if hypothesis.alpha:
        found.p[:], found.p_equivalence[:] = of_each(series, 2, lambda statistic: _p_values(hypothesis, statistic))
    elif isinstance(rule, ByInterval):
        found.lower[:], found.upper[:] = credible_intervals(hypothesis, series, rule.level, prior)
    elif isinstance(rule, ByPosterior):
        after = _posterior_under(hypothesis, prior)
        found.probability[:] = of_each(series, 1, lambda statistic: [after(statistic).probability(*rule.ends)])[0]
    found.computed[~np.isnan(found.p) if hypothesis.alpha else series.computable] = 1
    return found


def strength(hypothesis: Hypothesis, measures: Measures) -> Floats:
    """What to compare results by: the log Bayes factor or, where there is none, minus the log of p."""
    return measures.log_bf10 if hypothesis.has_bayes_factor else -np.log(np.maximum(measures.p, 1e-300))


def credible_intervals(hypothesis: Hypothesis, series: Series, level: float, prior: Prior | None = None) -> Floats:
    """The lower ends and the upper ends, under a prior that the direction does not cut."""
    after = _posterior_under(hypothesis, prior)
    return of_each(series, 2, lambda statistic: after(statistic).interval(level))


def _posterior_under(hypothesis: Hypothesis, prior: Prior | None) -> Callable[[Statistic], Posterior | Mixture]:
    built, h0 = (prior or hypothesis.prior).build(), hypothesis.null_prior
    return lambda statistic: statistic.effect_posterior(built) or posterior(statistic, built, h0=h0)


def _p_values(hypothesis: Hypothesis, statistic: Statistic) -> tuple[Numbers, Numbers]:
    def p(side: Direction, against: float | None) -> Numbers:
        found = statistic.classical(side, against)
        return np.nan if found is None else found.p

    rule = hypothesis.decide
    if isinstance(rule, ByP):
        bounds = rule.equivalence
        inside = np.maximum(p("greater", bounds[0]), p("less", bounds[1])) if bounds else np.nan
        return p(hypothesis.p_side, hypothesis.shifted_null), inside
    # An interval leaves out a value exactly where the one-sided test of that value rejects at half of its alpha.
    assert isinstance(rule, ByInterval)
    start, end = rule.region
    above, below = p("greater", end), p("less", start)
    outside = {"greater": above, "less": below, "both": np.minimum(above, below)}[hypothesis.direction]
    return np.minimum(2 * outside, 1), np.minimum(2 * np.maximum(p("greater", start), p("less", end)), 1)


def of_each(series: Series, size: int, compute: Callable[[Statistic], Sequence[Numbers]]) -> Floats:
    """The `size` numbers that `compute` gives, each as a row with NaN where the series has no statistic."""
    values, found = np.full((size, *series.computable.shape), np.nan), np.empty((size, series.computable.sum()))
    for positions, statistic in _batches(series):
        for row, numbers in zip(found, compute(statistic), strict=True):
            row[positions] = np.ravel(numbers)
    values[:, series.computable] = found
    return values


def _batches(series: Series) -> Iterator[tuple[slice | list[int], Statistic]]:
    if series.computable.any():
        whole = series.statistics
        yield from [(slice(None), whole)] if isinstance(whole, Statistic) else stack(whole)
