"""The examples of docs/models.md are run as the page says."""

import re
from pathlib import Path

import pytest

from prereg import Study

DOCS = Path(__file__).parents[2] / "docs"
PAGES = (DOCS / "models.md").read_text("utf-8")
HEAD, *BLOCKS = re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL)
EXAMPLES = [block for block in BLOCKS if block.startswith("data:")]


def test_each_test_has_an_example():
    types = "model_comparison ordering"
    assert all(f"type: {name}" in "".join(EXAMPLES) for name in types.split())


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_gives_a_result(example, tmp_path):
    (path := tmp_path / "plan.yaml").write_text(HEAD + example, encoding="utf-8")
    study = Study(path)
    study.simulate(tmp_path / "simulated")
    assert {each.status for each in study.run(tmp_path / "simulated", dry_run=True).hypotheses} == {"tested"}
