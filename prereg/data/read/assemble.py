"""From the sheets of a table to the table."""

from collections.abc import Mapping, Sequence

import numpy as np

from prereg.data.read.account import FileAccount
from prereg.data.read.batch import Batch
from prereg.data.read.convert import SET_ENCODING, Field, as_dates, as_levels, as_text, refuse_lookalikes
from prereg.data.read.ids import (
    filled_in,
    ids_in_two_cases,
    joined,
    quit_early,
    refuse_equal_fractions,
    refuse_rounded,
    shared_ids,
    without_stand_ins,
)
from prereg.data.read.quantities import as_numbers
from prereg.data.read.repeats import refuse_repeats
from prereg.data.read.sheet import Sheet
from prereg.data.read.summary_rows import means_of_the_rest
from prereg.data.read.words import fold
from prereg.plan.columns import DataSpec, FileName, TableSpec
from prereg.table import Column, Floats, Ints, Mask, Table, starts_of
from prereg.words import listed, quoted


def assemble(
    data: DataSpec, spec: TableSpec, sheets: Sequence[Sheet], notes: list[str]
) -> tuple[Table, list[FileAccount]]:
    """Types the cells of a table's sheets and joins them, or raises an error that lists the bad cells."""
    batch = Batch(spec, sheets, notes)
    fields = {name: Field(batch, name) for name in sorted(spec.columns)}
    typed = as_numbers([field for field in fields.values() if field.spec.kind == "number"])
    columns = {name: typed.get(name) or _typed(field) for name, field in fields.items()}
    ids = data.participant_columns if data.participant in spec.columns else ()
    participant = data.participant if spec is data else None
    if ids and data.participant:
        own = fields[data.participant]
        refuse_rounded(own, columns[own.name])
        refuse_equal_fractions(own, columns[own.name])
        columns[own.name] = without_stand_ins(own, columns[own.name])

    for name, column in typed.items() if spec is data else ():
        means = means_of_the_rest(column.values, batch.file)
        batch.refuse(name, means, "is the mean of the values above it", "Delete any rows of means and totals.")
    headers = _repeated_headers(batch, fields)
    batch.pass_over(headers, "the header again")
    kept = _with_data(batch, columns, ids, headers, needs_ids=spec is data)
    if not kept.all():
        columns = {name: _taken(column, kept, spec.columns[name].levels) for name, column in columns.items()}
    for name, field in fields.items():
        if field.spec.type == "category" and not field.spec.levels:
            refuse_lookalikes(field, columns[name].levels)
    batch.raise_complaints(~headers)
    accounts = batch.accounts()
    notes += _remarks(batch) + _on_encoding(batch, fields)
    if len(ids) > 1 and data.participant:
        columns[data.participant] = joined(columns, ids)

    row = np.arange(np.count_nonzero(kept))
    table = Table(columns, _by_first_appearance(columns[participant].values) if participant else row, row, participant)
    file, names = batch.file if kept.all() else batch.file[kept], [sheet.name for sheet in sheets]
    refuse_repeats(table, file, spec, names)
    if participant:
        notes += ids_in_two_cases(columns[participant])
    if participant and len(sheets) > 1:
        notes += shared_ids(table, file, names)
    return table, accounts


def _typed(field: Field) -> Column:
    if field.spec.type == "datetime":
        return as_dates(field)
    return as_levels(field) if field.spec.type == "boolean" or field.spec.levels else as_text(field)


def _repeated_headers(batch: Batch, fields: Mapping[str, Field]) -> Mask:
    """Files that were pasted end to end keep their headers."""
    required = [field for field in fields.values() if not field.spec.optional]
    headed = [(field, fold(field.spec.source)) for field in required if isinstance(field.spec.source, str)]
    # Only columns of free text take a header without complaint. Of a single one, it may as well be a value.
    all_text = len(headed) > 1 and all(field.spec.kind != "number" for field, _ in headed)
    rows = np.full(len(batch.file), bool(headed) and (batch.has_complaints or all_text))
    for field, header in headed:
        if rows.any():
            rows &= field.rows_of([len(text) <= 2 * len(header) and fold(text) == header for text in field.texts])
    return rows


def _with_data(batch: Batch, columns: dict[str, Column], ids: Sequence[str], headers: Mask, *, needs_ids: bool) -> Mask:
    """Passes over the rows that are nobody's and hold nothing, and fills in `columns` the ids that a file implies."""
    kept = ~headers
    if ids and needs_ids and not any(np.isnan(columns[name].values).any() for name in ids):
        return kept
    inside = [name for name in columns if not isinstance(batch.spec.columns[name].source, FileName)]
    holds_data = np.zeros(len(kept), bool)
    for name in inside:
        if not holds_data.all():
            holds_data |= ~np.isnan(columns[name].values)
    # A further table in a single file is a list, whose rows need not be one person's even if it names only one.
    for name in ids if needs_ids or len(batch.sheets) > 1 else ():
        if (np.isnan(columns[name].values) & kept & holds_data).any():
            block = batch.block + np.cumsum(headers)  # JATOS also pastes CSV files end to end.
            if needs_ids:
                others = [columns[other] for other in inside if other not in ids]
                early = kept & quit_early(columns[name], block, kept, others)
                batch.pass_over(early, "the session ended early, before any row gave an id")
                kept = kept & ~early
            columns[name] = filled_in(columns[name], block, kept, holds_data)
            columns[name] = filled_in(columns[name], batch.file, kept, holds_data)
    nobody = np.any([np.isnan(columns[name].values) for name in ids], axis=0) if ids and needs_ids else kept
    empty = kept & nobody & ~holds_data
    batch.pass_over(empty, "no value in any declared column")
    for name in ids if needs_ids else ():
        mend = "Fill in the id, or take it from the file's name with from: {file_name: ...}."
        unexplained = np.isnan(columns[name].values) & kept & holds_data & ~batch.refused(name)
        batch.refuse(name, unexplained, "gives no participant id, though the row holds data", mend)
    return kept & ~empty


def _taken(column: Column, rows: Mask, declared_levels: Sequence[str] | None) -> Column:
    """Levels that only the other rows had go with them."""
    column = column.take(rows)
    return column.with_levels(column.used_levels) if column.is_labelled and not declared_levels else column


def _by_first_appearance(ids: Floats) -> Ints:
    """Looks only where the id changes, since a participant's rows mostly stand together."""
    starts = starts_of(ids)
    _, first, which = np.unique(ids[starts], return_index=True, return_inverse=True)
    return np.repeat(np.argsort(np.argsort(first))[which], np.diff(starts, append=len(ids)))


def _on_encoding(batch: Batch, fields: Mapping[str, Field]) -> list[str]:
    """Listed levels show that accents were read rightly. For other text, only the user can tell."""
    assumed = np.array([sheet.encoding_assumed for sheet in batch.sheets])
    for field in fields.values() if assumed.any() else ():
        if field.spec.kind in ("text", "category") and not field.spec.levels:
            rows = field.rows_of([not text.isascii() for text in field.texts]) & assumed[batch.file]
            if rows.any():
                file, text = batch.sheets[batch.file[rows.argmax()]].name, batch.text(field.name, int(rows.argmax()))
                return [f"{file} was read as Windows-1252 text. Check the spelling of {quoted(text)}. {SET_ENCODING}"]
    return []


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
