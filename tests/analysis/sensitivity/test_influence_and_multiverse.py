"""Both must agree with separate analyses of the altered data, or of the altered plan."""

from itertools import product

import numpy as np
import pytest

from prereg.analysis import analyse
from prereg.analysis.sensitivity import branching
from prereg.errors import InputError
from prereg.table import Column, Dataset, Table
from support.design_plans import (
    COIN,
    COLUMNS,
    KENDALL,
    ONE,
    PEARSON,
    RATES,
    RAW,
    WELCH,
    dataset,
    fixed,
    hypothesis,
    normal,
    plan_of,
    point,
    with_t,
)

rng = np.random.default_rng(2)
X = rng.normal(size=24)
DATA = dataset(x=X, y=np.round(X / 2 + rng.normal(0.5, 1, 24), 1), g=np.arange(24) % 2, hit=X > -0.5)


def plain(plan, data):
    return analyse(plan, data, sensitivity=False).hypotheses


def without(person):
    return dataset(**{name: np.delete(column.values, person) for name, column in DATA.main.columns.items()})


@pytest.mark.parametrize("test", [ONE, WELCH, PEARSON, KENDALL, COIN, RATES])
def test_influence_is_the_analysis_without_each_participant(test):
    plan = plan_of(hypothesis(test, normal(0.3, 0.4), robustness=[point(0.3)]))
    whole = analyse(plan, DATA).hypotheses[0]
    each = [plain(plan, without(person))[0] for person in range(24)]
    logs, found = np.array([result.log_bf10 for result in each]), whole.influence
    assert found.participant == np.abs(logs - whole.log_bf10).round(8).argmax()
    assert (found.log_bf10, found.min_log_bf10, found.max_log_bf10) == pytest.approx(
        (logs[found.participant], logs.min(), logs.max())
    )
    assert found.changers == sum(result.evidence != whole.evidence for result in each)


def test_one_outlier_who_hides_an_effect_is_named_by_arrival():
    y = [np.nan, *with_t(5, 20).main["y"].values[:10], -15, *with_t(5, 20).main["y"].values[10:]]
    found = analyse(plan_of(hypothesis()), dataset(y=y)).hypotheses[0].influence
    assert (found.participant, found.checked, found.changes_evidence) == (11, 21, True)


def test_a_participant_without_whom_there_is_no_test_is_counted():
    found = analyse(plan_of(hypothesis()), dataset(y=[1, 1, 1, 2])).hypotheses[0].influence
    assert (found.checked, found.not_computable) == (4, 1)


def test_a_costly_test_says_when_it_has_too_many_participants():
    tested = hypothesis(RAW | {"sd_prior": {"family": "uniform", "lower": 0.5, "upper": 2}}, point(0.1))
    found = analyse(plan_of(tested), with_t(1, 201)).hypotheses[0].influence
    assert (found.checked, found.changes_evidence) == (0, None)
    assert "201" in found.note


FILTER = {"do": "keep_rows", "when": "x > -1"}
TRIM = {"id": "trim", "do": "outliers", "column": "y", "method": "sd", "cutoff": 1.5}
SHIFT = {"do": "derive", "columns": {"y": "y + 0.1"}}
CHANGES = [{"when": "x > -0.8"}, "skip"], [{"method": "mad"}, {"action": "winsorize"}], [{"columns": {"y": "y - 2"}}]


def varied(step, changes):
    return step | {"alternatives": changes}


def multiverse_plan(**keys):
    filtering, trimming, shifting = map(varied, (FILTER, TRIM, SHIFT), CHANGES)
    return plan_of(hypothesis(steps=[shifting]), hypothesis(id="H2"), steps=[filtering, trimming], **keys)


def test_each_universe_is_the_plan_with_those_choices():
    registered, other = analyse(multiverse_plan(), DATA).hypotheses
    expected = []
    for changes in product(*([{}, *each] for each in CHANGES)):
        steps = [step | change for step, change in zip((FILTER, TRIM, SHIFT), changes, strict=True) if change != "skip"]
        expected.append(plain(plan_of(hypothesis(), steps=steps), DATA)[0])
    found = registered.multiverse
    assert [each.log_bf10 for each in found.universes] == pytest.approx([each.log_bf10 for each in expected])
    assert [each.n for each in found.universes] == [each.n for each in expected]
    assert found.agree == np.mean([each.evidence == registered.evidence for each in expected])
    logs = np.reshape([each.log_bf10 for each in expected], (3, 3, 2))
    assert [choice.swing for choice in found.choices] == pytest.approx([np.ptp(logs, axis).mean() for axis in range(3)])
    assert found.choices[1].median_log_bf10 == pytest.approx(np.median(logs, (0, 2)))
    assert found.matters_most == found.choices[np.argmax([np.ptp(logs, axis).mean() for axis in range(3)])].step
    assert (found.count, other.multiverse.count, found.choices[1].step) == (18, 9, "trim")


