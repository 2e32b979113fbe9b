"""A test of an order of means."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from prereg.evidence import priors, stats
from prereg.evidence.linear.order_syntax import Order
from prereg.evidence.linear.terms import Term
from prereg.evidence.statistic import Statistic
from prereg.keys.base import KeyPath, Label, Name
from prereg.keys.shape import Shape
from prereg.methods.base import Listing, Parameter
from prereg.methods.pictures import Picture
from prereg.methods.population import Population
from prereg.methods.shared.linear_models import LinearTest
from prereg.methods.simulation.linear_simulation import StudyLayout, assumptions, standardized
from prereg.table import Table

RIVALS = {"equal": "all means equal", "unconstrained": "no constraint"}
MOST_LEFT_OUT = 60


class Ordering(LinearTest):
    """Tests a predicted order of means. For repeated measures, put the participant in `random`."""

    type: Literal["ordering"]
    """The kind of test."""
    group: Name
    """The column whose levels are ordered."""
    order: Label
    """Such as "a = b > c". A comma leaves levels unordered: "a > b, c". Rows of other levels are left out."""
    against: Literal["equal", "unconstrained"] = "equal"
    """H0: that all means are equal, or that they may be anything."""

    @model_validator(mode="after")
    def _order_names_the_levels(self) -> Self:
        Order.parse(self.order)
        if self.group in self.levels:
            raise ValueError(f"The order already names the levels of {self.group}. Take it out of levels.")
        return self

    @property
    def parameter(self) -> Parameter:
        name = f"the order of the means of {self.outcome} by {self.group}"
        return Parameter(name, "f", ("g",), null=None, directional=False)

    @property
    def listed_levels(self) -> Mapping[str, Sequence[str]]:
        return {**self.levels, self.group: Order.parse(self.order).levels}

    def tested(self) -> list[tuple[KeyPath, Term]]:
        return [(("group",), (self.group,))]

    def describe(self) -> str:
        return f"a test of the order {self.order} in {self.outcome}, against {RIVALS[self.against]}{self.adjustments()}"

    def reduce(self, table: Table) -> Statistic:
        columns = self.columns(table)
        return stats.Ordering(columns, self.outcome, self.group, self.order, self.against, self.nuisance, self.random)

    def most_left_out(self, table: Table) -> int:
        return min(super().most_left_out(table), max(MOST_LEFT_OUT // max(len(Order.parse(self.order).chains), 1), 1))

    def describe_simulation(self, population: Population) -> str:
        return (
            f"The effect is Cohen's f: the SD of the means of {self.outcome} over that of the noise. The means follow"
            f" the order in even steps, and a negative effect reverses them. {assumptions(self, population)}"
        )

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        order, layout = Order.parse(self.order), StudyLayout(self, rng, shape, participants, population)
        places = np.argsort(order.chains or [range(len(order.blocks))], axis=1).mean(axis=0)
        means = standardized(-np.repeat(places, [len(block) for block in order.blocks]))
        return layout.table(effect * means[layout.codes[self.group]])

    def picture(self, table: Table, h1: priors.Prior) -> Picture:
        return self.cell_means(table, [self.group])

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior) -> list[Listing]:
        assert isinstance(statistic, stats.Ordering)
        rivals = Listing(
            title="The order against each rival",
            header=("Against", "Bayes factor"),
            rows=tuple((RIVALS[rival], log) for rival, log in statistic.against_each(h1).items()),
            log_bayes_factors=("Bayes factor",),
        )
        title = f"Effects on {self.outcome}, with no constraint"
        return [rivals, *self.effect_listings(table, statistic.effects(h1), title)]
