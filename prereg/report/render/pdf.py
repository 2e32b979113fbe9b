"""The page, printed by WeasyPrint, which may open nothing but the page's own `data:` addresses."""

import gc
import io
import platform
import re
import sys
from contextlib import redirect_stdout, suppress

from prereg.errors import PreregError
from prereg.report.blocks.document import Document
from prereg.report.blocks.svg import rasterise
from prereg.report.render.html import as_vector, data_url, to_html

# Hebrew, Arabic, the scripts of South and South-East Asia, and combining marks.
SHAPED = re.compile("[\u0300-\u036f\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")
INSTALL_LINES = {
    "darwin": "brew install weasyprint",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in the shell of MSYS2, from www.msys2.org)",
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "apk add pango harfbuzz-subset font-noto",
    "suse": "sudo zypper install pango",
}


class NoPangoError(PreregError):
    """The system library that sets text for a PDF is missing."""


def to_pdf(document: Document) -> bytes:
    """The document as a PDF. Raises `NoPangoError` where the system can't make one."""
    try:
        # Without Pango, the import prints advice of its own.
        with redirect_stdout(io.StringIO()):
            from weasyprint import HTML
            from weasyprint.urls import URLFetcher
    except OSError as error:
        raise NoPangoError.of("No PDF was written, because the Pango library is missing.", _advice()) from error
    page = HTML(string=to_html(document, _source, screen=False), url_fetcher=URLFetcher(allowed_protocols={"data"}))
    # Laying out makes millions of objects and frees few, so searching them for garbage takes a quarter of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return bytes(page.write_pdf(presentational_hints=True))
    finally:
        if collecting:
            gc.enable()


def _source(svg: str) -> str:
    """WeasyPrint sets a chart's text letter by letter, which garbles scripts whose letters join or run leftwards."""
    return data_url(rasterise(svg), "image/png") if SHAPED.search(svg) else as_vector(svg)


def _advice() -> str:
    systems = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    line = next((INSTALL_LINES[system] for system in systems if system in INSTALL_LINES), None)
    how = f"with: {line}" if line else "with your system's package manager"
    return f"Print the HTML page from a browser, or install Pango {how}"
