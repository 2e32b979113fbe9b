"""How cells are compared with a plan's words, and shown in messages."""

import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

Cell = object
"""Text, a number, a boolean, a date, a `Labelled` code or `None`, as the file's format gave it."""

NO_LEVEL = frozenset({"NA", "NaN", "nan", "null", "undefined", "#N/A", "#NULL!"})
NO_NUMBER = NO_LEVEL | {"None", "NULL", "N/A", "n/a", "NAN", "NaT", "<NA>", ".", "[]"}
"""What programs write where there is no value."""
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
SINGLE_PRECISION_LIMIT = 2**24
MADE_UP_HEADER, MADE_UP = "made_up", "simulated by prereg"
"""The last column of every file that `simulate` writes, and what each of its cells holds."""


@dataclass(frozen=True)
class Labelled:
    """A code with its value label, from SPSS or Stata."""

    code: Cell
    label: str


class Rounded(float):
    """A large number that was stored in single precision, as is Stata's default, and so lacks its last digits."""


def text_of(cell: Cell) -> str:
    """The cell as a CSV file would hold it; empty where there is no value."""
    if isinstance(cell, str):
        text = (cell if cell.isascii() else _normal(cell)).strip()
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, Labelled):
        return text_of(cell.code)
    return "" if cell is None else cell.isoformat() if isinstance(cell, date) else str(cell)


def _normal(text: str) -> str:
    """JSON can hold half of an emoji, where a browser cut an answer short. UTF-8 can't, so that is spelt out."""
    return unicodedata.normalize("NFC", text.strip("\ufeff\u200b")).encode(errors="backslashreplace").decode()


@lru_cache(maxsize=20_000)
def fold(text: str) -> str:
    """Without the differences of case, spacing and quotation marks that creep in when people type."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT).split())


def loosely(text: str) -> str:
    """A header as R and SPSS respell it, with dots or underscores in place of spaces."""
    return fold(text).replace(" ", "_").replace(".", "_")
