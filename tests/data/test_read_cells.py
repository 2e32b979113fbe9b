"""What a cell means under each type."""

from datetime import UTC, datetime

import pytest

from prereg.plan.columns import DataSpec
from support.reading import engine, read, refusal, supplied  # noqa: F401

pytestmark = pytest.mark.usefixtures("engine")


def sheet(cells, delimiter="\t"):
    return "".join(f"{first}{delimiter}{cell}\n" for first, cell in [("n", "y"), *enumerate(cells)])


def values(folder, cells, column, **keys):
    return read(folder, sheet(cells), {"n": "integer", "y": column}, **keys)["y"]


def complaint(folder, cells, column, **keys):
    return refusal(folder, sheet(cells), {"y": column}, **keys)


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1\u00a0234,5", "−2", "+1e3", "1'000", ",5"], [1234.5, -2, 1000, 1000, 0.5]),
        (["null", "None", "NA", " ", "3"], [None, None, None, None, 3]),
    ],
)
def test_numbers(tmp_path, cells, wanted):
    assert values(tmp_path, cells, "number") == wanted


@pytest.mark.parametrize("cells", [["1,234", "5"], ["1.234", "987"], ["45.000", "987"]])
def test_a_mark_that_could_be_either_is_refused(tmp_path, cells):
    assert "decimal: point or comma" in complaint(tmp_path, cells, "number")


def test_the_decimal_key_or_another_column_settles_the_mark(tmp_path):
    assert values(tmp_path, ["1,234"], "number", decimal="comma") == [1.234]
    assert values(tmp_path, ["1,234"], "number", decimal="point") == [1234]
    assert read(tmp_path, "a;b\n0,5;1,234\n", {"a": "number", "b": "number"})["b"] == [1.234]
    assert "decimal" in refusal(tmp_path, sheet(["45.000"], ";"), {"y": "number"})


def test_each_file_has_its_own_mark(tmp_path):
    files = {"a.csv": sheet(["0,5", "1,234"]), "b.csv": sheet(["0.5", "2.345"])}
    assert read(tmp_path, files, {"y": "number"})["y"] == [0.5, 1.234, 0.5, 2.345]


@pytest.mark.parametrize("cell", ["inf", "1e999", "12%", "1_000", "0x10", "3 4", "1,2,3", "2,5"])
def test_what_is_no_number_is_refused(tmp_path, cell):
    assert f'row 4, column y: "{cell}"' in complaint(tmp_path, ["1.5", "2.5", cell], "number")


def test_bad_cells_are_listed_together_in_order(tmp_path):
    columns = {
        "k": {"type": "integer", "min": 1, "max": 5, "from": "Item 1"},
        "g": {"type": "category", "levels": ["a"]},
    }
    message = refusal(tmp_path, {"x.csv": "Item 1,g\n55,a\n\n2,c\n", "y.csv": "g,Item 1\na,1.5\na,0\n"}, columns)
    assert [line.split("/")[1].split(". ")[0].rstrip(".") for line in message.splitlines()] == [
        'x.csv, row 2, column Item 1 (k): "55" is above the max of 5',
        'x.csv, row 4, column g: "c" is not one of a',
        'y.csv, row 2, column Item 1 (k): "1.5" is not a whole number',
        'y.csv, row 3, column Item 1 (k): "0" is below the min of 1',
    ]


def test_a_message_passes_no_control_code_to_the_terminal(tmp_path):
    assert "\x1b" not in complaint(tmp_path, ["\x1b[2J"], "number")


def test_missing_words_match_in_any_spelling(tmp_path):
    column = {"type": "number", "min": 0, "missing": ["skipped"]}
    assert values(tmp_path, ["-99", "-99.0", "Skipped", "1"], column, missing=[-99]) == [None, None, None, 1]


def test_a_level_wins_over_a_missing_word_in_another_case(tmp_path):
    column = {"type": "category", "levels": ["none", "left"]}
    assert values(tmp_path, ["none", "None", " LEFT"], column, missing=["None"]) == ["none", None, "left"]


def test_a_programs_word_for_missing_is_reported(tmp_path):
    result = supplied(tmp_path, sheet(["null", "1"]), {"n": "integer", "y": "number"})
    assert result.notes == ('Read "null" as a missing value in y.',)


def test_text_stays_as_it_is(tmp_path):
    assert values(tmp_path, ["007", "7", "None", "NA", "1e3"], "text") == ["007", "7", "None", "NA", "1e3"]


def test_codes_and_the_levels_names_are_both_read(tmp_path):
    column = {"type": "category", "levels": ["smile", "pout"], "codes": {"smile": 1, "pout": 0}}
    assert values(tmp_path, ["1", "0.0", "Smile"], column) == ["smile", "pout", "smile"]
    assert values(tmp_path, ["1", "2"], {"type": "category", "codes": {1: 2, 2: 1}}) == ["2", "1"]
    assert "only in case" in complaint(tmp_path, ["a", "A"], "category")


def test_booleans(tmp_path):
    assert values(tmp_path, ["TRUE", "no", "1.0", "0", "Y", "FALSCH"], "boolean") == [1, 0, 1, 0, 1, 0]
    coded = {"type": "boolean", "codes": {True: 1, False: 2}}
    assert values(tmp_path, ["1", "2", "yes"], coded) == [1, 0, 1]
    assert '"0"' in complaint(tmp_path, ["0"], coded) and '"2"' in complaint(tmp_path, ["2"], "boolean")


