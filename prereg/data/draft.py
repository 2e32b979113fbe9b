"""A first `data` block, from a pilot export. It is a draft: only the researcher knows what the columns may hold."""

import json
import keyword
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from textwrap import wrap
from typing import Any

from prereg.data.identifying import looks_identifying
from prereg.data.read import read_dataset
from prereg.data.read.dates import read_date
from prereg.data.read.formats import open_grids, reading
from prereg.data.read.grid import Grid, NamedColumns
from prereg.data.read.layout import Layout, extra_header_rows, is_numeral
from prereg.data.read.limits import MOST_TITLE_ROWS
from prereg.data.read.numbers import read_number
from prereg.data.read.sheet import as_cells
from prereg.data.read.sources import Origin, find, without_ending
from prereg.data.read.words import NO_NUMBER, Labelled, fold, text_of
from prereg.errors import InputError
from prereg.plan.columns import MOST_COLUMNS, DataSpec
from prereg.words import quoted

_MOST_LEVELS = 8
_RESERVED = re.compile(r"true|false|null|_[_\d.]*", re.IGNORECASE)
_ID = re.compile(
    r"(participant|subject|subj?|ppt?|respondent)_?(private_)?(id|nr|no|number|code)?|(p|response_?)?id|pseudonym"
)


@dataclass
class _Draft:
    name: str
    keys: dict[str, Any]
    remark: str = ""


@dataclass
class _Block:
    keys: dict[str, Any] = field(default_factory=dict)
    columns: list[_Draft] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def spec(self) -> DataSpec:
        return DataSpec.model_validate({**self.keys, "columns": {draft.name: draft.keys for draft in self.columns}})


def draft_columns(path: Path) -> str:
    """The YAML text of a `data` block that reads this file, or the first file of this folder."""
    origins = find([path], defaultdict(list))
    if not origins:
        raise InputError.of("There is no data file in this folder.", "Name a pilot export.", file=str(path))
    try:
        block = _drafted(origins[0])
    except InputError as error:
        raise error.at(file=origins[0].name) from None
    _name_participant(block, origins)
    return "".join(line + "\n" for line in _lines(block))


def _drafted(origin: Origin) -> _Block:
    with reading():
        grids = open_grids(origin, None, in_bulk=False)
        seen = [(grid, *found) for grid in grids if (found := _header(grid))]
    if not seen:
        raise InputError.of("There is no table in this file.", "Name a pilot export.")
    grid, start, header, _ = max(seen, key=lambda one: one[3] * (len(one[2]) if one[0].title else 1))
    names = [f"c{place}" for place in range(min(len(header), MOST_COLUMNS))]
    anything = DataSpec.model_validate({"columns": {name: {"type": "text"} for name in names}})
    sheet = grid.cut(Layout(start, {name: place for place, name in enumerate(names)}, len(header)), anything)

    block = _Block({"sheet": grid.title} if len(seen) > 1 and grid.title else {})
    times, taken = Counter(map(fold, header)), set[str]()
    for place, title in enumerate(header[:MOST_COLUMNS]):
        cells = as_cells([sheet.columns[names[place]]])
        present = {text_of(cell): cell for cell in cells.distinct if text_of(cell) not in {"", *NO_NUMBER}}
        if why := _why_not(title, list(present)):
            block.left_out.setdefault(why, []).append(title or f"column {place + 1}")
            continue
        name = _identifier(title or f"column_{place + 1}", taken)
        source = title if title and times[fold(title)] == 1 and len(title) < 200 else place + 1
        keys = _typed(name, present, len(cells.codes))
        block.columns.append(_Draft(name, keys | ({} if source == name else {"from": source})))
        if "levels" in keys and any(text_of(cell) in NO_NUMBER for cell in cells.distinct):
            block.columns[-1].keys["missing"] = sorted(NO_NUMBER & set(map(text_of, cells.distinct)))
    if not block.columns:
        raise InputError.of("No column is left once empty and identifying ones are left out.", "Name another file.")
    by_position = all(isinstance(draft.keys.get("from"), int) for draft in block.columns)
    if by_position or grid.locate(block.spec()).start != start:
        block.keys["header_rows"] = start
    _loosen(block, origin)
    return block


def _header(grid: Grid) -> tuple[int, list[str], float] | None:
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
    if 2 * sum(map(is_numeral, header)) >= filled[top]:
        return top, [""] * len(header), score - 0.2 * (top > 0)
    extra = extra_header_rows(header, rows[top + 1 : top + 3])
    if extra and header[0] == "V1":
        header = [*rows[top + 1][:10], *header[10:]]
    return top + 1 + (extra or _is_subheader(rows[top + 1 :])), header, score


