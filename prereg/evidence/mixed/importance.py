"""The likelihood of the tested coefficient at given spreads, with every effect integrated out.

Under a normal likelihood and normal priors this is exact. Otherwise a normal *surrogate* stands in for each row's
likelihood and each coefficient's prior. The shared effects and the coefficients are drawn from it, each block is
integrated given those, and an importance weight makes the result unbiased however poor the surrogate is.
"""

import math
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from prereg.evidence.mixed import skew
from prereg.evidence.mixed.blocks import Rule, block_logs
from prereg.evidence.mixed.elimination import Elimination
from prereg.evidence.mixed.layout import Layout
from prereg.evidence.mixed.model import Priors
from prereg.evidence.mixed.spreads import Spreads, log_normal
from prereg.evidence.mixed.surrogate import Anchor, Surrogate, log_density
from prereg.evidence.numerics.arrays import Floats, Numbers
from prereg.evidence.symmetric_priors import LOG_ROOT_TWO_PI

NUMBERS_AT_ONCE = 1_000_000
RULE_SIZES = (2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377)
STRETCHES = (1.1, 1.25, 1.5, 2.0, 2.6)
OTHER_NOISE = 0.1
# The kept entries are the tested coefficient and -1, for the outcome. These cases give a value at 0, and a slope.
LINE = np.array([[0.0, 1.0], [-1.0, 0.0]])


class Weights(NamedTuple):
    """The last axis of each is the point."""

    logs: Floats
    """[value, point]"""
    coefficients: Floats
    """[coefficient, case, point]: a draw of the others where the tested one is 0, and how it moves with that."""
    by_block: Floats
    """[value, block, point]: the blocks' parts of `logs`, if they were asked for."""


@dataclass(frozen=True, eq=False)
class Importance(Surrogate):
    """A point is a column of coordinates: the spreads, then standardized coefficients unless those are exact."""

    rule: Rule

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
        return cls(layout, given, Spreads(data, given), centres, np.full(len(centres), 0.3), extra, distances, rule)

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

    def altered(self, **fields: Rule | Spreads) -> "Importance":
        """With another rule or other coordinates, and the same surrogate, which is not worked out again."""
        other = copy(self)
        vars(other).update(fields)
        return other

    def with_best_rule(self, pilot: Floats, tested: float, values: int) -> "Importance":
        """With the rule for the blocks that gives the least noise for its cost, at these points."""
        layout = self.layout
        if layout.data.family.is_normal or not layout.width:
            return self
        points = np.repeat(pilot[:, : max(300 // layout.blocks, 3)], 2, axis=1)
        best, least, stretch = self, math.inf, 0
        for size in RULE_SIZES:
            rules = [Rule(layout.width, size, each) for each in STRETCHES[stretch : stretch + 2]]
            rules.append(Rule(layout.width, size + size % 2, mirrored=True))
            tried = [self.altered(rule=rule) for rule in rules]
            # Without a stretch the weights have a heavy tail, of which a pilot sees too little.
            noises = [each._block_noise(points, tested) * (3 if each.rule.mirrored else 1) for each in tried]
            at = int(np.argmin(noises))
            stretch = min(stretch + int(np.argmin(noises[:-1])), len(STRETCHES) - 1)
            seconds = tried[at].seconds(values)
            if (cost := seconds * (np.expm1(noises[at]) + OTHER_NOISE)) < least:
                best, least = tried[at], cost
            if 1.3 * seconds * OTHER_NOISE > least:
                break
        return best

    def _block_noise(self, pairs: Floats, tested: float) -> float:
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
