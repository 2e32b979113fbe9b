"""Evenly spread points for integrals of many dimensions, the same on every run and machine."""

from functools import cache

import numpy as np

from prereg.evidence.numerics.arrays import Floats, Ints

COPIES = 8
MOST_POINTS = 2**16

# A rank-1 lattice that stays good at every power of two up to MOST_POINTS, found component by component.
GENERATOR = np.array([
    1, 11821, 6725, 12387, 969, 2223, 25917, 11367, 15595, 31145, 7861, 25357, 19297, 24533, 4985, 21327,
    10893, 3573, 23429, 25879, 25487, 26365, 16933, 19449, 24353, 21897, 31597, 31227, 23745, 4387, 19685, 6067,
    8087, 26607, 9611, 2651, 3053, 20309, 14431, 4163, 30407, 7183, 13845, 6787, 14901, 25303, 869, 31047,
    17191, 6943, 12655, 16745, 10931, 7377, 29277, 19127, 28597, 20687, 4691, 6745, 16947, 9345, 3849, 26843,
])  # fmt: skip


@cache
def _shifts() -> Floats:
    """Each is uniform, and at every size of lattice a dimension's eight fall in different eighths of a cell.

    The binary digits are a random word plus a sequence in which any three digits in a row tell the copies apart. NumPy
    promises that the raw output of a seeded PCG64 never changes.
    """
    raw = np.random.PCG64(2012).random_raw((len(GENERATOR), COPIES + 1)) >> np.uint64(12)
    copy = raw[:, 1:].argsort(axis=1).astype(np.uint64)
    digits = [copy & 1, copy >> 1 & 1, copy >> 2]
    while len(digits) < 52:
        digits.append(digits[-3] ^ digits[-2])
    return np.asarray((sum(digit << place for place, digit in enumerate(digits)) ^ raw[:, :1]) / 2.0**52)


def shifted_points(dimensions: range, indices: Ints, size: int, *, folded: bool) -> Floats:
    """Points of the lattice of `size`, in each of its shifted copies: (dimension, copy, *indices.shape).

    Lattice rules like a periodic integrand. Folding the points about the middle makes any integrand so.
    """
    spread = (slice(dimensions.start, dimensions.stop), slice(None), *(None,) * indices.ndim)
    points: Floats = (GENERATOR[:, None][spread] * indices & (size - 1)) / size + _shifts()[spread]
    points -= np.floor(points)
    return np.clip(np.abs(2 * points - 1) if folded else points, 1e-15, 1 - 1e-15)
