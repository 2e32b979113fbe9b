"""The SDs, the correlations and the family's own parameters, as coordinates that are free to take any value.

Each passes through the normal distribution function. The posterior then has normal tails, and stays close to normal
also where an SD may be 0 or a correlation 1.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import special

from prereg.evidence.integrand import log_mass
from prereg.evidence.mixed.families import NegativeBinomial
from prereg.evidence.mixed.model import Data, Priors
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.axis import axis_over
from prereg.evidence.priors import Point, Prior
from prereg.evidence.symmetric_priors import LOG_ROOT_TWO_PI
from prereg.evidence.truncation import Cut

POSITIVE = axis_over((0.0, math.inf))


def log_normal(x: Floats) -> Floats:
    """The log density of a standard normal."""
    return -0.5 * x * x - LOG_ROOT_TWO_PI


class Values(NamedTuple):
    """The last axis of each is the point."""

    roots: list[Floats]
    """For each random term, the lower Cholesky factor of its covariance."""
    extra: Floats
    log_prior: Floats
    """Of the coordinates."""


@dataclass(frozen=True)
class _Positive:
    """A coordinate of 0 is about `unit` above the prior's lower end. The prior is about the value to this `power`."""

    prior: Prior | None
    unit: float
    power: float = 1

    @cached_property
    def _cut(self) -> Cut:
        assert self.prior
        return Cut.of(self.prior, POSITIVE, 0.0, None)

    @cached_property
    def range(self) -> tuple[float, float, float]:
        """The ends, and the log of the prior's mass between them."""
        if self.prior is None:
            return 0.0, math.inf, 0.0
        if isinstance(self.prior, Point):
            return self.prior.value ** (1 / self.power), 0.0, 0.0
        lower, upper = np.sort(np.array(self._cut.ends(), dtype=float) ** (1 / self.power))
        return lower, upper, float(log_mass(self._cut)[0])

    def height(self, x: float) -> float:
        """How far the value at x is above the lower end."""
        return float(self.at(np.array([x]))[0][0] - self.range[0])

    def place(self, height: float) -> float:
        """The x of this height."""
        if not height:
            return 0.0
        length, depth = (self.range[1] - self.range[0]) / self.unit, height / self.unit
        log_above = -depth + np.log(np.expm1(depth - length) / np.expm1(-length))
        return float(np.clip(-special.ndtri_exp(log_above), -6, 1e4))

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The values, which are quantiles of an exponential that ends where the prior does, and the log prior of x."""
        lower, upper, log_kept = self.range
        if isinstance(self.prior, Point):
            return np.full(len(x), lower), log_normal(x)
        length = (upper - lower) / self.unit
        depth = -np.logaddexp(special.log_ndtr(-x), special.log_ndtr(x) - length)
        values = lower + self.unit * np.maximum(depth, 1e-100)
        log_density = log_normal(x) + depth + math.log(-self.unit * math.expm1(-length))
        if self.prior is not None:
            log_density += self._cut.prior.log_density(POSITIVE.at(values**self.power), 0.0, POSITIVE) - log_kept
            log_density += math.log(abs(self.power)) + (self.power - 1) * np.log(values)
        return values, log_density


class Spreads:
    """The coordinates are, in order: the family's own parameters, every SD, and every partial correlation."""

    def __init__(self, data: Data, priors: Priors) -> None:
        power = -2 if isinstance(data.family, NegativeBinomial) else 1
        self.positives = [_Positive(priors.extra, unit, power) for unit in data.family.rough_extra(data.y, data.counts)]
        self.extras, self.eta = len(self.positives), priors.eta
        self.widths = [len(term.names) for term in data.terms]
        self.by_factor: dict[str, list[int]] = {}
        """The positions of each random factor's SDs."""
        for term, sds in zip(data.terms, priors.sds, strict=True):
            for prior, unit in zip(sds, rough_sds(data, term.values), strict=True):
                self.by_factor.setdefault(term.factor, []).append(len(self.positives))
                self.positives.append(_Positive(prior, unit))
        self.count = len(self.positives) + sum(math.comb(width, 2) for width in self.widths)

    def centred(self, point: Floats) -> "Spreads":
        """With units from the values at this point. A third of each made the posterior of real data least skewed."""
        other = copy(self)
        other.positives = [
            replace(each, unit=each.height(x) / 3 or each.unit) for each, x in zip(self.positives, point, strict=False)
        ]
        return other

    def same_as(self, other: "Spreads", point: Floats) -> Floats:
        """A point of the other's coordinates in these."""
        moved = [new.place(old.height(x)) for new, old, x in zip(self.positives, other.positives, point, strict=False)]
        return np.append(moved, point[len(moved) :])

    def under(self, priors: Priors) -> "Spreads":
        """With the same units."""
        other, each = copy(self), [priors.extra] * self.extras + [prior for sds in priors.sds for prior in sds]
        other.positives = [replace(old, prior=prior) for old, prior in zip(self.positives, each, strict=True)]
        return other

    @property
    def ranges(self) -> list[tuple[float, ...]]:
        """Under other priors with the same ranges, the coordinates stand for the same values."""
        return [each.range[:2] for each in self.positives]

    def at(self, x: Floats) -> Values:
        """The parameters at each column of coordinates."""
        positive, log_prior = np.empty((len(self.positives), x.shape[1])), np.zeros(x.shape[1])
        for row, each in enumerate(self.positives):
            positive[row], log_density = each.at(x[row])
            log_prior += log_density
        sds, partials, roots = iter(positive[self.extras :]), iter(x[len(positive) : self.count]), []
        for width in self.widths:
            root, left = np.zeros((width, width, x.shape[1])), np.array(list(islice(sds, width)))
            for column in range(width):
                root[column, column] = left[column]
                # Under the LKJ prior, the partial correlations of a vine are independent betas.
                shape = self.eta + (width - 2 - column) / 2
                for row, score in zip(range(column + 1, width), partials, strict=False):
                    log_both = special.log_ndtr(score) + special.log_ndtr(-score)
                    log_prior += (shape - 1) * log_both - special.betaln(shape, shape) + log_normal(score)
                    root[row, column] = left[row] * special.erf(score / math.sqrt(2))
                    left[row] *= 2 * np.exp(log_both / 2)
            roots.append(root)
        return Values(roots, positive[: self.extras], log_prior)


def rough_sds(data: Data, values: Floats) -> Floats:
    """For each column of a random term, an SD at which it would explain a fair part of the outcome."""
    return np.asarray(0.5 * data.family.scale(data.y) / np.sqrt(np.mean(values**2, axis=0)))
