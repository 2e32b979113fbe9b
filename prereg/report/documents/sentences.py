"""A hypothesis's result as a paragraph for a paper, after APA's reporting standards and JASP's guidelines."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import Beside
from prereg.keys.prior_words import prior_label
from prereg.methods.pictures import Groups
from prereg.plan.decision import ByInterval, ByP, ByPosterior
from prereg.plan.describe.decisions import describe_range
from prereg.plan.model import Plan
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.labels import Labels, name_and_unit
from prereg.report.blocks.text import Text, Words, em, join, listing_of, sentences, text
from prereg.report.documents.labs import is_meta_analysis
from prereg.report.documents.means import as_ratio, means_sentence, restated
from prereg.report.documents.plain_terms import (
    Terms,
    against_the_prediction,
    observed_side,
    terms_of,
    what_the_evidence_says,
)
from prereg.report.documents.reported import BORDERLINE, Reported, as_unit, split_unit
from prereg.report.documents.sensitivity import robustness_sentence, under_other_priors
from prereg.words import capitalized, counted

FEWEST_TRIALS = 8
OF_A_TASK = re.compile(r"trial|stimul|reaction|response|latenc|correct|accura|(?<![a-z])rt(?![a-z])", re.IGNORECASE)
LINEAR_MODELS = re.compile(
    r"a comparison of (linear models .*?)(?:, given (.*?))?(?:, with (random (?:inter|slopes).*?))?(, with the Gr.*)?"
)
LONGEST_CLAUSE = 100
MOSTLY_PRIOR = 0.65
"""A posterior interval this much narrower than the confidence interval owes over half its precision to the prior."""


def result_paragraph(found: Reported, exhibits: Exhibits | None = None, stopping: Words = "") -> Text:
    """The whole result. Without `exhibits` it has no means; `stopping` is a sentence on how collection ended."""
    result = found.result
    if result.status == "not_computable":
        return sentences(f"{found.id} could not be computed.", found.names.within(result.note or ""))
    if result.status == "per_split":
        return sentences(_each_split(found), stopping)
    exhibits = exhibits or Exhibits()
    means, (converted, model_means) = means_sentence(found, exhibits), restated(found, exhibits)
    return sentences(
        _why_this_analysis(found),
        left_out_sentence(found),
        f"For this analysis we pooled the data of all {split_unit(found.plan).many}." if found.is_pooled else None,
        means,
        observed_sentence(found, exhibits, _briefly(found, exhibits) if means or found.formula else None),
        as_ratio(found, exhibits),
        converted,
        against_the_prediction(found),
        *decision_sentences(found, robustness_sentence(found), terms_of(found, exhibits), exhibits.rows_in_a_cell),
        posterior_sentence(found),
        model_means,
        stopping,
    )


def _why_this_analysis(found: Reported) -> str | None:
    """A paper's reader has not seen the plan, and so knows no branch by its number."""
    if not (reason := found.result.branch_reason):
        return None
    reason = reason.replace(f"Branch {found.result.branch} was taken", "As registered, we changed to another analysis")
    reason = reason.replace("No branch was taken", "As registered, we kept the first analysis")
    return found.labels.within(reason.replace(f" (branch {found.result.branch})", ""))


def _briefly(found: Reported, exhibits: Exhibits) -> str:
    """The analysis, without what has just been said: the two things that it compares, or its model's formula."""
    if found.formula:
        return found.said(lambda test: test.describe().removesuffix(f" {test.formula}"))
    if len(exhibits.descriptives) != 2 or not isinstance(exhibits.picture, Groups):
        return found.analysis
    first, second = (found.names.name(each.name) for each in exhibits.descriptives)
    between = f" of {found.names.name(exhibits.picture.outcome, is_column=True)} between {first} and {second}"
    brief = found.analysis.removesuffix(between).removesuffix(f" of {first} against {second}")
    return "that test" if found.corrections and brief != found.analysis else brief


