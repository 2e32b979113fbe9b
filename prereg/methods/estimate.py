"""A test of one estimate from a model that was fitted elsewhere."""

from typing import Literal

import numpy as np

from prereg.errors import InputError, NotComputableError
from prereg.evidence import priors, stats
from prereg.keys.base import Name
from prereg.methods.base import Parameter, StatisticalTest, Use
from prereg.methods.pictures import Forest, Interval, Picture
from prereg.methods.population import Population
from prereg.methods.series import Sampler
from prereg.methods.simulation.means import MeanSampler, TSampler
from prereg.table import Table


class Estimate(StatisticalTest):
    """Tests an estimate with its standard error. The columns hold one value, on one row or repeated on every row."""

    type: Literal["estimate"]
    """The kind of test."""
    estimate: Name
    """The column that holds the estimate."""
    se: Name
    """The column that holds its standard error."""
    df: Name | None = None
    """The column that holds its degrees of freedom. Without it the likelihood is normal."""

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"the effect that {self.estimate} estimates", "β", raw=True)

    def uses(self) -> list[Use]:
        named = {"estimate": self.estimate, "se": self.se, "df": self.df}
        return [Use((key,), name, ("number",)) for key, name in named.items() if name]

    def describe(self) -> str:
        return f"a test of the estimate in {self.estimate}, with the standard error in {self.se}"

    def methods_sentence(self) -> str:
        shape = "a t distribution" if self.df else "a normal distribution"
        return f"The Bayes factor takes the likelihood to be {shape} around the estimate (Dienes, 2014)."

    def takes_trials(self, participant: str | None) -> bool:
        return True

    def reduce(self, table: Table) -> stats.Estimate:
        if not len(table):
            raise NotComputableError.of(f"No row has both {self.estimate} and {self.se}.", "Check the steps.")
        for use in self.uses():
            values = table[use.column].values
            if values.min() != values.max():
                mend = "Keep the one row to test with a keep_rows step, or pool the rows with a meta_analysis."
                raise InputError.of(f"{use.column} holds several values, but this test takes one.", mend)
        return stats.Estimate(*(float(table[use.column].values[0]) for use in self.uses()))

    @property
    def is_quick(self) -> bool:
        return True

    def most_left_out(self, table: Table) -> int:
        return 0

    def describe_simulation(self, population: Population) -> str:
        known = "is estimated with n - 1 degrees of freedom" if self.df else "is known"
        return f"The estimate is normal, with a standard error of {self._sd(population):g} / √n that {known}."

    def sampler(self, population: Population) -> Sampler:
        sd = self._sd(population)
        return TSampler(np.ones(1), sd) if self.df else MeanSampler(sd, priors.Point(sd))

    def _sd(self, population: Population) -> float:
        return population.known_sd("one observation (the standard error times √n)")

    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        found = self.reduce(table).observed()
        return Forest(self.estimate, (Interval(self.estimate, found.value, found.lower, found.upper),))
