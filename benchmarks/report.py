"""The Stage 2 report: a whole process against its budget, and how its cost grows."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, seconds
from prereg.record.state import open_snapshot
from prereg.record.write.lock import lock
from prereg.record.write.run import run
from prereg.report.documents.stage2 import stage2_report


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        three, forty, crowded = _study(folder, 3, 120), _study(folder, 40, 120), _study(folder, 3, 50_000)
        yield Row("Report of 3 hypotheses, whole process", _whole_process(three), "budget", 4, 1)
        yield Row("Report of 40 hypotheses, whole process", _whole_process(forty), "budget", 8, 1)
        yield Row("HTML and PDF of 50,000 participants", _printing(crowded), "that of 120", _printing(three), 0.5)


def _whole_process(plan: Path) -> float:
    command = [sys.executable, "-m", "prereg", "report", str(plan), "--out", str(plan.parent / "out")]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def _printing(plan: Path) -> float:
    snapshot = open_snapshot(plan)
    stage2_report(snapshot, ())  # The analysis itself is timed elsewhere.
    return seconds(lambda: stage2_report(snapshot, ("html", "pdf")), 2)


def _study(parent: Path, hypotheses: int, participants: int) -> Path:
    """Each hypothesis gets every figure: its data, posterior, looks, robustness and a multiverse."""
    folder = parent / f"{hypotheses}-{participants}"
    folder.mkdir()
    names = [f"x{place}" for place in range(hypotheses)]
    trim = {"do": "outliers", "column": "x0", "method": "sd", "cutoff": 3, "alternatives": [{"cutoff": 2.5}, "skip"]}
    plan = {
        "format": 1,
        "title": "A simulated study",
        "data": {"columns": {name: {"type": "number"} for name in names}},
        "steps": [trim],
        "hypotheses": [
            {
                "id": name,
                "test": {"type": "one_sample", "outcome": name, "units": "standardized"},
                "h1": {"family": "cauchy", "scale": 0.707},
            }
            for name in names
        ],
        "evidence": {"h1": 10, "h0": 1e6},
        "stopping": {"design": "sequential", "min_n": 20, "max_n": participants, "every": participants // 12},
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    values = np.random.default_rng(1).normal(np.arange(hypotheses) % 3 / 4, 1, (participants, hypotheses))
    np.savetxt(folder / "data.csv", values, "%.4f", ",", header=",".join(names), comments="")
    lock(folder / "plan.json")
    run(folder / "plan.json", [folder / "data.csv"])
    return folder / "plan.json"
