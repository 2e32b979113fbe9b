"""Text with subscripts and emphasis, but no markup: what users wrote can never be read as anything but text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Style = Literal["plain", "sub", "sup", "em", "strong", "code"]
# What XML forbids, what a terminal obeys, and the overrides that could turn the report's own words backwards.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
WITHIN_A_FIGURE = re.compile(
    r"(?<=\d) (?=× 10)|(?<=×) (?=10)|(?<=\d,) (?=−?[\d.,∞]+\])| (?=[=<] [−\d.])|(?<=[=<]) (?=[−\d.])"
)


class Run(NamedTuple):
    words: str
    style: Style = "plain"


@dataclass(frozen=True)
class Text:
    """`str` gives it as a terminal shows it: BF10, 10^400."""

    runs: tuple[Run, ...] = ()

    def __str__(self) -> str:
        return "".join(f"^{words}" if style == "sup" else words for words, style in self.runs)

    def __bool__(self) -> bool:
        return bool(self.runs)


Words = str | Text


def text(*parts: Words | None) -> Text:
    """The parts one after another, without those that are `None` or empty."""
    runs: list[Run] = []
    for part in filter(None, parts):
        for run in (Run(part),) if isinstance(part, str) else part.runs:
            if runs and runs[-1].style == run.style == "plain":
                runs[-1] = Run(runs[-1].words + run.words)
            else:
                runs.append(run)
    return Text(tuple(runs))


def join(separator: str, parts: Iterable[Words | None]) -> Text:
    """The parts with a separator between them, without those that are `None` or empty."""
    return text(*[piece for part in filter(None, parts) for piece in (separator, part)][1:])


def listing_of(parts: Sequence[Words]) -> Text:
    """a, b and c"""
    return join(" and ", (join(", ", parts[:-1]), *parts[-1:]))


def sentences(*parts: Words | None) -> Text:
    """The parts with a space between them."""
    return join(" ", parts)


def sub(words: str) -> Text:
    """As a subscript."""
    return Text((Run(words, "sub"),))


def sup(words: str) -> Text:
    """As a superscript."""
    return Text((Run(words, "sup"),))


def em(words: str) -> Text:
    """In italics."""
    return Text((Run(words, "em"),))


def code(words: str) -> Text:
    """In a fixed-width font."""
    return Text((Run(words, "code"),))


def strong(words: Words) -> Text:
    """In bold, apart from what has a style already."""
    return Text(tuple(Run(run.words, "strong") if run.style == "plain" else run for run in text(words).runs))


def shorten(words: str, most: int) -> str:
    """On one line, and cut with an ellipsis."""
    line = " ".join(words.split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"


def unbroken(words: str) -> str:
    """For a page: printable, and with no space at which a line could end inside 3.75 × 10, [0.18, 0.64] or n = 36."""
    return WITHIN_A_FIGURE.sub("\u00a0", printable(words))


def printable(words: str) -> str:
    """With each control character replaced by a visible mark."""
    return UNPRINTABLE.sub("\ufffd", words.replace("\r\n", "\n"))
