"""A second reader, written from docs/record-format.md with the standard library alone, must agree with ours."""

import hashlib
import json
from urllib.parse import unquote

import pytest

from prereg.record.format import data_files
from support.labs import TRIALS, Lab, trials, with_cell


def digest(content):
    return hashlib.sha256(content).hexdigest()


def seal(name, content):
    if not name.startswith(("rows/", "ids/")):
        return digest(content)
    header, *lines = content.splitlines(keepends=True)
    blocks = []
    for line in lines:
        blocks.append(blocks.pop() + line if line.startswith(b",") else line)
    for at, block in enumerate(blocks):
        salt, person = block.split(b",")[:2]
        blocks[at] = block if len(salt) == 64 else b"%s,%s\n" % (digest(block).encode(), person)
    return digest(header + b"".join(blocks))


def listed(text):
    spans = [span.split("-") for span in text.split(",") if span]
    return [person for span in spans for person in range(int(span[0]), int(span[-1]) + 1)]


def replay(folder):
    previous, ids, rows, order = None, {}, {}, []
    for line in (folder / "ledger.jsonl").read_bytes().splitlines():
        entry = json.loads(line[83:-1])
        assert entry.get("previous") == previous
        previous = digest(line[83:-1])
        assert json.loads(line)["hash"] == previous
        order += listed(entry.get("arrived", ""))
        for name, promised in entry.get("files", {}).items():
            if name.startswith("numbers/") and not (folder / name).exists():
                continue
            content = (folder / name).read_bytes()
            assert seal(name, content) == promised
            if not name.endswith(".csv"):
                continue
            header, *lines = (line.split(",") for line in content.decode().splitlines())
            for cells in (cells for cells in lines if len(cells[0]) != 64):
                person = int(cells[1])
                if name.startswith("ids/"):
                    ids[person] = unquote(cells[2])
                else:
                    row, score = int(cells[2]), cells[header.index("score@1:number")]
                    rows[person] = [*rows.get(person, [])[: row - 1], float(score)] if row else []
    return previous, [(ids[person], score) for person in order for score in rows.get(person, [])]


@pytest.mark.parametrize("small_cells", [1, 50_000])
def test_the_specification_gives_the_same_chain_and_the_same_data(tmp_path, monkeypatch, small_cells):
    monkeypatch.setattr(data_files, "SMALL_CELLS", small_cells)
    lab, rows = Lab(tmp_path, TRIALS), trials(7)
    lab.run(rows[6:])
    lab.run(with_cell(rows, 10, score=1 / 3)[:-1])
    lab.erase("P005")
    state = lab.run(rows[3:13] + rows[15:])
    main = lab.arrived()
    ours = [
        (main["id"].levels[int(code)], score)
        for code, score in zip(main["id"].values, main["score"].values, strict=True)
    ]
    assert replay(lab.record) == (state.record_hash, ours)
    expected = rows[6:12] + rows[15:] + rows[3:6]
    assert ours == [(row["id"], row["score"]) for row in expected]
