"""The likelihood of the latent normal model of ranks (van Doorn et al., 2020), as a curve over d.

It is integrated at a few values of d. Its log is concave and smooth, so a polynomial through those gives the rest.
"""

import math
from functools import cached_property

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Floats, Ints, Numbers
from prereg.evidence.one_parameter.latent_order import LatentOrder
from prereg.evidence.result import LARGEST_RANK_ERROR

LARGEST_RELATIVE_ERROR = 1e-4
WANTED_ERROR = 1e-3
LARGEST_SHIFT = 6.5  # of a latent mean from 0. Beyond it, no score has a chance of crossing to the other side
ALWAYS_COVERED = 2.0  # the values of d that a prior may be about, however far they are from the data
DROP = 15.0  # the curve is followed until its log has fallen by this
DEGREES, POINTS = (12, 24, 48, 96), (40, 80)
LONG_RUN = 24


class LatentLikelihood:
    """`counts`, `zeros` and `least` are those of `Ranks`, and `rough` is a guess at d and its standard error."""

    def __init__(
        self, counts: Ints, signed: bool, zeros: int, least: tuple[float, float], rough: tuple[float, float]
    ) -> None:
        self._counts = np.hstack([[[zeros], [0]], _joined(counts)]) if zeros else _joined(counts)
        self._signed, self._has_zeros = signed, zeros > 0
        # With no rank against an effect, the likelihood levels off on that side.
        self._levels_off = np.array([least[1] == 0, least[0] == 0])
        self._shift = 1.0 if signed else 0.5
        farthest, (guess, se) = LARGEST_SHIFT / self._shift, rough
        reach = np.where(self._levels_off, np.inf, 8 * se)
        while True:
            ends = np.array([-1, 1]) * np.clip(np.array([-guess, guess]) + reach, ALWAYS_COVERED, farthest)
            self._curve, self.error, logs = self._fit(ends)
            too_near = (logs[[0, -1]] > logs.max() - DROP) & (np.abs(ends) < farthest)
            if not too_near.any():
                break
            reach = np.where(too_near, 2 * np.maximum(reach, 1), reach)
        if not self.error < max(LARGEST_RANK_ERROR, LARGEST_RELATIVE_ERROR * logs.max()):
            raise _too_rough()
        self._ends = ends
        self._outward_slopes = np.minimum(self._curve.deriv()(ends) * [-1, 1], 0) * ~self._levels_off
        self._bends = np.maximum(-self._curve.deriv(2)(ends), 0) * ~self._levels_off

    def __call__(self, d: Floats) -> Numbers:
        """The log likelihood ratio against no effect. Past the ends of the polynomial it goes on as a parabola."""
        inside = np.clip(d, *self._ends)
        side, past = (d > 0).astype(np.intp), np.minimum(np.abs(d - inside), 1e100)
        return self._curve(inside) + past * (self._outward_slopes[side] - past * self._bends[side] / 2)

    @cached_property
    def peak(self) -> tuple[float, float]:
        """The likeliest d and its standard error. A curve that levels off is highest at that end."""
        if self._levels_off.any():
            return float(self._ends[self._levels_off][0]), 1.0
        grid, slope, bend = self._curve.linspace(200)[0], self._curve.deriv(), self._curve.deriv(2)
        d = grid[self._curve(grid).argmax()]
        for _ in range(4):
            d -= slope(d) / bend(d)
        return float(d), float(-bend(d)) ** -0.5

    def signed_root(self, d: Numbers) -> Numbers:
        """The root of the likelihood-ratio statistic against this d, which is about standard normal if it is true."""
        peak = self.peak[0]
        logs = self(np.append(peak, d))
        return np.sign(peak - d) * np.sqrt(2 * np.maximum(logs[0] - logs[1:], 0)).reshape(np.shape(d))

    def _fit(self, ends: Floats) -> tuple[Chebyshev, float, Floats]:
        """The polynomial, its error, and the logs at its nodes. Each try keeps the nodes of the one before."""
        logs, error = np.empty(0), 0.0
        for degree in DEGREES:
            nodes = ends.mean() + np.ptp(ends) / 2 * chebyshev.chebpts2(degree + 1)
            found, new_error = self._integrated(nodes[1::2] if len(logs) else nodes)
            logs = np.insert(logs, np.arange(1, len(logs)), found) if len(logs) else found
            curve, error = Chebyshev.fit(nodes, logs, degree), max(error, new_error)
            if (last := float(np.abs(curve.coef[-2:]).sum())) < WANTED_ERROR:
                break
        return curve - curve(0.0), error + 2 * last, logs

    def _integrated(self, d: Floats) -> tuple[Floats, float]:
        """Log likelihood ratios. With no effect the chance of an order is known, which shows the error."""
        sizes = self._counts.sum(axis=0).tolist()
        exact = sum(math.lgamma(size + 1) for size in sizes) - math.lgamma(sum(sizes) + 1)
        exact -= self._signed * math.log(2) * sum(sizes[self._has_zeros :])
        order = LatentOrder(self._counts, np.append(0, d * self._shift), self._signed, self._has_zeros)
        for points in POINTS:
            with np.errstate(all="ignore"):
                logs = order.log_chance(points)
            if (error := abs(float(logs[0]) - exact)) < WANTED_ERROR and np.isfinite(logs).all():
                break
        if not np.isfinite(logs).all():
            raise _too_rough()
        return logs[1:] - logs[0], error


def _too_rough() -> NumericalError:
    cause = f"The likelihood of these ranks could not be computed to within {LARGEST_RANK_ERROR:g}."
    return NumericalError.of(cause, "Round the outcome to fewer values, or use a t test.")


def _joined(counts: Ints) -> Ints:
    """The order within a run of one group says nothing of d, so a long run is taken as one block."""
    kinds = np.where(counts.all(axis=0), 2 + np.arange(counts.shape[1]), counts[0] == 0)
    starts_run = np.append(True, kinds[1:] != kinds[:-1])
    run = starts_run.cumsum() - 1
    is_long = np.bincount(run, counts.sum(axis=0))[run] >= LONG_RUN
    return np.asarray(np.add.reduceat(counts, np.flatnonzero(starts_run | ~is_long), axis=1))
