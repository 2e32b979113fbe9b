"""The forms are made from the plan's schema, so they must fit every plan and every kind of part."""

from pathlib import Path

import pytest

from prereg.app import layout
from prereg.app.edits import edited, renamed_column, with_fitting_prior, without_stale_hints
from prereg.app.folder import Folder
from prereg.app.forms import plan_form
from prereg.app.schema import plan_schema
from prereg.app.starting import new_study
from prereg.keys.base import value_at
from prereg.plan.templates import template_text, templates
from prereg.plan.text.canonical import plan_hash
from prereg.plan.text.edit import read_values
from prereg.study.drafting.draft import Draft

EXAMPLES = sorted((Path(__file__).parents[2] / "plans").glob("*/plan.yaml"))
PLANS = {name: (template_text(name), Path("plan.yaml")) for name in templates()}
PLANS |= {path.parent.name: (path.read_text("utf-8"), path) for path in EXAMPLES}


def _forms(text, path=Path("plan.yaml")):
    draft = Draft(text, path)
    return [plan_form(draft, section) for section in layout.SECTIONS]


def _fields(text, path=Path("plan.yaml")):
    return {field.path: field for form in _forms(text, path) for field in form.walk()}


def _after(text, *edits):
    for path, action, typed in edits:
        text = edited(text, plan_form(Draft(text, Path("plan.yaml")), layout.section_of(path[0])), path, action, typed)
    return text


@pytest.mark.parametrize("name", PLANS)
def test_every_plan_is_shown_whole_and_typing_what_a_field_shows_changes_nothing(name):
    text, path = PLANS[name]
    for form in _forms(text, path):
        assert [field.path for field in form.walk() if field.widget == "unreadable" or field.problems] == []
        for field in form.walk():
            is_typed = field.widget in ("text", "prose", "number", "expression", "choice", "words") and field.text
            if is_typed and (changed := edited(text, form, field.path, "set", field.text)) != text:
                assert plan_hash(Draft(changed, path).plan) == plan_hash(Draft(text, path).plan), field.path


@pytest.mark.parametrize(
    ("holder", "tag"),
    [(("hypotheses", 0, "test"), "type"), (("hypotheses", 0, "h0"), "family"), (("stopping",), "design")],
)
def test_every_kind_can_be_chosen_and_then_has_a_field_for_each_of_its_keys(holder, tag):
    text = template_text("two_groups")
    for option in _fields(text)[(*holder, tag)].options:
        fields = _fields(_after(text, ((*holder, tag), "set", option.value)))
        (model,) = (
            each
            for each in plan_schema()["$defs"].values()
            if each.get("properties", {}).get(tag, {}).get("const") == option.value
        )
        assert {field.path[-1] for field in fields[holder].children} == set(model["properties"])
        assert all(field.widget != "unreadable" for field in fields.values())


def test_a_mistake_is_shown_at_its_field_and_does_not_hide_the_columns():
    text = _after(
        template_text("two_groups"),
        (("hypotheses", 0, "h1", "scale"), "set", "0,5"),
        (("steps", 0, "cutoff"), "set", ""),
    )
    fields = _fields(text)
    assert {path for path, field in fields.items() if field.problems} == {
        ("hypotheses", 0, "h1", "scale"),
        ("steps", 0, "cutoff"),
    }
    assert fields["hypotheses", 0, "h1", "scale"].problems[0].mend == "Write 0.5."
    assert "rating" in [option.value for option in fields["hypotheses", 0, "test", "outcome"].options]


def test_a_mistake_finds_its_step_among_inherited_ones(tmp_path):
    (tmp_path / "lab.yaml").write_text(
        "format: 1\nname: Lab\nversion: 1\nsteps: [{id: a, do: keep_rows, when: rating > 0}]"
    )
    text = template_text("two_groups").replace("cutoff: 3", "cutoff: -3") + "extends: lab.yaml\n"
    assert [path for path, field in _fields(text, tmp_path / "plan.yaml").items() if field.problems] == [
        ("steps", 0, "cutoff")
    ]


