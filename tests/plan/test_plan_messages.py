import pytest

from support.plans import GROUPS, STROOP, plan_of, refusals

H2 = "    role: exploratory\n"
HALF = "{family: half_normal, sd: 60}"
BETA = "{family: beta, a: 1, b: 1}"


def test_a_misspelt_key_gets_file_line_and_mend():
    assert refusals(STROOP, "direction:", "directon:") == [
        "plan.yaml, line 29: directon is not a key of this hypothesis. Did you mean direction?"
    ]


def test_a_size_with_a_point_for_its_thousands_is_not_taken_for_one():
    plan = STROOP[: STROOP.index("stopping:")] + "stopping: {design: fixed, n: 1.000}"
    (refusal,) = refusals(plan)
    assert refusal.endswith("n is 1.000, which can be read in two ways. Write 1000 or 1.")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        # YAML
        ("title: Stroop", "title: Stroop: a study of", 2, "colon inside a text"),
        ("    column: rt", "\tcolumn: rt", 16, "Replace each tab"),
        ("    column: rt", "     column: rt", 16, "does not line up"),
        ("    column: rt", "   column: rt", 16, "not indented like"),
        ("    column: rt", "    column:rt", 16, "space after the colon"),
        ("{type: text}", "{type: text", 6, "is not closed"),
        ("claim: Incongruent", 'claim: "Incongruent" or', 27, "closing quote"),
        ("when: correct}", "when: rt in [1, 2]}", 13, "square brackets"),
        ("when: correct}", "when: !correct }", 13, "write not"),
        ("claim: Incongruent", "claim: *Incongruent*", 27, "starts with *"),
        ("    method: sd\n", "    method: sd\n    method: mad\n", 18, "given twice, here and on line 17"),
        ("title: Stroop", 'title: "\\x1b[2J"\nbackground: Stroop', 2, "control character (U+001B)"),
        ("evidence:", "---\nevidence:", 36, "second document"),
        ("format: 1", "```yaml\nformat: 1", 1, "``` is no part of YAML"),
        ("format: 1", "format: '1'", 1, "Remove the quotes"),
        ("title: Stroop interference", "title: null", 2, "has no value"),
        # Commas and colons inside braces
        ("when: correct}", "when: if_else(correct, rt, 0) > 1}", 13, "when: 'if_else(correct, rt, 0) > 1'"),
        ("when: correct}", 'when: if_else(correct, "a", "b") == "a"}', 13, "a comma ends a value"),
        ("Near chance", "Near chance, or asleep", 12, "reason: 'Near chance, or asleep'"),
        ("sd: 60", "sd: 60,5", 30, "decimal comma. Write sd: 60.5"),
        ("sd: 60", "sd:60", 30, "Write sd: 60"),
        ("sd: 60", "sd = 60", 30, "Write sd: 60"),
        ("from: Reaction Time", "from: “Reaction Time”", 10, "curly quotes"),
        # Keys and values
        ("sd: 60", "scale: 60", 30, "Did you mean sd?"),
        ("family: half_normal", "famly: half_normal", 30, "Did you mean family?"),
        ("family: half_normal", "family: Half-Normal", 30, "Did you mean half_normal?"),
        ("family: half_normal, ", "", 30, "h1 has no family"),
        ("type: paired", "type: wibble", 28, "Use one of: binomial"),
        (", units: raw", "", 28, "Add units: standardized or raw"),
        ("units: raw}", "units: raw, claim: x}", 28, "one level up"),
        (H2, H2 + "    method: kendall\n", 33, "belongs inside test"),
        ("direction: greater", "direction: positive", 29, "Did you mean greater?"),
        ("direction: greater", "direction:", 29, "has no value"),
        ("cutoff: 2.5", "cutoff: 2,5", 18, "Write 2.5."),
        ("    method: sd\n", "    method: sd\n    <<: trim\n", 18, "Put a * before"),
        ("cutoff: 2.5", "cutoff: '2.5'", 18, "Remove the quotes"),
        ("cutoff: 2.5", "cutoff: true", 18, "needs a number, but has true"),
        ("cutoff: 2.5", "cutoff: 0", 18, "must be more than 0"),
        ("cutoff: 2.5", "cutoff: 1e999", 18, "too large"),
        ("{cutoff: 3}", "{cutof: 3}", 20, "Did you mean cutoff?"),
        ("{cutoff: 3}", "{cutoff: -3}", 20, "must be more than 0"),
        ("min: 0", "min: −5", 10, "plain hyphen"),
        ("min: 0", "min: -.inf", 10, "leave the key out"),
        ("from: Reaction Time", "from: [a]", 10, "needs text or a whole number"),
        ("from: Reaction Time", "from: 0", 10, "at least 1"),
        ("id: {type: text}", "id: text", 6, "id: {type: number}"),
        ("[slow, fast], units", "[slow], units", 28, "too few entries"),
        ("min_n: 20", "min_n: 20.5", 36, "whole number"),
        ("every: 5", "every: 5, blind: no", 36, "Write false"),
        ("max_n: 120", "max_n: 12", 36, "Swap them"),
        ("h0: 10", "h0: 0.1", 35, "write 10 and not 0.1"),
        ("evidence: {h1: 10, h0: 10}", "evidence: 10", 35, "evidence: {h1: 10, h0: 10}"),
        # How the parts fit
        ("[slow, fast], units", "[slwo, fast], units", 28, "Did you mean slow?"),
        ("[slow, fast], units", "[rt, fast], units", 28, "no column rt"),
        ('== "congruent"', '== "congruant"', 24, "Did you mean congruent?"),
        (H2, H2 + "    steps: [{do: keep_rows, when: speed > 1}]\n", 33, "no column speed"),
        ("    direction: greater\n", "", 29, "needs a direction"),
        (HALF, BETA, 30, "beta family can't be a prior"),
        (HALF, "{family: uniform, lower: -9, upper: 0}", 30, "keeps the values above 0"),
        (HALF, "{family: point, value: 0}", 30, "same as that of H0"),
        (HALF, "{family: uniform, lower: 0, upper: 9, outside: [-1, 10]}", 30, "leave nothing"),
        (BETA, "{family: beta, a: 1e-320, b: 1}", 34, "too close to 0"),
        (HALF, "{family: replication, t: 2, n1: 1}", 30, "has no t value"),
        (BETA, "{family: point, value: 2}", 34, "between -1 and 1"),
        (H2, H2 + "    h0: {family: g}\n", 33, "g family can't"),
        (H2, H2 + "    robustness: [{family: half_normal, sd: 1}]\n", 33, "needs a direction"),
        (H2, H2 + "    rough_maximum: 0.5\n", 33, "and a direction"),
        ("id: H2", "id: H1", 31, "Another hypothesis has the id H1"),
        ("{do: keep_rows,", "{do: keep_rows, id: trim,", 14, "Another step has the id trim"),
        (H2, H2 + "    requires: [H1]\n", 33, "Give H1 role: check"),
        (H2, H2 + "    requires: [C1]\n", 33, "no hypothesis C1"),
        (H2, H2 + "    passes_on: h0\n", 33, "Add role: check"),
        (H2, H2 + "    aim: estimate\n    prior_odds: 2\n", 34, "no Bayes factor"),
        ("    direction:", "    aim: estimate\n    direction:", 37, "no Bayes factor to stop on"),
        ("every: 5", "every: 5, monitor: [H3]", 36, "no hypothesis H3"),
        ("every: 5", "every: 5, count: per_group", 36, "compares groups"),
        ("every: 5", "every: 5, robust: true, precision: {null_region: [-1, 1]}", 36, "stops by intervals"),
        ("evidence:", "standard: lab.yaml\nevidence:", 35, "write extends"),
        ("evidence:", "split_by: labs\nevidence:", 35, "Did you mean lab?"),
        ("evidence:", "design_analysis: {sd: {H3: 1}}\nevidence:", 35, "no hypothesis H3"),
        ("  participant: id", "  participant: id\n  complete_when: count(tr) > 1", 5, "no column tr"),
    ],
)
def test_one_slip_gives_one_message_at_its_line(old, new, line, words):
    (message,) = refusals(STROOP, old, new)
    assert message.startswith(f"plan.yaml, line {line}: ")
    assert words in message


