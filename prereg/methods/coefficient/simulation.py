"""Simulated studies for a design analysis."""

import math

import numpy as np
from scipy import special

from prereg.errors import InputError
from prereg.keys.shape import Shape
from prereg.methods.coefficient.arrays import level_codes
from prereg.methods.coefficient.coding import Effect
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import COUNTS, NORMAL, WITH_LINK, CoefficientKeys
from prereg.methods.coefficient.words import rounded, scale_name
from prereg.methods.population import Population
from prereg.methods.shared.factors import simulated_column
from prereg.table import Column, Floats, Ints, Table
from prereg.words import counted, listed, sentences

INTERCEPT_SD, SLOPE_SD = 0.5, 0.15
"""In residual SDs, or on the link's scale."""
USUAL_LEVELS = 20
USUAL_TRIALS = 20
USUAL_CATEGORIES = 5
USUAL_COUNT, USUAL_SHAPE = 3.0, 2.0
MOST_CELLS = 1000


def assumptions(test: CoefficientKeys, population: Population) -> str:
    """What `simulate` does, in sentences."""
    model, unit, given = test.model, _unit(test, population), dict(population.coefficients)
    given.setdefault("intercept", _intercept(test, population))
    stated = listed(f"{name} is {rounded(value)}" for name, value in given.items())
    sds = [
        f"{rounded(_sd(population, factor.columns, term.columns, unit))} for {':'.join(factor.columns + term.columns)}"
        for terms, factor, _ in model.random
        for term in terms
    ]
    outcome = {
        "binomial": f"Each row has {_trials(population)} trials.",
        "ordinal": f"The listed categories, or else {USUAL_CATEGORIES}, are equally likely at a predictor of 0.",
        "negative_binomial": f"The shape is {USUAL_SHAPE:g}.",
    }
    between = f" but {listed(test.between)}" if test.between else ""
    return sentences(
        test.is_joint and f"The effect is each tested coefficient, in {scale_name(test)}.",
        f"Unless they are tested, {stated}, and other coefficients are 0. Covariates are standard normal.",
        f"The residual SD is {unit:g}." if test.likelihood in NORMAL else outcome.get(test.likelihood),
        sds and f"Random effects are uncorrelated, with SDs of {listed(sds)}.",
        sds
        and f"Where participants have several rows, every predictor{between}"
        f" varies within them, with {counted(1 if test.trials else population.trials, 'row')} in each cell, or one for"
        f" each item if that is more. Other random factors have the levels that are given, or else {USUAL_LEVELS}. A"
        " predictor with a slope by item is counterbalanced over items, and one without is a property of the item.",
        "Each simulated log Bayes factor is computed to within about 0.1 near a threshold, and 0.25 elsewhere.",
    )


def simulate(
    test: CoefficientKeys,
    rng: np.random.Generator,
    shape: Shape,
    participants: int,
    effect: float,
    population: Population,
) -> Table:
    """One study, with participants dealt to the groups in turn."""
    design, unit = Design.of(test, shape), _unit(test, population)
    table = _layout(design, rng, shape, participants, population)
    given = {"intercept": _intercept(test, population), **population.coefficients}
    true = {each: next((x for name, x in given.items() if each.is_called(name)), 0.0) for each in design.others}
    weights = design.weights
    for each in design.tested:
        true[each] = (
            effect - sum(weights[other] * true[other] for other in design.others if other in weights)
        ) / weights[each]
    predictor = np.sum([value * each.values(table) for each, value in true.items()], axis=0)
    for varying in (design.under_h0() if effect == test.against else design).random:
        codes = level_codes(table, varying.columns)
        for each in varying.effects:
            sd = _sd(population, varying.columns, each.columns, unit)
            predictor += sd * rng.standard_normal(codes.max() + 1)[codes] * each.values(table)
    return table.with_columns(_outcome(test, rng, shape, predictor, population))


def _unit(test: CoefficientKeys, population: Population) -> float:
    if test.likelihood not in NORMAL:
        return 1.0
    outcome = f"{'the log of ' * (test.likelihood == 'lognormal')}{test.model.outcome}"
    return population.known_sd(f"what the model leaves unexplained of {outcome}")


def _sd(population: Population, factor: tuple[str, ...], slope: tuple[str, ...], unit: float) -> float:
    return population.sd_of(factor + slope, unit * (SLOPE_SD if slope else INTERCEPT_SD))


def _trials(population: Population) -> int:
    return population.trials if population.trials > 1 else USUAL_TRIALS


