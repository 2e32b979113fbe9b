"""The robustness region: how far h1's scale can move, each way, before the evidence changes.

The curve need not be monotone, so it is followed outwards from the registered scale in steps, and looked at more
closely wherever its bend could hide a crossing between two of them. The first crossing is then solved for.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prereg.analysis.fit import Fit
from prereg.analysis.sensitivity.scale import OverScale, scale_name, to_vary
from prereg.analysis.sensitivity_results import Region
from prereg.keys.base import TIE
from prereg.table import Floats

STEP, COSTLY_STEP = 0.35, 0.7
FARTHEST = math.log(1e100)
NARROWEST = 1e-5
MOST_ROOT_STEPS = 60


def region(fit: Fit) -> Region | None:
    """The robustness region; `None` where there is no Bayes factor or no scale to vary."""
    hypothesis, weighed = fit.hypothesis, fit.bayes_factor
    prior = to_vary(hypothesis, hypothesis.prior)
    if prior.width is None or fit.statistic is None or weighed is None:
        return None
    low, high = hypothesis.thresholds.log_bounds
    band = {"h1": (high, math.inf), "h0": (-math.inf, low), "inconclusive": (low, high)}[fit.weight.evidence]
    curve = OverScale(hypothesis, fit.statistic, prior)
    ends, unsure = {}, []
    for name, way in (("lower", -1), ("upper", 1)):
        walk = _Walk(curve, band, math.log(prior.width), way, max(float(weighed.error) / 10, 1e-12))
        # Data that one hypothesis rules out give infinite evidence at every scale.
        distance, is_crossing = walk.end(weighed.log_bf10) if math.isfinite(weighed.log_bf10) else (None, True)
        ends[name] = None if distance is None else prior.width * math.exp(way * distance)
        if not is_crossing:
            unsure.append(name)
    note = f"The search stopped at the {' and '.join(unsure)} end, so the range may be wider." if unsure else None
    return Region(**ends, scale=scale_name(prior), registered=prior.width, note=note)


@dataclass(frozen=True, eq=False)
class _Walk:
    """One way along the curve. A place is its distance from the registered scale, in the log."""

    curve: OverScale
    band: tuple[float, float]
    start: float
    way: int
    tolerance: float

    def at(self, places: Floats) -> Floats:
        return self.curve(self.start + self.way * places)

    def room(self, logs: Floats) -> Floats:
        """How far inside the band; negative outside it, and NaN where there is no Bayes factor."""
        return np.asarray(np.minimum(logs - self.band[0], self.band[1] - logs))

    def end(self, registered: float) -> tuple[float | None, bool]:
        """Where the region ends, if it does, and whether that is a crossing or only the end of what can be computed."""
        quiet = max(self.way * (edge - self.start) for edge in self.curve.eventful())
        places, logs = np.zeros(1), np.array([registered])
        ahead = list(self._strides(quiet))[::-1]
        while ahead:
            aimed = self._past_crossing(places, logs)
            more = np.array([aimed]) if not self.curve.is_cheap and aimed < ahead[-1][-1] else ahead.pop()
            if not len(more := more[more > places[-1]]):
                continue
            places, logs = np.append(places[-3:], more), np.append(logs[-3:], self.at(more))
            found = self._first_exit(places, logs)
            if found and found[1]:
                return found
            known = int(np.isnan(np.append(logs, np.nan)).argmax())
            if known > 2 and places[known - 1] > quiet and self._stays(places[:known][-3:], logs[:known][-3:]):
                return None, True
            if found:
                return found
        return float(places[-1]), False

    def _strides(self, quiet: float) -> Iterator[Floats]:
        """Even steps while the curve can turn, then ever longer ones."""
        step, at_once = (STEP, 24) if self.curve.is_cheap else (COSTLY_STEP, 1)
        even = step * np.arange(1, max(quiet / step, 2) + 1)
        longer = even[-1] + np.cumsum(step * 1.5 ** np.arange(1, 15))
        farthest = -math.log(self.curve.prior.narrowest) if self.way < 0 else FARTHEST
        places = np.concatenate([even, longer[longer < farthest], [max(farthest, even[-1] + step)]])
        near = len(even) + 4
        for part, size in ((places[:near], at_once), (places[near:], min(at_once, 3))):
            yield from (part[first : first + size] for first in range(0, len(part), size))

    def _past_crossing(self, places: Floats, logs: Floats) -> float:
        """A little beyond where the curve would leave the band if it ran straight. Far scales cost a model most."""
        if len(places) < 2 or logs[-1] == logs[-2]:
            return math.inf
        slope = (logs[-1] - logs[-2]) / (places[-1] - places[-2])
        return float(places[-1] + max(1.1 * (self.band[int(slope > 0)] - logs[-1]) / slope, COSTLY_STEP))

    def _stays(self, places: Floats, logs: Floats) -> bool:
        """Whether the curve is running away from the only threshold, or has levelled off well short of one."""
        before, last = np.diff(logs) / np.diff(places)
        edge = self.band[1] if last > 0 else self.band[0]
        is_levelling = abs(last) <= max(min(0.7 * abs(before), 0.05), self.tolerance)
        return bool(math.isinf(edge) or (is_levelling and 50 * abs(last) < abs(edge - logs[-1])))

    def _first_exit(self, places: Floats, logs: Floats) -> tuple[float, bool] | None:
        room, widths = self.room(logs), np.diff(places)
        bends = np.pad(np.abs(np.diff(np.diff(logs) / widths)), 1)
        hidden = np.fmax(bends[:-1], bends[1:]) * widths / 2
        slopes = np.pad(np.sign(np.diff(logs)), 1, mode="edge")
        turns = (slopes[:-2] != slopes[1:-1]) | (slopes[1:-1] != slopes[2:])
        for first in range(len(widths)):
            pair = slice(first, first + 2)
            if room[first + 1] < 0:
                return self._root(places[pair], logs[pair]), True
            is_lost = math.isnan(room[first + 1])
            may_cross = (turns[first] or places[first] == 0) and hidden[first] > max(room[pair].min(), self.tolerance)
            if (is_lost or may_cross) and widths[first] > (0.01 if is_lost else NARROWEST):
                between = np.linspace(places[first], places[first + 1], 5)
                closer = np.concatenate([logs[pair][:1], self.at(between[1:-1]), logs[pair][1:]])
                if found := self._first_exit(between, closer):
                    return found
            elif is_lost:
                return float(places[first]), False
        return None

    def _root(self, places: Floats, logs: Floats) -> float:
        """False position with the Anderson-Björck correction, between a place inside the band and one outside."""
        edge = self.band[0] if logs[1] < self.band[0] else self.band[1]
        # The band is a hair off the threshold, so that a tie meets it.
        edge -= math.copysign(TIE, -edge)
        (old, new), (old_gap, new_gap) = places.tolist(), (logs - edge).tolist()
        if old_gap * new_gap >= 0:
            return float(old)
        for _ in range(MOST_ROOT_STEPS):
            place = new - new_gap * (new - old) / (new_gap - old_gap)
            gap = float(self.at(np.array([place]))[0]) - edge
            if not abs(gap) > self.tolerance or abs(place - new) < 1e-12:
                break
            if gap * new_gap < 0:
                old, old_gap = new, new_gap
            else:
                old_gap *= shrink if (shrink := 1 - gap / new_gap) > 0 else 0.5
            new, new_gap = place, gap
        return float(place)
