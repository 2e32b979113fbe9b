import pytest

from prereg.analysis.lint import lint
from prereg.keys.prior_words import prior_label
from prereg.plan.describe import describe_hypothesis, describe_plan, describe_prior, describe_stopping, missing_prose
from support.plans import GROUPS, STROOP, edited, plan_of

CAUCHY = "{family: cauchy, scale: 0.707}"


@pytest.mark.parametrize(
    ("prior", "label", "words"),
    [
        (
            "{family: cauchy, scale: 0.70710678}",
            "Cauchy(0, 0.7071)",
            "a Cauchy distribution centred on 0 with scale 0.70710678, restricted to values below 0",
        ),
        (
            "{family: half_normal, sd: 0.5}",
            "Half-normal(0.5)",
            "a half-normal distribution with SD 0.5, running downwards from 0",
        ),
        ("{family: uniform, lower: -1, upper: 0}", "Uniform(−1, 0)", "a uniform distribution from −1 to 0"),
        (
            "{family: normal, mean: -0.3, sd: 1, upper: -0.1}",
            "Normal(−0.3, 1) below −0.1",
            "a normal distribution with mean −0.3 and SD 1, restricted to values below −0.1",
        ),
    ],
)
def test_a_prior_has_a_label_and_a_description(prior, label, words):
    (hypothesis,) = plan_of(GROUPS, CAUCHY, f"{prior}\n    direction: less").hypotheses
    assert (prior_label(hypothesis.h1), describe_prior(hypothesis.h1, hypothesis)) == (label, words)
    assert "Under H−" in describe_hypothesis(hypothesis)


def test_a_hypothesis_is_said_back():
    assert describe_hypothesis(plan_of(STROOP).hypotheses[0]) == (
        "The analysis is a paired t test of slow against fast. Under H+, the mean difference, slow minus fast, follows"
        " a half-normal distribution with SD 60, running upwards from 0; under H0 it is exactly 0."
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("every: 5", "when 20 participants remain after exclusions, then after every 5 more. Collection stops at"),
        ("looks: [20, 60]", "when 20, 60 and 120 participants"),
        ("every: 5, monitor: [H1, H2], when: any", "for any of H1 and H2 meets"),
        ("every: 5, monitor: [H1, H2], when: agree", "all on the same side"),
        ("every: 5, robust: true", "every robustness prior"),
        ("every: 5, precision: {null_region: [-9, 9], level: 0.9}", "90% credible interval for H1 lies wholly"),
        ("every: 5, allowance: 1", "Up to 1 participant already booked"),
    ],
)
def test_the_stopping_rule_is_said_back(keys, words):
    assert words in describe_stopping(plan_of(STROOP, "every: 5", keys))


def test_the_whole_plan_comes_in_sections():
    sections = {section.title: section.items for section in describe_plan(plan_of(STROOP))}
    assert list(sections) == ["Data", "Steps", "Hypotheses", "If the data break an assumption", "Evidence", "Stopping"]
    assert "rt: a number of at least 0, read from “Reaction Time”" in sections["Data"][0].details
    assert sections["Steps"][2].text.endswith("also tries “cutoff: 3” and skipping the step.")


def test_missing_prose_asks_less_of_an_exploratory_hypothesis():
    paths = [fault.path for fault in missing_prose(plan_of(STROOP, "data:", "design: Within participants.\ndata:"))]
    assert ("background",) in paths and ("design",) not in paths
    assert ("hypotheses", 0, "interpretation", "h0") in paths
    assert [path for path in paths if path[:2] == ("hypotheses", 1)] == [("hypotheses", 1, "claim")]


@pytest.mark.parametrize(
    "text",
    [
        STROOP,
        GROUPS,
        edited(STROOP, "do: summarize", "do: summarize\n    by: [lab]"),
        edited(GROUPS, "0.707", "1.414"),
        edited(GROUPS, CAUCHY, "{family: normal, mean: 3, sd: 0.5}"),
        edited(GROUPS, "n: 400", "n: 102", CAUCHY, "{family: cauchy, scale: 1}\n    direction: greater"),
    ],
    ids=["stroop", "groups", "between participants", "ultrawide", "large but informed", "one-sided"],
)
def test_a_sound_plan_gets_no_warning(text):
    assert lint(plan_of(text)) == []


