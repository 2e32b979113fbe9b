"""A first `data` block, from a pilot export. It is a draft: only the researcher knows what the columns may hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice, takewhile
from pathlib import Path
from textwrap import shorten, wrap
from typing import Any

import numpy as np

from prereg.data.column_guesses import (
    ID,
    IDENTIFYING,
    LONGEST_NAME,
    guessed_keys,
    identifier,
    may_be_choices,
    why_left_out,
)
from prereg.data.header_guesses import guessed_header, labels_of, may_have_row_names
from prereg.data.identifying import asks_who
from prereg.data.read.assemble import assemble
from prereg.data.read.formats import open_grids, read_sheet, reading
from prereg.data.read.grid import Grid
from prereg.data.read.ids import joined
from prereg.data.read.layout import SAMPLE_ROWS, Layout
from prereg.data.read.nested import inner_cells, object_in
from prereg.data.read.sheet import Cells, as_cells
from prereg.data.read.sources import R_ENDINGS, Origin, Source, find, without_ending
from prereg.data.read.template_rows import NOBODY_RECORDED
from prereg.data.read.words import MADE_UP_HEADER, NO_NUMBER, fold, loosely, text_of
from prereg.errors import InputError
from prereg.plan.columns import MOST_COLUMNS, DataSpec
from prereg.plan.text.yaml_writer import on_one_line
from prereg.words import quoted

_LONGEST_LABEL = 200
_COLLECTED = re.compile(r"start|creat|collect|record|submit|stamp|(^|_)(date|day|time|when)$")
_SITE = re.compile(r"(lab|site|cent(er|re)|university|country)(_?(id|name|code))?")
_CHOICES = "1,2 may be two choices or the number 1.2. For choices, use includes(); for numbers, set type: number."


@dataclass
class DraftColumn:
    """A column that the draft declares."""

    name: str
    keys: dict[str, Any]
    remark: str = ""
    label: str = ""
    """What the file calls it in full: an SPSS variable label, or a Qualtrics question."""


@dataclass
class Draft:
    """A `data` block that reads a pilot export."""

    keys: dict[str, Any] = field(default_factory=dict)
    """All but `columns`."""
    columns: list[DraftColumn] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The headers of the other columns, by the reason."""

    @property
    def labels(self) -> dict[str, str]:
        """For the plan's `labels`."""
        return {column.name: column.label for column in self.columns if column.label}

    @property
    def text(self) -> str:
        """The YAML of the `data` block, and of `labels` if the file has any."""
        return "".join(line + "\n" for line in _lines(self))

    def spec(self) -> DataSpec:
        """The block as a plan holds it."""
        return DataSpec.model_validate({**self.keys, "columns": {one.name: one.keys for one in self.columns}})


