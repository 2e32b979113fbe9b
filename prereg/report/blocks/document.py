"""A document, whatever it is printed on. Content is written once, as these blocks; `render` turns them into files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from prereg.report.blocks.svg import Panel
from prereg.report.blocks.text import Words

LINE_LENGTH = 112
"""About so many characters of a table fit across a page."""
Tone = Literal["plain", "good", "caution", "alarm"]
SIGNS: dict[Tone, str] = {"plain": "", "good": "✓", "caution": "△", "alarm": "✕"}
"""A tone is never told by colour alone."""


@dataclass(frozen=True)
class Heading:
    words: Words
    level: Literal[1, 2, 3] = 1
    anchor: str = ""
    """Made by the report, never from a user's text."""
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    words: Words
    kind: Literal["body", "note", "quote", "command", "reference"] = "body"


@dataclass(frozen=True)
class Bullets:
    entries: Sequence[Words]
    numbered: bool = False


@dataclass(frozen=True)
class Callout:
    tone: Tone
    title: Words
    lines: Sequence[Words] = ()


@dataclass(frozen=True)
class Facts:
    """Labels, each with its value."""

    pairs: Sequence[tuple[Words, Words]]


@dataclass(frozen=True)
class Row:
    cells: Sequence[Words]
    tone: Tone = "plain"
    link: str = ""
    """The anchor that the first cell leads to."""


@dataclass(frozen=True)
class Band:
    """A heading across a table, above the rows that belong to it."""

    words: Words


@dataclass(frozen=True)
class Table:
    caption: Words
    header: Sequence[Words]
    rows: Sequence[Row | Band]
    widths: Sequence[int] = ()
    """The share of each column, for a table of prose. On a phone, each of its rows becomes a card."""
    figures: Sequence[int] = ()
    """The columns that hold numbers."""
    note: Words = ""
    landscape: bool = False

    def shares(self) -> list[int]:
        """The relative width of each column: `widths`, or else room for its longest word and a share of the rest."""
        if self.widths:
            return list(self.widths)
        least, more = [], []
        for name, *cells in zip(self.header, *(row.cells for row in self.rows if isinstance(row, Row)), strict=True):
            word = min(max(map(_unbroken, (name, *cells))), 30)
            least.append(word + 3)
            more.append(max(min(max(len(str(name)) // 2, *(len(str(cell)) for cell in cells), 0), 50) - word, 0))
        spare = min(max(LINE_LENGTH - sum(least), 0) / max(sum(more), 1), 1)
        return [round(width + spare * extra) for width, extra in zip(least, more, strict=True)]


def _unbroken(cell: Words) -> int:
    """The length of what should stay on one line: the longest word, or a short figure, whose characters are narrow."""
    words = str(cell)
    if len(words) <= 22 and re.search(r"\d[\])]?$", words):
        return round(0.85 * len(words))
    return max(map(len, re.split(r"[\s-]", words)))


@dataclass(frozen=True)
class Figure:
    name: str
    """Names its files."""
    caption: Words
    panels: Sequence[Panel]


Block = Heading | Paragraph | Bullets | Callout | Facts | Table | Figure


@dataclass(frozen=True)
class Document:
    kind: str
    """What stands above the title, such as "Stage 2 report"."""
    title: str
    blocks: Sequence[Block]
    byline: str = ""
    mark: str = ""
    """Stamped on every page, such as "Interim"."""
    footer: str = ""

    @property
    def figures(self) -> list[Figure]:
        """Its figures, in order."""
        return [block for block in self.blocks if isinstance(block, Figure)]

    def numbered(self) -> Iterator[tuple[Block, str]]:
        """Each block with its label, such as "Table 2", or with none."""
        counts = {Table: 0, Figure: 0}
        for block in self.blocks:
            if isinstance(block, Table | Figure) and block.caption:
                counts[type(block)] += 1
                yield block, f"{type(block).__name__} {counts[type(block)]}"
            else:
                yield block, ""


def facts(*pairs: tuple[Words, Words | None]) -> Iterator[Facts]:
    """Those pairs that have a value; no block at all if none has."""
    if stated := [(label, value) for label, value in pairs if value]:
        yield Facts(stated)


def prose(words: str | None) -> Iterator[Paragraph]:
    """An author's text, whose paragraphs are parted by empty lines."""
    for part in (words or "").split("\n\n"):
        if part.strip():
            yield Paragraph(part.strip())


def section(heading: Heading, blocks: Iterable[Block]) -> list[Block]:
    """No heading stands over nothing."""
    body = list(blocks)
    return [heading, *body] if body else []


def listing(title: str, entries: Sequence[Words]) -> list[Block]:
    """Bullets under a heading; nothing if there are none."""
    return [Heading(title, 2), Bullets(entries)] if entries else []
