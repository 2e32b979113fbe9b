"""What a draft's priors predict, and how its design will turn out, as blocks to show beside the forms."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prereg.analysis.exhibits import prior_densities
from prereg.analysis.sample import select
from prereg.data.draft import draft
from prereg.keys.prior_words import prior_label
from prereg.plan.describe import describe_hypothesis
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.text.edit import read_values, value_at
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

QUANTILES = {"Low": 0.25, "Middle": 0.5, "High": 0.75}
SIZES = {"Low": 0.625, "Middle": 0.75, "High": 0.875}
"""For a prior that lies evenly about the null value, these quantiles are the ones above of the effect's size."""
QUICK_STUDIES, SLOW_STUDIES = 2000, 100


class PilotColumns(NamedTuple):
    """What a pilot file holds."""

    columns: dict[str, Any]
    """By name, the keys that would declare each."""
    left_out: dict[str, list[str]]
    """Headers, by the reason."""

    def declared_in(self, values: Any) -> dict[str, str]:
        """For each of the columns that a plan's text declares, the name that it has there."""
        columns = value_at(values, ("data", "columns"))
        by_source = {_source(*pair): pair[0] for pair in columns.items()} if isinstance(columns, dict) else {}
        return {
            name: by_source[source]
            for name, keys in self.columns.items()
            if (source := _source(name, keys)) in by_source
        }


def _source(name: str, keys: Any) -> str:
    return str(value_at(keys, ("from",)) or name).casefold()


def pilot_columns(pilot: Path) -> PilotColumns:
    """The columns to pick from."""
    found = draft([pilot])
    return PilotColumns(read_values(found.text)["data"]["columns"], found.left_out)


def hypothesis_blocks(hypothesis: Hypothesis, pilot: DataTable | None) -> Iterator[Block]:
    """Its prior, and the whole in English. `pilot` is the table after the hypothesis's steps."""
    yield from _prior_blocks(hypothesis, pilot)
    yield Paragraph(typeset(describe_hypothesis(hypothesis)), "note")


def _prior_blocks(hypothesis: Hypothesis, pilot: DataTable | None) -> Iterator[Block]:
    prior, null, notation = hypothesis.h1, hypothesis.null, Notation.of(hypothesis)
    if prior is None or null is None or (densities := prior_densities(hypothesis, prior)) is None:
        return
    drawn = [(text(notation.h1, ": ", prior_label(prior)), densities)]
    if (
        hypothesis.aim == "test"
        and hypothesis.h0
        and (of_h0 := prior_densities(hypothesis, hypothesis.h0, directed=False))
    ):
        drawn.append((text(notation.h0, ": ", prior_label(hypothesis.h0)), of_h0))
    yield Figure("prior", "", [priors_panel(hypothesis, "Before any data", drawn)])

    curve, test = hypothesis.curve_of(prior, hypothesis.side), hypothesis.test
    lower, middle, upper = (float(curve.quantile(share)) for share in QUANTILES.values())
    either_way = lower < upper and abs(lower + upper - 2 * null) + abs(middle - null) < 1e-6 * (upper - lower)
    values = {name: float(curve.quantile(share)) for name, share in (SIZES if either_way else QUANTILES).items()}
    if prior.point is not None:
        values = {"Exactly": prior.point}
    else:
        ends = [numbers.number(values[name], 2) for name in ("Low", "High")]
        size = ", in either direction" if either_way else ""
        yield Paragraph(text("Half of the prior lies between ", ends[0], " and ", ends[1], size, "."))
    table = None if pilot is None else select(hypothesis, pilot)
    rows = [
        [name, numbers.number(value, 2), getattr(test, "effect_in_words", lambda *_: "")(value, table) or ""]
        for name, value in values.items()
    ]
    if any(row[2] for row in rows):
        yield Table(
            "", ["Effect", test.parameter.symbol, "What that would look like"], [Row(row) for row in rows], figures=(1,)
        )


def design_preview(plan: Plan, progress: OnProgress | None) -> list[Block]:
    """The design analysis with its figure first, from few enough studies to follow a slider."""
    quick = all(hypothesis.test.is_quick for hypothesis in plan.hypotheses)
    settings = {"studies": QUICK_STUDIES if quick else SLOW_STUDIES}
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
