"""One hypothesis's part of Stage 2."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prereg.analysis.exhibits import Exhibits
from prereg.analysis.results import Progress
from prereg.analysis.sensitivity.curve_results import Curves
from prereg.keys.prior_words import prior_label
from prereg.methods.pictures import Counts, Forest, Groups, Interval, Picture, Scatter
from prereg.report.blocks import evidence_words as words
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Callout, Figure, Row, Table, facts
from prereg.report.blocks.labels import Labels, as_heading, effect_name
from prereg.report.blocks.svg import Panel, lettered
from prereg.report.blocks.text import join, sentences
from prereg.report.charts import evidence, residuals
from prereg.report.charts.data import data_panel
from prereg.report.charts.densities import posterior_panel
from prereg.report.documents.descriptives import counts_table
from prereg.report.documents.labs import further_tables, heterogeneity_sentences, splits_table
from prereg.report.documents.listings import MOST_LISTED
from prereg.report.documents.reported import Reported, rows_in_a_cell
from prereg.report.documents.sensitivity import robustness_table, sensitivity_facts, upper_bounds
from prereg.report.documents.sentences import on_all_data, other_branches, warnings_of
from prereg.table import Floats
from prereg.words import capitalized

Drawn = list[tuple[Panel, str]]


def finding_facts(found: Reported, *, final: bool) -> Iterator[Block]:
    """What qualifies a hypothesis's result. `final` is false while collection goes on."""
    result = found.result
    if warnings := warnings_of(found):
        title = "Another analysis suits these data better, and disagrees" if result.contested else "Warning"
        yield Callout("caution", title, warnings)
    yield from facts(
        ("Registered meaning" if final else "Meaning, if it ends so", found.meaning),
        ("The model", sentences(*found.model, rows_in_a_cell() * found.scales_by_cell(found.hypothesis.h1))),
        ("Heterogeneity", heterogeneity_sentences(found)),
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
        panel = posterior_panel(hypothesis, found.parameter, found.symbol, exhibits.densities, result.estimate)
        drawn.append((panel, f"The effect before and after the data, if there is one{uncut}."))
    choices: Drawn = []
    if result.log_bf10 is not None and hypothesis.by_bayes_factor:
        drawn += _over_time(found, progress, exhibits, curves)
    if result.log_bf10 is not None and hypothesis.by_bayes_factor and not brief:
        if curves and curves.by_scale:
            drawn.append(
                (evidence.over_scales(hypothesis, curves.by_scale), "The evidence under narrower and wider priors.")
            )
        if curves and curves.map and _is_varied(found, curves.map.log_bf10):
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


def _is_varied(found: Reported, logs: Floats) -> bool:
    """A map with one conclusion all over would be a blank."""
    low, high = found.hypothesis.thresholds.log_bounds
    return len(np.unique(1 * (logs >= high) - (logs <= low))) > 1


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
            outcome = names.heading(picture.outcome, is_column=True)
            return replace(picture, outcome=outcome, values=values, fitted=each(picture.fitted))
        case Scatter():
            x, y = (names.heading(name, is_column=True) for name in (picture.x_label, picture.y_label))
            return replace(picture, x_label=x, y_label=y)
        case Counts():
            groups, answers = (tuple(map(names.name, side)) for side in (picture.groups, picture.answers))
            return replace(picture, groups=groups, answers=answers)
        case Forest():
            return replace(
                picture, effect=as_heading(effect_name(names.within(picture.effect))), observed=each(picture.observed)
            )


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
    yield from further_tables(found)
    yield from splits_table(found, exhibits)


def _looks_table(found: Reported, progress: Progress) -> Table:
    rows = [
        Row([f"{size:,}", found.deciding(look), numbers.probability(look.alpha or math.nan), found.verdict(look)])
        for size, look in zip(progress.looks, found.result.looks, strict=False)
    ]
    header = [capitalized(found.plan.size_unit.many), "Result", "Nominal α", "Conclusion"]
    note = f"These are the last {MOST_LISTED} looks." if len(rows) > MOST_LISTED else ""
    return Table(f"{found.id} at each registered look.", header, rows[-MOST_LISTED:], figures=(2,), note=note)
