"""Recorded rows as CSV, and back.

Text is percent-escaped rather than quoted, so a line is always a row, no file holds a carriage return, and no cell
starts a spreadsheet formula. Arrow reads every file. Small ones are written without it, to spare its import.
"""

import math
import re
from collections.abc import Mapping
from typing import Any, cast, get_args
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from prereg.plan.columns import MOST_COLUMNS
from prereg.record.format.ledger import damaged
from prereg.record.format.rows import PERSON
from prereg.record.format.sealing import SALT_DIGITS, Unsealed, random_salts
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
    salts = re.findall("." * SALT_DIGITS, random_salts(len(ids)))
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
    columns = [
        *(Column("number", numbers.astype(float)) for numbers in (table.person, table.row)),
        *table.columns.values(),
    ]
    is_small = len(table) * len(columns) <= SMALL_CELLS
    parts = [_write_small(starts, columns)] if is_small else _write_large(starts, columns)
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
    labelled = [False, False, *(kind in ("category", "text") for kind in kinds.values())]
    (person, _), (rows, _), *cells = _read_columns(content, labelled)
    columns = {}
    for (name, kind), (values, levels) in zip(kinds.items(), cells, strict=True):
        if np.isinf(values).any() or (kind == "boolean" and ((values != 0) & (values != 1) & ~np.isnan(values)).any()):
            raise ValueError
        plain = "datetime" if kind == _ZONED else cast(Kind, kind)
        columns[name] = Column(plain, values, tuple(map(unquote, levels)), zoned=kind == _ZONED)
    return Table(columns, _whole(person), _whole(rows), PERSON if owner == PERSON else None)


def _whole(values: Floats) -> Ints:
    if not ((values >= 0) & (values < 1e9) & (values == np.floor(values))).all():
        raise ValueError
    return values.astype(np.intp)


def _write_small(starts: Ints, columns: list[Column]) -> bytes:
    salts = [""] * len(columns[0].values)
    for start in starts.tolist():
        salts[start] = random_salts(1)
    return "".join(",".join(row) + "\n" for row in zip(salts, *map(_texts, columns), strict=True)).encode()


def _texts(column: Column) -> list[str]:
    if column.is_labelled:
        codes = column.codes.tolist()
        labels = {code: escape(column.levels[code]) for code in set(codes) - {len(column.levels)}}
        return [labels.get(code, "") for code in codes]
    return ["" if math.isnan(value) else repr(value).removesuffix(".0") for value in column.values.tolist()]


# Arrow's own conversions to and from NumPy import pandas, so arrays pass as buffers.


def _write_large(starts: Ints, columns: list[Column]) -> list[Any]:
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa
    from pyarrow import csv

    def array(kind: Any, values: NDArray[Any], present: NDArray[np.bool_]) -> Any:
        valid = None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
        return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(np.ascontiguousarray(values))])

    def strings(sizes: NDArray[Any], joined: bytes) -> Any:
        offsets = pa.py_buffer(np.concatenate(([0], sizes.cumsum()), dtype=np.int64))
        return pa.Array.from_buffers(pa.large_string(), len(sizes), [None, offsets, pa.py_buffer(joined)])

    def converted(column: Column) -> Any:
        present = ~np.isnan(column.values)
        with np.errstate(invalid="ignore"):
            whole = column.values.astype(np.int64)
        if column.is_labelled:
            labels = [escape(level).encode() for level in column.levels] or [b""]
            levels = strings(np.array([len(label) for label in labels]), b"".join(labels))
            return pa.DictionaryArray.from_arrays(array(pa.int64(), whole, present), levels, safe=False)
        if ((whole == column.values) == present).all():
            return array(pa.int64(), whole, present)
        return array(pa.float64(), column.values, present)

    sizes = np.zeros(len(columns[0].values), dtype=np.int64)
    sizes[starts] = SALT_DIGITS
    arrays = [strings(sizes, random_salts(len(starts)).encode()), *map(converted, columns)]
    table = pa.Table.from_arrays(arrays, names=[str(at) for at in range(len(arrays))])

    def written(batch: Any) -> Any:
        sink = pa.BufferOutputStream()
        csv.write_csv(batch, sink, csv.WriteOptions(include_header=False, batch_size=16_384, quoting_style="none"))
        return sink.getvalue()

    # Arrow writes on one thread, but lets go of the interpreter.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(written, table.to_batches(2**17)))


def _read_columns(content: bytes, labelled: list[bool]) -> list[tuple[Floats, list[str]]]:
    """Each column after the salt: its numbers or, if it holds labels, their codes and the labels."""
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
    columns = []
    for chunks, is_labelled in zip(table.unify_dictionaries().columns, labelled, strict=True):
        array = chunks.combine_chunks()
        valid, data = array.buffers()[:2]
        values = np.frombuffer(data or b"", np.int32 if is_labelled else np.float64, len(array)).astype(float)
        if array.null_count:
            values[np.unpackbits(np.frombuffer(valid, np.uint8), count=len(array), bitorder="little") == 0] = np.nan
        columns.append((values, array.dictionary.to_pylist() if is_labelled else []))
    return columns
