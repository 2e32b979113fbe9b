"""Looks, against a plain reading of the rule: prepare each moment's data anew with pandas, count, test with SciPy."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats as classical

from prereg import bayes_factor, priors, stats
from prereg.analysis import analyse
from support.studies import CAUCHY, ONE_SAMPLE, TWO_GROUPS, dataset, plan

SUMMARY = {"do": "summarize", "by": ["g"], "columns": {"y": "mean(y)"}}
TRIM = {"do": "outliers", "column": "y", "method": "sd", "cutoff": 1.5}
ORDERS = {"none": [SUMMARY], "people": [SUMMARY, TRIM], "trials": [TRIM, SUMMARY]}


def by_hand(frame, trimmed, count, sizes, threshold):
    def trim(rows):
        return rows[~((rows.y - rows.y.mean()).abs() > 1.5 * rows.y.std())]

    looks = []
    for last in frame.person.unique():
        rows = frame[frame.person <= last]
        rows = (trim(rows) if trimmed == "trials" else rows).groupby(["person", "g"], as_index=False).y.mean()
        rows = (trim(rows) if trimmed == "people" else rows).dropna()
        a, b = rows.y[rows.g == 0], rows.y[rows.g == 1]
        size = min(len(a), len(b)) if count == "per_group" else len(a) + len(b)
        if size >= sizes[0]:
            sizes = [each for each in sizes if each > size]
            t = classical.ttest_ind(a, b).statistic
            looks.append((len(a) + len(b), bayes_factor(stats.T(t, len(a), len(b)), priors.Cauchy(0.707)).log_bf10))
            if abs(looks[-1][1]) >= math.log(threshold) or not sizes:
                return looks, last + 1
    return looks, None


@given(st.integers(0, 10**6), st.sampled_from(list(ORDERS)), st.sampled_from(["participants", "per_group"]))
def test_each_look_sees_only_what_had_arrived(seed, trimmed, count):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(36), 3)
    g = np.concatenate([[0, 1] * 4, rng.integers(3, size=28)])[person]
    y = rng.normal(0.5 * (g == 0), 1)
    y[np.isin(person, rng.integers(8, 36, size=3))] = np.nan
    low, high = (3, 11) if count == "per_group" else (7, 22)
    stopping = {"design": "sequential", "count": count, "min_n": low, "max_n": high, "every": 2}
    study = plan({"test": TWO_GROUPS}, steps=ORDERS[trimmed], stopping=stopping, threshold=6)
    found = analyse(study, dataset(person, g=g, y=y), sensitivity=False)
    frame = pd.DataFrame({"person": person, "g": g, "y": y})
    looks, stop = by_hand(frame, trimmed, count, [*range(low, high, 2), high], 6)
    result = found.hypotheses[0]
    assert [(look.n, pytest.approx(look.log_bf10, abs=1e-8)) for look in result.looks] == looks
    assert (found.progress.decision, found.progress.analysed) == (("stop", stop) if stop else ("continue", 36))
    if stop:
        assert (result.n, pytest.approx(result.log_bf10, abs=1e-8)) == looks[-1]


def test_a_look_counted_in_rows_falls_inside_a_participant():
    test = {"test": {"type": "binomial", "outcome": "won", "against": 0.5}, "h1": {"family": "beta", "a": 1, "b": 1}}
    study = plan(test, stopping={"design": "sequential", "count": "rows", "min_n": 2, "max_n": 20, "every": 1})
    found = analyse(study, dataset([0] * 5 + [1] * 5, won=[1] * 10), sensitivity=False)
    # n straight wins give 2^n / (n + 1), which first passes 10 at n = 7.
    assert [look.log_bf10 for look in found.hypotheses[0].looks] == pytest.approx(
        [math.log(2**n / (n + 1)) for n in range(2, 8)]
    )
    assert (found.progress.rows_analysed, found.progress.surplus, found.progress.overrun) == (7, 3, True)


STRONG, NOTHING = np.tile([2.0, 3.0], 50), np.tile([-1.0, 1.0], 50)
EVERY_TEN = {"design": "sequential", "min_n": 10, "max_n": 100, "every": 10}


@pytest.mark.parametrize(("when", "stopped_by"), [("any", "evidence"), ("all", "evidence"), ("agree", "size")])
def test_several_hypotheses_stop_as_registered(when, stopped_by):
    tests = [{"test": ONE_SAMPLE}, {"test": ONE_SAMPLE | {"outcome": "x"}}]
    found = analyse(plan(*tests, stopping=EVERY_TEN | {"when": when}, threshold=6), dataset(y=STRONG, x=NOTHING))
    null_met = next(
        n for n in range(10, 101, 10) if bayes_factor(stats.T(0, n), priors.Cauchy(0.707)).log_bf10 <= -math.log(6)
    )
    assert found.progress.stopped_by == stopped_by
    assert found.progress.count == {"any": 10, "all": null_met, "agree": 100}[when]


def test_a_robust_rule_waits_for_the_slowest_prior():
    narrow = CAUCHY | {"scale": 0.3}
    study = plan({"test": ONE_SAMPLE, "robustness": [narrow]}, stopping=EVERY_TEN | {"robust": True}, threshold=3)
    slowest = next(
        n for n in range(10, 101, 10) if bayes_factor(stats.T(0, n), priors.Cauchy(0.3)).log_bf10 <= -math.log(3)
    )
    assert slowest > 10
    assert analyse(study, dataset(y=NOTHING)).progress.count == slowest


@pytest.mark.parametrize(
    ("y", "precision", "size"), [(NOTHING, {}, 70), (STRONG, {}, 10), (STRONG, {"max_width": 0.9}, 20)]
)
def test_precision_stops_inside_or_outside_the_null_region(y, precision, size):
    # With an SD known to be 1 and a flat prior, the interval is the mean ± 1.96 / √n: ±0.234 at 70, ±0.438 at 20.
    test = ONE_SAMPLE | {"units": "raw", "sd_prior": {"family": "point", "value": 1}}
    estimation = {"test": test, "aim": "estimate", "h1": {"family": "uniform", "lower": -50, "upper": 50}}
    rule = EVERY_TEN | {"precision": {"null_region": [-0.25, 0.25], **precision}}
    found = analyse(plan(estimation, stopping=rule), dataset(y=y))
    assert (found.progress.stopped_by, found.progress.count) == ("precision", size)
    margin = 1.959964 / math.sqrt(size)
    assert found.hypotheses[0].looks[-1].interval == pytest.approx((y.mean() - margin, y.mean() + margin), abs=1e-5)


@pytest.mark.parametrize(("allowance", "overrun"), [(1, True), (2, False)])
def test_only_included_latecomers_beyond_the_allowance_are_an_overrun(allowance, overrun):
    study = plan({"test": ONE_SAMPLE}, stopping={"design": "fixed", "n": 4, "allowance": allowance})
    found = analyse(study, dataset(y=[1, 2, np.nan, 4, 3, 9, np.nan, 8]))
    assert (found.progress.analysed, found.progress.surplus, found.progress.overrun) == (5, 2, overrun)
    assert (found.hypotheses[0].n, found.hypotheses[0].left_out, found.hypotheses[0].all_data.n) == (4, 1, 6)


def test_one_participant_is_no_error_and_says_how_many_more():
    found = analyse(plan({"test": ONE_SAMPLE}, stopping=EVERY_TEN), dataset(y=[1]))
    assert (found.progress.count, found.progress.next_look, found.hypotheses[0].status) == (1, 10, "not_computable")


@given(st.integers(0, 10**6))
@example(190)
def test_rows_are_counted_while_a_participant_may_still_be_excluded(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"person": np.sort(rng.integers(8, size=50)), "won": rng.integers(2, size=50)})
    sizes, expected = list(range(3, 31, 3)), []
    for end in range(1, len(frame) + 1):
        rows = frame[:end]
        count = (rows.groupby("person").won.transform("mean") >= 0.45).sum()
        if sizes and count >= sizes[0]:
            sizes = [size for size in sizes if size > count]
            expected.append(count)
    study = plan(
        {"test": {"type": "binomial", "outcome": "won", "against": 0.5}, "h1": {"family": "beta", "a": 1, "b": 1}},
        steps=[{"do": "exclude_participants", "when": "mean(won) < 0.45"}],
        stopping={"design": "sequential", "count": "rows", "min_n": 3, "max_n": 30, "every": 3},
        threshold=1e12,
    )
    found = analyse(study, dataset(pd.factorize(frame.person)[0], won=frame.won), sensitivity=False)
    assert list(found.progress.looks) == expected
