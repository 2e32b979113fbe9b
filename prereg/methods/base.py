"""A test is a reduction from a table to a statistic.

Looks, robustness, the multiverse, design analysis, plots and verification are written against this class alone.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prereg.errors import InputError
from prereg.evidence import priors
from prereg.evidence.result import LARGEST_ERROR
from prereg.evidence.statistic import Statistic
from prereg.keys.base import Fault, KeyPath, Model
from prereg.keys.priors import Prior
from prereg.keys.shape import LABELLED, NUMERIC, Shape
from prereg.methods.pictures import Picture, Residuals
from prereg.methods.population import Population
from prereg.methods.references import cited_in
from prereg.methods.series import RepeatingSeries, Sampler, Series
from prereg.steps.recoding import as_number
from prereg.table import Column, Floats, Ints, Kind, Mask, Table
from prereg.words import PARTICIPANTS, Unit

Direction = Literal["greater", "less"] | None
GROUPING: tuple[Kind, ...] = (*LABELLED, "boolean")
"""What names groups. So does a column of numbers, where the test lists them as its levels."""
MOST_REFITS, MOST_ROWS_REFITTED = 200, 500_000
ON_ANY_SCALE = ("point", "normal", "half_normal", "cauchy", "student_t", "uniform", "moment")


@dataclass(frozen=True)
class Scale:
    """Another scale for an effect, such as r for Fisher's z. `convert` goes to it, and keeps the order of values."""

    symbol: str
    convert: Callable[[float], float]


@dataclass(frozen=True)
class Parameter:
    """What a test's priors are about."""

    name: str
    """As it reads in a sentence: "the standardized difference (Cohen's d)"."""
    symbol: str
    families: tuple[str, ...] = ON_ANY_SCALE
    null: float | None = 0
    """`None` where the test compares models of many parameters, and so takes no `h0` and has no one estimate."""
    lower: float = -math.inf
    upper: float = math.inf
    raw: bool = False
    """Whether it is in the outcome's own units."""
    directional: bool = True
    arcsine: bool = False
    """Whether a beta prior lies on sin(πx/2), as for Kendall's tau."""
    random_scale: bool = False
    """Whether the effect is a random term, so that `random` is the scale of a g prior that matters."""
    random_slopes: bool = False
    """Whether its model has random slopes that are not tested, so that a g prior's `slopes` matters."""
    sd: float = 1
    """Unless it is raw: how much of it amounts to one standard deviation of the data."""
    also_as: Scale | None = None
    """A scale that readers know better, on which documents give the effect too."""


@dataclass(frozen=True)
class Use:
    """A column that a test reads, and the key that names it. With `levels`, rows of other levels are left out."""

    path: KeyPath
    column: str
    kinds: tuple[Kind, ...] = ()
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Concern:
    """A doubt that the data raise about a test, with the better-suited analysis if there is one."""

    cause: str
    analysis: str = ""
    """A noun phrase: "Welch's t test"."""
    statistic: Statistic | None = None
    h1: priors.Prior | None = None
    """With `h0`: the priors of that analysis, where those of the hypothesis don't apply to it."""
    h0: priors.Prior | None = None
    is_met: bool = False
    """Whether the registered test has turned into that analysis by itself, as its plan says it will."""

    @property
    def in_words(self) -> str:
        """The cause and, if it is met, what was done about it."""
        return self.cause + f" As registered, the result is therefore that of {self.analysis}." * self.is_met


class Listing(Model):
    """A small table of further results, such as the estimate of each effect."""

    title: str
    """What the table shows."""
    header: tuple[str, ...]
    """The name of each column."""
    rows: tuple[tuple[str | float | None, ...], ...]
    """The cells."""
    log_bayes_factors: tuple[str, ...] = ()
    """The columns that hold natural logs of Bayes factors."""


