"""Tables from plain lists, steps from YAML, and results back as plain lists."""

import math

import numpy as np
from pydantic import TypeAdapter
from ruamel.yaml import YAML

from prereg.keys.shape import ColumnShape, Shape
from prereg.steps import Context, Step, check_steps, prepare
from prereg.table import Column, Table

STEPS = TypeAdapter(list[Step])


def column_of(cells):
    if isinstance(cells, Column):
        return cells
    present = [cell for cell in cells if cell is not None]
    if present and isinstance(present[0], str):
        levels = tuple(sorted(set(present)))
        return Column("category", np.array([np.nan if c is None else levels.index(c) for c in cells], float), levels)
    kind = "boolean" if present and isinstance(present[0], bool | np.bool_) else "number"
    return Column(kind, np.array([np.nan if cell is None else cell for cell in cells], float))


def further_table(**cells):
    columns = {name: column_of(values) for name, values in cells.items()}
    if "id" in columns:
        columns["id"] = Column("text", columns["id"].values, columns["id"].levels)
    rows = np.arange(len(next(iter(columns.values())).values))
    return Table(columns, rows, rows)


def table_of(**cells):
    """A column `id` holds the participants, whose rows must be together."""
    table = further_table(**cells)
    if "id" not in cells:
        return table
    arrival = {name: place for place, name in enumerate(dict.fromkeys(cells["id"]))}
    return Table(table.columns, np.array([arrival[name] for name in cells["id"]], np.intp), table.row, "id")


def shape_of(table):
    columns = {n: ColumnShape(c.kind, c.levels if c.kind == "category" else None) for n, c in table.columns.items()}
    return Shape(columns, table.participant)


def steps_of(*steps):
    return STEPS.validate_python([YAML(typ="safe").load(step) if isinstance(step, str) else step for step in steps])


def faults_of(table, *steps, **tables):
    return check_steps(steps_of(*steps), shape_of(table), {name: shape_of(t) for name, t in tables.items()})[1]


def run(table, *steps, run_script=None, **tables):
    """Also holds the steps to the shape that the plan's check promised, and to the table's invariants."""
    steps = steps_of(*steps)
    shape, faults = check_steps(steps, shape_of(table), {name: shape_of(other) for name, other in tables.items()})
    assert faults == []
    prepared = prepare(steps, table, Context(tables, run_script))
    assert_fits(prepared.table, shape)
    return prepared


def assert_fits(table, shape):
    assert (table.participant, set(table.columns)) == (shape.participant, set(shape.columns))
    assert (np.diff(table.person) >= 0).all()
    assert (np.diff(table.row) >= 0).all()
    for name, column in table.columns.items():
        assert column.kind == shape.columns[name].kind
        assert shape.columns[name].levels in (None, column.levels)
        assert (column.values.dtype, column.values.shape) == (float, (len(table),))
        assert not np.isinf(column.values).any()


def cells_of(column):
    read = (lambda v: column.levels[int(v)]) if column.is_labelled else bool if column.kind == "boolean" else float
    return [None if math.isnan(value) else read(value) for value in column.values]


def contents(table):
    return {name: cells_of(column) for name, column in table.columns.items()}


def derived(expression, table, by=()):
    return cells_of(run(table, {"do": "derive", "columns": {"result": expression}, "by": by}).table["result"])


def trials(seed, people=8, most=30):
    """Unequal numbers of trials, with ties and missing values."""
    random = np.random.default_rng(seed)
    ids = np.repeat([f"P{n}" for n in random.permutation(people)], random.integers(1, most, people)).tolist()

    def holey(values):
        return [None if random.random() < 0.08 else value for value in values.tolist()]

    return table_of(
        id=ids,
        condition=[*"ab"[: len(ids)], *holey(random.choice(list("ab"), len(ids)))[2:]],
        block=holey(random.integers(1, 4, len(ids)).astype(float)),
        rt=holey(random.lognormal(6, 0.6, len(ids)).round(-1) + 0.1),
        correct=[True, *holey(random.random(len(ids)) < 0.8)[1:]],
    )
