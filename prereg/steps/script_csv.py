"""The CSV files through which a script is given a table and returns one."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prereg.errors import InputError, suggest
from prereg.keys.base import Label, Model
from prereg.keys.shape import ColumnShape
from prereg.table import Column, Table

_MISSING = frozenset({"", "NA", "NaN", "nan", "missing"})
_TRUTHS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


class ScriptColumn(Model):
    """A column that a script writes."""

    type: Literal["number", "integer", "boolean", "category", "text"]
    """What the column holds."""
    levels: Annotated[tuple[Label, ...], Field(min_length=1, max_length=10_000)] | None = None
    """A category's levels."""

    @property
    def shape(self) -> ColumnShape:
        """What the plan's checks know of the column."""
        return ColumnShape("number" if self.type == "integer" else self.type, self.levels)


def cells_of(text: str) -> list[list[str]]:
    """The rows of a CSV text, without blank lines."""
    return [line for line in csv.reader(io.StringIO(text, newline="")) if line]


def input_csv(table: Table, key: str, inputs: Sequence[str]) -> bytes:
    """The columns `inputs`, after a column `key` of arrival numbers."""
    names = [name for name in inputs if name != table.participant]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([key, *names])
    writer.writerows(zip((table.person + 1).tolist(), *(_written(table[name]) for name in names), strict=True))
    return text.getvalue().encode()


def _written(column: Column) -> list[str]:
    try:
        return ["NA" if math.isnan(one) else column.written(one) + "Z" * column.zoned for one in column.values.tolist()]
    except OverflowError:
        raise InputError.of("A time lies outside the years 1 to 9999.", "Check the step that computes it.") from None


def output_cells(file: str, output: bytes, names: Sequence[str]) -> dict[str, list[str]]:
    """The named columns of what the script `file` wrote."""
    try:
        lines = cells_of(output.decode("utf-8-sig"))
    except (UnicodeDecodeError, csv.Error) as error:
        raise bad_output(file, f"is not a CSV file in UTF-8 ({error}).", "Write it as one.") from None
    header, *rows = lines or [[]]
    for name in names:
        if header.count(name) != 1:
            found = f"has {'several columns' if name in header else 'no column'} {name}."
            raise bad_output(file, found, f"Its comma-separated header is: {', '.join(header)[:200]}.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            found = f"has {len(row)} cells in row {number:,} but {len(header)} in its header."
            raise bad_output(file, found, "Write it without row names.")
    return {name: [row[at].strip() for row in rows] for name in names for at in [header.index(name)]}


def output_column(file: str, name: str, declared: ScriptColumn, cells: list[str]) -> Column:
    """A column that the script `file` wrote, under its declared type."""
    levels = declared.levels or ()
    if declared.type in ("category", "text") and not levels:
        levels = tuple(sorted(set(cells) - {"", "NA"}))
    known = {level: float(at) for at, level in enumerate(levels)}
    for row, cell in enumerate(cells, 1):
        if cell not in known:
            value = math.nan if cell in _MISSING else _parsed(cell, declared.type)
            if value is None:
                found = f"has {cell[:80]} in row {row:,} of {name}, which the plan declares as {declared.type}."
                raise bad_output(file, found, suggest(cell, levels) or "Write NA where there is no such value.")
            known[cell] = value
    return Column(declared.shape.kind, np.array([known[cell] for cell in cells], float), levels)


def _parsed(cell: str, kind: str) -> float | None:
    if kind not in ("number", "integer"):
        return _TRUTHS.get(cell.lower()) if kind == "boolean" else None
    try:
        value = float(cell)
    except ValueError:
        return None
    return value if math.isfinite(value) and (kind == "number" or value.is_integer()) else None


def bad_output(file: str, found: str, mend: str) -> InputError:
    """The error for an output that can't be used. `found` goes on from "The output of fit.R"."""
    return InputError.of(f"The output of {file} {found}", mend)
