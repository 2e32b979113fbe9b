"""Delimited text as people save it."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.errors import InputError
from support.reading import engine, put, read, refusal, supplied  # noqa: F401

pytestmark = pytest.mark.usefixtures("engine")

COLUMNS = {"id": "text", "group": {"type": "category", "levels": ["né", "b"]}, "rt": {"type": "number", "from": "R T"}}
CLEAN = "id,group,R T\n007,né,0.5\n7,b,\nx,b,-12.25\n"
WANTED = {"id": ["007", "7", "x"], "group": ["né", "b", "b"], "rt": [0.5, None, -12.25]}
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "semicolons": CONTINENTAL,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Étude;;\r\n\r\n" + CONTINENTAL.replace("\n", "\r\n") + ";;\r\n",
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": CLEAN.replace("\n", ",\n").replace("T,", "T"),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.upper().replace("X", "x"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "R": '"","id","group","R.T"\n"1","007","né",0.5\n"2","7","b",NA\n"3","x","b",-12.25\n',
    "quoted commas": 'id,group,R T\n007,né,"0,5"\n7,b,\nx,b,"-12,25"\n',
    "Gorilla": CLEAN + "END OF FILE\n",
    "Gorilla, padded": CLEAN + "END OF FILE,,\r\n",
    "footer": CLEAN + "Exported on Monday\n",
    "header again": CLEAN.replace("x,b", "id,group,R T\nx,b"),
    "Qualtrics": CLEAN.replace("T\n", 'T\nWho,"Which\none",When\n"{""ImportId"":""a""}",,\n'),
    **{name: CONTINENTAL.encode(name) for name in ("cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-8-sig")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_values(tmp_path, form):
    assert read(tmp_path, FORMS[form], COLUMNS, participant="id") == WANTED


def test_a_named_encoding_is_used(tmp_path):
    assert read(tmp_path, "w\nŁódź\n".encode("cp1250"), {"w": "text"}, encoding="cp1250") == {"w": ["Łódź"]}


def test_a_lone_column_may_have_decimal_commas(tmp_path):
    assert read(tmp_path, "y\n1,5\n2\n", {"y": "number"}) == {"y": [1.5, 2]}
    by_position = {"y": {"type": "number", "from": 1}}
    assert "decimal" in refusal(tmp_path, "1,5\n2,5\n", by_position, header_rows=0)
    assert read(tmp_path, "1,5\n2,5\n", by_position, header_rows=0, decimal="comma") == {"y": [1.5, 2.5]}
    assert read(tmp_path, "1,5\n2,5\n", by_position, header_rows=0, decimal="point") == {"y": [1, 2]}


def test_columns_by_position(tmp_path):
    columns = {"y": {"type": "number", "from": 2}}
    assert read(tmp_path, '"a\nb",c\n,d\n1,2\n', columns, header_rows=2) == {"y": [2]}
    assert read(tmp_path, "1   2.5\n3   4\n", columns, header_rows=0) == {"y": [2.5, 4]}
    assert "header_rows: 0" in refusal(tmp_path, "1,2\n3,4\n", columns)
    assert "only 1" in refusal(tmp_path, "1\n3\n", columns, header_rows=0)
    assert "row 1 holds numbers" in supplied(tmp_path, "1,2\n3,4\n", columns, header_rows=1).notes[0]


def test_old_qualtrics_columns_go_by_either_row(tmp_path):
    header = ",".join(f"V{n}" for n in range(1, 11)) + ",Q1\nResponseID" + ",x" * 9 + ",How?\n"
    columns = {"ResponseID": "text", "Q1": "integer"}
    assert read(tmp_path, header + "R_1" + "," * 10 + "4\n", columns) == {"ResponseID": ["R_1"], "Q1": [4]}


def test_a_header_that_occurs_twice_is_settled_by_position(tmp_path):
    assert "from: 2" in refusal(tmp_path, "a,y,y\n1,2,3\n", {"y": "number"})
    assert read(tmp_path, "a,y,y\n1,2,3\n", {"a": "number", "y": {"type": "number", "from": 3}})["y"] == [3]
    assert read(tmp_path, "Y,y\n1,2\n", {"y": "number"}) == {"y": [2]}
    assert "both" in refusal(tmp_path, "Y,z\n1,2\n", {"y": "number", "Y": "number"})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,b\n1,2\n3,4,5\n", "row 3: This row has 3 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n', 'row 3, column b: ""4" is not a number'),
        ('a,b,c\n1,2,"x\n3,4,y"\n5,6,z\n', "row 2: A quotation mark"),
        ("a,bb\n1,2\n", "Did you mean bb?"),
        ("x,y\n1,2\n", "No row has the headers a and b"),
        ("n,a,b\n1,1,2\n2,3,4\nMean,2,3\n", 'row 4: "Mean" looks like a summary'),
        ("", "empty"),
        (b"a,b\n1,2\0\0\0\0\0\n", "d.csv"),
        (b"PK\3\4 and no more", "damaged"),
    ],
)
def test_a_malformed_file_is_refused_with_the_cause(tmp_path, content, said):
    assert said in refusal(tmp_path, content, {"a": "number", "b": "number"})


def test_what_is_passed_over_is_said(tmp_path):
    result = supplied(tmp_path, "a,b,c\n1,2,3\n,,9\n4\n", {"a": "number", "b": "number"})
    assert len(result.dataset.main) == 2
    assert "row 3 of d.csv" in result.notes[0] and "row 4 of d.csv" in result.notes[1]


def test_a_trial_with_no_value_still_counts_where_the_file_names_the_participant(tmp_path):
    columns = {"id": {"type": "text", "from": {"file_name": "P{}.csv"}}, "rt": "number"}
    got = read(tmp_path, {"P1.csv": "n,rt\n1,5\n2,\n,\n3,7\n"}, columns, participant="id")
    assert got["rt"] == [5, None, 7]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,"))
def test_floats_come_back_exactly(tmp_path, values, mark):
    text = "n\ty\n" + "".join(f"1\t{value!r}\n".replace(".", mark) for value in [0.5, *values])
    got = read(tmp_path, text, {"y": "number"})["y"][1:]
    assert [float(value).hex() for value in got] == [(value + 0.0).hex() for value in values]


@given(st.text('ab1.,;"\t\r\n -', max_size=40))
def test_no_text_crashes_the_reader(tmp_path, body):
    try:
        assert len(set(map(len, read(tmp_path, "a,b\n" + body, {"a": "number", "b": "text"}).values()))) == 1
    except InputError as error:
        assert "damaged" not in str(error)


def test_text_files_never_load_pandas(tmp_path, request):
    rows = 200_000 if "Arrow" in request.node.name else 2
    put(tmp_path, {"d.csv": "a,b\n" + "x,0.5\ny,NA\n,\n" * rows})
    code = (
        "import sys; from prereg.data.read import read_dataset; from prereg.plan.columns import DataSpec;"
        "read_dataset(DataSpec(columns={'a': {'type': 'text'}, 'b': {'type': 'number'}}), [sys.argv[1]]);"
        "print('pandas' in sys.modules, 'pyarrow' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "d.csv"], capture_output=True, text=True)
    assert done.stdout.split() == ["False", str(rows > 2)]


@pytest.mark.parametrize("content", ["sep=;\r\nA;B\r\na;b\r\n1;2\r\n", "A,B\r\r\na,b\r\r\n1,2\r\r\n"])
def test_what_programs_add_does_not_count_among_the_header_rows(tmp_path, content):
    assert read(tmp_path, content, {"y": {"type": "number", "from": 2}}, header_rows=2) == {"y": [2]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-32"])
def test_one_accent_in_a_short_file(tmp_path, encoding):
    assert read(tmp_path, "id,w,x\n0,naïve,0.10\n".encode(encoding), {"w": "text"}) == {"w": ["naïve"]}


def test_a_header_that_comes_again_among_texts_is_nobody(tmp_path):
    found = read(tmp_path, "id,answer\na,yes\nid,answer\nb,no\n", {"id": "text", "answer": "category"})
    assert found == {"id": ["a", "b"], "answer": ["yes", "no"]}
    assert read(tmp_path, "word\nsword\nword\n", {"word": "text"}) == {"word": ["sword", "word"]}
