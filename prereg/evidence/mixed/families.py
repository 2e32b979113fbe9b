"""The distributions of an outcome, given its linear predictor. Constants that no parameter changes are left out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from prereg.evidence.numerics.arrays import Floats

LogLikelihood = Callable[[Floats], Floats]
"""Takes linear predictors, which it may overwrite."""

LARGEST_LOG_MEAN = 300.0
LARGEST_SHAPE = 1e7  # Beyond it the counts are Poisson, and rounding would spoil the gamma functions.


def _log_logistic(x: Floats) -> Floats:
    """Several times faster than SciPy's `log_expit`, and most of the time goes here."""
    rest = np.abs(x)
    np.log1p(np.exp(np.negative(rest, out=rest), out=rest), out=rest)
    np.minimum(x, 0, out=x)
    x -= rest
    return x


@dataclass(frozen=True)
class Link:
    """A symmetric distribution of latent noise."""

    log_cdf: LogLikelihood
    quantile: Callable[[Floats], Floats]
    scale: float
    """How much of the linear predictor amounts to one logit."""


LINKS = {"logit": Link(_log_logistic, special.logit, 1.0), "probit": Link(special.log_ndtr, special.ndtri, 0.6)}


class Family(ABC):
    """`extra` holds a family's own parameters in its rows, and a point in each column. All of them are positive."""

    is_normal: ClassVar[bool] = False

    @abstractmethod
    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        """The log likelihood of each outcome. The last axis of `y` has length 1, and stands for the points."""

    @abstractmethod
    def rough_predictor(self, y: Floats) -> Floats:
        """A linear predictor that suits each outcome, from which to start."""

    @abstractmethod
    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        """The probability of an outcome up to `y`, at one point."""

    @abstractmethod
    def mean(self, predictor: Floats, extra: Floats) -> Floats:
        """The expected outcome."""

    def scale(self, y: Floats) -> float:
        """How much the linear predictor may be expected to vary."""
        return 1.0

    def rough_extra(self, y: Floats, counts: Floats) -> Floats:
        """The rough size of each of its own parameters."""
        return np.empty(0)

    def thresholds(self, extra: Floats) -> Floats:
        """What is added to the intercept to give each value that the intercept's prior is about."""
        return np.zeros((1, extra.shape[1]))


@dataclass(frozen=True)
class Normal(Family):
    """Its own parameter is the residual SD."""

    is_normal = True

    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        return lambda predictor: -0.5 * ((y - predictor) / extra[0]) ** 2 - np.log(extra[0])

    def rough_predictor(self, y: Floats) -> Floats:
        return y

    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        return np.asarray(special.ndtr((y - predictor) / extra[0]))

    def mean(self, predictor: Floats, extra: Floats) -> Floats:
        return predictor

    def scale(self, y: Floats) -> float:
        return float(y.std(ddof=1))

    def rough_extra(self, y: Floats, counts: Floats) -> Floats:
        return np.array([self.scale(y)])


@dataclass(frozen=True)
class Bernoulli(Family):
    """A binomial outcome is a row of successes and a row of failures, each with its count."""

    link: Link

    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        sign = 2 * y - 1
        return lambda predictor: self.link.log_cdf(np.multiply(predictor, sign, out=predictor))

    def rough_predictor(self, y: Floats) -> Floats:
        return (y - 0.5) * self.link.scale

    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        return np.where(y < 0, 0.0, np.where(y < 1, self.mean(-predictor, extra), 1.0))

    def mean(self, predictor: Floats, extra: Floats) -> Floats:
        return np.exp(self.link.log_cdf(predictor.copy()))

    def scale(self, y: Floats) -> float:
        return self.link.scale


@dataclass(frozen=True)
class Poisson(Family):
    """Counts, with a log link."""

    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        return lambda predictor: y * predictor - self.mean(predictor, extra)

    def rough_predictor(self, y: Floats) -> Floats:
        return np.log(y + 0.5)

    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        return np.where(y < 0, 0.0, special.pdtr(np.maximum(y, 0), self.mean(predictor, extra)))

    def mean(self, predictor: Floats, extra: Floats) -> Floats:
        return np.exp(np.minimum(predictor, LARGEST_LOG_MEAN))


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Its own parameter is 1 / √shape: the SD of a gamma factor on the mean, which is 0 for Poisson counts."""

    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        shape = self._shape(extra)
        constant = special.gammaln(y + shape) - special.gammaln(shape)

        def log_likelihood(predictor: Floats) -> Floats:
            log_odds = predictor - np.log(shape)
            return np.asarray(constant + y * log_odds + (y + shape) * _log_logistic(-log_odds))

        return log_likelihood

    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        shape = self._shape(extra)
        share = shape / (shape + self.mean(predictor, extra))
        return np.where(y < 0, 0.0, special.betainc(shape, np.maximum(y, 0) + 1, share))

    def rough_extra(self, y: Floats, counts: Floats) -> Floats:
        return np.array([0.7])

    @staticmethod
    def _shape(extra: Floats) -> Floats:
        return np.asarray(1 / np.maximum(extra[0] ** 2, 1 / LARGEST_SHAPE))


@dataclass(frozen=True)
class Ordinal(Family):
    """Cumulative, with outcomes counted from 0. Its own parameters are the gaps between the thresholds.

    The thresholds here have a mean of 0. Their true mean is a coefficient of the model, with a column of -1.
    """

    link: Link
    categories: int

    def given(self, y: Floats, extra: Floats) -> LogLikelihood:
        edges, category = self._edges(extra), y[..., 0].astype(np.intp)
        below, above = edges[category], edges[category + 1]
        if self.link is LINKS["logit"]:
            log_gap = np.log(-np.expm1(below - above))
            return lambda predictor: _log_logistic(above - predictor) + _log_logistic(predictor - below) + log_gap

        def log_likelihood(predictor: Floats) -> Floats:
            # By symmetry, take the side on which both probabilities are small, so that their difference is exact.
            upper = self.link.log_cdf(np.minimum(above - predictor, predictor - below))
            lower = self.link.log_cdf(np.minimum(below - predictor, predictor - above))
            return np.asarray(upper + np.log(-np.expm1(lower - upper)))

        return log_likelihood

    def rough_predictor(self, y: Floats) -> Floats:
        return (y / (self.categories - 1) - 0.5) * self.link.scale

    def cdf(self, y: Floats, predictor: Floats, extra: Floats) -> Floats:
        return np.exp(self.link.log_cdf(self._edges(extra[:, None])[y.astype(np.intp) + 1, 0] - predictor))

    def mean(self, predictor: Floats, extra: Floats) -> Floats:
        return np.asarray(sum(np.exp(self.link.log_cdf(predictor - each)) for each in self.thresholds(extra)))

    def scale(self, y: Floats) -> float:
        return self.link.scale

    def rough_extra(self, y: Floats, counts: Floats) -> Floats:
        totals = np.cumsum(np.bincount(y.astype(np.intp), counts, self.categories) + 0.5)
        return np.diff(self.link.quantile(totals[:-1] / totals[-1])) * 1.5

    def thresholds(self, extra: Floats) -> Floats:
        rising = np.cumsum(np.vstack([np.zeros(extra.shape[1]), extra]), axis=0)
        return np.asarray(rising - rising.mean(axis=0))

    def _edges(self, extra: Floats) -> Floats:
        return np.pad(self.thresholds(extra), ((1, 1), (0, 0)), constant_values=((-math.inf, math.inf), (0, 0)))
