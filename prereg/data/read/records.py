"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from prereg.data.read.grid import NamedColumns
from prereg.data.read.limits import MB, MOST_JSON_BYTES, MOST_JSON_DEPTH, too_large
from prereg.data.read.sheet import Cells
from prereg.data.read.words import Cell
from prereg.errors import InputError
from prereg.words import quoted

Record = dict[str, Any]
_SPACE = re.compile(r"\s*")


def json_grid(text: bytes) -> NamedColumns:
    """The records of a JSON or JSON Lines file, with a column for each key."""
    if len(text) > MOST_JSON_BYTES:
        raise too_large(f"{MOST_JSON_BYTES // MB} MB for a JSON file", "Split it into several files.")
    try:
        documents = list(_documents(text.decode()))
    except json.JSONDecodeError as error:
        cause, place = f"This is not valid JSON: {error.msg.removesuffix(' at')}.", f"line {error.lineno}"
        raise InputError.of(cause, "Export the file again.", place=place) from None
    except RecursionError:
        raise _too_deep() from None
    may_nest = bool(re.search(rb":\s*[\[{]", text))
    records = [
        dict(_flattened(record)) if may_nest and not _is_flat(record) else record
        for document in documents
        for record in _records(document, alone=len(documents) == 1)
    ]
    names = list({name: None for keys in dict.fromkeys(map(tuple, records)) for name in keys})
    return NamedColumns(names, len(records), lambda place: Cells.of([record.get(names[place]) for record in records]))


def _too_deep() -> InputError:
    return too_large(f"{MOST_JSON_DEPTH} levels of nesting", "Export one flat record for each row.")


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
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _records(document: Any, alone: bool) -> list[Record]:
    """A list of records; one inside an object, whose other keys hold for every row; or pandas' and R's columns."""
    if document == [] or _is_table(document):
        return list(document)
    if not isinstance(document, dict):
        raise InputError.of("This JSON is not a table.", "Export a list of records, one for each row.")
    tables = [key for key, value in document.items() if _is_table(value)]
    if len(tables) > 1 and alone:
        raise InputError.of(f"This JSON holds several tables: {', '.join(tables[:5])}.", "Export each to its own file.")
    if len(tables) == 1:
        shared = {key: value for key, value in document.items() if key != tables[0]}
        return [shared | record for record in document[tables[0]]]
    return (alone and _from_columns(document)) or [document]


def _from_columns(document: Record) -> list[Record] | None:
    values = list(document.values())
    if all(isinstance(value, list) for value in values):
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


def _flattened(record: Record, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Cell]]:
    """{"response": {"Q0": 3}} gives the column response.Q0. A list stays as its JSON text."""
    if depth > MOST_JSON_DEPTH:
        raise _too_deep()
    for key, value in record.items():
        nested = isinstance(value, dict | list)
        yield prefix + key, json.dumps(value, ensure_ascii=False, separators=(",", ":")) if nested else value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
