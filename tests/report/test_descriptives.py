import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prereg.analysis.descriptives import describe
from prereg.analysis.reliability import reliability
from prereg.errors import InputError
from prereg.plan.diff import diff_plans
from prereg.plan.text.load import load_plan_text
from prereg.record.write.run import run
from prereg.report.documents.stage2 import stage2_report
from support.reports import HOSTILE, Conducted, Page, mean_of, plan_of, scores

NUMBER = {"type": "number"}
COLUMNS = {
    "rt": NUMBER,
    "age": NUMBER,
    "load": {"type": "category", "levels": ["low", "high"]},
    "arm": {"type": "category", "levels": ["nap", "rest"]},
}
STEPS = [
    {"do": "exclude_rows", "when": "rt > 700"},
    {"do": "summarize", "columns": {"x": "mean(log(rt))", "years": "mean(age)"}},
    {"do": "exclude_participants", "when": "years > 37"},
]


def trials():
    random = np.random.default_rng(2)
    person = np.repeat(np.arange(24), 10)
    load = np.tile(["low", "high"], 120)
    rt = 500 + random.normal(0, 60, 24)[person] + 30 * (load == "high") + random.normal(0, 50, 240)
    arm = np.where(person % 2, "nap", "rest")
    return pd.DataFrame({"id": [f"P{n}" for n in person], "rt": rt, "age": 18 + person, "load": load, "arm": arm})


def described(folder, frame, plan):
    study = Conducted(folder, plan)
    frame.to_csv(study.data, index=False)
    return describe(run(study.path, [study.data], dry_run=True).examination)


def test_columns_that_a_summary_dropped_are_described_for_those_who_remain(tmp_path):
    asked = {
        "demographics": {"columns": ["age", "arm"], "by": "arm"},
        "figures": [{"title": "Times", "columns": ["rt"], "by": ["load", "arm"]}],
    }
    found = described(tmp_path, frame := trials(), plan_of([mean_of("H1")], columns=COLUMNS, steps=STEPS, **asked))
    kept = frame[(frame.rt <= 700) & (frame.age <= 37)]
    ages = kept.groupby(["arm", "id"]).age.first()
    everyone, napped, _, arms, *_ = found.demographics
    assert (everyone.n, everyone.numbers.mean, everyone.numbers.sd) == pytest.approx((20, ages.mean(), ages.std()))
    assert (napped.group, napped.numbers.mean) == ("nap", ages["nap"].mean())
    assert arms.counts == {"nap": 10, "rest": 10}
    for cell in found.figures[0].cells:
        load, arm = cell.levels
        wide = kept[kept.arm == arm].pivot_table("rt", "id", "load")
        assert (cell.mean, cell.sd) == pytest.approx((wide[load].mean(), wide[load].std()))
        assert cell.margin == pytest.approx(stats.t.ppf(0.975, 9) * wide[load].sem())
        # With two conditions, the Cousineau-Morey interval is that of their difference, over the root of 2.
        assert cell.within_margin == pytest.approx(stats.t.ppf(0.975, 9) * (wide.high - wide.low).sem() / 2**0.5)


def test_alpha_and_omega_are_those_of_r():
    i = np.arange(1, 41)
    answers = np.column_stack([(i % 7) * (0.4 + j / 5) + (i * (j * 2 + 3) % (j + 8)) / 2 for j in range(1, 5)])
    found = reliability("s", np.vstack([answers, [1, np.nan, 2, 3]]))
    # From cov, qf and factanal.
    assert (found.n, found.alpha, *found.interval, found.omega) == pytest.approx(
        (40, 0.80578, 0.68468, 0.88820, 0.83757), abs=1e-4
    )


@pytest.mark.parametrize("answers", [np.ones((9, 3)), np.eye(3)[:2], np.empty((0, 3))])
def test_a_scale_with_too_little_to_go_on_has_no_reliability(answers):
    assert reliability("s", answers).alpha is None


def test_a_score_steps_reversed_items_are_turned_round(tmp_path):
    frame = pd.DataFrame({"id": list("abcde"), "q1": [1, 2, 3, 4, 5], "q2": [5, 4, 3, 2, 1]})
    score = {"do": "score", "name": "x", "items": ["q1", "q2"], "reverse": ["q2"], "range": [1, 5], "method": "mean"}
    plan = plan_of([mean_of("H1")], columns={"q1": NUMBER, "q2": NUMBER}, steps=[score], reliability=[{"scale": "x"}])
    assert described(tmp_path, frame, plan).reliability[0].alpha == pytest.approx(1)


