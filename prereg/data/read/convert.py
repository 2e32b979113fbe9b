"""What each cell means under its column's declared type. Cells of every format come through here."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import cached_property
from itertools import product
from zoneinfo import ZoneInfo

import numpy as np

from prereg.data.read.batch import Batch
from prereg.data.read.dates import read_date, seconds_of
from prereg.data.read.nested import only_item
from prereg.data.read.numbers import read_number
from prereg.data.read.words import NO_LEVEL, NO_NUMBER, Cell, Labelled, fold, text_of
from prereg.table import Column, Floats, Mask, positions_in
from prereg.words import listed, quoted

AS_MISSING = "Correct it, or list it under missing if it stands for no value."

_AS_LEVEL = "Add it to the levels if it is a real answer, or list it under missing if it is none. Correct a typo."
SET_ENCODING = "If accents look wrong, save the file as CSV UTF-8, or set the key encoding (mac_roman for a Mac's)."
_MISREADINGS = (("utf-8", "cp1252"), ("utf-8", "mac_roman"), ("mac_roman", "cp1252"))
_TRUE = ("true", "1", "yes", "t", "y", "wahr", "vrai", "waar", "verdadero", "vero")
_FALSE = ("false", "0", "no", "f", "n", "falsch", "faux", "onwaar", "falso")


class Field:
    """One declared column of a batch. Arrays here have an entry for each distinct cell, unless they say rows."""

    def __init__(self, batch: Batch, name: str) -> None:
        self.batch, self.name, self.spec = batch, name, batch.spec.columns[name]
        self.missing = frozenset(map(text_of, (*batch.spec.missing, *(self.spec.missing or ()))))
        self.missing_numbers = {number for word in self.missing for number in _as_numbers(word)[:1]}

    @cached_property
    def distinct(self) -> Sequence[Cell]:
        """The different cells that the column holds. Where it expects one value, a list of one gives that value."""
        distinct = self.batch.cells(self.name).distinct
        if self.spec.kind == "text" or (self.spec.kind == "category" and not self.spec.levels):
            return distinct
        words = {*(self.spec.levels or ()), *(self.spec.codes or {}).values(), *self.missing}
        return [cell if cell in words else only_item(cell) for cell in distinct]

    @cached_property
    def texts(self) -> list[str]:
        """Each distinct cell as text."""
        return [text_of(cell) for cell in self.distinct]

    def rows_of(self, chosen: Sequence[bool] | Mask) -> Mask:
        """The rows that hold one of the chosen distinct cells."""
        return np.asarray(chosen, bool)[self.batch.cells(self.name).codes]

    def values_of(self, values: Sequence[float] | Floats) -> Floats:
        """Each row's value, from a value for each distinct cell."""
        return np.asarray(values, np.float64)[self.batch.cells(self.name).codes]

    def refuse(self, chosen: Mask, cause: str, mend: str) -> None:
        """Refuses every row that holds one of the chosen distinct cells."""
        if chosen.any():
            self.batch.refuse(self.name, self.rows_of(chosen), cause, mend)

    def declared_missing(self) -> Mask:
        """Which distinct cells are empty, or listed under `missing`."""
        words = {"", *self.missing}
        return np.array([text in words for text in self.texts], bool)

    def without_stand_ins(self, unread: Mask, stand_ins: frozenset[str]) -> Mask:
        """The unread cells that are truly wrong: not a missing word in another spelling, nor a program's own."""
        wrong, folded = unread.copy(), set(map(fold, self.missing))
        for place in np.flatnonzero(unread):
            text = self.texts[place]
            if fold(text) in folded or not self.missing_numbers.isdisjoint(_as_numbers(text)):
                wrong[place] = False
            elif text in stand_ins:
                wrong[place] = False
                self.note_stand_in(text)
        return wrong

    def note_stand_in(self, word: str) -> None:
        """Remembers that a program's word for no value, such as NA, was met in this column."""
        self.batch.stand_ins.setdefault(word, set()).add(self.name)


def _as_numbers(word: str) -> list[float]:
    """The values that a word could spell."""
    return list(dict.fromkeys(number for number in read_number(word, word) if not math.isnan(number)))


def as_text(field: Field) -> Column:
    """Text, and a category whose levels the plan leaves open."""
    labelled = field.spec.type == "category"
    absent = field.declared_missing()
    for word in (NO_LEVEL if labelled else {"null"}) & set(field.texts) - field.missing:
        absent |= [text == word for text in field.texts]
        field.note_stand_in(word)
    labels = [
        None if gone else text_of(cell.label) if labelled and isinstance(cell, Labelled) else text
        for cell, text, gone in zip(field.distinct, field.texts, absent, strict=True)
    ]
    levels = sorted({label for label in labels if label is not None})
    return Column(field.spec.kind, field.values_of(positions_in(levels, labels)), tuple(levels))


