from test_step_models import EVERY_KIND

from prereg.plan.schema import validate_against_schema
from prereg.plan.text.canonical import canonical_bytes, plan_from_canonical
from prereg.plan.text.load import load_plan
from prereg.steps import script_digest
from support.steps import steps_of

PLAN = """
format: 1
title: Every kind of step
data:
  participant: id
  columns:
    id: {type: text}
    condition: {type: category, levels: [a, b]}
    block: {type: integer}
    rt: {type: number}
  tables:
    t: {columns: {id: {type: text}}}
hypotheses:
  - id: H1
    claim: The mean is not 0.
    test: {type: one_sample, outcome: b, units: standardized}
    h1: {family: cauchy, scale: 0.707}
evidence: {h1: 10, h0: 10}
stopping: {design: open}
steps:
"""


def test_every_kind_of_step_keeps_its_meaning_from_the_file_to_the_lock(tmp_path):
    (tmp_path / "fit.R").write_bytes(b"x\r\n")
    (tmp_path / "plan.yaml").write_text(PLAN + "".join(f"  - {step}\n" for step in EVERY_KIND))
    plan = load_plan(tmp_path / "plan.yaml").plan
    corrected = [step.replace("do: join", "do: join, no_rows: zero") for step in EVERY_KIND]
    assert list(plan.steps[:-1]) == steps_of(*corrected[:-1])
    assert plan.steps[-1].sha256 == script_digest(b"x\n")
    validate_against_schema(canonical_bytes(plan))
    assert plan_from_canonical(canonical_bytes(plan)) == plan
