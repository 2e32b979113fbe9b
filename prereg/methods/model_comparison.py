"""ANOVA, ANCOVA, regression and linear mixed models."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prereg.evidence import priors, stats
from prereg.evidence.linear.terms import MOST_SUBMODEL_TERMS, Term, parts
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Fault, Flag, KeyPath
from prereg.keys.shape import Shape
from prereg.methods.base import Direction, Listing, Parameter
from prereg.methods.pictures import Picture, Scatter
from prereg.methods.population import Population
from prereg.methods.shared.factors import planned_levels
from prereg.methods.shared.linear_models import LinearTest, Terms
from prereg.methods.simulation.linear_simulation import StudyLayout, assumptions
from prereg.table import Table
from prereg.words import listed

MOST_SUBMODELS_LISTED = 64


class ModelComparison(LinearTest):
    """Compares a linear model that has the effect with the same model without it."""

    type: Literal["model_comparison"]
    """The kind of test."""
    effect: Annotated[Terms, Field(min_length=1)]
    """The terms to test, such as condition or "condition:group". H0 is the model without them."""
    submodels: Flag = False
    """Whether also to weigh each subset of the effects, and give each effect's inclusion Bayes factor."""

    @property
    def parameter(self) -> Parameter:
        name = f"the effect of {listed(self.effect)} on {self.outcome}"
        is_random = any(not set(term).isdisjoint(self.units(None)) for _, term in self.tested())
        return Parameter(name, "f", ("g",), null=None, random_scale=is_random)

    def tested(self) -> list[tuple[KeyPath, Term]]:
        return [(("effect", position), parts(term)) for position, term in enumerate(self.effect)]

    def describe(self) -> str:
        effect = listed(self.effect)
        return f"a comparison of linear models of {self.outcome} with and without {effect}{self.adjustments()}"

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        if found := list(super().faults(shape, direction)):
            yield from found
            return
        names = [name for _, term in self.tested() for name in term]
        is_random = not set(names).isdisjoint(self.units(shape.participant))
        if self.submodels and (is_random or len(self.effect) > MOST_SUBMODEL_TERMS):
            cause = f"Sub-models need at most {MOST_SUBMODEL_TERMS} effects, none of them random."
            yield Fault(("submodels",), cause, "Move some effects to nuisance, or remove submodels.")
        if direction and (is_random or len(self.effect) > 1):
            yield Fault(("effect",), "A direction needs one fixed effect.", "Remove direction, or test each alone.")
        elif direction:
            for name in (name for name in names if not self.is_covariate(name, shape)):
                if len(planned_levels(shape, name, self.levels) or ()) != 2:
                    mend = f"Name them, as in levels: {{{name}: [a, b]}}; or test an ordering."
                    yield Fault(("effect",), f"A direction needs {name} to have two levels in a known order.", mend)

    def reduce(self, table: Table) -> Statistic:
        return stats.ModelComparison(self.columns(table), self.outcome, self.effect, self.nuisance, self.random)

    def describe_simulation(self, population: Population) -> str:
        return (
            f"The effect is Cohen's f: the SD of what {listed(self.effect)} adds to {self.outcome}, over the SD of the"
            f" noise. The terms share it equally, and a factor's means fall in even steps."
            f" {assumptions(self, population)}"
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        layout = StudyLayout(self, rng, shape, participants, population)
        each = [
            layout.trend(t) if set(t).isdisjoint(layout.units) else layout.random_effect(t) for _, t in self.tested()
        ]
        return layout.table(effect * np.sum(each, axis=0) / math.sqrt(len(each)))

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        predictors = self.predictors(table.participant)
        names = list(dict.fromkeys(name for _, term in self.tested() for name in term if name in predictors))
        covariates = [name for name in names if self.is_covariate(name, table)]
        if covariates and len(covariates) == len(names):
            return Scatter(covariates[0], self.outcome, table[covariates[0]].values, table[self.outcome].values)
        return self.cell_means(table, [name for name in names if name not in covariates])

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior) -> list[Listing]:
        assert isinstance(statistic, stats.ModelComparison)
        found = self.effect_listings(table, statistic.effects(h1), f"Effects on {self.outcome} in the full model")
        if not self.submodels:
            return found
        rivals = statistic.submodels(h1)
        rows = [(" + ".join(map(":".join, r.terms)) or "none", r.log_bf10, r.probability) for r in rivals]
        some = "All"
        if len(rows) > MOST_SUBMODELS_LISTED:
            some = f"The {MOST_SUBMODELS_LISTED} most probable of {len(rows):,}"
        models = Listing(
            title=f"{some} sub-models, against the one with none of the effects",
            header=("Effects", "Bayes factor", "Probability, from equal odds"),
            rows=tuple(rows[:MOST_SUBMODELS_LISTED]),
            log_bayes_factors=("Bayes factor",),
        )
        inclusion = Listing(
            title="Inclusion of each effect",
            header=("Effect", "Prior probability", "Posterior probability", "Over all models", "Over matched models"),
            rows=tuple((":".join(term), *values) for term, *values in statistic.inclusion(h1)),
            log_bayes_factors=("Over all models", "Over matched models"),
        )
        return [*found, models, inclusion]
