"""One study, in every format and layout and with hostile undeclared columns, gives one table or a refusal."""

import csv
import io
import json
import random
import warnings
import zipfile

import pandas as pd
import pyreadstat
import pytest
import rdata

from prereg.data.read import read_dataset
from prereg.errors import InputError
from support.reading import engine, plain, put, spec_of  # noqa: F401

COLUMNS = {"id": "text", "condition": {"type": "category", "levels": ["easy", "härd"]}, "rt": "number", "ok": "boolean"}
SPEC = spec_of(COLUMNS, participant="id")
HOSTILE = [
    *(
        '"come',
        'here"',
        'He said "no", then left',
        '"',
        '""',
        'a", then b',
        '5", 6"',
        "a,b",
        "1,2",
        "1,234",
        ";",
        "a\tb",
        "|",
    ),
    *("line\nbreak", "Dear Bob,\nhi, you,\n", "# a comment", "NA", "END OF FILE", "=1+1", "1e999", "", "rt", "#DIV/0!"),
    *("[1, 2]", '{"rt": 5}', "['a', 'b']", "31/02/2026", "1.14521E+11", "0", "é"),
]
NESTED = [[{"x": 1, "t": 2}, {"x": 3, "t": 4}], [{"rt": 1}], [], [1, 2], {"id": "z"}, {"a": {"b": [{"c": 1}]}}, None]


def study(chance):
    """The declared values, and the same rows with undeclared columns among them."""
    rows = [
        {"id": f"P{person}", "condition": chance.choice(["easy", "härd"]), "ok": chance.random() < 0.8}
        | {"rt": None if trial and chance.random() < 0.1 else round(chance.uniform(0.2, 0.9), 4)}
        for person in range(1, chance.randint(3, 5))
        for trial in range(chance.randint(4, 7))
    ]
    extras = {name: chance.sample(HOSTILE, 3) for name in chance.sample(["note", "rt.raw", "x y", "id2", "q"], 2)}
    names = chance.sample([*COLUMNS, *extras], len(COLUMNS) + len(extras))
    return rows, [{name: row[name] if name in row else chance.choice(extras[name]) for name in names} for row in rows]


def delimited(rows, delimiter=",", header=True, **options):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, **options)
    writer.writerows([list(rows[0])] * header + [row.values() for row in rows])
    return text.getvalue()


def psychopy(rows):
    cells = [["" if cell is None else str(cell) for cell in row] for row in (rows[0], *(row.values() for row in rows))]
    lines = ("".join(f'"{cell}",' if "," in cell or "\n" in cell else f"{cell}," for cell in row) for row in cells)
    return "\ufeff" + "\n".join(lines) + "\n"


def write_table(rows):
    """As R does it, but for doubling quotes."""
    named = [{"": str(number)} | row for number, row in enumerate(rows, 1)]
    return delimited(named, quoting=csv.QUOTE_NONNUMERIC).removeprefix('"",')


def by_person(rows):
    return {name: [row for row in rows if row["id"] == name] for name in dict.fromkeys(row["id"] for row in rows)}


def id_once(rows):
    return [row | {"id": row["id"] if at == 1 else None} for at, row in enumerate(rows)]


def nested(rows, chance):
    return [row | {"mouse": chance.choice(NESTED)} for row in rows]


def lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def backslashed(path):
    with zipfile.ZipFile(path) as book:
        parts = {name.replace("/", "\\"): book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)


def frame(rows):
    return (
        pd.DataFrame(rows).astype({"rt": float}).rename(columns=lambda name: name.replace(" ", "_").replace(".", "_"))
    )


def for_r(rows):
    return frame(rows).astype({name: object for name in frame(rows) if name not in ("rt", "ok")})


