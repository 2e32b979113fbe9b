"""The statistics of a mixed model: for one coefficient, and for several at once."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from prereg.errors import InputError
from prereg.evidence import priors
from prereg.evidence.distributions import Posterior
from prereg.evidence.mixed.classical import MaximumLikelihood
from prereg.evidence.mixed.curve import Curve, Marginal
from prereg.evidence.mixed.estimates import Draws, draws
from prereg.evidence.mixed.fit import AIM, LEAST_EFFECTIVE, Fit, Settled, Side, settle
from prereg.evidence.mixed.model import Priors
from prereg.evidence.numerics.arrays import Floats, Numbers, plain
from prereg.evidence.result import BayesFactor, Classical, Observed
from prereg.evidence.statistic import OneParameter, Statistic, p_value

POSTERIOR_AIM = 0.05
"""In posterior SDs, for the mean and for the SD itself."""
SECONDS_TO_ESTIMATE = 0.1
FAR_OUT = 10.0
ROUGH_AIM = 0.25


@dataclass(frozen=True, eq=False)
class MixedStatistic(Statistic):
    """What the two kinds share. H0 has the model of `rival` where that differs."""

    fit: Fit
    rival: Fit | None = None
    against: float = 0.0
    by_likelihood_ratio: bool = False
    aim: float = AIM
    """The error to aim for in a log Bayes factor."""
    thresholds: tuple[float, ...] | None = None
    """With these, a log Bayes factor need only be good enough to say on which side of each it lies."""

    def roughly(self, thresholds: tuple[float, ...]) -> Self:
        return replace(self, thresholds=thresholds)

    @abstractmethod
    def sides(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> tuple[Side, Side]:
        """H1 and H0."""

    @abstractmethod
    def estimated(self, h1: priors.Prior | None) -> Side:
        """The model that estimates come from. Without h1, what is tested has a wide prior."""

    def under(self, given: Priors, of_rival: Priors | None) -> Self:
        """With other priors for all that is not tested."""
        with np.errstate(all="ignore"):
            rival = self.rival.under(of_rival) if self.rival and of_rival else None
            return replace(self, fit=self.fit.under(given), rival=rival)

    @np.errstate(all="ignore")
    def settled(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> Settled:
        """The work behind a Bayes factor."""
        sides = self.sides(h1, h0, direction)
        return settle(sides, lambda each: [each[0].masses, -each[1].masses], self._allowance, self._effective)

    def weigh(self, h1: priors.Prior, h0: priors.Prior | None = None, direction: str | None = None) -> BayesFactor:
        _, (one, other), _, error = self.settled(h1, h0, direction)
        log_bf10 = one.log - other.log
        allowed = self._allowance((one, other))
        return BayesFactor(plain(log_bf10), plain(np.where(allowed < 1, error, allowed)))

    def draws(self, h1: priors.Prior | None) -> Draws:
        """From the posterior under h1, whatever its direction."""
        side = self.estimated(h1)
        cost = side.fit.core.located.importance.seconds(3)
        settled = self._posterior(side, float(np.clip(SECONDS_TO_ESTIMATE / cost, 200, 2000)))
        curve = self._posterior(side, self._effective).curves[0]
        return draws(side.fit, settled, Posterior(curve, side.prior, side.origin, None).quantile)

    @np.errstate(all="ignore")
    def _posterior(self, side: Side, effective: float) -> Settled:
        aim = POSTERIOR_AIM if self.thresholds is None else ROUGH_AIM
        return settle([side], _moments, lambda _: np.float64(aim), effective)

    @property
    def _effective(self) -> float:
        return LEAST_EFFECTIVE if self.thresholds is None else LEAST_EFFECTIVE / 3

    def _allowance(self, marginals: Sequence[Marginal]) -> Numbers:
        """An array of priors draws a curve, whose far parts need only be within a tenth of their size."""
        log_bf10 = marginals[0].log - marginals[1].log
        if self.thresholds is not None:
            return np.clip(np.abs(log_bf10[..., None] - self.thresholds).min(axis=-1, initial=1), 0.1, ROUGH_AIM)
        if not log_bf10.ndim:
            return np.float64(self.aim)
        return np.where(np.abs(log_bf10) > FAR_OUT, np.abs(log_bf10) / FAR_OUT, self.aim)

    # The classical side

    @cached_property
    def _best(self) -> MaximumLikelihood:
        return MaximumLikelihood(self.fit.data.freed(), restricted=self.fit.data.family.is_normal)

    @cached_property
    def _wald(self) -> tuple[Floats, Floats, float | None] | None:
        with np.errstate(all="ignore"):
            return self._best.wald(self.fit.data.tested.shape[1])

    @property
    def is_singular(self) -> bool:
        with np.errstate(all="ignore"):
            return self._best.is_singular

    @np.errstate(all="ignore")
    def _likelihood_ratio(self, value: float) -> tuple[float, MaximumLikelihood]:
        """Chi-square for the tested coefficients all having this value, and the fit in which they are free."""
        free = MaximumLikelihood(self.fit.data.freed()) if self._best.restricted else self._best
        return max(2 * (free.peak.height - MaximumLikelihood(self.fit.data.at(value)).peak.height), 0), free


@dataclass(frozen=True, eq=False)
class Coefficient(MixedStatistic, OneParameter):
    """One coefficient, with all else integrated out."""

    @property
    def null(self) -> Numbers:
        return self.against

    def sides(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> tuple[Side, Side]:
        origin, h0, h0_direction = self.null_side(h1, h0, direction)
        return Side(self.fit, h1, origin, direction), Side(self.rival or self.fit, h0, origin, h0_direction)

    def estimated(self, h1: priors.Prior | None) -> Side:
        centre, spread = self.bump()
        return Side(self.fit, h1 or priors.Normal(centre, 30 * spread), self.against)

    def fitted_under(self, prior: priors.Prior, origin: Numbers, direction: str | None) -> OneParameter:
        return self._posterior(Side(self.fit, prior, origin, direction), self._effective).curves[0]

    @cached_property
    def _curve(self) -> Curve:
        return self._posterior(self.estimated(None), self._effective).curves[0]

    def log_likelihood(self, x: Numbers) -> Numbers:
        """Exact where it is high. `weigh` and `fitted_under` work out the tails that a prior needs."""
        return self._curve.log_likelihood(x)

    def bump(self) -> tuple[Numbers, Numbers]:
        with np.errstate(all="ignore"):
            return self.fit.bump

    def effect(self) -> tuple[Numbers, Numbers]:
        """The mean and SD under a very wide prior, which exist also where the classical estimate is infinite."""
        with np.errstate(all="ignore"):
            masses = self._curve.marginal(*self.estimated(None)[1:]).masses
        mean = float(masses @ self._curve.knots)
        return mean, math.sqrt(masses @ (self._curve.knots - mean) ** 2)

    def observed(self, level: float = 0.95) -> Observed | None:
        if self._wald is None:
            return None
        (value,), ((variance,),), df = self._wald
        margin = math.sqrt(variance) * (special.stdtrit(df, (1 + level) / 2) if df else special.ndtri((1 + level) / 2))
        return Observed(float(value), float(value - margin), float(value + margin))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        """Where the estimate is infinite the Wald test has no meaning, and the likelihood ratio takes its place."""
        against = self.against if against is None else against
        if self._wald and not self.by_likelihood_ratio:
            (value,), ((variance,),), df = self._wald
            ratio = plain((value - against) / math.sqrt(variance))
            return Classical("t" if df else "z", ratio, (df,) if df else (), p_value(ratio, df, direction))
        square, free = self._likelihood_ratio(against)
        root = math.copysign(math.sqrt(square), free.coefficients[-1] - against)
        return Classical("χ²", square, (1,), p_value(root, None, direction))


def _moments(marginals: Sequence[Marginal]) -> list[Floats]:
    """How the posterior's centre and spread, in SDs, change with the likelihood."""
    masses = marginals[0].masses
    scores = special.ndtri(np.clip(np.cumsum(masses, axis=-1) - masses / 2, 1e-6, 1 - 1e-6))
    changes = np.array([scores, scores**2 / 2])
    return [masses * (changes - (masses * changes).sum(axis=-1, keepdims=True))]


