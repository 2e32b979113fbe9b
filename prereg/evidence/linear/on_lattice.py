"""A model's marginal likelihood by importance sampling, where its integral has more than two dimensions.

The scales of the fixed terms barely move the random terms. So where those are costly to integrate out, priors borrow
each other's proposals, and with them the points at which that work has been done.
"""

import math
from dataclasses import replace

import numpy as np

from prereg.evidence.linear.conditional import Conditional
from prereg.evidence.linear.peaks import Piece, find_pieces
from prereg.evidence.linear.submodel import Scales, Submodel
from prereg.evidence.numerics import cubature
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.cubature import LogIntegrand, Sampling
from prereg.evidence.numerics.integral import Integral, log_sum, total
from prereg.evidence.numerics.proposal import Proposal

MOST_ERROR = 1e-3
TOLERANCE, ROUGH_TOLERANCE = 6.5e-4, 0.035
"""The errors allowed in one model, so that a ratio of two stays within `MOST_ERROR`, or within 0.05."""
USUAL = Scales(0.5, 1, math.sqrt(2) / 4)
OWN_STEP, BORROWED_STEP, LARGEST_SHARED = 4.0, 900.0, 16.0
COSTLY_REPEATS, PAIRED_REPEATS = 64, 2
MOST_SLACK = 50


class OnLattice:
    """One model under any scales. With `constraints`, as in `Conditional`, its prior is cut."""

    def __init__(self, model: Submodel, constraints: Floats | None) -> None:
        self.model, self._constraints = model, constraints
        self._pieces: dict[bytes, list[Piece]] = {}

    def given(self, scales: Scales) -> Conditional:
        """The integrand."""
        return Conditional(self.model, scales, self._constraints)

    def pieces(self, given: Conditional) -> list[Piece]:
        """A proposal for each of its peaks. In a costly design they are those of nearly the same scales."""
        if self.model.design.is_costly:
            return self._pieces_at(_rounded(given.scales, OWN_STEP))
        return self._pieces_at(given.scales, given)

    def borrowed(self, given: Conditional) -> list[Piece]:
        """Those of the usual scales, unless far smaller ones make a new peak, where a random term absorbs an effect."""
        rounded, usual = _rounded(given.scales, BORROWED_STEP), _rounded(given.scales, math.inf)
        if rounded != usual and len(found := self._pieces_at(usual)) == 1 and found[0].proposal.covers(given.log_guide):
            return found
        return self._pieces_at(rounded)

    def _pieces_at(self, scales: Scales, given: Conditional | None = None) -> list[Piece]:
        if (key := self.model.log_scales(scales).tobytes()) not in self._pieces:
            self._pieces[key] = find_pieces(given or self.given(scales))
        return self._pieces[key]

    def integrate(self, scales: Scales) -> Integral | None:
        """`None` if the design's stand-in is not accurate enough."""
        given, found = self.given(scales), None
        if self.model.design.is_costly and (piece := _alone(self.borrowed(given))):
            found = _of_piece(given, piece, 1, insist=False)
        if found is None:
            if not all(piece.correction for piece in self.pieces(given)):
                return None
            parts = (_of_piece(given, *each, insist=True) for each in _with_slack(given, self.pieces(given)))
            found = total([part for part in parts if part])
        return Integral(found.log, found.error + given.error)

    def over(self, rival: "OnLattice", scales: Scales) -> Integral | None:
        """The Bayes factor, from far fewer points than either integral needs; `None` unless the two err alike."""
        own, other = self.given(scales), rival.given(scales)
        for pieces_of in (OnLattice.borrowed, OnLattice.pieces):
            if not ((first := _alone(pieces_of(self, own))) and (second := _alone(pieces_of(rival, other)))):
                break
            besides = math.hypot(_besides_sampling(own, first), _besides_sampling(other, second))
            pair = (
                (_corrected(given, piece), _sampling(given, piece.proposal, PAIRED_REPEATS))
                for given, piece in ((own, first), (other, second))
            )
            if found := cubature.integrate_ratio(pair, MOST_ERROR - besides):
                return Integral(found.log, found.error + besides)
        return None

    def roughly(self, alike: Conditional) -> Integral | None:
        """The same model on nearly the same data, from the proposals for these; `None` if they don't serve."""
        parts, pieces = [], self._pieces_at(_rounded(alike.scales, BORROWED_STEP))
        if alike.rivalries != pieces[0].given.rivalries:
            return None
        for piece, slack in _with_slack(pieces[0].given, pieces):
            sampling, tolerance = _sampling(alike, piece.layered, 1), ROUGH_TOLERANCE * slack
            if not (part := cubature.integrate_closely(piece.of(alike), sampling, tolerance, cubature.ROUGH)):
                return None
            parts.append(part)
        return total(parts)


def _rounded(scales: Scales, step: float) -> Scales:
    """With those of the fixed terms at the usual ones times a power of `step`."""

    def rounded(scale: float, usual: float) -> float:
        return usual * step ** round(math.log(min(scale / usual, LARGEST_SHARED), step))

    fixed, continuous = rounded(scales.fixed, USUAL.fixed), rounded(scales.continuous, USUAL.continuous)
    return scales._replace(fixed=fixed, continuous=continuous)


def _alone(pieces: list[Piece]) -> Piece | None:
    """The only piece, if it can be used."""
    return pieces[0] if len(pieces) == 1 and pieces[0].correction else None


def _of_piece(given: Conditional, piece: Piece, slack: float, *, insist: bool) -> Integral | None:
    """Tries ever costlier proposals. Unless it is to `insist`, it gives up before the last."""
    assert piece.correction
    design, log_integrand, left = given.model.design, _corrected(given, piece), piece.correction[1]
    sampling = _sampling(given, piece.proposal, COSTLY_REPEATS if design.is_costly else 1)
    tolerance = max(TOLERANCE - given.error, design.rounding) * slack - left
    found = cubature.integrate_closely(log_integrand, sampling, tolerance, cubature.PLAIN)
    if not found:
        sampling = replace(sampling, proposal=piece.layered)
        found = cubature.integrate_closely(log_integrand, sampling, tolerance, cubature.LAYERED)
    if insist and not found:
        found = cubature.integrate_broadly(log_integrand, sampling, tolerance)
    return found and Integral(found.log, found.error + left)


def _corrected(given: Conditional, piece: Piece) -> LogIntegrand:
    """A piece of the integrand, with what the design's stand-in lacks."""
    assert piece.correction
    uncorrected, lacking = piece.of(given), piece.correction[0]
    return lambda points, uniforms: uncorrected(points, uniforms) + lacking(points)[:, None]


def _besides_sampling(given: Conditional, piece: Piece) -> float:
    assert piece.correction
    return given.error + given.model.design.rounding + piece.correction[1]


def _sampling(given: Conditional, proposal: Proposal, repeats: int) -> Sampling:
    draws = 0 if given.is_exact else given.draws
    return Sampling(proposal, draws, repeats if draws else 1)


def _with_slack(given: Conditional, pieces: list[Piece]) -> list[tuple[Piece, float]]:
    """By how much each piece's relative error may exceed that of the whole: the less it holds, the more."""
    if len(pieces) == 1:
        return [(pieces[0], 1)]
    logs = np.array([cubature.glance(piece.of(given), _sampling(given, piece.proposal, 1)).log for piece in pieces])
    roots = np.exp((logs - log_sum(logs)) / 2)
    return list(zip(pieces, 1 / np.maximum(roots * roots.sum(), 1 / MOST_SLACK), strict=True))
