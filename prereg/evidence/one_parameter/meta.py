"""Meta-analysis: each study's estimate is normal about its true effect, and those are normal about the mean effect."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, log_ndtr, ndtr

from prereg.errors import InputError, TooFewError, suggest
from prereg.evidence.distributions import Posterior, posterior
from prereg.evidence.numerics.arrays import Floats, Numbers, as_numbers, refuse
from prereg.evidence.numerics.mixture import Effect, summarize
from prereg.evidence.one_parameter.raw_units import SPREADS, Estimate
from prereg.evidence.priors import HalfNormal, Normal, Point, Prior
from prereg.evidence.result import Classical, Observed, vouched
from prereg.evidence.statistic import LIKELIHOOD_ERROR, OneParameter, check_priors, margin
from prereg.evidence.truncation import Cut

MODELS = ("fixed", "random", "averaged")
CLASSICAL_METHODS = ("knapp_hartung", "reml", "dersimonian_laird")
MOST_STUDIES = 5000
BATCH_NUMBERS = 2**18
# Nodes for averaging over a posterior, as the normal deviates of its quantiles.
MEAN_NODES, SPREAD_NODES = np.linspace(-4.5, 4.5, 121), np.linspace(-4, 4, 17)


class Heterogeneity(NamedTuple):
    """The classical account of how much the studies differ."""

    spread: float
    """The estimate of τ."""
    share: float
    """I², the share of the estimates' variance that is due to it."""
    test: Classical
    prediction: tuple[float, float] | None
    """The 95% interval for the true effect of a new study, which needs three studies."""


class _Studies:
    """In units of the smallest standard error, and about the precision-weighted mean."""

    def __init__(self, estimates: Floats, errors: Floats) -> None:
        self.unit = float(errors.min())
        self.variances = (errors / self.unit) ** 2
        self.centre = float(np.average(estimates, weights=1 / self.variances))
        self.deviations = (estimates - self.centre) / self.unit
        weights = 1 / self.variances
        excess = weights @ self.deviations**2 - (len(weights) - 1)
        scale = weights.sum() - weights @ weights / weights.sum()
        self.typical_error = self.unit * math.sqrt((len(weights) - 1) / scale) if scale > 0 else self.unit
        self.moment_spread = self.unit * math.sqrt(excess / scale) if excess > 0 and scale > 0 else 0.0
        """DerSimonian and Laird's estimate of τ."""
        self._constant = 0.0
        self._constant = float(self.pooled(self.moment_spread)[2])

    def pooled(self, spread: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """At each τ: the mean effect's estimate, its standard error, and the log likelihood there."""
        distinct, which = np.unique(np.minimum(np.ravel(spread) / self.unit, 1e100), return_inverse=True)
        found, step = np.empty((3, len(distinct))), BATCH_NUMBERS // len(self.variances)
        for some in (slice(start, start + step) for start in range(0, len(distinct), step)):
            weights = 1 / (self.variances + distinct[some, None] ** 2)
            total = weights.sum(axis=1)
            mean = weights @ self.deviations / total
            log = (np.log(weights) - weights * (self.deviations - mean[:, None]) ** 2).sum(axis=1) / 2
            found[:, some] = self.centre + self.unit * mean, self.unit / np.sqrt(total), log - self._constant
        mean, error, log = found[:, which].reshape(3, *np.shape(spread))
        return mean, error, log

    @cached_property
    def reml_spread(self) -> float:
        """The τ at which the restricted likelihood peaks, from a grid that closes in on it."""
        tried = self.unit * np.sinh(np.linspace(0, np.arcsinh(np.ptp(self.deviations)), 65))
        for _ in range(6):
            _, error, log = self.pooled(tried)
            best = int((log + np.log(error)).argmax())
            tried = np.linspace(tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)], 33)
        return float(tried[16]) if tried[0] > 1e-6 * self.unit else 0.0

    def squares(self, spread: float) -> float:
        """The weighted sum of squares about the pooled estimate. At τ = 0 it is Cochran's Q."""
        weights = 1 / (self.variances + (spread / self.unit) ** 2)
        return float(weights @ (self.deviations - np.average(self.deviations, weights=weights)) ** 2)

    def log_likelihood(self, mean: Numbers, spread: Numbers) -> Numbers:
        estimate, error, log = self.pooled(spread)
        return log - np.square((mean - estimate) / error) / 2


