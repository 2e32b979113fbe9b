"""Small simulated studies, conducted through the record as a user would."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from prereg.record.state import open_snapshot
from prereg.record.write.declare import explain, finish
from prereg.record.write.lock import amend, lock
from prereg.record.write.run import run

HOSTILE = '<script>x()</script> "; } $\\frac{a$ {{ 7*7 }} </style> &amp; <img src=file:///no/such.png>'
CAUCHY = {"family": "cauchy", "scale": 0.707}


def mean_of(name, outcome="x", **more):
    test = {"type": "one_sample", "outcome": outcome, "units": "standardized"}
    return {"id": name, "test": test, "h1": CAUCHY, **more}


def plan_of(hypotheses, stopping=None, columns=None, **more):
    columns = {"id": {"type": "text"}, **(columns or {"x": {"type": "number"}})}
    return {
        "format": 1,
        "title": "A simulated study",
        "data": {"participant": "id", "columns": columns},
        "hypotheses": hypotheses,
        "evidence": {"h1": 10, "h0": 10},
        "stopping": stopping or {"design": "open"},
        **more,
    }


def scores(n, mean=0.6):
    return {"x": np.random.default_rng(3).normal(mean, 1, n).round(3)}


class Conducted:
    def __init__(self, folder, plan):
        self.path, self.data = folder / "plan.yaml", folder / "data.csv"
        self.write(plan)

    def write(self, plan):
        self.path.write_text(json.dumps(plan, ensure_ascii=False), "utf-8")

    def run(self, columns, **options):
        frame = pd.DataFrame(columns)
        frame.assign(id=[f"P{place}" for place in range(len(frame))]).to_csv(self.data, index=False)
        return run(self.path, [self.data], accept_changes=True, **options)


def locked(folder, plan):
    study = Conducted(folder, plan)
    lock(study.path)
    return study


def extreme(folder):
    """Hostile and non-Latin text, three participants, 10^400 and infinite evidence, and three forms of picture."""
    random, n = np.random.default_rng(5), 2000
    groups = ["実験群 <b>", "مجموعة $x$"]
    data = {
        "x": random.normal(1.3, 1, n).round(3),
        "few": [73, 67, 79] + [None] * (n - 3),
        "one": [5] + [None] * (n - 1),
        "group": groups * (n // 2),
        "white": [False] + [True] * (n - 1),
    }
    data["y"] = (data["x"] * 0.02 + random.normal(size=n)).round(3)
    columns = {name: {"type": "number"} for name in ("x", "y", "few", "one")}
    columns |= {"group": {"type": "category", "levels": groups}, "white": {"type": "boolean"}}
    between = {"type": "two_groups", "outcome": "y", "group": "group", "levels": groups, "units": "standardized"}
    hypotheses = [
        mean_of("huge", claim=HOSTILE, direction="greater", prior_odds=0.01),
        {
            "id": "three",
            "claim": "Средний балл ниже семидесяти. " * 9,
            "aim": "estimate",
            "test": {"type": "one_sample", "outcome": "few", "units": "raw"},
            "h1": {"family": "normal", "mean": 75, "sd": 12},
            "probabilities": [{"upper": 70}],
        },
        {
            "id": "law",
            "claim": "すべての白鳥が白いわけではない。",
            "test": {"type": "binomial", "outcome": "white", "against": 1},
            "h1": {"family": "beta", "a": 1, "b": 1},
        },
        {"id": "a/../b", "test": between, "h1": {"family": "normal", "mean": 0.3, "sd": 0.1}, "role": "check"},
        {
            "id": "link",
            "test": {"type": "correlation", "columns": ["x", "y"]},
            "h1": {"family": "beta", "a": 1, "b": 1},
            "requires": ["a/../b"],
            "interpretation": dict.fromkeys(("h1", "h0", "inconclusive"), "Never to be shown."),
        },
        mean_of("lone", "one", role="exploratory"),
    ]
    plan = plan_of(
        hypotheses, columns=columns, title=HOSTILE + " 睡眠と記憶 " + "Donaudampfschiff" * 8, authors=[HOSTILE]
    )
    return locked(folder, plan).run(data)


def wayward(folder):
    """Data from before the lock, an amendment, changed data, an early stop and an edit."""
    columns = {"x": {"type": "number"}, "at": {"type": "datetime"}}
    plan = plan_of([mean_of("H1", direction="greater"), mean_of("H2")], {"design": "fixed", "n": 60}, columns)
    plan["data"]["collected_at"] = "at"
    data = scores(40) | {"at": ["2001-01-01 10:00"] * 2 + ["2090-01-01 10:00"] * 38}
    study = locked(folder, plan)
    first = study.run(data).state.deviations[0]
    explain(study.path, first.id, "The clock of one computer was wrong.", "unforeseen_event")
    plan["hypotheses"] = [mean_of("H1", direction="greater", h1={"family": "cauchy", "scale": 3}), mean_of("H3")]
    study.write(plan)
    amend(study.path, "A reviewer asked for a wider prior.", "reviewer_request")
    data["x"][4] = 0.125
    study.run(data)
    finish(study.path)
    plan["hypotheses"][0]["direction"] = "less"
    study.write(plan)
    study.run(data)
    return open_snapshot(study.path)


class Page(HTMLParser):
    """A page's words, and its tags with their attributes."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._words = [], []
        self.feed(html.decode())
        self.words = "".join(self._words).replace("\u00a0", " ")

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._words.append({"sup": "^", "td": " ", "dd": " "}.get(tag, ""))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)
