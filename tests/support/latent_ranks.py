"""The latent normal likelihood of ranks by a plain recursion on one fine grid, with no windows and no polynomials."""

import numpy as np
from scipy import special, stats


def log_chance(blocks, shift, signed, points):
    """`blocks` are pairs of counts from the lowest up; (n, None) is a first block of n zeros."""
    x = np.linspace(0 if signed else -7 - abs(shift), 7 + abs(shift), points)
    densities = stats.norm.pdf(x, [[shift], [-shift]]) * (x[1] - x[0])
    below, log = np.ones(points), 0.0
    for first, second in blocks:
        if second is None:
            below = (special.ndtr(x - shift) - special.ndtr(-x - shift)) ** first
            continue
        # The chance that this many of each group have been placed, in any order, below x.
        placed = {(0, 0): below}
        for a, b in list(np.ndindex(first + 1, second + 1))[1:]:
            y = a * densities[0] * placed.get((a - 1, b), 0) + b * densities[1] * placed.get((a, b - 1), 0)
            placed[a, b] = np.append(0, np.cumsum(y[1:] + y[:-1]) / 2)
        below, log = placed[first, second] / placed[first, second][-1], log + np.log(placed[first, second][-1])
    return log


def log_likelihood_ratio(values, is_first, d, points=3001):
    """For signed ranks, `is_first` is None. Two grids are extrapolated to a step of 0."""
    signed, zeros = is_first is None, []
    if signed:
        zeros = [(np.sum(values == 0), None)] * bool(np.any(values == 0))
        values, is_first = np.abs(values[values != 0]), values[values != 0] > 0
    blocks = zeros + [(np.sum(is_first[values == v]), np.sum(~is_first[values == v])) for v in np.unique(values)]
    coarse, fine = (
        log_chance(blocks, d if signed else d / 2, signed, size) - log_chance(blocks, 0, signed, size)
        for size in (points, 2 * points - 1)
    )
    return (4 * fine - coarse) / 3
