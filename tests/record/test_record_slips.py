"""An honest slip is refused or can be undone, and neither is a way to hide anything."""

import pickle
from datetime import UTC, datetime

import pytest

import prereg
from prereg.errors import InputError
from prereg.record.state import open_snapshot
from prereg.record.storage import clock
from prereg.record.verify.checks import verify_files
from prereg.record.verify.on_disk import verify
from prereg.record.write.consent import ConsentNeededError
from prereg.record.write.lock import lock
from prereg.record.write.run import preview, run
from support.labs import ANONYMOUS, HYPOTHESIS, Lab, bundled, failed_checks, fixed, flags, people, rechained, with_cell

AGES = {"data.tables": {"ages": {"columns": {"id": {"type": "text"}, "age": {"type": "integer"}}}}}
JOIN = {"do": "join", "table": "ages", "by": "id"}


def others(count):
    """Another study's participants, who have the same ids."""
    return [row | {"score": row["score"] + 5} for row in people(count)]


def ages(count):
    return {"ages": [{"id": row["id"], "age": 15 + at} for at, row in enumerate(people(count))]}


@pytest.mark.parametrize("keys", [{}, ANONYMOUS])
@pytest.mark.parametrize("slip", [people(4, first=7), with_cell(people(8), 0, score=9), people(5)])
def test_data_that_drop_or_alter_anyone_need_consent(tmp_path, keys, slip):
    lab = Lab(tmp_path, keys)
    lab.run(people(6), accept_changes=False)
    before = lab.files()
    with pytest.raises(ConsentNeededError) as refusal:
        lab.run(slip, accept_changes=False)
    shown = pickle.loads(pickle.dumps(refusal.value)).preview
    assert lab.files() == before and shown.dropped + shown.altered > 0
    assert shown == preview(lab.plan, [lab.sheet(slip)])
    with pytest.raises(ConsentNeededError, match="not those that you accepted"):
        lab.run(people(2), accept_changes=shown.token)
    assert flags(lab.run(slip, accept_changes=shown.token)) == [("data_changed", False)]


@pytest.mark.parametrize(
    ("saved", "is_rounded"),
    [({"score": 0.142857143}, True), ({"when": "2099-03-24 14:05"}, True), ({"score": 0.2}, False)],
)
def test_a_file_that_excel_saved_again_is_named_as_the_cause(tmp_path, saved, is_rounded):
    lab = Lab(tmp_path, {"data.columns.when": {"type": "datetime"}})
    lab.run(rows := with_cell(people(4, when="2099-03-24 14:05:31"), 0, score=1 / 7))
    with pytest.raises(ConsentNeededError) as refusal:
        lab.run(with_cell(rows, 0, **saved), accept_changes=False)
    assert ("Excel" in str(refusal.value)) == is_rounded


@pytest.mark.parametrize("keys", [{}, ANONYMOUS])
def test_an_undone_run_is_one_declared_deviation_and_leaves_the_result_alone(tmp_path, keys):
    lab, clean = Lab(tmp_path / "slip", keys, fixed(12)), Lab(tmp_path / "clean", keys, fixed(12))
    lab.run(people(6))
    slip = lab.run(others(20))
    assert slip.ended and len(slip.deviations) == 2
    undone = lab.undo().deviation
    assert (undone.id, undone.n_seen, undone.seen[0].log_bf10) == ("D1", 20, slip.hypotheses[0].log_bf10)
    assert "said stop" in undone.happened and not lab.status().ended
    for count in (6, 9, 12):
        state = lab.run(people(count), accept_changes=False)
    assert flags(state) == [("run_undone", True)]
    assert state.data_digest == clean.run(people(12)).data_digest
    assert lab.verify(expect=[slip.record_hash]).verdict == "declared_deviations"


def test_what_an_undone_run_showed_stays_seen(tmp_path):
    lab = Lab(tmp_path, fixed(8, blind=True))
    seen = lab.run(people(8)).hypotheses[0].log_bf10
    assert "lifted the blind" in lab.undo().deviation.happened
    assert lab.amend({"hypotheses": [HYPOTHESIS, HYPOTHESIS | {"id": "H2"}]}).deviation.n_seen == 8
    state = lab.run(with_cell(people(8), 0, score=3))
    assert state.added_later == ("H2",) and state.as_locked_first
    assert state.deviations[0].effects[0].as_registered.log_bf10 == seen
    assert "7 with the same data and 1 with other data" in state.deviations[0].happened


def test_undoing_a_blind_run_shows_nothing(tmp_path):
    lab = Lab(tmp_path, fixed(8, blind=True))
    lab.run(people(6))
    undone = lab.undo().deviation
    assert not undone.seen and not undone.effects and not any(name.startswith("numbers") for name in lab.files())


def test_only_the_last_run_can_be_undone_and_not_after_finish(tmp_path):
    lab = Lab(tmp_path)
    with pytest.raises(InputError, match="no run to undo"):
        lab.undo()
    lab.run(people(5))
    lab.run(people(7))
    lab.undo()
    files = lab.files()
    forgeries = {
        "ledger": lambda entries: entries[3].update(run=2),
        "results": lambda entries: entries[2]["results"]["outcomes"][0].update(log_bf10=0),
        "arrival": lambda entries: entries[2].update(arrived="6"),
    }
    for check, forge in forgeries.items():
        assert check in failed_checks(verify_files(rechained(files, forge)))
    lab.finish("Out of money.")
    with pytest.raises(InputError, match="finished"):
        lab.undo()


