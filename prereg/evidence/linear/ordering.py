"""An order of a factor's means, under the g prior cut to that order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prereg.errors import InputError, NotComputableError
from prereg.evidence.linear.comparison import scales_of, weigh_under_g
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.estimates import estimate_effects
from prereg.evidence.linear.inputs import Data, Terms, read_columns, read_terms
from prereg.evidence.linear.marginal import Constraint, Marginals, is_fine, ratio
from prereg.evidence.linear.order_syntax import Order, read_orders, spell
from prereg.evidence.linear.submodel import Scales, Submodel
from prereg.evidence.linear.terms import Factor, Term, contrasts
from prereg.evidence.linear.unequal_variances import contrasts_of, design_of
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.numerics.integral import Integral, total
from prereg.evidence.numerics.mixture import Effect
from prereg.evidence.priors import Prior
from prereg.evidence.result import BayesFactor, Observed
from prereg.evidence.statistic import Statistic


@dataclass(frozen=True, eq=False)
class _Constrained:
    """A model of the means, in the regions that its inequalities allow, which have this `share` of its prior."""

    marginals: Marginals
    model: Submodel
    regions: Sequence[Constraint | None] = (None,)
    share: float = 1

    def marginal(self, scales: Scales, *, fine: bool) -> Integral:
        log, error = total([self.marginals.of(self.model, scales, each, fine=fine) for each in self.regions])
        return Integral(log - math.log(self.share), error)


class Ordering(Statistic):
    """An `order` such as "a = b > c", or a list of them, against `equal` means, `unconstrained` ones, or another order.

    An order can beat equal means although it is plainly false. So where the data favour no constraint over the order,
    the Bayes factor is that against no constraint, unless `contradicted` is "ignored". `variances` is as in
    `ModelComparison`.
    """

    def __init__(
        self,
        data: Data,
        outcome: str,
        group: str,
        order: str | Sequence[str],
        against: str | Sequence[str] = "equal",
        nuisance: Terms = (),
        random: Terms = (),
        contradicted: str = "decides",
        variances: str = "equal",
    ) -> None:
        order, against = (each if isinstance(each, str) else tuple(each) for each in (order, against))
        self.levels, self.order, rival = read_orders(order, against)
        self.against, self._heeds_contradiction = spell(against), against == "equal" and contradicted != "ignored"
        (self._group,), nuisance_terms, random_terms = read_terms([(group,)], nuisance, random)
        values, variables = read_columns(data, outcome, (self._group, *nuisance_terms), random_terms)
        factor, others = variables[group], (*nuisance_terms, *random_terms)
        if not isinstance(factor, Factor) or factor.random:
            raise InputError.of(f"{group} must be a fixed factor.", "Give its levels as labels.")
        places = _places(factor.as_observed(), group, self.levels)
        variables[group] = Factor(places, self.levels)
        design, self.groups = design_of(values, variables, (*others, self._group), outcome, [self._group], variances)
        self._free = free = Marginals(design)
        weights = self.groups.precisions if self.groups else None

        def constrained(order: Order) -> _Constrained:
            marginals, term = free, self._group
            if len(order.blocks) < len(self.levels):
                # Levels that are equal become one. Random slopes and interactions keep them apart.
                term = (f"{group}, as ordered",)
                block = {level: position for position, own in enumerate(order.blocks) for level in own}
                merged = Factor(np.array([*map(block.get, self.levels)])[places], tuple(map(" = ".join, order.blocks)))
                marginals = Marginals(Design(values, {**variables, term[0]: merged}, (*others, term), outcome, weights))
            regions = [_constraint(term, contrasts(len(order.blocks)), pairs) for pairs in order.regions]
            # The prior is the same for every arrangement of the blocks.
            return _Constrained(marginals, marginals.model(marginals.design.fixed), regions, order.share)

        self._ordered = constrained(self.order)
        self._rivals = {self.against: constrained(rival)} if rival else {}
        self._rivals["equal"] = _Constrained(free, free.model(nuisance_terms))
        self._rivals["unconstrained"] = _Constrained(free, free.model(free.design.fixed))

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        if direction is not None:
            raise InputError.of("An order is its own direction.", "Leave the direction out.")

        def weigh(scales: Scales) -> Integral:
            is_refuted = self._heeds_contradiction and self._beats_only_equality(scales)
            return self._weigh(scales, "unconstrained" if is_refuted else self.against)

        return weigh_under_g(weigh, h1, h0, direction)

    def against_each(self, prior: Prior) -> dict[str, float]:
        """The log Bayes factor of the order against each rival."""
        return {rival: self._weigh(scales_of(prior), rival).log for rival in self._rivals}

    def effects(self, prior: Prior) -> dict[Term, list[Effect]]:
        """In the model without any constraint."""
        found = estimate_effects(self._free, scales_of(prior))
        return {self._group: found[self._group]} | found

    def observed(self, level: float = 0.95) -> Observed:
        """The mean of the levels that the order puts highest, minus that of those which it puts lowest."""
        heights = np.array([*map(self.order.heights().get, self.levels)])
        top, bottom = heights == heights.max(), heights == heights.min()
        design, weights = self._free.design, (top / top.sum() - bottom / bottom.sum()) @ contrasts(len(self.levels))
        found = contrasts_of(self._free.model(design.fixed), design.on_columns(self._group, weights[None]), self.groups)
        name = " − ".join(", ".join(np.array(self.levels)[end]) for end in (top, bottom))
        return found.observed(level, name)

    def _beats_only_equality(self, scales: Scales) -> bool:
        return self._weigh(scales, "equal").log > 0 > self._weigh(scales, "unconstrained").log

    def _weigh(self, scales: Scales, against: str) -> Integral:
        own, rival = self._ordered, self._rivals[against]
        fine = all(is_fine(each.model, each.regions[0]) for each in (own, rival))
        return ratio(own.marginal(scales, fine=fine), rival.marginal(scales, fine=fine), fine=fine)

    def __repr__(self) -> str:
        return f"Ordering({' | '.join(self.levels)} against {self.against}, rows={self._free.design.rows})"


def _constraint(term: Term, coding: Floats, pairs: Sequence[tuple[int, int]]) -> Constraint | None:
    return Constraint.of(term, np.array([coding[high] - coding[low] for high, low in pairs])) if pairs else None


def _places(factor: Factor, name: str, levels: tuple[str, ...]) -> Ints:
    for level in factor.levels:
        if level not in levels:
            raise InputError.of(f"The order does not name the level {level} of {name}.", "Name it, or drop its rows.")
    for level in levels:
        if level not in factor.levels:
            raise NotComputableError.of(f"The order has an empty cell: no row has {name} = {level}.", "Collect more.")
    return np.array([levels.index(level) for level in factor.levels], dtype=np.intp)[factor.codes]
