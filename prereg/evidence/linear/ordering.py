"""An order of a factor's means, under the g prior cut to that order."""

import math
from collections.abc import Sequence

import numpy as np

from prereg.errors import InputError, NotComputableError, suggest
from prereg.evidence.linear.comparison import scales_of
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.estimates import estimate_effects
from prereg.evidence.linear.inputs import Data, Terms, read_columns, read_terms
from prereg.evidence.linear.marginal import Constraint, Marginals, is_fine, ratio
from prereg.evidence.linear.order_syntax import Order
from prereg.evidence.linear.submodel import Scales
from prereg.evidence.linear.terms import Factor, Term, contrasts
from prereg.evidence.many_parameters import weigh_singly
from prereg.evidence.numerics.arrays import Ints
from prereg.evidence.numerics.integral import Integral, total
from prereg.evidence.numerics.mixture import Effect
from prereg.evidence.priors import G, Prior
from prereg.evidence.result import BayesFactor
from prereg.evidence.statistic import Statistic

RIVALS = ("equal", "unconstrained")


class Ordering(Statistic):
    """An `order` such as "a = b > c", against all means being `equal` or against their being `unconstrained`."""

    def __init__(
        self,
        data: Data,
        outcome: str,
        group: str,
        order: str,
        against: str = "equal",
        nuisance: Terms = (),
        random: Terms = (),
    ) -> None:
        if against not in RIVALS:
            raise InputError.of(f"An order can't be tested against {against!r:.40}.", suggest(str(against), RIVALS))
        self.order, self.against = Order.parse(order), against
        (self._group,), self._nuisance, random_terms = read_terms([(group,)], nuisance, random)
        values, variables = read_columns(data, outcome, (self._group, *self._nuisance), random_terms)
        factor, others = variables[group], (*self._nuisance, *random_terms)
        if not isinstance(factor, Factor) or factor.random:
            raise InputError.of(f"{group} must be a fixed factor.", "Give its levels as labels.")
        places = _places(factor.as_observed(), group, self.order)
        variables[group] = Factor(places, self.order.levels)
        self._free = self._ordered = Marginals(Design(values, variables, (*others, self._group), outcome))
        self._term = self._group
        if len(self.order.blocks) < len(self.order.levels):
            # Levels that are equal become one. Random slopes and interactions keep them apart.
            self._term = (f"{group}, as ordered",)
            merged = np.repeat(np.arange(len(self.order.blocks)), [len(block) for block in self.order.blocks])
            variables[self._term[0]] = Factor(merged[places], tuple(map(" = ".join, self.order.blocks)))
            self._ordered = Marginals(Design(values, variables, (*others, self._term), outcome))

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        if direction is not None:
            raise InputError.of("An order is its own direction.", "Leave the direction out.")
        return weigh_singly(lambda *scales: self._weigh(Scales(*scales), self.against), G, h1, h0, direction)

    def against_each(self, prior: Prior) -> dict[str, float]:
        """The log Bayes factor of the order against each rival."""
        return {rival: self._weigh(scales_of(prior), rival).log for rival in RIVALS}

    def effects(self, prior: Prior) -> dict[Term, list[Effect]]:
        """In the model without any constraint."""
        found = estimate_effects(self._free, scales_of(prior))
        return {self._group: found[self._group]} | found

    def _weigh(self, scales: Scales, against: str) -> Integral:
        model, constraints = self._ordered.model(self._ordered.design.fixed), self._constraints()
        fine = is_fine(model, constraints[0])
        log, error = total([self._ordered.of(model, scales, each, fine=fine) for each in constraints])
        # The prior is the same for every arrangement of the levels, so each chain has an equal share of it.
        share = len(self.order.chains) / math.factorial(len(self.order.blocks)) if self.order.chains else 1
        rival = self._free.model(self._nuisance if against == "equal" else self._free.design.fixed)
        return ratio(Integral(log - math.log(share), error), self._free.of(rival, scales, fine=fine), fine=fine)

    def _constraints(self) -> Sequence[Constraint | None]:
        coding = contrasts(len(self.order.blocks))
        steps = (-np.diff(coding[list(chain)], axis=0) for chain in self.order.chains)
        return [Constraint.of(self._term, weights) for weights in steps] or [None]

    def __repr__(self) -> str:
        return f"Ordering({' | '.join(self.order.levels)} against {self.against}, rows={self._free.design.rows})"


def _places(factor: Factor, name: str, order: Order) -> Ints:
    for level in factor.levels:
        if level not in order.levels:
            raise InputError.of(f"The order does not name the level {level} of {name}.", "Name it, or drop its rows.")
    for level in order.levels:
        if level not in factor.levels:
            raise NotComputableError.of(f"The order has an empty cell: no row has {name} = {level}.", "Collect more.")
    return np.array([order.levels.index(level) for level in factor.levels], dtype=np.intp)[factor.codes]
