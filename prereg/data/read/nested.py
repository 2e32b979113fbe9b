"""Values inside other values: `{"response": {"Q0": 3}}` has the column response.Q0, in any format."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from prereg.data.read.limits import MOST_JSON_DEPTH, too_large
from prereg.data.read.sheet import Cells
from prereg.data.read.words import Cell, loosely, text_of
from prereg.errors import InputError
from prereg.expressions.lists import structure_in
from prereg.table import Ints


def as_json(value: Any) -> str:
    """A list or an object as the text of one cell."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def too_deep() -> InputError:
    """The error for nesting past the limit."""
    return too_large(f"{MOST_JSON_DEPTH} levels of nesting", "Export one flat record for each row.")


def flattened(record: Mapping[Any, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Cell]]:
    """Each key with its value, and the keys of inner objects after a dot. A list stays as its JSON text."""
    if depth > MOST_JSON_DEPTH:
        raise too_deep()
    for key, value in record.items():
        yield f"{prefix}{key}", as_json(value) if isinstance(value, dict | list | tuple | set) else value
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.", depth + 1)


def object_in(cell: Cell) -> dict[str, Cell]:
    """The keys and values of a cell that holds an object; none for any other cell."""
    found = structure_in(text_of(cell)) if isinstance(cell, str) else None
    return dict(flattened(found)) if isinstance(found, dict) else {}


def inner_cells(cells: Cells, key: str, rows: Ints | None = None) -> Cells | None:
    """What each cell holds under a key; `None` if none has it. Given the rows' numbers, a broken cell is refused."""
    objects = [object_in(cell) for cell in cells.distinct]
    mentions = re.compile(rf"""\{{.*["']{re.escape(key.partition(".")[0])}\\?["']\s*:""", re.DOTALL)
    for at, cell in enumerate(cells.distinct):
        if rows is not None and not objects[at] and mentions.match(text_of(cell)):
            cause, row = f"A cell holds {key}, but is cut off or is not valid JSON.", (cells.codes == at).argmax()
            mend = "Supply the file as the software wrote it; a spreadsheet shortens long cells."
            raise InputError.of(cause, mend, place=f"row {rows[row]}")
    keys = {name for found in objects for name in found}
    matches = [key] if key in keys else [name for name in keys if loosely(name) == loosely(key)]
    if len(matches) != 1:
        return None
    values = Cells.of([found.get(matches[0]) for found in objects])
    return Cells(values.distinct, values.codes[cells.codes])


def only_item(cell: Cell) -> Cell:
    """PsychoPy writes a click's time as the list `[0.53]`. Any other cell stays as it is."""
    if isinstance(cell, str) and "[" in cell:
        found = structure_in(cell.strip())
        if isinstance(found, list) and len(found) == 1 and isinstance(found[0], str | int | float | None):
            return found[0]
    return cell
