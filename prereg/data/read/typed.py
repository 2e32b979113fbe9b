"""Formats that store a type for each column: Parquet and data frames."""

from typing import TYPE_CHECKING, Any

import numpy as np

from prereg.data.arrow import floats_of
from prereg.data.read.grid import NamedColumns
from prereg.data.read.limits import EXACT_INTEGERS, check_size
from prereg.data.read.nested import as_json
from prereg.data.read.sheet import Cells, Raw, Strings
from prereg.data.read.words import Cell
from prereg.table import Floats

if TYPE_CHECKING:
    import pandas as pd


def widened(singles: Any) -> Floats:
    """A single-precision 0.1 is the 0.1 that was typed, not 0.10000000149."""
    distinct, codes = np.unique(np.asarray(singles, np.float32), return_inverse=True)
    return distinct.astype(str).astype(np.float64)[codes]


def parquet_grid(data: bytes) -> NamedColumns:
    """A Parquet file, whose columns are read only when they are asked for."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    names = file.schema_arrow.names
    check_size(file.metadata.num_rows, 1)

    def column(place: int) -> Raw:
        array = file.read([names[place]]).column(names[:place].count(names[place]))
        array.validate(full=True)
        if len(array) != file.metadata.num_rows:
            raise ValueError
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if array.type in (pa.string(), pa.large_string()):
            return Strings(array.cast(pa.string()).chunks)
        if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
            floats = floats_of(array.cast(pa.float64(), safe=False))
            if not (np.abs(floats) >= EXACT_INTEGERS).any():
                return widened(floats) if array.type == pa.float32() else floats
        return Cells.of([_hashable(cell) for cell in array.to_pylist()])

    return NamedColumns(names, file.metadata.num_rows, column)


def _hashable(cell: Cell) -> Cell:
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return as_json(cell) if isinstance(cell, list | dict | set) else cell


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
                return widened(floats) if str(values.dtype).lower() == "float32" else floats
        codes, found = pd.factorize(values.map(_hashable) if values.dtype == object else values)
        distinct = [cell.item() if isinstance(cell, np.generic) else cell for cell in found]
        return Cells([*distinct, None], codes % (len(distinct) + 1))

    names = [str(name) for name in (*frame.columns, *levels)]
    first_rows = [[cell if isinstance(cell, str) else None for cell in row] for row in frame.head(2).to_numpy()]
    return NamedColumns(names, len(frame), column, first_rows)
