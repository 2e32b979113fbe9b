"""A look after every participant, against one analysis of the whole: 2,000 participants of 200 trials."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import first_run, locked
from benchmarks.harness import Row, seconds
from prereg.analysis import analyse
from prereg.plan.text.load import load_plan_text
from prereg.table import Column, Dataset, Table

PEOPLE, TRIALS = 2000, 200
PLAN = """
format: 1
title: Looks
data:
  participant: id
  columns:
    id: {type: text}
    hard: {type: boolean}
    correct: {type: boolean}
    rt: {type: number}
steps:
  - {do: exclude_participants, when: mean(correct) < 0.7}
  - {do: keep_rows, when: correct}
  - {do: outliers, column: rt, method: sd, cutoff: 2.5, by: [id, hard]}
  - do: summarize
    columns:
      cost: mean(rt, where=hard) - mean(rt, where=not hard)
LAST_STEP
hypotheses:
  - id: H1
    test: {type: one_sample, outcome: cost, units: UNITS}
    direction: greater
    h1: PRIOR
evidence: {h1: 1.0e+15, h0: 1.0e+15}
stopping: STOPPING
"""
TRIM_PEOPLE = "  - {do: outliers, column: cost, method: sd, cutoff: 2.5}"
CASES = {
    "Standardized units": ("", "standardized", "{family: cauchy, scale: 0.707}"),
    "Raw units": ("", "raw", "{family: half_normal, sd: 30}"),
    "With outliers among participants, found anew at each look": (TRIM_PEOPLE, "raw", "{family: half_normal, sd: 30}"),
}


def trials() -> Dataset:
    rng, rows = np.random.default_rng(11), PEOPLE * TRIALS
    person = np.arange(PEOPLE).repeat(TRIALS)
    columns = {
        "id": Column("text", person.astype(float), tuple(f"P{number}" for number in range(PEOPLE))),
        "hard": Column("boolean", rng.integers(2, size=rows).astype(float)),
        "correct": Column("boolean", (rng.random(rows) < 0.93).astype(float)),
        "rt": Column("number", rng.lognormal(6.3, 0.3, rows)),
    }
    return Dataset(Table(columns, person, np.arange(rows), "id"))


def measure() -> Iterator[Row]:
    data = trials()
    for name, (last_step, units, prior) in CASES.items():
        text = PLAN.replace("LAST_STEP", last_step).replace("UNITS", units).replace("PRIOR", prior)
        rules = f"{{design: sequential, min_n: 2, max_n: {PEOPLE}, every: 1}}", "{design: open}"
        texts = [text.replace("STOPPING", rule) for rule in rules]
        looking, once = (_as_a_command(each, data) for each in texts)
        yield Row(f"{name}: `run`", looking, "one analysis", once, 1 / 5)
        looking, once = (seconds(partial(analyse, load_plan_text(each).plan, data), 5) for each in texts)
        yield Row("The same, the analysis in memory alone", looking, "one analysis", once, 1 / 5)


def _as_a_command(plan: str, data: Dataset) -> float:
    with TemporaryDirectory() as name:
        data.main.to_frame().to_csv(Path(name, "data.csv"), index=False, float_format="%.1f")
        return first_run(locked(Path(name), plan), 3)
