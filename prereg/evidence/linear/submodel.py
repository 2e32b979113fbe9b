"""One model within a design: all of its random terms and some of its fixed ones."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.random_effects import BATCH_NUMBERS
from prereg.evidence.linear.terms import Term
from prereg.evidence.numerics.arrays import Floats


class Scales(NamedTuple):
    fixed: float
    random: float
    continuous: float
    per_cell: bool = False
    """Whether, in a model with slopes, the random terms' scale shrinks with the number of rows in a cell."""


class Submodel:
    """It has a g for each random term, for each term of factors, and for all covariates together, in that order.

    The fixed columns of each g are turned so that their prior is g·I and their estimates are uncorrelated.
    """

    def __init__(self, design: Design, fixed: Collection[Term]) -> None:
        self.design = design
        self.terms = terms = [term for term in design.fixed if term in fixed]
        covariates = [design.columns[term] for term in terms if term in design.continuous]
        groups = [design.columns[term] for term in terms if term not in design.continuous]
        self._factor_terms = len(groups)
        groups += [np.concatenate(covariates)] if covariates else []
        self.widths = np.array([len(group) for group in groups], dtype=np.intp)
        self.groups = [slice(end - width, end) for end, width in zip(self.widths.cumsum(), self.widths, strict=True)]
        self.owners = np.repeat(np.arange(len(groups)), self.widths)
        self.dimensions = len(design.random) + len(groups)
        self.basis = np.zeros((len(design.products), len(self.owners) + 1))
        """Takes this model's coefficients to the design's. The outcome is last in both."""
        self.basis[np.concatenate([*groups, [-1]]), np.arange(len(self.owners) + 1)] = 1
        if covariates:
            sizes, axes = np.linalg.eigh(design.products[groups[-1][:, None], groups[-1]])
            self.basis[groups[-1], self.groups[-1]] = axes * np.sqrt(design.rows / sizes)
        self.is_orthogonal = (not design.random and not self._factor_terms) or self._decorrelate()

    def _decorrelate(self) -> bool:
        """Whether all estimates are then uncorrelated at any random variances, as they are in a balanced design."""
        if len(self.owners) < 2:
            return True
        first, second = self.basis[:, :-1].T @ self.design.probes @ self.basis[:, :-1]
        covariance, turn = np.linalg.inv(first), np.eye(len(first))
        for group in (group for group in self.groups if group.stop - group.start > 1):
            turn[group, group] = np.linalg.eigh(covariance[group, group])[1]
        self.basis[:, :-1] = self.basis[:, :-1] @ turn
        turned = turn.T @ np.array([first, second]) @ turn
        lengths = np.sqrt(np.einsum("jii->ji", turned))
        return bool(np.abs(turned / lengths[:, None] / lengths[:, :, None] - np.eye(len(turn))).max() < 1e-12)

    def log_scales(self, scales: Scales) -> Floats:
        """The log of r² for each g."""
        random = len(self.design.random)
        each = [scales.random] * random + [scales.fixed] * self._factor_terms
        logs = 2 * np.log(each + [scales.continuous] * (self.dimensions - len(each)))
        if scales.per_cell:
            # With one row in a cell that is no change. With many, it is half the standard error of the cell's mean.
            logs[:random] -= np.log(4 * self.design.trials - 3)
        if np.any(np.abs(logs) > 50) or np.any(logs[:random] > self.design.effects.largest_log_g - 7):
            raise NumericalError.of("A scale of the g prior is too extreme for these data.", "Choose one nearer to 1.")
        return logs

    @cached_property
    def columns(self) -> Floats:
        """How many coefficients each g has."""
        return np.concatenate([self.design.effects.columns, self.widths])

    def products(self, random_log_g: Floats) -> tuple[Floats, Floats]:
        """For each column: the log determinant of the random part, and the cross-products that are left by it."""
        log_det, products = self.design.without_random(random_log_g)
        for _ in range(2):
            products = (products.reshape(-1, len(self.basis)) @ self.basis).reshape(*products.shape[:2], -1).mT
        return log_det, products

    def eliminate(self, products: Floats, log_g: Floats) -> tuple[Floats, Floats]:
        """The log determinant of the fixed part and the sum of squares that is left, for log g as (g, j, repeat)."""
        if self.is_orthogonal:
            g, own = np.exp(log_g)[self.owners], np.einsum("jii->ij", products)[:-1, :, None]
            growth, edge = 1 + g * own, products[:, -1, :-1].T[:, :, None]
            return np.log(growth).sum(axis=0), products[:, -1, -1, None] - (edge**2 * g / growth).sum(axis=0)
        diagonals = np.concatenate(
            [np.einsum("jii->ji", np.linalg.cholesky(full)).copy() for full in self._with_prior(products, log_g)]
        )
        diagonals = diagonals.reshape(-1, log_g.shape[2], diagonals.shape[1])
        log_det = 2 * np.log(diagonals[..., :-1]).sum(axis=2) + np.tensordot(self.widths, log_g, 1)
        return log_det, diagonals[..., -1] ** 2

    def posterior(self, products: Floats, log_g: Floats, weights: Floats, *, jointly: bool) -> tuple[Floats, Floats]:
        """Given g, the means (j, repeat, sum) of weighted sums of the coefficients, and their (co)variances over σ²."""
        means, spreads = [], []
        for full in self._with_prior(products, log_g):
            solved = np.linalg.solve(full[:, :-1, :-1], weights.T).mT
            means.append(np.einsum("jri,ji->jr", solved, full[:, -1, :-1]))
            spreads.append(np.tensordot(solved, weights, (2, 1)) if jointly else (solved * weights).sum(axis=2))
        mean, spread, shape = np.concatenate(means), np.concatenate(spreads), (-1, log_g.shape[2])
        return mean.reshape(*shape, *mean.shape[1:]), spread.reshape(*shape, *spread.shape[1:])

    def _with_prior(self, products: Floats, log_g: Floats) -> Iterator[Floats]:
        """The cross-products plus the prior precision, for each (j, repeat) in turn, some at a time."""
        shape = max(len(products), log_g.shape[1]), log_g.shape[2]
        precisions = np.broadcast_to(np.exp(-log_g), (len(log_g), *shape)).reshape(len(log_g), -1)
        which, step = np.arange(precisions.shape[1]) // shape[1] % len(products), BATCH_NUMBERS // products[0].size
        for start in range(0, len(which), step):
            full = products[which[start : start + step]]
            np.einsum("jii->ji", full)[:, :-1] += precisions[self.owners, start : start + step].T
            yield full

    def own_weights(self, term: Term, weights: Floats) -> Floats:
        """Weights on a term's columns, as weights on this model's coefficients."""
        return weights @ self.basis[self.design.columns[term], :-1]


def log_prior(log_g: Floats, log_scale: Floats | float) -> Floats:
    """The density of log g, where g is inverse gamma with shape ½ and scale r²/2."""
    relative = log_g - log_scale
    return np.asarray(-(np.log(2 * np.pi) + relative + np.exp(-np.maximum(relative, -100))) / 2)
