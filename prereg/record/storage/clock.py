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
    return datetime.now(UTC).replace(microsecond=0)


def software() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (numpy, scipy, pydantic)}
    return {"prereg": __version__, "python": platform.python_version(), **libraries}


def stamp(record: Record) -> dict[str, Any]:
    """A clock that is behind the last one's must not put the ledger out of order."""
    at = max(now(), record.lines[-1].entry.at) if record.lines else now()
    return {"at": at, "software": software() if software() != record.software else {}}
