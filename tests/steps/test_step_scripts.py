import shutil

import numpy as np
import pytest

from prereg.errors import InputError
from prereg.steps import script_digest
from prereg.steps.launch import launch
from prereg.table import Column
from support.steps import contents, run, steps_of, table_of

TABLE = table_of(id=["Zoë", "Zoë", "Al", "Al"], x=[0.1, None, 3, 5], ok=[True, False, None, True], k=['a,"b"', "c"] * 2)
STEP = {"do": "script", "file": "fit.py", "columns": {"m": {"type": "number"}}}


def scripted(source, **keys):
    step = {**STEP, "sha256": script_digest(source), **keys}
    return run(TABLE, step, run_script=lambda step, table: launch(step, source, table))


def replayed(output, table=TABLE, **keys):
    return run(table, {**STEP, **keys}, run_script=lambda step, table: output)


def test_a_script_is_handed_arrival_numbers_and_never_ids():
    handed = []
    table = TABLE.with_columns({"at": Column("datetime", np.array([0, 90.5, np.nan, 0]), zoned=True)})
    run(table, STEP, run_script=lambda step, csv: handed.append(csv) or b"id,m\n")
    assert handed[0].decode().splitlines() == [
        "id,at,k,ok,x",
        '1,1970-01-01 00:00:00Z,"a,""b""",TRUE,0.1',
        "1,1970-01-01 00:01:30.500000Z,c,FALSE,NA",
        '2,NA,"a,""b""",NA,3',
        "2,1970-01-01 00:00:00Z,c,TRUE,5",
    ]


def test_output_gets_its_ids_and_its_order_back():
    columns = {"m": {"type": "number"}, "ok": {"type": "boolean"}, "k": {"type": "category", "levels": ["v", "u"]}}
    table, _ = replayed(b'"","k",id,m,ok\r\n1,u,2,1e-3,True\r\n2,NA,1.0,NA,FALSE\r\n3,v,2,4,\r\n', columns=columns)
    assert contents(table) == {
        "id": ["Zoë", "Al", "Al"],
        "m": [None, 0.001, 4],
        "ok": [False, True, None],
        "k": [None, "u", "v"],
    }
    assert table.row.tolist() == [0, 2, 2]


def test_a_participant_whom_the_script_drops_is_accounted_for():
    assert replayed(b"id,m\n2,1\n").accounts[0].removed == (0,)


def test_output_that_is_not_about_participants():
    table, (account,) = replayed(b"m\n0.4\n", per_participant=False)
    assert (contents(table), table.participant, account.removed) == ({"m": [0.4]}, None, ())


def test_no_script_is_run_on_an_empty_table():
    assert contents(run(TABLE.take(slice(0)), STEP).table) == {"id": [], "m": []}


def test_no_script_is_run_without_a_runner():
    with pytest.raises(InputError, match="allow_scripts"):
        run(TABLE, STEP)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (b"", "has no column id"),
        (b"id;m\n1;2\n", "header is: id;m"),
        (b"id,m,m\n1,2,3\n", "several columns m"),
        (b"id,m\n1,1,2\n", "3 cells in row 1"),
        (b"id,m\n3,1\n", "id 3 in row 1, which was not in its input"),
        (b"id,m\nNA,1\n", "which was not in its input"),
        (b"id,m\n1,2\n2,Inf\n", "Inf in row 2 of m"),
        (b"id,m\n1,\xff\n", "UTF-8"),
    ],
)
def test_bad_output(output, message):
    with pytest.raises(InputError, match=f"the script step: The output of fit.py .*{message}"):
        replayed(output)


def test_a_python_script():
    source = b"""import csv, sys
rows = [row for row in csv.DictReader(open(sys.argv[1])) if row["x"] != "NA"]
open(sys.argv[2], "w").write("id,m\\n" + "".join(f"{row['id']},{row['x']}e{sys.argv[3]}\\n" for row in rows))
"""
    table, _ = scripted(source.replace(b"\n", b"\r\n"), arguments=[2], sha256=script_digest(source))
    assert contents(table) == {"id": ["Zoë", "Al", "Al"], "m": [10, 300, 500]}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_an_r_script():
    source = b"""files <- commandArgs(trailingOnly = TRUE)
data <- read.csv(files[1])
stopifnot(is.logical(data$ok))
write.csv(aggregate(cbind(m = x) ~ id, data, mean), files[2])
"""
    assert contents(scripted(source, file="fit.R").table) == {"id": ["Zoë", "Al"], "m": [0.1, 4]}


@pytest.mark.skipif(not shutil.which("julia"), reason="needs Julia")
def test_a_julia_script():
    source = b'write(ARGS[2], "id,m\\n1,$(countlines(ARGS[1]))\\n2,$(ARGS[3])\\n")'
    found = scripted(source, file="fit.jl", arguments=["-7"])
    assert contents(found.table) == {"id": ["Zoë", "Al"], "m": [len(TABLE) + 1, -7]}


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        (b"raise ValueError('did not converge')", {}, r"(?s)failed with status 1.*did not converge"),
        (b"pass", {}, "wrote no table"),
        (b"import time; time.sleep(60)", {"max_seconds": 1}, "stopped after 1 s"),
    ],
)
def test_a_script_that_fails(source, keys, message):
    with pytest.raises(InputError, match=message):
        scripted(source, **keys)


def test_a_changed_script_is_not_run(tmp_path):
    (step,) = steps_of({**STEP, "sha256": script_digest(b"pass")})
    with pytest.raises(InputError, match="not the script that the plan names"):
        launch(step, f"open({str(tmp_path / 'ran')!r}, 'w')".encode(), b"")
    assert not (tmp_path / "ran").exists()
