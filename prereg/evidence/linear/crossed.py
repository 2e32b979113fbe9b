"""A quick stand-in for large crossed random factors, whose error is measured where it is used.

The exact likelihood factors a matrix with a row for each item, at each of thousands of values of the variances. But the
items' effects hardly leave a small subspace, in which the cross-products are all but exact. What that subspace misses
of the log determinant is a smooth function of each term's shrinkage, and is fitted to a few exact values.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from prereg.evidence.linear.random_effects import RandomEffects
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.lattice import shifted_points
from prereg.evidence.numerics.proposal import LogDensity, Proposal

FEWEST_COLUMNS = 150
MOST_EXACT_VALUES = 400
ROUGH_ERROR = 0.02
"""The error in the log determinant, for each crossed column, that a stand-in may have before it is corrected."""
LARGEST_ERROR = 3e-4
LARGEST_SHIFT = 1.0
"""A correction with a larger SD about a peak would move that peak away from the points that it is fitted to."""


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A least-squares fit. `error` is the root mean square of its leave-one-out residuals."""

    centre: Floats
    spread: Floats
    degree: int
    coefficients: Floats
    error: float

    @classmethod
    def fit(cls, points: Floats, values: Floats, degree: int) -> "Polynomial":
        """`points` is (dimension, j)."""
        centre, spread = points.mean(axis=1, keepdims=True), points.std(axis=1, keepdims=True) + 1e-12
        powers = _powers((points - centre) / spread, degree)
        solver = np.linalg.pinv(powers)
        left_out = (values - powers @ solver @ values) / (1 - np.einsum("ji,ij->j", powers, solver))
        return cls(centre, spread, degree, solver @ values, float(np.sqrt(np.mean(left_out**2))))

    def __call__(self, points: Floats) -> Floats:
        # Far from the fitted points a polynomial runs wild, and could make a peak of its own.
        return _powers(np.clip((points - self.centre) / self.spread, -5, 5), self.degree) @ self.coefficients


class StandIn:
    """Has the `integrate` of the exact random effects, but only roughly until it is corrected."""

    def __init__(self, exact: RandomEffects) -> None:
        self._exact = exact
        # The spacing of Chebyshev's nodes, over all that the shrinkage can be.
        shrinkage = 0.5 - 0.49 * np.cos(np.pi * _evenly(exact.terms, _points_for(exact.terms, 2)))
        log_g = np.log(shrinkage / (1 - shrinkage) / exact.typical_rows[:, None])
        log_dets, effects = zip(*map(exact.crossed_effects, log_g.T), strict=True)
        self._reduced = exact.within_span(np.hstack(effects))
        self._missing = Polynomial.fit(shrinkage, np.array(log_dets) - self._uncorrected(log_g)[0], 2)

    @classmethod
    def of(cls, exact: RandomEffects) -> "StandIn | None":
        """`None` where the exact likelihood is quick enough, or where the factors are too entangled, as if nested."""
        if len(exact.crossed_terms) < FEWEST_COLUMNS or _points_for(exact.terms, 2) > MOST_EXACT_VALUES:
            return None
        found = cls(exact)
        return found if found._missing.error < ROUGH_ERROR * len(exact.crossed_terms) else None

    def integrate(self, log_g: Floats) -> tuple[Floats, Floats]:
        """As `RandomEffects.integrate`."""
        log_det, products = self._uncorrected(log_g)
        return log_det + self._missing(self._shrinkage(log_g)), products

    def _shrinkage(self, log_g: Floats) -> Floats:
        """The share of a typical level's own estimate that each term keeps."""
        return np.asarray(0.5 + 0.5 * np.tanh((log_g + np.log(self._exact.typical_rows)[:, None]) / 2))

    def correction(self, proposal: Proposal, precision: Callable[[Floats], Floats]) -> tuple[LogDensity, float] | None:
        """What the log likelihood lacks at the points about one peak, and the error that is then left.

        `None` if that error stays too large.
        """
        log_g, gaps, worst = np.empty((self._exact.terms, 0)), np.empty(0), 0.0
        for degree in (2, 3, 4):
            count = _points_for(len(log_g), degree)
            if count > MOST_EXACT_VALUES or worst > LARGEST_ERROR or (len(gaps) and gaps.std() > LARGEST_SHIFT):
                break
            points = proposal.draw(_evenly(len(proposal.centre), count)[:, len(gaps) :])[0]
            more = points[1 : 1 + len(log_g)]
            (log_det, products), (rough_log_det, rough) = self._exact.integrate(more), self.integrate(more)
            squares = precision(points) * (rough[:, -1, -1] - products[:, -1, -1])
            log_g, gaps = np.hstack([log_g, more]), np.append(gaps, (rough_log_det - log_det + squares) / 2)
            # What the fixed terms explain differs from model to model, so it is not corrected but counted as error.
            worst = max(worst, np.abs(precision(points) * (_explained(rough) - _explained(products))).mean() / 2)
            fitted = Polynomial.fit(self._shrinkage(log_g), gaps, degree)
            if fitted.error + worst < LARGEST_ERROR and gaps.std() <= LARGEST_SHIFT:
                return partial(self._corrected, fitted), fitted.error + worst
        return None

    def _corrected(self, fitted: Polynomial, points: Floats) -> Floats:
        return fitted(self._shrinkage(points[1 : 1 + self._exact.terms]))

    def _uncorrected(self, log_g: Floats) -> tuple[Floats, Floats]:
        """The columns outside the subspace are taken to be orthogonal to all others."""
        log_det, products = self._reduced.integrate(log_g)
        terms, rows = self._exact.crossed_terms, np.diag(self._exact.total)
        for term in np.unique(terms):
            sizes, counts = np.unique(rows[: len(terms)][terms == term].round(1), return_counts=True)
            outside = 1 - np.count_nonzero(self._reduced.crossed_terms == term) / counts.sum()
            log_g_capped = np.minimum(log_g[term], self._exact.largest_log_g[term])
            log_det += outside * counts @ np.log1p(sizes[:, None] * np.exp(log_g_capped))
        return log_det, products


def _explained(products: Floats) -> Floats:
    """The sum of squares of the outcome that all the fixed columns explain."""
    edge = products[:, :-1, -1:]
    return np.asarray((edge * np.linalg.solve(products[:, :-1, :-1], edge)).sum(axis=(1, 2)))


def _points_for(dimensions: int, degree: int) -> int:
    return math.ceil(1.3 * math.comb(dimensions + degree, degree)) + 4


def _evenly(dimensions: int, count: int) -> Floats:
    """Points in the unit cube, of which the first ones are evenly spread too."""
    bits_reversed = np.array([int(f"{index:09b}"[::-1], 2) for index in range(count)])
    return np.asarray(shifted_points(range(dimensions), bits_reversed, 512, folded=False)[:, 0])


def _powers(points: Floats, degree: int) -> Floats:
    with_one = np.vstack([np.ones(points.shape[1]), points])
    return np.asarray(with_one[np.array(list(combinations_with_replacement(range(len(with_one)), degree)))].prod(1).T)
