"""One hypothesis's part of Stage 2."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import Progress
from prereg.analysis.sensitivity.curve_results import Curves
from prereg.keys.prior_words import prior_label
from prereg.methods.base import Listing
from prereg.methods.pictures import Counts, Forest, Groups, Interval, Picture, Scatter
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Figure, Row, Table, facts
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.svg import Panel, lettered
from prereg.report.blocks.text import Text, Words, em, join, sentences, text
from prereg.report.charts import evidence, residuals
from prereg.report.charts.data import data_panel
from prereg.report.charts.densities import posterior_panel
from prereg.report.documents.descriptives import counts_table
from prereg.report.documents.reported import Reported
from prereg.report.documents.sensitivity import robustness_table, sensitivity_facts, upper_bounds
from prereg.report.documents.sentences import mean_and_sd, on_all_data, other_branches, warnings_of
from prereg.words import capitalized, counted

MOST_LISTED = 200
MOST_MEANS = 3
Drawn = list[tuple[Panel, str]]


def finding_facts(found: Reported, *, final: bool) -> Iterator[Block]:
    """What qualifies a hypothesis's result. `final` is false while collection goes on."""
    result = found.result
    if warnings := warnings_of(found):
        title = "Another analysis suits these data better, and disagrees" if result.contested else "Warning"
        yield Callout("caution", title, warnings)
    yield from facts(
        ("Registered meaning" if final else "Meaning, if it ends so", found.meaning),
        ("The model", sentences(*found.model)),
        ("On all data", on_all_data(found)),
        ("Posterior", sentences(*words.posterior_sentences(found.hypothesis, result))),
        ("Branches not taken", join("\n", other_branches(found))),
        *sensitivity_facts(found),
        ("Upper bounds", upper_bounds(found)),
        ("To get a result", None if final else result.advice),
    )


def finding_figures(
    found: Reported, progress: Progress, exhibits: Exhibits, curves: Curves | None, *, brief: bool
) -> Iterator[Figure]:
    """The data and the evidence; the model's fit; and the evidence under other choices.

    A `brief` figure has only the data and the evidence over time.
    """
    hypothesis, result = found.hypothesis, found.result
    drawn: Drawn = []
    if picture := exhibits.picture:
        drawn.append((picture_panel(found, picture), "The data in the test."))
    if exhibits.densities and result.estimate and not brief:
        uncut = ", without the cut by direction" if hypothesis.side else ""
        panel = posterior_panel(hypothesis, found.parameter, exhibits.densities, result.estimate)
        drawn.append((panel, f"The effect before and after the data, if there is one{uncut}."))
    choices: Drawn = []
    if result.log_bf10 is not None and hypothesis.by_bayes_factor:
        drawn += _over_time(found, progress, exhibits, curves)
    if result.log_bf10 is not None and hypothesis.by_bayes_factor and not brief:
        if curves and curves.by_scale:
            drawn.append(
                (evidence.over_scales(hypothesis, curves.by_scale), "The evidence under narrower and wider priors.")
            )
        if curves and curves.map:
            panel = evidence.over_locations(hypothesis, curves.map)
            choices.append((panel, "The conclusion had the prior been centred elsewhere."))
        if result.multiverse and result.multiverse.min_log_bf10 is not None:
            panel = evidence.specification_curve(hypothesis, result.multiverse, found.labels.within)
            choices.append((panel, "Each combination of the registered alternatives, above the choices in it."))
    yield from _figure(found.id, found.id, drawn)
    if check := exhibits.fit_check:
        outside = f"{numbers.percent(check.outside, 1)} lie beyond ±1.96, where the model expects 5%."
        fit = [
            (residuals.quantile_panel(check), f"The standardized residuals. {outside}"),
            (residuals.spread_panel(check), "Their mean and SD along the fitted values."),
        ]
        yield from _figure(f"{found.id} fit", f"How the model of {found.id} fits the data", fit)
    yield from _figure(f"{found.id} choices", f"{found.id} under other choices", choices)


def picture_panel(found: Reported, picture: Picture) -> Panel:
    """The chart of a test's data, with labels."""
    if isinstance(picture, Groups) and found.hypothesis.aim == "estimate":
        picture = replace(picture, reference=None)
    return data_panel(_labelled(picture, found.names))


