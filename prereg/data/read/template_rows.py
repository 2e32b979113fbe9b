"""Rows of a spreadsheet that were made ready for participants who have not come yet."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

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


@dataclass(frozen=True)
class Recorded:
    """Whom a study has recorded. Their rows are never taken for a template, whatever rows come to stand around them."""

    ids: Collection[str] = ()
    count: int = 0
    """In a plan without ids, how many of the first rows."""
    outcomes: Collection[str] = ()
    """The categories that hold what a participant did. A row with a value in one is no template either."""


NOBODY_RECORDED = Recorded()


class Templates(NamedTuple):
    """Places among a sheet's rows."""

    sure: set[int]
    doubtful: set[int]
    """They look the same, but their 0 may be an answer."""


def template_rows(rows: Sequence[Row], layout: Layout, spec: TableSpec, recorded: Recorded) -> Templates:
    """The rows that hold only an id, labels that were assigned beforehand, and what formulas give for empty cells.

    Such a row has no number but 0, and is blank where the others hold numbers. As a participant may score 0 and skip
    a question, it takes a row that is nearly all blank, or several at the foot of the sheet.
    """
    participant = spec.participant if isinstance(spec, DataSpec) else None
    id_place = layout.positions.get(participant or "")
    if participant and (id_place is None or _has_trials(rows, id_place)):
        return Templates(set(), set())
    columns = {place: name for name, place in layout.positions.items() if place != id_place}
    assigned = {place for place, name in columns.items() if _may_be_assigned(name, spec, recorded.outcomes)}
    kinds = {place: spec.columns[name].kind for place, name in columns.items()}
    if not (bare := _bare_rows(rows, layout.width, id_place, kinds, assigned)):
        return Templates(set(), set())

    foot = list(takewhile(bare.__contains__, reversed(range(len(rows)))))
    above = rows[: min(len(rows) - len(foot), _ROWS_COMPARED)]
    measures = [place for place in range(layout.width) if above and place != id_place and _holds_numbers(above, place)]
    blanks = {at: sum(not texts[place] for place in measures) for at, texts in bare.items()}
    foot = list(takewhile(blanks.get, foot))
    found = {at for at in bare if blanks[at] >= max(3, 0.7 * len(measures))}
    has_formula = any(bare[at][place].startswith(("0", "#")) for at in foot for place in columns)
    if len(foot) >= (2 if has_formula and participant else 3):
        found.update(foot)

    doubtful = found & _answers({at: bare[at] for at in bare if blanks[at]}, foot, above, measures, kinds)
    if id_place is None:
        on_record = set(range(recorded.count))
    else:
        ids = {part for label in recorded.ids for part in (label, *label.split(ID_SEPARATOR))}
        on_record = {at for at in found if ids & {bare[at][id_place], bare[at][id_place].lstrip("0")}}
    # A row with an id alone stays, as that of someone who is known to be waiting.
    return Templates({at for at in found - doubtful - on_record if any(bare[at][place] for place in columns)}, doubtful)


def _bare_rows(
    rows: Sequence[Row], width: int, id_place: int | None, kinds: Mapping[int, str], assigned: Collection[int]
) -> dict[int, list[str]]:
    """The texts of each row that has a blank and no answer, by its place."""
    offsets = set() if id_place is None else _offsets(rows, width, {id_place, *assigned})
    bare = {}
    for at in reversed(range(len(rows))):
        texts = _texts(rows[at], width)
        if offsets:
            texts = ["0" if (place, text) in offsets else text for place, text in enumerate(texts)]
        if not all(texts) and _is_bare(texts, id_place, kinds, assigned):
            bare[at] = texts
        elif id_place is None:
            break  # Without ids the rows may be trials, and a miss looks much the same.
    return bare


def _texts(row: Row, width: int) -> list[str]:
    return [*map(text_of, row), *[""] * (width - len(row))]


def may_end_in_template(last_rows: Sequence[Sequence[str]], layout: Layout, spec: TableSpec) -> bool:
    """A quick look at a large file: whether its last rows are of different people, and the very last has a blank."""
    last = last_rows[-1]
    if not isinstance(spec, DataSpec) or all(last):
        return False
    if (id_place := layout.positions.get(spec.participant or "")) is None:
        return not spec.participant and 2 * sum(not _NOTHING.fullmatch(text) for text in last) <= len(last)
    ids = {"".join(row[id_place : id_place + 1]) for row in last_rows}
    return len(ids) == len(last_rows) or all(map(_NOTHING.fullmatch, last))


def _offsets(rows: Sequence[Row], width: int, known: Collection[int]) -> set[tuple[int, str]]:
    """The places and texts of the last row's numbers, if all are what a formula such as 6 - q1 gives for its blanks."""
    texts = _texts(rows[-1], width)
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


def _is_bare(texts: Sequence[str], id_place: int | None, kinds: Mapping[int, str], assigned: Collection[int]) -> bool:
    """Undeclared columns may hold words, and any column of text a running number."""
    ids = (texts[0], texts[id_place or 0])
    for place, text in enumerate(texts):
        is_value = place in kinds or text.lstrip("[-+.,")[:1].isdigit()
        is_value &= kinds.get(place, "text") != "text" or text not in ids
        if is_value and place != id_place and place not in assigned and not _NOTHING.fullmatch(text):
            return False
    return True


def _holds_numbers(rows: Sequence[Row], place: int) -> bool:
    return sum(place < len(row) and is_numeral(text_of(row[place])) for row in rows) >= _USUALLY * len(rows)


def _has_trials(rows: Sequence[Row], id_place: int) -> bool:
    ids = [row[id_place] for row in rows if row[id_place] not in ("", None)]
    return len(set(ids)) < len(ids) or len(ids) < 2
