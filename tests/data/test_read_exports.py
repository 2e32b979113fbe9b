"""What experiment software and statistics packages really write."""

import datetime as dt
import gzip
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import prereg
from prereg.data.read import read_dataset
from prereg.errors import InputError
from support.reading import engine, plain, read, refusal, spec_of, supplied  # noqa: F401

Y = {"y": "number"}


def columns_of(path, columns, **keys):
    return plain(read_dataset(spec_of(columns, **keys), [path]).dataset.main)


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ('"age" "y"\n"1" 20 3\n"2" 21 5\n', {}),
        ('"y","notes"\n"1",3,\n"2",5,\n', {}),
        ('"age"\t"y"\n"ann"\t20\t3\n"bo"\t21\t5\n', {}),
        ("age,y\n1,20,3\n2,21,5\n", {"row_names": True}),
        ("age,y,\n1,20,3\n2,21,5\n", {"row_names": True}),
        ("id,y\n1,3,\n2,5,\n", {"row_names": False}),
        ('w,y,\n"come,3,\nhere",5,\n', {}),
        ('w,y,\n"a", then b",3,\n"two\nlines, "so"",5,\n', {}),
        ('w,y\n"5" tall",3\n"Dear Bob,\nhi",5\n', {}),
        ("# w,y\n# # #,3\nb,5\n", {}),
        ("# w y\na 3\nb 5\n".replace("# w", "#w"), {}),
        ("y\n[3]\n['5']\n", {}),
    ],
)
def test_the_declared_column_is_found(tmp_path, content, keys):
    assert read(tmp_path, content, Y, **keys) == {"y": [3, 5]}


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,y\n1,0,53\n2,0,61\n", "row_names"),
        ("id,y,notes\n1,101,3,\n2,102,5,\n", "row_names"),
        ('w,y\n"come,3\nhere",5\n', "row 2: A quotation mark"),
        ('y\n"[1,5]"\n', "is a list of several values"),
        ("y\n12:31\n", "format: m:ss or h:mm"),
        ("y\n0:12:31\n14\n", "other rows hold plain numbers"),
        (b"MATLAB 5.0 MAT-file\0", "a MATLAB file, which prereg does not read"),
        (gzip.compress(b"y\n1\n", mtime=0), "a compressed file"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, content, said):
    assert said in refusal(tmp_path, content, Y)


@pytest.mark.parametrize("first", ["P1,NA", "P1,", "P1,[0.5]"])
def test_the_first_row_of_a_headerless_file_is_never_taken_for_a_header(tmp_path, first):
    columns = {"id": {"type": "text", "from": 1}, "y": {"type": "number", "from": 2}}
    assert "first row looks like data" in refusal(tmp_path, f"{first}\nP2,5\n", columns)
    assert "first row looks like data" in refusal(tmp_path, "P1\nP2\n", {"id": columns["id"]})


@pytest.mark.parametrize("keys", [{}, {"header_rows": 0}, {"header_rows": 1}])
def test_files_with_and_without_a_header_share_a_folder(tmp_path, keys):
    files = {"a.csv": "id,y\nP1,1\nP2,2\n", "b.csv": "P3,3\nP4,4\n"}
    assert read(tmp_path, files, {"y": {"type": "number", "from": 2}}, **keys) == {"y": [1, 2, 3, 4]}


def test_blocks_of_comments_may_announce_more_columns(tmp_path):
    text = "#\n# Results\n1,a,3\n1,a,4\n# Columns, and more\n1,a,5,x,y\n"
    assert read(tmp_path, text, {"y": {"type": "number", "from": 3}}) == {"y": [3, 4, 5]}


def test_a_value_inside_a_cell_is_read_as_from_json(tmp_path):
    columns = {"n": "number", "y": {"type": "number", "from": "r.a.b"}}
    for cell in ('"{""a"": {""b"": 3}}"', "{'a': {'b': [3]}}"):
        assert read(tmp_path, f"n,r\n1,f\n2,{cell}\n", columns)["y"] == [None, 3]
    assert read(tmp_path, '[{"n": 1, "r": "{\\"a\\": {\\"b\\": 3}}"}]', columns)["y"] == [3]
    assert columns_of(pd.DataFrame({"n": [1], "r": [{"a": {"b": 3}}]}), columns)["y"] == [3]
    assert 'no column "r.a.b"' in refusal(tmp_path, "n,r\n1,f\n", columns)


