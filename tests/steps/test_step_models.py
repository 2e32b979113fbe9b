import json

import pytest
from pydantic import ValidationError

from prereg.descriptions import Described
from prereg.steps import check_steps
from support.steps import STEPS, faults_of, further_table, shape_of, steps_of, table_of, trials

TRIALS = trials(0)
SCORE = "do: score, name: s, method: sum"
TRIM = "do: outliers, column: rt, method: sd, cutoff: 2.5"
SCRIPT = "do: script, columns: {b: {type: number}}"
EVERY_KIND = [
    "{do: keep_rows, when: true}",
    "{do: exclude_participants, when: count() < 2, by: condition, alternatives: [skip]}",
    f"{{{TRIM}, alternatives: [{{cutoff: 3, by: id}}, {{side: upper, reason: Skew}}]}}",
    "{do: derive, columns: {z: 1, a: rt}}",
    f"{{{SCORE}, items: [rt, z], reverse: [z], range: [0, 1]}}",
    "{do: recode, columns: block, values: {3: 1, 1: 2.5}, otherwise: keep}",
    "{do: join, table: t, by: id, summarize: {n: count(), m: count()}, matched: found}",
    "{do: to_long, columns: {y: [a, z], x: [n, m]}, factors: {k: [1, 2], j: [u, u]}}",
    "{do: summarize, by: k, columns: {y: mean(y), x: max(x)}}",
    "{do: to_wide, columns: [y], factors: k}",
    f"{{{SCRIPT}, file: fit.R, alternatives: [{{arguments: [1]}}]}}",
]


def test_steps_mean_the_same_when_read_back_with_sorted_keys():
    steps = steps_of(*EVERY_KIND)
    dumped = STEPS.dump_python(steps, mode="json", exclude_none=True)
    again = STEPS.validate_python(json.loads(json.dumps(dumped, sort_keys=True)))
    assert STEPS.dump_python(again, mode="json", exclude_none=True) == dumped
    for step, twin in zip(steps, again, strict=True):
        assert (step.describe(), step.variants(), step.literals()) == (
            twin.describe(),
            twin.variants(),
            twin.literals(),
        )
    tables = {"t": shape_of(further_table(id=["P1"]))}
    first, second = (check_steps(either[:-1], shape_of(TRIALS), tables) for either in (steps, again))
    assert (list(first[0].columns), first[1]) == (list(second[0].columns), []) == (["id", "y_1", "y_2"], [])


def test_every_key_has_help_in_the_schema():
    models = STEPS.json_schema(schema_generator=Described)["$defs"].values()
    assert all(key.get("description") for model in models for key in model["properties"].values())


def test_the_spelling_of_a_default_or_an_alternative_does_not_matter():
    short = f"{{{SCORE}, items: [a, b], alternatives: [{{name: ' t ', reverse: a, range: [1, 5]}}]}}"
    full = f"{{{SCORE}, items: [a, b], min_items: 2, alternatives: [{{range: [1.0, 5.0], reverse: [a], name: t}}]}}"
    assert steps_of(short) == steps_of(full)


def test_variants():
    (step,) = steps_of(f"{{{TRIM}, alternatives: [{{cutoff: 3}}, {{method: mad, cutoff: 2}}, skip]}}")
    assert [(label, variant and (variant.method, variant.cutoff)) for label, variant in step.variants()] == [
        ("cutoff: 2.5, method: sd", ("sd", 2.5)),
        ("cutoff: 3", ("sd", 3)),
        ("cutoff: 2, method: mad", ("mad", 2)),
        ("skip", None),
    ]


def test_all_items_stay_required_in_an_alternative_with_other_items():
    (step,) = steps_of(f"{{{SCORE}, items: [a, b], alternatives: [{{items: [a]}}, {{items: [a, b, c]}}]}}")
    assert [variant.min_items for _, variant in step.variants()] == [2, 1, 3]


@pytest.mark.parametrize(
    ("step", "place", "message"),
    [
        (f"{TRIM}, alternatives: [{{cutof: 3}}]", ("alternatives", 0, "cutof"), "Did you mean cutoff?"),
        (f"{TRIM}, alternatives: [skip, {{cutoff: -1}}]", ("alternatives", 1, "cutoff"), "greater than 0"),
        (f"{TRIM}, alternatives: [{{do: derive}}]", ("alternatives", 0, "do"), "can't change do"),
        (f"{TRIM}, alternatives: [3]", ("alternatives", 0), "Write skip"),
        (f"{TRIM}, by: [a, a]", ("by",), "listed twice"),
        ("do: keep_rows, when: a, alternatives: [{when: a = 1}]", ("alternatives", 0, "when"), "use =="),
        (f"{SCORE}, items: [a], reverse: [a]", ("reverse",), "range: [1, 5]"),
        (f"{SCORE}, items: [q1], reverse: [Q1], range: [1, 5]", ("reverse", 0), "Did you mean q1?"),
        (f"{SCORE}, items: [a], min_items: 2", ("min_items",), "only 1"),
        ("do: recode, columns: a, values: {x: 1, y: b}", ("values",), "several types"),
        ("do: to_long, columns: {y: [a, b]}, factors: {k: [u]}", ("factors", "k"), "lists 1, not 2"),
        ("do: to_long, columns: {y: [a, b]}, factors: {k: [u, u]}", ("factors",), "same levels"),
        (f"{SCRIPT}, file: ../fit.R", ("file",), "plan's folder"),
        (f"{SCRIPT}, file: /fit.R", ("file",), "plan's folder"),
        (f"{SCRIPT}, file: fit.sh", ("file",), "Add interpreter"),
        (f"{SCRIPT}, file: a.R, alternatives: [{{file: b.R}}]", ("alternatives", 0, "file"), "can't change file"),
    ],
)
def test_an_invalid_key_is_pointed_at(step, place, message):
    with pytest.raises(ValidationError) as caught:
        steps_of(f"{{{step}}}")
    (error,) = caught.value.errors()
    assert error["loc"][2:] == place
    assert message in error["msg"]


