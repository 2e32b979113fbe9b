"""Plain text, to paste into a form. Lines are not wrapped, since the form does that."""

from collections.abc import Iterator

from prereg.report.blocks.document import (
    Band,
    Block,
    Bullets,
    Callout,
    Document,
    Facts,
    Figure,
    Heading,
    Paragraph,
    Table,
)
from prereg.report.blocks.text import printable

UNDERLINES = {1: "=", 2: "-", 3: "."}


def to_text(document: Document) -> str:
    """The document as plain text, with each figure described in words."""
    head = (document.mark.upper(), document.kind, document.title, document.byline)
    parts = ["\n".join(filter(None, head))]
    parts += ["\n".join(_lines(block, label)) for block, label in document.numbered()]
    return printable("\n\n".join(parts)) + "\n"


def _lines(block: Block, label: str) -> Iterator[str]:
    match block:
        case Heading(words, level):
            yield f"{words}\n{UNDERLINES[level] * min(len(str(words)), 78)}"
        case Paragraph(words):
            yield str(words)
        case Bullets(entries, numbered):
            yield from (f"{f'{place}.' if numbered else '-'} {entry}" for place, entry in enumerate(entries, start=1))
        case Callout(_, title, lines):
            yield from (f"[ {title} ]", *map(str, lines))
        case Facts(pairs):
            yield from (f"{name}: {value}" for name, value in pairs)
        case Figure(_, caption, panels):
            yield from (f"{label}. {caption}", *(f"- {panel.alt}" for panel in panels))
        case Table():
            yield from _table(block, label)


def _table(table: Table, label: str) -> Iterator[str]:
    """A row at a time, since columns don't survive pasting."""
    if label:
        yield f"{label}. {table.caption}"
    for row in table.rows:
        if isinstance(row, Band):
            yield f"({row.words})"
            continue
        first, *others = ("; ".join(str(cell).splitlines()) for cell in row.cells)
        yield f"- {first}"
        yield from (f"    {name}: {cell}" for name, cell in zip(table.header[1:], others, strict=True) if cell)
    if table.note:
        yield str(table.note)
