"""A result in the study's own terms, such as "recall was higher for the nap group than for the rest group"."""

from typing import NamedTuple

from prereg.analysis.exhibits import Exhibits
from prereg.methods.model_comparison import ModelComparison
from prereg.methods.pictures import Groups
from prereg.report.blocks import numbers
from prereg.report.blocks.labels import name_and_unit
from prereg.report.documents.labs import is_meta_analysis
from prereg.report.documents.reported import Reported
from prereg.words import listed

OF_TWO = ("paired", "two_groups", "rank_sum", "signed_rank")


class Terms(NamedTuple):
    """What completes "the subject was…" for an effect above the null value, below it, and on either side."""

    subject: str
    greater: str
    less: str
    either: str

    def said(self, side: str | None, *, negated: bool = False, significantly: bool = False) -> str:
        """A clause."""
        relation, adverb = getattr(self, side or "either"), " significantly" * significantly
        if relation.startswith("different "):
            verb = "did not differ" if negated else "differed"
            return f"{self.subject} {verb}{adverb}{relation.removeprefix('different')}"
        return f"{self.subject} was{' not' * negated}{adverb} {relation}"


def terms_of(found: Reported, exhibits: Exhibits) -> Terms | None:
    """`None` where the null hypothesis is a range, or the effect has no short name."""
    hypothesis, picture = found.hypothesis, exhibits.picture
    if not found.result.observed or not hypothesis.has_exact_null:
        return None
    if isinstance(picture, Groups) and not hypothesis.null and (pair := _compared(found, exhibits, picture)):
        first, second = (found.names.name(name) if picture.outcome else _name(found, name) for name in pair)
        if not picture.outcome:
            return Terms(first, f"higher than {second}", f"lower than {second}", f"different from {second}")
        than, between = f"for {first} than for {second}", f"between {first} and {second}"
        return Terms(_name(found, picture.outcome), f"higher {than}", f"lower {than}", f"different {between}")
    if isinstance(test := hypothesis.test, ModelComparison):
        return _of_term(found, test) if len(test.effect) == 1 and test.has_p_value else None
    subject = "the mean effect" if is_meta_analysis(found) else found.parameter
    if "," in subject or hypothesis.null is None:
        return None
    null = numbers.number(hypothesis.null, 6)
    return Terms(subject, f"above {null}", f"below {null}", f"different from {null}")


def _name(found: Reported, column: str) -> str:
    return name_and_unit(found.names.name(column, is_column=True))[0]


def _of_term(found: Reported, test: ModelComparison) -> Terms:
    outcome, (*others, last) = _name(found, test.outcome), [_name(found, name) for name in test.tested()[0][1]]
    if not others:
        return Terms(outcome, f"positively related to {last}", f"negatively related to {last}", f"related to {last}")
    either = f"dependent on {'the combination of ' * (len(others) > 1)}{listed(others)}"
    predicted = either + " in the predicted direction" * bool(found.hypothesis.p_side or found.hypothesis.side)
    return Terms(f"the effect of {last} on {outcome}", predicted, predicted, either)


def _compared(found: Reported, exhibits: Exhibits, picture: Groups) -> tuple[str, ...] | None:
    """The two conditions of which a positive effect makes the first the higher."""
    if picture.effect:
        return picture.effect.levels if len(picture.effect.levels) == 2 and not picture.effect.per else None
    names = tuple(each.name for each in exhibits.descriptives)
    is_difference = found.result.observed and found.result.observed.symbol == " − ".join(names)
    return names if len(names) == 2 and (is_difference or found.hypothesis.test.type in OF_TWO) else None


def observed_side(found: Reported, *, clearly: bool = False) -> str | None:
    """The side of the null value on which the observed effect lies or, if `clearly`, its whole interval."""
    effect, null = found.result.observed, found.hypothesis.null
    if not effect:
        return None
    is_parameter = null is not None and effect.symbol == found.hypothesis.test.parameter.symbol
    if not is_parameter and not any(sign in effect.symbol for sign in (" − ", "per unit")):
        return None  # Such as a share of variance, which has no sign.
    lower, upper = (effect.lower, effect.upper) if clearly else (effect.value, effect.value)
    return "greater" if lower > (null or 0) else "less" if upper < (null or 0) else None


def what_the_evidence_says(found: Reported, terms: Terms) -> str | None:
    """What a Bayes factor is evidence for, or leaves open. `None` where the data would belie the plain reading.

    They can: against a prior that predicts a large effect, a small but clear one is evidence for H0.
    """
    side, evidence = found.hypothesis.side, found.result.evidence
    if evidence == "h1":
        return terms.said(observed_side(found)) if side in (None, observed_side(found)) else None
    clear, prior = observed_side(found, clearly=True), found.hypothesis.prior
    centre = next((getattr(prior, key) for key in ("mean", "location") if hasattr(prior, key)), prior.point)
    if evidence == "inconclusive":
        is_sized = centre is not None and centre != found.hypothesis.null
        return "the effect was of the predicted size or absent" if is_sized else terms.said(side)
    return terms.said(side, negated=True) if not clear or side not in (None, clear) else None


def against_the_prediction(found: Reported) -> str | None:
    """A one-sided test would otherwise hide an effect that goes the other way."""
    predicted, observed = found.hypothesis.p_side or found.hypothesis.side, observed_side(found)
    is_opposite = predicted and observed and predicted != observed and found.hypothesis.aim == "test"
    return "The observed effect was in the direction opposite to the prediction." if is_opposite else None
