"""Seeded histories of a study that several people work on. PREREG_HISTORIES sets how many are tried."""

import json
import os
import random

import pytest

from prereg.errors import InputError
from prereg.record.format.ledger import LEDGER
from prereg.record.state import open_snapshot
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.record.write.consent import ConsentNeededError
from support.labs import ANONYMOUS, TRIALS, Lab, bundled, failed_checks, flags, rechained, trials, with_cell

SEEDS = range(int(os.environ.get("PREREG_HISTORIES", 6)))
VISITS = {**TRIALS, "data.complete_when": "count(score) == 2"}


def copies(tmp_path, *keys):
    first = Lab(tmp_path / "0", *keys)
    return [first, *(first.copy(tmp_path / name) for name in "12")]


@pytest.mark.parametrize("seed", SEEDS)
def test_honest_slips_undos_and_merges_cost_one_declared_deviation_for_each_undo(tmp_path, seed):
    rng, each = random.Random(seed), 2 if seed % 3 == 1 else 1
    labs = copies(tmp_path, [{}, VISITS, ANONYMOUS][seed % 3], {"stopping": {"design": "open"}})
    fresh, undos, hashes = iter(trials(60, each=each)), 0, []
    sheets, started = [[], [], []], set()
    for _ in range(10):
        at, act = rng.randrange(3), rng.choice(["run", "run", "refused", "undone", "merge", "merge"])
        lab, sheet = labs[at], sheets[at]
        if act == "run" or at not in started:
            sheet += [next(fresh) for _ in range(each * rng.randrange(2, 5))]
            hashes.append(lab.run(rng.sample(sheet, len(sheet)), accept_changes=False).record_hash)
            started.add(at)
        elif act == "refused":
            with pytest.raises(ConsentNeededError):
                lab.run(sheet[each:], accept_changes=False)
        elif act == "undone":
            hashes.append(lab.run([row | {"score": rng.random()} for row in trials(9, each=each)]).record_hash)
            undos += lab.undo().recorded
        else:
            other = rng.choice([one for one in range(3) if one != at])
            hashes.append(lab.merge(labs[other]).record_hash)
            sheet += [row for row in sheets[other] if row not in sheet]
        assert lab.status().arrived == len(sheet) // each
    for other in labs[1:]:
        labs[0].merge(other)
    found = labs[0].verify(expect=hashes)
    assert not failed_checks(found) and flags(found) == [("run_undone", True)] * undos
    assert found.arrived == len({row["id"] for sheet in sheets for row in sheet})


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_of_several_copies_verifies_and_no_forged_undo_or_merge_hides_anything(tmp_path, seed):
    rng = random.Random(seed)
    labs = copies(tmp_path, [{}, VISITS, ANONYMOUS][seed % 3], {"stopping.max_n": 14, "stopping.blind": seed % 2 == 1})
    rows, hashes = trials(24, each=2 if seed % 3 == 1 else 1), [[], [], []]
    for _ in range(14):
        at = rng.randrange(3)
        lab, act = labs[at], rng.choice(["run"] * 4 + ["merge"] * 3 + ["undo", "erase", "amend", "explain", "finish"])
        try:
            if act == "run":
                sheet = [row for row in rows[: rng.randrange(6, len(rows))] if rng.random() < 0.9]
                lab.run(with_cell(sheet, rng.randrange(20), score=rng.random()))
            elif act == "merge":
                other = (at + rng.choice([1, 2])) % 3
                lab.merge(labs[other])
                hashes[at] += hashes[other]
            elif act == "erase":
                lab.erase(rng.choice([*open_snapshot(lab.plan).record.ids.values(), "nobody"]))
            elif act == "amend":
                lab.amend({"hypotheses.0.h1.scale": 0.3})
            elif act == "explain":
                lab.explain(f"D{rng.randrange(1, 4)}")
            elif act == "undo" or rng.random() < 0.3:
                getattr(lab, act)()
        except InputError:
            continue
        hashes[at].append(lab.status().record_hash)
        found = lab.verify(expect=hashes[at])
        assert not failed_checks(found)
        if lab.entries()[-1].kind in ("undo", "merge"):
            assert_forgeries_hide_nothing(lab.files(), found)
    bundled(labs[0], pseudonyms=True)
    assert flags(verify(labs[0].folder / "study.zip", expect=hashes[0])) == flags(labs[0].verify())


def assert_forgeries_hide_nothing(files, honest):
    """Drops each claim of the last entry in turn. A forgery that still verifies must show what the truth does."""
    last = json.loads(files[LEDGER].splitlines()[-1])["entry"]
    for key in last.keys() - {"previous", "software", "results"}:
        found = verify_files(rechained(files, lambda entries, key=key: entries[-1].pop(key), keep=-1))
        if found.verdict != "failed" and found.checks[4].status == "passed":
            assert (flags(found), found.arrived) == (flags(honest), honest.arrived), key