def row_noun(plan: Plan, rows: int, participants: int) -> str:
    """Rows are called trials only if each person has many, and the plan's words suggest a task."""
    words = " ".join([*plan.data.columns, *Labels.of(plan).columns.values()])
    return "trial" if rows >= FEWEST_TRIALS * participants and OF_A_TASK.search(words) else "observation"


def left_out(found: Reported) -> str | None:
    """Who passed the steps and is not in the test, as in "2 participants with missing data"."""
    result = found.result
    people = found.unit.counted(result.left_out) if result.left_out else None
    rows = counted(result.rows_left_out, "observation") if result.rows_left_out > result.left_out else None
    if not (lost := join(" and ", (people, rows))):
        return None
    grouping = [
        (use.levels, found.shape.columns[use.column].levels) for use in found.hypothesis.test.uses() if use.levels
    ]
    has_others = any(not declared or len(declared) > len(tested) for tested, declared in grouping)
    return f"{lost} with missing data{' or outside the tested conditions' * has_others}"


def left_out_sentence(found: Reported) -> str | None:
    """A paper says this once for all its tests."""
    return None if found.in_paper or not (who := left_out(found)) else f"The analysis left out {who}."


def observed_sentence(found: Reported, exhibits: Exhibits, analysis: str | None = None) -> Text:
    """The analysis that was really run and its sample, the effect in the data, and the classical test."""
    result, test, analysis = found.result, found.classical, analysis or found.analysis
    effect = result.observed and join(", ", (found.observed(result.observed, ", 95% CI "), test))
    if effect and is_meta_analysis(found):
        return sentences(found.corrections, _pooled(found, effect))
    adjusted = ", so adjusted" if found.corrections and analysis != "that test" else ""
    sample = f"{adjusted} ({_sample(found, exhibits)})"
    what = text(words.typeset(analysis), sample)
    if effect and result.observed and " − " in result.observed.symbol:
        name, (middle, lower, upper) = found.as_shown(result.observed)
        name = f"interaction contrast, {name}," if "×" in name else f"difference, {name.replace(' − ', ' minus ')},"
        # A model with random terms weighs the cells otherwise than their plain means do.
        kind = "model-estimated" if getattr(found.hypothesis.test, "random", None) else "observed"
        outcome = getattr(found.hypothesis.test, "outcome", "") if not exhibits.logs_of else ""
        size = text(middle, name_and_unit(found.labels.column(outcome or ""))[1])
        said = join(", ", (text(f"{kind} {name} was ", size, ", 95% CI [", lower, ", ", upper, "]"), test))
    elif effect or test:
        said = text("observed effect was " if effect else "classical test gave ", effect or test)
    else:
        return sentences(found.corrections, text("The analysis was ", what, "."))
    opening = text("We ran ", what, ". The ") if len(analysis) > LONGEST_CLAUSE else text("In ", what, ", the ")
    if parts := LINEAR_MODELS.fullmatch(analysis):
        shared = ", as well as ".join(filter(None, parts.group(2, 3)))
        opening = text(
            f"We compared {parts[1]}{parts[4] or ''}{sample}. ", shared and f"Both included {shared}. ", "The "
        )
    return sentences(found.corrections, text(opening, said, "."))


def _sample(found: Reported, exhibits: Exhibits) -> str:
    """32 participants, 48 sentences, 768 trials"""
    result, items = found.result, ((found.labels.column(name), n) for name, n in exhibits.items.items())
    sizes = [found.unit.counted(result.n)]
    sizes += [unit.counted(n) if (unit := as_unit(label)) else f"{n:,} levels of {label}" for label, n in items]
    if (rows := exhibits.trials or result.rows) > result.n:
        scores = f"{f'{result.rows:,}' if result.n < result.rows else 'with'} scores from " * (result.rows < rows)
        sizes.append(scores + counted(rows, row_noun(found.plan, rows, result.n)))
    return ", ".join(sizes)


