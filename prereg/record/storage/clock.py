"""What every new entry gets: the time and, when they have changed, the versions of the software."""

import platform
from datetime import UTC, datetime
from typing import Any

import numpy
import pydantic
import scipy

from prereg.record.format.record import Record
from prereg.version import __version__


def now() -> datetime:
    """The time in UTC, to the second."""
    return datetime.now(UTC).replace(microsecond=0)


def software() -> dict[str, str]:
    """The versions of prereg, Python and the numerical libraries."""
    libraries = {module.__name__: module.__version__ for module in (numpy, scipy, pydantic)}
    return {"prereg": __version__, "python": platform.python_version(), **libraries}


def stamp(record: Record) -> dict[str, Any]:
    """The `at` and `software` of a new entry. It is never dated before the last, even if this clock is behind."""
    at = max(now(), record.lines[-1].entry.at) if record.lines else now()
    return {"at": at, "software": software() if software() != record.software else {}}