TEXTS = {
    "commas": lambda rows, _: {"d.csv": delimited(rows)},
    "all quoted": lambda rows, _: {"d.csv": delimited(rows, quoting=csv.QUOTE_ALL)},
    "tabs in UTF-16": lambda rows, _: {"d.iqdat": delimited(rows, "\t").encode("utf-16")},
    "semicolons": lambda rows, _: {"d.csv": delimited(rows, ";").replace("0.", "0,").encode("cp1252")},
    "a blank last column": lambda rows, _: {"d.csv": delimited([row | {"": ""} for row in rows])},
    "a header too long": lambda rows, _: {"d.csv": delimited(rows).replace("\r\n", ",\r\n", 1)},
    "a header too short": lambda rows, _: {"d.csv": delimited(rows, lineterminator=",\n").replace(",\n", "\n", 1)},
    "row names": lambda rows, _: {"d.csv": write_table(rows)},
    "PsychoPy": lambda rows, _: {f"{name}.csv": psychopy(own) for name, own in by_person(rows).items()},
    "id on one row": lambda rows, _: {f"{name}.csv": delimited(id_once(own)) for name, own in by_person(rows).items()},
    "one header": lambda rows, _: {f"{n}.csv": delimited(own, header=n == "P2") for n, own in by_person(rows).items()},
    "pasted": lambda rows, _: {"d.csv": "".join(map(delimited, by_person(rows).values()))},
    "comments": lambda rows, _: {
        "d.csv": "".join(f'# {n}, "x\n#\n{delimited(own)}' for n, own in by_person(rows).items())
    },
    "a quitter": lambda rows, _: {"d.csv": delimited(rows), "e.csv": "id\nP9\n", "f.csv": ""},
    "JSON": lambda rows, chance: {"d.json": json.dumps(nested(rows, chance))},
    "JSON Lines": lambda rows, chance: {"d.jsonl": lines(nested(rows, chance))},
    "JATOS": lambda rows, chance: {"d.txt": lines(nested(id_once(own), chance) for own in by_person(rows).values())},
    "a line each": lambda rows, chance: {
        "d.jsonl": lines(
            {"id": name, "log": chance.choice(NESTED), "trials": [{k: row[k] for k in row if k != "id"} for row in own]}
            for name, own in by_person(rows).items()
        )
    },
}
BINARY = {
    "xlsx": lambda rows, path: frame(rows).to_excel(path, index=False),
    "odd.xlsx": lambda rows, path: (frame(rows).to_excel(path, startrow=2), backslashed(path)),
    "sav": lambda rows, path: pyreadstat.write_sav(frame(rows), path),
    "dta": lambda rows, path: frame(rows).to_stata(path, version=118),
    "parquet": lambda rows, path: frame(rows).to_parquet(path),
    "rds": lambda rows, path: rdata.write_rds(path, for_r(rows)),
    "RData": lambda rows, path: rdata.write_rda(path, {"n": 1, "d": for_r(rows)}, compression="xz"),
}
MAY_REFUSE = {"PsychoPy": 0.2, "one header": 0.1}
"""The share of studies in which a layout may be ambiguous. The others must all be read."""


def assert_one_table(write, layout, seeds, folder):
    refused = []
    for seed in range(seeds):
        rows, full = study(chance := random.Random(f"{layout}{seed}"))
        (place := folder / str(seed)).mkdir()
        write(full, chance, place)
        try:
            supplied = read_dataset(SPEC, [place])
        except InputError as error:
            refused.append(f"{seed}: {error}")
            continue
        assert plain(supplied.dataset.main) == {name: [row[name] for row in rows] for name in COLUMNS}, seed
        assert sum(file.rows_read for file in supplied.files) == len(rows)
        assert sorted(file.file for file in supplied.files) == sorted(f"{seed}/{path.name}" for path in place.iterdir())
    assert len(refused) <= MAY_REFUSE.get(layout, 0) * seeds, refused[:3]


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("layout", TEXTS)
def test_every_layout_of_text(tmp_path, layout):
    assert_one_table(lambda rows, chance, place: put(place, TEXTS[layout](rows, chance)), layout, 30, tmp_path)


@pytest.mark.parametrize("ending", BINARY)
def test_every_binary_format(tmp_path, ending):
    with warnings.catch_warnings(action="ignore"):
        assert_one_table(lambda rows, _, place: BINARY[ending](rows, place / f"d.{ending}"), ending, 6, tmp_path)
