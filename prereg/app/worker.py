"""The far end of a job: a process that does one task after another, and tells how far it has come."""

import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from prereg.errors import PreregError, Problem, refused_by_the_system

_SECONDS_BETWEEN_REPORTS = 0.1
_server: Connection | None = None
_last_report = 0.0


class _Cancelled(BaseException):
    """No handler of errors must catch it."""


def progress(done: int, total: int) -> None:
    """For a task to pass on as `progress`. It is also where the task stops, if it has been cancelled."""
    global _last_report
    if _server is None:
        return
    if _server.poll():
        raise _Cancelled
    if time.monotonic() - _last_report > _SECONDS_BETWEEN_REPORTS:
        _last_report = time.monotonic()
        _server.send(("progress", (done, total)))


def work(server: Connection, warm_up: Callable[[], None]) -> None:
    """Serves until the connection closes. `None` in place of a task cancels the present one, if any."""
    global _server
    _server = server
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process, and the server ends its workers.
    warm_up()
    with suppress(EOFError, OSError):
        while True:
            if (task := server.recv()) is None:
                continue
            try:
                server.send(("result", task()))
            except _Cancelled:
                server.send(("cancelled", None))
            except Exception as error:
                server.send(("problems", problems_of(error)))


def problems_of(error: Exception) -> tuple[Problem, ...]:
    """What to tell the user. A fault of our own is printed in full where the server was started."""
    if isinstance(error, PreregError):
        return error.problems
    if isinstance(error, OSError | MemoryError):  # A hosted page must not show the server's folders.
        return tuple(replace(each, file=Path(each.file).name) for each in refused_by_the_system(error).problems)
    traceback.print_exception(error)
    return (Problem("prereg met a fault of its own.", "The details are in the window from which it was started."),)
