"""Small plans and tables, made in memory."""

import numpy as np

from prereg.plan.model import Plan
from prereg.table import Column, Dataset, Table

CAUCHY = {"family": "cauchy", "scale": 0.707}
TWO_GROUPS = {"type": "two_groups", "outcome": "y", "group": "g", "levels": ["a", "b"], "units": "standardized"}
ONE_SAMPLE = {"type": "one_sample", "outcome": "y", "units": "standardized"}


def plan(*hypotheses, stopping=None, steps=(), threshold=10, **more):
    columns = {name: {"type": "number"} for name in "xyz"}
    columns |= {"id": {"type": "text"}, "won": {"type": "boolean"}, "lab": {"type": "text"}}
    columns["g"] = {"type": "category", "levels": ["a", "b", "c"]}
    return Plan.model_validate(
        {
            "format": 1,
            "title": "A study",
            "data": {"participant": "id", "columns": columns},
            "steps": list(steps),
            "hypotheses": [{"id": f"H{n}", "h1": CAUCHY, **each} for n, each in enumerate(hypotheses, start=1)],
            "evidence": {"h1": threshold, "h0": threshold},
            "stopping": stopping or {"design": "open"},
            **more,
        }
    )


def dataset(person=None, **given):
    """`g` and `lab` are given as positions in their levels."""
    rows = len(next(iter(given.values())))
    person = np.arange(rows) if person is None else np.asarray(person)
    kinds = {"g": ("category", ("a", "b", "c")), "lab": ("text", ("east", "north", "west")), "won": ("boolean", ())}
    columns = {"id": Column("text", person.astype(float), tuple(f"P{n}" for n in range(rows)))}
    for name, values in given.items():
        kind, levels = kinds.get(name, ("number", ()))
        columns[name] = Column(kind, np.asarray(values, dtype=float), levels)
    return Dataset(Table(columns, person, np.arange(rows), "id"))
