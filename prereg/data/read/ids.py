"""Whose each row is: ids that only some rows give, ids made of several columns, and ids that were rounded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prereg.data.read.convert import Field
from prereg.data.read.words import NO_LEVEL, SINGLE_PRECISION_LIMIT, Cell, Rounded
from prereg.plan.columns import ID_SEPARATOR
from prereg.table import Column, Floats, Ints, Mask, Table, positions_in, starts_of
from prereg.words import counted, listed

_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+(\d\d)")
_LEAST_ROUNDED_EXPONENT = 8  # R writes the id 100000 as 1e+05, and loses nothing.
_INITIALS = re.compile(r"[^\W\d_]{2,3}")
_TELLING_ZEROS = 6
MOST_OPENING_ROWS = 2
"""So many rows that look like trials may yet be a consent form and instructions."""
_SPREADSHEET_LIMIT = 1e15  # Excel keeps 15 digits.


def refuse_rounded(field: Field, ids: Column) -> None:
    """A spreadsheet saves the id 114521000317 as 1.14521E+11, which its neighbours then share."""
    if not ids.is_labelled and not (np.abs(ids.values) >= SINGLE_PRECISION_LIMIT).any():
        return
    rounded = [_lacks_digits(cell, text) for cell, text in zip(field.distinct, field.texts, strict=True)]
    # Saved once more, they are written out with zeros: after the 6 digits that were shown, or the 15 that were kept.
    for length, kept in ((12, 6), (16, 15)):
        tails = {text: text[kept:] for text in field.texts if len(text) >= length and text.isdecimal()}
        if len(tails) > 1 and len(zeros := "".join(tails.values())) >= _TELLING_ZEROS and not zeros.strip("0"):
            rounded = [one or text in tails for one, text in zip(rounded, field.texts, strict=True)]
    mend = "Supply the file as the software wrote it, before the ids were stored as numbers."
    field.refuse(np.array(rounded, bool), "is an id that has lost its last digits, so people may share it", mend)


def _lacks_digits(cell: Cell, text: str) -> bool:
    if isinstance(cell, float):
        return isinstance(cell, Rounded) or abs(cell) >= _SPREADSHEET_LIMIT
    found = _SCIENTIFIC.fullmatch(text)
    return bool(found and int(found[2]) >= max(_LEAST_ROUNDED_EXPONENT, len(found[1] or "") + 1))


def refuse_equal_fractions(field: Field, ids: Column) -> None:
    """Lab 1's first and tenth participants, 1.1 and 1.10, are one number."""
    if ids.is_labelled or not (np.floor(ids.values) < ids.values).any():
        return
    numbers = np.full(len(field.texts), np.nan)
    numbers[field.batch.cells(field.name).codes] = ids.values
    lengths: dict[float, int] = {}
    pairs = zip(numbers.tolist(), map(len, field.texts), strict=True)
    clashes = [number % 1 > 0 and lengths.setdefault(number, length) != length for number, length in pairs]
    field.refuse(np.array(clashes, bool), "is the same number as an id that is spelled otherwise", "Use type: text.")


def without_stand_ins(field: Field, ids: Column) -> Column:
    """R's NA and JavaScript's undefined are no ids: all who lack one would become one person. NA may be initials."""
    if field.spec.type != "text" or NO_LEVEL.isdisjoint(ids.levels):
        return ids
    levels = [level for level in ids.levels if level not in NO_LEVEL]
    if 2 * sum(map(bool, map(_INITIALS.fullmatch, levels))) >= len(levels):
        levels = [level for level in ids.levels if level not in NO_LEVEL or _INITIALS.fullmatch(level)]
    for word in set(ids.levels).difference(levels):
        field.note_stand_in(word)
    return ids.with_levels(levels)


def filled_in(ids: Column, unit: Ints, kept: Mask, holds_data: Mask) -> Column:
    """Where a unit (a file, or a line of a JATOS export) holds one id, its rows without an id are that person's."""
    lacking = np.isnan(ids.values) & kept
    needed = np.bincount(unit[lacking & holds_data], minlength=unit[-1] + 1) > 0
    only = _only_value(np.where(kept, ids.values, np.nan), unit)
    return replace(ids, values=np.where(lacking & needed[unit], only[unit], ids.values))


