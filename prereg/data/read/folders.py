"""All the files of one table. A file that can't be read alone may be explained by the others."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from prereg.data.read.formats import read_sheet
from prereg.data.read.ids import MOST_OPENING_ROWS
from prereg.data.read.layout import MisfitError, looks_like_data
from prereg.data.read.limits import check_size
from prereg.data.read.sheet import Sheet, as_cells
from prereg.data.read.sources import SIDE_ENDINGS, Origin
from prereg.data.read.template_rows import Recorded
from prereg.data.read.words import NO_NUMBER, fold, text_of
from prereg.errors import InputError
from prereg.plan.columns import ColumnSpec, FileName, TableSpec
from prereg.table import Mask

_FILES_COMPARED = 50
_ANY_COLUMN = ""  # No declared column has this name.


def read_sheets(
    spec: TableSpec, origins: Sequence[Origin], ids: Sequence[str], recorded: Recorded, on_file: Callable[[], None]
) -> list[Sheet]:
    """Goes on past a bad file, so that all of them are named at once. `ids` are the columns that identify a person."""
    batch_bytes, rows = sum(origin.size for origin in origins), 0
    found: dict[Origin, Sheet | InputError] = {}
    for origin in origins:
        try:
            sheet = found[origin] = read_sheet(origin, spec, batch_bytes, recorded)
            rows += len(sheet.rows)
        except InputError as error:
            found[origin] = error
        check_size(rows, len(spec.columns), origin.name)
        on_file()
    models = [one for one in found.values() if isinstance(one, Sheet) and len(one.rows) and one.layout.header]
    models = [sheet for sheet in models if not sheet.layout.header_in_doubt]
    for origin, one in found.items():
        if models and (isinstance(one, MisfitError) or (isinstance(one, Sheet) and one.layout.header_in_doubt)):
            found[origin] = _without_header(origin, spec, models, recorded) or one
        if models and found[origin] is one and isinstance(one, MisfitError):
            with suppress(InputError):
                found[origin] = _lacking_columns(origin, spec, one, models, ids) or one
    errors = [one.at(file=origin.name) for origin, one in found.items() if isinstance(one, InputError)]
    if errors:
        raise InputError(*(problem for error in errors for problem in error.problems))
    return [sheet for sheet in found.values() if isinstance(sheet, Sheet)]


def _without_header(origin: Origin, spec: TableSpec, models: Sequence[Sheet], recorded: Recorded) -> Sheet | None:
    """A file that starts with data has the columns of the others, if they all agree and it is as wide."""
    model = models[0].layout
    if model.inner or any((one.layout.positions, one.layout.width) != (model.positions, model.width) for one in models):
        return None
    moved = {name: spec.columns[name].model_copy(update={"source": at + 1}) for name, at in model.positions.items()}
    by_position = spec.model_copy(update={"columns": spec.columns | moved, "header_rows": 0})
    with suppress(InputError):
        sheet = read_sheet(origin, by_position, origin.size, recorded)
        rows = sheet.layout.first_rows
        if not rows or any(sheet.layout.header) or len(set(rows[0]) & set(model.header) - {""}) > 1:
            return None
        if sheet.layout.width == model.width and looks_like_data(rows, by_position, model.positions):
            note = "there is no header, so the other files' order of columns holds."
            return replace(sheet, notes=[*sheet.notes, note])
    return None


def _lacking_columns(
    origin: Origin, spec: TableSpec, misfit: MisfitError, models: Sequence[Sheet], ids: Sequence[str]
) -> Sheet | None:
    """Experiment software writes only the columns that a session got to.

    A file with a header that no other file has might hold a declared column under another name, and a file of several
    people is no session. Both stay refused.
    """
    header = [text for text in misfit.header if text]
    inside = {
        name for name, column in spec.columns.items() if not isinstance(column.source, FileName) and not column.optional
    }
    only_ids = inside - set(misfit.absent or inside) <= set(ids)
    if only_ids and origin.in_folder and origin.name.lower().endswith(SIDE_ENDINGS):
        return Sheet.empty(spec, origin.name, "passed over, as it has none of the declared columns.")
    if not header or not misfit.absent:
        return None
    present = {name: column for name, column in spec.columns.items() if name not in misfit.absent}
    anchor = ColumnSpec.model_validate({"type": "text", "from": header[0]})
    sheet = read_sheet(origin, spec.model_copy(update={"columns": {**present, _ANY_COLUMN: anchor}}), origin.size)
    variety = {name: _variety(sheet, name) for name in inside & present.keys()}
    known = {fold(text) for model in models for text in model.layout.header}
    strangers = sum(fold(text) not in known for text in header)
    has_id = any(variety.get(name) for name in ids)
    if strangers and not (only_ids and (has_id or strangers <= len(header) // 2)):
        return None
    rows, models = len(sheet.rows), models[:_FILES_COMPARED]
    if rows and (not ids or any(variety.get(name, 0) > 1 for name in ids)):
        return None
    usual = np.median([len(one.rows) / max([1, *(_variety(one, name) for name in ids)]) for one in models])
    is_short = 5 * rows < usual or (2 * rows < usual and max(variety.values(), default=0) <= 1)
    is_short = is_short and not _has_trials(sheet, set(misfit.absent) - set(ids), variety.keys() - ids, models)
    if is_short or (only_ids and not strangers and rows <= max(usual - 1, 1)):
        return sheet.set_aside(spec, "the session ended before the trials began")
    if strangers or only_ids or set(ids) & set(misfit.absent):
        return None
    return sheet.lacking(spec, misfit.absent)


def _variety(sheet: Sheet, name: str) -> int:
    return len({text_of(cell) for cell in as_cells(sheet.columns[name]).distinct} - {""})


def _filled(sheet: Sheet, name: str) -> Mask:
    cells = as_cells(sheet.columns[name])
    return np.array([text_of(cell) not in ("", *NO_NUMBER) for cell in cells.distinct], bool)[cells.codes]


def _has_trials(sheet: Sheet, absent: Collection[str], present: Collection[str], models: Sequence[Sheet]) -> bool:
    """Whether values change from row to row in a column that the other files fill only along with the absent ones."""
    for name in present if absent else ():
        if _variety(sheet, name) > MOST_OPENING_ROWS:
            alone = (_filled(one, name) & ~np.all([_filled(one, other) for other in absent], axis=0) for one in models)
            if not any(rows.any() for rows in alone):
                return True
    return False
