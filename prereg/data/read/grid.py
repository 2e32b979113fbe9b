"""What every format is opened as: rows to search for the header, and a way to cut out columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from prereg.data.read.account import BLANK, END_MARK, HEADER
from prereg.data.read.layout import Layout, Row, is_numeral, locate
from prereg.data.read.sheet import Cells, Raw, Sheet, as_cells, collected
from prereg.data.read.summary_rows import labelled_summaries
from prereg.data.read.template_rows import Recorded, template_rows
from prereg.data.read.words import MADE_UP, MADE_UP_HEADER, text_of
from prereg.errors import InputError, Problem
from prereg.plan.columns import TableSpec
from prereg.table import Ints
from prereg.words import listed

GORILLA_END = "END OF FILE"


class Grid(Protocol):
    """One way to see a file as a table: a sheet of a workbook, or a text under one delimiter."""

    @property
    def title(self) -> str | None:
        """The name of the sheet, in a workbook."""

    def head(self) -> Iterator[Row]:
        """The rows from the top, for as far as a header may lie."""

    def locate(self, spec: TableSpec) -> Layout:
        """Where the declared columns are. Raises `MisfitError` if they are not here."""

    def cut(self, layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
        """The declared columns of the rows below the header."""


@dataclass(frozen=True)
class NamedColumns:
    """A format that stores the names apart from the data, so that `header_rows` has nothing to count."""

    names: Sequence[str]
    length: int
    column: Callable[[int], Raw]
    first_rows: Sequence[Row] = ()
    """Where a data frame may still hold Qualtrics' extra header rows."""
    title: str | None = None
    labels: Sequence[str] = ()
    """What each column is called in full, where the format stores that."""
    blocks: Ints | None = None
    notes: Sequence[str] = ()

    def head(self) -> Iterator[Row]:
        """The names, and any rows that may belong to the header."""
        return iter([self.names, *self.first_rows])

    def locate(self, spec: TableSpec) -> Layout:
        """Where the declared columns are among the names."""
        return replace(locate(self.head(), spec, header_rows=1), notes=self.notes)

    def cut(self, layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
        """The declared columns. The others are never converted."""
        skip = layout.start - 1
        columns = {name: self.column(place) for name, place in layout.positions.items()}
        columns = {name: _after(raw, skip) for name, raw in columns.items()}
        rows, header = np.arange(skip, self.length) + 1, {HEADER: range(1, skip + 1)}
        return Sheet(rows, columns, passed_over=header, blocks=self.blocks, made_up=self._made_up())

    def _made_up(self) -> int:
        if MADE_UP_HEADER not in self.names:
            return 0
        marks = as_cells(self.column(self.names.index(MADE_UP_HEADER)))
        return int(np.array([mark == MADE_UP for mark in marks.distinct], bool)[marks.codes].sum())


def _after(raw: Raw, skip: int) -> Raw:
    if isinstance(raw, Cells):
        return Cells(raw.distinct, raw.codes[skip:])
    return raw[skip:] if isinstance(raw, np.ndarray) else raw


def cut_rows(rows: Iterable[Row], layout: Layout, spec: TableSpec, recorded: Recorded) -> Sheet:
    """The declared columns of the rows below the header."""
    numbers, kept, short, problems = [], [], [], []
    passed_over: dict[str, list[int]] = defaultdict(list, {HEADER: list(range(1, layout.start + 1))})
    reach, width = max(layout.positions.values()) + 1, layout.width
    for number, row in enumerate(rows, start=layout.start + 1):
        if not (row and text_of(row[0])) and not any(map(text_of, row)):
            passed_over[BLANK].append(number)
            continue
        if len(row) > width and any(map(text_of, row[width:])):
            cause = f"This row has {len(row)} cells, but the table has {width} columns."
            mend = "Give every column a header, and put quotes around a value that holds the delimiter."
            problems.append(Problem(cause, mend, "", f"row {number}"))
        elif len(row) == 1 < width and not is_numeral(text := text_of(row[0])):
            passed_over[END_MARK if text == GORILLA_END else "text with no delimiter in it"].append(number)
            continue
        elif len(row) < reach:
            short.append(number)
            row = [*row, *[None] * (reach - len(row))]
        numbers.append(number)
        kept.append(row)
    if kept and text_of(kept[-1][0]) == GORILLA_END and not any(map(text_of, kept[-1][1:])):
        kept.pop()
        passed_over[END_MARK].append(numbers.pop())
    templates, notes = template_rows(kept, layout, spec, recorded), []
    if templates.doubtful:
        named = listed([f"row {numbers[at]}" for at in sorted(templates.doubtful)], most=5)
        notes.append(f"read {named} as data, with no number but 0. Delete any row that is only a template.")
    if templates.sure:
        passed_over["a template that is not filled in yet"] = [numbers[at] for at in sorted(templates.sure)]
        kept = [row for at, row in enumerate(kept) if at not in templates.sure]
        numbers = [number for at, number in enumerate(numbers) if at not in templates.sure]
    problems += labelled_summaries(kept, numbers, layout, spec)
    if problems:
        raise InputError(*problems)
    columns = {name: collected([row[place] for row in kept]) for name, place in layout.positions.items()}
    return Sheet(np.array(numbers, np.intp), columns, short_rows=short, notes=notes, passed_over=passed_over)
