"""Functions of text and of lists."""

import numpy as np
import pytest
from ruamel.yaml import YAML

import prereg
from prereg.errors import InputError
from prereg.expressions import in_words
from support.steps import derived, faults_of, table_of

TABLE = table_of(x=["12_Left_b", "7_right", None], part=["left", "up", "a"], n=[2, 7, 1])
LISTS = table_of(x=["1,12", '["a,b", 2]', "['A', None]", "Yes, often;no", "[3 ,4"], n=[12, 2, 2, 2, 4])


@pytest.mark.parametrize(
    ("text", "table", "wanted"),
    [
        ('split(x, "_", 2)', TABLE, ["Left", "right", None]),
        ('split(x, "_", -3)', TABLE, ["12", None, None]),
        ('number(split(x, "_", 1)) + 1', TABLE, [13, 8, None]),
        ("substring(x, 2, 3)", TABLE, ["2_L", "_ri", None]),
        ("substring(x, -8, 2)", TABLE, ["2_", "7_", None]),
        ("text_length(x)", TABLE, [9, 7, None]),
        ("contains(x, part)", TABLE, [True, False, None]),
        ('contains("upper", part)', TABLE, [False, True, False]),
        ('ends_with(x, "RIGHT")', TABLE, [False, True, None]),
        ('lower(split(x, "_", 2)) == part', TABLE, [True, False, None]),
        ('if_else(starts_with(x, "7"), number(substring(x, 1, 1)), 0)', TABLE, [0, 7, None]),
        ("text_length(first(x))", TABLE, [9, 9, 9]),
        ("includes(x, 2)", LISTS, [False, True, False, False, False]),
        ("includes(x, n)", LISTS, [True, True, False, False, True]),
        ('includes(x, "a")', LISTS, [False, False, True, False, False]),
        ('includes(x, "yes, often")', LISTS, [False, False, False, True, False]),
        ("list_item(x, -1)", LISTS, ["12", "2", None, "no", "4"]),
        ("list_length(x)", LISTS, [2, 2, 2, 3, 2]),
    ],
)
def test_values(text, table, wanted):
    assert derived(text, table) == wanted
    assert derived(text, table.take(slice(0))) == []


def test_text_that_is_no_number_is_an_error_that_shows_it():
    with pytest.raises(InputError, match=r"number\(x\) has no finite value when x is 12_Left_b"):
        derived("number(x)", TABLE)


@pytest.mark.parametrize(
    ("text", "said"),
    [('split(x, "_", 0)', "1 for the first"), ("text_length(n)", "needs text"), ("lower(x) + 1", "needs a number")],
)
def test_faults(text, said):
    assert said in faults_of(TABLE, {"do": "derive", "columns": {"y": text}})[0].cause


def test_words():
    assert in_words('number(split(x, "_", 2))') == "the 2nd part of x when cut at “_” as a number"
    assert in_words("substring(x, -2, 2)") == "2 characters of x from the 2nd last on"


def test_the_retrieval_study_needs_no_recode(shared, tmp_path):
    study = shared / "studies" / "retrieval"
    plan = YAML().load(study / "plan.yaml")
    derive = {"do": "derive", "columns": {"group": 'number(split(sheet, "_", 1))'}}
    plan["steps"] = [derive if step["do"] == "recode" else step for step in plan["steps"]]
    YAML().dump(plan, tmp_path / "plan.yaml")
    found = prereg.Study(tmp_path / "plan.yaml").run(study / "data", dry_run=True)
    published = [4.2506e29, 0.30144, 2.3669e11, 0.37626, 0.15434, 0.72304, 27.183]
    assert [np.exp(one.log_bf10) for one in found.hypotheses] == pytest.approx(published, rel=1e-3)
