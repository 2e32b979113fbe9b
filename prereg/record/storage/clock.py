"""What every new entry gets: the time and, when they have changed, the versions of the software."""

import platform
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy
import pydantic
import scipy

from prereg.record.format.record import Record
from prereg.version import __version__

MOST_SKEW = timedelta(hours=1)


def now() -> datetime:
    """The time in UTC, to the second."""
    return datetime.now(UTC).replace(microsecond=0)


def software() -> dict[str, str]:
    """The versions of prereg, Python and the numerical libraries."""
    libraries = {module.__name__: module.__version__ for module in (numpy, scipy, pydantic)}
    return {"prereg": __version__, "python": platform.python_version(), **libraries}


def stamp(record: Record) -> dict[str, Any]:
    """When and with what a new entry is written. A clock that is a little behind the last one takes its time."""
    at = now()
    last = record.entry(len(record)).at if record.lines else at
    reset = last - at > MOST_SKEW
    return {
        "at": at if reset else max(at, last),
        "clock_reset": reset,
        "software": software() if software() != record.software else {},
    }