def _pooled(found: Reported, effect: Text) -> Text:
    # The prior on heterogeneity has no bearing on the classical result, so it comes after that.
    analysis, _, prior = found.analysis.partition(", with the prior ")
    source = found.parameter.partition(", as ")[2]
    studies, pools = found.unit.counted(found.result.n), found.hypothesis.test.pools
    analysis = analysis.replace(f"of {pools}", f"in the {studies}") if pools else f"{analysis} ({studies})"
    tau = (
        prior
        and f"The Bayesian model had the prior {prior.removesuffix(' for τ > 0')} on τ, the SD of the true effects."
    )
    if (first := found.follows) and first.observed == found.result.observed:
        aim = "To estimate the effect, we" if found.hypothesis.aim == "estimate" else "We also"
        return sentences(f"{aim} ran {analysis.partition(' of ')[0]} of the same effects.", tau)
    return sentences(
        f"We ran {analysis}.",
        source and f"The mean effect, {found.symbol}, is {source}.",
        text("Its classical estimate was ", effect, "."),
        tau,
    )


def decision_sentences(
    found: Reported, robustness: Text | None = None, terms: Terms | None = None, rows_in_a_cell: Sequence[float] = ()
) -> Iterator[Text | None]:
    """The registered decision in its own terms, with its `robustness`, and any Bayes factor that stands beside it."""
    result, hypothesis, notation = found.result, found.hypothesis, found.notation
    tested = result.status == "tested"
    if tested and hypothesis.decide:
        yield from (_classical_decision(found, terms), robustness)
    if result.log_bf10 is not None:
        likelihood = notation.likelihood(result.log_bf10, "were")
        likelihood = text(likelihood, " (", factor := notation.bayes_factor(result.log_bf10), ")")
        if found.in_paper and math.isfinite(result.log_bf10):
            likelihood = text("the Bayes factor was ", factor)
        opening = text("For comparison, with " if hypothesis.decide else "With ", _models(found))
        if found.in_paper and rows_in_a_cell and found.scales_by_cell(hypothesis.prior):
            least, most = (numbers.number(m) for m in (min(rows_in_a_cell), max(rows_in_a_cell)))
            opening = text(opening, " (", em("m"), " = ", join(" to ", dict.fromkeys((least, most))), ")")
        yield text(opening, ", ", likelihood, ".")
        yield under_other_priors(found) if hypothesis.decide else None
        if result.rivals:
            each = [text(numbers.factor(log), f" against {rival}") for rival, log in result.rivals.items()]
            yield text("The Bayes factor of the order was ", listing_of(each), ".")
        if tested and hypothesis.by_bayes_factor:
            yield _threshold(found, result.log_bf10, terms)
            yield text(f"The Bayes factor was {BORDERLINE}.") if found.is_borderline(result.log_bf10) else None
            yield robustness
    if result.status == "untested":
        yield sentences("The hypothesis counts as untested.", result.note and found.labels.within(result.note))
    elif result.passed is not None:
        yield text("The check was passed." if result.passed else "The check was not passed.")


def _models(found: Reported) -> Text:
    hypothesis, notation = found.hypothesis, found.notation
    name, sides = found.prior_name(hypothesis.prior), "two-sided " * found.is_two_sided_beside
    prior = words.typeset(f"{sides}{name}" if hypothesis.prior.family == "g" else f"the {sides}prior {name}")
    if hypothesis.h0 is None or hypothesis.null is None:
        return join(", ", (prior, found.restriction))
    null = None
    if not hypothesis.has_exact_null:
        null = text("and ", prior_label(hypothesis.h0), " under ", notation.h0)
    elif hypothesis.null != 0:
        null = text("and the value ", numbers.number(hypothesis.null, 6), " under ", notation.h0)
    scale, under = _prior_scale(found), text(" under ", notation.h1)
    placed = text(prior, under, ", on ", scale) if " " in str(scale) else text(prior, " on ", scale, under)
    return join(", ", (placed, found.restriction, null))