def test_a_questionnaire_counts_once_however_many_rows_it_is_copied_to(tmp_path):
    once = pd.DataFrame({"id": list("abcde"), "x": [1, 2, 3, 4, 5], "q": [2, 1, 3, 5, 3]})
    copied = once.loc[[0, 0, 0, 1, 2, 2, 3, 4]]
    steps = [{"do": "summarize", "columns": {"x": "mean(x)"}}]
    plan = plan_of(
        [mean_of("H1")],
        columns={"x": NUMBER, "q": NUMBER},
        steps=steps,
        reliability=[{"scale": "s", "items": ["x", "q"]}],
    )
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    found = described(tmp_path / "a", copied, plan).reliability[0]
    assert (found.n, found.alpha) == (
        5,
        pytest.approx(2 * (1 - (once.x.var() + once.q.var()) / (once.x + once.q).var())),
    )
    repeated = described(tmp_path / "b", copied.assign(q=[1, 2, 3, 1, 3, 4, 5, 3]), plan).reliability[0]
    assert (repeated.n, repeated.interval, found.interval is None) == (8, None, False)


def loaded(**more):
    return load_plan_text(json.dumps(plan_of([mean_of("H1")], columns=COLUMNS, steps=STEPS, **more))).plan


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"labels": {"rtt": "Time"}}, "no column rtt. Did you mean rt"),
        ({"labels": {"arm": {"levels": {"naps": "Nap"}}}}, "no level naps"),
        ({"labels": {"arm": {"lable": "Arm"}}}, "Did you mean label"),
        ({"demographics": {"columns": ["id"]}}, "identifies participants"),
        ({"descriptives": [{"title": "T", "columns": ["x"], "by": ["load"]}]}, "no column load at this point"),
        ({"figures": [{"title": "T", "columns": ["arm"]}]}, "arm is a category column"),
        ({"figures": [{"title": "T", "columns": ["rt", "age"], "factors": {"a": ["b"]}}]}, "a level for each"),
        ({"reliability": [{"scale": "x"}]}, "No common step scores x"),
    ],
)
def test_a_slip_is_named(keys, said):
    with pytest.raises(InputError, match=said):
        loaded(**keys)


def test_a_new_label_is_a_change_of_wording():
    changes = diff_plans(loaded(labels={"rt": "Time"}), loaded(labels={"rt": {"label": "Time (ms)"}, "x": "Log time"}))
    assert {change.kind for change in changes} == {"wording"}


@pytest.mark.parametrize("rows", [slice(1), slice(10), slice(0, 30, 7), slice(200, 240)])
def test_a_report_is_written_however_little_there_is_to_describe(tmp_path, rows):
    means = [{"title": HOSTILE, "columns": ["rt"]}, {"title": "T", "columns": ["rt", "age"], "by": ["arm", "load"]}]
    asked = {"demographics": {"columns": ["age", "load"], "by": "arm"}, "descriptives": means, "figures": means}
    asked |= {"reliability": [{"scale": "s", "items": ["rt", "age"]}], "labels": {"rt": HOSTILE, "x": "w" * 200}}
    study = Conducted(tmp_path, plan_of([mean_of("H1")], {"design": "fixed", "n": 50}, COLUMNS, steps=STEPS, **asked))
    trials()[rows].to_csv(study.data, index=False)
    files = stage2_report(run(study.path, [study.data], dry_run=True), ["html", "md", "values", "json"]).files
    assert not re.search(r"\b(nan|None)\b", Page(files["report.html"]).words + files["values.yml"].decode())
    assert b"<script>" not in files["report.html"] + files["results.md"]


def test_steps_that_hypotheses_share_are_listed_once(tmp_path):
    own = [{"do": "exclude_rows", "when": "x > 2", "reason": "Off the scale"}]
    study = Conducted(tmp_path, plan_of([mean_of("H1", steps=own), mean_of("H2", steps=own), mean_of("H3")]))
    words = stage2_report(study.run(scores(30), dry_run=True), ["txt"]).files["report.txt"].decode()
    assert words.count("Off the scale") == 1 and "For H1 and H2 alone" in words