@pytest.mark.parametrize(
    ("text", "edits", "words"),
    [
        (GROUPS, (CAUCHY, "{family: normal, mean: 0, sd: 10}"), "half of it lies outside -6.74 to 6.74"),
        (GROUPS, ("standardized", "raw", "0.707", "5"), "so vague"),
        (GROUPS, ("standardized", "raw"), "usual one for Cohen's d"),
        (GROUPS, (CAUCHY, "{family: normal, mean: 0.5, sd: 0.5}\n    direction: less"), "cuts away 84%"),
        # At t = 0, a normal prior of SD 1 gives BF01 = sqrt(1 + 20 * 20 / 40) = 3.3.
        (GROUPS, (CAUCHY, "{family: normal, mean: 0, sd: 1}", "n: 400", "n: 40"), "gets to about 3.3 at best"),
        (GROUPS, ("h0: 6", "h0: 2"), "threshold of 2"),
        (GROUPS, ("    mood:", "    trial: {type: integer}\n    mood:"), "count each as a participant"),
        (GROUPS, ("    h1:", "    role: exploratory\n    h1:"), "No hypothesis is confirmatory"),
        (GROUPS, (CAUCHY, "{family: replication, t: 4.5, n1: 40}"), "a study of one"),
        (
            GROUPS,
            ("hypotheses:", "steps: [{do: outliers, column: mood, method: sd, cutoff: 2, by: group}]\nhypotheses:"),
            "within each group",
        ),
        (STROOP, ("do: summarize", "do: derive"), "Add a summarize step"),
        (STROOP, ("do: summarize", "do: summarize\n    by: [condition]"), "a row for each condition"),
        (STROOP, ("{cutoff: 3}", "{cutoff: 2.5}"), "count twice"),
        (STROOP, ("role: exploratory", "role: check"), "No hypothesis requires the check H2"),
        (STROOP, ("min_n: 20", "min_n: 3"), "very small samples"),
    ],
    ids=range(15),
)
def test_a_doubtful_choice_is_warned_of(text, edits, words):
    found = lint(plan_of(text, *edits))
    assert found and all(words in f"{fault.cause} {fault.mend}" for fault in found)


POST_TEST = "{type: one_sample, outcome: gain, units: raw}"
FOLLOW_UP = """
format: 1
title: Two waves
data:
  participant: id
  columns: {id: {type: text}, pre: {type: number}}
  tables: {later: {columns: {id: {type: text}, post: {type: number}}}}
steps:
  - {do: join, table: later, by: [id]}
  - {do: derive, columns: {gain: post - pre}}
hypotheses: [{id: H1, test: {type: one_sample, outcome: gain, units: standardized}, h1: {family: cauchy, scale: 1}}]
evidence: {h1: 6, h0: 6}
stopping: {design: fixed, n: 200}
"""


@pytest.mark.parametrize(
    ("edits", "warned"),
    [
        ((), True),
        (("n: 200", "n: 200, counted: in_tests"), False),
        (("outcome: gain", "outcome: pre"), False),
        (("gain: post - pre", "gain: pre * 2, other: post"), False),
        (("derive, columns: {gain: post - pre}", "score, name: gain, items: [pre, post], method: sum"), True),
        (("by: [id]}", "by: [id], unmatched: error}"), False),
        (("hypotheses: [", f"hypotheses: [{{id: H2, test: {POST_TEST}, decide: {{by: p, alpha: 0.05}}}}, "), True),
        (("by: [id]}", "by: [id], matched: came}\n  - {do: keep_rows, when: came}"), False),
    ],
)
def test_a_fixed_sample_that_fills_before_its_follow_up_is_warned_of(edits, warned):
    causes = [fault.cause for fault in lint(plan_of(FOLLOW_UP, *edits))]
    assert [cause[:29] for cause in causes] == ["gain rests on the table later"] * warned
