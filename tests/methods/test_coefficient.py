"""The coefficient test in a plan: its checks, its words, and a study from lock to verification."""

import re
from pathlib import Path

import numpy as np
import pytest

from prereg import Study
from prereg.analysis.lint import lint
from prereg.errors import InputError, NotComputableError
from prereg.evidence import priors
from prereg.methods.coefficient.test import Coefficient
from prereg.methods.population import Population
from prereg.plan.describe import describe_model, describe_plan
from prereg.plan.shapes import shape_finder
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash
from support.mixed_reference import table_of
from support.plans import edited, plan_of, refusals

PLAN = """\
format: 1
title: Priming
data:
  participant: id
  columns:
    id: {type: text}
    item: {type: text}
    prime: {type: category, levels: [unrelated, related]}
    load: {type: category, levels: [low, medium, high]}
    rt: {type: number}
hypotheses:
  - id: H1
    test:
      type: coefficient
      formula: rt ~ prime * load + (1 + prime | id)
      likelihood: lognormal
      coding: {prime: {unrelated: 1, related: -1}}
      term: prime
      priors: {intercept: {family: normal, mean: 6, sd: 1}}
    h1: {family: normal, mean: 0.03, sd: 0.01}
evidence: {h1: 10, h0: 10}
stopping: {design: open}
"""
SLOPE = "(1 + prime | id)"
NORMAL = "{family: normal, mean: 0, sd: 1}"


def said(plan):
    return " ".join(line for section in describe_plan(plan) for item in section.items for line in item.details)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (("term: prime", "term: prim"), "Did you mean prime?"),
        (("term: prime", "term: load"), "write term: [load]"),
        (("* load", "* lode"), "no column lode"),
        (("* load", "* item"), "must list from 2 to 101 levels of item"),
        (("* load", "+ id"), "Write (1 | id)"),
        (("related: -1", "relted: -1"), "prime has no level relted"),
        (("related: -1", "related: 1"), "different numbers"),
        ((SLOPE, "(1 | id) + (prime | id)"), "a random intercept twice"),
        (("term: prime", "term: prime\n      between: [prime]"), "can't be identified: prime is between"),
        (("lognormal", "binomial"), "needs trials"),
        (("lognormal", "lognormal\n      link: probit"), "link has no meaning"),
        (("lognormal", "ordinal", "term: prime", "term: intercept"), "thresholds in place of an intercept"),
        (("{intercept: {", f"{{terms: {{prime: {NORMAL}}}, intercept: {{"), "its prior is h1"),
        (("{intercept: {", f"{{terms: {{prime | di: {NORMAL}}}, intercept: {{"), "Did you mean prime | id?"),
        (("{intercept: {", "{sd: {family: uniform, lower: -2, upper: 0}, intercept: {"), "no weight there"),
        (("mean: 6, sd: 1", "mean: 6, sd: 1, lower: 0"), "with no lower, upper or outside"),
        ((SLOPE, "(1 | id)", "term: prime", "term: prime\n      h0_slopes: false"), "no random slope"),
        (("term: prime", "term: [load]", "    h1:", "    direction: less\n    h1:"), "has no direction"),
    ],
)
def test_a_slip_in_the_plan_is_named(edits, message):
    assert message in " ".join(refusals(PLAN, *edits))


def test_the_plan_is_said_back_in_the_outcomes_units():
    words = said(plan_of(PLAN))
    assert "its coefficient is half of the difference between the two, in that order" in words
    assert "puts 95% between 56.8 and 2864 in rt" in words  # exp(6 ± 1.96)
    assert "6.2% more rt (416 against 392), for unrelated against related" in words  # exp(6 ± 0.03)
    assert "by default LKJ(2)" in words


def test_a_missing_slope_and_a_simple_effect_are_warned_of():
    assert lint(plan_of(PLAN)) == []
    assert "without its random slope" in lint(plan_of(PLAN, SLOPE, "(1 | id)"))[0].cause
    assert lint(plan_of(PLAN, SLOPE, "(1 | id)", "term: prime", "term: prime\n      between: [prime]")) == []
    (warning,) = lint(plan_of(PLAN, "coding: {", "coding: {load: {low: 0, high: 1}, "))
    assert "the simple effect where load is low" in warning.cause


def test_the_order_of_keys_and_spaces_mean_nothing():
    weights = ("term: prime", 'term: {prime: 1, "prime:load[high]": 0.5}')
    plan = plan_of(PLAN, *weights)
    other = plan_of(PLAN, *weights, "unrelated: 1, related: -1", "related: -1, unrelated: 1", SLOPE, "(1+prime|id)")
    assert plan_hash(plan) == plan_hash(other)
    stored = plan_from_canonical(canonical_bytes(plan))
    assert describe_model(stored.hypotheses[0], stored) == describe_model(plan.hypotheses[0], plan)


def model(formula, likelihood="normal", **keys):
    return Coefficient(**{"type": "coefficient", "formula": formula, "likelihood": likelihood, "term": "x", **keys})


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(2)
    person, item = np.divmod(np.arange(96), 8)
    x, w = item % 2 - 0.5, item // 2 % 2 - 0.5
    y = 0.5 * x + 0.6 * x * w + rng.normal(0, 0.5, 12)[person] + rng.standard_normal(96)
    others = {"twice": 2 * x, "group": person % 2, "shifted": w - 0.5, "copy": person + 100, "row": np.arange(96)}
    counts = rng.negative_binomial(0.5, 0.1, 96)
    return table_of(person, x=x, w=w, y=y, item=item, yes=y > 0, flat=0 * y, counts=counts, **others)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + twice + (1 | id)", "twice can't be told apart from x"),
        ("y ~ x + flat + (1 | id)", "flat never varies"),
        ("y ~ x + (1 + group | id)", "group never varies within a level of id"),
        ("y ~ x + (1 | id) + (1 | row)", "no level of row has more rows than random effects"),
        ("y ~ x + (1 | id) + (1 | copy)", "id and copy group the rows in the same way"),
        ("y ~ x + (1 | id) + (1 | flat)", "flat has only one level"),
        ("copy ~ x + (1 | id)", "copy never varies within a level of id"),
        ("twice ~ x + (1 | id)", "twice has no spread around the model"),
    ],
)
def test_a_model_that_cannot_be_identified_is_refused_by_name(table, formula, message):
    with pytest.raises(NotComputableError, match=message):
        model(formula).reduce(table)