def draft(sources: Sequence[Source]) -> Draft:
    """Goes by a fairly large file, since the smallest may have ended early and the largest may be a survey."""
    origins = find(sources, defaultdict(list))
    if not origins:
        raise InputError.of("There is no data file here.", "Name a pilot export.")
    plain = [origin for origin in origins if not origin.name.lower().endswith(R_ENDINGS)]
    by_size = sorted(plain or origins, key=lambda origin: origin.size)
    pilot = by_size[len(by_size) * 3 // 4]
    try:
        with reading():
            block = _drafted(pilot)
    except InputError as error:
        raise error.at(file=pilot.name) from None
    _name_participant(block, pilot, origins)
    times = [one.name for one in block.columns if one.keys["type"] == "datetime" and _COLLECTED.search(one.name)]
    if times:
        block.keys["collected_at"] = min(times, key=lambda name: "start" not in name)
    return block


def draft_columns(path: Path) -> str:
    """The YAML text of a `data` block that reads this file or folder."""
    try:
        return draft([path]).text
    except InputError as error:
        raise error.at(file=str(path)) from None


def _drafted(origin: Origin) -> Draft:
    grids = open_grids(origin, None, in_bulk=False)
    seen = [(grid, *found) for grid in grids if (found := guessed_header(grid))]
    if not seen:
        raise InputError.of("There is no table in this file.", "Name a pilot export.")
    grid, start, header, _ = max(seen, key=lambda one: one[3] * (len(one[2]) if one[0].title else 1))
    block = Draft({"sheet": grid.title} if len(seen) > 1 and grid.title else {})
    taken: set[str] = set()
    questions = count(1)
    openings = Counter(title[:LONGEST_NAME] for title in set(header) if len(title) > LONGEST_NAME)
    for title, source, cells, label in islice(_columns(grid, start, header, block), MOST_COLUMNS):
        present = {text_of(cell): cell for cell in cells.distinct if text_of(cell) not in {"", *NO_NUMBER}}
        if why := why_left_out(title, list(present)) or (IDENTIFYING if asks_who(label) else ""):
            block.left_out.setdefault(why, []).append(title)
            continue
        label = label if loosely(label) != loosely(title) else ""
        if openings[title[:LONGEST_NAME]] > 1:  # Questions that start alike would get names that can't be told apart.
            name, label = identifier(f"q{next(questions)}", taken), label or title
        else:
            name = identifier(title, taken)
        keys = guessed_keys(name, present, len(cells.codes)) | ({} if source == name else {"from": source})
        if "levels" in keys and (words := NO_NUMBER & set(map(text_of, cells.distinct))):
            keys["missing"] = sorted(words)
        remark = _CHOICES if may_be_choices(list(present)) else ""
        label = shorten(label, _LONGEST_LABEL, placeholder="...")
        block.columns.append(DraftColumn(name, keys, remark, label))
    if not block.columns:
        raise InputError.of("No column is left once empty and identifying ones are left out.", "Name another file.")
    by_position = all(isinstance(column.keys.get("from"), int) for column in block.columns)
    if by_position or grid.locate(block.spec()).start != start:
        block.keys["header_rows"] = start if any(header) or any(map(any, islice(grid.head(), start))) else 0
    _share_levels(block.columns)
    _loosen(block, origin)
    return block


def _share_levels(columns: Sequence[DraftColumn]) -> None:
    """Numbered items, such as q1 and q2, tend to share a scale, of which a small pilot shows each only a part."""
    items = defaultdict(list)
    for column in columns:
        if "levels" in column.keys and "codes" not in column.keys:
            items[re.sub(r"\d+", "0", column.name)].append(column)
    for alike in items.values():
        widest = max((column.keys["levels"] for column in alike), key=len)
        for column in alike:
            if set(column.keys["levels"]) <= set(widest):
                column.keys["levels"] = list(widest)


def _columns(grid: Grid, start: int, header: list[str], block: Draft) -> Iterator[tuple[str, str | int, Cells, str]]:
    """Each column's title, its `from`, its cells and its label. Cells that hold objects give a column for each key."""
    if may_have_row_names(grid, start, header):
        top, *rows = islice(grid.head(), start - 1, start + SAMPLE_ROWS)
        # R leaves no place in the header for them, whereas a column that merely lacks a name has one.
        block.keys["row_names"] = len(top) < len(header) and any(row[-1] for row in rows if row)
        header = ["", *header[:-1]] if block.keys["row_names"] else header
    names = [f"c{place}" for place in range(min(len(header), MOST_COLUMNS))]
    anything = DataSpec.model_validate({"columns": {name: {"type": "text"} for name in names}})
    layout = Layout(start, {name: place for place, name in enumerate(names)}, len(header), header)
    sheet = grid.cut(layout, anything, NOBODY_RECORDED)
    times, labels = Counter(map(fold, header)), labels_of(grid, start)
    for place, title in enumerate(header[:MOST_COLUMNS]):
        if title == MADE_UP_HEADER or (place == 0 and block.keys.get("row_names")):
            continue
        cells = as_cells(sheet.columns[names[place]])
        by_header = title and times[fold(title)] == 1 and len(title) < 200
        yield title or f"column {place + 1}", title if by_header else place + 1, cells, "".join(labels[place:][:1])
        for key in dict.fromkeys(key for cell in cells.distinct for key in object_in(cell)) if by_header else ():
            if fold(f"{title}.{key}") not in times and (inner := inner_cells(cells, key)):
                yield f"{title}.{key}", f"{title}.{key}", inner, ""


def _loosen(block: Draft, origin: Origin) -> None:
    """Columns that can't be read under the guessed type become text, with the reason."""
    if not _refusal(block, origin):
        return
    for column in block.columns:
        start = {"header_rows": 0} if isinstance(column.keys.get("from"), int) else {}
        anchors = [DraftColumn(other.name, _as_text(other)) for other in block.columns if other is not column]
        anchors = [anchor for anchor in anchors if not isinstance(anchor.keys.get("from"), int)][:3]
        alone = Draft({} if anchors and not block.keys else start | block.keys, [column, *anchors])
        if refusal := _refusal(alone, origin):
            column.remark = f"Perhaps {column.keys['type']}, but {refusal}"
            column.keys = _as_text(column)


def _as_text(column: DraftColumn) -> dict[str, Any]:
    return {"type": "text"} | ({"from": column.keys["from"]} if "from" in column.keys else {})


def _refusal(block: Draft, origin: Origin) -> str:
    spec = block.spec()
    try:
        assemble(spec, spec, [read_sheet(origin, spec, origin.size)], [])
    except InputError as error:
        return f"{error.problems[0].cause} {error.problems[0].mend}"
    return ""


def _name_participant(block: Draft, pilot: Origin, origins: Sequence[Origin]) -> None:
    for column in block.columns:
        keys = {"participant": column.name, **block.keys}
        if ID.fullmatch(column.name) and not _refusal(Draft(keys, block.columns), pilot):
            block.keys = keys | {"participant": _with_site(Draft(keys, block.columns), pilot)}
            return
    stems = [without_ending(origin.name.rpartition("/")[2]) for origin in origins]
    if len(set(stems)) > 1:
        start = _shared_start(stems)
        end = _shared_start([stem[len(start) :][::-1] for stem in stems])[::-1]
        if all(len(stem) > len(start + end) for stem in stems) and not {"*", "{"} & set(start + end):
            name = identifier("id", {column.name for column in block.columns})
            block.columns.insert(0, DraftColumn(name, {"type": "text", "from": {"file_name": f"{start}{{}}{end}.*"}}))
            block.keys = {"participant": name, **block.keys}


def _with_site(block: Draft, pilot: Origin) -> str | list[str]:
    """The column of ids, after that of the site if sites have ids in common."""
    spec = block.spec()
    table, _ = assemble(spec, spec, [read_sheet(pilot, spec, pilot.size)], [])
    name: str = block.keys["participant"]
    for site in filter(_SITE.fullmatch, spec.columns):
        together = joined(table.columns, [site, name])
        if not np.isnan(together.values).any() and len(together.levels) > len(table[name].levels):
            return [site, name]
    return name


def _shared_start(texts: Sequence[str]) -> str:
    """Without the digits at its end, which belong to the id."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in shared).rstrip("0123456789")


def _lines(block: Draft) -> Iterator[str]:
    yield "data:"
    for key, value in block.keys.items():
        remark = "  # A guess: one column has no header. Is it the first?" if key == "row_names" else ""
        yield f"  {key}: {on_one_line(value)}{remark}"
    yield "  # Drafted from a pilot. Keep only the columns that you need, and check their types and levels."
    if any(len(column.keys.get("levels", ())) > 2 and "codes" not in column.keys for column in block.columns):
        yield "  # Levels are in alphabetical order. For a rating, list every possible answer, from the lowest."
    yield "  columns:"
    for column in block.columns:
        yield f"    {column.name}: {on_one_line(column.keys)}" + (column.remark and f"  # {column.remark}")
    for why, headers in block.left_out.items():
        said = f"Left out, because {why}: {', '.join(quoted(header)[1:-1] for header in headers)}"
        yield from (f"  # {line}" for line in wrap(said, 110))
    if IDENTIFYING in block.left_out and "participant" not in block.keys:
        yield "  # If one of those is the participant's code, declare it, and name it with the key participant."
    if block.labels:
        yield ""
        yield "# How documents name the columns. Shorten these, and delete those of any column that you remove."
        yield "labels:"
        yield from (f"  {name}: {on_one_line(label)}" for name, label in block.labels.items())