def test_shared_steps_run_once(monkeypatch):
    ran, apply_step = [], branching.apply_step
    monkeypatch.setattr(branching, "apply_step", lambda step, *rest: ran.append(step.do) or apply_step(step, *rest))
    analyse(multiverse_plan(), DATA)
    assert ran.count("keep_rows") == 2
    assert ran.count("outliers") <= 9


def test_exclusions_that_are_put_off_give_the_same_universes():
    """Only a participant who is sometimes excluded has a time of which there is no log."""
    person = np.repeat(np.arange(12), 8)
    times = np.where(person == 3, -1, 1) * rng.lognormal(0.3, 0.5, 96)
    columns = dataset(y=times, x=rng.normal(size=96)).main.columns | {"id": Column("number", person.astype(float))}
    data = Dataset(Table(columns, person, np.arange(96), "id"))
    keys = {"data": {"participant": "id", "columns": COLUMNS | {"id": {"type": "integer"}}}}
    choices = [
        ({"do": "exclude_participants", "when": "mean(y) < 0"}, [{"when": "mean(y) < 1.4"}, "skip"]),
        (TRIM | {"by": ["id"]}, ["skip"]),
        ({"do": "exclude_participants", "when": "mean(x) > 0.3"}, [{"when": "count(x) < 8"}]),
        ({"do": "summarize", "columns": {"y": "mean(y)"}}, [{"columns": {"y": "mean(log(y))"}}]),
        (TRIM | {"id": "people"}, [{"cutoff": 1}]),
    ]
    found = analyse(plan_of(hypothesis(), steps=[varied(*each) for each in choices], **keys), data).hypotheses[0]
    expected = []
    for changes in product(*([{}, *each] for _, each in choices)):
        steps = [step | change for (step, _), change in zip(choices, changes, strict=True) if change != "skip"]
        try:
            expected.append(plain(plan_of(hypothesis(), steps=steps, **keys), data)[0].log_bf10)
        except InputError:
            expected.append(None)
    assert [each.log_bf10 for each in found.multiverse.universes] == pytest.approx(expected)
    assert expected[2] is not None
    assert None in expected


def test_the_multiverse_sees_only_the_data_at_the_stop():
    found = analyse(multiverse_plan(stopping=fixed(10)), DATA).hypotheses[0]
    assert found.multiverse.universes[0].log_bf10 == pytest.approx(found.log_bf10)
    assert found.all_data.n > max(each.n for each in found.multiverse.universes)


def test_a_universe_that_fails_is_kept_and_names_no_id():
    steps = [varied(FILTER, [{"when": "x > 9"}]), varied(SHIFT, [{"columns": {"y": "log(y)"}}])]
    plan = plan_of(hypothesis(), steps=steps, data={"participant": "id", "columns": COLUMNS | {"id": {"type": "text"}}})
    ids = Column("text", np.arange(24.0), tuple(f"secret {number}" for number in range(24)))
    table = Table({**DATA.main.columns, "id": ids}, DATA.main.person, DATA.main.row, "id")
    found = analyse(plan, Dataset(table)).hypotheses[0].multiverse
    assert (found.count, found.not_computable, found.agree, found.matters_most) == (4, 3, 0.25, None)
    assert "log" in found.universes[1].note
    assert "at least 2" in found.universes[2].note
    assert "secret" not in found.model_dump_json()


def test_a_plan_without_alternatives_has_no_multiverse():
    assert analyse(plan_of(hypothesis(), steps=[FILTER]), DATA).hypotheses[0].multiverse is None


def test_a_pooled_hypothesis_has_the_universes_of_the_one_that_it_pools():
    pooled = hypothesis({"type": "meta_analysis", "of": "H1", "model": "fixed"}, id="All")

    def results(common, own):
        return analyse(plan_of(hypothesis(steps=[own]), pooled, steps=[common], split_by="g"), DATA).hypotheses[1]

    found = results(varied(FILTER, CHANGES[0][:1]), varied(SHIFT, CHANGES[2])).multiverse
    expected = [results(FILTER | a, SHIFT | b).log_bf10 for a in ({}, CHANGES[0][0]) for b in ({}, CHANGES[2][0])]
    assert [each.log_bf10 for each in found.universes] == pytest.approx(expected)


def test_a_linear_model_has_a_region_and_influence_but_no_oracle():
    model = {"type": "model_comparison", "outcome": "y", "effect": ["x"]}
    found = analyse(plan_of(hypothesis(model, {"family": "g"})), DATA).hypotheses[0]
    end = found.region.upper
    at_the_end = plain(plan_of(hypothesis(model, {"family": "g", "continuous": end / 2**0.5})), DATA)[0]
    assert abs(at_the_end.log_bf10) == pytest.approx(np.log(3), abs=1e-6)
    assert (found.influence.checked, found.oracle) == (24, None)
