"""The families of priors that are symmetric about a centre."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from prereg.evidence.numerics.arrays import Numbers, refuse
from prereg.evidence.numerics.axis import Axis, Places
from prereg.evidence.prior_base import CUTS, Continuous

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
LEAST_DF = 0.1  # with fewer, much of a t prior lies beyond the largest float


class _Symmetric(Continuous):
    """A shape that is symmetric about 0, moved and stretched to the centre and spread of `bump`."""

    @abstractmethod
    def _log_shape(self, w: Numbers) -> Numbers: ...

    @abstractmethod
    def _below(self, w: Numbers) -> Numbers: ...

    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        centre, spread = self.bump(origin, axis)
        return self._log_shape((at.x - centre) / spread) - np.log(spread)

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        centre, spread = self.bump(origin, axis)
        return self._below((x - centre) / spread), self._below((centre - x) / spread)


class _Bell(_Symmetric):
    positive = ("sd",)
    width_field = "sd"

    def _log_shape(self, w: Numbers) -> Numbers:
        return -0.5 * w * w - LOG_ROOT_TWO_PI

    def _below(self, w: Numbers) -> Numbers:
        return special.ndtr(w)


@dataclass(frozen=True, repr=False)
class Normal(_Bell):
    mean: Numbers
    sd: Numbers

    batched = ("mean", "sd", *CUTS)

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return self.mean, self.sd


@dataclass(frozen=True, repr=False)
class HalfNormal(_Bell):
    """A normal centred on the null value, of which a direction keeps one half."""

    sd: Numbers

    batched = ("sd", *CUTS)

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return origin, self.sd


@dataclass(frozen=True, repr=False)
class Cauchy(_Symmetric):
    scale: Numbers
    location: Numbers = 0.0

    batched = ("scale", "location", *CUTS)
    positive = ("scale",)
    width_field = "scale"

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return self.location, self.scale

    def _log_shape(self, w: Numbers) -> Numbers:
        return -math.log(math.pi) - np.log(1 + w * w)

    def _below(self, w: Numbers) -> Numbers:
        return np.arctan2(1, -w) / math.pi


@dataclass(frozen=True, repr=False)
class StudentT(_Symmetric):
    scale: Numbers
    df: Numbers
    location: Numbers = 0.0

    batched = ("scale", "df", "location", *CUTS)
    positive = ("scale",)
    width_field = "scale"

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse(self.df < LEAST_DF, f"The prior's df must be at least {LEAST_DF}", self.df)

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return self.location, self.scale

    def _log_shape(self, w: Numbers) -> Numbers:
        height = np.log(special.poch(self.df / 2, 0.5) / np.sqrt(math.pi * self.df))
        return height - (self.df + 1) / 2 * np.log1p(w * w / self.df)

    def _below(self, w: Numbers) -> Numbers:
        return special.stdtr(self.df, w)


@dataclass(frozen=True, repr=False)
class Moment(_Symmetric):
    """Non-local: no density at the null value, and a peak at a distance of `mode` on each side of it."""

    mode: Numbers

    batched = ("mode", *CUTS)
    positive = ("mode",)
    width_field = "mode"

    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        return origin, self.mode

    def _log_shape(self, w: Numbers) -> Numbers:
        square = np.minimum(w * w, 1e300)
        return math.log(2 / math.sqrt(math.pi)) + np.log(square) - square

    def _below(self, w: Numbers) -> Numbers:
        tail = special.gammaincc(1.5, w * w) / 2
        return np.where(w < 0, tail, 1 - tail)
