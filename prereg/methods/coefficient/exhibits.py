"""What a report shows of a fitted model: its estimates, the data with the fit, and the residuals."""

import math
import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import special

from prereg.evidence import priors
from prereg.evidence.mixed.estimates import Draws, drawn_predictor
from prereg.evidence.mixed.model import Data
from prereg.evidence.mixed.statistics import MixedStatistic
from prereg.methods.base import Listing
from prereg.methods.coefficient.arrays import categories
from prereg.methods.coefficient.coding import Contrast, Effect
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import NORMAL, WITH_LINK
from prereg.methods.coefficient.words import rounded, scale_name, term_name
from prereg.methods.pictures import Groups, Interval, ModelEffect, Picture, Residuals, Scatter
from prereg.methods.shared.factors import INTERVAL, cells_of, is_between
from prereg.table import Column, Floats, Table, firsts_of

MOST_CELLS = 24
MOST_ROWS = 300
MOST_PREDICTIONS = 120_000
POINTS_ON_A_LINE = 21
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
SHARES = (0.5, 0.025, 0.975)
RATIOS = {
    "lognormal": "ratio",
    "poisson": "rate ratio",
    "negative_binomial": "rate ratio",
    "ordinal": "cumulative odds ratio",
}


def estimates(design: Design, table: Table, statistic: MixedStatistic, h1: priors.Prior | None) -> Listing:
    """Every coefficient, SD and correlation, with the prior that it had. No direction cuts the tested one's."""
    found = statistic.draws(h1)
    rows: list[tuple[str | float, ...]] = [
        (name, prior, *_summary(values))
        for name, prior, values in _parameters(design, table, statistic, found, _label(h1) if h1 else "very wide")
    ]
    scale = "on the log scale" if design.test.likelihood == "lognormal" else f"in {scale_name(design.test)}"
    title = f"Priors and posterior estimates of the model, {scale}"
    return Listing(title=title, header=("Parameter", "Prior", *INTERVAL), rows=tuple(rows))


def simple_slopes(design: Design, table: Table, statistic: MixedStatistic, h1: priors.Prior | None) -> list[Listing]:
    """Where one interaction with a covariate is tested: the first predictor's coefficient at values of the second."""
    tested, *others = design.weights
    if others or len(tested.contrasts) != 2 or all(each.levels for each in tested.contrasts):
        return []
    focal, moderator = tested.contrasts
    main = Effect((focal,))
    if main not in design.fixed or len(moderator.levels) > 2:
        return []
    if moderator.levels:
        places = dict(zip(moderator.levels, moderator.numbers, strict=True))
    else:
        values = moderator.values(table)[firsts_of(table.person) if is_between(table, moderator.column) else ...]
        at = values.mean() + values.std(ddof=1) * np.array([-1, 0, 1])
        names = ("1 SD below the mean", "the mean", "1 SD above the mean")
        places = {f"{name} ({rounded(round(x, 9))})": x for name, x in zip(names, at.tolist(), strict=True)}
    draws = dict(zip(design.fixed, _coefficients(design, statistic.draws(h1)), strict=True))
    rows: list[tuple[str | float, ...]] = [
        (name, *_summary(draws[main] + x * draws[tested])) for name, x in places.items()
    ]
    has_more = sum(focal in effect.contrasts for effect in design.fixed) > 2
    title = f"Simple slopes in that model: the coefficient of {focal.label} by {moderator.label}"
    title += ", where the other predictors are 0" * has_more
    return [Listing(title=title, header=(moderator.column, *INTERVAL), rows=tuple(rows))]


def _summary(draws: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in np.quantile(draws, SHARES, method="hazen")]


def _parameters(
    design: Design, table: Table, statistic: MixedStatistic, found: Draws, h1: str
) -> Iterator[tuple[str, str, Floats]]:
    test, given, family = design.test, statistic.fit.priors, statistic.fit.data.family
    for effect, values in zip(design.fixed, _coefficients(design, found), strict=True):
        is_own = effect in design.others
        prior = (
            _label(given.fixed[design.others.index(effect)])
            if is_own
            else h1
            if len(design.weights) == 1 or test.is_joint
            else ""
        )
        if effect.contrasts or test.likelihood != "ordinal":
            yield effect.name, prior, values
            continue
        names = categories(test, table)[1]
        for lower, upper, offset in zip(names, names[1:], family.thresholds(found.spreads.extra), strict=False):
            yield f"threshold between {lower} and {upper}", prior, values + offset
    if len(design.weights) > len(design.tested):
        yield term_name(test), h1, found.tested
    for term, root, of_sds in zip(statistic.fit.data.terms, found.spreads.roots, given.sds, strict=True):
        sds = np.sqrt((root**2).sum(axis=1))
        kinds = ["intercepts" if name == "intercept" else f"slopes of {name}" for name in term.names]
        for name, prior_of_sd, values in zip(kinds, of_sds, sds, strict=True):
            yield f"SD of {name} by {term.factor}", f"{_label(prior_of_sd)}, above 0", values
        for a, b in combinations(range(len(sds)), 2):
            name = f"correlation of {kinds[a]} and {kinds[b]} by {term.factor}"
            yield name, f"LKJ({given.eta:g})", (root[a] * root[b]).sum(axis=0) / (sds[a] * sds[b])
    if given.extra:
        is_sigma, (values,) = test.likelihood in NORMAL, found.spreads.extra
        yield (
            "residual SD" if is_sigma else "shape",
            f"{_label(given.extra)}, above 0",
            values if is_sigma else values**-2,
        )


