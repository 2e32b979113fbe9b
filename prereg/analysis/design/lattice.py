"""Decides millions of simulated looks from a few thousand Bayes factors.

The evidence is a smooth function of the sample size and the statistic, so it is computed on a lattice, only where
studies fall. Inside a cell it differs from the interpolation of the corners by no more than their second differences
allow: a bound that is strict for a convex function, as the log Bayes factor against a point null is in z, and at least
twice the error of any other that is smooth. Where every value within the bound gives one decision, that is the
decision. The other points, which lie near a stopping bound, go to a finer lattice and then get a Bayes factor of their
own. Nothing assumes that the evidence is monotone, or how many stopping bounds there are.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from prereg.analysis.rule import Sides
from prereg.table import Floats, Ints, Mask

STEPS = (1 / 2, 1 / 4, 1 / 16, 1 / 64)
SLACK = 2e-5  # More than the numerical error of the values themselves.

Measure = Callable[[Floats], Floats]
"""[coordinate, point] to [value, point], with NaN where there is none."""
Decide = Callable[[Floats], Sides]
"""[value, point] to a decision. Where two points get the same one, so must any whose values lie between theirs."""


class Lattice:
    def __init__(self, measure: Measure, decide: Decide, dimensions: int, unit: float = 1) -> None:
        """`unit` is the size of a value that matters."""
        self._measure, self._decide = measure, decide
        self._levels = [_Level(measure, step, dimensions, SLACK * unit) for step in STEPS]

    def decisions(self, points: Floats) -> Sides:
        """The decision at each point, which is the one that its own Bayes factor would give."""
        found, open_points = np.zeros(points.shape[1], dtype=np.int8), np.arange(points.shape[1])
        for level in self._levels:
            decided, decisions = level.screen(points, self._decide)
            found[open_points] = decisions
            open_points, points = open_points[~decided], points[:, ~decided]
        if len(open_points):
            # Where the data are counts, many studies fall on the same point.
            distinct, which = np.unique(points, axis=1, return_inverse=True)
            found[open_points] = self._decide(self._measure(distinct))[which]
        return found


class _Level:
    """One lattice. A node's key packs its whole-number coordinates into one integer."""

    def __init__(self, measure: Measure, step: float, dimensions: int, slack: float) -> None:
        self._measure, self._step, self._slack = measure, step, slack
        self._span = 2 ** (min(52 // dimensions, 20))
        self._strides = self._span ** np.arange(dimensions)[::-1]
        corners = np.array(list(product((0, 1), repeat=dimensions))) @ self._strides
        # [axis, before or at or after, corner], as positions in the list of a cell's distinct nodes
        around = corners + np.arange(-1, 2)[:, None] * self._strides[:, None, None]
        self._offsets, self._stencil = np.unique(around, return_inverse=True)
        # Cells share nodes, so a cell is worth tabulating for fewer points than it has nodes.
        self._fewest = 2**dimensions
        self._keys: Ints = np.zeros(0, dtype=np.intp)
        self._values: list[Floats] = []

    @np.errstate(invalid="ignore")
    def screen(self, points: Floats, decide: Decide) -> tuple[Mask, Sides]:
        """Which points are decided here, and how."""
        scaled = points / self._step + self._span // 2
        floors = np.floor(scaled)
        inside = ((floors >= 1) & (floors < self._span - 2)).all(axis=0)
        keys = np.where(inside, self._strides.astype(float) @ floors, 0).astype(np.intp)
        cells, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        worthwhile = np.flatnonzero((counts >= self._fewest) & (cells > 0))
        is_whole, decisions = np.zeros(len(cells), dtype=bool), np.zeros(len(cells), dtype=np.int8)
        if not len(worthwhile):
            return is_whole[which], decisions[which]

        around = self._at(self._offsets[:, None] + cells[worthwhile])[:, self._stencil]
        corners = around[:, 0, 1]
        bends = np.abs(around[:, :, 0] - 2 * around[:, :, 1] + around[:, :, 2]).max(axis=2)
        usable = np.isfinite(bends).all(axis=(0, 1))
        margin = bends.sum(axis=1) / 2 + self._slack
        decisions[worthwhile] = decide(corners.min(axis=1) - margin)
        is_whole[worthwhile] = usable & (decisions[worthwhile] == decide(corners.max(axis=1) + margin))

        split = np.full(len(cells), -1)
        split[worthwhile] = np.where(usable & ~is_whole[worthwhile], np.arange(len(worthwhile)), -1)
        decided, decisions = is_whole[which], decisions[which]
        near = np.flatnonzero(split[which] >= 0)
        cell, within = split[which[near]], scaled[:, near] - floors[:, near]
        values = _interpolated(corners[..., cell], within)
        margin = (bends[..., cell] * np.minimum(within, 1 - within)).sum(axis=1) + self._slack
        decisions[near] = decide(values - margin)
        decided[near] = decisions[near] == decide(values + margin)
        return decided, decisions

    def _at(self, keys: Ints) -> Floats:
        """The values ([value, ...]) at these nodes, each of which is computed once."""
        if len(new := np.setdiff1d(keys, self._keys)):
            nodes = (new // self._strides[:, None] % self._span - self._span // 2) * self._step
            order = np.argsort(known := np.concatenate([self._keys, new]))
            self._keys, self._values = known[order], [np.hstack([*self._values, self._measure(nodes)])[:, order]]
        return self._values[0][:, self._keys.searchsorted(keys)]


def _interpolated(corners: Floats, within: Floats) -> Floats:
    """Between corners ([value, corner, point]), at a share of the way along each axis ([axis, point])."""
    for share in within:
        half = corners.shape[1] // 2
        corners = corners[:, :half] + share * (corners[:, half:] - corners[:, :half])
    return corners[:, 0]
