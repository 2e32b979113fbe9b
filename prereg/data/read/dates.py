"""Dates and times as programs and people write them."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo

from prereg.data.read.numbers import read_number
from prereg.data.read.words import Cell
from prereg.plan.columns import EPOCH_FORMATS
from prereg.table import moment_of

Readings = tuple[datetime | None, datetime | None]

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), start=1) for size in (3, 4, 9)}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?|\d{8}(T\d{6}Z?)?")
_SPELT = re.compile(
    r"""
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?P<first>\d{1,4}|[a-z]{3,9}) (?:st|nd|rd|th)? (?P<mark>[-/._\s,])\s?
    (?P<second>\d{1,2}|[a-z]{3,9}) (?:st|nd|rd|th)? [-/._\s,]{1,2}
    (?P<third>\d{1,4})
    (?:
        [-t_\s,]+ (?:at\s)? (?P<hour>\d{1,2}) [-:h._]? (?P<minute>\d\d)
        (?:[-:._]? (?P<seconds>\d\d) (?:[.,](?P<fraction>\d+))?)?
        \s* (?P<half>[ap]\.?m\.?)?
        \s* (?P<zone>z|utc|gmt)? (?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)? (?:\s\(.*\))?
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def read_date(cell: Cell, text: str, spelling: str | None) -> Readings:
    """The moment if the day comes first and if the month does; `None` where the cell can't be read that way.

    A `spelling` is tried first. It also settles the order for other spellings, such as a spreadsheet's new one.
    """
    if isinstance(cell, date):
        return _both(cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day))
    with suppress(ValueError, OverflowError):
        if spelling in EPOCH_FORMATS:
            return _both(moment_of(read_number(cell, text)[0] / EPOCH_FORMATS[spelling]))
        if spelling:
            moment = datetime.strptime(text, spelling)
            return _both(moment.replace(year=_full_year(moment.year % 100)) if "%y" in spelling else moment)
    with suppress(ValueError):
        if _ISO.fullmatch(text):
            return _both(datetime.fromisoformat(text))
    day_first, month_first = _spelt(text)
    if spelling and spelling.startswith(("%d", "%m")) and day_first != month_first:
        return (day_first, day_first) if spelling.startswith("%d") else (month_first, month_first)
    return day_first, month_first


def _spelt(text: str) -> Readings:
    if not (found := _SPELT.fullmatch(text)):
        return None, None
    first, second, third = found["first"], found["second"], found["third"]
    if first.isdigit() and len(first) == 4:
        return _both(_moment(first, second, third, found))
    if first.isalpha():
        return _both(_moment(third, first, second, found))
    if second.isalpha() or found["mark"] == ".":
        return _both(_moment(third, second, first, found))
    if len(third) == 2 and found["mark"] != "/":  # 26-03-04 may as well start with the year.
        return None, None
    return _moment(third, second, first, found), _moment(third, first, second, found)


def _full_year(two_digits: int) -> int:
    """From 1940 to 2039. Python would put a birth in 55 in the year 2055."""
    return two_digits + (1900 if two_digits >= 40 else 2000)


def _both(moment: datetime | None) -> Readings:
    return moment, moment


def _moment(year: str, month: str, day: str, found: re.Match[str]) -> datetime | None:
    if len(year) not in (2, 4):
        return None
    hour, minute, seconds = (int(found[part] or 0) for part in ("hour", "minute", "seconds"))
    if found["half"]:
        hour = hour % 12 + 12 * found["half"].lower().startswith("p")
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    try:
        zone = timezone(-offset if found["sign"] == "-" else offset) if found["zone"] or found["sign"] else None
        full_year = _full_year(int(year)) if len(year) == 2 else int(year)
        microseconds = int((found["fraction"] or "").ljust(6, "0")[:6])
        month_number = _MONTHS.get(month.lower()) or int(month)
        return datetime(full_year, month_number, int(day), hour, minute, seconds, microseconds, zone)
    except ValueError:
        return None


def seconds_of(moment: datetime | None, zone: tzinfo) -> float:
    """Seconds since 1970, with a time that states no zone taken to be in this one."""
    return math.nan if moment is None else moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
