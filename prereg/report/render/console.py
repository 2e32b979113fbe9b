"""Blocks on a terminal. Users' text is only ever text: never markup, and never a control code."""

import io
import sys
import textwrap
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console

from prereg.report.blocks.document import (
    SIGNS,
    Band,
    Block,
    Bullets,
    Callout,
    Facts,
    Heading,
    Paragraph,
    Row,
    Table,
    Tone,
)
from prereg.report.blocks.text import Words, printable

WIDEST = 120
STYLES: dict[Tone, str] = {"plain": "bold", "good": "bold green", "caution": "bold yellow", "alarm": "bold red"}


def console_on(stream: TextIO) -> Console:
    """A console that takes no text for markup."""
    width = None if stream.isatty() else WIDEST
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=width, force_jupyter=False)


def as_shown(blocks: Iterable[Block]) -> str:
    """What a terminal would show, without colours."""
    shown = io.StringIO()
    show(blocks, shown)
    return shown.getvalue().rstrip()


def show(blocks: Iterable[Block], stream: TextIO) -> None:
    """Prints the blocks."""
    console = console_on(stream)
    for place, block in enumerate(blocks):
        if place and isinstance(block, Heading | Table | Facts):
            console.print()
        _show(console, block)


def _show(console: Console, block: Block) -> None:
    match block:
        case Heading(words):
            _say(console, words, "bold")
        case Paragraph(words, "command"):
            _say(console, words, "cyan", indent=4, wrap=False)
        case Paragraph(words, kind):
            _say(console, words, "dim" if kind == "note" else "", wrap=kind != "quote")
        case Bullets(entries):
            for entry in entries:
                _say(console, f"- {entry}", indent=2)
        case Callout(tone, title, lines):
            _say(console, f"{SIGNS[tone]} {title}".strip(), STYLES[tone])
            for line in lines:
                _say(console, line, indent=2)
        case Facts(pairs):
            width = max(len(str(label)) for label, _ in pairs)
            for label, value in pairs:
                _say(console, f"{label!s:{width}}  {value}", wrap=False)
        case Table():
            _table(console, block)


def _say(console: Console, words: Words, style: str = "", indent: int = 0, wrap: bool = True) -> None:
    """Lines wrap between words alone, so a hash or a path can be copied whole."""
    margin = " " * indent
    for line in printable(str(words)).split("\n"):
        wrapped = textwrap.fill(
            line,
            min(console.width, WIDEST) if wrap else sys.maxsize,
            initial_indent=margin,
            subsequent_indent=margin + "  " * line.startswith("- "),
            break_long_words=False,
            break_on_hyphens=False,
        )
        console.print(wrapped, style=style or None, soft_wrap=True)


def _table(console: Console, table: Table) -> None:
    import rich.box
    import rich.table

    if table.caption:
        _say(console, table.caption, "bold")
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(table.header):
        drawn.add_column(printable(str(name)), justify="right" if place in table.figures else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(printable, _cells(row)))
    console.print(drawn)
    if table.note:
        _say(console, table.note, "dim")


def _cells(row: Row | Band) -> list[str]:
    if isinstance(row, Band):
        return [str(row.words)]
    first, *others = map(str, row.cells)
    return [f"{SIGNS[row.tone]} {first}".strip(), *others]
