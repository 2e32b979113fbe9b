"""The declared columns of a file, found but not yet typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from prereg.data.arrow import labels_of
from prereg.data.read.layout import Layout
from prereg.data.read.words import Cell
from prereg.plan.columns import TableSpec
from prereg.table import Floats, Ints
from prereg.words import listed, quoted


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct values and each row's place among them, so that each value is parsed once."""

    distinct: Sequence[Cell]
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Cells":
        """From a cell for each row."""
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        if (0 in places or 1 in places) and {bool} < set(map(type, cells)):
            # To Python, true is the same key as 1. As text they differ.
            keyed = cls.of([(cell, isinstance(cell, bool)) for cell in cells])
            return cls([cast(tuple[Cell, bool], key)[0] for key in keyed.distinct], keyed.codes)
        return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        """Several parts of a column, end to end."""
        if len(parts) == 1:
            return parts[0]
        every = cls.of([cell for part in parts for cell in part.distinct])
        starts = np.cumsum([0, *(len(part.distinct) for part in parts)])
        codes = [every.codes[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
        return cls(every.distinct, np.concatenate([np.empty(0, np.intp), *codes]))


@dataclass(frozen=True, eq=False)
class Strings:
    """Text that stays in Arrow's arrays, because there is too much of it to handle cell by cell."""

    chunks: Sequence[Any]


Raw = Cells | Strings | Floats | list[Cell]
_FEW_CELLS = 100


def collected(cells: list[Cell]) -> Raw:
    """A file's column. A short one stays a list, as the distinct cells of many files are quicker to find at once."""
    return cells if len(cells) <= _FEW_CELLS else Cells.of(cells)


def arrow_chunks(parts: Sequence[Raw]) -> list[Any] | None:
    """One column of several files, if all of it is in Arrow's arrays."""
    strings = [part for part in parts if isinstance(part, Strings)]
    return [chunk for part in strings for chunk in part.chunks] if len(strings) == len(parts) > 0 else None


def as_cells(*parts: Raw) -> Cells:
    """One column, from its part in each file."""
    if (chunks := arrow_chunks(parts)) is not None:
        labels, codes = labels_of(chunks)
        return Cells([*labels, None], codes)
    if len(lists := [part for part in parts if isinstance(part, list)]) == len(parts):
        return Cells.of([cell for part in lists for cell in part])
    if len(parts) == 1 and isinstance(parts[0], np.ndarray):
        distinct, codes = np.unique(parts[0], return_inverse=True)
        return Cells(distinct.tolist(), codes)
    return Cells.joined([part if isinstance(part, Cells) else as_cells(part) for part in parts])


@dataclass(frozen=True, eq=False)
class Sheet:
    """The declared columns of one file. Its `rows` are numbered as a spreadsheet would show them."""

    rows: Ints
    columns: Mapping[str, Raw]
    name: str = ""
    short_rows: Sequence[int] = ()
    """Rows that end before a declared column."""
    notes: Sequence[str] = ()
    delimiter: str | None = None
    encoding_assumed: bool = False
    """Whether the file is not in Unicode, and the plan names no encoding."""
    layout: Layout = field(default_factory=lambda: Layout(0, {}, 0))
    passed_over: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The file's other rows, by the reason for which they are not among `rows`."""
    blocks: Ints | None = None
    """In JSON, the line that each row is from. JATOS writes one for each participant."""
    made_up: int = 0
    """How many rows are marked as simulated."""

    @classmethod
    def empty(cls, spec: TableSpec, name: str, note: str) -> "Sheet":
        """A file with no rows to give."""
        return cls(np.empty(0, np.intp), {column: Cells.of([]) for column in spec.columns}, name, notes=[note])

    def lacking(self, spec: TableSpec, names: Sequence[str]) -> "Sheet":
        """With missing values in the declared columns that the file does not have."""
        if not names:
            return self
        blank = dict.fromkeys(names, Cells([None], np.zeros(len(self.rows), np.intp)))
        headers = listed([quoted(str(spec.columns[name].source)) for name in names], "or", most=5)
        note = f"there is no column {headers}, so those values count as missing."
        return replace(self, columns={**self.columns, **blank}, notes=[*self.notes, note])

    def set_aside(self, spec: TableSpec, why: str) -> "Sheet":
        """The file with all its rows passed over."""
        passed_over = {**self.passed_over, why: self.rows.tolist()}
        return replace(Sheet.empty(spec, self.name, f"passed over, as {why}."), passed_over=passed_over)
