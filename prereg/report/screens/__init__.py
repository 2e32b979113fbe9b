"""The short forms of results, which the terminal and notebooks both show."""

import shlex
from os import PathLike
from pathlib import Path

from prereg.plan.model import Plan
from prereg.record.format.record import scripts_of
from prereg.report.blocks.document import Paragraph


def for_shell(path: str | PathLike[str]) -> str:
    """A path, in double quotes if it needs any, since Windows knows no others."""
    return shlex.quote(str(path)).replace("'", '"')


def command(name: str, plan: Path, *more: str) -> str:
    """A command to copy."""
    return " ".join(["prereg", name, for_shell(plan), *more])


def command_with_scripts(name: str, plan: Plan, path: Path, *more: str) -> Paragraph:
    """A command to copy, with the consent that a plan's scripts need."""
    consent = ["--allow-scripts"] if scripts_of(plan) else []
    return Paragraph(command(name, path, *more, *consent), "command")
