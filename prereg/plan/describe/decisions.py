"""How each hypothesis is decided, and on what it depends, in words."""

from prereg.plan.conditions import condition_in_words
from prereg.plan.decision import ByInterval, ByP, ByPosterior, Range, Thresholds
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.words import figure, listed, sentences

CORRECTIONS = {
    "holm": "Holm’s method (Holm, 1979)",
    "bonferroni": "Bonferroni’s method",
    "benjamini_hochberg": "control of the false discovery rate (Benjamini & Hochberg, 1995)",
}
SPENDING = {
    "obrien_fleming": "the O’Brien–Fleming function (Lan & DeMets, 1983)",
    "pocock": "the Pocock function (Lan & DeMets, 1983)",
    "bonferroni": "an equal share for each look (Bonferroni)",
}


def describe_thresholds(thresholds: Thresholds) -> str:
    """What counts as evidence, in a sentence."""
    h1, h0 = figure(thresholds.h1), figure(thresholds.h0)
    if h1 == h0:
        rule = f"Data at least {h1} times more likely under one hypothesis than under the other are evidence for it"
    else:
        rule = f"Data at least {h1} times more likely under H1 are evidence for H1, and data at least {h0} times"
        rule += " more likely under H0 are evidence for H0"
    return f"{rule}; anything less is inconclusive."


def describe_decision(hypothesis: Hypothesis) -> str:
    """The rule by which it is decided; empty if it only estimates."""
    rule = hypothesis.decide
    if rule is None:
        return describe_thresholds(hypothesis.thresholds) if hypothesis.aim == "test" else ""
    in_units = hypothesis.bounds and hypothesis.null is None
    beside = sentences(
        in_units and "The effect is a difference or slope in the outcome’s own units.",
        hypothesis.h1 is not None and "The Bayes factor is reported beside it, and decides nothing.",
    )
    if isinstance(rule, ByP):
        return sentences(_by_p(hypothesis, rule), beside)
    if isinstance(rule, ByInterval):
        return sentences(_by_interval(hypothesis, rule), beside)
    assert isinstance(rule, ByPosterior)
    return sentences(
        f"A posterior probability of at least {figure(rule.probability)} for an effect {describe_range(rule)} is"
        " evidence for H1, and as high a probability for all other values is evidence for H0; anything else is"
        " inconclusive.",
        hypothesis.side and "The prior is not cut by the direction for this.",
        beside,
    )


def _by_p(hypothesis: Hypothesis, rule: ByP) -> str:
    alpha, null = figure(rule.alpha), figure(hypothesis.null or 0)
    if side := hypothesis.p_side:
        p = f"A one-sided p value (for an effect {'above' if side == 'greater' else 'below'} {null})"
    else:
        p = "A p value" if hypothesis.null is None else "A two-sided p value"
    said = f"{p} of at most {alpha} is evidence for H1."
    if not rule.equivalence:
        return f"{said} A larger one is inconclusive, and no evidence for H0."
    lower, upper = map(figure, rule.equivalence)
    return (
        f"{said} If two one-sided tests, each at {alpha}, put the effect between {lower} and {upper}, that is evidence"
        " for H0, which takes precedence. Anything else is inconclusive."
    )


def _by_interval(hypothesis: Hypothesis, rule: ByInterval) -> str:
    lower, upper = map(figure, rule.region)
    outside = {"both": "outside", "greater": "above", "less": "below"}[hypothesis.direction]
    return (
        f"A {figure(100 * rule.level)}% {rule.interval} interval wholly {outside} the region from {lower} to {upper} is"
        " evidence for H1, and one wholly inside it is evidence for H0; anything else is inconclusive."
    )


def describe_range(values: Range) -> str:
    """Such as "above 0"."""
    lower, upper = map(figure, values.ends)
    if values.lower is None or values.upper is None:
        return f"below {upper}" if values.lower is None else f"above {lower}"
    return f"from {lower} to {upper}"


def describe_gates(hypothesis: Hypothesis) -> str:
    """When, and in which samples, the hypothesis is tested at all; empty if always."""
    after = hypothesis.after or ()
    return sentences(
        hypothesis.per_split and "It is tested in each split alone, and not on all the data together.",
        after and f"It is tested only once {listed(after)} {'has' if len(after) == 1 else 'have'} been settled.",
        hypothesis.only_if and f"It is tested only if {condition_in_words(hypothesis.only_if)}.",
    )


def describe_corrections(plan: Plan) -> list[str]:
    """A sentence for each family of hypotheses."""
    return [
        f"The p values of {listed(family.hypotheses)} are corrected together, by {CORRECTIONS[family.method]}."
        for family in plan.corrections or ()
    ]
