"""The declared columns of a file, found but not yet typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    """Text that stays in Arrow's arrays, because there is too much of it to handle cell by cell.

    Arrow's `to_numpy` and its conversion of Python values both import pandas, so neither is used here.
    """

    chunks: Sequence[Any]

    @classmethod
    def joined(cls, parts: Sequence["Raw"]) -> "Strings":
        """The parts of a column that are in Arrow's arrays, end to end."""
        return cls([chunk for part in parts if isinstance(part, Strings) for chunk in part.chunks])

    @property
    def array(self) -> Any:
        """The text as one Arrow array."""
        import pyarrow as pa

        return pa.chunked_array(self.chunks, pa.string())

    def cells(self) -> Cells:
        """The same column as Python values."""
        import pyarrow as pa

        coded = [chunk if pa.types.is_dictionary(chunk.type) else chunk.dictionary_encode() for chunk in self.chunks]
        chunks = pa.chunked_array(coded, pa.dictionary(pa.int32(), pa.string())).unify_dictionaries().chunks
        distinct = chunks[0].dictionary.to_pylist() if chunks else []
        codes = _numpy([chunk.indices for chunk in chunks], np.int32, null=len(distinct))
        return Cells([*distinct, None], codes.astype(np.intp))


def floats_of(array: Any) -> Floats:
    """Arrow's doubles, with NaN for null."""
    return _numpy(array.chunks, np.float64, null=np.nan)


def _numpy(chunks: Sequence[Any], kind: type[np.number], null: float) -> NDArray[Any]:
    parts = [np.empty(0, kind)]
    for chunk in filter(len, chunks):
        values = np.frombuffer(chunk.buffers()[1], kind, len(chunk), parts[0].itemsize * chunk.offset)
        parts.append(np.where(flags_of(chunk.is_valid()), values, null) if chunk.null_count else values)
    return np.concatenate(parts)


def flags_of(booleans: Any) -> Any:
    """Arrow's booleans as NumPy's."""
    return np.from_dlpack(booleans.cast("uint8")).astype(bool)


Raw = Cells | Strings | Floats


def as_cells(parts: Sequence[Raw]) -> Cells:
    """One column of several files."""
    if parts and all(isinstance(part, Strings) for part in parts):
        return Strings.joined(parts).cells()
    return Cells.joined([_as_cells(part) for part in parts])


def _as_cells(part: Raw) -> Cells:
    if isinstance(part, np.ndarray):
        distinct, codes = np.unique(part, return_inverse=True)
        return Cells(distinct.tolist(), codes)
    return part if isinstance(part, Cells) else part.cells()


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
