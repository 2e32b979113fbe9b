"""What becomes of a file on its way through a spreadsheet, another computer or a crash."""

import io
import random
import statistics
import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from support.reading import engine, read, refusal, supplied  # noqa: F401

RT = {"id": "text", "rt": "number"}
ANONYMOUS = {"group": "category", "rt": "number"}
CHANCE = random.Random(1)
TIMES = CHANCE.sample(range(300, 900), 12)
ROWS = [f"{CHANCE.choice('ab')},{time}\n" for time in TIMES]
PEOPLE = "id,rt\n" + "".join(f"p{number},{time}\n" for number, time in enumerate(TIMES))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return {"d.xlsx": content.getvalue()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac_roman"])
@pytest.mark.parametrize("word", ["männlich", "niño", "féminin", "très", "Don’t know", "Köln"])
def test_no_level_is_misspelt_in_silence(tmp_path, word, encoding):
    content = f"id;group\r\n1;{word}\r\n2;x\r\n".encode(encoding)
    listed = {"group": {"type": "category", "levels": [word, "x"]}}
    if encoding == "mac_roman":
        assert "mac_roman" in refusal(tmp_path, content, listed)
        assert read(tmp_path, content, {"group": "category"}, encoding=encoding) == {"group": [word, "x"]}
    else:
        assert read(tmp_path, content, {"group": "category"}) == {"group": [word, "x"]}
        assert supplied(tmp_path, content, listed).notes == ()
        assert len(supplied(tmp_path, content, {"group": "category"}).notes) == (encoding == "cp1252")


def test_text_from_a_mac_is_shown_as_it_was_read(tmp_path):
    (note,) = supplied(tmp_path, "group\nmännlich\n".encode("mac_roman"), {"group": "category"}).notes
    assert "mŠnnlich" in note and "mac_roman" in note


@pytest.mark.parametrize("other", ["männlich".encode("mac_roman"), "mÃ¤nnlich".encode()])
def test_a_garbled_level_is_no_second_group(tmp_path, other):
    files = {"a.csv": "id,group\n1,männlich\n", "b.csv": b"id,group\n2," + other + b"\n"}
    assert "with garbled accents" in refusal(tmp_path, files, {"id": "text", "group": "category"})


@pytest.mark.parametrize("mark", ".,")
def test_numbers_that_excel_took_for_thousands(tmp_path, mark):
    content = workbook(["id", "rt"], ["a", f"0{mark}532"], ["b", 1234])
    assert "lost their decimal mark" in refusal(tmp_path, content, RT)
    typed = workbook(["id", "rt"], ["a", f"850{mark}5"], ["b", 1234], ["c", 700.5])
    assert read(tmp_path, typed, RT)["rt"] == [850.5, 1234, 700.5]


def test_dates_that_excel_turned_round(tmp_path):
    columns = {"id": "text", "day": "datetime"}
    rows = [["id", "day"], ["a", datetime(2026, 4, 3)], ["b", "3/24/2026"]]
    assert "day and month swapped" in refusal(tmp_path, workbook(*rows), columns)
    assert len(read(tmp_path, workbook(*rows, ["c", datetime(2026, 4, 23)]), columns)["day"]) == 3


def test_rows_that_excel_put_in_one_cell(tmp_path):
    assert "single cell" in refusal(tmp_path, workbook(["id,rt"], ["a,0.5"]), RT)


@pytest.mark.parametrize(
    "foot",
    [
        "Mittelwert,600\n",
        "\nM,600\nSD,100\n",
        "Mean,600\nSD,100\nMin,300\nMax,900\nN,12\n",
        f"alla,{statistics.mean(TIMES):.2f}\nspridning,100\n",
        f"alla,{statistics.mean(TIMES)}\n",
    ],
)
def test_a_summary_is_no_participant(tmp_path, engine, foot):  # noqa: F811
    assert "Delete" in refusal(tmp_path, PEOPLE + foot, RT, participant="id")


@pytest.mark.parametrize("foot", ["SD,600\n", "Max,600\n", "m,1\nn,2\n", f"x,{round(statistics.mean(TIMES))}\n"])
def test_a_participant_is_no_summary(tmp_path, foot):
    assert len(read(tmp_path, PEOPLE + foot, RT, participant="id")["rt"]) == 12 + foot.count("\n")


def test_a_constant_is_not_the_mean_of_itself(tmp_path):
    assert len(read(tmp_path, "rate\n" + "59.94123456789\n" * 20, {"rate": "number"})["rate"]) == 20


def test_sosci_labels_are_no_participant(tmp_path):
    content = 'CASE\tQUESTNNR\tA1\n"Interview-Nummer (fortlaufend)"\t"Fragebogen"\t"Angst"\n101\tbase\t3\n'
    assert read(tmp_path, content.encode("utf-16"), {"CASE": "text", "A1": "category"}) == {
        "CASE": ["101"],
        "A1": ["3"],
    }


def test_a_row_that_was_cut_off(tmp_path, engine):  # noqa: F811
    content = "id,rt,x\na,500,1\na,600,1\na,51"
    assert "row 4: The file ends in the middle" in refusal(tmp_path, content, RT)
    assert read(tmp_path, content + "\n", RT)["rt"] == read(tmp_path, content + ",1", RT)["rt"] == [500, 600, 51]


@pytest.mark.parametrize("again", [ROWS, [*ROWS, "a,1\n"]])
def test_rows_without_ids_pasted_again(tmp_path, again):
    assert "twice over" in refusal(tmp_path, "".join(["group,rt\n", *ROWS, *again]), ANONYMOUS)


@pytest.mark.parametrize("newer", [[], ["a,1\n"]])
def test_a_sorted_copy(tmp_path, newer):
    files = {"p1.csv": "".join(["group,rt\n", *ROWS]), "p1 - Copy.csv": "".join(["group,rt\n", *sorted(ROWS + newer)])}
    by_name = ANONYMOUS | {"id": {"type": "text", "from": {"file_name": "p{}.csv"}}}
    assert "also in" in refusal(tmp_path, files, ANONYMOUS)
    assert "also in" in refusal(tmp_path, files, by_name, participant="id")


def test_people_who_got_the_same_items_are_no_copies(tmp_path):
    files = {"p1.csv": "".join(["group,rt\n", *ROWS]), "p12.csv": "".join(["group,rt\n", *sorted(ROWS)])}
    by_name = ANONYMOUS | {"id": {"type": "text", "from": {"file_name": "p{}.csv"}}}
    assert len(read(tmp_path, files, by_name, participant="id")["id"]) == 24


@pytest.mark.parametrize("saved_id", ["007", "7"])
def test_a_copy_that_a_spreadsheet_rounded(tmp_path, saved_id):
    files = {
        "a.csv": "id,rt\n" + "".join(f"007,{time / 701}\n" for time in TIMES),
        "b.csv": "id,rt\n" + "".join(f"{saved_id},{time / 701:.9f}\n" for time in TIMES),
    }
    assert "also in" in refusal(tmp_path, files, RT, participant="id")


def test_a_binary_workbook_is_named(tmp_path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", "")
        archive.writestr("xl/workbook.bin", "")
    for name in ("d.xlsb", "d.xlsx"):
        assert "binary Excel workbook" in refusal(tmp_path / name[2:], {name: content.getvalue()}, RT)


def test_damaged_text_in_parquet(tmp_path):
    parquet.write_table(pa.table({"id": ["qqq"], "rt": [1.0]}), content := io.BytesIO(), compression="none")
    assert "damaged" in refusal(tmp_path, {"d.parquet": content.getvalue().replace(b"qqq", b"\xff" * 3)}, RT)


def test_a_copied_file_is_named_once(tmp_path):
    message = refusal(tmp_path, {"a.csv": PEOPLE, "b.csv": PEOPLE}, RT, participant="id")
    assert message.count("also in") == 1 and "p0 and 11 more" in message


def test_ids_in_two_cases_are_named(tmp_path):
    assert "AB1/ab1" in supplied(tmp_path, "id,rt\nab1,1\nAB1,2\n", RT, participant="id").notes[0]
