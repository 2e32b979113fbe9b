"""The likelihood of the tested coefficient over one range of its values, by importance sampling of all else.

Every value in a window uses the same points, so that most of the error cancels in a ratio. A point's log weight is
nearly a parabola in the coefficient: it is computed at a few values and interpolated. Whatever a window holds depends
only on the data and its ends, never on what has been asked before.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from prereg.errors import NumericalError
from prereg.evidence.mixed.importance import Importance
from prereg.evidence.mixed.proposals import REPLICATES, Peak, Proposal, climb
from prereg.evidence.mixed.surrogate import Anchor
from prereg.evidence.numerics.arrays import Floats

KNOTS = (np.arange(36) + 0.5) / 18 - 1
"""Where, between -1 and 1, a window tabulates the likelihood."""
TRIAL_NODES, MOST_NODES = 13, 9
INTERPOLATION_ERROR = 0.001
LARGEST_SHIFT, LARGEST_SHIFT_IN_CORE = 4.0, 7.0
DEEPEST = 12
FIRST_SIZE, LARGEST_SIZE = 16, 2**15
LONGEST_SECONDS = 120
PILOT_POINTS = 16
UNEVEN = 4
"""How many points it may take to be worth one."""
MOST_RULE_GROWTH = 8
INFLATIONS = np.array([0.5, 1, 1.5, 2, 3, 4, 6, 9, 14, 20, 30, 50])


def unreachable() -> NumericalError:
    """The error for a model whose integral can't be brought within the bound."""
    return NumericalError.of(
        "The log Bayes factor of this model could not be computed to within 0.03.",
        "Check that the priors are in the units of the data, or simplify the random terms.",
    )


class Located(NamedTuple):
    """The peaks of the posterior, highest first, and a surrogate that suits the first."""

    importance: Importance
    peaks: list[Peak]


def locate(importance: Importance, anchor: Anchor, starts: Sequence[Peak], base: Peak, least: float = 0) -> Located:
    """Climbs from `starts`, and from `base` with one SD raised by at least `least`, wherever that helps much.

    A coefficient that is far from what the data say is made up for by a large SD. Any factor's may do it, and each
    is then a peak of its own.
    """
    importance = importance.refitted(starts[0].point, anchor)
    density = partial(importance.peak_density, anchor=anchor)
    peaks = [climb(density, start) for start in (*starts, *_inflated(importance, density, base, least))]
    for _ in range(8):
        peaks = _distinct(peaks)
        if importance.is_exact:
            break
        before, importance = peaks[0], importance.refitted(peaks[0].point, anchor)
        peaks = _distinct([climb(partial(importance.peak_density, anchor=anchor), peak) for peak in peaks])
        spreads = np.arange(len(before.point)) < importance.spreads.count
        if before.distance(np.where(spreads, peaks[0].point, before.point)) < 1:
            break
    return Located(importance, peaks)


def recentred(located: Located, anchor: Anchor) -> Located:
    """In coordinates that suit the highest peak."""
    importance, peaks = located
    spreads = importance.spreads.centred(peaks[0].point)
    other = importance.altered(spreads=spreads)
    starts = [Peak(spreads.same_as(importance.spreads, peak.point), peak.axes) for peak in peaks]
    return Located(other, _distinct([climb(partial(other.peak_density, anchor=anchor), start) for start in starts]))


def _inflated(importance: Importance, density: Callable[[Floats], Floats], base: Peak, least: float) -> Iterator[Peak]:
    steps = np.append(0, INFLATIONS[least <= INFLATIONS])
    for positions in importance.spreads.by_factor.values():
        moves = np.eye(len(base.point))[:, positions, None] * steps
        points = base.point[:, None] + moves.reshape(len(moves), -1)
        logs = density(points)
        if logs.max() > logs[0] + 2:
            yield Peak(points[:, logs.argmax()], base.axes)


def _distinct(peaks: Sequence[Peak]) -> list[Peak]:
    kept: list[Peak] = []
    for peak in sorted((peak for peak in peaks if math.isfinite(peak.height)), key=lambda peak: -peak.log_mass):
        if all(peak.log_mass > other.log_mass - 15 and other.distance(peak.point) > 1.5 for other in kept):
            kept.append(peak)
    if not kept:
        raise unreachable()
    return kept


