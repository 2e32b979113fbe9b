"""Numbers as people write them, and what shows whether 1,234 is above a thousand."""

import math
import re
from collections.abc import Collection, Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from prereg.data.arrow import arrow_texts, floats_of
from prereg.data.read.sheet import Raw, arrow_chunks
from prereg.data.read.words import Cell, Labelled
from prereg.table import Floats

NEITHER = (math.nan, math.nan)
_LOOKALIKES = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")


def _spelling(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?P<gap>[{grouping} '’\u00a0\u202f\u2009])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_PLAIN = re.compile(r"-?[0-9]{1,20}\.(?![0-9]{3}$)[0-9]+")
_WITH_POINT, _WITH_COMMA = _spelling(".", ","), _spelling(",", ".")


def _read(text: str, spelling: re.Pattern[str]) -> float:
    if not (found := spelling.fullmatch(text)):
        return math.nan
    value = float((text.replace(gap, "") if (gap := found["gap"]) else text).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def read_number(cell: Cell, text: str) -> tuple[float, float]:
    """The value with a decimal point and with a decimal comma; NaN where the cell can't be read that way."""
    if isinstance(cell, str) and _PLAIN.fullmatch(text):
        return float(text), math.nan
    if isinstance(cell, float):
        return (cell, cell) if math.isfinite(cell) else NEITHER
    if isinstance(cell, Labelled):
        cell = cell.code
    if isinstance(cell, date | time | timedelta):
        return NEITHER
    if isinstance(cell, bool):
        return float(cell), float(cell)
    text = text if text.isascii() else text.translate(_LOOKALIKES)
    point = _read(text, _WITH_POINT)
    return point, _read(text, _WITH_COMMA) if isinstance(cell, str) else point


def plain_numbers(parts: Sequence[Raw], missing: Collection[str], mark: str) -> tuple[Floats, set[str]] | None:
    """A whole column at once, and the `missing` words in it. `None` unless every cell is beyond doubt."""
    met: set[str] = set()
    if all(isinstance(part, np.ndarray) for part in parts):
        values = np.concatenate([part for part in parts if isinstance(part, np.ndarray)])
        return None if np.isinf(values).any() else (values, met)
    if (chunks := arrow_chunks(parts)) is None:
        return None
    import pyarrow as pa
    import pyarrow.compute as pc

    array = pa.chunked_array(chunks, pa.string())
    if mark == ",":
        if _holds(array, "."):
            return None
        array = pc.replace_substring(array, ",", ".")
    # A cast that fails costs more than one that works, so the first rows are tried alone.
    if _cast(array[:1000]) is None or (cast := _cast(array)) is None:
        array = pc.ascii_trim_whitespace(array)
        words = pc.is_in(array, arrow_texts(["", *missing]))
        met = set(array.filter(words).unique().to_pylist()) - {""}
        cast = _cast(pc.if_else(words, pa.nulls(1, pa.string())[0], array))
    if cast is None:
        return None
    is_certain = _proves_mark(cast[:1000]) or not _holds(array, ".") or _proves_mark(cast)
    return (cast, met) if is_certain else None


def _holds(array: Any, mark: str) -> bool:
    """Searches the bytes under the array, which may be more than its own cells have."""
    return any(mark.encode() in chunk.buffers()[2].to_pybytes() for chunk in array.chunks if chunk.buffers()[2])


def _cast(array: Any) -> Floats | None:
    import pyarrow as pa

    try:
        values = floats_of(array.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).sum() == len(array) - array.null_count else None


def _proves_mark(values: Floats) -> bool:
    """Whether some value has a mark that can't be one between thousands."""
    size = np.abs(values)
    size = size[np.floor(size) < size]
    return bool(((size < 1) | (size > 1000) | (np.round(size, 3) != size)).any())
