"""Data that were supplied twice: a copy of a file, two exports that overlap, a block pasted again.

Rows can also be equal honestly (two visits, both all correct), so a match counts only where chance can't explain it,
or where nothing in the declared columns could tell the two apart.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from prereg.data.read.sources import without_ending
from prereg.errors import InputError, Problem
from prereg.plan.columns import DataSpec, FileName, TableSpec
from prereg.table import Column, Floats, Ints, Table, looked_up, positions_in

_TELLING_VALUES = 5
_TELLING_ROWS = 8
_MOST_FILES_COMPARED = 60
_FINE_BELOW = 1e5
"""Larger numbers may be stamps or ids, whose last digits matter."""
_ONCE = "Supply each row once."


def refuse_repeats(table: Table, file: Ints, spec: TableSpec, names: Sequence[str]) -> None:
    """Raises an error if rows were supplied twice. `file` gives each row's place in `names`."""
    problems = list(_copied_files(table, file, spec, names))
    if table.participant and len(table) and not problems:
        problems = list(_repeated_participants(table, file, names))
    elif isinstance(spec, DataSpec) and not problems:
        problems = list(_pasted_again(table, file, names))
    if problems:
        raise InputError(*problems)


def _as_resaved(column: Column, rows: Ints | slice) -> Floats:
    """Without the last digits and the seconds, which a copy loses when a spreadsheet saves it."""
    values = column.values[rows]
    if column.kind == "number":
        with np.errstate(over="ignore"):
            values = np.where(np.abs(values) < _FINE_BELOW, values.astype(np.float32), values)
    return np.where(np.isnan(values), -0.618, np.floor(values / 60) if column.kind == "datetime" else values)


def _rows(table: Table, rows: Ints | slice) -> list[bytes]:
    return [row.tobytes() for row in np.column_stack([_as_resaved(one, rows) for one in table.columns.values()])]


def _marks(table: Table) -> Floats:
    """A number for each row, which only equal rows are likely to share."""
    marks = np.zeros(len(table))
    for place, column in enumerate(table.columns.values()):
        marks += _as_resaved(column, slice(None)) / np.sqrt(np.pi + place) / len(table.columns)
    return marks


def _is_measured(table: Table, rows: Ints | slice) -> bool:
    """Whether some column varies like a measurement, rather than like a counter or a code."""
    for column in table.columns.values():
        values = column.values[rows]
        steps = np.diff(values[~np.isnan(values)])
        if column.kind in ("number", "datetime") and len(np.unique(steps)) >= _TELLING_VALUES:
            return True
    return False


def _spans(file: Ints, files: int) -> dict[int, slice]:
    """The rows of each file that has any."""
    edges = np.searchsorted(file, np.arange(files + 1)).tolist()
    return {index: slice(*edges[index : index + 2]) for index in range(files) if edges[index] < edges[index + 1]}


def _copied_files(table: Table, file: Ints, spec: TableSpec, names: Sequence[str]) -> Iterator[Problem]:
    """Where no id inside the files can give a copy away: one file's rows run on in another, or are there sorted."""
    if len(names) < 2:
        return
    inside = {name: table[name] for name in table.columns if not isinstance(spec.columns[name].source, FileName)}
    if table.participant in inside:
        ids = table[str(table.participant)]
        bare = [level.casefold().lstrip("0") for level in ids.levels]  # A spreadsheet saves 007 as 7.
        if len(set(bare)) == len(bare):
            return
        inside[str(table.participant)] = Column("text", looked_up(ids.values, positions_in(bare, bare)))
    content, spans = Table(inside, table.person, table.row), _spans(file, len(names))
    marks, plain = _marks(content), not table.participant and len(inside) == len(table.columns)
    openings: dict[bytes, list[int]] = {}
    for index, span in spans.items():
        openings.setdefault(marks[span][:_TELLING_ROWS].tobytes(), []).append(index)
    pairs = {(same[0], other) for same in openings.values() for other in same[1:]}
    if len(spans) <= _MOST_FILES_COMPARED and not table.participant:
        pairs = set(combinations(spans, 2))
    namesakes = set(_named_as_copies({index: names[index] for index in spans}))
    for first, second in sorted(pairs | namesakes):
        one, other = spans[first], spans[second]
        shared = _shared_run(marks, one, other) or _shared_run(marks, other, one)
        is_whole = plain and shared and _is_whole(shared, one, other)
        if not shared and isinstance(spec, DataSpec) and (plain or (first, second) in namesakes):
            shared = _in_another_order(marks, one, other)
        if shared and (is_whole or _is_measured(content, shared)):
            cause = f"{shared.stop - shared.start:,} of its rows are also in {names[first]}."
            yield Problem(cause, f"{_ONCE} Remove the copy or the older export.", names[second])