@dataclass(frozen=True)
class _Spread(OneParameter):
    """The likelihood of τ, with the mean effect at a value or integrated over a prior."""

    studies: _Studies
    mean: Numbers | Prior

    bounds = SPREADS

    def log_likelihood(self, x: Numbers) -> Numbers:
        if not isinstance(self.mean, Prior):
            return self.studies.log_likelihood(self.mean, x)
        estimate, error, log = self.studies.pooled(x)
        return log + Estimate(estimate, error).log_marginal(self.mean)[0]

    def effect(self) -> tuple[float, float]:
        studies = self.studies
        size = math.hypot(studies.moment_spread, studies.unit * float(np.median(studies.variances)) ** 0.5)
        return max(studies.moment_spread, size / 2), size / math.sqrt(len(studies.variances))


class _SpreadAtMeans(_Spread):
    batched = ("mean",)


@dataclass(frozen=True)
class _SpreadUnderNormal(_Spread):
    """The mean effect has a normal prior about `mean`: all of it, or only what lies on one `side` of 0."""

    sd: Numbers
    side: int

    batched = ("mean", "sd")

    def log_likelihood(self, x: Numbers) -> Numbers:
        estimate, error, log = self.studies.pooled(x)
        both = np.hypot(error, self.sd)
        log = log + np.log(error / both) - np.square((estimate - self.mean) / both) / 2
        if not self.side:
            return log
        return log + log_ndtr(self.side * (estimate / error * (self.sd / both) + self.mean / self.sd * (error / both)))


