"""Preparation steps on a million trials, against the same work written by hand in pandas."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from benchmarks.harness import Row, seconds
from prereg.steps import Context, Step, apply_step
from prereg.table import Column, Table

BY = ["id", "condition"]


def trials(people: int, each: int) -> Table:
    random = np.random.default_rng(1)
    person = np.arange(people).repeat(each)
    columns = {
        "id": Column("text", person.astype(float), tuple(f"P{number}" for number in range(people))),
        "condition": Column("category", random.integers(0, 3, len(person)).astype(float), ("a", "b", "c")),
        "rt": Column("number", random.lognormal(6.3, 0.4, len(person))),
        "correct": Column("boolean", (random.random(len(person)) < random.uniform(0.8, 1, people)[person]) * 1.0),
    }
    return Table(columns, person, np.arange(len(person)), "id")


def trim_sd(frame: pd.DataFrame) -> object:
    groups = frame.groupby(BY, observed=True).rt
    return frame[(frame.rt - groups.transform("mean")).abs() <= 2.5 * groups.transform("std")]


def trim_mad(frame: pd.DataFrame) -> object:
    distance = (frame.rt - frame.groupby(BY, observed=True).rt.transform("median")).abs()
    mad = distance.groupby([frame.id, frame.condition], observed=True).transform("median")
    return frame[distance <= 2.5 * 1.4826 * mad]


def trim_iqr(frame: pd.DataFrame) -> object:
    groups = frame.groupby(BY, observed=True).rt
    low, high = groups.transform("quantile", 0.25), groups.transform("quantile", 0.75)
    return frame[frame.rt.between(low - 2.5 * (high - low), high + 2.5 * (high - low))]


def slope(rows: pd.DataFrame) -> object:
    return np.linalg.lstsq(np.column_stack([np.ones(len(rows)), rows.correct]), rows.rt)[0][1]


TRIM = {"do": "outliers", "column": "rt", "cutoff": 2.5, "by": BY}
WORK: dict[str, tuple[dict[str, object], Callable[[pd.DataFrame], object]]] = {
    "filter rows": (
        {"do": "keep_rows", "when": "correct and 200 < rt < 2000"},
        lambda frame: frame[frame.correct & (frame.rt > 200) & (frame.rt < 2000)],
    ),
    "exclude participants": (
        {"do": "exclude_participants", "when": "mean(correct) < 0.85"},
        lambda frame: frame[frame.groupby("id", observed=True).correct.transform("mean") >= 0.85],
    ),
    "trim by SD": ({**TRIM, "method": "sd"}, trim_sd),
    "trim by MAD": ({**TRIM, "method": "mad"}, trim_mad),
    "trim by IQR": ({**TRIM, "method": "iqr"}, trim_iqr),
    "cell means": (
        {"do": "summarize", "by": ["condition"], "columns": {"rt": "mean(rt)"}},
        lambda frame: frame.groupby(BY, observed=True).rt.mean(),
    ),
    "cell medians": (
        {"do": "summarize", "by": ["condition"], "columns": {"rt": "median(rt)"}},
        lambda frame: frame.groupby(BY, observed=True).rt.median(),
    ),
    "each participant's regression": (
        {"do": "coefficients", "outcome": "rt", "predictors": ["correct"], "columns": {"slope": "correct"}},
        lambda frame: frame.groupby("id", observed=True)[["correct", "rt"]].apply(slope),
    ),
    "a number out of text": (
        {"do": "derive", "columns": {"number": "number(substring(id, 2, 4))"}},
        lambda frame: frame.id.str.slice(1, 5).astype(float),
    ),
    "previous trial": (
        {"do": "derive", "by": ["id"], "columns": {"before": "lag(rt)"}},
        lambda frame: frame.assign(before=frame.groupby("id", observed=True).rt.shift()),
    ),
}


def measure() -> Iterator[Row]:
    table = trials(1000, 1000)
    frame = table.to_frame().astype({"correct": bool})
    for name, (keys, by_hand) in WORK.items():
        step = TypeAdapter(Step).validate_python(keys)
        ours = seconds(partial(apply_step, step, table, Context()), 5)
        yield Row(f"A million trials: {name}", ours, "pandas", seconds(partial(by_hand, frame), 5), 2)
