from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from prereg.errors import InputError
from prereg.record.storage import clock
from prereg.record.write import lock
from support.labs import HYPOTHESIS, TRIALS, Lab, fixed, flags, people, trials, with_cell

NARROW = {"hypotheses.0.h1.scale": 0.2}
BLIND = {"stopping.blind": True, "stopping.max_n": 12}


def log_bf(tmp_path, rows, *changes):
    """What a study that was planned so from the start finds."""
    return pytest.approx(Lab(tmp_path / "other", *changes, lock=False).run(rows, dry_run=True).hypotheses[0].log_bf10)


def sides(deviation):
    return tuple(side and side.log_bf10 for side in (deviation.effects[0].as_registered, deviation.effects[0].as_done))


def test_an_edit_is_seen_before_it_is_run_but_shows_no_result(tmp_path):
    lab = Lab(tmp_path)
    first = lab.run(people(8))
    lab.edit(NARROW)
    for seen in (lab.status(), lab.verify()):
        (edit,) = seen.deviations
        assert (edit.id, edit.at, edit.effects, edit.changes[0].path) == ("D1", None, (), "hypotheses.H1.h1.scale")
        assert seen.record_hash == first.record_hash
    assert lab.status().as_edited is None and lab.run(people(8), dry_run=True).as_edited is None
    state = lab.run(with_cell(people(8), 0, group="a"))
    assert [(one.id, one.kind) for one in state.deviations] == [("D1", "plan_edited"), ("D2", "data_changed")]
    assert state.as_edited[0].log_bf10 == log_bf(tmp_path, people(8), NARROW)
    assert sides(state.deviations[0]) == (first.hypotheses[0].log_bf10, state.as_edited[0].log_bf10)


def test_the_same_edit_is_one_deviation_and_another_is_another(tmp_path):
    lab = Lab(tmp_path)
    for count, scale in enumerate((0.2, 0.2, 0.707, 0.2, 0.3), 5):
        lab.edit({"hypotheses.0.h1.scale": scale})
        state = lab.run(people(count))
    assert [(one.n_seen, one.reverted) for one in state.deviations] == [(0, True), (8, False)]
    lab.amend({})
    assert flags(lab.verify()) == [("plan_edited", False), ("plan_edited", True), ("amendment", True)]


def test_a_broken_or_missing_plan_file_does_not_stop_the_locked_plan(tmp_path):
    lab = Lab(tmp_path)
    lab.plan.unlink()
    assert flags(lab.run(people(6))) == []
    lab.plan.write_text("hypotheses: [")
    state = lab.run(people(8))
    assert (flags(state), state.hypotheses[0].n) == ([("plan_edited", False)], 8)
    assert "no longer valid" in state.notes[0] and lab.verdict() == "undeclared_deviations"


def test_an_edit_reads_no_column_into_the_record(tmp_path):
    lab = Lab(tmp_path)
    lab.edit({"data.columns.email": {"type": "text"}})
    state = lab.run(people(6, email="someone@example.org"))
    assert "email" in state.as_edited_unavailable and b"someone" not in b"".join(lab.files().values())


