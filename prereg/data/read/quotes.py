"""Rows of text whose quotation marks may not follow the rules of CSV.

PsychoPy puts quotes around a value with a comma in it, but never doubles the quotes inside a value. Read by the rules,
such a file is refused or, worse, one quote swallows the rows up to the next.
"""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from itertools import count, islice

from prereg.data.read.layout import is_numeral
from prereg.data.read.words import NO_NUMBER
from prereg.errors import InputError

Row = list[str] | None
"""`None` where its cells are in doubt."""
_MOST_LINES_IN_A_ROW = 20
_MOST_QUOTED_CELLS = 200
_MOST_CHOICES = 12
"""How many ends of a cell, and how many ways to cut the row so far, are followed up."""
_ROWS_SAMPLED = 50


@dataclass(frozen=True)
class QuotedRows:
    """How the rows of one file look: `width` cells each, with numbers at the places `numbers`."""

    delimiter: str
    width: int
    numbers: Collection[int]
    like_psychopy: bool
    """Whether every row ends with a delimiter, as PsychoPy's do."""

    def read(self, lines: Sequence[str], first_row: int) -> Iterator[list[str]]:
        """Goes by the rules wherever they give a plausible row. Raises an error at a row that is in doubt."""
        start, numbers = 0, count(first_row)
        while start < len(lines):
            # A mended row may end on another line than the reader's, which then starts afresh.
            rest, skipped = map(lines.__getitem__, range(start, len(lines))), start
            reader = csv.reader(rest, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            while start == skipped + reader.line_num < len(lines):
                try:
                    row = next(reader)
                except csv.Error:
                    row = None
                end, number = skipped + reader.line_num, next(numbers)
                if row is None or len(row) != self.width or end > start + 1:
                    row, end = self._mended(row, lines, start, end)
                if row is None:
                    mend = 'Close it, or put the cell in quotes and double those inside it ("").'
                    raise InputError.of("A quotation mark is out of place.", mend, place=f"row {number}")
                yield row
                start = end

    def _mended(self, row: Row, lines: Sequence[str], start: int, end: int) -> tuple[Row, int]:
        """The row that begins at `start`, and the line after it. `row` is what the rules made of it, up to `end`."""
        if row is not None and end > start + 1 and self._swallows(lines, start, end):
            if not self.like_psychopy:
                return None, end
            row = None
        is_odd = row is not None and len(row) != self.width and '"' in lines[start]
        if row is None or (is_odd and self.like_psychopy and any(self._row_ends(lines, start, len(lines)))):
            # The shortest row from here that another can follow, or else this line alone.
            ends = (at for at in self._row_ends(lines, start, len(lines)) if self._starts_row(lines, at))
            after = next(ends, start + 1)
            if (cells := self._split("".join(lines[start:after]))) is not None:
                return list(cells) or None, after
        return row, end

    def _swallows(self, lines: Sequence[str], start: int, end: int) -> bool:
        """Whether what passes for one row of several lines could be a row and the start of another."""
        if not self.like_psychopy:
            # Other writers mostly follow the rules, so it takes more: text such as "Dear Bob," is no row.
            rows = [self._split(line) or () for line in (lines[start], lines[end - 1]) if self._is_row(line)]
            filled = [row for row in rows if all(cell for place, cell in enumerate(row) if place in self.numbers)]
            return len(filled) == 2 and (bool(self.numbers) or self.width > 3)
        return any(self._starts_row(lines, at) for at in self._row_ends(lines, start, end - 1))

    def _row_ends(self, lines: Sequence[str], start: int, last: int) -> Iterator[int]:
        """The lines before which a row that begins at `start` could end."""
        for end in range(start + 1, min(start + _MOST_LINES_IN_A_ROW, last) + 1):
            if self._is_row("".join(lines[start:end])):
                yield end

    def _starts_row(self, lines: Sequence[str], at: int) -> bool:
        return at == len(lines) or any(self._row_ends(lines, at, len(lines)))

    def _is_row(self, text: str) -> bool:
        """Whether text could be one whole row."""
        cells = self._split(text)
        if not cells:
            return cells is not None
        numbers = (cells[place].strip(" []") for place in self.numbers if place < self.width)
        ends_well = not (self.like_psychopy and cells[-1])
        return ends_well and all(not cell or is_numeral(cell) or cell in NO_NUMBER for cell in numbers)

    def _split(self, text: str) -> tuple[str, ...] | None:
        return _split(text.rstrip("\r\n"), self.delimiter, self.width)


@lru_cache(maxsize=8)
def _split(text: str, delimiter: str, width: int) -> tuple[str, ...] | None:
    """Text cut into `width` cells, with as many in quotes as can be. `None` if it can't be, and empty for a tie."""
    pieces = text.split(delimiter)
    closing = [at for at, piece in enumerate(pieces) if piece.endswith('"')]
    if len(pieces) < width or len(closing) > _MOST_QUOTED_CELLS:
        return None
    # For the first so many pieces, by number of cells: the most cells in quotes, and the cells (`None` for a tie).
    best: list[dict[int, tuple[int, tuple[str, ...] | None]]] = [{0: (0, ())}, *({} for _ in pieces)]
    for at, piece in enumerate(pieces):
        choices = [] if "\n" in piece or "\r" in piece else [(at, piece, 0)]
        if piece.startswith('"'):
            ends = [end for end in closing if end > at or (end == at and len(piece) > 1)][:_MOST_CHOICES]
            choices += [(end, delimiter.join(pieces[at : end + 1])[1:-1], 1) for end in ends]
        for size, (score, cells) in nlargest(_MOST_CHOICES, best[at].items(), key=lambda way: way[1][0]):
            for end, cell, enclosed in choices:
                rival = best[end + 1].get(size + 1, (-1, None))[0]
                if size < width <= size + len(pieces) - end and score + enclosed >= rival:
                    is_tie = cells is None or score + enclosed == rival
                    best[end + 1][size + 1] = score + enclosed, None if is_tie else (*(cells or ()), cell)
    return (best[-1][width][1] or ()) if width in best[-1] else None


def ends_like_psychopy(header: Sequence[str], lines: Sequence[str], delimiter: str) -> bool:
    """Whether the header ends with a delimiter, and nothing shows that the rows below it do not."""
    if len(header) < 2 or header[-1]:
        return False
    rows = list(islice(filter(None, csv.reader(lines, delimiter=delimiter)), _ROWS_SAMPLED))
    short = [row for row in rows if len(row) == len(header) - 1]
    # Stray quotes also make a row seem short, but then its last cell is empty and another holds a delimiter.
    return 2 * len(short) <= len(rows) or all(not row[-1] and delimiter in "".join(row) for row in short)