def _prior_scale(found: Reported) -> Text:
    """The parameter's symbol or, where effects are shown on another scale, its name."""
    is_named = found.hypothesis.test.parameter.also_as and not is_meta_analysis(found)
    return text(found.parameter) if is_named else words.symbol(found.symbol)


def _threshold(found: Reported, log_bf10: float, terms: Terms | None) -> Text:
    notation = found.notation
    favoured, threshold = (notation.h1, notation.for_h1) if log_bf10 >= 0 else (notation.h0, notation.for_h0)
    assert threshold
    bar = text("the registered threshold of ", numbers.number(threshold, 6))
    says = what_the_evidence_says(found, terms) if terms else None
    if found.result.evidence != "inconclusive":
        return text(
            "This met ", bar, " and counts as evidence ", f"that {says}" if says else text("for ", favoured), "."
        )
    although = None
    if found.result.p_conflict and found.result.classical:
        although = text("Although ", numbers.p_value(found.result.classical.p), ", the Bayes factor")
    return text(
        although or "This",
        " fell short of ",
        bar,
        ", so the evidence was inconclusive",
        says and f" as to whether {says}",
        ".",
    )


def _classical_decision(found: Reported, terms: Terms | None) -> Text:
    result, rule = found.result, found.hypothesis.decide
    figures, evidence = found.deciding(result), result.evidence
    parameter = found.hypothesis.test.parameter
    scale = f" (in {parameter.symbol})" if parameter.also_as else ""
    if isinstance(rule, ByInterval):
        where = {"h1": "wholly outside", "h0": "wholly inside", "inconclusive": "neither wholly inside nor outside"}
        region = text("the registered region of negligible effects, ", numbers.stated_range(*rule.region))
        if found.hypothesis.side:
            beyond = "above" if found.hypothesis.side == "greater" else "below"
            where |= {"h1": f"wholly {beyond}", "inconclusive": f"neither wholly inside nor wholly {beyond}"}
        close = ", so the result is inconclusive." if evidence == "inconclusive" else "."
        return text("The ", figures, f" lies {where[evidence]} ", region, close)
    if isinstance(rule, ByPosterior):
        needed = text("the registered ", numbers.number(100 * rule.probability, 6), "%")
        verdict = {
            "h1": text("which meets ", needed),
            "h0": text("so that all other values together meet ", needed),
            "inconclusive": text("so neither it nor its opposite meets ", needed, ", and the result is inconclusive"),
        }[evidence]
        prior = f"With the prior {prior_label(found.hypothesis.prior)}"
        return text(f"{prior}, an effect {describe_range(rule)}{scale} has posterior ", figures, ", ", verdict, ".")
    assert isinstance(rule, ByP)
    level = text("α = ", numbers.probability(rule.alpha))
    if (spent := result.decided.alpha) and spent != rule.alpha:
        level = text(level, ", which allows ", numbers.probability(spent), " at this sample size")
    # An uncorrected p value stands in the sentence before.
    shown = text(" (", figures, ")") if found.is_corrected or rule.equivalence else None
    bounds = text(numbers.stated_range(*rule.equivalence), scale) if rule.equivalence else None
    if evidence == "h0":
        return text("Two one-sided tests put the effect within ", bounds, " at the registered ", level, shown, ".")
    direction = found.hypothesis.p_side
    neither = text(", and nor was the effect shown to lie within ", bounds) if bounds and evidence != "h1" else None
    if terms:
        side = direction or (observed_side(found) if evidence == "h1" else None)
        finding = terms.said(side, negated=evidence != "h1", significantly=True)
        return text("At the registered ", level, f", {finding}", neither, shown, ".")
    if direction and (null := found.hypothesis.null) is not None:
        sign = " > " if direction == "greater" else " < "
        level = text(level, ", one-sided for ", words.symbol(found.symbol), sign, numbers.number(null, 6))
    return text(f"This was {'not ' * (evidence != 'h1')}significant at the registered ", level, neither, shown, ".")


