"""A result in the study's own words must never say more than the data do, or the opposite."""

import re

import numpy as np
import pytest
from scipy import stats

from prereg.report.documents.stage2 import stage2_report
from support.reports import Page, locked, mean_of, plan_of

ARMS = {"x": {"type": "number"}, "arm": {"type": "category", "levels": ["A", "B"]}}
LABELS = {"x": "recall (words)", "arm": {"levels": {"A": "naps", "B": "rest"}}}


def results(folder, data, hypothesis, columns=ARMS, labels=LABELS, **more):
    snapshot = locked(folder, plan_of([hypothesis], columns=columns, labels=labels, **more)).run(data)
    return re.sub(r"[*~\\]", "", stage2_report(snapshot, ["md"]).files["results.md"].decode())


def arms(d, n=400):
    """A exceeds B by about d standard deviations."""
    normal = stats.norm.ppf((np.arange(n) + 0.5) / n)
    return {"x": np.r_[normal + d, normal], "arm": np.repeat(["A", "B"], n)}


def between(levels=("A", "B"), **more):
    test = {"type": "two_groups", "outcome": "x", "group": "arm", "levels": levels, "units": "standardized"}
    return mean_of("H1", test=test, **more)


@pytest.mark.parametrize(
    ("d", "keys", "said"),
    [
        (0.5, {}, "evidence that recall was higher for naps than for rest."),
        (-0.5, {}, "evidence that recall was lower for naps than for rest."),
        (0.5, {"levels": ["B", "A"]}, "evidence that recall was lower for rest than for naps."),
        (0, {}, "evidence that recall did not differ between naps and rest."),
        (0.13, {}, "inconclusive as to whether recall differed between naps and rest."),
        (-0.5, {"direction": "greater"}, "evidence that recall was not higher for naps than for rest."),
        (-0.5, {"direction": "greater"}, "The observed effect was in the direction opposite to the prediction."),
    ],
)
def test_the_words_follow_the_data_and_the_order_of_the_levels(tmp_path, d, keys, said):
    assert said in results(tmp_path, arms(d), between(**keys))


def test_a_clear_small_effect_is_not_called_absent_because_a_large_one_was_predicted(tmp_path):
    said = results(tmp_path, arms(0.2), between(h1={"family": "normal", "mean": 1, "sd": 0.1}))
    assert "counts as evidence for H0." in said and "did not differ" not in said


def test_what_stays_open_under_an_informed_prior_is_the_predicted_size(tmp_path):
    said = results(tmp_path, arms(0.25), between(h1={"family": "point", "value": 0.5}))
    assert "inconclusive as to whether the effect was of the predicted size or absent." in said


@pytest.mark.parametrize(
    ("levels", "shown"), [({"subject": "subject relatives"}, "subject relatives"), ({}, "subject")]
)
def test_a_level_spelt_like_a_column_does_not_take_its_label(tmp_path, levels, shown):
    columns = {"x": {"type": "number"}, "subject": {"type": "text"}}
    columns["arm"] = {"type": "category", "levels": ["object", "subject"]}
    data = {"x": arms(1, 40)["x"], "arm": np.repeat(["object", "subject"], 40), "subject": list("vwxyz") * 16}
    test = {"type": "model_comparison", "outcome": "x", "effect": ["arm"], "random": ["subject"]}
    labels = {"x": "latency", "subject": "reader", "arm": {"label": "clause", "levels": {"object": "objects"} | levels}}
    said = results(tmp_path, data, mean_of("H1", test=test, h1={"family": "g"}), columns, labels)
    assert f"difference, objects minus {shown}, was" in said and f"higher for objects than for {shown}." in said
    assert "random intercepts for reader" in said and not re.search(r"(\) for|than for|minus) reader", said)


def test_a_test_of_all_labs_says_that_it_pooled_them(tmp_path):
    columns = ARMS | {"lab": {"type": "category", "levels": ["north", "south"]}}
    said = results(tmp_path, arms(0.5, 40) | {"lab": ["north", "south"] * 40}, between(), columns, split_by="lab")
    assert "For this analysis we pooled the data of all labs." in said


@pytest.mark.parametrize(("factor", "is_said"), [(1.0001, True), (1.2, False)])
def test_a_sampled_bayes_factor_at_its_threshold_is_said_to_be_uncertain(tmp_path, factor, is_said):
    rng, columns = np.random.default_rng(4), ARMS | {"list": {"type": "text"}}
    data = {"x": rng.normal(arms(0.9, 30)["x"], 0.3), "arm": np.repeat(["A", "B"], 30), "list": list("uvwxyz") * 10}
    test = {"type": "coefficient", "formula": "x ~ arm + (1 + arm | list)", "likelihood": "normal", "term": "arm"}
    hypothesis = mean_of("H1", test=test, h1={"family": "normal", "mean": 0, "sd": 1})
    (first := tmp_path / "first").mkdir()
    found = locked(first, plan_of([hypothesis], columns=columns)).run(data).state.hypotheses[0].log_bf10
    said = results(tmp_path, data, hypothesis, columns, evidence={"h1": float(np.exp(found)) * factor, "h0": 10})
    assert ("The Bayes factor was within numerical error of the threshold." in said) == is_said


@pytest.mark.parametrize(
    ("rows", "source"), [(80, "the analysis of variance."), (77, "a restricted maximum likelihood fit with")]
)
def test_the_methods_name_the_one_analysis_that_gave_p(tmp_path, rows, source):
    rng, lists = np.random.default_rng(6), np.tile(np.arange(5), 16)
    data = {"x": rng.normal(lists), "arm": np.repeat(["A", "B"], 40), "list": lists}
    test = {"type": "model_comparison", "outcome": "x", "effect": ["arm"], "random": ["list"]}
    hypothesis, columns = mean_of("H1", test=test, h1={"family": "g"}), ARMS | {"list": {"type": "text"}}
    said = results(tmp_path, {name: values[:rows] for name, values in data.items()}, hypothesis, columns)
    assert f"The p value was from {source}" in said and ("Kuznetsova" in said) == (rows == 77)


@pytest.mark.parametrize(("last", "said"), [(1, "They give BF10 = "), (9, "They run from BF10 = ")])
def test_a_multiverse_has_a_range_only_if_its_analyses_differ(tmp_path, last, said):
    trim = {"do": "outliers", "column": "x", "method": "sd", "cutoff": 3, "alternatives": ["skip"]}
    snapshot = locked(tmp_path, plan_of([mean_of("H1")], steps=[trim])).run({"x": [0, 1, 2] * 10 + [last]})
    assert said in Page(stage2_report(snapshot, ["html"]).files["report.html"]).words


def test_whoever_a_criterion_could_not_judge_is_said_to_be_retained(tmp_path):
    step = {"do": "exclude_participants", "when": "age < 18", "reason": "Under age"}
    data = arms(0.5, 10) | {"age": [16, None, None] + [30] * 17}
    said = results(tmp_path, data, between(), ARMS | {"age": {"type": "number"}}, steps=[step])
    assert "We retained 2 participants whose data on the criterion “under age” were missing." in said
