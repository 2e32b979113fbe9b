"""A test of the mean effect of several studies."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import ndtri

from prereg.errors import InputError
from prereg.evidence import posterior, prior_curve, priors, stats
from prereg.evidence.one_parameter.raw_units import SPREADS
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Label, Name
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.keys.shape import Shape
from prereg.methods.base import ON_ANY_SCALE, Listing, Parameter, StatisticalTest, Use
from prereg.methods.pictures import Forest, Interval, Picture
from prereg.methods.population import Population
from prereg.methods.shared.factors import INTERVAL, factor
from prereg.table import Column, Table
from prereg.words import STUDIES, Unit

MODELS = {"fixed": "fixed-effect", "random": "random-effects", "averaged": "model-averaged"}
MOST_STUDIES_SHOWN = 300


class MetaAnalysis(StatisticalTest):
    """Pools studies: one in each row of the data, or the results of another hypothesis for each value of `split_by`."""

    type: Literal["meta_analysis"]
    """The kind of test."""
    estimate: Name | None = None
    """The column that holds each study's estimate."""
    se: Name | None = None
    """The column that holds its standard error."""
    of: Label | None = None
    """In place of estimate and se: the id of the hypothesis whose result in each lab or sample is pooled."""
    model: Literal["fixed", "random", "averaged"]
    """One true effect (fixed), one for each study (random), or either with equal prior odds (averaged)."""
    heterogeneity: Prior | None = None
    """For the random and the averaged model: the prior of the SD of the true effects. It is cut at 0."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.estimate, self.se).count(None) != (2 if self.of else 0):
            raise ValueError("A meta-analysis needs one source of studies. Give estimate and se, or else of.")
        if self.model == "fixed" and self.heterogeneity:
            raise ValueError("The fixed model has no heterogeneity. Remove it, or use model: averaged.")
        if self.model != "fixed" and not self.heterogeneity:
            example = "{family: half_normal, sd: 0.15}"
            raise ValueError(f"The {self.model} model needs a prior for heterogeneity. Add one, such as {example}.")
        if self.heterogeneity:
            if self.heterogeneity.family not in (*ON_ANY_SCALE, "inverse_gamma"):
                raise ValueError("heterogeneity is an SD. Use a prior such as half_normal, cauchy or inverse_gamma.")
            prior_curve(self.heterogeneity.build(), SPREADS)
        return self

    @property
    def unit(self) -> Unit:
        return STUDIES

    @property
    def pools(self) -> str | None:
        return self.of

    @property
    def parameter(self) -> Parameter:
        return Parameter(
            f"the mean effect {f'of {self.of}' if self.of else f'in {self.estimate}'}", "μ", raw=not self.of
        )

    def uses(self) -> list[Use]:
        named = {"estimate": self.estimate, "se": self.se}
        return [Use((key,), name or key, ("number",)) for key, name in named.items()]

    def describe(self) -> str:
        source = f"the effects of {self.of}" if self.of else f"{self.estimate}, with the standard errors in {self.se}"
        spread = f", with the prior {prior_label(self.heterogeneity)} for τ > 0" if self.heterogeneity else ""
        return f"a {MODELS[self.model]} meta-analysis of {source}{spread}"

    def reduce(self, table: Table) -> "stats.MetaAnalysis":
        estimates, errors = (table[use.column].values for use in self.uses())
        if (wrong := errors <= 0).any():
            cause = f"{self.se} is {errors[wrong][0]:.10g} for {table.who(int(wrong.argmax()))}."
            raise InputError.of(cause, "A standard error must be above 0.")
        return stats.MetaAnalysis(
            estimates, errors, self.model, self.heterogeneity.build() if self.heterogeneity else None
        )

    def describe_simulation(self, population: Population) -> str:
        spread = {
            "fixed": "All have the same true effect.",
            "random": "The SD of their true effects is drawn from the heterogeneity prior.",
            "averaged": "The SD of their true effects is 0 or, equally often, drawn from the heterogeneity prior.",
        }
        error = population.known_sd("a study's estimate, which is its standard error")
        return f"Each study has a standard error of {error:.10g}. {spread[self.model]}"

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        errors, spread = np.full(participants, population.known_sd("a study's estimate")), 0.0
        if self.heterogeneity and (self.model == "random" or rng.random() < 0.5):
            spread = float(prior_curve(self.heterogeneity.build(), SPREADS).draw(rng, 1)[0])
        values = rng.normal(effect, np.hypot(errors, spread)), errors
        columns = {use.column: Column("number", each) for use, each in zip(self.uses(), values, strict=True)}
        return Table(columns, np.arange(participants), np.arange(participants))

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        studies, pooled = self.reduce(table), posterior(self.reduce(table), h1)
        labels, margins = _labels(table), float(ndtri(0.975)) * studies.errors
        observed = zip(labels, studies.estimates.tolist(), margins.tolist(), strict=True)
        return Forest(
            self.estimate or f"the effect of {self.of}",
            tuple(Interval(label, value, value - margin, value + margin) for label, value, margin in observed),
            self._shrunken(table, studies, h1),
            Interval("Mean effect", pooled.median, *pooled.interval()),
        )

    def _shrunken(self, table: Table, studies: "stats.MetaAnalysis", h1: priors.Prior) -> tuple[Interval, ...]:
        if self.model == "fixed" or len(table) > MOST_STUDIES_SHOWN:
            return ()
        return tuple(
            Interval(label, *each[1:]) for label, each in zip(_labels(table), studies.shrunken(h1), strict=True)
        )

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior) -> list[Listing]:
        assert isinstance(statistic, stats.MetaAnalysis)
        if self.model == "fixed":
            return []
        spread = statistic.spread(h1)
        row = ("τ", spread.median, *spread.interval(), statistic.log_bf_heterogeneity(h1))
        header = ("SD of the true effects", *INTERVAL, "Random against fixed")
        found = [Listing(title="Heterogeneity", header=header, rows=(row,), log_bayes_factors=header[-1:])]
        observed = zip(self._shrunken(table, statistic, h1), statistic.estimates, statistic.errors, strict=False)
        if rows := tuple((s.label, float(value), float(se), s.estimate, s.lower, s.upper) for s, value, se in observed):
            names = ("Study", "Observed", "Standard error", *INTERVAL)
            found.append(Listing(title="Each study's true effect, shrunken by the model", header=names, rows=rows))
        return found


def _labels(table: Table) -> list[str]:
    if table.participant is None:
        return [f"Study {person + 1}" for person in table.person.tolist()]
    names = factor(table, table.participant)
    return [names.levels[code] for code in names.codes]
