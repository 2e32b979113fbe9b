"""A model's marginal likelihood as an integral over few dimensions: the residual precision and the random terms' g.

Given those, uncorrelated estimates make the fixed terms independent, so each term's g is summed out on its own nodes.
That is exact in a balanced design. Otherwise it is a guide: a node is drawn for each term, and the guide is corrected
by the exact likelihood there. The sums take in both peaks of a term that noise or a random slope may absorb. Of terms
whose estimates are much correlated, all but one are dimensions of the integral too.
"""

import math
from dataclasses import dataclass

import numpy as np

from prereg.evidence.linear.submodel import Scales, Submodel, log_prior
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.orthant import Orthant, RoughChance

ERROR_OF_A_TERM = 1e-5
BEYOND_THE_DATA = 6
CONFOUNDED, MOST_HELD = 0.25, 4


@dataclass(frozen=True, eq=False)
class _Given:
    """What is known at each point of the integral. An array that is the same for all points may hold just one."""

    precision: Floats
    products: Floats
    estimates: Floats
    variances: Floats
    log: Floats
    """Of the point's prior, the random part and the precision."""
    log_of_fit: Floats
    """Of the fixed part, but for the summed terms' own factors."""


class Conditional:
    """A point is the log precision, relative to the outcome's own; each random term's log g; and each held term's.

    With `constraints`, which are weights on the coefficients of one g, it holds only where all those sums are positive.
    """

    def __init__(self, model: Submodel, scales: Scales, constraints: Floats | None = None) -> None:
        design, random = model.design, len(model.design.random)
        self.model, self.scales, self._constraints, log_scales = model, scales, constraints, model.log_scales(scales)
        self._ordered = None if constraints is None else int(model.owners[np.abs(constraints[0]).argmax()])
        self._held = [] if model.is_orthogonal else _confounded(model, self._ordered)
        self._summed = [term for term in range(len(model.groups)) if term not in self._held]
        self.rivalries = [*design.factor_of, *(random + term for term in self._held)]
        """A number for each g of a point. Two g with different numbers may compete to explain the same variance."""
        own = [*range(random), *(random + term for term in self._held)]
        self._log_scales, self._pull = log_scales[own], np.zeros(len(model.owners))
        self.held_scales = self._log_scales[random:].tolist()
        self.is_exact = model.is_orthogonal and constraints is None
        self.draws = len(self._summed) + (0 if constraints is None else len(constraints) - 1)
        self.error = ERROR_OF_A_TERM * len(self._summed)

        log_precision = math.log(design.squares / design.residual * design.residual_df / (design.rows - 1))
        high = np.maximum(self._log_scales, log_precision) + 3
        typical = self._given(np.hstack([log_precision, design.probe_points[:, 0], high[random:] + 20])[:, None])
        growth = math.exp(high[:random].max() - 2) if random else 1
        sizes = (typical.precision * typical.estimates**2 + typical.variances * max(growth, 1))[:, 0]
        self._nodes = {term: _nodes(log_scales[random + term], sizes[model.groups[term]]) for term in self._summed}
        self._chance: RoughChance | None = None
        low = self._log_scales - np.log1p(model.columns[own])
        self.start = self._rough_peak(log_precision, low, high)
        if not model.is_orthogonal and len(self._summed) > 1:
            self._settle_pull(self.start[:, None])
        if constraints is not None and self._ordered is not None:
            given, group = self._given(self.start[:, None]), model.groups[self._ordered]
            estimates = given.estimates[group, 0] * math.sqrt(given.precision[0])
            self._chance = RoughChance(constraints[:, group], estimates, given.variances[group, 0])
            self.start = self._rough_peak(log_precision, low, high)

    def _rough_peak(self, log_precision: float, low: Floats, high: Floats) -> Floats:
        """The best value of each g while the others are high, so that none has to stand in for another."""
        if not len(low):
            return np.array([log_precision])
        lines, each = np.linspace(low, high, 25).T, np.arange(len(low))
        points = np.tile(np.append(log_precision, high)[:, None, None], (1, *lines.shape))
        points[1 + each, each] = lines
        best = self.log_guide(points.reshape(len(points), -1)).reshape(lines.shape).argmax(axis=1)
        return np.append(log_precision, lines[each, best])

    def _settle_pull(self, point: Floats) -> None:
        """Finds each summed term's typical prior precision."""
        for _ in range(3):
            given = self._given(point)
            for term, (nodes, _) in self._nodes.items():
                group = self.model.groups[term]
                heights, variance = self._heights(term, given)[0][:, 0], given.variances[group].mean()
                shrinkage = heights @ (variance / (variance + np.exp(nodes))) / heights.sum()
                self._pull[group] = shrinkage / max(1 - shrinkage, 1e-4) / variance

    def log_guide(self, points: Floats) -> Floats:
        """The log integrand at each point: exact in a balanced design, and otherwise close enough to fit a proposal."""
        given = self._given(points)
        log = given.log + given.log_of_fit
        for term in self._summed:
            heights, top = self._heights(term, given)
            log = log + top + np.log(heights.sum(axis=0))
        return log

    def log_integrand(self, points: Floats, uniforms: Floats) -> Floats:
        """The log of an unbiased estimate of the integrand, as (point, repeat)."""
        if self.is_exact:
            return self.log_guide(points)[:, None]
        log, products, log_g = self.drawn(points, uniforms)
        if self._constraints is None:
            return log
        means, covariances = self.model.posterior(products, log_g, self._constraints, jointly=True)
        means *= np.sqrt(self.precision(points))[:, None, None]
        orthant = Orthant(means.reshape(log.size, -1), covariances.reshape(log.size, *covariances.shape[2:]))
        return log + orthant.log_estimate(uniforms.reshape(-1, log.size)[len(self._summed) :]).reshape(log.shape)

    def drawn(self, points: Floats, uniforms: Floats) -> tuple[Floats, Floats, Floats]:
        """Draws each summed term's g. Gives the log importance weights, the cross-products and each fixed log g."""
        given, across = self._given(points), np.arange(points.shape[1])[:, None]
        log, log_g = given.log[:, None], np.empty((len(self.model.groups), *uniforms.shape[1:]))
        log_g[self._held] = points[len(points) - len(self._held) :, :, None]
        for (term, (nodes, weights)), uniform in zip(self._nodes.items(), uniforms, strict=False):
            heights, _ = self._heights(term, given)
            below = heights.cumsum(axis=0)
            chosen = (below[:-1, :, None] < uniform * below[-1, :, None]).sum(axis=0)
            log_g[term] = nodes[chosen]
            log = log + weights[chosen] + np.log(below[-1, :, None] / heights[chosen, across])
        log_det, squares = self.model.eliminate(given.products, log_g)
        return log - (log_det + given.precision[:, None] * squares) / 2, given.products, log_g

    def precision(self, points: Floats) -> Floats:
        """One over the residual variance, at each point."""
        return np.asarray(np.exp(points[0]) * (self.model.design.rows - 1) / self.model.design.squares)

    def _given(self, points: Floats) -> _Given:
        design, precision = self.model.design, self.precision(points)
        random, held = np.split(points[1:], [len(design.random)])
        log_det, products = self.model.products(random if len(random) else random[:, :1])
        half_df = (design.rows - 1) / 2
        log = half_df * (points[0] + math.log(half_df)) - math.lgamma(half_df) - log_det / 2
        log += log_prior(points[1:], self._log_scales[:, None]).sum(axis=0)
        estimates, variances, fixed_log_det, explained = self._estimates(products, held)
        squares = np.maximum(products[:, -1, -1] - explained, design.residual / 2)
        return _Given(precision, products, estimates, variances, log, -(fixed_log_det + precision * squares) / 2)

    def _estimates(self, products: Floats, held: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each coefficient's estimate and variance under a flat prior, while the others have their typical priors.

        Then the log determinant and the explained squares, less the parts that those estimates will bring.
        """
        fixed, edge = products[:, :-1, :-1], products[:, -1, :-1].T
        if self.model.is_orthogonal:
            variances = 1 / np.einsum("jii->ij", fixed)
            return edge * variances, variances, -np.log(variances).sum(axis=0), (edge**2 * variances).sum(axis=0)
        shrunk, pull = fixed + np.diag(self._pull), self._pull[:, None]
        if self._held:
            priors = np.exp(-np.maximum(held, -100)).T @ (self.model.owners == np.array(self._held)[:, None])
            shrunk = shrunk + priors[:, None] * np.eye(len(pull))
        inverse = np.linalg.inv(shrunk)
        means, spreads = (inverse @ edge.T[:, :, None])[:, :, 0].T, np.einsum("jii->ij", inverse)
        kept = np.maximum(1 - spreads * pull, 1e-12)
        log_det = np.linalg.slogdet(shrunk)[1] + np.log(kept).sum(axis=0)
        if self._held:
            log_det += self.model.widths[self._held] @ held
        return means / kept, spreads / kept, log_det, (means * (edge + means * pull / kept)).sum(axis=0)

    def _heights(self, term: int, given: _Given) -> tuple[Floats, Floats]:
        """A term's share at each of its nodes (node, j), over the largest; and the log of that."""
        (nodes, weights), group = self._nodes[term], self.model.groups[term]
        g, logs = np.exp(nodes)[:, None], weights[:, None]
        for estimate, variance in zip(given.estimates[group], given.variances[group], strict=True):
            spread = g + variance
            logs = logs - (np.log(spread) + given.precision * estimate**2 / spread) / 2
        if term == self._ordered and self._chance:
            logs += self._chance.log_at(given.estimates[group] * np.sqrt(given.precision), given.variances[group], g)
        top = logs.max(axis=0)
        return np.exp(np.maximum(logs - top, -200)), top


def _confounded(model: Submodel, spared: int | None) -> list[int]:
    """Terms to hold, one by one, until the estimates of the others are little correlated across terms."""
    covariance = np.linalg.inv(model.basis[:, :-1].T @ model.design.probes[0] @ model.basis[:, :-1])
    sds, owned = np.sqrt(np.diag(covariance)), model.owners == np.arange(len(model.groups))[:, None]
    shared = owned @ (covariance / sds / sds[:, None]) ** 2 @ owned.T / np.minimum.outer(model.widths, model.widths)
    np.fill_diagonal(shared, 0)
    held: list[int] = []
    while shared.max() > CONFOUNDED**2 and len(held) < MOST_HELD:
        involvement = np.where(shared > CONFOUNDED**2, shared, 0).sum(axis=0) * (np.arange(len(shared)) != spared)
        # Ties are common, and must fall the same way on every machine.
        held.append(int(np.argmax(involvement > involvement.max() - 1e-9)))
        shared[held[-1]] = shared[:, held[-1]] = 0
    return held


def _nodes(log_scale: float, sizes: Floats) -> tuple[Floats, Floats]:
    """A trapezoid rule in log g, and the log of its weights times the prior."""
    count = len(sizes)
    step = 2 * math.pi / math.sqrt(64 + 14 * (count + 1))
    top = max(log_scale, math.log(sizes.max())) + BEYOND_THE_DATA
    nodes = np.arange(log_scale - math.log1p(count) - 3.2, top + step, step)
    weights = log_prior(nodes, log_scale) + math.log(step)
    # Far beyond the data the terms form a geometric series, and the last node stands for all of it.
    weights[-1] -= math.log(-math.expm1(-step * (count + 1) / 2))
    return nodes, weights
