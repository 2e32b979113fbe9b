"""Large text files, read with Arrow. The result is the same as row by row, which takes over for anything irregular."""

from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prereg.data.arrow import flags_of
from prereg.data.read.account import BLANK, END_MARK, HEADER
from prereg.data.read.grid import GORILLA_END
from prereg.data.read.layout import Layout
from prereg.data.read.limits import MB
from prereg.data.read.sheet import Sheet, Strings
from prereg.data.read.summary_rows import may_end_in_summary
from prereg.data.read.template_rows import may_end_in_template
from prereg.plan.columns import TableSpec

ARROW_PAYS_FROM_BYTES = 1 * MB
_TAIL_BYTES = 4000


def cut_in_bulk(text: bytes, start: int, delimiter: str, width: int, layout: Layout, spec: TableSpec) -> Sheet | None:
    """The declared columns of the rows from byte `start` on, the first of which has `width` cells."""
    import pyarrow as pa

    quotes = b'"' in text
    if delimiter == " " or (quotes and f'{delimiter} "'.encode() in text) or width <= max(layout.positions.values()):
        return None
    last_lines = text[-_TAIL_BYTES:].rstrip().splitlines()[-3:]
    last_rows = [[cell.strip('" ') for cell in line.decode(errors="ignore").split(delimiter)] for line in last_lines]
    is_marked = [*filter(None, last_rows[-1])] == [GORILLA_END]
    if may_end_in_summary(last_rows):
        return None
    if not is_marked and may_end_in_template(last_rows, layout, spec):
        return None
    end = text.rindex(last_lines[-1]) if is_marked else len(text)
    body, surplus, numeric = pa.py_buffer(text)[start:end], range(layout.width, width), layout.numeric_places(spec)
    try:
        table = _parse(body, delimiter, width, numeric, {*layout.positions.values(), *surplus} - numeric, quotes)
    except pa.ArrowInvalid:
        return None
    if any(table[str(place)].null_count < len(table) for place in surplus):
        return None
    # Arrow lets a stray quotation mark swallow the rows that follow it.
    if quotes and not _quotes_enclose_cells(np.frombuffer(body, np.uint8), delimiter):
        return None
    if quotes and text.count(b"\n", start, end) > len(table) and _may_swallow(text[start:], delimiter, width):
        return None
    rows = np.arange(len(table)) + layout.start + 1
    passed_over = {HEADER: list(range(1, layout.start + 1)), END_MARK: [layout.start + len(table) + 1] * is_marked}
    if all(column.null_count for column in table.columns):
        filled = _any_present(_parse(body, delimiter, width, range(width), (), quotes))
        passed_over[BLANK] = rows[~flags_of(filled)].tolist()
        table, rows = table.filter(filled), rows[flags_of(filled)]
    columns = {name: Strings(table[str(place)].chunks) for name, place in layout.positions.items()}
    return Sheet(rows, columns, passed_over=passed_over)


def _parse(body: Any, delimiter: str, width: int, plain: Iterable[int], coded: Iterable[int], quotes: bool) -> Any:
    """Reads some columns as text; `coded` ones, which repeat a few values, with each of those stored once."""
    import pyarrow as pa
    from pyarrow import csv

    types = dict.fromkeys(map(str, plain), pa.string())
    types |= dict.fromkeys(map(str, coded), pa.dictionary(pa.int32(), pa.string()))
    return csv.read_csv(
        pa.BufferReader(body),
        csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=len(body) > MB),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=quotes, ignore_empty_lines=False),
        csv.ConvertOptions(
            check_utf8=False, column_types=types, include_columns=[*types], null_values=[""], strings_can_be_null=True
        ),
    )


def _quotes_enclose_cells(text: NDArray[np.uint8], delimiter: str) -> bool:
    """Whether every mark that opens comes at the start of a cell, and every one that closes at its end."""
    is_edge, seen = np.zeros(256, bool), 0
    is_edge[list(f'\r\n"{delimiter}'.encode())] = True
    for block in range(0, len(text), MB):
        marks = np.flatnonzero(text[block : block + MB] == ord('"')) + block
        before, after = marks[seen % 2 :: 2] - 1, marks[1 - seen % 2 :: 2] + 1
        if not (is_edge[text[before[before >= 0]]].all() and is_edge[text[after[after < len(text)]]].all()):
            return False
        seen += len(marks)
    return seen % 2 == 0


def _may_swallow(text: bytes, delimiter: str, width: int) -> bool:
    """Whether a line that leaves a quote open, and the next, both have enough delimiters to be whole rows."""
    mark = delimiter.encode()
    return any(
        line.count(b'"') % 2 and min(line.count(mark), following.count(mark)) >= width - 1
        for line, following in pairwise(text.splitlines())
    )


def _any_present(table: Any) -> Any:
    import pyarrow.compute as pc

    return reduce(pc.or_, (column.is_valid() for column in table.columns)).combine_chunks()
