"""The guides' commands are run as they are printed."""

import re
import shlex
from pathlib import Path

import pytest

from prereg import Study
from support.commands import prereg

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?:Save this as `(.*?)`[^\n]*\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def follow(page):
    """Saves each file, makes each edit and runs each command. Gives what they printed."""
    printed = ""
    for name, language, body in BLOCK.findall((ROOT / page).read_text("utf-8")):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(body, "utf-8")
        elif language == "diff":
            old, new = (line[1:] for line in body.splitlines())
            plan = Path("plan.yaml").read_text("utf-8")
            assert plan.count(old) == 1
            Path("plan.yaml").write_text(plan.replace(old, new), "utf-8")
        elif language == "sh":
            for line in body.splitlines():
                registered = re.search(r"(?:hash is|would register, is) ([0-9a-f]{64})", printed)
                printed += prereg(*shlex.split(line.replace("HASH", registered[1] if registered else ""))[1:]).out
    return printed


@pytest.mark.parametrize(
    ("page", "outcome", "file"),
    [
        ("guide-author.md", "Declared deviations: the record is sound", "report/report.html"),
        ("guide-lab.md", "House rules", "audit/audit.html"),
        ("guide-reviewer.md", "Verified: the record is sound", "for-the-editor/verification.html"),
    ],
)
def test_a_guide_works_as_printed(page, outcome, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert outcome in follow(f"docs/{page}")
    assert Path(file).is_file()


def test_the_python_page_works_as_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(BLOCK.search((ROOT / "docs/python.md").read_text("utf-8"))[3], {})
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0].split()[0], lines[-1]) == ("continue", "incomplete")


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "pytest" in line)
    assert command in (ROOT / ".ci/run").read_text("utf-8")


def test_the_before_and_after_study_waits_for_both_forms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((ROOT / "docs/data.md").read_text("utf-8"))
    Path("plan.yaml").write_text(next(body for *_, body in blocks if body.startswith("format:")), "utf-8")
    study = Study("plan.yaml")
    study.lock()
    study.simulate("data")
    after = Path("data/after.csv").read_text("utf-8").splitlines(keepends=True)
    for rows, decision in [(12, "continue"), (60, "stop")]:
        Path("data/after.csv").write_text("".join(after[: rows + 1]), "utf-8")
        results = study.run("data")
        assert (results["H1"].n, results.decision, results.deviations) == (rows, decision, ())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "plans/README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
