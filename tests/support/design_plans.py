"""Plans for the tests of design and sensitivity analysis, and tables to run them on."""

import json

import numpy as np

from prereg.analysis.design import DesignSettings, simulate_design
from prereg.plan.text.load import load_plan_text
from prereg.table import Column, Dataset, Table

LEVELS = ("a", "b", "c")
COLUMNS = {name: {"type": "number"} for name in "xyz"} | {
    "hit": {"type": "boolean"},
    "g": {"type": "category", "levels": LEVELS},
}
ONE = {"type": "one_sample", "outcome": "y", "units": "standardized"}
RAW = ONE | {"units": "raw"}
KNOWN_SD = RAW | {"sd_prior": {"family": "point", "value": 1}}
TWO = {"type": "two_groups", "outcome": "y", "group": "g", "levels": ["a", "b"], "units": "standardized"}
WELCH = TWO | {"units": "raw", "variances": "unequal"}
CONTRAST = {
    "type": "contrast",
    "outcome": "y",
    "group": "g",
    "weights": {"a": 1, "b": -0.25, "c": -0.75},
    "units": "standardized",
}
PEARSON = {"type": "correlation", "columns": ["x", "y"]}
KENDALL = PEARSON | {"method": "kendall"}
COIN = {"type": "binomial", "outcome": "hit", "against": 0.5}
RATES = {"type": "two_proportions", "outcome": "hit", "group": "g", "levels": ["a", "b"]}
CAUCHY = {"family": "cauchy", "scale": 0.707}
FLAT = {"family": "beta", "a": 1, "b": 1}


def normal(mean, sd, **cuts):
    return {"family": "normal", "mean": mean, "sd": sd, **cuts}


def point(value):
    return {"family": "point", "value": value}


def fixed(n, **keys):
    return {"design": "fixed", "n": n, **keys}


def sequential(min_n, max_n, every=1, **keys):
    return {"design": "sequential", "min_n": min_n, "max_n": max_n, "every": every, **keys}


def hypothesis(test=ONE, h1=CAUCHY, id="H1", **keys):
    return {"id": id, "test": test, "h1": h1, **keys}


def plan_text(*hypotheses, stopping=None, threshold=3, **keys):
    plan = {"format": 1, "title": "A study", "data": {"columns": COLUMNS}, "hypotheses": hypotheses}
    rule = {"evidence": {"h1": threshold, "h0": threshold}, "stopping": stopping or {"design": "open"}}
    return json.dumps(plan | rule | keys)


def plan_of(*hypotheses, **keys):
    return load_plan_text(plan_text(*hypotheses, **keys)).plan


def scenario(plan, effect, **settings):
    return simulate_design(plan, DesignSettings(effects=[effect], **settings), workers=1).scenarios[0]


def dataset(**values):
    rows = np.arange(len(next(iter(values.values()))))
    kinds = {"hit": ("boolean", ()), "g": ("category", LEVELS)}
    columns = {}
    for name in COLUMNS:
        kind, levels = kinds.get(name, ("number", ()))
        columns[name] = Column(kind, np.array(values.get(name, 0 * rows), dtype=float), levels)
    return Dataset(Table(columns, rows, rows))


def with_t(t, n, sd=1.0):
    """One sample whose t statistic is exactly this."""
    y = np.random.default_rng(n).normal(size=n)
    return dataset(y=sd * ((y - y.mean()) / y.std(ddof=1) + t / np.sqrt(n)))
