"""Regenerates the sample report from simulated data: python reports/make_sample.py

The study has one declared deviation (an amendment) and one undeclared (a value changed after it had been recorded).
The picture of the first page needs pdftoppm, from Poppler.
"""

import csv
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from prereg.record.state import Snapshot
from prereg.record.write.lock import amend, lock
from prereg.record.write.run import run
from prereg.report.documents.stage2 import stage2_report

HERE = Path(__file__).parent
SEED = 3
BATCH = 10


def participants() -> list[dict[str, object]]:
    random = np.random.default_rng(SEED)
    rows: list[dict[str, object]] = []
    for place in range(200):
        napped = place % 2 == 0
        before = int(np.clip(random.normal(36, 9), 8, 58))
        kept = random.normal(0.80 + 0.05 * napped, 0.09)
        rows.append(
            {
                "id": f"P{place + 1:03}",
                "condition": "nap" if napped else "rest",
                "before": before,
                "after": min(60, round(before * kept)),
                "asleep": round(random.uniform(6, 28), 1) if napped else 0,
                "sleepiness": int(np.clip(round(random.normal(5.6 - 1.7 * napped, 1.5)), 1, 9)),
                "age": 18 + place * 7 % 23,
            }
        )
    return rows


def conduct(folder: Path) -> Snapshot:
    """Locks the plan in `folder`, and runs it as the data arrive until the rule says stop."""
    plan, data, rows = Path(shutil.copy(HERE / "plan.yaml", folder)), folder / "data.csv", participants()

    def run_on(supplied: int) -> Snapshot:
        with data.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows[:supplied])
        return run(plan, [data], accept_changes=True)

    lock(plan)
    run_on(supplied := 44)
    plan.write_text(plan.read_text("utf-8").replace("when: before < 20", "when: before < 15"), "utf-8")
    amend(plan, "The list proved harder than in the pilot, so the bar excluded able learners.", "unforeseen_event")
    rows[7]["after"] = int(str(rows[7]["after"])) - 4
    while (snapshot := run_on(supplied := supplied + BATCH)).state.decision == "continue":
        pass
    return snapshot


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in stage2_report(conduct(Path(folder)), ("html", "pdf")).files.items():
            (HERE / name).write_bytes(content)
        page = Path(folder) / "page"
        subprocess.run(["pdftoppm", "-r", "105", "-png", "-singlefile", HERE / "report.pdf", page], check=True)
        Image.open(page.with_suffix(".png")).quantize(64).save(HERE / "first-page.png", optimize=True)


if __name__ == "__main__":
    main()
