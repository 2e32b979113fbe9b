"""The likelihood of the tested coefficient at given spreads, with every effect integrated out.

Under a normal likelihood and normal priors this is exact. Otherwise a normal *surrogate* stands in for each row's
likelihood and each coefficient's prior. The shared effects and the coefficients are drawn from it, each block is
integrated given those, and an importance weight makes the result unbiased however poor the surrogate is.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from prereg.evidence import priors
from prereg.evidence.mixed import skew
from prereg.evidence.mixed.blocks import Rule, block_logs
from prereg.evidence.mixed.elimination import Elimination
from prereg.evidence.mixed.layout import Layout, Products
from prereg.evidence.mixed.model import Priors
from prereg.evidence.mixed.spreads import Spreads, Values, log_normal
from prereg.evidence.numerics.arrays import Floats, Numbers
from prereg.evidence.numerics.axis import Axis, Places
from prereg.evidence.symmetric_priors import LOG_ROOT_TWO_PI

NUMBERS_AT_ONCE = 1_000_000
SURROGATE_DRAWS = 16
MOST_SURROGATE_STEPS = 60
# The kept entries are the tested coefficient and -1, for the outcome. These cases give a value at 0, and a slope.
LINE = np.array([[0.0, 1.0], [-1.0, 0.0]])
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
HERMITE = np.polynomial.hermite_e.hermevander(NODES, 3)[:, 1:] * WEIGHTS[:, None] / WEIGHTS.sum()


class Anchor(NamedTuple):
    """A normal prior that holds the tested coefficient in place while a peak is looked for."""

    mean: float
    sd: float


class Weights(NamedTuple):
    """The last axis of each is the point."""

    logs: Floats
    """[value, point]"""
    coefficients: Floats
    """[coefficient, case, point]: a draw of the others where the tested one is 0, and how it moves with that."""
    by_block: Floats
    """[value, block, point]: the blocks' parts of `logs`, if they were asked for."""


