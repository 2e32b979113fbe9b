"""The families of priors. Any of their numbers may be an array."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from prereg.errors import InputError
from prereg.evidence.numerics import noncentral
from prereg.evidence.numerics.arrays import Numbers, as_numbers, plain, times
from prereg.evidence.numerics.axis import Axis, Places
from prereg.evidence.prior_base import CUTS, Continuous, Prior
from prereg.evidence.symmetric_priors import LOG_ROOT_TWO_PI, Cauchy, HalfNormal, Moment, Normal, StudentT

__all__ = [
    "FAMILIES",
    "Beta",
    "Cauchy",
    "Continuous",
    "Dirichlet",
    "G",
    "Gamma",
    "HalfNormal",
    "InverseGamma",
    "Moment",
    "Normal",
    "Point",
    "Prior",
    "Replication",
    "StudentT",
    "Uniform",
]

LARGEST_EXACT_BETA = 1e5  # beyond this a + b, the log beta function is a difference of numbers too large to trust


@dataclass(frozen=True, repr=False)
class Point(Prior):
    """One exact value."""

    value: Numbers

    batched = ("value",)


@dataclass(frozen=True, repr=False)
class Uniform(Continuous):
    lower: Numbers = field()
    upper: Numbers = field()

    batched = CUTS
    width_name = "width"

    def __post_init__(self) -> None:
        for end in (self.lower, self.upper):
            as_numbers("Each end of a uniform prior", end)
        super().__post_init__()

    @property
    def width(self) -> Numbers:
        return self.upper - self.lower

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        pivot = np.where((self.lower <= null) & (null <= self.upper), null, (self.lower + self.upper) / 2)
        return {end: plain(pivot + (getattr(self, end) - pivot) * (width / self.width)) for end in ("lower", "upper")}

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return (self.lower + self.upper) / 2, self.width / 2

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        return np.zeros_like(at.x) - np.log(self.width)

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return (x - self.lower) / self.width, (self.upper - x) / self.width


@dataclass(frozen=True, repr=False)
class Beta(Continuous):
    """Stretched over the parameter's range: 0 to 1 for a rate, -1 to 1 for a correlation."""

    a: Numbers
    b: Numbers

    batched = ("a", "b", *CUTS)
    positive = ("a", "b")
    width_name = "2 / (a + b)"

    @property
    def width(self) -> Numbers:
        return 2 / (self.a + self.b)

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"a": self.a * (self.width / width), "b": self.b * (self.width / width)}

    def turning_widths(self, estimate: float, se: float, null: float, axis: Axis) -> tuple[float, float]:
        return se**2 / 10, 10

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        total, length = self.a + self.b, axis.upper - axis.lower
        mean = self.a / total
        if axis.arcsine:
            return 2 / math.pi * np.arcsin(2 * mean - 1), 2 / math.pi / np.sqrt(total + 1)
        return axis.lower + length * mean, length * np.sqrt(mean * self.b / total / (total + 1))

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        log_share, log_rest = self._log_shares(at, axis)
        if axis.arcsine:  # the slope of the sine is π/2 times the root of share * rest
            offset, log_slope = 0.5, math.log(math.pi / 2)
        else:
            offset, log_slope = 1.0, -math.log(axis.upper - axis.lower)
        kernel = times(self.a - offset, log_share) + times(self.b - offset, log_rest)
        return kernel + (log_slope - special.betaln(self.a, self.b))

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        trusted = np.where(self.a + self.b < LARGEST_EXACT_BETA, 1, np.nan)
        share, rest = (np.minimum(np.exp(log), trusted) for log in self._log_shares(axis.at(x), axis))
        return special.betainc(self.a, self.b, share), special.betainc(self.b, self.a, rest)

    @staticmethod
    def _log_shares(at: Places, axis: Axis) -> list[Numbers]:
        """The logs of the beta variable and of one minus it."""
        logs = [end - math.log(axis.upper - axis.lower) for end in (at.log_from_lower, at.log_from_upper)]
        if axis.arcsine:
            return [2 * (log + np.log(math.pi / 2 * np.sinc(np.exp(log) / 2))) for log in logs]
        return logs


