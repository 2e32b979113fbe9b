"""What a report draws and tabulates of each hypothesis, computed here so that the report computes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr, ndtri

from prereg.analysis.examination import Examination
from prereg.analysis.fit import Fit
from prereg.analysis.logs import logged_column
from prereg.analysis.sample import about
from prereg.analysis.trials import Trials
from prereg.errors import NumericalError
from prereg.evidence.distributions import Curve
from prereg.keys.priors import Prior
from prereg.methods.coefficient.keys import CoefficientKeys
from prereg.methods.pictures import Groups, Picture, Residuals, Scatter
from prereg.methods.shared.linear_models import LinearTest
from prereg.methods.shared.moments import MomentTest
from prereg.plan.hypothesis import Hypothesis
from prereg.result import Result
from prereg.steps import Step
from prereg.table import Floats, Ints, starts_of

POINTS = 160
MOST_BINS = 12
FEWEST_FOR_ACCRUAL = 6
# The ends of a plot: a posterior almost whole, and the body of a prior, whose tails may be a Cauchy's.
POSTERIOR_TAIL, PRIOR_TAIL = 1e-4, 0.05


@dataclass(frozen=True, eq=False)
class Densities:
    """Curves over one grid. A point prior has no curve, and its value is in `point`."""

    x: Floats
    prior: Floats | None
    posterior: Floats | None = None
    point: float | None = None


class Descriptive(Result):
    """One group or measure in a test."""

    name: str
    n: int
    mean: float
    sd: float | None
    median: float
    smallest: float
    largest: float


@dataclass(frozen=True, eq=False)
class FitCheck:
    """A model's standardized residuals, in few enough points to draw."""

    quantiles: Floats
    """Two rows: the quantiles that the model expects, and those found."""
    bins: Floats
    """Three rows, over bins of the fitted values: their mean, and the residuals' mean and SD."""
    outside: float
    """The share of residuals outside the range in which the model expects 95%."""
    is_singular: bool = False


@dataclass(frozen=True)
class SplitExhibits:
    """One lab or sample."""

    arrived: int
    """Its participants, before any step."""
    descriptives: tuple[Descriptive, ...]
    corrected_to: tuple[str, ...]
    """The analyses that its test turned into, as registered, because these data break an assumption."""


@dataclass(frozen=True, eq=False)
class Exhibits:
    """What is drawn and tabulated of one hypothesis."""

    picture: Picture | None = None
    descriptives: tuple[Descriptive, ...] = ()
    densities: Densities | None = None
    """Under h1 without the cut by direction, like the estimate."""
    accrual: tuple[Ints, Floats] | None = None
    """For a design without looks: participants, and log BF10 on the first so many of the finally prepared table."""
    fit_check: FitCheck | None = None
    trials: int = 0
    """The rows behind the summaries that are tested; 0 if there are none, or they can't be traced."""
    splits: Mapping[str, SplitExhibits] = field(default_factory=dict)
    items: Mapping[str, int] = field(default_factory=dict)
    """The number of levels of each random factor but the participant."""
    logs_of: str | None = None
    """Where every tested measure is a natural log: the column on the original scale, for the first."""
    rows_in_a_cell: tuple[float, ...] = ()
    is_anova: bool = False
    lacking: tuple[str, ...] = ()
    """The test's columns in which a value was missing."""


def exhibit(examination: Examination) -> dict[str, Exhibits]:
    """The exhibits of each hypothesis, by id."""
    found, trials = {}, Trials(examination)
    for name, fit in examination.fits.items():
        with about(fit.hypothesis):
            own = _exhibits(fit, examination.plan.steps, has_looks=len(examination.monitoring.ends) > 1)
            splits, lacking = _splits(examination, fit.hypothesis), _lacking(examination, fit)
            found[name] = replace(own, trials=trials.of(fit.hypothesis), splits=splits, lacking=lacking)
    return found


