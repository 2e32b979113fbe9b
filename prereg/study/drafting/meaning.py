"""What a draft's priors predict, and how its design will turn out, as blocks to show beside the forms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prereg.analysis.design.experiment import STUDIES, Experiment
from prereg.analysis.exhibits import prior_densities
from prereg.analysis.sample import select
from prereg.keys.prior_words import prior_label
from prereg.plan.describe import describe_decision, describe_hypothesis
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.progress import OnProgress
from prereg.record.results import StudyState
from prereg.report.blocks import numbers
from prereg.report.blocks.document import Block, Figure, Paragraph, Row, Table
from prereg.report.blocks.evidence_words import Notation, typeset
from prereg.report.blocks.text import text
from prereg.report.charts.densities import priors_panel
from prereg.report.charts.evidence import over_time
from prereg.report.documents.design import design_blocks
from prereg.study.design import design
from prereg.table import Table as DataTable
from prereg.words import sentences

QUANTILES = {"Smaller": 0.25, "Medium": 0.5, "Larger": 0.75}
SIZES = {"Smaller": 0.625, "Medium": 0.75, "Larger": 0.875}
"""For a prior that lies evenly about the null value, these quantiles are the ones above of the effect's size."""
QUICK_STUDIES, SLOW_STUDIES = 2000, 100


def hypothesis_blocks(hypothesis: Hypothesis, pilot: DataTable | None) -> Iterator[Block]:
    """Its prior, and the whole in English. `pilot` is the table after the hypothesis's steps."""
    if hypothesis.h1 and hypothesis.null is not None:
        yield _prior_figure(hypothesis)
        yield from _predictions(hypothesis, None if pilot is None else select(hypothesis, pilot))
    rule = "" if hypothesis.by_bayes_factor else describe_decision(hypothesis)
    yield Paragraph(typeset(sentences(describe_hypothesis(hypothesis), rule)), "note")


def _prior_figure(hypothesis: Hypothesis) -> Figure:
    notation = Notation.towards(hypothesis.side)
    priors = [(notation.h1, hypothesis.prior, True)]
    if hypothesis.aim == "test" and hypothesis.h0:
        priors.append((notation.h0, hypothesis.h0, False))
    drawn = [
        (text(name, ": ", prior_label(prior)), densities)
        for name, prior, directed in priors
        if (densities := prior_densities(hypothesis, prior, directed=directed))
    ]
    return Figure("prior", "", [priors_panel(hypothesis, "Before any data", drawn)])


def _predictions(hypothesis: Hypothesis, table: DataTable | None) -> Iterator[Block]:
    test, null, point = hypothesis.test, hypothesis.null or 0, hypothesis.prior.point
    values = {"Exactly": point or 0.0}
    if point is None:
        curve = hypothesis.curve_of(hypothesis.prior, hypothesis.side)
        lower, middle, upper = (float(curve.quantile(share)) for share in QUANTILES.values())
        either_way = abs(lower + upper - 2 * null) + abs(middle - null) < 1e-6 * (upper - lower)
        values = {name: float(curve.quantile(share)) for name, share in (SIZES if either_way else QUANTILES).items()}
        low, high = (numbers.number(values[name], 2) for name in ("Smaller", "Larger"))
        mirrored = ", or as far the other way" if either_way else ""
        yield Paragraph(text("Half of the prior lies between ", low, " and ", high, mirrored, "."))
        values = dict(zip(QUANTILES, sorted(values.values(), key=lambda value: abs(value - null)), strict=True))
    said = {name: test.effect_in_words(value, table) for name, value in values.items()}
    if rows := [Row([name, numbers.number(values[name], 2), words]) for name, words in said.items() if words]:
        yield Table("", ["Effect", test.parameter.symbol, "That would be"], rows, figures=(1,))


def is_quick_to_simulate(plan: Plan) -> bool:
    """Whether its design analysis can follow a slider."""
    settings = (plan.design_analysis or DesignSettings()).model_copy(update={"studies": None})
    return Experiment(plan, settings).studies == STUDIES


def design_preview(plan: Plan, progress: OnProgress | None) -> list[Block]:
    """The design analysis with its figure first, from few enough studies to follow a slider."""
    settings = {"studies": QUICK_STUDIES if is_quick_to_simulate(plan) else SLOW_STUDIES}
    blocks = design_blocks(plan, design(plan, settings, workers=1, dask=None, progress=progress))
    return sorted(blocks, key=lambda block: not isinstance(block, Figure))


def evidence_so_far(plan: Plan, state: StudyState) -> Iterator[Block]:
    """The Bayes factor at each look, for the hypotheses that decide the stop. Nothing while the study is blind."""
    monitored = {hypothesis.id: hypothesis for hypothesis in plan.monitored if hypothesis.by_bayes_factor}
    panels = []
    for result in state.hypotheses:
        logs = np.array([look.log_bf10 for look in result.looks], dtype=float)
        if result.id in monitored and state.progress and np.isfinite(logs).sum() > 1:
            panel = over_time(monitored[result.id], plan.size_unit.many.capitalize(), state.progress.looks, logs, [])
            panels.append(replace(panel, title=f"{result.id} at each look"))
    if panels:
        yield Figure("looks", "", panels)
