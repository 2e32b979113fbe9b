"""Bayes factors from ranks alone: Wilcoxon's two tests, with a likelihood for Cohen's d on a latent normal scale."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from prereg.errors import InputError, NotComputableError, TooFewError, suggest
from prereg.evidence.numerics.arrays import Floats, Ints, Numbers, as_numbers, plain
from prereg.evidence.one_parameter.rank_exponential import ExponentialLikelihood
from prereg.evidence.one_parameter.rank_latent import LatentLikelihood
from prereg.evidence.priors import Prior
from prereg.evidence.result import BayesFactor, Classical, Observed
from prereg.evidence.statistic import OneParameter, accepted, is_zero, p_value
from prereg.evidence.variances import pooling_misleads

MODELS = ("latent_normal", "exponential")
TESTS = ("wilcoxon", "brunner_munzel", "checked")
ROUNDING = 1e-14


class Ranks(OneParameter):
    """`counts` is [group, block]: how many of each group or sign are in each block of ties, from the lowest."""

    signed: ClassVar[bool]

    def __init__(self, counts: Ints, zeros: int, least: tuple[float, float], variance: float, model: str) -> None:
        """`least` is Wilcoxon's count against a positive and against a negative effect. `variance` is its under H0."""
        if model not in MODELS:
            raise InputError.of(f"{model!r:.40} is not a model of ranks.", suggest(str(model), MODELS))
        self.counts, self.zeros, self.model, self._least, self._variance = counts, zeros, model, least, variance

    @abstractmethod
    def _rough_effect(self) -> tuple[float, float]:
        """d and its standard error, from the share of pairs that go one way. Ties pull it towards 0."""

    def _probit(self) -> float:
        """Of the share of pairs that go the predicted way, kept finite where all of them do."""
        return float(ndtri((self._least[1] + 0.5) / (sum(self._least) + 1)))

    @cached_property
    def _latent(self) -> LatentLikelihood:
        return LatentLikelihood(self.counts, self.signed, self.zeros, self._least, self._rough_effect())

    @cached_property
    def _likelihood(self) -> LatentLikelihood | ExponentialLikelihood:
        if self.model == "exponential":
            return ExponentialLikelihood(self.counts, self.signed, self.zeros, self._least)
        return self._latent

    def dies_away(self) -> bool:
        """Not where the ranks are as extreme as they can be."""
        return min(self._least) > 0

    def log_likelihood(self, x: Numbers) -> Numbers:
        return self._likelihood(np.ravel(x).astype(float)).reshape(np.shape(x))

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        found = super().weigh(h1, h0, direction)
        return replace(found, error=found.error + self._likelihood.error)

    def effect(self) -> tuple[float, float]:
        """The latent d at which the likelihood peaks, if it does, and the standard error from its curvature there."""
        return self._latent.peak if self.model != "exponential" and self.dies_away() else self._rough_effect()

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """Wilcoxon's test with the variance corrected for ties; against another d, the likelihood-ratio test."""
        if is_zero(against):
            z = (self._least[1] - self._least[0]) / 2 / math.sqrt(self._variance)
        else:
            z = plain(self._latent.signed_root(against))
        return Classical("z", z, (), p_value(z, None, direction))

    def observed(self, level: float = 0.95) -> Observed:
        """The latent d, with its likelihood-ratio interval. That has one open end if the likelihood has no peak."""
        latent = self._latent

        def p_against(d: Floats) -> Numbers:
            return p_value(latent.signed_root(d), None, None)

        found = accepted(p_against, *latent.peak, level)
        if self.dies_away():
            return found
        rough = self._rough_effect()[0]
        return replace(found, value=float(np.clip(rough, found.lower, found.upper)))


