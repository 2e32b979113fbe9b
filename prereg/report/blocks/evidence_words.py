"""Evidence in words. The terminal shares these, so nothing heavy is imported here."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from prereg.keys.base import SUBSCRIPTS
from prereg.report.blocks import numbers
from prereg.report.blocks.text import Text, em, join, listing_of, sub, text
from prereg.words import capitalized

if TYPE_CHECKING:
    from prereg.analysis.results import Classical, HypothesisResult
    from prereg.plan.hypothesis import Hypothesis
    from prereg.plan.model import Plan
    from prereg.record.results import Deviation, Outcome

STYLED = re.compile(
    r"((?:(?<=[Uu]nder H)|(?<=evidence for H)|(?<=odds of H))[10+−](?!\w)|"
    r"(?<= )t(?= test| distribution| value| is | = )|(?<![^ ])g(?= prior)|(?<= )p(?= value)|(?<=Cohen's )d|"
    r"(?<=\) on )[dbr](?=\.)|(?<= )z(?= test)|"
    r"(?<=√\(4)m|(?<=where )m(?= is the mean)|(?<=[ (])d(?=_z\b)|(?<=[ (]d)_z\b)"
)
LONGEST_HEADING = 220
ROLES = {"confirmatory": "Confirmatory", "check": "Outcome-neutral checks", "exploratory": "Exploratory"}
CONCLUSIONS = {
    "p": {"h1": "significant", "h0": "equivalent", "inconclusive": "not significant"},
    "interval": {"h1": "outside the region", "h0": "inside the region", "inconclusive": "inconclusive"},
    "posterior": {"h1": "in the range", "h0": "outside the range", "inconclusive": "inconclusive"},
}


@dataclass(frozen=True)
class Notation:
    """How the evidence on one hypothesis is written. `sign` is 1, or + or − where it has a direction."""

    sign: str = "1"
    for_h1: float | None = None
    for_h0: float | None = None
    by: str | None = None
    """The rule that decides, unless it is the Bayes factor."""
    alpha: float | None = None

    @classmethod
    def of(cls, hypothesis: "Hypothesis") -> Self:
        """The notation for a hypothesis's direction, and for the rule that decides it."""
        if not hypothesis.by_bayes_factor:
            rule = hypothesis.decide.by if hypothesis.decide else None
            return cls(SUBSCRIPTS[hypothesis.direction], by=rule, alpha=hypothesis.alpha)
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

    def bayes_factor(self, log_bf10: float | None, like: float | None = None) -> Text:
        """BF+0 = 12.61, or BF0+ = 10.76: the one of at least 1, or else the same way up as the log factor `like`."""
        if log_bf10 is None or math.isnan(log_bf10):
            return text(numbers.NONE)
        if (log_bf10 if like is None else like) >= 0:
            return text(self.bf10, " = ", numbers.factor(log_bf10, self.for_h1))
        return text(self.bf01, " = ", numbers.factor(-log_bf10, self.for_h0))

    def evidence(self, evidence: str, *, opening: bool = True) -> Text:
        """A conclusion in the terms of its rule, such as Evidence for H+. It has a capital when `opening` a line."""
        if said := CONCLUSIONS.get(self.by or "", {"inconclusive": "inconclusive"}).get(evidence):
            return text(capitalized(said) if opening else said)
        return text("Evidence for " if opening else "evidence for ", self.h1 if evidence == "h1" else self.h0)

    def tally(self, conclusions: Sequence[str]) -> Text:
        """The conclusions in each lab alone, such as: evidence for H1 in 3 and inconclusive in 2"""
        counts = Counter(conclusions).most_common()
        return listing_of([text(self.evidence(each, opening=False), f" in {times:,}") for each, times in counts])

    def recorded_figure(self, outcome: "Outcome") -> Text:
        """The figure that decided a result, as the record keeps it."""
        if outcome.erased:
            return text("figures erased")
        if outcome.probability is not None:
            return text("probability ", numbers.chance(outcome.probability))
        return self.bayes_factor(outcome.log_bf10) if outcome.p is None else numbers.p_value(outcome.p, self.alpha)

    def recorded(self, outcome: "Outcome") -> Text:
        """That figure and the conclusion."""
        if outcome.split_evidence:
            return self.tally(outcome.split_evidence)
        figure, conclusion = self.recorded_figure(outcome), self.evidence(outcome.evidence, opening=False)
        if figure != text(numbers.NONE):
            return text(figure, ", ", conclusion, f", by branch {outcome.branch}" if outcome.branch else None)
        return conclusion if self.by == "interval" else text("no result")

    def likelihood(self, log_bf10: float, verb: str = "are") -> Text:
        """the data are 12.61 times more likely under H+ than under H0"""
        favoured, other = (self.h1, self.h0) if log_bf10 >= 0 else (self.h0, self.h1)
        if math.isinf(log_bf10):
            infinite = text(", so the evidence for ", favoured, " is infinite")
            return text(f"the data {verb} impossible under ", other, infinite)
        if abs(log_bf10) < 5e-4:
            return text(f"the data {verb} equally likely under ", self.h1, " and under ", self.h0)
        times = text(self.size(log_bf10), " times more likely under ", favoured, " than under ", other)
        return text(f"the data {verb} ", times)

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
    turned = {name for name, notation in stated if (notation.sign, notation.by) != (last[name].sign, last[name].by)}
    turned |= {name for name in last if f"hypotheses.{name}.direction" in changed}
    return {name: notation for name, notation in last.items() if name not in turned}


