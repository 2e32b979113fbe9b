import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from prereg.errors import InputError
from prereg.plan.schema import plan_schema, standard_schema, validate_against_schema
from prereg.plan.text.canonical import canonical_bytes, canonical_data, plan_from_canonical, plan_hash
from prereg.plan.text.load import load_plan, load_plan_text
from support.plans import GROUPS, STROOP, plan_of

POINT = """\
format: 1
title: "  É  "
data: {columns: {y: {type: number}}}
hypotheses:
  - id: H1
    test: {type: one_sample, outcome: y, units: raw}
    h1: {family: point, value: 2.50}
    robustness: [{family: point, value: 1e1}]
evidence: {h1: 6.0, h0: 6}
stopping: {design: open}
"""


def test_the_canonical_form_is_the_one_that_format_1_promises():
    expected = (
        '{"authors":[],"data":{"columns":{"y":{"from":"y","type":"number"}},"missing":[],"tables":{}},'
        '"evidence":{"h0":6,"h1":6},"format":1,"hypotheses":[{"aim":"test","direction":"both",'
        '"evidence":{"h0":6,"h1":6},"h0":{"family":"point","value":0},"h1":{"family":"point","value":2.5},"id":"H1",'
        '"probabilities":[],"requires":[],"robustness":[{"family":"point","value":10}],"role":"confirmatory",'
        '"steps":[],"test":{"against":0,"outcome":"y","type":"one_sample","units":"raw"}}],"steps":[],'
        '"stopping":{"count":"participants","design":"open"},"title":"É"}'
    ).encode()
    locked = load_plan_text(POINT, locked=plan_from_canonical(expected)).plan
    assert (canonical_bytes(locked), plan_hash(locked)) == (expected, hashlib.sha256(expected).hexdigest())
    assert canonical_bytes(plan_of(POINT)) == expected.replace(b'"type":"one', b'"skew":"checked","type":"one')


def spelt_out(written, full, random):
    """What was written, with some of the defaults added and the keys shuffled."""
    if isinstance(written, list):
        return [spelt_out(each, whole, random) for each, whole in zip(written, full, strict=True)]
    if not isinstance(written, dict):
        return written
    keys = [key for key in full if key in written or random.random() < 0.5]
    random.shuffle(keys)
    return {key: spelt_out(written[key], full[key], random) if key in written else full[key] for key in keys}


@pytest.mark.parametrize("text", [STROOP, GROUPS], ids=["stroop", "groups"])
def test_spelling_out_defaults_and_reordering_keys_leave_the_hash_alone(text):
    written, plan = YAML(typ="safe").load(text), plan_of(text)

    @given(st.randoms(use_true_random=False))
    def holds(random):
        other = json.dumps(spelt_out(written, canonical_data(plan), random), indent=1)
        assert plan_hash(load_plan_text(other).plan) == plan_hash(plan)

    holds()


@given(
    st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]), max_size=20),
    st.floats(1e-15, 1e14),
)
def test_the_round_trip_is_the_identity_on_bytes(title, scale):
    content = canonical_bytes(plan_of(GROUPS, "Two groups", json.dumps(f"x{title}"), "0.707", repr(scale)))
    assert canonical_bytes(plan_from_canonical(content)) == content
    assert plan_from_canonical(content).hypotheses[0].h1.scale == scale


def test_the_real_plans_survive_the_round_trip_and_meet_the_schema_as_written(shared):
    validator = Draft7Validator(plan_schema())
    for path in (shared / "acceptance/plans").glob("*.yaml"):
        content = canonical_bytes(load_plan(path).plan)
        assert canonical_bytes(plan_from_canonical(content)) == content
        validate_against_schema(content)
        validator.validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b'"format":1', b'"format": 1', "not in canonical form"),
        (b'"authors":[],', b"", "not in canonical form"),
        (b'"title":', b'"title":"x","title":', "not in canonical form"),
        (b'"outcome":"mood"', b'"outcome":"fear"', "hypotheses.H1.test.outcome: There is no column fear"),
        (b'"n":400', b'"n":NaN', "needs a whole number"),
        (b"Two groups", b"\\u001b", "not a plan"),
        (b"Two groups", b"\xff", "not a plan"),
        (b'"authors":[]', b'"authors":' + b"[" * 100_000, "not a plan"),
    ],
    ids=range(8),
)
def test_a_strangers_canonical_plan_is_checked(old, new, words):
    content = canonical_bytes(plan_of(GROUPS))
    assert old in content
    with pytest.raises(InputError, match=words):
        plan_from_canonical(content.replace(old, new))


@pytest.mark.parametrize("schema", [plan_schema, standard_schema])
def test_every_key_of_the_schema_has_a_description(schema):
    schema = schema()
    Draft7Validator.check_schema(schema)
    parts = {"root": schema, **schema["definitions"]}
    keys = [(name, key, value) for name, part in parts.items() for key, value in part["properties"].items()]
    assert len(keys) > 100
    assert [(name, key) for name, key, value in keys if not value.get("description")] == []


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        (b'"scale":0.707', b'"scale":0', "hypotheses.H1.h1.scale"),
        (b'"family":"cauchy"', b'"family":"weibull"', "hypotheses.H1.h1.family"),
        (b'"n":400', b'"m":400', "stopping"),
    ],
)
def test_the_schema_refuses_what_the_models_would(old, new, place):
    with pytest.raises(InputError) as refused:
        validate_against_schema(canonical_bytes(plan_of(GROUPS)).replace(old, new, 1))
    assert refused.value.problems[0].place == place