@pytest.mark.parametrize("likelihood", ["lognormal", "bernoulli", "poisson"])
def test_an_impossible_outcome_is_named(table, likelihood):
    with pytest.raises(InputError, match=r"y is -?[\d.]+ for participant \d+, but"):
        model("y ~ x + (1 | id)", likelihood).reduce(table)


def test_simple_slopes_are_those_of_least_squares_under_wide_priors(table):
    test, (x, w, y) = model("y ~ x * w", term="x:w"), (table[name].values for name in "xwy")
    _, slope, _, interaction = np.linalg.lstsq(np.column_stack([x * 0 + 1, x, w, x * w]), y)[0]
    rows = test.listings(table, test.reduce(table), None)[1].rows
    assert [row[1] for row in rows] == pytest.approx(slope + interaction * w.std(ddof=1) * np.arange(-1, 2), abs=0.03)


def test_a_weighted_sum_is_the_coefficient_of_the_recoded_model(table):
    wide = {key: {"family": "normal", "mean": 0, "sd": 20} for key in ("intercept", "slopes")}
    weighted = model("y ~ x * w + (1 | id)", term={"x": 1, "w:x": 0.5}, priors=wide).reduce(table)
    recoded = model("y ~ x * shifted + (1 | id)", priors=wide).reduce(table)
    found, wanted = (each.weigh(priors.Cauchy(0.5)) for each in (weighted, recoded))
    assert found.log_bf10 == pytest.approx(wanted.log_bf10, abs=found.error + wanted.error)
    assert weighted.observed().value == pytest.approx(recoded.observed().value)


@pytest.mark.parametrize(
    ("formula", "likelihood", "keys", "analysis"),
    [
        ("y ~ x * w + (1 | id)", "normal", {"term": "x:w"}, "random slope of x by id, w by id and x:w by id"),
        ("yes ~ x + (1 + x | id)", "normal", {}, "a logistic model"),
        ("counts ~ x + (1 + x | id)", "poisson", {}, "a negative binomial model"),
        ("y ~ x + (1 + x | id) + (1 | item)", "normal", {}, None),
    ],
)
def test_the_data_point_to_a_better_model(table, formula, likelihood, keys, analysis):
    found = list(model(formula, likelihood, **keys).concerns(table, None))
    assert [analysis in each.analysis for each in found] == [True] * bool(analysis)
    assert all(np.isfinite(each.statistic.roughly(()).weigh(priors.Normal(0, 0.3)).log_bf10) for each in found)


def test_simulated_studies_have_the_effects_that_were_asked_for():
    plan = plan_of(PLAN, SLOPE, f"{SLOPE} + (1 + prime | item)")
    test, population = plan.hypotheses[0].test, Population(0.2, random_sd={"id:prime": 0.1}, levels={"item": 36})
    made = test.simulate(np.random.default_rng(0), shape_finder(plan)(plan.hypotheses[0]), 200, 0.05, population)
    signed = (np.log(made["rt"].values) * np.where(made["prime"].holds("related"), -1, 1)).reshape(200, 36)
    assert signed.mean() == pytest.approx(0.05, abs=0.025)
    assert signed.mean(axis=1).std() == pytest.approx(np.hypot(0.1, 0.2 / 6), rel=0.15)
    assert (made["prime"].holds("related").reshape(200, 36).sum(axis=0) == 100).all()


def test_a_study_runs_with_looks_and_a_multiverse_and_verifies(tmp_path):
    steps = "steps: [{do: outliers, column: rt, method: sd, cutoff: 3, alternatives: [skip]}]\nhypotheses:"
    text = edited(PLAN, "hypotheses:", steps, "{design: open}", "{design: sequential, min_n: 10, max_n: 20, every: 5}")
    (tmp_path / "plan.yaml").write_text(text)
    plan, study = plan_of(text), Study(tmp_path / "plan.yaml")
    made = plan.hypotheses[0].test.simulate(
        np.random.default_rng(1), shape_finder(plan)(plan.hypotheses[0]), 20, 0.01, Population(0.2, trials=3)
    )
    study.lock()
    (result,) = study.run(made.to_frame().assign(item="a")).hypotheses
    assert result.looks[-1].log_bf10 == result.log_bf10 and 0 < result.error <= 0.03
    assert len(result.variants) == 2 and result.multiverse.count == 2 and result.influence.checked == result.n
    rows = {name: numbers for name, _, *numbers in result.listings[0].rows}
    assert rows["prime"] == pytest.approx(
        [result.estimate.median, result.estimate.lower, result.estimate.upper], abs=1e-4
    )
    assert rows["residual SD"][0] == pytest.approx(0.2, abs=0.04)
    assert study.verify().verdict == "verified"
    study.report(tmp_path / "report", formats=["html"])


PAGES = "".join(
    (Path(__file__).parents[2] / "docs" / name).read_text("utf-8") for name in ("coefficient.md", "from-brms.md")
)
EXAMPLES = [block for block in re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL) if block.startswith("format:")]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_plans_pass_without_a_warning(example):
    assert lint(plan_of(example)) == []