class RankSum(Ranks):
    """The ranks of two groups, as in the Mann–Whitney test. The effect is that of the first over the second."""

    signed = False

    def __init__(
        self, first: Any, second: Any, name: str = "The outcome", model: str = "latent_normal", test: str = "wilcoxon"
    ) -> None:
        """The classical `test` is "wilcoxon", "brunner_munzel", or "checked": the second where the first misleads."""
        if test not in TESTS:
            raise InputError.of(f"{test!r:.40} is not a test of ranks.", suggest(str(test), TESTS))
        self.test = test
        groups = [np.ravel(as_numbers("A group", values)) for values in (first, second)]
        n1, n2 = map(len, groups)
        if not (n1 and n2):
            raise TooFewError.of("The test needs at least 1 in each group.", "Collect more data.")
        values, n = np.concatenate(groups), n1 + n2
        counts = _blocks(values, np.abs(values), np.arange(n) < n1)
        if counts.shape[1] == 1:
            raise NotComputableError.of(f"{name} is constant, so it has no ranks.", "Collect more data.")
        below, sizes = counts.cumsum(axis=1, dtype=float) - counts, counts.sum(axis=0)
        variance = n1 * n2 / 12 * (n + 1 - float(np.sum(sizes**3.0 - sizes)) / (n * (n - 1)))
        super().__init__(counts, 0, (float(counts[1] @ below[0]), float(counts[0] @ below[1])), variance, model)

    def _rough_effect(self) -> tuple[float, float]:
        d = self._probit() * math.sqrt(2)
        return d, math.sqrt(math.pi / 3 * (1 + d * d / 8) * float(np.sum(1 / self.counts.sum(axis=1))))

    @cached_property
    def _placements(self) -> tuple[Floats, Floats, Floats]:
        """By group: its size, and the variance and cubes of the share of the other group that a member outscores."""
        sizes = self.counts.sum(axis=1).astype(float)
        shares = ((self.counts.cumsum(axis=1) - self.counts / 2) / sizes[:, None])[::-1]
        deviations = shares - np.average(shares, axis=1, weights=self.counts, keepdims=True)
        squares, cubes = ((self.counts * deviations**power).sum(axis=1) for power in (2, 3))
        return sizes, squares / np.maximum(sizes - 1, 1), cubes

    @property
    def spreads_differ(self) -> bool:
        """Whether the groups differ so in size and spread that Wilcoxon's standard error misleads."""
        return bool(pooling_misleads(*self._placements))

    @property
    def spread_ratio(self) -> float:
        """Brunner and Munzel's standard error, which allows the groups different spreads, over Wilcoxon's."""
        sizes, variances, _ = self._placements
        return math.sqrt(float((variances / sizes).sum()) / self._variance) * float(sizes.prod())

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        """Brunner and Munzel's test has no value where the groups don't overlap, so Wilcoxon's then stands."""
        found, (sizes, variances, _) = super().classical(direction, against), self._placements
        is_wanted = self.test == "brunner_munzel" or (self.test == "checked" and self.spreads_differ)
        if not is_wanted or not is_zero(against) or sizes.min() < 2 or not variances.any():
            return found
        parts, t = variances / sizes, found.value / self.spread_ratio
        df = float(parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum())
        return Classical("t", t, (df,), p_value(t, df, direction))


class SignedRank(Ranks):
    """The signed ranks of `first` minus `second`, as in Wilcoxon's test. Zeros take the lowest ranks and no sign."""

    signed = True

    def __init__(self, first: Any, second: Any = 0.0, model: str = "latent_normal") -> None:
        first, second = np.ravel(as_numbers("first", first)), as_numbers("second", second)
        if np.shape(second) not in ((), first.shape):
            raise InputError.of("The two measures must be equally many.")
        if not len(first):
            raise TooFewError.of("The test needs at least 1 participant.", "Collect more data.")
        differences, scales = first - second, np.abs(first) + np.abs(second)
        signed = np.abs(differences) > ROUNDING * scales
        if not signed.any():
            raise NotComputableError.of("Every difference is 0, so none has a sign.", "Collect more data.")
        counts = _blocks(np.abs(differences[signed]), scales[signed], differences[signed] > 0)
        zeros, sizes = int(np.count_nonzero(~signed)), counts.sum(axis=0)
        below = zeros + sizes.cumsum() - sizes
        positive, negative = (counts * (below + (counts + 1) / 2)).sum(axis=1).tolist()
        super().__init__(counts, zeros, (negative, positive), float(sizes @ (below + (sizes + 1) / 2) ** 2) / 4, model)

    def _rough_effect(self) -> tuple[float, float]:
        d = self._probit() / math.sqrt(2)
        return d, math.sqrt(math.pi / 3 * (1 + d * d / 2) / (int(self.counts.sum()) + self.zeros))


def _blocks(values: Floats, scales: Floats, is_first: Any) -> Ints:
    """[group, block]. Values that differ only by rounding are tied, so 1.1 - 1.0 ties with 2.1 - 2.0."""
    order = np.argsort(values)
    is_new = np.diff(values[order]) > ROUNDING * (scales[order][1:] + scales[order][:-1])
    block = np.append(0, is_new.cumsum())
    return np.array([np.bincount(block[rows], minlength=block[-1] + 1) for rows in (is_first[order], ~is_first[order])])
