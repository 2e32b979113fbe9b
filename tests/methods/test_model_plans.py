"""The tests of many parameters, from a plan's text to its results."""

import json

import numpy as np
import pandas as pd
import pytest

from prereg import Study, bayes_factor, priors, stats
from prereg.analysis import analyse, examine
from prereg.analysis.design import simulate_design
from prereg.analysis.exhibits import exhibit
from prereg.data.read import read_dataset
from prereg.errors import InputError
from prereg.methods.population import Population
from prereg.plan.design_settings import DesignSettings
from prereg.plan.shapes import shape_finder
from prereg.plan.text.load import load_plan_text
from support.model_designs import DATA, study

COLUMNS = {
    "id": {"type": "text"},
    "item": {"type": "text"},
    "a": {"type": "category", "levels": ["a0", "a1"]},
    "b": {"type": "category", "levels": ["b0", "b1"]},
    "c": {"type": "category", "levels": ["c0", "c1", "c2"]},
    **{name: {"type": "number"} for name in "xyz"},
}
CAUCHY = {"family": "cauchy", "scale": 0.707}
PRIORS = {"model_comparison": "g", "ordering": "g", "contingency": "dirichlet", "multinomial": "dirichlet"}
COMPARISON = {"type": "model_comparison", "outcome": "y"}
ORDERING = {"type": "ordering", "outcome": "y", "group": "c", "order": "c2 > c1 > c0"}
TABLE = {"type": "contingency", "rows": "a", "columns": "b", "sampling": "fixed_rows"}
META = {"type": "meta_analysis", "model": "averaged", "heterogeneity": {"family": "half_normal", "sd": 0.2}}
TESTS = {
    "ancova": COMPARISON | {"effect": ["a", "c"], "nuisance": ["x"], "submodels": True},
    "mixed": COMPARISON | {"effect": ["a:b"], "nuisance": ["a", "b"], "random": ["id", "id:b"], "between": ["a"]},
    "crossed": COMPARISON | {"effect": ["b"], "random": ["id", "item"]},
    "ordering": ORDERING,
    "ordering within": ORDERING | {"random": ["id"]},
    "contingency": TABLE,
    "multinomial": {"type": "multinomial", "outcome": "c", "proportions": {"c0": 1, "c1": 1, "c2": 1}},
    "meta": META | {"estimate": "y", "se": "x"},
    "signed rank": {"type": "signed_rank", "outcomes": ["y", "x"]},
    "rank sum": {"type": "rank_sum", "outcome": "y", "group": "a", "levels": ["a0", "a1"]},
}


def text(test, *more, participant="id", keys=None, **rest):
    h1 = {"family": PRIORS[test["type"]]} if test["type"] in PRIORS else CAUCHY
    plan = {
        "format": 1,
        "title": "A study",
        "data": {"columns": COLUMNS} | ({"participant": participant} if participant else {}),
        "hypotheses": [{"id": "H1", "test": test, "h1": h1, **(keys or {})}, *more],
        "evidence": {"h1": 6, "h0": 6},
        "stopping": {"design": "open"},
    }
    return json.dumps(plan | rest)


def load(*arguments, **keys):
    return load_plan_text(text(*arguments, **keys)).plan


def dataset(plan, frame):
    return read_dataset(plan.data, [frame]).dataset


def simulated(plan, people, effect):
    population = Population(sd=0.3, trials=3)
    table = plan.hypotheses[0].test.simulate(
        np.random.default_rng(1), shape_finder(plan)(plan.hypotheses[0]), people, effect, population
    )
    frame = table.to_frame().assign(id=[f"p{person}" for person in table.person])
    return frame.assign(**{name: None for name in COLUMNS if name not in frame})


@pytest.mark.parametrize("name", TESTS)
def test_each_test_is_locked_run_reported_and_verified(name, tmp_path):
    stopping = {"design": "sequential", "min_n": 9, "max_n": 18, "every": 9}
    steps = [{"do": "exclude_rows", "when": "y > 50", "alternatives": [{"when": "y > 2"}]}]
    (path := tmp_path / "plan.yaml").write_text(text(TESTS[name], stopping=stopping, steps=steps))
    registered = Study(path)
    registered.lock()
    (result,) = registered.run(simulated(load(TESTS[name]), 18, 0.3)).hypotheses
    assert result.looks[0].n == 9
    assert result.looks[-1].log_bf10 == pytest.approx(result.log_bf10, abs=1e-9)
    assert len(result.robustness) >= 2
    assert result.multiverse.count == 2
    assert result.influence.checked == result.n
    assert result.region is not None
    registered.report(tmp_path / "report", formats=["html"])
    assert "<figure" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert registered.verify().verdict in ("verified", "undeclared_deviations")  # It may have overrun its stop.


@pytest.mark.parametrize("name", TESTS)
def test_design_analysis_finds_an_effect_and_is_seldom_misled(name):
    plan = load(TESTS[name], stopping={"design": "fixed", "n": 100 if "random" not in TESTS[name] else 24})
    settings = DesignSettings(effects=(0, 0.8), studies=8, trials=4, sd=0.3)
    none, large = simulate_design(plan, settings, workers=1).scenarios
    assert none.h1 <= 0.13
    assert large.h1 >= 0.6


