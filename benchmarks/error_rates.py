"""How often null studies end with a false conclusion, through the whole analysis, under each classical rule."""

from collections.abc import Iterator

import numpy as np

from prereg.analysis import examine
from prereg.plan.model import Plan
from prereg.plan.text.load import load_plan_text
from prereg.table import Column, Dataset, Table

STUDIES, PEOPLE = 4000, 100
BY_P = "{by: p, alpha: 0.05}"
FIXED = f"{{design: fixed, n: {PEOPLE}}}"
LOOKS = "{{design: sequential, looks: [20, 40, 60, 80, 100], when: any, spending: {}}}".format
# The rule, the true mean, the conclusion that is then false, the stopping rule, and a correction over three tests.
CASES = {
    "p": (BY_P, 0, "h1", FIXED, ""),
    "Equivalence, at its bound": ("{by: p, alpha: 0.05, equivalence: [-0.4, 0.4]}", 0.4, "h0", FIXED, ""),
    "A 90% interval, at the region's end": ("{by: interval, level: 0.9, region: [-0.1, 0.1]}", 0.1, "h1", FIXED, ""),
    "Holm": (BY_P, 0, "h1", FIXED, "holm"),
    "Benjamini-Hochberg": (BY_P, 0, "h1", FIXED, "benjamini_hochberg"),
    "Five looks, O'Brien-Fleming": (BY_P, 0, "h1", LOOKS("obrien_fleming"), ""),
    "Five looks, Pocock": (BY_P, 0, "h1", LOOKS("pocock"), ""),
    "Five looks, Bonferroni": (BY_P, 0, "h1", LOOKS("bonferroni"), ""),
    "Five looks, Pocock, and Holm": (BY_P, 0, "h1", LOOKS("pocock"), "holm"),
}


def _plan(rule: str, stopping: str, correction: str) -> Plan:
    tests = (
        f"{{id: {name}, test: {{type: one_sample, outcome: {name}, units: raw}}, decide: {rule}}}"
        for name in ("abc" if correction else "a")
    )
    text = f"""
format: 1
title: Null studies
data: {{columns: {{a: {{type: number}}, b: {{type: number}}, c: {{type: number}}}}}}
hypotheses: [{", ".join(tests)}]
stopping: {stopping}
"""
    corrections = f"corrections: [{{hypotheses: [a, b, c], method: {correction}}}]" if correction else ""
    return load_plan_text(text + corrections).plan


def _conclusions(plan: Plan, mean: float, rng: np.random.Generator) -> Iterator[str]:
    columns = {name: Column("number", rng.normal(mean, 1, PEOPLE)) for name in "abc"}
    examination = examine(plan, Dataset(Table(columns, np.arange(PEOPLE), np.arange(PEOPLE))))
    return (trail.looks[-1].evidence for trail in examination.monitoring.trails.values())


def main() -> None:
    print(f"| Rule, at alpha = .05 | False conclusions in {STUDIES:,} studies |\n|---|--:|")
    for seed, (name, (rule, mean, wrong, stopping, correction)) in enumerate(CASES.items()):
        plan, rng = _plan(rule, stopping, correction), np.random.default_rng(seed)
        errors = sum(wrong in _conclusions(plan, mean, rng) for _ in range(STUDIES))
        print(f"| {name} | {errors / STUDIES:.1%} |", flush=True)