def test_a_mistake_in_a_shared_step_is_shown_where_it_is_written():
    text = template_text("two_groups").replace(
        "    test:", "    steps: [{use: a}, {do: keep_rows, when: nope}]\n    test:"
    )
    text += "shared_steps: {a: [{do: keep_rows, when: rating > 0}, {do: keep_rows, when: nor > 0}]}\n"
    wrong = {path for path, field in _fields(text).items() if field.problems}
    assert wrong == {("hypotheses", 0, "steps", 1, "when"), ("shared_steps", "a", 1, "when")}


def test_a_study_under_a_standard_excludes_once_and_is_previewed_before_its_prose_is_written(tmp_path):
    rules = "{id: a, do: keep_rows, when: rating > 0}"
    standard = (
        f"format: 1\nname: Lab\nversion: 1\nsteps: [{rules}]\nevidence: {{h1: 6, h0: 6}}\nrequirements: {{prose: true}}"
    )
    (tmp_path / "lab.yaml").write_text(standard)
    path = new_study(Folder(tmp_path), "A title", "two_groups", tmp_path / "lab.yaml", [])
    draft = Draft(path.read_text(), path)
    plan = draft.without_requirements().plan
    assert draft.plan is None and [step.id for step in plan.steps] == ["a"] and plan.evidence.h1 == 6


def test_a_hypothesis_keeps_its_place_after_one_that_stands_for_several():
    text = """
        format: 1
        title: t
        data: {columns: {y: {type: number}, a: {type: category}, b: {type: category}}}
        hypotheses:
          - {id: A, test: {type: model_comparison, outcome: y, effect: [a, b], each_term: true}, h1: {family: g}}
          - {id: B, test: {type: one_sample, outcome: y, units: raw}, h1: {family: cauchy, scale: 1}}
        evidence: {h1: 3, h0: 3}
        stopping: {design: fixed, n: 50}
    """
    assert [Draft(text, Path("plan.yaml")).hypothesis(number).id for number in (0, 1)] == ["A", "B"]
    fields = _fields(text.replace("outcome: y, units", "outcome: z, units"))
    assert [path for path, field in fields.items() if field.problems] == [("hypotheses", 1, "test", "outcome")]


def test_a_test_that_takes_one_family_of_priors_gets_it_and_the_justification_stays():
    test, h1 = ("hypotheses", 0, "test"), ("hypotheses", 0, "h1")
    text = _after(template_text("two_groups"), ((*h1, "justification"), "set", "The usual one."))
    assert with_fitting_prior(Draft(text, Path("plan.yaml")), 0) == text
    text = _after(text, ((*test, "type"), "set", "model_comparison"), ((*test, "effect"), "set", "condition"))
    draft = Draft(with_fitting_prior(Draft(text, Path("plan.yaml")), 0), Path("plan.yaml"))
    assert draft.problems == ()
    assert value_at(draft.values, h1) == {"family": "g", "justification": "The usual one."}


def test_a_column_may_have_the_name_of_a_key():
    text = template_text("two_groups").replace("condition", "group") + "labels: {group: Mood}\n"
    assert _fields(text)["labels", "group"].widget == "text"


def test_labels_stay_as_typed():
    path = ("data", "columns", "condition", "levels")
    text = _after(template_text("two_groups"), (path, "set", '007, "yes, often", true'))
    assert Draft(text, Path("plan.yaml")).data.columns["condition"].levels == ("007", "yes, often", "true")
    assert _fields(text)[path].text == '007, "yes, often", true'