def test_every_error_is_reported_at_once_in_the_order_of_the_file():
    edits = {
        "type: boolean": ("type: bool", 9),
        "cutoff: 2.5": ("cutoff: high", 18),
        "by: [id, condition]": ("by: [id, conditon]", 19),
        "outcomes: [slow,": ("outcomes: [slwo,", 28),
        "direction:": ("directon:", 29),
        "sd: 60": ("sd: -60", 30),
        BETA: ("{family: g}", 34),
        "h0: 10": ("h0: 1", 35),
        "every: 5": ("every: 5, monitor: [H3]", 36),
    }
    messages = refusals(STROOP, *(text for old, (new, _) in edits.items() for text in (old, new)))
    assert [message.split(":")[0] for message in messages] == [f"plan.yaml, line {n}" for _, n in edits.values()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    column: rt\n", ""),
        ("when: correct}", "when: correct and}"),
        ("title: Stroop interference\n", ""),
        ("rt: {type: number,", "rt: {"),
        ("    h1: " + BETA + "\n", ""),
        ("stopping: {design: sequential,", "stopping: {"),
    ],
)
def test_a_broken_part_hides_no_error_elsewhere_and_adds_none(old, new):
    messages = refusals(STROOP, old, new, "outcomes: [slow,", "outcomes: [slwo,")
    assert len(messages) == 2
    assert any("slwo" in message for message in messages)


