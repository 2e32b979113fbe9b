"""The marginal likelihood of each model in a design, against that of an intercept alone."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.linear.conditional import Conditional
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.peaks import Piece, find_pieces
from prereg.evidence.linear.submodel import Scales, Submodel, log_prior
from prereg.evidence.linear.terms import Term
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.cubature import LAYERED, PLAIN, Sampling, integrate_broadly, integrate_closely
from prereg.evidence.numerics.integral import Integral, total
from prereg.evidence.numerics.orthant import log_t_cdf
from prereg.evidence.numerics.trapezoid import integrate_on_grid

MOST_FINE_ERROR, MOST_COARSE_ERROR = 1e-6, 1e-3
# The error allowed in one model, so that a ratio of two stays within those.
FINE_TOLERANCE, COARSE_TOLERANCE = 3e-7, 6.5e-4
USUAL = Scales(0.5, 1, math.sqrt(2) / 4)
COSTLY_REPEATS = 64
RUNG = 4.0
TAIL = 26


@dataclass(frozen=True)
class Constraint:
    """Weighted sums of one term's columns, which must all be positive."""

    term: Term
    weights: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, term: Term, weights: Floats) -> "Constraint":
        """From a matrix with a row for each sum."""
        return cls(term, tuple(map(tuple, weights.tolist())))

    def on(self, model: Submodel) -> Floats:
        """The weights on a model's own coefficients."""
        return model.own_weights(self.term, np.array(self.weights))


class Marginals:
    """The marginal likelihoods of one design's models. They are cached, and never depend on what was asked before."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._models: dict[frozenset[Term], Submodel] = {}
        self._pieces: dict[object, list[Piece]] = {}
        self._found: dict[object, Integral] = {}

    def model(self, fixed: Collection[Term]) -> Submodel:
        """The model with all random terms and these fixed ones."""
        if (key := frozenset(fixed)) not in self._models:
            self._models[key] = Submodel(self.design, key)
        return self._models[key]

    def of(self, model: Submodel, scales: Scales, constraint: Constraint | None = None, *, fine: bool) -> Integral:
        """A model's log marginal likelihood. A constraint cuts the prior without renormalising it."""
        key = model, model.log_scales(scales).tobytes(), constraint, fine
        if key not in self._found:
            if not model.dimensions:
                found = Integral(0.0, 0.0)
            elif fine or (model.dimensions == 1 and is_fine(model, constraint)):
                found = _on_grid(model, scales, constraint)
            else:
                found = self._on_lattice(model, scales, constraint)
            self._found[key] = Integral(found.log, found.error + self.design.rounding)
        return self._found[key]

    def _on_lattice(self, model: Submodel, scales: Scales, constraint: Constraint | None) -> Integral:
        given, found = conditional(model, scales, constraint), None
        usual = scales._replace(fixed=USUAL.fixed, continuous=USUAL.continuous)
        if self.design.is_costly and _is_near(scales, usual):
            # The scales of the fixed terms barely move the random terms, so the usual scales' points may serve.
            first, *more = self.pieces(model, usual, constraint)
            found = None if more or not first.correction else self._of_piece(given, first, insist=False)
        if found is None:
            pieces = self.pieces(model, scales, constraint, given)
            if not all(piece.correction for piece in pieces):
                return self._exactly.of(self._exactly.model(model.terms), scales, constraint, fine=False)
            found = total([part for piece in pieces if (part := self._of_piece(given, piece, insist=True))])
        return Integral(found.log, found.error + given.error)

    @cached_property
    def _exactly(self) -> "Marginals":
        return Marginals(self.design.without_stand_in())

    def _of_piece(self, given: Conditional, piece: Piece, *, insist: bool) -> Integral | None:
        """Tries ever costlier proposals. Unless it is to `insist`, it gives up before the last."""
        assert piece.correction
        corrected, left = piece.correction

        def log_integrand(points: Floats, uniforms: Floats) -> Floats:
            return given.log_integrand(points, uniforms) + (piece.log_share(points) + corrected(points))[:, None]

        draws = 0 if given.is_exact else given.draws
        sampling = Sampling(piece.proposal, draws, COSTLY_REPEATS if draws and self.design.is_costly else 1)
        tolerance = max(COARSE_TOLERANCE - given.error, self.design.rounding)
        tolerance = tolerance * min(max(1, 1e-3 / piece.rough_share), 50) - left
        found = integrate_closely(log_integrand, sampling, tolerance, PLAIN)
        found = found or integrate_closely(log_integrand, replace(sampling, proposal=piece.layered), tolerance, LAYERED)
        if insist and not found:
            found = integrate_broadly(log_integrand, sampling, tolerance)
        return found and Integral(found.log, found.error + left)

    def pieces(
        self, model: Submodel, scales: Scales, constraint: Constraint | None = None, given: Conditional | None = None
    ) -> list[Piece]:
        """A proposal for each peak of the integrand. In a costly design, similar scales share their proposals."""
        if self.design.is_costly:
            fixed, continuous = _rung(scales.fixed, USUAL.fixed), _rung(scales.continuous, USUAL.continuous)
            scales, given = scales._replace(fixed=fixed, continuous=continuous), None
        if (key := (model, model.log_scales(scales).tobytes(), constraint)) not in self._pieces:
            self._pieces[key] = find_pieces(given or conditional(model, scales, constraint))
        return self._pieces[key]