def test_wording_is_told_from_analysis(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    assert lab.amend({"title": "A better title"}).deviation.wording_only and not lab.status().as_locked_first
    receipt = lab.amend(NARROW)
    assert not receipt.deviation.wording_only and lab.status().as_locked_first
    assert all(
        digest in receipt.statement for digest in (receipt.plan_hash, receipt.record_hash, lab.receipt.plan_hash)
    )
    with pytest.raises(InputError, match="same as the one in force"):
        lab.amend({})


def test_an_amendment_shows_its_effect_on_the_present_data(tmp_path):
    lab = Lab(tmp_path)
    first = lab.run(people(6))
    lab.amend(NARROW)
    (amendment,) = (state := lab.run(people(20))).deviations
    assert (amendment.n_seen, amendment.seen[0].log_bf10) == (6, first.hypotheses[0].log_bf10)
    assert sides(amendment) == (log_bf(tmp_path, people(20)), log_bf(tmp_path, people(20), NARROW))
    assert sides(amendment) == (state.as_locked[0].log_bf10, state.hypotheses[0].log_bf10)


def test_a_late_hypothesis_is_exploratory_and_a_removed_one_is_still_reported(tmp_path):
    lab, second, third = Lab(tmp_path), HYPOTHESIS | {"id": "H2"}, HYPOTHESIS | {"id": "H3"}
    lab.amend({"hypotheses": [HYPOTHESIS, second]})
    lab.run(people(6))
    lab.amend({"hypotheses": [HYPOTHESIS, third]})
    state = lab.status()
    assert [(one.id, one.role) for one in state.hypotheses] == [("H1", "confirmatory"), ("H3", "exploratory")]
    assert (state.added_later, [one.id for one in state.removed]) == (("H3",), ["H2"])
    assert lab.verdict() == "incomplete"


def test_a_late_hypothesis_does_not_move_the_stop(tmp_path):
    lab, rows = Lab(tmp_path, {"evidence.h1": 3}), [row | {"score": row["score"] + 3} for row in people(4)]
    assert lab.run(rows).decision == "stop"
    lab.amend({"hypotheses": [HYPOTHESIS, HYPOTHESIS | {"id": "H2", "evidence": {"h1": 1e9, "h0": 1e9}}]})
    assert lab.verdict() == "declared_deviations"


def test_a_new_column_waits_for_a_run_and_changes_no_data(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    first = lab.run(people(6))
    assert "next run" in lab.amend({"data.columns.age": {"type": "integer"}}).notes[0]
    state = lab.status()
    assert (state.hypotheses, state.as_locked, lab.verdict()) == ((), first.hypotheses, "incomplete")
    assert flags(lab.run(people(6, age=30)[::-1])) == [("amendment", True)]
    assert (lab.order()[0], lab.verdict()) == ("P001", "declared_deviations")


def test_an_amendment_is_no_cover_for_changing_data(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    lab.amend({"data.missing": ["-99"]})
    assert flags(lab.run(with_cell(people(6), 1, score=4))) == [("amendment", True), ("data_changed", False)]


def test_a_changed_from_keeps_the_original_running_while_it_can(tmp_path):
    lab, rows = Lab(tmp_path), [row | {"better": row["score"] + 1} for row in people(12)]
    lab.run(rows[:6])
    lab.amend({"data.columns.score.from": "better"})
    state = lab.run(rows[:10])
    assert (flags(state), state.deviations[0].cell_count) == ([("amendment", True)], 6)
    assert state.as_locked[0].log_bf10 == log_bf(tmp_path, rows[:10])
    assert state.hypotheses[0].log_bf10 == log_bf(tmp_path, rows[:10], {"data.columns.score.from": "better"})
    state = lab.run([{key: row[key] for key in ("id", "group", "better")} for row in rows])
    assert (flags(state), state.as_locked[0].log_bf10) == ([("amendment", True)], log_bf(tmp_path, rows[:10]))
    assert (
        "score" in state.as_locked_note
        and "when 10 participants" in state.as_locked_note
        and None not in sides(state.deviations[0])
    )
    assert lab.verdict() == "incomplete"


@pytest.mark.parametrize("also", [{}, {"data.columns.age": None}])
def test_wider_levels_and_ranges_do_not_keep_the_original_off_later_data(tmp_path, also):
    lab = Lab(tmp_path, {"data.columns.score.max": 5, "data.columns.age": {"type": "integer"}})
    lab.run(people(6, age=30))
    lab.amend({"data.columns.group.levels": ["c", "a", "b"], "data.columns.score.max": 9, **also})
    state = lab.run(people(8, age=30) + people(1, 9, group="c", score=7, age=30))
    assert (flags(state), state.as_locked_note) == ([("amendment", True)], None)
    assert state.as_locked[0].log_bf10 == log_bf(tmp_path, people(8) + people(1, 9, score=7))
    assert lab.verdict() == "incomplete"


def test_a_hypothesis_dropped_with_its_column_keeps_its_last_result(tmp_path):
    second = HYPOTHESIS | {"id": "H2", "test": HYPOTHESIS["test"] | {"outcome": "other"}}
    lab = Lab(tmp_path, {"data.columns.other": {"type": "number"}, "hypotheses": [HYPOTHESIS, second]})
    first = lab.run([row | {"other": row["score"] + 1} for row in people(6)])
    lab.amend({"data.columns.other": None, "hypotheses": [HYPOTHESIS]})
    state = lab.run(people(9))
    assert [(one.id, one.log_bf10) for one in state.removed] == [("H2", first.hypotheses[1].log_bf10)]
    assert state.as_locked == first.hypotheses and "when 6 participants" in state.removed_note


@pytest.mark.parametrize(("old", "new"), [("{:03}", "{}"), ("{}", "{}.0"), ("P{}", "p{}")])
def test_respelt_ids_are_the_same_people_in_the_same_order(tmp_path, old, new):
    def spelt(form, count):
        return [row | {"id": form.format(number)} for number, row in enumerate(people(count), 1)]

    lab = Lab(tmp_path)
    lab.run(spelt(old, 7))
    lab.erase(old.format(3))
    state = lab.run(spelt(new, 8)[::-1])
    assert lab.order() == [*map(old.format, (1, 2, 4, 5, 6, 7)), new.format(8)]
    assert flags(state) == [("data_changed", True)] and "6 respelt ids" in " ".join(state.notes)
    assert lab.verdict() == "incomplete"


def test_alike_ids_that_are_both_supplied_are_two_people(tmp_path):
    lab, (first, second) = Lab(tmp_path), people(2)
    lab.run([first | {"id": "007"}])
    assert (flags(lab.run([first | {"id": "007"}, second | {"id": "7"}])), lab.order()) == ([], ["007", "7"])


def test_the_id_column_may_be_renamed_and_a_table_added(tmp_path):
    lab = Lab(tmp_path)
    first = lab.run(people(6))
    who = {"type": "text", "from": "id"}
    table = {"data.tables": {"out": {"columns": {"who": who}}}}
    steps = [{"do": "join", "table": "out", "by": "who", "matched": "out"}, {"do": "exclude_rows", "when": "out"}]
    lab.amend({"data.participant": "who", "data.columns.id": None, "data.columns.who": who, **table, "steps": steps})
    state = lab.run(people(6), {"out": [{"id": "P002"}]})
    assert (flags(state), state.as_locked, state.hypotheses[0].n) == ([("amendment", True)], first.hypotheses, 5)
    assert flags(lab.run(people(6), {"out": [{"id": "P002"}, {"id": "P003"}]}))[1:] == [("data_changed", False)]
    assert lab.verdict() == "undeclared_deviations"


def test_the_original_keeps_its_own_rule_for_who_is_complete(tmp_path):
    lab, rows = Lab(tmp_path, TRIALS, {"data.complete_when": "count(score) == 3"}), trials(5) + trials(2, 6, each=2)
    lab.run(rows)
    lab.amend({"data.complete_when": "count(score) >= 2"})
    for state in (lab.status(), lab.run(rows)):
        assert (state.hypotheses[0].n, state.as_locked[0].n) == (7, 5)
    assert lab.verdict() == "incomplete"


def test_a_change_is_weighed_on_the_same_participants(tmp_path):
    lab, later = Lab(tmp_path), with_cell(people(12), 0, score=3)
    lab.run(people(8))
    (change,) = lab.run(later).deviations
    assert (change.n_seen, sides(change)) == (8, (log_bf(tmp_path, people(8)), log_bf(tmp_path, later[:8])))


def test_an_explanation_covers_only_what_it_explained(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(7))
    state = lab.run(with_cell(people(8), 0, score=3))
    assert [(one.kind, one.n_seen) for one in state.deviations] == [("overrun", 7), ("data_changed", 7)]
    assert lab.explain("d1").recorded and lab.explain("D2").recorded and not lab.explain("D2").recorded
    assert lab.verdict() == "declared_deviations"
    assert flags(lab.run(people(9)))[2:] == [("data_changed", False), ("overrun", False)]
    with pytest.raises(InputError, match="no deviation D9"):
        lab.explain("D9")


def test_supplying_only_the_new_batch_by_mistake_is_one_reverted_change(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    lab.run(people(4, 7))
    state = lab.run(people(10))
    assert [(one.participants, one.reverted) for one in state.deviations] == [(6, True)]
    assert lab.order() == [row["id"] for row in people(10)] and lab.verdict() == "undeclared_deviations"


def test_an_allowance_covers_those_already_booked(tmp_path):
    lab = Lab(tmp_path, fixed(6, allowance=2))
    assert flags(lab.run(people(8))) == [] and lab.verdict() == "verified"
    (overrun,) = lab.run(people(9)).deviations
    assert sides(overrun) == (log_bf(tmp_path, people(6)), log_bf(tmp_path, people(9)))


def test_data_after_finish_leave_the_result_where_it_was(tmp_path):
    lab = Lab(tmp_path)
    first = lab.run(people(7))
    assert lab.finish("The lab closed.").deviation.declared and not lab.finish().recorded
    assert (lab.status().decision, lab.verdict()) == ("stop", "declared_deviations")
    state = lab.run(people(12))
    assert (flags(state)[1:], state.hypotheses[0].all_data.n) == ([("overrun", False)], 12)
    assert (state.hypotheses[0].log_bf10, state.decision) == (first.hypotheses[0].log_bf10, "stop")
    assert lab.verdict() == "undeclared_deviations"


def test_finishing_a_study_that_has_stopped_or_is_open_is_no_deviation(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(6))
    assert not lab.finish().recorded and lab.verdict() == "verified"
    lab = Lab(tmp_path / "open", {"stopping": {"design": "open"}})
    assert lab.verdict() == "verified" and lab.run(people(6)).decision == "continue" and lab.verdict() == "verified"
    assert lab.finish().recorded and lab.verdict() == "verified"


LOCKED = datetime(2030, 6, 10, 14, 30, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    ("time", "zone", "early"),
    [
        ("2030-06-10 02:31:00", None, False),
        ("2030-06-10 02:29:00", None, True),
        ("2030-06-10 14:30:05Z", None, True),
        ("2030-06-10 14:30Z", None, False),
        ("2030-06-10 16:00", "Europe/Amsterdam", True),
        ("2030-06-10 16:45", "Europe/Amsterdam", False),
        ("2030-06-10", "Europe/Amsterdam", False),
        ("2030-06-09", "Europe/Amsterdam", True),
        ("2030-06-10", None, False),
        ("2030-06-09", None, True),
    ],
)
def test_a_time_is_early_only_if_it_must_be(tmp_path, monkeypatch, time, zone, early):
    monkeypatch.setattr(clock, "now", lambda: LOCKED)
    keys = {"data.columns.day": {"type": "datetime"}, "data.collected_at": "day"}
    lab = Lab(tmp_path, keys, {"data.timezone": zone} if zone else {})
    assert flags(lab.run(people(2, day=time))) == [("data_before_lock", False)] * early


def test_early_data_grow_as_one_deviation_until_declared(tmp_path):
    lab = Lab(tmp_path, {"data.columns.day": {"type": "datetime"}, "data.collected_at": "day"})
    tomorrow = f"{datetime.now(ZoneInfo('UTC')) + timedelta(1):%Y-%m-%d}"
    rows = people(2, day=tomorrow) + people(6, 3, day="2014-10-20")
    lab.run(rows[:4])
    assert [one.participants for one in lab.run(rows[:6]).deviations] == [4]
    lab.explain("D1")
    lab.amend({"data.collected_at": None})
    assert [one.participants for one in lab.run(rows).deviations] == [4, 0, 2]
    assert lab.verdict() == "undeclared_deviations"


def test_blind_mode_shows_nothing_until_the_end(tmp_path):
    lab, later = Lab(tmp_path, BLIND), with_cell(people(12), 0, score=3)
    shown = [lab.run(people(6)), lab.amend(NARROW)]
    lab.edit({"stopping.blind": False})
    shown += [lab.run(later[:8]), lab.run(later, dry_run=True), lab.explain("D3"), lab.status(), lab.verify()]
    for text in [*(each.model_dump_json() for each in shown), lab.files()["ledger.jsonl"].decode()]:
        assert "log_bf10" not in text
    state = lab.run(later)
    assert not state.blind and state.hypotheses and state.as_locked and state.as_edited
    assert state.deviations[2].seen == ()
    assert sides(state.deviations[2]) == (log_bf(tmp_path, people(6), NARROW), log_bf(tmp_path, later[:6], NARROW))
    assert lab.verdict() == "undeclared_deviations"


def test_finishing_lifts_the_blind(tmp_path):
    lab = Lab(tmp_path, BLIND)
    lab.run(people(6))
    assert lab.finish().deviation.effects[0].as_done.log_bf10 == log_bf(tmp_path, people(6))
    assert lab.verdict() == "undeclared_deviations"


def test_locking_again_does_nothing_and_a_changed_plan_is_refused(tmp_path):
    lab = Lab(tmp_path)
    before = lab.files()
    assert not lock.lock(lab.plan).recorded
    lab.edit(NARROW)
    with pytest.raises(InputError, match=r"h1\.scale changed"):
        lock.lock(lab.plan)
    assert lab.files() == before


@pytest.mark.parametrize("expression", ["log(score - score)", "score / 0"])
def test_a_plan_that_cannot_run_is_not_locked(tmp_path, expression):
    with pytest.raises(InputError, match="simulated data"):
        Lab(tmp_path, {"steps": [{"do": "derive", "columns": {"score": expression}}]})
    assert [path.name for path in tmp_path.iterdir()] == ["plan.yaml"]


@pytest.mark.parametrize(
    "summary", ["mean(log(score - start))", "mean(log(score - 5000))", "probit(mean(key == answer))", "count(score)"]
)
def test_unlucky_simulated_data_refuse_no_sound_plan(tmp_path, summary):
    columns = {f"data.columns.{name}": {"type": "text"} for name in ("key", "answer")}
    steps = [{"do": "summarize", "columns": {"score": summary}}]
    assert Lab(tmp_path, columns, {"data.columns.start": {"type": "number"}, "steps": steps}).receipt.recorded


def test_a_dry_run_records_nothing(tmp_path):
    lab = Lab(tmp_path, fixed(4, blind=True), lock=False)
    state = lab.run(people(3), dry_run=True)
    assert (state.dry_run, state.record_hash, state.hypotheses[0].n, lab.record.exists()) == (True, None, 3, False)
    lock.lock(lab.plan)
    before = lab.files()
    assert (flags(lab.run(people(6), dry_run=True)), lab.files()) == ([("overrun", False)], before)
