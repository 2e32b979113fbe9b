"""Rows of text whose quotation marks may not follow the rules of CSV.

PsychoPy puts quotes around a value with a comma in it, but never doubles the quotes inside a value. Read by the rules,
such a file is refused or, worse, one quote swallows the rows up to the next.
"""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from prereg.data.read.layout import is_numeral
from prereg.data.read.words import NO_NUMBER

_MOST_LINES_IN_A_ROW = 20
_MOST_OPENING_QUOTES = 100


@dataclass
class _Lines:
    """Lines for `csv.reader`, from a place that can be moved."""

    lines: Sequence[str]
    at: int = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self.at == len(self.lines):
            raise StopIteration
        self.at += 1
        return self.lines[self.at - 1]


@dataclass(frozen=True)
class QuotedRows:
    """How the rows of one file look: `width` cells each, with numbers at the places `numbers`."""

    delimiter: str
    width: int
    numbers: Collection[int]
    like_psychopy: bool
    """Whether the header ends with a delimiter, as every line of PsychoPy's does."""

    def read(self, lines: Sequence[str]) -> Iterator[list[str]]:
        """Goes by the rules wherever they give a plausible row. Raises `csv.Error` where a row is in doubt."""
        source = _Lines(lines)
        reader = csv.reader(source, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        while (start := source.at) < len(lines):
            try:
                row = next(reader)
            except csv.Error:
                row = None
            if row is not None and source.at > start + 1 and self._swallows(lines[start : source.at]):
                if not self.like_psychopy:
                    raise csv.Error
                row = None
            if row is None or (self.like_psychopy and len(row) != self.width and '"' in lines[start]):
                row, source.at = self._undoubled(lines, start) or (row, source.at)
            if row is None:
                raise csv.Error
            yield row

    def _swallows(self, lines: Sequence[str]) -> bool:
        """Whether what passes for one row of several lines begins and ends with whole rows."""
        for cells in map(self._split, (lines[0], lines[-1])):
            if not cells or (self.like_psychopy and cells[-1]):
                return False
            numbers = (cells[place].strip(" []") for place in self.numbers if place < self.width)
            if not all(not text or is_numeral(text) or text in NO_NUMBER for text in numbers):
                return False
        return True

    def _undoubled(self, lines: Sequence[str], start: int) -> tuple[list[str], int] | None:
        """The row that starts at a line, and the line after it."""
        for end in range(start + 1, min(start + _MOST_LINES_IN_A_ROW, len(lines)) + 1):
            if cells := self._split("".join(lines[start:end])):
                return cells, end
        return None

    def _split(self, text: str) -> list[str] | None:
        """The one way to cut text into `width` cells that leaves the fewest quotes inside them, if there is one."""
        pieces = text.rstrip("\r\n").split(self.delimiter)
        closing = [at for at, piece in enumerate(pieces) if piece.endswith('"')]
        if len(pieces) < self.width or len(closing) > _MOST_OPENING_QUOTES:
            return None
        # For the first so many pieces, by number of cells: the most cells in quotes, and the cells (`None` for a tie).
        best: list[dict[int, tuple[int, tuple[str, ...] | None]]] = [{0: (0, ())}, *({} for _ in pieces)]
        for at, piece in enumerate(pieces):
            choices = [] if "\n" in piece or "\r" in piece else [(at, piece, 0)]
            for end in closing if piece.startswith('"') else ():
                if end > at or (end == at and len(piece) > 1):
                    choices.append((end, self.delimiter.join(pieces[at : end + 1])[1:-1], 1))
            for count, (score, cells) in best[at].items():
                for end, cell, enclosed in choices:
                    rival = best[end + 1].get(count + 1, (-1, None))[0]
                    if count < self.width <= count + len(pieces) - end and score + enclosed >= rival:
                        is_tie = cells is None or score + enclosed == rival
                        best[end + 1][count + 1] = score + enclosed, None if is_tie else (*(cells or ()), cell)
        cells = best[-1].get(self.width, (0, None))[1]
        return list(cells) if cells else None