def test_a_renamed_column_is_followed_into_steps_and_tests_but_not_into_labels_or_functions():
    step = "  - {do: keep_rows, when: 'max(rating) > rating and condition != \"rating\"', by: [rating]}\n"
    text = template_text("two_groups").replace("  - do: outliers", step + "  - do: outliers")
    values = read_values(renamed_column(Draft(text, Path("plan.yaml")), "rating", "fun", is_in_pilot=True))
    assert value_at(values, ("data", "columns", "fun", "from")) == "rating"
    assert value_at(values, ("steps", 0)) == {
        "do": "keep_rows",
        "when": 'max(fun) > fun and condition != "rating"',
        "by": ["fun"],
    }
    assert value_at(values, ("steps", 1, "column")) == value_at(values, ("hypotheses", 0, "test", "outcome")) == "fun"


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("{do: derive, columns: {rating: log(rating)}}", {"columns": {"my fun": "log(`my fun`)"}}),
        ("{do: score, name: rating, items: [rating], method: sum}", {"name": "my fun", "items": ["my fun"]}),
        ("{do: residuals, name: rating, outcome: rating, predictors: [condition]}", {"name": "my fun"}),
    ],
)
def test_a_step_that_replaces_a_column_still_does_once_that_is_renamed(step, expected):
    text = template_text("two_groups").replace("  - do: outliers", f"  - {step}\n  - do: outliers")
    text += "labels: {rating: Fun}\n"
    draft = Draft(renamed_column(Draft(text, Path("plan.yaml")), "rating", "my fun", is_in_pilot=False), Path("p.yaml"))
    assert draft.plan.hypotheses[0].test.outcome == "my fun" and draft.plan.labels == {"my fun": "Fun"}
    assert expected.items() <= value_at(draft.values, ("steps", 0)).items()


@pytest.mark.parametrize("name", templates())
def test_a_template_stays_whole_when_its_columns_are_renamed(name):
    draft = Draft(*PLANS[name])
    for column in draft.data.columns:
        draft = Draft(renamed_column(draft, column, f"my_{column}", is_in_pilot=True), draft.path)
        assert draft.problems == (), column


def test_a_templates_hint_goes_with_its_value_and_the_authors_comment_stays():
    text = template_text("two_groups").replace("cutoff: 3", "cutoff: 3  # as in our pilot")
    hypothesis = ("hypotheses", 0)
    edits = [(("steps", 0, "cutoff"), "2"), ((*hypothesis, "test", "units"), "raw"), ((*hypothesis, "direction"), "")]
    changed = without_stale_hints(text, _after(text, *((path, "set", typed) for path, typed in edits)))
    new_lines = set(changed.splitlines()) - set(text.splitlines())
    assert new_lines == {
        "    cutoff: 2  # as in our pilot",
        "      units: raw",
    }
    assert len(changed.splitlines()) == len(text.splitlines()) - 1


def test_choosing_no_rule_is_called_what_it_means(tmp_path):
    (tmp_path / "lab.yaml").write_text("format: 1\nname: Lab\nversion: 1\ndecide: {by: p, alpha: 0.01}")
    text = template_text("two_groups").replace("    test:", "    instead: [{when: singular}]\n    test:")
    own, branch = ("hypotheses", 0, "decide", "by"), ("hypotheses", 0, "instead", 0, "decide", "by")
    assert (_fields(text)[own].default, _fields(text)[branch].blank) == ("bayes_factor", "As in the hypothesis")
    inherited = _fields(text + "extends: lab.yaml\n", tmp_path / "plan.yaml")[own]
    assert (inherited.default, inherited.blank) == (None, "As the lab standard says")


def test_a_column_of_numbers_can_be_told_how_its_durations_are_written():
    assert ("data", "columns", "rating", "format") in _fields(template_text("two_groups"))


def test_the_ends_of_a_uniform_prior_do_not_become_the_cuts_of_another():
    text = template_text("two_groups").replace("family: cauchy, scale: 0.707", "family: uniform, lower: 0, upper: 1")
    h1 = ("hypotheses", 0, "h1")
    assert value_at(read_values(_after(text, ((*h1, "family"), "set", "normal"))), h1) == {"family": "normal"}
