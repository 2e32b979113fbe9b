"""Would another reasonable choice change the conclusion? In words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from prereg.analysis.sensitivity_results import Influence, Multiverse, Region
from prereg.keys.prior_words import prior_label
from prereg.plan.hypothesis import Evidence
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Row, Table, Tone
from prereg.report.blocks.text import Text, Words, em, join, listing_of, sentences, strong, text
from prereg.report.documents.reported import Reported
from prereg.words import counted

MOST_NAMED = 4
# An end of the robustness region this many times from the registered width is no width that anyone would choose.
FAR = 1000


class _Other(NamedTuple):
    label: str
    log_bf10: float | None
    evidence: Evidence


def other_priors(found: Reported) -> list[_Other]:
    """The result under each robustness prior, and under other priors on what is not tested."""
    each = zip(found.hypothesis.robustness, found.result.robustness, strict=False)
    others = [_Other(prior_label(prior), result.log_bf10, result.evidence) for prior, result in each]
    return others + [_Other(one.label, one.log_bf10, one.evidence) for one in found.result.variants]


def robustness_sentence(found: Reported) -> Text | None:
    """Whether the conclusion is robust, for a paper."""
    result, held, changed = found.result, [], []
    if result.robust is not None and (others := other_priors(found)):
        if differing := [each for each in others if each.evidence != result.evidence]:
            share = (
                _every(len(others), "other prior")
                if differing == others
                else f"{len(differing)} of {len(others)} other priors"
            )
            changed.append(text(f"under {share} (", _named(found, differing), ")"))
        else:
            where = " on the effect or on the model's other parameters" if result.variants else ""
            held.append(text(f"under {_every(len(others), 'other prior')}{where}", _range(found, others)))
    if multiverse := result.multiverse:
        if multiverse.agreeing == multiverse.count:
            held.append(text(f"in {_every(multiverse.count, 'combination')} of the registered alternatives"))
        else:
            share = f"{multiverse.count - multiverse.agreeing:,} of the {multiverse.count:,}"
            changed.append(text(f"in {share} combinations of the registered alternatives"))
    if (influence := result.influence) and influence.checked:
        (changed if influence.changes_evidence else held).append(
            text(f"with {_whose_absence(influence, found)} left out")
        )
    parts = (held and text("held ", listing_of(held)), changed and text("changed ", listing_of(changed)))
    return text("The conclusion ", join(", but ", (part or None for part in parts)), ".") if held or changed else None


def _every(n: int, noun: str) -> str:
    return f"the {noun}" if n == 1 else f"{'both' if n == 2 else f'all {n:,}'} {noun}s"


def _whose_absence(influence: Influence, found: Reported) -> str:
    if not influence.changes_evidence:
        return f"any one {found.unit.one}"
    if influence.changers == 1:
        return f"one particular {found.unit.one}"
    return f"any one of {found.unit.counted(influence.changers)}"


def _named(found: Reported, others: list[_Other]) -> Text:
    each = [
        text(one.label, None if one.log_bf10 is None else text(" gives ", found.notation.bayes_factor(one.log_bf10)))
        for one in others[:MOST_NAMED]
    ]
    return join("; ", [*each, "and others" if len(others) > MOST_NAMED else None])


def _range(found: Reported, others: list[_Other]) -> Text | None:
    logs = [each.log_bf10 for each in others if each.log_bf10 is not None]
    if not logs or not found.hypothesis.by_bayes_factor:
        return None
    notation, (weaker, stronger) = found.notation, sorted((min(logs), max(logs)), key=abs)
    first, last = notation.bayes_factor(weaker), notation.bayes_factor(stronger)
    end = notation.size(stronger) if (weaker >= 0) == (stronger >= 0) else last
    return text(" (", first, None if first == last else text(" to ", end), ")")


def sensitivity_facts(found: Reported) -> Iterator[tuple[Words, Words | None]]:
    """Each sensitivity analysis in a sentence or two, with its label. Documents and screens both show these."""
    result, notation = found.result, found.notation
    yield "Other priors", _priors(found)
    if result.region:
        yield "Robustness region", _region(result.region, found)
    if result.multiverse:
        yield "Multiverse", _multiverse(result.multiverse, found)
    if result.influence:
        yield "Influence", _influence(result.influence, found)
    if result.p_conflict and result.classical:
        conflict = text("Although ", numbers.p_value(result.classical.p), ", the Bayes factor does not reach ")
        yield text("Conflict with ", em("p")), text(conflict, "the threshold for ", notation.h1, ".")


def _priors(found: Reported) -> Words | None:
    if not (others := other_priors(found)):
        return None
    if found.result.robust is None:
        return text(_named(found, others), ".")
    if differing := [each for each in others if each.evidence != found.result.evidence]:
        verdict = f"The conclusion changes under {len(differing)} of {counted(len(others), 'robustness prior')}."
        return text(strong(verdict), " ", _named(found, differing), ".")
    each = text(_named(found, others), ".") if len(others) <= MOST_NAMED else None
    return sentences(f"The conclusion holds under {_every(len(others), 'robustness prior')}.", each)


def _region(region: Region, found: Reported) -> Text:
    scale = region.scale if region.scale.isidentifier() else f"width {region.scale}"
    tiny = region.lower is not None and region.lower < region.registered / FAR
    vast = region.upper is not None and region.upper > region.registered * FAR
    start = "under a thousandth of that" if tiny else numbers.number(region.lower or 0)
    end = "over a thousand times that" if vast else region.upper and numbers.number(region.upper)
    dienes = found.notation.region(found.result.evidence, region.lower, region.upper)
    return text(
        text(f"The prior's {scale} was registered as ", numbers.number(region.registered, 4), ". "),
        text("The conclusion is the same from ", start, text(" to ", end) if end else " upwards"),
        None if tiny or vast else text(": ", dienes),
        ".",
        region.note and f" {region.note}",
    )


def _multiverse(multiverse: Multiverse, found: Reported) -> Text:
    agreeing = multiverse.agreeing
    share = f"{agreeing:,} of {multiverse.count:,} analyses ({numbers.percent(multiverse.agree)})"
    verdict = f"{share} {'gives' if agreeing == 1 else 'give'} the registered conclusion."
    least, most = (found.notation.bayes_factor(log) for log in (multiverse.min_log_bf10, multiverse.max_log_bf10))
    return sentences(
        verdict if agreeing == multiverse.count else strong(verdict),
        None if multiverse.min_log_bf10 is None else text("They run from ", least, " to ", most, "."),
        f"{multiverse.not_computable:,} can't be computed." if multiverse.not_computable else None,
        multiverse.matters_most and f"The choice that matters most is “{multiverse.matters_most}”.",
    )


def _influence(influence: Influence, found: Reported) -> Words | None:
    if not influence.checked:
        return influence.note
    verdict: Words = f"The conclusion holds with {_whose_absence(influence, found)} left out."
    if influence.changes_evidence:
        verdict = strong(f"Leaving out {_whose_absence(influence, found)} changes the conclusion.")
    # Where equivalence decides, the range of the other p value would explain nothing.
    if influence.min_p is not None and influence.max_p is not None and found.result.evidence != "h0":
        ends = (numbers.p_value(p, found.result.decided.alpha) for p in (influence.min_p, influence.max_p))
        return sentences(verdict, text("They give ", join(" to ", dict.fromkeys(ends)), "."))
    if not found.hypothesis.by_bayes_factor or influence.log_bf10 is None:
        return sentences(verdict, influence.note)
    most = text("Without the most influential, ", found.notation.bayes_factor(influence.log_bf10), ".")
    return sentences(verdict, most, influence.note)


def upper_bounds(found: Reported) -> Text | None:
    """The most evidence for H1 that a prior picked after seeing the data could give."""
    oracle = found.result.oracle
    if not oracle or not math.isfinite(oracle.point) or not found.hypothesis.by_bayes_factor:
        return None
    return text(
        "Picked after seeing the data, no prior could give more than ",
        text(found.notation.bf10, " = ", numbers.factor(oracle.point)),
        ", and no null-centred normal more than ",
        numbers.factor(oracle.width),
        ". These are bounds, not results.",
    )


def robustness_table(found: Reported) -> Iterator[Table]:
    """The evidence under each prior, where there are too many for a sentence."""
    if len(others := other_priors(found)) <= MOST_NAMED:
        return
    notation, result = found.notation, found.result
    own = _Other(f"{prior_label(found.hypothesis.prior)}, as registered", result.log_bf10, result.evidence)
    rows = []
    for each in (own, *others):
        cells: list[Words] = [each.label, notation.bayes_factor(each.log_bf10), notation.evidence(each.evidence)]
        tone: Tone = "plain" if each.evidence == result.evidence else "caution"
        rows.append(Row([strong(cell) for cell in cells] if each is own else cells, tone))
    yield Table(f"{found.id} under each prior.", ["Prior", "Bayes factor", "Conclusion"], rows, figures=(1,))
