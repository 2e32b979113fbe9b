"""Which recorded row each supplied row is, whatever the order of the sheet.

Equal rows are matched first, and then rows that look like one another changed. Matches are given as, for each new row,
the old row or -1.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from prereg.record.format.rows import Pairs, in_place, left_over, numbered, same, same_rows
from prereg.table import Floats, Ints, Table, starts_of

MOST_COMPARISONS = 3 * 10**8
_CALL = 3000  # What a pass over one column costs, in comparisons, before any is made.
_TELLING_ROWS = 8

Hashes = NDArray[np.uint64]


def match_by_person(old: Table, new: Table, pairs: Pairs) -> Ints:
    """A row is only ever matched with one of the same person."""
    return _completed(old, new, pairs, in_place(old, new, pairs), anonymous=False)


def match_anonymous(old: Table, new: Table, pairs: Pairs) -> Ints:
    """For rows with no id, which only their values and their places can identify."""
    old, new = _as_one(old), _as_one(new)
    matches = in_place(old, new, pairs)
    if (matches >= 0).sum() == len(old):
        return matches
    before, after = _hashes(pairs, np.arange(len(old)), np.arange(len(new)), coarse=True)
    if _edited_in_place(before, after):
        matches[: len(old)] = np.arange(len(old))
        return matches
    ends = _by_common_ends(pairs, len(old), len(new))
    anchors = ends if (ends >= 0).sum() >= (matches >= 0).sum() else matches
    return _completed(old, new, pairs, anchors, anonymous=True)


def match_unchanged(old: Table, new: Table, pairs: Pairs) -> Ints:
    """Matches only equal rows, whoever's they are."""
    return _match_equal(_as_one(old), _as_one(new), pairs, np.full(len(new), -1))


def _as_one(table: Table) -> Table:
    """As if all its rows were one person's."""
    return numbered(replace(table, person=np.zeros_like(table.person)))


def _match_equal(old: Table, new: Table, pairs: Pairs, matches: Ints) -> Ints:
    """Adds the equal rows among those still unmatched. Copies are paired off in order."""
    matches = matches.copy()
    for coarse in (False, True):
        lost, found = left_over(len(old), matches), np.flatnonzero(matches < 0)
        if len(lost) and len(found):
            before, after = _hashes(pairs, lost, found, coarse)
            ones, others = _pair_off(
                _mix(before, old.person[lost].astype(float)), _mix(after, new.person[found].astype(float))
            )
            ones, others = lost[ones], found[others]
            equal = same_rows(pairs, ones, others) & (old.person[ones] == new.person[others])
            matches[others[equal]] = ones[equal]
    return matches


def _completed(old: Table, new: Table, pairs: Pairs, anchors: Ints, anonymous: bool) -> Ints:
    matches = _match_equal(old, new, pairs, anchors)
    lost, found = left_over(len(old), matches), np.flatnonzero(matches < 0)
    if not len(lost) or not len(found):
        return matches
    starts = starts_of(old.person[lost])
    people, sizes = old.person[lost[starts]], np.diff(starts, append=len(lost))
    firsts, lasts = (new.person[found].searchsorted(people, side=side) for side in ("left", "right"))
    alone = (sizes == 1) & (lasts - firsts == 1) & (not anonymous)
    matches[found[firsts[alone]]] = lost[starts[alone]]
    doubtful = np.flatnonzero(~alone & (lasts > firsts))
    if (sizes * (lasts - firsts + _CALL))[doubtful].sum() * len(pairs) > MOST_COMPARISONS:
        lost, found = left_over(len(old), matches), np.flatnonzero(matches < 0)
        ones, others = _pair_off(old.person[lost].astype(np.uint64), new.person[found].astype(np.uint64))
        matches[found[others]] = lost[ones]
        return matches
    expected = _expected_places(old, new, matches)
    for at in doubtful:
        ones, others = lost[starts[at] : starts[at] + sizes[at]], found[firsts[at] : lasts[at]]
        _match_alike(pairs, ones, others, expected, matches)
    return matches


