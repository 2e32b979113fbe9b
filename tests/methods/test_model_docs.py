"""The examples of docs/models.md are run as the page says."""

import re
from pathlib import Path

import pytest

from prereg import Study

PAGE = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
HEAD, *EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def test_each_test_has_an_example():
    types = "model_comparison ordering contingency multinomial meta_analysis signed_rank rank_sum"
    assert all(f"type: {name}" in "".join(EXAMPLES) for name in types.split())


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_gives_a_result(example, tmp_path):
    (path := tmp_path / "plan.yaml").write_text(HEAD + example, encoding="utf-8")
    study = Study(path)
    study.simulate(tmp_path / "simulated")
    assert {each.status for each in study.run(tmp_path / "simulated", dry_run=True).hypotheses} == {"tested"}
