import csv

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from ruamel.yaml import YAML

from prereg.data.column_guesses import IDENTIFYING
from prereg.data.draft import draft, draft_columns
from prereg.data.export import table_csv
from prereg.data.read import read_dataset
from prereg.plan.columns import DataSpec
from prereg.table import Column, Table
from support.reading import plain, put, spec_of


def drafted(path):
    text = draft_columns(path)
    spec = DataSpec.model_validate(YAML(typ="safe").load(text)["data"])
    assert list(spec.faults()) == []
    return text, spec, read_dataset(spec, [path]).dataset.main


def test_a_draft_has_types_and_leaves_out_what_identifies(tmp_path):
    rows = [f"0{n};Kim;a{n}@example.org;{'ab'[n % 2]};0,{n}1;{n};TRUE;2026-03-2{n};03/04/2026" for n in range(1, 5)]
    put(tmp_path, {"d.csv": "\n".join(["Pilot", "Subject;First Name;Q9;class;RT (s);Q1;ok;Day;Born: #", *rows])})
    text, spec, table = drafted(tmp_path / "d.csv")
    assert {name: column.type for name, column in spec.columns.items()} == {
        "subject": "text",
        "x_class": "category",
        "rt_s": "number",
        "q1": "integer",
        "ok": "boolean",
        "day": "datetime",
        "born": "text",
    }
    assert (spec.participant, spec.collected_at) == ("subject", "day") and plain(table)["rt_s"] == [
        0.11,
        0.21,
        0.31,
        0.41,
    ]
    assert "identify people: First Name, Q9" in text and "Kim" not in text and "@" not in text


def test_a_draft_of_headerless_files_takes_the_id_from_their_names(tmp_path):
    _, spec, table = drafted(put(tmp_path, {"s10_a.csv": "1,0.5\n2,0.7\n", "s11_a.csv": "1,0.6\n2,0.8\n"}))
    assert (spec.header_rows, table["id"].levels, len(table)) == (0, ("10", "11"), 4)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("exports/jspsych_flank1_p10_s23.csv", 41),
        ("exports/jspsych_flank1_p13_s24.csv", 41),
        ("exports/jspsych_flanker_demo.csv", 7),
        ("exports/pavlovia_flanker.csv", 25),
        ("exports/psychopy_stroop_2013.csv", 24),
        ("exports/qualtrics_2016.csv", 5),
        ("exports/qualtrics_legacy.csv", 5),
        ("exports/qualtrics_modern.csv", 1),
        ("exports/stroop_stand.csv", 50),
        ("exports/stroopsit_RM.sav", 50),
        ("facial_feedback_raw.csv", 182),
    ],
)
def test_real_exports_are_read_by_their_own_drafts(shared, name, rows):
    assert len(drafted(shared / "data" / name)[2]) == rows


def test_an_export_reads_back_and_runs_no_formula(tmp_path):
    columns = {
        "y": Column("number", np.array([0.1 + 0.2, np.nan, -3])),
        "=w": Column("text", np.array([0.0, 1, 2]), ("=1+1", '@é, "b"', "-1")),
        "ok": Column("boolean", np.array([1, 0, np.nan])),
        "day": Column("datetime", np.array([60, 0.5, np.nan]), zoned=True),
    }
    (tmp_path / "t.csv").write_bytes(table_csv(Table(columns, np.array([0, 0, 1]), np.arange(3))))
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[:3] for row in rows] == [
        ["participant", "y", "'=w"],
        ["1", "0.30000000000000004", "'=1+1"],
        ["1", "", '\'@é, "b"'],
        ["2", "-3", "-1"],
    ]
    back = read_dataset(spec_of({"y": "number", "ok": "boolean", "day": "datetime"}), [tmp_path / "t.csv"])
    assert plain(back.dataset.main) == {"y": [0.1 + 0.2, None, -3], "ok": [1, 0, None], "day": [60, 0.5, None]}


def types(spec):
    return {name: column.type for name, column in spec.columns.items()}


def test_a_multiple_choice_is_not_drafted_as_a_number(tmp_path):
    text, _, table = drafted(put(tmp_path, {"d.csv": 'pets,rt\n"1,2","0,5"\n3,"1,25"\n"2,3",2\n'}))
    assert plain(table) == {"pets": ["1,2", "3", "2,3"], "rt": [0.5, 1.25, 2]} and "two choices" in text


def test_a_draft_looks_inside_cells_and_goes_by_a_finished_session(tmp_path):
    rows = 'id,response,click,took\nb,"{""Q0"":3}",[0.5],0:12:31\nb,f,[0.75],0:01:02\nb,j,[1.5],0:00:09\n'
    _, spec, table = drafted(put(tmp_path, {"1.csv": "id\na\n", "2.csv": rows}))
    assert types(spec) == {
        "id": "text",
        "response": "text",
        "response_q0": "integer",
        "click": "number",
        "took": "number",
    }
    assert plain(table)["took"] == [751, 62, 9]


@pytest.mark.parametrize(
    "content",
    [
        "a,left,x,410\nb,right,x,520\nc,left,x,480\n",
        "# Results\n#\na,left,x,410\n# More\nb,up,x,520\nc,up,x,480\n",
        '"w","rt"\n"1","a",410\n"2","b",520\n"3","c",480\n',
        "w,rt\n1,a,410\n2,b,520\n3,c,480\n",
        "w,k,\n1,a,410\n2,b,520\n3,c,480\n",
    ],
)
def test_a_draft_loses_no_row_and_shifts_no_column(tmp_path, content):
    columns = plain(drafted(put(tmp_path, {"d.csv": content}))[2])
    assert [410, 520, 480] in columns.values() and columns.get("rt", [410])[0] == 410


def test_labels_come_from_spss_and_from_qualtrics(tmp_path):
    frame = pd.DataFrame({"q1": [1.5, 2.5], "q2": ["Kim", "Lee"], "rt": [1.5, 2.5]})
    pyreadstat.write_sav(frame, tmp_path / "d.sav", column_labels=["Mood: now", "What is your name?", "RT"])
    found = draft([tmp_path / "d.sav"])
    assert (YAML(typ="safe").load(found.text)["labels"], found.left_out[IDENTIFYING]) == ({"q1": "Mood: now"}, ["q2"])
    put(tmp_path, {"q.csv": 'Q1,Q2\nHow old?,How tall?\n"{""ImportId"":""a""}",x\n30,1.8\n'})
    assert draft([tmp_path / "q.csv"]).labels == {"q1": "How old?", "q2": "How tall?"}


def test_sites_that_each_number_from_one_are_drafted_as_part_of_the_id(tmp_path):
    _, spec, table = drafted(put(tmp_path, {"d.csv": "site,id,y\nA,1,3\nA,2,5\nB,1,4\nB,2,9\n"}))
    assert (spec.participant_columns, table.people) == (("site", "id"), 4)


def test_a_draft_of_psychopys_undoubled_quotes(tmp_path):
    text = 'w,rt,\n"so "no", he said",410,\n"come,520,\n"so "no", he said",480,\n'
    assert plain(drafted(put(tmp_path, {"d.csv": text}))[2])["rt"] == [410, 520, 480]


def test_questions_that_start_alike_are_numbered(tmp_path):
    questions = [f"In the last month how often have you felt {how}?" for how in ("nervous", "calm")]
    put(tmp_path, {"d.csv": f"{','.join(questions)}\n1,2\n3,4\n"})
    assert draft([tmp_path]).labels == dict(zip(("q1", "q2"), questions, strict=True))
