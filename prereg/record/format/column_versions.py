"""Declared columns to stored ones, and back.

An amendment may read a column in a new way, while the lock still needs the old. So a column is stored as
`name@version`, after the first version of the plan that read it in that way.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from prereg.errors import InputError
from prereg.plan.columns import READING_KEYS, ColumnSpec, DataSpec, TableSpec
from prereg.record.format.rows import Pairs, distinct, in_place, left_over, paired
from prereg.table import Column, Ints, Table, people_in

TableName = str | None
"""None is the main table."""


def tables_of(data: DataSpec) -> dict[TableName, TableSpec]:
    """The main table and each further table that a plan declares."""
    return {None: data, **{name: data.tables[name] for name in sorted(data.tables)}}


def owner_of(data: DataSpec, table: TableSpec) -> str | None:
    """The column that says whose each row is."""
    return data.participant if data.participant in table.columns else None


def stored_names(versions: Sequence[DataSpec], data: DataSpec, table: TableName) -> dict[str, str]:
    """The stored name of each declared column but the id. It ends in @0 if no version reads the column this way."""
    spec = tables_of(data)[table]
    alike = [
        (number, other)
        for number, version in enumerate(versions, 1)
        if (other := tables_of(version).get(table)) and _manner(version, other) == _manner(data, spec)
    ]
    names = {}
    for name in sorted(spec.columns.keys() - {data.participant}):
        numbers = (number for number, other in alike if _read_alike(spec.columns[name], other.columns.get(name)))
        names[name] = f"{name}@{next(numbers, 0)}"
    return names


def declared_name(stored: str) -> str:
    """A stored column's name without its version."""
    return stored.rpartition("@")[0]


def shared_columns(old: Table, new: Table) -> list[tuple[str, str]]:
    """The columns that both tables have and that can be compared, as pairs of names."""
    return [(name, name) for name in new.columns if name in old.columns and _comparable(old[name], new[name])]


def shared_values(old: Table, new: Table) -> Pairs:
    """The values of those columns, ready to be compared."""
    return paired(old, new, shared_columns(old, new))


def differing(before: Table, now: Table) -> Ints:
    """The people whose rows are not the same in the two tables."""
    kept = in_place(before, now, shared_values(before, now))
    return distinct(people_in(now.person[kept < 0]), people_in(before.person[left_over(len(before), kept)]))


def reread_columns(old: Table, new: Table) -> Iterator[tuple[str, str]]:
    """Each column that `new` is the first to read in its way, with the latest reading of it in `old`."""
    latest = {declared_name(name): name for name in old.columns}
    for name in new.columns:
        before = latest.get(declared_name(name))
        if name not in old.columns and before and _comparable(old[before], new[name]):
            yield before, name


def as_declared(name: str, spec: ColumnSpec, column: Column, *, strict: bool) -> Column:
    """A stored column with its declared levels. If `strict`, values that the plan does not allow are refused."""
    if column.kind != spec.kind:
        raise InputError.of(f"The recorded column {name} is not of the type {spec.type}.")
    if column.is_labelled:
        others = sorted(set(column.used_levels).difference(spec.levels or ()))
        if strict and spec.levels and others:
            raise InputError.of(f"The recorded column {name} holds {others[0]}, which is not one of its levels.")
        return column.with_levels((*(spec.levels or ()), *others))
    values = column.values
    if strict and spec.type == "integer" and (np.floor(values) < values).any():
        raise InputError.of(f"The recorded column {name} holds numbers that are not whole.")
    low, high = -np.inf if spec.min is None else spec.min, np.inf if spec.max is None else spec.max
    if strict and ((values < low) | (values > high)).any():
        raise InputError.of(f"The recorded column {name} holds values outside its min and max.")
    return column


def _comparable(one: Column, other: Column) -> bool:
    return one.kind == other.kind or (one.is_labelled and other.is_labelled)


def _manner(data: DataSpec, table: TableSpec) -> list[object]:
    keys = sorted(READING_KEYS & TableSpec.model_fields.keys())
    return [owner_of(data, table), *(getattr(table, key) for key in keys)]


def _read_alike(one: ColumnSpec, other: ColumnSpec | None) -> bool:
    if other is None or one == other:
        return other is not None
    keys = ["kind", "source", *(READING_KEYS & ColumnSpec.model_fields.keys())]
    if any(getattr(one, key) != getattr(other, key) for key in keys) or (one.levels is None) != (other.levels is None):
        return False
    # A level gives its spelling to the cells that it matches.
    spellings = {level.casefold(): level for level in one.levels or ()}
    return all(spellings.get(level.casefold(), level) == level for level in other.levels or ())
