"""A test of the mean effect of several studies."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import PrivateAttr, model_validator

from prereg.errors import InputError
from prereg.evidence import posterior, prior_curve, priors, stats
from prereg.evidence.one_parameter.raw_units import SPREADS
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, Label, Name
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.keys.shape import Shape
from prereg.methods.base import ON_ANY_SCALE, Concern, Listing, Parameter, StatisticalTest, Use, simulated_table
from prereg.methods.pictures import Forest, Interval, Picture
from prereg.methods.population import Population
from prereg.methods.shared.factors import INTERVAL, factor
from prereg.table import Floats, Table
from prereg.words import STUDIES, Unit

MODELS = {"fixed": "fixed-effect", "random": "random-effects", "averaged": "model-averaged"}
CLASSICAL = {
    "knapp_hartung": "restricted maximum likelihood, and tests the mean with a t test (Knapp & Hartung, 2003), whose"
    " standard error was raised if its interval would otherwise be narrower than that of the z test",
    "reml": "restricted maximum likelihood, and tests the mean with a z test",
    "dersimonian_laird": "the method of moments, and tests the mean with a z test",
}
SIMULATED_SPREADS = {
    "fixed": "All studies have the same true effect.",
    "random": "The SD of the studies' true effects is drawn from the heterogeneity prior.",
    "averaged": "The SD of the studies' true effects is 0 or, equally often, drawn from the heterogeneity prior.",
}
MOST_STUDIES_SHOWN = 300
MOST_Z_FROM_WEIGHTS = 0.5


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
    classical: Literal["knapp_hartung", "reml", "dersimonian_laird"] | None = None
    """For p and the confidence interval: REML with Knapp and Hartung's t test (the default), or either z test."""
    weights: Literal["precision", "size"] | None = None
    """With `of`: whether each lab counts by its own standard error, or by its size (the default for a binomial)."""

    _source: StatisticalTest | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.estimate, self.se).count(None) != (2 if self.of else 0):
            raise ValueError("A meta-analysis needs one source of studies. Give estimate and se, or else of.")
        if self.model == "fixed" and self.heterogeneity:
            raise ValueError("The fixed model has no heterogeneity. Remove it, or use model: averaged.")
        if self.weights and not self.of:
            raise ValueError("Studies in rows are weighed by their standard errors. Remove weights, or use of.")
        if self.model == "fixed" and self.classical:
            raise ValueError("The fixed model has one classical test. Remove classical, or use model: random.")
        if self.model != "fixed" and not self.heterogeneity:
            example = "{family: half_normal, sd: 0.15}"
            raise ValueError(f"The {self.model} model needs a prior for heterogeneity. Add one, such as {example}.")
        if self.heterogeneity:
            if self.heterogeneity.family not in (*ON_ANY_SCALE, "inverse_gamma"):
                raise ValueError("heterogeneity is an SD. Use a prior such as half_normal, cauchy or inverse_gamma.")
            prior_curve(self.heterogeneity.build(), SPREADS)
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        if self.model != "fixed":
            reason = "The p value took the heterogeneity to be known, which makes it too small with few studies."
            yield CorrectedDefault("classical", released="dersimonian_laird", corrected="knapp_hartung", reason=reason)
        if self._source and self._source.pooling_weights == "size":
            reason = "Each lab was weighed by a standard error that follows its own estimate, which biases the mean."
            yield CorrectedDefault("weights", released="precision", corrected="size", reason=reason)

    @property
    def unit(self) -> Unit:
        return STUDIES

    @property
    def pools(self) -> str | None:
        return self.of

    def pool(self, source: StatisticalTest) -> None:
        self._source = source

    @property
    def _pooled(self) -> Parameter | None:
        return self._source.pooled_parameter if self._source else None

    @property
    def pooled_parameter(self) -> None:
        return None

    @property
    def parameter(self) -> Parameter:
        if pooled := self._pooled:
            return Parameter(f"the mean effect of {self.of}, as {pooled.name}", "μ", also_as=pooled.also_as)
        name = f"the mean effect {f'of {self.of}' if self.of else f'in {self.estimate}'}"
        return Parameter(name, "μ", raw=not self.of)

    def uses(self) -> list[Use]:
        named = dict.fromkeys(("estimate", "se", "size")) if self.of else {"estimate": self.estimate, "se": self.se}
        return [Use((key,), name or key, ("number",)) for key, name in named.items()]

    def describe(self) -> str:
        source = f"the effects of {self.of}" if self.of else f"{self.estimate}, with the standard errors in {self.se}"
        spread = f", with the prior {prior_label(self.heterogeneity)} for τ > 0" if self.heterogeneity else ""
        return f"a {MODELS[self.model]} meta-analysis of {source}{spread}"

    def methods_sentence(self) -> str:
        said = f"The Bayes factor is that of a {MODELS[self.model]} meta-analysis (Gronau et al., 2021)."
        if self.model == "averaged":
            said += " Model averaging gives equal prior odds to one common effect and to effects that vary."
        if self.weights == "size":
            said += " Labs are weighed by their size."
        if method := CLASSICAL.get(self.setting("classical")):
            said += f" The classical meta-analysis estimates τ, the SD of the true effects, by {method}."
        return said

    def variants(self) -> list[tuple[str, StatisticalTest]]:
        if self.heterogeneity is None:
            return []
        others = (_scaled(self.heterogeneity, times) for times in (0.5, 2))
        return [(f"{prior_label(one)} on τ", self.model_copy(update={"heterogeneity": one})) for one in others]

    def reduce(self, table: Table) -> "stats.MetaAnalysis":
        estimates, errors = (table[use.column].values for use in self.uses()[:2])
        if (wrong := errors <= 0).any():
            cause = f"{self.se} is {errors[wrong][0]:.10g} for {table.who(int(wrong.argmax()))}."
            raise InputError.of(cause, "A standard error must be above 0.")
        if self.weights == "size" and len(table):
            sizes = table["size"].values
            errors = np.sqrt(np.average(errors**2 * sizes, weights=sizes) / sizes)
        spread = self.heterogeneity.build() if self.heterogeneity else None
        return stats.MetaAnalysis(estimates, errors, self.model, spread, self.setting("classical") or "reml")

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        if self.model == "fixed" and len(table) > 1:
            yield from _heterogeneous(self.reduce(table))
        # A mean in raw units or a log odds ratio has a standard error that is noisy, and may follow its estimate.
        if self.weights != "size" and self._pooled and (self._pooled.raw or self._pooled.sd != 1):
            by_size = self.model_copy(update={"weights": "size"}).reduce(table)
            if abs(np.divide(*self.reduce(table).effect())) - abs(np.divide(*by_size.effect())) > MOST_Z_FROM_WEIGHTS:
                cause = (
                    "Much of the evidence comes from weighing each lab by its own standard error, which misleads if"
                    " labs are small, scores are skewed or events are rare."
                )
                yield Concern(cause, "the meta-analysis with labs weighed by their size", by_size)

    def describe_simulation(self, population: Population) -> str:
        if population.heterogeneity is not None:
            spread = f"The SD of the studies' true effects is {population.heterogeneity:.10g}."
        else:
            spread = SIMULATED_SPREADS[self.model]
        if self.of:
            return spread
        error = population.known_sd("a study's estimate, which is its standard error")
        return f"Each study has a standard error of {error:.10g}. {spread}"

    def true_effects(self, rng: np.random.Generator, count: int, effect: float, population: Population) -> Floats:
        """The true effect in each study of one simulated meta-analysis."""
        spread = population.heterogeneity or 0.0
        if population.heterogeneity is None and self.heterogeneity and (self.model == "random" or rng.random() < 0.5):
            spread = float(prior_curve(self.heterogeneity.build(), SPREADS).draw(rng, 1)[0])
        return rng.normal(effect, spread, count)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        errors = np.full(participants, population.known_sd("a study's estimate"))
        values = rng.normal(self.true_effects(rng, participants, effect, population), errors), errors
        return simulated_table(dict(zip((use.column for use in self.uses()), values, strict=False)), participants)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        studies = self.reduce(table)
        each, pooled = stats.Estimate(studies.estimates, studies.errors).observed(), studies.observed()
        observed = tuple(map(Interval, _labels(table), each.value.tolist(), each.lower.tolist(), each.upper.tolist()))
        effect = self.estimate or (self._pooled.name if self._pooled else f"the effect of {self.of}")
        if h1 is None:
            return Forest(effect, observed, (), Interval("Mean effect", pooled.value, pooled.lower, pooled.upper))
        mean = posterior(studies, h1)
        shrunken = self._shrunken(table, studies, h1)
        return Forest(effect, observed, shrunken, Interval("Mean effect", mean.median, *mean.interval()))

    def _shrunken(self, table: Table, studies: "stats.MetaAnalysis", h1: priors.Prior) -> tuple[Interval, ...]:
        if self.model == "fixed" or len(table) > MOST_STUDIES_SHOWN:
            return ()
        return tuple(
            Interval(label, *each[1:]) for label, each in zip(_labels(table), studies.shrunken(h1), strict=True)
        )

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        assert isinstance(statistic, stats.MetaAnalysis)
        bayesian = [] if h1 is None or self.model == "fixed" else self._bayesian_listings(table, statistic, h1)
        return [*self._classical_listings(statistic), *bayesian]

    def _classical_listings(self, statistic: "stats.MetaAnalysis") -> Iterator[Listing]:
        if len(statistic.errors) < 2:
            return
        mean, found = statistic.observed(), statistic.classical_heterogeneity()
        rows: dict[str, tuple[float, ...]] = {"Mean effect": (mean.value, mean.lower, mean.upper)}
        if found.prediction:
            rows["True effect in a new study"] = (mean.value, *found.prediction)
        if scale := self.parameter.also_as:
            rows |= {f"{name}, as {scale.symbol}": tuple(map(scale.convert, row)) for name, row in rows.items()}
        yield Listing(
            title="The classical meta-analysis, under no prior",
            header=("Effect", "Estimate", *INTERVAL[1:]),
            rows=tuple((name, *row) for name, row in rows.items()),
        )
        test = found.test
        row = (f"Q({test.df[0]})", test.value, test.p, found.spread, 100 * found.share)
        yield Listing(title="Heterogeneity, under no prior", header=("Test", "Value", "p", "τ", "I² (%)"), rows=(row,))

    def _bayesian_listings(self, table: Table, statistic: "stats.MetaAnalysis", h1: priors.Prior) -> list[Listing]:
        spread = statistic.spread(h1)
        row = ("τ", spread.median, *spread.interval(), statistic.log_bf_heterogeneity(h1))
        header = ("SD of the true effects", *INTERVAL, "Random against fixed")
        found = [Listing(title="Heterogeneity", header=header, rows=(row,), log_bayes_factors=header[-1:])]
        observed = zip(self._shrunken(table, statistic, h1), statistic.estimates, statistic.errors, strict=False)
        if rows := tuple((s.label, float(value), float(se), s.estimate, s.lower, s.upper) for s, value, se in observed):
            names = ("Study", "Observed", "Standard error", *INTERVAL)
            found.append(Listing(title="Each study's true effect, shrunken by the model", header=names, rows=rows))
        return found


def _heterogeneous(fixed: "stats.MetaAnalysis") -> Iterator[Concern]:
    """The plan has no prior for τ, so the result beside it takes τ's estimate."""
    found = fixed.classical_heterogeneity()
    if found.test.p < 0.05:
        cause = (
            f"The studies differ by more than chance (I² = {found.share:.0%}), but the fixed-effect model takes them to"
            " share one effect, which overstates the evidence."
        )
        random = stats.MetaAnalysis(fixed.estimates, fixed.errors, "random", priors.Point(found.spread))
        yield Concern(cause, "a random-effects meta-analysis at the estimated τ", random)


def _scaled(prior: Prior, times: float) -> Prior:
    """The same prior of τ, stretched from 0."""
    sizes = ("value", "mean", "sd", "location", "scale", "mode", "lower", "upper")
    changed = {key: value * times for key, value in prior if key in sizes and value is not None}
    return prior.model_copy(update={**changed, "justification": None})


def _labels(table: Table) -> list[str]:
    if table.participant is None:
        return [f"Study {person + 1}" for person in table.person.tolist()]
    names = factor(table, table.participant)
    return [names.levels[code] for code in names.codes]