def _only_value(values: Floats, unit: Ints) -> Floats:
    """For each unit, the one value that it holds; NaN if it holds none or several."""
    lowest, highest = np.full((2, unit[-1] + 1), np.nan)
    np.fmin.at(lowest, unit, values)
    np.fmax.at(highest, unit, values)
    return np.where(lowest == highest, lowest, np.nan)


def quit_early(given: Column, block: Ints, kept: Mask, others: Sequence[Column]) -> Mask:
    """The rows of a file or a line that ends before any row gives an id, where each of the rest is one person's.

    It must be far shorter than those, and have no column that they lack, as a questionnaire would. Where they all give
    the id from their first row, one with whole trials is someone whose id was left blank.
    """
    values = np.where(kept, given.values, np.nan)
    nobody, sizes = np.isnan(values), np.bincount(block)
    named = np.bincount(block[~nobody], minlength=len(sizes)) > 0
    if not named.any() or np.isnan(_only_value(values, block)[named]).any():
        return np.zeros(len(block), bool)
    short = ~named & (2 * sizes < np.median(sizes[named]))
    whole = kept.copy()
    for column in others:
        present = ~np.isnan(column.values) & kept
        if present[named[block]].any():
            whole &= present
        else:
            short[block[present]] = False
    firsts = np.flatnonzero(kept)[starts_of(block[kept])]
    if not (nobody & named[block])[firsts].any():
        short[np.bincount(block[whole], minlength=len(sizes)) > MOST_OPENING_ROWS] = False
    return np.asarray(short[block])


def joined(columns: Mapping[str, Column], names: Sequence[str]) -> Column:
    """One text such as `Leiden/7` for each combination of these columns. It is missing where any of them is."""
    codes, labels = np.zeros(len(columns[names[0]].values), np.intp), [""]
    for name in names:
        column = columns[name]
        values, places = np.unique(column.values, return_inverse=True)
        pairs, codes = np.unique(codes * len(values) + places, return_inverse=True)
        parts = ["" if np.isnan(one) else _part(column, one) for one in values.tolist()]
        labels = [f"{labels[pair // len(values)]}{ID_SEPARATOR}{parts[pair % len(values)]}" for pair in pairs.tolist()]
    present = ~np.any([np.isnan(columns[name].values) for name in names], axis=0)
    levels = sorted({labels[code][1:] for code in np.unique(codes[present]).tolist()})
    values = positions_in(levels, (label[1:] for label in labels))[codes]
    return Column("text", np.where(present, values, np.nan), tuple(levels))


def _part(column: Column, value: float) -> str:
    """Escaped as in a web address, so that a/b with c is not a with b/c."""
    text = column.levels[int(value)] if column.is_labelled else repr(value).removesuffix(".0")
    return text.replace("%", "%25").replace(ID_SEPARATOR, "%2F")


def ids_in_two_cases(ids: Column) -> list[str]:
    """A note if ids differ only in letter case, as codes do that people type themselves."""
    first: dict[str, str] = {}
    pairs = [f"{other}/{one}" for one in ids.levels if (other := first.setdefault(one.casefold(), one)) != one]
    said = f"Some ids differ only in letter case, and count as different participants: {listed(pairs, most=5)}."
    return [f"{said} If they are one person, spell them alike in the file."] if pairs else []


def shared_ids(table: Table, file: Ints, names: Sequence[str]) -> list[str]:
    """A note if files or folders of several people have ids in common, as sessions do, and labs that number from 1."""
    starts = starts_of(table.person * len(names) + file)
    for places in (names, [name.rpartition("/")[0] for name in names]):
        distinct, place_of_file = np.unique(places, return_inverse=True)
        pairs = np.unique(table.person[starts] * len(distinct) + place_of_file[file[starts]])
        people, place = np.divmod(pairs, len(distinct))
        in_crowd = (np.bincount(place, minlength=len(distinct)) > 1)[place]
        if len(shared := np.flatnonzero(np.bincount(people[in_crowd]) > 1)):
            first, second = distinct[place[in_crowd & (people == shared[0])][:2]]
            return [
                f"{counted(len(shared), 'id')} occurred in several places, such as {first} and {second}, and each "
                "counts as one person. If different people share an id, list under participant what tells them apart."
            ]
    return []
