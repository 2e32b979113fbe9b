"""What the integration rules share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prereg.evidence.numerics.arrays import Floats


class Integral(NamedTuple):
    log: float
    error: float


def total(parts: Sequence[Integral]) -> Integral:
    """The sum of several integrals, with its error."""
    logs, errors = np.array(parts).T
    log = float(log_sum(logs))
    return Integral(log, float(np.exp(logs - log) @ errors))


def log_sum(logs: Floats, axis: int | None = None) -> Floats:
    """The log of the sum of the exponentials, without overflow."""
    top = logs.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis))
