"""What the data say, in the form that hypotheses are weighed against."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, Self

import numpy as np
from scipy import special

from prereg.errors import InputError
from prereg.evidence.integrand import Integrand, Likelihood, log_mass
from prereg.evidence.numerics.arrays import Batched, Numbers, anywhere, common_shape, plain, refuse
from prereg.evidence.numerics.axis import Axis, Places, axis_over
from prereg.evidence.numerics.mixture import Mixture
from prereg.evidence.numerics.quadrature import ROUNDING
from prereg.evidence.priors import HalfNormal, Point, Prior
from prereg.evidence.result import BayesFactor, Classical, Observed, vouched
from prereg.evidence.truncation import Cut, check_direction, check_point

POINTS_AT_ONCE = 16_384
BISECTIONS, FARTHEST_STRETCH = 36, 6.0  # the search for an interval's end reaches sinh(6), or 200, margins
LIKELIHOOD_ERROR = 1e-9  # what the likelihoods and the special functions may themselves be off by


class Statistic(Batched, ABC):
    """A frozen dataclass. One that names its numeric fields in `batched` takes arrays, and can be stacked."""

    @abstractmethod
    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        """The Bayes factor of `h1`, cut to the `direction`, against `h0`."""

    def classical(self, direction: str | None = None, against: Numbers = None) -> Classical | None:
        """The classical test of the null value, or of the parameter's value `against`. `None` if there is none."""
        return None

    def observed(self, level: float = 0.95) -> Observed | None:
        """The effect in the data, with its confidence interval at this level."""
        return None

    def poolable(self) -> tuple[Numbers, Numbers] | None:
        """The estimate and standard error that a meta-analysis takes of it, if it has one effect."""
        return None

    def effect_posterior(self, prior: Prior) -> Mixture | None:
        """In a model of many parameters: the posterior of the one effect that is tested."""
        return None

    def roughly(self, thresholds: tuple[float, ...]) -> Self:
        """For simulations: it need only be accurate enough to say on which side of these log Bayes factors it lies."""
        return self

    @property
    def is_singular(self) -> bool:
        """Whether a classical fit of its model lies on a boundary, with an SD of 0 or a correlation of ±1."""
        return False

    @property
    def is_anova(self) -> bool:
        """Whether its classical test is the exact analysis of variance, as in a balanced design."""
        return False

    @property
    def rows_in_a_cell(self) -> tuple[float, ...]:
        """Under a g prior: the m that scales each random term of its model."""
        return ()


