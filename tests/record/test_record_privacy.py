import hashlib
import json
import zipfile

import pytest

from prereg.errors import InputError
from prereg.record.format.sealing import redact
from prereg.record.state import open_snapshot
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.record.write import declare
from prereg.record.write.run import preview, run
from support.labs import (
    ANONYMOUS,
    TRIALS,
    Lab,
    bundled,
    failed_checks,
    fixed,
    flags,
    people,
    rechained,
    status_of,
    trials,
    with_cell,
)

AGES = {
    "data.tables": {"ages": {"columns": {"id": {"type": "text"}, "age": {"type": "integer"}}}},
    "steps": [{"do": "join", "table": "ages", "by": "id"}, {"do": "exclude_participants", "when": "age < 18"}],
}
SCRIPT = """\
import csv, os, sys
rows = list(csv.DictReader(open(sys.argv[1])))
with open(sys.argv[2], "w") as out:
    out.write("id,score,scratch\\n")
    for row in rows:
        out.write(f"{row['id']},{float(row['score']) + float(os.environ.get('SHIFT', 1))},undeclared\\n")
"""
SCRIPTED = {"steps": [{"do": "script", "file": "shift.py", "columns": {"score": {"type": "number"}}}], **fixed(6)}


def unpacked(lab, **options):
    def report(snapshot):
        return {"report.json": snapshot.state.model_dump_json().encode()}

    contents = bundled(lab, report, **options)
    with zipfile.ZipFile(lab.folder / "study.zip") as archive:
        assert contents.files == {member.filename: member.file_size for member in archive.infolist()}
        return contents, b"".join(map(archive.read, archive.namelist()))


def on_disk(lab):
    return b"".join(path.read_bytes() for path in lab.record.rglob("*") if path.is_file())


def test_an_erased_participant_leaves_nothing_and_the_rest_verifies(tmp_path):
    lab, rows = Lab(tmp_path, AGES), with_cell(people(8), 2, score=7.654321)
    ages = {"ages": [{"id": row["id"], "age": 4321 if row["id"] == "P003" else 30} for row in rows]}
    lab.run(rows[:2], ages)
    lab.run(with_cell(rows, 2, score=1.234567), ages)
    before = lab.run(rows, ages)
    erasure = lab.erase("P003").deviation
    assert not any(trace in on_disk(lab) for trace in (b"P003", b"7.654321", b"1.234567", b",4321\n"))
    assert hashlib.sha256(b"P003").hexdigest().encode() not in on_disk(lab)
    assert before.data_digest.encode() not in on_disk(lab)
    (effect,) = erasure.effects
    assert (effect.as_registered.n, effect.as_registered.erased, effect.as_done.n, erasure.erased) == (8, True, 7, 1)
    assert effect.as_registered.log_bf10 is None and str(before.hypotheses[0].log_bf10).encode() not in on_disk(lab)
    verification = lab.verify(expect=[before.record_hash])
    assert (verification.verdict, status_of(verification, "results")) == ("undeclared_deviations", "not_checked")
    assert [(one.id, one.declared) for one in verification.deviations] == [("D1", False), ("D2", True)]


