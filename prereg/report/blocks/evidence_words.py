"""Evidence in words. The terminal shares these, so nothing heavy is imported here."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from prereg.keys.base import SUBSCRIPTS
from prereg.report.blocks import numbers
from prereg.report.blocks.text import Text, Words, em, join, shorten, sub, text
from prereg.words import PARTICIPANTS, Unit, counted

if TYPE_CHECKING:
    from prereg.analysis.results import Classical, Estimate, HypothesisResult
    from prereg.plan.hypothesis import Hypothesis
    from prereg.plan.model import Plan
    from prereg.record.results import Deviation

MODEL_NAME = re.compile(r"(?:(?<=[Uu]nder H)|(?<=evidence for H)|(?<=odds of H))([10+−])(?!\w)")
LONGEST_HEADING = 180
ROLES = {"confirmatory": "Confirmatory", "check": "Outcome-neutral checks", "exploratory": "Exploratory"}


@dataclass(frozen=True)
class Notation:
    """How the evidence on one hypothesis is written. `sign` is 1, or + or − where it has a direction."""

    sign: str = "1"
    for_h1: float | None = None
    for_h0: float | None = None

    @classmethod
    def of(cls, hypothesis: "Hypothesis") -> Self:
        """The notation for a hypothesis's direction and thresholds."""
        return cls.towards(hypothesis.side, hypothesis.thresholds.h1, hypothesis.thresholds.h0)

    @classmethod
    def towards(cls, direction: str | None, for_h1: float | None = None, for_h0: float | None = None) -> Self:
        """The notation for a direction: greater, less or none."""
        return cls(SUBSCRIPTS[direction or "both"], for_h1, for_h0)

    @property
    def h1(self) -> Text:
        """H1, H+ or H−."""
        return text("H", sub(self.sign))

    @property
    def h0(self) -> Text:
        """H0."""
        return text("H", sub("0"))

    @property
    def bf10(self) -> Text:
        """The name of the Bayes factor in favour of H1."""
        return text("BF", sub(f"{self.sign}0"))

    @property
    def bf01(self) -> Text:
        """The name of the Bayes factor in favour of H0."""
        return text("BF", sub(f"0{self.sign}"))

    def size(self, log_bf10: float) -> Text:
        """The factor of at least 1, whichever side it favours."""
        return numbers.factor(abs(log_bf10), self.for_h1 if log_bf10 >= 0 else self.for_h0)

    def bayes_factor(self, log_bf10: float | None) -> Text:
        """BF+0 = 12.61, or BF0+ = 10.76"""
        if log_bf10 is None or math.isnan(log_bf10):
            return text(numbers.NONE)
        return text(self.bf10 if log_bf10 >= 0 else self.bf01, " = ", self.size(log_bf10))

    def evidence(self, evidence: str, *, opening: bool = True) -> Text:
        """Evidence for H+, Evidence for H0, Inconclusive; without the capital unless it is `opening` a line."""
        if evidence == "inconclusive":
            return text("Inconclusive" if opening else "inconclusive")
        return text("Evidence for " if opening else "evidence for ", self.h1 if evidence == "h1" else self.h0)

    def outcome(self, result: "HypothesisResult") -> Text:
        """What became of a hypothesis, in two or three words."""
        if result.status != "tested":
            labels = {"estimated": "Estimate only", "untested": "Untested", "not_computable": "Not computable"}
            return text(labels[result.status])
        if result.passed is not None:
            return text("Check passed" if result.passed else "Check not passed")
        return self.evidence(result.evidence)

    def likelihood(self, log_bf10: float) -> Text:
        """the data are 12.61 times more likely under H+ than under H0"""
        favoured, other = (self.h1, self.h0) if log_bf10 >= 0 else (self.h0, self.h1)
        if math.isinf(log_bf10):
            return text("the data are impossible under ", other, ", so the evidence for ", favoured, " is infinite")
        if abs(log_bf10) < 5e-4:
            return text("the data are equally likely under ", self.h1, " and under ", self.h0)
        return text("the data are ", self.size(log_bf10), " times more likely under ", favoured, " than under ", other)

    def region(self, evidence: str, lower: float | None, upper: float | None) -> Text:
        """The robustness region in Dienes's notation, with the conclusion as a subscript: RR B>10 [12.4, 310]"""
        high, low = (numbers.number(threshold or math.nan, 4) for threshold in (self.for_h1, self.for_h0))
        conclusion = {"h1": f"B>{high}", "h0": f"B<1/{low}", "inconclusive": f"1/{low}<B<{high}"}[evidence]
        ends = (numbers.number(lower or 0), numbers.number(math.inf if upper is None else upper))
        return text("RR", sub(conclusion), " [", join(", ", ends), "]")


def steady_notations(plans: Sequence["Plan"], deviations: Sequence["Deviation"] = ()) -> dict[str, Notation]:
    """Each hypothesis's notation, for comparing plans. One whose direction changed is left out, to get plain BF10."""
    changed = {change.path for deviation in deviations for change in deviation.changes}
    stated = [(each.id, Notation.of(each)) for plan in plans for each in plan.hypotheses]
    last = dict(stated)
    turned = {name for name, notation in stated if notation.sign != last[name].sign}
    turned |= {name for name in last if f"hypotheses.{name}.direction" in changed}
    return {name: notation for name, notation in last.items() if name not in turned}