def _label(prior: priors.Prior) -> str:
    """With the numbers that a default took from the data."""
    if isinstance(prior, priors.StudentT):
        return f"t({rounded(prior.location)}, {rounded(prior.scale)}, df = {rounded(prior.df)})"
    keys = ("location", "scale") if isinstance(prior, priors.Cauchy) else prior.batched
    numbers = (rounded(value) for key in keys if isinstance(value := getattr(prior, key), float))
    name = re.sub(r"\B(?=[A-Z])", "-", type(prior).__name__).capitalize()
    return f"{name}({', '.join(numbers)})"


def _coefficients(design: Design, found: Draws) -> Floats:
    """[coefficient, draw], as the formula has them."""
    if design.test.is_joint:
        by_effect = dict(zip(design.others + design.tested, found.coefficients, strict=True))
    else:
        by_effect, (first, *rest), weights = (
            dict(zip(design.others, found.coefficients, strict=True)),
            design.weights,
            design.weights,
        )
        by_effect[first] = (found.tested - sum(weights[each] * by_effect[each] for each in rest)) / weights[first]
    return np.array([by_effect[effect] for effect in design.fixed])


def picture(design: Design, table: Table, statistic: MixedStatistic, h1: priors.Prior | None) -> Picture:
    """Each participant's mean in each tested cell, or the rows along a tested covariate, with the model's mean."""
    test, found = design.test, statistic.draws(h1)
    label, y = _observed(design, table)
    effect = _effect(design, table, statistic.fit.data, found)
    contrasts = [contrast for tested in design.weights for contrast in tested.contrasts]
    factors = {contrast.column: contrast.levels for contrast in contrasts if contrast.levels}
    if contrasts and not factors:
        name = contrasts[0].column
        x, (some, shares) = table[name].values, _distinct_rows(design, table)
        along = np.linspace(x.min(), x.max(), POINTS_ON_A_LINE)
        moved = (some.with_columns({name: Column("number", np.full(len(some), at))}) for at in along)
        line = np.array([np.median(shares @ _expected(design, each, statistic.fit.data, found)) for each in moved])
        return Scatter(name, label, x, y, (along, line + _first_value(design, table)), effect)
    tried = (cells_of(table, dict(list(factors.items())[:count]), MOST_CELLS) for count in range(len(factors), 0, -1))
    codes, names = next(filter(None, tried), (np.zeros(len(table), dtype=np.intp), (test.model.outcome,)))
    values, fitted = {}, []
    for cell in np.unique(codes):
        rows, name = table.take(codes == cell), names[cell]
        person = np.unique(rows.person, return_inverse=True)[1]
        values[name] = np.bincount(person, y[codes == cell]) / np.bincount(person)
        some, shares = _distinct_rows(design, rows)
        means = shares @ _expected(design, some, statistic.fit.data, found) + _first_value(design, table)
        fitted.append(Interval(name, *np.quantile(means, SHARES).tolist()))
    is_paired = len(values) > 1 and all(len(each) == table.people for each in values.values())
    return Groups(label, values, paired=is_paired, fitted=tuple(fitted), effect=effect)


