"""Ways to a massaged result that leave every hash sound, and records that meet another machine."""

import zipfile

import numpy as np
import pytest

from prereg.errors import DamagedRecordError, InputError
from prereg.record.derive.data_changes import changed_tables
from prereg.record.format.data_files import read_rows
from prereg.record.format.integrity import intact
from prereg.record.format.sealing import unseal
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.record.write import declare
from prereg.report.documents.results_tables import results_blocks
from support.labs import (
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

SECOND = {"data.columns.mood": {"type": "number"}}


def unproven(lab, **options):
    return " ".join(lab.verify(**options).not_proven)


@pytest.mark.parametrize("massaged", [False, True])
def test_a_column_that_goes_unread_for_a_while_comes_back_as_it_was(tmp_path, massaged):
    lab, rows = Lab(tmp_path, SECOND), people(8, mood=1)
    lab.run(rows[:6])
    lab.amend({"data.columns.mood": None})
    lab.run(people(7))
    lab.amend(SECOND)
    state = lab.run(with_cell(rows, 2, mood=5) if massaged else rows)
    assert flags(state)[2:] == [("data_changed", False)] * massaged
    assert lab.verdict() == ("undeclared_deviations" if massaged else "incomplete")
    if massaged:
        assert [(one.participant, one.before, one.after) for one in state.deviations[2].cells] == [("P003", "1", "5")]
        hidden = rechained(lab.files(), lambda entries: entries[-1].pop("changed"))
        assert "changes recorded data" in failed_checks(verify_files(hidden))["arrival"]


def test_a_further_table_that_goes_unread_comes_back_as_it_was(tmp_path):
    declared = {"data.tables": {"ages": {"columns": {"id": {"type": "text"}, "age": {"type": "integer"}}}}}
    lab, ages = Lab(tmp_path, declared), [{"id": row["id"], "age": 30} for row in people(6)]
    lab.run(people(6), {"ages": ages})
    lab.amend({"data.tables": None})
    lab.run(people(6))
    lab.amend(declared)
    assert flags(lab.run(people(6), {"ages": with_cell(ages, 0, age=17)}))[2:] == [("data_changed", False)]
    assert lab.verdict() == "undeclared_deviations"


@pytest.mark.parametrize("owner", ["", "X1"])
def test_rows_of_someone_who_never_arrives_are_watched_if_others_are_joined_to_them(tmp_path, owner):
    columns = {"id": {"type": "text"}, "group": {"type": "category", "levels": ["a", "b"]}, "bonus": {"type": "number"}}
    steps = [
        {"do": "join", "table": "leaders", "by": "group", "columns": ["bonus"]},
        {"do": "derive", "columns": {"score": "score + bonus"}},
    ]
    lab = Lab(tmp_path, {"data.tables": {"leaders": {"columns": columns}}, "steps": steps})
    leaders = [{"id": owner, "group": "a", "bonus": 0}, {"id": "X2", "group": "b", "bonus": 0}]
    lab.run(people(6), {"leaders": leaders})
    assert flags(lab.run(people(7), {"leaders": leaders[::-1]})) == []
    state = lab.run(people(7), {"leaders": with_cell(leaders, 0, bonus=2)})
    assert [(one.column, one.after) for one in state.deviations[0].cells] == [("bonus", "2")]
    assert lab.verdict() == "undeclared_deviations"


def test_a_forged_table_without_its_join_key_fails_and_crashes_nothing(tmp_path):
    items = {"columns": {"trial": {"type": "integer"}, "weight": {"type": "number"}}}
    steps = [{"do": "join", "table": "items", "by": "trial"}, *TRIALS["steps"]]
    lab = Lab(tmp_path, TRIALS, {"data.tables": {"items": items}, "steps": steps})
    for weight in (1, 2):
        lab.run(trials(5), {"items": [{"trial": trial, "weight": weight} for trial in (1, 2, 3)]})
    files = lab.files()
    files["rows/0002.csv"] = files["rows/0002.csv"].replace(b"trial@1", b"other@1")
    assert verify_files(forged := rechained(files)).verdict == "failed"
    assert changed_tables(intact(forged), 3) == ("items",)


def test_participants_who_were_held_back_are_counted_for_the_reviewer(tmp_path):
    lab, rows = Lab(tmp_path, TRIALS, fixed(6), {"data.complete_when": "count(score) == 3"}), trials(8)
    lab.run(rows[1:5])
    assert "data of 2 participants are recorded but not complete" in unproven(lab)
    lab.run(rows[6:])
    assert lab.verdict() == "verified" and "data of 2 participants are recorded but not complete" in unproven(lab)


def test_an_amendment_says_that_incomplete_data_were_there_already(tmp_path):
    lab = Lab(tmp_path, TRIALS, {"data.complete_when": "count(score) == 4"})
    lab.run(trials(5))
    assert "incomplete data of 5 participants" in lab.amend({"data.complete_when": "count(score) == 3"}).statement


def test_an_order_of_arrival_that_the_data_contradict_is_pointed_out(tmp_path):
    lab, rows = Lab(tmp_path, fixed(8), {"data.order": "id"}), people(8)
    lab.run(rows[3:6])
    assert "arrived after others" not in unproven(lab)
    lab.run(rows)
    assert lab.verdict() == "verified" and "3 participants arrived after others" in unproven(lab)
    bundled(lab, lambda snapshot: {}, pseudonyms=True)
    assert "Pseudonyms hide it" in " ".join(verify(tmp_path / "study.zip").not_proven)


def test_nothing_is_claimed_of_an_open_end_an_unregistered_lock_or_erased_results(tmp_path):
    lab = Lab(tmp_path, {"stopping": {"design": "open"}})
    lab.run(people(6))
    assert "design is open" in unproven(lab) and not lab.verify().interim
    assert "ever registered" in unproven(lab, expect=[lab.amend({"title": "Another"}).plan_hash])
    lab.erase("P001")
    assert "since the last erasure" in lab.verify().proven[0] and "came back" in unproven(lab)


def test_the_reviewer_sees_the_lock_first_and_what_is_exploratory_or_untested(tmp_path):
    check = HYPOTHESIS | {"id": "C1", "role": "check"}
    hypotheses = [check, HYPOTHESIS | {"requires": ["C1"]}]
    lab = Lab(tmp_path, fixed(6), {"hypotheses": hypotheses})
    lab.run(people(6))
    lab.amend({"hypotheses": [*hypotheses, HYPOTHESIS | {"id": "H2", "direction": "greater"}]})
    found = lab.verify()
    assert [(one.role, one.status) for one in found.hypotheses[1:]] == [
        ("confirmatory", "untested"),
        ("exploratory", "tested"),
    ]
    assert [len(table.rows) for table in results_blocks(found)] == [2, 3]
    assert "plans" not in found.model_dump()


def test_a_zip_cannot_show_one_file_and_have_another_checked(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(6))
    files = lab.files()
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        for name, content in (files | {".commit/rows/0002.csv": files["rows/0002.csv"], "rows/0002.csv": b"x"}).items():
            archive.writestr(f"plan.prereg/{name}", content)
    assert verify(tmp_path / "study.zip").verdict == "failed"


def test_the_report_of_an_unzipped_bundle_is_not_vouched_for(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    bundled(lab, lambda snapshot: {"report.html": b"A report"})
    with zipfile.ZipFile(tmp_path / "study.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    assert "report in the bundle" in verify(tmp_path / "unzipped").not_proven[-1]


def test_a_reason_needs_a_word(tmp_path):
    with pytest.raises(InputError, match="empty"):
        declare.finish(Lab(tmp_path).plan, "...")


def test_a_meta_analysis_is_made_of_studies(tmp_path):
    test = {"type": "meta_analysis", "estimate": "score", "se": "se", "model": "fixed"}
    keys = {"data.columns.se": {"type": "number", "min": 0.01}, "hypotheses.0.test": test}
    state = Lab(tmp_path, keys, fixed(4)).run(people(6, se=0.5))
    assert state.deviations[0].happened == "2 studies came after the stop at 4 studies."
    assert state.timeline[-1].summary.startswith("6 studies arrived")


def test_a_linear_model_is_compared_within_its_own_stated_error(tmp_path):
    test = {"type": "model_comparison", "outcome": "score", "effect": ["group"]}
    lab = Lab(tmp_path, {"hypotheses": [{"id": "H1", "test": test, "h1": {"family": "g"}}]}, fixed(8))
    true = lab.run(people(8)).hypotheses[0].log_bf10

    def shifted(by):
        return rechained(lab.files(), lambda entries: entries[1]["results"]["outcomes"][0].update(log_bf10=true + by))

    assert [verify_files(shifted(by)).verdict for by in (1e-3, 1e-2)] == ["verified", "failed"]


def test_a_script_is_replayed_where_another_machine_rounds_its_input_otherwise(tmp_path, monkeypatch):
    from prereg.steps import scripts

    (tmp_path / "copy.py").write_text("import shutil, sys\nshutil.copy(*sys.argv[1:])\n")
    step = {"do": "script", "file": "copy.py", "columns": {"score": {"type": "number"}}}
    lab = Lab(tmp_path, fixed(6), {"steps": [{"do": "derive", "columns": {"score": "exp(score)"}}, step]})
    lab.run(people(6), allow_scripts=True)
    written = scripts.input_csv

    def verdict_with(alter):
        def altered(table, *rest):
            column = table["score"]
            return written(table.with_columns({"score": type(column)("number", alter(column.values))}), *rest)

        monkeypatch.setattr(scripts, "input_csv", altered)
        return lab.verify().verdict

    assert verdict_with(lambda values: np.nextafter(values, np.inf)) == "verified"
    assert verdict_with(lambda values: values + 1e-8 * (np.arange(6) == 3)) == "failed"
    assert verdict_with(lambda values: values[::-1]) == "failed"


def amendments(entries):
    again = {"kind": "amendment", "reason": "x", "reason_kind": "other"}
    entries += [again | {key: entries[0][key] for key in ("files", "plan_hash")} | {"at": entries[-1]["at"]}] * 1000


@pytest.mark.parametrize(
    ("forge", "cause"),
    [
        (amendments, "more than 1,000 versions"),
        (lambda entries: entries[1]["results"].update(outcomes=[0] * 400_000), "more than 1,048,576 bytes"),
        (lambda entries: entries[1].update(arrived="1," * 10**6 + "1"), "not in the record"),
        (lambda entries: entries.append(entries[-1]), "erased twice"),
    ],
)
def test_a_ledger_that_would_fill_the_memory_is_refused(tmp_path, forge, cause):
    lab = Lab(tmp_path)
    lab.run(people(6))
    lab.erase("P001")
    assert cause in " ".join(failed_checks(verify_files(rechained(lab.files(), forge))).values())


@pytest.mark.parametrize("count", [5, 20_000])
def test_a_number_is_read_alike_in_small_and_large_files(count):
    lines = "".join(f",1,{row},{'1_0' if row == 3 else 10}\n" for row in range(1, count))
    content = f"salt,person,row,score@1:number\n{'0' * 32}{lines}".encode()
    with pytest.raises(DamagedRecordError, match="not a table"):
        read_rows("rows/0002.csv", unseal("rows/0002.csv", content))
