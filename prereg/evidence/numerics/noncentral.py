"""The noncentral t likelihood, in logs, for any size of t.

Against no effect it is exp(-λ²/2) E[exp(aR)], with R ~ chi(m), m = df + 1 and a = λt/√(df + t²). Laplace's method in
log R gives the expectation up to a factor near 1, which is a smooth function of two bounded numbers: 1/m, and
a/√(a² + 4m). That function is fitted once by a polynomial, so a likelihood costs a few dozen multiplications.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from prereg.errors import TooFewError
from prereg.evidence.numerics.arrays import Floats, Numbers, refuse

TERMS_IN_DF = 12
TERMS_IN_SHIFT = 36


def check_sizes(n1: Numbers, n2: Numbers | None) -> None:
    """Refuses samples that are too small to have a t value."""
    if n2 is None:
        refuse(n1 < 2, "A t test on one sample needs an n1 of at least 2", n1, error=TooFewError)
        return
    refuse(n1 < 1, "A t test needs an n1 of at least 1", n1, error=TooFewError)
    refuse(n2 < 1, "A t test needs an n2 of at least 1", n2, error=TooFewError)
    refuse(n1 + n2 < 3, "A t test needs n1 + n2 to be at least 3", n1 + n2, error=TooFewError)


def size_and_df(n1: Numbers, n2: Numbers | None) -> tuple[Numbers, Numbers]:
    """The effective sample size, whose root turns Cohen's d into a noncentrality, and the degrees of freedom."""
    return (n1, n1 - 1) if n2 is None else (n1 * n2 / (n1 + n2), n1 + n2 - 2)


def effect(t: Numbers, size: Numbers, df: Numbers) -> tuple[Numbers, Numbers]:
    """The centre and spread of the likelihood, as Cohen's d."""
    return t / size**0.5, ((1 + t * t / (2 * df)) / size) ** 0.5


def log_likelihood_ratio(noncentrality: Numbers, t: Numbers, df: Numbers) -> Numbers:
    """The log density of t at this noncentrality, less that at 0."""
    m, total = df + 1, df + t * t
    sinh = noncentrality * (t / np.sqrt(4 * m * total))
    peak = np.arcsinh(sinh)  # the log of the modal R, over √m
    cosh = np.sqrt(1 + sinh * sinh)
    laplace = (m - 0.5) * peak - (m / 2) * np.expm1(-2 * peak) - 0.5 * np.log(cosh)
    return laplace - noncentrality * noncentrality * (df / (2 * total)) + _log_correction(m, sinh / cosh)


def _log_correction(m: Numbers, shift: Numbers) -> Numbers:
    """The log of the factor that Laplace's method misses, less its value at no effect."""
    in_df = np.cos(np.multiply.outer(np.arange(TERMS_IN_DF), np.arccos(4 / m - 1)))
    coefficients = (_fitted() @ in_df.reshape(TERMS_IN_DF, -1)).reshape(-1, *np.shape(m))
    value = coefficients[-1] * shift
    for coefficient in coefficients[-2:0:-1]:
        value += coefficient
        value *= shift
    return value


@cache
def _fitted() -> Floats:
    """Coefficients of the powers of the shift (rows) and of the Chebyshev polynomials in 4/m - 1 (columns)."""
    sizes, shifts = chebyshev.chebpts1(TERMS_IN_DF), chebyshev.chebpts1(TERMS_IN_SHIFT)
    exact = _integrated_correction(4 / (1 + sizes[:, None]), shifts[:, None, None])
    by_shift = np.linalg.solve(chebyshev.chebvander(shifts, TERMS_IN_SHIFT - 1), exact)
    by_both = np.linalg.solve(chebyshev.chebvander(sizes, TERMS_IN_DF - 1), by_shift.T).T
    to_powers = np.eye(TERMS_IN_SHIFT)
    for degree in range(2, TERMS_IN_SHIFT):
        to_powers[:, degree] = 2 * np.roll(to_powers[:, degree - 1], 1) - to_powers[:, degree - 2]
    return np.asarray(to_powers @ by_both)


def _integrated_correction(m: Floats, shift: Floats) -> Floats:
    """The trapezoid rule in log R, in units of the peak's width. The left tail is the long one."""
    curvature = 2 * m / (1 - shift)
    y = np.arange(-32, 10, 0.2) / np.sqrt(curvature)
    grown = np.expm1(y)
    return np.asarray(np.log(np.exp(m * (y - grown) - (curvature - m) * grown**2 / 2).mean(axis=-1)))
