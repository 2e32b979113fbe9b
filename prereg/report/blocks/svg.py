"""The pieces of SVG that charts are made of.

Only paths and plain text elements are used, because browsers, WeasyPrint and resvg draw those alike.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from string import ascii_uppercase

from prereg.report.blocks.text import Words, printable, text

WIDTH = 330
GAP = 20
WHOLE_WIDTH = 2 * WIDTH + GAP
LINE = 12
MOST_LINES = 20
TITLE_HEIGHT = 20
SIZE = 10
FONTS = "Arial,Liberation Sans,Helvetica,DejaVu Sans,sans-serif"
INK, MUTED, GREY, FAINT, WASH = "#1b2430", "#566170", "#8b95a1", "#d5dae0", "#f1f3f5"
BLUE, MID_BLUE, PALE_BLUE, BLUE_WASH, RUST = "#17497a", "#5b8bb9", "#c6d9ec", "#e9f0f8", "#a8431c"
SCRIPTS: dict[str, Mapping[int, int | None]] = {
    "sub": str.maketrans("0123456789+−", "₀₁₂₃₄₅₆₇₈₉₊₋"),
    "sup": str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", ","),
}
SCRIPT_RUNS = re.compile("([₀-₉₊₋]+)|([⁰¹²³⁴-⁹⁻]+)")
Point = tuple[float, float]


@dataclass(frozen=True)
class Pen:
    colour: str = BLUE
    width: float = 1.7
    dashes: str = ""
    opacity: float = 1

    def draw(self, path: str) -> str:
        """An element that strokes the path."""
        dashes = f' stroke-dasharray="{self.dashes}"' if self.dashes else ""
        opacity = f' stroke-opacity="{self.opacity}"' if self.opacity < 1 else ""
        return f'<path d="{path}" fill="none" stroke="{self.colour}" stroke-width="{self.width}"{dashes}{opacity}/>'

    def dots(self, points: Iterable[Point]) -> str:
        """As wide as the pen. One path holds them all, which is far quicker to print than a circle each."""
        path = "".join(f"M{x:.1f} {y:.1f}h.01" for x, y in points)
        return f'<g stroke-linecap="round">{self.draw(path)}</g>'


@dataclass(frozen=True)
class Panel:
    """One chart. `alt` says what it shows to someone who can't see it."""

    title: str
    alt: str
    body: str
    height: float
    width: float = WIDTH

    def titled(self, letter: str) -> str:
        """The chart's elements, under its letter and title."""
        start = 15 if letter else 0
        title = label(start, 11, fit(self.title, self.width - start, 11.5), size=11, bold=True)
        return label(0, 11, letter, size=11, bold=True, colour=BLUE) + title + self.body

    def svg(self, letter: str) -> str:
        """The chart as a whole SVG file."""
        return _file(self.width, self.height, self.alt, self.titled(letter))


def lettered(panels: Sequence[Panel]) -> list[tuple[str, Panel]]:
    """Each panel with its letter: A, B and so on, or none for a panel on its own."""
    return [(ascii_uppercase[place] if len(panels) > 1 else "", panel) for place, panel in enumerate(panels)]


def compose(panels: Sequence[Panel]) -> tuple[str, float, float]:
    """One picture of all the panels, two to a row; its width and its height."""
    parts, top = [], 0.0
    each = lettered(panels)
    for row in (each[start : start + 2] for start in range(0, len(each), 2)):
        for column, (letter, panel) in enumerate(row):
            parts.append(f'<g transform="translate({column * (WIDTH + GAP)} {top:.0f})">{panel.titled(letter)}</g>')
        top += max(panel.height for _, panel in row) + GAP / 2
    width, height = WHOLE_WIDTH if len(panels) > 1 else panels[0].width, top - GAP / 2
    return _file(width, height, " ".join(panel.alt for panel in panels), "".join(parts)), width, height


def rasterise(svg: str, dots_per_inch: int = 300) -> bytes:
    """A PNG with this resolution at its printed size."""
    import resvg_py

    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=dots_per_inch / 96, background="#fff"))


