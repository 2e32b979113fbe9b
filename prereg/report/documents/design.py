"""The design analysis: as a page of its own, and as a part of the Stage 1 document."""

from collections.abc import Collection, Iterator
from typing import Literal

from prereg.analysis.design.results import Chances, DesignAnalysis, Scenario
from prereg.plan.describe import describe_corrections, describe_decision, describe_stopping
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Band, Block, Bullets, Document, Figure, Heading, Paragraph, Row, Table, facts
from prereg.report.blocks.evidence_words import Notation, typeset
from prereg.report.blocks.text import Text, Words, code, em, join, text
from prereg.report.charts.design import chances_panel, sizes_panels
from prereg.report.render.output import Output, publish
from prereg.words import STUDIES, capitalized, listed

OUTCOMES = ("h1", "h0", "inconclusive", "misleading")


def design_report(plan: Plan, analysis: DesignAnalysis, formats: Collection[str] = ("html", "pdf")) -> Output:
    """The design analysis as a document of its own."""
    digest = plan_hash(plan)
    rules: dict[str, list[str]] = {}
    for name in dict.fromkeys(each.id for scenario in analysis.scenarios for each in scenario.hypotheses):
        rules.setdefault(describe_decision(plan.hypothesis(name)), []).append(name)
    rule = facts(
        ("Plan hash", code(digest)),
        ("Stopping rule", describe_stopping(plan)),
        *((f"Decision on {listed(names)}", typeset(words)) for words, names in rules.items() if words),
        *(("Correction", words) for words in describe_corrections(plan)),
    )
    blocks = [*rule, *design_blocks(plan, analysis, level=1)]
    document = Document("Design analysis", plan.title, blocks, ", ".join(plan.authors), footer=f"Plan {digest}")
    return publish(document, "design", formats, analysis)


def design_blocks(plan: Plan, analysis: DesignAnalysis, level: Literal[1, 2] = 2) -> Iterator[Block]:
    """The tables, plots and assumptions of a design analysis."""
    endings, unit = _endings(analysis), plan.size_unit.many
    if several := any(len(scenario.hypotheses) > 1 for scenario in analysis.scenarios):
        # One hypothesis borne out and another refuted is an answer too, though it counts for neither side.
        endings |= {"inconclusive": "Mixed or inconclusive"}
    whole = "meta-analyses" if plan.unit == STUDIES else "studies"
    sizes = f"{analysis.max_n:,}" if analysis.design == "fixed" else f"{analysis.min_n:,} to {analysis.max_n:,}"
    yield Paragraph(
        f"For each assumption about the truth, {analysis.studies:,} {whole} of {sizes} {unit} were simulated "
        f"and analysed as registered (seed {analysis.seed}). An outcome is misleading when it favours what is false."
    )
    if any(plan.hypothesis(each.id).alpha for each in analysis.scenarios[0].hypotheses):
        whose = "a hypothesis's own" if several else "the"
        power = f"Where an effect exists, {whose} share with evidence for H1 is the power."
        yield Paragraph(f"{power} Where none does, the misleading share is the rate of false positives.")
    rows = [[each.label, *(_chance(each, key) for key in OUTCOMES), *_sizes(each)] for each in analysis.scenarios]
    sized = (text("Mean ", em("n")), text("Median ", em("n")), "90% stop by")
    header = ["If the truth is", *endings.values(), *sized]
    kept = len(header) if analysis.design == "sequential" else 1 + len(OUTCOMES)
    caption, note = "How the simulated studies end.", "After ± stands the Monte Carlo standard error."
    yield Table(caption, header[:kept], [Row(row[:kept]) for row in rows], figures=range(1, kept), note=note)
    if analysis.design == "sequential" and any(abs(s.settled - s.h1 - s.h0) > 5e-4 for s in analysis.scenarios):
        met = listed(f"{numbers.percent(each.settled, 1)} ({each.label})" for each in analysis.scenarios)
        yield Paragraph(f"The stopping rule's whole condition is met in {met} of the studies.")
    panels = [chances_panel(analysis, endings)]
    if analysis.design == "sequential":
        panels += sizes_panels(analysis, capitalized(unit))
    yield Figure("design", "The simulated studies, under each assumption about the truth.", panels)
    if several:
        yield _by_hypothesis(analysis, _endings(analysis))
    if shares := list(_other_shares(analysis)):
        yield Bullets(shares)
    if needed := [_needed(scenario, unit) for scenario in analysis.scenarios if scenario.needed]:
        yield from (Heading("The sample size needed", level), Bullets(needed))
    if recruits := [(each.label, each.recruits) for each in analysis.scenarios if each.recruits]:
        rows = [[label, f"{each.mean:,.1f}", f"{each.enough:,}"] for label, each in recruits]
        caption = f"The {unit} to recruit, if {numbers.percent(recruits[0][1].loss)} of them are lost."
        yield Table(caption, ["If the truth is", "Mean", "Enough in 95%"], [*map(Row, rows)], figures=range(1, 3))
    if analysis.assumptions:
        yield from (Heading("What the simulation assumes", level), Bullets(analysis.assumptions))


