"""The chance that latent normal scores fall in an observed order, integrated block by block without sampling.

The data are blocks of tied scores from the lowest up, each with members of two groups whose latent means are +shift
and -shift. G_k(x) is the chance that blocks 1 to k are in order and all below x. It follows from G_(k-1) by one
integral, and matters only near the likeliest cut between blocks k and k + 1. So those cuts are found first, and each
integral covers a window around them. Arrays have the shifts along their first axis, after any axis of the groups.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import ndtr, ndtri, roots_sh_legendre

from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.numerics.integral import log_sum

BEYOND = 8.0  # no latent score lies further than this from its mean
WINDOW_SDS, WINDOW_GAPS = 6.0, 3.0  # half a window: SDs of the cut, plus gaps between neighbouring scores
# How far the cuts may move, in their SDs, before the window moves too. Errors grow faster in a large sample.
STRETCH, SHORT_STRETCH, LARGE_SAMPLE = 3.0, 1.5, 1000
MOST_STEPS = 100
TINY = 1e-300

LogChance = Callable[[Floats], Floats]
"""log G_k at some points: [shift, point]."""


class LatentOrder:
    """`counts` is [group, block]. With `signed`, scores are sizes above 0, and the first block may be the `zeros`."""

    def __init__(self, counts: Ints, shifts: Floats, signed: bool, zeros: bool) -> None:
        self._counts, self._sizes, self._zeros = counts, counts.sum(axis=0), zeros
        self._means = np.stack([shifts, -shifts])[..., None]
        self._top = np.abs(shifts)[:, None] + BEYOND
        self._bottom = 0 * self._top if signed else -self._top
        shares = self._sizes.cumsum()[:-1] / self._sizes.sum()
        if len(shares):
            self._place_windows(np.tile(ndtri((1 + shares) / 2 if signed else shares), (len(shifts), 1)))

    def log_chance(self, points: int) -> Floats:
        """At each shift, with at least this many points in each window."""
        below: LogChance = self._first_block
        last = len(self._sizes) - 1
        for _, stretch in groupby(range(1, last), lambda block: self._stretch[block]):
            blocks = list(stretch)
            if self._is_large[blocks[0]]:
                below = self._at_once(below, blocks[0], points)
            else:
                below = self._one_by_one(below, blocks, points)
        return (self._at_once(below, last, 2 * points) if last else below)(self._top)[:, 0]

    def _place_windows(self, cuts: Floats) -> None:
        """Newton's method for the cuts of an ordinal probit model, whose log likelihood is concave in them."""
        from scipy.linalg import cho_solve_banded, cholesky_banded

        for _ in range(MOST_STEPS):
            edges = np.hstack([self._bottom, cuts, self._top])
            slopes, gradient, bands = self._derivatives(edges)
            forwards = cholesky_banded(bands, lower=True, check_finite=False)
            step = cho_solve_banded((forwards, True), gradient.ravel(), check_finite=False).reshape(cuts.shape)
            if (step * gradient).sum(axis=1).max() < 0.05:
                break
            # No gap may close by more than 70%, and no cut move by more than 2.
            closing = -np.diff(step, prepend=0, append=0) / np.diff(edges)
            cuts = cuts + step / np.hstack([closing / 0.7, np.abs(step) / 2]).max(axis=1, keepdims=True, initial=1)
        # The diagonal of a tridiagonal matrix's inverse follows from factoring it in both directions.
        backwards = cholesky_banded([bands[0, ::-1], np.roll(bands[1, ::-1], -1)], lower=True, check_finite=False)
        sds = ((forwards[0] ** 2 + backwards[0, ::-1] ** 2 - bands[0]) ** -0.5).reshape(cuts.shape)
        reach = WINDOW_SDS * sds + WINDOW_GAPS / (slopes + 1 / sds)
        self._starts = np.maximum.accumulate(np.maximum(cuts - reach, self._bottom), axis=1)
        self._ends = np.minimum.accumulate(np.minimum(cuts + reach, self._top)[:, ::-1], axis=1)[:, ::-1]
        self._slopes, self._sds = slopes, sds

        # Blocks share a window until the cuts, or the slopes of log G at them, have moved too far.
        turns = np.abs(np.diff(slopes)) + np.abs(self._means[0]) * self._counts[:, 1:-1].min(axis=0)
        narrower, wider = np.minimum(sds[:, 1:], sds[:, :-1]), np.maximum(sds[:, 1:], sds[:, :-1])
        moves = np.append(0, np.hypot(np.diff(cuts) / narrower, 1.5 * turns * np.minimum(wider, 1)).max(axis=0))
        self._is_large = (moves > STRETCH) & (self._sizes[:-1] > 1)
        length = STRETCH if self._sizes.sum() < LARGE_SAMPLE else SHORT_STRETCH
        self._stretch = (moves + length * (self._is_large | np.roll(self._is_large, 1))).cumsum() // length

    def _derivatives(self, edges: Floats) -> tuple[Floats, Floats, Floats]:
        """At each cut: the slope of log G, the gradient, and the two bands of minus the second derivatives."""
        z = edges - self._means
        mass, density = _between(z[..., :-1], z[..., 1:]), _density(z)
        both = np.stack([density, -z * density])
        (upper, upper_turn), (lower, lower_turn) = at_upper, _ = both[..., 1:] / mass, both[..., :-1] / mass
        if self._zeros:  # They may have either sign.
            at_upper[:, 0, :, 0] = both[..., 1].sum(axis=1) / mass[..., 0].sum(axis=0)
        terms = upper, lower, upper**2 - upper_turn, lower**2 + lower_turn, -upper * lower
        rising, falling, below, above, across = ((each * self._counts[:, None]).sum(axis=0) for each in terms)
        across[:, -1] = 0
        # A little is added to the diagonal for a cut in a wide empty gap, where the likelihood is flat.
        bands = np.stack([below[:, :-1] + above[:, 1:] + 0.01, across[:, 1:]])
        return rising[:, :-1], rising[:, :-1] - falling[:, 1:], bands.reshape(2, -1)

    def _first_block(self, x: Floats) -> Floats:
        mass = _between(self._bottom - self._means, x - self._means)
        if self._zeros:
            return np.asarray(self._sizes[0] * np.log(mass.sum(axis=0)))
        return np.asarray(np.tensordot(self._counts[:, 0], np.log(mass), 1), float)

    def _at_once(self, below: LogChance, block: int, points: int) -> LogChance:
        """Takes in a whole block, by integrating over the place of its lowest member."""
        start, end = self._starts[:, block - 1, None], self._ends[:, block - 1, None]
        counts, size = self._counts[:, block], int(self._sizes[block])
        sharpness = float(((end - start)[:, 0] * self._slopes[:, block - 1]).max()) / math.sqrt(size)
        nodes, weights = _gauss(points * math.ceil(max(sharpness / 16, 12 / size)))
        lowest = start + (end - start) * nodes
        known, z = (below(lowest) + np.log((end - start) * weights))[:, None], (lowest - self._means)[:, :, None]

        def log_chance(x: Floats) -> Floats:
            mass = _between(z, (x - self._means)[..., None])
            one_is_lowest = np.log(np.tensordot(counts, _density(z) / mass, 1))
            return log_sum(known + np.tensordot(counts, np.log(mass), 1) + one_is_lowest, axis=-1)

        return log_chance

    def _one_by_one(self, below: LogChance, blocks: list[int], points: int) -> LogChance:
        """Takes in small blocks a score at a time. G is held as an exponential times a polynomial."""
        start, end = self._starts[:, blocks[0] - 1, None], self._ends[:, blocks[-1], None]
        width = end - start
        slopes = self._slopes[:, blocks[0] : blocks[-1] + 1].mean(axis=1, keepdims=True)
        tilt = 2 * np.rint(slopes * width / 2)  # rounded, so that windows can share their matrices
        # A window needs more points where it is many SDs wide, and where it holds many scores.
        sds_wide = (width / self._sds[:, blocks[0] - 1 : blocks[-1] + 1].clip(max=0.7)).max()
        points = points // 4 * math.ceil(4 * max(sds_wide / 20, math.sqrt(tilt.max()) / 14, 1))
        nodes, node_weights, _ = _chebyshev(points)
        integrate = np.stack([_integrator(points, each) for each in tilt[:, 0].tolist()])
        x = start + width * nodes
        logs = below(x) - tilt * nodes
        log_scale = logs.max(axis=1, keepdims=True)
        heights, densities = np.exp(logs - log_scale)[:, None], (_density(x - self._means) * width)[:, :, None]
        for first, second in self._counts[:, blocks].T.tolist():
            rare, common = densities if first < second else densities[::-1]
            heights = _in_any_order(heights, rare, common, first, second, integrate)
            largest = heights.max(axis=2)
            heights = heights / largest[..., None]
            log_scale = log_scale + np.log(largest) + math.lgamma(first + 1) + math.lgamma(second + 1)

        def log_chance(at: Floats) -> Floats:
            place = np.clip((at - start) / width, 0, 1)
            pull = node_weights / (place[..., None] - nodes + TINY)  # the barycentric formula
            found = (pull @ heights[:, 0, :, None])[..., 0] / pull.sum(axis=-1)
            return np.asarray(np.log(np.maximum(found, TINY)) + tilt * place + log_scale)

        return log_chance


