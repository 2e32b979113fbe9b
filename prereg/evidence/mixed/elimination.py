"""The effects of a mixed model under a normal likelihood, at many values of the SDs and correlations at once.

Random effects are written as a Cholesky factor times standard normals, so that an SD of 0 is no special case. The
blocks are eliminated one by one, which leaves a dense matrix only for the shared effects and the coefficients.
"""

import numpy as np

from prereg.evidence.mixed.layout import Layout, Products
from prereg.evidence.numerics.arrays import Floats, Numbers

HUGE = 1e200
LARGEST_SQUARES = 1e13  # In a larger sum of squares, rounding could pass for a perfect fit.


class Elimination:
    """Integrates exp(-c'Mc / 2) over all but the last `kept` entries of c, where M holds cross-products and priors.

    `sigma` divides the data, and `prior` is added to the last rows and columns of M. A failed point gives NaN.
    """

    def __init__(
        self, layout: Layout, products: Products, roots: list[Floats], sigma: Floats, prior: Floats, kept: int
    ) -> None:
        sigma = np.where(products.rest[:, -1, -1] < LARGEST_SQUARES * sigma**2, sigma, np.nan)
        self.layout, self.roots, self.sigma = layout, roots, sigma
        points, width, size = len(sigma), layout.width, products.rest.shape[1]
        self.size = size - kept
        own_root, start = np.zeros((width, width, points)), 0
        for root in (roots[term] for term in layout.own_terms):
            own_root[start : start + len(root), start : start + len(root)] = root / sigma
            start += len(root)
        half = np.einsum("abjp,bcp->acjp", products.own, own_root)
        self.inverse = inverse_roots(np.einsum("aip,acjp->icjp", own_root, half))
        """[effect, effect, block, point]: the inverse Cholesky factor of each block's precision."""
        self.to_effects = np.einsum("acjp,bcp->abjp", self.inverse, own_root)
        self.block_log_dets = -np.log(np.einsum("aajp->ajp", self.inverse)).sum(axis=0)
        reach = np.empty((points, width, layout.blocks, size))
        if len(products.between) == 1:
            np.matmul(self.to_effects.transpose(0, 2, 3, 1), products.between[0], out=reach.transpose(1, 2, 0, 3))
        else:
            np.matmul(self.to_effects.transpose(3, 2, 0, 1), products.between, out=reach.transpose(0, 2, 1, 3))
        self._reach = reach.reshape(points, -1, size)
        rest = self._reach.swapaxes(1, 2) @ self._reach
        np.subtract(products.rest, rest, out=rest)
        rest *= sigma[:, None, None] ** -2
        if layout.shared:
            rest = self._by_roots(self._by_roots(rest, transposed=True).swapaxes(1, 2).copy(), transposed=True)
        self.level_precisions: list[Floats] = []
        """For each shared term, [effect, effect, level, point]: what the data say of one level, given all others."""
        for term, rows in layout.shared_terms:
            places = np.arange(rows.start, rows.stop).reshape(len(roots[term]), -1)
            self.level_precisions.append(np.moveaxis(rest[:, places[:, None], places], 0, -1).copy())
        diagonal = np.einsum("pii->pi", rest)
        diagonal[:, : layout.shared] += 1
        rest[:, size - len(prior) :, size - len(prior) :] += prior
        form = rest[:, self.size :, self.size :].copy()
        # With a huge diagonal the kept columns can't spoil the factorization, which solves for them on the way.
        diagonal[:, self.size :] = HUGE
        self.factor = _cholesky(rest)
        self.solved = self.factor[:, self.size :, : self.size].swapaxes(1, 2)
        """[point, integrated, kept]"""
        self.form = form - self.solved.swapaxes(1, 2) @ self.solved
        """[point, kept, kept]: the quadratic form that is left."""
        self.rest_log_det = np.log(np.einsum("pii->pi", self.factor)[:, : self.size]).sum(axis=1)

    @property
    def log_det(self) -> Floats:
        """Half the log determinant of all that was integrated."""
        return np.asarray(self.block_log_dets.sum(axis=0) + self.rest_log_det)

    def rest_given(self, kept: Floats, noise: Numbers = 0.0, first: int = 0) -> Floats:
        """[point, entry, case]: the integrated entries from `first` on, at their mean plus standard normal `noise`."""
        values = np.asarray(noise - self.solved[:, first:] @ kept).swapaxes(1, 2).copy()
        factor = self.factor[:, first:, first:]
        for row in reversed(range(values.shape[2])):
            values[:, :, row] /= factor[:, row, row, None]
            values[:, :, :row] -= values[:, :, row, None] * factor[:, None, row, :row]
        return values.swapaxes(1, 2)

    def scaled(self, rest: Floats, kept: Floats) -> Floats:
        """[point, entry, case]: every entry, with the shared effects in the units of the linear predictor."""
        kept = np.broadcast_to(kept, (len(rest), *kept.shape[-2:]))
        return self._by_roots(np.concatenate([rest, kept], axis=1), transposed=False)

    def block_means(self, scaled: Floats) -> Floats:
        """[effect, block, case, point]: in units of each block's posterior spread, given all other entries."""
        means = (self._reach @ scaled).transpose(1, 2, 0) / -self.sigma
        return np.ascontiguousarray(means).reshape(self.layout.width, self.layout.blocks, *means.shape[1:])

    def block_effects(self, units: Floats, blocks: slice = slice(None)) -> Floats:
        """From the units of `block_means` to those of the linear predictor."""
        return np.asarray(np.einsum("abjp,ajkp->bjkp", self.to_effects[:, :, blocks] * self.sigma, units))

    def _by_roots(self, matrices: Floats, *, transposed: bool) -> Floats:
        """Multiplies the rows of the shared effects, in place."""
        for term, rows in self.layout.shared_terms:
            root, part = self.roots[term].transpose((2, 1, 0) if transposed else (2, 0, 1)), matrices[:, rows]
            part[:] = (np.ascontiguousarray(root) @ part.reshape(*root.shape[:2], -1)).reshape(part.shape)
        return matrices


def inverse_roots(matrices: Floats) -> Floats:
    """Of the identity plus each matrix. They are small and many, so their own axes come first."""
    inverse = np.zeros_like(matrices)
    for row in range(len(matrices)):
        before = inverse[:row, :row]
        lower = np.einsum("abjp,bjp->ajp", before, matrices[:row, row])
        inverse[row, row] = 1 / np.sqrt(1 + matrices[row, row] - np.einsum("ajp,ajp->jp", lower, lower))
        inverse[row, :row] = np.einsum("ajp,abjp->bjp", lower, before) * -inverse[row, row]
    return inverse


def _cholesky(matrices: Floats) -> Floats:
    """NaN for a matrix that rounding has spoilt, as it can at an absurd SD."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=float)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full_like(matrices, np.nan)
        return np.concatenate([_cholesky(half) for half in np.array_split(matrices, 2)])
