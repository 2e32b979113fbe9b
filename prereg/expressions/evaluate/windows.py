"""Functions that give each row a value from its place in its group."""

from collections.abc import Callable, Mapping

import numpy as np

from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.summaries import z_scores
from prereg.table import Column, Floats

KEEP_MISSING = frozenset({"lag", "lead"})
"""The previous trial is the previous trial even if its value is missing."""


def _shift(groups: Groups, x: Floats, distance: int) -> Floats:
    earlier, later = groups.apart(abs(distance))
    source, target = (earlier, later) if distance > 0 else (later, earlier)
    shifted = np.full(len(x), np.nan)
    shifted[target] = np.where(groups.index[source] == groups.index[target], x[source], np.nan)
    return shifted


def _position(groups: Groups) -> Floats:
    position = np.empty(len(groups.index))
    position[groups.order] = np.arange(1, len(position) + 1) - groups.starts.repeat(groups.sizes)
    return position


def _rank(groups: Groups, x: Floats) -> Floats:
    """Ties share their mean rank. Splitting numbers them in the order of group and then value."""
    ties = groups.split([Column("number", x)])
    ranks: Floats = (ties.starts + (ties.sizes + 1) / 2)[ties.index] - groups.starts[groups.index]
    return ranks


def _running_sum(groups: Groups, x: Floats) -> Floats:
    totals = np.empty(len(x))
    for _, rows in groups.blocks():
        totals[rows] = x[rows].cumsum(axis=1)
    return totals


WINDOWS: Mapping[str, Callable[..., Floats]] = {
    "z_score": z_scores,
    "rank": _rank,
    "position": _position,
    "running_sum": _running_sum,
    "lag": lambda groups, x, rows: _shift(groups, x, int(rows)),
    "lead": lambda groups, x, rows: _shift(groups, x, -int(rows)),
}
