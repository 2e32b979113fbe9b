"""Where the data start, and where each declared column is."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from prereg.data.read.limits import MOST_TITLE_ROWS
from prereg.data.read.words import NO_NUMBER, Cell, fold, loosely, text_of
from prereg.errors import InputError, Problem, suggest
from prereg.plan.columns import ColumnSpec, TableSpec
from prereg.words import listed, quoted

Row = Sequence[Cell]
SAMPLE_ROWS = 20
_NUMERAL = re.compile(r"[-+]?\d*[.,]?\d+")


@dataclass(frozen=True)
class Layout:
    """Where a file's data start, and in which of its `width` columns each declared one is."""

    start: int
    """How many rows precede the data."""
    positions: Mapping[str, int]
    width: int
    header: Sequence[str] = ()
    notes: Sequence[str] = ()
    inner: Mapping[str, str] = field(default_factory=dict)
    """For a column that lies inside the cells at its position, such as response.Q0, its key there."""
    first_rows: Sequence[Sequence[str]] = ()
    """A sample of the data, where all columns go by position."""
    header_in_doubt: bool = False
    """Whether the one row that the plan calls a header looks like data."""

    def numeric_places(self, spec: TableSpec) -> set[int]:
        """Where the columns stand that are declared as numbers."""
        return {place for name, place in self.positions.items() if spec.columns[name].kind == "number"}


class MisfitError(InputError):
    """The declared columns are not here, though they may be on another sheet or under another delimiter."""

    closeness: tuple[int, int] = (0, 0)
    header: Sequence[str] = ()
    """The row that is likeliest to be the header."""
    absent: Sequence[str] = ()
    """The declared columns that it lacks."""


def locate(rows: Iterator[Row], spec: TableSpec, header_rows: int | None) -> Layout:
    """Finds the header among the first rows, and each declared column in it. Raises `MisfitError` if it can't."""
    headers = {name: column.source for name, column in spec.columns.items() if isinstance(column.source, str)}
    positions = {name: column.source - 1 for name, column in spec.columns.items() if isinstance(column.source, int)}
    texts = ([text_of(cell) for cell in row] for row in rows)
    if headers:
        layout = _by_header(texts, headers, positions, header_rows or 0)
    else:
        layout = _by_position(texts, spec, positions, header_rows)
    for name, position in positions.items():
        if position >= layout.width:
            cause = f"{name} is declared as column {position + 1}, but the rows have only {layout.width}."
            absent = [other for other in positions if positions[other] >= layout.width]
            raise _misfit(
                [Problem(cause, "Check its from, and header_rows.")], (0, layout.width), layout.header, absent
            )
    return layout


def _misfit(
    problems: Sequence[Problem], closeness: tuple[int, int], header: Sequence[str] = (), absent: Sequence[str] = ()
) -> MisfitError:
    error = MisfitError(*problems)
    error.closeness, error.header, error.absent = closeness, header, absent
    return error


def lacking(absent: Sequence[str], spec: TableSpec, header: Sequence[str]) -> MisfitError:
    """The error for declared columns that turn out not to be inside the cells of another."""
    sources = [str(spec.columns[name].source) for name in absent]
    return _misfit(_absences(sources, header, len(spec.columns) + 1), (0, 0), header, absent)


def _by_header(
    rows: Iterator[list[str]], headers: Mapping[str, str], positions: Mapping[str, int], header_rows: int
) -> Layout:
    closest: list[str] = []
    closeness, absent = (0, 0), list(headers)
    for number, row in enumerate(islice(rows, MOST_TITLE_ROWS + 1), start=1):
        below = list(islice(rows, 2)) if row[:3] == ["V1", "V2", "V3"] and _is_legacy_width(row) else []
        found = _matches(headers, row, below[0] if below else ())
        outer = _outer_headers(headers, found, row)
        found |= _matches(outer, row, ())
        if len(found) == len(headers):
            below += islice(rows, max(2, header_rows - number) - len(below))
            start = max(number + extra_header_rows(row, below), header_rows)
            notes = _lookalikes(below[: start - number], number, [places[0] for places in found.values()])
            places = {**positions, **_single(found, {**headers, **outer}, number)}
            inner = {name: headers[name][len(outer[name]) + 1 :] for name in outer}
            return Layout(start, places, len(row), row, notes, inner)
        if (score := (len(found), sum(bool(cell) and not is_numeral(cell) for cell in row))) > closeness:
            closest, closeness, absent = row, score, [name for name in headers if name not in found]
    raise _misfit(_absences([headers[name] for name in absent], closest, len(headers)), closeness, closest, absent)


