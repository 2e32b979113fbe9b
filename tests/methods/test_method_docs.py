"""The examples of the pages on ranks, counts and meta-analysis are run as the pages say."""

import re
from pathlib import Path

import pytest

from prereg import Study


def blocks(page):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8")
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


EXAMPLES = [example for page in ("ranks", "counts", "meta-analysis") for example in blocks(page)]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_gives_a_result(example, tmp_path):
    (path := tmp_path / "plan.yaml").write_text(blocks("models")[0] + example, encoding="utf-8")
    study = Study(path)
    study.simulate(tmp_path / "simulated")
    assert {each.status for each in study.run(tmp_path / "simulated", dry_run=True).hypotheses} == {"tested"}
