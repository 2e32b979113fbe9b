"""Two copies of a record become one, whichever way round, and a merge hides nothing."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest

from prereg.errors import DamagedRecordError, InputError
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.record.write.merge import merge
from support.labs import (
    ANONYMOUS,
    HYPOTHESIS,
    TRIALS,
    Lab,
    bundled,
    failed_checks,
    fixed,
    flags,
    people,
    rechained,
    trials,
    with_cell,
)

BASE, HERE, THERE = people(5), people(3, first=10), people(4, first=20)


def forked(tmp_path, *keys, here=HERE, there=THERE):
    one = Lab(tmp_path / "one", *keys)
    one.run(BASE)
    other = one.copy(tmp_path / "other")
    return one, other, [one.run(BASE + here).record_hash, other.run(BASE + there).record_hash]


def held(lab):
    return b"".join(lab.files().values())


@pytest.mark.parametrize("keys", [{}, ANONYMOUS])
def test_a_merge_gives_one_result_either_way_round_and_keeps_both_hashes(tmp_path, keys):
    one, other, hashes = forked(tmp_path, keys)
    spare = one.copy(tmp_path / "spare")
    assert one.merge(other).recorded and other.merge(spare).recorded
    assert one.status().data_digest == other.status().data_digest
    for lab in (one, other):
        assert (lab.status().arrived, lab.verify(expect=hashes).verdict) == (12, "incomplete")
    assert not one.merge(spare).recorded
    assert flags(one.run(THERE + BASE + HERE + people(1, 30), accept_changes=False)) == []
    spare.merge(one)
    assert spare.files() == one.files()
    one.merge(other)
    assert (one.status().arrived, flags(one.status()), one.verdict()) == (13, [], "incomplete")


@pytest.mark.parametrize("keys", [{}, ANONYMOUS])
def test_someone_whom_both_copies_ran_counts_once(tmp_path, keys):
    one, other, _ = forked(tmp_path, keys, there=HERE + THERE)
    one.merge(other)
    assert (one.status().arrived, flags(one.status())) == (12, [])


def test_data_that_do_not_fit_together_are_reported(tmp_path):
    one, other, _ = forked(tmp_path / "ids", there=with_cell(HERE, 0, score=9) + THERE)
    one.merge(other)
    assert (one.status().arrived, flags(one.status())) == (12, [("copies_disagree", False)])
    hidden = rechained(one.files(), lambda entries: entries[-1].pop("left_out"), keep=-1)
    assert "leaves out" in failed_checks(verify_files(hidden))["arrival"]


@pytest.mark.parametrize("second", [[], HERE[:1]], ids=["one person", "two people"])
def test_a_row_without_an_id_that_both_copies_have_counts_once_until_a_run_finds_it_twice(tmp_path, second):
    one, other, _ = forked(tmp_path, ANONYMOUS, there=THERE + HERE[:1])
    one.merge(other)
    assert (one.status().arrived, one.verdict()) == (12, "incomplete")
    state = one.run(BASE + HERE + THERE + second, accept_changes=False)
    assert (state.arrived, flags(state), one.verdict()) == (12 + len(second), [], "incomplete")


def test_a_stop_in_either_copy_stands_or_is_reported(tmp_path):
    one, other, _ = forked(tmp_path / "one stop", fixed(9))
    stop = other.status().hypotheses[0].log_bf10
    one.merge(other)
    assert (one.status().hypotheses[0].log_bf10, flags(one.status())) == (stop, [("overrun", False)])

    strong = [row | {"score": 1 + row["score"] / 10} for row in people(15, first=20)]
    keys = {"evidence": {"h1": 10, "h0": 10}, **fixed(20, allowance=20)}
    one, other, _ = forked(tmp_path / "two stops", keys, here=people(15, first=50), there=strong)
    shown = {lab.status().hypotheses[0].evidence for lab in (one, other)}
    one.merge(other)
    ((effect,),) = [deviation.effects for deviation in one.status().deviations]
    assert len(shown) == 2 and {effect.as_registered.evidence, effect.as_done.evidence} == shown


def test_the_deviations_of_both_copies_are_kept(tmp_path):
    one, other, _ = forked(tmp_path)
    one.run(with_cell(BASE, 0, score=2) + HERE)
    other.run(with_cell(BASE, 1, score=3) + THERE)
    other.explain("D1")
    one.merge(other)
    assert sorted(flags(one.status())) == [("data_changed", False), ("data_changed", True)]
    one.explain(next(each.id for each in one.status().deviations if not each.declared))
    corrected = with_cell(with_cell(BASE, 0, score=2), 1, score=3) + HERE + THERE
    assert flags(one.run(corrected, accept_changes=False)) == [("data_changed", True)] * 2


def test_a_plan_amended_in_a_copy_without_data_counts_as_amended_after_them(tmp_path):
    one = Lab(tmp_path / "one")
    other = one.copy(tmp_path / "other")
    other.run(people(8))
    one.amend({"hypotheses": [HYPOTHESIS, HYPOTHESIS | {"id": "H2"}]})
    with pytest.raises(InputError, match="Copy its plan file"):
        other.merge(one)
    one.merge(other)
    state = one.status()
    assert (state.arrived, state.added_later, state.deviations[0].n_seen) == (8, ("H2",), 8)
    assert one.verdict() == "incomplete"


def test_what_cannot_be_merged_changes_nothing(tmp_path):
    one, other, _ = forked(tmp_path)
    before = one.files()
    with pytest.raises(InputError, match="locked separately"):
        one.merge(Lab(tmp_path / "stranger", {"title": "Another"}))
    forged = rechained(other.files(), lambda entries: entries[-1]["results"].update(decision="stop"), keep=-1)
    (other.record / "numbers/0003.json").unlink()
    (other.record / "ledger.jsonl").write_bytes(forged["ledger.jsonl"])
    with pytest.raises(DamagedRecordError):
        one.merge(other)
    assert one.files() == before


@pytest.mark.parametrize(
    "forgery",
    [
        {"n_seen": 0},
        {"shared": 1},
        {"arrived": ""},
        {"other": "0" * 64},
        {"erased": "1"},
        {"simulated": True},
        {"numbers": "1-8"},
    ],
)
def test_a_forged_merge_fails(tmp_path, forgery):
    one, other, _ = forked(tmp_path)
    one.merge(other)
    assert verify_files(rechained(one.files(), keep=-1)).verdict == "incomplete"
    assert (
        verify_files(rechained(one.files(), lambda entries: entries[-1].update(forgery), keep=-1)).verdict == "failed"
    )


def test_a_merge_cannot_alter_data_or_lose_a_file(tmp_path):
    one, other, _ = forked(tmp_path)
    one.merge(other)
    files = one.files()
    for name in files:
        assert verify_files({key: files[key] for key in files if key != name}).verdict == "failed", name
        assert verify_files(files | {name: files[name].replace(b"1", b"2", 1)}).verdict == "failed", name
    altered = files | {"rows/0004.csv": files["rows/0004.csv"].replace(b",a,", b",b,")}
    assert "two copies together" in failed_checks(verify_files(rechained(altered, keep=-1)))["arrival"]
    with pytest.raises(InputError, match="merged"):
        one.undo()


@pytest.mark.parametrize("erased", ["P002", "P011", "P021"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_an_erasure_reaches_both_histories(tmp_path, erased, when):
    one, other, hashes = forked(tmp_path, there=HERE[1:2] + THERE)
    figures = [str(lab.status().hypotheses[0].log_bf10).encode() for lab in (one, other) if erased in lab.order()]
    if when == "before":
        other.erase(erased)
    one.merge(other)
    if when == "after":
        one.erase(erased)
    score = next(row["score"] for row in BASE + HERE + THERE if row["id"] == erased)
    assert not any(trace in held(one) for trace in (erased.encode(), str(score).encode(), *figures))
    assert one.verify(expect=hashes).verdict == "incomplete"
    state = one.run(BASE + HERE + THERE + people(1, 30), accept_changes=False)
    assert (state.arrived, state.erased, flags(state)) == (12, 1, [("data_changed", True)])
    bundled(one, pseudonyms=True)
    assert verify(one.folder / "study.zip", expect=hashes).verdict == "incomplete"


def test_pseudonyms_reach_both_histories(tmp_path):
    one, other, _ = forked(tmp_path)
    one.merge(other)
    bundled(one, pseudonyms=True)
    shutil.unpack_archive(one.folder / "study.zip", tmp_path / "unpacked")
    assert not any(b"P0" in path.read_bytes() for path in (tmp_path / "unpacked").rglob("*.csv"))


def test_a_synced_drives_conflicted_copies_are_merged_in_place(tmp_path):
    one, other, hashes = forked(tmp_path)
    for at, (name, content) in enumerate(sorted(other.files().items())):
        path = one.record / name
        if path.read_bytes() != content:
            copy = path.with_stem(f"{path.stem} (conflicted copy)")
            copy.write_bytes(content if at % 2 else path.read_bytes())
            path.write_bytes(path.read_bytes() if at % 2 else content)
    with pytest.raises(DamagedRecordError, match="merge the two"):
        one.status()
    (one.record / "notes.txt").write_text("Mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        one.merge()
    (one.record / "notes.txt").unlink()
    one.merge()
    assert (one.status().arrived, one.verify(expect=hashes).verdict) == (12, "incomplete")


def test_a_merge_waits_for_the_files_that_a_drive_has_yet_to_bring(tmp_path):
    one, other, _ = forked(tmp_path)
    shutil.copy(other.record / "ledger.jsonl", one.record / "ledger-LAPTOP.jsonl")
    before = one.files()
    with pytest.raises(InputError, match="finish syncing"):
        one.merge()
    assert one.files() == before


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize(("keys", "markers"), [({}, True), ({}, False), (ANONYMOUS, False)])
def test_gits_conflicts_are_merged_in_place(tmp_path, style, keys, markers):
    def git(*words):
        settings = ["-c", "user.name=x", "-c", "user.email=x@example.org", "-c", f"merge.conflictStyle={style}"]
        return subprocess.run(["git", *settings, *words], cwd=lab.folder, capture_output=True, check=False).returncode

    def committed(rows):
        state = lab.run(rows)
        assert git("add", ".") == git("commit", "-m", "Run") == 0
        return state.record_hash

    lab = Lab(tmp_path / "lab", keys)
    ignored = "data/\ndata.csv\n" if markers else "*.csv\n*.json\n!**/*.prereg/**\n"
    (lab.folder / ".gitignore").write_text(ignored + ".lock\n")
    git("init", "-b", "one")
    committed(BASE)
    git("branch", "other")
    hashes = [committed(BASE + HERE)]
    git("switch", "other")
    hashes.append(committed(BASE + THERE))
    assert git("merge", "one") == 1
    for name, content in {} if markers else lab.files().items():  # An editor's "accept both changes".
        (lab.record / name).write_bytes(re.sub(rb"(?m)^[<=>|]{7}.*\n", b"", content))
    assert "merge the two" in failed_checks(lab.verify())["ledger"]
    lab.merge()
    assert git("add", ".") == git("commit", "-m", "Merge") == git("clone", ".", "../clone") == 0
    found = verify(tmp_path / "clone" / "plan.yaml", expect=hashes)
    assert (found.arrived, found.verdict) == (12, "incomplete")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("rules", "said"),
    [("*.csv", True), ("data/", False), ("*.csv\n*.prereg/", False), ("*.csv\n!**/*.prereg/**", False)],
)
def test_a_run_says_if_git_would_commit_only_a_part_of_the_record(tmp_path, rules, said):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text(rules + "\n")
    assert any("Git ignores ids/0002.csv" in note for note in Lab(tmp_path / "lab").run(BASE).notes) == said


def test_a_participant_pending_in_one_copy_takes_the_others_fuller_data(tmp_path):
    one = Lab(tmp_path / "one", TRIALS, {"data.complete_when": "count(score) == 3"})
    one.run(trials(4)[:-2])
    other = one.copy(tmp_path / "other")
    one.run(trials(4)[:-1] + trials(1, 10))
    other.run(trials(4) + trials(1, 10)[:1])
    one.merge(other)
    assert (one.status().arrived, one.status().pending, one.verdict(), flags(one.status())) == (5, (), "incomplete", [])
    assert json.loads(one.files()["ledger.jsonl"].splitlines()[-1])["entry"]["kind"] == "merge"


def test_a_copy_of_the_whole_folder_beside_the_record_is_pointed_out(tmp_path):
    one, other, _ = forked(tmp_path)
    beside = shutil.copytree(other.record, one.folder / "plan.prereg (conflicted copy)")
    assert "Merge it" in one.status().notes[0]
    merge(one.plan, beside)
    assert (one.status().notes, one.status().arrived) == ((), 12)


def test_a_garbled_undo_or_merge_gets_a_verdict_and_no_crash(tmp_path):
    one, other, _ = forked(tmp_path)
    one.merge(other)
    one.run(people(3))
    one.undo()
    files, rng = one.files(), random.Random(0)
    junk = [0, 1, 2, 3, 5, 10**12, "", "1", "3,3", "1-12", "9-1", "1-999999999", True, "merge", "undo", "run", {}]
    junk += [json.loads(line)["hash"] for line in files["ledger.jsonl"].splitlines()[:3]]

    def garble(entries):
        entry = rng.choice(entries[3:])
        entry[rng.choice([*entry, "erased", "left_out", "late", "simulated", "undoes"])] = rng.choice(junk)

    verdicts = set()
    for _ in range(int(os.environ.get("PREREG_HISTORIES", 6)) * 25):
        try:
            forged = rechained(files, garble, keep=3)
        except AttributeError:
            continue
        verdicts.add(verify_files(forged).verdict)
    assert "failed" in verdicts and "verified" not in verdicts
