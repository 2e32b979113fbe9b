import random

import pytest

from prereg.record.write import run
from support.labs import ANONYMOUS, TRIALS, Lab, fixed, flags, people, trials, with_cell

COIN = {
    **ANONYMOUS,
    "data.columns": {"heads": {"type": "boolean"}},
    "hypotheses.0.test": {"type": "binomial", "outcome": "heads", "against": 0.5},
    "hypotheses.0.h1": {"family": "beta", "a": 1, "b": 1},
    "hypotheses.0.robustness": None,
    "stopping": {"design": "open"},
}
COMPLETE = {**TRIALS, "data.complete_when": "count(score) == 3"}


def tosses(text):
    return [{"heads": letter == "H"} for letter in text]


def cells(state):
    return [(one.what, one.participant, one.column, one.before, one.after) for one in state.deviations[-1].cells]


def test_a_late_file_that_sorts_first_goes_last(tmp_path):
    lab = Lab(tmp_path)
    first = lab.run(people(6, first=3))
    later = lab.run(people(8))
    assert lab.order() == ["P003", "P004", "P005", "P006", "P007", "P008", "P001", "P002"]
    assert later.hypotheses[0].looks[:2] == first.hypotheses[0].looks
    assert flags(later) == []


def test_order_counts_within_a_run_only_and_missing_comes_last(tmp_path):
    lab = Lab(tmp_path, {"data.order": "slot", "data.columns.slot": {"type": "text"}})
    rows = [row | {"slot": slot} for row, slot in zip(people(6), ["s10", "", "s2", "s2", "s3", "s1"], strict=True)]
    lab.run(rows[:4])
    lab.run(rows)
    assert lab.order() == ["P003", "P004", "P001", "P002", "P006", "P005"]
    assert lab.verdict() == "incomplete"


def test_a_prenumbered_row_arrives_when_it_is_filled_in(tmp_path):
    lab, rows = Lab(tmp_path), people(6)
    state = lab.run([{"id": row["id"]} if row["id"] in ("P002", "P006") else row for row in rows])
    assert (state.arrived, state.hypotheses[0].left_out) == (4, 0)
    assert flags(lab.run(rows[:5])) == []
    assert lab.order() == ["P001", "P003", "P004", "P005", "P002"]


def test_a_pending_participant_gains_rows_and_fills_cells(tmp_path):
    lab, rows = Lab(tmp_path, COMPLETE), trials(5)
    state = lab.run(with_cell(rows, 4, score=None)[2:])
    assert (state.pending, state.arrived) == (("P001", "P002"), 3)
    state = lab.run(rows)
    assert (state.pending, flags(state), lab.order()[3:]) == ((), [], ["P001", "P002"])
    fresh = Lab(tmp_path / "fresh", COMPLETE).run(rows)
    assert state.hypotheses[0].log_bf10 == pytest.approx(fresh.hypotheses[0].log_bf10, abs=1e-9)
    assert lab.verdict() == "incomplete"


def test_a_dropout_may_be_deleted_but_not_come_back_altered(tmp_path):
    lab, rows = Lab(tmp_path, COMPLETE), trials(5)
    lab.run(rows[:-1])
    state = lab.run(rows[:-3])
    assert (state.pending, flags(state)) == ((), [])
    state = lab.run(with_cell(rows, 12, score=9))
    assert ("cell", "P005", "score", str(rows[12]["score"]), "9") in cells(state)
    assert lab.verdict() == "undeclared_deviations"


def test_nobody_complete_is_no_error(tmp_path):
    lab = Lab(tmp_path, COMPLETE)
    state = lab.run(trials(2, each=2))
    assert (state.arrived, state.decision, state.hypotheses[0].n) == (0, "continue", 0)
    assert lab.verdict() == "incomplete"


def test_shuffled_trials_keep_their_recorded_order(tmp_path):
    lab, rows = Lab(tmp_path, TRIALS), trials(6)
    first, before = lab.run(rows), lab.files()
    again = lab.run(random.Random(1).sample(rows, len(rows)))
    assert (again.hypotheses, again.data_digest, lab.files()) == (first.hypotheses, first.data_digest, before)


def test_a_row_gained_or_lost_after_arrival_is_a_change(tmp_path):
    lab, rows = Lab(tmp_path, TRIALS), trials(4)
    lab.run(rows[:-1])
    assert [cell[:2] for cell in cells(lab.run(rows))] == [("row_added", "P004")]
    assert [cell[:2] for cell in cells(lab.run(rows[:1] + rows[2:]))] == [("row_dropped", "P001")]
    assert len(lab.arrived()) == 11


