"""The test of a coefficient of a regression or a mixed model, with priors in the outcome's own units."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PrivateAttr

from prereg.evidence import priors
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Fault
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.keys.shape import LABELLED, NUMERIC, Shape
from prereg.methods.base import GROUPING, ON_ANY_SCALE, Concern, Direction, Listing, Parameter, StatisticalTest, Use
from prereg.methods.coefficient import checks, simulation, words
from prereg.methods.coefficient.coding import stated_contrasts
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import CoefficientKeys
from prereg.methods.pictures import Picture, Residuals
from prereg.methods.population import Population
from prereg.methods.shared.factors import cells_of, is_between
from prereg.table import Floats, Ints, Kind, Table

if TYPE_CHECKING:
    from prereg.evidence.mixed.statistics import MixedStatistic

MOST_GROUPS = 1000
MOST_REFITS, MOST_ROWS_REFITTED = 60, 100_000


class Coefficient(CoefficientKeys):
    """Tests a coefficient of a regression or a mixed model that is given by a formula."""

    _variant: "tuple[Coefficient, Prior | float] | None" = PrivateAttr(None)
    """For a robustness check: the registered test, and what is done to its priors of the SDs."""

    @property
    def parameter(self) -> Parameter:
        if self.is_joint:
            name = f"each coefficient of {words.term_name(self)}"
            return Parameter(name, "b", checks.FOR_COEFFICIENTS, null=None, directional=False)
        what = "the intercept" if self.term == "intercept" else f"the coefficient of {words.term_name(self)}"
        name = f"{f'the sum {words.term_name(self)}' if len(self.weights) > 1 else what} (in {words.scale_name(self)})"
        sd = math.pi / math.sqrt(3) if self.link == "logit" else 1
        return Parameter(name, "b", ON_ANY_SCALE, self.against, raw=self.likelihood == "normal", sd=sd)

    def uses(self) -> list[Use]:
        model, anything = self.model, (*LABELLED, *NUMERIC)
        kinds: tuple[Kind, ...] = ("category", "number") if self.likelihood == "ordinal" else NUMERIC
        found = [Use(("formula",), model.outcome, kinds)]
        for name in dict.fromkeys(model.predictors + model.groupings):
            stated = stated_contrasts(name, self.coding.get(name))
            found.append(
                Use(("coding", name), name, GROUPING, stated[0].levels) if stated else Use(("formula",), name, anything)
            )
        named = {"trials": self.trials, "exposure": self.exposure}
        return found + [Use((key,), name, ("number",)) for key, name in named.items() if name]

    def describe(self) -> str:
        return f"a test of {words.term_name(self)} in the {words.model_name(self)} {self.formula}"

    def describe_model(self, shape: Shape) -> list[str]:
        return words.describe_model(self, shape)

    def effect_in_words(self, value: float, table: Table | None) -> str | None:
        return words.effect_in_words(self, value, table)

    def takes_trials(self, participant: str | None) -> bool:
        return participant in self.model.groupings

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        yield from list(super().faults(shape, direction)) or checks.faults(self, shape)

    def cautions(self, shape: Shape) -> Iterator[Fault]:
        return checks.cautions(self, shape)

    @property
    def scale_column(self) -> str | None:
        """A coefficient is also in the units of its predictor, so the outcome's range does not limit it."""
        return None

    @property
    def tolerance(self) -> float:
        return 0.06

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        """The cells of the factors that are between participants."""
        contrasts = (contrast for effect in Design.of(self, table).fixed for contrast in effect.contrasts)
        factors = {each.column: each.levels for each in contrasts if each.levels and is_between(table, each.column)}
        return cells_of(table, factors, MOST_GROUPS)

    def reduce(self, table: Table) -> "MixedStatistic":
        from prereg.methods.coefficient import fitting

        if self._variant:
            return fitting.with_other_sds(self._variant[0], table, self._variant[1])
        return fitting.statistic_of(self, table)

    @property
    def has_costly_fit(self) -> bool:
        return True

    def reweighted_without_each(
        self, table: Table, h1: priors.Prior | None, h0: priors.Prior | None, direction: Direction
    ) -> tuple[Floats, str] | None:
        from prereg.methods.coefficient import fitting

        return fitting.without_each(self, table, h1, h0, direction) if h1 else None

    def most_left_out(self, table: Table) -> int:
        """For a rule that reweighting does not serve, such as one by p."""
        return max(min(MOST_REFITS, MOST_ROWS_REFITTED // max(len(table), 1)), 1)

    def variants(self) -> list[tuple[str, StatisticalTest]]:
        changes: list[tuple[str, Prior | float]] = [("at half their scale", 0.5), ("at twice their scale", 2.0)]
        if self.sd_robustness is not None:
            changes = [(f"as {prior_label(prior)}", prior) for prior in self.sd_robustness]
        found: list[tuple[str, StatisticalTest]] = []
        for label, change in changes if self.model.random else ():
            found.append((f"the priors of the random effects' SDs {label}", variant := self.model_copy()))
            variant._variant = self, change
        return found

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        from prereg.methods.coefficient.concerns import concerns

        return concerns(self, table)

    def describe_simulation(self, population: Population) -> str:
        return simulation.assumptions(self, population)

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        return simulation.simulate(self, rng, shape, participants, effect, population)

    def plausible_values(self) -> dict[str, tuple[float, ...] | int]:
        """For made-up data: values that suit the likelihood, and a number of levels for each random factor."""
        counts = (0.0, 1.0, 1.0, 2.0, 3.0, 5.0)
        outcomes = {"lognormal": (300.0, 380.0, 420.0, 510.0, 740.0), "ordinal": (1.0, 2.0, 3.0, 4.0, 5.0)}
        found: dict[str, tuple[float, ...] | int] = dict.fromkeys(self.model.groupings, simulation.USUAL_LEVELS)
        if self.likelihood != "normal":
            found[self.model.outcome] = (
                (0.0, 1.0) if self.likelihood == "bernoulli" else outcomes.get(self.likelihood, counts)
            )
        return found | {name: (max(counts),) for name in (self.trials, self.exposure) if name}

    def methods_sentence(self) -> str:
        return words.methods_sentence(self)

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        from prereg.methods.coefficient import exhibits

        return exhibits.picture(Design.of(self, table), table, self.reduce(table), h1)

    def residuals(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> Residuals | None:
        from prereg.methods.coefficient import exhibits

        return exhibits.residuals(Design.of(self, table), table, self.reduce(table))

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        from prereg.methods.coefficient import exhibits

        fitted = Design.of(self, table), table, self.reduce(table), h1
        return [exhibits.estimates(*fitted), *exhibits.simple_slopes(*fitted)]
