"""Studies as released versions stored them. Add to them; never regenerate or edit one. Their data are simulated."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest

import prereg
from prereg.plan.schema import plan_schema
from prereg.plan.text.canonical import plan_from_canonical, plan_hash
from prereg.plan.text.load import load_plan
from prereg.record.results import EventKind

STUDIES = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/expected.json"))
each_study = pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.name)
# Resolved before the lock, or in need of a program that the tests can't count on.
NEVER_STORED = {"use", "extends", "without", "julia", "Rscript"}


def expected(study):
    return json.loads((study / "expected.json").read_text())


def assert_verifies(target, study):
    wanted = expected(study)
    found = prereg.verify(target, expect=[wanted["plan_hash"], wanted["record_hash"]], trust=[*study.glob("*.pem")])
    assert (found.verdict, [[each.kind, each.declared] for each in found.deviations]) == (
        wanted["verdict"],
        wanted["deviations"],
    )
    checks = {check.name: check.status for check in found.checks}
    # Results from before an erasure can't be recomputed.
    assert checks["results"] == ("not_checked" if any(each.erased for each in found.deviations) else "passed")
    assert (checks["timestamps"] == "passed") == (study / "root.pem").exists()


@each_study
def test_a_record_keeps_its_hashes_and_its_verdict(study):
    assert_verifies(study / "plan.yaml", study)


@pytest.mark.parametrize(
    "bundle", [path for study in STUDIES for path in study.glob("*.zip")], ids=lambda p: p.parent.name
)
def test_a_bundle_does_too(bundle):
    assert_verifies(bundle, bundle.parent)


@each_study
def test_a_plan_file_alone_gets_the_locked_plan_but_for_corrected_defaults(study, tmp_path):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("plan.prereg"))
    file = tmp_path / "plan.yaml"
    stored = {path.stem: plan_from_canonical(path.read_bytes()) for path in study.glob("plan.prereg/plans/*")}
    locked = [plan for digest, plan in stored.items() if plan_hash(load_plan(file, locked=plan).plan) == digest]
    assert locked, "an untouched file must never look edited"
    assert prereg.Study(file).check().plan_hash == plan_hash(load_plan(file, locked=locked[0], adopt=True).plan)


@each_study
def test_a_record_can_still_be_reported(study, tmp_path):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    prereg.Study(tmp_path / "plan.yaml").report(tmp_path / "report", formats=["html"])
    assert expected(study)["record_hash"] in (tmp_path / "report" / "report.html").read_text("utf-8")


def test_an_unfinished_study_can_go_on(tmp_path):
    shutil.copytree(Path(__file__).parent / "format-1" / "blind-interim", tmp_path, dirs_exist_ok=True)
    study = prereg.Study(tmp_path / "plan.yaml")
    study.finish("The lab closed.")
    assert study.verify(expect=expected(tmp_path)["record_hash"]).verdict == "declared_deviations"


def words_in(value):
    if isinstance(value, dict):
        return {*value, *words_in([*value.values()])}
    return set().union(*map(words_in, value)) if isinstance(value, list) else {value}


def words_allowed_by(schema):
    if not isinstance(schema, dict):
        return set().union(*map(words_allowed_by, schema)) if isinstance(schema, list) else set()
    return {*schema.get("properties", ()), *schema.get("enum", ()), *words_allowed_by([*schema.values()])}


def test_every_key_and_choice_of_a_plan_and_every_kind_of_entry_is_frozen():
    plans = [json.loads(path.read_bytes()) for study in STUDIES for path in study.glob("plan.prereg/plans/*")]
    assert words_allowed_by(plan_schema()) - words_in(plans) <= NEVER_STORED
    lines = [line for study in STUDIES for line in (study / "plan.prereg" / "ledger.jsonl").read_bytes().splitlines()]
    assert {json.loads(line)["entry"]["kind"] for line in lines} == set(get_args(EventKind))


def test_only_the_corrections_that_bear_on_a_result_are_given_as_its_reasons():
    groups, visits = prereg.verify(Path(__file__).parent / "format-1" / "mixed-design-pooled" / "plan.yaml").hypotheses
    assert ["sphericity" in each.beside[0].reason for each in (groups, visits)] == [False, True]
    assert ["One variance" in each.beside[0].reason for each in (groups, visits)] == [True, False]