def test_a_plan_gives_what_the_statistic_does():
    data, plan = DATA["trials"](), load(TESTS["mixed"], keys={"direction": "greater"})
    (result,) = analyse(plan, dataset(plan, data), sensitivity=False).hypotheses
    statistic = stats.ModelComparison(data, "y", ["a:b"], ["a", "b"], ["id", "id:b"])
    assert result.log_bf10 == pytest.approx(bayes_factor(statistic, priors.G(), direction="greater").log_bf10, abs=1e-3)
    assert (result.n, result.group_sizes, result.classical.name) == (6, {"a0": 3, "a1": 3}, "t")
    assert result.listings[0].rows[0][:2] == ("a:b", "(a0 − a1) × (b0 − b1)")


@pytest.mark.parametrize(
    ("labelled", "coded"),
    [
        (TESTS["mixed"], TESTS["mixed"] | {"levels": {"a": [False, True], "b": [0, 1]}}),
        (ORDERING, ORDERING | {"order": "2 > 1 > 0"}),
        (TABLE, TABLE | {"levels": {"a": [False, True], "b": [0, 1]}}),
        (TESTS["multinomial"], TESTS["multinomial"] | {"proportions": {0: 1, 1: 1, 2: 1}}),
        (TESTS["rank sum"], TESTS["rank sum"] | {"levels": [False, True]}),
    ],
)
def test_numbers_and_booleans_name_levels_as_labels_do(labelled, coded):
    data, participant = DATA["trials"](), "id" if "random" in coded else None
    codes = data.assign(**{name: data[name].str.removeprefix(name) for name in ("id", "a", "b", "c")})
    columns = COLUMNS | {name: {"type": "integer"} for name in ("id", "b", "c")} | {"a": {"type": "boolean"}}
    keys = {"direction": "both" if coded["type"] in ("ordering", "multinomial") else "greater"}
    plans = [
        load(test, keys=keys, data={"columns": types, "participant": participant})
        for test, types in ((labelled, COLUMNS), (coded, columns))
    ]
    first, second = (
        analyse(plan, dataset(plan, frame), sensitivity=False).hypotheses[0].log_bf10
        for plan, frame in zip(plans, (data, codes), strict=True)
    )
    assert second == pytest.approx(first, abs=1e-3)
    settings = DesignSettings(effects=(0.3,), studies=3, trials=2, n=60)
    first, second = (simulate_design(plan, settings, workers=1).scenarios[0] for plan in plans)
    assert (second.h1, second.h0) == (first.h1, first.h0)


def test_a_factor_with_one_level_is_refused_before_any_simulation():
    columns = COLUMNS | {"a": {"type": "category", "levels": ["a0"]}}
    for test in (TESTS["ancova"], TABLE):
        with pytest.raises(InputError, match="a has only one level"):
            load(test, data={"columns": columns})


def test_a_tested_random_slope_is_varied_by_its_own_scale():
    data, plan = DATA["slopes"](), load(COMPARISON | {"effect": ["id:b"], "nuisance": ["b"], "random": ["id"]})
    assert [(each.fixed, each.random) for each in plan.hypotheses[0].robustness] == [(0.5, 0.5), (0.5, 2)]
    (result,) = analyse(plan, dataset(plan, data)).hypotheses
    at_the_end = stats.ModelComparison(data, "y", ["id:b"], ["b"], ["id"]).weigh(priors.G(random=result.region.upper))
    assert at_the_end.bf10 == pytest.approx(6, rel=2e-3)


def test_a_level_with_no_rows_is_reported_unless_the_test_lists_it():
    data = DATA["balanced"]().query("c != 'c1'")
    plan = load(COMPARISON | {"effect": ["c"]}, participant=None)
    assert analyse(plan, dataset(plan, data), sensitivity=False).hypotheses[0].listings[-1].rows == (("c", "c1"),)
    plan = load(COMPARISON | {"effect": ["c"], "levels": {"c": ["c0", "c1", "c2"]}}, participant=None)
    with pytest.raises(InputError, match="no row has c = c1"):
        analyse(plan, dataset(plan, data))


def test_counts_give_what_rows_do_and_each_row_can_be_left_out():
    rows = study(1, 9, dropped=0.4)
    by_rows, by_counts = (load(TABLE | keys, participant=None) for keys in ({}, {"count": "x"}))
    counts = rows.groupby(["a", "b"], as_index=False).agg(x=("y", "size")).reindex(columns=list(COLUMNS))
    first, second = (analyse(p, dataset(p, d)).hypotheses[0] for p, d in ((by_rows, rows), (by_counts, counts)))
    assert first.log_bf10 == pytest.approx(second.log_bf10)
    assert first.listings == second.listings
    cells = pd.crosstab(rows.a, rows.b).to_numpy()
    each = [stats.Contingency(cells - one.reshape(2, 2), "fixed_rows").weigh(priors.Dirichlet()) for one in np.eye(4)]
    assert first.influence.max_log_bf10 == pytest.approx(max(found.log_bf10 for found in each))
    with pytest.raises(InputError, match="whole number"):
        analyse(by_counts, dataset(by_counts, counts.assign(x=1.5)))


