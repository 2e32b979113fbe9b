"""A likelihood times a cut prior, and its integral."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from prereg.evidence.numerics import quadrature
from prereg.evidence.numerics.arrays import Batched, Floats, Ints, Numbers
from prereg.evidence.numerics.axis import Places, pulled_inside
from prereg.evidence.truncation import Cut

TOLERANCE = 1e-9
FINEST = 1e-16
INTEGRALS_AT_ONCE = 2048
# How many spreads out an unbounded integral goes. The second is enough for the heaviest tail that a prior may have.
REACH, REACH_OF_PRIOR = 1e18, 1e120


class Likelihood(Batched, ABC):
    def dies_away(self) -> Numbers:
        """Whether it falls towards 0 at both ends, so that an integral need not follow the prior's whole tail."""
        return True

    @abstractmethod
    def log_likelihood_at(self, at: Places) -> Numbers:
        """The log likelihood at points that also know their distance from the ends of the range."""

    @abstractmethod
    def bump(self) -> tuple[Numbers, Numbers]:
        """A rough centre and spread of the likelihood. They only guide the first nodes of the quadrature."""


@dataclass(frozen=True)
class Integrand(Batched):
    """The prior is not renormalised for its cuts. With no likelihood, this is the prior alone."""

    cut: Cut
    likelihood: Likelihood | None = None

    batched = ("cut", "likelihood")

    def log_density(self, at: Places) -> Numbers:
        """The log of the prior times the likelihood."""
        log_prior = self.cut.prior.log_density(at, self.cut.origin, self.cut.axis)
        return log_prior if self.likelihood is None else log_prior + self.likelihood.log_likelihood_at(at)

    def log_stretched(self, rows: Ints, z: Floats) -> Floats:
        """The log integrand of the elements `rows`, on the unbounded scale that quadrature works on."""
        at = self.cut.axis.at_stretched(z)
        return np.asarray(self.take(rows).log_density(at) + at.log_slope)

    def log_integral(self, known: Numbers = math.nan) -> tuple[Numbers, Numbers]:
        """The log of the integral and its error, by quadrature wherever it is not already `known`."""
        wanted = np.isnan(known)
        if not wanted.any():
            return known, 0.0
        shape = self.batch_shape
        log_value, error = np.full(shape, known).reshape(-1), np.zeros(math.prod(shape))
        for rows, part in self.parts(np.flatnonzero(np.broadcast_to(wanted, shape))):
            log_value[rows], error[rows], *_ = part.integrate(len(rows), TOLERANCE)
        return log_value.reshape(shape), error.reshape(shape)

    def parts(self, rows: Ints) -> Iterator[tuple[Ints, Self]]:
        """The elements at these flat positions, a few at a time, so that memory does not grow with their number."""
        flat = self.flattened(self.batch_shape)
        for first in range(0, len(rows), INTEGRALS_AT_ONCE):
            some = rows[first : first + INTEGRALS_AT_ONCE]
            yield some, flat.take(some)

    def integrate(self, count: int, tolerance: float) -> quadrature.Integrals:
        """For a flattened integrand of `count` elements."""
        found = quadrature.integrate(self.log_stretched, self.first_panels(count), count, tolerance)
        # A float can place a narrow panel only so finely. On a bounded range, that is as finely as its ends.
        owner, centre, scale, start, end = found.panels
        grain = FINEST * (np.abs(centre) + math.isfinite(self.cut.axis.upper))
        blur = np.bincount(owner, found.shares * grain / (scale * (end - start) * np.cosh(start)), count)
        # No density integrates to nothing, so such a result is only one that floats could not hold.
        return found._replace(error=np.where(np.isfinite(found.log_value), found.error + blur, np.nan))

    def first_panels(self, count: int) -> quadrature.Panels:
        """The pieces that the adaptive quadrature starts from."""
        zones = np.empty((4, count, 2 * len(self.cut.pieces)))
        for index, zone in enumerate(self._zones()):
            for row, values in enumerate(zone):
                zones[row, :, index] = values
        return quadrature.first_panels(zones)

    def _zones(self) -> Iterator[tuple[Numbers, Numbers, Numbers, Numbers]]:
        """Two for each piece: around the narrower bump, and around the wider where that is well apart from it."""
        cut, axis = self.cut, self.cut.axis
        prior = axis.landmark(*cut.prior.bump(cut.origin, axis))
        data = prior if self.likelihood is None else axis.landmark(*self.likelihood.bump())
        reach = np.where(self.likelihood is not None and self.likelihood.dies_away(), REACH, REACH_OF_PRIOR)
        for piece in cut.pieces:
            start, end = map(axis.stretch, piece)
            (one, one_spread), (other, other_spread) = (pulled_inside(*bump, start, end) for bump in (prior, data))
            narrow, wide = np.minimum(one_spread, other_spread), np.maximum(one_spread, other_spread)
            near: Numbers = np.where(one_spread < other_spread, one, other)
            far: Numbers = np.where(one_spread < other_spread, other, one)
            span = reach * (np.maximum(prior[1], data[1]) + np.abs(near - prior[0]) + np.abs(near - data[0]))
            start, end = np.maximum(start, near - span), np.minimum(end, near + span)
            rising = far > near
            border = np.where(np.abs(far - near) > 3 * wide, (near + far) / 2, np.where(rising, end, start))
            yield near, narrow, np.where(rising, start, border), np.where(rising, border, end)
            yield far, wide, np.where(rising, border, start), np.where(rising, end, border)


def log_mass(cut: Cut) -> tuple[Numbers, Numbers]:
    """The log of the share of its family that a cut prior keeps, and the error of that."""
    if math.isinf(cut.axis.lower) and cut.is_whole():
        return 0.0, 0.0
    return Integrand(cut).log_integral(cut.log_mass_from_tails())