def symbol(name: str) -> Text:
    """A statistic's symbol: in italics if it is a Latin letter, and with the subscript of d_z."""
    if name == "d_z":
        return text(em("d"), sub("z"))
    return em(name) if name.isascii() and len(name) == 1 else text(name)


def classical(test: "Classical", side: str | None, alpha: float | None = None) -> Text:
    """t(58) = 2.41, p = .019; with a `side`, one-sided p = .010. After optional stopping, p is marked as nominal."""
    df = join(", ", (f"{each:.0f}" if each == round(each) else f"{each:.1f}" for each in test.df))
    counted = not test.df and float(test.value).is_integer()
    value = numbers.fixed(test.value, 0 if counted else 2) if abs(test.value) < 1e9 else numbers.number(test.value)
    p = text("nominal " * test.nominal, side and "one-sided ", numbers.p_value(test.p, alpha))
    return text(symbol(test.name), df and text("(", df, ")"), " = ", value, ", ", p)


def typeset(description: str) -> Text:
    """A plan's description, with italic statistics and with subscripts, which set H1 apart from a hypothesis's id."""
    parts = enumerate(STYLED.split(description))
    return text(
        *((em(part) if part in "tpdgmbrz" else sub(part.lstrip("_"))) if place % 2 else part for place, part in parts)
    )


def claim_heading(hypothesis: "Hypothesis") -> tuple[Text, str | None]:
    """A heading, and the claim if that is too long to be in it."""
    claim = hypothesis.claim or ""
    if len(claim) > LONGEST_HEADING:
        return text(hypothesis.id), claim
    return join(": ", (hypothesis.id, " ".join(claim.split()).removesuffix("."))), None


def interpretations(hypothesis: "Hypothesis") -> list[tuple[Text, str]]:
    """Each outcome to which the plan gives a meaning, with that meaning."""
    notation = Notation.of(hypothesis)
    return [(notation.evidence(outcome), said) for outcome, said in hypothesis.interpretation or () if said]


def posterior_sentences(hypothesis: "Hypothesis", result: "HypothesisResult") -> Iterator[Text]:
    """The probability of H1 and of each registered range, where the plan asks for them."""
    if (chance := result.posterior_probability) is not None and hypothesis.prior_odds:
        shown = numbers.chance(chance) if math.isfinite(result.log_bf10 or 0) else numbers.percent(chance, 1)
        odds = text("With the registered prior odds of ", numbers.number(hypothesis.prior_odds, 4))
        yield text(odds, ", the probability of ", Notation.of(hypothesis).h1, f" is {shown}.")
    if (found := result.estimate) and (hypothesis.aim == "estimate" or found.probabilities):
        mode, mean = numbers.aligned(found.mode, found.mean or 0, spread=found.upper - found.lower)
        yield text("The posterior mode is ", mode, None if found.mean is None else text(" and the mean ", mean), ".")
        for asked in found.probabilities:
            ends = (("above", asked.lower), ("below", asked.upper))
            where = " and ".join(f"{side} {numbers.number(end, 6)}" for side, end in ends if end is not None)
            now, before = numbers.percent(asked.posterior, 1), numbers.percent(asked.prior, 1)
            claim = f"{hypothesis.test.parameter.symbol} is {where}"
            yield text(f"The probability that {claim} is {now} (before the data: {before}).")
