"""The slips that people make at the keyboard, and whether each screen then points the right way."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

from prereg import Study, demo
from support.commands import prereg

PLAN = """
format: 1
title: Coins
data:
  columns:
    heads: {type: boolean}
hypotheses:
  - id: H1
    test: {type: binomial, outcome: heads, against: 0.5}
    direction: greater
    h1: {family: beta, a: 1, b: 1}
evidence: {h1: 3, h0: 3}
stopping: {design: fixed, n: 6}
"""


@pytest.fixture(autouse=True)
def locked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plan.yaml").write_text(PLAN)
    prereg("lock", "plan.yaml")


def run(tosses):
    Path("data.csv").write_text("\n".join(["heads", *tosses, ""]))
    return prereg("run", "plan.yaml", ".")


def amend(old, new):
    Path("plan.yaml").write_text(PLAN.replace(old, new))
    return prereg("amend", "plan.yaml", "--reason", "A slip.").out


def advice(screen):
    return screen.rpartition("Next\n")[2]


def test_made_up_data_are_never_recorded_among_real_ones():
    prereg("simulate", "plan.yaml")
    Path("data.csv").write_text("heads\n1\n")
    assert "simulated.csv" in prereg("run", "plan.yaml", ".", status=2).err
    assert Study("plan.yaml").status().arrived == 0
    shutil.rmtree("simulated")
    assert not run("1").err


def test_the_data_may_share_a_folder_with_the_plan_and_all_that_is_written_from_it():
    before = run("111111")
    prereg("stage1", "plan.yaml", "--format", "txt")
    prereg("report", "plan.yaml", "--format", "txt", "--format", "json")
    prereg("export", "plan.yaml")
    Path("~$data.xlsx").write_bytes(b"\0")
    after = prereg("run", "plan.yaml", ".")
    assert after.out == before.out and "Passed over" in after.err


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [(["run", "data.csv", "plan.yaml"], "plan first"), (["init", "data.csv"], "pilot data (--from)")],
)
def test_a_data_file_is_not_taken_for_the_plan(arguments, mend):
    Path("data.csv").write_text("heads\n1\n")
    assert mend in prereg(*arguments, status=2).err


def test_an_unknown_kind_of_reason_is_named_plainly():
    assert (
        "Did you mean plan_error?"
        in prereg("finish", "plan.yaml", "--reason", "x", "--kind", "plan-error", status=2).err
    )


def test_a_name_without_an_ending_gets_one():
    assert "--list" in prereg("init", "second").out and Path("second.yaml").is_file()
    run("111111")
    assert "their ids" not in prereg("bundle", "plan.yaml", "--out", "study").out
    assert zipfile.is_zipfile("study.zip")


def test_a_software_version_is_not_drafted_as_a_date():
    Path("pilot.csv").write_text("rt,psychopyVersion\n1.5,2021.2.3\n2.5,2021.2.3\n")
    prereg("init", "new.yaml", "--from", "pilot.csv")
    assert "psychopy_version: {type: text" in Path("new.yaml").read_text()


def test_what_follows_a_lock_or_an_amendment_depends_on_the_data():
    assert "prereg stage1" in advice(amend("Coins", "Tosses"))
    assert "prereg run plan.yaml .\n" in advice(run("111").out)
    assert "prereg run" in advice(amend("Coins", "Flips"))
    run("111111")
    screen = amend("Coins", "Heads")
    assert "prereg report" in advice(screen) and "prereg run" not in screen
    assert "prereg run" not in prereg("lock", "plan.yaml").out


def test_a_dry_run_of_a_locked_plan_does_not_ask_for_the_lock():
    Path("data.csv").write_text("heads\n1\n")
    assert "prereg lock" not in prereg("run", "plan.yaml", "data.csv", "--dry-run").out


def test_a_plan_with_a_script_is_told_how_to_run():
    step = "steps: [{do: script, file: same.py, columns: {heads: {type: boolean}}}]\n"
    Path("same.py").write_text("pass")
    Path("other.yaml").write_text(PLAN + step)
    for name in ("check", "lock", "status"):
        assert "--allow-scripts" in advice(prereg(name, "other.yaml").out)


def test_an_undeclared_stop_is_pointed_out_at_each_step():
    run("1111")
    assert "marked interim" in prereg("report", "plan.yaml", "--format", "txt").err
    assert "prereg explain plan.yaml D1" in advice(prereg("finish", "plan.yaml").out)
    assert "Paste" not in prereg("finish", "plan.yaml").out
    assert "Declare D1" in advice(prereg("status", "plan.yaml").out)
    assert "undeclared deviations: D1" in prereg("bundle", "plan.yaml").err


def test_a_direction_is_kept_wherever_a_bayes_factor_is_shown():
    # Six straight heads, for a rate above a half: (2^7 - 1) / 7.
    screens = [run("1111110").out, prereg("verify", "plan.yaml", "--out", "checked", status=1).out]
    assert all("as registered: BF+0 = 18.14" in screen and "BF10" not in screen for screen in screens)
    page = Path("checked/verification.html").read_text("utf-8")
    assert "BF<sub>+0</sub>" in page and "BF<sub>10</sub>" not in page
    assert "as registered: BF10 = 18.14" in amend("greater", "less")


def test_the_demo_takes_a_few_looks():
    assert "Verified" in str(demo("shown"))
    assert len(Study("shown/plan.yaml").status()["H1"].looks) >= 3


def test_a_prior_in_milliseconds_on_data_in_seconds_is_questioned_before_the_lock():
    prereg("init", "times.yaml", "--template", "reaction_time")
    for unit, questioned in ((1, True), (1000, False)):
        trials = [
            (who, hard, 0.5 + hard * who / 100 + trial / 50)
            for who in range(8)
            for hard in (0, 1)
            for trial in range(3)
        ]
        rows = [f"P{who},{'in' * hard}congruent,1,{seconds * unit}" for who, hard, seconds in trials]
        Path("pilot.csv").write_text("\n".join(["subject,condition,correct,rt", *rows]))
        assert ("same units" in prereg("run", "times.yaml", "pilot.csv", "--dry-run").out) == questioned


def test_a_drafted_plan_finds_the_standard_error_by_its_name():
    Path("pilot.csv").write_text("n,mean,effectSize,SE\n46,2.6,0.25,0.207\n53,2.1,0.23,0.193\n")
    prereg("init", "pooled.yaml", "--template", "meta_analysis", "--from", "pilot.csv")
    assert "estimate: effect_size\n      se: se" in Path("pooled.yaml").read_text()


def test_a_standard_can_be_checked_and_a_plan_is_told_what_it_overrides():
    Path("lab.yaml").write_text("format: 1\nname: Lab\nversion: 1\nevidence: {h1: 6, h0: 6}\nrequirements: {min_n: 5}")
    assert "not stop at a sample below 5" in prereg("check", "lab.yaml").out
    Path("heir.yaml").write_text(f"{PLAN}extends: lab.yaml")
    assert "thresholds (the standard: 6 for H1" in prereg("check", "heir.yaml").out
    Path("lab.yaml").write_text("format: 1\nname: Lab\nversion: 1\nrequirements: {min_m: 5}")
    assert "Did you mean min_n?" in prereg("check", "lab.yaml", status=2).err


def test_missing_prose_is_listed_by_its_place_in_the_file():
    assert "In H1, under h1: justification (" in prereg("check", "plan.yaml").out


def test_a_p_value_says_that_it_is_one_sided():
    assert "one-sided p = .016" in run("111111").out  # 1 / 2^6


@pytest.mark.parametrize(("answer", "status", "deviations"), [("", 2, 0), ("y", 0, 1)])
def test_at_a_terminal_a_run_on_the_newest_file_alone_is_questioned(answer, status, deviations, monkeypatch):
    Path("named.yaml").write_text(PLAN.replace("  columns:", "  participant: id\n  columns:\n    id: {type: text}"))
    prereg("lock", "named.yaml")
    Path("old.csv").write_text("id,heads\nA,1\nB,0\n")
    Path("new.csv").write_text("id,heads\nC,1\n")
    prereg("run", "named.yaml", "old.csv")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{answer}\n"))
    monkeypatch.setattr("prereg.cli.terminal.can_ask", lambda: True)
    done = prereg("run", "named.yaml", "new.csv", status=status)
    assert "lack 2 participants" in done.err and len(Study("named.yaml").status().deviations) == deviations
    assert ("Participants A and B: dropped." in done.out) == bool(deviations)


def test_finite_evidence_is_never_shown_as_certain():
    sure = PLAN.replace("n: 6", "n: 80").replace("    direction", "    prior_odds: 1\n    direction")
    Path("sure.yaml").write_text(sure)
    Path("data.csv").write_text("heads\n" + "1\n" * 80)  # BF = (2^81 - 1) / 81, so the probability rounds to 1.
    assert "the probability of H+ is >99.9%" in prereg("run", "sure.yaml", "data.csv", "--dry-run").out


def test_a_meta_analysis_counts_studies_and_not_participants():
    prereg("init", "pooled.yaml", "--template", "meta_analysis")
    plan = Path("pooled.yaml")
    plan.write_text(plan.read_text().replace("{design: open}", "{design: fixed, n: 5}"))
    assert "when 5 studies remain" in prereg("check", plan).out
    prereg("lock", plan)
    Path("effects.csv").write_text("effect_size,standard_error\n0.2,0.1\n0.3,0.2\n0.1,0.15\n")
    assert "is at 5 studies" in prereg("run", plan, "effects.csv").out
    prereg("finish", plan, "--reason", "No more were published.")
    prereg("verify", plan, "--out", "page")
    assert "After 3 studies" in Path("page/verification.html").read_text("utf-8")