@dataclass(frozen=True, eq=False)
class Coefficients(MixedStatistic):
    """Several coefficients, each with the prior h1, against all being at the null value.

    The priors of `fit` include a wide one for each of them. Its points serve other priors too, as far as they can.
    """

    _by_prior: dict[priors.Prior, Fit] = field(default_factory=dict, init=False)

    @cached_property
    def _free(self) -> Fit:
        return Fit(self.fit.data.freed(), self.fit.priors)

    @cached_property
    def _null(self) -> Fit:
        fit = self.rival or self.fit
        return Fit(fit.data.at(self.against), replace(fit.priors, fixed=fit.priors.fixed[: fit.data.fixed.shape[1]]))

    def under(self, given: Priors, of_rival: Priors | None) -> Self:
        rival = Fit(self.rival.data, of_rival) if self.rival and of_rival else None
        return replace(self, fit=Fit(self.fit.data, given), rival=rival)

    def estimated(self, h1: priors.Prior | None) -> Side:
        if h1 is None:
            return Side(self._free, priors.Point(0.0))
        if not isinstance(h1, priors.Normal | priors.Cauchy | priors.StudentT) or h1.is_cut or h1.batch_shape:
            raise InputError.of("Several coefficients at once take one normal, t or Cauchy prior, with no cuts.")
        if h1 not in self._by_prior:
            given, (others, count) = self.fit.priors, (self.fit.data.fixed.shape[1], self.fit.data.tested.shape[1])
            with np.errstate(all="ignore"):
                self._by_prior[h1] = self._free.under(replace(given, fixed=given.fixed[:others] + (h1,) * count))
        return Side(self._by_prior[h1], priors.Point(0.0))

    def sides(self, h1: priors.Prior, h0: priors.Prior | None, direction: str | None) -> tuple[Side, Side]:
        if h0 is not None or direction is not None:
            raise InputError.of("A test of several coefficients has its H0 built in.", "Leave out h0 and direction.")
        return self.estimated(h1), Side(self._null, priors.Point(0.0))

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        count = self.fit.data.tested.shape[1]
        if self._wald and not self.by_likelihood_ratio:
            values, covariance, df = self._wald
            square = float((values - self.against) @ np.linalg.solve(covariance, values - self.against))
            if df:
                return Classical("F", square / count, (count, df), float(special.fdtrc(count, df, square / count)))
        else:
            square = self._likelihood_ratio(self.against)[0]
        return Classical("χ²", square, (count,), float(special.chdtrc(count, square)))
