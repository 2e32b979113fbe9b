"""The log odds ratio of a 2 by 2 table whose cell probabilities are Dirichlet.

It is a signed sum of the logs of four gamma variables, so its moment generating function is a product of gamma
functions. Inverting that along the line through the saddle point gives a tail exactly, however small it is.
"""

import math

import numpy as np
from scipy.special import digamma, loggamma, ndtri, zeta

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Floats
from prereg.evidence.numerics.mixture import SHARES, Effect

SIGNS = np.array([1.0, -1.0, -1.0, 1.0])
MOST_NODES = 200_000


def log_chance_above(shapes: Floats, value: float = 0.0, side: int = 1) -> float:
    """Of the log odds ratio being above `value` or, with a `side` of -1, below it. `shapes` are the cells by row."""
    if side * (SIGNS @ digamma(shapes) - value) > 0:
        return math.log1p(-math.exp(_log_tail(shapes, -side * SIGNS, -side * value)))
    return _log_tail(shapes, side * SIGNS, side * value)


def summarize_log_odds_ratio(shapes: Floats) -> Effect:
    """The secant method on the probit scale, where the distribution function is nearly straight."""
    mean, sd = float(SIGNS @ digamma(shapes)), math.sqrt(zeta(2, shapes).sum())
    found = []
    for target in ndtri(SHARES).tolist():
        x, slope, before = mean + sd * target, 1 / sd, None
        for _ in range(30):
            gap = float(ndtri(math.exp(log_chance_above(shapes, x, -1)))) - target
            if abs(gap) < 1e-7:
                break
            slope = (gap - before[1]) / (x - before[0]) if before else slope
            before, x = (x, gap), x - gap / slope
        found.append(x)
    return Effect("log odds ratio", *found)


def _log_tail(shapes: Floats, signs: Floats, value: float) -> float:
    pole = float(shapes[signs < 0].min())
    tries = pole / (1 + np.exp(-np.linspace(-25, 25, 401)))
    saddle = float(tries[_exponent(shapes, signs, value, tries).argmin()])
    tries = np.linspace(saddle * 0.85, min(saddle * 1.15, (saddle + pole) / 2), 201)
    saddle = float(tries[_exponent(shapes, signs, value, tries).argmin()])
    spread = 1 / math.sqrt(zeta(2, shapes + signs * saddle).sum() + saddle**-2)
    top, reach = float(_exponent(shapes, signs, value, np.array([saddle]))[0]), spread * 1.3 ** np.arange(6, 60)
    end = reach[np.argmax(_exponent(shapes, signs, value, saddle + 1j * reach).real < top - 30)]
    step = spread / 5  # No pole is nearer than `spread`.
    if not end / step < MOST_NODES:
        raise NumericalError.of("The concentration of the prior is too small for a directed test.", "Raise it.")
    heights = np.exp(_exponent(shapes, signs, value, saddle + 1j * np.arange(step / 2, end, step)) - top).real
    return top + math.log(heights.sum() * step / math.pi)


def _exponent(shapes: Floats, signs: Floats, value: float, s: np.typing.NDArray[np.inexact]) -> Floats:
    """The log of E[exp(s (log odds ratio - value))] / s."""
    return np.asarray((loggamma(shapes + signs * s[:, None]) - loggamma(shapes)).sum(axis=1) - s * value - np.log(s))
