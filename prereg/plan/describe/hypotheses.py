"""A hypothesis and its thresholds in words."""

from prereg.keys.base import SUBSCRIPTS
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.plan.describe.priors import describe_prior
from prereg.plan.hypothesis import Hypothesis, Range, Thresholds
from prereg.words import figure, listed, sentences


def describe_hypothesis(hypothesis: Hypothesis) -> str:
    """The test, the priors and what hangs on them, without the claim, the steps and the thresholds."""
    test = hypothesis.test
    if hypothesis.aim == "estimate":
        prior = describe_prior(hypothesis.h1)
        analysis = f"The aim is to estimate {test.parameter.name}, as in {test.describe()}. The prior is {prior}."
    else:
        analysis = f"The analysis is {test.describe()}. {_models(hypothesis)}"
    sd_prior = getattr(test, "sd_prior", None)
    ranges = listed(_range(each) for each in hypothesis.probabilities)
    return sentences(
        analysis,
        sd_prior and f"The standard deviation {_follows(sd_prior, None)}.",
        hypothesis.passes_on and f"The check passes on evidence for {_name(hypothesis, hypothesis.passes_on)}.",
        hypothesis.requires and f"It counts as tested only if {_pass(hypothesis.requires)}.",
        hypothesis.prior_odds and f"The prior odds of {_name(hypothesis)} are {figure(hypothesis.prior_odds)} to 1.",
        ranges and f"The probability of a value {ranges} is reported.",
    )


def describe_robustness(hypothesis: Hypothesis) -> str:
    """The other priors that are tried; empty if there are none."""
    priors = listed(prior_label(prior) for prior in hypothesis.robustness)
    return priors and f"The Bayes factor is also reported under {priors}."


def describe_thresholds(thresholds: Thresholds) -> str:
    """What counts as evidence, in a sentence."""
    h1, h0 = figure(thresholds.h1), figure(thresholds.h0)
    if h1 == h0:
        rule = f"Data at least {h1} times more likely under one hypothesis than under the other are evidence for it"
    else:
        rule = f"Data at least {h1} times more likely under H1 are evidence for H1, and data at least {h0} times"
        rule += " more likely under H0 are evidence for H0"
    return f"{rule}; anything less is inconclusive."


def _name(hypothesis: Hypothesis, side: str = "h1") -> str:
    return "H0" if side == "h0" else f"H{SUBSCRIPTS[hypothesis.direction]}"


def _models(hypothesis: Hypothesis) -> str:
    parameter, h1 = hypothesis.test.parameter, _name(hypothesis)
    if hypothesis.h0 is None:
        sign = hypothesis.side and ("positive" if hypothesis.side == "greater" else "negative")
        return sentences(
            f"{h1} uses {describe_prior(hypothesis.h1)}.",
            sign and f"It allows only a {sign} effect, with any levels taken in the order in which they are listed.",
        )
    first, second = (_follows(prior, hypothesis) for prior in (hypothesis.h1, hypothesis.h0))
    return f"Under {h1}, {parameter.name}{',' * (',' in parameter.name)} {first}; under H0 it {second}."


def _follows(prior: Prior, hypothesis: Hypothesis | None) -> str:
    return f"{'follows' if prior.point is None else 'is'} {describe_prior(prior, hypothesis)}"


def _pass(checks: tuple[str, ...]) -> str:
    return f"{listed(checks)} {'passes' if len(checks) == 1 else 'pass'}"


def _range(values: Range) -> str:
    lower, upper = map(figure, values.ends)
    if values.lower is None or values.upper is None:
        return f"below {upper}" if values.lower is None else f"above {lower}"
    return f"from {lower} to {upper}"
