"""Lengths of time, such as 0:12:31, as numbers of seconds."""

import re
from datetime import time, timedelta

from prereg.data.read.words import Cell
from prereg.plan.columns import DURATION_FORMATS

_DURATION = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,9}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d{1,9}))?", re.ASCII)


def read_duration(cell: Cell, text: str, spelling: str | None) -> float | None:
    """`None` if the cell is no duration, and NaN if it could be hours and minutes or minutes and seconds."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if not isinstance(cell, str | time) or ":" not in text or not (found := _DURATION.fullmatch(text)):
        return None
    days, first, second, third, fraction = found.groups()
    if third is not None:
        whole = 3600 * int(first) + 60 * int(second) + int(third)
    elif unit := 1 if fraction else DURATION_FORMATS.get(spelling or ""):
        whole = unit * (60 * int(first) + int(second))
    else:
        return float("nan")
    return float(f"{86_400 * int(days or 0) + whole}.{fraction or 0}")
