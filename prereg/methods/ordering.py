"""A test of an order of means."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prereg.evidence import priors, stats
from prereg.evidence.linear.order_syntax import read_orders, spell
from prereg.evidence.linear.terms import Term, parts
from prereg.evidence.result import spell_ratio
from prereg.evidence.statistic import Statistic
from prereg.keys.base import CorrectedDefault, KeyPath, Label, Name
from prereg.keys.shape import Shape
from prereg.methods.as_logistic import LogisticOrder
from prereg.methods.base import Concern, Listing, Parameter
from prereg.methods.pictures import Picture
from prereg.methods.population import Population
from prereg.methods.shared.linear_concerns import random_term_concerns, unequal_variances, with_slopes, yes_no_concern
from prereg.methods.shared.linear_models import LinearTest
from prereg.methods.simulation.linear_simulation import StudyLayout, assumptions, standardized
from prereg.table import Table

RIVALS = {"equal": "all means equal", "unconstrained": "no constraint"}
MOST_LEFT_OUT = 60
Constraints = Annotated[tuple[Label, ...], Field(min_length=1, max_length=70)]


class Ordering(LinearTest):
    """Tests a predicted order of means. For repeated measures, put the participant in `random`."""

    type: Literal["ordering"]
    """The kind of test."""
    group: Name
    """The column whose levels are ordered."""
    order: Label | Constraints
    """Such as "a = b > c", or a list of constraints that all hold: ["a > b", "c = d"]. Other levels are left out."""
    against: Label | Constraints = "equal"
    """H0: that all means are `equal`; that they are `unconstrained`; or a rival order, written in the same way."""
    contradicted: Literal["decides", "ignored"] | None = None
    """Against equal means: whether the Bayes factor is that against no constraint where the data favour that."""

    @model_validator(mode="after")
    def _order_names_the_levels(self) -> Self:
        read_orders(self.order, self.against)
        if self.group in self.levels:
            raise ValueError(f"The order already names the levels of {self.group}. Take it out of levels.")
        return self

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        yield from super().corrected_defaults()
        if self.against == "equal":
            reason = "An order that the data contradict could count as supported, because equal means fit worse still."
            yield CorrectedDefault("contradicted", released="ignored", corrected="decides", reason=reason)

    @property
    def parameter(self) -> Parameter:
        name = f"the order of the means of {self.outcome} by {self.group}"
        return Parameter(name, "f", ("g",), null=None, directional=False, random_slopes=self.has_slopes)

    @property
    def has_p_value(self) -> bool:
        return False

    @property
    def listed_levels(self) -> Mapping[str, Sequence[str]]:
        return {**self.levels, self.group: read_orders(self.order, self.against)[0]}

    def tested(self) -> list[tuple[KeyPath, Term]]:
        return [(("group",), (self.group,))]

    def describe(self) -> str:
        rival = _rival_words(spell(self.against))
        if self._heeds_contradiction:
            rival += " (or against no constraint, if the data contradict the order)"
        return f"a test of the order {spell(self.order)} in {self.outcome}, against {rival}{self.adjustments()}"

    @property
    def _heeds_contradiction(self) -> bool:
        return self.against == "equal" and self.setting("contradicted") == "decides"

    def reduce(self, table: Table) -> "stats.Ordering":
        keys = self.order, self.against, self.nuisance, self.random, self.setting("contradicted")
        return stats.Ordering(self.columns(table), self.outcome, self.group, *keys, self.variances or "equal")

    def rivals(self, table: Table, statistic: Statistic, h1: priors.Prior) -> dict[str, float]:
        assert isinstance(statistic, stats.Ordering)
        return {_rival_words(rival): log for rival, log in statistic.against_each(h1).items()}

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        yield from random_term_concerns(self, table, h1)
        yield from unequal_variances(self, table)
        if concern := yes_no_concern(self, table):
            others = [parts(term) for term in (*self.nuisance, *self.random, *with_slopes(self, table)[0])]
            orders = read_orders(self.order, self.against)[1:]
            logistic = LogisticOrder(
                table,
                self.outcome,
                self.columns(table),
                self.group,
                others,
                *orders,
                against_equal=self.against == "equal",
            )
            yield Concern(concern.cause, "an approximate logistic model of the same order", logistic)
        logs = self.reduce(table).against_each(h1) if h1 and self.against != "unconstrained" else None
        if logs and logs[spell(self.against)] > 0 > logs["unconstrained"]:
            cause = (
                f"The order fits better than {_rival_words(spell(self.against))}, but the data go against it: they are"
                f" {spell_ratio(-logs['unconstrained'])} times more likely with no constraint on the means."
            )
            reported = " That is the Bayes factor that is reported. It does not say that the means are equal."
            yield Concern(cause + reported * self._heeds_contradiction)

    def most_left_out(self, table: Table) -> int:
        regions = sum(len(order.regions) for order in read_orders(self.order, self.against)[1:] if order)
        return min(super().most_left_out(table), max(MOST_LEFT_OUT // regions, 1))

    def describe_simulation(self, population: Population) -> str:
        negative = "reverses them" if self.against in RIVALS else "makes them follow the rival order"
        return (
            f"The effect is Cohen's f: the SD of the means of {self.outcome} over that of the noise. The means follow"
            f" the order in even steps, and a negative effect {negative}. {assumptions(self, population)}"
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        levels, order, rival = read_orders(self.order, self.against)
        if rival and effect < 0:
            order, effect = rival, -effect
        layout = StudyLayout(self, rng, shape, participants, population)
        means = standardized(np.array([order.heights()[level] for level in levels], dtype=float))
        return layout.table(effect * means[layout.codes[self.group]])

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        return self.cell_means(table, [self.group])

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        assert isinstance(statistic, stats.Ordering)
        if h1 is None:
            return []
        rivals = Listing(
            title="The order against each rival",
            header=("Against", "Bayes factor"),
            rows=tuple(self.rivals(table, statistic, h1).items()),
            log_bayes_factors=("Bayes factor",),
        )
        title = f"Effects on {self.outcome}, with no constraint"
        return [rivals, *self.effect_listings(table, statistic.effects(h1), title)]


def _rival_words(rival: str) -> str:
    return RIVALS.get(rival, f"the rival order {rival}")