def test_a_changed_cell_is_found_in_a_shuffled_sheet(tmp_path):
    lab, rows = Lab(tmp_path, TRIALS), trials(4, each=6)
    lab.run(rows)
    later = with_cell(with_cell(rows, 7, score=5), 9, score=6)
    state = lab.run(random.Random(2).sample(later, len(later)))
    assert cells(state) == [("cell", "P002", "score", str(rows[at]["score"]), new) for at, new in ((7, "5"), (9, "6"))]


def test_digits_that_a_spreadsheet_drops_are_no_change(tmp_path):
    for name, plan in (("ids", {}), ("none", ANONYMOUS)):
        lab, rows = Lab(tmp_path / name, plan), [row | {"score": row["score"] / 7} for row in people(30)]
        first = lab.run(rows)
        again = lab.run([row | {"score": f"{row['score']:.15g}"} for row in reversed(rows)])
        assert (flags(again), again.record_hash) == ([], first.record_hash)


def test_rows_without_ids_are_matched_by_content(tmp_path):
    lab, rows = Lab(tmp_path, ANONYMOUS), people(12)
    first = lab.run(rows[:8])
    state = lab.run(rows[::-1])
    assert (flags(state), state.hypotheses[0].looks[:3]) == ([], first.hypotheses[0].looks)
    state = lab.run(with_cell(rows, 2, score=7))
    assert (cells(state), state.arrived) == ([("cell", "#3", "score", str(rows[2]["score"]), "7")], 12)
    assert lab.arrived()["score"].values[2] == 7


def test_a_row_without_an_id_that_was_dropped_gets_its_place_back(tmp_path):
    lab, rows = Lab(tmp_path, ANONYMOUS), people(10)
    first = lab.run(rows)
    assert [cell[:2] for cell in cells(lab.run(rows[:3] + rows[4:]))] == [("participant_dropped", "#4")]
    state = lab.run(rows)
    assert (state.hypotheses, [one.reverted for one in state.deviations]) == (first.hypotheses, [True])
    assert lab.verdict() == "undeclared_deviations"


def test_new_tosses_do_not_mask_a_changed_one(tmp_path):
    lab, first = Lab(tmp_path, COIN), "HTTHHTHTTTHHTHHTHTTH" * 2
    lab.run(tosses(first))
    state = lab.run(tosses("T" + first[1:] + "HHTH"))
    assert (cells(state), state.arrived) == ([("cell", "#1", "heads", "true", "false")], 44)


@pytest.mark.parametrize("arrange", [sorted, reversed, lambda text: text[40:] + text[:40]])
def test_tosses_may_be_sorted_or_put_first(tmp_path, arrange):
    lab, first = Lab(tmp_path, COIN), "HTTHHTHTTTHHTHHTHTTH" * 2
    lab.run(tosses(first))
    assert flags(lab.run(tosses(arrange(first + "HHT")))) == []
    assert flags(lab.run(tosses(arrange(first + "HHTTH")))) == []
    assert "".join("TH"[int(v)] for v in lab.arrived()["heads"].values).startswith(first)


def test_a_look_may_fall_inside_a_participant(tmp_path):
    keys = {key: value for key, value in COIN.items() if key.startswith("hyp")}
    lab = Lab(tmp_path, keys, {"data.columns.heads": {"type": "boolean"}}, fixed(7, count="rows"))
    rows = [row | {"heads": row["score"] > 1} for row in trials(3)]
    assert lab.run(rows[:6]).decision == "continue"
    state = lab.run(rows)
    assert (state.hypotheses[0].rows, flags(state)) == (7, [("overrun", False)])
    assert state.deviations[0].happened.startswith("2 rows came after")
    assert lab.verdict() == "undeclared_deviations"


def test_awkward_text_and_numeric_ids_come_back_as_they_were(tmp_path):
    labels = ["=1+1", 'a,"b"', "two\nlines", "100%41", "é日本", "-", "x\u2028y"]
    lab = Lab(tmp_path, {"data.columns.id.type": "integer", "data.columns.note": {"type": "text"}})
    rows = [row | {"id": 70 - at, "note": label} for at, (row, label) in enumerate(zip(people(7), labels, strict=True))]
    lab.run(rows)
    main = lab.arrived()
    assert [main["note"].levels[int(code)] for code in main["note"].values] == labels
    assert main["id"].values.tolist() == list(range(70, 63, -1))
    assert b",=" not in lab.files()["rows/0002.csv"]
    assert flags(lab.run(rows[::-1])) == []


