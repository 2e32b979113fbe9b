"""The short forms of results, which the terminal and notebooks both show."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from prereg.plan.model import Plan
from prereg.record.format.record import scripts_of
from prereg.report.blocks.document import Block, Callout, Heading, Paragraph

NEXT = Heading("Next", 2)
MADE_UP = Callout("caution", "Simulated data: prereg made them up, so these are no findings.")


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


def without_commands(blocks: Iterable[Block]) -> list[Block]:
    """A screen without its commands, and without the sentences that lead to one, which end in a colon.

    The callouts that say what comes next go first, where a page shows them best.
    """
    kept: list[Block] = []
    for block in blocks:
        match block, kept[-1] if kept else None:
            case Paragraph(kind="command"), Paragraph(words) if str(words).endswith(":"):
                kept.pop()
            case Paragraph(kind="command"), Callout() as callout:
                kept[-1] = replace(callout, lines=[line for line in callout.lines if not str(line).endswith(":")])
            case Paragraph(kind="command"), _:
                pass
            case _:
                kept.append(block)
    end = kept.index(NEXT) if NEXT in kept else len(kept)
    closing = kept[end + 1 :]
    callouts = [block for block in closing if isinstance(block, Callout)]
    return [*callouts, *kept[:end], *(block for block in closing if block not in callouts)]
