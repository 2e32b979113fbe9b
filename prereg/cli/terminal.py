"""Printing. Results go to standard output and everything else to standard error."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from prereg.errors import Action
from prereg.progress import OnProgress

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.progress import Progress, TaskID

    from prereg.report.blocks.document import Block
    from prereg.study.view import View

# Options whose flag is not just their name in Python.
_FLAGS = {"pilot": "from", "tables": "table", "formats": "format", "effects": "effect", "priors": "prior"}
_PLAINER = dict(zip("−–×“”‘’·✓△✕›", "--x\"\"''*+!x>", strict=True))
_PLAINER |= {"Δ": "Delta", "ρ": "rho", "τ": "tau", "μ": "mu", "χ": "chi", "²": "^2", "…": "...", "→": "->", "∞": "inf"}


def suit_any_encoding() -> None:
    """Where output can't hold a sign, as in a file redirected on Windows, a plainer one or an escape stands in."""

    def plainer(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        sign = error.object[error.start]
        return _PLAINER.get(sign) or sign.encode("ascii", "backslashreplace").decode(), error.start + 1

    codecs.register_error("plainer", plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plainer")


def as_typed(action: Action) -> str:
    """An action as it is typed: `prereg amend --reason`."""
    flag = action.option and f"--{_FLAGS.get(action.option, action.option).replace('_', '-')}"
    return f"prereg {action.command} {flag}".strip() if action.command else flag


def present(result: "View", as_json: bool) -> None:
    """Prints a result, and its remarks to standard error."""
    for remark in result.remarks():
        note(remark)
    if as_json:
        show_json(result)
    else:
        show(result.blocks())


def show(blocks: "Iterable[Block]") -> None:
    """Prints blocks to standard output."""
    from prereg.report.render import console

    console.show(blocks, sys.stdout)


def note(text: str, style: str = "yellow") -> None:
    """Anything that is not a result."""
    from prereg.report.blocks.text import printable
    from prereg.report.render.console import console_on

    console_on(sys.stderr).print(printable(text), style=style or None, soft_wrap=True)


def can_ask() -> bool:
    """Whether someone would both see a question and be able to answer it."""
    return sys.stderr.isatty() and sys.stdin.isatty()


def show_json(result: "BaseModel") -> None:
    """In ASCII, which reads the same under every console's encoding."""
    import json

    from pydantic import BaseModel

    # The fields alone: a view's own `model_dump_json` adds its screen.
    print(json.dumps(json.loads(BaseModel.model_dump_json(result)), indent=2))


@contextmanager
def progress(label: str) -> Iterator[OnProgress]:
    """A function of (done, total) that shows a bar, once the work has proved long and if someone is watching."""
    from time import monotonic

    start = monotonic()
    with ExitStack() as stack:
        bars: list[tuple[Progress, TaskID]] = []

        def report(done: int, total: int) -> None:
            if not bars and done < total and monotonic() - start > 0.5 and sys.stderr.isatty():
                import rich.progress

                from prereg.report.render.console import console_on

                bar = stack.enter_context(rich.progress.Progress(console=console_on(sys.stderr), transient=True))
                bars.append((bar, bar.add_task(label)))
            for bar, task in bars:
                bar.update(task, completed=done, total=total)
            if done >= total:  # A question may follow, and a live bar would draw over it.
                stack.close()
                bars.clear()

        yield report
