"""The marginal likelihood of each model in a design, against that of an intercept alone."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.linear.conditional import Conditional
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.on_lattice import MOST_ERROR, OnLattice
from prereg.evidence.linear.submodel import Scales, Submodel, log_prior
from prereg.evidence.linear.terms import Term
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.integral import Integral
from prereg.evidence.numerics.orthant import log_t_cdf
from prereg.evidence.numerics.trapezoid import integrate_on_grid

MOST_FINE_ERROR = 1e-6
FINE_TOLERANCE = 3e-7
"""The error allowed in one model, so that a ratio of two stays within `MOST_FINE_ERROR`."""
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
        self._lattices: dict[object, OnLattice] = {}
        self._ratios: dict[object, Integral | None] = {}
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
                found = self.on_lattice(model, constraint).integrate(scales) or self._exactly.of(
                    self._exactly.model(model.terms), scales, constraint, fine=False
                )
            self._found[key] = Integral(found.log, found.error + self.design.rounding)
        return self._found[key]

    def against(
        self, model: Submodel, rivals: "Marginals", rival: Submodel, scales: Scales, constraint: Constraint | None
    ) -> Integral:
        """The Bayes factor of a model over a smaller one, which belongs to `rivals`."""
        fine = is_fine(model)
        if self.design.is_costly and rival.design.random and not fine:
            if (key := (model, rival, scales, constraint)) not in self._ratios:
                self._ratios[key] = self.on_lattice(model, constraint).over(rivals.on_lattice(rival), scales)
            if found := self._ratios[key]:
                return found
        return ratio(self.of(model, scales, constraint, fine=fine), rivals.of(rival, scales, fine=fine), fine=fine)

    def roughly_of(
        self, alike: Design, model: Submodel, scales: Scales, constraint: Constraint | None = None
    ) -> Integral | None:
        """The same model's log marginal likelihood on nearly the same data; `None` if that needs a fit of its own."""
        other = Submodel(alike.without_stand_in(), model.terms)
        given = Conditional(other, scales, constraint.on(other) if constraint else None)
        return self.on_lattice(model, constraint).roughly(given)

    def on_lattice(self, model: Submodel, constraint: Constraint | None = None) -> OnLattice:
        """What samples a model's integral, with the proposals that it has fitted."""
        if (model, constraint) not in self._lattices:
            self._lattices[model, constraint] = OnLattice(model, constraint.on(model) if constraint else None)
        return self._lattices[model, constraint]

    @cached_property
    def _exactly(self) -> "Marginals":
        return Marginals(self.design.without_stand_in())


def is_fine(model: Submodel, constraint: Constraint | None = None) -> bool:
    """Whether the integral has at most two dimensions. One constraint adds none."""
    return model.dimensions <= 2 and (constraint is None or len(constraint.weights) == 1)


def ratio(over: Integral, under: Integral, *, fine: bool) -> Integral:
    """The Bayes factor of two marginal likelihoods. It is refused if its error is above the promised bound."""
    found = Integral(over.log - under.log, over.error + under.error if fine else math.hypot(over.error, under.error))
    if not found.error <= max(MOST_FINE_ERROR if fine else MOST_ERROR, 1e-9 * abs(found.log)):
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
