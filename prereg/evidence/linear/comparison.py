"""ANOVA, regression and linear mixed models under the g priors of Rouder et al. (2012)."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prereg.errors import InputError
from prereg.evidence.linear.classical import Contrasts
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.estimates import effect_posteriors, estimate_effects
from prereg.evidence.linear.inputs import Data, Terms, read_columns, read_terms
from prereg.evidence.linear.marginal import Constraint, Marginals
from prereg.evidence.linear.sphericity import Sphericity, sphericity
from prereg.evidence.linear.submodel import Scales, Submodel
from prereg.evidence.linear.terms import MOST_SUBMODEL_TERMS, Term, readable_effects, spell
from prereg.evidence.linear.unequal_variances import contrasts_of, design_of
from prereg.evidence.many_parameters import require_family, weigh_singly
from prereg.evidence.numerics.integral import Integral, log_sum
from prereg.evidence.numerics.mixture import Effect, Mixture
from prereg.evidence.priors import G, Prior
from prereg.evidence.result import BayesFactor, Classical, Observed
from prereg.evidence.statistic import Statistic
from prereg.evidence.truncation import check_direction

DECIDING_EFFORT = 8  # A posterior that decides gets this many times the points of one that is only listed.


class Rival(NamedTuple):
    """A sub-model against the one with none of the effects, and its probability if all were equally likely."""

    terms: tuple[Term, ...]
    log_bf10: float
    error: float
    probability: float


class Inclusion(NamedTuple):
    """How the data change the odds of a term: over all sub-models, and over pairs that differ in it alone."""

    term: Term
    prior: float
    posterior: float
    log_bf: float
    log_bf_matched: float


class ModelComparison(Statistic):
    """The model with all three lists of terms, such as "a" and "a:b", against the one without `effect`.

    `greenhouse_geisser` names the participant, to correct the F test for sphericity, or to do so only `if_violated`.
    `variances` may be "unequal" between the groups of the effect, or "checked": unequal where one would mislead.
    """

    def __init__(
        self,
        data: Data,
        outcome: str,
        effect: Terms,
        nuisance: Terms = (),
        random: Terms = (),
        *,
        greenhouse_geisser: str | None = None,
        if_violated: bool = False,
        variances: str = "equal",
    ) -> None:
        self._corrected_within, self._if_violated = greenhouse_geisser, if_violated
        self.effect, others, random_terms = read_terms(effect, nuisance, random)
        if not self.effect:
            raise InputError.of("There is no effect to test.", "Name at least one term.")
        values, variables = read_columns(data, outcome, (*self.effect, *others), random_terms)
        terms = (*others, *random_terms, *self.effect)
        design, self.groups = design_of(values, variables, terms, outcome, self.effect, variances)
        self._design = design
        self._full = self._null = Marginals(design)
        self._nuisance = tuple(term for term in others if term in design.fixed)
        if any(term in design.random for term in self.effect):
            self._null = Marginals(Design(values, variables, (*others, *random_terms), outcome))

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        def weigh(scales: Scales) -> Integral:
            found = self._against_null(self._full.model(self._design.fixed), scales, direction)
            return Integral(found.log + math.log(2 if direction else 1), found.error)

        return weigh_under_g(weigh, h1, h0, direction)

    @property
    def is_costly(self) -> bool:
        """Whether a Bayes factor takes long enough that `roughly_weighed` saves time."""
        return self._null.design.is_costly

    @property
    def is_anova(self) -> bool:
        return bool(self._contrasts and self._contrasts.is_anova)

    @property
    def rows_in_a_cell(self) -> tuple[float, ...]:
        return tuple(map(float, self._design.trials))

    def roughly_weighed(self, other: "ModelComparison", h1: Prior, direction: str | None) -> float:
        """The log Bayes factor of nearly the same data, from this one's proposals: to within about 0.05."""
        scales, model, null = self._own(scales_of(h1)), self._full.model(self._design.fixed), self._null_model
        over = self._full.roughly_of(other._design, model, scales, self._constraint(direction))
        under = over and self._null.roughly_of(other._null.design, null, scales)
        if not (over and under):
            return float(other.weigh(h1, None, direction).log_bf10)
        return over.log - under.log + math.log(2 if direction else 1)

    def _against_null(self, model: Submodel, scales: Scales, direction: str | None = None) -> Integral:
        return self._full.against(model, self._null, self._null_model, self._own(scales), self._constraint(direction))

    @property
    def _null_model(self) -> Submodel:
        return self._null.model(self._nuisance)

    def _own(self, scales: Scales) -> Scales:
        """The scale of a tested random effect is the prediction, so it is taken as stated."""
        return scales if self._null is self._full else scales._replace(per_cell=False)

    def _constraint(self, direction: str | None) -> Constraint | None:
        check_direction(direction)
        if direction is None:
            return None
        term, *more = self.effect
        if more or len(self._design.columns.get(term, ())) != 1:
            cause = "A direction needs one fixed effect whose factors have two levels each."
            raise InputError.of(cause, "Remove the direction, or test an ordering.")
        weights = readable_effects(term, self._design.variables)[1]
        return Constraint.of(term, weights if direction == "greater" else -weights)

    @cached_property
    def _contrasts(self) -> Contrasts | None:
        """The effect's one difference or slope, or else all of its coefficients; `None` for a random effect."""
        if self._null is not self._full:
            return None
        design = self._design
        widths = {term: len(design.columns[term]) for term in self.effect}
        weights = [design.on_columns(term, np.eye(width)) for term, width in widths.items()]
        if sum(widths.values()) == 1:
            weights = [design.on_columns(self.effect[0], readable_effects(self.effect[0], design.variables)[1])]
        return contrasts_of(self._full.model(design.fixed), np.vstack(weights), self.groups)

    def poolable(self) -> tuple[float, float] | None:
        return self._contrasts.single if self._contrasts else None

    def classical(self, direction: str | None = None, against: float | None = None) -> Classical | None:
        if self._contrasts is None:
            return None
        if self._constraint(direction) or against is not None:
            return self._contrasts.t_test(direction, against or 0)
        return self._contrasts.f_test(self._epsilon)

    def observed(self, level: float = 0.95) -> Observed | None:
        if self._contrasts is None:
            return None
        name = readable_effects(self.effect[0], self._design.variables)[0][0]
        return self._contrasts.observed(level, name.replace("per unit", "change per unit", 1), self._epsilon)

    def sphericity(self, participant: str) -> Sphericity | None:
        """Of the one fixed effect, within the levels of this random factor; `None` where it can't be violated."""
        is_one = len(self.effect) == 1 and self._null is self._full
        return sphericity(self._design, self.effect[0], participant) if is_one else None

    @property
    def _epsilon(self) -> float:
        found = self.sphericity(self._corrected_within) if self._corrected_within else None
        return found.epsilon if found and (found.is_violated or not self._if_violated) else 1

    def effects(self, prior: Prior) -> dict[Term, list[Effect]]:
        """The fixed effects of the full model, in the outcome's units, without any cut by direction."""
        found = estimate_effects(self._full, scales_of(prior))
        return {term: found[term] for term in (*self.effect, *self._nuisance) if term in found}

    def effect_posterior(self, prior: Prior) -> Mixture:
        """Of the effect's one difference or slope, in the outcome's units, without any cut by direction."""
        return effect_posteriors(self._full, scales_of(prior), DECIDING_EFFORT)[self.effect[0]][0][1]

    def submodels(self, prior: Prior) -> list[Rival]:
        """Each set of the effects in which an interaction comes with its parts; the most probable first."""
        if self._null is not self._full or len(self.effect) > MOST_SUBMODEL_TERMS:
            cause = f"Sub-models need at most {MOST_SUBMODEL_TERMS} effects, none of them random."
            raise InputError.of(cause, "Move some to nuisance.")
        scales, subsets = scales_of(prior), list(_subsets(self.effect))
        found = [Integral(0, 0)]
        found += (self._against_null(self._full.model((*self._nuisance, *terms)), scales) for terms in subsets[1:])
        total = log_sum(np.array([each.log for each in found]))
        rivals = (Rival(terms, *each, math.exp(each.log - total)) for terms, each in zip(subsets, found, strict=True))
        return sorted(rivals, key=lambda rival: -rival.log_bf10)

    def inclusion(self, prior: Prior) -> list[Inclusion]:
        """The inclusion Bayes factors of each effect, from the sub-models."""
        logs = {frozenset(rival.terms): rival.log_bf10 for rival in self.submodels(prior)}

        def log_mean(models: list[frozenset[Term]]) -> float:
            return float(log_sum(np.array([logs[model] for model in models]))) - math.log(len(models))

        found = []
        for term in self.effect:
            having, lacking = [model for model in logs if term in model], [model for model in logs if term not in model]
            pairs = [model for model in having if model - {term} in logs]
            share, log_bf = len(having) / len(logs), log_mean(having) - log_mean(lacking)
            posterior = share * math.exp(log_mean(having) - log_mean(list(logs)))
            matched = log_mean(pairs) - log_mean([model - {term} for model in pairs])
            found.append(Inclusion(term, share, min(posterior, 1), log_bf, matched))
        return found

    def __repr__(self) -> str:
        return f"ModelComparison(effect={[spell(term) for term in self.effect]}, rows={self._design.rows})"


def scales_of(prior: Prior) -> Scales:
    """The scales of one g prior. Any other prior is refused."""
    g = require_family(prior, G)
    if g.batch_shape:
        raise InputError.of("This takes one prior, not an array of them.")
    return Scales(g.fixed, g.random, g.continuous, g.slopes == "per_cell")


def weigh_under_g(
    weigh: Callable[[Scales], Integral], h1: Prior, h0: Prior | None, direction: str | None
) -> BayesFactor:
    """The Bayes factor under each of an array of g priors."""
    per_cell = require_family(h1, G).slopes == "per_cell"
    return weigh_singly(lambda *scales: weigh(Scales._make((*scales, per_cell))), G, h1, h0, direction)


def _subsets(terms: tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
    parts = [sum(1 << k for k, other in enumerate(terms) if set(other) < set(term)) for term in terms]
    for chosen in range(2 ** len(terms)):
        positions = [k for k in range(len(terms)) if chosen >> k & 1]
        if all(parts[k] & chosen == parts[k] for k in positions):
            yield tuple(terms[k] for k in positions)
