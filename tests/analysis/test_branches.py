"""Branches, conditions, stages and tests for each lab. A branch is checked against a plain plan that does the same."""

import numpy as np
import pytest
from scipy import stats

from prereg.analysis import analyse, examine
from prereg.analysis.other_orders import other_orders
from prereg.plan.describe.collection import describe_stopping
from support.studies import ONE_SAMPLE, TWO_GROUPS, dataset, plan

RNG = np.random.default_rng(4)
NOISE = RNG.normal(size=120)
OF_X, OF_Z = ONE_SAMPLE | {"outcome": "x"}, ONE_SAMPLE | {"outcome": "z"}
LOOKS = {"design": "sequential", "min_n": 20, "max_n": 120, "every": 20}
NEVER = 1e14


def results(study, **columns):
    return analyse(study, dataset(**columns)).hypotheses


def plain(test, **columns):
    return results(plan({"test": test}), **columns)[0].log_bf10


def test_the_first_branch_that_holds_is_taken_and_the_others_stand_beside_it():
    instead = [
        {"when": "mean(y) > 9", "test": OF_Z},
        {"when": "sd(y) > 0", "test": OF_X},
        {"when": "true", "steps": []},
    ]
    columns = {"y": NOISE, "x": NOISE + 1, "z": NOISE + 0.1}
    (found,) = results(plan({"test": ONE_SAMPLE, "instead": instead}), **columns)
    assert (found.branch, found.log_bf10, found.evidence) == (2, plain(OF_X, **columns), "h1")
    assert f"sd(y) = {NOISE.std(ddof=1):.4g}" in found.branch_reason
    others = {other.branch: other.log_bf10 for other in found.beside}
    assert others == {0: plain(ONE_SAMPLE, **columns), 1: plain(OF_Z, **columns), 3: plain(ONE_SAMPLE, **columns)}
    assert not found.contested


def test_the_branch_is_chosen_anew_at_each_look():
    y = np.where(np.arange(120) == 50, 30, NOISE)
    hypothesis = {"test": ONE_SAMPLE, "instead": [{"when": "skewness(y) > 2", "test": OF_X}]}
    (found,) = results(plan(hypothesis, stopping=LOOKS, threshold=NEVER), y=y, x=NOISE)
    assert [look.branch for look in found.looks] == [int(stats.skew(y[:n]) > 2) for n in range(20, 121, 20)]
    assert {look.branch for look in found.looks} == {0, 1}
    for look in found.looks:
        assert look.log_bf10 == pytest.approx(plain(ONE_SAMPLE, y=(NOISE if look.branch else y)[: look.n]))


def test_steps_run_only_where_their_branch_is_taken():
    logged = {"when": "min(y) > 0", "steps": [{"do": "derive", "columns": {"y": "log(y)"}}]}
    y = np.where(np.arange(120) == 50, -1, np.exp(NOISE))
    (found,) = results(plan({"test": ONE_SAMPLE, "instead": [logged]}, stopping=LOOKS, threshold=NEVER), y=y)
    assert [look.branch for look in found.looks] == [1, 1, 0, 0, 0, 0]
    assert [(other.branch, other.log_bf10, other.differs) for other in found.beside] == [(1, None, False)]
    assert "No branch was taken" in found.branch_reason


@pytest.mark.parametrize(("y", "x", "branch"), [(NOISE, NOISE, 0), (NOISE * 0, NOISE, 1), (NOISE * 0, NOISE * 0, 2)])
def test_an_analysis_that_cannot_be_computed_falls_back_in_order(y, x, branch):
    instead = [{"when": "not_computable", "test": test} for test in (OF_X, OF_Z)]
    study = plan({"test": ONE_SAMPLE, "instead": instead}, stopping={"design": "fixed", "n": 120})
    (found,) = results(study, y=y, x=x, z=NOISE)
    assert (found.branch, found.looks[0].branch, found.status) == (branch, branch, "tested")
    assert found.log_bf10 == plain(ONE_SAMPLE, y=NOISE)


