import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereg.keys.base import WORDING_KEYS
from prereg.plan.diff import diff_plans
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.text.canonical import plan_hash
from prereg.plan.text.expected_keys import expected_at, keys_of
from support.plans import GROUPS, STROOP, edited, plan_of

BOTH = ("H1", "H2")
KEEP = "  - {do: keep_rows, when: correct}\n"
NEW = "  - {id: H3, test: {type: one_sample, outcome: slow, units: raw}, h1: {family: point, value: 1}}\nevidence:"
EDITS = [
    ("sd: 60", "sd: 30", "hypotheses.H1.h1.sd", "analysis", BOTH),
    ("direction: greater", "direction: less", "hypotheses.H1.direction", "analysis", BOTH),
    ("a: 1", "a: 2", "hypotheses.H2.h1.a", "analysis", ("H2",)),
    ("h0: 10", "h0: 6", "evidence.h0", "analysis", BOTH),
    ("    role: exploratory\n", "", "hypotheses.H2.role", "analysis", BOTH),
    ("\nevidence:", "\n" + NEW, "hypotheses.H3", "analysis", (*BOTH, "H3")),
    ("cutoff: 2.5", "cutoff: 2", "steps.trim.cutoff", "analysis", BOTH),
    ("< 0.7", "< 0.8", "steps.1.when", "analysis", BOTH),
    ("steps:\n", "steps:\n  - {do: keep_rows, when: rt > 9}\n", "steps.1", "analysis", BOTH),
    (KEEP, "", "steps.2", "analysis", BOTH),
    (", skip]", "]", "steps.trim.alternatives", "analysis", BOTH),
    ("max_n: 120", "max_n: 150", "stopping.max_n", "analysis", BOTH),
    ("min: 0", "min: 1", "data.columns.rt.min", "analysis", BOTH),
    ("Reaction Time", "RT", "data.columns.rt.from", "reading", BOTH),
    ("  participant:", "  sheet: Two\n  participant:", "data.sheet", "reading", BOTH),
    ("Stroop interference", "Stroop", "title", "wording", ()),
    ("Near chance", "Guessing", "steps.1.reason", "wording", ()),
    ("{cutoff: 3}", "{cutoff: 3, reason: Usual}", "steps.trim.alternatives", "wording", ()),
    ("are slower", "take longer", "hypotheses.H1.claim", "wording", ("H1",)),
    ("b: 1}", "b: 1, justification: Flat}", "hypotheses.H2.h1.justification", "wording", ("H2",)),
    ("every: 5", "every: 5, rationale: Funds", "stopping.rationale", "wording", ()),
]


def changes(text, *edits):
    return diff_plans(plan_of(text), plan_of(text, *edits))


@pytest.mark.parametrize(("old", "new", "path", "kind", "reach"), EDITS)
def test_one_edit_is_one_change(old, new, path, kind, reach):
    assert [(each.path, each.kind, each.hypotheses) for each in changes(STROOP, old, new)] == [(path, kind, reach)]


def test_a_change_says_what_was_and_what_is():
    (change,) = changes(STROOP, "sd: 60", "sd: 30")
    assert (change.before, change.after) == (60, 30)
    assert change.describe() == "hypotheses.H1.h1.sd changed from 60 to 30"
    assert changes(STROOP, KEEP, "")[0].describe() == "steps.2 was removed: {do: keep_rows, when: correct}"


def test_another_family_or_design_is_one_change():
    assert [each.path for each in changes(GROUPS, "cauchy, scale", "normal, mean: 0, sd")] == ["hypotheses.H1.h1"]
    (change,) = changes(GROUPS, "fixed, n: 400", "open")
    assert (change.path, change.kind) == ("stopping", "analysis")


def test_a_moved_step_is_a_change_of_order():
    (change,) = changes(STROOP, KEEP, "", "  - do: summarize", KEEP + "  - do: summarize")
    assert (change.before, change.after, change.kind) == (["1", "2", "trim", "4"], ["1", "trim", "2", "4"], "analysis")


def test_a_step_inserted_beside_an_edited_one_of_its_kind_is_told_from_it():
    found = changes(STROOP, KEEP, "  - {do: keep_rows, when: rt > 9}\n" + KEEP.replace("correct", "correct and rt > 1"))
    assert [(each.path, each.before) for each in found] == [("steps.2", None), ("steps.3.when", "correct")]


def test_a_column_named_like_a_prose_key_is_still_analysis():
    found = changes(GROUPS, "    mood:", "    reason: {type: text}\n    format: {type: text}\n    mood:")
    assert [each.kind for each in found] == ["analysis", "analysis"]


def test_no_step_or_test_has_a_key_that_would_be_taken_for_wording():
    for holder, key, prose in ((Plan, "steps", {"id", "reason"}), (Hypothesis, "test", set())):
        expected = expected_at(holder, key)
        for model in (expected.entry or expected).models:
            assert keys_of(model).keys() & (WORDING_KEYS | {"id"}) == prose


def test_a_prior_does_not_move_a_fixed_stop_and_a_check_reaches_those_that_require_it():
    text = edited(STROOP, "sequential, min_n: 20, max_n: 120, every: 5", "fixed, n: 50")
    assert changes(text, "sd: 60", "sd: 30")[0].hypotheses == ("H1",)
    text = edited(text, "role: exploratory", "role: check", "    direction:", "    requires: H2\n    direction:")
    assert changes(text, "a: 1", "a: 2")[0].hypotheses == BOTH


def test_robustness_priors_that_were_written_out_are_compared():
    found = changes(STROOP, "    direction:", "    robustness: [{family: point, value: 9}]\n    direction:")
    assert {each.path.rsplit(".", 1)[0] for each in found} == {"hypotheses.H1.robustness"}


@given(*[st.sets(st.sampled_from([edit[:2] for edit in EDITS if edit[0] != "{cutoff: 3}"]), max_size=3)] * 2)
def test_the_diff_is_empty_exactly_when_the_hashes_agree(first, second):
    old, new = (plan_of(STROOP, *(text for edit in sorted(edits) for text in edit)) for edits in (first, second))
    assert bool(diff_plans(old, new)) == (plan_hash(old) != plan_hash(new))
    assert diff_plans(old, old) == ()
