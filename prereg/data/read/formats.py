"""From a file, whatever its format, to its declared columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from prereg.data.read.allotment import no_file_for
from prereg.data.read.bulk import ARROW_PAYS_FROM_BYTES
from prereg.data.read.delimited import as_utf8, text_grids
from prereg.data.read.grid import Grid
from prereg.data.read.layout import Layout, MisfitError, found_in, lacking
from prereg.data.read.limits import MB, MOST_FILE_BYTES, too_large
from prereg.data.read.nested import inner_cells
from prereg.data.read.other_formats import other_format
from prereg.data.read.r_files import is_r_file, r_grids
from prereg.data.read.records import json_grid
from prereg.data.read.sheet import Cells, Raw, Sheet, as_cells
from prereg.data.read.sources import JSON_ENDINGS, Origin, match_name
from prereg.data.read.spss_stata import statistics_grid
from prereg.data.read.template_rows import NOBODY_RECORDED, Recorded
from prereg.data.read.typed import frame_grid, parquet_grid
from prereg.data.read.words import fold
from prereg.data.read.workbook import workbook_grids
from prereg.errors import InputError, PreregError, suggest
from prereg.plan.columns import FileName, TableSpec
from prereg.words import listed

_JSON_START = re.compile(rb'\s*(\[\]\s*)*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_NOTHING = re.compile(rb"[\s,;]*(\[\s*\]\s*)?")


def read_sheet(origin: Origin, spec: TableSpec, batch_bytes: int, recorded: Recorded = NOBODY_RECORDED) -> Sheet:
    """`batch_bytes` is the size of all the table's files, which decides whether it pays to load Arrow."""
    with reading():
        grids = open_grids(origin, spec, in_bulk=batch_bytes > ARROW_PAYS_FROM_BYTES)
        if not grids:
            if not origin.in_folder and origin.size == batch_bytes:
                raise InputError.of("This file is empty.", "Export it again.")
            return Sheet.empty(spec, origin.name, "this file is empty.")
        grid, layout = _with_optional(_chosen(grids, origin, spec), spec)
        sheet = grid.cut(layout, spec, recorded)
        inner = {
            name: inner_cells(as_cells(sheet.columns[name]), key, sheet.rows) for name, key in layout.inner.items()
        }
    absent = sorted(name for name, cells in inner.items() if cells is None and len(sheet.rows))
    if not all(spec.columns[name].optional for name in absent):
        raise lacking(absent, spec, layout.header)
    columns = {name: inner.get(name) or cells for name, cells in sheet.columns.items() if name not in absent}
    columns |= _from_name(origin, spec, len(sheet.rows))
    sheet = replace(sheet, name=origin.name, columns=columns, notes=[*layout.notes, *sheet.notes], layout=layout)
    return sheet.lacking(spec, sorted(spec.columns.keys() - columns.keys()))


@contextmanager
def reading() -> Iterator[None]:
    """The libraries for these formats raise errors of every kind on a damaged file."""
    try:
        yield
    except (PreregError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except PermissionError:
        raise InputError.of("This file can't be opened.", "Close it in other programs, and check its rights.") from None
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        cause = f"This file is damaged, protected by a password, or in an unknown format ({type(error).__name__})."
        raise InputError.of(cause, "Export it again, or save it as CSV.") from error


def open_grids(origin: Origin, spec: TableSpec | None, in_bulk: bool) -> Sequence[Grid]:
    """Goes by content before name, since programs save text as .xls and JSON as .txt. An empty file gives none."""
    if not isinstance(origin.content, Path | bytes):
        return [frame_grid(origin.content)]
    if isinstance(origin.content, Path) and not origin.size and not origin.content.is_file():
        raise InputError.of("This is not an ordinary file.", "Save the data to one first.")
    if origin.size > MOST_FILE_BYTES:
        raise too_large(f"{MOST_FILE_BYTES // MB:,} MB for a file", "Split it into several files.")
    data = origin.content if isinstance(origin.content, bytes) else origin.content.read_bytes()
    name, encoding = origin.name.lower(), spec.encoding if spec else None
    if is_r_file(data):
        return r_grids(data, encoding)
    if kind := other_format(name, data):
        raise InputError.of(f"This is {kind}, which prereg does not read.", "Export or unpack the data as CSV.")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return workbook_grids(data)
    if data.startswith(b"PAR1") and b"\0" in data[-8:]:
        return [parquet_grid(data)]
    stata = data.startswith(b"<stata_dta>") or name.endswith(".dta")
    if stata or data.startswith((b"$FL2", b"$FL3")):
        return [statistics_grid(data, stata, encoding)]
    text, assumed = as_utf8(data, encoding)
    if _NOTHING.fullmatch(text):
        return []
    if name.endswith(JSON_ENDINGS) or (_JSON_START.match(text) and text.rstrip().endswith((b"}", b"]"))):
        return [json_grid(text, spec)]
    by_name = spec is None or any(isinstance(column.source, str) for column in spec.columns.values())
    grids = text_grids(text, in_bulk, by_name)
    return [replace(grid, encoding_assumed=True) for grid in grids] if assumed else grids


def _chosen(grids: Sequence[Grid], origin: Origin, spec: TableSpec) -> Sequence[Grid]:
    """The sheet or data frame that the plan names: by `sheet` or, for a table with no file of its own, by `files`."""
    titled = {grid.title: grid for grid in grids if grid.title}
    if titled and spec.sheet:
        if not (grids := [grid for title, grid in titled.items() if fold(title) == fold(spec.sheet)]):
            raise InputError.of(f"There is no sheet {spec.sheet}.", suggest(spec.sheet, titled))
    elif origin.lent_to:
        patterns = spec.file_patterns
        if not (grids := [titled[one] for one in titled if any(match_name(PurePath(one), each) for each in patterns)]):
            raise no_file_for(origin.lent_to, spec)
    return grids


def _with_optional(grids: Sequence[Grid], spec: TableSpec) -> tuple[Grid, Layout]:
    """The table is found by the columns that it must have, and then gives the optional ones that it does have."""
    required = {name: column for name, column in spec.columns.items() if not column.optional}
    if len(required) == len(spec.columns):
        return _fitting(grids, spec)
    grid, layout = _fitting(grids, spec.model_copy(update={"columns": required}))
    optional = {name: str(column.source) for name, column in spec.columns.items() if column.optional}
    present = {name: spec.columns[name] for name in found_in(layout.header, optional)}
    return grid, grid.locate(spec.model_copy(update={"columns": required | present})) if present else layout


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
        raise max(misfits, key=lambda misfit: misfit.closeness)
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