def sensitivity_summary(analysis: DesignAnalysis, name: str) -> Text:
    """The chances for one hypothesis, for the study design table; empty if it was not simulated."""
    endings = _endings(analysis)
    lines = [
        text(f"{scenario.label}: ", join(", ", (_short(each, key, endings) for key in ("h1", "h0"))), ".")
        for scenario in analysis.scenarios
        for each in scenario.hypotheses
        if each.id == name
    ]
    return join("\n", ("In simulated studies:", *lines)) if lines else Text()


def _short(chances: Chances, key: str, endings: dict[str, Words]) -> Text:
    return text(endings[key], " in ", numbers.percent(getattr(chances, key)))


def _endings(analysis: DesignAnalysis) -> dict[str, Words]:
    conclusive: dict[str, Words] = {"h1": "Outside the null region", "h0": "Inside the null region"}
    if analysis.by == "evidence":
        conclusive = {key: Notation().evidence(key) for key in conclusive}
    return conclusive | {"inconclusive": "Inconclusive", "misleading": "Misleading"}


def _chance(scenario: Scenario, key: str) -> str:
    return f"{numbers.percent(getattr(scenario, key), 1)} ±{max(100 * getattr(scenario.errors, key), 0.1):.1f}"


def _sizes(scenario: Scenario) -> list[str]:
    mean = f"{scenario.mean_n:,.1f} ±{scenario.errors.mean_n:,.1f}"
    return [mean, f"{scenario.median_n:,}", f"{scenario.quantiles_n['90']:,}"]


def _by_hypothesis(analysis: DesignAnalysis, endings: dict[str, Words]) -> Table:
    rows: list[Row | Band] = []
    for scenario in analysis.scenarios:
        rows.append(Band(scenario.label))
        rows += [Row([h.id, *(numbers.percent(getattr(h, key), 1) for key in OUTCOMES)]) for h in scenario.hypotheses]
    return Table("How they end for each hypothesis.", ["Hypothesis", *endings.values()], rows, figures=range(1, 5))


def _other_shares(analysis: DesignAnalysis) -> Iterator[str]:
    for scenario in analysis.scenarios:
        for each in scenario.hypotheses:
            shares = {f"takes branch {number}": share for number, share in enumerate(each.branches) if number}
            failures = {"is left untested": each.untested, "has no result": each.not_computable}
            shares |= {what: share for what, share in failures.items() if share}
            if said := [f"{what} in {numbers.percent(share, 1)}" for what, share in shares.items()]:
                yield f"{scenario.label}: {each.id} {listed(said)} of the studies."


def _needed(scenario: Scenario, unit: str) -> str:
    needed = scenario.needed
    assert needed
    goal = f"a chance of {numbers.percent(needed.wanted)} of evidence for the true hypothesis"
    reached = f"{numbers.percent(needed.chance, 1)} ±{100 * needed.error:.1f}"
    if needed.n is None:
        return f"{scenario.label}: no size tried gives {goal} (the largest gives {reached}). {needed.note or ''}"
    recruit = f" To keep as many in 95% of studies, recruit {needed.recruit:,}." if needed.recruit else ""
    return f"{scenario.label}: {needed.n:,} {unit} give {goal} (simulated: {reached}).{recruit}"
