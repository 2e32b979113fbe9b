"""Linear models against R's BayesFactor at its default precision, and their growth with the number of trials."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import model_cases as cases
from benchmarks.harness import Row, seconds
from prereg import priors, stats

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
DEFAULT_ITERATIONS = 10_000
PEER = "BayesFactor"


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(7)
    if SHARED.is_dir():
        puzzles = pd.read_csv(SHARED / "puzzles.csv", dtype={"ID": str})
        yield Row(
            "The four models of the puzzles data",
            seconds(lambda: _all(puzzles, "RT", ["shape", "color", "shape:color"], ["ID"]), 10),
            PEER,
            _in_r(puzzles, 'anovaBF(RT ~ shape * color + ID, d, whichRandom = "ID")', 5),
            10,
        )

    names = [f"x{k}" for k in range(6)]
    predictors = pd.DataFrame(rng.normal(size=(200, 6)) + rng.normal(size=(200, 1)), columns=names)
    regression = predictors.assign(y=predictors @ rng.normal(0, 0.2, 6) + rng.normal(size=200))
    yield Row(
        "All 63 subsets of six predictors",
        seconds(lambda: _all(regression, "y", names, []), 10),
        PEER,
        _in_r(regression, "regressionBF(y ~ ., d)", 3),
        10,
    )

    mixed, others = _mixed(rng, 200, 1), ["a", "b", "c", "a:b", "a:c", "b:c"]
    yield Row(
        "The three-way interaction of a 2 × 2 × 3 mixed design, 200 participants",
        seconds(lambda: _one(mixed, "y", ["a:b:c"], others, ["id"])),
        PEER,
        _in_r(mixed, " / ".join(cases.lm_bf("y", [*others, "id", *more], ["id"]) for more in (["a:b:c"], [])), 1),
        10,
    )

    if SHARED.is_dir():
        words = pd.read_csv(SHARED / "fhch2010.csv")[["log_rt", "task", "stimulus", "id", "item"]]
        model = (words, "log_rt", ["task:stimulus"], ["task", "stimulus"], ["id", "item"])
        yield Row(
            "Participants crossed with items, 13,222 trials",
            seconds(lambda: _one(*model)),
            f"{PEER}, scaled up from fewer iterations",
            _scaled_up(*model, 80),
            10,
        )

    few, many = (
        seconds(
            partial(
                _one, _mixed(rng, 60, trials).sample(frac=0.9, random_state=0), "y", ["b"], ["a", "c"], ["id", "id:b"]
            )
        )
        for trials in (300, 3000)
    )
    yield Row("A million trials, with random slopes", many, "12 times a tenth of them", 12 * few, 1)


def _one(data: pd.DataFrame, outcome: str, effect: list[str], nuisance: list[str], random: list[str]) -> None:
    stats.ModelComparison(data, outcome, effect, nuisance, random).weigh(priors.G())


def _all(data: pd.DataFrame, outcome: str, effect: list[str], random: list[str]) -> None:
    stats.ModelComparison(data, outcome, effect, random=random).submodels(priors.G())


def _mixed(rng: np.random.Generator, people: int, trials: int) -> pd.DataFrame:
    person, b, c, _ = np.indices((people, 2, 3, trials)).reshape(4, -1)
    y = rng.normal(size=people)[person] + 0.3 * b * rng.normal(1, 1, people)[person] + rng.normal(0.1 * c)
    return pd.DataFrame({"id": person, "a": person % 2, "b": b, "c": c}).astype("category").assign(y=y)


def _in_r(data: pd.DataFrame, call: str, repeats: int) -> float:
    return cases.ask_r_about(data, f'cat(min(replicate({repeats}, system.time({call})[["elapsed"]])))')[0]


def _scaled_up(
    data: pd.DataFrame, outcome: str, effect: list[str], nuisance: list[str], random: list[str], iterations: int
) -> float:
    """The sampler alone, for both models. Its search for a proposal is left out, in its favour."""
    total = 0.0
    for terms in (nuisance + random + effect, nuisance + random):
        fit = cases.lm_bf(outcome, terms, random, 'method = "simple", iterations = %d')
        setting_up, sampling = (_in_r(data, fit % count, 1) for count in (2, 2 + iterations))
        total += setting_up + (sampling - setting_up) * DEFAULT_ITERATIONS / iterations
    return total
