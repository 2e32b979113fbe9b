"""What weighing a statistic gives."""

import math
from dataclasses import dataclass
from decimal import MAX_EMAX, Context, Decimal

import numpy as np

from prereg.errors import NumericalError
from prereg.evidence.numerics.arrays import Numbers, plain

LARGEST_ERROR = 1e-6
LARGEST_RANK_ERROR = 0.01  # in the latent normal model
LARGEST_RELATIVE_ERROR = 1e-9


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """The natural log of BF10, and an estimate of that log's numerical error. Infinite evidence is ±inf."""

    log_bf10: Numbers
    error: Numbers

    @property
    def bf10(self) -> Numbers:
        """Beyond 1e308 this overflows to inf, where `log_bf10` stays exact."""
        return _exp(self.log_bf10)

    @property
    def bf01(self) -> Numbers:
        """The Bayes factor of H0 against H1."""
        return _exp(-self.log_bf10)

    def __repr__(self) -> str:
        if np.ndim(self.log_bf10):
            logs = np.array2string(self.log_bf10, precision=4, threshold=12, separator=", ")
            return f"BayesFactor(log_bf10={logs}, largest error={np.max(self.error, initial=0):.0e})"
        ratio = f"{'BF10' if self.log_bf10 >= 0 else 'BF01'} = {spell_ratio(abs(self.log_bf10))}"
        return f"BayesFactor({ratio}, log_bf10={self.log_bf10:.8g}, error={self.error:.0e})"


@dataclass(frozen=True)
class Classical:
    """The frequentist statistic that would be reported for the same data, such as t(48) = 2.11, p = .04."""

    name: str
    value: Numbers
    df: tuple[Numbers, ...]
    p: Numbers


@dataclass(frozen=True)
class Observed:
    """The effect in the data with its classical confidence interval, under no prior. An end may be infinite."""

    value: Numbers
    lower: Numbers
    upper: Numbers
    symbol: str = ""
    """Its name, where it is not the test's own parameter."""


def within_promise(log: Numbers, error: Numbers) -> bool:
    """Whether every error is within the accuracy that the docs promise."""
    return bool(np.all(error <= np.maximum(LARGEST_ERROR, LARGEST_RELATIVE_ERROR * np.abs(log))))


def vouched(log_bf10: Numbers, error: Numbers) -> BayesFactor:
    """The result, unless its error is above the bound that is promised."""
    if not within_promise(log_bf10, error):
        raise NumericalError.of(
            f"The log Bayes factor could not be computed to within {LARGEST_ERROR:g}.",
            "Check that the priors are in the units of the data, and that no cut is far out in a prior's tail.",
        )
    return BayesFactor(plain(log_bf10), plain(error + np.zeros(np.shape(log_bf10))))


def spell_ratio(log_ratio: float) -> str:
    """A ratio of at least 1 to four figures, from its log, however large it is."""
    if math.isinf(log_ratio):
        return "infinite"
    ratio = Context(Emax=MAX_EMAX, traps=[]).exp(Decimal(log_ratio))
    return f"{ratio:,.0f}" if 1e3 <= ratio < 1e6 else f"{float(ratio) if ratio < 1e300 else ratio:.4g}"


def _exp(log: Numbers) -> Numbers:
    with np.errstate(over="ignore"):
        return plain(np.exp(log))
