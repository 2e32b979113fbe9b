"""ANOVA, ANCOVA, regression and linear mixed models."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from prereg.errors import NumericalError
from prereg.evidence import priors, stats
from prereg.evidence.linear.terms import MOST_SUBMODEL_TERMS, Term, has_covariate, parts
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Fault, Flag, KeyPath
from prereg.keys.priors import G, Prior
from prereg.keys.shape import Shape
from prereg.methods.as_logistic import logistic_statistic
from prereg.methods.base import Concern, Direction, Listing, Parameter
from prereg.methods.pictures import Picture, Scatter
from prereg.methods.population import Population
from prereg.methods.shared.counts import LOGISTIC_SD
from prereg.methods.shared.factors import planned_levels
from prereg.methods.shared.in_use import once
from prereg.methods.shared.linear_concerns import random_term_concerns, unequal_variances, with_slopes, yes_no_concern
from prereg.methods.shared.linear_models import LinearTest, Terms
from prereg.methods.simulation.linear_simulation import StudyLayout, assumptions
from prereg.table import Floats, Table
from prereg.words import listed

MOST_SUBMODELS_LISTED = 64
SPHERICITY_RULE = "F takes the Greenhouse-Geisser correction if Mauchly's test is significant and ε is below 0.85."


class ModelComparison(LinearTest):
    """Compares a linear model that has the effect with the same model without it."""

    type: Literal["model_comparison"]
    """The kind of test."""
    effect: Annotated[Terms, Field(min_length=1)]
    """The terms to test, such as condition or "condition:group". H0 is the model without them."""
    submodels: Flag = False
    """Whether also to weigh each subset of the effects, and give each effect's inclusion Bayes factor."""
    each_term: Flag | None = None
    """Makes one hypothesis of each effect, which is tested against the model that lacks it alone."""
    sphericity: Literal["checked", "assumed", "greenhouse_geisser"] | None = None
    """Whether the F of a repeated measure is corrected: always, never, or where Mauchly's test fails (checked)."""

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        yield from super().corrected_defaults()
        if self.random and len(self.effect) == 1:
            reason = "An uncorrected F overstates the evidence where repeated measures violate sphericity."
            yield CorrectedDefault("sphericity", released="assumed", corrected="checked", reason=reason)

    def describe_rules(self, shape: Shape) -> list[str]:
        is_checked = self.sphericity == "checked" and self.has_p_value
        can_fail = not set(self._not_of_two_levels(shape)).isdisjoint(self.within(shape))
        return super().describe_rules(shape) + [SPHERICITY_RULE] * (is_checked and can_fail)

    @property
    def parameter(self) -> Parameter:
        name = f"the effect of {listed(self.effect)} on {self.outcome}"
        is_random = any(not set(term).isdisjoint(self.units(None)) for _, term in self.tested())
        slopes = self.has_slopes and not is_random
        return Parameter(name, "f", ("g",), null=None, random_scale=is_random, random_slopes=slopes)

    @property
    def has_p_value(self) -> bool:
        return not self.parameter.random_scale

    @property
    def pooled_parameter(self) -> Parameter | None:
        is_one = len(self.effect) == 1 and not self.parameter.random_scale
        return Parameter(self.parameter.name, "b", raw=True) if is_one else None

    @property
    def bounded_parameter(self) -> Parameter | None:
        return self.pooled_parameter

    def can_be_pooled(self, shape: Shape) -> bool:
        return self.pooled_parameter is not None and not self._not_of_two_levels(shape)

    def _not_of_two_levels(self, shape: Shape) -> list[str]:
        """The tested factors that the plan does not give two levels, so that the effect is not one signed number."""
        factors = (name for _, term in self.tested() for name in term if not self.is_covariate(name, shape))
        return [name for name in factors if len(planned_levels(shape, name, self.levels) or ()) != 2]

    def separately(self) -> list[tuple[str, Self]]:
        if not self.each_term:
            return []
        others = {term: (*self.nuisance, *(each for each in self.effect if each != term)) for term in self.effect}
        keys = ({"effect": (term,), "nuisance": others[term], "each_term": None} for term in self.effect)
        return [(term, self.model_copy(update=own)) for term, own in zip(self.effect, keys, strict=True)]

    def tested(self) -> list[tuple[KeyPath, Term]]:
        return [(("effect", position), parts(term)) for position, term in enumerate(self.effect)]

    def describe(self) -> str:
        compared = f"of {self.outcome} with and without {listed(self.effect)}"
        corrected = ", with the Greenhouse-Geisser correction of F" if self.sphericity == "greenhouse_geisser" else ""
        return f"a comparison of linear models {compared}{self.adjustments()}{corrected}"

    def describe_sign(self, shape: Shape) -> str | None:
        if not self.can_be_pooled(shape):
            return None
        steps = [
            f"as {name} rises"
            if self.is_covariate(name, shape)
            else "for {} than for {}".format(*planned_levels(shape, name, self.levels) or ())
            for name in self.tested()[0][1]
        ]
        more_so = "".join(f", and more so {step}" for step in steps[1:])
        return f"A positive effect means that {self.outcome} is higher {steps[0]}{more_so}."

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        if found := list(super().faults(shape, direction)):
            yield from found
            return
        names = (name for _, term in self.tested() for name in term)
        is_random = not set(names).isdisjoint(self.units(shape.participant))
        if self.submodels and (is_random or len(self.effect) > MOST_SUBMODEL_TERMS):
            cause = f"Sub-models need at most {MOST_SUBMODEL_TERMS} effects, none of them random."
            yield Fault(("submodels",), cause, "Move some effects to nuisance, or remove submodels.")
        is_one_repeated = self.takes_trials(shape.participant) and len(self.effect) == 1
        if self.sphericity == "greenhouse_geisser" and (is_random or not is_one_repeated):
            cause = "The Greenhouse-Geisser correction needs one fixed effect, and the participant under random."
            yield Fault(("sphericity",), cause, "For several effects, add each_term: true.")
        if direction and (is_random or len(self.effect) > 1):
            yield Fault(("effect",), "A direction needs one fixed effect.", "Remove direction, or test each alone.")
        elif direction:
            for name in self._not_of_two_levels(shape):
                mend = f"Name them, as in levels: {{{name}: [a, b]}}; or test an ordering."
                yield Fault(("effect",), f"A direction needs {name} to have two levels in a known order.", mend)

    def prior_cautions(self, hypothesis: str, h1: Prior) -> Iterator[Fault]:
        yield from super().prior_cautions(hypothesis, h1)
        if self.parameter.random_scale and isinstance(h1, G) and h1.random == 1:
            cause = f"{hypothesis} predicts differences about as large as the noise, so smaller ones will favour H0."
            yield Fault(("h1",), cause, "Set random to the size that the theory predicts, in SDs of one row's noise.")

    def reduce(self, table: Table) -> "stats.ModelComparison":
        return once(self, table, table.columns, lambda: self._statistic(table))

    def _statistic(self, table: Table) -> "stats.ModelComparison":
        return stats.ModelComparison(
            self.columns(table),
            self.outcome,
            self.effect,
            self.nuisance,
            self.random,
            greenhouse_geisser=None if self.sphericity in (None, "assumed") else table.participant,
            if_violated=self.sphericity == "checked",
            variances=self.variances or "equal",
        )

    def reweighted_without_each(
        self, table: Table, h1: priors.Prior | None, h0: priors.Prior | None, direction: Direction
    ) -> tuple[Floats, str] | None:
        if h1 is None or table.people > self.most_left_out(table) or not (whole := self.reduce(table)).is_costly:
            return None
        series = self.reduce_without_each(table)
        assert isinstance(series.statistics, list)
        found = np.array([whole.roughly_weighed(each, h1, direction) for each in series.statistics])
        for at in {found.argmin(), found.argmax()} if len(found) else ():
            found[at] = series.statistics[at].weigh(h1, h0, direction).log_bf10
        logs = np.full(table.people, np.nan)
        logs[series.computable] = found
        return logs, "The two extremes were fitted again in full, and the others to within 0.05 in the log."

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        yield from random_term_concerns(self, table, h1)
        yield from unequal_variances(self, table)
        if concern := yes_no_concern(self, table):
            yield self._as_logistic(concern, table, h1)
        elif self.takes_trials(table.participant) and self.sphericity != "greenhouse_geisser":
            yield from self._not_spherical(table)

    def _as_logistic(self, concern: Concern, table: Table, h1: priors.Prior | None) -> Concern:
        if self.parameter.random_scale:
            return concern
        columns, tested = self.columns(table), [term for _, term in self.tested()]
        others = [parts(term) for term in (*self.nuisance, *self.random, *with_slopes(self, table)[0])]
        try:
            statistic = logistic_statistic(table, self.outcome, columns, tested, others)
        except (ValueError, NumericalError):
            return concern
        # One coefficient's g prior is a Cauchy prior in SDs of the noise, which is logistic here.
        scale = (h1.continuous if has_covariate(tested[0], columns) else h1.fixed) if isinstance(h1, priors.G) else 1
        prior = priors.Cauchy(scale=scale * LOGISTIC_SD)
        return Concern(concern.cause, "the logistic model with the same terms", statistic, prior)

    def _not_spherical(self, table: Table) -> Iterator[Concern]:
        is_met = self.sphericity == "checked"
        corrected = (self if is_met else self.model_copy(update={"sphericity": "checked"})).reduce(table)
        if (found := corrected.sphericity(str(table.participant))) and found.is_violated:
            cause = (
                f"The differences between the conditions of {self.effect[0]} have unequal variances"
                f" (ε = {found.epsilon:.2f}), which F can be corrected for but a Bayes factor can't."
            )
            yield Concern(cause, "the corrected F test (Greenhouse & Geisser, 1959)", corrected, is_met=is_met)

    def describe_simulation(self, population: Population) -> str:
        if population.in_own_units:
            return (
                f"The effect is the difference or slope that {self.effect[0]} makes, in the units of {self.outcome}."
                f" The noise has an SD of {self._noise(population):g}, and a covariate one of 1."
                f" {assumptions(self, population)}"
            )
        return (
            f"The effect is Cohen's f: the SD of what {listed(self.effect)} adds to {self.outcome}, over the SD of the"
            f" noise. The terms share it equally, and a factor's means fall in even steps."
            f" {assumptions(self, population)}"
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        layout = StudyLayout(self, rng, shape, participants, population)
        if population.in_own_units:
            (_, term), noise = self.tested()[0], self._noise(population)
            # The trend of a factor runs from 1 to -1.
            return layout.table(effect / noise * layout.trend(term) / 2 ** len(layout.levels.keys() & term), noise)
        each = [
            layout.trend(t) if set(t).isdisjoint(layout.units) else layout.random_effect(t) for _, t in self.tested()
        ]
        return layout.table(effect * np.sum(each, axis=0) / math.sqrt(len(each)))

    def _noise(self, population: Population) -> float:
        return population.known_sd(f"what the model leaves unexplained of {self.outcome}")

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        predictors = self.predictors(table.participant)
        names = list(dict.fromkeys(name for _, term in self.tested() for name in term if name in predictors))
        covariates = [name for name in names if self.is_covariate(name, table)]
        if covariates and len(covariates) == len(names):
            return Scatter(covariates[0], self.outcome, table[covariates[0]].values, table[self.outcome].values)
        return self.cell_means(table, [name for name in names if name not in covariates])

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        assert isinstance(statistic, stats.ModelComparison)
        effects = statistic.effects(h1) if h1 else {}
        found = self.effect_listings(table, effects, f"Effects on {self.outcome} in the full model")
        if self.sphericity == "greenhouse_geisser" and (row := statistic.sphericity(str(table.participant))):
            found.append(
                Listing(title="Sphericity", header=("Greenhouse-Geisser ε", "p of Mauchly's test"), rows=(row,))
            )
        if not self.submodels or h1 is None:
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
