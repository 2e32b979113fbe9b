"""Maximum likelihood, for the Wald and likelihood-ratio tests.

A normal outcome has its exact likelihood, restricted for the Wald test, with Satterthwaite's degrees of freedom. Other
outcomes have the Laplace approximation. These are the choices of lme4 and lmerTest.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.evidence.mixed.elimination import Elimination
from prereg.evidence.mixed.layout import Layout, Products
from prereg.evidence.mixed.model import Data
from prereg.evidence.mixed.proposals import WIDEST, Peak, climb
from prereg.evidence.mixed.spreads import rough_sds
from prereg.evidence.numerics.arrays import Floats

NUMBERS_AT_ONCE = 500_000
PROBE, ENOUGH = 0.02, 1e-6
STEP = 1e-3
MOST_MODE_STEPS = 40
SINGULAR = 3e-3
NO_PRIOR, OUTCOME = np.empty((0, 0)), np.array([[-1.0]])


@dataclass(eq=False)
class MaximumLikelihood:
    """The tested coefficients are the last of `fixed`.

    The coordinates are the entries of each term's Cholesky factor, whose signs are free so that an SD of 0 is no
    boundary; the logs of the family's own parameters; and, unless they have a formula, standardized coefficients.
    """

    data: Data
    restricted: bool = False

    def __post_init__(self) -> None:
        self.layout = Layout(self.data if self.data.family.is_normal else self.data.merged())
        data, family = self.layout.data, self.data.family
        self._units = [rough_sds(data, term.values) for term in data.terms]
        self._extra = family.rough_extra(data.y, data.counts)
        weights = np.sqrt(data.counts / data.counts.sum())
        basis, triangle = np.linalg.qr(data.fixed * weights[:, None])
        self._axes = np.linalg.inv(triangle)
        self._origin = self._axes @ basis.T @ (weights * (family.rough_predictor(data.y) - data.offset))
        self._columns, self._offset = data.fixed @ self._axes, data.offset + data.fixed @ self._origin
        self._modes = np.zeros((len(data.y), 1))

    @cached_property
    def peak(self) -> Peak:
        """Its height is the log likelihood."""
        diagonals = [np.eye(len(units))[np.tril_indices(len(units))] for units in self._units]
        further = len(self._extra) + (0 if self.data.family.is_normal else len(self._origin))
        start = np.concatenate([*diagonals, np.zeros(further)]) * 0.7
        near = climb(self._log_likelihood, Peak(start, 0.2 * np.eye(len(start))), probe=0.2)
        return climb(self._log_likelihood, near, probe=PROBE, enough=ENOUGH)

    @property
    def is_singular(self) -> bool:
        """Whether an SD is 0, or a random effect is wholly determined by others."""
        roots = self._parameters(self.peak.point[:, None])[0]
        diagonals = (np.diag(root[..., 0]) / units for root, units in zip(roots, self._units, strict=True))
        return any(np.abs(diagonal).min() < SINGULAR for diagonal in diagonals)

    @property
    def coefficients(self) -> Floats:
        """The estimates, or as far as the search went towards one that is infinite."""
        standard = self._parameters(self.peak.point[:, None])[2][:, 0]
        if self.data.family.is_normal:
            form = self._normal(self.peak.point[:, None])[1][0]
            standard = np.asarray(np.linalg.solve(form[:-1, :-1], form[:-1, -1]), dtype=float)
        return np.asarray(self._origin + self._axes @ standard)

    def wald(self, count: int) -> tuple[Floats, Floats, float | None] | None:
        """The last `count` coefficients, their covariance and its df; `None` if they run to infinity."""
        point, axes, _ = self.peak
        to_tested, values = self._axes[-count:], self.coefficients[-count:]
        if not self.data.family.is_normal:
            spreads = to_tested @ axes[-len(self._origin) :]
            is_flat = np.linalg.norm(axes, axis=0) > 0.99 * WIDEST
            if np.linalg.norm(spreads[:, is_flat]) > 0.1 * np.linalg.norm(to_tested):
                return None
            return values, spreads @ spreads.T, None
        form = self._normal(point[:, None] + PROBE * np.column_stack([0 * point, axes, -axes]))[1]
        covariances = to_tested @ np.linalg.inv(form[:, :-1, :-1]) @ to_tested.T
        directions = np.linalg.eigh(covariances[0])[1]
        variances = np.einsum("ai,pab,bi->pi", directions, covariances, directions)
        up, down = np.split(variances[1:], 2)
        dfs = np.minimum(2 * variances[0] ** 2 / (((up - down) / (2 * PROBE)) ** 2).sum(axis=0), len(self.data.y))
        # For several at once: the df at which F has the mean that the separate t tests imply.
        df = dfs.min() if count == 1 or dfs.min() <= 2 else 2 * (dfs / (dfs - 2)).sum() / (2 / (dfs - 2)).sum()
        return values, covariances[0], float(df)

    def _parameters(self, points: Floats) -> tuple[list[Floats], Floats, Floats]:
        roots, first = [], 0
        for units in self._units:
            root, entries = np.zeros((len(units), len(units), points.shape[1])), np.tril_indices(len(units))
            root[entries] = points[first : (first := first + len(entries[0]))]
            roots.append(root * units[:, None, None])
        extra, coefficients = np.split(points[first:], [len(self._extra)])
        return roots, self._extra[:, None] * np.exp(extra), coefficients

    def _log_likelihood(self, points: Floats) -> Floats:
        layout, is_normal = self.layout, self.data.family.is_normal
        size = layout.shared + len(self._origin) + 1
        each = size * (size + layout.blocks * layout.width) + (
            0 if is_normal else len(layout.block) * (layout.width + 1)
        )
        parts = np.array_split(points, min(points.shape[1], 1 + points.shape[1] * each // NUMBERS_AT_ONCE), axis=1)
        logs = np.concatenate([self._normal(part)[0] if is_normal else self._laplace(part) for part in parts])
        return np.where(np.isfinite(logs), logs, -math.inf)

    @cached_property
    def _products(self) -> Products:
        return self.layout.squares(self._columns, self.layout.data.y - self._offset)

    def _normal(self, points: Floats) -> tuple[Floats, Floats]:
        """The log likelihood at the best coefficients, and the cross-products of their columns and the outcome."""
        roots, extra, _ = self._parameters(points)
        fit = Elimination(self.layout, self._products, roots, extra[0], NO_PRIOR, kept=len(self._origin) + 1)
        coefficients, whole = np.linalg.slogdet(fit.form[:, :-1, :-1])[1], np.linalg.slogdet(fit.form)[1]
        logs = -fit.log_det - len(self.data.y) * np.log(extra[0]) - 0.5 * np.exp(whole - coefficients)
        return logs - 0.5 * coefficients * self.restricted, fit.form

    def _laplace(self, points: Floats) -> Floats:
        """Newton's method for the modes of the random effects, from those of the best point of the last call."""
        layout, data = self.layout, self.layout.data
        roots, extra, coefficients = self._parameters(points)
        fixed = self._offset[:, None] + self._columns @ coefficients
        log_likelihood, modes = data.family.given(data.y[:, None], extra), self._modes + 0 * fixed
        if not data.terms:
            return data.counts @ log_likelihood(fixed)
        for _ in range(MOST_MODE_STEPS):
            down, here, up = (data.counts[:, None] * log_likelihood(fixed + modes + step) for step in (-STEP, 0, STEP))
            slopes, weights = (up - down) / (2 * STEP), np.maximum(2 * here - up - down, 0) / STEP**2
            products = layout.products(weights, self._columns[:, :0], slopes + weights * modes)
            fit = Elimination(layout, products, roots, np.ones(points.shape[1]), NO_PRIOR, kept=1)
            logs = (here - modes * (slopes + 0.5 * weights * modes)).sum(axis=0) - 0.5 * fit.form[:, 0, 0] - fit.log_det
            scaled = fit.scaled(fit.rest_given(OUTCOME), OUTCOME)
            own = fit.block_effects(fit.block_means(scaled))[:, :, 0]
            moves = layout.own_part(own) + layout.shared_part(scaled[:, :-1, 0].T) - modes
            modes = modes + np.clip(moves, -1.5, 1.5)
            is_found = np.abs(moves).max(axis=0) < 1e-6
            # A point far below the best needs no more digits.
            if (is_found | ~(logs > np.max(logs, where=is_found, initial=-math.inf) - 1)).all():
                break
        logs = np.where(is_found | (logs < np.max(logs, where=is_found, initial=-math.inf)), logs, -math.inf)
        if is_found.any():
            self._modes = modes[:, [logs.argmax()]]
        return np.asarray(logs)
