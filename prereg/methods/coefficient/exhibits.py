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
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import NORMAL
from prereg.methods.coefficient.words import rounded, scale_name, term_name
from prereg.methods.pictures import Groups, Interval, Picture, Residuals, Scatter
from prereg.methods.shared.factors import INTERVAL, cells_of
from prereg.table import Column, Floats, Table

MOST_CELLS = 24
MOST_ROWS = 300
DRAWS_DRAWN = 400
POINTS_ON_A_LINE = 21
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
SHARES = (0.5, 0.025, 0.975)


def estimates(design: Design, table: Table, statistic: MixedStatistic, h1: priors.Prior | None) -> Listing:
    """Every coefficient, SD and correlation, with the prior that it had."""
    found = statistic.draws(h1)
    rows: list[tuple[str | float, ...]] = [
        (name, prior, *(float(f"{value:.4g}") for value in np.quantile(values, SHARES)))
        for name, prior, values in _parameters(design, table, statistic, found, _label(h1) if h1 else "very wide")
    ]
    title = f"Posterior estimates of the model, in {scale_name(design.test)}, with no restriction by direction"
    return Listing(title=title, header=("Parameter", "Prior", *INTERVAL), rows=tuple(rows))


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
        for name, prior_of_sd, values in zip(term.names, of_sds, sds, strict=True):
            yield f"SD of {name} by {term.factor}", _label(prior_of_sd), values
        for a, b in combinations(range(len(sds)), 2):
            name = f"correlation of {term.names[a]} and {term.names[b]} by {term.factor}"
            yield name, f"LKJ({given.eta:g})", (root[a] * root[b]).sum(axis=0) / (sds[a] * sds[b])
    if given.extra:
        is_sigma, (values,) = test.likelihood in NORMAL, found.spreads.extra
        yield "residual SD" if is_sigma else "shape", _label(given.extra), values if is_sigma else values**-2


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
    contrasts = [contrast for effect in design.weights for contrast in effect.contrasts]
    factors = {contrast.column: contrast.levels for contrast in contrasts if contrast.levels}
    if contrasts and not factors:
        name = contrasts[0].column
        x, some = table[name].values, _thinned(table)
        along = np.linspace(x.min(), x.max(), POINTS_ON_A_LINE)
        moved = (some.with_columns({name: Column("number", np.full(len(some), at))}) for at in along)
        line = np.array([np.median(_expected(design, each, statistic.fit.data, found)) for each in moved])
        return Scatter(name, label, x, y, (along, line + _first_value(design, table)))
    tried = (cells_of(table, dict(list(factors.items())[:count]), MOST_CELLS) for count in range(len(factors), 0, -1))
    codes, names = next(filter(None, tried), (np.zeros(len(table), dtype=np.intp), (test.model.outcome,)))
    values, fitted = {}, []
    for cell in np.unique(codes):
        rows, name = table.take(codes == cell), names[cell]
        person = np.unique(rows.person, return_inverse=True)[1]
        values[name] = np.bincount(person, y[codes == cell]) / np.bincount(person)
        means = _expected(design, _thinned(rows), statistic.fit.data, found) + _first_value(design, table)
        fitted.append(Interval(name, *np.quantile(means, SHARES).tolist()))
    is_paired = len(values) > 1 and all(len(each) == table.people for each in values.values())
    return Groups(label, values, paired=is_paired, fitted=tuple(fitted))


def _observed(design: Design, table: Table) -> tuple[str, Floats]:
    """The outcome on the scale that is drawn. Ordered categories count from 1."""
    test, name = design.test, design.test.model.outcome
    if test.likelihood == "ordinal":
        return name, categories(test, table)[0] + _first_value(design, table)
    if divisor := test.trials or test.exposure:
        return f"{name} / {divisor}", table[name].values / table[divisor].values
    return name, table[name].values


def _first_value(design: Design, table: Table) -> float:
    column = table[design.test.model.outcome]
    if design.test.likelihood != "ordinal":
        return 0.0
    return 1.0 if column.is_labelled else float(column.values.min())


def _thinned(table: Table) -> Table:
    return (
        table if len(table) <= MOST_ROWS else table.take(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS])
    )


def _expected(design: Design, table: Table, data: Data, found: Draws) -> Floats:
    """For some draws: the mean outcome of these rows, over new participants and items."""
    some = slice(None, None, max(len(found.tested) // DRAWS_DRAWN, 1))
    columns = np.column_stack([effect.values(table) for effect in design.fixed])
    if design.test.likelihood == "ordinal":
        columns[:, 0] = -1
    means, extra = columns @ _coefficients(design, found)[:, some], found.spreads.extra[:, some]
    variances = np.zeros_like(means)
    for varying, root in zip(design.random, found.spreads.roots, strict=True):
        values = np.column_stack([effect.values(table) for effect in varying.effects])
        variances += (np.tensordot(values, root[..., some], 1) ** 2).sum(axis=1)
    if design.test.likelihood == "lognormal":
        return np.asarray(np.exp(np.minimum(means + (variances + extra[0] ** 2) / 2, 300)).mean(axis=0))
    at_nodes = [data.family.mean(means + node * np.sqrt(variances), extra).mean(axis=0) for node in NODES]
    return np.asarray(WEIGHTS @ at_nodes / math.sqrt(2 * math.pi))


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
