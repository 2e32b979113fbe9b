"""Markdown as Pandoc reads it, and so as Quarto and R Markdown do. Users' text is escaped, and stays text."""

import re
from collections.abc import Iterator, Sequence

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
from prereg.report.blocks.text import Words, printable, strong, text

MARKS = {"plain": "", "code": "", "sub": "~", "sup": "^", "em": "*", "strong": "**"}
# R Markdown and Quarto run code between backticks and in double braces before any escape is read.
ENTITIES = re.compile(r"[`{}]|<(?![ \d])|&(?! )")
# Only brackets that pair up, and that no address follows, are left as they are.
SPECIAL = re.compile(r"(?P<plain>(?<![!\]])\[[\w .,%−]*\](?=$|[ .,;)]))|[\\*_~^$@|#\[\]]|(?<=:):|(?<=-)-")
OPENS_A_LIST = re.compile(r"^(\(?\w{1,3}(?=[.)] )|(?=[-+:%] |>))")


def to_markdown(document: Document, pictures: Sequence[str]) -> str:
    """`pictures` are the paths of the figures' files, in order."""
    parts = [f"# {marked_up(document.title)}"]
    parts += [marked_up(line) for line in (document.byline, strong(document.mark) if document.mark else "") if line]
    paths = iter(pictures)
    for block, label in document.numbered():
        parts += _paragraphs(block, label, paths)
    return "\n\n".join(parts) + "\n"


def marked_up(words: Words) -> str:
    """The words on one line, with their styles."""
    line = ""
    for run in text(words).runs:
        escaped = SPECIAL.sub(_escaped, re.sub(r"\s+", " ", printable(run.words)))
        escaped = ENTITIES.sub(lambda found: f"&#{ord(found[0])};", escaped)
        # A mark must touch the words that it encloses.
        inner, mark = escaped.strip(), MARKS[run.style]
        line += escaped.replace(inner, f"{mark}{inner}{mark}", 1) if inner else escaped
    return line


def _escaped(found: re.Match[str]) -> str:
    return found[0].replace("_", "\\_") if found["plain"] else f"\\{found[0]}"


def _paragraphs(block: Block, label: str, paths: Iterator[str]) -> Iterator[str]:
    match block:
        case Heading(words, level):
            yield f"{'#' * (level + 1)} {marked_up(words)}"
        case Paragraph(words):
            yield OPENS_A_LIST.sub(r"\g<0>\\", marked_up(words).strip())
        case Bullets(entries, numbered):
            yield "\n".join(f"{'1.' if numbered else '-'} {marked_up(entry)}" for entry in entries)
        case Callout(_, title, lines):
            yield "\n>\n".join(f"> {marked_up(line)}" for line in (strong(title), *lines))
        case Facts(pairs):
            yield "\n".join(f"- {marked_up(strong(name))}: {marked_up(value)}" for name, value in pairs)
        case Figure(_, caption, _):
            yield f"![**{label}.** {marked_up(caption)}]({next(paths)})"
        case Table():
            yield from _table(block, label)


def _table(table: Table, label: str) -> Iterator[str]:
    if label:
        yield f"**{label}.** {marked_up(table.caption)}"
    # Pandoc takes the columns' widths from the lengths of these rules.
    rules = ["-" * share + ":" * (place in table.figures) for place, share in enumerate(table.shares())]
    lines = [[marked_up(name) for name in table.header], rules]
    for row in table.rows:
        cells: Sequence[Words]
        cells = [strong(row.words), *[""] * (len(rules) - 1)] if isinstance(row, Band) else row.cells
        lines.append([marked_up(cell) for cell in cells])
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if table.note:
        yield f"*Note.* {marked_up(table.note)}"
