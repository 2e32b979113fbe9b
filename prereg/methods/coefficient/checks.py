"""What is wrong with a test's keys, or likely to mislead, given the columns that the plan will have."""

from collections.abc import Iterator

from prereg.errors import suggest
from prereg.keys import priors
from prereg.keys.base import Fault, KeyPath
from prereg.keys.shape import LABELLED, Shape
from prereg.methods.coefficient.coding import MOST_COEFFICIENTS, Effect
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import MOST_LEVELS, CoefficientKeys
from prereg.words import listed

FOR_COEFFICIENTS = ("normal", "student_t", "cauchy")
FOR_SPREADS = (*FOR_COEFFICIENTS, "half_normal", "exponential", "gamma", "uniform", "inverse_gamma", "point")
WIDEST_RANDOM = 16


def faults(test: CoefficientKeys, shape: Shape) -> Iterator[Fault]:
    """For a test whose columns all exist. Each stage needs the one before it to be right."""
    if found := list(_of_columns(test, shape)):
        yield from found
        return
    design = Design.of(test, shape)
    yield from list(_of_size(design, shape)) or list(_of_term(design)) or _of_priors(design)


def _of_columns(test: CoefficientKeys, shape: Shape) -> Iterator[Fault]:
    model = test.model
    for name in sorted(set(test.coding) - set(model.predictors)):
        yield Fault(("coding", name), f"{name} is not a predictor in the formula.", suggest(name, model.predictors))
    for at, name in enumerate(test.between):
        if name not in (known := model.predictors + model.groupings):
            yield Fault(("between", at), f"{name} is not in the formula.", suggest(name, known))
    for name in model.predictors:
        column, coding = shape.columns[name], test.coding.get(name)
        if name == shape.participant:
            yield Fault(("formula",), f"{name} is the participant, which is a random factor.", f"Write (1 | {name}).")
        elif column.kind == "number" and isinstance(coding, str):
            cause = f"{name} is a number, so it has no levels for a scheme."
            yield Fault(("coding", name), cause, "Declare it as a category, or give a number for each of its values.")
        elif (
            column.kind in LABELLED
            and not isinstance(coding, dict)
            and not 2 <= len(column.levels or ()) <= MOST_LEVELS
        ):
            mend = f"Declare it as a category with its levels, or write coding: {{{name}: {{a: 0.5, b: -0.5}}}}."
            yield Fault(("formula",), f"The plan must list from 2 to {MOST_LEVELS} levels of {name}.", mend)
    outcome = shape.columns[model.outcome]
    if outcome.kind == "category" and not outcome.levels:
        yield Fault(("formula",), f"The order of {model.outcome} is not known.", "List its levels, from the lowest.")


def _of_size(design: Design, shape: Shape) -> Iterator[Fault]:
    if len(design.fixed) > MOST_COEFFICIENTS:
        yield Fault(("formula",), f"The model has over {MOST_COEFFICIENTS} coefficients.", "Leave out some terms.")
    by_factor: dict[frozenset[str], list[str]] = {}
    for varying in design.random:
        names = by_factor.setdefault(frozenset(varying.columns), [])
        if twice := [effect.name for effect in varying.effects if effect.name in names]:
            mend = f"Name it once. For a slope alone, write (0 + x | {varying.factor})."
            yield Fault(("formula",), f"The formula gives {varying.factor} a random {twice[0]} twice.", mend)
        names += [effect.name for effect in varying.effects]
        if len(names) > WIDEST_RANDOM:
            cause = f"Each {varying.factor} has more than {WIDEST_RANDOM} random effects."
            yield Fault(("formula",), cause, "Leave out some slopes.")
        slopes = [name for effect in varying.effects for name in effect.columns if name in design.test.between]
        if slopes and shape.participant in varying.columns:
            cause = f"The model can't be identified: {slopes[0]} is between participants, so none has a slope for it."
            yield Fault(("formula",), cause, f"Take it out of the slopes of {varying.factor}.")


def _of_term(design: Design) -> Iterator[Fault]:
    test, names = design.test, [effect.name for effect in design.fixed]
    named: list[Effect] = []
    for name in test.weights:
        found = [effect for effect in design.fixed if effect.is_called(name)]
        if not found:
            yield Fault(("term",), f"{name} is not a fixed coefficient of the model.", suggest(name, names))
        elif len(found) > 1 and not test.is_joint:
            cause = f"{name} has several coefficients: {listed((each.name for each in found), most=6)}."
            yield Fault(("term",), cause, f"Name one of them, or write term: [{name}] to test them all at once.")
        elif set(found) & set(named):
            yield Fault(("term",), f"term names {found[0].name} twice.", "Name it once.")
        named += found
    if test.likelihood == "ordinal" and ("intercept" not in names or any(not each.contrasts for each in named)):
        cause = "An ordinal model has thresholds in place of an intercept, so that can't be tested or left out."
        yield Fault(("term" if "intercept" in names else "formula",), cause, "Test a predictor, and write no 0 +.")
    if named and not test.h0_slopes and design.under_h0() == design:
        yield Fault(("h0_slopes",), "The formula has no random slope of what is tested.", "Remove h0_slopes.")


