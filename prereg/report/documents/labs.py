"""Many labs: the result in each, and their meta-analysis."""

import math
from collections.abc import Iterator

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import Estimate, Observed
from prereg.methods.base import Listing
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Row, Table
from prereg.report.blocks.labels import as_heading
from prereg.report.blocks.text import Text, Words, em, sentences, text
from prereg.report.documents.listings import listing_table
from prereg.report.documents.means import mean_and_sd
from prereg.report.documents.reported import Reported, split_unit
from prereg.words import capitalized, listed

MOST_MEANS = 3
# A meta-analysis's listings are known by a column that each alone has.
CLASSICAL_MEAN, CLASSICAL_SPREAD, SPREAD, SHRUNKEN = "Estimate", "I² (%)", "Random against fixed", "Standard error"


def splits_table(found: Reported, exhibits: Exhibits) -> Iterator[Table]:
    """A row for each lab or sample: who was tested and excluded, the means, the effect and the conclusion."""
    if not (splits := found.result.splits):
        return
    column, unit, tested = found.plan.split_by or "", split_unit(found.plan), found.hypothesis.aim == "test"
    names = list(dict.fromkeys(each.name for one in exhibits.splits.values() for each in one.descriptives))
    names = names if len(names) <= MOST_MEANS else []
    every = [each for one in exhibits.splits.values() for each in one.descriptives]
    outcome, rows = found.hypothesis.test.compares, []
    for split in splits:
        own = exhibits.splits[split.level]
        means = {
            each.name: mean_and_sd(each, [one for one in every if one.name == each.name]) for each in own.descriptives
        }
        sizes = (
            "/".join(f"{each.n:,}" for each in own.descriptives)
            if outcome and len(own.descriptives) == len(names)
            else ""
        )
        size = f"{split.n:,}" + (sizes and f" ({sizes})")
        cells: list[Words] = [found.labels.level(column, split.level), f"{own.arrived - split.n:,}", size]
        cells += [text(means[name][0], " (", means[name][1], ")") if name in means else numbers.NONE for name in names]
        cells.append(_bare(found, split.observed))
        cells += [found.deciding(split), found.verdict(split)] if tested else [_bare(found, split.estimate)]
        rows.append(Row(cells))
    header: list[Words] = [as_heading(found.labels.column(column)), "Excluded", "Analysed"]
    header += [text(found.names.heading(name), ", ", em("M"), "\u00a0(", em("SD"), ")") for name in names]
    symbols = (found.as_shown(split.observed)[0] for split in splits if split.observed)
    header.append(text(words.symbol(next(symbols, "Effect")), " [95% CI]"))
    header += ["Result", "Conclusion"] if tested else ["Posterior median [95% CrI]"]
    groups = ", with the groups in parentheses in the order of the columns" * bool(outcome and names)
    note = sentences(
        f"Excluded and Analysed are numbers of {found.unit.many}{groups}.",
        (outcome and names and f"Means are of {found.names.column(outcome[0])}.") or None,
        *corrected_splits(found, exhibits),
    )
    caption = f"{found.id}: Results for each {unit.one}."
    yield Table(caption, header, rows, figures=range(1, 4 + len(names)), note=note)


def corrected_splits(found: Reported, exhibits: Exhibits) -> list[Text]:
    """The labs in which the test allowed for data that break an assumption."""
    where: dict[str, list[str]] = {}
    for level, split in exhibits.splits.items():
        for analysis in split.corrected_to:
            where.setdefault(analysis, []).append(found.labels.level(found.plan.split_by or "", level))
    said = (
        f"As registered for such data, the result in {listed(labs)} is that of {test}." for test, labs in where.items()
    )
    return list(map(words.typeset, said))


def _bare(found: Reported, effect: Observed | Estimate | None) -> Words:
    """Without its symbol, which heads the column."""
    if effect is None:
        return numbers.NONE
    middle, lower, upper = found.as_shown(effect)[1]
    return text(middle, " [", lower, ", ", upper, "]")


def is_meta_analysis(found: Reported) -> bool:
    """Whether it pools two studies or more."""
    return _listing(found, CLASSICAL_SPREAD) is not None


def _listing(found: Reported, column: str) -> Listing | None:
    return next((listing for listing in found.result.listings if column in listing.header), None)


def heterogeneity_sentences(found: Reported) -> Text:
    """How far the studies of a meta-analysis differ; empty for any other test."""
    if not (listing := _listing(found, CLASSICAL_SPREAD)):
        return Text()
    (name, value, p, tau, share), unit = listing.rows[0], found.unit
    assert isinstance(name, str) and isinstance(value, float) and isinstance(p, float)
    assert isinstance(tau, float) and isinstance(share, float)
    test = text(em("Q"), name[1:], " = ", numbers.fixed(value, 2), ", ", numbers.p_value(p))
    sizes = text(em("I"), f"² = {share:.0f}% and τ = ", numbers.number(tau, 2))
    return sentences(
        *_bayesian_spread(found),
        text(f"The classical test of heterogeneity between {unit.many} gave ", test, ", with ", sizes, "."),
        _prediction(found, tau),
    )


def _figures(listing: Listing, row: int = 0) -> list[float]:
    return [cell for cell in listing.rows[row] if isinstance(cell, float)]


def _bayesian_spread(found: Reported) -> Iterator[Text]:
    if not (listing := _listing(found, SPREAD)):
        return
    (median, lower, upper, log), many = _figures(listing), found.unit.many
    spread = numbers.interval(median, lower, upper, ", 95% credible interval ")
    is_assumed = getattr(found.hypothesis.test, "model", None) == "random"
    subject = "The SD of the true effects" if is_assumed else f"If the true effect varies between {many}, its SD"
    yield text(f"{subject} had a posterior median of τ = ", spread, ".")
    accounts = [f"effects that vary between {many}", "one common effect"][:: 1 if log >= 0 else -1]
    if not math.isnan(log):
        yield text(
            "The data were ",
            numbers.factor(abs(log)),
            f" times more likely under {accounts[0]} than under {accounts[1]}.",
        )


def _prediction(found: Reported, tau: float) -> Text | None:
    listing = _listing(found, CLASSICAL_MEAN)
    rows = [place for place, row in enumerate(listing.rows) if "new study" in str(row[0])] if listing else []
    if not listing or not rows:
        return None
    # The last is on the better-known scale, if there is one.
    ends, scale = numbers.ends(*_figures(listing, rows[-1])[1:]), found.hypothesis.test.parameter.also_as
    effect = text("the true effect", text(", as ", words.symbol(scale.symbol), ",") if scale else None)
    caveat = ", which rests on τ = 0 and so may be too narrow" * (tau == 0)
    return text("The 95% prediction interval for ", effect, f" in a new {found.unit.one} was ", ends, caveat, ".")


def further_tables(found: Reported) -> Iterator[Table]:
    """A test's own tables. Of a meta-analysis's, all but that of its studies are given as sentences."""
    if not is_meta_analysis(found):
        yield from (listing_table(found, listing) for listing in found.result.listings)
    elif listing := _listing(found, SHRUNKEN):
        source = found.hypothesis.test.pools
        pooled = found.plan.hypothesis(source).test.pooled_parameter if source else None
        observed = f"Observed {pooled.symbol if pooled and pooled.symbol != 'Δ' else 'effect'}"
        header = (capitalized(found.unit.one), observed, *listing.header[2:])
        title = f"The effect in each {found.unit.one}, as observed and as estimated by the random-effects model"
        yield listing_table(found, listing.model_copy(update={"title": title, "header": header}))
