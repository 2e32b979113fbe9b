"""Rows of means or totals under the data, which would pass for more participants or trials."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from prereg.data.read.layout import Layout, Row
from prereg.data.read.words import text_of
from prereg.errors import Problem
from prereg.plan.columns import TableSpec
from prereg.table import Floats, Ints, Mask
from prereg.words import quoted

FOOT_ROWS = 8
"""How many of a file's last rows may be summaries."""
_TOTAL = re.compile(
    r"((grand )?totals?|sum|means?|averages?|mittelwert|durchschnitt|summe|gesamt|moyenne|gemiddelde|totaal):?", re.I
)
# One of these alone may be somebody's name or initials.
_STATISTIC = re.compile(rf"{_TOTAL.pattern}|(m|mw|sd|se|sem|std?\.? ?dev|std|median|min|max|n|count)\.?:?", re.I)
_FEWEST_AVERAGED = 10
_BEYOND_CHANCE = 8
"""So many decimals agree only by computation."""


def _label(row: Row) -> str:
    return next(filter(None, map(text_of, row)), "")


def _labelled_places(rows: Sequence[Row]) -> list[int]:
    """Counted back from the last row, which is 0."""
    labels = [_label(row) for row in reversed(rows[-FOOT_ROWS:])]
    foot = list(takewhile(_STATISTIC.fullmatch, labels))
    if len(set(foot)) == len(foot) > 1 and max(map(len, foot)) > 1:
        return list(range(len(foot)))
    return [at for at, label in enumerate(labels[:3]) if _TOTAL.fullmatch(label)]


def may_end_in_summary(last_rows: Sequence[Row]) -> bool:
    """A quick look at a large file."""
    return bool(_labelled_places(last_rows))


def labelled_summaries(
    rows: Sequence[Row], numbers: Sequence[int], layout: Layout, spec: TableSpec
) -> Iterator[Problem]:
    """The last rows, if they start with a word such as Total that is no declared level and starts no other row."""
    for at in reversed(_labelled_places(rows)):
        row = rows[-1 - at]
        place = next(place for place, cell in enumerate(row) if text_of(cell))
        is_level = any(place == own and spec.columns[name].levels for name, own in layout.positions.items())
        if not is_level and sum(row[place] in other[place : place + 1] for other in rows) == 1:
            cause = f"{quoted(_label(row))} looks like a summary of the rows above it."
            mend = "Delete the row; if it is data, declare that column as a category with its levels."
            yield Problem(cause, mend, place=f"row {numbers[-1 - at]}")


def means_of_the_rest(values: Floats, file: Ints) -> Mask:
    """The rows at a file's foot that hold the mean of those above, to more decimals than any of those has."""
    found = np.zeros(len(values), bool)
    edges = np.unique(file.searchsorted(np.arange(file[-1] + 2))) if len(file) else file
    if len(edges) < 2:
        return found
    starts, present = edges[:-1], ~np.isnan(values)
    filled = values if present.all() else np.where(present, values, 0)
    with np.errstate(all="ignore"):
        sums, counts = np.add.reduceat(filled, starts), np.add.reduceat(present, starts, dtype=np.intp)
        for back in range(1, FOOT_ROWS + 1):
            rows = np.maximum(edges[1:] - back, starts)
            sums, counts = sums - filled[rows], counts - present[rows]
            near = (counts >= _FEWEST_AVERAGED) & (np.abs(values[rows] - sums / counts) <= 0.005)
            for at in np.flatnonzero(near & (values[rows].round(1) != values[rows])):
                found[rows[at]] = _is_rounded_mean(
                    values[rows[at]], sums[at] / counts[at], filled[starts[at] : rows[at]]
                )
    return found


def _is_rounded_mean(value: float, mean: float, above: Floats) -> bool:
    decimals = next(
        (places for places in range(_BEYOND_CHANCE + 1) if round(value, places) == value), _BEYOND_CHANCE + 1
    )
    is_finer = decimals > _BEYOND_CHANCE or bool((above.round(decimals - 1) == above).all())
    margin = 0.5001 * 10.0**-decimals
    return is_finer and abs(value - mean) <= margin < np.abs(above - value).min()
