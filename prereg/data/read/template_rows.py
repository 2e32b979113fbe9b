"""Rows of a spreadsheet that were made ready for participants who have not come yet."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

import numpy as np

from prereg.data.read.layout import Layout, Row, is_numeral
from prereg.data.read.words import text_of
from prereg.plan.columns import ID_SEPARATOR, DataSpec, TableSpec
from prereg.table import Floats

_ROWS_COMPARED = 200
_USUALLY = 0.8
_NOTHING = re.compile(r"[0.,%]*|#[A-Z/0]+[!?]?|false", re.IGNORECASE)
"""What a formula shows of empty cells."""
_ZERO = re.compile(r"0[0.,%]*|false", re.IGNORECASE)


def template_rows(rows: Sequence[Row], layout: Layout, spec: TableSpec) -> tuple[set[int], set[int]]:
    """The places of the rows that hold only an id, labels that were assigned beforehand, and formulas of nothing; and
    of those that look the same, but whose 0 may be an answer.

    Such a row has no number but 0, and is blank where the others hold numbers. As a participant may score 0 and skip
    a question, it takes a row that is nearly all blank, or several at the foot of the sheet.
    """
    participant = spec.participant if isinstance(spec, DataSpec) else None
    own = layout.positions.get(participant or "")
    if participant and (own is None or _has_trials(rows, own)):
        return set(), set()
    columns = {place: name for name, place in layout.positions.items() if place != own}
    assigned = {at for at, name in columns.items() if _may_be_assigned(name, spec, layout.recorded.outcomes)}
    kinds = {at: spec.columns[name].kind for at, name in columns.items()}
    offsets = _offsets(rows, layout.width, {own, *assigned}) if own is not None else set()
    bare = {}
    for at in reversed(range(len(rows))):
        texts = [*map(text_of, rows[at]), *[""] * (layout.width - len(rows[at]))]
        if offsets:
            texts = ["0" if pair in offsets else pair[1] for pair in enumerate(texts)]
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
    answers = _answers({at: bare[at] for at in bare if blanks[at]}, foot, above, measures, kinds)
    found, doubtful = found - answers, found & answers
    if own is None:
        found -= set(range(layout.recorded.count))
    elif found:
        known = {part for label in layout.recorded.ids for part in (label, *label.split(ID_SEPARATOR))}
        found = {at for at in found if not known & {bare[at][own], bare[at][own].lstrip("0")}}
    return {at for at in found if any(values[at])}, doubtful


def _offsets(rows: Sequence[Row], width: int, known: Collection[int | None]) -> set[tuple[int, str]]:
    """The places and texts of the last row's numbers, if all are what a formula such as 6 - q1 gives for its blanks."""
    texts = [*map(text_of, rows[-1]), *[""] * (width - len(rows[-1]))]
    above = rows[: min(len(rows) - 1, _ROWS_COMPARED)]
    blank = [place for place, text in enumerate(texts) if not text]
    inputs = np.array([[_number(row, place) for place in blank] for row in above])
    found = set()
    for place, text in enumerate(texts):
        if blank and place not in known and (offset := _number(rows[-1], place)):
            if not _is_computed(np.array([_number(row, place) for row in above]) - offset, inputs):
                return set()
            found.add((place, text))
    return found


def _answers(
    bare: Mapping[int, Sequence[str]],
    foot: Collection[int],
    above: Sequence[Row],
    measures: Sequence[int],
    kinds: Mapping[int, str],
) -> set[int]:
    """The rows whose declared 0 nothing shows to be a formula's, as of someone who said no and was asked no more.

    At the foot of the sheet that takes more: a column of 0 and 1, or a row just like it among the others.
    """
    alike: dict[tuple[str, ...], list[int]] = {}
    for at, texts in bare.items():
        if any(_ZERO.fullmatch(texts[place]) for place in kinds) and not any(text[:1] == "#" for text in texts):
            shape = (text if _ZERO.fullmatch(text) else "x" * bool(text) for text in texts)
            alike.setdefault(tuple(shape), []).append(at)
    if not alike:
        return set()
    numbers = np.array([[_number(row, place) for place in measures] for row in above])
    found: set[int] = set()
    for pattern, places in alike.items():
        zeros = [column for column, place in enumerate(measures) if _ZERO.fullmatch(pattern[place])]
        inputs = numbers[:, [not pattern[place] for place in measures]]
        if any(_is_computed(numbers[:, column], inputs) for column in zeros):
            continue
        declared = [place for place in kinds if _ZERO.fullmatch(pattern[place])]
        is_binary = all({_number(row, place) for row in above} <= {0, 1} for place in declared)
        if is_binary or not set(places) <= set(foot) or len(places) == 1:
            found.update(places)
    return found


def _number(row: Row, place: int) -> float:
    """As a formula takes the cell: 0 unless it is a number."""
    text = text_of(row[place]) if place < len(row) else ""
    return float(text.replace(",", ".")) if is_numeral(text) else 0.0


def _is_computed(values: Floats, inputs: Floats) -> bool:
    """Whether a column is the sum of some neighbouring others or, given rows enough to tell, any weighted sum."""
    sums = np.cumsum(np.column_stack([np.zeros(len(values)), inputs]), axis=1)
    fits = [sums[:, start + 1 :] - sums[:, [start]] for start in range(min(inputs.shape[1], _ROWS_COMPARED))]
    if np.count_nonzero(values) > inputs.shape[1] + 1 and np.isfinite(sums).all() and np.isfinite(values).all():
        fits.append(inputs @ np.linalg.lstsq(inputs, values[:, None])[0])
    margin = 0.01 * np.abs(values).max()  # An export shows the result rounded.
    return margin > 0 and any((np.abs(fit - values[:, None]).max(axis=0) <= margin).any() for fit in fits)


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