def _is_subheader(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has words, and no numbers, above several columns of numbers."""
    columns = [list(filter(None, column)) for column in zip(*rows[:20], strict=False) if column[0]]
    if any(is_numeral(column[0]) for column in columns):
        return False
    return (
        sum(column[0] not in NO_NUMBER and len(column) > 3 and all(map(is_numeral, column[1:])) for column in columns)
        > 1
    )


def _why_not(header: str, texts: Sequence[str]) -> str:
    if looks_identifying(header, texts):
        return "they may identify people"
    if not texts:
        return "they are empty"
    return "they hold free text" if any(len(text.split()) > 8 for text in texts) else ""


def _identifier(header: str, taken: set[str]) -> str:
    """A name that an expression can use."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", unicodedata.normalize("NFKC", header))
    stem = re.sub(r"[\W_]+", "_", words).strip("_").lower()[:40].rstrip("_")
    if not stem.isidentifier() or keyword.iskeyword(stem) or stem in ("true", "false", "null", "none"):
        stem = f"x_{stem}" if f"x_{stem}".isidentifier() else "x"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name


def _typed(name: str, cells: dict[str, object], rows: int) -> dict[str, Any]:
    texts = set(map(fold, cells))
    labels = {text_of(cell.label): text for text, cell in sorted(cells.items()) if isinstance(cell, Labelled)}
    numbers = [[value for value in read_number(cell, text) if value == value] for text, cell in cells.items()]
    if _ID.fullmatch(name) or name.endswith("_version"):
        return {"type": "text"}
    if len(labels) == len(cells) and all(labels):
        return {"type": "category", "levels": list(labels), "codes": labels}
    if texts <= {"true", "false"} or texts <= {"yes", "no"} or (texts <= {"0", "1"} and re.search("corr|acc", name)):
        return {"type": "boolean"}
    if all(numbers) and not any(re.match(r"0\d", text) for text in cells):
        whole = all(value.is_integer() and abs(value) <= 20 for values in numbers for value in values)
        return {"type": "integer" if whole else "number"}
    if all(any(read_date(cell, text, None)) for text, cell in cells.items()):
        return {"type": "datetime"}
    if len(cells) <= _MOST_LEVELS and 2 * len(texts) <= rows and len(texts) > 1 and max(map(len, cells)) <= 40:
        return {"type": "category", "levels": sorted({fold(text): text for text in cells}.values())}
    return {"type": "text"}


def _loosen(block: _Block, origin: Origin) -> None:
    """Columns that can't be read under the guessed type become text, with the reason."""
    source = [origin.content]
    if not _refusal(block, source):
        return
    for draft in block.columns:
        start = {"header_rows": 0} if isinstance(draft.keys.get("from"), int) else {}
        anchors = [_Draft(other.name, _as_text(other)) for other in block.columns if other is not draft]
        anchors = [anchor for anchor in anchors if not isinstance(anchor.keys.get("from"), int)][:3]
        if refusal := _refusal(
            _Block({} if anchors and not block.keys else start | block.keys, [draft, *anchors]), source
        ):
            draft.remark = f"Perhaps {draft.keys['type']}, but {refusal}"
            draft.keys = _as_text(draft)


def _as_text(draft: _Draft) -> dict[str, Any]:
    return {"type": "text"} | ({"from": draft.keys["from"]} if "from" in draft.keys else {})


def _refusal(block: _Block, sources: Sequence[Any]) -> str:
    try:
        read_dataset(block.spec(), sources)
    except InputError as error:
        return f"{error.problems[0].cause} {error.problems[0].mend}"
    return ""


def _name_participant(block: _Block, origins: Sequence[Origin]) -> None:
    for draft in block.columns:
        keys = {"participant": draft.name, **block.keys}
        if _ID.fullmatch(draft.name) and not _refusal(_Block(keys, block.columns), [origins[0].content]):
            block.keys = keys
            return
    stems = [without_ending(origin.name.rpartition("/")[2]) for origin in origins]
    if len(set(stems)) > 1:
        start = _shared_start(stems)
        end = _shared_start([stem[len(start) :][::-1] for stem in stems])[::-1]
        if all(len(stem) > len(start + end) for stem in stems) and not {"*", "{"} & set(start + end):
            name = _identifier("id", {draft.name for draft in block.columns})
            block.columns.insert(0, _Draft(name, {"type": "text", "from": {"file_name": f"{start}{{}}{end}.*"}}))
            block.keys = {"participant": name, **block.keys}


def _shared_start(texts: Sequence[str]) -> str:
    """Without the digits at its end, which belong to the id."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in shared).rstrip("0123456789")


def _lines(block: _Block) -> Iterator[str]:
    yield "data:"
    yield from (f"  {key}: {_yaml(value)}" for key, value in block.keys.items())
    yield "  # Drafted from a pilot. Keep only the columns that you need, and check their types and levels."
    yield "  columns:"
    for draft in block.columns:
        yield f"    {draft.name}: {_yaml(draft.keys)}" + (draft.remark and f"  # {draft.remark}")
    for why, headers in block.left_out.items():
        said = f"Left out, because {why}: {', '.join(quoted(header)[1:-1] for header in headers)}"
        yield from (f"  # {line}" for line in wrap(said, 110))


def _yaml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    text = str(value)
    if isinstance(value, int) or (re.fullmatch(r"[^\W\d][\w.]*( [\w.]+)*", text) and not _RESERVED.fullmatch(text)):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())
