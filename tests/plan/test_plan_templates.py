import re
import runpy
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import prereg
from prereg.analysis.lint import lint
from prereg.errors import InputError
from prereg.plan.checks.compliance import overrides
from prereg.plan.describe import describe_plan, missing_prose
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.schema import plan_schema, standard_schema
from prereg.plan.templates import template_text, templates
from prereg.plan.text.expected_keys import expected_at
from prereg.plan.text.load import load_plan, load_plan_text

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ["reaction-time", "questionnaire", "replication", "factorial", "multi-lab"]
DRAFT = """\
data:
  participant: ppt
  columns:
    ppt: {type: text, from: Participant}
    trial: {type: integer}
    flanker: {type: category, levels: ["no", same side]}
    acc: {type: boolean}
    response_rt: {type: number}
"""


@pytest.mark.parametrize("name", templates())
def test_a_template_is_short_and_passes_as_written(name):
    text = template_text(name)
    plan = load_plan_text(text).plan
    assert lint(plan) == []
    assert describe_plan(plan) and len(text.splitlines()) < 45


def test_every_test_has_a_template_of_its_name():
    for name in expected_at(Hypothesis, "test").by_tag:
        assert load_plan_text(template_text(name)).plan.hypotheses[0].test.type == name


def test_an_unknown_template_is_named():
    with pytest.raises(InputError, match="Did you mean paired"):
        template_text("pared")


def test_drafted_columns_take_the_parts_of_the_templates():
    plan = load_plan_text(template_text("reaction_time", DRAFT)).plan
    assert plan.steps[2].by == ("ppt", "flanker")
    assert plan.steps[3].columns["slow"] == 'mean(response_rt, where=flanker == "same side")'
    test = load_plan_text(template_text("two_groups", DRAFT)).plan.hypotheses[0].test
    assert (test.outcome, test.group, test.levels) == ("response_rt", "flanker", ("no", "same side"))
    three = DRAFT.replace("same side", "b, c")
    test = load_plan_text(template_text("contrast", three)).plan.hypotheses[0].test
    assert test.weights == {"no": -1, "b": 0.5, "c": 0.5}


def test_a_part_that_no_drafted_column_can_play_is_named_by_the_check():
    with pytest.raises(InputError, match="no column helped"):
        load_plan_text(template_text("two_proportions", DRAFT.replace("boolean", "text")))


TRIAL = """data:
  columns:
    age: {type: number}
    gender: {type: category, levels: [female, male]}
    arm: {type: category, levels: [app, therapy, waitlist]}
    phq_baseline: {type: number}
    phq_week_8: {type: integer}
"""


def test_a_pilots_demographics_are_not_guessed_to_be_what_is_tested():
    groups, pairs = (load_plan_text(template_text(name, TRIAL)).plan for name in ("two_groups", "paired"))
    assert (groups.hypotheses[0].test.outcome, groups.hypotheses[0].test.group) == ("phq_week_8", "arm")
    assert pairs.hypotheses[0].test.outcomes == ("phq_week_8", "phq_baseline")


def test_a_template_of_trials_finds_the_participants_and_says_what_the_pilot_lacks():
    diary = "data:\n  columns: {case: {type: number}, code: {type: text}, stress: {type: number}}"
    text = template_text("coefficient", diary)
    assert "  participant: code " in text and "No column could stand for item and condition." in text
    assert "formula: stress ~ condition + (1 + condition | code) + (1 + condition | item)" in text


def test_the_schemas_admit_what_people_write():
    plans = [*map(template_text, templates()), *((ROOT / "plans" / n / "plan.yaml").read_text() for n in EXAMPLES)]
    validator = Draft7Validator(plan_schema())
    for text in plans:
        validator.validate(YAML(typ="safe", pure=True).load(text))
    Draft7Validator(standard_schema()).validate(YAML(typ="safe", pure=True).load(ROOT / "plans/lab-standard.yaml"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_complete_and_runs_to_its_stop(name, tmp_path):
    folder = shutil.copytree(ROOT / "plans", tmp_path / "plans") / name
    plan = load_plan(folder / "plan.yaml").plan
    assert (lint(plan), missing_prose(plan)) == ([], [])
    study = prereg.Study(folder / "plan.yaml")
    study.lock()
    results = study.run(folder / "simulated.csv")
    assert (results.decision, results.deviations) == ("stop", ())
    assert {each.status for each in results.hypotheses} <= {"tested", "estimated"}


def test_the_examples_data_are_what_their_script_makes(tmp_path):
    runpy.run_path(str(ROOT / "plans/simulate.py"))["main"](tmp_path)
    for name in EXAMPLES:
        made, kept = ((folder / name / "simulated.csv").read_text() for folder in (tmp_path, ROOT / "plans"))
        assert made == kept


def yaml_in(page):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_plans_in_the_manual_load(tmp_path):
    robustness = load_plan_text(yaml_in("plan.md")[0]).plan.hypotheses[0].robustness
    assert [prior.family for prior in robustness] == ["half_normal", "half_normal", "cauchy", "uniform"]
    standard, plan = yaml_in("standards.md")
    (tmp_path / "lab-standard.yaml").write_text(standard)
    (tmp_path / "study").mkdir()
    found = overrides(load_plan_text(plan, folder=tmp_path / "study").plan)
    assert [each.what for each in found] == ["step errors", "step lapses"]
