"""Distributions of one parameter: a cut prior, or a posterior."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from prereg.errors import InputError
from prereg.evidence.integrand import INTEGRALS_AT_ONCE, Integrand, log_mass
from prereg.evidence.numerics.arrays import Floats, Ints, Numbers, as_numbers, common_shape, plain, refuse
from prereg.evidence.numerics.axis import Axis, axis_over
from prereg.evidence.priors import Point, Prior
from prereg.evidence.statistic import OneParameter, Statistic, check_priors
from prereg.evidence.tabulated import Tabulated, check_error
from prereg.evidence.truncation import Cut, check_point, kept_range

MOST_KEPT = 50_000


class Curve:
    """A distribution of one parameter. Where the prior or the data hold arrays, so does each result."""

    def __init__(
        self, prior: Prior, axis: Axis, origin: Numbers, direction: str | None, data: OneParameter | None = None
    ) -> None:
        self._source: Point | Integrand
        if isinstance(prior, Point):
            check_point(prior, axis, origin, direction)
            self._source = prior
        else:
            self._source = Integrand(Cut.of(prior, axis, origin, direction), data)
        self._shape = common_shape(self._source.batch_shape, data.batch_shape if data else ())
        self._kept: list[tuple[Ints, Tabulated]] = []

    @cached_property
    def median(self) -> Numbers:
        """The value with half of the mass below it."""
        return self.quantile(0.5)

    @cached_property
    def mean(self) -> Numbers:
        """Infinite where a tail is too heavy for there to be one."""
        return self._summary(Tabulated.means)

    @cached_property
    def mode(self) -> Numbers:
        """The value with the highest density."""
        return self._summary(Tabulated.modes)

    def interval(self, level: Numbers = 0.95) -> tuple[Numbers, Numbers]:
        """The central interval that holds this share of the mass."""
        level = as_numbers("level", level)
        refuse((level <= 0) | (level >= 1), "An interval's level must be between 0 and 1", level, "Write 95% as 0.95.")
        level = np.broadcast_to(level, common_shape(self._shape, np.shape(level)))
        lower, upper = self.quantile(np.stack([1 - level, 1 + level]) / 2)
        return plain(lower), plain(upper)

    @np.errstate(all="ignore")
    def quantile(self, p: Numbers) -> Numbers:
        """The value with the share `p` of the mass below it."""
        p = as_numbers("p", p)
        refuse((p < 0) | (p > 1), "A quantile's p must be between 0 and 1", p)
        shape = common_shape(self._shape, np.shape(p))
        if isinstance(self._source, Point):
            return plain(np.full(shape, self._source.value))
        owner = np.broadcast_to(np.arange(math.prod(self._shape)).reshape(self._shape), shape).reshape(-1)
        shares, found = np.broadcast_to(p, shape).reshape(-1), np.empty(len(owner))
        for rows, table in self._tables(self._source):
            asked = np.flatnonzero((owner >= rows[0]) & (owner <= rows[-1]))
            for some in np.array_split(asked, len(asked) // INTEGRALS_AT_ONCE + 1):
                found[some] = table.quantiles(owner[some] - rows[0], shares[some])
        lowest, highest = self._source.cut.ends()
        return plain(
            np.where(p == 0, lowest, np.where(p == 1, highest, np.clip(found.reshape(shape), lowest, highest)))
        )

    @np.errstate(all="ignore")
    def probability(self, lower: Numbers | None = None, upper: Numbers | None = None) -> Numbers:
        """The mass between two values. None is no bound. A small one is exact in relative terms too."""
        lower = -math.inf if lower is None else as_numbers("lower", lower, infinite=True)
        upper = math.inf if upper is None else as_numbers("upper", upper, infinite=True)
        shape = common_shape(self._shape, np.shape(lower), np.shape(upper))
        refuse(lower > upper, "An interval's lower end can't be above its upper end", lower)
        source = self._source
        if isinstance(source, Point):
            return plain(np.full(shape, (lower <= source.value) & (source.value <= upper), dtype=float))
        log_part, error = _log_integral(source.altered(cut=source.cut.within(lower, upper)))
        share = np.minimum(np.exp(log_part - self._log_total), 1)
        check_error(self._log_total, np.where(share == 0, 0, share * error))
        return plain(share)

    @np.errstate(all="ignore")
    def density(self, x: Numbers) -> Numbers:
        """A point's density is infinite at its value."""
        x = as_numbers("x", x)
        shape = common_shape(self._shape, np.shape(x))
        if isinstance(self._source, Point):
            return plain(np.full(shape, np.where(x == self._source.value, math.inf, 0)))
        cut = self._source.cut
        log_density = self._source.log_density(cut.axis.at(np.clip(x, *cut.ends()))) - self._log_total
        return plain(np.where(cut.holds(x), np.exp(log_density), 0))

    def draw(self, generator: np.random.Generator, size: int) -> Floats:
        """`size` random values, along the first axis."""
        return np.asarray(self.quantile(np.maximum(generator.random((size, *self._shape)), 2.0**-54)))

    @cached_property
    def _log_total(self) -> Numbers:
        assert isinstance(self._source, Integrand)
        log_total, error = _log_integral(self._source)
        check_error(log_total, error)
        return log_total

    @np.errstate(all="ignore")
    def _summary(self, of_table: Callable[[Tabulated], Floats]) -> Numbers:
        if isinstance(self._source, Point):
            return self.median
        found = np.empty(math.prod(self._shape))
        for rows, table in self._tables(self._source):
            found[rows] = of_table(table)
        return plain(found.reshape(self._shape))

    def _tables(self, integrand: Integrand) -> Iterable[tuple[Ints, Tabulated]]:
        """They are kept for the next question only if they are few."""
        size = math.prod(self._shape)
        tables = ((rows, Tabulated(part, len(rows))) for rows, part in integrand.parts(np.arange(size)))
        if size > MOST_KEPT:
            return tables
        self._kept = self._kept or list(tables)
        return self._kept

    def __repr__(self) -> str:
        if self._shape:
            return f"{type(self).__name__}(an array of shape {self._shape})"
        lower, upper = self.interval()
        return f"{type(self).__name__}(median={self.median:.4g}, 95% interval {lower:.4g} to {upper:.4g})"


