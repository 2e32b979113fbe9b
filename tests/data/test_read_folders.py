"""Several files: their order, their tables, and data that are supplied twice."""

import io
import random

import pytest

from prereg.data.read import read_dataset
from prereg.errors import InputError
from support.reading import plain, put, read, refusal, spec_of, supplied

TRIALS = {"id": "text", "rt": "number"}
NAMED = {"id": {"type": "text", "from": {"file_name": "P{}_*.csv"}}, "rt": "number"}


def trials(who, seed, rows=slice(None)):
    rng = random.Random(seed)
    return "".join([f"{who},{rng.randrange(300, 900)}\n" for _ in range(40)][rows])


def csv(*blocks):
    return "id,rt\n" + "".join(blocks)


def test_files_come_in_natural_order_and_match_by_name(tmp_path):
    files = {"p10.csv": "rt,id\n3,c\n", "P2.csv": "id;rt\nb;2\n", "p1.json": '[{"id": "z", "rt": 1}]'}
    assert read(tmp_path, files, TRIALS, participant="id") == {"id": ["z", "b", "c"], "rt": [1, 2, 3]}
    seen = []
    listed = read_dataset(spec_of(TRIALS), [tmp_path / name for name in files], progress=lambda *at: seen.append(at))
    assert plain(listed.dataset.main)["rt"] == [1, 2, 3] and seen == [(1, 3), (2, 3), (3, 3)]


def test_every_file_that_is_passed_over_is_named(tmp_path):
    files = {"P1_a.csv": "rt\n1\n", "P1_a.log": "x", "notes.csv": "x", "P2_a.csv": "", "._P1_a.csv": "x"}
    notes = " ".join(supplied(tmp_path, files | {"plan.prereg/P3_a.csv": "x"}, NAMED, participant="id").notes)
    assert all(name in notes for name in ("P1_a.log", "notes.csv", "P2_a.csv")) and str(tmp_path) not in notes


@pytest.mark.parametrize(
    ("pattern", "name", "value"),
    [
        ("P{}_*.csv", "p007_2026_03.tsv", "007"),
        ("*_{}.csv", "my_study_12.csv", "12"),
        ("*_{}_*.csv", "task_12_2026_03.csv", "12"),
        ("{}/data.csv", "lab a/data.csv", "lab a"),
        ("[{}].csv", "[3].csv", "3"),
    ],
)
def test_a_value_from_the_files_name(tmp_path, pattern, name, value):
    columns = {"id": {"type": "text", "from": {"file_name": pattern}}, "rt": "number"}
    assert read(tmp_path, {name: "rt\n1\n"}, columns)["id"] == [value]


def test_a_file_named_outright_must_fit_the_pattern(tmp_path):
    assert "P{}_*.csv" in refusal(tmp_path, "rt\n1\n", NAMED)


def test_further_tables_find_their_files(tmp_path):
    spec = spec_of(TRIALS, tables={"ages": {"columns": {"age": {"type": "integer"}}}})
    put(tmp_path, {"all/a.csv": csv("a,1\n"), "all/Ages.tsv": "age\n30\n", "other.csv": "age\n40\n"})
    found = read_dataset(spec, [tmp_path / "all"]).dataset
    assert (len(found.main), plain(found.tables["ages"])) == (1, {"age": [30]})
    named = read_dataset(spec, [tmp_path / "all/a.csv"], {"ages": [tmp_path / "other.csv"]}).dataset
    assert plain(named.tables["ages"]) == {"age": [40]}
    with pytest.raises(InputError, match="table ages"):
        read_dataset(spec, [tmp_path / "all/a.csv"])
    with pytest.raises(InputError, match="Did you mean ages"):
        read_dataset(spec, [tmp_path / "all"], {"age": []})


def test_a_row_with_data_needs_an_id(tmp_path):
    assert "row 3, column id" in refusal(tmp_path, csv("a,1\n,2\nb,3\n"), TRIALS, participant="id")


def test_a_path_given_twice_or_not_there(tmp_path):
    put(tmp_path, {"a.csv": csv("a,1\n")})
    with pytest.raises(InputError, match="twice"):
        read_dataset(spec_of(TRIALS), [tmp_path, tmp_path / "a.csv"])
    with pytest.raises(InputError, match=r"b\.csv: This can't be opened"):
        read_dataset(spec_of(TRIALS), [tmp_path / "b.csv"])


TWICE = {
    "a copy": (csv(trials("a", 1)), csv(trials("a", 1))),
    "an older export": (csv(trials("a", 1, slice(25))), csv(trials("a", 1), trials("b", 2))),
    "exports that overlap": (csv(trials("a", 1, slice(25))), csv(trials("a", 1, slice(15, None)))),
}


@pytest.mark.parametrize("keys", [{"participant": "id"}, {}])
@pytest.mark.parametrize("case", TWICE)
def test_rows_supplied_twice_are_caught(tmp_path, case, keys):
    assert "also in" in refusal(tmp_path, dict(zip(("x.csv", "y.csv"), TWICE[case], strict=True)), TRIALS, **keys)


def test_other_ways_to_supply_someone_twice(tmp_path):
    wide = {"x.csv": csv("a,1\n"), "y.csv": csv("b,2\na,1\n")}
    assert "participant a" in refusal(tmp_path / "wide", wide, TRIALS, participant="id")
    assert "twice over" in refusal(tmp_path, csv(trials("a", 1), trials("a", 1)), TRIALS, participant="id")
    renamed = {"P1_a.csv": csv(trials("a", 1)), "P2_a.csv": csv(trials("a", 1))}
    assert "P1_a.csv" in refusal(tmp_path / "renamed", renamed, NAMED, participant="id")


def test_honest_likeness_is_no_copy(tmp_path):
    visits = {"x.csv": csv(trials("a", 1)), "y.csv": csv(trials("a", 2))}
    assert len(read(tmp_path / "visits", visits, TRIALS, participant="id")["rt"]) == 80
    flawless = "rt\n" + "".join(f"{trial}\n" for trial in range(40))
    assert len(read(tmp_path / "same", {"P1_.csv": flawless, "P2_.csv": flawless}, NAMED, participant="id")["rt"]) == 80
    assert read(tmp_path / "one each", {"x.csv": "rt\n1\n", "y.csv": "rt\n1\n"}, {"rt": "number"}) == {"rt": [1, 1]}


def upload(name, text):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


def test_open_files_are_read_as_the_folder_that_their_names_describe(tmp_path):
    files = {
        "d/P10.csv": "y\n3\n",
        "d/P2.csv": "y\n5\n",
        "d/notes.pdf": "%PDF",
        "d/.DS_Store": "x",
        "d/x.csv": "z\n1\n",
    }
    spec = spec_of({"id": {"type": "text", "from": {"file_name": "P{}.csv"}}, "y": "number"}, participant="id")
    uploads = [upload(name, text) for name, text in files.items()]
    on_disk = read_dataset(spec, [put(tmp_path, files) / "d"])
    for _ in range(2):
        found = read_dataset(spec, uploads)
        assert plain(found.dataset.main) == {"id": ["2", "10"], "y": [5, 3]}
        assert found.notes == on_disk.notes


@pytest.mark.parametrize("source", [io.BytesIO(b"y\n1\n"), io.StringIO("y\n1\n"), 3])
def test_an_open_file_needs_a_name_and_bytes(source):
    with pytest.raises(InputError, match="has a name and is open in binary mode"):
        read_dataset(spec_of({"y": "number"}), [source])
