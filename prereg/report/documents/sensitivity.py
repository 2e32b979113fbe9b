"""Would another reasonable choice change the conclusion? In words."""

import math
from collections.abc import Iterator

from prereg.analysis.results import HypothesisResult
from prereg.analysis.sensitivity_results import Influence, Multiverse, Oracle
from prereg.keys.prior_words import prior_label
from prereg.plan.hypothesis import Hypothesis
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Row, Table
from prereg.report.blocks.evidence_words import Notation
from prereg.report.blocks.text import Text, Words, em, join, sentences, strong, text
from prereg.words import Unit, counted

MOST_NAMED = 4


def sensitivity_facts(hypothesis: Hypothesis, result: HypothesisResult) -> Iterator[tuple[Words, Words | None]]:
    """Each sensitivity analysis in a sentence or two, with its label. Documents and screens both show these."""
    notation = Notation.of(hypothesis)
    yield "Other priors", _priors(hypothesis, result)
    if region := result.region:
        scale = region.scale if region.scale.isidentifier() else f"width {region.scale}"
        yield (
            "Robustness region",
            text(
                notation.region(result.evidence, region.lower, region.upper),
                f": the values of the prior's {scale} that give the same conclusion (registered: ",
                numbers.number(region.registered, 4),
                ").",
                region.note and f" {region.note}",
            ),
        )
    if result.multiverse:
        yield "Multiverse", _multiverse(result.multiverse, notation)
    if result.influence:
        yield "Influence", _influence(result.influence, notation, hypothesis.test.unit)
    if result.p_conflict and result.classical:
        conflict = text("Although ", numbers.p_value(result.classical.p), ", the Bayes factor does not reach ")
        yield text("Conflict with ", em("p")), text(conflict, "the threshold for ", notation.h1, ".")


def _priors(hypothesis: Hypothesis, result: HypothesisResult) -> Words | None:
    if not (total := len(result.robustness)):
        return None
    if result.robust:
        return f"The conclusion holds under {'the' if total == 1 else 'every'} robustness prior."
    each = zip(hypothesis.robustness, result.robustness, strict=True)
    differing = [
        text(prior_label(prior), " (", Notation.of(hypothesis).bayes_factor(found.log_bf10), ")")
        for prior, found in each
        if found.evidence != result.evidence
    ]
    verdict = f"The conclusion changes under {len(differing)} of {counted(total, 'robustness prior')}:"
    return text(
        strong(verdict), " ", join("; ", differing[:MOST_NAMED]), "; and others" * (len(differing) > MOST_NAMED), "."
    )


def _multiverse(multiverse: Multiverse, notation: Notation) -> Text:
    agreeing = multiverse.agreeing
    share = f"{agreeing:,} of {multiverse.count:,} analyses ({numbers.percent(multiverse.agree)})"
    verdict = f"{share} {'gives' if agreeing == 1 else 'give'} the registered conclusion."
    least, most = (notation.bayes_factor(log) for log in (multiverse.min_log_bf10, multiverse.max_log_bf10))
    return sentences(
        verdict if agreeing == multiverse.count else strong(verdict),
        None if multiverse.min_log_bf10 is None else text("They run from ", least, " to ", most, "."),
        f"{multiverse.not_computable:,} can't be computed." if multiverse.not_computable else None,
        multiverse.matters_most and f"The choice that matters most is “{multiverse.matters_most}”.",
    )


def _influence(influence: Influence, notation: Notation, unit: Unit) -> Words | None:
    if not influence.checked:
        return influence.note
    verdict: Words = f"The conclusion holds with any one {unit.one} left out."
    if influence.changes_evidence:
        who = f"one {unit.one}" if influence.changers == 1 else f"any one of {unit.counted(influence.changers)}"
        verdict = strong(f"Leaving out {who} changes the conclusion.")
    if influence.participant is None:
        return verdict
    most = f" Without the most influential (number {influence.participant + 1:,} to arrive), "
    return text(verdict, most, notation.bayes_factor(influence.log_bf10), ".")


def upper_bounds(oracle: Oracle | None, notation: Notation) -> Text | None:
    """The most evidence for H1 that a prior picked after seeing the data could give."""
    if not oracle or not math.isfinite(oracle.point):
        return None
    return text(
        "Picked after seeing the data, no prior could give more than ",
        text(notation.bf10, " = ", numbers.factor(oracle.point)),
        ", and no null-centred normal more than ",
        numbers.factor(oracle.width),
        ". These are bounds, not results.",
    )


def robustness_table(hypothesis: Hypothesis, result: HypothesisResult) -> Iterator[Table]:
    """The evidence under h1 and under each robustness prior."""
    if not result.robustness:
        return
    notation = Notation.of(hypothesis)
    own: list[Words] = [f"{prior_label(hypothesis.h1)}, as registered", notation.bayes_factor(result.log_bf10)]
    rows = [Row([strong(cell) for cell in (*own, notation.evidence(result.evidence))])]
    for prior, found in zip(hypothesis.robustness, result.robustness, strict=True):
        cells: list[Words] = [
            prior_label(prior),
            notation.bayes_factor(found.log_bf10),
            notation.evidence(found.evidence),
        ]
        rows.append(Row(cells, "plain" if found.evidence == result.evidence else "caution"))
    header: list[Words] = [text("Prior under ", notation.h1), "Bayes factor", "By the thresholds"]
    yield Table(f"{hypothesis.id} under each registered prior.", header, rows, figures=(1,))