class Sample(NamedTuple):
    """The last axis of each array is the point. The replicates follow each other."""

    importance: Importance
    proposal: Proposal
    points: Floats
    logs: Floats
    """[node, point]: the log weights."""
    coefficients: Floats


class Table(NamedTuple):
    """The likelihood at a window's knots."""

    logs: Floats
    replicates: Floats
    """[replicate, knot]: each one's estimate, as a multiple of their mean."""
    effective: Floats
    """How many equal weights the sample is worth."""


@dataclass(eq=False)
class Window:
    """It is refined in rounds, each with twice the points of the last and a proposal that is fitted to the last."""

    lower: float
    upper: float
    find: Callable[[Anchor], Located]
    base: Peak
    """The peak where the data put the coefficient."""
    depth: int = 0
    _samples: dict[int, Sample] = field(default_factory=dict)

    def value(self, place: Floats) -> Floats:
        """From -1..1 to the coefficient."""
        return self.lower + (self.upper - self.lower) * (place + 1) / 2

    @property
    def middle(self) -> float:
        """Halfway between its ends."""
        return (self.lower + self.upper) / 2

    @cached_property
    def located(self) -> Located:
        """The peaks at its middle."""
        return self.find(Anchor(self.middle, 1e-4 * (self.upper - self.lower)))

    def beside(self, lower: float, upper: float, depth: int = 0) -> "Window":
        """Another window, whose search starts from this one's peaks."""

        def find(anchor: Anchor) -> Located:
            return locate(self.located.importance, anchor, self.located.peaks, self.base)

        return Window(lower, upper, find, self.base, depth)

    @cached_property
    def halves(self) -> tuple["Window", "Window"]:
        """What takes its place if it is too wide."""
        if self.depth == DEEPEST:
            raise unreachable()
        return self.beside(self.lower, self.middle, self.depth + 1), self.beside(
            self.middle, self.upper, self.depth + 1
        )

    @cached_property
    def _trial(self) -> tuple[int, float, float]:
        """How many nodes the interpolation needs, its error, and by how many SDs the peak moves towards the ends."""
        importance, (peak, *_) = self.located
        places = chebyshev.chebpts1(TRIAL_NODES)
        probes = peak.point[:, None] + np.column_stack([np.zeros(len(peak.point)), peak.axes, -peak.axes])
        up, down = np.split(importance.weigh(probes, self.value(np.array([-1.0, 1.0]))).logs[:, 1:], 2, axis=1)
        shift = np.linalg.norm(up - down, axis=1).max() / 2
        logs = importance.weigh(self._pilot(4), self.value(places), seed=0).logs
        sizes = np.abs(np.linalg.solve(chebyshev.chebvander(places, TRIAL_NODES - 1), logs)).mean(axis=1)
        errors = np.append(np.cumsum(sizes[::-1])[::-1], 0)
        nodes = 1 + int(np.argmax(errors[1:] <= INTERPOLATION_ERROR))
        return nodes, float(errors[nodes]), float(shift)

    def _pilot(self, count: int) -> Floats:
        """A few points around each peak in turn."""
        peaks = self.located.peaks
        noise = special.ndtri(np.random.default_rng(0).random((count, len(peaks[0].point))))
        return np.column_stack([peak.point + peak.axes @ each for peak, each in zip(cycle(peaks), noise)])

    @property
    def is_too_wide(self) -> bool:
        """Whether one set of points can't serve all of it."""
        is_core = self.located.peaks[0] is self.base  # Most ratios lie within it, where they gain from shared points.
        return self._trial[0] > MOST_NODES or not self._trial[2] < (LARGEST_SHIFT_IN_CORE if is_core else LARGEST_SHIFT)

    @property
    def interpolation_error(self) -> float:
        """A bound for the log likelihood anywhere in it."""
        return self._trial[1]

    @cached_property
    def nodes(self) -> Floats:
        """The values of the coefficient at which the weights are computed."""
        return self.value(chebyshev.chebpts1(self._trial[0]))

    def from_nodes(self, places: Floats) -> Floats:
        """The matrix that interpolates from the nodes to these places on -1..1."""
        count = len(self.nodes)
        at_nodes = chebyshev.chebvander(chebyshev.chebpts1(count), count - 1)
        return np.asarray(chebyshev.chebvander(places, count - 1) @ np.linalg.inv(at_nodes))

    @cached_property
    def importance(self) -> Importance:
        """That of the first round."""
        return self.located.importance.with_best_rule(self._pilot(PILOT_POINTS), self.middle, len(self.nodes))

    def seconds(self, rounds: int) -> float:
        """Roughly what the round after so many costs."""
        return self.importance.seconds(len(self.nodes)) * REPLICATES * (FIRST_SIZE << rounds)

    @property
    def most_rounds(self) -> int:
        """After these the effort is given up."""
        return 1 + int(math.log2(np.clip(LONGEST_SECONDS / self.seconds(0), 4, LARGEST_SIZE / FIRST_SIZE)))

    def samples(self, rounds: int) -> list[Sample]:
        """Those of the first so many rounds."""
        for done in range(len(self._samples), rounds):
            if done:
                importance, proposal = self._improved(self._samples[done - 1])
            else:
                importance = self.importance
                proposal = Proposal.around(self.located.peaks, len(importance.spreads.positives))
            points, log_proposal = proposal.draw(FIRST_SIZE << done, done)
            logs, coefficients, _ = importance.weigh(points, self.nodes, done)
            self._samples[done] = Sample(importance, proposal, points, logs - log_proposal, coefficients)
        return [self._samples[done] for done in range(rounds)]

    def _improved(self, last: Sample) -> tuple[Importance, Proposal]:
        """For the next round. Very uneven weights may be the fault of the rule, where the SDs are far from the peak."""
        weights = special.softmax(self.from_nodes(np.array([-0.8, -0.3, 0.3, 0.8])) @ _finite(last.logs), axis=1)
        importance, mean = last.importance, weights.mean(axis=0)
        if len(mean) * (mean @ mean) > UNEVEN:
            heaviest = last.points[:, np.argsort(-mean)[:PILOT_POINTS]]
            other = importance.with_best_rule(heaviest, self.middle, len(self.nodes))
            if importance.rule.size < other.rule.size <= MOST_RULE_GROWTH * self.importance.rule.size:
                importance = other
        # One stray weight must not decide the next proposal.
        tempered = np.minimum(weights, 0.5 / math.sqrt(len(mean))).mean(axis=0)
        return importance, last.proposal.refitted(last.points, tempered / tempered.sum())

    def weights(self, logs: Sequence[Floats], places: Floats) -> tuple[Floats, Floats]:
        """From the log weights of some rounds: the log likelihood at each place, and [place, point] its shares.

        Later rounds count for more than their size, since their proposals and their lattices are better.
        """
        sizes = np.array([each.shape[1] for each in logs], dtype=float)
        log_shares = np.log(np.sqrt(sizes) / (sizes**1.5).sum())
        weights = self.from_nodes(places) @ _finite(np.hstack([a + b for a, b in zip(logs, log_shares, strict=True)]))
        top = weights.max(axis=1, keepdims=True)
        weights -= top
        totals = np.exp(np.maximum(weights, -200, out=weights), out=weights).sum(axis=1, keepdims=True)
        weights /= totals
        return (top + np.log(totals))[:, 0], weights

    def table(self, logs: Sequence[Floats]) -> Table:
        """From the log weights of some rounds."""
        totals, weights = self.weights(logs, KNOTS)
        parts = np.split(weights, np.cumsum([each.shape[1] for each in logs])[:-1], axis=1)
        replicates = np.sum([part.reshape(len(KNOTS), REPLICATES, -1).sum(axis=2) for part in parts], axis=0)
        return Table(totals, REPLICATES * replicates.T, 1 / np.einsum("kp,kp->k", weights, weights))


def _finite(logs: Floats) -> Floats:
    """A point that failed gets a weight of next to nothing, which can be interpolated."""
    is_good = np.isfinite(logs).all(axis=0)
    if not is_good.any():
        raise unreachable()
    return np.where(is_good, logs, logs[:, is_good].max(axis=1, keepdims=True) - 1e4)
