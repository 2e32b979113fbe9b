"""The keys that decide and branch: their checks, canonical form, English, differences and standards."""

import re
from pathlib import Path

import pytest

from prereg.analysis.lint import lint
from prereg.errors import InputError
from prereg.plan.checks.compliance import overrides
from prereg.plan.describe import describe_plan
from prereg.plan.diff import diff_plans
from prereg.plan.schema import validate_against_schema
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical, plan_hash
from prereg.plan.text.load import load_plan
from prereg.plan.what_if import what_if
from support.plans import GROUPS, STROOP, edited, plan_of, refusals

BRANCHING = """\
format: 1
title: Decisions
data:
  columns: {x: {type: number}, y: {type: number}, lab: {type: text}}
shared_steps:
  trimmed: [{do: keep_rows, when: x < 9}]
hypotheses:
  - id: H1
    steps: [{use: trimmed}]
    test: {type: one_sample, outcome: x, units: standardized}
    decide: {by: p, alpha: 0.05}
  - id: H2
    test: {type: one_sample, outcome: y, units: raw}
    decide: {by: p, alpha: 0.05, equivalence: [-1, 1]}
  - id: H3
    steps: [{use: trimmed}]
    test: {type: one_sample, outcome: y, units: standardized}
    h1: {family: cauchy, scale: 1}
    instead:
      - when: evidence("H1") == "h1" and sd(y) > 2
        test: {type: correlation, columns: [x, y]}
        h1: {family: beta, a: 1, b: 1}
      - when: not_computable
        steps: []
corrections: [{hypotheses: [H1, H2], method: holm}]
evidence: {h1: 6, h0: 6}
stopping: {design: fixed, n: 500}
"""
CONDITION = 'evidence("H1") == "h1" and sd(y) > 2'
SEQUENTIAL = "design: sequential, looks: [20, 40]"
SECOND = "  - id: H2\n"


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (("alpha: 0.05}", "alpha: 5}"), "line 11: alpha must be less than"),
        (("by: p,", "by: p_value,"), "Did you mean p?"),
        (("    decide: {by: p, alpha: 0.05}\n", ""), "line 8: h1 is missing from this hypothesis"),
        (("evidence: {h1: 6, h0: 6}\n", ""), "evidence is missing from this plan"),
        (("[-1, 1]", "[1, -1]"), "line 14: This must run from a smaller"),
        (("[-1, 1]", "[1, 2]"), "line 14: These are the effects too small to matter"),
        (("0.05, equiv", "0.01, equiv"), "line 25: The hypotheses of this family have different alphas"),
        (("[H1, H2]", "[H1, H3]"), "H3 is not decided by a p value"),
        (("[H1, H2]", "[H1, H9]"), "There is no hypothesis H9"),
        (("holm}", "holm}, {hypotheses: [H1, H2], method: holm}"), "H1 is in two families"),
        (("design: fixed, n: 500", SEQUENTIAL), "Add spending"),
        ((SECOND, SECOND + "    evidence: {h1: 3, h0: 3}\n"), "none decides here"),
        ((SECOND, SECOND + "    prior_odds: 2\n"), "prior_odds needs a prior"),
        ((SECOND, SECOND + "    per_split: true\n"), "per_split needs split_by"),
        ((SECOND, SECOND + "    only_if: singular\n"), "can be the condition of a branch only"),
        ((SECOND, SECOND + "    after: H2\n"), "H2 waits on itself."),
        (("  - id: H1\n", '  - id: H1\n    only_if: evidence("H3") != "h0"\n'), "waits on itself, through"),
        (
            (SECOND, SECOND + """    instead: [{when: evidence("H1") == "h1", direction: less}]\n"""),
            "H1 waits on itself",
        ),
        (('("H1")', '("H7")'), "line 20: There is no hypothesis H7"),
        (('== "h1"', '== "H1"'), 'Compare it with "h1"'),
        (('("H1")', "(H1)"), 'Compare it with "h1"'),
        (("sd(y) > 2", "y > 2"), "line 20: y has a value for each row"),
        (("sd(y) > 2", "sd(w) > 2"), "line 20: There is no column w"),
        (("sd(y) > 2", "sd(y)"), "line 20"),
        (("[x, y]}", "[x, w]}"), "line 21: There is no column w"),
        (("        h1: {family: beta, a: 1, b: 1}\n", "        h1: {family: g}\n"), "line 22: The g family can't"),
        (("        steps: []\n", ""), "line 23: This branch changes nothing"),
        (("steps: [{use: trimmed}]", "steps: [{use: trimed}]"), "line 9: There are no shared steps named trimed"),
        (("x < 9", "w < 9"), "line 6: There is no column w"),
    ],
)
def test_each_slip_gets_its_own_message(edits, said):
    found = refusals(BRANCHING, *edits)
    assert said in "\n".join(found)
    assert len(found) <= 2, found


