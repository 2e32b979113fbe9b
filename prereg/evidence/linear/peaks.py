"""Divides an integrand among its peaks.

With crossed random factors, an effect that the model lacks can be absorbed by the terms of either factor. Confounded
terms compete likewise. Each way is a peak of its own, and no slice through one leads to another. So they are searched
for, and each gets its own proposal.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.evidence.linear.conditional import Conditional
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.cubature import LogIntegrand, Sampling, glance
from prereg.evidence.numerics.integral import log_sum
from prereg.evidence.numerics.proposal import LogDensity, Proposal, fit_proposal, layered_proposal, rough_climb

NEGLIGIBLE = 15
MOST_PEAKS = 16
LAYERS, BENT_LAYERS = 7, 19
EVEN_ENOUGH = 0.2


@dataclass(frozen=True, eq=False)
class Piece:
    """The integrand times a smooth share, which is near 1 about one peak. The shares of all pieces add up to 1."""

    given: Conditional
    start: Floats
    planes: Floats | None = None
    """The shares are a softmax of these linear functions, of which this piece's is the first."""

    @cached_property
    def proposal(self) -> Proposal:
        """Fitted about this piece's peak."""
        return fit_proposal(self._log_guide, self.start)

    @cached_property
    def layered(self) -> Proposal:
        """A closer one, which costs several times as much to fit.

        All variances depend on the precision. But where two rivals make a bent ridge, the wider one matters more.
        """
        if len(self.start) == 1:
            return self.proposal
        usual = layered_proposal(self._log_guide, self.proposal, 0, LAYERS)
        if self._unevenness(usual) < EVEN_ENOUGH:
            return usual
        widest = 1 + np.argsort(np.linalg.norm(self.proposal.axes[1:], axis=1))[-2:]
        bent = (layered_proposal(self._log_guide, self.proposal, axis, BENT_LAYERS) for axis in widest)
        return min((usual, *bent), key=lambda each: self._unevenness(each) + self._unevenness(each.flattened))

    def _unevenness(self, proposal: Proposal) -> float:
        """The SD of its importance weights, over their mean."""
        return float(glance(lambda points, _: self._log_guide(points)[:, None], Sampling(proposal)).excess.std())

    @cached_property
    def correction(self) -> tuple[LogDensity, float] | None:
        """What a stand-in's log likelihood lacks here, and the error that is left; `None` if that is too large."""
        if (stand_in := self.given.model.design.stand_in) is None:
            return lambda points: np.zeros(points.shape[1]), 0.0
        return stand_in.correction(self.proposal, self.given.precision, self.given.model.basis)

    def of(self, given: Conditional) -> LogIntegrand:
        """This piece of an integrand like its own."""
        return lambda points, uniforms: given.log_integrand(points, uniforms) + self.log_share(points)[:, None]

    def _log_guide(self, points: Floats) -> Floats:
        return self.given.log_guide(points) + self.log_share(points)

    def log_share(self, points: Floats) -> Floats:
        """The log of this piece's share of the integrand at each point."""
        if self.planes is None:
            return np.zeros(points.shape[1])
        logits = self.planes[:, :-1] @ points + self.planes[:, -1:]
        return np.asarray(logits[0] - log_sum(logits, axis=0))


def find_pieces(given: Conditional) -> list[Piece]:
    """One piece for each peak of the integrand that is not negligible."""
    whole = Piece(given, given.start)
    if len(set(given.rivalries)) < 2 and not given.held_scales:
        return [whole]
    peaks, heights = _peaks(given, whole.proposal)
    if len(peaks) == 1 and np.array_equal(peaks[0], whole.proposal.centre):
        return [whole]
    slopes = peaks @ np.linalg.inv(whole.proposal.axes @ whole.proposal.axes.T)
    planes = np.column_stack([slopes, heights - (slopes * peaks).sum(axis=1) / 2])
    return [Piece(given, peak, np.roll(planes, -at, axis=0)) for at, peak in enumerate(peaks)]


def _peaks(given: Conditional, first: Proposal) -> tuple[Floats, Floats]:
    peaks, heights = [first.centre], [float(given.log_guide(first.centre[:, None])[0])]
    for peak in peaks:  # The list grows as more are found.
        for line in (*_swaps(given, peak), *_into_noise(given, peak)):
            logs = given.log_guide(line)
            if not logs.argmax() or logs.max() < max(heights) - 2 * NEGLIGIBLE:
                continue
            found = rough_climb(given.log_guide, line[:, logs.argmax()])[0]
            height = float(given.log_guide(found[:, None])[0])
            distances = np.linalg.norm(np.linalg.solve(first.axes, (np.array(peaks) - found).T), axis=0)
            if distances.min() > 2 and height > max(heights) - NEGLIGIBLE and len(peaks) < MOST_PEAKS:
                peaks.append(found)
                heights.append(height)
    kept = np.array(heights) > max(heights) - NEGLIGIBLE
    return np.array(peaks)[kept], np.array(heights)[kept]


def _swaps(given: Conditional, peak: Floats) -> Iterator[Floats]:
    """A term that is larger than its own levels call for goes back to its own size, and another grows instead."""
    factors = np.array(given.rivalries)
    for term in 1 + np.flatnonzero(peak[1:] - given.start[1:] > 0.4):
        for other in 1 + np.flatnonzero(factors != factors[term - 1]):
            line = np.repeat(peak[:, None], 25, axis=1)
            line[term], line[other] = given.start[term], np.linspace(peak[other], max(peak[other], peak[term]) + 4, 25)
            yield line


def _into_noise(given: Conditional, peak: Floats) -> Iterator[Floats]:
    """A held term changes between the size of its prior and that of its estimate, and the noise takes up the change."""
    random = len(given.model.design.random)
    for term, scale in enumerate(given.held_scales, start=1 + random):
        for size in (size for size in (scale, given.start[term]) if abs(size - peak[term]) > 3):
            line = np.repeat(peak[:, None], 25, axis=1)
            line[: 1 + random] += np.linspace(peak[0], -1 if size < peak[term] else given.start[0], 25) - peak[0]
            line[term] = size
            yield line