def _lacking(examination: Examination, fit: Fit) -> tuple[str, ...]:
    if fit.hypothesis.test.pools:
        return ()
    table = examination.samples[fit.hypothesis.id].in_branch(fit.branch).prepared(examination.end)
    return tuple(use.column for use in fit.hypothesis.test.uses() if np.isnan(table[use.column].values).any())


def _splits(examination: Examination, hypothesis: Hypothesis) -> dict[str, SplitExhibits]:
    if not (fits := examination.splits.fits(hypothesis, examination.end, examination.counts_until(examination.end))):
        return {}
    table = examination.analysed
    column = table[examination.plan.split_by or ""]
    arrived = {column.shown(value): table.take(column.values == value).people for value in np.unique(column.values)}
    return {
        level: SplitExhibits(
            arrived.get(level, 0),
            _descriptives(fit.hypothesis.test.picture(fit.table, None)) if fit.statistic else (),
            _corrected_to(fit),
        )
        for level, fit in fits.items()
    }


def _corrected_to(fit: Fit) -> tuple[str, ...]:
    concerns = fit.hypothesis.test.concerns(fit.table, fit.hypothesis.built_h1) if fit.statistic else ()
    return tuple(concern.analysis for concern in concerns if concern.is_met)


def prior_densities(hypothesis: Hypothesis, prior: Prior, *, directed: bool = True) -> Densities | None:
    """For Stage 1. `None` where the test has no one parameter. H0 is not `directed`."""
    if hypothesis.null is None:
        return None
    if prior.point is not None:
        return Densities(np.array(sorted([hypothesis.null, prior.point])), None, point=prior.point)
    curve = hypothesis.curve_of(prior, hypothesis.side if directed else None)
    return _densities(hypothesis, [(curve, PRIOR_TAIL)])


def _exhibits(fit: Fit, common: Sequence[Step], *, has_looks: bool) -> Exhibits:
    hypothesis = fit.hypothesis
    if fit.statistic is None or hypothesis.per_split:
        return Exhibits()
    picture = hypothesis.test.picture(fit.table, hypothesis.built_h1)
    found = fit.posterior
    densities = _densities(hypothesis, [(found.prior, 3 * PRIOR_TAIL), (found, POSTERIOR_TAIL)]) if found else None
    residuals = hypothesis.test.residuals(fit.table, fit.statistic, hypothesis.built_h1)
    accrual = None if has_looks else _accrual(fit)
    check = replace(_fit_check(residuals), is_singular=fit.statistic.is_singular) if residuals else None
    return Exhibits(
        picture,
        _descriptives(picture),
        densities,
        accrual,
        check,
        items=_items(fit),
        logs_of=_logs_of(fit, picture, (*common, *hypothesis.steps)),
        rows_in_a_cell=fit.statistic.rows_in_a_cell,
        is_anova=fit.statistic.is_anova,
    )


def _items(fit: Fit) -> dict[str, int]:
    test, table = fit.hypothesis.test, fit.table
    names = test.units(table.participant) if isinstance(test, LinearTest) else []
    names += test.model.groupings if isinstance(test, CoefficientKeys) else []
    return {name: len(np.unique(table[name].values)) for name in names if name != table.participant}


def _logs_of(fit: Fit, picture: Picture, steps: Sequence[Step]) -> str | None:
    if not isinstance(picture, Groups):
        return None
    used = [use.column for use in fit.hypothesis.test.uses()]
    originals = [logged_column(name, steps) for name in ([picture.outcome] if picture.outcome in used else used)]
    return originals[0] if all(originals) else None


def _accrual(fit: Fit) -> tuple[Ints, Floats] | None:
    hypothesis, table = fit.hypothesis, fit.table
    if not hypothesis.by_bayes_factor or table.people < FEWEST_FOR_ACCRUAL:
        return None
    in_one_pass = isinstance(hypothesis.test, MomentTest)
    if not in_one_pass and len(table) > table.people:
        return None  # A model of trials is too costly to fit again for a figure that decides nothing.
    points = 40 if in_one_pass else 8
    sizes = np.unique(np.linspace(0, table.people, points + 1)[1:].round().astype(np.intp).clip(1))
    ends = np.append(starts_of(table.person), len(table))[sizes]
    logs = hypothesis.log_bf10(hypothesis.test.reduce_first(table, ends))
    return sizes[~np.isnan(logs)], logs[~np.isnan(logs)]