def found_in(row: Sequence[str], headers: Mapping[str, str]) -> set[str]:
    """The columns whose headers this row has."""
    found = _matches(headers, row, ())
    return {*found, *_outer_headers(headers, found, row)}


def _outer_headers(headers: Mapping[str, str], found: Mapping[str, list[int]], row: Sequence[str]) -> dict[str, str]:
    """With no header response.Q0, the value may be inside the cells under response."""
    outer = {}
    for name in headers.keys() - found.keys():
        starts = [headers[name][: dot.start()] for dot in re.finditer(r"(?<=.)\.", headers[name])]
        cells = set(map(fold, row)) if starts else set()
        if present := [start for start in starts if fold(start) in cells]:
            outer[name] = present[-1]
    return outer


def _is_legacy_width(row: Sequence[str]) -> bool:
    """Old Qualtrics files call their first ten columns V1 to V10, and name them in the next row."""
    return row[9:10] == ["V10"] and row[10:11] != ["V11"]


def _matches(headers: Mapping[str, str], row: Sequence[str], aliases: Sequence[str]) -> dict[str, list[int]]:
    """The places of each header, by the strictest comparison that finds any."""
    found: dict[str, list[int]] = {}
    for cells in filter(None, (row, aliases)):
        for key in (text_of, fold, loosely):
            if len(found) == len(headers):
                return found
            places = _places(tuple(cells), key)
            found = {name: places[spelt] for name, text in headers.items() if (spelt := key(text)) in places} | found
    return found


@lru_cache(maxsize=16)
def _places(row: tuple[str, ...], key: Callable[[str], str]) -> dict[str, list[int]]:
    """Remembered, since the files of a folder mostly have one header."""
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(row):
        places.setdefault(key(cell), []).append(place)
    return places


def _single(found: Mapping[str, list[int]], headers: Mapping[str, str], row: int) -> dict[str, int]:
    problems = [
        Problem(
            f"The header {quoted(headers[name])} is on columns {listed([str(place + 1) for place in places], most=5)}.",
            f"Say which is {name} by its position, as in from: {places[0] + 1}.",
            place=f"row {row}",
        )
        for name, places in found.items()
        if len(places) > 1
    ]
    claims: dict[int, str] = {}
    for name, places in found.items():
        if headers[rival := claims.setdefault(places[0], name)] != headers[name]:
            cause = f"Column {places[0] + 1} is the only match for both {rival} and {name}."
            problems.append(Problem(cause, "Check their from keys against the file.", place=f"row {row}"))
    if problems:
        raise InputError(*problems)
    return {name: places[0] for name, places in found.items()}


def _absences(absent: Sequence[str], row: Sequence[str], wanted: int) -> list[Problem]:
    present = [quoted(cell)[1:-1] for cell in row if cell]
    if len(present) == 1 < len(absent) and set(absent) <= set(re.split(r'[,;\t"]', "".join(row))):
        cause = "Each row stands in a single cell, as when a spreadsheet has opened a CSV file wrongly."
        return [Problem(cause, "Supply the file as the software wrote it.")]
    if len(absent) == wanted > 1:
        found = listed(present, most=9) or "none"
        cause = f"No row has the headers {listed(absent, most=5)}. The likeliest header has {found}."
        return [Problem(cause, "If this file holds no data, list it under skip_files, or name the data files alone.")]
    return [
        Problem(f"There is no column {quoted(header)}.", f"{suggest(header, present)} The key from gives the header.")
        for header in absent
    ]


def extra_header_rows(header: Sequence[str], below: Sequence[Sequence[str]]) -> int:
    """Qualtrics and SoSci Survey put the questions under the header, and Qualtrics also its import ids."""
    for count, row in enumerate(below[:2], start=1):
        if row and re.match(r"""\{["']ImportId""", row[0]):
            return count
    if not below or not below[0]:
        return 0
    if header[0] == "V1":
        return int(below[0][0].casefold() == "responseid")
    if header[0] == "CASE" and "QUESTNNR" in header:
        return int(below[0][0][:1].isalpha())
    names = [cell.casefold() for cell in header]
    if {"startdate", "enddate"} <= set(names):
        started = "".join(below[0][names.index("startdate") :][:1])
        return int(len(started) > 4 and not re.search(r"\d", started) and started.casefold() != "undefined")
    return 0


