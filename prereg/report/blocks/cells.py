"""Changes to recorded data, in lines that a screen and a table both show."""

from collections.abc import Sequence
from typing import NamedTuple

from prereg.record.results import DataChange
from prereg.words import capitalized, listed

KINDS = {
    "cell": "Value changed",
    "row_added": "Row added",
    "row_dropped": "Row dropped",
    "participant_dropped": "Dropped",
    "participant_restored": "Restored",
}


class Line(NamedTuple):
    place: str
    what: str
    before: str | None = None
    after: str | None = None
    changes: int = 1
    """How many it stands for."""


def cell_lines(cells: Sequence[DataChange], most_named: int) -> list[Line]:
    """Participants who were dropped together share a line, as do those who were restored."""
    lines, rest = [], list(cells)
    for what in ("participant_dropped", "participant_restored"):
        names = [str(cell.participant) for cell in rest if cell.what == what and cell.table is None]
        if len(names) > 1:
            lines.append(Line(f"Participants {listed(names, most=most_named)}", KINDS[what], changes=len(names)))
            rest = [cell for cell in rest if cell.what != what or cell.table is not None]
    return lines + [Line(_place(cell), KINDS[cell.what], cell.before, cell.after) for cell in rest]


def _place(cell: DataChange) -> str:
    parts = (("table", cell.table), ("participant", cell.participant), ("row", cell.row), ("column", cell.column))
    place = ", ".join(f"{name} {value}" for name, value in parts if value is not None)
    return capitalized(place)