def _effect(design: Design, table: Table, data: Data, found: Draws) -> ModelEffect | None:
    """For one coefficient, of covariates and of factors that have two levels."""
    test, (tested, *others) = design.test, design.weights
    factors = [each for each in tested.contrasts if each.levels]
    if others or design.weights[tested] != 1 or not tested.contrasts or any(len(each.levels) > 2 for each in factors):
        return None
    is_ratio = test.likelihood != "normal"
    name = RATIOS.get(test.likelihood, "odds ratio") if is_ratio else "difference"
    if len(factors) == 2:
        name = f"ratio of {name}s" if is_ratio else "difference of differences"
    if len(factors) > 2 or (test.likelihood in WITH_LINK and test.link == "probit"):
        name = ""
    times = math.prod(max(each.numbers) - min(each.numbers) for each in factors)
    per = tuple(each.column for each in tested.contrasts if not each.levels)
    levels = tuple(
        level for each in factors for level in each.levels[:: 1 if each.numbers[0] > each.numbers[1] else -1]
    )
    if per or len(factors) > 1 or not is_ratio:
        return ModelEffect(name, times, is_ratio, per, levels)
    # The same rows are put at each level in turn, so that no other predictor differs between the two means.
    some, shares = _distinct_rows(design, table)
    high, low = (
        shares @ _expected(design, _at_level(some, factors[0], level), data, found) + _first_value(design, table)
        for level in levels
    )
    means = float(np.median(high)), float(np.median(low))
    return ModelEffect(
        name, times, is_ratio, (), levels, means, Interval("", *np.quantile(high - low, SHARES).tolist())
    )


def _at_level(table: Table, factor: Contrast, level: str) -> Table:
    return table.with_columns({factor.column: Column("category", np.zeros(len(table)), (level,))})


def _observed(design: Design, table: Table) -> tuple[str, Floats]:
    """The outcome on the scale that is drawn. Ordered categories count from 1."""
    test, name = design.test, design.test.model.outcome
    if test.likelihood == "ordinal":
        return name, categories(test, table)[0] + _first_value(design, table)
    if divisor := test.trials or test.exposure:
        per = "as a proportion of" if test.trials else "per unit of"
        return f"{name} {per} {divisor}", table[name].values / table[divisor].values
    return name, table[name].values


def _first_value(design: Design, table: Table) -> float:
    column = table[design.test.model.outcome]
    if design.test.likelihood != "ordinal":
        return 0.0
    return 1.0 if column.is_labelled else float(column.values.min())


def _distinct_rows(design: Design, table: Table) -> tuple[Table, Floats]:
    """A row for each combination of the predictors, with its share. Beyond `MOST_ROWS`, an even sample stands in."""
    predictors = np.column_stack([np.zeros(len(table)), *(table[name].values for name in design.test.model.predictors)])
    _, rows, counts = np.unique(predictors, axis=0, return_index=True, return_counts=True)
    if len(rows) > MOST_ROWS:
        places = np.searchsorted(counts.cumsum(), (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS * len(table))
        rows, counts = rows[places], np.ones(MOST_ROWS, dtype=np.intp)
    return table.take(rows), counts / counts.sum()


def _expected(design: Design, table: Table, data: Data, found: Draws) -> Floats:
    """[row, draw]: the mean outcome over new participants and items. With many rows, fewer draws are used."""
    some = np.argsort(found.tested)[
        (stride := math.ceil(len(found.tested) * len(table) / MOST_PREDICTIONS)) // 2 :: stride
    ]
    columns = np.column_stack([effect.values(table) for effect in design.fixed])
    if design.test.likelihood == "ordinal":
        columns[:, 0] = -1
    means, extra = columns @ _coefficients(design, found)[:, some], found.spreads.extra[:, some]
    variances = np.zeros_like(means)
    for varying, root in zip(design.random, found.spreads.roots, strict=True):
        values = np.column_stack([effect.values(table) for effect in varying.effects])
        variances += (np.tensordot(values, root[..., some], 1) ** 2).sum(axis=1)
    if design.test.likelihood == "lognormal":
        return np.asarray(np.exp(np.minimum(means + (variances + extra[0] ** 2) / 2, 300)))
    at_nodes = [data.family.mean(means + node * np.sqrt(variances), extra) for node in NODES]
    return np.asarray(np.tensordot(WEIGHTS, at_nodes, 1) / math.sqrt(2 * math.pi))


def residuals(design: Design, table: Table, statistic: MixedStatistic) -> Residuals:
    """Quantile residuals, given one draw of all effects. A discrete outcome's are spread by seeded random numbers."""
    test, family = design.test, statistic.fit.data.family
    predictor, extra = drawn_predictor(statistic.estimated(None).fit)
    predictor, y = predictor[: len(table)], statistic.fit.data.y
    if family.is_normal:
        return Residuals(predictor, (y - predictor) / extra[0])
    if test.trials:
        y, trials = table[test.model.outcome].values, table[test.trials].values.astype(np.int64)
        below, above = (
            np.nan_to_num(special.bdtr(at, trials, family.mean(predictor, extra[:, None]))) for at in (y - 1, y)
        )
    else:
        below, above = family.cdf(y - 1, predictor, extra), family.cdf(y, predictor, extra)
    shares = below + (above - below) * np.random.default_rng(0).random(len(y))
    return Residuals(predictor, special.ndtri(np.clip(shares, 1e-12, 1 - 1e-12)))
