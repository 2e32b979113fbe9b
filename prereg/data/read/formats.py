"""From a file, whatever its format, to its declared columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from prereg.data.read.delimited import ARROW_PAYS_FROM_BYTES, as_utf8, text_grids
from prereg.data.read.grid import Grid
from prereg.data.read.layout import Layout, MisfitError
from prereg.data.read.limits import MB, MOST_FILE_BYTES, too_large
from prereg.data.read.records import json_grid
from prereg.data.read.sheet import Cells, Raw, Sheet
from prereg.data.read.sources import JSON_ENDINGS, Origin
from prereg.data.read.typed import frame_grid, parquet_grid, statistics_grid
from prereg.data.read.workbook import workbook_grids
from prereg.errors import InputError, PreregError
from prereg.plan.columns import FileName, TableSpec
from prereg.words import listed

_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_NOTHING = re.compile(rb"\s*(\[\s*\]\s*)?")


def read_sheet(origin: Origin, spec: TableSpec, batch_bytes: int) -> Sheet:
    """`batch_bytes` is the size of all the table's files, which decides whether it pays to load Arrow."""
    with reading():
        grids = open_grids(origin, spec.sheet, spec.encoding, in_bulk=batch_bytes > ARROW_PAYS_FROM_BYTES)
        if not grids:
            if not origin.in_folder and origin.size == batch_bytes:
                raise InputError.of("This file is empty.", "Export it again.")
            nothing = {name: Cells.of([]) for name in spec.columns}
            return Sheet(np.empty(0, np.intp), nothing, origin.name, notes=["this file is empty."])
        grid, layout = _fitting(grids, spec)
        sheet = grid.cut(layout, spec)
    columns = {**sheet.columns, **_from_name(origin, spec, len(sheet.rows))}
    return replace(sheet, name=origin.name, columns=columns, notes=[*layout.notes, *sheet.notes])


@contextmanager
def reading() -> Iterator[None]:
    """The libraries for these formats raise errors of every kind on a damaged file."""
    try:
        yield
    except (PreregError, MemoryError, ImportError):
        raise
    except PermissionError:
        raise InputError.of("This file can't be opened.", "Close it in other programs, and check its rights.") from None
    except Exception as error:
        cause = f"This file is damaged, protected by a password, or in an unknown format ({type(error).__name__})."
        raise InputError.of(cause, "Export it again, or save it as CSV.") from error


def open_grids(origin: Origin, sheet: str | None, encoding: str | None, in_bulk: bool) -> Sequence[Grid]:
    """Goes by content before name, since programs save text as .xls and JSON as .txt. An empty file gives none."""
    if not isinstance(origin.content, Path | bytes):
        return [frame_grid(origin.content)]
    if isinstance(origin.content, Path) and not origin.content.is_file():
        raise InputError.of("This is not an ordinary file.", "Save the data to one first.")
    if origin.size > MOST_FILE_BYTES:
        raise too_large(f"{MOST_FILE_BYTES // MB:,} MB for a file", "Split it into several files.")
    data = origin.content if isinstance(origin.content, bytes) else origin.content.read_bytes()
    name = origin.name.lower()
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return workbook_grids(data, sheet)
    if data.startswith(b"PAR1") and b"\0" in data[-8:]:
        return [parquet_grid(data)]
    stata = data.startswith(b"<stata_dta>") or name.endswith(".dta")
    if stata or data.startswith((b"$FL2", b"$FL3")):
        return [statistics_grid(data, stata, encoding)]
    text = as_utf8(data, encoding)
    if _NOTHING.fullmatch(text):
        return []
    if name.endswith(JSON_ENDINGS) or (_JSON_START.match(text) and text.rstrip().endswith((b"}", b"]"))):
        return [json_grid(text)]
    return text_grids(text, in_bulk)


def _fitting(grids: Sequence[Grid], spec: TableSpec) -> tuple[Grid, Layout]:
    """The first delimiter that shows the declared columns, or the only sheet that does."""
    fits, misfits = [], []
    for grid in grids:
        try:
            fits.append((grid, grid.locate(spec)))
        except MisfitError as misfit:
            misfits.append(misfit)
        if fits and grid.title is None:
            break
    if not fits:
        raise InputError(*max(misfits, key=lambda misfit: misfit.closeness).problems)
    if len(fits) > 1:
        fits = [fit for fit in fits if _reaches(*fit)] or fits[:1]
    if len(fits) > 1:
        titles = [str(grid.title) for grid, _ in fits]
        mend = f"Choose one with the key sheet, as in sheet: {titles[0]}."
        raise InputError.of(f"The sheets {listed(titles, most=5)} all have the declared columns.", mend)
    return fits[0]


def _reaches(grid: Grid, layout: Layout) -> bool:
    """Columns taken by position would otherwise fit an empty sheet, or one with a line of notes."""
    return any(len(row) > max(layout.positions.values()) for row in grid.head())


def _from_name(origin: Origin, spec: TableSpec, rows: int) -> dict[str, Raw]:
    columns: dict[str, Raw] = {}
    for name, column in spec.columns.items():
        if isinstance(column.source, FileName):
            if not (found := origin.match(column.source.file_name)):
                cause = f"{name} comes from a file name like {column.source.file_name}, which this does not have."
                raise InputError.of(cause, "Supply files with such names.")
            columns[name] = Cells([found[1]], np.zeros(rows, np.intp))
    return columns