def test_a_meta_analysis_pools_the_labs_of_a_split():
    pooled = {"id": "H2", "test": META | {"of": "H1"}, "h1": CAUCHY}
    raw = {"type": "one_sample", "outcome": "z", "units": "raw"}
    plan, data = load(raw, pooled, participant=None, split_by="c"), study(2, 12, dropped=0.3)
    labs = data.groupby("c").z.agg(["mean", "sem"])
    expected = stats.MetaAnalysis(labs["mean"], labs["sem"], "averaged", priors.HalfNormal(0.2))
    examination = examine(plan, dataset(plan, data))
    assert examination.analysis.hypotheses[1].log_bf10 == pytest.approx(
        bayes_factor(expected, priors.Cauchy(scale=0.707)).log_bf10
    )
    forest = exhibit(examination)["H2"].picture
    assert [each.label for each in forest.shrunken] == ["c0", "c1", "c2"]


def cautions(test, **keys):
    plan = load(test, **keys)
    return " ".join(
        f"{each.cause} {each.mend}" for each in plan.hypotheses[0].test.cautions(shape_finder(plan)(plan.hypotheses[0]))
    )


def test_missing_random_slopes_are_caught():
    test = COMPARISON | {"effect": ["a:b"], "nuisance": ["a", "b"], "random": ["id"], "between": ["a"]}
    assert 'add "id:b" to random' in cautions(test)
    assert '"id:c"' in cautions(ORDERING | {"random": ["id"]})
    assert '"item:b"' in cautions(COMPARISON | {"effect": ["b"], "random": ["id", "id:b", "item"]})
    assert not cautions(test | {"random": ["id", "b:id"]})
    means = {"do": "summarize", "by": ["b"], "columns": {"y": "mean(y)", "a": "first(a)"}}
    assert not cautions(test, steps=[means])
    cells = {"do": "summarize", "by": ["b", "c"], "columns": {"y": "mean(y)"}}
    two_way = COMPARISON | {"effect": ["b", "b:c"], "nuisance": ["c"], "random": ["id"]}
    assert 'Add "id:b" and "id:c" to random' in cautions(two_way, steps=[cells])
    assert "summarize step by b and c" in cautions(two_way)
    with pytest.raises(InputError, match="each level of id:b:c has one row"):
        load(two_way | {"random": ["id", "id:b:c"]}, steps=[cells])
    assert '"item:a"' in cautions(COMPARISON | {"effect": ["a"], "random": ["id", "item"], "between": ["a"]})
    assert "Add b to nuisance" in cautions(test | {"nuisance": ["a"]}, steps=[means])


@pytest.mark.parametrize(
    ("test", "direction", "words"),
    [
        (COMPARISON | {"effect": ["a:b"], "nuisance": ["b:a"]}, "both", "listed twice"),
        (COMPARISON | {"effect": ["y"]}, "both", "is the outcome"),
        (COMPARISON | {"effect": ["a::b"]}, "both", "joined by colons"),
        (COMPARISON | {"effect": ["a"], "nuisance": ["id"]}, "both", "List id under random"),
        (COMPARISON | {"effect": ["b"], "random": ["item:b"]}, "both", "has no random factor"),
        (COMPARISON | {"effect": ["a"], "random": ["id", "id:a"], "between": ["a"]}, "both", "between participants"),
        (COMPARISON | {"effect": ["c"]}, "greater", "two levels"),
        (COMPARISON | {"effect": ["a", "b"]}, "less", "one fixed effect"),
        (ORDERING | {"order": "c0 > c3"}, "both", "no level c3"),
        (ORDERING | {"order": "c0 >= c1"}, "both", "can't be read"),
        (ORDERING, "greater", "no direction"),
        (TABLE | {"columns": "x"}, "both", "If its numbers are codes"),
        (TABLE | {"columns": "c"}, "greater", "two levels"),
        (TESTS["multinomial"] | {"proportions": {"c0": 0.33, "c1": 0.33, "c2": 0.33}}, "both", "add up to 0.99"),
        (META | {"estimate": "y"}, "both", "Give estimate and se"),
        (TESTS["meta"] | {"heterogeneity": None}, "both", "needs a prior for heterogeneity"),
        (TESTS["meta"] | {"heterogeneity": {"family": "point", "value": -1}}, "both", "between 0 and"),
        ({"type": "signed_rank"}, "both", "one thing to rank"),
    ],
)
def test_faulty_plans_say_what_to_mend(test, direction, words):
    with pytest.raises(InputError, match=words):
        load(test, keys={"direction": direction})


def test_counted_rows_are_not_taken_for_participants():
    counted = TABLE | {"count": "x"}
    assert load(counted, participant=None, stopping={"design": "open"}).unit.counted(4) == "4 rows of counts"
    with pytest.raises(InputError, match="already counted"):
        load(counted, participant=None, stopping={"design": "fixed", "n": 160})
