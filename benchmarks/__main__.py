"""Runs the named benchmarks, or all of them, and prints the tables of docs/performance.md."""

import importlib
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

from benchmarks.harness import Row

OF_ACCURACY = ("accuracy", "model_accuracy", "rank_accuracy", "mixed_accuracy", "calibration", "error_rates")
OF_SPEED = (
    *("commands", "bayes_factors", "models", "large_models", "mixed", "templates", "steps", "scale"),
    *("looks", "multiverse", "design", "record", "report", "app"),
)


def figure(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{float(f'{value:.3g}'):,g} {unit}"


def line(row: Row) -> str:
    ratio = row.reference / row.ours
    cells = [row.work, figure(row.ours, row.unit), f"{row.against}: {figure(row.reference, row.unit)}"]
    target = f"{row.target:,.3g}" if 0.1 <= row.target < 1000 else str(Fraction(row.target).limit_denominator(100))
    cells += [f"{float(f'{ratio:.2g}'):,g}", target + ("" if ratio >= row.target else " **missed**")]
    return f"| {' | '.join(cells)} |"


def main(names: list[str]) -> None:
    if len(names) != 1:
        # A process each, so that one's imports and memory are not another's.
        for name in names or (*OF_ACCURACY, *OF_SPEED):
            subprocess.run([sys.executable, "-m", "benchmarks", name], cwd=Path(__file__).parents[1], check=True)
        return
    module = importlib.import_module(f"benchmarks.{names[0]}")
    print(f"\n### {names[0]}\n\n{(module.__doc__ or '').splitlines()[0]}\n")
    if names[0] in OF_ACCURACY:
        module.main()
        return
    print("| Work | prereg | Against | Ratio | Target |\n|---|--:|---|--:|--:|")
    for row in module.measure():
        print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
