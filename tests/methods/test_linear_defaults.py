"""The defaults of linear models and orders on ordinary data, and what is found to be wrong with a model."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats as peer

from prereg import Study, priors, stats
from prereg.errors import InputError
from support.model_designs import study

COLUMNS = {
    "id": {"type": "text"},
    "item": {"type": "text"},
    **{name: {"type": "category", "levels": [f"{name}0", f"{name}1"]} for name in "ab"},
    "c": {"type": "category", "levels": ["c0", "c1", "c2"]},
    "y": {"type": "number"},
}
MEANS = [{"do": "summarize", "by": ["b", "c"], "columns": {"y": "mean(y)"}}]


@pytest.fixture
def plan(tmp_path):
    def write(test, h1=None, more=(), **keys):
        hypothesis = {"id": "H1", "test": {"type": "model_comparison", "outcome": "y"} | test}
        whole = {
            "format": 1,
            "title": "A study",
            "data": {"participant": "id", "columns": COLUMNS},
            "hypotheses": [hypothesis | {"h1": {"family": "g"} | (h1 or {})}, *more],
            "evidence": {"h1": 10, "h0": 10},
            "stopping": {"design": "open"},
        }
        (tmp_path / "plan.yaml").write_text(json.dumps(whole | keys, indent=1))
        return Study(tmp_path / "plan.yaml")

    return write


def result(planned, data):
    return planned.run(data, dry_run=True).hypotheses[0]


def between(means, sizes, sds=(1, 1, 1)):
    groups = [
        mean + sd * peer.norm.ppf((np.arange(n) + 0.5) / n) for mean, n, sd in zip(means, sizes, sds, strict=True)
    ]
    frame = pd.DataFrame({"y": np.concatenate(groups), "c": np.repeat(["c0", "c1", "c2"], sizes)})
    return frame.assign(id=frame.index.astype(str), item="one", a="a0", b="b0")


@pytest.mark.parametrize(("people", "trials", "slopes"), [(20, 60, 0), (20, 60, 0.05), (40, 10, 0.1), (15, 10, 0.6)])
def test_the_interval_on_trials_is_about_that_of_the_paired_test(plan, people, trials, slopes):
    data = study(people, people, trials, effect=0.05, slopes=slopes)
    found = result(plan({"effect": ["b"], "random": ["id", "id:b"]}), data)
    means = data.pivot_table("y", "id", "b")
    paired = np.ptp(peer.ttest_rel(means.b0, means.b1).confidence_interval())
    assert 0.85 < np.ptp(found.listings[0].rows[0][-2:]) / paired < 1.3


def test_cell_means_and_a_stated_scale_keep_the_prior_of_bayesfactor(plan):
    data, theirs = study(1, 10, trials=4), priors.G(slopes="per_trial")
    test = {"effect": ["b"], "nuisance": ["c"], "random": ["id", "id:b"]}
    means = data.groupby(["id", "b", "c"], as_index=False).y.mean()
    for planned, rows in ((lambda: plan(test, {"random": 1}), data), (lambda: plan(test, steps=MEANS), means)):
        expected = stats.ModelComparison(rows, "y", **test).weigh(theirs).log_bf10
        assert result(planned(), data).log_bf10 == pytest.approx(expected, abs=1e-9)


def test_slopes_that_the_data_allow_are_fitted_beside_a_model_without_them(plan):
    data, test = study(3, 12, trials=3, slopes=1), {"effect": ["b:c"], "nuisance": ["a", "b", "c"]}
    found = result(plan(test | {"random": ["id"]}), data)
    whole = result(plan(test | {"random": ["id", "id:b", "id:c", "id:b:c"]}), data)
    assert "id:b, id:c and id:b:c" in found.warnings[0]
    assert found.beside[0].log_bf10 == pytest.approx(whole.log_bf10, abs=2e-3)
    assert not any("slope" in warning for warning in whole.warnings)


def test_the_slope_that_is_the_noise_is_neither_advised_nor_fitted(plan):
    planned = plan({"effect": ["b:c"], "nuisance": ["b", "c"], "random": ["id"]}, steps=MEANS)
    advice = str(planned.check().warnings)
    assert "id:b" in advice and "id:c" in advice and "id:b:c" not in advice
    assert result(planned, study(3, 12, trials=2)).beside[0].analysis.endswith("id:b and id:c")


def test_items_get_a_slope_only_for_what_varies_within_them(plan):
    found = result(plan({"effect": ["b", "c"], "random": ["id", "item", "id:b", "id:c"]}), study(3, 8, trials=3))
    assert found.beside[0].analysis.endswith("slopes item:b")


@pytest.mark.parametrize("items", [0, 1])
def test_items_that_differ_little_are_not_left_to_hide_an_effect_between_them(plan, items):
    data = study(3, 20, trials=4, effect=0.35, slopes=0, items=items)
    each_alone = data.assign(id=data.index.astype(str), y=data.y - data.groupby("id").y.transform("mean"))
    found = result(plan({"effect": ["c"], "random": ["item"]}), each_alone)
    assert [each.log_bf10 > found.log_bf10 + 0.5 for each in found.beside] == ([] if items else [True])
    with_slopes, test = [], {"effect": ["c"], "random": ["id", "id:c", "item"]}
    for h1 in ({}, {"random": 1}):
        with_slopes.append(result(plan(test, h1), data).log_bf10)
    assert with_slopes[0] > with_slopes[1] + 1 or items


def test_a_small_group_with_a_large_spread_is_weighted_beside_the_registered_model(plan):
    found = result(plan({"effect": ["c"], "variances": "equal"}), between((0, 0, 2.2), (80, 80, 10), (1, 1, 4)))
    assert (found.evidence, found.beside[0].differs) == ("h1", True)
    assert not result(plan({"effect": ["c"]}), between((0, 0, 2.2), (80, 80, 10))).warnings


@pytest.mark.parametrize("keys", [{"effect": ["b"], "nuisance": ["c"]}, {"effect": ["c"], "nuisance": ["b"]}])
def test_a_yes_or_no_outcome_gets_a_logistic_model_beside_it(plan, keys):
    data = study(3, 12, trials=4, effect=0.8, slopes=0)
    found = result(plan(keys | {"random": ["id", "id:b", "id:c"]}), data.assign(y=1.0 * (data.y > data.y.median())))
    assert "logistic" in found.beside[-1].analysis
    # With rates near a half, the two differ mainly by their priors on the slopes.
    assert found.beside[-1].log_bf10 == pytest.approx(found.log_bf10, abs=2.5)


def test_unequal_variances_of_differences_are_found(plan):
    data = study(4, 30, slopes=0)
    data["y"] += 150 * (data.c == "c2") * np.sin(data.id.str[2:].astype(int) ** 2)
    test = {"effect": ["c"], "nuisance": ["b"], "random": ["id", "id:b", "id:c"]}
    keys = ({"sphericity": "assumed"}, {"sphericity": "greenhouse_geisser"}, {})
    plain, corrected, default = (result(plan(test | each), data) for each in keys)
    assert "ε = 0.5" in plain.warnings[0] and not corrected.warnings
    assert plain.classical.df == (2, 58) and 1 < corrected.classical.df[0] < 1.2
    assert (default.classical, default.warnings) == (corrected.classical, ()) and "ε = 0.5" in default.corrected_for[0]
    assert result(plan(test), study(4, 30, slopes=0)).classical.df == (2, 58)


def test_patients_who_vary_more_than_controls_get_their_own_variance_in_a_mixed_design(plan):
    data = study(7, 36).assign(a=lambda d: np.where(d.id.str[2:].astype(int) < 8, "a0", "a1"))
    data["y"] *= np.where(data.a == "a0", 3, 1)
    test = {"effect": ["a:b"], "nuisance": ["a", "b"], "random": ["id", "id:b"], "between": ["a"]}
    changes = data.pivot_table("y", ["a", "id"], "b") @ [1, -1]
    found = result(plan(test), data)
    assert found.classical.p == pytest.approx(peer.ttest_ind(changes["a0"], changes["a1"], equal_var=False).pvalue)
    assert "its own variance" in found.corrected_for[0]


@pytest.mark.parametrize(("means", "evidence"), [((1.5, 0, 0.7), "h0"), ((1.5, 0.7, 0), "h1")])
def test_an_order_must_beat_equal_means_and_not_be_contradicted(plan, means, evidence):
    test, data = {"type": "ordering", "group": "c", "order": "c0 > c1 > c2"}, between(means, (50, 50, 50))
    found = result(plan(test), data)
    assert found.rivals["all means equal"] > 10
    assert (found.evidence, bool(found.warnings)) == (evidence, evidence == "h0")
    assert found.log_bf10 == found.rivals["no constraint" if evidence == "h0" else "all means equal"]
    assert result(plan(test | {"contradicted": "ignored"}), data).evidence == "h1"


def test_an_order_against_a_rival_set(plan):
    test = {"type": "ordering", "group": "c", "order": ["c0 > c1", "c1 = c2"], "against": ["c0 = c1", "c1 > c2"]}
    data = between((1, 0, 0), (30, 30, 30))
    own, rival = (stats.Ordering(data, "y", "c", text, contradicted="ignored") for text in ("c0>c1=c2", "c0=c1>c2"))
    expected = own.weigh(priors.G()).log_bf10 - rival.weigh(priors.G()).log_bf10
    assert result(plan(test), data).log_bf10 == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"order": ["c0 > c1", "c1 > c2", "c2 = c0"]}, "above itself"),
        ({"order": "c0 > c1", "against": "c1 < c0"}, "says the same"),
        ({"order": "c0 > c1", "against": "equals"}, "Did you mean equal"),
    ],
)
def test_constraints_that_make_no_sense_are_refused(plan, keys, said):
    with pytest.raises(InputError, match=said):
        plan({"type": "ordering", "group": "c"} | keys).check()


def test_each_term_of_an_anova_is_a_hypothesis_of_its_own(plan):
    data, random = study(3, 12), {"random": ["id", "id:b", "id:c"]}
    stopping = {"design": "sequential", "looks": [12], "monitor": ["H1"]}
    found = (
        plan({"effect": ["b * c"], "each_term": True} | random, stopping=stopping).run(data, dry_run=True).hypotheses
    )
    assert [each.id for each in found] == ["H1 b", "H1 c", "H1 b:c"]
    alone = result(plan({"effect": ["c"], "nuisance": ["b", "b:c"]} | random), data)
    assert (found[1].log_bf10, found[1].classical.df) == (pytest.approx(alone.log_bf10, abs=1e-9), (2, 22))


def test_a_fault_after_such_a_hypothesis_keeps_its_line(plan, tmp_path):
    later = {
        "id": "H2",
        "test": {"type": "model_comparison", "outcome": "gone", "effect": ["b"]},
        "h1": {"family": "g"},
    }
    planned = plan({"effect": ["a * b"], "each_term": True}, more=[later])
    line = 1 + ["gone" in line for line in (tmp_path / "plan.yaml").read_text().splitlines()].index(True)
    with pytest.raises(InputError, match=f"line {line}:"):
        planned.check()
