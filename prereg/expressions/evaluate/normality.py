"""The Shapiro–Wilk test by Royston's approximations, as R and SciPy compute it, for many groups at once."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from prereg.expressions.evaluate.groups import Groups
from prereg.table import Floats

MOST_SHAPIRO_VALUES = 5000
"""The approximations were fitted up to here."""

# Polynomials, highest power first.
_OUTER_WEIGHTS = (
    (-2.706056, 4.434685, -2.07119, -0.147981, 0.221157, 0.0),
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0.0),
)
_SMALL_BOUND = (0.459, -2.273)
_SMALL_MEAN = (-6.714e-4, 0.025054, -0.39978, 0.544)
_SMALL_LOG_SD = (-0.0020322, 0.062767, -0.77857, 1.3822)
_LARGE_MEAN = (0.0038915, -0.083751, -0.31082, -1.5861)
_LARGE_LOG_SD = (0.0030302, -0.082676, -0.4803)


def shapiro_p(groups: Groups, z_scores: Floats) -> Floats:
    """NaN for a group of under 3, and infinite for one that is too large for the test."""
    result = np.full(groups.count, np.nan)
    for members, rows in groups.blocks():
        size = rows.shape[1]
        if size > MOST_SHAPIRO_VALUES:
            result[members] = np.inf
        elif size >= 3:
            statistic = (np.sort(z_scores[rows]) * _weights(size)).sum(axis=1) ** 2 / (size - 1)
            result[members] = _p_value(np.minimum(statistic, 1), size)
    return result


def _weights(size: int) -> Floats:
    if size == 3:
        return np.array([-math.sqrt(0.5), 0, math.sqrt(0.5)])
    scores = ndtri((np.arange(1, size + 1) - 0.375) / (size + 0.25))
    weights: Floats = scores / np.linalg.norm(scores)
    ends = 2 if size > 5 else 1
    for place in range(ends):
        weights[-1 - place] += np.polyval(_OUTER_WEIGHTS[place], size**-0.5)
        weights[place] = -weights[-1 - place]
    inner = weights[ends:-ends]
    inner *= math.sqrt(1 - 2 * (weights[:ends] ** 2).sum()) / np.linalg.norm(inner)
    return weights


def _p_value(statistic: Floats, size: int) -> Floats:
    if size == 3:
        return np.clip(6 / np.pi * (np.arcsin(np.sqrt(statistic)) - np.pi / 3), 0, 1)
    transformed = np.log1p(-statistic)
    if size <= 11:
        transformed = -np.log(np.maximum(np.polyval(_SMALL_BOUND, size) - transformed, 0))
        centre, log_sd = np.polyval(_SMALL_MEAN, size), np.polyval(_SMALL_LOG_SD, size)
    else:
        centre, log_sd = np.polyval(_LARGE_MEAN, math.log(size)), np.polyval(_LARGE_LOG_SD, math.log(size))
    return np.asarray(ndtr((centre - transformed) / np.exp(log_sd)))
