"""Recorded rows as CSV, and back.

Text is percent-escaped rather than quoted, so a line is always a row, no file holds a carriage return, and no cell
starts a spreadsheet formula. Arrow reads every file. Small ones are written without it, to spare its import.
"""

import re
from collections.abc import Mapping
from typing import Any, cast, get_args
from urllib.parse import unquote

import numpy as np

from prereg.data.arrow import arrow_numbers, arrow_texts, floats_of, labels_of
from prereg.data.export import csv_text, spelt
from prereg.plan.columns import MOST_COLUMNS
from prereg.record.format.ledger import damaged
from prereg.record.format.rows import PERSON
from prereg.record.format.sealing import Unsealed, random_salts
from prereg.table import Column, Floats, Ints, Kind, Table, starts_of

SMALL_CELLS = 50_000
_SERIAL, _ZONED = "serial", "utc"
_UNSAFE = re.compile(r'[%,"\x00-\x1f]|^[=+@-]')
_IDS_HEADER = b"salt,person,id\n"


def escape(text: str) -> str:
    """Text with the characters that are unsafe in a cell written as %XX."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", text)


def write_ids(ids: Mapping[int, str]) -> bytes:
    """A file of ids, given by participant number."""
    salts = random_salts(len(ids))
    lines = (f"{salt},{person},{escape(label)}\n" for salt, (person, label) in zip(salts, ids.items(), strict=True))
    return _IDS_HEADER + "".join(lines).encode()


def read_ids(name: str, file: Unsealed) -> dict[int, str]:
    """The ids in a file, by participant number."""
    try:
        lines = (line.split(",") for line in file.content.removeprefix(_IDS_HEADER).decode().split("\n")[:-1])
        ids = {int(person): unquote(label) for _, person, label in lines}
    except ValueError:
        raise damaged("It is not a list of ids.", name) from None
    if len(ids) != file.blocks:
        raise damaged("It does not give each participant one id.", name)
    return ids


def header_of(table: Table) -> str:
    """The first line of a table's file."""
    kinds = (f"{escape(name)}:{_ZONED if column.zoned else column.kind}" for name, column in table.columns.items())
    return ",".join(("salt", PERSON if table.participant else _SERIAL, "row", *kinds))


def write_rows(table: Table) -> bytes:
    """A file of data. Each participant with an id gets a block of their own; rows without ids share one."""
    starts = starts_of(table.person)[: None if table.participant else 1]
    salts = np.full(len(table), np.nan)
    salts[starts] = np.arange(len(starts))
    columns = [
        Column("text", salts, tuple(random_salts(len(starts)))),
        *(Column("number", numbers.astype(float)) for numbers in (table.person, table.row)),
        *(column if column.is_labelled else Column("number", column.values) for column in table.columns.values()),
    ]
    parts = [_write_small(columns)] if len(table) * len(columns) <= SMALL_CELLS else _write_large(columns)
    return b"".join((header_of(table).encode(), b"\n", *parts))


def read_rows(name: str, file: Unsealed) -> Table:
    """The table in a file of data. This is the only parser of recorded data."""
    try:
        table = _read_rows(file.content)
    except (ValueError, IndexError):
        raise damaged("It is not a table of data.", name) from None
    step = np.diff(table.person)
    follows = (step > 0) | ((step == 0) & (np.diff(table.row) == 1) & (table.row[:-1] > 0))
    blocks = table.people if table.participant else min(len(table), 1)
    numbered = table.participant or ((table.row <= 1).all() and table.person.all() and not file.redacted)
    if not follows.all() or blocks != file.blocks or not numbered:
        raise damaged("Its rows are not in order.", name)
    return table


def _read_rows(content: bytes) -> Table:
    header = content[: content.index(b"\n")]
    # A file may hold the columns of both the lock and the plan in force. Arrow would end a line at a carriage return.
    if header.count(b",") > 2 * MOST_COLUMNS + 2 or b"\r" in content:
        raise ValueError
    salt, owner, row, *declared = header.decode().split(",")
    kinds = {unquote(name): kind for name, _, kind in (cell.rpartition(":") for cell in declared)}
    known = {*kinds.values()} <= {*get_args(Kind), _ZONED} and len(kinds) == len(declared)
    if (salt, row) != ("salt", "row") or owner not in (PERSON, _SERIAL) or not known:
        raise ValueError
    person, rows, *arrays = _parsed(content, [False, False, *(kind in ("category", "text") for kind in kinds.values())])
    columns = {name: _column(kind, array) for (name, kind), array in zip(kinds.items(), arrays, strict=True)}
    return Table(columns, _whole(floats_of(person)), _whole(floats_of(rows)), PERSON if owner == PERSON else None)


def _column(kind: str, array: Any) -> Column:
    if kind in ("category", "text"):
        labels, codes = labels_of(array.chunks)
        return Column(cast(Kind, kind), np.where(codes < len(labels), codes, np.nan), tuple(map(unquote, labels)))
    values = floats_of(array)
    if np.isinf(values).any() or (kind == "boolean" and ((values != 0) & (values != 1) & ~np.isnan(values)).any()):
        raise ValueError
    return Column("datetime" if kind == _ZONED else cast(Kind, kind), values, zoned=kind == _ZONED)


def _whole(values: Floats) -> Ints:
    if not ((values >= 0) & (values < 1e9) & (values == np.floor(values))).all():
        raise ValueError
    return values.astype(np.intp)


def _write_small(columns: list[Column]) -> bytes:
    cells = [spelt(column, [escape(level) for level in column.levels]) for column in columns]
    return csv_text(zip(*cells, strict=True)).encode()


def _write_large(columns: list[Column]) -> list[Any]:
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa
    from pyarrow import csv

    def converted(column: Column) -> Any:
        present = ~np.isnan(column.values)
        with np.errstate(invalid="ignore"):
            whole = column.values.astype(np.int64)
        if column.is_labelled:
            labels = arrow_texts([escape(level) for level in column.levels] or [""])
            return pa.DictionaryArray.from_arrays(arrow_numbers(whole, present), labels, safe=False)
        return arrow_numbers(whole if ((whole == column.values) == present).all() else column.values, present)

    table = pa.Table.from_arrays(list(map(converted, columns)), names=[str(at) for at in range(len(columns))])

    def written(batch: Any) -> Any:
        sink = pa.BufferOutputStream()
        csv.write_csv(batch, sink, csv.WriteOptions(include_header=False, batch_size=16_384, quoting_style="none"))
        return sink.getvalue()

    # Arrow writes on one thread, but lets go of the interpreter.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(written, table.to_batches(2**17)))


def _parsed(content: bytes, labelled: list[bool]) -> list[Any]:
    """Each column after the salt, as Arrow's labels or numbers."""
    import pyarrow as pa
    from pyarrow import csv

    label = pa.dictionary(pa.int32(), pa.string())
    types = {str(at): label if is_labelled else pa.float64() for at, is_labelled in enumerate(labelled)}
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(content)),
        csv.ReadOptions(column_names=["salt", *types], skip_rows=1, block_size=2**24),
        csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, include_columns=[*types], null_values=[""], strings_can_be_null=True),
    )
    return list(table.columns)
