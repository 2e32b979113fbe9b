import numpy as np
import pandas as pd
import pytest

from prereg.analysis.exhibits import exhibit
from prereg.record.write.run import run
from support.reports import locked, mean_of, plan_of

COLUMNS = {"rt": {"type": "number"}, "kind": {"type": "category", "levels": ["a", "b", "c"]}}
WHERE = {"do": "summarize", "columns": {kind: f'mean(rt, where=kind == "{kind}")' for kind in "abc"}}
BY_KIND = {"do": "summarize", "by": ["kind"], "columns": {"m": "mean(rt)"}}
WIDE = {"do": "to_wide", "columns": ["m"], "factors": ["kind"]}
LONG = {"do": "to_long", "columns": {"m": ["a", "b", "c"]}, "factors": {"level": ["a", "b", "c"]}}


def derived(expression):
    return {"do": "derive", "columns": {"x": expression}}


@pytest.mark.parametrize(
    ("common", "own", "kinds"),
    [
        ([WHERE], [derived("a - b")], "ab"),
        ([], [WHERE, derived("c")], "c"),
        ([BY_KIND, WIDE], [derived("m_a - m_c")], "ac"),
        ([BY_KIND], [{"do": "keep_rows", "when": 'kind == "b"'}, derived("m")], "b"),
        ([WHERE, LONG], [{"do": "keep_rows", "when": 'level == "c"'}, derived("m")], "c"),
        ([BY_KIND], [{"do": "summarize", "columns": {"x": 'max(m, where=kind != "a")'}}], "bc"),
    ],
)
def test_a_test_counts_the_trials_of_its_own_conditions_and_participants(tmp_path, common, own, kinds):
    random = np.random.default_rng(2)
    data = pd.DataFrame({"id": np.arange(8).repeat(60), "kind": random.choice(list("abc"), 480, p=[0.5, 0.3, 0.2])})
    data["rt"] = np.where(random.random(480) < 0.1, np.nan, random.normal(1, 1, 480))
    study = locked(tmp_path, plan_of([mean_of("H1", steps=own)], {"design": "fixed", "n": 6}, COLUMNS, steps=common))
    data.to_csv(study.data, index=False)
    expected = (data["kind"].isin(list(kinds)) & data["rt"].notna() & (data["id"] < 6)).sum()
    assert exhibit(run(study.path, [study.data]).examination)["H1"].trials == expected
