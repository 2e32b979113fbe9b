"""Formats that store a type for each column: SPSS, Stata, Parquet and data frames."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from prereg.data.read.grid import NamedColumns
from prereg.data.read.limits import EXACT_INTEGERS, MOST_CELLS, MOST_ROWS, too_large
from prereg.data.read.sheet import Cells, Raw, Strings, floats_of
from prereg.data.read.words import Cell, Labelled
from prereg.table import Floats

if TYPE_CHECKING:
    import pandas as pd


def _check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise too_large(f"{MOST_ROWS:,} rows or {MOST_CELLS:,} cells")


def _widened(singles: Any) -> Floats:
    """A single-precision 0.1 is the 0.1 that was typed, not 0.10000000149."""
    distinct, codes = np.unique(np.asarray(singles, np.float32), return_inverse=True)
    return distinct.astype(str).astype(np.float64)[codes]


def statistics_grid(data: bytes, stata: bool, encoding: str | None) -> NamedColumns:
    """The library gives codes rather than labels, and `None` for user-missing values."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    _, about = read(io.BytesIO(data), metadataonly=True, output_format="dict", encoding=encoding)
    _check_size(about.number_rows or 0, about.number_columns)
    values, about = read(io.BytesIO(data), output_format="dict", encoding=encoding)

    def column(place: int) -> Raw:
        name = about.column_names[place]
        single = about.readstat_variable_types[name] == "float"
        cells = Cells.of(_widened(values[name]).tolist() if single else list(values[name]))
        labels = about.variable_value_labels.get(name, {})
        return Cells([Labelled(code, labels[code]) if code in labels else code for code in cells.distinct], cells.codes)

    return NamedColumns(about.column_names, len(values[about.column_names[0]]), column)


def parquet_grid(data: bytes) -> NamedColumns:
    """A Parquet file, whose columns are read only when they are asked for."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    names = file.schema_arrow.names
    _check_size(file.metadata.num_rows, 1)

    def column(place: int) -> Raw:
        array = file.read([names[place]]).column(names[:place].count(names[place]))
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if array.type in (pa.string(), pa.large_string()):
            return Strings(array.cast(pa.string()).chunks)
        if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
            floats = floats_of(array.cast(pa.float64(), safe=False))
            if not (np.abs(floats) >= EXACT_INTEGERS).any():
                return _widened(floats) if array.type == pa.float32() else floats
        return Cells.of([_hashable(cell) for cell in array.to_pylist()])

    return NamedColumns(names, file.metadata.num_rows, column)


def _hashable(cell: Cell) -> Cell:
    return str(cell) if isinstance(cell, list | dict | set | np.ndarray) else cell


def frame_grid(frame: "pd.DataFrame") -> NamedColumns:
    """A named index counts as further columns, after the others."""
    import pandas as pd

    series = [frame.iloc[:, place] for place in range(frame.shape[1])]
    levels = {name: at for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns}
    series += [frame.index.get_level_values(at).to_series() for at in levels.values()]

    def column(place: int) -> Raw:
        values = series[place]
        if values.dtype.kind in "iuf":
            floats = values.to_numpy(np.float64, na_value=np.nan)
            if not (np.abs(floats) >= EXACT_INTEGERS).any():
                return _widened(floats) if str(values.dtype).lower() == "float32" else floats
        codes, found = pd.factorize(values.map(_hashable) if values.dtype == object else values)
        distinct = [cell.item() if isinstance(cell, np.generic) else cell for cell in found]
        return Cells([*distinct, None], codes % (len(distinct) + 1))

    names = [str(name) for name in (*frame.columns, *levels)]
    first_rows = [[cell if isinstance(cell, str) else None for cell in row] for row in frame.head(2).to_numpy()]
    return NamedColumns(names, len(frame), column, first_rows)