def _labelled(picture: Picture, names: Labels) -> Picture:
    def each(intervals: Sequence[Interval]) -> tuple[Interval, ...]:
        return tuple(replace(one, label=names.heading(one.label)) for one in intervals)

    match picture:
        case Groups():
            values = {names.heading(name): values for name, values in picture.values.items()}
            if len(values) < len(picture.values):  # Two groups have one label.
                return picture
            return replace(picture, outcome=names.heading(picture.outcome), values=values, fitted=each(picture.fitted))
        case Scatter():
            return replace(picture, x_label=names.heading(picture.x_label), y_label=names.heading(picture.y_label))
        case Counts():
            groups, answers = (tuple(map(names.name, side)) for side in (picture.groups, picture.answers))
            return replace(picture, groups=groups, answers=answers)
        case Forest():
            return replace(picture, effect=capitalized(names.within(picture.effect)), observed=each(picture.observed))


def _figure(name: str, title: str, drawn: Drawn) -> Iterator[Figure]:
    if drawn:
        panels = [panel for panel, _ in drawn]
        each = zip(lettered(panels), drawn, strict=True)
        told = (f"({letter}) {caption}" if letter else caption for (letter, _), (_, caption) in each)
        yield Figure(name, sentences(f"{title}.", *told), panels)


def _over_time(found: Reported, progress: Progress, exhibits: Exhibits, curves: Curves | None) -> Drawn:
    hypothesis, looks = found.hypothesis, found.result.looks
    if len(looks) > 1:
        logs = np.array([look.log_bf10 for look in looks], dtype=float)
        others = list(zip(map(prior_label, hypothesis.robustness), curves.trajectories, strict=False)) if curves else []
        unit, sizes = capitalized(found.plan.size_unit.many), list(progress.looks)
        if sizes != sorted(sizes):  # A later stage counts its own sample, from the start.
            unit, sizes = "Look", list(range(1, len(looks) + 1))
        panel = evidence.over_time(hypothesis, unit, sizes, logs, others)
        return [(panel, "The evidence at each registered look, on the data that had arrived by then.")]
    if exhibits.accrual:
        people, logs = exhibits.accrual
        panel = evidence.over_time(hypothesis, f"{capitalized(found.unit.many)} in the test", people.tolist(), logs, [])
        return [(panel, "How the evidence built up, in order of arrival; these were not registered looks.")]
    return []


def finding_tables(found: Reported, progress: Progress, exhibits: Exhibits) -> Iterator[Table]:
    """Its priors, counts and looks, its test's further tables, and its result in each split."""
    yield from robustness_table(found)
    if isinstance(exhibits.picture, Counts) and not found.result.listings:
        yield counts_table(found, exhibits.picture)
    if found.hypothesis.decide and len(found.result.looks) > 1:
        yield _looks_table(found, progress)
    yield from (listing_table(found, listing) for listing in found.result.listings)
    yield from splits_table(found, exhibits)


def _looks_table(found: Reported, progress: Progress) -> Table:
    rows = [
        Row([f"{size:,}", found.deciding(look), numbers.probability(look.alpha or math.nan), found.verdict(look)])
        for size, look in zip(progress.looks, found.result.looks, strict=False)
    ]
    header = [capitalized(found.plan.size_unit.many), "Result", "Nominal α", "Conclusion"]
    note = f"These are the last {MOST_LISTED} looks." if len(rows) > MOST_LISTED else ""
    return Table(f"{found.id} at each registered look.", header, rows[-MOST_LISTED:], figures=(2,), note=note)


def splits_table(found: Reported, exhibits: Exhibits) -> Iterator[Table]:
    """A row for each lab or sample: who was tested and excluded, the means, the effect and the conclusion."""
    if not (splits := found.result.splits):
        return
    column, tested = found.plan.split_by or "", found.hypothesis.aim == "test"
    names = list(dict.fromkeys(each.name for one in exhibits.splits.values() for each in one.descriptives))
    names = names if len(names) <= MOST_MEANS else []
    rows = []
    for split in splits:
        own = exhibits.splits[split.level]
        means = {each.name: mean_and_sd(each) for each in own.descriptives}
        cells: list[Words] = [found.labels.level(column, split.level), f"{split.n:,}", f"{own.arrived - split.n:,}"]
        cells += [text(means[name][0], " (", means[name][1], ")") if name in means else numbers.NONE for name in names]
        cells.append(found.observed(split.observed))
        if tested:
            cells += [found.deciding(split), found.verdict(split)]
        else:
            cells.append(found.posterior(split.estimate))
        rows.append(Row(cells))
    header: list[Words] = [capitalized(found.labels.column(column)), "Tested", "Excluded"]
    header += [text(found.names.heading(name), ", ", em("M"), " (", em("SD"), ")") for name in names]
    header += ["Observed effect [95% CI]", *(["Result", "Conclusion"] if tested else ["Posterior [95% CrI]"])]
    note = "Bayes factors from samples that test one effect must not be multiplied."
    caption = f"{found.id} for each {found.labels.column(column)} alone."
    yield Table(caption, header, rows, figures=range(1, 3 + len(names)), note=note * found.hypothesis.by_bayes_factor)


