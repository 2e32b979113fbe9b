import pytest

from prereg.errors import InputError
from prereg.plan.checks.compliance import overrides
from prereg.plan.diff import diff_plans
from prereg.plan.schema import validate_against_schema
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash, standard_hash
from prereg.plan.text.inherit import load_standard
from prereg.plan.text.load import load_plan, load_plan_text
from support.plans import STROOP, edited

STANDARD = """\
format: 1
name: Lab rules
version: 1.10
steps:
  - {id: accuracy, do: exclude_participants, when: mean(correct) < 0.7}
  - {id: errors, do: keep_rows, when: correct}
  - {id: trim, do: outliers, column: rt, method: sd, cutoff: 2.5, by: [id]}
priors:
  usual: {family: half_normal, sd: 60}
evidence: {h1: 10, h0: 10}
"""
PLAN = edited(
    STROOP,
    *(STROOP[STROOP.index("  - {do: exclude_p") : STROOP.index("  - do: summarize")], ""),
    *("data:", "extends: ../lab.yaml\ndata:"),
    *("{family: half_normal, sd: 60}", "{use: usual}"),
    *("evidence: {h1: 10, h0: 10}\n", ""),
)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "study").mkdir()

    def load(*edits, standard=STANDARD, locked=None):
        (tmp_path / "lab.yaml").write_text(standard)
        (tmp_path / "study/plan.yaml").write_text(edited(PLAN, *edits))
        return load_plan(tmp_path / "study/plan.yaml", locked=locked).plan

    return load


def test_a_plan_inherits_steps_priors_and_thresholds(load, tmp_path):
    plan = load()
    assert [step.id for step in plan.steps] == ["accuracy", "errors", "trim", None]
    assert (plan.hypotheses[0].h1.sd, plan.evidence.h0, plan.standard.version) == (60, 10, "1.10")
    assert standard_hash(plan.standard) == standard_hash(load_standard(tmp_path / "lab.yaml"))
    assert overrides(plan) == ()


def test_the_canonical_plan_stands_alone(load):
    content = canonical_bytes(load())
    validate_against_schema(content)
    assert canonical_bytes(plan_from_canonical(content)) == canonical_bytes(load_plan_text(content).plan) == content


def test_a_later_change_to_the_standard_or_its_loss_leaves_a_locked_plan_untouched(load):
    locked, later = load(), edited(STANDARD, "2.5", "3")
    assert plan_hash(load(standard=later)) != plan_hash(locked)
    assert plan_hash(load(standard=later, locked=locked)) == plan_hash(locked)
    assert plan_hash(load_plan_text(PLAN, locked=locked).plan) == plan_hash(locked)
    (change,) = diff_plans(locked, load("every: 5", "every: 6", standard=later, locked=locked))
    assert change.path == "stopping.every"


def test_naming_another_file_adopts_it(load, tmp_path):
    (tmp_path / "lab-2.yaml").write_text(edited(STANDARD, "2.5", "3", "1.10", "2"))
    found = diff_plans(load(), load("lab.yaml", "lab-2.yaml", locked=load()))
    assert {each.path: each.kind for each in found} == {
        "extends": "wording",
        "standard": "wording",
        "steps.trim.cutoff": "analysis",
    }


def test_every_departure_is_listed_with_its_reason(load):
    plan = load(
        *("steps:\n", "steps:\n  - {do: keep_rows, when: rt > 9}\n  - {use: trim, cutoff: 3, reason: Children}\n"),
        *("data:", "without: {errors: Errors matter here}\nevidence: {h1: 6, h0: 10}\ndata:"),
        *("{use: usual}", "{use: usual, sd: 90, justification: Slower sample}"),
    )
    assert [step.id for step in plan.steps] == ["accuracy", None, "trim", None]
    assert [(each.what, each.reason) for each in overrides(plan)] == [
        ("step errors", "Errors matter here"),
        ("step trim", "Children"),
        ("thresholds", None),
        ("prior of H1", "Slower sample"),
    ]


