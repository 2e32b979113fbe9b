"""What the command line and the Python API promise of themselves."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from prereg import PreregError, Study
from prereg.study.schemas import schemas
from support.commands import prereg

SCHEMAS = Path(__file__).resolve().parents[2] / "schemas"
PLAN = """
format: 1
title: "Pile ou face, [bold]<b>é</b> 硬貨"
data:
  columns:
    heads: {type: boolean}
hypotheses:
  - id: H1
    test: {type: binomial, outcome: heads, against: 0.5}
    direction: greater
    h1: {family: beta, a: 1, b: 1}
evidence: {h1: 3, h0: 3}
stopping: {design: sequential, min_n: 6, max_n: 30, every: 6}
"""


@pytest.fixture(autouse=True)
def coin(tmp_path, monkeypatch):
    folder = tmp_path / "une étude"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("plan.yaml").write_text(PLAN, "utf-8")
    Path("four.csv").write_text("heads\n" + "1\n" * 4)
    Path("six.csv").write_text("heads\n" + "1\n" * 6)


def process(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)


def test_the_screen_says_what_to_do_next():
    prereg("lock", "plan.yaml")
    assert "collect 2 more" in prereg("run", "plan.yaml", "four.csv").out
    screen = prereg("run", "plan.yaml", "six.csv").out
    # Six straight heads, for a rate above a half: (2^7 - 1) / 7.
    assert "BF+0 = 18.14" in screen and "Stop." in screen and "prereg report plan.yaml" in screen


def test_a_dry_run_records_nothing_and_says_so():
    assert "nothing was recorded" in prereg("run", "plan.yaml", "six.csv", "--dry-run").out
    assert not Path("plan.prereg").exists()


def test_a_strangers_text_stays_text():
    assert "[bold]" in prereg("check", "plan.yaml").out
    Path("odd.csv").write_text("heads\n\x1b[2J\n")
    message = prereg("run", "plan.yaml", "odd.csv", "--dry-run", status=2).err
    assert "[2J" in message and "\x1b" not in message
    page = Study("plan.yaml").check()._repr_html_()
    assert "&lt;b&gt;" in page and "<b>é" not in page


def test_the_published_schemas_are_the_models():
    published = {path.name.split(".")[0]: json.loads(path.read_text("utf-8")) for path in SCHEMAS.glob("*.json")}
    assert published == schemas(), "run `prereg schemas`"


def test_json_follows_its_schema():
    prereg("lock", "plan.yaml")
    commands = [("run", "plan.yaml", "six.csv"), ("verify", "plan.yaml"), ("audit", ".")]
    for command in [*commands, ("design", "plan.yaml", "--effect", 0.7, "--studies", 100)]:
        schema = json.loads((SCHEMAS / f"{command[0]}.schema.json").read_text("utf-8"))
        assert jsonschema.Draft202012Validator(schema).is_valid(prereg(*command, "--json").json)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "missing.yaml"], "missing.yaml"),
        (["init", "plan.yaml"], "exists already"),
        (["init", "new.yaml", "--template", "pared"], "Did you mean paired?"),
        (["run", "plan.yaml", "missing.csv"], "missing.csv"),
        (["run", "plan.yaml", "six.csv", "--table", "people"], "names no file"),
        (["report", "plan.yaml", "--out", "plan.prereg/report"], "inside a study's record"),
        (["report", "plan.yaml", "--out", "six.csv/report", "--format", "txt"], "six.csv"),
        (["diff", "plan.yaml", "7"], "no version 7"),
        (["explain", "plan.yaml", "D1", "--reason", "None."], "D1"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(arguments, message):
    prereg("lock", "plan.yaml")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    done = prereg(*arguments, status=2)
    assert message in done.err and not done.out
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_python_raises_what_the_command_prints():
    with pytest.raises(PreregError, match="lock") as raised:
        Study("plan.yaml").run("six.csv")
    printed = prereg("run", "plan.yaml", "six.csv", status=2).err
    assert printed.strip() == str(raised.value).replace("(lock())", "(prereg lock)")


def test_results_convert_to_frames():
    study = Study("plan.yaml")
    study.lock()
    assert study.run("six.csv").to_frame()[["id", "n", "evidence"]].values.tolist() == [["H1", 6, "h1"]]
    assert "failed" not in set(study.verify().to_frame().status)
    assert study.prepared()["H1"].heads.sum() == 6


def test_another_console_and_time_zone_change_nothing():
    digest = prereg("lock", "plan.yaml", "--json").json["plan_hash"]
    elsewhere = {"PYTHONIOENCODING": "cp437", "PYTHONUTF8": "0", "LC_ALL": "C", "TZ": "Pacific/Kiritimati"}
    screen = process("-m", "prereg", "run", "plan.yaml", "six.csv", **elsewhere).stdout
    assert b"BF+0 = 18.14" in screen and b"\\u2" not in screen
    found = process("-m", "prereg", "verify", "plan.yaml", "--expect", digest, "--json", **elsewhere)
    assert json.loads(found.stdout)["verdict"] == "verified"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "pydantic"]), (["run", "plan.yaml", "six.csv"], ["pandas", "scipy.stats", "weasyprint"])],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    prereg("lock", "plan.yaml")
    lines = process("-X", "importtime", "-m", "prereg", *arguments).stderr.decode().splitlines()
    assert not {line.split("|")[-1].strip() for line in lines} & set(unwanted)


def test_a_notebook_shows_what_the_terminal_does_with_its_notes():
    study = Study("plan.yaml")
    study.lock()
    results = study.run("six.csv")
    assert repr(results) == prereg("status", "plan.yaml").out.rstrip()
    again = study.run("six.csv")
    assert "nothing was added" in repr(again) and "nothing was added" in again._repr_html_()
    assert "BF+0 = 18.14" in repr(results["H1"])
    assert study.report(formats="txt").files == (str(Path("report/report.txt")),)
    with pytest.raises(KeyError, match="Did you mean H1"):
        results["h1"]
    with pytest.raises(PreregError, match="Did you mean effects"):
        study.design(effect=0.7)


def test_each_part_of_the_results_converts_to_a_frame():
    step = "steps: [{do: keep_rows, when: heads, alternatives: [skip]}]"
    Path("plan.yaml").write_text(PLAN + step, "utf-8")
    Path("six.csv").write_text("heads\n0\n" + "1\n" * 6)
    results = Study("plan.yaml").run("six.csv", dry_run=True)
    assert results.to_frame("looks")[["id", "n"]].values.tolist() == [["H1", 6]]
    assert results.to_frame("multiverse").n.tolist() == [6, 7]
    assert "Beta(2, 2)" in results["H1"].to_frame("robustness").prior.tolist()
    assert results.to_frame("steps").rows_after.tolist() == [6]