def _in_any_order(heights: Floats, rare: Floats, common: Floats, first: int, second: int, integrate: Floats) -> Floats:
    """Sums over the orders of a block's members. The middle axis counts those of the rarer group placed so far."""
    fewer = min(first, second)
    for placed in range(first + second):
        added = heights * common
        if placed < fewer:
            added = np.concatenate([added, np.zeros_like(rare)], axis=1)
        if fewer:
            added[:, 1:] += heights[:, : added.shape[1] - 1] * rare
        heights = added @ integrate
    return heights[:, -1:]


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def _between(lower: Floats, upper: Floats) -> Floats:
    """The standard normal mass between two points, from whichever tails keep their digits."""
    from_lower, from_upper = (np.copysign(ndtr(-np.abs(z)), -z) for z in (lower, upper))
    return np.asarray(np.maximum(np.signbit(lower) * 1.0 - np.signbit(upper) + from_upper - from_lower, TINY))


@cache
def _gauss(points: int) -> tuple[Floats, Floats]:
    nodes, weights = roots_sh_legendre(points)
    return nodes, weights


@cache
def _chebyshev(points: int) -> tuple[Floats, Floats, Floats]:
    """Nodes from 0 to 1, their barycentric weights, and the matrix that takes heights at them to slopes."""
    nodes = (1 + chebyshev.chebpts2(points)) / 2
    weights = np.resize([1.0, -1.0], points)
    weights[[0, -1]] /= 2
    slopes = weights / weights[:, None] / (nodes[:, None] - nodes + np.eye(points))
    return nodes, weights, slopes - np.diag(slopes.sum(axis=1))


@lru_cache(maxsize=512)
def _integrator(points: int, tilt: float) -> Floats:
    """Takes a row of heights y to the solution of g' + tilt g = y that starts at 0."""
    matrix = np.zeros((points, points))
    matrix[1:, 1:] = np.linalg.inv(_chebyshev(points)[2][1:, 1:] + tilt * np.eye(points - 1)).T
    return matrix
