"""A default that is corrected for new plans, with `stopping.counted` as the example."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import prereg
from prereg.analysis import analyse
from prereg.plan.checks.compliance import overrides
from prereg.plan.corrected import corrected_plan
from prereg.plan.diff import diff_plans
from prereg.plan.templates import template_text
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash
from prereg.plan.text.load import load_plan, load_plan_text
from support import studies
from support.plans import edited

FROZEN = Path(__file__).parents[1] / "frozen" / "format-1" / "counted-in-tests"
TEXT = (FROZEN / "plan.yaml").read_text("utf-8")
STORED = next((FROZEN / "plan.prereg" / "plans").iterdir()).read_bytes()


@pytest.fixture
def locked():
    return plan_from_canonical(STORED)


def test_a_new_plan_gets_the_corrected_value_written_in():
    plan = load_plan_text(TEXT).plan
    assert b'"counted":"after_steps"' in canonical_bytes(plan)
    assert corrected_plan(plan) is None


@pytest.mark.parametrize("keys", ["counted: in_tests", "monitor: [H1, H2]"])
def test_a_plan_can_ask_for_the_released_behaviour(keys):
    plan = load_plan_text(edited(TEXT, "n: 12", f"n: 12, {keys}")).plan
    assert (plan.stopping.counted, corrected_plan(plan)) == ("in_tests", None)


def test_a_stored_plan_keeps_its_bytes_and_its_meaning(locked):
    assert (canonical_bytes(locked), locked.stopping.setting("counted")) == (STORED, "in_tests")
    assert canonical_bytes(load_plan_text(TEXT, locked=locked).plan) == STORED
    assert corrected_plan(locked) == load_plan_text(TEXT).plan == load_plan_text(TEXT, locked=locked, adopt=True).plan


def test_an_amendment_of_something_else_adopts_nothing(locked):
    text = edited(TEXT, "h1: 6", "h1: 8")
    amended = load_plan_text(text, locked=locked).plan
    assert [change.path for change in diff_plans(locked, amended)] == ["evidence.h1"]
    assert plan_hash(load_plan_text(text, locked=amended).plan) == plan_hash(amended)


def test_a_plan_under_a_standard_does_not_look_edited_either(tmp_path):
    (tmp_path / "lab.yaml").write_text("format: 1\nname: Lab\nversion: 1\nevidence: {h1: 6, h0: 6}\n")
    (tmp_path / "plan.yaml").write_text(f"{TEXT}extends: lab.yaml\n")
    content = canonical_bytes(load_plan(tmp_path / "plan.yaml").plan).replace(b'"counted":"after_steps",', b"")
    assert canonical_bytes(load_plan(tmp_path / "plan.yaml", locked=plan_from_canonical(content)).plan) == content


def test_the_corrected_result_stands_beside_the_registered_one_until_it_is_adopted(tmp_path):
    shutil.copytree(FROZEN.with_name("ties-rates-ranks"), tmp_path, dirs_exist_ok=True)
    study = prereg.Study(tmp_path / "plan.yaml")
    (corrected,) = (each for each in study.status()["H1"].beside if each.kind == "corrected_default")
    assert "Ties" in corrected.reason
    study.amend("The corrected defaults are adopted.")
    adopted = study.status()["H1"]
    assert (adopted.log_bf10, adopted.classical.p, adopted.beside) == (corrected.log_bf10, corrected.p, ())
    assert "edit" not in {deviation.kind for deviation in study.verify().deviations}


@pytest.mark.parametrize(("n", "shown"), [(12, []), (14, [(13, False)]), (15, [])])
def test_the_corrected_count_is_shown_only_where_the_old_one_leaves_a_study_short(n, shown):
    stored = studies.plan({"test": studies.ONE_SAMPLE}, stopping={"design": "fixed", "n": n})
    (found,) = analyse(stored, studies.dataset(y=np.append(np.nan, np.arange(13))), sensitivity=False).hypotheses
    assert [(each.n, each.differs) for each in found.beside] == shown


def test_a_correction_that_leaves_no_result_contests_the_registered_one():
    x = np.geomspace(1e3, 9e4, 30).round(1)
    data, step = studies.dataset(x=x, z=np.round(x + 0.1, 1)), {"do": "derive", "columns": {"y": "z - x"}}
    stored = studies.plan({"test": studies.ONE_SAMPLE}, steps=[step], stopping={"design": "fixed", "n": 40})
    (found,) = analyse(stored, data, sensitivity=False).hypotheses
    assert (found.evidence, found.contested, found.beside[0].log_bf10) == ("h1", True, None)
    assert "rounding error" in found.beside[0].reason
    assert analyse(corrected_plan(stored), data).hypotheses[0].status == "not_computable"


def test_a_scale_that_a_standard_leaves_alone_does_not_count_as_stated(tmp_path):
    (tmp_path / "lab.yaml").write_text("format: 1\nname: Lab\nversion: 1\npriors: {usual: {family: g}}\n")
    text = re.sub(r"h1: \{family: g.*", "h1: {use: usual}", template_text("repeated_measures"))
    plan = load_plan_text(f"{text}\nextends: lab.yaml\n", folder=tmp_path).plan
    assert (plan.hypotheses[0].h1.slopes, overrides(plan)) == ("per_cell", ())
    assert load_plan_text(f"{text}\nextends: lab.yaml\n", locked=plan).plan == plan


def test_a_default_that_the_release_wrote_out_is_kept_until_it_is_adopted(tmp_path):
    shutil.copytree(FROZEN.with_name("unequal-skewed-rare"), tmp_path, dirs_exist_ok=True)
    study = prereg.Study(tmp_path / "plan.yaml")
    before = study.status()
    assert [len(each.beside) for each in before.hypotheses] == [1, 1, 1, 2, 1, 1]
    study.amend("The corrected defaults are adopted.")
    for name in ("H1", "H2", "H3", "H5", "H6"):
        assert study.status()[name].log_bf10 == before[name].beside[0].log_bf10


def test_a_stated_value_in_one_branch_is_not_taken_for_the_old_default_of_another():
    test = "{type: two_groups, outcome: rating, group: condition, levels: [treatment, control], units: raw}"
    branch = f"    instead: [{{when: count() > 99, test: {test}}}]\n    direction"
    text = edited(
        edited(template_text("two_groups"), "variances: checked", "variances: equal"), "    direction", branch
    )
    plan = load_plan_text(text).plan
    assert [each.test.variances for each in plan.hypotheses[0].branches] == ["equal", "checked"]
    assert load_plan_text(text, locked=plan).plan == plan
