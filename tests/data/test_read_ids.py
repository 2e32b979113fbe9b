"""Nobody is merged with someone else, and every row is read or accounted for."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import prereg
from prereg.data.read import Recorded, read_dataset
from prereg.data.read.batch import BadCell
from prereg.errors import InputError
from support.reading import engine, plain, put, read, refusal, spec_of, supplied  # noqa: F401

TRIALS = {"id": "text", "rt": "number"}
LABS = {"lab": {"type": "category", "from": {"file_name": "{}.csv"}}, "id": "integer", "rt": "number"}


def session(name, trials=6, header="id,rt,cond", row="{},{},a"):
    return header + "\n" + "".join(row.format(name, 400 + trial * trial + ord(name)) + "\n" for trial in range(trials))


@pytest.mark.parametrize("key", [["lab", "id"], ["id", "lab"]])
def test_several_columns_identify_a_person(tmp_path, key):
    files = {"a.csv": "id,rt\n1,5\n2,6\n01,7\n", "b.csv": "id,rt\n1,8\n2,9\n"}
    table = supplied(tmp_path, files, LABS, participant=key).dataset.main
    assert table.person.tolist() == [0, 1, 0, 2, 3]
    assert plain(table)["id"][-1] == ("b/2" if key[0] == "lab" else "2/b")
    assert "2 ids occurred in several places" in supplied(tmp_path, files, LABS, participant="id").notes[0]
    own = {f"{lab}/{n}.csv": f"id,rt\n{n},{n}{len(lab)}\n" for lab in ("x", "yy") for n in (1, 2)}
    assert "own/x and own/yy" in supplied(tmp_path / "own", own, TRIALS, participant="id").notes[0]


def test_a_slash_inside_a_part_merges_nobody(tmp_path):
    table = supplied(
        tmp_path, "a,b,y\nx/y,z,1\nx,y/z,2\n", {"a": "text", "b": "text", "y": "number"}, participant=["a", "b"]
    )
    assert table.dataset.main.people == 2


@pytest.mark.parametrize("kind", ["text", "number", "integer"])
@pytest.mark.parametrize("rounded", ["1.14521E+11", '"1,14521E+11"', "1.2e+15"])
def test_rounded_ids_are_refused(tmp_path, kind, rounded):
    assert "lost its last digits" in refusal(
        tmp_path, f"id,rt\n{rounded},1\n", {"id": kind, "rt": "number"}, participant="id"
    )


def test_ids_that_only_look_rounded_are_read(tmp_path):
    ids = ["1e+05", "12E45", "1.14521000317E+11", "114521000317000001"]
    assert read(tmp_path, "id,rt\n" + "".join(f"{one},1\n" for one in ids), TRIALS, participant="id")["id"] == ids


def test_a_line_of_jatos_is_one_persons_and_one_that_never_got_an_id_is_named(tmp_path):
    def line(name, trials):
        return str([{"rt": 9}] + [{"id": name, "rt": 400 + trial} for trial in range(trials)]).replace("'", '"') + "\n"

    result = supplied(tmp_path, line("a", 2) + line("b", 0) + line("c", 2), TRIALS, participant="id")
    assert plain(result.dataset.main)["id"] == list("aaaccc")
    assert result.notes == ("Passed over row 4 of d.csv: the session ended early, before any row gave an id.",)
    survey = line("a", 2) + '[{"age": 30}]\n' + line("c", 2)
    assert "gives no participant id" in refusal(tmp_path, survey, TRIALS | {"age": "number"}, participant="id")


@pytest.mark.parametrize(
    ("third", "ids", "said"),
    [
        ("id,cond\nc,a\n", "ab", "before the trials began"),
        ("id,rt,cond\n,9,\n", "ab", "before any row gave an id"),
        ("id,cond\n", "ab", "before the trials began"),
        (session("c", header="id,cond", row="{},x{}"), "abc", 'no column "rt", so those values count as missing'),
        (session("c", header="id,latency,cond"), None, 'no column "rt"'),
        ("id,cond\nc,a\nd,a\n", None, 'no column "rt"'),
        (session("c", row=",{1},a"), None, "gives no participant id"),
    ],
)
def test_a_file_that_lacks_something(tmp_path, third, ids, said):
    files, columns = {"1.csv": session("a"), "2.csv": session("b"), "3.csv": third}, TRIALS | {"cond": "text"}
    if ids is None:
        assert said in refusal(tmp_path, files, columns, participant="id")
    else:
        result = supplied(tmp_path, files, columns, participant="id")
        assert (
            "".join(result.dataset.main["id"].levels) == ids and said in result.notes[0] and "3.csv" in result.notes[0]
        )


SHEET = "id,group,q1,q2,total\n" + "".join(f"{n},a,{n},2,{n + 2}\n" for n in range(1, 6))


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(
    ("foot", "people"),
    [
        ("6,a,,,0\n7,b,,,0\n", 5),
        ("6,a,,,#DIV/0!\n7,b,,,#DIV/0!\n", 5),
        (",,,,0\n,,,,0\n", 5),
        ("6,a,,,\n7,b,,,\n8,a,,,\n", 5),
        ("6,a,0,,0\n", 6),
        ("6,a,0,0,0\n7,b,0,0,0\n8,b,0,0,0\n", 8),
        ("6,a,,,0\n6,b,,,0\n", 6),
    ],
)
def test_template_rows_are_nobody(tmp_path, foot, people):
    result = supplied(tmp_path, SHEET + foot, {"id": "text", "group": "category", "total": "number"}, participant="id")
    assert result.dataset.main.people == people
    assert any("template" in note for note in result.notes) == (people == 5)


@pytest.mark.usefixtures("engine")
def test_every_row_of_every_file_is_accounted_for(tmp_path):
    files = {
        "a.csv": "Title,,\nid,rt,x\na,1,\n,,\n,,7\nb,2,\nid,rt,x\nc,3,\nEND OF FILE\n",
        "b.csv": "# Made today\nid,rt,x\nd,4,\n# More\ne,5,\n",
        "pilot/1/c.csv": "id,rt\nz,1\n",
        "d.mat": "",
    }
    result = supplied(tmp_path, files, TRIALS, participant="id", skip_files="pilot")
    found = {
        one.file.partition("/")[2]: (one.rows_read, {x.why: x.rows for x in one.passed_over}) for one in result.files
    }
    empty = {"no value in any declared column": (5,), "mark of the file's end": (9,)}
    assert found == {
        "a.csv": (3, {"header": (1, 2), "blank": (4,), "the header again": (7,), **empty}),
        "b.csv": (2, {"header": (2,), "comment": (1, 4)}),
        "pilot/1/c.csv": (0, {"listed under skip_files": ()}),
        "d.mat": (0, {"a MATLAB file, which prereg does not read": ()}),
    }


def test_a_short_file_with_trials_is_no_quitters(tmp_path):
    files, columns = {f"{name}.csv": session(name, 30) for name in "ab"}, TRIALS | {"cond": "text"}
    lacking = session("c", 4, header="id,rt", row="{},{}")
    assert read(tmp_path, files | {"c.csv": lacking}, columns, participant="id")["id"].count("c") == 4
    unnamed = session("c", 4, row=",{1},a")
    assert "gives no participant id" in refusal(tmp_path, {"c.csv": unnamed}, columns, participant="id")
    for early in ("id,consent,welcome\nc,1,2\n", ",\n"):
        assert set(read(tmp_path, {"c.csv": early}, columns, participant="id")["id"]) == {"a", "b"}


def test_a_late_participant_in_a_file_of_their_own_is_no_quitter(tmp_path):
    everyone, columns = "id,rt,cond\n" + "".join(f"{n},{n},a\n" for n in range(30)), TRIALS | {"cond": "text"}
    assert len(read(tmp_path, {"a.csv": everyone, "b.csv": "id,rt\n77,3\n"}, columns, participant="id")["id"]) == 31
    assert 'no column "rt"' in refusal(tmp_path, {"b.csv": "id,latency\n77,3\n"}, columns, participant="id")


@pytest.mark.parametrize("word", ["NA", "undefined", "NaN"])
def test_a_programs_word_for_no_id_is_nobodys_id(tmp_path, word):
    files = {f"{n}.csv": f"id,rt\n{word},{n}\np{n},7\n" for n in (1, 2)}
    assert read(tmp_path / "a", files, TRIALS, participant="id")["id"] == ["p1", "p1", "p2", "p2"]
    assert "gives no participant id" in refusal(tmp_path, f"id,rt\np1,1\np2,1\n{word},2\n", TRIALS, participant="id")
    assert read(tmp_path, "id,rt\nJB,1\nNA,2\n", TRIALS, participant="id")["id"] == ["JB", "NA"]


def test_ids_that_are_one_number_are_refused(tmp_path):
    assert "type: text" in refusal(tmp_path, "id\n1.1\n1.10\n", {"id": "number"}, participant="id")


def test_a_trials_own_id_does_not_replace_the_participants(tmp_path):
    lines = "".join(f'{{"id": "{who}", "trials": [{{"id": 1, "rt": {ord(who)}}}]}}\n' for who in "ab")
    assert "from: record.id or from: trials.id" in refusal(tmp_path, lines, TRIALS, participant="id")
    for source, ids in (("record.id", ["a", "b"]), ("trials.id", ["1", "1"])):
        assert read(tmp_path, lines, TRIALS | {"id": {"type": "text", "from": source}}, participant="id")["id"] == ids


@pytest.mark.parametrize(
    ("score", "middle", "foot", "added"),
    [
        (lambda n, q: n * n % 7 + 1, "77,0,,,,\n", "", 1),
        (lambda n, q: n * n % 7 + 1, "", "77,0,,,,\n", 1),
        (lambda n, q: n * n % 7 + 1, "77,0,,,,\n", "78,0,,,,\n79,0,,,,\n", 3),
        (lambda n, q: 1, "", "78,0,,,,\n79,0,,,,\n", 2),
        (lambda n, q: sum(q), "77,0,,,,\n", "78,0,,,,\n", 0),
        (lambda n, q: q[0] - q[2], "", "78,0,,,,\n", 0),
        (lambda n, q: 6 - q[0] + q[1], "", "78,6,,,,\n79,6,,,,\n", 0),
        (lambda n, q: sum(q), "", "78,6,,,,\n79,6,,,,\n", 2),
    ],
)
def test_an_answer_among_blanks_is_told_from_a_formula(tmp_path, score, middle, foot, added):
    items = np.random.default_rng(1).integers(1, 6, (20, 4)).tolist()
    rows = [",".join(map(str, [n, score(n, q), *q])) + "\n" for n, q in enumerate(items, start=1)]
    text = "".join(["id,y,a,b,c,d\n", *rows[:10], middle, *rows[10:], foot])
    assert len(read(tmp_path, text, {"id": "text", "y": "number"}, participant="id")["y"]) == 20 + added


def test_files_may_be_a_list(tmp_path):
    files = {f"{name}.csv": f"y\n{at}\n" for at, name in enumerate(["a1", "a_test", "b1", "c1"])}
    assert read(tmp_path, files, {"y": "number"}, files=["a*", "b*.csv"], skip_files="*_test.csv") == {"y": [0, 2]}


def test_a_bad_cell_comes_with_its_row(tmp_path):
    with pytest.raises(InputError) as caught:
        supplied(tmp_path, "id,rt\na,1\nb,slow\n", TRIALS)
    (cell,) = caught.value.at(place="").problems
    assert isinstance(cell, BadCell) and (cell.column, cell.number, dict(cell.row)) == (
        "rt",
        3,
        {"id": "b", "rt": "slow"},
    )


def test_made_up_data_are_known_after_resaving_and_are_never_mixed(tmp_path):
    book, spec = openpyxl.Workbook(), spec_of({"y": "number"})
    for row in (["y", "made_up"], [1, "simulated by prereg"]):
        book.active.append(row)
    book.save(tmp_path / "real.xlsx")
    assert read_dataset(spec, [tmp_path]).made_up
    assert "made-up" in refusal(tmp_path, {"more.csv": "y\n2\n"}, {"y": "number"})
    assert "made-up" in refusal(tmp_path, "y,made_up\n1,simulated by prereg\n2,\n", {"y": "number"})
    assert not supplied(tmp_path, "y,made_up\n2,\n", {"y": "number"}).made_up


PLAN = """
format: 1
title: Two labs
data:
  participant: KEY
  columns: {lab: {type: category}, id: {type: text}, arm: {type: integer}, key: {type: text}, y: {type: number}}
  tables:
    ages: {columns: {lab: {type: category}, id: {type: text}, age: {type: integer}}}
