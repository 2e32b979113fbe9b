"""What the record keeps of other rules than a plain Bayes factor, and of results that hang on an accident."""

import math
import random
import shutil
from pathlib import Path

import pytest
from scipy import stats

from prereg.record.state import open_snapshot
from prereg.record.verify.checks import verify_files
from prereg.record.write.run import run
from support.labs import HYPOTHESIS, Lab, failed_checks, fixed, people, rechained

BY_P = {
    "hypotheses": [{"id": "H1", "test": HYPOTHESIS["test"], "decide": {"by": "p", "alpha": 0.05}}],
    "evidence": None,
}


def first_outcome(entries):
    return entries[1]["results"]["outcomes"][0]


def test_a_p_value_is_recorded_checked_and_erased(tmp_path):
    lab, rows = Lab(tmp_path, BY_P, fixed(12)), people(12)
    p = lab.run(rows).timeline[-1].outcomes[0].p
    assert p == pytest.approx(stats.ttest_1samp([row["score"] for row in rows], 0).pvalue)
    assert lab.verdict() == "verified"
    forged = rechained(lab.files(), lambda entries: first_outcome(entries).update(p=p * 1.001))
    assert "p = " in failed_checks(verify_files(forged))["results"]
    (effect,) = lab.erase("P001").deviation.effects
    assert effect.as_registered.p is None and effect.as_done.p and str(p).encode() not in b"".join(lab.files().values())


def test_the_branch_taken_is_recorded_and_checked(tmp_path):
    instead = [{"when": "count(score) > 9", "direction": "greater"}]
    lab = Lab(tmp_path, {"hypotheses.0.instead": instead})
    assert [lab.run(people(count)).timeline[-1].outcomes[0].branch for count in (6, 12)] == [0, 1]
    assert lab.verdict() == "incomplete"
    assert (
        verify_files(rechained(lab.files(), lambda entries: first_outcome(entries).update(branch=1))).verdict
        == "failed"
    )


@pytest.mark.parametrize(("short_by", "verdict"), [(1e-6, "verified"), (1e-4, "failed")])
def test_a_stop_within_the_error_of_a_threshold_stands(tmp_path, short_by, verdict):
    rows = [row | {"score": row["score"] + 3} for row in people(4)]
    log_bf10 = Lab(tmp_path / "pilot").run(rows).hypotheses[0].log_bf10
    lab = Lab(tmp_path / "lab", {"evidence.h1": math.exp(log_bf10 + short_by)})
    assert not lab.run(rows).ended

    def on_another_machine(entries):
        entries[1]["results"]["decision"] = "stop"
        first_outcome(entries).update(evidence="h1", log_bf10=log_bf10 + short_by)

    found = verify_files(rechained(lab.files(), on_another_machine))
    assert found.verdict == verdict
    assert any("threshold" in line for line in found.not_proven) == (verdict == "verified")


@pytest.mark.parametrize(("times", "is_accident"), [(None, True), ("2099-01-01", True), ("2099-01-01 10:{:02}", False)])
def test_a_stop_that_the_order_of_the_files_decided_says_how_other_orders_end(tmp_path, times, is_accident):
    dated = {"data.columns.day": {"type": "datetime"}, "data.collected_at": "day"} if times else {}
    rows = [
        row | {"score": 2 + random.Random(at).random() if at < 4 else row["score"]} for at, row in enumerate(people(20))
    ]
    rows = [row | {"day": (times or "").format(at)} for at, row in enumerate(rows)]
    state = Lab(tmp_path, dated, {"evidence": {"h1": 10, "h0": 2}}).run(rows)
    assert (state.hypotheses[0].n, state.other_orders is not None) == (4, is_accident)
    assert not is_accident or state.other_orders.agree < 0.5


def test_a_stored_plan_keeps_its_order_and_gets_the_order_of_its_times_beside_it(tmp_path):
    stored = Path(__file__).parents[1] / "frozen" / "format-1" / "order-as-supplied" / "plan.yaml"
    snapshot = open_snapshot(stored)
    snapshot.examination.arrived.to_frame().to_csv(tmp_path / "data.csv", index=False)
    shutil.copy(stored, tmp_path)
    (today,) = run(tmp_path / "plan.yaml", [tmp_path / "data.csv"], dry_run=True).state.hypotheses
    (registered,) = snapshot.state.hypotheses
    assert registered.evidence == "h1" != today.evidence
    assert [(one.kind, one.log_bf10) for one in registered.beside] == [("corrected_default", today.log_bf10)]
