"""The files of SPSS and Stata."""

import io
import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from prereg.data.read.grid import NamedColumns
from prereg.data.read.limits import check_size
from prereg.data.read.sheet import Cells, Raw
from prereg.data.read.typed import widened
from prereg.data.read.words import SINGLE_PRECISION_LIMIT, Cell, Labelled, Rounded

_SPSS_START, _STATA_START = datetime(1582, 10, 14), datetime(1960, 1, 1)
# What a number stands for, by how the file says to display it. The first that fits applies.
_TIMES: dict[str, Callable[[float], Cell]] = {
    r"(DATETIME|YMDHMS)[\d.]*": lambda seconds: _SPSS_START + timedelta(seconds=seconds),
    r"[AEJS]?DATE\d*": lambda seconds: (_SPSS_START + timedelta(seconds=seconds)).date(),
    r"[DM]?TIME[\d.]*": lambda seconds: _clock_time(timedelta(seconds=seconds)),
    r"%-?tcHH:MM(:SS)?": lambda milliseconds: _clock_time(timedelta(milliseconds=milliseconds)),
    r"%-?t[cC].*": lambda milliseconds: _STATA_START + timedelta(milliseconds=milliseconds),
    r"%-?t?d.*": lambda days: (_STATA_START + timedelta(days=days)).date(),
}
# SPSS's record of machine integers (type 7, subtype 3, eight of 4 bytes) ends with the code page.
_SPSS_CODE_PAGE = re.compile(rb"\x07\0\0\0\x03\0\0\0\x04\0\0\0\x08\0\0\0.{28}(.{4})", re.DOTALL)
_FIRST_CODE_PAGE = 5  # Old versions wrote 2 or 3, for ASCII, whatever the text was in.
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")


def statistics_grid(data: bytes, stata: bool, encoding: str | None) -> NamedColumns:
    """The library gives codes rather than labels, and `None` for user-missing values."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    # The library would let `encoding` override the file's own, and fail on a bad date in any column.
    options = {"output_format": "dict", "encoding": None if _states_encoding(data, stata) else encoding}
    _, about = read(io.BytesIO(data), metadataonly=True, **options)
    check_size(about.number_rows or 0, about.number_columns)
    values, about = read(io.BytesIO(data), disable_datetime_conversion=True, **options)

    def column(place: int) -> Raw:
        name = about.column_names[place]
        single = about.readstat_variable_types[name] == "float"
        cells = Cells.of(widened(values[name]).tolist() if single else list(values[name]))
        display = about.original_variable_types.get(name) or ""
        if convert := next((convert for pattern, convert in _TIMES.items() if re.fullmatch(pattern, display)), None):
            return Cells([_as_time(code, convert) for code in cells.distinct], cells.codes)
        if single:
            marked = [Rounded(x) if abs(x) >= SINGLE_PRECISION_LIMIT else x for x in np.array(cells.distinct).tolist()]
            cells = Cells(marked, cells.codes)
        labels = about.variable_value_labels.get(name, {})
        return Cells([Labelled(code, labels[code]) if code in labels else code for code in cells.distinct], cells.codes)

    names = about.column_names
    return NamedColumns(names, len(values[names[0]]), column, labels=[label or "" for label in about.column_labels])


def _states_encoding(data: bytes, stata: bool) -> bool:
    if stata:
        return bool(_UNICODE_STATA.match(data))
    found = _SPSS_CODE_PAGE.search(data)
    return bool(found and int.from_bytes(found[1], "little") >= _FIRST_CODE_PAGE)


def _as_time(number: Cell, convert: Callable[[float], Cell]) -> Cell:
    """A number outside the calendar stays a number, to be refused in its row if the column is declared a date."""
    try:
        return convert(number) if isinstance(number, int | float) and math.isfinite(number) else number
    except OverflowError:
        return number


def _clock_time(length: timedelta) -> Cell:
    return length if length.days else (datetime.min + length).time()
