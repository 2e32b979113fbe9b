"""Honest histories are never flagged, and tampering never verifies."""

import io
import json
import math
import os
import random
import stat
import sys
import zipfile

import pytest

from prereg.errors import DamagedRecordError, InputError
from prereg.record.format import data_files
from prereg.record.format.ledger import LEDGER
from prereg.record.state import open_snapshot
from prereg.record.storage import archive
from prereg.record.verify.audit import audit
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.report.blocks.document import Callout
from prereg.report.screens.review import audit_screen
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
    trials,
    with_cell,
)

DATED = {"data.columns.day": {"type": "datetime"}, "data.collected_at": "day"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its entries: lock, run, run with a change, explanation, edit, run, amendment, finish, explanation."""
    lab, rows = (
        Lab(tmp_path_factory.mktemp("study"), DATED),
        people(1, day="2001-01-01") + people(11, 2, day="2099-01-01"),
    )
    lab.run(rows[:6])
    lab.run(rows := with_cell(rows, 1, score=2))
    lab.explain("D1")
    lab.edit({"hypotheses.0.direction": "greater"})
    lab.run(rows)
    lab.amend({})
    lab.finish("The term ended.")
    assert lab.verdict() == "undeclared_deviations"
    bundled(lab, lambda snapshot: {"report.html": b"<p>A report</p>"})
    return lab


@pytest.mark.parametrize("seed", range(16))
def test_an_honest_history_is_never_flagged(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(data_files, "SMALL_CELLS", rng.choice([1, 50_000]))
    visits, anonymous = seed % 2 == 0, seed % 4 == 1
    keys = {**TRIALS, "data.complete_when": "count(score) == 3"} if visits else ANONYMOUS if anonymous else {}
    lab, everything = Lab(tmp_path, keys, {"stopping.max_n": 14}), trials(14, each=3 if visits else 1)
    if anonymous:
        everything = [row | {"score": round(row["score"])} for row in everything]
    due, looks, arrived = [rng.randrange(5) for _ in everything], [], 0
    for day in range(5):
        blank = ("id", "trial", "group") if visits else ("id",)
        sheet = [
            row if at <= day else {key: row[key] for key in blank} for row, at in zip(everything, due, strict=True)
        ]
        sheet = [row for row, at in zip(sheet, due, strict=True) if at <= day + 1]
        if rng.random() < 0.5:
            rng.shuffle(sheet)
        state = lab.run([row | {"comment": rng.random()} for row in sheet] + [dict.fromkeys(everything[0])])
        assert flags(state) == [] and state.arrived >= arrived
        later = [look.log_bf10 for look in state.hypotheses[0].looks]
        assert later[: len(looks)] == pytest.approx(looks, abs=1e-9)
        looks, arrived = later, state.arrived
    assert (arrived, lab.verdict()) == (14, "verified")


@pytest.mark.parametrize("seed", range(12))
def test_altered_data_are_always_flagged(tmp_path, seed):
    rng, keys = random.Random(seed), [{}, ANONYMOUS, TRIALS][seed % 3]
    lab, rows = Lab(tmp_path, keys), trials(12, each=3 if keys is TRIALS else 1)
    lab.run(rows[: len(rows) // 2])
    at = rng.randrange(len(rows) // 2)
    later = rng.choice([with_cell(rows, at, score=9), with_cell(rows, at, score=None), rows[:at] + rows[at + 1 :]])
    assert flags(lab.run(rng.sample(later, len(later)) if seed % 2 else later)) == [("data_changed", False)]
    assert lab.verdict() == "undeclared_deviations"


AMENDMENTS = [
    {"hypotheses.0.h1.scale": 0.3},
    {"data.columns.extra": {"type": "number"}},
    {"data.columns.score.from": "extra"},
    {"data.missing": ["-9"]},
    {"data.complete_when": "count(score) >= 1"},
    {"data.order": "score"},
    {"stopping.max_n": 12},
    {"stopping.blind": True},
    {"data.columns.group": None},
    {"data.columns.trial.type": "text"},
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PREREG_HISTORIES", 10))))
def test_any_history_verifies_and_keeps_its_deviations(tmp_path, seed):
    rng, anonymous = random.Random(seed), seed % 3 == 0
    keys = {"data.columns.trial": {"type": "integer"}, **ANONYMOUS} if anonymous else TRIALS
    lab = Lab(tmp_path, keys, {"data.complete_when": "count(score) >= 2"} if seed % 3 == 1 else {})
    rows = [row | {"extra": rng.random()} for row in trials(20, each=1 if anonymous else 2)]
    size, known, amendments = 6, [], rng.sample(AMENDMENTS, len(AMENDMENTS))
    for _ in range(10):
        act = rng.choice(["run", "run", "change", "drop", "edit", "amend", "explain", "erase", "finish"])
        if act in ("run", "change", "drop"):
            size += rng.randrange(6)
            rows = with_cell(rows, rng.randrange(size), score=rng.random()) if act == "change" else rows
            sheet = [row for row in rows[:size] if act != "drop" or rng.random() < 0.8]
            lab.run(rng.sample(sheet, len(sheet)) if rng.random() < 0.3 else sheet)
        elif act in ("edit", "amend"):
            getattr(lab, act)(amendments.pop())
        elif act == "explain" and known:
            lab.explain(rng.choice(known)[0])
        elif act == "erase" and (ids := list(open_snapshot(lab.plan).record.ids.values())):
            lab.erase(rng.choice(ids))
        elif act == "finish" and rng.random() < 0.4:
            lab.finish()
        verification = lab.verify()
        assert not failed_checks(verification)
        found = [(one.id, one.kind, one.n_seen) for one in verification.deviations if one.at]
        assert found[: len(known)] == known
        known = found
    assert lab.status().deviations == verification.deviations


def test_no_change_to_any_byte_verifies(study):
    files, rng = study.files(), random.Random(0)
    for name, content in files.items():
        assert verify_files({other: files[other] for other in files if other != name}).verdict == "failed"
        for _ in range(60):
            at = rng.randrange(len(content))
            middle = rng.choice([bytes([content[at] ^ 1 << rng.randrange(8)]), b"", content[at : at + 1] * 2, None])
            altered = content[:at] if middle is None else content[:at] + middle + content[at + 1 :]
            if not (name == LEDGER and altered.endswith(b"\n") and middle is None):
                assert verify_files(files | {name: altered}).verdict == "failed", (name, at, middle)
    assert "notes.txt" in failed_checks(verify_files(files | {"notes.txt": b""}))["files"]


def test_a_ledger_cut_short_fails_against_its_published_hash(study):
    files, head = study.files(), study.status().record_hash
    short = files | {LEDGER: b"".join(files[LEDGER].splitlines(keepends=True)[:-2])}
    del short["numbers/0008.json"]
    assert verify_files(short).verdict == "undeclared_deviations"
    assert "expected_hash" in failed_checks(verify_files(short, expect=[head]))


def outcome(entries, line=2):
    return entries[line]["results"]["outcomes"][0]


@pytest.mark.parametrize(
    ("forge", "check"),
    [
        (lambda entries: outcome(entries).update(log_bf10=outcome(entries)["log_bf10"] + 1e-5), "results"),
        (lambda entries: outcome(entries, 1).update(evidence="h1"), "results"),
        (lambda entries: entries[1]["results"].update(decision="stop"), "results"),
        (lambda entries: entries[1]["results"].pop("outcomes"), "results"),
        (lambda entries: entries[2]["restated"][0].update(log_bf10=0), "results"),
        (lambda entries: entries[5]["as_edited"][0].update(n=3), "results"),
        (lambda entries: (entries[2].pop("changed"), entries.pop()), "arrival"),
        (lambda entries: entries[2].update(undoes=2), "arrival"),
        (lambda entries: (entries[1].pop("early"), entries.pop()), "arrival"),
        (lambda entries: entries[2].update(arrived="7-11"), "arrival"),
        (lambda entries: entries[2].update(arrived="6-11"), "arrival"),
        (lambda entries: entries[2].update(arrived="1-999999999"), "arrival"),
        (lambda entries: entries[3].update(deviation="D7"), "plans"),
        (lambda entries: entries[3].update(at="2001-01-01T00:00:00Z"), "ledger"),
        (lambda entries: entries[3].update(files={"../x": "0" * 64}), "ledger"),
        (lambda entries: entries[1].pop("results"), "ledger"),
        (lambda entries: entries.insert(1, entries[0]), "ledger"),
        (lambda entries: entries.insert(1, entries.pop(2) | {"at": entries[0]["at"]}), "files"),
        (lambda entries: entries[6].update(plan_hash=entries[0]["plan_hash"]), "files"),
    ],
)
def test_a_forger_who_mends_the_chain_is_still_caught(study, forge, check):
    assert check in failed_checks(verify_files(rechained(study.files(), forge)))


def test_another_machines_last_digits_pass_and_a_real_difference_is_shown(study):
    def shifted(by):
        return rechained(study.files(), lambda entries: outcome(entries).update(log_bf10=true + by))

    true = study.entries()[2].results.outcomes[0].log_bf10
    assert not failed_checks(verify_files(shifted(9e-7)))
    said = failed_checks(verify_files(shifted(1)))["results"]
    assert f"{true:.7f}" in said and f"{true + 1:.7f}" in said


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def test_a_fuzzed_ledger_or_table_gets_a_verdict_and_no_crash(study):
    rng, files = random.Random(1), study.files()
    junk = [
        None,
        0,
        1,
        -1,
        10**12,
        "",
        "1",
        "2-1",
        "3,3",
        "D1",
        [],
        {},
        ["x"],
        True,
        math.nan,
        "finish",
        "erasure",
        "run",
    ]
    cells = [
        b"",
        b"0",
        b"1",
        b"2",
        b"-1",
        b"1e999",
        b"nan",
        b"x",
        b"999999999",
        b"\xff",
        b"a:text",
        b"serial",
        b"1\n,1",
    ]

    def garble(entries):
        holder, key = rng.choice(list(places(entries)))
        holder.pop(key) if rng.random() < 0.4 else holder.__setitem__(key, rng.choice(junk))

    verdicts = set()
    for _ in range(300):
        name = rng.choice([name for name in files if name.endswith(".csv")])
        lines = [line.split(b",") for line in files[name].split(b"\n")]
        line = rng.choice(lines)
        line[rng.randrange(len(line))] = rng.choice(cells)
        altered = files | {name: b"\n".join(map(b",".join, lines))}
        try:
            forged = rechained(files, garble) if rng.random() < 0.5 else rechained(altered)
        except (AttributeError, TypeError, DamagedRecordError):
            continue
        verdicts.add(verify_files(forged).verdict)
    assert verdicts == {"failed", "undeclared_deviations"}


def test_litter_and_gits_line_ends_change_no_verdict(tmp_path):
    lab = Lab(tmp_path / "é with spaces", fixed(8))
    first = lab.run(people(6))
    for path in [lab.plan, *filter(lambda path: path.is_file(), lab.record.rglob("*"))]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for name in (".DS_Store", "rows/Thumbs.db", "rows/._0002.csv", "rows/.~lock.0002.csv#", ".gitignore"):
        (lab.record / name).write_bytes(b"\0litter")
    lab.run(people(8))
    assert lab.verify(expect=[first.record_hash.upper()]).verdict == "verified"


@pytest.mark.skipif(os.name == "nt", reason="Windows lets only administrators make links")
def test_a_link_in_a_record_fails(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    (lab.record / "rows" / "link").symlink_to(lab.plan)
    assert lab.verify().verdict == "failed"
    with pytest.raises(DamagedRecordError):
        lab.run(people(8))


def test_what_is_proven_follows_what_was_published(study):
    lock, last = study.receipt, study.status()
    assert "can't prove when it was made" in study.verify().not_proven[0] and study.verify().assurance == "consistent"
    assert "as locked has the published hash" in study.verify(expect=[lock.plan_hash]).proven[1]
    amended = study.verify(expect=[last.plan_hash])
    assert "Version 2" in amended.proven[1] and "can't prove when it was made" in amended.not_proven[0]
    assert "up to entry 1 of 9" in study.verify(expect=[lock.record_hash]).proven[1]
    assert not any("rebuilt" in line for line in study.verify(expect=[last.record_hash]).not_proven)
    with pytest.raises(InputError, match="not a hash"):
        study.verify(expect=["abc"])


def rezipped(study, tmp_path, change):
    with zipfile.ZipFile(study.folder / "study.zip") as source:
        members = {name: source.read(name) for name in source.namelist()}
    change(members)
    with zipfile.ZipFile(tmp_path / "other.zip", "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in members.items():
            target.writestr(name, content)
    return tmp_path / "other.zip"


def link():
    member = zipfile.ZipInfo("record/link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda members: members.update({"../escape": b"x"}), "lead out"),
        (lambda members: members.update({"/absolute": b"x"}), "lead out"),
        (lambda members: members.update({"C:\\escape": b"x"}), "lead out"),
        (lambda members: members.update({link(): b"target"}), "link"),
        (lambda members: members.update({"a/" * 50 + "b": b"x"}), "too deep"),
        (lambda members: members.update({"bomb": bytes(2**22)}), "unpacks to more"),
        (lambda members: members.update({"bomb": bytes(2**22), "pad": os.urandom(2**17)}), "unpacks to more"),
        (lambda members: members.update({"RECORD/ledger.jsonl": b"x"}), "two files of one name"),
        (lambda members: members.update({"second/ledger.jsonl": b"x"}), "several records"),
        (lambda members: members.update({"report.html": b"<p>Better</p>"}), "report.html"),
        (lambda members: members.update({"run-me.exe": b"x"}), "run-me.exe"),
        (lambda members: members.update({"manifest.json": b"[" * 10**5}), "manifest"),
        (lambda members: members.pop("manifest.json"), "missing"),
        (lambda members: members.update({"record/ledger.jsonl": b"[" * 10**5 + b"\n"}), "line 1"),
    ],
)
def test_a_hostile_bundle_is_refused(study, tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(archive, "_ANY_EXPANSION_BYTES", 2**20)
    assert cause in " ".join(failed_checks(verify(rezipped(study, tmp_path, change))).values())


def test_a_fuzzed_zip_fails_or_says_the_same(study, tmp_path):
    content, rng = (study.folder / "study.zip").read_bytes(), random.Random(2)
    true = verify(study.folder / "study.zip")
    assert any("report in the bundle" in line for line in true.not_proven)
    for _ in range(120):
        at = rng.randrange(len(content)) if rng.random() < 0.5 else len(content) - 1 - rng.randrange(1000)
        (tmp_path / "fuzzed.zip").write_bytes(content[:at] + bytes([rng.randrange(256)]) + content[at + 1 :])
        found = verify(tmp_path / "fuzzed.zip")
        assert found.verdict == "failed" or found == true


def test_a_record_zipped_by_hand_or_unzipped_verifies(study, tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as target:
        for path in [study.plan, *study.record.rglob("*")]:
            target.write(path, f"study/{path.relative_to(study.folder)}")
        target.writestr("__MACOSX/study/._plan.yaml", b"litter")
    (tmp_path / "by-hand.zip").write_bytes(buffer.getvalue())
    with zipfile.ZipFile(study.folder / "study.zip") as source:
        source.extractall(tmp_path / "unzipped")
    for target in (tmp_path / "by-hand.zip", tmp_path / "unzipped", study.record):
        assert verify(target).deviations == open_snapshot(target).state.deviations == study.verify().deviations


def test_an_audit_goes_on_past_a_broken_study(study, tmp_path):
    Lab(tmp_path / "a", fixed(6)).run(people(6))
    (Lab(tmp_path / "b" / "deep").record / LEDGER).write_text(json.dumps([]))
    Lab(tmp_path / "c")
    (tmp_path / "d.zip").write_bytes((study.folder / "study.zip").read_bytes())
    (tmp_path / "stimuli.zip").write_bytes(b"not a bundle")
    found = audit(tmp_path)
    assert [(one.path, one.verification.stage, one.verification.verdict) for one in found.studies] == [
        ("a/plan.prereg", "ended", "verified"),
        ("b/deep/plan.prereg", None, "failed"),
        ("c/plan.prereg", "locked", "incomplete"),
        ("d.zip", "ended", "undeclared_deviations"),
    ]
    said = [block.title for block in audit_screen(found) if isinstance(block, Callout)]
    assert said == ["b/deep/plan.prereg: ledger.jsonl: It is empty or has been cut short."]
    assert (found.exit_status, audit(tmp_path / "c").exit_status) == (3, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name is always Unicode")
def test_names_in_another_encoding_still_give_json(tmp_path):
    name = os.fsdecode("étude".encode("latin-1"))
    Lab(tmp_path / "study").folder.rename(tmp_path / name)
    (tmp_path / name / "plan.prereg" / name).write_text("A stray file")
    assert json.loads(audit(tmp_path).model_dump_json())["studies"][0]["verification"]["verdict"] == "failed"