MEANS = "{do: summarize, columns: {m: mean(rt)}}"


@pytest.mark.parametrize(
    ("steps", "path", "message"),
    [
        (["{do: keep_rows, when: rt}"], (0, "when"), "true or false"),
        (["{do: derive, columns: {x: rt, y: x}}"], (0, "columns", "y"), "no column x"),
        (["{do: derive, columns: {a: rtt}}", '{do: keep_rows, when: a == "x" or a}'], (0, "columns", "a"), "rt?"),
        (["{do: derive, columns: {id: 1}}"], (0, "columns"), "participants' ids"),
        (["{do: derive, columns: {a: lag(rt)}}"], (0, "columns", "a"), "Add id to this step's by"),
        (["{do: exclude_rows, when: position() <= 5}"], (0, "when"), "Add id to this step's by"),
        (["{do: summarize, columns: {a: rt - mean(rt)}}"], (0, "columns", "a"), "first(rt)"),
        (["{do: summarize, columns: {a: lag(rt)}}"], (0, "columns", "a"), "inside a summary"),
        ([MEANS, "{do: keep_rows, when: correct}"], (1, "when"), "no column correct"),
        ([MEANS, "{do: exclude_participants, when: abs(z_score(m)) > 3}"], (1, "when"), "always be missing"),
        ([MEANS, "{do: outliers, column: m, method: sd, cutoff: 2, by: id}"], (1, "by"), "single row"),
        ([f"{{{TRIM}, by: [id, conditon]}}"], (0, "by", 1), "Did you mean condition?"),
        (["{do: recode, columns: condition, values: {a: 1}}"], (0, "values"), "what becomes of b"),
        (["{do: recode, columns: condition, values: {a: 1, B: 2}}"], (0, "values", "B"), "Did you mean b?"),
        (["{do: recode, columns: block, values: {1: x}, otherwise: keep}"], (0, "otherwise"), "another type"),
        (["{do: to_long, columns: {y: [rt, condition]}, factors: {k: [1, 2]}}"], (0, "columns", "y"), "differ in type"),
        (["{do: to_wide, columns: rt, factors: id}"], (0, "factors", 0), "category with levels"),
        (["{do: join, table: peple, by: id}", "{do: keep_rows, when: age > 1}"], (0, "table"), "Did you mean people?"),
        (["{do: join, table: people, by: id, matched: rt}"], (0,), "second column rt"),
        (["{do: join, table: people, by: [id, block]}"], (0, "by", 1), "people has no column block"),
        ([f"{{{TRIM}, alternatives: [{{column: rtt}}]}}"], (0, "alternatives", 0), "Did you mean rt?"),
        (
            [
                "{do: derive, columns: {a: rt}, alternatives: [skip]}",
                f"{{{TRIM}, alternatives: [skip]}}",
                MEANS.replace("rt", "a"),
            ],
            (0, "alternatives", 0),
            "step 3 (summarize) can't run",
        ),
    ],
)
def test_one_mistake_in_a_list_of_steps_gives_one_fault(steps, path, message):
    (fault,) = faults_of(TRIALS, *steps, people=further_table(id=["P1"], age=[20]))
    assert fault.path == path
    assert message in f"{fault.cause} {fault.mend}"


def test_alternatives_that_fail_only_together_are_found():
    (fault,) = faults_of(
        TRIALS,
        "{do: derive, columns: {a: rt}, alternatives: [skip]}",
        "{do: keep_rows, when: rt > 1, alternatives: [{when: a > 1}]}",
    )
    assert fault.path == (0, "alternatives", 0)


def test_an_alternative_that_breaks_the_analysis_is_blamed():
    steps = steps_of("{do: derive, columns: {a: rt}, alternatives: [{columns: {a: block}}, skip]}")
    _, (fault,) = check_steps(steps, shape_of(TRIALS), {}, lambda shape: shape.require(("outcome",), "a"))
    assert fault.path == (0, "alternatives", 1)


def test_rows_without_ids_may_be_several_to_a_participant_after_reshaping():
    assert not faults_of(
        table_of(a=[1], b=[2]),
        "{do: to_long, columns: {y: [a, b]}, factors: {k: [a, b]}}",
        "{do: recode, columns: k, values: {a: same, b: same}}",
        "{do: summarize, by: k, columns: {s: sd(y)}}",
    )


def test_countless_sets_of_columns_are_refused():
    steps = [f"{{do: derive, columns: {{c{n}: 1}}, alternatives: [skip]}}" for n in range(40)]
    assert "over 2,000 cases" in faults_of(TRIALS, *steps)[0].cause


@pytest.mark.parametrize(
    ("step", "sentence"),
    [
        (
            "do: exclude_participants, when: mean(correct) < 0.7",
            "A participant is excluded if, over their own rows, the mean of correct is below 0.7.",
        ),
        (
            f"{TRIM}, side: upper, action: set_missing, by: [id, block]",
            "A value is treated as missing if rt lies more than 2.5 standard deviations above the mean, "
            "with the bounds computed once within each combination of id and block.",
        ),
        (
            f"{SCORE}, items: [a, b, c], reverse: b, range: [1, 7], min_items: 2",
            "The score s is the sum of a, b and c, after reversing b on the scale from 1 to 7; "
            "it needs answers to at least 2 of the 3 items.",
        ),
    ],
)
def test_descriptions(step, sentence):
    assert steps_of(f"{{{step}}}")[0].describe() == sentence