def refuse_lookalikes(field: Field, levels: Sequence[str]) -> None:
    """Smile and smile would count as two groups, as would männlich and mÃ¤nnlich."""
    first: dict[str, str] = {}
    for level in levels:
        if (other := first.setdefault(fold(level), level)) != level:
            cause = f"differs from {quoted(other)} only in case, spacing or quotation marks"
            mend = "List the levels to merge such spellings, or use type: text to keep them apart."
            field.refuse(np.array([text == level for text in field.texts]), cause, mend)
    accented = {level for level in levels if not level.isascii()}
    for level, (written, read) in product(sorted(accented), _MISREADINGS):
        garbled = level.encode(written, "replace").decode(read, "replace")
        if garbled != level and garbled in accented:
            cause, mend = f"is {quoted(level)} with garbled accents", "Correct it, and save the file as CSV UTF-8."
            field.refuse(np.array([text == garbled for text in field.texts]), cause, mend)


class _Lookup:
    """Finds a word as it is, then without case and spacing, then as a number; never where that fits two levels."""

    def __init__(self, words: Mapping[str, int]) -> None:
        self.exact = {text_of(word): level for word, level in words.items()}
        self._loose: dict[str | float, int | None] = {}
        for word, level in words.items():
            for key in self._keys(word):
                self._loose[key] = level if self._loose.get(key, level) == level else None

    @staticmethod
    def _keys(text: str) -> list[str | float]:
        numbers = _as_numbers(text)
        return [fold(text), *(numbers if len(numbers) == 1 else ())]

    def find(self, text: str) -> int | None:
        if text in self.exact:
            return self.exact[text]
        return next((self._loose[key] for key in self._keys(text) if key in self._loose), None)


def as_levels(field: Field) -> Column:
    """A category with listed levels, or a boolean. Where the plan gives codes, the levels' names are read too."""
    codes, levels = field.spec.codes or {}, field.spec.levels or ("false", "true")
    boolean = field.spec.type == "boolean"
    named = {level: place for place, level in enumerate(levels)}
    if boolean:
        named = dict.fromkeys(_TRUE, 1) | dict.fromkeys(_FALSE, 0)
    coded = {codes[level]: place for place, level in enumerate(levels) if level in codes}
    usable = {word: place for word, place in named.items() if levels[place] not in codes or not _as_numbers(word)}
    lookup = _Lookup({word: place for word, place in usable.items() if word not in coded} | coded)

    absent = field.declared_missing() & np.array([text not in lookup.exact for text in field.texts], bool)
    values, clashes = np.full(len(absent), np.nan), np.zeros(len(absent), bool)
    for place in np.flatnonzero(~absent).tolist():
        cell = field.distinct[place]
        words = [field.texts[place], *([text_of(cell.label)] if isinstance(cell, Labelled) else [])]
        found = {level for level in map(lookup.find, words) if level is not None}
        values[place], clashes[place] = next(iter(found), np.nan), len(found) > 1
    field.refuse(clashes, "means one level by its code and another by its label", "Make codes agree with the labels.")
    wrong = field.without_stand_ins(np.isnan(values) & ~absent, NO_NUMBER if boolean else NO_LEVEL)
    expected = [f"{codes[level]} ({level})" if level in codes else level for level in levels]
    cause = "is not true or false" if boolean and not codes else f"is not one of {listed(expected, 'or', most=9)}"
    accented = wrong & np.array([not text.isascii() for text in field.texts], bool)
    mend = AS_MISSING if boolean else _AS_LEVEL
    field.refuse(accented, cause, f"{mend} {SET_ENCODING}")
    field.refuse(wrong & ~accented, cause, mend)
    return Column(field.spec.kind, field.values_of(values), () if boolean else levels)


def as_dates(field: Field) -> Column:
    """Each file must show for itself whether days come first, since labs differ."""
    batch, absent = field.batch, field.declared_missing()
    readings = [
        (None, None) if gone else read_date(cell, text, field.spec.format)
        for cell, text, gone in zip(field.distinct, field.texts, absent, strict=True)
    ]
    zone = ZoneInfo(batch.spec.timezone) if batch.spec.timezone else UTC
    day_first = np.array([seconds_of(first, zone) for first, _ in readings], np.float64)
    month_first = np.array([seconds_of(second, zone) for _, second in readings], np.float64)
    values = field.values_of(np.fmin(day_first, month_first))
    unread = np.isnan(day_first) & np.isnan(month_first)
    mend = "Write it like 2026-03-24 14:05, or give its spelling with the key format."
    field.refuse(field.without_stand_ins(unread & ~absent, NO_NUMBER), "is not a date", mend)

    if (doubtful := field.rows_of(np.abs(day_first - month_first) > 0)).any():
        days = batch.count_by_file(field.rows_of(np.isnan(month_first) & ~unread))[batch.file] > 0
        months = batch.count_by_file(field.rows_of(np.isnan(day_first) & ~unread))[batch.file] > 0
        settled = np.where(days, field.values_of(day_first), field.values_of(month_first))
        values = np.where(doubtful, settled, values)
        mend = 'Say which with the key format, as in format: "%d/%m/%Y" or format: "%m/%d/%Y".'
        batch.refuse(field.name, doubtful & (days == months), "could start with the day or with the month", mend)

    zoned = np.array([any(moment and moment.tzinfo for moment in pair) for pair in readings], bool)
    if zoned.any() and not batch.spec.timezone:
        field.refuse(~zoned & ~unread, "states no time zone, though other rows do", "Name it with the key timezone.")
    return Column("datetime", values, zoned=bool(batch.spec.timezone or zoned.any()))
