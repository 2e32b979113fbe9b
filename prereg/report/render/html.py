"""One self-contained page."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from prereg.report.blocks.document import SIGNS, Block, Document, Heading
from prereg.report.blocks.svg import flat, lettered
from prereg.report.blocks.text import Words, text, unbroken

FOLDER = files("prereg.report.render")
# Pango would end a line after the point of p = .008.
BARE_DECIMAL = re.compile(r"(?<=[ \[\u00a0])\.\d+")


def data_url(content: bytes, media_type: str) -> str:
    """An address that holds the content itself."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def as_vector(svg: str) -> str:
    """A chart as the address of an SVG image."""
    return data_url(svg.encode(), "image/svg+xml")


def to_html(document: Document, source: Callable[[str], str] = as_vector, *, screen: bool = True) -> str:
    """`source` turns a chart into the address of an image. Without `screen`, the page is styled for paper alone."""
    sheets = ("page", "print", "screen") if screen else ("page", "print")
    contents = [
        (block.anchor or f"part-{place}", block.words)
        for place, block in enumerate(document.blocks, start=1)
        if isinstance(block, Heading) and block.level == 1
    ]
    styles = Markup("".join((FOLDER / f"{sheet}.css").read_text("utf-8") for sheet in sheets))
    page = _templates().get_template("page.html")
    return page.render(document=document, contents=contents, styles=styles, source=source, screen=screen)


def to_markup(blocks: Iterable[Block]) -> Markup:
    """The blocks alone, for a page that brings its own style sheets."""
    numbered = Document("", "", list(blocks)).numbered()
    template = _templates().get_template("fragment.html")
    return Markup(template.render(numbered=numbered, source=as_vector))


def to_fragment(blocks: Iterable[Block]) -> str:
    """For a notebook: no page around the blocks, and no style that reaches beyond them."""
    style = (FOLDER / "notebook.css").read_text("utf-8")
    return f'<div class="prereg">\n<style>\n{style}</style>\n{to_markup(blocks)}</div>'


@cache
def _templates() -> Environment:
    loader = FunctionLoader(lambda name: (FOLDER / name).read_text("utf-8"))
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "words": _marked_up,
        "flat": flat,
        "css": _for_css,
        "kind": lambda block: type(block).__name__,
    }
    environment.globals |= {"lettered": lettered, "signs": SIGNS}
    return environment


def _for_css(words: str) -> str:
    """Every character as its code, so that none can end the string. A browser can't put an element in a margin."""
    return "".join(f"\\{ord(character):06x}" for character in words)


def _marked_up(words: Words) -> Markup:
    whole = r'<span class="whole">\g<0></span>'
    escaped = ((BARE_DECIMAL.sub(whole, str(escape(unbroken(run.words)))), run.style) for run in text(words).runs)
    return Markup("".join(each if style == "plain" else f"<{style}>{each}</{style}>" for each, style in escaped))
