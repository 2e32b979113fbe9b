"""The model, its codings and its priors in English, also in the outcome's own units."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from prereg.evidence import priors as core
from prereg.evidence.distributions import prior_curve
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.keys.shape import Shape
from prereg.methods.coefficient.checks import simple_effects
from prereg.methods.coefficient.coding import Contrast, stated_contrasts
from prereg.methods.coefficient.design import Design
from prereg.methods.coefficient.keys import COUNTS, NORMAL, WITH_LINK, CoefficientKeys
from prereg.table import Table
from prereg.words import figure, listed

_KINDS = {
    "normal": "linear",
    "lognormal": "lognormal",
    "bernoulli": "logistic",
    "binomial": "binomial logistic",
    "poisson": "Poisson",
    "negative_binomial": "negative binomial",
    "ordinal": "ordinal logistic",
}


def rounded(value: float) -> str:
    """To three figures, or to a whole number."""
    return figure(round(value) if 100 <= abs(value) < math.inf else float(f"{value:.3g}"))


def model_name(test: CoefficientKeys) -> str:
    """Such as "logistic mixed model"."""
    kind = _KINDS[test.likelihood].replace("logistic", "probit" if test.link == "probit" else "logistic")
    return f"{kind} {'mixed model' if test.model.random else 'regression'}"


def term_name(test: CoefficientKeys) -> str:
    """Such as "condition + 0.5 (condition × load)"."""
    if not isinstance(test.term, dict):
        return listed(map(crossed, test.weights))
    parts = []
    for name, weight in sorted(test.weights.items(), key=lambda entry: (entry[1] < 0, entry[0].count(":"))):
        weighted = crossed(name) if abs(weight) == 1 else f"{figure(abs(weight))} ({crossed(name)})"
        parts.append(f"{'−' if weight < 0 else '+'} {weighted}")
    return " ".join(parts).removeprefix("+ ")


def crossed(name: str) -> str:
    """An interaction as a paper writes it: a × b for a:b."""
    return " × ".join(part.strip() for part in name.split(":"))


def methods_sentence(test: CoefficientKeys) -> str:
    """What the Bayes factor compares, and how it and the classical test were computed."""
    random, is_normal = test.model.random, test.likelihood in NORMAL
    correlated = any(each.correlated and len(each.terms) > 1 for each in random)
    classical = "a likelihood-ratio test" if test.p_value == "likelihood_ratio" else "a Wald test"
    if random and is_normal and test.p_value != "likelihood_ratio":
        classical += " on a restricted maximum likelihood fit (Bates et al., 2015),"
        classical += " with Satterthwaite's degrees of freedom (Kuznetsova et al., 2017)"
    elif random:
        laplace = " with the Laplace approximation" * (not is_normal)
        classical += f" on a maximum likelihood fit{laplace} (Bates et al., 2015)"
    return (
        f"The Bayes factor compares two {model_name(test)}s, one for each hypothesis about the tested coefficient."
        " Their other parameters were integrated out by importance sampling."
        + " Correlations of random effects have an LKJ prior (Lewandowski et al., 2009)." * correlated
        + f" The p value is from {classical}."
    )


def scale_name(test: CoefficientKeys) -> str:
    """What the linear predictor is measured in."""
    if test.likelihood in WITH_LINK:
        return "probits" if test.link == "probit" else "log odds"
    return f"the units of {test.model.outcome}" if test.likelihood == "normal" else f"the log of {test.model.outcome}"


def shown(test: CoefficientKeys, predictor: float) -> str:
    """A value of the linear predictor as the outcome that it stands for."""
    if test.likelihood in WITH_LINK:
        share = 100 * (special.ndtr if test.link == "probit" else special.expit)(predictor)
        return f"{share:.0f}%" if 1 < share < 99 else f"{share:.1f}%"
    return rounded(predictor if test.likelihood == "normal" else math.exp(min(predictor, 700)))


def effect_in_words(test: CoefficientKeys, value: float, table: Table | None) -> str:
    """What a value of the tested coefficient means for a typical participant."""
    name, outcome = next(iter(test.weights)), test.model.outcome
    if list(test.weights) == ["intercept"]:
        return f"{outcome} at {shown(test, value)}"
    coded = stated_contrasts(name, test.coding.get(name)) if len(test.weights) == 1 else []
    if len(coded) != 1:
        return change_in_words(test, value, table) + f" for each unit of {term_name(test)}"
    (high, *_, low), numbers = coded[0].levels, coded[0].numbers
    return change_in_words(test, value * (numbers[0] - numbers[-1]), table) + f", for {high} against {low}"


def change_in_words(test: CoefficientKeys, change: float, table: Table | None = None) -> str:
    """A change in the linear predictor, around the pilot's mean or else the centre of the intercept's prior."""
    outcome, typical = test.model.outcome, _typical(test, table)
    if test.likelihood == "normal":
        return f"a difference of {rounded(change)} in {outcome}"
    ends = f"{shown(test, (typical or 0) + change / 2)} against {shown(test, (typical or 0) - change / 2)}"
    if test.likelihood in WITH_LINK:
        return f"{ends} {'above a middle category of' if test.likelihood == 'ordinal' else 'in'} {outcome}"
    percent = float(f"{100 * abs(math.expm1(min(change, 700))):.2g}")
    ratio = f"{rounded(percent)}% {'more' if change > 0 else 'less'} {outcome}"
    return ratio if typical is None else f"{ratio} ({ends})"


def _typical(test: CoefficientKeys, table: Table | None) -> float | None:
    if test.likelihood == "ordinal":
        return None
    if table is None or not len(table):
        prior = test.priors.intercept
        return getattr(prior, "mean", getattr(prior, "location", None))
    y = table[test.model.outcome].values
    if test.likelihood in WITH_LINK:
        share = (y.sum() + 0.5) / (1 + (table[test.trials].values.sum() if test.trials else len(y)))
        return float((special.ndtri if test.link == "probit" else special.logit)(np.clip(share, 1e-9, 1 - 1e-9)))
    middle = float(y.mean() if test.likelihood in COUNTS else np.median(y))
    return math.log(middle) if middle > 0 else None


def describe_model(test: CoefficientKeys, shape: Shape) -> list[str]:
    """A few sentences each: the model, the codings, and the priors of all that is not tested."""
    design = Design.of(test, shape)
    model, codings = list(_model(design)), list(_codings(design))
    if test.likelihood == "ordinal":
        model.append(_categories(test.model.outcome, shape.columns[test.model.outcome].levels))
    coded = ((shape.columns[name].levels, coding) for name, coding in test.coding.items() if isinstance(coding, dict))
    if any(not levels or len(levels) > len(coding) for levels, coding in coded):
        codings.append("The model takes these levels alone.")
    return [" ".join(part) for part in (model, codings, list(_priors(design))) if part]


def _categories(outcome: str, levels: Sequence[str] | None) -> str:
    if not levels:
        return f"Reported means score the categories of {outcome} in steps of 1, upwards from its lowest value."
    scores = f"Reported means score them 1 to {len(levels)}."
    return f"From the lowest, the categories of {outcome} are {listed(levels)}. {scores}"


def _model(design: Design) -> Iterator[str]:
    test, outcome = design.test, design.test.model.outcome
    counted = f" out of {test.trials}" if test.trials else f" per unit of {test.exposure}" if test.exposure else ""
    constant = "thresholds" if test.likelihood == "ordinal" else "an intercept"
    slopes = [crossed(effect.name) for effect in design.fixed if effect.contrasts]
    kind = "fixed effect" if design.random else "coefficient"
    fixed = [constant] if len(slopes) < len(design.fixed) else []
    fixed += [f"{f'{kind}s' if slopes[1:] else f'a {kind}'} for {listed(slopes, most=20)}"] if slopes else []
    scale = {"normal": "", "lognormal": ", on the log scale"}.get(test.likelihood, f", in {scale_name(test)}")
    yield f"The {model_name(test)} of {outcome}{counted} has {listed(fixed)}{scale}."
    by_factor: dict[str, list[str]] = {}
    for varying in design.random:
        slopes = [crossed(effect.name) for effect in varying.effects if effect.contrasts]
        parts = ["random intercepts"] if len(slopes) < len(varying.effects) else []
        parts += [f"random slopes for {listed(slopes)}"] if slopes else []
        by_factor.setdefault(varying.factor, []).append(
            listed(parts) + ", with their correlations" * (len(varying.effects) > 1)
        )
    alike: dict[str, list[str]] = {}
    for factor, parts in by_factor.items():
        alike.setdefault(listed(parts) + ", all independent" * (len(parts) > 1), []).append(crossed(factor))
    for own, factors in alike.items():
        yield f"By {' and by '.join(factors)} it has {own}."
    if len(design.weights) > len(design.tested):
        yield f"The tested sum takes the place of {crossed(design.tested[0].name)} among the coefficients."
    if test.is_joint:
        tested = listed((crossed(effect.name) for effect in design.tested), most=20)
        yield f"Under H1, {tested} each have the prior independently; under H0 all are {figure(test.against)}."
    if design.under_h0() != design:
        yield "H0 also lacks the random slopes of what is tested, so it says that nobody has an effect."
    elif any(len(varying.effects) > 1 or varying.effects[0].contrasts for varying in design.random):
        yield "The null model keeps the random slopes, so the test is of the average effect."


def _codings(design: Design) -> Iterator[str]:
    effects = (*design.fixed, *(effect for varying in design.random for effect in varying.effects))
    contrasts = dict.fromkeys(contrast for effect in effects for contrast in effect.contrasts)
    yield from (_coding(contrast) for contrast in contrasts if contrast.levels)
    if covariates := [contrast.column for contrast in contrasts if not contrast.levels]:
        yield f"The model takes {listed(covariates)} as given, with no further centring or scaling."
    held = {
        each.column
        for effect, other in simple_effects(design)
        for each in other.contrasts
        if not each.levels and each not in effect.contrasts
    }
    if held:
        yield f"What is tested is the effect where {listed(sorted(held))} {'is' if len(held) == 1 else 'are'} 0."


def _coding(contrast: Contrast) -> str:
    numbers = listed((f"{rounded(x)} for {level}" for level, x in zip(*contrast[2:], strict=True)), most=12)
    if len(contrast.levels) > 2 or contrast.name:
        return f"The coding of {contrast.label} is {numbers}."
    (low, below), (high, above) = sorted(zip(contrast.numbers, contrast.levels, strict=True))
    times = {1.0: "", 2.0: "half of "}.get(high - low, f"{rounded(1 / (high - low))} times ")
    coding = f"The coding of {contrast.label} is {rounded(high)} for {above} and {rounded(low)} for {below}"
    return f"{coding}, so its coefficient is {times}the difference between the two, in that order."


def _priors(design: Design) -> Iterator[str]:
    """Parameters that share a prior share a sentence."""
    groups: dict[str, list[str]] = {}
    for name, said in _each_prior(design):
        groups.setdefault(said, []).append(name)
    for said, names in groups.items():
        yield f"The prior of {listed(names, most=12)} is {said}."


def _each_prior(design: Design) -> Iterator[tuple[str, str]]:
    test = design.test
    scale = {"normal": "the outcome's SD", "lognormal": "the SD of the outcome's log"}.get(test.likelihood)
    wide = f"2.5 times {scale}" if scale else "1.5" if test.link == "probit" else "2.5"
    scale = scale or ("0.6" if test.link == "probit" else "1")
    half_t = f"by default a half-t with 3 df and a scale of {scale}"
    for effect in design.others:
        prior = design.prior_of(effect)
        if effect.contrasts:
            default = f"by default normal around 0, with an SD of at least {wide} for each SD of the predictor"
            yield crossed(effect.name), prior_label(prior) + _reach(test, prior) if prior else default
        elif test.likelihood == "ordinal":
            default = f"by default normal around 0, with an SD of at least {wide}"
            yield "each threshold", prior_label(prior) if prior else default
        else:
            default = f"by default normal around the outcome's mean, with an SD of at least {wide}"
            yield "the intercept", prior_label(prior) + _range(test, prior) if prior else default
    sds = []
    for varying in design.random:
        for effect in varying.effects:
            prior = design.prior_of_sd(varying, effect)
            default = half_t + ", over twice the predictor's root mean square" * bool(effect.contrasts)
            sds.append((f"the SD of {crossed(effect.name)} by {varying.factor}", _spread(prior) if prior else default))
    is_shared = len(sds) > 1 and len({said for _, said in sds}) == 1
    yield from [("each random effect's SD", sds[0][1])] if is_shared else sds
    given = test.priors
    if test.likelihood in NORMAL:
        yield "the residual SD", _spread(given.sigma) if given.sigma else half_t
    if test.likelihood == "negative_binomial":
        yield "the shape", _spread(given.shape) if given.shape else "by default Inverse-gamma(0.4, 0.3)"
    if any(len(varying.effects) > 1 for varying in design.random):
        yield "the correlations", f"LKJ({figure(given.correlation.eta)})" if given.correlation else "by default LKJ(2)"


def _range(test: CoefficientKeys, prior: Prior) -> str:
    lower, upper = prior_curve(prior.build()).interval()
    return f", which puts 95% between {shown(test, lower)} and {shown(test, upper)} in {test.model.outcome}"


def _reach(test: CoefficientKeys, prior: Prior) -> str:
    largest = max(prior_curve(prior.build()).interval(), key=lambda end: round(abs(end), 9) + 1e-12 * end)
    return f", which allows up to about {change_in_words(test, largest)} for each unit"


def _spread(prior: Prior) -> str:
    built = prior.build()
    if not isinstance(built, core.Continuous):
        return prior_label(prior)
    most = prior_curve(built, (0, math.inf)).quantile(0.95)
    return f"{prior_label(prior)}{' cut at 0' * (built.least < 0)}, which puts 95% below {rounded(most)}"