def test_an_erased_participant_is_not_recorded_again(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    lab.erase("P002")
    lab.erase("P004")
    state = lab.run(people(8))
    assert (state.arrived, state.erased, flags(state)) == (6, 2, [("data_changed", True)] * 2)
    assert "2 erased participants" in state.notes[0] and b"P002" not in on_disk(lab)
    assert lab.verdict() == "incomplete"
    (tmp_path / "plan.withdrawn").unlink()
    with pytest.raises(InputError, match=r"plan\.withdrawn"):
        lab.run(people(9), accept_changes=True)
    assert b"P002" not in on_disk(lab)
    clean = [row for row in people(9) if row["id"] not in ("P002", "P004")]
    assert lab.run(clean, accept_changes=preview(lab.plan, [lab.sheet(clean)]).token).arrived == 7


def test_an_erasure_does_not_reopen_a_finished_study(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(6))
    lab.erase("P001")
    assert (lab.run(people(5, 2)).ended, lab.verdict()) == (True, "declared_deviations")
    assert (lab.run(people(6, 2)).hypotheses[0].n, lab.verdict()) == (6, "declared_deviations")


def test_a_pending_participant_can_be_erased_with_every_result_still_checked(tmp_path):
    lab = Lab(tmp_path, TRIALS, {"data.complete_when": "count(score) == 3"})
    lab.run(trials(6)[:-1])
    lab.erase("P006")
    assert (lab.status().pending, status_of(lab.verify(), "results")) == ((), "passed")


def test_erasures_that_cannot_be_made_write_nothing(tmp_path):
    lab, anonymous = Lab(tmp_path), Lab(tmp_path / "anonymous", ANONYMOUS)
    lab.run(people(4))
    anonymous.run(people(4))
    before = on_disk(lab)
    with pytest.raises(InputError, match="no participant P009"):
        lab.erase("P001", "P009")
    with pytest.raises(InputError, match="reason names P001"):
        declare.erase(lab.plan, ["P001"], "P001 wrote to us.")
    with pytest.raises(InputError, match=r"no data\.participant"):
        anonymous.erase("1")
    assert on_disk(lab) == before and not (tmp_path / "plan.withdrawn").exists()


def test_redacting_without_an_erasure_is_damage(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    files = lab.files()
    hidden = files | {name: redact(name, files[name], {2}) for name in ("rows/0002.csv", "ids/0002.csv")}
    assert "no erasure accounts" in failed_checks(verify_files(hidden))["files"]
    lab.erase("P002")
    assert (
        "were erased" in failed_checks(verify_files(lab.files() | {"rows/0002.csv": files["rows/0002.csv"]}))["files"]
    )


def test_one_erasure_cannot_take_two_participants(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    lab.erase("P002")
    files = lab.files()
    lines = files["rows/0002.csv"].splitlines(keepends=True)
    forged = rechained(files | {"rows/0002.csv": b"".join(lines[:3] + lines[4:])})
    assert "arrived" in failed_checks(verify_files(forged))["arrival"]


def test_pseudonyms_hide_every_id_but_those_that_the_plan_names(tmp_path):
    lab, rows = Lab(tmp_path, AGES, {"data.order": "id"}), people(12)
    ages = {"ages": [{"id": row["id"], "age": 30 - 3 * (at % 6)} for at, row in enumerate(people(13))]}
    lab.run(rows[::-1], ages)
    lab.amend({"steps": [*AGES["steps"], {"do": "exclude_participants", "when": "id in ['P004']"}]})
    state = lab.run(with_cell(rows, 1, score=2), ages)
    contents, everything = unpacked(lab, pseudonyms=True)
    assert [row["id"] for row in people(13) if row["id"].encode() in everything] == ["P004"]
    assert contents.columns == ("id", "group", "score", "ages.age") and "names 1 id" in contents.notes[0]
    shared = open_snapshot(tmp_path / "study.zip").state
    assert (shared.hypotheses, shared.data_digest) == (state.hypotheses, state.data_digest)
    assert shared.deviations[1].cells[0].participant.startswith("anon-")
    verification = verify(tmp_path / "study.zip", expect=[state.record_hash])
    assert (verification.verdict, status_of(verification, "ids")) == ("undeclared_deviations", "not_checked")


def test_pseudonyms_leave_a_random_effect_of_participants_as_it_was(tmp_path):
    test = {"type": "model_comparison", "outcome": "score", "effect": ["group"], "random": ["id"]}
    keys = {"hypotheses": [{"id": "H1", "test": test, "h1": {"family": "g"}, "robustness": [{"family": "g"}]}]}
    lab = Lab(tmp_path, keys, fixed(6), {"data.columns.id.type": "integer"})
    rows = [row | {"id": 987_000 - int(row["id"][1:]), "group": "ab"[row["trial"] % 2]} for row in trials(6, each=4)]
    lab.run(rows)
    assert b"98699" not in unpacked(lab, pseudonyms=True)[1]
    assert verify(tmp_path / "study.zip").verdict == "verified"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"steps": [{"do": "derive", "columns": {"copy": "id"}}]}, "computes with"),
        ({"data.columns.file": {"type": "text"}}, "file holds the participants' ids"),
    ],
)
def test_pseudonyms_that_would_not_work_are_refused(tmp_path, keys, cause):
    lab = Lab(tmp_path, keys)
    lab.run([row | {"file": f"{row['id']}_session1.csv"} for row in people(6)])
    with pytest.raises(InputError, match=cause):
        unpacked(lab, pseudonyms=True)
    assert not (tmp_path / "study.zip").exists()