class StatisticalTest(Model):
    """The base of every test. A subclass narrows `type` to its own name and joins the union in this package."""

    type: str

    # What the plan knows

    @property
    @abstractmethod
    def parameter(self) -> Parameter:
        """What its priors are about."""

    @abstractmethod
    def uses(self) -> list[Use]:
        """The columns that it reads."""

    @abstractmethod
    def describe(self) -> str:
        """A noun phrase: "a paired t test of slow against fast"."""

    def describe_model(self, shape: Shape) -> list[str]:
        """Further sentences on its model, for a test that needs more than a phrase."""
        return []

    def describe_rules(self, shape: Shape) -> list[str]:
        """Sentences on what it does where the data break an assumption."""
        return []

    def describe_sign(self, shape: Shape) -> str | None:
        """A sentence on what a positive effect is, where the name of its parameter does not say."""
        return None

    @property
    def unit(self) -> Unit:
        """What its n counts."""
        return PARTICIPANTS

    @property
    def pools(self) -> str | None:
        """The hypothesis whose results for each split stand in for the data: columns `study`, `estimate`, `se`."""
        return None

    @property
    def has_p_value(self) -> bool:
        """Whether its statistic has a classical test of the hypothesis."""
        return True

    @property
    def pooled_parameter(self) -> Parameter | None:
        """What a meta-analysis of its results estimates; `None` if it has no one effect."""
        return None if self.parameter.null is None else self.parameter

    @property
    def bounded_parameter(self) -> Parameter | None:
        """What equivalence bounds, a region or a range of values are about; `None` if it has no one effect."""
        return None if self.parameter.null is None else self.parameter

    def can_be_pooled(self, shape: Shape) -> bool:
        """Whether, on a table of this shape, it has the one effect that a meta-analysis needs."""
        return self.pooled_parameter is not None

    @property
    def pooling_weights(self) -> Literal["precision", "size"]:
        """What weighs its studies in a meta-analysis: their size, where a standard error follows its estimate."""
        return "precision"

    def size(self, table: Table) -> float:
        """How many independent cases the table holds, for weighing it in a meta-analysis."""
        return table.people

    def pool(self, source: "StatisticalTest") -> None:
        """Tells a test that `pools` which test it pools. The plan does this once, when it is read."""

    def separately(self) -> Sequence[tuple[str, "StatisticalTest"]]:
        """Where it is short for several tests, each of which becomes a hypothesis: their names, and the tests."""
        return ()

    def takes_trials(self, participant: str | None) -> bool:
        """Whether a participant may have several rows."""
        return False

    def faults(self, shape: Shape, direction: Direction) -> Iterator[Fault]:
        """Why the test can't run on a table of this shape. Paths start inside the test."""
        for use in self.uses():
            column = shape.columns.get(use.column)
            if column and column.kind in NUMERIC and use.kinds == GROUPING and use.levels:
                yield from _unspelt_levels(use, column.kind)
            else:
                yield from shape.require(use.path, use.column, use.kinds, use.levels)

    def cautions(self, shape: Shape) -> Iterator[Fault]:
        """What is allowed but likely to mislead."""
        return iter(())

    def prior_cautions(self, hypothesis: str, h1: Prior) -> Iterator[Fault]:
        """What is likely to mislead in this test's prior. Paths start inside the hypothesis, which has this id."""
        return iter(())

    def trial_cautions(self, hypothesis: str) -> Iterator[Fault]:
        """What is likely to mislead where the test takes trials, and each participant seems to have several."""
        return iter(())

    @property
    def compares(self) -> tuple[str, str] | None:
        """In a test of the means of groups: the columns of the outcome and of the group."""
        return None

    @property
    def scale_column(self) -> str | None:
        """The column in whose units a raw parameter is, so that its range limits the effect."""
        return self.uses()[0].column

    @property
    def tolerance(self) -> float:
        """How far its log Bayes factor may differ between machines: twice the numerical error that is promised."""
        return 2 * LARGEST_ERROR

    # From data to a statistic. Every `table` below holds only the rows that `selects` picked.

    def plausible_values(self) -> dict[str, tuple[float, ...] | int]:
        """For made-up data, by column: the values that suit the test, or how many different labels it needs."""
        return {}

    def selects(self, table: Table) -> Mask:
        """The rows that have a value, and a wanted level, in each column of the test. Each row decides for itself."""
        chosen = np.ones(len(table), dtype=bool)
        for use in self.uses():
            column = table[use.column]
            if use.levels:
                chosen &= np.logical_or.reduce([at_level(column, level) for level in use.levels])
            else:
                chosen &= ~np.isnan(column.values)
        return chosen

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        """Each row's group and the groups' names, for `count: per_group`; `None` if participants form one group."""
        return None

    @abstractmethod
    def reduce(self, table: Table) -> Statistic:
        """Raises `NotComputableError` where more data could cure the trouble, and `InputError` where not."""

    def concerns(self, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
        """Where these data, which have a statistic, don't suit the test."""
        return iter(())

    def rivals(self, table: Table, statistic: Statistic, h1: priors.Prior) -> dict[str, float]:
        """The log Bayes factor of H1 against each further rival that the conclusion rests on, by its name."""
        return {}

    def variants(self) -> list[tuple[str, "StatisticalTest"]]:
        """The same test under other priors on what is not tested, each with a label, for the robustness checks."""
        return []

    def reduce_first(self, table: Table, ends: Ints) -> Series:
        """The statistic of the first `end` rows, for each of `ends`."""
        return Series.of(self.reduce, (table.take(slice(end)) for end in ends))

    def reduce_without_each(self, table: Table) -> Series:
        """The statistic with each participant left out in turn."""
        if (kinds := self.kinds_of_rows(table)) is not None:
            return RepeatingSeries.without_each(self.reduce, table, kinds)
        return Series.of(self.reduce, (table.take(table.person != person) for person in np.unique(table.person)))

    def kinds_of_rows(self, table: Table) -> Ints | None:
        """Where a row is a participant: a number for each, the same for rows whose absence has the same effect."""
        return None

    def reweighted_without_each(
        self, table: Table, h1: priors.Prior | None, h0: priors.Prior | None, direction: Direction
    ) -> tuple[Floats, str] | None:
        """Where one fit can give them all: the log Bayes factor without each participant, and a note on how."""
        return None

    @property
    def is_quick(self) -> bool:
        """Whether thousands of its Bayes factors take a moment. Sensitivity analysis spends fewer on other tests."""
        return False

    @property
    def has_costly_fit(self) -> bool:
        """Whether each table takes it seconds, though a further prior on one parameter costs next to nothing."""
        return False

    def most_left_out(self, table: Table) -> int:
        """Of how many participants the influence is checked, at the most; 0 where it has no meaning."""
        if self.is_quick:
            return len(table)
        return max(min(MOST_REFITS, MOST_ROWS_REFITTED // max(len(table), 1)), 1)

    # Design analysis. A test has `describe_simulation`, and either `simulate` or, for speed, `sampler`.

    def describe_simulation(self, population: Population) -> str:
        """Whole sentences on what the effect is and what is assumed of the data."""
        raise InputError.of(f"Design analysis can't simulate {self.describe()}.", "Monitor another hypothesis.")

    def simulate(
        self, rng: np.random.Generator, shape: Shape, participants: int, effect: float, population: Population
    ) -> Table:
        """One study as `reduce` takes it, in arrival order, with participants dealt to their `groups` in turn.

        `effect` is the parameter or, in a test of many parameters, a standardized size at which 0 is H0. `shape` is
        that of the prepared table, and has the levels of its factors.
        """
        raise NotImplementedError

    def sampler(self, population: Population) -> Sampler | None:
        """What simulates its statistic for many studies at once, if anything does."""
        return None

    # What the report shows

    def methods_sentence(self) -> str:
        """A sentence for the Methods section, on how the Bayes factor is computed."""
        return ""

    @property
    def references(self) -> tuple[str, ...]:
        """The works that `methods_sentence` cites, in APA style."""
        return cited_in(self.methods_sentence())

    def effect_in_words(self, value: float, table: Table | None) -> str | None:
        """A short phrase for what this value of the parameter looks like. `table` holds pilot data, if any."""
        return None

    def residuals(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> Residuals | None:
        """For a check of a model's fit to the data."""
        return None

    @abstractmethod
    def picture(self, table: Table, h1: priors.Prior | None) -> Picture:
        """The data in one of the forms that the report can draw."""

    def listings(self, table: Table, statistic: Statistic, h1: priors.Prior | None) -> list[Listing]:
        """Small tables of further results."""
        return []


def simulated_table(columns: Mapping[str, Column | Floats], participants: int) -> Table:
    """A made-up table in which every participant has equally many rows. A bare array is a column of numbers."""
    typed = {name: each if isinstance(each, Column) else Column("number", each) for name, each in columns.items()}
    rows = np.arange(len(next(iter(typed.values())).values))
    return Table(typed, rows // max(len(rows) // max(participants, 1), 1), rows)


def at_level(column: Column, level: str) -> Mask:
    """Which rows have this level or, in a column of numbers or booleans, the value that it spells."""
    return column.holds(level) if column.is_labelled else np.asarray(column.values == as_number(level))


def level_positions(table: Table, column: str, levels: Sequence[str]) -> Ints:
    """For each row, which of `levels` it has."""
    positions = np.zeros(len(table), dtype=np.intp)
    for position, level in enumerate(levels[1:], start=1):
        positions[at_level(table[column], level)] = position
    return positions


def is_yes_no(values: Floats) -> bool:
    """Whether a column holds only 0 and 1, or only two values in so many rows that this is no accident."""
    distinct = np.unique(values)
    return len(distinct) == 2 and (len(values) >= 10 or distinct.tolist() == [0, 1])


def _unspelt_levels(use: Use, kind: Kind) -> Iterator[Fault]:
    values = {value for value in map(as_number, use.levels) if math.isfinite(value)}
    if len(values & {0, 1} if kind == "boolean" else values) < len(use.levels):
        cause = f"{use.column} is a {kind} column, and {', '.join(use.levels)} are not different values of it."
        yield Fault(use.path, cause, "Write true and false." if kind == "boolean" else "Write them as numbers.")