def posterior_sentence(found: Reported) -> Text | None:
    """The posterior, with what it assumes."""
    result, hypothesis = found.result, found.hypothesis
    if result.estimate is None:
        return None
    shown = found.posterior(result.estimate, ", 95% credible interval ")
    if result.log_bf10 is None:
        opening = text(f"With the prior {prior_label(hypothesis.prior)} on ", _prior_scale(found))
        return text(opening, ", the posterior median was ", shown, ".")
    prior = "the two-sided form of the registered prior" if hypothesis.side else "the registered prior"
    estimate, observed = result.estimate, result.observed
    is_comparable = observed and observed.symbol == hypothesis.test.parameter.symbol
    is_led = (
        observed
        and is_comparable
        and estimate.upper - estimate.lower < MOSTLY_PRIOR * (observed.upper - observed.lower)
    )
    led = ", which reflects the prior more than the data" if is_led else None
    return text(f"Assuming an effect, the posterior median under {prior} was ", shown, led, ".")


def beside_sentence(found: Reported, other: Beside) -> Text:
    """A corrected or better-suited result, which stands beside the registered one."""
    turn = "which is another conclusion" if other.differs else "which is the same conclusion"
    return text(f"Beside the registered result, {found.analysis_of(other)} gives ", found.outcome(other), f", {turn}.")


def warnings_of(found: Reported) -> list[Text]:
    """Each doubt that the data raise about the analysis, with the result of any analysis that meets it."""
    beside = [other for other in found.result.beside if other.kind != "branch"]
    warnings = []
    for cause in dict.fromkeys([*found.result.warnings, *(other.reason for other in beside)]):
        others = [other for other in beside if other.reason == cause]
        outdated = any(other.kind == "corrected_default" for other in others)
        opening = "The plan was locked with a default that has since been corrected." if outdated else None
        warnings.append(
            sentences(opening, found.names.within(cause), *(beside_sentence(found, each) for each in others))
        )
    return warnings


def _each_split(found: Reported) -> Text:
    unit, splits = split_unit(found.plan), found.result.splits
    alone = f" was run in each {unit.one} alone, and not on all the data together."
    opening = text("As registered, ", words.typeset(found.analysis), alone)
    models = text("Each test had ", _models(found), ".") if found.hypothesis.by_bayes_factor else None
    effects = sorted((split.observed for split in splits if split.observed), key=lambda effect: effect.value)
    extent = None
    if len(effects) > 1:
        (symbol, least), (_, most) = found.as_shown(effects[0]), found.as_shown(effects[-1])
        extent = text("The observed effects ranged from ", words.symbol(symbol), " = ", least[0], " to ", most[0], ".")
    tally = Counter(found.verdict(split, opening=False) for split in splits).most_common()
    verbs = ("gave" if str(verdict).startswith("evidence") else "were" if n > 1 else "was" for verdict, n in tally)
    each = [text(f"{n:,} {verb} ", verdict) for verb, (verdict, n) in zip(verbs, tally, strict=True)]
    return sentences(opening, models, extent, text(f"Of the {counted(len(splits), 'test')}, ", listing_of(each), "."))


def on_all_data(found: Reported) -> Text | None:
    """The result with those who came after the stop, if there are any."""
    everything = found.result.all_data
    if everything.n == found.result.n or found.hypothesis.aim != "test":
        return None
    return text(found.outcome(everything), " (", em("n"), f" = {everything.n:,}, with those who came after the stop).")


def other_branches(found: Reported, *, numbered: bool = True) -> list[Text]:
    """What each branch that was not taken would have given."""
    others = (other for other in found.result.beside if other.kind == "branch")
    named = ((capitalized(found.analysis_of(other, numbered=numbered)), found.outcome(other)) for other in others)
    return [text(words.typeset(analysis), " gives ", outcome, ".") for analysis, outcome in named]
