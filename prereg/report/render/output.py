"""A document as the files that were asked for. Nothing here touches the disk."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel

from prereg.errors import InputError, suggest
from prereg.report.blocks.document import Document, Figure
from prereg.report.blocks.svg import compose, rasterise

FORMATS = ("html", "pdf", "docx", "json", "txt", "svg", "png")
USUAL_FORMATS = ("html", "pdf", "docx", "json")


@dataclass(frozen=True)
class Output:
    files: dict[str, bytes]
    """By relative name, with / after a folder."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as why there is no PDF."""


def publish(document: Document, stem: str, formats: Collection[str], content: BaseModel | None = None) -> Output:
    """`content` is what the JSON file holds; a document without any has no such file."""
    wanted = {formats} if isinstance(formats, str) else set(formats)
    for name in sorted(wanted):
        if name not in FORMATS:
            raise InputError.of(f"A report has no format called {name!r}.", suggest(name, FORMATS))
    files, notes, picture = {}, [], cache(rasterise)
    if "pdf" in wanted:
        from prereg.report.render.pdf import NoPangoError, to_pdf

        try:
            files[f"{stem}.pdf"] = to_pdf(document)
        except NoPangoError as error:
            notes.append(str(error))
            wanted.add("html")
    if "html" in wanted:
        from prereg.report.render.html import to_html

        files = {f"{stem}.html": to_html(document).encode(), **files}
    if "docx" in wanted:
        from prereg.report.render.word import to_docx

        files[f"{stem}.docx"] = to_docx(document, picture)
    if "txt" in wanted:
        from prereg.report.render.plain import to_text

        files[f"{stem}.txt"] = to_text(document).encode()
    if "json" in wanted and content:
        files[f"{stem}.json"] = f"{content.model_dump_json(indent=1, by_alias=True)}\n".encode()
    for name, svg in _figures(document, stem) if wanted & {"svg", "png"} else ():
        if "svg" in wanted:
            files[f"{name}.svg"] = svg.encode()
        if "png" in wanted:
            files[f"{name}.png"] = picture(svg)
    return Output(files, tuple(notes))


def _figures(document: Document, stem: str) -> list[tuple[str, str]]:
    """A figure's number keeps its file name unique, whatever is left of a hypothesis's id."""
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    names = (
        "-".join(re.findall("[a-z0-9]+", f"{n:02} {each.name}".lower())) for n, each in enumerate(figures, start=1)
    )
    return [(f"figures/{stem}-{name}", compose(each.panels)[0]) for name, each in zip(names, figures, strict=True)]