def test_the_declared_columns_choose_among_the_lists_of_a_json_object(tmp_path):
    text = '{"id": "a", "events": [{"t": 1}, {"t": 2}, {"t": 3}], "trials": [{"y": 3}, {"y": 5}], "old": [{"t": 9}]}'
    assert read(tmp_path, text, {"id": "text", "y": "number"})["y"] == [3, 5]
    assert "sheet: events" in refusal(tmp_path, text, {"t": "number"})
    assert read(tmp_path, text, {"t": "number"}, sheet="old") == {"t": [9]}


def test_durations_are_seconds(tmp_path):
    text = 'y\n0:12:31\n26:00:00\n1:02.5\n0 days 00:00:09\n"1 day, 0:00:01"\n0\n'
    assert read(tmp_path, text, Y) == {"y": [751, 93_600, 62.5, 9, 86_401, 0]}
    for spelling, seconds in (("m:ss", 751), ("h:mm", 45_060)):
        assert read(tmp_path, "y\n12:31\n", {"y": {"type": "number", "format": spelling}}) == {"y": [seconds]}
    book = openpyxl.Workbook()
    for cell in ("y", dt.time(0, 12, 31), dt.timedelta(hours=26)):
        book.active.append([cell])
    book.save(tmp_path / "d.xlsx")
    assert columns_of(tmp_path / "d.xlsx", Y) == {"y": [751, 93_600]}


def test_dates_of_stata_and_spss(tmp_path):
    frame = pd.DataFrame({"day": np.float32([3654, 0]), "bad": [1e30, 5.0], "y": [3.0, 5.0]})
    pyreadstat.write_dta(frame, tmp_path / "d.dta", variable_format={"day": "%tdDD/NN/CCYY", "bad": "%tc"})
    assert columns_of(tmp_path / "d.dta", {"day": "datetime"}) == {"day": [86_400, -3653 * 86_400]}
    pyreadstat.write_sav(frame, tmp_path / "d.sav", variable_format={"bad": "DATE11", "y": "TIME8"})
    assert columns_of(tmp_path / "d.sav", Y) == {"y": [3, 5]}
    with pytest.raises(InputError, match=r"row 1, column bad: .* is not a date"):
        columns_of(tmp_path / "d.sav", {"bad": "datetime"})


@pytest.mark.parametrize("ending", ["sav", "dta", "csv"])
def test_a_file_that_states_its_encoding_keeps_it(tmp_path, ending):
    frame, path = pd.DataFrame({"w": ["muž", "žena"]}), tmp_path / f"d.{ending}"
    write = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}
    write.get(ending, lambda frame, path: frame.to_csv(path, encoding="utf-16"))(frame, path)
    assert columns_of(path, {"w": "text"}, encoding="cp1250") == {"w": ["muž", "žena"]}


R_SCRIPT = """
d <- data.frame(id = 1:3, g = factor(c("b", NA, "a")), y = c(0.5, NA, NaN), ok = c(TRUE, NA, FALSE),
  w = c("n\\u00e9", iconv("n\\u00e9", "UTF-8", "latin1"), NA), day = as.Date(c("1969-12-31", NA, "1970-01-02")),
  at = as.POSIXct(c(60, NA, 0), origin = "1970-01-01", tz = "UTC"), n = as.character(c(7, 8, 9)))
d$s <- structure(c(1, 9, 2), labels = c(b = 1, a = 2), na_values = 9, class = c("spss", "haven_labelled"))
d$z <- scale(c(1, 2, 3)); d$m <- matrix(1:6, 3); d$l <- list(1:2, "a", NULL); d$c <- 1i
other <- d[2:3, c("id", "y")]; fit <- lm(y ~ 1, d); f <- function() file.create("ran"); e <- new.env()
save(d, other, fit, f, e, file = "all.RData"); saveRDS(d, "d.rds"); saveRDS(list(d = d, other = other), "list.rds")
save(d, file = "old.rda", version = 2, compress = "bzip2"); saveRDS(d, "text.rds", ascii = TRUE, compress = FALSE)
save(f, file = "none.RData")
"""