def test_columns_that_a_broken_step_would_have_made_are_not_missed():
    assert len(refusals(STROOP, "do: summarize", "do: wibble")) == 1
    assert len(refusals(STROOP, "slow: mean(", "slow: mean((")) == 1


def test_columns_that_are_all_refused_are_not_also_missed():
    assert len(refusals(GROUPS, "levels: [treated, control]}", "levels: {}}", "min: 1", "min: low")) == 2


MODEL = "{type: model_comparison, outcome: slow, effect: fast}\n    h1: {family: g}"
POOL = "{type: meta_analysis, of: H1, model: fixed}\n    h1: {family: half_normal, sd: 60}\n    direction: greater"


@pytest.mark.parametrize(
    ("test", "edits", "words"),
    [
        (MODEL, ("{family: g}", BETA), "Use g."),
        (MODEL, (H2, H2 + "    h0: {family: g}\n"), "H0 built in"),
        (MODEL, (H2, H2 + "    aim: estimate\n"), "no single parameter"),
        (MODEL, (H2, "", "every: 5", "every: 5, precision: {null_region: [-1, 1]}"), "no credible interval"),
        (
            "{type: ordering, outcome: slow, group: lab, order: north > south}\n    h1: {family: g}",
            (H2, H2 + "    direction: less\n", "do: summarize", "do: summarize\n    by: lab"),
            "has no direction",
        ),
        (POOL, (), "needs split_by"),
        (POOL, ("evidence:", "split_by: lab\nevidence:", "of: H1", "of: H2"), "no estimate for each study"),
        (POOL, ("evidence:", "split_by: lab\nevidence:", "of: H1", "of: H7"), "no hypothesis H7"),
    ],
    ids=range(8),
)
def test_what_a_model_or_a_pool_cannot_take_is_refused(test, edits, words):
    (message,) = refusals(STROOP, "{type: correlation, columns: [slow, fast]}\n    h1: " + BETA, test, *edits)
    assert words in message


def test_too_many_universes_are_refused():
    step = "  - {do: keep_rows, when: rt > 0, alternatives: [{when: rt > 1}, {when: rt > 2}, skip]}\n"
    assert plan_of(STROOP, "steps:\n", "steps:\n" + step * 5)
    assert "more than 10,000 analyses" in refusals(STROOP, "steps:\n", "steps:\n" + step * 6)[0]


def test_a_one_line_file_is_placed_by_path():
    text = '{"format": 1, "title": "T", "data": {"columns": {"y": {"type": "number"}}}, "hypotheses": [{"id": "H1", '
    text += '"test": {"type": "one_sample", "outcome": "z", "units": "raw"}, "h1": {"family": "point", "value": 1}}], '
    text += '"evidence": {"h1": 3, "h0": 3}, "stopping": {"design": "open"}}'
    assert refusals(text)[0].startswith("plan.yaml, hypotheses.H1.test.outcome: There is no column z")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# nothing\n", "empty"),
        ("id,rt\n1,500\n", "does not look like a plan"),
        (GROUPS.replace("format: 1", "format: 2\nnovelty: 1"), "format 2"),
        ("format: 1\nname: Lab\nversion: 1\n", "a standard, not a plan"),
        (b"PK\x03\x04", "not a plain text file"),
        (GROUPS.replace("Two", "Deux é").encode("cp1252"), "line 2: The text is not in UTF-8"),
    ],
)
def test_the_wrong_kind_of_file_gets_one_message(text, words):
    (message,) = refusals(text)
    assert words in message
