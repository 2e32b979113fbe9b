"""Costly smooth functions of one number, replaced by Chebyshev series on the stretches where they are needed."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from prereg.evidence.numerics.arrays import Floats

NODES = chebyshev.chebpts1(16)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
WIDTHS = 2.0 ** -np.arange(12)
MOST_STRETCHES = 200_000


class Interpolated:
    """Stands in for `function(member, x)`, a family of functions. No value depends on what was asked before.

    A stretch is halved until its series ends in coefficients below `tolerance`. Failing that, the function is called.
    """

    def __init__(self, function: Callable[[Floats, Floats], Floats], tolerance: float) -> None:
        self._function, self._tolerance = function, tolerance
        self._series: dict[tuple[float, complex], Floats] = {}

    def __call__(self, member: Floats, x: Floats) -> Floats:
        """For flat arrays of one length, with x finite."""
        found, open_points = np.empty(len(x)), np.arange(len(x))
        for width in WIDTHS.tolist():
            place, within = np.divmod(x[open_points] / width, 1)
            # A complex number holds the member and the stretch as one key that can be sorted.
            keys, which = np.unique(member[open_points] + 1j * place, return_inverse=True)
            series = self._on_stretches(width, keys.tolist())
            done = (np.abs(series[-2:]).sum(axis=0) < self._tolerance)[which]
            found[open_points[done]] = chebyshev.chebval(2 * within[done] - 1, series[:, which[done]], tensor=False)
            if not len(open_points := open_points[~done]):
                return found
        found[open_points] = self._function(member[open_points], x[open_points])
        return found

    def _on_stretches(self, width: float, keys: list[complex]) -> Floats:
        known = self._series if len(self._series) < MOST_STRETCHES else {}
        if new := [key for key in keys if (width, key) not in known]:
            x = (np.imag(new)[:, None] + (NODES + 1) / 2) * width
            values = self._function(np.repeat(np.real(new), len(NODES)), x.ravel()).reshape(x.shape)
            known.update(zip(((width, key) for key in new), values @ TO_SERIES.T, strict=True))
        return np.reshape([known[width, key] for key in keys], (len(keys), len(NODES))).T