def _of_priors(design: Design) -> Iterator[Fault]:
    test = design.test
    stated = [(("priors", *path), prior) for path, prior in test.priors.stated()]
    for path, prior in (*stated, *((("sd_robustness", at), each) for at, each in enumerate(test.sd_robustness or ()))):
        name, is_coefficient = str(path[-1]), path[1] in ("intercept", "slopes")
        if path[1] == "terms":
            is_coefficient = any(effect.is_called(name) for effect in design.others)
            is_sd = any(varying.is_called(name, effect) for varying in design.random for effect in varying.effects)
            if not is_coefficient and not is_sd:
                if any(effect.is_called(name) for effect in design.tested):
                    yield Fault(path, f"{name} is what is tested, so its prior is h1.", "Remove it here.")
                else:
                    sds = [f"{each.name} | {varying.factor}" for varying in design.random for each in varying.effects]
                    known = [effect.name for effect in design.others] + sds
                    yield Fault(path, f"The model has no term {name}.", suggest(name, known))
                continue
        yield from (_of_coefficient_prior if is_coefficient else _of_spread_prior)(path, prior)


def _of_coefficient_prior(path: KeyPath, prior: priors.Prior) -> Iterator[Fault]:
    if prior.family not in FOR_COEFFICIENTS or any(
        getattr(prior, cut) is not None for cut in ("lower", "upper", "outside")
    ):
        mend = f"Use {listed(FOR_COEFFICIENTS, 'or')}, with no lower, upper or outside."
        yield Fault(path, "This can't be the prior of a coefficient that is not tested.", mend)


def _of_spread_prior(path: KeyPath, prior: priors.Prior) -> Iterator[Fault]:
    highest = getattr(prior, "upper", None) if prior.point is None else prior.point
    if prior.family not in FOR_SPREADS or getattr(prior, "outside", None):
        yield Fault(path, "This can't be the prior of a spread.", f"Use {listed(FOR_SPREADS, 'or')}, with no outside.")
    elif highest is not None and highest <= 0:
        yield Fault(path, "A spread is above 0, and this prior has no weight there.", "Check its numbers.")


def cautions(test: CoefficientKeys, shape: Shape) -> Iterator[Fault]:
    """For a test with no faults."""
    design = Design.of(test, shape)
    yield from _missing_slopes(design, shape)
    levels = shape.columns[test.model.outcome].levels or ()
    are_words = all(len(level) > 1 and level[0].isalpha() for level in levels)
    if test.likelihood == "ordinal" and len(levels) > 2 and are_words and list(levels) == sorted(levels):
        cause = f"The categories of {test.model.outcome} are in alphabetical order, so {levels[0]} is the lowest."
        yield Fault(("formula",), cause, "If that is not their order, list the column's levels from the lowest.")
    for effect, other in simple_effects(design):
        off = [
            each
            for each in other.contrasts
            if each not in effect.contrasts and each.levels and abs(sum(each.numbers)) > 1e-9
        ]
        if off:
            name, at_zero = off[0].column, [level for level, x in zip(*off[0][2:], strict=True) if x == 0]
            where = (
                f"where {name} is {at_zero[0]}" if len(off[0].levels) == 2 and at_zero else f"where {name} is coded 0"
            )
            cause = f"With this coding, {effect.name} is not a main effect but the simple effect {where}."
            yield Fault(("coding",), cause, f"For the main effect, give {name} numbers that add up to 0.")
            return


def simple_effects(design: Design) -> Iterator[tuple[Effect, Effect]]:
    """Each tested coefficient with each interaction that contains it. Weights are taken to be meant as they are."""
    for effect in design.tested if not isinstance(design.test.term, dict) else ():
        yield from ((effect, other) for other in design.fixed if set() < set(effect.contrasts) < set(other.contrasts))


def _missing_slopes(design: Design, shape: Shape) -> Iterator[Fault]:
    """Only for the participant. Whether another factor needs a slope shows in the data."""
    person, by = shape.participant, shape.summarized_by
    own = [varying for varying in design.random if set(varying.columns) - set(design.test.between) == {person}]
    slopes = {frozenset(effect.columns) for varying in own for effect in varying.effects}
    slopes |= {frozenset(each.columns) - {person} for each in design.random if person in each.columns}
    for effect in design.weights if own else ():
        within = [name for name in effect.columns if name not in design.test.between and (by is None or name in by)]
        is_noise = by is not None and set(by) <= set(within) and not design.test.trials
        if within and frozenset(within) not in slopes and not is_noise:
            slope = ":".join(within)
            cause = f"If {slope} varies within participants, a model without its random slope overstates the evidence."
            constant = listed([name for name in within if frozenset([name]) not in slopes] or within, "or")
            mend = f"Write (1 + {slope} | {person}). But if {constant} never varies within one, list it under between."
            yield Fault(("formula",), cause, mend)
            return