JOIN = {
    "data.tables": {"ages": {"columns": {"id": {"type": "text"}, "age": {"type": "integer"}}}},
    "steps": [{"do": "join", "table": "ages", "by": "id"}, {"do": "exclude_participants", "when": "age < 18"}],
}
NORMS = {
    "data.columns.item": {"type": "text"},
    "data.tables": {"norms": {"columns": {"item": {"type": "text"}, "norm": {"type": "number"}}}},
    "steps": [{"do": "join", "table": "norms", "by": "item"}],
}


def ages(count):
    return [{"id": row["id"], "age": 20 + at} for at, row in enumerate(people(count))]


def test_further_rows_are_ordinary_until_their_participant_has_arrived(tmp_path):
    lab = Lab(tmp_path, JOIN)
    lab.run(people(4), {"ages": ages(6)})
    assert flags(lab.run(people(8), {"ages": with_cell(ages(7), 5, age=50)[::-1]})) == []
    state = lab.run(people(8), {"ages": [*with_cell(ages(7), 5, age=17), {"id": "P008", "age": 9}]})
    assert [cell[:2] for cell in cells(state)] == [("cell", "P006"), ("row_added", "P008")]
    assert (state.deviations[0].cells[0].table, state.hypotheses[0].n) == ("ages", 6)
    assert lab.verdict() == "undeclared_deviations"


def test_a_list_of_exclusions_may_start_empty_but_not_grow_in_hindsight(tmp_path):
    steps = [{"do": "join", "table": "out", "by": "id", "matched": "out"}, {"do": "exclude_rows", "when": "out"}]
    lab = Lab(tmp_path, {"data.tables": {"out": {"columns": {"id": {"type": "text"}}}}, "steps": steps})

    def run_without(count, *ids):
        lab.sheet([{"id": each} for each in ids], "out.csv", ["id"])
        lab.sheet(people(count))
        return run.run(lab.plan, [tmp_path], accept_changes=True).state

    assert run_without(4).hypotheses[0].n == 4
    assert flags(run_without(6, "P006")) == []
    assert [cell[:2] for cell in cells(run_without(6, "P006", "P001"))] == [("row_added", "P001")]
    lab.erase("P002")
    assert (run_without(6, "P006", "P001").hypotheses[0].n, lab.verdict()) == (3, "undeclared_deviations")


def test_a_table_of_items_may_grow_but_not_change(tmp_path):
    lab, norms = Lab(tmp_path, NORMS), [{"item": item, "norm": at} for at, item in enumerate("xyz")]
    rows = people(4, item="x") + people(1, 5, item="z") + people(2, 6, item="y")
    lab.run(rows[:5], {"norms": norms[:1]})
    assert flags(lab.run(rows, {"norms": norms[1::-1]})) == []
    assert flags(lab.run(rows, {"norms": norms})) == []
    assert cells(lab.run(rows, {"norms": with_cell(norms, 0, norm=5)})) == [("cell", None, "norm", "0", "5")]
    assert lab.verdict() == "undeclared_deviations"


def test_the_record_grows_with_the_data_and_not_with_the_runs(tmp_path):
    lab, rows = Lab(tmp_path, {**TRIALS, "data.complete_when": "count(score) == 12"}), trials(5, each=12)
    for day in range(1, 13):
        lab.run([row for row in rows if row["trial"] <= day])
    stored = sum(content.count(b"\n") - 1 for name, content in lab.files().items() if name.startswith("rows/"))
    assert (stored, flags(lab.status())) == (len(rows), [])


def test_dates_before_1970_are_recorded_and_shown(tmp_path):
    lab = Lab(tmp_path, {"data.columns.born": {"type": "datetime"}, "data.timezone": "Europe/Berlin"})
    rows = people(5, born="1948-03-01 12:00")
    lab.run(rows)
    (cell,) = lab.run(with_cell(rows, 0, born="1931-12-24 08:30")).deviations[0].cells
    assert (cell.before, cell.after) == ("1948-03-01 11:00:00 UTC", "1931-12-24 07:30:00 UTC")
