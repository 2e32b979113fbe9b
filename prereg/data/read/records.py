"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from prereg.data.read.grid import NamedColumns
from prereg.data.read.limits import MB, MOST_JSON_BYTES, too_large
from prereg.data.read.nested import flattened, object_in, too_deep
from prereg.data.read.sheet import Cells
from prereg.data.read.words import fold, loosely
from prereg.errors import InputError
from prereg.plan.columns import DataSpec, TableSpec
from prereg.words import listed, quoted

Record = dict[str, Any]
_USUAL_KEYS = ("trials", "data", "results")
"""Where a draft, which has no declared columns to go by, expects the rows."""
_OUTER = "record"
_SPACE = re.compile(r"\s*")


def json_grid(text: bytes, spec: TableSpec | None) -> NamedColumns:
    """The records of a JSON or JSON Lines file, with a column for each key."""
    if len(text) > MOST_JSON_BYTES:
        raise too_large(f"{MOST_JSON_BYTES // MB} MB for a JSON file", "Split it into several files.")
    try:
        documents = list(_documents(text.decode()))
    except json.JSONDecodeError as error:
        cause, place = f"This is not valid JSON: {error.msg.removesuffix(' at')}.", f"line {error.lineno}"
        raise InputError.of(cause, "Export the file again.", place=place) from None
    except RecursionError:
        raise too_deep() from None
    lines = [_records(document, alone=len(documents) == 1) for document in documents]
    notes: list[str] = []
    if re.search(rb":\s*[\[{]", text):
        key = _inner_table(lines, spec, notes, is_one_object=len(documents) == 1 and lines[0] == documents)
        if key:
            notes += _clashes([record for line in lines for record in line], key, spec) if spec else []
            lines = [_expanded(record, key) for line in lines for record in line]
        lines = [[record if _is_flat(record) else dict(flattened(record)) for record in line] for line in lines]
    records = [record for line in lines for record in line]
    names = list({name: None for keys in dict.fromkeys(map(tuple, records)) for name in keys})

    def column(place: int) -> Cells:
        return Cells.of([record.get(names[place]) for record in records])

    blocks = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    return NamedColumns(names, len(records), column, blocks=blocks, notes=notes)


def _inner_table(lines: Sequence[list[Record]], spec: TableSpec | None, notes: list[str], is_one_object: bool) -> str:
    """The key whose list holds the rows, as in {"id": 1, "trials": [...]}; empty if the records are the rows.

    Only the declared columns decide, so that a list such as a mouse's path never multiplies the rows.
    """
    records = [record for line in lines for record in line]
    nested = [record for record in records if list in map(type, record.values())]
    keys = list(dict.fromkeys(key for record in nested for key, value in record.items() if _is_table(value)))
    if not keys:
        return ""
    if spec is None:
        return next((key for key in keys if is_one_object or key.lower() in _USUAL_KEYS), "")
    if chosen := [key for key in keys if spec.sheet and fold(key) == fold(spec.sheet)]:
        return chosen[0]
    required = (column.source for column in spec.columns.values() if not column.optional)
    wanted = {loosely(source) for source in required if isinstance(source, str)}
    outer = _among(wanted, records)
    inner = {
        key: _among(wanted, [row for record in records if _is_table(record.get(key)) for row in record[key]])
        for key in keys
    }
    if wanted and outer == wanted:
        for key in filter(inner.get, keys):
            mend = f"To read a row for each of its entries, set sheet: {key}."
            if is_one_object:
                raise InputError.of(f"The declared columns are both in this JSON object and in its list {key}.", mend)
            notes.append(f"the list {key} holds declared columns too, and was not read. {mend}")
        return ""
    most = max(len(found - outer) for found in inner.values())
    fitting = [key for key in keys if len(inner[key] - outer) == most and (most or is_one_object)]
    if len(fitting) > 1 and (most or not wanted):
        cause = f"The lists {listed(fitting, most=5)} could all hold the rows."
        raise InputError.of(cause, f"Choose one with the key sheet, as in sheet: {fitting[0]}.")
    return fitting[0] if fitting else ""


def _among(wanted: set[str], records: Sequence[Record]) -> set[str]:
    """The wanted headers that some record has, as a key or inside the object under one."""
    keys = set(map(loosely, set().union(*records)))
    found = wanted & keys
    if any(header.startswith(f"{key}_") for header in wanted - found for key in keys):
        for record in records:
            cells = dict(flattened({key: value for key, value in record.items() if not isinstance(value, list)}))
            inside = (f"{key}.{name}" for key, cell in cells.items() for name in object_in(cell))
            found |= wanted.intersection(map(loosely, (*cells, *inside)))
    return found


def _clashes(records: Sequence[Record], key: str, spec: TableSpec) -> Iterator[str]:
    """Notes on declared keys that a record and its entries give different values. For the id, that is an error."""
    ids = spec.participant_columns if isinstance(spec, DataSpec) else ()
    for name, column in spec.columns.items():
        header = str(column.source)
        having = [record for record in records if header in record and _is_table(record.get(key))]
        if any(row.get(header, record[header]) != record[header] for record in having for row in record[key]):
            cause = f"{header} has one value in a record and another inside its list {key}"
            mend = f"Say which is meant with from: {_OUTER}.{header} or from: {key}.{header}."
            if name in ids:
                raise InputError.of(f"The key {cause}, so it does not say whose a row is.", mend)
            yield f"{cause}, which is the one that was read. {mend}"


def _expanded(record: Record, key: str) -> list[Record]:
    """A row for each entry of the list. The record's other keys hold for each, and alone if the list is empty.

    A key that both have is also there as record.id and trials.id.
    """
    shared = {name: value for name, value in record.items() if name != key}
    if not _is_table(record.get(key)):
        return [{f"{_OUTER}.{name}": value for name, value in shared.items()} | shared]
    both = [name for name in shared if any(name in row for row in record[key])]
    shared |= {f"{_OUTER}.{name}": shared[name] for name in both}
    return [shared | row | {f"{key}.{name}": row.get(name) for name in both} for row in record[key]]


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        yield document


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                raise InputError.of(f"A record has two values for {quoted(key)}.", "Give each its own key.")
    return record


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}


def _records(document: Any, alone: bool) -> list[Record]:
    """A list of records, a single one, or pandas' and R's columns."""
    if document == [] or _is_table(document):
        return list(document)
    if not isinstance(document, dict):
        raise InputError.of("This JSON is not a table.", "Export a list of records, one for each row.")
    return (alone and _from_columns(document)) or [document]


def _from_columns(document: Record) -> list[Record] | None:
    values = list(document.values())
    if all(isinstance(value, list) for value in values) and not all(_is_table(value) or not value for value in values):
        if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
            return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        if len(set(map(len, values))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        rows = dict.fromkeys(row for column in values for row in column)
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    return None


def _is_flat(record: Record) -> bool:
    return {dict, list}.isdisjoint(map(type, record.values()))
