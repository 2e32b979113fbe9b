import re

import numpy as np
import pytest
from scipy import stats

from prereg.analysis.logs import logged_column
from prereg.report.documents.stage2 import stage2_report
from prereg.steps.computing import DeriveStep
from support.reports import locked, mean_of, plan_of

ANSWERS = ["never", "sometimes", "often"]


def test_an_ordinal_model_says_how_its_means_are_scored(tmp_path):
    columns = {"use": {"type": "category", "levels": ANSWERS}, "arm": {"type": "category", "levels": ["A", "B"]}}
    test = {"type": "coefficient", "formula": "use ~ arm", "likelihood": "ordinal", "term": "arm"}
    test["coding"] = {"arm": {"A": 0.5, "B": -0.5}}
    plan = plan_of([mean_of("H1", test=test, h1={"family": "normal", "mean": 0, "sd": 1})], columns=columns)
    data = {"use": np.repeat(ANSWERS * 2, [2, 6, 12, 8, 8, 4]), "arm": np.repeat(["A", "B"], 20)}
    said = stage2_report(locked(tmp_path, plan).run(data), ["md"]).files["results.md"].decode()
    assert "never, sometimes and often. Reported means score them 1 to 3." in said
    assert re.search(r"was 2\.50 .* for A and 1\.80 ", said)
    assert "~ arm" not in said and "these levels alone" not in said


def model_results(folder, likelihood, formula, term, data, labels):
    levels = {"type": "category", "levels": ["on", "off"]}
    columns = {name: {"type": "number"} if name == "score" else levels for name in data}
    coding = {name: {"on": 1, "off": -1} for name in data if name != "score"}
    test = {"type": "coefficient", "formula": formula, "likelihood": likelihood, "term": term, "coding": coding}
    plan = plan_of(
        [mean_of("H1", test=test, h1={"family": "normal", "mean": 0, "sd": 5})], columns=columns, labels=labels
    )
    return stage2_report(locked(folder, plan).run(data), ["md"]).files["results.md"].decode()


def figures(pattern, said):
    return [float(each.replace("−", "-")) for each in re.search(pattern.replace("#", r"(−?\d+\.?\d*)"), said).groups()]


def test_a_lognormal_model_gives_a_ratio_and_milliseconds_in_the_plans_words(tmp_path):
    noise = np.random.default_rng(1).normal(0, 0.1, 200)
    data = {"score": np.r_[600 * np.exp(noise), 500 * np.exp(noise)], "group": np.repeat(["on", "off"], 200)}
    labels = {"score": "latency (ms)", "group": {"label": "caffeine", "levels": {"on": "coffee", "off": "water"}}}
    said = model_results(tmp_path, "lognormal", "score ~ group", "group", data, labels)
    assert figures(r"a ratio of # in median latency, .*?, for coffee against water", said) == [
        pytest.approx(1.2, abs=0.002)
    ]
    means = data["score"].reshape(2, -1).mean(axis=1)
    shown = figures("model-estimated mean of .*? was # ms for coffee and # ms for water, a difference of # ms", said)
    assert shown == pytest.approx([*means, means[0] - means[1]], abs=1.5)
    assert not re.search(r"\b(score|group)\b", said)


def test_a_logistic_model_gives_odds_ratios_and_probabilities(tmp_path):
    score = np.concatenate([np.arange(400) < hits for hits in (320, 200, 240, 200)]).astype(int)
    data = {"score": score, "a": np.repeat(["on", "off"] * 2, 400), "b": np.repeat(["on", "off"], 800)}
    (first := tmp_path / "first").mkdir()
    said = model_results(first, "bernoulli", "score ~ a * b", "a:b", data, {"score": "accuracy"})
    assert figures("a ratio of odds ratios of #", said) == [pytest.approx((320 / 80) / (240 / 160), rel=0.02)]
    assert "a × b" in said and "a:b" not in said
    said = model_results(tmp_path, "bernoulli", "score ~ a * b", "a", data, {"score": "accuracy"})
    assert figures("an odds ratio of #", said) == [pytest.approx((4 * 1.5) ** 0.5, rel=0.02)]
    assert figures("model-estimated mean of .*? was # for on and # for off, a difference of #", said) == pytest.approx(
        [0.7, 0.5, 0.2], abs=0.004
    )


def test_a_linear_model_of_logs_counts_its_items_and_gives_the_original_scale(tmp_path):
    cue = np.tile(["on", "off"], 20)
    data = {"rt": np.where(cue == "on", 600, 500) * np.exp(np.random.default_rng(2).normal(0, 0.1, 40)), "cue": cue}
    data["list"] = np.repeat(list("vwxyz"), 8)
    columns = {"rt": {"type": "number"}, "cue": {"type": "category", "levels": ["on", "off"]}, "list": {"type": "text"}}
    test = {"type": "model_comparison", "outcome": "y", "effect": ["cue"], "random": ["list"]}
    hypothesis = mean_of("H1", test=test, direction="greater", h1={"family": "g"})
    labels = {"rt": "latency (ms)", "cue": {"levels": {"on": "cued", "off": "uncued"}}}
    plan = plan_of([hypothesis], columns=columns, steps=[{"do": "derive", "columns": {"y": "log(rt)"}}], labels=labels)
    said = stage2_report(locked(tmp_path, plan).run(data), ["md"]).files["results.md"].decode()
    cued, uncued = stats.gmean(data["rt"].reshape(20, 2))
    assert figures("geometric means of # ms and # ms", said) == [round(cued), round(uncued)]
    assert figures("a ratio of #", said) == [pytest.approx(cued / uncued, abs=0.005)]
    assert "(40 participants, 5 lists). Both included random intercepts for list." in said
    assert "The model-estimated difference, cued minus uncued, was" in said


@pytest.mark.parametrize(
    ("expressions", "original"),
    [
        (["log(rt)", "y"], "rt"),
        (["log(rt)", "mean(y)"], "rt"),
        (["log(rt)", "2 * y"], None),
        (["log(rt + 1)"], None),
        (["log10(rt)"], None),
    ],
)
def test_only_a_plain_natural_log_is_turned_back(expressions, original):
    assert logged_column("y", [DeriveStep(do="derive", columns={"y": each}) for each in expressions]) == original


@pytest.mark.parametrize(("keys", "scale"), [({}, "1/√(4*m* − 3)"), ({"random": 0.5}, "0.5")])
def test_a_g_prior_is_given_with_the_scale_that_its_random_effects_had(tmp_path, keys, scale):
    data = {"y": np.random.default_rng(2).normal(size=40), "cue": np.tile(["on", "off"], 20)}
    data["list"] = np.repeat(list("vwxyz"), 8)
    columns = {"y": {"type": "number"}, "cue": {"type": "category", "levels": ["on", "off"]}, "list": {"type": "text"}}
    test = {"type": "model_comparison", "outcome": "y", "effect": ["cue"], "random": ["list", "list:cue"]}
    plan = plan_of([mean_of("H1", test=test, h1={"family": "g", **keys})], columns=columns)
    said = stage2_report(locked(tmp_path, plan).run(data), ["md"]).files["results.md"].decode()
    assert f"priors of scale 0.5 for fixed effects and {scale} for random effects" in said
    assert ("mean number of observations" in said) == (not keys)
