"""No command replaces a file that it did not write, and one that fails changes nothing."""

import shutil
import zipfile
from pathlib import Path

import pytest

from support.commands import prereg

PLAN = """
format: 1
title: Simulated scores
data:
  participant: id
  columns: {id: {type: text}, score: {type: number}}
hypotheses:
  - id: H1
    test: {type: one_sample, outcome: score, against: 0, units: standardized}
    h1: {family: cauchy, scale: 1}
evidence: {h1: 10, h0: 10}
stopping: {design: open}
"""
REPORT = ("report", "plan.yaml", "--format", "html", "--format", "txt")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plan.yaml").write_text(PLAN)
    prereg("lock", "plan.yaml")
    arrive(4)


def arrive(n):
    Path("data.csv").write_text("id,score\n" + "".join(f"P{i},{i * i % 7}\n" for i in range(n)))
    prereg("run", "plan.yaml", "data.csv")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (REPORT, "report/report.txt"),
        (("export", "plan.yaml"), "prepared/1-H1.csv"),
        (("stage1", "plan.yaml", "--format", "html"), "stage1/stage1.html"),
        (("verify", "plan.yaml", "--out", "editor"), "editor/verification.html"),
        (("schemas",), "schemas/plan.schema.json"),
        (("bundle", "plan.yaml"), "study.zip"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_file_of_the_users_is_kept(command, file):
    Path(file).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("raw.csv", "the only copy")
    before = everything()
    assert Path(file).name in prereg(*command, status=2).err
    assert everything() == before


def test_our_own_report_is_replaced_until_someone_edits_it():
    prereg(*REPORT)
    first = Path("report/report.txt").read_bytes()
    arrive(5)
    prereg(*REPORT)
    assert Path("report/report.txt").read_bytes() != first
    Path("report/report.txt").write_text("An afternoon's edits.")
    assert "changed since prereg wrote it" in prereg(*REPORT, status=2).err


@pytest.mark.parametrize("held", ["report.html", "report.txt"])
def test_nothing_changes_when_a_file_is_held_open(held, monkeypatch):
    prereg(*REPORT)
    arrive(5)
    before, rename = everything(), Path.rename

    def as_on_windows(path, target):
        if path.name == held:
            raise PermissionError(13, "The file is being used by another process")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    assert "Nothing was changed. Close the file" in prereg(*REPORT, status=2).err
    assert everything() == before


def test_erase_names_what_we_wrote_and_is_still_there():
    prereg(*REPORT)
    prereg("export", "plan.yaml", "--out", "for JASP")
    prereg("export", "plan.yaml", "--out", "gone")
    prereg("stage1", "plan.yaml", "--format", "html")
    shutil.rmtree("gone")
    said = prereg("erase", "plan.yaml", "P2", "--reason", "Withdrew.").err
    assert str(Path("for JASP/1-H1.csv")) in said and "report.html" in said
    assert "gone" not in said and "stage1" not in said


def test_patterns_find_files_and_a_reason_stays_as_typed():
    Path("wave [2]").mkdir()
    Path("wave [2]/more.csv").write_text("id,score\nP8,1\n")
    assert prereg("run", "plan.yaml", "*.csv", "wave [2]/m*.csv", "--json").json["arrived"] == 5
    reason = "~20 lost, data$temp wrong, %TEMP% and *.csv"
    prereg("erase", "plan.yaml", "P8", "--reason", reason)
    assert reason in Path("plan.prereg/ledger.jsonl").read_text()
