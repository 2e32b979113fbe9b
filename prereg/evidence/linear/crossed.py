"""A quick stand-in for large crossed random factors, whose error is measured where it is used.

The exact likelihood factors a matrix with a row for each item, at each of thousands of values of the variances. But the
items' effects hardly leave a small subspace, in which the cross-products are all but exact. The log determinant is that
of each factor alone, plus what the factors overlap, which is smooth and is fitted to a few exact values.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, combinations_with_replacement, product

import numpy as np
from scipy.special import expit, logit

from prereg.evidence.linear.random_effects import RandomEffects
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.lattice import shifted_points
from prereg.evidence.numerics.proposal import LogDensity, Proposal, rough_climb

FEWEST_COLUMNS = 150
MOST_EXACT_VALUES = 400
DISTANT_EFFECTS = 12
"""At how many values of the variances, away from the best fit, the subspace takes in the exact effects."""
NEARBY = 0.03
LARGEST_ERROR = 3e-4
LARGEST_SHIFT = 1.0
"""A correction with a larger SD about a peak would move that peak away from the points that it is fitted to."""


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A least-squares fit of one or more values. `left_out` are its leave-one-out residuals, as (j, value)."""

    centre: Floats
    spread: Floats
    degree: int
    coefficients: Floats
    left_out: Floats

    @classmethod
    def fit(cls, points: Floats, values: Floats, degree: int) -> "Polynomial":
        """`points` is (dimension, j)."""
        centre, spread = points.mean(axis=1, keepdims=True), points.std(axis=1, keepdims=True) + 1e-12
        powers = _powers((points - centre) / spread, degree)
        solver = np.linalg.pinv(powers)
        left_out = (values - powers @ solver @ values) / (1 - np.einsum("ji,ij->j", powers, solver))[:, None]
        return cls(centre, spread, degree, solver @ values, left_out)

    def __call__(self, points: Floats) -> Floats:
        # Far from the fitted points a polynomial runs wild, and could make a peak of its own.
        return _powers(np.clip((points - self.centre) / self.spread, -5, 5), self.degree) @ self.coefficients