@dataclass(frozen=True, eq=False)
class MetaAnalysis(OneParameter):
    """The parameter is the mean effect. `heterogeneity` is the prior of τ, the SD of the true effects, cut at 0.

    The averaged model gives the fixed and the random one equal prior probability, under H1 and H0 alike.
    """

    estimates: Numbers
    errors: Numbers
    model: str
    heterogeneity: Prior | None = None
    method: str = "knapp_hartung"
    """Of the classical analysis: REML with Knapp and Hartung's t test, or a z test with either estimate of τ."""

    def __post_init__(self) -> None:
        for name in ("estimates", "errors"):
            self.__dict__[name] = np.atleast_1d(as_numbers(name, getattr(self, name)))
        if self.estimates.ndim > 1 or self.estimates.shape != self.errors.shape or len(self.errors) > MOST_STUDIES:
            raise InputError.of(
                f"There must be one estimate and one error for each of at most {MOST_STUDIES:,} studies."
            )
        refuse(self.errors <= 0, "A standard error must be above 0", self.errors)
        if self.model not in MODELS:
            raise InputError.of(f"{self.model!r:.40} is not a model.", suggest(str(self.model), MODELS))
        if self.method not in CLASSICAL_METHODS:
            raise InputError.of(f"{self.method!r:.40} is not a method.", suggest(str(self.method), CLASSICAL_METHODS))
        if (self.heterogeneity is None) != (self.model == "fixed"):
            raise InputError.of("heterogeneity is for the random and the averaged model.", "Give it for those alone.")
        if self.heterogeneity is not None:
            check_priors(self, self.heterogeneity)
        if len(self.errors) < (least := 1 if self.model == "fixed" else 2):
            raise TooFewError.of(f"This meta-analysis needs at least {least} {'study' if least == 1 else 'studies'}.")

    @cached_property
    def _studies(self) -> _Studies:
        return _Studies(self.estimates, self.errors)

    def log_likelihood(self, x: Numbers) -> Numbers:
        fixed = self._studies.log_likelihood(x, 0.0)
        if self.heterogeneity is None:
            return fixed
        random, error = _SpreadAtMeans(self._studies, x).log_marginal(self.heterogeneity)
        # So far out that only a prior with the same extravagance would give it any weight.
        random = vouched(random, np.where(random < -1e9, 0, error)).log_bf10
        return random if self.model == "random" else np.logaddexp(fixed, random)

    def closed_form(self, cut: Cut) -> Numbers:
        """Under a normal prior, only the integral over τ is left."""
        side = cut.side_of_zero()
        if side is None or self.heterogeneity is None or not isinstance(cut.prior, Normal | HalfNormal):
            return math.nan
        spread = _SpreadUnderNormal(self._studies, *cut.prior.bump(cut.origin, cut.axis), side)
        random, error = spread.log_marginal(self.heterogeneity)
        log = random if self.model == "random" else np.logaddexp(spread.log_likelihood(0.0), random)
        return np.where(error < 10 * LIKELIHOOD_ERROR, log, np.nan)

    def effect(self) -> tuple[float, float]:
        estimate, error, _ = self._studies.pooled(0.0 if self.model == "fixed" else self._studies.moment_spread)
        return float(estimate), float(error)

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical:
        return self._classical_estimate().classical(direction, against)

    def observed(self, level: float = 0.95) -> Observed:
        return self._classical_estimate().observed(level)

    def _classical_spread(self) -> float:
        return self._studies.moment_spread if self.method == "dersimonian_laird" else self._studies.reml_spread

    def _classical_estimate(self) -> Estimate:
        spread, df = 0.0 if self.model == "fixed" else self._classical_spread(), len(self.errors) - 1
        estimate, error = map(float, self._studies.pooled(spread)[:2])
        if self.model == "fixed" or self.method != "knapp_hartung":
            return Estimate(estimate, error)
        # Studies that agree closely by chance must not get a 95% interval narrower than that of the z test.
        least = margin(1, None, 0.95) / margin(1, df, 0.95)
        return Estimate(estimate, error * max(math.sqrt(self._studies.squares(spread) / df), least), df)

    def classical_heterogeneity(self) -> Heterogeneity:
        """For at least two studies. The prediction interval is that of Higgins, Thompson and Spiegelhalter (2009)."""
        spread, q, df = self._classical_spread(), self._studies.squares(0.0), len(self.errors) - 1
        mean, prediction = self._classical_estimate(), None
        if df > 1 and self.model != "fixed":
            half = margin(math.hypot(spread, mean.se), df - 1, 0.95)
            prediction = mean.estimate - half, mean.estimate + half
        share = (spread / math.hypot(spread, self._studies.typical_error)) ** 2
        return Heterogeneity(spread, share, Classical("Q", q, (df,), float(chdtrc(df, q))), prediction)

    def spread(self, prior: Prior) -> Posterior:
        """The posterior of τ in the random model, where the mean effect has this prior."""
        return posterior(_Spread(self._studies, prior), self._heterogeneity())

    @np.errstate(all="ignore")
    def log_bf_heterogeneity(self, prior: Prior) -> float:
        """The random model against the fixed one, where the mean effect has this prior."""
        spread = _Spread(self._studies, prior)
        return float(spread.log_marginal(self._heterogeneity())[0] - spread.log_likelihood(0.0))

    def shrunken(self, prior: Prior) -> list[Effect]:
        """Each study's true effect. Given the mean effect and τ, it is normal."""
        spreads, chances = self.spread(prior).quantile(ndtr(SPREAD_NODES)), _chances(SPREAD_NODES)
        if self.model == "averaged":
            random = expit(self.log_bf_heterogeneity(prior))
            spreads, chances = np.append(spreads, 0), np.append(chances * random, 1 - random)
        means = posterior(Estimate(*self._studies.pooled(spreads)[:2]), prior).quantile(ndtr(MEAN_NODES)[:, None])
        weights, found = np.outer(_chances(MEAN_NODES), chances).ravel(), []
        # Each node stands for its stretch of the posterior, which matters only where τ is about 0.
        steps = np.sort(np.abs(np.gradient(means, axis=0)), axis=0)[len(means) // 2]
        for position, (estimate, error) in enumerate(zip(self.estimates, self.errors, strict=True)):
            own = 1 / (1 + (error / np.maximum(spreads, 1e-9 * error)) ** 2)
            sds = np.broadcast_to(np.maximum(error * np.sqrt(own), (1 - own) * steps / 2), means.shape)
            found.append(summarize(str(position + 1), weights, (means + own * (estimate - means)).ravel(), sds.ravel()))
        return found

    def _heterogeneity(self) -> Prior:
        return Point(0.0) if self.heterogeneity is None else self.heterogeneity


def _chances(deviates: Floats) -> Floats:
    heights = np.exp(-(deviates**2) / 2)
    return np.asarray(heights / heights.sum())
