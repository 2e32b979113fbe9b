"""A diary is run while people are still writing it, and a study is amended after it has stopped."""

from datetime import UTC, datetime, timedelta

import pytest

import prereg
from prereg.errors import InputError
from prereg.record.storage import clock
from prereg.record.write.consent import ConsentNeededError
from support.labs import Lab, fixed, flags, people

START = datetime(2026, 3, 1, 20, tzinfo=UTC)
TIMES = {
    "data.columns.when": {"type": "datetime"},
    "data.collected_at": "when",
    "steps": [{"do": "summarize", "columns": {"score": "mean(score)"}}],
}
DIARY = TIMES | {"data.complete_after_days": 4}


@pytest.fixture
def on_day(monkeypatch):
    """Sets the clock to the night of a day, and gives the entries so far."""

    def entries(day):
        monkeypatch.setattr(clock, "now", lambda: START + timedelta(days=day, hours=1))
        # Person n starts on day n and writes on three days, but the even ones skip the third.
        return [
            row | {"score": row["score"] + entry, "when": (START + timedelta(days=n + entry)).isoformat()}
            for n, row in enumerate(people(6), 1)
            for entry in range(2 + n % 2)
            if n + entry <= day
        ]

    entries(0)
    return entries


def test_people_count_once_their_days_are_over(tmp_path, on_day):
    lab = Lab(tmp_path, DIARY, fixed(6))
    found = [lab.run(on_day(day), accept_changes=False) for day in (3, 6, 8, 10)]
    assert [(state.arrived, len(state.pending)) for state in found] == [(0, 3), (2, 4), (4, 2), (6, 0)]
    assert "last entry in these data is of 2026-03-08" in " ".join(found[-1].notes)
    assert not any("last entry" in note for note in found[1].notes)
    on_day(400)
    assert lab.verify().verdict == "verified"
    lab.erase("P006")
    assert lab.verify().verdict == "declared_deviations"


def test_a_condition_lets_those_who_finish_count_sooner(tmp_path, on_day):
    lab = Lab(tmp_path, DIARY, {"data.complete_when": "count() == 3"})
    assert lab.run(on_day(5)).pending == ("P002", "P004", "P005")


def test_a_late_merge_completes_nobody(tmp_path, on_day):
    lab = Lab(tmp_path / "one", DIARY)
    other = lab.copy(tmp_path / "other")
    lab.run([row for row in on_day(6) if row["group"] == "a"])
    other.run([row for row in on_day(6) if row["group"] == "b"])
    on_day(30)
    lab.merge(other)
    assert lab.status().arrived == 2 and lab.verify().verdict == "incomplete"


def test_the_refusal_names_the_key_and_an_amendment_can_add_it(tmp_path, on_day):
    lab = Lab(tmp_path, TIMES)
    lab.run(on_day(2))
    with pytest.raises(ConsentNeededError, match="complete_after_days"):
        lab.run(on_day(3), accept_changes=False)
    lab.undo()
    lab.amend({"data.complete_after_days": 4})
    lab.run(on_day(3), accept_changes=False)
    assert lab.run(on_day(7), accept_changes=False).arrived == 3
    assert lab.verify().verdict == "incomplete"


def test_made_up_diaries_need_not_wait(tmp_path):
    study = prereg.Study(Lab(tmp_path, DIARY, fixed(6)).plan)
    study.simulate(tmp_path / "practice")
    assert study.run(tmp_path / "practice").decision == "stop"


def test_days_need_a_time_to_count_from(tmp_path):
    with pytest.raises(InputError, match="collected_at"):
        Lab(tmp_path, {"data.complete_after_days": 4})


def excluding(label):
    return {"steps": [{"do": "exclude_participants", "when": f'id == "{label}"'}]}


def test_an_exclusion_after_the_stop_keeps_the_registered_result_in_view(tmp_path):
    lab = Lab(tmp_path, fixed(6))
    lab.run(people(6))
    assert "Collection had ended" in " ".join(lab.amend(excluding("P002")).notes)
    (effect,) = lab.finish("Nobody else can be had.").deviation.effects
    assert (effect.as_registered.n, effect.as_done.n) == (6, 5)
    assert flags(lab.verify()) == [("amendment", True), ("stopped_early", True)]


def test_an_amendment_that_misspells_an_id(tmp_path):
    lab = Lab(tmp_path)
    lab.run(people(6))
    with pytest.raises(InputError, match="the record has P002"):
        lab.amend(excluding("p002"))
    assert "nobody on record" in " ".join(lab.amend(excluding("P020")).notes)