steps:
  - {do: join, table: ages, by: [lab, id]}
  - {do: exclude_participants, when: age < 18}
  - {do: summarize, columns: {y: mean(y), arm: first(arm), EXTRA}}
hypotheses:
  - id: H1
    test: {type: two_groups, outcome: y, group: arm, levels: [0, 1], units: standardized}
    h1: {family: cauchy, scale: 0.707}
evidence: {h1: 6, h0: 6}
stopping: {design: open}
"""


def two_labs(folder, key, extra="EXTRA}", arm=lambda lab, n: n % 2, more=""):
    people = [(lab, n) for lab in ("North", "South") for n in range(1, 7)]
    rows = [f"{lab},{n},{arm(lab, n)},{k},{n * len(k) + (lab < 'O')}.5\n" for lab, n in people for k in ("f", "jj")]
    ages = [f"{lab},{n},{17 if (lab, n) == ('South', 2) else 20}\n" for lab, n in people]
    plan = PLAN.replace("KEY", key).replace("EXTRA}", extra.replace("EXTRA", "n: count()")) + more
    files = {"d/main.csv": "lab,id,arm,key,y\n" + "".join(rows), "d/ages.csv": "lab,id,age\n" + "".join(ages)}
    return prereg.Study(put(folder, {"plan.yaml": plan, **files}) / "plan.yaml")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"more": "split_by: lab\n"}, r"has both North and South as lab, which the plan splits by.*\[lab, id\]"),
        ({"extra": "site: first(lab)}"}, r"first\(lab\)"),
        ({"arm": lambda lab, n: int(lab == "North")}, r"has both 0 and 1 as arm"),
        ({"extra": "site: 'first(lab, where=y > 0)'}"}, r"first\(lab\)"),
    ],
)
def test_people_who_share_an_id_are_refused(tmp_path, keys, said):
    with pytest.raises(InputError, match=said):
        two_labs(tmp_path, "id", **keys).run(tmp_path / "d", dry_run=True)
    assert two_labs(tmp_path, "[lab, id]", **keys).run(tmp_path / "d", dry_run=True).hypotheses[0].n == 11


@pytest.mark.parametrize(
    "extra", ["k: first(key)}, first: earliest", "k: 'first(key, where=key == \"f\")'}", "k: first(y)}"]
)
def test_a_first_value_that_is_no_label_is_taken(tmp_path, extra):
    assert two_labs(tmp_path, "[lab, id]", extra).run(tmp_path / "d", dry_run=True).hypotheses[0].n == 11


@pytest.mark.parametrize("summary", ["last", "max", "mean"])
def test_a_group_must_be_constant_however_it_is_kept(tmp_path, summary):
    study = two_labs(tmp_path, "id", arm=lambda lab, n: int(lab == "North" and n < 4))
    study.path.write_text(study.path.read_text().replace("first(arm)", f"{summary}(arm)"))
    with pytest.raises(InputError, match="has both 0 and 1 as arm, which the plan compares between participants"):
        study.run(tmp_path / "d", dry_run=True)


def test_what_a_mixed_model_has_between_participants_must_be_constant(tmp_path):
    study = two_labs(tmp_path, "id")
    test = "{type: coefficient, formula: y ~ lab + (1 | id), likelihood: normal, term: lab, between: [lab]}"
    plan = study.path.read_text().replace("lab: {type: category}", "lab: {type: category, levels: [North, South]}")
    study.path.write_text(re.sub(r"\{type: two_groups.*", test, re.sub(r".*do: summarize.*\n", "", plan)))
    with pytest.raises(InputError, match=r"has both North and South as lab.*\[lab, id\]"):
        study.run(tmp_path / "d", dry_run=True)


def test_a_joined_id_goes_through_simulation_erasure_and_pseudonyms(tmp_path):
    study = two_labs(tmp_path, "[lab, id]", more="split_by: lab\n")
    study.simulate(tmp_path / "made")
    assert study.run(tmp_path / "made", dry_run=True).hypotheses[0].n > 20
    study.lock()
    study.run(tmp_path / "d")
    study.erase("North/3", reason="Withdrew consent.")
    assert study.run(tmp_path / "d").hypotheses[0].n == 10
    study.bundle(tmp_path / "b.zip", pseudonyms=True)
    assert prereg.verify(tmp_path / "b.zip").verdict == "declared_deviations"


def test_a_plan_must_use_the_whole_id(tmp_path):
    with pytest.raises(InputError, match="id holds lab/id, so it is never"):
        two_labs(tmp_path, "[lab, id]", 'k: any(id == "3")}').check()
    study = two_labs(tmp_path, "[lab, id]")
    study.path.write_text(
        study.path.read_text().replace("ages: {columns: {lab: {type: category}, ", "ages: {columns: {")
    )
    with pytest.raises(InputError, match="id alone does not say whose a row of ages is"):
        study.check()


@pytest.mark.parametrize("ids", [(114521000000, 114522000000), (1145210003171230000, 1145210003171240000)])
def test_rounded_ids_that_were_written_out_again_are_refused(tmp_path, ids):
    assert "lost its last digits" in refusal(tmp_path, "id,rt\n{},1\n{},2\n".format(*ids), TRIALS, participant="id")


def test_long_ids_that_stata_stored_as_floats_are_refused(tmp_path):
    pd.DataFrame({"id": np.float32([20270104, 20270105]), "rt": [1.5, 2.5]}).to_stata(tmp_path / "d.dta")
    with pytest.raises(InputError, match="lost its last digits"):
        read_dataset(spec_of(TRIALS, participant="id"), [tmp_path])


def test_files_that_were_pasted_together_keep_their_own_ids(tmp_path):
    text = "id,rt\n,1\na,2\n,3\n,4\nid,rt\n,9\nid,rt\nb,5\n,6\n,7\n,8\n"
    assert plain(supplied(tmp_path, text, TRIALS, participant="id").dataset.main)["id"] == list("aaaabbbb")


def test_whoever_is_on_record_never_becomes_a_template(tmp_path):
    put(tmp_path, {"d.csv": SHEET + "".join(f"{n},a,,,0\n" for n in range(6, 10))})
    columns = {"id": "text", "total": "number"}
    for keys, recorded in (({"participant": "id"}, Recorded(ids=["6"])), ({}, Recorded(count=6))):
        assert len(read_dataset(spec_of(columns, **keys), [tmp_path], recorded=recorded).dataset.main) == 6


def test_nor_in_a_file_without_a_header(tmp_path):
    header, _, rows = SHEET.partition("\n")
    put(tmp_path, {"a.csv": f"{header}\n0,a,1,2,3\n", "b.csv": rows + "".join(f"{n},a,,,0\n" for n in range(6, 10))})
    spec = spec_of({"id": "text", "total": "number"}, participant="id")
    assert len(read_dataset(spec, [tmp_path], recorded=Recorded(ids=["6"])).dataset.main) == 7


def test_a_row_with_an_outcome_is_no_template(tmp_path):
    text = "x,y,id\n2.6,1.5,P0\n" + "".join(f"{n}.5,,P{n}\n" for n in range(1, 9))
    assert len(read(tmp_path, text, {"id": "text", "x": "number", "y": "number"}, participant="id")["x"]) == 9
    put(tmp_path, {"d.csv": SHEET + "6,a,,,\n7,b,,,\n8,a,,,\n"})
    spec = spec_of({"id": "text", "group": "category", "total": "number"}, participant="id")
    assert len(read_dataset(spec, [tmp_path], recorded=Recorded(outcomes=["group"])).dataset.main) == 8


def test_people_who_share_an_id_in_a_further_table_are_refused(tmp_path):
    study = two_labs(tmp_path, "id")
    text = study.path.read_text().replace("by: [lab, id]}", "by: [id], summarize: {age: max(age), site: first(lab)}}")
    study.path.write_text(text)
    with pytest.raises(InputError, match=r"has both North and South as lab, but site takes first\(lab\)"):
        study.run(tmp_path / "d", dry_run=True)
