"""Integrates out the intercept and the random effects, for many values of their variances at once.

The random factor with the most columns has a block-diagonal cross-product, so it costs one tiny inverse for each
distinct design of a level (in a balanced design, one in all). Only the other random factors are treated as dense.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from prereg.evidence.numerics.arrays import Floats, Ints

BATCH_NUMBERS = 2**20
CACHED_NUMBERS = 2**17
MOST_POOLED_NUMBERS, MOST_POOLED_COLUMNS = 2**24, 600
NEGLIGIBLE_EFFECT = 1e-5
SPARSE = 0.1
# Beyond this, a variance times its number of rows is so large that rounding hides the residual variance.
LARGEST_SPREAD = 1e11


@dataclass(frozen=True, eq=False)
class Block:
    """The terms of one random factor. Each level has its own coefficient for each column of `values`."""

    codes: Ints
    levels: int
    values: Floats
    owners: Ints
    """The random term of each column."""

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return self.levels * len(self.owners)

    def cross(self, other: "Block") -> Floats:
        """The cross-products of this block's columns with another's."""
        pairs, cells = self.codes * other.levels + other.codes, self.levels * other.levels
        sums = np.array([[np.bincount(pairs, a * b, cells) for b in other.values.T] for a in self.values.T])
        return sums.reshape(*sums.shape[:2], self.levels, other.levels).transpose(2, 0, 3, 1).reshape(self.size, -1)


@dataclass(frozen=True, eq=False)
class Stratum:
    """Directions of the data in groups. A group's covariance is I + Σ g[term] loadings[term, ..., pattern]."""

    loadings: Floats
    pattern: Ints
    """Of each group."""
    scores: Floats
    """The dense columns along each direction: (group, direction, column)."""

    def weighted_products(self, inverses: Floats) -> Floats:
        """The cross-products of the scores, each group's weighted by its pattern's matrix."""
        if (sparse := self._sparse_scores) is None:
            flat = self.scores.reshape(-1, self.scores.shape[2])
            return flat.T @ (inverses[self.pattern] @ self.scores).reshape(flat.shape)
        from scipy.sparse import bsr_array

        groups = np.arange(len(self.pattern) + 1)
        weights = bsr_array((inverses[self.pattern], groups[:-1], groups)).tocsr()
        return np.asarray((sparse.T.tocsr() @ (weights @ sparse)).toarray())

    @cached_property
    def _sparse_scores(self) -> Any:
        """Where each participant meets few of the items; otherwise `None`."""
        if np.count_nonzero(self.scores) > SPARSE * self.scores.size:
            return None
        from scipy.sparse import csr_array

        return csr_array(self.scores.reshape(-1, self.scores.shape[2]))


