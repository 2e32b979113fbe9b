"""A fitted model: the windows that cover the tested coefficient, each worked out only when a prior needs it.

A question starts from the same few windows, and adds windows and points until its own error is small enough. So its
answer does not depend on earlier questions, though it shares their work.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from prereg.evidence import priors
from prereg.evidence.mixed.curve import Curve, Marginal
from prereg.evidence.mixed.importance import Importance
from prereg.evidence.mixed.layout import Layout
from prereg.evidence.mixed.model import Data, Priors
from prereg.evidence.mixed.proposals import REPLICATES, Peak
from prereg.evidence.mixed.spreads import Spreads
from prereg.evidence.mixed.surrogate import Anchor
from prereg.evidence.mixed.windows import KNOTS, Sample, Table, Window, locate, recentred, unreachable
from prereg.evidence.numerics.arrays import Floats, Numbers

LARGEST_ERROR = 0.03
AIM, NEARLY_LARGEST = 0.02, 0.028
"""An error is itself an estimate, so the work goes on until it is well inside the bound, unless that is dear."""
DEAR_SECONDS = 1.0
TO_99_PERCENT = float(special.stdtrit(REPLICATES - 1, 0.995)) / math.sqrt(REPLICATES)
CORE = 4.5
"""The first window reaches this many standard errors each way. Each further one reaches twice as far."""
FARTHEST = 24
MOST_OUTSIDE = 0.002
LEAST_EFFECTIVE = 100

Effort = dict[Window, int]
"""The windows in use, and the rounds of each."""


class Fit:
    """With no tested column the likelihood is flat, and its height is the marginal likelihood of the model."""

    def __init__(self, data: Data, given: Priors) -> None:
        self.data, self.priors = data, given
        self._sampled = self
        """The fit whose points this one uses."""
        self._outer: dict[int, Window] = {}
        self._tables: dict[tuple[Window, int], Table] = {}
        self._curves: dict[tuple[tuple[Window, int], ...], Curve] = {}

    @cached_property
    def core(self) -> Window:
        """The window around the estimate. A wide prior keeps that finite where the likelihood never falls."""
        data, family = self.data, self.data.family
        importance = Importance.of(Layout(data if family.is_normal else data.merged()), self.priors)
        anchor = Anchor(0, 1)
        if has_tested := bool(data.tested.size):
            columns = np.column_stack([data.fixed, data.tested])
            inverse = np.linalg.pinv(columns)[-1]
            unit = family.scale(data.y) * math.sqrt(len(inverse)) * float(np.linalg.norm(inverse))
            anchor = Anchor(float(inverse @ (family.rough_predictor(data.y) - data.offset)), 5 * unit)
        guess = Peak(np.zeros(importance.dimensions), 0.3 * np.eye(importance.dimensions))
        located = locate(importance, anchor, [guess], guess, least=2)
        located = recentred(located, anchor)
        centre, spread = located.importance.tested_at(located.peaks[0].point, anchor) if has_tested else (0, 1)
        return Window(centre - CORE * spread, centre + CORE * spread, lambda _: located, located.peaks[0])

    @property
    def bump(self) -> tuple[float, float]:
        """Roughly the estimate and its standard error."""
        return self.core.middle, (self.core.upper - self.core.middle) / CORE

    def window_at(self, x: float) -> Window:
        """The widest usable window that holds x."""
        (centre, spread), window = self.bump, self.core
        way = 1 if x > centre else -1
        for step in range(1, FARTHEST):
            if window.lower <= x <= window.upper:
                while window.is_too_wide:
                    window = window.halves[x > window.middle]
                return window
            ends = (window.upper if way > 0 else window.lower), centre + way * spread * CORE * 2**step
            window = self._outer.setdefault(way * step, window.beside(min(ends), max(ends)))
        raise unreachable()

    @cached_property
    def first_effort(self) -> Effort:
        """What every question starts from."""
        return dict.fromkeys(_usable(self.core), 1)

    def logs(self, window: Window, rounds: int) -> list[Floats]:
        """The log weights of each round, under this fit's priors."""
        return [sample.logs + self.tilt(window, sample) for sample in window.samples(rounds)]

    def curve(self, effort: Effort) -> Curve:
        """The likelihood as this effort gives it."""
        key = tuple(sorted(effort.items(), key=lambda entry: entry[0].lower))
        if key not in self._curves:
            for window, rounds in key:
                if (window, rounds) not in self._tables:
                    self._tables[window, rounds] = window.table(self.logs(window, rounds))
            self._curves[key] = Curve([window for window, _ in key], [self._tables[each] for each in key], *self.bump)
        return self._curves[key]

    def under(self, other: Priors) -> "Fit":
        """The same data under other priors: from the same points with new weights, if those stay even enough."""
        if other == self.priors:
            return self
        if Spreads(self.data, other).ranges == Spreads(self.data, self.priors).ranges:
            effort, tilted = self.first_effort, copy(self)
            tilted.priors, tilted._tables, tilted._curves = other, {}, {}
            if (tilted.curve(effort).table.effective > 0.4 * self.curve(effort).table.effective).all():
                return tilted
        return Fit(self.data, other)

    def tilt(self, window: Window, sample: Sample) -> Numbers:
        """What its own priors add to the log weights of points that were drawn for others."""
        if self._sampled is self:
            return 0.0
        old = window.importance
        new = replace(old, priors=self.priors, spreads=old.spreads.under(self.priors))
        coefficients = sample.coefficients[:, :1] + sample.coefficients[:, 1:] * window.nodes[:, None]
        return new.log_prior(sample.points, coefficients) - old.log_prior(sample.points, coefficients)