def is_numeral(text: str) -> bool:
    """Whether text is a plain number, with either decimal mark."""
    return bool(_NUMERAL.fullmatch(text))


def _has_numbers(row: Sequence[str], places: Sequence[int]) -> bool:
    return any(is_numeral(row[place]) for place in places if place < len(row))


def _lookalikes(skipped: Sequence[Sequence[str]], above: int, places: Sequence[int]) -> list[str]:
    return [
        f"row {number} holds numbers, but was taken as part of the header."
        for number, row in enumerate(skipped, start=above + 1)
        if _has_numbers(row, places)
    ]


def _by_position(
    rows: Iterator[list[str]], spec: TableSpec, positions: Mapping[str, int], header_rows: int | None
) -> Layout:
    head = list(islice(rows, (header_rows or 0) + MOST_TITLE_ROWS + SAMPLE_ROWS))
    top = next((at for at, row in enumerate(head) if any(row)), 0)
    is_data = looks_like_data(head[top:], spec, positions)
    start, notes = header_rows or 0, []
    if header_rows is None and is_data:
        if not top:
            mend = "Set header_rows: 0 if there is no header, or header_rows: 1 if this is one."
            raise _misfit([Problem("The first row looks like data.", mend, place="row 1")], (1, 0))
        start = top
    elif header_rows is None and head:
        start = top + 1 + (extra_header_rows(head[top], head[top + 1 :]) if head[top] else 0)
        if not _has_names(head[top], spec, positions) and not set(map(fold, head[top])) & set(map(fold, spec.columns)):
            notes = [f"row {top + 1} was taken as the header. If it is data, set header_rows: 0."]
    elif header_rows == 0 and not is_data and head and _is_all_names(head[top], spec, positions):
        start, notes = top + 1, [f"passed over row {top + 1}: a header."]
    sample = [row for row in head[start:] if any(row)][:SAMPLE_ROWS]
    usual = Counter(map(len, sample)).most_common(1)[0][0] if sample else max(positions.values()) + 1
    header = max(head[:start], key=len, default=[])
    notes += _lookalikes(head[:start], 0, list(positions.values()))
    in_doubt = is_data and start == top + 1
    if in_doubt and not notes:
        notes = [f"row {start} looks like data, but was taken as the header."]
    return Layout(start, positions, max(usual, len(header)), header, notes, first_rows=sample, header_in_doubt=in_doubt)


def looks_like_data(rows: Sequence[Sequence[str]], spec: TableSpec, positions: Mapping[str, int]) -> bool:
    """Whether the first row holds values of the declared columns, or else resembles the rows below it."""
    if not rows:
        return False
    first, below = rows[0], [row for row in rows[1:SAMPLE_ROWS] if row != rows[0]]
    if any(_is_value(first[at], spec.columns[name]) for name, at in positions.items() if at < len(first)):
        return True
    if _has_names(first, spec, positions):
        return False
    pairs = (pair for row in below for pair in zip(first, row, strict=False))
    return any(text and _without_digits(text) == _without_digits(other) for text, other in pairs)


def _is_value(text: str, column: ColumnSpec) -> bool:
    words = (*(column.levels or ()), *(column.codes or {}).values(), "true", "false")
    return is_numeral(text) or fold(text) in map(fold, words) or (column.kind != "text" and text in NO_NUMBER)


def _has_names(row: Sequence[str], spec: TableSpec, positions: Mapping[str, int]) -> bool:
    """Whether a word stands where the plan expects a number, a level, a truth or a date."""
    for name, at in positions.items():
        column, text = spec.columns[name], "".join(row[at : at + 1])
        is_word = text[:1].isalpha() and text not in (*spec.missing, *(column.missing or ()))
        if column.kind == "boolean":
            is_word &= fold(text) not in ("yes", "no", "y", "n", "t", "f")
        if is_word and (column.kind in ("number", "boolean") or column.levels):
            return True
        if is_word and column.kind == "datetime" and not re.search(r"\d{4}", text):
            return True
    return False


def _is_all_names(row: Sequence[str], spec: TableSpec, positions: Mapping[str, int]) -> bool:
    return len(row) > 1 and _has_names(row, spec, positions) and not any(re.search(r"^\W*\d", text) for text in row)


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "0", text)
