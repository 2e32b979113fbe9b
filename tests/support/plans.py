"""Plans for the tests of this folder to edit."""

import pytest

from prereg.errors import InputError
from prereg.plan.text.load import load_plan_text

STROOP = """\
format: 1
title: Stroop interference
data:
  participant: id
  columns:
    id: {type: text}
    lab: {type: category, levels: [north, south]}
    condition: {type: category, levels: [congruent, incongruent]}
    correct: {type: boolean}
    rt: {type: number, from: Reaction Time, min: 0}
steps:
  - {do: exclude_participants, when: mean(correct) < 0.7, reason: Near chance}
  - {do: keep_rows, when: correct}
  - id: trim
    do: outliers
    column: rt
    method: sd
    cutoff: 2.5
    by: [id, condition]
    alternatives: [{cutoff: 3}, skip]
  - do: summarize
    columns:
      slow: mean(rt, where=condition == "incongruent")
      fast: mean(rt, where=condition == "congruent")
hypotheses:
  - id: H1
    claim: Incongruent trials are slower.
    test: {type: paired, outcomes: [slow, fast], units: raw}
    direction: greater
    h1: {family: half_normal, sd: 60}
  - id: H2
    role: exploratory
    test: {type: correlation, columns: [slow, fast]}
    h1: {family: beta, a: 1, b: 1}
evidence: {h1: 10, h0: 10}
stopping: {design: sequential, min_n: 20, max_n: 120, every: 5}
"""

GROUPS = """\
format: 1
title: Two groups
data:
  columns:
    group: {type: category, levels: [treated, control]}
    mood: {type: number, min: 1, max: 7}
hypotheses:
  - id: H1
    test: {type: two_groups, outcome: mood, group: group, levels: [treated, control], units: standardized}
    h1: {family: cauchy, scale: 0.707}
evidence: {h1: 6, h0: 6}
stopping: {design: fixed, n: 400}
"""


def edited(text, *edits):
    """`edits` are old and new text in turn."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def plan_of(text, *edits):
    return load_plan_text(edited(text, *edits)).plan


def refusals(text, *edits):
    with pytest.raises(InputError) as refused:
        load_plan_text(edited(text, *edits) if edits else text, name="plan.yaml")
    return [str(problem) for problem in refused.value.problems]