def test_a_bundle_carries_an_edit_that_stands_in_the_plan_file(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(6))
    lab.edit({"hypotheses.0.direction": "less"})
    assert str(tmp_path).encode() not in unpacked(lab)[1] and b"data.csv" not in on_disk(lab)
    assert flags(verify(tmp_path / "study.zip")) == [("plan_edited", False)]


@pytest.fixture
def scripted(tmp_path):
    (tmp_path / "shift.py").write_text(SCRIPT)
    return Lab(tmp_path, SCRIPTED)


def test_a_script_runs_only_with_consent_and_is_otherwise_replayed(scripted, monkeypatch):
    assert "allows scripts" in scripted.receipt.notes[0]
    with pytest.raises(InputError, match="allow_scripts"):
        scripted.run(people(6))
    state = scripted.run(people(6), allow_scripts=True)
    shifted = Lab(scripted.folder / "other", fixed(6)).run([row | {"score": row["score"] + 1} for row in people(6)])
    assert state.hypotheses[0].log_bf10 == pytest.approx(shifted.hypotheses[0].log_bf10)
    assert b"undeclared" not in scripted.files()["outputs/0002.json"]
    (scripted.folder / "shift.py").unlink()
    assert status_of(scripted.verify(allow_scripts=True), "scripts") == "passed"
    monkeypatch.setenv("SHIFT", "2")
    assert (scripted.run(people(6)).hypotheses, scripted.verdict()) == (state.hypotheses, "verified")
    assert status_of(scripted.verify(), "scripts") == "not_checked"
    assert "does not return" in failed_checks(scripted.verify(allow_scripts=True))["scripts"]
    unpacked(scripted, pseudonyms=True)
    assert verify(scripted.folder / "study.zip").verdict == "verified"


def test_an_edited_script_is_an_edit_and_is_not_run(scripted):
    (scripted.folder / "shift.py").write_text("raise SystemExit(1)")
    state = scripted.run(people(6), allow_scripts=True)
    assert (flags(state), state.hypotheses[0].n, state.as_edited) == ([("plan_edited", False)], 6, None)


def test_an_erasure_takes_script_outputs_with_it(scripted):
    rows = with_cell(people(6), 0, score=7.654321)
    scripted.run(rows, allow_scripts=True)
    assert "8.654321" in json.dumps(scripted.files()["outputs/0002.json"].decode())
    assert "next run" in scripted.erase("P001").notes[0] and b".654321" not in on_disk(scripted)
    assert scripted.verdict() == "incomplete"
    assert scripted.run(rows, allow_scripts=True).hypotheses[0].n == 5
    assert scripted.verdict() == "declared_deviations"


def test_an_id_of_several_columns_is_erased_respelt_and_replaced_as_one(tmp_path):
    keys = {"data.participant": ["group", "id"]}
    lab, rows = Lab(tmp_path, keys), [row | {"id": f"{at // 2 + 1:03}"} for at, row in enumerate(people(8))]
    assert lab.run(rows).arrived == 8
    with pytest.raises(InputError, match="Give it as group/id"):
        lab.erase("002")
    lab.erase("a/002")
    state = lab.run([row | {"id": int(row["id"])} for row in rows], accept_changes=False)
    assert (state.arrived, flags(state)) == (7, [("data_changed", True)]) and "b/002" in lab.order()
    contents, held = unpacked(lab, pseudonyms=True)
    assert b"b/00" not in held and "stays, in group" in contents.notes[0]
    assert verify(tmp_path / "study.zip").verdict == "incomplete"


def test_the_account_of_the_files_is_kept_without_their_names(tmp_path):
    lab = Lab(tmp_path / "lab")
    (lab.folder / "raw").mkdir()
    for at in range(3):
        lab.sheet(people(2, first=2 * at + 1), f"raw/secret{at}.csv")
    (lab.folder / "raw" / "secret.docx").write_text("Notes")
    assert len(run(lab.plan, [lab.folder / "raw"]).state.inputs) == 4
    assert sorted((one.file, one.rows_read) for one in lab.status().inputs) == [("1 file", 0), ("3 files", 6)]
    assert b"secret" not in on_disk(lab)
