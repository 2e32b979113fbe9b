"""A dataset as the files that its plan expects: with its headers, positions, codes and file names."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from itertools import chain
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from prereg.data.export import csv_text, in_quotes, spelt
from prereg.data.read.sources import DATA_ENDINGS, match_name, without_ending
from prereg.data.read.words import MADE_UP, MADE_UP_HEADER
from prereg.errors import InputError
from prereg.plan.columns import EPOCH_FORMATS, ID_SEPARATOR, DataSpec, FileName, TableSpec
from prereg.plan.model import Plan
from prereg.table import Column, Dataset, Table, moment_of

_LABEL = "simulated"
_MOST_STATES = 100_000


def simulated_files(plan: Plan, dataset: Dataset, out: Path) -> dict[Path, bytes]:
    """`out` is a folder, or a CSV file where one is enough. Other data are never replaced, nor joined by these."""
    found = list(_files(plan.data, plan.data, dataset.main))
    for name, table in dataset.tables.items():
        found += _files(plan.data, plan.data.tables[name], table)
    if len(dict(found)) < len(found):
        raise InputError.of("Two tables share a file, which a CSV file can't do.", "Give each its own files pattern.")
    alone = out.suffix.lower() == ".csv"
    if alone and len(found) > 1:
        raise InputError.of(f"This plan's data take {len(found):,} files.", "Name a folder.", file=str(out))
    contents = {out if alone else out / name: text.encode() for name, text in found}
    try:
        present = [out] if alone else [path for path in out.rglob("*") if path.name.lower().endswith(DATA_ENDINGS)]
        for path in present:
            if path.exists() and (path not in contents or path.read_bytes() != contents[path]):
                raise InputError.of("There are other data here already.", "Name a new place.", file=str(path))
    except OSError as error:
        raise InputError.of(f"This can't be written: {error.strerror}.", "Name another place.", file=str(out)) from None
    return contents


def _files(data: DataSpec, spec: TableSpec, table: Table) -> Iterator[tuple[str, str]]:
    cells = {name: _cells(spec, name, table[name]) for name in spec.columns}
    if len(data.participant_columns) > 1 and data.participant in cells:
        parts = [label.split(ID_SEPARATOR) for label in cells[data.participant]]
        for at, name in enumerate(data.participant_columns):
            codes = spec.columns[name].codes or {}
            cells[name] = [codes.get(unquote(row[at]), unquote(row[at])) for row in parts]
    sources = {name: column.source for name, column in spec.columns.items()}
    patterns = {name: source.file_name for name, source in sources.items() if isinstance(source, FileName)}
    places = _places(sources)
    delimiter = ";" if spec.decimal == "comma" else ","
    header = [_as_cell(str(sources[name]) if isinstance(sources.get(name), str) else name) for name in places]
    header.append(MADE_UP_HEADER)
    head = [header, *[[_LABEL] * len(header)] * ((spec.header_rows or 1) - 1)] if spec.header_rows != 0 else []
    rows: dict[tuple[str, ...], list[list[str]]] = {}
    for row in range(len(table)):
        line = [_as_cell(cells[name][row]) if name else "" for name in places] + [MADE_UP]
        rows.setdefault(tuple(cells[name][row] for name in patterns), []).append(line)
    for values, lines in rows.items():
        name = _file_name(dict(zip(patterns.values(), values, strict=True)), spec.file_patterns)
        yield name, csv_text([*head, *lines], delimiter)


def _as_cell(text: str) -> str:
    return in_quotes(text) if any(mark in text for mark in ',;|\t"\r\n') else text


def _places(sources: Mapping[str, object]) -> list[str]:
    """The column at each position; empty where there is none."""
    fixed = {source - 1: name for name, source in sources.items() if isinstance(source, int)}
    headed = deque({source: name for name, source in sources.items() if isinstance(source, str)}.values())
    width = max(max(fixed, default=0) + 1, len(fixed) + len(headed))
    return [fixed.get(place) or (headed.popleft() if headed else "") for place in range(width)]


def _cells(spec: TableSpec, name: str, column: Column) -> list[str]:
    declared = spec.columns[name]
    if column.kind == "datetime" and declared.format:
        if declared.format in EPOCH_FORMATS:
            return [str(round(value * EPOCH_FORMATS[declared.format])) for value in column.values.tolist()]
        zone = ZoneInfo(spec.timezone) if spec.timezone else UTC
        spelling = declared.format.replace("%y", "%Y")  # Two digits would put these dates in the past.
        return [moment_of(value).astimezone(zone).strftime(spelling) for value in column.values.tolist()]
    levels = ("false", "true") if column.kind == "boolean" else column.levels
    labelled = replace(column, kind="category") if levels else column
    texts = spelt(labelled, [(declared.codes or {}).get(level, level) for level in levels])
    return [text.replace(".", ",") for text in texts] if column.kind == "number" and spec.decimal == "comma" else texts


def _file_name(values: Mapping[str, str], files: Sequence[str]) -> str:
    """A name that fits each pattern with its value and one of `files`, and says "simulated" where there is room."""
    own = [without_ending(pattern).replace("{}", value) for pattern, value in values.items()]
    for globs in [[*own, without_ending(pattern)] for pattern in files] or [own]:
        depth = max((glob.count("/") for glob in globs), default=0)
        globs = ["*/" * (depth - glob.count("/")) + glob for glob in globs]
        for stem in chain(_fitting([*globs, f"{'*/' * depth}*{_LABEL}*"]), _fitting(globs)):
            name = f"{stem}.csv"
            found = {pattern: match_name(PurePosixPath(name), pattern) for pattern in values}
            inside = not any(part.startswith(".") or not part or set(part) & {"\\", ":"} for part in name.split("/"))
            if inside and all(match and match[1] == values[pattern] for pattern, match in found.items()):
                return name
    raise InputError.of(f"No file name was found that fits {' and '.join(globs)}.", "Check the plan's patterns.")


def _fitting(globs: Sequence[str]) -> Iterator[str]:
    """Texts that match all the globs, the shortest first, by walking through them side by side."""
    waiting, visits = deque([("", (0,) * len(globs))]), dict[tuple[int, ...], int]()
    while waiting and len(visits) < _MOST_STATES:
        text, places = waiting.popleft()
        visits[places] = visits.get(places, 0) + 1
        if visits[places] > 3:
            continue
        ahead = [glob[place : place + 1] for glob, place in zip(globs, places, strict=True)]
        if not any(ahead):
            yield text
        for index, mark in enumerate(ahead):
            if mark == "*":
                waiting.appendleft((text, (*places[:index], places[index] + 1, *places[index + 1 :])))
        letters = set(ahead) - {"*"}
        if len(letters) == 1 and all(ahead) and not ("/" in letters and "*" in ahead):
            moved = tuple(place + (mark != "*") for place, mark in zip(places, ahead, strict=True))
            waiting.append((text + letters.pop(), moved))