class OneParameter(Statistic, Likelihood):
    """A statistic with a likelihood for one parameter, which is all that any prior needs.

    A subclass gives `log_likelihood` and `effect`; and `bounds`, `null` and `bump` where the defaults don't fit.
    """

    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    arcsine: ClassVar[bool] = False

    @property
    def null(self) -> Numbers:
        return 0.0

    @property
    def axis(self) -> Axis:
        """The parameter's range, and how it is stretched for integration."""
        return axis_over(self.bounds, self.arcsine)

    @abstractmethod
    def log_likelihood(self, x: Numbers) -> Numbers:
        """Up to a constant, for x of any shape and however far out. It may be -inf, but never NaN."""

    @abstractmethod
    def effect(self) -> tuple[Numbers, Numbers]:
        """An estimate and its standard error, on a scale on which studies can be pooled."""

    def bump(self) -> tuple[Numbers, Numbers]:
        return self.effect()

    def poolable(self) -> tuple[Numbers, Numbers]:
        return self.effect()

    def fitted_under(self, prior: Prior, origin: Numbers, direction: str | None) -> "OneParameter":
        """Itself, unless its likelihood is worked out only where a prior needs it."""
        return self

    def log_likelihood_at(self, at: Places) -> Numbers:
        return self.log_likelihood(at.x)

    def origin(self, h0: Prior | None) -> Numbers:
        """Where a direction cuts, and where half-normal and moment priors are centred."""
        return h0.value if isinstance(h0, Point) else self.null

    def null_side(self, h1: Prior, h0: Prior | None, direction: str | None) -> tuple[Numbers, Prior, str | None]:
        """Checks both priors, and gives the `origin`, the prior of H0, and the direction that cuts that prior."""
        origin = self.origin(h0)
        h0 = Point(origin) if h0 is None else h0
        check_priors(self, h1, h0)
        for prior in (h1, h0):
            if isinstance(prior, HalfNormal) and direction is None and not _is_one_sided(prior, origin):
                raise InputError.of("A half-normal prior needs a direction.", "Give the direction: greater or less.")
        return origin, h0, direction if isinstance(h0, HalfNormal) and not _is_one_sided(h0, origin) else None

    def weigh(self, h1: Prior, h0: Prior | None = None, direction: str | None = None) -> BayesFactor:
        origin, h0, h0_direction = self.null_side(h1, h0, direction)
        log_h0, error_h0 = self.log_marginal(h0, origin, h0_direction)
        log_h1, error_h1 = self.log_marginal(h1, origin, direction)
        if anywhere((log_h1 == -math.inf) & (log_h0 == -math.inf)):
            raise InputError.of("The data are impossible under both hypotheses.", "Check the priors and the data.")
        return vouched(log_h1 - log_h0 + np.zeros(self.batch_shape), error_h1 + error_h0)

    @np.errstate(all="ignore")
    def log_marginal(
        self, prior: Prior, origin: Numbers = 0.0, direction: str | None = None
    ) -> tuple[Numbers, Numbers]:
        """The log of the likelihood's mean under a prior, with the constant of `log_likelihood`, and its error."""
        if isinstance(prior, Point):
            check_point(prior, self.axis, origin, direction)
            log_value = self._log_likelihood_in_parts(prior)
            exact_zero = (prior.value == self.bounds[0]) | (prior.value == self.bounds[1])
            return log_value, np.where(exact_zero & (log_value == -math.inf), 0, rounding(log_value))
        cut = Cut.of(prior, self.axis, origin, direction)
        log_value, error = Integrand(cut, self).log_integral(self.closed_form(cut))
        log_kept, error_kept = log_mass(cut)
        return log_value - log_kept, error + error_kept + rounding(log_value) + rounding(log_kept)

    def _log_likelihood_in_parts(self, point: Point) -> Numbers:
        """A likelihood may need many times the memory of its argument."""
        shape = common_shape(self.batch_shape, point.batch_shape)
        if math.prod(shape) <= POINTS_AT_ONCE or not self.batched:
            return self.log_likelihood(point.value)
        flat, values = self.flattened(shape), np.broadcast_to(point.value, shape).reshape(-1)
        parts = (slice(first, first + POINTS_AT_ONCE) for first in range(0, len(values), POINTS_AT_ONCE))
        return np.concatenate([flat.take(part).log_likelihood(values[part]) for part in parts]).reshape(shape)

    def closed_form(self, cut: Cut) -> Numbers:
        """The log integral of the likelihood times the prior's family over the cut. NaN leaves it to quadrature."""
        return math.nan


def rounding(log: Numbers) -> Numbers:
    """The error that floating-point arithmetic alone leaves in a log of this size."""
    return LIKELIHOOD_ERROR + ROUNDING * abs(log)


def _is_one_sided(prior: HalfNormal, origin: Numbers) -> bool:
    starts_above = prior.lower is not None and not anywhere(prior.lower < origin)
    return starts_above or (prior.upper is not None and not anywhere(prior.upper > origin))


def check_priors(statistic: Statistic, *priors: Prior) -> None:
    """Refuses what is not a prior, and priors whose arrays don't fit the statistic's."""
    for prior in priors:
        if not isinstance(prior, Prior):
            raise InputError.of(f"{prior!r:.60} is not a prior.", "Use one such as priors.Cauchy(scale=0.707).")
    common_shape(statistic.batch_shape, *(prior.batch_shape for prior in priors))


