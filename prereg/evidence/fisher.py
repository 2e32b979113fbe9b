"""2 by 2 tables: the log odds ratio, and Fisher's exact test where the normal approximation fails."""

import math

import numpy as np
from scipy.special import gammaln

from prereg.evidence.numerics.arrays import Floats, Numbers, plain
from prereg.evidence.truncation import check_direction

FISHER = "Fisher's exact test, OR"
LEAST_EXPECTED = 5  # Cochran's rule
BEYOND = 60  # a count that is expected to be below 5 has no chance of lying this far above a value that was seen


def log_odds_ratio(*cells: Numbers) -> tuple[Numbers, Numbers]:
    """With its standard error. A half is added to every cell of a table that has an empty one."""
    a, b, c, d = (cell + 0.5 * (math.prod(cells) == 0) for cell in cells)
    return plain(np.log(a * d / (b * c))), (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5


def is_sparse(cells: Floats) -> Numbers:
    """Whether an expected count is too small. The first axis holds the four cells, row by row."""
    a, b, c, d = cells
    return np.asarray(np.minimum(a + b, c + d) * np.minimum(a + c, b + d) < LEAST_EXPECTED * (a + b + c + d))


def fisher_p(cells: Floats, direction: str | None) -> Floats:
    """For sparse tables, [cell, table]. With no direction, p sums the tables that are no more probable."""
    check_direction(direction)
    a, b, c, d = np.rint(cells)[..., None]
    # The cell in the smaller row and the smaller column has few possible values.
    upper, left = a + b <= c + d, a + c <= b + d
    row, column, total = np.minimum(a + b, c + d), np.minimum(a + c, b + d), a + b + c + d
    seen = np.where(upper, np.where(left, a, b), np.where(left, c, d))
    values = np.arange(seen.max(initial=0) + BEYOND)
    logs = -sum(
        gammaln(np.maximum(k + 1, 0)) for k in (values, row - values, column - values, total - row - column + values)
    )
    chances = np.exp(logs - np.max(logs, axis=-1, keepdims=True))
    if direction:
        extreme = (values - seen) * np.where((upper == left) == (direction == "greater"), 1, -1) >= 0
    else:
        extreme = logs <= np.take_along_axis(np.asarray(logs), seen.astype(np.intp), axis=-1) + 1e-7
    return np.asarray((chances * extreme).sum(axis=-1) / chances.sum(axis=-1))
