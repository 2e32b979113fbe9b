"""Whole processes: two groups of 51 who answer twelve items, with four robustness priors."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, seconds

ITEMS = [f"q{number}" for number in range(1, 13)]
PLAN = f"""
format: 1
title: A simulated study
data:
  participant: id
  columns:
    id: {{type: text}}
    group: {{type: category, levels: [a, b]}}
{"".join(f"    {item}: {{type: integer, min: 1, max: 5}}{chr(10)}" for item in ITEMS)}
steps:
  - {{do: score, name: score, items: [{", ".join(ITEMS)}], method: mean}}
evidence: {{h1: 10, h0: 10}}
stopping: {{design: fixed, n: SIZE}}
hypotheses:
"""
HYPOTHESIS = """
  - id: NAME
    test: {type: two_groups, outcome: score, group: group, levels: [a, b], units: standardized}
    direction: greater
    h1: {family: cauchy, scale: SCALE}
"""
IN_R = """suppressMessages(library(BayesFactor)); d <- read.csv("data.csv"); y <- rowMeans(d[, -(1:2)])
print(ttestBF(y[d$group == "a"], y[d$group == "b"], rscale = 1, nullInterval = c(0, Inf))[1])"""
OTHERS = (
    *("bf --t 2.1 --n1 25 --n2 25", "check plan.yaml", "design plan.yaml --effect 0.5", "lock plan.yaml"),
    *("status plan.yaml", "diff plan.yaml", "export plan.yaml --out tables", "verify plan.yaml"),
)
DOCUMENTS = ("stage1 plan.yaml --out stage1", "bundle plan.yaml --out study.zip")


def study(folder: Path, participants: int, hypotheses: int) -> Path:
    folder.mkdir()
    tests = (HYPOTHESIS.replace("NAME", f"H{n}").replace("SCALE", str(1 + n / 100)) for n in range(hypotheses))
    answers = np.random.default_rng(4).integers(1, 6, (participants, len(ITEMS)))
    rows = (f"{n},{'ab'[n % 2]},{','.join(map(str, row))}" for n, row in enumerate(answers))
    (folder / "data.csv").write_text("\n".join([f"id,group,{','.join(ITEMS)}", *rows]))
    return locked(folder, PLAN.replace("SIZE", str(participants)) + "".join(tests))


def locked(folder: Path, plan: str) -> Path:
    (folder / "plan.yaml").write_text(plan)
    prereg(folder, "lock plan.yaml")
    shutil.copytree(folder / "plan.prereg", folder / "locked")
    return folder


def prereg(folder: Path, arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "prereg", *arguments.split()], cwd=folder, check=True, capture_output=True)


def first_run(folder: Path, repeats: int) -> float:
    def afresh() -> float:
        shutil.rmtree(folder / "plan.prereg")
        shutil.copytree(folder / "locked", folder / "plan.prereg")
        return seconds(lambda: prereg(folder, "run plan.yaml data.csv"), 1)

    return min(afresh() for _ in range(repeats))


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        small = study(Path(name, "small"), 102, 1)
        in_r = seconds(lambda: subprocess.run(["Rscript", "-e", IN_R], cwd=small, check=True, capture_output=True), 7)
        yield Row("`--help`", seconds(lambda: prereg(small, "--help"), 7), "budget", 0.2, 1)
        yield Row("`run`", first_run(small, 7), "Rscript, the one number", in_r, 2)
        for arguments in OTHERS:
            ours = seconds(lambda arguments=arguments: prereg(small, arguments))
            yield Row(f"`{arguments.split()[0]}`", ours, "the same", in_r, 1)
        for arguments in DOCUMENTS:
            ours = seconds(lambda arguments=arguments: prereg(small, arguments))
            yield Row(f"`{arguments.split()[0]}`", ours, "budget", 4, 1)
        for what, few, many in (("participants", (20_000, 1), (200_000, 1)), ("hypotheses", (102, 30), (102, 300))):
            tenth, whole = (first_run(study(Path(name, str(size)), *size), 2) for size in (few, many))
            yield Row(f"`run`, {max(many):,} {what}", whole, "12 times a tenth of them", 12 * tenth, 1)