def is_zero(against: Numbers) -> bool:
    """Whether a classical test is that of no effect."""
    return against is None or not anywhere(against != 0)


def p_value(value: Numbers, df: Numbers | None, direction: str | None) -> Numbers:
    """For a t statistic, or a z statistic where there is no `df`."""
    check_direction(direction)
    tail = -np.abs(value) if direction is None else -value if direction == "greater" else value
    return plain((special.ndtr(tail) if df is None else special.stdtr(df, tail)) * (1 if direction else 2))


def p_of_tails(below: Numbers, above: Numbers, direction: str | None) -> Numbers:
    """From the chances of a result as low, and as high, as the one seen. With no direction, twice the smaller."""
    check_direction(direction)
    return plain(above if direction == "greater" else below if direction else np.minimum(2 * np.fmin(below, above), 1))


def margin(se: Numbers, df: Numbers | None, level: float) -> Numbers:
    """Half of a confidence interval for an estimate that is normal or, with a `df`, t distributed."""
    refuse(not 0 < level < 1, "An interval's level must be between 0 and 1", level, "Write 95% as 0.95.")
    return plain(se * (special.ndtri((1 + level) / 2) if df is None else special.stdtrit(df, (1 + level) / 2)))


def accepted(p_against: Callable[[Numbers], Numbers], value: Numbers, se: Numbers, level: float) -> Observed:
    """The values that a two-sided test does not reject, found by bisection on each side of the estimate."""
    step = np.multiply.outer([-1, 1], margin(se, None, level) + np.zeros(np.shape(value)))
    inside, outside = np.zeros(step.shape), np.full(step.shape, FARTHEST_STRETCH)
    for _ in range(BISECTIONS):
        middle = (inside + outside) / 2
        rejected = p_against(value + step * np.sinh(middle)) < 1 - level
        inside, outside = np.where(rejected, inside, middle), np.where(rejected, middle, outside)
    lower, upper = value + step * np.where(outside < FARTHEST_STRETCH, np.sinh(inside), np.inf)
    return Observed(plain(value), plain(lower), plain(upper))


def bayes_factor(stat: Statistic, h1: Prior, h0: Prior | None = None, *, direction: str | None = None) -> BayesFactor:
    """How much better `h1` predicted the data than `h0`, which by default is a point at the null value.

    A `direction` of "greater" or "less" cuts `h1` there. Any number in the statistic or the priors may be an array.
    """
    if not isinstance(stat, Statistic):
        raise InputError.of(f"{stat!r:.60} is not a statistic.", "Use one such as stats.T(t=2.1, n1=25, n2=25).")
    return stat.weigh(h1, h0, direction)


def stack(statistics: Sequence[Statistic]) -> list[tuple[list[int], Statistic]]:
    """Scalar statistics as few array statistics as their classes allow, each with the positions that it stands for."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position, statistic in enumerate(statistics):
        groups[statistic.stacking_key() if statistic.batched else position].append(position)
    return [(group, statistics[group[0]].stacked([statistics[each] for each in group])) for group in groups.values()]


def weigh_each(
    statistics: Sequence[Statistic], h1: Prior, h0: Prior | None = None, direction: str | None = None
) -> BayesFactor:
    """One Bayes factor for each scalar statistic. Priors that hold arrays add their axes in front."""
    shape = common_shape(h1.batch_shape, h0.batch_shape if h0 else ())
    rows = np.arange(math.prod(shape)).reshape(*shape, 1)
    h1_across, h0_across = h1.flattened(shape).take(rows), h0.flattened(shape).take(rows) if h0 else None
    log_bf10, error = np.empty((2, *shape, len(statistics)))
    for positions, statistic in stack(statistics):
        alone = len(positions) == 1
        result = statistic.weigh(h1, h0, direction) if alone else statistic.weigh(h1_across, h0_across, direction)
        where = positions[0] if alone else positions
        log_bf10[..., where], error[..., where] = result.log_bf10, result.error
    return BayesFactor(log_bf10, error)
