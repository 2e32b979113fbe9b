"""Showing what a run would change, and asking first."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from prereg.errors import Action, InputError, Problem
from prereg.record.derive.changed_cells import changed_cells
from prereg.record.format.entries import Run
from prereg.record.format.ledger import sha256
from prereg.record.format.record import Record
from prereg.record.format.rows import distinct, without
from prereg.record.results import ChangePreview, DataChange
from prereg.words import listed

_CELLS_SAID = 8


class ConsentNeededError(InputError):
    """A run would drop or alter recorded data. `preview` says how, and its `token` consents to just that."""

    preview: ChangePreview


def preview_of(draft: Record, entry: Run, unrecognised: int, withdrawn: str) -> ChangePreview:
    """What the last entry of `draft` would record. `withdrawn` names the file that recognises erased people."""
    at, unit = len(draft), draft.in_force.unit
    changed = distinct(draft.people(entry.changed))
    dropped = len(without(changed, draft.log(None).people(at, changed)))
    altered, arriving = len(changed) - dropped, len(draft.people(entry.arrived))
    said = []
    if dropped:
        said.append(f"These data lack {unit.counted(dropped)} already on record. A run needs all data, old and new.")
    if altered:
        said.append(f"These data differ from those on record for {unit.counted(altered)}.")
    if entry.changed_tables:
        said.append(f"Rows of the table {listed(entry.changed_tables)} differ from those on record.")
    if unrecognised:
        said.append(
            f"The record has erased {unit.counted(unrecognised)} whom it can't tell from new ones without the file "
            f"{withdrawn}. Get that file from whoever erased them, or make sure that these data no longer hold them."
        )
    cells = changed_cells(draft, at, entry) if entry.changes_data else None
    if cells and cells.shown and all(map(_is_shortened, cells.shown)):
        said.append("Values have only lost their last digits, as when Excel saves a file. Supply the original files.")
    preview = ChangePreview(
        needs_consent=bool(said),
        sentences=(*said, f"{unit.counted(arriving)} would arrive."),
        dropped=dropped,
        altered=altered,
        arriving=arriving,
        pending=len(draft.pending(at)),
        tables=entry.changed_tables,
        unrecognised=unrecognised,
        cells=tuple(cells.shown) if cells else (),
        cell_count=cells.count if cells else 0,
    )
    what = preview.model_dump_json() + entry.changed
    return preview.model_copy(update={"token": sha256(what.encode())})


def _is_shortened(change: DataChange) -> bool:
    """Whether a long number was rounded, or a time has lost its seconds."""
    before, after = change.before or "", change.after or ""
    if change.what == "cell" and re.fullmatch(r"[-\d]+ \d\d:\d\d:00( UTC)?", after):
        return before.rpartition(":")[0] == after.rpartition(":")[0]
    with suppress(ValueError):
        return len(before) > len(after) and "." in before and math.isclose(float(before), float(after), rel_tol=1e-6)
    return False


def require_consent(preview: ChangePreview, accept_changes: bool | str) -> None:
    """Raises unless nothing needs consent, or `accept_changes` is true or is the preview's token.

    Only the token accepts the risk of recording someone who was erased, since a script may always say true.
    """
    accepted = accept_changes == preview.token or (accept_changes is True and not preview.unrecognised)
    if accepted or not preview.needs_consent:
        return
    cause = " ".join(preview.sentences[:-1])
    if accept_changes and isinstance(accept_changes, str):
        cause = f"The data are not those that you accepted. {cause}"
    if preview.unrecognised:
        first = Problem(cause, "Nothing was recorded. To go on without the file, confirm in a terminal or the browser.")
    else:
        mend = (
            "Nothing was recorded. Check that these are the right files; if the last run had the wrong ones, undo it. "
            "Otherwise accept the changes, which stay on record as a deviation."
        )
        if preview.cells and all(one.what == "row_added" and one.table is None for one in preview.cells):
            mend += " To have people count only once they have finished, set complete_when or complete_after_days."
        first = Problem(cause, mend, action=Action(option="accept_changes"))
    error = ConsentNeededError(first, *map(Problem, _first_changes(preview)))
    error.preview = preview
    raise error


def _first_changes(preview: ChangePreview) -> Iterator[str]:
    yield from map(_in_words, preview.cells[:_CELLS_SAID])
    if preview.cell_count > _CELLS_SAID:
        yield f"... and {preview.cell_count - _CELLS_SAID:,} more changes."


def _in_words(change: DataChange) -> str:
    whole = change.what.startswith("participant")
    places = (change.table and f"table {change.table}", change.participant, not whole and f"row {change.row}")
    where = ", ".join(place for place in places if isinstance(place, str))
    if change.what == "cell":
        return f"{where}: {change.column} was {change.before or 'empty'}, and would be {change.after or 'empty'}."
    return f"{where} would be {change.what.partition('_')[2]}."
