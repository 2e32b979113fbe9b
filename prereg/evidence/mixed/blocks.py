"""The likelihood of each block, with its own effects integrated out by a randomly shifted lattice.

The lattice is laid over the normal approximation of the effects. The random shift makes the result unbiased, so the
errors of many blocks average out, and what is left of them shows in the spread between replicates.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from prereg.evidence.mixed.elimination import Elimination
from prereg.evidence.mixed.layout import Batch, Layout
from prereg.evidence.numerics.arrays import Floats

NUMBERS_AT_ONCE = 40_000  # so that they stay in the processor's cache


@dataclass(frozen=True)
class Rule:
    """`size` nodes in `width` dimensions, spread `stretch` times as widely as the normal approximation."""

    width: int
    size: int = 1
    stretch: float = 1.0
    mirrored: bool = False
    """Whether half of the nodes are the opposites of the others, which cancels skew."""

    @cached_property
    def _lattice(self) -> Floats:
        """The best of Korobov's lattices by the usual figure of merit: [dimension, node]."""
        size = self.size // 2 if self.mirrored else self.size
        bases = [base for base in range(1, size // 2 + 2) if math.gcd(base, size) == 1]
        generators = np.array([[pow(base, power, size) for power in range(self.width)] for base in bases])
        points = generators[..., None] * np.arange(size) % size / size
        return np.asarray(points[(1 + 3 * (points**2 - points + 1 / 6)).prod(axis=1).sum(axis=1).round(9).argmin()])

    def nodes(self, shifts: Floats) -> tuple[Floats, Floats]:
        """For shifts [dimension, block, point]: nodes [dimension, block, node, point], and their log weights."""
        points = self._lattice[:, None, :, None] + shifts[:, :, None]
        points -= np.floor(points)
        nodes = special.ndtri(np.maximum(points, 1e-16))
        if self.mirrored:
            nodes = np.concatenate([nodes, -nodes], axis=2)
        log_weights = 0.5 * _dot(nodes, nodes) + self.width * math.log(self.stretch) - math.log(self.size)
        return nodes * self.stretch, log_weights


def block_logs(
    fit: Elimination, extra: Floats, scaled: Floats, outside: Floats, values: Floats, rule: Rule, shifts: Floats
) -> Floats:
    """The log likelihood of each block: [value, block, point].

    All is linear in the tested coefficient, which takes these `values` ([value, point]). So there are two cases, the
    value at 0 and the slope, in `scaled` and in `outside`: the rest of the linear predictor, [row, case, point].
    """
    layout, data, points = fit.layout, fit.layout.data, len(scaled)
    means, logs = fit.block_means(scaled), np.empty((len(values), layout.blocks, points))
    for blocks, rows, each in _parts(layout, NUMBERS_AT_ONCE // (rule.size * points)):
        count = blocks.stop - blocks.start
        nodes, log_weights = rule.nodes(shifts[:, blocks])
        # The nodes at a coefficient of 0, and after them the one direction in which they all move.
        units = np.concatenate([nodes + means[:, blocks, :1], means[:, blocks, 1:]], axis=2)
        standard = np.einsum("abjp,ajkp->bjkp", fit.inverse[:, :, blocks], units)
        effects = fit.block_effects(units, blocks).reshape(layout.width, count, (rule.size + 1) * points)
        own = (layout.own[rows].reshape(count, each, -1) @ effects.swapaxes(0, 1)).reshape(count, each, -1, points)
        given = outside[rows].reshape(count, each, 2, points)
        start, slope = own[:, :, :-1] + given[:, :, :1], own[:, :, -1:] + given[:, :, 1:]
        at_zero, moving = standard[:, :, :-1], standard[:, :, -1:]
        constant = log_weights - 0.5 * _dot(at_zero, at_zero)
        linear, square = _dot(at_zero, moving), 0.5 * _dot(moving, moving)
        log_likelihood = data.family.given(data.y[rows].reshape(count, each, 1, 1), extra)
        counts = data.counts[rows].reshape(count, 1, each)
        for position, value in enumerate(values):
            terms = (counts @ log_likelihood(start + value * slope).reshape(count, each, -1)).reshape(count, -1, points)
            terms += constant - value * (linear + value * square)
            top = terms.max(axis=1)
            terms -= top[:, None]
            logs[position, blocks] = top + np.log(np.exp(terms, out=terms).sum(axis=1))
    return np.asarray(logs - fit.block_log_dets)


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("a...,a...->...", one, other))


def _parts(layout: Layout, rows_at_once: int) -> Iterator[Batch]:
    for blocks, rows, each in layout.batches:
        step = max(rows_at_once // each, 1)
        for first in range(blocks.start, blocks.stop, step):
            last, row = min(first + step, blocks.stop), rows.start + (first - blocks.start) * each
            yield Batch(slice(first, last), slice(row, row + (last - first) * each), each)
