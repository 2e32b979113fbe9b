"""Declared times decide who is in each look, however the files were batched, but never move a look that was taken."""

import random

import pytest

from prereg.record.verify.checks import verify_files
from support.labs import Lab, failed_checks, fixed, flags, people, rechained

TIMED = {"data.columns.at": {"type": "datetime"}, "data.collected_at": "at"}
ROWS = [row | {"at": f"2200-01-01T10:{minute:02}:00Z"} for minute, row in enumerate(people(12))]
IDS = [row["id"] for row in ROWS]


@pytest.mark.parametrize("seed", range(4))
def test_batches_before_the_look_give_the_result_of_a_single_run(tmp_path, seed):
    once, lab = (Lab(tmp_path / name, TIMED, fixed(8, allowance=4)) for name in ("once", "batches"))
    rows = random.Random(seed).sample(ROWS, 12)
    for count in (2, 4 + seed, 12):
        state = lab.run(rows[:count], accept_changes=False)
    assert state.hypotheses[0].log_bf10 == once.run(ROWS[:8]).hypotheses[0].log_bf10
    assert (lab.order(), lab.verdict()) == (IDS, "verified")


def test_three_copies_merge_into_the_order_of_their_times_in_any_turn(tmp_path):
    first = Lab(tmp_path / "0", TIMED, fixed(10, allowance=4))
    labs = [first, first.copy(tmp_path / "1"), first.copy(tmp_path / "2")]
    for at, lab in enumerate(labs):
        lab.run(ROWS[at::3])
    for at in range(3):
        lab = labs[at].copy(tmp_path / f"merged{at}")
        lab.merge(labs[at - 1])
        lab.merge(labs[at - 2])
        assert (lab.order(), lab.verdict()) == (IDS, "verified")


def test_a_late_file_moves_no_look_that_was_taken(tmp_path):
    lab = Lab(tmp_path, TIMED, {"stopping": {"design": "sequential", "min_n": 4, "max_n": 12, "every": 4}})
    lab.run(ROWS[1:5])
    lab.run(ROWS[1:7])
    assert flags(lab.run(ROWS)) == []
    assert (lab.order(), lab.verdict()) == ([*IDS[1:5], IDS[0], *IDS[5:]], "verified")


def test_an_earlier_result_is_checked_on_those_who_had_arrived_by_then(tmp_path):
    lab, other = (Lab(tmp_path / name, TIMED, fixed(12)) for name in ("lab", "other"))
    lab.run(ROWS[5:10])
    lab.run(ROWS)
    earliest = other.run(ROWS[:5]).hypotheses[0].log_bf10
    forged = rechained(lab.files(), lambda entries: entries[1]["results"]["outcomes"][0].update(log_bf10=earliest))
    assert "results" in failed_checks(verify_files(forged))


def test_a_record_locked_without_by_time_keeps_the_order_of_its_runs(tmp_path):
    lab = Lab(tmp_path, TIMED, fixed(12))
    ledger = rechained(lab.files(), lambda entries: entries[0].pop("by_time"))["ledger.jsonl"]
    (lab.record / "ledger.jsonl").write_bytes(ledger)
    lab.run(ROWS[6:])
    lab.run(ROWS)
    assert (lab.order(), lab.verdict()) == (IDS[6:] + IDS[:6], "verified")
