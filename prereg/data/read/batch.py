"""A table's files laid end to end, and what is found wrong in their cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prereg.data.read.sheet import Cells, Raw, Sheet, as_cells
from prereg.data.read.words import text_of
from prereg.errors import InputError, Problem
from prereg.plan.columns import TableSpec
from prereg.table import Ints, Mask
from prereg.words import listed, quoted

MOST_BAD_CELLS_LISTED = 10_000


@dataclass(frozen=True)
class _Complaint:
    column: str
    rows: Ints
    cause: str
    mend: str


@dataclass(eq=False)
class Batch:
    """All the sheets of one table, with their rows numbered through."""

    spec: TableSpec
    sheets: Sequence[Sheet]
    notes: list[str]
    stand_ins: dict[str, set[str]] = field(default_factory=dict)
    """Programs' own words for no value, and the columns in which each was met."""
    _complaints: list[_Complaint] = field(default_factory=list)
    _cells: dict[str, Cells] = field(default_factory=dict)

    @cached_property
    def file(self) -> Ints:
        """Which of the sheets each row comes from."""
        return np.repeat(np.arange(len(self.sheets)), [len(sheet.rows) for sheet in self.sheets])

    @cached_property
    def _row_numbers(self) -> Ints:
        return np.concatenate([sheet.rows for sheet in self.sheets])

    def parts(self, name: str) -> list[Raw]:
        """A column as each sheet with any rows holds it."""
        return [sheet.columns[name] for sheet in self.sheets if len(sheet.rows)]

    def cells(self, name: str) -> Cells:
        """A column over all the sheets."""
        if name not in self._cells:
            self._cells[name] = as_cells(self.parts(name))
        return self._cells[name]

    def count_by_file(self, rows: Mask) -> Ints:
        """How many of these rows each sheet has."""
        return np.bincount(self.file[rows], minlength=len(self.sheets))

    def refuse(self, column: str, rows: Mask, cause: str, mend: str) -> None:
        """`cause` goes on from the value of the cell, as in "is not a number"."""
        if rows.any():
            self._complaints.append(_Complaint(column, np.flatnonzero(rows), cause, mend))

    @property
    def has_complaints(self) -> bool:
        """Whether any cell has been refused so far."""
        return bool(self._complaints)

    def refused(self, column: str) -> Mask:
        """The rows in which this column's cell has been refused."""
        rows = np.zeros(len(self.file), bool)
        for complaint in self._complaints:
            rows[complaint.rows] |= complaint.column == column
        return rows

    def note_skipped(self, rows: Mask, why: str) -> None:
        """Tells the user that these rows were passed over, and why."""
        if len(skipped := np.flatnonzero(rows)):
            places = [f"row {self._row_numbers[row]} of {self.sheets[self.file[row]].name}" for row in skipped[:3]]
            self.notes.append(f"Passed over {listed(places + [''] * (len(skipped) - len(places)), most=4)}: {why}.")

    def raise_complaints(self, kept: Mask) -> None:
        """Lists bad cells in the order of the files. Each mend is given once."""
        found = sorted(
            (row, index)
            for index, complaint in enumerate(self._complaints)
            for row in complaint.rows[kept[complaint.rows]][:MOST_BAD_CELLS_LISTED].tolist()
        )
        problems, mended = [], set()
        for row, index in found[:MOST_BAD_CELLS_LISTED]:
            complaint = self._complaints[index]
            cells = self.cells(complaint.column)
            text = text_of(cells.distinct[cells.codes[row]])
            cause = f"{quoted(text) if text else 'The empty cell'} {complaint.cause}."
            place = f"row {self._row_numbers[row]}, column {self._heading(complaint.column)}"
            mend = "" if complaint.mend in mended else complaint.mend
            problems.append(Problem(cause, mend, self.sheets[self.file[row]].name, place))
            mended.add(complaint.mend)
        if problems:
            raise InputError(*problems)

    def _heading(self, name: str) -> str:
        source = self.spec.columns[name].source
        return f"{source} ({name})" if isinstance(source, str | int) and source != name else name
