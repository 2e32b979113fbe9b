"""A hypothesis and its branches in words."""

import re
from collections.abc import Sequence

import numpy as np

from prereg.errors import PreregError
from prereg.keys.base import SUBSCRIPTS
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import Prior
from prereg.keys.shape import Shape
from prereg.plan.conditions import condition_in_words
from prereg.plan.describe.decisions import describe_decision, describe_gates, describe_range
from prereg.plan.describe.preparation import describe_step
from prereg.plan.describe.priors import describe_prior
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import shape_finder
from prereg.steps import Step
from prereg.words import figure, listed, sentence, sentences


def describe_hypothesis(hypothesis: Hypothesis) -> str:
    """The test, the priors and what hangs on them, without the claim, the steps and the thresholds."""
    test = hypothesis.test
    if hypothesis.aim == "estimate":
        prior = describe_prior(hypothesis.prior)
        analysis = f"The aim is to estimate {test.parameter.name}, as in {test.describe()}. The prior is {prior}."
    else:
        effect = hypothesis.null is not None and f"The effect is {test.parameter.name}."
        analysis = sentences(f"The analysis is {test.describe()}.", _models(hypothesis) if hypothesis.h1 else effect)
    sd_prior = getattr(test, "sd_prior", None)
    ranges = listed(describe_range(each) for each in hypothesis.probabilities)
    return sentences(
        analysis,
        sd_prior and f"The standard deviation {_follows(sd_prior, None)}.",
        hypothesis.passes_on and f"The check passes on evidence for {_name(hypothesis, hypothesis.passes_on)}.",
        hypothesis.requires and f"It counts as tested only if {_pass(hypothesis.requires)}.",
        hypothesis.prior_odds and f"The prior odds of {_name(hypothesis)} are {figure(hypothesis.prior_odds)} to 1.",
        ranges and f"The probability of a value {ranges} is reported.",
    )


def describe_model(hypothesis: Hypothesis, plan: Plan) -> list[str]:
    """The test's model, codings and other priors, where it has more to say than `describe_hypothesis` does."""
    return model_sentences(hypothesis, shape_finder(plan)(hypothesis))


def model_sentences(hypothesis: Hypothesis, shape: Shape) -> list[str]:
    """`describe_model`, on a table of this shape."""
    test = hypothesis.test
    sign = test.describe_sign(shape) if hypothesis.side or hypothesis.p_side else None
    model = [*filter(None, [sign]), *test.describe_model(shape)]
    said, chosen = sentences(test.describe(), *model), []
    for use in test.uses():
        declared = shape.columns[use.column].levels if use.column in shape.columns else None
        is_said = all(re.search(rf"(?<!\w){re.escape(level)}(?!\w)", said) for level in use.levels)
        if not is_said and set(declared or ()) != set(use.levels):
            chosen.append(f"The levels of {use.column} in the test are {listed(use.levels)}.")
    return [*chosen, *model]


def describe_rules(plan: Plan) -> list[str]:
    """What the tests do where the data break an assumption: each rule once, with the tests that follow it."""
    shape_of, users, tests = shape_finder(plan), dict[str, list[str]](), 0
    for hypothesis in plan.hypotheses:
        for number, branch in enumerate(hypothesis.branches):
            tests += 1
            for rule in branch.test.describe_rules(shape_of(branch)):
                users.setdefault(rule, []).append(f"branch {number} of {branch.id}" if number else branch.id)
    return [rule if len(names) == tests else only_for(names, rule) for rule, names in users.items()]


def only_for(names: Sequence[str], said: str) -> str:
    """A sentence that holds for some hypotheses alone."""
    return f"For {listed(names)}, {said[0].lower()}{said[1:]}"


def describe_prediction(hypothesis: Hypothesis) -> str:
    """What a typical effect under h1 looks like; empty where the test can't say, or it is plain from the prior."""
    h1, null, test = hypothesis.h1, hypothesis.null, hypothesis.test
    if not h1 or null is None or test.parameter.raw or not hypothesis.has_bayes_factor:
        return ""
    try:
        median, upper = hypothesis.curve_of(h1, hypothesis.side).quantile(np.array([0.5, 0.75]))
    except PreregError:
        return ""
    is_centred = abs(median - null) < (upper - median) / 10
    typical = float(f"{upper if is_centred else median:.2g}")
    if not (said := test.effect_in_words(typical, None)):
        return ""
    size = f"{figure(typical)} either way" if is_centred else figure(typical)
    return f"A typical effect under {_name(hypothesis)} is {size}: {said}."


def describe_own_steps(steps: Sequence[Step], plan: Plan | None = None) -> list[str]:
    """A sentence for each step. With the `plan`, shared steps are given by their name."""
    parts = plan.by_shared_name(steps) if plan else steps
    return [f"Run the shared steps “{part}”." if isinstance(part, str) else describe_step(part) for part in parts]


def describe_conditions(hypothesis: Hypothesis, plan: Plan | None = None) -> list[str]:
    """A line on when the hypothesis is tested, if not always, and one for each branch."""
    lines, registered = [describe_gates(hypothesis)], hypothesis.branches[0]
    for number, (branch, whole) in enumerate(zip(hypothesis.instead or (), hypothesis.branches[1:], strict=True), 1):
        steps = ""
        if branch.steps is not None:
            own = sentences(*describe_own_steps(branch.steps, plan))
            steps = f"Its own steps are then: {own}" if own else "Only the common steps are then run."
        parts = (describe_hypothesis, describe_robustness, describe_decision)
        changed = [said for part in parts if (said := part(whole)) != part(registered)]
        known = describe_model(registered, plan) if plan else []
        changed += [line for line in describe_model(whole, plan) if line not in known] if plan else []
        opening = "Branch" if number == 1 or branch.is_fallback else "Otherwise, branch"
        condition = f"{opening} {number} is taken if {condition_in_words(branch.when)}."
        lines.append(sentences(condition, steps, *changed, branch.reason and f"Reason: {sentence(branch.reason)}"))
    return [line for line in lines if line]


def describe_robustness(hypothesis: Hypothesis) -> str:
    """The other priors that are tried; empty if there are none."""
    priors = listed(prior_label(prior) for prior in hypothesis.robustness)
    return priors and f"The Bayes factor is also reported under {priors}."


def _name(hypothesis: Hypothesis, side: str = "h1") -> str:
    return "H0" if side == "h0" else f"H{SUBSCRIPTS[hypothesis.direction]}"


def _models(hypothesis: Hypothesis) -> str:
    parameter, h1 = hypothesis.test.parameter, _name(hypothesis)
    if hypothesis.h0 is None:
        sign = hypothesis.side and ("positive" if hypothesis.side == "greater" else "negative")
        prior = describe_prior(hypothesis.prior)
        if not getattr(hypothesis.test, "random", True):
            prior = re.sub(r", \S+ for random terms.* and", " and", prior)
        return sentences(
            f"{h1} uses {prior}.",
            sign and f"It allows only a {sign} effect.",
        )
    first, second = (_follows(prior, hypothesis) for prior in (hypothesis.prior, hypothesis.h0))
    return f"Under {h1}, {parameter.name}{',' * (',' in parameter.name)} {first}; under H0 it {second}."


def _follows(prior: Prior, hypothesis: Hypothesis | None) -> str:
    return f"{'follows' if prior.point is None else 'is'} {describe_prior(prior, hypothesis)}"


def _pass(checks: tuple[str, ...]) -> str:
    return f"{listed(checks)} {'passes' if len(checks) == 1 else 'pass'}"
