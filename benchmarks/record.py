"""What the record costs: beside the analysis that it records, and as data, runs and studies grow tenfold."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Row, seconds
from prereg.record.storage.folder import record_path
from prereg.record.verify.audit import audit
from prereg.record.verify.on_disk import verify
from prereg.record.write.lock import lock
from prereg.record.write.merge import merge
from prereg.record.write.run import run

COLUMNS = {
    "id": {"type": "text"},
    "condition": {"type": "category", "levels": ["congruent", "incongruent"]},
    "correct": {"type": "boolean"},
    "rt": {"type": "number"},
}
MEANS = {name: f'mean(rt, where=condition == "{name}")' for name in ("congruent", "incongruent")}
STEPS = [
    {"do": "keep_rows", "when": "correct"},
    {"do": "outliers", "column": "rt", "method": "sd", "cutoff": 2.5, "by": ["id", "condition"]},
    {"do": "summarize", "columns": MEANS},
]
TEST = {"type": "paired", "outcomes": ["incongruent", "congruent"], "units": "standardized"}


def locked(folder: Path, stopping: dict[str, object]) -> Path:
    plan = {
        "format": 1,
        "title": "Simulated trials",
        "data": {"participant": "id", "columns": COLUMNS},
        "steps": STEPS,
        "hypotheses": [{"id": "H1", "test": TEST, "h1": {"family": "cauchy", "scale": 0.707}}],
        "evidence": {"h1": 1e12, "h0": 1e12},
        "stopping": stopping,
    }
    folder.mkdir()
    (folder / "plan.json").write_text(json.dumps(plan))
    lock(folder / "plan.json")
    return folder / "plan.json"


def trials(participants: int, each: int) -> pd.DataFrame:
    generator, size = np.random.default_rng(participants), participants * each
    return pd.DataFrame(
        {
            "id": np.repeat([f"P{number}" for number in range(participants)], each),
            "condition": np.resize(["congruent", "incongruent"], size),
            "correct": (generator.random(size) < 0.95).astype(int),
            "rt": generator.lognormal(6.2, 0.3, size).round(1),
        }
    )


def by_hand(file: Path) -> float:
    table = pd.read_csv(file)
    table = table[table.correct == 1]
    groups = table.groupby(["id", "condition"]).rt
    table = table[(table.rt - groups.transform("mean")).abs() <= 2.5 * groups.transform("std")]
    means = table.groupby(["id", "condition"]).rt.mean().unstack()
    differences = means.incongruent - means.congruent
    return float(differences.mean() / differences.sem())


def first_run(plan: Path, file: Path) -> float:
    record, empty = record_path(plan), plan.with_name("empty")
    shutil.copytree(record, empty)
    times = []
    for _ in range(3):
        shutil.rmtree(record)
        shutil.copytree(empty, record)
        times.append(seconds(lambda: run(plan, [file]), 1))
    return min(times)


def size_of(plan: Path) -> float:
    return sum(path.stat().st_size for path in record_path(plan).rglob("*") if path.is_file()) / 1e6


def in_batches(folder: Path, runs: int, participants: int) -> Path:
    plan = locked(folder, {"design": "sequential", "min_n": 4, "max_n": participants, "every": 1})
    table = trials(participants, 100)
    for done in range(1, runs + 1):
        run(plan, [table[: len(table) * done // runs]])
    return plan


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        file, shuffled = folder / "trials.csv", folder / "shuffled.csv"
        (table := trials(1000, 1000)).to_csv(file, index=False)
        table.sample(frac=1, random_state=0).to_csv(shuffled, index=False)
        plan, script = locked(folder / "large", {"design": "fixed", "n": 1000}), seconds(lambda: by_hand(file))
        against = "a pandas script that only analyses them"
        yield Row("A million trials read, analysed and recorded", first_run(plan, file), against, script, 0.5)
        yield Row("The same again, compared with the record", seconds(lambda: run(plan, [file])), against, script, 0.5)
        yield Row("The same with every row shuffled", seconds(lambda: run(plan, [shuffled]), 1), "a budget", 3, 1)
        yield Row("A million trials verified", seconds(lambda: verify(plan)), against, script, 0.5)

        few, many = in_batches(folder / "few", 15, 30), in_batches(folder / "many", 150, 300)
        tenth = seconds(lambda: verify(few))
        yield Row("Verifying 150 runs", seconds(lambda: verify(many)), "12 times 15 runs", 12 * tenth, 1)
        once = in_batches(folder / "once", 1, 300)
        yield Row("The record of 150 runs", size_of(many), "the same data in one run", size_of(once), 0.8, "MB")

        other = shutil.copytree(plan.parent, folder / "other") / plan.name
        for copy, lab in ((plan, "A"), (other, "B")):
            run(copy, [pd.concat([table, trials(10, 1000).assign(id=lambda rows, lab=lab: lab + rows.id)])])
        yield Row("Merging two copies of a million trials", seconds(lambda: merge(plan, other), 1), "a budget", 5, 1)

        study = in_batches(folder / "study", 4, 40).parent
        for number in range(200):
            shutil.copytree(study, folder / "lab" / str(number))
        yield Row("Auditing 200 studies", seconds(lambda: audit(folder / "lab"), 1), "a budget", 10, 1)