def test_a_sound_plan_has_one_canonical_form_and_no_warning():
    plan = plan_of(BRANCHING)
    content = canonical_bytes(plan)
    validate_against_schema(content)
    assert plan_from_canonical(content) == plan
    assert not lint(plan)


def test_spelling_out_a_default_leaves_the_hash_alone():
    spelt = plan_of(STROOP, "    direction:", "    decide: {by: bayes_factor}\n    per_split: false\n    direction:")
    assert plan_hash(spelt) == plan_hash(plan_of(STROOP))


def test_a_branch_derives_its_own_defaults_and_keeps_what_is_stated():
    registered, correlation, fallback = plan_of(BRANCHING).hypothesis("H3").branches
    assert correlation.robustness[0].family == "beta"
    assert (fallback.robustness, fallback.steps, len(correlation.steps)) == (registered.robustness, (), 1)
    stated = plan_of(BRANCHING, "    instead:", "    robustness: [{family: normal, mean: 0, sd: 0.2}]\n    instead:")
    assert [len(branch.robustness) for branch in stated.hypothesis("H3").branches] == [1, 1, 1]


def test_the_english_says_each_rule_and_branch():
    sections = describe_plan(plan_of(BRANCHING))
    said = "\n".join(line for section in sections for item in section.items for line in (item.text, *item.details))
    for words in (
        "A two-sided p value of at most 0.05 is evidence for H1. A larger one is inconclusive",
        "put the effect between −1 and 1",
        "if H1 gives evidence for H1 and the standard deviation of y is above 2",
        "Branch 2 is taken if the analysis can't be computed",
        "corrected together, by Holm’s method",
    ):
        assert words in said
    assert (said.count("x is below 9"), said.count("the shared steps “trimmed”")) == (1, 2)


@pytest.mark.parametrize(
    ("edits", "path", "reach"),
    [
        (("holm", "bonferroni"), "corrections", ("H1", "H2", "H3")),
        (("[-1, 1]", "[-2, 2]"), "hypotheses.H2.decide.equivalence", ("H1", "H2", "H3")),
        (("{family: cauchy, scale: 1}", "{family: cauchy, scale: 2}"), "hypotheses.H3.h1.scale", ("H3",)),
        (("sd(y) > 2", "sd(y) > 3"), "hypotheses.H3.instead.1.when", ("H3",)),
        (("a: 1, b: 1", "a: 2, b: 1"), "hypotheses.H3.instead.1.h1.a", ("H3",)),
    ],
)
def test_a_change_reaches_whatever_rests_on_it(edits, path, reach):
    (change,) = diff_plans(plan_of(BRANCHING), plan_of(BRANCHING, *edits))
    assert (change.path, change.kind, change.hypotheses) == (path, "analysis", reach)