def at(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-24 14:05",
        "2026-03-24T15:05:00.000+01:00",
        "2026_Mar_24_1405",
        "2026-03-24_14h05.00.000",
        "2026-03-24-14-05-00",
        "24/03/2026 14:05",
        "3/24/26 2:05 PM",
        "24.03.2026 14:05:00",
        "24-Mar-2026 14:05",
        "March 24th, 2026 at 2:05pm",
        "Tue Mar 24 2026 09:05:00 GMT-0500 (Eastern Standard Time)",
    ],
)
def test_spellings_of_one_moment(tmp_path, cell):
    assert values(tmp_path, [cell], "datetime") == [at(2026, 3, 24, 14, 5)]


def test_day_or_month_first(tmp_path):
    assert "format" in complaint(tmp_path, ["03/04/2026"], "datetime")
    assert "format" in complaint(tmp_path, ["03/04/2026", "13/04/2026", "04/13/2026"], "datetime")
    assert values(tmp_path, ["03/04/2026", "13/04/2026"], "datetime")[0] == at(2026, 4, 3)
    american = {"type": "datetime", "format": "%m/%d/%Y"}
    assert values(tmp_path, ["03/04/2026", "3/4/26 0:00", "2026-03-04"], american) == [at(2026, 3, 4)] * 3
    assert "not a date" in complaint(tmp_path, ["2026-02-30"], "datetime")


def test_zones(tmp_path):
    assert values(tmp_path, ["2026-07-01 12:00"], "datetime", timezone="Europe/Amsterdam") == [at(2026, 7, 1, 10)]
    assert values(tmp_path, ["86400000"], {"type": "datetime", "format": "unix_ms"}) == [at(1970, 1, 2)]
    assert not supplied(tmp_path, sheet(["2026-07-01"]), {"y": "datetime"}).dataset.main["y"].zoned
    assert supplied(tmp_path, sheet(["2026-07-01T10:00Z"]), {"y": "datetime"}).dataset.main["y"].zoned
    assert "timezone" in complaint(tmp_path, ["2026-07-01T10:00Z", "2026-07-01 10:00"], "datetime")


@pytest.mark.parametrize(
    ("column", "keys", "path"),
    [
        ({"type": "number", "levels": ["a"]}, {}, ("columns", "y", "levels")),
        ({"type": "number", "min": 2, "max": 1}, {}, ("columns", "y", "min")),
        ({"type": "category", "levels": ["a"], "codes": {1: "a"}}, {}, ("columns", "y", "codes", "1")),
        ({"type": "category", "codes": {"a": 1, "b": 1}}, {}, ("columns", "y", "codes")),
        ({"type": "datetime", "format": "dd/mm/yyyy"}, {}, ("columns", "y", "format")),
        ({"type": "text"}, {"timezone": "Amsterdam"}, ("timezone",)),
        ({"type": "text"}, {"encoding": "hex"}, ("encoding",)),
        ({"type": "text"}, {"header_rows": 0}, ("header_rows",)),
        ({"type": "text"}, {"participant": "id"}, ("participant",)),
        ({"type": "text"}, {"collected_at": "y"}, ("collected_at",)),
    ],
)
def test_a_data_block_that_cannot_work_has_a_fault(column, keys, path):
    assert [fault.path for fault in DataSpec.model_validate({"columns": {"y": column}, **keys}).faults()] == [path]


def test_spelling_out_a_default_changes_nothing():
    short = {"type": "category", "codes": {"b": 1, "a": 2}}
    full = {"type": "category", "codes": {"a": "2", "b": "1"}, "levels": ["a", "b"], "from": "y"}
    assert DataSpec(columns={"y": short}).model_dump() == DataSpec(columns={"y": full}, missing=[""]).model_dump()


def test_true_and_1_are_different_texts(tmp_path):
    text = '[{"y": 1}, {"y": true}, {"y": false}, {"y": 0}]'
    assert read(tmp_path, text, {"y": "text"}) == {"y": ["1", "true", "false", "0"]}


@pytest.mark.parametrize("spelling", [{}, {"format": "%m/%d/%y"}])
def test_a_birth_in_55_was_in_1955(tmp_path, spelling):
    found = read(tmp_path, sheet(["3/24/55", "3/24/26"]), {"y": {"type": "datetime", **spelling}})
    assert found == {"y": [datetime(year, 3, 24, tzinfo=UTC).timestamp() for year in (1955, 2026)]}


def test_half_of_an_emoji_is_spelt_out(tmp_path):
    assert read(tmp_path, r'[{"y": "fun \ud83d"}]', {"y": "text"}) == {"y": [r"fun \ud83d"]}


def test_a_curly_apostrophe_is_the_same_level(tmp_path):
    levels = {"type": "category", "levels": ["Don't know", "Yes"]}
    assert read(tmp_path, sheet(["Don’t know", "Yes"]), {"y": levels}) == {"y": ["Don't know", "Yes"]}
    assert "differs from" in refusal(tmp_path, sheet(["Don’t know", "Don't know"]), {"y": "category"})
