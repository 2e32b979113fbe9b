"""A hypothesis with its result, and the short phrases in which tables, screens and sentences give that result."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prereg.analysis.results import Beside, Estimate, HypothesisResult, Observed, Weight
from prereg.keys.prior_words import prior_label
from prereg.keys.priors import G, Prior
from prereg.keys.shape import Shape
from prereg.methods.shared.linear_models import LinearTest
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import shape_finder
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.labels import INTERACTION, Labels, effect_name
from prereg.report.blocks.text import Text, join, listing_of, text
from prereg.words import Unit, listed

PER_CELL = "/√(4m − 3)"
NOTABLE_ERROR = 1e-3
BORDERLINE = "within numerical error of the threshold"
RATIOS = ("OR", "RR")
STATUSES = {
    "estimated": "Estimate only",
    "untested": "Untested",
    "not_computable": "Not computable",
}


@dataclass(frozen=True, eq=False)
class Reported:
    """One result, with the plan that it is a result of."""

    plan: Plan
    result: HypothesisResult
    labels: Labels
    in_paper: bool = False
    """Whether its words follow a paper's paragraphs on the methods and the sample, and need not repeat them."""
    follows: HypothesisResult | None = None
    """In a paper: an earlier meta-analysis of the same effects."""

    @property
    def id(self) -> str:
        """The hypothesis's id."""
        return self.result.id

    @cached_property
    def hypothesis(self) -> Hypothesis:
        """As the branch that was taken has it."""
        return self.branch(self.result.branch)

    def branch(self, number: int) -> Hypothesis:
        """The hypothesis as one of its branches has it; 0 is the registered one."""
        return self.plan.hypothesis(self.id).branches[number]

    @property
    def notation(self) -> Notation:
        """How its evidence is written."""
        return Notation.of(self.hypothesis)

    @property
    def unit(self) -> Unit:
        """What its n counts."""
        return split_unit(self.plan) if self.hypothesis.test.pools else self.hypothesis.test.unit

    @property
    def symbol(self) -> str:
        """Its parameter's. Cohen's d between measures of the same participants is d_z."""
        test = self.hypothesis.test
        is_repeated = len(test.uses()) > 1 and not any(use.levels for use in test.uses())
        return "d_z" if is_repeated and test.parameter.symbol == "d" else test.parameter.symbol

    @property
    def prior_symbol(self) -> str:
        """That of the scale on which its prior lies, which need not be the one on which effects are shown."""
        parameter = self.hypothesis.test.parameter
        return parameter.symbol if parameter.also_as else self.symbol

    @property
    def formula(self) -> str | None:
        """That of its model, if the plan gives one."""
        return getattr(self.hypothesis.test, "formula", None)

    @cached_property
    def names(self) -> Labels:
        """The labels of the columns in its test or, for a meta-analysis, of the pooled test's and the labs."""
        if not (source := self.hypothesis.test.pools):
            return self.labels.about(self.hypothesis.test)
        pooled, split_by = self.labels.about(self.plan.hypothesis(source).test), self.plan.split_by or ""
        return Labels(pooled.columns, {**pooled.levels, split_by: self.labels.levels.get(split_by, {})})

    def said(self, describe: Callable[[Any], str]) -> str:
        """What `describe` says of its test, with labels."""
        test = self.hypothesis.test
        return self.names.within(describe(test)) if test.pools else self.labels.said(test, describe)

    @property
    def analysis(self) -> str:
        """Such as "a paired t test of recall against recognition"."""
        return self.said(lambda test: INTERACTION.sub(" × ", test.describe()) if not self.formula else test.describe())

    @property
    def parameter(self) -> str:
        """Such as "the standardized mean difference, recall minus recognition"."""
        return effect_name(self.said(lambda test: test.parameter.name))

    @cached_property
    def model(self) -> list[str]:
        """Further paragraphs on its test: for a formula, its terms, its codings and, last, its other priors."""
        return self.labels.model(self.hypothesis, self.shape)

    @cached_property
    def shape(self) -> Shape:
        """That of the table that its test takes."""
        return shape_finder(self.plan)(self.hypothesis)

    def prior_name(self, prior: Prior) -> str:
        """Its label. A g prior gets only the scales that this model has a use for."""
        test = self.hypothesis.test
        if not isinstance(prior, G) or not isinstance(test, LinearTest):
            return prior_label(prior)
        kinds = {test.is_covariate(name, self.shape) for name in test.predictors(self.shape.participant)}
        fixed, continuous, random = (numbers.number(r, 4) for r in (prior.fixed, prior.continuous, prior.random))
        scales = {
            f"{fixed} for fixed effects": False in kinds,
            f"{continuous} for covariates": True in kinds,
            f"{random}{PER_CELL * self.scales_by_cell(prior)} for random effects": test.random,
        }
        return f"g priors of scale {listed(scale for scale, is_used in scales.items() if is_used)}"

    def scales_by_cell(self, prior: Prior | None) -> bool:
        """Whether this is a g prior whose scale for random effects shrinks with the rows in a cell."""
        has_slopes = self.hypothesis.test.parameter.random_slopes
        return isinstance(prior, G) and has_slopes and prior.setting("slopes") == "per_cell"

    def factor_like_own(self, log_bf10: float | None) -> Text:
        """Another Bayes factor, the same way up as the registered one."""
        return self.notation.bayes_factor(log_bf10, like=self.result.log_bf10)

    @property
    def part(self) -> str:
        """Its role, except that an estimate has nothing to confirm."""
        return (
            "estimate" if (self.result.role, self.hypothesis.aim) == ("confirmatory", "estimate") else self.result.role
        )

    @property
    def is_two_sided_beside(self) -> bool:
        """Whether a two-sided Bayes factor stands beside a one-sided p value that decides."""
        hypothesis = self.hypothesis
        return bool(hypothesis.decide and hypothesis.p_side and hypothesis.h1 and not hypothesis.side)

    @property
    def corrections(self) -> Text:
        """What its test did, as registered, about data that break an assumption; empty if it had no need."""
        return words.typeset(self.names.within(" ".join(self.result.corrected_for)))

    @property
    def meaning(self) -> str | None:
        """What the plan said that this outcome would mean. An untested hypothesis has had no outcome."""
        stated = self.hypothesis.interpretation
        return getattr(stated, self.result.evidence) if stated and self.result.status == "tested" else None

    @property
    def conclusion(self) -> Text:
        """What became of it, in two or three words."""
        result = self.result
        if result.status == "per_split":
            return text(f"Tested in each {split_unit(self.plan).one}")
        if result.status != "tested":
            return text(STATUSES[result.status])
        if result.passed is not None:
            return text("Check passed" if result.passed else "Check not passed")
        return self.notation.evidence(result.evidence)

    @property
    def figure(self) -> Text:
        """What stands for the result in a table: the figure that decides, an estimate, or a tally of the splits."""
        result = self.result
        if result.status == "per_split":
            tally = Counter(self.verdict(split, opening=False) for split in result.splits)
            unit = split_unit(self.plan)
            return listing_of([text(verdict, f" in {unit.counted(times)}") for verdict, times in tally.most_common()])
        if self.hypothesis.aim == "estimate" and result.estimate:
            return text("posterior ", self.posterior(result.estimate))
        return self.deciding(result)

    @property
    def is_pooled(self) -> bool:
        """Whether its own result is of all labs together, beside one for each."""
        return bool(self.result.splits) and self.result.status != "per_split"

    def is_borderline(self, log_bf10: float | None) -> bool:
        """Whether a Bayes factor that decides is so near a threshold that its numerical error could put it across."""
        if log_bf10 is None or not self.hypothesis.by_bayes_factor or (error := self.result.error or 0) < NOTABLE_ERROR:
            return False
        return any(abs(log_bf10 - bound) < error for bound in self.hypothesis.thresholds.log_bounds)

    @property
    def is_steady(self) -> bool:
        """Whether no other prior, analysis or warning calls its conclusion into question."""
        result = self.result
        agrees = result.multiverse is None or result.multiverse.agree == 1
        return agrees and result.robust is not False and not result.warnings and not result.contested

    @property
    def caveats(self) -> list[str]:
        """What a reader of the conclusion alone must know, each in a few words."""
        result = self.result
        marks = {
            "a better-suited analysis disagrees": result.contested,
            "depends on the prior": result.robust is False and result.status == "tested",
            "has a warning": result.warnings and not result.contested,
            BORDERLINE: self.is_borderline(result.log_bf10),
            f"all {split_unit(self.plan).many} pooled": self.is_pooled,
            f"by branch {result.branch}": result.branch,
        }
        return [mark for mark, applies in marks.items() if applies]

    def verdict(self, weight: Weight, *, opening: bool = True) -> Text:
        """The conclusion in another sample or analysis, in the terms of the rule that decides there."""
        if not weight.tested:
            return text("Untested" if opening else "untested")
        return Notation.of(self.branch(weight.branch)).evidence(weight.evidence, opening=opening)

    def outcome(self, weight: Weight) -> Text:
        """The figure that decides and the conclusion, in another sample or analysis."""
        if weight.split_evidence:
            return self.notation.tally(weight.split_evidence)
        if self.deciding(weight) == text(numbers.NONE):
            return text("no result")
        return text(self.deciding(weight), ", ", self.verdict(weight, opening=False))

    def analysis_of(self, other: Beside, *, numbered: bool = True) -> str:
        """A noun phrase for an analysis that stands beside the registered one."""
        if other.kind != "branch":
            return self.names.within(other.analysis)
        analysis = self.labels.said(self.branch(other.branch).test, lambda test: test.describe())
        name = f"branch {other.branch}" if other.branch else "the first analysis"
        return f"{name} ({analysis})" if numbered else analysis

    def deciding(self, weight: Weight) -> Text:
        """The figure that decides: a Bayes factor, a p value, an interval or a probability."""
        hypothesis, decided = self.branch(weight.branch), weight.decided
        if hypothesis.decide is None:
            return Notation.of(hypothesis).bayes_factor(weight.log_bf10)
        parts = []
        if decided.interval and hypothesis.decide.by == "interval":
            kind = "CI" if hypothesis.decide.interval == "confidence" else "CrI"
            level = 1 - decided.alpha if decided.alpha else hypothesis.decide.level
            # The region is on the parameter's own scale, and the observed effect beside it may be on another.
            scale = f" of {parameter.symbol}" if (parameter := hypothesis.test.parameter).also_as else ""
            parts.append(text(numbers.number(100 * level, 4), f"% {kind}{scale} ", numbers.ends(*decided.interval)))
        elif decided.probability is not None:
            parts.append(text("probability ", numbers.chance(decided.probability)))
        elif decided.p is not None:
            corrected = "corrected " if self.is_corrected else ""
            parts.append(text(corrected, hypothesis.p_side and "one-sided ", numbers.p_value(decided.p, decided.alpha)))
        if decided.p_equivalence is not None:
            parts.append(text("equivalence ", numbers.p_value(decided.p_equivalence, decided.alpha)))
        return join(", ", parts) or text(numbers.NONE)

    @property
    def is_corrected(self) -> bool:
        """Whether its p value is corrected together with others."""
        return any(self.id in family.hypotheses for family in self.plan.corrections or ())

    @property
    def classical(self) -> Text | None:
        """t(58) = 2.41, one-sided p = .010"""
        test = self.result.classical
        return words.classical(test, self.hypothesis.p_side, self.result.decided.alpha) if test else None

    def observed(self, found: Observed | None, between: str = " ") -> Text:
        """d = 0.41 [0.18, 0.64]"""
        if found is None:
            return text(numbers.NONE)
        return self._effect(found, between)

    def posterior(self, found: Estimate | None, between: str = " ") -> Text:
        """The posterior median with its interval, as `observed` writes them."""
        if found is None:
            return text(numbers.NONE)
        return self._effect(found, between)

    def as_shown(self, effect: Observed | Estimate) -> tuple[str, list[Text]]:
        """An effect's symbol, value and interval: on a better-known scale if it has one, as r is for Fisher's z."""
        values = [effect.value if isinstance(effect, Observed) else effect.median, effect.lower, effect.upper]
        parameter = self.hypothesis.test.parameter
        symbol = effect.symbol if isinstance(effect, Observed) else parameter.symbol
        if symbol == parameter.symbol and (scale := parameter.also_as):
            symbol, values = scale.symbol, [scale.convert(value) for value in values]
        elif " − " in symbol:  # A difference of two levels.
            symbol = self.names.cell(symbol)
        elif symbol == parameter.symbol:
            symbol = self.symbol
        return symbol, (numbers.ratio_with_interval if symbol in RATIOS else numbers.with_interval)(*values)

    def _effect(self, effect: Observed | Estimate, between: str) -> Text:
        symbol, (middle, lower, upper) = self.as_shown(effect)
        return text(words.symbol(symbol), " = ", middle, between, "[", lower, ", ", upper, "]")

    @property
    def restriction(self) -> Text | None:
        """The cut that the direction makes in the prior under H1, such as "restricted to values above 0"."""
        hypothesis = self.hypothesis
        if not hypothesis.side or hypothesis.aim != "test":
            return None
        if hypothesis.null is None:
            return text(f"restricted to a {'positive' if hypothesis.side == 'greater' else 'negative'} effect")
        side = "above" if hypothesis.side == "greater" else "below"
        return text(f"restricted to values {side} ", numbers.number(hypothesis.null, 6))


