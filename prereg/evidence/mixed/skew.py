"""Bends normal draws of the shared effects, level by level, towards the skew of their true likelihood.

An item that nearly everyone gets right may be much easier than its estimate, but hardly harder. With many such items,
normal draws would give very uneven weights. The map is one-to-one, so its Jacobian keeps the weights unbiased.
"""

import numpy as np

from prereg.evidence.mixed.elimination import Elimination, inverse_roots
from prereg.evidence.mixed.layout import Layout
from prereg.evidence.numerics.arrays import Floats

LARGEST_SKEW = 1.2
REACH = 2.7
"""The parabola straightens out this many SDs over the skew from its centre. Below 3 the map can't fold."""


def third_derivatives(layout: Layout, by_row: Floats) -> list[Floats]:
    """For each shared term, [effect, effect, effect, level], from those of each row's log likelihood."""
    found = []
    for term in (layout.data.terms[position] for position, _ in layout.shared_terms):
        each = np.empty((len(term.names),) * 3 + (term.levels,))
        for at in np.ndindex(each.shape[:3]):
            each[at] = np.bincount(term.codes, by_row * term.values[:, at].prod(axis=1))
        found.append(each)
    return found


def bend(fit: Elimination, thirds: list[Floats], offsets: Floats) -> tuple[Floats, Floats]:
    """For draws that are `offsets` ([point, shared effect]) from their mean: their moves, and the log Jacobian."""
    moves, log_jacobian = np.empty_like(offsets), np.zeros(len(offsets))
    for (term, rows), third, precision in zip(fit.layout.shared_terms, thirds, fit.level_precisions, strict=True):
        width, inverse = len(third), inverse_roots(precision)
        offset = offsets[:, rows].T.reshape(width, -1, len(offsets))
        z = np.einsum("ablp,blp->alp", inverse, offset + np.einsum("ablp,blp->alp", precision, offset))
        to_effects, skew = np.einsum("abp,cblp->aclp", fit.roots[term], inverse), third[..., None]
        for _ in range(3):
            skew = np.einsum("abclp,adlp->bcdlp", skew, to_effects)
        size = np.sqrt((skew**2).sum(axis=(0, 1, 2)))
        skew *= LARGEST_SKEW / np.maximum(size, LARGEST_SKEW) / 6
        bending = (np.minimum(size, LARGEST_SKEW) / REACH) ** 2
        damping = 1 / np.sqrt(1 + bending * (z**2).sum(axis=0))
        linear = np.einsum("abclp,clp->ablp", skew, z) * damping
        square = np.einsum("ablp,blp->alp", linear, z)
        mean = np.einsum("abblp->alp", skew) / np.sqrt(1 + bending * (width + 2))
        moves[:, rows] = np.einsum("ablp,alp->pbl", inverse, square - mean).reshape(len(offsets), -1)
        slopes = 2 * linear - square[:, None] * z * bending * damping**2
        log_jacobian += np.log(np.linalg.det(slopes.transpose(2, 3, 0, 1) + np.eye(width))).sum(axis=0)
    return moves, log_jacobian