def trace(points: Iterable[Point]) -> str:
    """The path of a line through the points."""
    return "M" + " ".join(dict.fromkeys(f"{x:.1f} {y:.1f}" for x, y in points))


def box(left: float, top: float, right: float, bottom: float) -> str:
    """The path of a rectangle."""
    return f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z"


def fill(path: str, colour: str) -> str:
    """An element that fills a path with a colour."""
    return f'<path d="{path}" fill="{colour}"/>'


def flat(words: Words) -> str:
    """On one line, with Unicode's own subscripts and superscripts."""
    runs = (run.words.translate(SCRIPTS.get(run.style, {})) for run in text(words).runs)
    return " ".join(printable("".join(runs)).split())


def label(
    x: float,
    y: float,
    words: Words,
    anchor: str = "start",
    *,
    size: float = SIZE,
    colour: str = INK,
    bold: bool = False,
) -> str:
    """An element with one line of text, whose baseline is at `y`."""
    if not (line := flat(words)):
        return ""
    weight = ' font-weight="bold"' * bold
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="{size}" fill="{colour}"{weight}>{_raised_and_lowered(line, size)}</text>'


def _raised_and_lowered(line: str, size: float) -> str:
    """Few fonts have all of Unicode's subscripts, so they are set as small ordinary figures."""
    first, *rest = SCRIPT_RUNS.split(escape(line, quote=False))
    for low, high, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        shift, figures = size * (0.22 if low else -0.36), unicodedata.normalize("NFKC", low or high)
        first += f'<tspan dy="{shift:.1f}" font-size="{size * 0.75:.1f}">{figures}</tspan>'
        first += after and f'<tspan dy="{-shift:.1f}">{after.replace(" ", chr(0xA0), 1)}</tspan>'
    return first


def measure(words: Words, size: float = SIZE) -> float:
    """About how wide it is. The reader's fonts are unknown, so this errs on the wide side."""
    return size * sum(map(_advance, flat(words)))


def fit(words: Words, width: float, size: float = SIZE) -> str:
    """Cut in the middle, since long labels tend to differ at their ends."""
    line = flat(words)
    if measure(line, size) <= width + 1e-6:
        return line
    kept = min(len(line), math.ceil(width / size * 3))
    while kept > 1 and measure(cut := f"{line[: kept - kept // 3]}…{line[len(line) - kept // 3 :]}", size) > width:
        kept -= 1
    return cut if kept > 1 else "…"


def wrap(words: Words, width: float, size: float = SIZE) -> list[str]:
    """The words as lines that fit the width. Only text of over `MOST_LINES` lines is cut."""
    lines: list[str] = []
    rest = flat(words)
    while len(rest) > 1 and measure(rest, size) > width + 1e-6 and len(lines) < MOST_LINES - 1:
        end, used = 0, 0.0
        while (used := used + size * _advance(rest[end])) <= width:
            end += 1
        end = space if (space := rest.rfind(" ", 0, end + 1)) > 0 else max(end, 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, fit(rest, width, size)]


def paragraph(
    x: float, y: float, lines: Sequence[str], anchor: str = "start", *, size: float = SIZE, colour: str = INK
) -> str:
    """Lines of text, of which the first has its baseline at `y`."""
    return "".join(label(x, y + LINE * row, line, anchor, size=size, colour=colour) for row, line in enumerate(lines))


def _advance(character: str) -> float:
    """In ems, about as in DejaVu Sans, the widest of `FONTS`."""
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%@…∞=<>":
        return 1 if character > "\x7f" else 0.92
    if character in " iljI.,:;'|/":
        return 0.31
    if character in "ftr-!()[]₀₁₂₃₄₅₆₇₈₉₊₋⁰¹²³⁴⁵⁶⁷⁸⁹⁻":
        return 0.4 if character < "\x7f" else 0.48
    return 0.72 if character.isupper() else 0.62


def _file(width: float, height: float, alt: str, body: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="{FONTS}" stroke-linejoin="round">'
        f"<title>{escape(flat(alt), quote=False)}</title>{body}</svg>"
    )
