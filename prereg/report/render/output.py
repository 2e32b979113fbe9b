"""A document as the files that were asked for. Nothing here touches the disk."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pydantic import BaseModel

from prereg.errors import InputError, suggest
from prereg.report.blocks.document import Document
from prereg.report.blocks.svg import compose, rasterise

FORMATS = ("html", "pdf", "docx", "json", "md", "txt", "svg", "png", "values")
USUAL_FORMATS = ("html", "pdf", "docx", "json")
MANY_FIGURES, MANY_PANELS = 12, 60


@dataclass(frozen=True)
class Output:
    files: dict[str, bytes]
    """By relative name, with / after a folder."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as why there is no PDF."""


def chosen(formats: Collection[str]) -> set[str]:
    """The formats that were asked for, all of which must exist."""
    wanted = {formats} if isinstance(formats, str) else set(formats)
    for name in sorted(wanted):
        if name not in FORMATS:
            raise InputError.of(f"A report has no format called {name!r}.", suggest(name, FORMATS))
    return wanted


def publish(document: Document, stem: str, formats: Collection[str], content: BaseModel | None = None) -> Output:
    """The document in each format. `content` is what the JSON file holds; without any there is no such file."""
    wanted, files, notes = chosen(formats), {}, []
    word = _word_file(document, beside_pdf="pdf" in wanted) if "docx" in wanted else ()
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
    files |= {f"{stem}.docx": saved for saved in word}
    if "txt" in wanted:
        from prereg.report.render.plain import to_text

        files[f"{stem}.txt"] = to_text(document).encode()
    if "json" in wanted and content:
        files[f"{stem}.json"] = f"{content.model_dump_json(indent=1, by_alias=True)}\n".encode()
    charts = _charts(document, stem) if wanted & {"svg", "png", "md"} else {}
    if "md" in wanted:
        from prereg.report.render.markdown import to_markdown

        files[f"{stem}.md"] = to_markdown(document, [f"{name}.png" for name in charts]).encode()
    if "svg" in wanted:
        files |= {f"{name}.svg": svg.encode() for name, svg in charts.items()}
    if wanted & {"png", "md"}:
        files |= {f"{name}.png": rasterise(svg) for name, svg in charts.items()}
    return Output(files, tuple(notes))


def _word_file(document: Document, *, beside_pdf: bool) -> Iterable[bytes]:
    """One file. With very many charts it takes as long as the PDF, and is made meanwhile in another process."""
    from prereg.report.render.word import to_docx

    dots_per_inch = 300 if len(document.figures) <= MANY_FIGURES else 150
    if not beside_pdf or sum(len(figure.panels) for figure in document.figures) <= MANY_PANELS:
        return [to_docx(document, dots_per_inch)]
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(cpu_count(), 2), return_as="generator")
    made: Iterable[bytes] = workers([delayed(to_docx)(document, dots_per_inch)])
    return made


def _charts(document: Document, stem: str) -> dict[str, str]:
    """Each figure as SVG, by its file's name. The number keeps that unique, whatever is left of a hypothesis's id."""
    charts = {}
    for number, figure in enumerate(document.figures, start=1):
        name = "-".join(re.findall("[a-z0-9]+", f"{number:02} {figure.name[:60]}".lower()))
        charts[f"figures/{stem}-{name}"] = compose(figure.panels)[0]
    return charts
