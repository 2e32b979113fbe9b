"""What a column of a pilot file seems to be, going by its header and its cells."""

import keyword
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from prereg.data.identifying import looks_identifying
from prereg.data.read.dates import read_date
from prereg.data.read.durations import read_duration
from prereg.data.read.nested import only_item
from prereg.data.read.numbers import read_number
from prereg.data.read.words import Cell, Labelled, fold, text_of

IDENTIFYING = "they may identify people"
ID = re.compile(
    r"(participant|subject|subj?|ppt?|respondent)_?(private_)?(id|nr|no|num|number|code)?|(p|response_?)?id|pseudonym"
)
LONGEST_NAME = 40
_MOST_LEVELS = 8
_HIGHEST_RATING = 11
"""Larger whole numbers may be scores, which can have a fraction later."""
_CHOICES = re.compile(r"(0|[1-9]\d?)(,[1-9]\d?)*")


def why_left_out(header: str, texts: Sequence[str]) -> str:
    """The reason not to declare a column, if there is one."""
    if looks_identifying(header, texts):
        return IDENTIFYING
    if not texts:
        return "they are empty"
    return "they hold free text" if any(len(text.split()) > 8 for text in texts) else ""


def identifier(header: str, taken: set[str]) -> str:
    """A name that an expression can use, and that is then `taken`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", unicodedata.normalize("NFKC", header))
    stem = re.sub(r"[\W_]+", "_", words).strip("_").lower()[:LONGEST_NAME].rstrip("_")
    if not stem.isidentifier() or keyword.iskeyword(stem) or stem in ("true", "false", "null", "none"):
        stem = f"x_{stem}" if f"x_{stem}".isidentifier() else "x"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name


def may_be_choices(texts: Sequence[str]) -> bool:
    """Whether 1,2 could be two boxes of a multiple choice, which names no box twice."""
    if not all(map(_CHOICES.fullmatch, texts)) or not any("," in text for text in texts):
        return False
    lists = [list(map(int, text.split(","))) for text in texts]
    if any(0 in choices for choices in lists):  # Far more often, 0,53 is a number.
        return all(choices == sorted(set(choices)) and choices[-1] < 10 for choices in lists)
    return all(len(set(choices)) == len(choices) for choices in lists)


def guessed_keys(name: str, cells: Mapping[str, Cell], rows: int) -> dict[str, Any]:
    """A column's type and levels, from its distinct cells by their text."""
    texts = set(map(fold, cells))
    labels = {text_of(cell.label): text for text, cell in sorted(cells.items()) if isinstance(cell, Labelled)}
    single = [only_item(cell) for cell in cells.values()]
    numbers = [[value for value in read_number(cell, text_of(cell)) if value == value] for cell in single]
    if ID.fullmatch(name) or name.endswith("_version") or may_be_choices(list(cells)):
        return {"type": "text"}
    if len(labels) == len(cells) and all(labels):
        return {"type": "category", "levels": list(labels), "codes": labels}
    if texts <= {"true", "false"} or texts <= {"yes", "no"} or (texts <= {"0", "1"} and re.search("corr|acc", name)):
        return {"type": "boolean"}
    if all(numbers) and not any(re.match(r"0\d", text) for text in cells):
        whole = all(value.is_integer() and abs(value) <= _HIGHEST_RATING for values in numbers for value in values)
        return {"type": "integer" if whole else "number"}
    if all(read_duration(cell, text, None) is not None for text, cell in cells.items()):
        return {"type": "number"}
    if all(any(read_date(cell, text, None)) for text, cell in cells.items()):
        return {"type": "datetime"}
    if len(cells) <= _MOST_LEVELS and 2 * len(texts) <= rows and len(texts) > 1 and max(map(len, cells)) <= 40:
        is_list = any(text.startswith(("[", "{")) for text in cells)
        return {"type": "text"} if is_list else {"type": "category", "levels": _spellings(cells)}
    return {"type": "text"}


def _spellings(cells: Mapping[str, Cell]) -> list[str]:
    return sorted({fold(text): text for text in cells}.values())