def _expected_places(old: Table, new: Table, matches: Ints) -> Ints:
    """Where each old row would be, had it moved with the last matched row above it."""
    rows = np.arange(len(old))
    place = np.where(old.row == 1, new.person.searchsorted(old.person), -1)
    place[matches[matches >= 0]] = np.flatnonzero(matches >= 0)
    anchor = np.maximum.accumulate(np.where(place >= 0, rows, 0))
    return np.asarray(place[anchor] + rows - anchor)


def _match_alike(pairs: Pairs, ones: Ints, others: Ints, expected: Ints, matches: Ints) -> None:
    """Pairs a row with the one that contradicts it least, if it stands in its place or differs in few cells."""
    before = np.array([values[ones] for values, _ in pairs]).reshape(len(pairs), len(ones))
    after = np.array([values[others] for _, values in pairs]).reshape(len(pairs), len(others))
    allowed = len(pairs) // 2 if len(ones) == len(others) else len(pairs) // 4
    free = np.ones(len(others), dtype=bool)
    waiting = np.isnan(before).sum(axis=0).argsort(kind="stable").tolist()
    for in_its_place in (False, True):
        for one in waiting[:]:
            values = before[:, one, None]
            conflicts = (~same(values, after) & ~np.isnan(values)).sum(axis=0)
            here = others == expected[ones[one]]
            fits = np.flatnonzero(free & (here if in_its_place else conflicts <= allowed))
            if len(fits):
                best = fits[(2 * conflicts - here)[fits].argmin()]
                matches[others[best]], free[best] = ones[one], False
                waiting.remove(one)


def _edited_in_place(before: Hashes, after: Hashes) -> bool:
    """Among rows with many copies, a changed one can pass for a move and an arrival.

    It is told by the rest standing where they stood, far more of them than any sorting would leave there by chance.
    """
    if len(after) <= len(before):
        return False
    _, which, copies = np.unique(before, return_inverse=True, return_counts=True)
    differ = before != after[: len(before)]
    by_chance = len(before) - (copies**2).sum() / len(before)
    if _TELLING_ROWS * differ.sum() > by_chance or (copies[which[differ]] == 1).any():
        return False
    if np.array_equal(np.sort(before[differ]), np.sort(after[: len(before)][differ])):
        return False
    remaining = iter(after.tolist())
    return not all(row in remaining for row in before.tolist())


def _by_common_ends(pairs: Pairs, old: int, new: int) -> Ints:
    """Matches the rows above and below a single stretch that was put in or taken out."""
    rows = np.arange(min(old, new))
    head = np.append(same_rows(pairs, rows, rows), False).argmin()
    tail = np.append(same_rows(pairs, old - 1 - rows, new - 1 - rows), False).argmin()
    matches = np.full(new, -1)
    matches[new - 1 - rows[:tail]] = old - 1 - rows[:tail]
    above = rows[: min(head, len(rows) - tail)]
    matches[above] = above
    return matches


def _hashes(pairs: Pairs, old: Ints, new: Ints, coarse: bool) -> tuple[Hashes, Hashes]:
    """Coarse hashes ignore the last digits, which a spreadsheet may have rounded."""
    before, after = np.zeros(len(old), dtype=np.uint64), np.zeros(len(new), dtype=np.uint64)
    for one, other in pairs:
        before, after = _mix(before, one[old], coarse), _mix(after, other[new], coarse)
    return before, after


def _mix(hashes: Hashes, values: Floats, coarse: bool = False) -> Hashes:
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    if coarse:
        bits = (bits + np.uint64(1 << 19)) >> np.uint64(20)
    mixed = (hashes ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return np.asarray(mixed ^ (mixed >> np.uint64(29)))


def _pair_off(before: Hashes, after: Hashes) -> tuple[Ints, Ints]:
    """The first of each key on one side with the first on the other, and so on."""
    ones, others = before.argsort(kind="stable"), after.argsort(kind="stable")
    before, after = before[ones], after[others]
    found = before.searchsorted(after) + np.arange(len(after)) - after.searchsorted(after)
    valid = (found < len(before)) & (before.take(found, mode="clip") == after)
    return ones[found[valid]], others[valid]
