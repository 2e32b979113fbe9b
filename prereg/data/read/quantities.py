"""A batch's number columns. They are typed together, because one may show the decimal mark that another leaves open."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from prereg.data.read.convert import AS_MISSING, Field
from prereg.data.read.durations import read_duration
from prereg.data.read.limits import EXACT_INTEGERS
from prereg.data.read.numbers import NEITHER, plain_numbers, read_number
from prereg.data.read.words import NO_NUMBER
from prereg.table import Column, Floats, Ints, Mask

_MARKS = {"point": ".", "comma": ","}
_SETTLE = "Say which with the key decimal: point or comma."


def as_numbers(fields: Sequence[Field]) -> dict[str, Column]:
    """The number columns by name. Bad cells are refused through their batch."""
    values = _all_plain(fields) or _cell_by_cell(fields)
    return {field.name: _checked(field, column) for field, column in zip(fields, values, strict=True)}


def _all_plain(fields: Sequence[Field]) -> list[Floats] | None:
    """The short cut for large files: every column is read whole, under one mark that nothing puts in doubt."""
    if not fields or not len(fields[0].batch.file):
        return None
    declared = fields[0].batch.spec.decimal
    for mark in _MARKS[declared] if declared else ".,":
        found = []
        for field in fields:
            if not (plain := plain_numbers(field.batch.parts(field.name), NO_NUMBER | field.missing, mark)):
                break
            found.append(plain)
        else:
            for field, (_, words) in zip(fields, found, strict=True):
                for word in words - field.missing:
                    field.note_stand_in(word)
            return [values for values, _ in found]
    return None


class _Readings:
    """A column's distinct cells, read with a decimal point and with a decimal comma."""

    def __init__(self, field: Field) -> None:
        self.field, self.absent = field, field.declared_missing()
        cells = zip(field.distinct, field.texts, self.absent.tolist(), strict=True)
        pairs = [NEITHER if gone else read_number(cell, text) for cell, text, gone in cells]
        self.point, self.comma = np.array(pairs, np.float64).reshape(-1, 2).T
        self.unread = np.isnan(self.point) & np.isnan(self.comma) & ~self.absent
        if self.unread.any():
            self._read_durations()
        self.only_point = np.isnan(self.comma) & ~np.isnan(self.point)
        self.only_comma = np.isnan(self.point) & ~np.isnan(self.comma)

    def _read_durations(self) -> None:
        """Cells such as 0:12:31 give seconds. Beside plain numbers they are refused, as those may be minutes."""
        field, spelling = self.field, self.field.spec.format
        numbers = np.fmax(self.point, self.comma)
        has_plain = not spelling and (~np.isnan(numbers) & ~np.isin(numbers, [0, *field.missing_numbers])).any()
        durations = np.zeros(len(numbers), bool)
        for place in np.flatnonzero(self.unread).tolist():
            seconds = read_duration(field.distinct[place], field.texts[place], spelling)
            if seconds is not None and field.texts[place] not in field.missing:
                self.point[place] = self.comma[place] = seconds
                durations[place] = True
        self.unread &= ~durations
        if has_plain:
            mend = "Correct it. If the other numbers are seconds, say so with the key format: m:ss."
            field.refuse(durations, "is a length of time, though other rows hold plain numbers", mend)
        else:
            cause = "could be minutes and seconds, or hours and minutes"
            field.refuse(durations & np.isnan(self.point), cause, "Say which with the key format: m:ss or h:mm.")

    @cached_property
    def points(self) -> Ints:
        """For each file, how many cells prove a decimal point."""
        return self.field.batch.count_by_file(self.field.rows_of(self.only_point))

    @cached_property
    def commas(self) -> Ints:
        return self.field.batch.count_by_file(self.field.rows_of(self.only_comma))


def _cell_by_cell(fields: Sequence[Field]) -> list[Floats]:
    columns = [_Readings(field) for field in fields]
    for column in columns:
        field = column.field
        wrong = field.without_stand_ins(column.unread, NO_NUMBER)
        lists = wrong & np.array([text.startswith("[") for text in field.texts] if wrong.any() else False, bool)
        field.refuse(
            lists, "is a list of several values", "Use type: text, and take one with list_item in a derive step."
        )
        field.refuse(wrong & ~lists, "is not a number", AS_MISSING)
    points = np.sum([column.points for column in columns], axis=0) > 0
    commas = np.sum([column.commas for column in columns], axis=0) > 0
    return [_settled(column, points, commas) for column in columns]


def _settled(column: _Readings, file_points: Mask, file_commas: Mask) -> Floats:
    """The mark is the declared one, or else the one that the column shows in that file, or else the file's."""
    field, batch = column.field, column.field.batch
    if declared := batch.spec.decimal:
        against = column.only_comma if declared == "point" else column.only_point
        field.refuse(against, f"has no decimal {declared}", "Correct it, or remove the key decimal.")
        return field.values_of(column.point if declared == "point" else column.comma)

    own = column.points + column.commas > 0
    by_point = np.where(own, column.points >= column.commas, file_points & ~file_commas)[batch.file]
    by_comma = np.where(own, column.points < column.commas, file_commas & ~file_points)[batch.file]
    odd = (by_point & field.rows_of(column.only_comma)) | (by_comma & field.rows_of(column.only_point))
    batch.refuse(field.name, odd, "has another decimal mark than the rest of its column", "Use one mark throughout.")

    values = field.values_of(np.where(np.abs(column.comma) < np.abs(column.point), column.comma, column.point))
    values = np.where(
        by_point, field.values_of(column.point), np.where(by_comma, field.values_of(column.comma), values)
    )
    doubtful = field.rows_of(np.abs(column.point - column.comma) > 0) & ~by_point & ~by_comma
    if doubtful.any():
        unsafe = doubtful & ~_surely_fractions(column)
        batch.refuse(field.name, unsafe, "could have a decimal mark or one between thousands", _SETTLE)
    return values


def _surely_fractions(column: _Readings) -> Mask:
    """Rows where 1.234 or 1,234 is a little over 1, though nothing in its own file proves it."""
    field, batch = column.field, column.field.batch
    dotted = field.rows_of(np.abs(column.point) < np.abs(column.comma))
    if column.points.any() or column.commas.any():
        return np.where(dotted, not column.commas.any(), not column.points.any())
    # A point is the rule, unless the file is in a continental style or 987 stands next to 1.234.
    continental = np.array([sheet.delimiter == ";" for sheet in batch.sheets])[batch.file]
    size = np.abs(column.point)
    hundreds = ((column.point == column.comma) & (size >= 100) & ~np.isin(column.point, [*field.missing_numbers])).any()
    return np.asarray(dotted & ~continental & ~hundreds)


def _checked(field: Field, values: Floats) -> Column:
    spec, refuse = field.spec, field.batch.refuse
    values += 0.0  # Turns -0 into 0.
    for number in field.missing_numbers:
        values[values == number] = np.nan
    if spec.type == "integer":
        refuse(field.name, np.floor(values) < values, "is not a whole number", "Correct it, or use type: number.")
        refuse(field.name, np.abs(values) >= EXACT_INTEGERS, "has too many digits to hold", "Use type: text for ids.")
    if spec.min is not None:
        refuse(field.name, values < spec.min, f"is below the min of {spec.min:.15g}", AS_MISSING)
    if spec.max is not None:
        refuse(field.name, values > spec.max, f"is above the max of {spec.max:.15g}", AS_MISSING)
    return Column("number", values)
