"""Lists, counts and quotations, as every message and document spells them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_QUOTATION = 60


def listed(words: Iterable[str], joiner: str = "and", *, most: int | None = None) -> str:
    """a, b and c. Beyond `most`, it ends in "and 12 more"."""
    parts = list(words) or [""]
    if most and len(parts) > most:
        parts[most - 1 :] = [f"{len(parts) - most + 1:,} more"]
    *rest, last = parts
    return f"{', '.join(rest)} {joiner} {last}" if rest else last


def counted(number: int, noun: str, plural: str = "") -> str:
    """1 participant, 1,200 participants"""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


class Unit(NamedTuple):
    """What a sample is made of."""

    one: str
    many: str

    def counted(self, n: int) -> str:
        """Such as 1 study or 12 studies."""
        return counted(n, *self)


PARTICIPANTS, STUDIES = Unit("participant", "participants"), Unit("study", "studies")
COUNTS = Unit("row of counts", "rows of counts")


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone, which may hold an id or a column's name."""
    return text[:1].upper() + text[1:]


def quoted(text: str) -> str:
    """A user's text: short, and with nothing that a terminal would act on."""
    shown = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:LONGEST_QUOTATION])
    return f'"{shown}{"..." * (len(text) > LONGEST_QUOTATION)}"'


def mentioned(text: str) -> str:
    """A user's text on one line, in quotes only where it could be mistaken for the message's own."""
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_QUOTATION and re.fullmatch(r"[\w.+-]+", text) else quoted(text)


def figure(value: float) -> str:
    """Every digit that the plan gives, with a real minus sign."""
    return f"{value + 0:.15g}".replace("-", "−", value < 0)


def sentence(text: str) -> str:
    """A user's words, closed with a full stop if they lack one."""
    return text if text.rstrip("\"'”’)").endswith((".", "?", "!", "。")) else f"{text}."


def sentences(*parts: object) -> str:
    """Joins those that are not empty, `None` or false."""
    return " ".join(str(part) for part in parts if part)