def _rung(scale: float, usual: float) -> float:
    return usual * RUNG ** round(math.log(scale / usual, RUNG))


def _is_near(scales: Scales, usual: Scales) -> bool:
    """A far smaller scale could make new peaks, where a random term absorbs an effect."""
    return scales.fixed > usual.fixed / 30 and scales.continuous > usual.continuous / 30


def conditional(model: Submodel, scales: Scales, constraint: Constraint | None = None) -> Conditional:
    """The model's integrand, cut to the constraint."""
    return Conditional(model, scales, constraint.on(model) if constraint else None)


def is_fine(model: Submodel, constraint: Constraint | None = None) -> bool:
    """Whether the integral has at most two dimensions. One constraint adds none."""
    return model.dimensions <= 2 and (constraint is None or len(constraint.weights) == 1)


def ratio(over: Integral, under: Integral, *, fine: bool) -> Integral:
    """The Bayes factor of two marginal likelihoods. It is refused if its error is above the promised bound."""
    found = Integral(over.log - under.log, over.error + under.error if fine else math.hypot(over.error, under.error))
    if not found.error <= max(MOST_FINE_ERROR if fine else MOST_COARSE_ERROR, 1e-9 * abs(found.log)):
        cause = "The model fits so nearly exactly that rounding would spoil the Bayes factor."
        raise NumericalError.of(cause, "Check that no term was made from the outcome.")
    return found


def _on_grid(model: Submodel, scales: Scales, constraint: Constraint | None) -> Integral:
    design, log_scales, split = model.design, model.log_scales(scales), len(model.design.random)
    df = design.rows - 1

    def log_density(axes: list[Floats]) -> Floats:
        log_det, products = model.products(_mesh(axes[:split]))
        log_g = _mesh(axes[split:])[:, None, :]
        fixed_log_det, squares = model.eliminate(products, log_g)
        unexplained = np.maximum(squares, design.residual / 2) / design.squares
        logs = -(log_det[:, None] + fixed_log_det + df * np.log(unexplained)) / 2
        if constraint:
            means, variances = model.posterior(products, log_g, constraint.on(model), jointly=False)
            logs += log_t_cdf(means[..., 0] / np.sqrt(variances[..., 0] * squares / df), df)
        priors = map(log_prior, np.ix_(*axes), log_scales)
        return np.asarray(logs.reshape([len(axis) for axis in axes]) + sum(priors))

    # A constraint that the data go against pulls g down, but no further than the prior's cliff allows.
    lowest = log_scales - 5 - np.log1p(model.columns + (math.sqrt(df * design.squares) if constraint else 0))
    highest = np.maximum(log_scales, math.log(design.squares / design.residual)) + TAIL
    return integrate_on_grid(log_density, np.column_stack([lowest, highest]), max(FINE_TOLERANCE, design.rounding))


def _mesh(axes: list[Floats]) -> Floats:
    return np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1) if axes else np.empty((0, 1))
