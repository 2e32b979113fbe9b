"""Where the data start, and where each declared column is."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from prereg.data.read.limits import MOST_TITLE_ROWS
from prereg.data.read.words import Cell, fold, text_of
from prereg.errors import InputError, Problem, suggest
from prereg.plan.columns import TableSpec
from prereg.words import listed, quoted

Row = Sequence[Cell]
_SAMPLE_ROWS = 20
_NUMERAL = re.compile(r"[-+]?\d*[.,]?\d+")


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows precede the data."""
    positions: Mapping[str, int]
    width: int
    header: Sequence[str] = ()
    notes: Sequence[str] = ()


class MisfitError(InputError):
    """The declared columns are not here, though they may be on another sheet or under another delimiter."""

    closeness: tuple[int, int] = (0, 0)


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
            raise _misfit([Problem(cause, "Check its from, and header_rows.")], (0, layout.width))
    return layout


def _misfit(problems: Sequence[Problem], closeness: tuple[int, int]) -> MisfitError:
    error = MisfitError(*problems)
    error.closeness = closeness
    return error


def _by_header(
    rows: Iterator[list[str]], headers: Mapping[str, str], positions: Mapping[str, int], header_rows: int
) -> Layout:
    closest: list[str] = []
    closeness, absent = (0, 0), list(headers)
    for number, row in enumerate(islice(rows, MOST_TITLE_ROWS + 1), start=1):
        below = list(islice(rows, 2)) if row[:3] == ["V1", "V2", "V3"] and _is_legacy_width(row) else []
        found = _matches(headers, row, below[0] if below else ())
        if len(found) == len(headers):
            below += islice(rows, max(2, header_rows - number) - len(below))
            start = max(number + extra_header_rows(row, below), header_rows)
            notes = _lookalikes(below[: start - number], number, [places[0] for places in found.values()])
            return Layout(start, {**positions, **_single(found, headers, number)}, len(row), row, notes)
        if (score := (len(found), sum(bool(cell) and not is_numeral(cell) for cell in row))) > closeness:
            closest, closeness, absent = row, score, [name for name in headers if name not in found]
    raise _misfit(_absences([headers[name] for name in absent], closest, len(headers)), closeness)


def _is_legacy_width(row: Sequence[str]) -> bool:
    """Old Qualtrics files call their first ten columns V1 to V10, and name them in the next row."""
    return row[9:10] == ["V10"] and row[10:11] != ["V11"]


def _loosely(text: str) -> str:
    """R and SPSS put dots or underscores in place of the spaces in a header."""
    return fold(text).replace(" ", "_").replace(".", "_")


def _matches(headers: Mapping[str, str], row: Sequence[str], aliases: Sequence[str]) -> dict[str, list[int]]:
    """The places of each header, by the strictest comparison that finds any."""
    found: dict[str, list[int]] = {}
    for cells in filter(None, (row, aliases)):
        for key in (text_of, fold, _loosely):
            if len(found) == len(headers):
                return found
            places: dict[str, list[int]] = {}
            for place, cell in enumerate(cells):
                places.setdefault(key(cell), []).append(place)
            found = {name: places[key(text)] for name, text in headers.items() if key(text) in places} | found
    return found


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
    if len(absent) == wanted > 1:
        found = listed(present, most=9) or "none"
        cause = f"No row has the headers {listed(absent, most=5)}. The likeliest header has {found}."
        return [Problem(cause, "If this file holds no data, move it away, or name the data files alone.")]
    return [
        Problem(f"There is no column {quoted(header)}.", f"{suggest(header, present)} The key from gives the header.")
        for header in absent
    ]


def extra_header_rows(header: Sequence[str], below: Sequence[Sequence[str]]) -> int:
    """Qualtrics puts the questions, and in newer files the import ids, under the header."""
    for count, row in enumerate(below[:2], start=1):
        if row and re.match(r"""\{["']ImportId""", row[0]):
            return count
    if not below or not below[0]:
        return 0
    if header[0] == "V1":
        return int(below[0][0].casefold() == "responseid")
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
    start = 1 if header_rows is None else header_rows
    head = list(islice(rows, start + _SAMPLE_ROWS))
    places = list(positions.values())
    if header_rows is None and head:
        start += extra_header_rows(head[0], head[1:]) if head[0] else 0
        levels = {fold(level) for column in spec.columns.values() for level in column.levels or ()}
        if _has_numbers(head[0], places) or any(fold(head[0][at]) in levels for at in places if at < len(head[0])):
            mend = "Set header_rows: 0 if there is no header, or header_rows: 1 if this is one."
            raise _misfit([Problem("The first row looks like data.", mend, place="row 1")], (1, 0))
    widths = Counter(len(row) for row in head[start:] if any(row))
    usual = widths.most_common(1)[0][0] if widths else max(places) + 1
    header = max(head[:start], key=len, default=[])
    notes = _lookalikes(head[:start], 0, places)
    return Layout(start, positions, max(usual, len(header)), header, notes)