class RandomEffects:
    """`dense` holds the intercept, the fixed columns and the outcome; `within` adds to the outcome's squares."""

    def __init__(self, blocks: Sequence[Block], dense: Floats, within: float) -> None:
        self.terms = sum(len(np.unique(block.owners)) for block in blocks)
        self.cells, self.kept = len(dense), dense.shape[1] - 1
        blocks = sorted(blocks, key=lambda block: -block.size)
        crossed = blocks[1:]
        plain = Block(np.zeros(len(dense), dtype=np.intp), 1, dense, np.zeros(dense.shape[1], dtype=np.intp))
        self.total = dense.T @ dense
        self.total[-1, -1] += within
        if crossed:
            self._blocks, self._dense = blocks, dense
            upper = np.block([[a.cross(b) for b in (*crossed, plain)] for a in crossed])
            self.total = np.block([[upper], [upper[:, -dense.shape[1] :].T, self.total]])
        self.crossed_terms = np.concatenate([np.zeros(0, np.intp), *(np.tile(b.owners, b.levels) for b in crossed)])
        """The term of each column of the random factors other than the largest."""
        self.columns, self.typical_rows = np.zeros(self.terms), np.zeros(self.terms)
        self.largest_log_g = np.zeros(self.terms)
        for block in blocks:
            np.add.at(self.columns, block.owners, block.levels)
            self.typical_rows[block.owners] = (block.values**2).sum(axis=0) / block.levels
            self.largest_log_g[block.owners] = np.log(LARGEST_SPREAD / (block.values**2).sum(axis=0))
        self.remainder, self.absorbed = self.total, 0
        if blocks:
            self._absorb(blocks[0], np.hstack([blocks[0].cross(other) for other in (*crossed, plain)]))

    def _absorb(self, block: Block, cross: Floats) -> None:
        stratum = _stratum(block, cross.reshape(block.levels, len(block.owners), -1), self.terms)
        flat = stratum.scores.reshape(-1, len(self.total))
        self.stratum, self._repeats = stratum, np.bincount(stratum.pattern).astype(float)
        self.remainder = self.total - flat.T @ flat
        self.absorbed = int((np.einsum("tiip->ip", stratum.loadings) > 0).sum(axis=0) @ self._repeats)

    @property
    def _pooled_size(self) -> int:
        depth = self.stratum.scores.shape[1]
        return int(depth * (depth + 1) // 2 * len(self._repeats))

    @property
    def _pools(self) -> bool:
        """Whether the groups of each pattern are added up beforehand, which only many points repay."""
        return self._pooled_size * self.total.size <= MOST_POOLED_NUMBERS and len(self.total) < MOST_POOLED_COLUMNS

    @property
    def cost(self) -> float:
        """About how many operations one value of the variances takes."""
        groups, depth, size = self.stratum.scores.shape
        summed = self._pooled_size if self._pools else groups * depth
        return float(size**3 / 3 + 2 * size**2 * summed + 40 * len(self._repeats) * depth**3)

    def error_strata(self, rows: int) -> list[tuple[Floats, int]]:
        """The cross-products within each term and within none, with their dimensions. Empty unless balanced."""
        if not self.terms or len(self.crossed_terms) or self.stratum.scores.shape[1] > 1:
            return []
        if len(self._repeats) > self.terms:
            return []
        parts = (self.stratum.scores[self.stratum.pattern == each, 0] for each in range(len(self._repeats)))
        return [*((part.T @ part, len(part)) for part in parts), (self.remainder, rows - self.absorbed)]

    def each_factor(self) -> list[tuple[Ints, "RandomEffects"]]:
        """Where factors are crossed: each one's terms, and the model that has no other."""
        numbered = ((block, *np.unique(block.owners, return_inverse=True)) for block in self._blocks)
        return [(terms, RandomEffects([replace(each, owners=own)], self._dense, 0)) for each, terms, own in numbered]

    def crossed_effects(self, log_g: Floats) -> tuple[Floats, list[Floats]]:
        """At each point: the log determinant, fixed columns included, and the crossed effects that fit `dense`."""
        from scipy.linalg import solve_triangular

        log_dets, effects, count = [], [], len(self.crossed_terms)
        for point in log_g.T:
            (log_det,), (lower,), _ = self._factor(point[:, None])
            log_dets.append(log_det + 2 * np.log(np.diag(lower)[-self.kept : -1]).sum())
            effects.append(solve_triangular(lower[:count, :count].T, lower[count:, :count].T, check_finite=False))
        return np.array(log_dets), effects

    def within_span(self, effects: list[Floats]) -> "RandomEffects":
        """The same model, with each crossed term's coefficients held to the span of these columns."""
        from scipy.linalg import block_diag

        bases, terms = [], []
        for term in np.unique(self.crossed_terms):
            own = np.hstack(effects) * (self.crossed_terms == term)[:, None]
            axes, sizes, _ = np.linalg.svd(own, full_matrices=False)
            bases.append(axes[:, sizes > max(NEGLIGIBLE_EFFECT, 1e-12 * sizes[0])])
            terms += [term] * bases[-1].shape[1]
        basis, reduced = block_diag(np.hstack(bases), np.eye(self.kept + 1)), copy(self)
        reduced.total, reduced.remainder = basis.T @ self.total @ basis, basis.T @ self.remainder @ basis
        scores = self.stratum.scores.reshape(-1, len(basis)) @ basis
        reduced.stratum = replace(self.stratum, scores=scores.reshape(*self.stratum.scores.shape[:2], -1))
        reduced.crossed_terms = np.array(terms, dtype=np.intp)
        return reduced

    def integrate(self, log_g: Floats) -> tuple[Floats, Floats]:
        """For each column of `log_g`: the log determinant, and the cross-products of the fixed columns and outcome."""
        if not self.terms:
            return np.zeros(log_g.shape[1]), np.broadcast_to(self.total[1:, 1:], (log_g.shape[1], *(self.kept,) * 2))
        step = max(1, min(BATCH_NUMBERS // self.total.size, CACHED_NUMBERS // self.stratum.loadings[0].size))
        parts = [self._integrate(log_g[:, start : start + step]) for start in range(0, log_g.shape[1], step)]
        return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

    def _integrate(self, log_g: Floats) -> tuple[Floats, Floats]:
        if len(self.crossed_terms):
            log_det, lower, padding = self._factor(log_g)
            corner = lower[:, -self.kept :, -self.kept :]
            return log_det, corner @ corner.mT - np.diag(padding)
        _, log_det, products = self._capped(log_g)
        pivot, edge = products[:, 0, 0], products[:, 0, 1:]
        return log_det + np.log(pivot), products[:, 1:, 1:] - edge[:, :, None] * (edge / pivot[:, None])[:, None]

    def _capped(self, log_g: Floats) -> tuple[Floats, Floats, Floats]:
        """Integrates out the largest factor. Beyond the cap, a variance only adds to the determinant."""
        capped = np.minimum(log_g, self.largest_log_g[:, None])
        log_det, products = self._without_largest(np.exp(capped))
        log_det += (self.columns - 1) @ (log_g - capped) - np.log(self.total[-self.kept - 1, -self.kept - 1])
        return capped, log_det, products

    def _factor(self, log_g: Floats) -> tuple[Floats, Floats, Floats]:
        """The log determinant, the Cholesky factor of all but the largest factor, and the padding of its diagonal."""
        capped, log_det, products = self._capped(log_g)
        diagonal = np.einsum("jii->ji", products)
        diagonal[:, : len(self.crossed_terms)] += np.exp(-capped)[self.crossed_terms].T
        # The padding lets one factorisation run through the kept columns, whatever is left of them.
        padding = 1e-9 * np.diag(self.total)[-self.kept :]
        diagonal[:, -self.kept :] += padding
        lower = np.asarray(np.linalg.cholesky(products), dtype=float)
        log_det += 2 * np.log(np.einsum("jii->ji", lower)[:, : -self.kept]).sum(axis=1)
        return log_det + capped[self.crossed_terms].sum(axis=0), lower, padding

    def _without_largest(self, g: Floats) -> tuple[Floats, Floats]:
        stratum = self.stratum
        covariances = np.tensordot(stratum.loadings, g, (0, 0))
        np.einsum("iipj->ipj", covariances)[...] += 1
        inverse, log_dets = _invert(covariances)
        if self._pools:
            pairs, pooled, places = _pool(stratum)
            products = (inverse[pairs].reshape(-1, g.shape[1]).T @ pooled).take(places, axis=1)
        else:
            products = np.array([stratum.weighted_products(each) for each in np.ascontiguousarray(inverse.T)])
        products += self.remainder
        return self._repeats @ log_dets, products


def _stratum(block: Block, cross: Floats, terms: int) -> Stratum:
    sums = np.array([[np.bincount(block.codes, a * b, block.levels) for b in block.values.T] for a in block.values.T])
    gram, same_term = sums.transpose(2, 0, 1), block.owners[:, None] == block.owners
    if np.abs(gram[:, ~same_term]).max(initial=0) > 1e-12 * gram.max():
        distinct, pattern = _distinct(gram)
        sizes, axes, scores = _principal_axes(distinct, pattern, cross)
        roots = axes * np.sqrt(sizes)[:, None, :]
        owned = block.owners == np.arange(terms)[:, None]
        return Stratum(np.einsum("tc,pci,pcj->tijp", owned, roots, roots, order="C"), pattern, scores)
    loadings, all_scores = [], []
    for term in np.unique(block.owners):  # The terms are orthogonal, so each direction stands alone.
        own = block.owners == term
        sizes, _, scores = _principal_axes(gram[:, own][:, :, own], np.arange(block.levels), cross[:, own])
        loadings.append(sizes.reshape(-1, 1) * (np.arange(terms) == term))
        all_scores.append(scores.reshape(-1, 1, cross.shape[2]))
    distinct, pattern = _distinct(np.concatenate(loadings))
    return Stratum(distinct.T[:, None, None, :], pattern, np.concatenate(all_scores))


def _principal_axes(gram: Floats, pattern: Ints, cross: Floats) -> tuple[Floats, Floats, Floats]:
    sizes, axes = np.linalg.eigh(gram)
    spanned = sizes > 1e-11 * sizes[:, -1:]
    whitening = axes * (spanned / np.sqrt(np.where(spanned, sizes, 1)))[:, None, :]
    return sizes * spanned, axes, whitening.mT[pattern] @ cross


def _distinct(items: Floats) -> tuple[Floats, Ints]:
    """The items that differ by more than rounding, and which of them each item is."""
    keys = np.rint(items.reshape(len(items), -1) * (2.0**44 / items.max())).astype(np.int64, order="C")
    _, first, which = np.unique(keys.view(f"V{keys.shape[1] * 8}").ravel(), return_index=True, return_inverse=True)
    return items[first], which


@lru_cache(maxsize=2)  # Kept apart from the design, since many looks' designs are alive at once.
def _pool(stratum: Stratum) -> tuple[tuple[Ints, Ints], Floats, Ints]:
    """The distinct elements of an inverse covariance, and the symmetric matrix that each multiplies in each pattern.

    Only one triangle of those is kept. The last array says where in it each element of the whole matrix is.
    """
    _, depth, size = stratum.scores.shape
    pairs, triangle = np.triu_indices(depth), np.triu_indices(size)
    order, ends = np.argsort(stratum.pattern, kind="stable"), np.cumsum(np.bincount(stratum.pattern))
    pooled = np.empty((len(pairs[0]), len(ends), len(triangle[0])))
    for pattern, scores in enumerate(np.split(stratum.scores[order].reshape(len(order), -1), ends[:-1])):
        whole = (scores.T @ scores).reshape(depth, size, depth, size)[pairs[0], :, pairs[1]]
        whole[pairs[0] != pairs[1]] += whole[pairs[0] != pairs[1]].mT
        pooled[:, pattern] = whole[:, triangle[0], triangle[1]]
    places = np.empty((size, size), dtype=np.intp)
    places[triangle] = places.T[triangle] = np.arange(len(triangle[0]))
    return pairs, pooled.reshape(-1, len(triangle[0])), places


def _invert(matrices: Floats) -> tuple[Floats, Floats]:
    """The inverses and log determinants over the first two axes, which is quicker than LAPACK for many tiny matrices.

    An inverse is built as a sum of squares, so that it stays positive where one variance dwarfs the others.
    """
    if len(matrices) == 1:
        return 1 / matrices, np.log(matrices[0, 0])
    inverse, steps = np.zeros((2, *matrices.shape))
    for k in range(len(matrices)):
        steps[k, k] = 1
        row, factors = steps[k, : k + 1], matrices[k + 1 :, k, None] / matrices[k, k]
        matrices[k + 1 :, k + 1 :] -= factors * matrices[k, k + 1 :]
        steps[k + 1 :, : k + 1] -= factors * row
        inverse[: k + 1, : k + 1] += (row / matrices[k, k])[:, None] * row
    return inverse, np.log(np.einsum("iipj->ipj", matrices)).sum(axis=0)
