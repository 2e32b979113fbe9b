"""What the tests of factors share: which levels count, and how columns become factors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from prereg.errors import InputError, NotComputableError
from prereg.evidence.linear.terms import Factor
from prereg.keys.base import Fault, Label, Name, require_distinct
from prereg.keys.shape import Shape
from prereg.methods.base import Listing, Use, level_positions
from prereg.steps.recoding import as_number
from prereg.table import Column, Ints, Kind, Table

TRUE_FALSE = ("true", "false")
INTERVAL = ("Median", "95% from", "95% to")


def _distinct(levels: tuple[str, ...]) -> tuple[str, ...]:
    require_distinct(levels, "levels")
    return levels


Levels = dict[Name, Annotated[tuple[Label, ...], Field(min_length=2, max_length=1000), AfterValidator(_distinct)]]


def factor(table: Table, name: str, levels: Sequence[str] = ()) -> Factor:
    """A column as a factor, with the `levels` that the test lists, or else all that the column has."""
    column = table[name]
    if levels:
        return Factor(level_positions(table, name, levels), tuple(levels))
    if column.kind == "boolean":
        return Factor((column.values == 0).astype(np.intp), TRUE_FALSE)
    if column.is_labelled:
        return Factor(column.values.astype(np.intp), column.levels)
    found, codes = np.unique(column.values, return_inverse=True)
    return Factor(codes, tuple(format(value, ".15g") for value in found))


def cells_of(table: Table, levels: Mapping[str, Sequence[str]], most: int) -> tuple[Ints, tuple[str, ...]] | None:
    """Each row's combination of some factors, and the name of each; `None` if there are none, or more than `most`."""
    factors = {name: factor(table, name, listed) for name, listed in levels.items()}
    if not factors or math.prod(len(each.levels) for each in factors.values()) > most:
        return None
    codes, labels = np.zeros(len(table), dtype=np.intp), [""]
    for name, each in factors.items():
        own = [_cell_label(name, table[name].kind, level) for level in each.levels]
        codes = codes * len(own) + each.codes
        labels = [f"{label}, {level}" if label else level for label in labels for level in own]
    return codes, tuple(labels)


def _cell_label(name: str, kind: Kind, level: str) -> str:
    if kind == "boolean":
        return name if as_number(level) else f"not {name}"
    return f"{name} {level}" if kind == "number" else level


def is_between(table: Table, name: str) -> bool:
    """Whether a column is the same on all rows of each participant."""
    return not np.any((np.diff(table[name].values) != 0) & (np.diff(table.person) == 0))


def require_rows(name: str, found: Factor) -> None:
    """Refuses a factor with a level that no row has."""
    if not (counts := np.bincount(found.codes, minlength=len(found.levels))).all():
        cause = f"The test has an empty cell: no row has {name} = {found.levels[counts.argmin()]}."
        raise NotComputableError.of(cause, "Collect more data.")


def planned_levels(shape: Shape, name: str, listed: Mapping[str, Sequence[str]]) -> tuple[str, ...] | None:
    """A factor's levels as the plan gives them; `None` where only the data will tell."""
    column = shape.columns[name]
    return tuple(listed[name]) if name in listed else TRUE_FALSE if column.kind == "boolean" else column.levels


def single_levels(shape: Shape, uses: Sequence[Use]) -> Iterator[Fault]:
    """A fault for each factor that is declared with only one level."""
    for use in uses:
        if use.column in shape.columns and len(shape.columns[use.column].levels or ()) == 1:
            yield Fault(use.path, f"{use.column} has only one level.", "List its other levels, or leave it out.")


def stray_levels(listed: Mapping[str, Sequence[str]], used: Sequence[str]) -> Iterator[Fault]:
    """A fault for each column in `levels` that the test does not use."""
    for name in listed:
        if name not in used:
            yield Fault(("levels", name), f"{name} is not a factor of this test.", "Remove it from levels.")


def absent_levels(table: Table, names: Sequence[str], listed: Mapping[str, Sequence[str]]) -> list[Listing]:
    """A step may have dropped a level on purpose, so a level with no rows is left out, and that is reported."""
    rows = [
        (name, level)
        for name in names
        if table[name].kind == "category" and name not in listed
        for position, level in enumerate(table[name].levels)
        if position not in table[name].values
    ]
    title = "Levels that no row has, which are not part of the model"
    return [Listing(title=title, header=("Column", "Level"), rows=tuple(rows))] if rows else []


def simulated_levels(shape: Shape, name: str, listed: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """A factor's levels, which a simulation must know from the plan."""
    if (levels := planned_levels(shape, name, listed)) is None:
        raise InputError.of(f"{name} can't be simulated without its levels.", "List them in the plan.")
    return levels


def simulated_column(shape: Shape, name: str, codes: Ints, levels: tuple[str, ...]) -> Column:
    """A made-up column, from each row's position in `levels`."""
    if shape.columns[name].kind == "boolean":
        return Column("boolean", np.array([as_number(level) for level in levels])[codes])
    return Column("category", codes.astype(float), levels)
