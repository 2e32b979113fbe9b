"""A density that is close to an integrand and easy to map uniform points onto.

It is a product of slices through the integrand's peak, along axes that are sheared to undo the correlations there.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from prereg.evidence.numerics.arrays import Floats, Ints

LogDensity = Callable[[Floats], Floats]
"""Takes points as columns."""

WIDEST = 2.0
KNOTS = np.linspace(-7.6, 7.6, 39)
FINER = 5
FLATTENING = 0.55
TEMPERING = 0.8
BANDWIDTH = 0.12
OUTERMOST_LAYER = 4.5


@dataclass(frozen=True, eq=False)
class Proposal:
    centre: Floats
    axes: Floats
    slices: Floats
    """The log density along each axis at the points of a fine grid. It is linear in between.

    A layered proposal has its first axis, and then all the others once for each of its layers along the first.
    """

    @cached_property
    def flattened(self) -> "Proposal":
        """A broader one, against which the integrand dies away smoothly in every direction."""
        return replace(self, slices=self.slices * FLATTENING)

    @cached_property
    def _cells(self) -> tuple[Floats, Floats, Floats]:
        """The density at the start of each cell, the slope of its log, and the area before it."""
        widths = np.diff(_fine_grid()[0])
        heights, slopes = np.exp(self.slices[:, :-1]), np.diff(self.slices) / widths
        slopes[np.abs(slopes) < 1e-9] = 1e-9
        areas = np.zeros_like(self.slices)
        np.cumsum(heights * np.expm1(slopes * widths) / slopes, axis=1, out=areas[:, 1:])
        return heights / areas[:, -1:], slopes, areas[:, :-1] / areas[:, -1:]

    def draw(self, uniforms: Floats) -> tuple[Floats, Floats]:
        """A point for each column of `uniforms`, and its log density."""
        count = len(self.centre)
        if len(self.slices) == count:
            steps, densities = self._quantiles(np.arange(count)[:, None], uniforms)
        else:
            steps, densities = self._layered_quantiles(uniforms)
        log_density = np.log(densities).sum(axis=0) - np.linalg.slogdet(self.axes)[1]
        return self.centre[:, None] + self.axes @ steps, log_density

    def covers(self, log_density: LogDensity) -> bool:
        """Whether another density has no mass along the axes that this plain proposal lacks."""
        other = _refined(_sliced(log_density, self.centre, self.axes)[1])
        return bool((np.exp(other) < 3 * np.exp(self.slices) + 1e-5).all())

    def _quantiles(self, rows: Ints, uniforms: Floats) -> tuple[Floats, Floats]:
        """The quantiles of these rows of `slices`, and the densities there."""
        # Adding each row's number to its areas makes one sorted list of them all.
        in_order = (self._cells[2] + np.arange(len(self.slices))[:, None]).ravel()
        width = self.slices.shape[1] - 1
        flat = np.clip(in_order.searchsorted(uniforms + rows) - 1, rows * width, (rows + 1) * width - 1)
        heights, slopes, areas = (table.take(flat) for table in self._cells)
        growth = np.maximum(slopes * (uniforms - areas) / heights, -1 + 1e-9)
        return _fine_grid()[0][flat % width] + np.log1p(growth) / slopes, heights * (1 + growth)

    def _layered_quantiles(self, uniforms: Floats) -> tuple[Floats, Floats]:
        """Draws along the first axis, and along the others from a blend of the quantiles of the two nearest layers."""
        first, first_density = self._quantiles(np.zeros((1, 1), dtype=np.intp), uniforms[:1])
        others = len(uniforms) - 1
        last = (len(self.slices) - 1) // others - 1
        place = np.interp(first, (-OUTERMOST_LAYER, OUTERMOST_LAYER), (0, last))
        layer = np.minimum(place.astype(np.intp), last - 1)
        rows, share = 1 + layer * others + np.arange(others)[:, None], place - layer
        low, low_density = self._quantiles(rows, uniforms[1:])
        high, high_density = self._quantiles(rows + others, uniforms[1:])
        densities = 1 / ((1 - share) / low_density + share / high_density)
        return np.vstack([first, low + share * (high - low)]), np.vstack([first_density, densities])


def fit_proposal(log_density: LogDensity, start: Floats) -> Proposal:
    """Climbs from `start`, and again from any higher peak that a slice reveals."""
    for _ in range(4):
        peak, covariance = rough_climb(log_density, start)
        axes = np.asarray(np.linalg.cholesky(covariance), dtype=float)
        points, logs = _sliced(log_density, peak, axes)
        if logs.max() < logs[0, len(KNOTS) // 2] + 1:
            break
        start = points[:, logs.argmax()]
    return Proposal(peak, axes, _refined(logs))


def _sliced(log_density: LogDensity, centre: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """The points at the knots of each axis, and the log density there as (axis, knot)."""
    points = (centre[:, None, None] + axes[:, :, None] * _stretch(KNOTS)).reshape(len(centre), -1)
    return points, log_density(points).reshape(-1, len(KNOTS))


def layered_proposal(log_density: LogDensity, plain: Proposal, first: int, count: int) -> Proposal:
    """Slices the other axes anew at `count` places along the `first`, on which their shapes may depend.

    It is nearly exact where they are independent given that one, as variances mostly are given the residual variance.
    """
    order = np.append(first, np.delete(np.arange(len(plain.centre)), first))
    axes = np.linalg.cholesky(plain.axes[order] @ plain.axes[order].T)[order.argsort()]
    along_first = _refined(_sliced(log_density, plain.centre, axes[:, :1])[1])[0]
    layers = np.linspace(-OUTERMOST_LAYER, OUTERMOST_LAYER, count)
    middles = plain.centre[:, None] + axes[:, :1] * layers
    points = middles[:, :, None, None] + axes[:, None, 1:, None] * _stretch(KNOTS)
    logs = log_density(points.reshape(len(points), -1)).reshape(-1, len(KNOTS))
    slices, grid = _refined(logs), _fine_grid()[0]
    # The first axis gets its marginal density: the height at the middle, times the width of each other slice.
    widths = np.log(np.trapezoid(np.exp(slices), grid)) + logs.max(axis=1) - logs[:, len(KNOTS) // 2]
    breadth = np.polynomial.Polynomial.fit(layers, widths.reshape(count, -1).sum(axis=1), min(count - 1, 10))
    marginal = along_first + breadth(np.clip(grid, layers[0], layers[-1]))
    return Proposal(plain.centre, axes, np.vstack([np.maximum(marginal - marginal.max(), -200), slices]))


def _refined(logs: Floats) -> Floats:
    """Slices at the knots, as slices on the fine grid whose tops are 0."""
    # The depths are compressed while they are interpolated, so that a cliff makes no ripples.
    depths = np.minimum(np.arcsinh((logs.max(axis=1, keepdims=True) - logs) / 8), 6)
    return np.asarray(-8 * np.sinh(np.clip(depths @ _fine_grid()[1], -0.1, 4)))


def refit_proposal(points: Floats, log_weights: Floats) -> Proposal:
    """From a weighted sample, for an integrand with peaks that no slice went through."""
    weights = np.exp((log_weights - log_weights.max()) * TEMPERING)
    weights /= weights.sum()
    centre, grid = points @ weights, _fine_grid()[0]
    offsets = points - centre[:, None]
    axes = np.linalg.cholesky(offsets * weights @ offsets.T + 1e-8 * np.eye(len(centre)))
    cells = np.clip(grid.searchsorted(np.linalg.solve(axes, offsets)), 0, len(grid) - 1)
    masses = np.array([np.bincount(row, weights, len(grid)) for row in cells])
    smoothing = np.exp(-np.hypot(1, (grid - grid[:, None]) / BANDWIDTH))
    return Proposal(centre, axes, np.log(masses @ smoothing + 1e-3 * np.exp(-np.abs(grid))))


def _stretch(knots: Floats) -> Floats:
    return 2 * np.sinh(knots / 2)


def rough_climb(log_density: LogDensity, start: Floats) -> tuple[Floats, Floats]:
    """The peak and its covariance, just well enough to fit a proposal."""
    return climb(log_density, start, probe=0.02, longest_step=2, enough=0.05)


def climb(
    log_density: LogDensity, point: Floats, *, probe: float, longest_step: float, enough: float
) -> tuple[Floats, Floats]:
    """Newton's method: the peak, to within `enough` squared SDs, and the covariance of a normal that bends alike."""
    count = len(point)
    offsets, (first, second) = _stencil(count)
    last, height = point, -np.inf
    for _ in range(60):
        logs = log_density(point[:, None] + probe * offsets)
        if logs[0] < height:
            point = (point + last) / 2
            continue
        last, height = point, logs[0]
        up, down, both = logs[1 : count + 1] - height, logs[count + 1 : 2 * count + 1] - height, logs[2 * count + 1 :]
        gradient, curvature = (up - down) / (2 * probe), np.diag(up + down)
        curvature[first, second] = both - height - up[first] - up[second]
        sizes, directions = np.linalg.eigh(-curvature / probe**2, UPLO="U")
        covariance = directions / np.maximum(np.abs(sizes), WIDEST**-2) @ directions.T
        step = covariance @ gradient
        point = point + step * min(1, longest_step / max(np.abs(step).max(), probe))
        if step @ gradient < enough:
            return point, covariance
    return last, covariance


@cache
def _stencil(count: int) -> tuple[Floats, tuple[Ints, ...]]:
    unit, pairs = np.eye(count), np.triu_indices(count, 1)
    return np.column_stack([np.zeros(count), unit, -unit, unit[:, pairs[0]] + unit[:, pairs[1]]]), pairs


@cache
def _fine_grid() -> tuple[Floats, Floats]:
    """A finer grid than the knots, and the weights that interpolate onto it by cubics."""
    where = np.arange((len(KNOTS) - 1) * FINER + 1) / FINER
    start = np.clip(where.astype(int) - 1, 0, len(KNOTS) - 4)
    weights = np.zeros((len(KNOTS), len(where)))
    for k in range(4):
        parts = [(where - start - other) / (k - other) for other in range(4) if other != k]
        weights[start + k, np.arange(len(where))] = np.prod(parts, axis=0)
    return _stretch(np.interp(where, np.arange(len(KNOTS)), KNOTS)), weights