def _named_as_copies(names: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Pairs such as p1.csv and p1 - Copy.csv."""
    places = {without_ending(name): index for index, name in names.items()}
    for name, index in places.items():
        for mark in re.finditer(r"[-_ (]", name):
            if (first := places.get(name[: mark.start()])) is not None:
                yield min(first, index), max(first, index)


def _in_another_order(marks: Floats, one: slice, other: slice) -> slice | None:
    """The shorter file, if all its rows are in the longer, where rows are too varied for that to be chance."""
    short, long = sorted((one, other), key=lambda span: span.stop - span.start)
    if marks[short.start] not in marks[long]:
        return None
    few, many = np.unique(marks[short]), np.unique(marks[long])
    is_varied = 10 * len(many) >= 9 * (long.stop - long.start)
    fits = np.isin(few, many).all() if is_varied else np.array_equal(np.sort(marks[short]), np.sort(marks[long]))
    return short if fits and len(few) >= _TELLING_ROWS else None


def _pasted_again(table: Table, file: Ints, names: Sequence[str]) -> Iterator[Problem]:
    """Without ids: a file whose first rows all come again straight after themselves."""
    marks = _marks(table)
    for index, span in _spans(file, len(names)).items():
        own = marks[span]
        sizes = np.arange(_TELLING_ROWS, len(own) // 2 + 1)
        for row in range(min(_TELLING_ROWS, len(own))):
            sizes = sizes[own[sizes + row] == own[row]]
        for size in sizes[:1].tolist():
            first = slice(span.start, span.start + size)
            if np.array_equal(own[:size], own[size : 2 * size]) and _is_measured(table, first):
                yield Problem(f"The first {size:,} rows are here twice over.", _ONCE, names[index])


def _shared_run(marks: Floats, outer: slice, inner: slice) -> slice | None:
    """The first rows of `inner`, if they run on in `outer` to the end of either."""
    within, opening = marks[outer], marks[inner]
    for start in np.flatnonzero(within == opening[0])[:_MOST_FILES_COMPARED].tolist():
        length = min(len(within) - start, len(opening))
        if np.array_equal(within[start : start + length], opening[:length]):
            return slice(inner.start, inner.start + length)
    return None


def _is_whole(shared: slice, *spans: slice) -> bool:
    length = shared.stop - shared.start
    return length >= _TELLING_ROWS and all(span.stop - span.start == length for span in spans)


def _repeated_participants(table: Table, file: Ints, names: Sequence[str]) -> Iterator[Problem]:
    order, person = table.row, table.person
    if (person[1:] < person[:-1]).any():
        order = np.argsort(person, kind="stable")
        person, file = person[order], file[order]
    starts = np.append(0, np.flatnonzero((person[1:] != person[:-1]) | (file[1:] != file[:-1])) + 1)
    ends = np.append(starts[1:], len(order))

    middles = (starts + ends) // 2
    doubled = ((ends - starts) % 2 == 0) & (ends - starts > 2 * _TELLING_VALUES)
    for column in table.columns.values():
        first, again = column.values[order[starts]], column.values[order[middles]]
        doubled &= (first == again) | (np.isnan(first) & np.isnan(again))
    for run in np.flatnonzero(doubled):
        half, rest = order[starts[run] : middles[run]], order[middles[run] : ends[run]]
        if _is_measured(table, half) and _rows(table, half) == _rows(table, rest):
            yield Problem(f"The rows of {table.who(half[0])} are here twice over.", _ONCE, names[file[starts[run]]])

    several = np.flatnonzero(np.bincount(person[starts])[person[starts]] > 1)
    groups = np.split(several, np.flatnonzero(np.diff(person[starts[several]])) + 1)
    repeated: dict[tuple[str, ...], list[str]] = {}
    for runs in groups:
        visits = [order[starts[run] : ends[run]] for run in runs]
        if pair := _overlapping(table, visits):
            files = tuple(names[file[starts[runs[visit]]]] for visit in pair)
            repeated.setdefault(files, []).append(table.who(visits[0][0]))
    for (earlier, later), (who, *others) in repeated.items():
        cause = f"The rows of {who}{f' and {len(others):,} more' if others else ''} are also in {earlier}."
        mend = "Remove the copy or the older export. If these are two visits, declare the column that tells them apart."
        yield Problem(cause, f"{_ONCE} {mend}", later)


def _overlapping(table: Table, visits: Sequence[Ints]) -> tuple[int, int] | None:
    """Two of one participant's files, of which one repeats the other in whole or in large part."""
    contents = [_rows(table, rows) for rows in visits]
    sets = [set(rows) for rows in contents]
    for first, second in combinations(range(len(visits)), 2):
        small, large = sorted((first, second), key=lambda visit: len(contents[visit]))
        shared = sets[small] & sets[large]
        if not shared:
            continue
        if contents[small] == contents[large]:
            return first, second
        varied = 10 * len(sets[small]) >= 9 * len(contents[small])
        if varied and 10 * len(shared) >= 9 * len(sets[small]) and _is_measured(table, visits[large]):
            return first, second
        for head, tail in ((first, second), (second, first)):
            if contents[tail][0] in sets[head]:
                run = contents[head][contents[head].index(contents[tail][0]) :]
                if run == contents[tail][: len(run)] and _is_measured(table, visits[tail][: len(run)]):
                    return first, second
    return None