def test_someone_from_an_undone_run_can_be_erased(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(5))
    slip = lab.run(people(5) + people(2, first=50))
    lab.undo()
    lab.erase("P050")
    held = b"".join(lab.files().values())
    assert b"P050" not in held and str(slip.hypotheses[0].log_bf10).encode() not in held
    assert lab.verdict() == "incomplete" and not lab.erase("P050").recorded


def test_made_up_data_are_marked_and_give_way_to_real_ones(tmp_path):
    lab = Lab(tmp_path, fixed(8))
    prereg.Study(lab.plan).simulate(tmp_path / "practice", participants=12)
    assert run(lab.plan, [tmp_path / "practice"]).state.simulated and lab.verify().simulated
    state = lab.run(people(8), accept_changes=False)
    assert (state.simulated, state.arrived, lab.verdict()) == (False, 8, "verified")
    with pytest.raises(InputError, match="made up"):
        run(lab.plan, [tmp_path / "practice"], accept_changes=True)
    forged = rechained(lab.files(), lambda entries: entries[1].pop("simulated"))
    assert verify_files(forged).verdict == "declared_deviations"


@pytest.mark.parametrize(
    ("later", "found"), [({"total": 4, "score": 1}, []), ({"total": 4}, [("data_changed", False)])]
)
def test_a_formulas_zero_may_give_way_when_a_pending_row_is_filled_in(tmp_path, later, found):
    lab = Lab(tmp_path, {"data.columns.total": {"type": "integer"}, "data.complete_when": "not is_missing(score)"})
    rows = with_cell(people(5, total=3), 2, total=0, score=None)
    lab.run(rows)
    assert flags(lab.run(with_cell(rows, 2, **later))) == found
    assert lab.verdict() != "failed"


def test_a_late_table_is_a_deviation_only_if_it_changes_a_test(tmp_path):
    idle = Lab(tmp_path / "idle", AGES, {"steps": [JOIN]})
    idle.run(people(8), ages(2))
    assert flags(idle.run(people(10), ages(10), accept_changes=False)) == [] and idle.verdict() == "incomplete"
    altered = {"ages": with_cell(ages(10)["ages"], 0, age=70)}
    assert flags(idle.run(people(10), altered)) == [("data_changed", False)]

    telling = Lab(tmp_path / "telling", AGES, {"steps": [JOIN, {"do": "exclude_participants", "when": "age == 19"}]})
    telling.run(people(8), ages(2))
    assert flags(telling.run(people(8), ages(8))) == [("data_changed", False)]
    hidden = rechained(telling.files(), lambda entries: entries[2].update(changed="", late=True))
    assert "came late" in failed_checks(verify_files(hidden))["results"]


def test_n_seen_is_the_most_ever(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(9))
    assert lab.run(people(5)).dropped == 4
    assert (lab.amend({"hypotheses.0.h1.scale": 1.5}).deviation.n_seen, lab.verify().arrived) == (9, 5)


def test_a_renamed_plan_finds_its_record_and_a_copy_is_not_locked_again(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    (tmp_path / "copy.yaml").write_bytes(lab.plan.read_bytes())
    with pytest.raises(InputError, match=r"locked already, in plan\.prereg"):
        lock(tmp_path / "copy.yaml")
    lab.plan = lab.plan.rename(tmp_path / "final.yaml")
    assert "plan.prereg" in lab.run(people(8)).notes[0]
    lab.amend({"title": "A better title"})
    for refused in (lambda: lock(lab.plan), lab.verify):
        with pytest.raises(InputError, match=r"Its record is plan\.prereg"):
            refused()
    lab.record.rename(tmp_path / "final.prereg")
    assert (lab.verify().arrived, lab.verdict()) == (8, "incomplete")


def test_a_clock_that_was_far_ahead_does_not_date_later_entries(tmp_path, monkeypatch):
    lab = Lab(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: datetime(2099, 1, 1, tzinfo=UTC))
        lab.run(people(5))
    lab.run(people(6))
    assert [entry.at.year == 2099 for entry in lab.entries()] == [False, True, False]
    assert any("clocks" in line for line in lab.verify().not_proven)


def test_open_files_serve_as_data_and_as_a_bundle(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(5))
    lab.amend({"data.columns.score.from": "other"})
    with lab.sheet(people(6, other=1.5)).open("rb") as file:
        assert preview(lab.plan, [file]).arriving == 1
        state = run(lab.plan, [file]).state
    assert (state.as_locked[0].n, state.as_locked_note, state.inputs[0].rows_read) == (6, None, 6)
    bundled(lab)
    with (tmp_path / "study.zip").open("rb") as file:
        assert verify(file).record_hash == open_snapshot(file).state.record_hash == state.record_hash


def test_an_amendment_during_practice_was_made_before_any_data(tmp_path):
    lab = Lab(tmp_path)
    prereg.Study(lab.plan).simulate(tmp_path / "practice", participants=12)
    run(lab.plan, [tmp_path / "practice"])
    lab.amend({"hypotheses": [HYPOTHESIS, HYPOTHESIS | {"id": "H2"}]})
    state = lab.run(people(8))
    assert (state.deviations[0].n_seen, state.deviations[0].seen, state.added_later) == (0, (), ())


@pytest.mark.parametrize("keys", [{}, ANONYMOUS])
def test_made_up_rows_that_lost_their_mark_are_not_taken_for_real_ones(tmp_path, keys):
    lab = Lab(tmp_path, keys)
    assert lab.run(people(6, made_up="simulated by prereg")).simulated
    before = lab.files()
    with pytest.raises(InputError, match="no longer marked"):
        lab.run(people(9))
    assert lab.files() == before
    assert not lab.run([row | {"score": row["score"] + 1} for row in people(6)]).simulated