def _usable(window: Window) -> Iterator[Window]:
    if window.is_too_wide:
        for half in window.halves:
            yield from _usable(half)
    else:
        yield window


class Side(NamedTuple):
    """A hypothesis: a prior for the tested coefficient of a fit."""

    fit: Fit
    prior: priors.Prior
    origin: Numbers = 0.0
    direction: str | None = None


class Settled(NamedTuple):
    """The curve and the marginal of each side, the effort behind each, and the half-width of a 99% interval."""

    curves: list[Curve]
    marginals: list[Marginal]
    efforts: list[Effort]
    error: Floats


Contrasts = Callable[[Sequence[Marginal]], list[Floats]]
"""For each side, [..., knot]: by how much the wanted numbers change with the log likelihood at each knot."""
Allowance = Callable[[Sequence[Marginal]], Numbers]
"""The error to aim for."""


def settle(
    sides: Sequence[Side], contrasts: Contrasts, allowance: Allowance, effective: float = LEAST_EFFECTIVE
) -> Settled:
    """Adds windows and points until the error is as small as is allowed, and the points are worth `effective`."""
    efforts = {side.fit: dict(side.fit.first_effort) for side in sides}
    while True:
        curves = [side.fit.curve(efforts[side.fit]) for side in sides]
        marginals = [curve.marginal(*side[1:]) for curve, side in zip(curves, sides, strict=True)]
        if not all(np.isfinite(marginal.log).all() for marginal in marginals):
            raise unreachable()
        aim = allowance(marginals)
        if _widen(sides, marginals, efforts, aim):
            continue
        changes: dict[Fit, Numbers] = dict.fromkeys(efforts, 0.0)
        for side, change in zip(sides, contrasts(marginals), strict=True):
            changes[side.fit] = changes[side.fit] + change
        parts = [part for fit, change in changes.items() for part in _parts(fit, fit.curve(efforts[fit]), change)]
        error = TO_99_PERCENT * np.std(sum(part.replicates for part in parts), axis=-1, ddof=1)
        error = error + sum(part.bias for part in parts) + sum(marginal.outside for marginal in marginals)
        noises = np.array(
            [np.max(TO_99_PERCENT * part.replicates.std(axis=-1) * (error > aim) / aim) for part in parts]
        )
        refined, is_within_bound = False, np.all(error <= aim * NEARLY_LARGEST / AIM)
        for part, noise in zip(parts, noises, strict=True):
            # With few effective points the spread between replicates can't be trusted.
            is_thin = np.any(part.thinness * (aim < 1) > 1 / effective)
            is_dear = is_within_bound and part.window.seconds(efforts[part.fit][part.window]) > DEAR_SECONDS
            if is_thin or (noise > 0 and noise >= noises.max() / 2 and not is_dear):
                refined |= _refine(efforts[part.fit], part, 2 if noise > 4 else 1)
        if not refined:
            least = min(effective, LEAST_EFFECTIVE)
            is_sound = all(np.all(part.thinness * (aim < 1) <= 1 / least) for part in parts)
            if not is_sound or np.any(error > aim * LARGEST_ERROR / AIM):
                raise unreachable()
            return Settled(curves, marginals, [efforts[side.fit] for side in sides], error)


def _widen(sides: Sequence[Side], marginals: Sequence[Marginal], efforts: dict[Fit, Effort], aim: Numbers) -> bool:
    """Adds a window where a posterior has mass that none covers, and says whether it did."""
    for side, marginal in zip(sides, marginals, strict=True):
        effort = efforts[side.fit]
        is_between = (min(w.lower for w in effort) < marginal.wanted) & (marginal.wanted < max(w.upper for w in effort))
        lacking = marginal.outside * np.where(is_between, aim < 1, True) * AIM / np.minimum(aim, 0.2)
        if lacking.max() > MOST_OUTSIDE:
            wanted = np.broadcast_to(marginal.wanted, lacking.shape).flat[lacking.argmax()]
            effort[side.fit.window_at(float(wanted))] = 1
            return True
    return False


class _Part(NamedTuple):
    """What one window adds to the error."""

    fit: Fit
    window: Window
    replicates: Floats
    bias: Floats
    thinness: Floats
    """One over the effective number of points, weighted by how much each knot matters."""
    is_lopsided: bool
    """Whether the points suit other knots far better than those that matter."""


def _parts(fit: Fit, curve: Curve, change: Floats) -> Iterator[_Part]:
    for at, (window, table) in enumerate(zip(curve.windows, curve.tables, strict=True)):
        own = change[..., at * len(KNOTS) : (at + 1) * len(KNOTS)]
        size = np.abs(own).sum(axis=-1)
        thinness = np.abs(own) @ (1 / table.effective) / np.maximum(size, 1)
        is_lopsided = bool(np.max(thinness) * table.effective.max() > 15)
        yield _Part(fit, window, own @ table.replicates.T, size * window.interpolation_error, thinness, is_lopsided)


def _refine(effort: Effort, part: _Part, more: int) -> bool:
    """False if the window has had all the effort that it may."""
    window, rounds = part.window, effort[part.window]
    if part.is_lopsided and rounds > 2:
        del effort[window]
        effort.update({each: 1 for half in window.halves for each in _usable(half)})
        return True
    effort[window] = min(rounds + more, window.most_rounds)
    return rounds < window.most_rounds