@pytest.mark.filterwarnings("error")
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_files_that_r_writes(tmp_path):
    subprocess.run(["Rscript", "-e", R_SCRIPT], cwd=tmp_path, check=True)
    columns = {"id": "text", "g": "category", "y": "number", "ok": "boolean", "w": "text", "day": "datetime"}
    columns |= {"at": "datetime", "n": "integer", "s": "category", "z": "number", "l": "text"}
    wanted = {"id": ["1", "2", "3"], "g": ["b", None, "a"], "y": [0.5, None, None], "ok": [1, None, 0]}
    wanted |= {"w": ["né", "né", None], "day": [-86_400, None, 86_400], "at": [60, None, 0], "n": [7, 8, 9]}
    wanted |= {"s": ["b", None, "a"], "z": [-1, 0, 1], "l": ["[1,2]", "a", None]}
    for name in ("all.RData", "d.rds", "list.rds", "old.rda", "text.rds"):
        assert columns_of(tmp_path / name, columns) == wanted, name
    assert columns_of(tmp_path / "all.RData", {"id": "text"}, sheet="other") == {"id": ["2", "3"]}
    for name, declared, said in [
        ("all", "id", "Choose one"),
        ("all", "m", "a matrix"),
        ("none", "id", "no data frame"),
    ]:
        with pytest.raises(InputError, match=said):
            columns_of(tmp_path / f"{name}.RData", {declared: "text"})
    assert not (tmp_path / "ran").exists()
    result = supplied(tmp_path, {"x.csv": "rt\n1\n"}, {"rt": "number"})
    assert len(result.dataset.main) == 1 and "none of the declared columns" in result.notes[0]


def test_the_novelty_study_gives_its_published_values_from_its_rdata(shared, tmp_path):
    shutil.copy(shared / "studies" / "novelty" / "plan.yaml", tmp_path)
    found = prereg.Study(tmp_path / "plan.yaml").run(shared / "studies" / "novelty" / "data", dry_run=True)
    published = [1 / 9.2, 1 / 7.72, 1.17, 1.29, 0.385, 0.486]
    assert [np.exp(one.log_bf10) for one in found.hypotheses] == pytest.approx(published, rel=0.006)


def test_a_file_may_lack_an_optional_column(tmp_path):
    columns = {"y": "number", "when": {"type": "datetime", "optional": True}}
    result = supplied(
        tmp_path, {"a.csv": "When,y\n1970-01-02,3\n", "b.csv": "y\n5\ny\n", "c.json": '{"y": 7}'}, columns
    )
    assert plain(result.dataset.main) == {"y": [3, 5, 7], "when": [86_400, None, None]}
    assert result.notes[-1].endswith('c.json: there is no column "when", so those values count as missing.')
    assert columns_of(pd.DataFrame({"y": [1.0]}), columns) == {"y": [1], "when": [None]}


def test_pcibex_columns_go_by_the_names_in_its_comments(tmp_path):
    start = "#\n# Columns below this comment are as follows:\n# 1. Time.\n# 2. Hash.\n# 3. RT.\n"
    text = f'{start}1,a,410\n# 3. Item.\n# 4. RT.\n1,a,5" tall,520\n{start}1,b,630\n'
    result = supplied(tmp_path, text, {"hash": "text", "rt": "number"}, participant="hash")
    assert plain(result.dataset.main) == {"hash": ["a", "a", "b"], "rt": [410, 520, 630]}
    assert sum(one.count for one in result.files[0].passed_over) == 12
    assert "row 9, column item" in refusal(tmp_path, text, {"item": "number"})


def test_a_list_as_numpy_prints_it(tmp_path):
    assert read(tmp_path, "x,rt\n1,[np.float64(0.53)]\n", {"rt": "number"}) == {"rt": [0.53]}


def test_json_that_was_cut_off_in_its_cell_is_not_missing(tmp_path):
    text = 'x,r\n1,"{""Q0"":3}"\n2,"{""Q0"":4,""why"":""becau"\n'
    assert "row 3: A cell holds Q0, but is cut off" in refusal(
        tmp_path, text, {"q": {"type": "number", "from": "r.Q0"}}
    )


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_workspace_is_read_whatever_else_it_holds(tmp_path):
    script = """
    fit <- glm(am ~ wt, binomial, mtcars); base <- lapply; stats <- as.environment("package:stats")
    inner <- compiler::cmpfun(eval(bquote(function() .(compiler::cmpfun(function(x) x + 1))(2))))
    d <- data.frame(bytes = as.raw(1:2), took = as.difftime(c(1, 2.5), units = "mins"))
    suppressWarnings(save(fit, base, stats, inner, d, file = "all.RData"))
    """
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    assert read(tmp_path, {}, {"took": "number"}) == {"took": [60, 150]}
