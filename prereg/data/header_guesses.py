"""Where the header of a pilot file seems to be, while there are no declared columns to find it by."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from prereg.data.read.grid import Grid, NamedColumns
from prereg.data.read.layout import SAMPLE_ROWS, extra_header_rows, is_numeral
from prereg.data.read.limits import MOST_TITLE_ROWS
from prereg.data.read.words import NO_NUMBER, text_of


def may_have_row_names(grid: Grid, start: int, header: Sequence[str]) -> bool:
    """Whether the rows have one cell more than there are headers, and each starts differently."""
    if len(header) < 2 or header[-1] or not all(header[:-1]):
        return False
    top, *rows = (list(map(text_of, row)) for row in islice(grid.head(), start - 1, start + SAMPLE_ROWS) if row)
    firsts = {row[0] for row in rows if len(row) == len(header) and (row[-1] or len(top) < len(row))}
    return 1 < len(rows) == len(firsts) and (any(row[-1] for row in rows) or all(map(str.isdecimal, firsts)))


def labels_of(grid: Grid, start: int) -> Sequence[str]:
    """What each column is called in full. Qualtrics puts its questions in the row under the header."""
    if isinstance(grid, NamedColumns):
        return grid.labels
    rows = [list(map(text_of, row)) for row in islice(grid.head(), start)]
    headers = (at for at, row in enumerate(rows[:-1]) if row and extra_header_rows(row, rows[at + 1 :]))
    return next((rows[at + 1] for at in headers), ())


def guessed_header(grid: Grid) -> tuple[int, list[str], float] | None:
    """How many rows precede the data, the headers (empty if there are none), and how much this looks like a table."""
    rows = [[text_of(cell) for cell in row] for row in islice(grid.head(), MOST_TITLE_ROWS)]
    if isinstance(grid, NamedColumns):
        return 1, rows[0], 1
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return None
    width, agreeing = Counter(len(row) for row in rows if any(row)).most_common(1)[0]
    usual = sorted(filter(None, filled))[sum(map(bool, filled)) // 2]
    top = next(at for at, count in enumerate(filled) if count > usual / 2 or count == usual)
    header = rows[top] + [""] * (width - len(rows[top]))
    # A mark that splits the rows but not the header lies inside the cells.
    even = agreeing / sum(map(bool, filled)) * (len(rows[top]) >= width - 1 > 0)
    score = round(even, 1) if even > 0.7 else 0.5 if width == 1 else 0.1
    if 2 * sum(map(is_numeral, header)) >= filled[top] or _is_like_the_rest(rows[top:]):
        return top, [""] * len(header), score - 0.2 * any(filled[:top])
    extra = extra_header_rows(header, rows[top + 1 : top + 3])
    if extra and header[0] == "V1":
        header = [*rows[top + 1][:10], *header[10:]]
    return top + 1 + (extra or _is_subheader(rows[top + 1 :])), header, score


def _is_like_the_rest(rows: Sequence[Sequence[str]]) -> bool:
    """Whether there are columns of numbers, and the first row has a number or no value in each."""
    columns = [list(filter(None, column[1:])) and column for column in zip(*filter(any, rows[:20]), strict=False)]
    tops = [one[0] for one in columns if one and all(is_numeral(text) for text in one[1:] if text)]
    return any(tops) and all(is_numeral(text) or text in {"", *NO_NUMBER} for text in tops)


def _is_subheader(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has words, and no numbers, above several columns of numbers."""
    columns = [list(filter(None, column)) for column in zip(*rows[:20], strict=False) if column[0]]
    if any(is_numeral(column[0]) for column in columns):
        return False
    numeric = [one for one in columns if one[0] not in NO_NUMBER and len(one) > 3 and all(map(is_numeral, one[1:]))]
    return len(numeric) > 1