def rows_in_a_cell(*, has_items: bool = True) -> str:
    """Why and how a g prior's scale for random effects shrinks."""
    items = ", or one level of another random factor" * has_items
    return (
        "So that the prior allowed small random slopes, the scale of each random effect was divided by √(4m − 3), where"
        f" m is the mean number of observations per condition for one participant{items}."
    )


def split_unit(plan: Plan) -> Unit:
    """What `split_by` divides the data into, such as labs. They are samples unless its label is a plain noun."""
    return as_unit(Labels.of(plan).column(plan.split_by or "")) or Unit("sample", "samples")


def as_unit(label: str) -> Unit | None:
    """A label as something to count; `None` unless it is a plain noun."""
    name = label.removeprefix("the ")
    if not re.fullmatch(r"([a-z]{2,} )?[a-z]{2,}[a-rt-wy]", name) or name.endswith((" id", "ch", "sh")):
        return None
    return Unit(name, re.sub(r"(?<![aeiou])y$", "ie", name) + "s")


def reported(plans: Sequence[Plan], results: Sequence[HypothesisResult]) -> list[Reported]:
    """Each result with the last of the `plans` that has its hypothesis."""
    labelled = [(plan, Labels.of(plan)) for plan in plans]
    source = {hypothesis.id: (plan, labels) for plan, labels in labelled for hypothesis in plan.hypotheses}
    return [Reported(source[result.id][0], result, source[result.id][1]) for result in results]
