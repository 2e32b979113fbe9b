"""A table's files laid end to end, and what is found wrong in their cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prereg.data.read.account import FileAccount, notes_on
from prereg.data.read.sheet import Cells, Raw, Sheet, as_cells
from prereg.data.read.words import text_of
from prereg.errors import InputError, Problem
from prereg.plan.columns import TableSpec
from prereg.table import Ints, Mask
from prereg.words import quoted

MOST_BAD_CELLS_LISTED = 10_000
MOST_ROWS_SHOWN = 200


@dataclass(frozen=True)
class BadCell(Problem):
    """A cell that can't be read, with what a front end needs to show it in its row."""

    column: str = ""
    """As the plan names it."""
    number: int = 0
    """Of the row, as a spreadsheet shows it."""
    row: tuple[tuple[str, str], ...] = ()
    """Each declared column's name and its text in that row; for the first 200 bad cells only."""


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
    _passed_over: dict[str, Mask] = field(default_factory=dict)
    _cells: dict[str, Cells] = field(default_factory=dict)

    @cached_property
    def file(self) -> Ints:
        """Which of the sheets each row comes from."""
        return np.repeat(np.arange(len(self.sheets)), [len(sheet.rows) for sheet in self.sheets])

    @cached_property
    def block(self) -> Ints:
        """Like `file`, but each line of a JSON file counts apart."""
        blocks = [np.zeros(len(one.rows), np.intp) if one.blocks is None else one.blocks for one in self.sheets]
        starts = np.cumsum([0, *(block.max(initial=0) + 1 for block in blocks)])
        return np.concatenate([block + start for block, start in zip(blocks, starts, strict=False)])

    @cached_property
    def _row_numbers(self) -> Ints:
        return np.concatenate([sheet.rows for sheet in self.sheets])

    def parts(self, name: str) -> list[Raw]:
        """A column as each sheet with any rows holds it."""
        return [sheet.columns[name] for sheet in self.sheets if len(sheet.rows)]

    def cells(self, name: str) -> Cells:
        """A column over all the sheets."""
        if name not in self._cells:
            self._cells[name] = as_cells(*self.parts(name))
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

    def pass_over(self, rows: Mask, why: str) -> None:
        """Enters these rows in the account as not read."""
        if rows.any():
            self._passed_over[why] = rows | self._passed_over.get(why, False)

    def accounts(self) -> list[FileAccount]:
        """What became of each file's rows. Anything but routine also goes into the notes."""
        accounts, start = [], 0
        for sheet in self.sheets:
            own = {why: sheet.rows[rows[start : start + len(sheet.rows)]] for why, rows in self._passed_over.items()}
            passed_over = dict(sheet.passed_over)
            passed_over |= {why: [*passed_over.get(why, ()), *rows.tolist()] for why, rows in own.items()}
            accounts.append(FileAccount.of(sheet.name, len(sheet.rows) - sum(map(len, own.values())), passed_over))
            start += len(sheet.rows)
        # A file that was set aside as a whole has a note of its own.
        said = [
            account for account, sheet in zip(accounts, self.sheets, strict=True) if len(sheet.rows) or not sheet.notes
        ]
        self.notes += notes_on(said)
        return accounts

    def raise_complaints(self, kept: Mask) -> None:
        """Lists bad cells in the order of the files. Each mend is given once."""
        found = sorted(
            (row, index)
            for index, complaint in enumerate(self._complaints)
            for row in complaint.rows[kept[complaint.rows]][:MOST_BAD_CELLS_LISTED].tolist()
        )
        problems: list[Problem] = []
        mended = set()
        for row, index in found[:MOST_BAD_CELLS_LISTED]:
            complaint = self._complaints[index]
            text = self.text(complaint.column, row)
            cause = f"{quoted(text) if text else 'The empty cell'} {complaint.cause}."
            number, file = int(self._row_numbers[row]), self.sheets[self.file[row]].name
            place = f"row {number}, column {self._heading(complaint.column)}"
            mend = "" if complaint.mend in mended else complaint.mend
            shown = self.spec.columns if len(problems) < MOST_ROWS_SHOWN else ()
            cells = tuple((name, self.text(name, row)) for name in shown)
            problems.append(BadCell(cause, mend, file, place, column=complaint.column, number=number, row=cells))
            mended.add(complaint.mend)
        if problems:
            raise InputError(*problems)

    def text(self, name: str, row: int) -> str:
        """One cell, as a message shows it."""
        cells = self.cells(name)
        return text_of(cells.distinct[cells.codes[row]])

    def _heading(self, name: str) -> str:
        source = self.spec.columns[name].source
        return f"{source} ({name})" if isinstance(source, str | int) and source != name else name
