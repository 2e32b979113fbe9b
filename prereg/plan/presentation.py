"""What a plan asks its documents to show: labels, demographics, descriptives and reliability. No test depends on it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from prereg.keys.base import Label, Model, Name
from prereg.steps.base import Names, SomeNames

MOST_DESCRIPTIVES = 100


class ColumnLabel(Model):
    """How documents name a column and its levels."""

    label: Name | None = None
    """The column in words, with its unit, as in `reaction time (ms)`."""
    levels: Annotated[dict[Label, Name], Field(min_length=1, max_length=10_000)] | None = None
    """Each level in words, as in `{A: the nap group}`."""


Labels = Annotated[dict[Name, Name | ColumnLabel], Field(min_length=1, max_length=5_000)]


class Demographics(Model):
    """A table of who took part, over the participants who remain after the common steps."""

    columns: SomeNames
    """What to describe: a number by its mean, SD and range, and anything else by its counts."""
    by: Name | None = None
    """A column of groups, each of which is also described alone."""


class Means(Model):
    """The means of a whole design. Each participant counts once in a cell, by the mean of their rows in it."""

    title: Annotated[str, Field(min_length=1, max_length=1000)]
    """The caption."""
    columns: SomeNames
    """What to average: one column, or one for each repeated measure. They need not be the tested ones."""
    by: Annotated[Names, Field(max_length=4)] = ()
    """The columns whose levels make the cells, between or within participants."""
    factors: Annotated[dict[Name, tuple[Label, ...]], Field(min_length=1, max_length=4)] | None = None
    """For repeated measures: each factor's level for each of `columns`, as in `{load: [low, high, low, high]}`."""
    measure: Name | None = None
    """What several `columns` all measure, for the axis, as in `accuracy (proportion correct)`."""
    hypothesis: Label | None = None
    """The id of a hypothesis whose own steps run first."""

    @model_validator(mode="after")
    def _factors_fit(self) -> Self:
        if self.factors:
            if any(len(levels) != len(self.columns) for levels in self.factors.values()):
                raise ValueError(f"There are {len(self.columns)} columns. Give each factor a level for each of them.")
            if len(set(zip(*self.factors.values(), strict=True))) < len(self.columns):
                raise ValueError("Two columns have the same level of every factor. Give each a cell of its own.")
        return self


class Scale(Model):
    """A scale whose reliability is reported."""

    scale: Name
    """The name of a `score` step's column or, with `items`, any name."""
    items: SomeNames | None = None
    """The scale's columns, where no `score` step lists them."""
    reverse: Names = ()
    """Those of `items` that run the other way."""

    @model_validator(mode="after")
    def _reverses_its_items(self) -> Self:
        if strays := [name for name in self.reverse if name not in (self.items or ())]:
            raise ValueError(f"{strays[0]} is reversed, but is not among the items. Add it to them.")
        return self


SomeMeans = Annotated[tuple[Means, ...], Field(min_length=1, max_length=MOST_DESCRIPTIVES)]
Scales = Annotated[tuple[Scale, ...], Field(min_length=1, max_length=MOST_DESCRIPTIVES)]
