"""The nominal alpha of each look in a sequential design, so that all the looks together keep one alpha.

Lan and DeMets (1983) say how much of alpha may have been spent by each share of the information. The bound that spends
it comes from the density of the running sum among the studies that have not yet stopped, carried from look to look.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.polynomial import legendre
from scipy.special import ndtr, ndtri

from prereg.errors import InputError, suggest
from prereg.evidence.numerics.arrays import Floats

KINDS = ("obrien_fleming", "pocock", "bonferroni")
FARTHEST = 8.0  # in SDs, of the running sum and of each step
PANEL_SDS, PANEL_NODES = 3.0, 8
NEGLIGIBLE = 1e-12  # a look with less to spend gets it as its nominal alpha, which errs on the safe side
BISECTIONS = 32


def nominal_alphas(kind: str, alpha: float, information: Sequence[float] | Floats, two_sided: bool) -> Floats:
    """A p at or below its look's value rejects. `information` is each look's share of the largest sample."""
    if kind not in KINDS:
        raise InputError.of(f"{kind!r:.40} is not a way to spend alpha.", suggest(str(kind), KINDS))
    if kind == "bonferroni":
        return np.full(len(information), alpha / max(len(information), 1))
    sides, shares = 1 + two_sided, np.maximum.accumulate(np.clip(information, 0, 1))
    return np.multiply(sides, _one_sided_alphas(kind, alpha / sides, tuple(shares.tolist()), two_sided))


def _spent(kind: str, alpha: float, share: float) -> float:
    if kind == "pocock":
        return alpha * math.log1p((math.e - 1) * share)
    return float(2 * ndtr(ndtri(alpha / 2) / math.sqrt(share))) if share else 0.0


@lru_cache(maxsize=64)
def _one_sided_alphas(kind: str, alpha: float, shares: tuple[float, ...], two_sided: bool) -> tuple[float, ...]:
    found, times = {0.0: 0.0}, sorted({0.0, *shares})
    steps = np.sqrt(np.diff(times)).tolist()
    sums, chances = np.zeros(1), np.ones(1)
    for look, (before, now, step) in enumerate(zip(times, times[1:], steps, strict=False)):
        total = _spent(kind, alpha, now)
        found[now] = left = total - _spent(kind, alpha, before)
        if left > NEGLIGIBLE:
            # The nominal alpha lies between what this look spends and what all so far have spent.
            low, high = -ndtri(total), -ndtri(left)
            for _ in range(BISECTIONS):
                middle = (low + high) / 2
                crossing = chances @ ndtr((sums - middle * math.sqrt(now)) / step)
                low, high = (middle, high) if crossing > left else (low, middle)
            found[now] = float(ndtr(-high))
        if look + 1 < len(steps):
            top = min(-ndtri(found[now]), FARTHEST) * math.sqrt(now)
            bottom = -top if two_sided else -FARTHEST * math.sqrt(now)
            nodes, weights = _rule(bottom, top, min(step, steps[look + 1]))
            sums, chances = nodes, weights * _density(nodes, sums, chances, step)
    # A look that adds no information has nothing to spend.
    return tuple(found.pop(share, 0.0) for share in shares)


def _rule(bottom: float, top: float, sd: float) -> tuple[Floats, Floats]:
    """Gauss's rule, on panels that are narrow enough for a normal curve with this SD."""
    edges = np.linspace(bottom, top, math.ceil((top - bottom) / (PANEL_SDS * sd)) + 1)
    (nodes, weights), half = legendre.leggauss(PANEL_NODES), (edges[1] - edges[0]) / 2
    return (edges[:-1, None] + half * (nodes + 1)).ravel(), np.tile(half * weights, len(edges) - 1)


def _density(at: Floats, sums: Floats, chances: Floats, step: float) -> Floats:
    """After one more normal step. Each point needs only the earlier sums that are near it."""
    first, last = (sums.searchsorted(at + side * FARTHEST * step) for side in (-1, 1))
    width = int((last - first).max())
    near = np.minimum(first, len(sums) - width)[:, None] + np.arange(width)
    heights = np.exp(-0.5 * np.square((at[:, None] - sums[near]) / step))
    return np.asarray((heights * chances[near]).sum(axis=1) / (step * math.sqrt(2 * math.pi)))