@dataclass(frozen=True, repr=False)
class Replication(Continuous):
    """What an original t test says of Cohen's d, from a flat prior. `stretch` widens that about its centre."""

    t: Numbers
    n1: Numbers
    n2: Numbers = None
    stretch: Numbers = field(default=1.0, kw_only=True)

    batched = ("t", "n1", "n2", "stretch", *CUTS)
    positive = ("stretch",)
    width_name = "sd"

    def __post_init__(self) -> None:
        super().__post_init__()
        noncentral.check_sizes(self.n1, self.n2)

    @property
    def width(self) -> Numbers:
        """Nearly its SD."""
        size, df = noncentral.size_and_df(self.n1, self.n2)
        return self.stretch * noncentral.effect(self.t, size, df)[1]

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"stretch": self.stretch * width / self.width}

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return noncentral.effect(self.t, *noncentral.size_and_df(self.n1, self.n2))[0], self.width

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        size, df = noncentral.size_and_df(self.n1, self.n2)
        noncentrality = self.t + (at.x * np.sqrt(size) - self.t) / self.stretch
        log_area = (
            LOG_ROOT_TWO_PI + (df + 1) / 2 * np.log1p(self.t * self.t / df) + np.log(self.stretch / np.sqrt(size))
        )
        return noncentral.log_likelihood_ratio(np.clip(noncentrality, -1e140, 1e140), self.t, df) - log_area


@dataclass(frozen=True, repr=False)
class InverseGamma(Continuous):
    """For a spread itself, not for its square."""

    shape: Numbers
    scale: Numbers

    batched = ("shape", "scale", *CUTS)
    positive = ("shape", "scale")
    width_field = "scale"
    least = 0.0

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        mode = self.scale / (self.shape + 1)
        return mode, mode / np.sqrt(self.shape + 1)

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        log_x = at.log_from_lower if axis.lower == 0 else np.log(np.maximum(at.x, 0))
        log_ratio = np.minimum(np.log(self.scale) - log_x, 1e300)
        return (self.shape + 1) * log_ratio - np.exp(log_ratio) - special.gammaln(self.shape) - np.log(self.scale)

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        ratio = np.divide(self.scale, np.abs(x))
        return special.gammaincc(self.shape, ratio), special.gammainc(self.shape, ratio)


@dataclass(frozen=True, repr=False)
class Gamma(Continuous):
    """For a spread or a shape. With a shape of 1 it is an exponential."""

    shape: Numbers
    rate: Numbers

    batched = ("shape", "rate", *CUTS)
    positive = ("shape", "rate")
    least = 0.0

    @property
    def width(self) -> Numbers:
        return 1 / self.rate

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"rate": 1 / width}

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return self.shape / self.rate, np.sqrt(self.shape) / self.rate

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        log_x = at.log_from_lower if axis.lower == 0 else np.log(np.maximum(at.x, 0))
        height = self.shape * np.log(self.rate) - special.gammaln(self.shape)
        return times(self.shape - 1, log_x) - self.rate * at.x + height

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return special.gammainc(self.shape, self.rate * x), special.gammaincc(self.shape, self.rate * x)


@dataclass(frozen=True, repr=False)
class G(Prior):
    """The scales of the g priors on a linear model's fixed factors, random factors and continuous predictors."""

    fixed: Numbers = 0.5
    random: Numbers = 1.0
    continuous: Numbers = math.sqrt(2) / 4
    slopes: str | None = None
    """Whose noise a random slope's scale is measured in: one row's ("per_trial", as in BayesFactor), or that of a
    cell's mean ("per_cell"). Left out, it is per cell unless `random` has been changed."""

    batched = positive = ("fixed", "random", "continuous")
    width_field = "fixed"
    width_name = "scale"
    narrowest = 1e-4  # Smaller scales mean nothing, and cost a mixed model a hundred times the rest.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.slopes not in (None, "per_trial", "per_cell"):
            raise InputError.of(f"slopes can't be {self.slopes!r:.40}.", "Use per_trial or per_cell.")
        self.__dict__["slopes"] = self.slopes or ("per_trial" if np.any(self.random != 1) else "per_cell")

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"fixed": width, "continuous": self.continuous * width / self.fixed}


@dataclass(frozen=True, repr=False)
class Dirichlet(Prior):
    """For the cells of a table. With `rare="centred"` it expects an answer that dwarfs the others to do so."""

    concentration: Numbers = 1.0
    rare: str = "ignored"

    batched = positive = ("concentration",)
    width_name = "1 / concentration"

    @property
    def width(self) -> Numbers:
        return 1 / self.concentration

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {"concentration": 1 / width}


FAMILIES: dict[str, type[Prior]] = {
    "point": Point,
    "normal": Normal,
    "half_normal": HalfNormal,
    "cauchy": Cauchy,
    "student_t": StudentT,
    "uniform": Uniform,
    "beta": Beta,
    "moment": Moment,
    "replication": Replication,
    "g": G,
    "dirichlet": Dirichlet,
    "inverse_gamma": InverseGamma,
    "gamma": Gamma,
}
