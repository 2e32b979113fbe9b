"""Would another reasonable choice change the conclusion? In words."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from prereg.analysis.sensitivity_results import Influence, Multiverse, Region
from prereg.plan.hypothesis import Evidence
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Band, Row, Table
from prereg.report.blocks.evidence_words import symbol, typeset
from prereg.report.blocks.text import Text, Words, em, join, listing_of, sentences, strong, text
from prereg.report.documents.reported import BORDERLINE, Reported
from prereg.words import counted

MOST_NAMED = 4
PRIORS_HEADER = ["Prior", "Bayes factor", "Conclusion"]
# An end of the robustness region this many times from the registered width is no width that anyone would choose.
FAR = 1000


class _Other(NamedTuple):
    label: str
    log_bf10: float | None
    evidence: Evidence


def other_priors(found: Reported) -> list[_Other]:
    """The result under each robustness prior, and under other priors on what is not tested."""
    each = zip(found.hypothesis.robustness, found.result.robustness, strict=False)
    others = [_Other(found.prior_name(prior), result.log_bf10, result.evidence) for prior, result in each]
    return others + [_Other(one.label, one.log_bf10, one.evidence) for one in found.result.variants]


def robustness_sentence(found: Reported) -> Text | None:
    """Whether the conclusion is robust, for a paper."""
    result, held, changed = found.result, [], []
    if result.robust is not None and (others := other_priors(found)):
        if differing := [each for each in others if each.evidence != result.evidence]:
            every = _every(len(others), "other prior")
            share = every if differing == others else f"{len(differing)} of {len(others)} other priors"
            changed.append(text(f"under {share} (", _named(found, differing, concluded=True), ")"))
        else:
            extent = _range(found, [each.log_bf10 for each in others]) if found.hypothesis.by_bayes_factor else None
            held.append(text(f"under {_every(len(others), 'other prior')}", _bracketed(extent)))
    if multiverse := result.multiverse:
        if multiverse.agreeing == multiverse.count:
            held.append(text(f"in {_every(multiverse.count, 'combination')} of the registered alternatives"))
        else:
            share = f"{multiverse.count - multiverse.agreeing:,} of the {multiverse.count:,}"
            changed.append(text(f"in {share} combinations of the registered alternatives"))
    one_by_one = None
    if (influence := result.influence) and influence.checked:
        extent, one = left_out_range(influence, found), found.unit.one
        how = "approximated from the fit to all data" if influence.note else None
        if influence.changes_evidence:
            opening = text(f"With each {one} left out in turn", _bracketed(text(how)), ", ")
            share = f"the conclusion changed in {influence.changers:,} of the {influence.checked:,} cases"
            one_by_one = text(opening, extent and text("we found ", extent, ", and "), share, ".")
        else:
            held.append(text(f"with any one {one} left out", _bracketed(join("; ", (extent, how)))))
    # In a multiverse, an analysis that disagrees may have no result at all.
    is_open = result.evidence == "inconclusive" and found.hypothesis.by_bayes_factor
    is_open = is_open and not (multiverse and multiverse.not_computable)
    stays = ("The evidence ", "stayed inconclusive ", "became conclusive ")
    subject, holds, changes = stays if is_open else ("The conclusion ", "held ", "changed ")
    parts = [text(verb, listing_of(where)) for verb, where in ((holds, held), (changes, changed)) if where]
    near = [each for each in other_priors(found) if result.robust is not None and found.is_borderline(each.log_bf10)]
    doubt = text(
        f"Under {counted(len(near), 'other prior')}, the Bayes factor was {BORDERLINE} (", _named(found, near), ")."
    )
    main = text(subject, join(", but ", parts), ".") if parts else None
    return sentences(main, one_by_one, doubt if near else None) or None


def under_other_priors(found: Reported) -> Text | None:
    """The range of a Bayes factor that decides nothing."""
    others = other_priors(found)
    extent = _range(found, [each.log_bf10 for each in others])
    return extent and text(f"Under {counted(len(others), 'other prior')}, ", extent, ".")


def _every(n: int, noun: str) -> str:
    return f"the {noun}" if n == 1 else f"{'both' if n == 2 else f'all {n:,}'} {noun}s"


def _whose_absence(influence: Influence, found: Reported) -> str:
    if not influence.changes_evidence:
        return f"any one {found.unit.one}"
    if influence.changers == 1:
        return f"one particular {found.unit.one}"
    return f"any one of {found.unit.counted(influence.changers)}"


def _named(found: Reported, others: list[_Other], *, concluded: bool = False) -> Text:
    each = []
    for one in others[:MOST_NAMED]:
        factor = None if one.log_bf10 is None else found.factor_like_own(one.log_bf10)
        conclusion = found.notation.evidence(one.evidence, opening=False) if concluded else None
        each.append(join(": ", (one.label, join(", ", (factor, conclusion)))))
    return join("; ", [*each, "and others" if len(others) > MOST_NAMED else None])


def _bracketed(words: Text | None) -> Text | None:
    return text(" (", words, ")") if words else None


def _range(found: Reported, logs: Iterable[float | None]) -> Text | None:
    """BF10 = 2.807 to 10.38"""
    known = sorted((log for log in logs if log is not None), reverse=(found.result.log_bf10 or 0) < 0)
    if not known:
        return None
    first, last = found.factor_like_own(known[0]), found.factor_like_own(known[-1])
    number = Text((last.runs[2]._replace(words=last.runs[2].words.removeprefix(" = ")), *last.runs[3:]))
    return first if first == last else text(first, " to ", number)


def left_out_range(influence: Influence, found: Reported) -> Text | None:
    """How far the figure that decides moves as each participant is left out."""
    # Where equivalence decides, the range of the other p value would explain nothing.
    if influence.min_p is not None and influence.max_p is not None and found.result.evidence != "h0":
        least, most = (numbers.p_value(p, found.result.decided.alpha) for p in (influence.min_p, influence.max_p))
        if influence.changes_evidence:
            return join(" to ", dict.fromkeys((least, most)))
        return (
            text("every " if influence.max_p < 0.001 else "largest ", most)
            if found.result.evidence == "h1"
            else text("smallest ", least)
        )
    return _range(found, (influence.min_log_bf10, influence.max_log_bf10)) if found.hypothesis.by_bayes_factor else None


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
    dienes = found.notation.region(found.result.evidence, region.lower, region.upper)
    return text(
        text(f"The prior's {_width(region)} was registered as ", numbers.number(region.registered, 4), ". "),
        text("The conclusion is the same from ", _extent(region)),
        None if any(_far_ends(region)) else text(": ", dienes),
        ".",
        region.note and f" {region.note}",
    )


def _width(region: Region) -> str:
    return region.scale.replace("sd", "SD") if region.scale.isidentifier() else f"width {region.scale}"


def _far_ends(region: Region) -> tuple[bool, bool]:
    tiny = region.lower is not None and region.lower < region.registered / FAR
    return tiny, region.upper is not None and region.upper > region.registered * FAR


def _extent(region: Region) -> Text:
    tiny, vast = _far_ends(region)
    start = text("below ", numbers.number(region.registered / FAR, 1)) if tiny else numbers.number(region.lower or 0)
    end = (
        text("above ", numbers.number(region.registered * FAR))
        if vast
        else region.upper and numbers.number(region.upper)
    )
    return text(start, text(" to ", end) if end else " upwards")


def _multiverse(multiverse: Multiverse, found: Reported) -> Text:
    agreeing = multiverse.agreeing
    share = f"{agreeing:,} of {multiverse.count:,} analyses ({numbers.percent(multiverse.agree)})"
    verdict = f"{share} {'gives' if agreeing == 1 else 'give'} the registered conclusion."
    least, most = (found.notation.bayes_factor(log) for log in (multiverse.min_log_bf10, multiverse.max_log_bf10))
    extent = text("They give ", least, ".") if least == most else text("They run from ", least, " to ", most, ".")
    return sentences(
        verdict if agreeing == multiverse.count else strong(verdict),
        None if multiverse.min_log_bf10 is None else extent,
        f"{multiverse.not_computable:,} can't be computed." if multiverse.not_computable else None,
        multiverse.matters_most and f"The choice that matters most is “{multiverse.matters_most}”.",
    )


def _influence(influence: Influence, found: Reported) -> Words | None:
    if not influence.checked:
        return influence.note
    verdict: Words = f"The conclusion holds with {_whose_absence(influence, found)} left out."
    if influence.changes_evidence:
        verdict = strong(f"Leaving out {_whose_absence(influence, found)} changes the conclusion.")
    if not found.hypothesis.by_bayes_factor or influence.log_bf10 is None or influence.changes_evidence:
        extent = left_out_range(influence, found)
        return sentences(verdict, extent and text("The results: ", extent, "."), influence.note)
    most = text("Without the most influential, ", found.notation.bayes_factor(influence.log_bf10), ".")
    return sentences(verdict, most, influence.note)


def upper_bounds(found: Reported) -> Text | None:
    """The most evidence for H1 that a prior picked after seeing the data could give."""
    oracle = found.result.oracle
    if not oracle or not math.isfinite(oracle.point) or not found.hypothesis.by_bayes_factor:
        return None
    if oracle.point < 5e-4:
        return text("Even picked after seeing the data, no prior could favour ", found.notation.h1, ".")
    return text(
        "Picked after seeing the data, no prior could give more than ",
        text(found.notation.bf10, " = ", numbers.factor(oracle.point)),
        ", and no null-centred normal more than ",
        numbers.factor(oracle.width),
        ". These are bounds, not results.",
    )


def priors_table(findings: Sequence[Reported]) -> Iterator[Table]:
    """For a paper: each hypothesis under its other priors, and the widths of its own that keep its conclusion."""
    rows: list[Row | Band] = []
    for found in findings:
        if found.result.robust is not None and found.hypothesis.by_bayes_factor:
            rows += [Band(_band(found)), *_prior_rows(found)]
    if rows:
        yield Table("Bayes factors under other priors.", PRIORS_HEADER, rows, figures=(1,))


def _band(found: Reported) -> Text:
    on = extent = None
    if found.hypothesis.null is not None:
        on = text(", priors on ", symbol(found.prior_symbol), " unless stated" * bool(found.result.variants))
    if region := found.result.region:
        width = _width(region) + " for fixed effects" * (
            found.hypothesis.prior.family == "g" and region.scale == "scale"
        )
        extent = text(f" (the registered prior gives the same conclusion with any {width} from ", _extent(region), ")")
    return text(found.id, on, extent)


def robustness_table(found: Reported) -> Iterator[Table]:
    """The evidence under each prior, where there are too many for a sentence."""
    if len(other_priors(found)) > MOST_NAMED:
        yield Table(f"{found.id} under each prior.", PRIORS_HEADER, list(_prior_rows(found)), figures=(1,))


def _prior_rows(found: Reported) -> Iterator[Row]:
    result = found.result
    own = _Other(f"{found.prior_name(found.hypothesis.prior)}, as registered", result.log_bf10, result.evidence)
    for each in (own, *other_priors(found)):
        label = re.sub("^the ", "The ", each.label)
        verdict = text(found.notation.evidence(each.evidence), f" ({BORDERLINE})" * found.is_borderline(each.log_bf10))
        cells = [typeset(label), found.factor_like_own(each.log_bf10), verdict]
        yield Row(cells, "plain" if each.evidence == result.evidence else "caution")