def listing_table(found: Reported, listing: Listing) -> Table:
    """One of the further tables that its test gives."""
    header, rows = _listing_columns(found, listing)
    numeric = [place for place, name in enumerate(header) if name not in _worded(found, listing)]
    rest = len(listing.rows) - len(rows)
    note = f"{counted(rest, 'further row')} can be found in the JSON report." if rest else ""
    caption = f"{found.id}: {found.names.within(listing.title).rstrip('.')}."
    return Table(caption, header, [Row(row) for row in rows], figures=numeric, note=note)


def _worded(found: Reported, listing: Listing) -> list[Words]:
    """The headings of the columns that hold words."""
    columns = zip(listing.header, zip(*listing.rows, strict=True), strict=False)
    return [found.names.name(name) for name, cells in columns if any(isinstance(cell, str) for cell in cells)]


def _listing_columns(found: Reported, listing: Listing) -> tuple[list[Words], list[list[Words]]]:
    """The header and the rows as a journal sets them, with both ends of an interval in one column."""
    names, header = found.names, list[Words]()
    for name in listing.header:
        is_unnamed_factor = name in listing.log_bayes_factors and "BF" not in name and "Bayes" not in name
        header.append(em(name) if name == "p" else f"BF ({name.lower()})" if is_unnamed_factor else names.name(name))
    rows = [
        list(listing_cells([names.cell(cell) if isinstance(cell, str) else cell for cell in row], listing))
        for row in listing.rows[:MOST_LISTED]
    ]
    for at in reversed(range(len(header))):
        if listing.header[at : at + 2] == ("95% from", "95% to"):
            header[at : at + 2] = ["95% CrI" if "Median" in listing.header else "95% interval"]
            for row in rows:
                lower, upper = row[at : at + 2]
                row[at : at + 2] = [lower if lower == upper == numbers.NONE else text("[", lower, ", ", upper, "]")]
    return header, rows


def listing_sentence(found: Reported, listing: Listing) -> Text | None:
    """A table of one statistic, such as the heterogeneity, as a sentence; `None` for any other table."""
    if len(listing.rows) != 1 or listing.header[1:2] not in (("Value",), ("Median",)) or None in listing.rows[0]:
        return None
    header, ((name, value, *rest),) = _listing_columns(found, listing)
    parts = [text("posterior median of " * (header[1] == "Median"), name, " = ", value)]
    for heading, cell in zip(header[2:], rest, strict=True):
        if str(heading).endswith(" (%)"):
            heading, cell = str(heading).removesuffix(" (%)"), text(cell, "%")
        parts.append(text(heading, " " if str(cell).startswith(("[", "<", ">")) else " = ", cell))
    return text(found.names.within(listing.title), ": ", join(", ", parts), ".")


def listing_cells(row: Sequence[str | float | None], listing: Listing) -> Iterator[Words]:
    """Counts stay whole. In a row with an interval the other numbers share their decimals, if that shows them."""
    pairs = list(zip(listing.header, row, strict=True))
    plain = [value for name, value in pairs if isinstance(value, float) and name not in listing.log_bayes_factors]
    largest = max((abs(value) for value in plain if math.isfinite(value) and not value.is_integer()), default=0)
    is_shared = 1e-4 < largest < 1e9 and any(name.startswith("95%") for name in listing.header)
    decimals = max(0, 2 - math.floor(math.log10(largest))) if is_shared else None
    for name, value in pairs:
        if value is None or isinstance(value, str):
            yield value or numbers.NONE
        elif name in listing.log_bayes_factors:
            yield numbers.factor(value)
        elif name == "p":
            yield str(numbers.p_value(value)).removeprefix("p ").removeprefix("= ")
        elif float(value).is_integer() and abs(value) < 1e9:
            yield numbers.fixed(value, 0)
        elif decimals is not None and 10.0**-decimals <= abs(value) < 1e9:
            yield numbers.fixed(value, decimals)
        else:
            yield numbers.number(value)
