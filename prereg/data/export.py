"""Tables as CSV, for JASP, R or a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from prereg.table import Column, Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]*\.?[0-9]+")


def table_csv(table: Table) -> bytes:
    """Ids come first. Without any, a column `participant` numbers them in arrival order."""
    columns = {table.participant or "participant": Column("number", table.person.astype(float) + 1), **table.columns}
    cells = [spelt(column, [_as_text(level) for level in column.levels]) for column in columns.values()]
    text = csv_text([list(map(_as_text, columns)), *zip(*cells, strict=True)])
    # Excel takes a file for UTF-8 only if it has the mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return in_quotes("'" + text if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text)


def in_quotes(text: str) -> str:
    """Text as a quoted CSV cell."""
    return '"' + text.replace('"', '""') + '"'


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """Rows of cells, already quoted where they need it, as the text of a file."""
    return "".join(delimiter.join(row) + "\n" for row in rows)


def spelt(column: Column, labels: Sequence[str]) -> list[str]:
    """Each row's cell: numbers in full, a level as its entry in `labels`, and nothing where the value is missing."""
    distinct, codes = np.unique(column.values, return_inverse=True)
    column, zone = replace(column, levels=tuple(labels)), "+00:00" * column.zoned
    texts = ["" if value != value else column.written(value) + zone for value in distinct.tolist()]
    return [texts[code] for code in codes.tolist()]
