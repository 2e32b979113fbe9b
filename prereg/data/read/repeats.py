"""Data that were supplied twice: a copy of a file, two exports that overlap, a block pasted again.

Rows can also be equal honestly (two visits, both all correct), so a match counts only where chance can't explain it,
or where nothing in the declared columns could tell the two apart.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from prereg.errors import InputError, Problem
from prereg.plan.columns import FileName, TableSpec
from prereg.table import Floats, Ints, Table

_TELLING_VALUES = 5
_TELLING_ROWS = 8
_MOST_FILES_COMPARED = 60
_ONCE = "Supply each row once."


def refuse_repeats(table: Table, file: Ints, spec: TableSpec, names: Sequence[str]) -> None:
    """Raises an error if rows were supplied twice. `file` gives each row's place in `names`."""
    problems = list(_copied_files(table, file, spec, names))
    if table.participant and len(table) and not problems:
        problems = list(_repeated_participants(table, file, names))
    if problems:
        raise InputError(*problems)


def _rows(table: Table, rows: Ints | slice) -> list[bytes]:
    matrix = np.column_stack([np.nan_to_num(column.values[rows], nan=np.inf) for column in table.columns.values()])
    return [row.tobytes() for row in matrix]


def _marks(table: Table) -> Floats:
    """A number for each row, which only equal rows are likely to share."""
    marks = np.zeros(len(table))
    for place, column in enumerate(table.columns.values()):
        marks += np.where(np.isnan(column.values), -0.618, column.values) / np.sqrt(np.pi + place) / len(table.columns)
    return marks


def _is_measured(table: Table, rows: Ints | slice) -> bool:
    """Whether some column varies like a measurement, rather than like a counter or a code."""
    for column in table.columns.values():
        values = column.values[rows]
        steps = np.diff(values[~np.isnan(values)])
        if column.kind in ("number", "datetime") and len(np.unique(steps)) >= _TELLING_VALUES:
            return True
    return False


def _copied_files(table: Table, file: Ints, spec: TableSpec, names: Sequence[str]) -> Iterator[Problem]:
    """Where no id inside the files can give a copy away: one file's rows run on in another."""
    inside = {name: table[name] for name in table.columns if not isinstance(spec.columns[name].source, FileName)}
    if len(names) < 2 or table.participant in inside:
        return
    content = Table(inside, table.person, table.row)
    edges = np.searchsorted(file, np.arange(len(names) + 1)).tolist()
    spans = {index: slice(*edges[index : index + 2]) for index in range(len(names)) if edges[index] < edges[index + 1]}
    marks = _marks(content)
    openings: dict[bytes, list[int]] = {}
    for index, span in spans.items():
        openings.setdefault(marks[span][:_TELLING_ROWS].tobytes(), []).append(index)
    pairs = {(same[0], other) for same in openings.values() for other in same[1:]}
    if len(spans) <= _MOST_FILES_COMPARED and not table.participant:
        pairs = set(combinations(spans, 2))
    for first, second in sorted(pairs):
        shared = _shared_run(marks, spans[first], spans[second]) or _shared_run(marks, spans[second], spans[first])
        plain = not table.participant and len(inside) == len(table.columns)
        if shared and (_is_measured(content, shared) or (plain and _is_whole(shared, spans[first], spans[second]))):
            cause = f"{shared.stop - shared.start:,} of its rows are also in {names[first]}."
            yield Problem(cause, f"{_ONCE} Remove the copy or the older export.", names[second])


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
    for runs in groups:
        visits = [order[starts[run] : ends[run]] for run in runs]
        if pair := _overlapping(table, visits):
            earlier, later = (names[file[starts[runs[visit]]]] for visit in pair)
            cause = f"The rows of {table.who(visits[0][0])} are also in {earlier}."
            yield Problem(cause, f"{_ONCE} If these are two visits, declare the column that tells them apart.", later)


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