class StandIn:
    """Has the `integrate` of the exact random effects. It is closest where the full model fits best."""

    def __init__(self, exact: RandomEffects, rows: int) -> None:
        self._exact, self._alone = exact, exact.each_factor()
        self._pairs = np.array([pair for (a, _), (b, _) in combinations(self._alone, 2) for pair in product(a, b)]).T
        # The spacing of Chebyshev's nodes, over all that the shrinkage can be.
        count = _points_for(exact.terms, 2) + self._pairs.shape[1]
        distant = self._log_g(0.5 - 0.49 * np.cos(np.pi * _evenly(exact.terms, count)))
        log_dets, effects = exact.crossed_effects(distant)
        self._reduced = exact.within_span(effects[:DISTANT_EFFECTS])
        separate, overlaps = self._separately(distant)
        self._overlap = np.linalg.lstsq(overlaps, log_dets - separate)[0]

        best = np.clip(self._shrinkage(self._best_fit(rows)), 1.1 * NEARBY, None)
        steps = NEARBY * (2 * _evenly(exact.terms, exact.terms + 4) - 1)
        nearby = self._log_g(best + steps * (1 - best))
        log_dets, more = exact.crossed_effects(nearby)
        self._reduced = exact.within_span([*effects[:DISTANT_EFFECTS], *more])
        separate, overlaps = self._separately(nearby)
        linear = slice(exact.terms + 1)
        self._overlap[linear] += np.linalg.lstsq(overlaps[:, linear], log_dets - separate - overlaps @ self._overlap)[0]

    @classmethod
    def of(cls, exact: RandomEffects, rows: int) -> "StandIn | None":
        """`None` where the exact likelihood is quick enough, or where there are too many terms to fit."""
        is_worthwhile = len(exact.crossed_terms) >= FEWEST_COLUMNS and _points_for(exact.terms, 2) <= MOST_EXACT_VALUES
        return cls(exact, rows) if is_worthwhile else None

    def integrate(self, log_g: Floats) -> tuple[Floats, Floats]:
        """As `RandomEffects.integrate`."""
        products, (separate, overlaps) = self._reduced.integrate(log_g)[1], self._separately(log_g)
        return separate + overlaps @ self._overlap - _fixed_log_det(products), products

    def correction(
        self, proposal: Proposal, precision: Callable[[Floats], Floats], basis: Floats
    ) -> tuple[LogDensity, float] | None:
        """What the log likelihood lacks at the points about one peak, and the error that is then left.

        `basis` picks a model's fixed columns and the outcome. `None` if the error stays too large.
        """
        terms, gaps, errors = self._exact.terms, np.empty((0, 2)), np.empty(0)
        for degree in (1, 2, 3, 4):
            if (count := _points_for(terms, degree)) > MOST_EXACT_VALUES:
                break
            points = proposal.draw(_evenly(len(proposal.centre), count))[0]
            log_g, weights = points[1 : 1 + terms], np.column_stack([np.ones(count), precision(points)]) / 2
            (log_det, products), (rough_log_det, rough) = (
                each.integrate(log_g[:, len(gaps) :]) for each in (self._exact, self)
            )
            gaps = np.vstack([gaps, np.column_stack([rough_log_det - log_det, (rough - products)[:, -1, -1]])])
            # What the fixed terms explain depends on their prior, so it is not corrected but counted as error.
            errors = np.append(errors, _explained(basis.T @ rough @ basis) - _explained(basis.T @ products @ basis))
            unexplained = float(np.mean(np.abs(errors) * weights[:, 1]))
            if unexplained > LARGEST_ERROR or (gaps * weights).sum(axis=1).std() > LARGEST_SHIFT:
                break
            fitted = Polynomial.fit(self._shrinkage(log_g), gaps, degree)
            error = unexplained + math.sqrt(np.mean((fitted.left_out * weights).sum(axis=1) ** 2))
            # A plane is checked at so few points that it has to do better.
            if error < LARGEST_ERROR / (3 if degree == 1 else 1):
                return partial(self._corrected, fitted, precision), error
        return None

    def _corrected(self, fitted: Polynomial, precision: Callable[[Floats], Floats], points: Floats) -> Floats:
        log_det, squares = fitted(self._shrinkage(points[1 : 1 + self._exact.terms])).T
        return np.asarray((log_det + precision(points) * squares) / 2)

    def _best_fit(self, rows: int) -> Floats:
        """About where the restricted likelihood is highest, as one column of log g."""

        def log_likelihood(log_g: Floats) -> Floats:
            log_det, products = self.integrate(log_g)
            squares = products[:, -1, -1] - _explained(products)
            return np.asarray(-(log_det + _fixed_log_det(products) + (rows - len(products[0])) * np.log(squares)) / 2)

        return rough_climb(log_likelihood, -np.log(self._exact.typical_rows))[0][:, None]

    def _shrinkage(self, log_g: Floats) -> Floats:
        """The share of a typical level's own estimate that each term keeps."""
        capped = np.minimum(log_g, self._exact.largest_log_g[:, None])
        return np.asarray(expit(capped + np.log(self._exact.typical_rows)[:, None]))

    def _log_g(self, shrinkage: Floats) -> Floats:
        return np.asarray(logit(shrinkage) - np.log(self._exact.typical_rows)[:, None])

    def _separately(self, log_g: Floats) -> tuple[Floats, Floats]:
        """The sum of the factors' own log determinants, and the forms that their overlap can take, as (j, form).

        Two terms that share a direction, as where some people see one list of items, overlap by log(1 − s·s′).
        """
        shrinkage, separate = self._shrinkage(log_g), self._log_dets([log_g] * len(self._alone))
        shared = np.log1p(-shrinkage[self._pairs].prod(axis=0)).T
        return separate, np.column_stack([_powers(shrinkage, 2), shared, self._at_random(log_g) - separate])

    def _log_dets(self, each_log_g: list[Floats]) -> Floats:
        """Summed over the factors. The fixed columns are integrated out too, since all the factors may share them."""
        found = (factor.integrate(log_g[terms]) for (terms, factor), log_g in zip(self._alone, each_log_g, strict=True))
        return np.asarray(sum(log_det + _fixed_log_det(products) for log_det, products in found))

    def _at_random(self, log_g: Floats) -> Floats:
        """The log determinant if many levels meet at random: to each factor, the others are then just more noise."""
        cells, noise = max(self._exact.cells, self._exact.columns.sum()), np.ones((len(self._alone), log_g.shape[1]))
        for _ in range(6):
            fitted = np.array(
                [
                    self._exact.columns[terms] @ self._shrinkage(log_g - np.log(own))[terms]
                    for (terms, _), own in zip(self._alone, noise, strict=True)
                ]
            )
            added = noise * fitted / (cells - fitted)
            noise = 1 + added.sum(axis=0) - added
        others = len(noise) - 1
        common = np.log(noise).sum(axis=0) - others * np.log((noise.sum(axis=0) - 1) / others)
        return np.asarray(cells * common + self._log_dets([log_g - np.log(own) for own in noise]))


def _fixed_log_det(products: Floats) -> Floats:
    return np.asarray(np.linalg.slogdet(products[:, :-1, :-1])[1])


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