def test_a_change_of_order_is_a_departure(load):
    (override,) = overrides(load("steps:\n", "steps:\n  - use: errors\n  - use: accuracy\n"))
    assert (override.standard, override.plan) == ("accuracy, errors, trim", "errors, trim, accuracy")


@pytest.mark.parametrize(
    ("requirement", "edits", "words"),
    [
        ("min_threshold: 20", (), "thresholds of at least 20"),
        ("min_n: 30", (), "a sample of at least 30"),
        ("check: true", (), "a check for every confirmatory"),
        ("robustness_families: [normal, cauchy, beta, moment]", (), "a moment prior for H1"),
        ("collected_at: true", (), "collected_at"),
        ("steps: [trim]", ("data:", "without: {trim: No}\ndata:"), "its step trim as it stands"),
    ],
)
def test_an_unmet_requirement_is_an_error(load, requirement, edits, words):
    with pytest.raises(InputError, match=rf"Lab rules \(version 1.10\) requires {words}") as refused:
        load(*edits, standard=f"{STANDARD}requirements: {{{requirement}}}")
    assert len(refused.value.problems) == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("../lab.yaml", "../gone.yaml", "line 3: There is no standard at"),
        ("../lab.yaml", "/lab.yaml", "relative path"),
        ("../lab.yaml", "https://example.org/lab.yaml", "relative path"),
        ("../lab.yaml", "plan.yaml", "in a circle"),
        ("use: usual", "use: usal", "no prior usal. Did you mean usual"),
        ("steps:\n", "steps:\n  - use: trimm\n", "no step trimm. Did you mean trim"),
        ("data:", "without: {tirm: No}\ndata:", "no step tirm"),
        ("    correct: {type: boolean}\n", "", "line 3: In the standard's step accuracy: There is no column correct"),
        ("extends: ../lab.yaml\n", "", "use takes a part of a standard"),
    ],
)
def test_a_slip_in_using_a_standard_is_named(load, old, new, words):
    with pytest.raises(InputError, match=words):
        load(old, new)


def test_a_slip_in_the_standard_is_placed_in_its_own_file(load):
    with pytest.raises(InputError, match=r"lab\.yaml, line 7: cutoff must be more than 0"):
        load(standard=edited(STANDARD, "2.5", "-1"))


def test_a_standard_builds_on_another_and_can_only_tighten_it(tmp_path):
    (tmp_path / "faculty.yaml").write_text(STANDARD + "requirements: {min_threshold: 6, check: true}")
    (tmp_path / "lab.yaml").write_text(
        "format: 1\nname: Lab\nversion: 2\nextends: faculty.yaml\nsteps: [{use: trim, cutoff: 3}]\n"
        "priors: {small: {family: half_normal, sd: 20}}\nrequirements: {min_threshold: 3, min_n: 20}"
    )
    lab = load_standard(tmp_path / "lab.yaml")
    assert (len(lab.steps), lab.steps[2].cutoff, sorted(lab.priors)) == (3, 3, ["small", "usual"])
    assert (lab.requirements.min_threshold, lab.requirements.min_n, lab.requirements.check) == (6, 20, True)
    assert lab.builds_on[0].hash == standard_hash(load_standard(tmp_path / "faculty.yaml"))


def test_a_standard_cannot_change_a_step_that_the_one_above_requires(tmp_path):
    (tmp_path / "faculty.yaml").write_text(STANDARD + "requirements: {steps: [trim]}")
    (tmp_path / "lab.yaml").write_text(
        "format: 1\nname: Lab\nversion: 2\nextends: faculty.yaml\nsteps: [{use: trim, cutoff: 3}]"
    )
    with pytest.raises(InputError, match="requires its step trim"):
        load_standard(tmp_path / "lab.yaml")
