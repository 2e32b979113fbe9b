import json
import shutil

import pytest

from prereg.analysis.design import simulate_design
from prereg.plan.design_settings import DesignSettings
from prereg.plan.text.canonical import plan_hash
from prereg.plan.text.load import load_plan_text
from prereg.record.storage.folder import record_path
from prereg.record.verify.audit import audit
from prereg.record.verify.on_disk import verify
from prereg.report.documents.audit import audit_report
from prereg.report.documents.design import design_report
from prereg.report.documents.stage1 import DESIGN_TABLE, stage1_report
from prereg.report.documents.stage2 import stage2_report
from prereg.report.documents.verification import verification_report
from support.reports import Page, locked, mean_of, plan_of, scores


def loaded(plan):
    return load_plan_text(json.dumps(plan)).plan


def test_stage_1_holds_all_of_the_plans_prose_and_the_design_table(sample):
    plan = sample.plans[0]
    files = stage1_report(plan, sample.state.versions, simulate_design(plan, workers=1), ["html"]).files
    words, first = Page(files["stage1.html"]).words, plan.hypotheses[0]
    prose = [plan.background, plan.design, plan.recruitment, plan.measures, plan.existing_data, plan.stopping.rationale]
    prose += [first.claim, first.question, first.h1.justification, *dict(first.interpretation).values()]
    assert all(each in words for each in (*prose, first.rationale, first.theory, *DESIGN_TABLE, plan_hash(plan)))
    assert "This plan is locked" in words and "Draft" not in words and "2,000 studies" in words
    osf, short = files["osf.txt"].decode(), files["aspredicted.txt"].decode()
    assert all(each in osf for each in (*prose, plan_hash(plan)))
    assert "2.5 standard deviations" in osf.partition("and exclusion\n")[2].partition("Missing data\n")[0]
    assert all(f"\n{number}) " in short for number in range(1, 9)) and plan_hash(plan) in short


def test_a_plan_that_is_not_the_locked_one_is_a_draft_on_every_page(sample, pdf_pages):
    output = stage1_report(loaded(plan_of([mean_of("H1")])), sample.state.versions, formats=["html", "pdf"])
    words = Page(output.files["stage1.html"]).words
    assert "It differs from the locked plan" in words and "In H1: claim (what it predicts)" in words
    assert output.files["osf.txt"].startswith(b"DRAFT") and b"[The plan has no design.]" in output.files["osf.txt"]
    assert all("DRAFT" in page.replace(" ", "") for page in pdf_pages(output))


@pytest.mark.parametrize(
    "priors",
    [
        {"h1": {"family": "point", "value": 0.5}},
        {"h1": {"family": "moment", "mode": 0.4}},
        {"h1": {"family": "replication", "t": 2.5, "n1": 30}, "direction": "greater"},
        {"h1": {"family": "uniform", "lower": 0.2, "upper": 0.9}},
        {"h1": {"family": "student_t", "location": 0.35, "scale": 0.1, "df": 3}, "direction": "greater"},
        {
            "h1": {"family": "cauchy", "scale": 1, "outside": [-0.1, 0.1]},
            "h0": {"family": "cauchy", "scale": 1, "lower": -0.1, "upper": 0.1},
        },
    ],
)
def test_every_kind_of_prior_is_drawn_in_both_stages(tmp_path, priors):
    snapshot = locked(tmp_path, plan_of([mean_of("H1", **priors)])).run(scores(25))
    for output in (stage1_report(snapshot.plan, formats=["svg"]), stage2_report(snapshot, ["svg"])):
        figures = [content for name, content in output.files.items() if "-h1" in name]
        assert figures and not any(b"nan" in figure for figure in figures)


def test_both_stages_list_where_a_plan_overrides_its_standard(tmp_path):
    standard = {"format": 1, "name": "Sleep lab", "version": "2", "evidence": {"h1": 6, "h0": 6}}
    (tmp_path / "lab.yaml").write_text(json.dumps(standard))
    snapshot = locked(tmp_path, plan_of([mean_of("H1")], extends="lab.yaml")).run(scores(20))
    for output in (stage1_report(snapshot.plan, formats=["html"]), stage2_report(snapshot, ["html"])):
        words = Page(next(iter(output.files.values()))).words
        assert "Sleep lab, version 2" in words and "Where the plan overrides its standard" in words


def test_the_design_page_gives_each_scenarios_chances():
    plan = loaded(plan_of([mean_of("H1")], {"design": "sequential", "min_n": 10, "max_n": 50, "every": 10}))
    analysis = simulate_design(plan, DesignSettings(effects=(0, 0.5), studies=400, chance=0.8), workers=1)
    page = Page(design_report(plan, analysis, ["html"]).files["design.html"])
    assert all(f"{100 * scenario.inconclusive:.1f}%" in page.words for scenario in analysis.scenarios)
    assert "The sample size needed" in page.words and sum(tag == "img" for tag, _ in page.tags) == 2


def test_an_editor_and_a_lab_see_a_damaged_record_for_what_it_is(tmp_path):
    (tmp_path / "sound").mkdir()
    study = locked(tmp_path / "sound", plan_of([mean_of("H1")], {"design": "fixed", "n": 20}))
    digest = study.run(scores(20)).state.plan_hash
    shutil.copytree(tmp_path / "sound", tmp_path / "damaged")
    victim = max(
        (each for each in record_path(tmp_path / "damaged" / "plan.yaml").rglob("*") if each.is_file()), key=str
    )
    victim.write_bytes(victim.read_bytes() + b"x")

    def page(name):
        found = verify(tmp_path / name / "plan.yaml", expect=[digest])
        return Page(verification_report(found, ["html"]).files["verification.html"]).words

    for part in ("Verified", "Matches a published hash", "What is not", "BF01 = "):
        assert part in page("sound")
    assert "The record failed verification" in page("damaged")
    assert "followed its" not in page("damaged") and "BF" not in page("damaged")
    words = Page(audit_report(audit(tmp_path)).files["audit.html"]).words
    assert "1 study needs attention" in words and "Failed: 1 · Verified: 1" in words