def test_a_missing_value_makes_neither_a_condition_nor_its_negation_hold():
    instead = [{"when": 'not (mean(x) > 0 and evidence("H2") == "h1")', "test": OF_Z}]
    study = plan({"test": ONE_SAMPLE, "instead": instead}, {"test": OF_Z})
    assert results(study, y=NOISE, x=NOISE * np.nan, z=NOISE + 1)[0].branch == 0
    assert results(study, y=NOISE, x=NOISE * np.nan, z=NOISE)[0].branch == 1


def test_each_universe_takes_its_own_branch():
    step = {"do": "keep_rows", "when": "y < 10", "alternatives": ["skip"]}
    instead = [{"when": 'evidence("H1") != "h1" and max(y) > 10', "test": OF_X}]
    columns = {"y": np.append(NOISE[1:] + 0.5, 300), "x": NOISE}
    found = results(plan({"test": ONE_SAMPLE}, {"test": ONE_SAMPLE, "instead": instead}, steps=[step]), **columns)[1]
    universes = [(each.branch, each.n, each.log_bf10) for each in found.multiverse.universes]
    assert universes == [(0, 119, pytest.approx(found.log_bf10)), (1, 120, pytest.approx(plain(OF_X, **columns)))]


@pytest.mark.parametrize(("shift", "status", "evidence"), [(1, "tested", "h1"), (0, "untested", "inconclusive")])
def test_only_if(shift, status, evidence):
    study = plan({"test": ONE_SAMPLE}, {"test": OF_X, "only_if": 'evidence("H1") == "h1"'}, stopping=LOOKS, threshold=3)
    found = analyse(study, dataset(y=NOISE - NOISE[:20].mean() + shift, x=NOISE + 2))
    assert (found.hypotheses[1].status, found.hypotheses[1].evidence) == (status, evidence)
    assert found.progress.looks == (20,), "a hypothesis that is ruled out does not hold up the stop"


def test_a_stage_can_stop_the_study_only_once_the_one_before_has_been_settled():
    y = np.tile([1.0, -1], 60) + np.where((np.arange(120) >= 20) & (np.arange(120) < 40), 1.6, 0)
    x = np.tile([1.0, -1], 60) + np.where(np.arange(120) >= 100, 4, 0.2)
    stopping = LOOKS | {"monitor": ["H2"]}
    study = plan({"test": ONE_SAMPLE}, {"test": OF_X, "after": ["H1"]}, stopping=stopping, threshold=20)
    first, second = results(study, y=y, x=x + 5)
    assert [look.evidence for look in first.looks] == [look.evidence for look in second.looks] == ["inconclusive", "h1"]
    assert results(study, y=y[:25] * 0 + y[:25], x=x[:25] + 5)[1].status == "untested"
    first, second = results(study, y=y, x=x)
    assert (first.evidence, second.evidence, second.n) == ("inconclusive", "h1", 120), "a settled stage stays open"


def test_a_test_for_each_lab_has_no_pooled_result():
    lab, y = np.arange(120) % 2, NOISE + (np.arange(120) % 2)
    by_p = {"test": ONE_SAMPLE, "per_split": True, "decide": {"by": "p", "alpha": 0.01}}
    (found,) = results(plan(by_p, split_by="lab", stopping={"design": "fixed", "n": 120}), y=y, lab=lab)
    assert (found.status, found.n, found.evidence) == ("per_split", 120, "inconclusive")
    assert (found.log_bf10, found.decided.p, found.observed, found.looks[0].log_bf10) == (None,) * 4
    assert [split.decided.p for split in found.splits] == pytest.approx(stats.ttest_1samp(y.reshape(-1, 2), 0).pvalue)
    assert [split.evidence for split in found.splits] == list(found.split_evidence) == ["inconclusive", "h1"]


@pytest.mark.parametrize("count", ["participants", "per_group"])
@pytest.mark.parametrize(
    ("keys", "decision"), [({"counted": "after_steps"}, "stop"), ({"monitor": ["H1"]}, "continue")]
)
def test_a_fixed_design_counts_someone_who_lacks_an_outcome(count, keys, decision):
    stopping = {"design": "fixed", "n": 120 if count == "participants" else 60, "count": count, **keys}
    data = dataset(y=np.append(np.nan, NOISE[1:]), g=np.arange(120) % 2)
    found = analyse(plan({"test": TWO_GROUPS}, stopping=stopping), data)
    assert (found.progress.decision, found.hypotheses[0].n) == (decision, 119)


