"""1,000 universes of a flanker study against 1,000 separate analyses, and what sensitivity adds to a run.

The data are simulated, at the size of a real study, unless a folder `shared` beside the checkout has real ones.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, seconds
from prereg.analysis import analyse, examine
from prereg.analysis.sensitivity.oracle import oracle
from prereg.analysis.sensitivity.region import region
from prereg.data.read import read_dataset
from prereg.plan.model import Plan
from prereg.plan.text.load import load_plan_text

REAL = Path(__file__).resolve().parents[2] / "shared" / "data" / "lef_flanker.csv"
PLAN = """
format: 1
title: Flanker interference under 1,000 preparations
data:
  participant: ID
  columns:
    ID: {type: text}
    congruency: {type: category, levels: [congruent, neutral, incongruent]}
    RT: {type: number}
    accuracy: {type: boolean}
steps:
  - do: exclude_participants
    when: mean(accuracy) < 0.85
    alternatives: [when: mean(accuracy) < 0.9, when: mean(accuracy) < 0.95, when: mean(accuracy) < 0.97, skip]
  - {do: keep_rows, when: accuracy}
  - do: exclude_rows
    when: RT < 200
    alternatives: [when: RT < 250, when: RT < 300, when: RT < 350, skip]
  - do: exclude_rows
    when: RT > 2000
    alternatives: [when: RT > 1000, when: RT > 1500, skip]
  - do: outliers
    column: RT
    method: sd
    cutoff: 2.5
    by: [ID, congruency]
    alternatives:
      [cutoff: 2, cutoff: 3, cutoff: 3.5, method: mad, {method: mad, cutoff: 3}, {method: iqr, cutoff: 1.5},
       action: winsorize, {action: winsorize, cutoff: 3}, skip]
  - do: summarize
    columns:
      slow: mean(RT, where=congruency == "incongruent")
      fast: mean(RT, where=congruency == "congruent")
      log_cost: mean(log(RT), where=congruency == "incongruent") - mean(log(RT), where=congruency == "congruent")
hypotheses:
  - id: H1
    test: {type: paired, outcomes: [slow, fast], units: raw}
    direction: greater
    h1: {family: half_normal, sd: 30}
    robustness: [{family: uniform, lower: 0, upper: 60}, {family: normal, mean: 30, sd: 15}]
  - id: H2
    test: {type: one_sample, outcome: log_cost, units: standardized}
    h1: {family: cauchy, scale: 0.707}
evidence: {h1: 3, h0: 3}
stopping: {design: open}
"""


def _simulated(participants: int = 121, trials: int = 144) -> pd.DataFrame:
    rng, person = np.random.default_rng(0), np.repeat(np.arange(participants), trials)
    columns = {
        "ID": person.astype(str),
        "congruency": rng.choice(["congruent", "neutral", "incongruent"], len(person)),
        "RT": np.round(rng.lognormal(rng.normal(6.3, 0.15, participants)[person], 0.3)),
        "accuracy": rng.random(len(person)) < rng.beta(30, 1, participants)[person],
    }
    return pd.DataFrame(columns)


def _one_universe(plan: Plan, rng: np.random.Generator) -> Plan:
    picked = (step.variants()[rng.integers(len(step.alternatives) + 1)][1] for step in plan.steps)
    return plan.model_copy(update={"steps": tuple(s.model_copy(update={"alternatives": ()}) for s in picked if s)})


def measure() -> Iterator[Row]:
    plan, rng = load_plan_text(PLAN).plan, np.random.default_rng(0)
    dataset = read_dataset(plan.data, [REAL if REAL.exists() else _simulated()]).dataset
    sample = [_one_universe(plan, rng) for _ in range(50)]
    together = seconds(lambda: analyse(plan, dataset))
    for name, sensitivity in (("", True), (", without sensitivity", False)):
        apart = seconds(lambda on=sensitivity: [analyse(each, dataset, sensitivity=on) for each in sample])
        yield Row("A multiverse of 1,000", together, f"separate analyses in memory{name}", apart * 20, 10)
    fit = examine(plan, dataset).fits["H2"]
    yield Row("Region and oracles of a t test", seconds(lambda: (region(fit), oracle(fit))), "budget", 0.02, 1)
