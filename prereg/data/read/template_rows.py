"""Rows of a spreadsheet that were made ready for participants who have not come yet."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from prereg.data.read.layout import Layout, Row, is_numeral
from prereg.data.read.words import text_of
from prereg.plan.columns import ID_SEPARATOR, DataSpec, TableSpec

_ROWS_COMPARED = 200
_USUALLY = 0.8
_NOTHING = re.compile(r"[0.,%]*|#[A-Z/0]+[!?]?|false", re.IGNORECASE)
"""What a formula shows of empty cells."""


def template_rows(rows: Sequence[Row], layout: Layout, spec: TableSpec) -> set[int]:
    """The places of the rows that hold only an id, labels that were assigned beforehand, and formulas of nothing.

    Such a row has no number but 0, and is blank where the others hold numbers. As a participant may score 0 and skip
    a question, it takes a row that is nearly all blank, or several at the foot of the sheet.
    """
    participant = spec.participant if isinstance(spec, DataSpec) else None
    own = layout.positions.get(participant or "")
    if participant and (own is None or _has_trials(rows, own)):
        return set()
    columns = {place: name for name, place in layout.positions.items() if place != own}
    assigned = {at for at, name in columns.items() if _may_be_assigned(name, spec, layout.recorded.outcomes)}
    kinds = {at: spec.columns[name].kind for at, name in columns.items()}
    bare = {}
    for at in reversed(range(len(rows))):
        texts = [*map(text_of, rows[at]), *[""] * (layout.width - len(rows[at]))]
        if not all(texts) and _is_bare(texts, own, kinds, assigned):
            bare[at] = texts
        elif own is None:
            break  # Without ids the rows may be trials, and a miss looks much the same.
    foot = list(takewhile(bare.__contains__, reversed(range(len(rows)))))
    above = rows[: min(len(rows) - len(foot), _ROWS_COMPARED)] if bare else []
    measures = [place for place in range(layout.width) if above and place != own and _holds_numbers(above, place)]
    blanks = {at: sum(not texts[place] for place in measures) for at, texts in bare.items()}
    # A row with an id alone is known to be waiting, and stays.
    values = {at: [bare[at][place] for place in columns] for at in bare}
    foot = list(takewhile(blanks.get, foot))
    has_formula = any(text.startswith(("0", "#")) for at in foot for text in values[at])
    found = {at for at in bare if blanks[at] >= max(3, 0.7 * len(measures))}
    found |= set(foot) if len(foot) >= (2 if has_formula and own is not None else 3) else set()
    if own is None:
        found -= set(range(layout.recorded.count))
    elif found:
        known = {part for label in layout.recorded.ids for part in (label, *label.split(ID_SEPARATOR))}
        found = {at for at in found if not known & {bare[at][own], bare[at][own].lstrip("0")}}
    return {at for at in found if any(values[at])}


def _may_be_assigned(name: str, spec: TableSpec, outcomes: Collection[str]) -> bool:
    is_part_of_id = isinstance(spec, DataSpec) and name in spec.participant_columns
    return is_part_of_id or (spec.columns[name].kind == "category" and name not in outcomes)


def _is_bare(texts: Sequence[str], own: int | None, kinds: Mapping[int, str], assigned: Collection[int]) -> bool:
    """Undeclared columns may hold words, and any column of text a running number."""
    ids = (texts[0], texts[own or 0])
    for place, text in enumerate(texts):
        is_value = place in kinds or text.lstrip("[-+.,")[:1].isdigit()
        is_value &= kinds.get(place, "text") != "text" or text not in ids
        if is_value and place != own and place not in assigned and not _NOTHING.fullmatch(text):
            return False
    return True


def _holds_numbers(rows: Sequence[Row], place: int) -> bool:
    return sum(place < len(row) and is_numeral(text_of(row[place])) for row in rows) >= _USUALLY * len(rows)


def _has_trials(rows: Sequence[Row], own: int) -> bool:
    ids = [row[own] for row in rows if row[own] not in ("", None)]
    return len(set(ids)) < len(ids) or len(ids) < 2