def under_standard(folder, keys, *edits):
    (folder / "lab.yaml").write_text(f"format: 1\nname: Lab\nversion: 1\n{keys}\n")
    (folder / "plan.yaml").write_text(edited(BRANCHING, "data:", "extends: lab.yaml\ndata:", *edits))
    return load_plan(folder / "plan.yaml").plan


@pytest.mark.parametrize(
    ("requirements", "edits", "said"),
    [
        ("min_threshold: 6", (), "another way of deciding H1"),
        ("min_threshold: 6, max_alpha: 0.02", (), "an alpha of at most 0.02"),
        ("correction: true", ("corrections:", "# corrections:"), "a correction for multiple tests"),
        (
            "min_threshold: 6, max_alpha: 0.05, min_probability: 0.99",
            ("steps: []", "decide: {by: posterior, lower: 0, probability: 0.9}"),
            "a probability of at least 0.99",
        ),
    ],
)
def test_a_standard_cannot_be_escaped_by_another_rule(tmp_path, requirements, edits, said):
    with pytest.raises(InputError, match=said):
        under_standard(tmp_path, f"requirements: {{{requirements}}}", *edits)


def test_a_standard_gives_its_rule_to_hypotheses_that_state_none(tmp_path):
    plan = under_standard(tmp_path, "decide: {by: p, alpha: 0.05}")
    assert plan.hypothesis("H3").alpha == 0.05
    assert [override.what for override in overrides(plan)] == ["decision on H2"]


def test_the_plan_in_the_docs_is_sound():
    text = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text("utf-8")
    assert not lint(plan_of(re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)[0]))


@pytest.mark.parametrize(
    ("changes", "edits"),
    [
        ({"steps.trim.cutoff": "3.5"}, ("cutoff: 2.5", "cutoff: 3.5")),
        ({"steps.3.cutoff": 3.5}, ("cutoff: 2.5", "cutoff: 3.5")),
        ({"hypotheses.H1.h1.sd": "20"}, ("sd: 60", "sd: 20")),
        ({"hypotheses.H1.h1": "{family: cauchy, scale: 9}"}, ("half_normal, sd: 60", "cauchy, scale: 9")),
        ({"evidence.h1": "30"}, ("h1: 10", "h1: 30")),
    ],
)
def test_a_what_if_is_the_plan_as_if_it_had_been_written_so(changes, edits):
    assert what_if(plan_of(STROOP), changes) == plan_of(STROOP, *edits)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"steps.trimm.cutoff": "3"}, "Did you mean trim"),
        ({"steps.trim.cutof": "3"}, "cutof is not a key"),
        ({"hypotheses.H1.h1.sd": "-1"}, "must be more than 0"),
        ({"stopping.max_n": "3"}, "A what-if changes steps"),
        ({"steps.2": {"do": "script", "file": "x.py", "sha256": "0" * 64}}, "script"),
    ],
)
def test_a_what_if_is_checked(changes, said):
    with pytest.raises(InputError, match=said):
        what_if(plan_of(STROOP), changes)


@pytest.mark.parametrize(
    ("prior", "rule", "warned"),
    [
        ("normal, mean: 0, sd: 0.03", "interval, interval: credible, region: [-0.1, 0.1]", True),
        ("cauchy, scale: 1, outside: [-0.1, 0.1]", "interval, interval: credible, region: [-0.1, 0.1]", True),
        ("cauchy, scale: 2", "interval, interval: credible, region: [-0.1, 0.1]", False),
        ("normal, mean: 1, sd: 0.5", "posterior, lower: 0, probability: 0.95", True),
        ("normal, mean: 0, sd: 0.5", "posterior, lower: 0, probability: 0.95", False),
    ],
)
def test_a_prior_that_decides_alone_is_warned_of(prior, rule, warned):
    plan = plan_of(GROUPS, "cauchy, scale: 0.707}", f"{prior}}}\n    decide: {{by: {rule}}}")
    assert any("The prior alone decides" in fault.cause for fault in lint(plan)) == warned