def _densities(hypothesis: Hypothesis, curves: list[tuple[Curve, float]]) -> Densities | None:
    """A prior, and any posterior. One that is too extreme to draw costs the report a figure, and no more."""
    try:
        x = _grid(hypothesis, curves)
        prior, *posterior = (_drawable(curve, x) for curve, _ in curves)
    except NumericalError:
        return None
    return Densities(x, prior, next(iter(posterior), None))


def _grid(hypothesis: Hypothesis, curves: list[tuple[Curve, float]]) -> Floats:
    """Even over the whole plot, and again over each curve, so that a narrow one keeps its shape."""
    parameter = hypothesis.test.parameter
    spans = [np.asarray(curve.quantile(np.array([tail, 1 - tail]))) for curve, tail in curves]
    low, high = np.min([*np.concatenate(spans), hypothesis.null]), np.max([*np.concatenate(spans), hypothesis.null])
    margin = (high - low) * 0.12
    whole = np.linspace(max(low - margin, parameter.lower), min(high + margin, parameter.upper), POINTS)
    keys = hypothesis.prior.model_dump(exclude_none=True)
    cuts = np.hstack([keys.get(key, ()) for key in ("lower", "upper", "outside")])
    edges = np.add.outer(np.append(cuts, hypothesis.null or 0), np.array([-1e-9, 1e-9]) * (high - low)).ravel()
    x = np.unique(np.concatenate([whole, edges, *(np.linspace(span[0], span[1], POINTS // 2) for span in spans)]))
    return np.asarray(x[(x >= whole[0]) & (x <= whole[-1])])


def _drawable(curve: Curve, x: Floats) -> Floats:
    """A density that is infinite at an end, as a beta's can be, is drawn as high as its highest finite value."""
    density = np.asarray(curve.density(x))
    return np.asarray(np.minimum(density, density[np.isfinite(density)].max()))


def _fit_check(residuals: Residuals) -> FitCheck:
    rows = len(residuals.residuals)
    ranks = np.unique(np.rint(ndtr(np.linspace(-1, 1, POINTS) * ndtri(1 - 0.5 / rows)) * rows - 0.5)).astype(np.intp)
    ranks = np.arange(rows) if rows <= POINTS else ranks.clip(0, rows - 1)
    edges = np.unique(np.quantile(residuals.fitted, np.linspace(0, 1, min(max(rows // 15, 2), MOST_BINS) + 1)[1:]))
    place = np.searchsorted(edges, residuals.fitted)
    bins = [
        (residuals.fitted[chosen].mean(), residuals.residuals[chosen].mean(), residuals.residuals[chosen].std())
        for chosen in (place == each for each in np.unique(place))
    ]
    return FitCheck(
        np.array([ndtri((ranks + 0.5) / rows), np.sort(residuals.residuals)[ranks]]),
        np.array(bins).T,
        float(np.mean(np.abs(residuals.residuals) > ndtri(0.975))),
    )


def _descriptives(picture: Picture) -> tuple[Descriptive, ...]:
    if isinstance(picture, Scatter):
        named = {picture.x_label: picture.x, picture.y_label: picture.y}
    else:
        named = picture.values if isinstance(picture, Groups) else {}
    return tuple(descriptive(name, values) for name, values in named.items() if len(values))


def descriptive(name: str, values: Floats) -> Descriptive:
    """Of at least one value, none of them missing."""
    return Descriptive(
        name=name,
        n=len(values),
        mean=float(values.mean()),
        sd=float(values.std(ddof=1)) if len(values) > 1 else None,
        median=float(np.median(values)),
        smallest=float(values.min()),
        largest=float(values.max()),
    )
