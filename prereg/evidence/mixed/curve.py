"""The tables of some windows, joined into one smooth likelihood, and where a prior times it has its mass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prereg.evidence.integrand import Integrand, log_mass
from prereg.evidence.mixed.windows import KNOTS, Table, Window
from prereg.evidence.numerics.arrays import Floats, Numbers
from prereg.evidence.numerics.quadrature import WEIGHTS
from prereg.evidence.priors import Point, Prior
from prereg.evidence.statistic import OneParameter
from prereg.evidence.truncation import Cut, check_point

TOLERANCE = 1e-6


class Marginal(NamedTuple):
    """The first axes are those of the prior's arrays."""

    log: Floats
    """Of the likelihood's mean under the prior."""
    masses: Floats
    """[..., knot]: the posterior, gathered onto the knots."""
    outside: Floats
    """The share of the posterior that no window covers."""
    wanted: Floats
    """Where most of that share is."""


@dataclass(frozen=True, eq=False)
class Curve(OneParameter):
    """Cubic between the knots. Outside the windows it is only a guess, which shows where another is needed."""

    windows: Sequence[Window]
    """In order along the line."""
    tables: Sequence[Table]
    centre: float
    spread: float

    @cached_property
    def knots(self) -> Floats:
        """Those of every window in turn."""
        return np.concatenate([window.value(KNOTS) for window in self.windows])

    @cached_property
    def table(self) -> Table:
        """The windows' tables as one."""
        return Table(*(np.concatenate(part, axis=-1) for part in zip(*self.tables, strict=True)))

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        """At the start and at the end of each stretch between two knots."""
        pairs = zip(self.tables, self.windows, strict=True)
        slopes = np.concatenate([np.gradient(table.logs, window.value(KNOTS), edge_order=2) for table, window in pairs])
        chords = np.diff(self.table.logs) / np.diff(self.knots)
        is_gap = ~self.covers((self.knots[:-1] + self.knots[1:]) / 2)
        # Across a gap, slopes of at most three times the chord's keep the cubic from overshooting.
        limits = np.where(is_gap, np.sort([0 * chords, 3 * chords], axis=0), [[-math.inf], [math.inf]])
        return np.clip(slopes[:-1], *limits), np.clip(slopes[1:], *limits)

    def covers(self, x: Floats) -> NDArray[np.bool_]:
        """Which values lie in a window."""
        lowers, uppers = np.array([(window.lower, window.upper) for window in self.windows]).T
        return np.asarray(np.searchsorted(lowers, x, side="right") > np.searchsorted(uppers, x, side="left"))

    def _place(self, x: Numbers) -> tuple[Numbers, Numbers]:
        """The stretch that holds each value, and how far along it that is."""
        at = np.clip(np.searchsorted(self.knots, x) - 1, 0, len(self.knots) - 2)
        return at, np.clip((x - self.knots[at]) / (self.knots[at + 1] - self.knots[at]), 0, 1)

    def log_likelihood(self, x: Numbers) -> Numbers:
        knots, logs, (starts, ends) = self.knots, self.table.logs, self._slopes
        at, along = self._place(x)
        rise, length = logs[at + 1] - logs[at], knots[at + 1] - knots[at]
        bend = (starts[at] * length - rise) * (1 - along) - (ends[at] * length - rise) * along
        found = logs[at] + along * (rise + (1 - along) * bend)
        # Beyond the last knots it falls as a power, which is more slowly than a likelihood does.
        for edge, fall, way in ((knots[0], starts[0], -1), (knots[-1], -ends[-1], 1)):
            reach = max(abs(edge - self.centre), self.spread)
            found = found - max(fall, 0) * reach * np.log1p(np.maximum(way * (x - edge), 0) / reach)
        return found

    def effect(self) -> tuple[Numbers, Numbers]:
        return self.centre, self.spread

    def dies_away(self) -> Numbers:
        return False

    def marginal(self, prior: Prior, origin: Numbers, direction: str | None) -> Marginal:
        """The prior against this likelihood."""
        x: Numbers
        masses: Numbers
        if isinstance(prior, Point):
            check_point(prior, self.axis, origin, direction)
            shape, x = prior.batch_shape, np.reshape(prior.value, (1, -1))
            log, masses, owner = self.log_likelihood(prior.value), np.ones_like(x), np.arange(x.size)
        else:
            cut = Cut.of(prior, self.axis, origin, direction)
            shape, integrand = cut.batch_shape, Integrand(cut.flattened(cut.batch_shape), self)
            totals, errors, panels, _ = integrand.integrate(math.prod(shape), TOLERANCE)
            x, logs = panels.evaluate(integrand.log_stretched)
            masses, owner = np.exp(logs - totals[panels.owner]) * WEIGHTS[:, None], panels.owner
            log = np.where(errors < 1e-3, totals, np.nan).reshape(shape) - log_mass(cut)[0]
        x, masses, owner = x.ravel(), masses.ravel(), np.tile(owner, len(x))
        count, size, (at, along) = math.prod(shape), len(self.knots), self._place(x)
        gathered: Numbers = np.bincount(owner * size + at, masses * (1 - along), count * size)
        gathered += np.bincount(owner * size + at + 1, masses * along, count * size)
        outside = np.where(self.covers(x), 0, masses)
        most = np.zeros(count)
        np.maximum.at(most, owner, outside)
        wanted, is_most = np.zeros(count), outside == most[owner]
        wanted[owner[is_most]] = x[is_most]
        shares: Numbers = np.bincount(owner, outside, count)
        return Marginal(np.asarray(log), gathered.reshape(*shape, size), shares.reshape(shape), wanted.reshape(shape))
