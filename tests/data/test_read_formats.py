"""Workbooks, statistics packages, Parquet, JSON and data frames give what the CSV gives."""

import json
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from prereg.data.read import read_dataset
from prereg.errors import InputError
from support.reading import plain, read, refusal, spec_of

SPEC = spec_of(
    {
        "id": "text",
        "group": {"type": "category", "levels": ["z", "a"]},
        "word": "text",
        "rt": "number",
        "ok": "boolean",
        "day": "datetime",
    },
    participant="id",
)
FRAME = pd.DataFrame(
    {
        "id": [7.0, 10.0, 7.0],
        "group": ["a", "z", None],
        "word": ["né", None, "b"],
        "rt": [0.1, np.nan, -0.0],
        "ok": [True, False, True],
        "day": pd.to_datetime(["1970-01-02 00:00", None, "1970-01-01 00:01"]),
    }
)
WANTED = {
    "id": ["7", "10", "7"],
    "group": ["a", "z", None],
    "word": ["né", None, "b"],
    "rt": [0.1, None, 0],
    "ok": [1, 0, 1],
    "day": [86_400, None, 60],
}
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "sav": lambda path: pyreadstat.write_sav(FRAME.fillna({"group": "", "word": ""}), path),
    "dta": lambda path: FRAME.astype({"rt": "float32"}).to_stata(path, version=118),
    "parquet": lambda path: FRAME.astype({"group": "category", "rt": "float32", "id": int}).to_parquet(path),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    **{
        f"{orient}.json": lambda path, orient=orient: FRAME.to_json(path, orient=orient, date_format="iso")
        for orient in ("records", "columns", "split", "table")
    },
}


def main_of(spec, source):
    return read_dataset(spec, [source]).dataset.main


@pytest.mark.parametrize("ending", [*WRITERS, "frame"])
def test_each_format_gives_the_same_arrays(tmp_path, ending):
    source = FRAME.set_index("id")
    if ending != "frame":
        WRITERS[ending](source := tmp_path / f"d.{ending}")
    table = main_of(SPEC, source)
    assert plain(table) == WANTED
    assert (table["id"].levels, table["group"].levels, table.person.tolist()) == (("10", "7"), ("z", "a"), [0, 1, 0])
    assert not np.signbit(table["rt"].values[2])


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame({"y": [-99.0, 1.0], "id": [2**60 + 1, 2**60 + 2], "k": pd.array([1, None], "Int64")})
    got = plain(main_of(spec_of({"y": "number", "id": "text", "k": "integer"}, missing=[-99]), frame))
    assert got == {"y": [None, 1], "id": [str(2**60 + 1), str(2**60 + 2)], "k": [1, None]} and frame.y[0] == -99


def test_spss_codes_labels_and_user_missing_values(tmp_path):
    path, labels = tmp_path / "d.sav", {"g": {1: "Smile", 2: "Pout", 9: "Refused"}}
    pyreadstat.write_sav(
        pd.DataFrame({"n": 1, "g": [1, 2, 9]}), path, variable_value_labels=labels, missing_ranges={"g": [9]}
    )

    def column(declared):
        return plain(main_of(spec_of({"n": "number", "g": declared}), path))["g"]

    assert column("integer") == [1, 2, None]
    assert column({"type": "category", "levels": ["smile", "pout"]}) == ["smile", "pout", None]
    assert column({"type": "category", "codes": {"up": 1, "down": 2}}) == ["up", "down", None]
    with pytest.raises(InputError, match="another by its label"):
        column({"type": "category", "codes": {"smile": 2, "pout": 1}})


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_is_the_one_with_the_columns(tmp_path):
    path = workbook(tmp_path / "d.xlsx", notes=[["hello"]], pilot=[["y"], [1]], main=[["y", "z"], [2, 3]])
    assert plain(main_of(spec_of({"z": "number"}), path)) == {"z": [3]}
    assert plain(main_of(spec_of({"y": "number"}, sheet="Main"), path)) == {"y": [2]}
    with pytest.raises(InputError, match="sheet: pilot"):
        main_of(spec_of({"y": "number"}), path)
    both = spec_of({"z": "number"}, tables={"more": {"sheet": "pilot", "columns": {"y": {"type": "number"}}}})
    assert plain(read_dataset(both, [path]).dataset.tables["more"]) == {"y": [1]}


def test_columns_by_position_are_not_sought_on_a_sheet_of_notes(tmp_path):
    path = workbook(tmp_path / "d.xlsx", notes=[["hello"]], main=[["y", "z"], [2, 3]])
    assert plain(main_of(spec_of({"z": {"type": "number", "from": 2}}), path)) == {"z": [3]}


def test_an_error_cell_is_no_missing_value(tmp_path):
    with pytest.raises(InputError, match='row 2, column y: "#DIV/0!"'):
        main_of(spec_of({"y": "number"}), workbook(tmp_path / "d.xlsx", a=[["y"], ["#DIV/0!"], [1]]))


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        main_of(spec_of({"y": "number"}), tmp_path / "d.xlsx")


@pytest.mark.parametrize(("claimed", "said"), [(600_000_000, "past the limit"), (10, "damaged")])
def test_a_zip_bomb_is_refused_whatever_size_it_claims(tmp_path, claimed, said):
    with zipfile.ZipFile(path := tmp_path / "d.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10**6))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, claimed)
    assert said in refusal(tmp_path, bytes(data), {"y": "number"})


def test_nested_json(tmp_path):
    text = json.dumps({"subject": "s1", "trials": [{"response": {"Q0": 3}}, {"response": None, "rt": 5}]})
    got = read(tmp_path, {"d.txt": text}, {"subject": "text", "response.Q0": "integer"})
    assert got == {"subject": ["s1", "s1"], "response.Q0": [3, None]}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"y": 1},\n{"y": }]', "line 2"),
        ('[{"y": 1, "y": 2}]', "two values"),
        ("[1, 2]", "not a table"),
        ("[" * 100_000, "nesting"),
        ('{"y":' * 60 + "1" + "}" * 60, "nesting"),
    ],
)
def test_bad_json(tmp_path, text, said):
    assert said in refusal(tmp_path, {"d.json": text}, {"y": "number"})


def test_too_many_rows_or_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("prereg.data.read.limits.MOST_ROWS", 2)
    assert "past the limit" in refusal(tmp_path, "y\n1\n2\n3\n", {"y": "number"})
    monkeypatch.setattr("prereg.data.read.formats.MOST_FILE_BYTES", 2)
    assert "past the limit" in refusal(tmp_path, "y\n1\n", {"y": "number"})


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "g", "y"], [None, "a", 1], [None, None, 2], [None, None, 3]]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "d.xlsx")
    assert plain(main_of(spec_of({"g": "text", "y": "number"}), tmp_path / "d.xlsx"))["g"] == ["a", "a", None]
