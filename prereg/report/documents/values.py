"""Every value that the Results section reports, by a name that a manuscript can quote."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prereg.analysis.descriptives import Design
from prereg.analysis.exhibits import Descriptive, Exhibits
from prereg.analysis.reliability import Reliability
from prereg.analysis.results import Estimate, Observed, Split, Weight
from prereg.methods.pictures import Counts, Groups
from prereg.report.blocks import numbers
from prereg.report.blocks.labels import Labels
from prereg.report.blocks.text import Words, join, sentences
from prereg.report.documents.collection import stop_sentence
from prereg.report.documents.descriptives import cell_figures, reliability_sentence
from prereg.report.documents.exclusions import flow_sentences
from prereg.report.documents.labs import heterogeneity_sentences
from prereg.report.documents.listings import listing_cells
from prereg.report.documents.means import mean_and_sd
from prereg.report.documents.participants import not_analysed, remaining
from prereg.report.documents.reported import Reported
from prereg.report.documents.sensitivity import other_priors, robustness_sentence
from prereg.report.documents.sentences import result_paragraph, warnings_of
from prereg.report.documents.study import ReportedStudy
from prereg.report.render.values import Values

Entries = Iterator[tuple[str, "Words | Entries | None"]]


def named_values(study: ReportedStudy) -> Values:
    """The values as they are printed, in groups: the study, each hypothesis, and what the plan has described."""
    return _gathered(_groups(study))


def _gathered(entries: Entries) -> Values:
    """A name has only letters, digits and underscores, since a dot parts a group from what is in it."""
    values: Values = {}
    for given, entry in entries:
        name = (
            "_".join(
                re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFKD", given).encode("ascii", "ignore").decode())
            )
            or "x"
        )
        unique, number = name, 1
        while unique in values:
            unique = f"{name}_{(number := number + 1)}"
        if value := _gathered(entry) if isinstance(entry, Iterator) else entry:
            values[unique] = value
    return values


def _groups(study: ReportedStudy) -> Entries:
    described = study.descriptives
    yield "study", _study(study)
    yield from ((found.id, _finding(found, study.exhibits[found.id])) for found in study.findings)
    yield "demographics", _demographics(study)
    for kind, designs in (("table", described.tables), ("figure", described.figures)):
        yield from ((f"{kind}{number}", _design(design)) for number, design in enumerate(designs, start=1))
    yield from ((f"reliability_{each.scale}", _reliability(each, study)) for each in described.reliability)


def _reliability(scale: Reliability, study: ReportedStudy) -> Entries:
    yield "sentence", reliability_sentence(scale, Labels.of(study.plan))
    lower, upper = scale.interval or (None, None)
    figures = {"alpha": scale.alpha, "lower": lower, "upper": upper, "omega": scale.omega}
    yield from ((name, numbers.coefficient(value)) for name, value in figures.items() if value is not None)


def _study(study: ReportedStudy) -> Entries:
    state = study.state
    assert state.progress
    analysed = state.progress.analysed
    yield "recorded", f"{analysed + sum(n for n, _ in not_analysed(state)):,}"
    yield "before_exclusions", f"{analysed:,}"
    yield "excluded", f"{analysed - remaining(state):,}"
    yield "n", f"{remaining(state):,}"
    for number, account in enumerate(state.steps, start=1):
        removed = {
            "participants_removed": f"{account.participants_before - account.participants_after:,}",
            "rows_removed": f"{max(account.rows_before - account.rows_after, 0):,}",
        }
        if study.plan.steps[number - 1].is_exclusion:
            yield f"step_{account.id or number}", iter(removed.items())
    yield "flow", flow_sentences(study)
    yield "stop", stop_sentence(state, study.plan)
    yield "deviations", f"{len(state.deviations):,}"
    yield "plan_hash", state.versions[0].plan_hash if state.versions else state.plan_hash
    yield "record_hash", state.record_hash


def _finding(found: Reported, exhibits: Exhibits) -> Entries:
    result = found.result
    yield "sentence", sentences(result_paragraph(replace(found, in_paper=True), exhibits), *warnings_of(found))
    yield from _weight(found, result)
    yield "trials", f"{exhibits.trials or result.rows:,}"
    yield "items", ((name, f"{n:,}") for name, n in exhibits.items.items())
    yield "heterogeneity", heterogeneity_sentences(found)
    yield "conclusion", found.conclusion
    prior = found.hypothesis.h1
    yield "prior", join(", ", (found.prior_name(prior), found.restriction)) if prior else None
    yield "robustness", robustness_sentence(found)
    yield "observed", _effect(found, result.observed)
    yield "posterior", _effect(found, result.estimate)
    if test := result.classical:
        yield "test", found.classical
        yield "statistic", numbers.fixed(test.value, 2)
        yield "df", ", ".join(str(numbers.number(each, 6)) for each in (round(df, 1) for df in test.df))
        yield "p", numbers.p_value(test.p, result.decided.alpha)
    among = exhibits.descriptives if isinstance(exhibits.picture, Groups) else ()
    yield "groups", ((each.name, _descriptive(each, among)) for each in exhibits.descriptives)
    if isinstance(picture := exhibits.picture, Counts):
        for group, row in zip(picture.groups, picture.counts, strict=True):
            yield f"counts_{group}", zip(picture.answers, (f"{count:,.0f}" for count in row), strict=True)
    for number, other in enumerate(other_priors(found), start=1):
        yield f"prior{number}", _named(prior=other.label, bf=found.notation.bayes_factor(other.log_bf10))
    yield from ((f"beside{number}", _weight(found, each)) for number, each in enumerate(result.beside, start=1))
    yield "all_data", _weight(found, result.all_data)
    yield "splits", ((each.level, _split(found, each, exhibits)) for each in result.splits)
    for number, listing in enumerate(result.listings, start=1):
        header = [heading.lower() for heading in listing.header]
        rows = (
            ("_".join(c for c in row if isinstance(c, str)), zip(header, listing_cells(row, listing), strict=True))
            for row in listing.rows
        )
        yield f"table{number}", rows


def _split(found: Reported, split: Split, exhibits: Exhibits) -> Entries:
    yield from _weight(found, split)
    yield "excluded", f"{exhibits.splits[split.level].arrived - split.n:,}"
    yield "observed", _effect(found, split.observed)
    yield "posterior", _effect(found, split.estimate)
    yield "groups", ((each.name, _descriptive(each)) for each in exhibits.splits[split.level].descriptives)


def _weight(found: Reported, weight: Weight) -> Entries:
    yield "n", f"{weight.n:,}"
    if found.hypothesis.aim == "test":
        yield "result", found.outcome(weight)
    if (log := weight.log_bf10) is not None:
        yield "bf", found.notation.bayes_factor(log)
        yield "bf10", numbers.factor(log, found.notation.for_h1)
        yield "bf01", numbers.factor(-log, found.notation.for_h0)


def _effect(found: Reported, effect: Observed | Estimate | None) -> Entries:
    if effect is None:
        return
    if isinstance(effect, Observed):
        yield "text", found.observed(effect, ", 95% CI ")
    else:
        yield "text", found.posterior(effect, ", 95% credible interval ")
    yield from zip(("value", "lower", "upper"), found.as_shown(effect)[1], strict=True)


def _descriptive(found: Descriptive, among: Sequence[Descriptive] = ()) -> Entries:
    yield "n", f"{found.n:,}"
    yield from zip(("mean", "sd"), mean_and_sd(found, among), strict=True)
    others = numbers.aligned(found.median, found.smallest, found.largest, spread=(found.sd or 0) / 2)
    yield from zip(("median", "min", "max"), others, strict=True)


def _demographics(study: ReportedStudy) -> Entries:
    for each in study.descriptives.demographics:
        counts = ((level, f"{count:,}") for level, count in (each.counts or {}).items())
        yield f"{each.column}_{each.group or ''}", _descriptive(each.numbers) if each.numbers else counts


def _design(design: Design) -> Entries:
    for cell in design.cells:
        mean, sd, lower, upper = cell_figures(cell, design)
        yield "_".join((cell.column, *cell.levels)), _named(n=f"{cell.n:,}", mean=mean, sd=sd, lower=lower, upper=upper)


def _named(**values: Words | None) -> Entries:
    yield from values.items()