def estimate(found: "Estimate | None", symbol: str = "") -> Text:
    """δ = 0.41 [0.18, 0.64]"""
    if found is None:
        return text(numbers.NONE)
    return text(symbol and f"{symbol} = ", numbers.interval(found.median, found.lower, found.upper))


def classical(test: "Classical", side: str | None) -> Text:
    """t(58) = 2.41, p = .019; with a `side`, one-sided p = .010"""
    df = join(", ", (f"{each:.0f}" if each == round(each) else f"{each:.1f}" for each in test.df))
    name = em(test.name) if len(test.name) == 1 else test.name
    counted = not test.df and float(test.value).is_integer()
    value = numbers.fixed(test.value, 0 if counted else 2) if abs(test.value) < 1e9 else numbers.number(test.value)
    return text(name, df and text("(", df, ")"), " = ", value, ", ", side and "one-sided ", numbers.p_value(test.p))


def manuscript_sentence(hypothesis: "Hypothesis", result: "HypothesisResult") -> Text:
    """The result, ready to paste into a paper."""
    if result.status == "not_computable":
        return text(f"{hypothesis.id} could not be computed. {result.note or ''}".strip())
    parts: list[Words | None] = []
    if result.log_bf10 is not None and result.status != "estimated":
        parts.append(_test_sentences(hypothesis, result, result.log_bf10))
    if found := result.estimate:
        shown = numbers.interval(found.median, found.lower, found.upper, ", 95% credible interval ")
        sample = text(" (", em("n"), f" = {result.n:,})") if not parts else None
        name = hypothesis.test.parameter.name
        parts.append(text(f"The posterior median of {name}{',' * (',' in name)} is ", shown, sample, "."))
    return join(" ", parts)


def _test_sentences(hypothesis: "Hypothesis", result: "HypothesisResult", log_bf10: float) -> Text:
    notation = Notation.of(hypothesis)
    beside = text("; ", classical(result.classical, hypothesis.side)) if result.classical else None
    unit = hypothesis.test.unit
    size = text(em("n"), f" = {result.n:,}") if unit == PARTICIPANTS else unit.counted(result.n)
    figures = text(" (", notation.bayes_factor(log_bf10), ", ", size, beside, ").")
    first = text(f"In {hypothesis.test.describe()}, ", notation.likelihood(log_bf10), figures)
    if result.status == "untested":
        return text(first, " The hypothesis counts as untested. ", result.note)
    favoured, threshold = (notation.h1, notation.for_h1) if log_bf10 >= 0 else (notation.h0, notation.for_h0)
    bar = text("the registered threshold of ", numbers.number(threshold or math.nan, 6), " for ", favoured)
    if result.evidence == "inconclusive":
        return text(first, " This falls short of ", bar, ", so the evidence is inconclusive.")
    return text(first, " This meets ", bar, ".")


def typeset(description: str) -> Text:
    """A plan's description with subscripts on the models, which sets them apart from a hypothesis whose id is H1."""
    return text(*(sub(part) if place % 2 else part for place, part in enumerate(MODEL_NAME.split(description))))


def claim_heading(hypothesis: "Hypothesis") -> tuple[Text, str | None]:
    """A heading, and the whole claim if that was too long for it."""
    claim = hypothesis.claim or ""
    long = len(claim) > LONGEST_HEADING
    return join(": ", (hypothesis.id, shorten(claim, 70 if long else LONGEST_HEADING))), claim if long else None


def interpretations(hypothesis: "Hypothesis") -> list[tuple[Text, str]]:
    """Each outcome to which the plan gives a meaning, with that meaning."""
    notation = Notation.of(hypothesis)
    return [(notation.evidence(outcome), said) for outcome, said in hypothesis.interpretation or () if said]


def left_out(result: "HypothesisResult", unit: Unit) -> str:
    """2 participants and 5 rows; empty if the test took every row."""
    people = unit.counted(result.left_out) if result.left_out else None
    rows = counted(result.rows_left_out, "row") if result.rows_left_out > result.left_out else None
    return str(join(" and ", (people, rows)))


def posterior_sentences(hypothesis: "Hypothesis", result: "HypothesisResult") -> Iterator[Text]:
    """The probability of H1 and of each registered range, where the plan asks for them."""
    if (chance := result.posterior_probability) is not None and hypothesis.prior_odds:
        if math.isfinite(result.log_bf10 or 0):  # Only infinite evidence makes anything certain.
            chance = min(max(chance, 1e-9), 1 - 1e-9)
        odds = text("With the registered prior odds of ", numbers.number(hypothesis.prior_odds, 4))
        yield text(odds, ", the probability of ", Notation.of(hypothesis).h1, f" is {numbers.percent(chance, 1)}.")
    if (found := result.estimate) and (hypothesis.aim == "estimate" or found.probabilities):
        mode, mean = numbers.aligned(found.mode, found.mean or 0, spread=found.upper - found.lower)
        yield text("The posterior mode is ", mode, None if found.mean is None else text(" and the mean ", mean), ".")
        for asked in found.probabilities:
            ends = (("above", asked.lower), ("below", asked.upper))
            where = " and ".join(f"{side} {numbers.number(end, 6)}" for side, end in ends if end is not None)
            now, before = numbers.percent(asked.posterior, 1), numbers.percent(asked.prior, 1)
            claim = f"{hypothesis.test.parameter.symbol} is {where}"
            yield text(f"The probability that {claim} is {now} (before the data: {before}).")