def test_a_subgroup_that_holds_up_the_looks_is_named():
    of_few = {"test": ONE_SAMPLE, "steps": [{"do": "keep_rows", "when": "x > 0"}]}
    study = plan({"test": ONE_SAMPLE}, of_few, stopping=LOOKS)
    progress = analyse(study, dataset(y=NOISE[:60], x=1.0 * (np.arange(60) < 15))).progress
    assert (progress.count, progress.counted_in) == (15, ("H2",))
    assert "the smallest of the samples of H1 and H2" in describe_stopping(study)
    assert not analyse(study, dataset(y=NOISE[:15], x=np.ones(15))).progress.counted_in


def test_other_orders_agree_as_often_as_a_random_half_would():
    y = np.sort(NOISE - NOISE.mean() + 0.26)[::-1]
    study = plan({"test": ONE_SAMPLE, "decide": {"by": "p", "alpha": 0.05}}, stopping={"design": "fixed", "n": 60})
    examination = examine(study, dataset(y=y))
    halves = np.random.default_rng(1).permuted(np.tile(y, (4000, 1)), axis=1)[:, :60]
    expected = (stats.ttest_1samp(halves, 0, axis=1).pvalue <= 0.05).mean()
    assert 0.2 < expected < 0.8
    assert other_orders(examination).agree == pytest.approx(expected, abs=0.15)
    assert other_orders(examination, np.arange(120) // 60) is None
    assert other_orders(examine(study, dataset(y=y[:60]))) is None


@pytest.mark.parametrize("spending", [None, "pocock"])
def test_a_second_stage_may_start_from_nobody(spending):
    def experiment(mean, start, end):
        return np.where((np.arange(120) >= start) & (np.arange(120) < end), np.tile([1.0, -1], 60) + mean, np.nan)

    rule = {"decide": {"by": "p", "alpha": 0.05}} if spending else {}
    stopping = {"design": "sequential", "looks": [20, 40, 60], "spending": spending}
    study = plan({"test": ONE_SAMPLE, **rule}, {"test": OF_X, "after": ["H1"], **rule}, stopping=stopping)
    y, x = experiment(0.54, 0, 40), experiment(2, 36, 120)
    waiting = analyse(study, dataset(y=y[:45], x=x[:45])).progress
    assert (waiting.decision, waiting.count, waiting.next_look) == ("continue", 9, 20)
    found = analyse(study, dataset(y=y, x=x))
    assert (found.progress.looks, found.progress.analysed, found.progress.stopped_by) == ((20, 40, 20), 56, "evidence")
    assert [(each.n, each.evidence) for each in found.hypotheses] == [(40, "h1"), (20, "h1")]


def test_a_singular_model_gives_way_in_every_universe_and_keeps_its_result_beside():
    def model(random):
        return {"type": "coefficient", "formula": f"y ~ x + ({random} | id)", "likelihood": "normal", "term": "x"}

    # Everyone has exactly the same slope, so its SD is estimated as 0.
    person, x = np.arange(12).repeat(4), np.tile([-0.5, -0.5, 0.5, 0.5], 12)
    y = NOISE[:12].repeat(4) + x + np.tile([1, -1], 24) * NOISE[12:36].repeat(2)
    rule = {"h1": None, "decide": {"by": "p", "alpha": 0.05}, "instead": [{"when": "singular", "test": model("1")}]}
    step = {"do": "keep_rows", "when": "y < 99", "alternatives": ["skip"]}
    (found,) = results(plan({"test": model("1 + x"), **rule}, steps=[step]), person=person, x=x, y=y)
    assert [found.branch, *(universe.branch for universe in found.multiverse.universes)] == [1, 1, 1]
    assert "singular" in found.branch_reason
    assert [0 < other.p < 0.05 for other in found.beside if other.kind == "branch"] == [True]
