"""One Bayes factor of a g-prior model with many random slopes, or with many participants crossed with many items."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Row, seconds
from prereg import priors, stats


def measure() -> Iterator[Row]:
    rng, others = np.random.default_rng(7), ["a", "b", "c", "a:b", "a:c", "b:c"]
    for name, dropped, trials in (
        ("cell means", 0, 1),
        ("cell means, 3% missing", 0.03, 1),
        ("10 trials, 10% missing", 0.1, 10),
    ):
        within = _within(rng, trials).sample(frac=1 - dropped, random_state=0)
        slopes = ["id", *(f"id:{term}" for term in [*others, "a:b:c"][: 7 if trials > 1 else 6])]
        taken = seconds(partial(_one, within, "y", ["a:b:c"], others, slopes))
        yield Row(f"2 × 2 × 2 within with all slopes, 240 participants, {name}", taken, "budget", 3, 1)

    random = ["id", "item", "id:c", "item:c"]
    taken = {n: seconds(partial(_one, _crossed(rng, n), "y", ["c"], [], random), 1) for n in (100, 300, 333, 1000)}
    for few, many in ((100, 300), (333, 1000)):
        work = f"{many:,} participants by {many:,} items, with slopes and 40 trials each"
        yield Row(work, taken[many], f"10 times {few} by {few}", 10 * taken[few], 1)
    yield Row("The same 1,000 by 1,000", taken[1000], "budget", 60, 1)


def _within(rng: np.random.Generator, trials: int) -> pd.DataFrame:
    person, a, b, c, _ = np.indices((240, 2, 2, 2, trials)).reshape(5, -1)
    y = rng.normal(rng.normal(size=240)[person]) + 0.2 * rng.normal(size=(240, 2, 2, 2))[person, a, b, c] + 0.2 * a
    return pd.DataFrame({"id": person, "a": a, "b": b, "c": c}).astype("category").assign(y=y)


def _crossed(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Each participant meets 40 of the items, drawn at random."""
    person, c = np.repeat(np.arange(count), 40), np.tile([-0.5, 0.5], 20 * count)
    item = np.concatenate([rng.choice(count, 40, replace=False) for _ in range(count)])
    of_people, of_items = rng.normal(size=(2, 2, count)) * [[0.6], [0.15]]
    y = rng.normal(of_people[0, person] + of_items[0, item] + c * (0.1 + of_people[1, person] + of_items[1, item]))
    return pd.DataFrame({"id": person, "item": item, "c": c > 0, "y": y})


def _one(data: pd.DataFrame, outcome: str, effect: list[str], nuisance: list[str], random: list[str]) -> None:
    stats.ModelComparison(data, outcome, effect, nuisance, random).weigh(priors.G())