def _intercept(test: CoefficientKeys, population: Population) -> float:
    """From the baseline, or else the centre of its prior."""
    if test.likelihood == "ordinal":
        return 0.0
    if test.likelihood in WITH_LINK and population.baseline:
        return float((special.ndtri if test.link == "probit" else special.logit)(population.baseline))
    usual, prior = math.log(USUAL_COUNT) if test.likelihood in COUNTS else 0.0, test.priors.intercept
    return float(getattr(prior, "mean", getattr(prior, "location", usual)))


def _layout(design: Design, rng: np.random.Generator, shape: Shape, participants: int, population: Population) -> Table:
    """The predictors and the random factors."""
    test, model, person = design.test, design.test.model, shape.participant
    effects: list[Effect] = [*design.fixed, *(effect for varying in design.random for effect in varying.effects)]
    levels = {contrast.column: contrast.levels for effect in effects for contrast in effect.contrasts}
    if math.prod(len(each) or 1 for each in levels.values()) > MOST_CELLS:
        raise InputError.of(f"A design of more than {MOST_CELLS:,} cells can't be simulated.", "Use fewer factors.")
    above = {name for _, factor, _ in model.random if person in factor.columns for name in factor.nesting} - {person}
    between = {*test.between, *above} if person in model.groupings else {*model.predictors, *model.groupings}
    counts = {name: len(each) for name, each in levels.items() if each}
    others = [name for name in model.groupings if name != person and name not in counts]
    counts |= {
        name: population.levels.get(name) or len(shape.columns[name].levels or ()) or USUAL_LEVELS for name in others
    }
    item = next((name for name in others if name not in between), None)
    sloped = {
        name for varying in design.random if item in varying.columns for e in varying.effects for name in e.columns
    }
    within = [name for name in levels if name not in between]
    of_item = [name for name in within if item and name not in sloped]
    cells = math.prod(counts.get(name, 1) for name in within)
    rows_each = cells * (1 if test.trials or person not in model.groupings else population.trials)
    rows_each = max(rows_each, counts[item]) if item else rows_each
    who, position = np.divmod(np.arange(participants * rows_each), rows_each)
    codes: dict[str, Ints] = {}

    def deal(index: Ints, names: list[str]) -> Ints:
        """Gives the factors their levels in turn, and returns how often they have all come round."""
        for name in (name for name in names if name in counts):
            index, codes[name] = np.divmod(index, counts[name])
        return index

    deal(who, [name for name in (*levels, *others) if name in between])
    turn = who // math.prod(counts.get(name, 1) for name in levels if name in between)
    repeat = deal(position, [item] if item else [])
    deal((deal(codes[item], of_item) + turn if item else 0) + repeat, [name for name in within if name not in of_item])
    for name in (name for name in others if name not in codes):
        codes[name] = rng.integers(counts[name], size=len(who))
    columns = {name: Column("number", codes[name].astype(float)) for name in others}
    for name, names in levels.items():
        if names:
            columns[name] = simulated_column(shape, name, codes[name], names)
        else:
            unit = who if name in between else codes[item] if item and name in of_item else np.arange(len(who))
            columns[name] = Column("number", rng.standard_normal(unit.max() + 1)[unit])
    if person:
        columns[person] = Column("number", who.astype(float))
    return Table(columns, who, np.arange(len(who)), person)


def _outcome(
    test: CoefficientKeys, rng: np.random.Generator, shape: Shape, predictor: Floats, population: Population
) -> dict[str, Column]:
    name, size = test.model.outcome, len(predictor)
    cdf = special.ndtr if test.link == "probit" else special.expit
    found = {test.exposure: np.ones(size)} if test.exposure else {}
    if test.likelihood in NORMAL:
        found[name] = predictor + _unit(test, population) * rng.standard_normal(size)
        found[name] = np.exp(found[name]) if test.likelihood == "lognormal" else found[name]
    elif test.likelihood in COUNTS:
        factor = rng.gamma(USUAL_SHAPE, 1 / USUAL_SHAPE, size) if test.likelihood == "negative_binomial" else 1
        found[name] = rng.poisson(np.exp(np.minimum(predictor, 18)) * factor).astype(float)
    elif test.likelihood == "ordinal":
        levels = shape.columns[name].levels or tuple(map(str, range(1, USUAL_CATEGORIES + 1)))
        noise = rng.standard_normal(size) if test.link == "probit" else rng.logistic(size=size)
        return {
            name: Column("category", np.minimum(cdf(predictor + noise) * len(levels) // 1, len(levels) - 1), levels)
        }
    else:
        trials = _trials(population) if test.trials else 1
        found |= {test.trials: np.full(size, float(trials))} if test.trials else {}
        found[name] = rng.binomial(trials, cdf(predictor)).astype(float)
    return {column: Column("number", values) for column, values in found.items()}