@dataclass(frozen=True, eq=False)
class Importance:
    """A point is a column of coordinates: the spreads, then standardized coefficients unless those are exact."""

    layout: Layout
    priors: Priors
    spreads: Spreads
    rule: Rule
    centres: Floats
    """The surrogate matches each row's log likelihood over a normal with this centre and this width."""
    widths: Floats
    extra: Floats
    distances: Floats
    """It matches each coefficient's prior at this distance from the prior's centre."""

    @classmethod
    def of(cls, layout: Layout, given: Priors) -> "Importance":
        """With a first, rough surrogate."""
        data, width = layout.data, layout.width
        rule = (
            Rule(width) if data.family.is_normal or not width else Rule(width, 8, 1.4 if width == 1 else 1, width > 1)
        )
        extra = data.family.rough_extra(data.y, data.counts)[:, None]
        distances = np.array([prior.width for prior in given.fixed])
        centres = data.family.rough_predictor(data.y)
        return cls(layout, given, Spreads(data, given), rule, centres, np.full(len(centres), 0.3), extra, distances)

    @cached_property
    def is_exact(self) -> bool:
        """Whether the surrogate is the model itself."""
        return self.layout.data.family.is_normal and all(isinstance(each, priors.Normal) for each in self.priors.fixed)

    @property
    def dimensions(self) -> int:
        """How many coordinates a point has."""
        return self.spreads.count + (0 if self.is_exact else len(self.priors.fixed))

    def seconds(self, values: int) -> float:
        """Roughly what a point costs. Effort is planned by this and never by a clock, so that runs agree."""
        layout, size = self.layout, self.layout.shared + len(self.priors.fixed) + 2
        effects = layout.blocks * layout.width
        nanoseconds = 1000 + effects * (size * (1 + size / 40) + 3 * layout.width**2 + 10) + size**2 * (3 + size / 100)
        if not layout.data.family.is_normal:
            nanoseconds += self.rule.size * (3 * len(layout.block) * values + effects * (15 + layout.width))
        return float(nanoseconds) / 1e9

    # The surrogate

    @cached_property
    def _columns(self) -> Floats:
        data = self.layout.data
        return np.column_stack([data.fixed, data.tested.sum(axis=1)])

    @cached_property
    def _origin(self) -> Floats:
        """Coefficients are measured from here, so that a large mean can't swamp the sums of squares."""
        data = self.layout.data
        if not data.family.is_normal:
            return np.zeros(self._columns.shape[1])
        return np.asarray(np.linalg.lstsq(self._columns, data.y - data.offset)[0], dtype=float)

    @cached_property
    def _offset(self) -> Floats:
        return self.layout.data.offset + self._columns @ self._origin

    @cached_property
    def _derivatives(self) -> Floats:
        """The first three of each row's log likelihood, averaged over its normal by Stein's identity."""
        data, around = self.layout.data, self.centres[:, None] + self.widths[:, None] * NODES
        logs = data.family.given(data.y[:, None, None], self.extra)(around[..., None])[..., 0]
        return np.asarray((logs @ HERMITE).T * data.counts / self.widths ** np.array([[1], [2], [3]]))

    @cached_property
    def _thirds(self) -> list[Floats]:
        return skew.third_derivatives(self.layout, self._derivatives[2])

    @cached_property
    def _products(self) -> Products:
        data = self.layout.data
        if data.family.is_normal:
            return self.layout.squares(self._columns, data.y - self._offset)
        weights = np.maximum(-self._derivatives[1], 0)
        pulls = self._derivatives[0] + weights * (self.centres - self._offset)
        return self.layout.products(weights[:, None], self._columns, pulls[:, None])

    @cached_property
    def _prior_sites(self) -> tuple[Floats, Floats]:
        """The surrogate's mean and precision for each coefficient."""
        means, precisions = np.empty((2, len(self.priors.fixed)))
        for at, (prior, distance) in enumerate(zip(self.priors.fixed, self.distances, strict=True)):
            means[at] = prior.bump(0.0, Axis())[0]
            near, far = log_density(prior, means[at] + distance * np.array([0.9, 1.1]))
            precisions[at] = (near - far) / (0.2 * distance**2)
        precisions[:1] *= len(self.layout.data.family.thresholds(self.extra))
        return means, precisions

    def _eliminate(self, values: Values) -> Elimination:
        means, precisions = self._prior_sites
        rows = np.column_stack([np.eye(len(means), len(means) + 1), means - self._origin[:-1]])
        sigma = values.extra[0] if self.layout.data.family.is_normal else np.ones(len(values.log_prior))
        return Elimination(self.layout, self._products, values.roots, sigma, rows.T * precisions @ rows, kept=2)

    def _anchored(self, fit: Elimination, anchor: Anchor) -> tuple[Floats, Floats]:
        """The tested coefficient's mean, from its origin, and its precision at each point."""
        precision = np.maximum(fit.form[:, 0, 0], 0) + anchor.sd**-2
        return (fit.form[:, 0, 1] + (anchor.mean - self._origin[-1]) / anchor.sd**2) / precision, precision

    def tested_at(self, point: Floats, anchor: Anchor) -> tuple[float, float]:
        """The mean and SD of the tested coefficient under the surrogate."""
        mean, precision = self._anchored(self._eliminate(self.spreads.at(point[:, None])), anchor)
        return float(mean[0] + self._origin[-1]), float(precision[0] ** -0.5)

    def draw_effects(self, point: Floats, anchor: Anchor) -> tuple[Floats, Floats]:
        """The linear predictors and the coefficients under the surrogate: their mean, then a few draws, in columns."""
        layout, fit = self.layout, self._eliminate(self.spreads.at(point[:, None]))
        mean, precision = self._anchored(fit, anchor)
        noise = self._noise
        kept = np.array([mean + noise[-1] / np.sqrt(precision), np.full(noise.shape[1], -1.0)])
        scaled = fit.scaled(fit.rest_given(kept, noise[: fit.size]), kept)
        means = fit.block_means(scaled)
        own = fit.block_effects(means + noise[fit.size : -1].reshape(means.shape))[..., 0]
        shared, coefficients = scaled[0, : layout.shared], scaled[0, layout.shared : -1]
        predictors = self._offset[:, None] + self._columns @ coefficients
        return predictors + layout.shared_part(shared) + layout.own_part(own), coefficients + self._origin[:, None]

    @property
    def _noise(self) -> Floats:
        size = self.layout.shared + self._columns.shape[1] + self.layout.blocks * self.layout.width
        return special.ndtri(np.random.default_rng(0).random((size, SURROGATE_DRAWS + 1))) * (
            np.arange(SURROGATE_DRAWS + 1) > 0
        )

    def refitted(self, point: Floats, anchor: Anchor) -> "Importance":
        """With a surrogate that matches the model, on average, over the posterior that it gives at this point."""
        if self.is_exact:
            return self
        found = replace(self, extra=self.spreads.at(point[:, None]).extra)
        for step in range(MOST_SURROGATE_STEPS):
            predictors, coefficients = found.draw_effects(point, anchor)
            if not np.isfinite(predictors).all():
                break
            means = self._prior_sites[0]
            squares = (coefficients[:-1, 0] - means) ** 2 + _spread(coefficients[:-1]) ** 2
            distances = np.maximum(np.sqrt(squares), 0.1 * np.array([prior.width for prior in self.priors.fixed]))
            # Newton's steps can overshoot where a likelihood is nearly flat, so they are cut short and later damped.
            reach, share = 1.5 + np.abs(found.centres) / 2, 1 if step < 5 else 0.5
            moves = np.clip(predictors[:, 0] - found.centres, -reach, reach)
            widths = np.clip(_spread(predictors), 0.02, 2.0)
            change = np.max(np.abs(moves) / (widths + 0.1 * np.abs(found.centres)))
            found = replace(
                found,
                centres=found.centres + share * moves,
                widths=found.widths + share * (widths - found.widths),
                distances=distances,
            )
            if change < 0.2 or (self.layout.data.family.is_normal and step):
                break
        return found

    # The weights

    def altered(self, **fields: Rule | Spreads) -> "Importance":
        """With another rule or other coordinates, and the same surrogate, which is not worked out again."""
        other = copy(self)
        vars(other).update(fields)
        return other

    def block_noise(self, pairs: Floats, tested: float) -> float:
        """The variance that the rule adds to a log weight, from points that each stand twice in a row."""
        spreads = self.spreads.at(pairs)
        fit, values = self._eliminate(spreads), np.full((1, pairs.shape[1]), tested)
        noise = np.zeros((pairs.shape[1], fit.size, 2))
        noise[:, self.layout.shared :, 0] = pairs[self.spreads.count :].T
        logs = self._blocks(fit, spreads.extra, fit.rest_given(LINE, noise), values, np.random.default_rng(0))[0]
        return float(np.nan_to_num(((logs[:, ::2] - logs[:, 1::2]) ** 2).sum() / pairs.shape[1], nan=math.inf))

    def peak_density(self, points: Floats, anchor: Anchor) -> Floats:
        """A smooth stand-in for the log posterior of the coordinates, for finding its peaks."""
        return np.asarray(self.weigh(points, anchor).logs[0])

    def weigh(self, points: Floats, tested: Floats | Anchor, seed: int | None = None, blocks: bool = False) -> Weights:
        """Prior times likelihood at each value of the tested coefficient. With no seed, points share their noise."""
        layout, size = self.layout, self.layout.shared + self._columns.shape[1] + 1
        each = layout.blocks * layout.width * max(size, layout.width) + size**2
        each += len(layout.block) if blocks or not layout.data.family.is_normal else 0
        step = 2 * int(np.clip(NUMBERS_AT_ONCE // (2 * each), 2 if each > NUMBERS_AT_ONCE else 8, 256))
        rng = None if seed is None else np.random.default_rng(seed)
        parts = [self._weigh(points[:, at : at + step], tested, rng, blocks) for at in range(0, points.shape[1], step)]
        found = Weights(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        found.logs[:, ~np.isfinite(found.logs).all(axis=0)] = -np.inf
        return found

    def _weigh(self, points: Floats, tested: Floats | Anchor, rng: np.random.Generator | None, blocks: bool) -> Weights:
        layout, count, family = self.layout, points.shape[1], self.layout.data.family
        spreads = self.spreads.at(points)
        fit = self._eliminate(spreads)
        logs = spreads.log_prior + LOG_ROOT_TWO_PI * len(self.priors.fixed)
        if isinstance(tested, Anchor):
            mean, precision = self._anchored(fit, tested)
            values = mean[None]
            logs = logs - 0.5 * (np.log(precision) + ((mean + self._origin[-1] - tested.mean) / tested.sd) ** 2)
        else:
            values = np.tile(tested[:, None] - self._origin[-1], count)
        by_formula = family.is_normal and not blocks
        first = layout.shared if by_formula else 0
        noise = np.zeros((count, fit.size - first, 3))
        if rng:
            # Opposite draws in neighbouring points cancel most of the skew that the surrogate lacks.
            noise[::2, :, 0] = special.ndtri(rng.random(noise[::2, :, 0].shape))
            noise[1::2] = -noise[: count - 1 : 2]
        if not self.is_exact:
            noise[:, layout.shared - first :, 0] = points[self.spreads.count :].T
            logs = logs + log_normal(points[self.spreads.count :]).sum(axis=0)
        # A third case gives how far the shared effects are from their mean, given the coefficients.
        noise[:, : layout.shared - first, 2] = noise[:, : layout.shared - first, 0]
        rest, offsets = np.split(fit.rest_given(np.pad(LINE, ((0, 0), (0, 1))), noise, first), [2], axis=2)
        if rng and layout.shared and not family.is_normal:
            moves, log_jacobian = skew.bend(fit, self._thirds, offsets[:, : layout.shared, 0])
            rest[:, : layout.shared, 0] += moves
            logs = logs + log_jacobian
        lines = rest[:, layout.shared - first :].transpose(1, 2, 0).copy()
        lines[:, 0] += self._origin[:-1, None]
        coefficients = lines[:, :1] + lines[:, 1:] * values
        lines[:, 0] -= lines[:, 1] * self._origin[-1]
        logs = logs + self._log_coefficients(coefficients, spreads.extra)
        by_block = np.empty((0, 0, count))
        if by_formula:
            means, precisions = self._prior_sites
            logs += 0.5 * np.einsum("c,cvp->vp", precisions, (coefficients - means[:, None, None]) ** 2)
            squares = fit.form[:, 1, 1] + values * (values * fit.form[:, 0, 0] - 2 * fit.form[:, 0, 1])
            logs -= 0.5 * squares + fit.log_det + layout.data.counts.sum() * np.log(fit.sigma)
        else:
            found = self._blocks(fit, spreads.extra, rest, values, rng)
            shared = rest[:, : layout.shared, 0] + rest[:, : layout.shared, 1] * values[..., None]
            logs += (
                found.sum(axis=1)
                + 0.5 * ((noise[..., 0] ** 2).sum(axis=1) - (shared**2).sum(axis=2))
                - fit.rest_log_det
            )
            by_block = found if blocks else by_block
        return Weights(logs, lines, by_block)

    def _blocks(
        self, fit: Elimination, extra: Floats, rest: Floats, values: Floats, rng: np.random.Generator | None
    ) -> Floats:
        layout, count = self.layout, len(rest)
        scaled = fit.scaled(rest, LINE)
        flat = scaled.transpose(1, 2, 0).reshape(scaled.shape[1], -1)
        outside = self._columns @ flat[layout.shared : -1]
        if layout.shared:
            outside += layout.shared_part(flat[: layout.shared])
        outside[:, :count] += self._offset[:, None]
        shifts = (rng or np.random.default_rng(0)).random((layout.width, layout.blocks, count if rng else 1))
        return block_logs(fit, extra, scaled, outside, values, self.rule, shifts)

    def log_prior(self, points: Floats, coefficients: Floats) -> Floats:
        """Of the spreads' coordinates and of the coefficients, which are [coefficient, value, point]."""
        spreads = self.spreads.at(points)
        return np.asarray(spreads.log_prior + self._log_coefficients(coefficients, spreads.extra))

    def _log_coefficients(self, coefficients: Floats, extra: Floats) -> Numbers:
        """An ordinal model's thresholds are independent draws from the intercept's prior, put in order."""
        thresholds = self.layout.data.family.thresholds(extra)
        total: Numbers = np.full(coefficients.shape[1:], math.lgamma(len(thresholds) + 1))
        for at, (prior, values) in enumerate(zip(self.priors.fixed, coefficients, strict=True)):
            total += log_density(prior, values) if at else log_density(prior, values + thresholds[:, None]).sum(axis=0)
        return total


def log_density(prior: priors.Continuous, x: Floats) -> Floats:
    """Of a prior on the whole line, with no cuts."""
    return np.asarray(prior.log_density(Places(x), 0.0, Axis()))


def _spread(columns: Floats) -> Floats:
    """Of the later columns around the first."""
    return np.asarray(np.sqrt(np.mean((columns[:, 1:] - columns[:, :1]) ** 2, axis=1)))
