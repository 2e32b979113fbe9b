"""How each column is made up, and the data that come of it."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from prereg.data.read.ids import joined
from prereg.errors import InputError, PreregError
from prereg.plan.columns import EPOCH_FORMATS, ColumnSpec, DataSpec, TableSpec
from prereg.plan.model import Plan
from prereg.steps import Context, JoinStep, Step, joins_in, prepare
from prereg.table import Column, Dataset, Floats, Ints, Table, positions_in

MOST_CELLS = 50_000_000
MAIN = ""
Key = tuple[str, str]
"""A table's name and a column's."""
Value = float | str
_FIRST_DAY = datetime(2040, 1, 13, 9, tzinfo=UTC).timestamp()
_FAVOURED_SHARE = 0.96


@dataclass(frozen=True)
class Draw:
    """One of `values`, or else a number in `span`.

    A column `between` has one value for each participant, and those `within` are crossed in each participant's rows.
    """

    place: Literal["between", "within", "free"] = "free"
    values: tuple[Value, ...] = ()
    favoured: tuple[Value, ...] = ()
    span: tuple[float, float] = (1, 10)


@dataclass(frozen=True)
class Recipe:
    """How to make up every table of a plan."""

    draws: Mapping[Key, Draw]
    participants: int
    least_rows: int
    """A participant has this many rows, or more if it takes more to fill every cell equally."""
    coverage: Mapping[str, float]
    """For each further table, the share of the keys that it lists."""

    @property
    def rows_each(self) -> int:
        """How many rows each participant gets."""
        crossed = (draw for (table, _), draw in self.draws.items() if table == MAIN and draw.place == "within")
        cells = math.prod(len(draw.values) or 1 for draw in crossed)
        return cells * math.ceil(self.least_rows / cells)

    def with_draw(self, key: Key, draw: Draw) -> "Recipe":
        """The recipe with one column made up in another way."""
        return replace(self, draws={**self.draws, key: draw})


def simulate_dataset(plan: Plan, recipe: Recipe, *, participants: int, seed: int) -> Dataset:
    """The tables that a recipe gives. The same seed gives the same data."""
    spec = plan.data
    if participants * recipe.rows_each * len(recipe.draws) > MOST_CELLS:
        raise InputError.of(f"That is more than {MOST_CELLS:,} cells to make up.", "Ask for fewer participants.")
    person = np.repeat(np.arange(participants), recipe.rows_each if spec.participant else 1)
    columns = _columns(spec, MAIN, recipe, person, seed)
    if spec.participant and len(spec.participant_columns) > 1:
        columns[spec.participant] = joined(columns, spec.participant_columns)
    main = Table(columns, person, np.arange(len(person)), spec.participant)
    tables: dict[str, Table] = {}
    for before, join in _joins(plan):
        if join.table not in tables:
            keys = _keys(main, before, join, tables, recipe.coverage[join.table])
            tables[join.table] = _further(spec, join.table, recipe, keys, seed)
    for name in sorted(spec.tables.keys() - tables.keys()):
        tables[name] = _further(spec, name, recipe, {}, seed)
    return Dataset(main, tables)


def _ids(spec: ColumnSpec, person: Ints) -> Column:
    if spec.kind == "number":
        return Column("number", person.astype(float) + math.ceil(max(spec.min or 1, 1)))
    count = int(person[-1]) + 1
    levels = spec.levels or tuple(f"{number:0{max(3, len(str(count)))}}" for number in range(1, count + 1))
    return Column(spec.kind, (person % len(levels)).astype(float), levels)


def _columns(spec: TableSpec, table: str, recipe: Recipe, person: Ints, seed: int) -> dict[str, Column]:
    people = int(person[-1]) + 1
    position = np.arange(len(person)) - np.searchsorted(person, person)
    strides, columns = {"between": 1, "within": 1}, {}
    for name, column in sorted(spec.columns.items()):
        # Each column has its own stream, so that changing one draw leaves the others as they were.
        draw, rng = recipe.draws[table, name], np.random.default_rng([seed, zlib.crc32(f"{table}/{name}".encode())])
        place = "between" if people == len(person) else draw.place
        count, size = len(draw.values), people if place == "between" else len(person)
        if isinstance(spec, DataSpec) and name == spec.participant:
            columns[name] = _ids(column, person)
            continue
        if column.kind == "datetime":
            columns[name] = _times(spec, name, person, rng)
            continue
        if not count:
            picks = _numbers(column, draw.span, rng.normal(size=people), None if place == "between" else person, rng)
        elif place == "within" or (place == "between" and _is_dealt(column, draw, strides[place] * count, people)):
            picks = ((position if place == "within" else np.arange(people)) // strides[place] % count).astype(float)
            strides[place] *= count
        else:
            picks = _picks(draw, size, rng)
        columns[name] = _column(column, draw, picks[person] if place == "between" else picks)
    return columns


def _is_dealt(column: ColumnSpec, draw: Draw, cells: int, people: int) -> bool:
    """Groups are filled in turn, so that they are crossed and equal at every look."""
    return column.kind in ("category", "text") and not draw.favoured and 2 * cells <= people


def _picks(draw: Draw, size: int, rng: np.random.Generator) -> Floats:
    favoured = np.array([value in draw.favoured for value in draw.values])
    weights = np.where(favoured, _FAVOURED_SHARE / max(favoured.sum(), 1), (1 - _FAVOURED_SHARE) / len(favoured))
    return rng.choice(len(favoured), size, p=weights / weights.sum()).astype(float)


def _numbers(
    column: ColumnSpec, span: tuple[float, float], traits: Floats, person: Ints | None, rng: np.random.Generator
) -> Floats:
    """Skewed a little to the right, with some of the spread between participants."""
    low, high = span
    scores = traits if person is None else 0.45 * traits[person] + 0.9 * rng.normal(size=len(person))
    share: Floats = 0.01 + 0.98 / (1 + np.exp(0.3 - scores))
    if column.type == "integer":
        low, high = math.ceil(low), math.floor(high)
        return np.floor(low + share * (max(high - low, 0) + 1))
    decimals = 4 - math.floor(math.log10(high - low)) if high > low else 15
    return np.round(low + share * (high - low), max(decimals, 0))


def _column(spec: ColumnSpec, draw: Draw, picks: Floats) -> Column:
    if spec.kind not in ("category", "text"):
        return Column(spec.kind, np.array(draw.values, float)[picks.astype(int)] if draw.values else picks)
    return _labelled(spec, [str(value) for value in draw.values], picks.astype(np.intp))


def _labelled(spec: ColumnSpec, labels: Sequence[str], picks: Ints) -> Column:
    levels = spec.levels or tuple(sorted({labels[pick] for pick in np.unique(picks)}))
    return Column(spec.kind, positions_in(levels, labels)[picks], levels)


def _times(spec: TableSpec, name: str, person: Ints, rng: np.random.Generator) -> Column:
    """A participant a day, with what sounds like an end some minutes after the rest."""
    is_end = any(word in name.lower() for word in ("end", "finish", "stop", "submit"))
    minutes = rng.integers(0, 5, int(person[-1]) + 1) + 20 * is_end
    zoned = bool(spec.timezone) or spec.columns[name].format in EPOCH_FORMATS
    return Column("datetime", _FIRST_DAY + 86_400.0 * (person % 20_000) + 60.0 * minutes[person], zoned=zoned)


def _joins(plan: Plan) -> Iterator[tuple[Sequence[Step], JoinStep]]:
    for steps in (plan.steps, *(plan.steps + hypothesis.steps for hypothesis in plan.hypotheses)):
        for index, step in enumerate(steps):
            yield from ((steps[:index], join) for join in joins_in(variant for _, variant in step.variants()))


def _keys(
    main: Table, before: Sequence[Step], join: JoinStep, tables: Mapping[str, Table], coverage: float
) -> dict[str, Column]:
    """The keys that the join will look for; each twice if it summarizes, and takes no label to be constant."""
    if not main.columns.keys() >= set(join.by) and not any(step.runs_script for step in before):
        with suppress(PreregError, KeyError):
            main = prepare(before, main, Context(tables)).table
    if not len(main) or not main.columns.keys() >= set(join.by):
        return {}
    matrix = np.column_stack([main[name].values for name in join.by])
    rows = np.unique(matrix, axis=0, return_index=True)[1]
    rows = rows[~np.isnan(matrix[rows]).any(axis=1)][:: round(1 / coverage)]
    is_twice = join.summarize and not join.columns and not join.labels_taken(main.participant)
    rows = np.repeat(rows, 2 if is_twice else 1)
    return {name: main[name].take(rows) for name in join.by} if len(rows) else {}


def _further(data: DataSpec, name: str, recipe: Recipe, keys: Mapping[str, Column], seed: int) -> Table:
    spec = data.tables[name]
    row = np.arange(max((len(key.values) for key in keys.values()), default=4))
    columns = _columns(spec, name, recipe, row, seed)
    for key, column in keys.items():
        labelled = column.is_labelled
        columns[key] = (
            _labelled(data.held_as(spec, key), column.levels, column.values.astype(np.intp)) if labelled else column
        )
    if data.participant and data.participant in columns.keys() - keys.keys() and len(data.participant_columns) > 1:
        columns[data.participant] = joined(columns, data.participant_columns)
    return Table(columns, row, row)
