"""From the sheets of a table to the table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prereg.data.read.batch import Batch
from prereg.data.read.convert import Field, as_dates, as_levels, as_text, refuse_lookalikes
from prereg.data.read.quantities import as_numbers
from prereg.data.read.repeats import refuse_repeats
from prereg.data.read.sheet import Sheet
from prereg.data.read.words import fold
from prereg.plan.columns import FileName, TableSpec
from prereg.table import Column, Floats, Ints, Mask, Table, starts_of
from prereg.words import listed, quoted


def assemble(spec: TableSpec, sheets: Sequence[Sheet], participant: str | None, notes: list[str]) -> Table:
    """Types the cells of these sheets and joins them into one table, or raises an error that lists the bad cells."""
    batch = Batch(spec, sheets, notes)
    fields = {name: Field(batch, name) for name in sorted(spec.columns)}
    typed = as_numbers([field for field in fields.values() if field.spec.kind == "number"])
    columns = {name: typed.get(name) or _typed(field) for name, field in fields.items()}

    headers = _repeated_headers(batch, fields) if batch.has_complaints else np.zeros(len(batch.file), bool)
    empty = _without_data(batch, columns, participant)
    kept = ~(headers | empty)
    if not kept.all():
        columns = {name: _taken(column, kept, spec.columns[name].levels) for name, column in columns.items()}
    for name, field in fields.items():
        if field.spec.type == "category" and not field.spec.levels:
            refuse_lookalikes(field, columns[name].levels)
    batch.raise_complaints(~headers)
    batch.note_skipped(headers, "the header again")
    batch.note_skipped(empty & ~headers, "no value in any declared column")
    notes += _remarks(batch)

    row = np.arange(np.count_nonzero(kept))
    table = Table(columns, _by_first_appearance(columns[participant].values) if participant else row, row, participant)
    refuse_repeats(table, batch.file if kept.all() else batch.file[kept], spec, [sheet.name for sheet in sheets])
    if participant and len(ids := columns[participant].levels) > len(set(map(str.casefold, ids))):
        notes.append("Some ids differ only in letter case. They count as different participants.")
    return table


def _typed(field: Field) -> Column:
    if field.spec.type == "datetime":
        return as_dates(field)
    return as_levels(field) if field.spec.type == "boolean" or field.spec.levels else as_text(field)


def _repeated_headers(batch: Batch, fields: Mapping[str, Field]) -> Mask:
    """Files that were pasted end to end keep their headers."""
    headed = [(field, fold(field.spec.source)) for field in fields.values() if isinstance(field.spec.source, str)]
    rows = np.full(len(batch.file), bool(headed))
    for field, header in headed:
        if rows.any():
            rows &= field.rows_of([len(text) <= 2 * len(header) and fold(text) == header for text in field.texts])
    return rows


def _without_data(batch: Batch, columns: Mapping[str, Column], participant: str | None) -> Mask:
    """Rows that are nobody's and hold nothing. One that holds data but no id is refused."""
    nobody = np.isnan(columns[participant].values) if participant else np.ones(len(batch.file), bool)
    empty = nobody.copy()
    for name, column in columns.items():
        if empty.any() and not isinstance(batch.spec.columns[name].source, FileName):
            empty &= np.isnan(column.values)
    if participant:
        mend = "Fill in the id, or take it from the file's name with from: {file_name: ...}."
        unexplained = nobody & ~empty & ~batch.refused(participant)
        batch.refuse(participant, unexplained, "gives no participant id, though the row holds data", mend)
    return empty


def _taken(column: Column, rows: Mask, listed: Sequence[str] | None) -> Column:
    """Levels that only the other rows had go with them."""
    column = column.take(rows)
    if listed or not column.is_labelled:
        return column
    present = ~np.isnan(column.values)
    used, places = np.unique(column.values[present], return_inverse=True)
    values = column.values.copy()
    values[present] = places
    return replace(column, values=values, levels=tuple(column.levels[int(place)] for place in used))


def _by_first_appearance(ids: Floats) -> Ints:
    """Looks only where the id changes, since a participant's rows mostly stand together."""
    starts = starts_of(ids)
    _, first, which = np.unique(ids[starts], return_index=True, return_inverse=True)
    return np.repeat(np.argsort(np.argsort(first))[which], np.diff(starts, append=len(ids)))


def _remarks(batch: Batch) -> list[str]:
    files_by_note: dict[str, list[str]] = {}
    for sheet in batch.sheets:
        for note in sheet.notes:
            files_by_note.setdefault(note, []).append(sheet.name)
    remarks = [f"{listed(files, most=5)}: {note}" for note, files in files_by_note.items()]
    if short := [f"row {row} of {sheet.name}" for sheet in batch.sheets for row in sheet.short_rows]:
        remarks.append(f"Cells past the end of a short row count as missing: {listed(short, most=4)}.")
    for word, names in sorted(batch.stand_ins.items()):
        remarks.append(f"Read {quoted(word)} as a missing value in {listed(sorted(names), most=5)}.")
    return remarks