def _log_integral(integrand: Integrand) -> tuple[Numbers, Numbers]:
    return integrand.log_integral() if integrand.likelihood else log_mass(integrand.cut)


class PriorCurve(Curve):
    """A prior after all its cuts, with no data."""

    def __init__(self, prior: Prior, axis: Axis, origin: Numbers, direction: str | None) -> None:
        super().__init__(prior, axis, origin, direction)
        self._undirected = Curve(prior, axis, origin, None)
        self._side = kept_range(axis, origin, direction)

    @property
    def kept(self) -> Numbers:
        """The share of its mass that the direction keeps. For a half-normal that is a half."""
        return self._undirected.probability(*self._side)


class Posterior(Curve):
    """What is known of a parameter after the data. `prior` is what was known before."""

    def __init__(self, data: OneParameter, prior: Prior, origin: Numbers, direction: str | None) -> None:
        super().__init__(prior, data.axis, origin, direction, data)
        self.prior = PriorCurve(prior, data.axis, origin, direction)

    def prior_probability(self, lower: Numbers | None = None, upper: Numbers | None = None) -> Numbers:
        """The mass between two values before the data."""
        return self.prior.probability(lower, upper)

    def prior_density(self, x: Numbers) -> Numbers:
        """The density before the data."""
        return self.prior.density(x)


def posterior(stat: Statistic, prior: Prior, *, direction: str | None = None, h0: Prior | None = None) -> Posterior:
    """The posterior under `prior`. With no direction, a half-normal is the whole normal.

    `h0` matters only where it is a point away from the null value: it then takes the null value's place.
    """
    if not isinstance(stat, OneParameter):
        raise InputError.of(f"A {type(stat).__name__} has no single parameter to estimate.")
    check_priors(stat, prior, *([] if h0 is None else [h0]))
    origin = stat.origin(h0)
    return Posterior(stat.fitted_under(prior, origin, direction), prior, origin, direction)


def prior_curve(
    prior: Prior,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    null: Numbers = 0.0,
    direction: str | None = None,
    *,
    arcsine: bool = False,
) -> PriorCurve:
    """A prior as it lies on a parameter with these `bounds`. `arcsine` is for Kendall's tau."""
    return PriorCurve(prior, axis_over(bounds, arcsine), as_numbers("null", null), direction)
