import re
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from prereg.expressions.functions import FUNCTIONS
from prereg.steps import script_digest
from prereg.steps.launch import launch
from support.steps import STEPS, contents, further_table, run, table_of

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "".join((DOCS / f"{name}.md").read_text("utf-8") for name in ("steps", "expressions", "scripts"))
EXAMPLES = [YAML(typ="safe").load(text)["steps"] for text in re.findall(r"(?s)```yaml\n(steps:.*?)```", PAGE)]
TABLES = {
    "people": further_table(id=["a"], age=[20]),
    "ratings": further_table(id=["a", "a"], block=[1, 1], rating=[2, 3]),
    "exclusions": further_table(id=["b"], why=["asleep"]),
}
TRIALS = table_of(
    id=list("aabb"),
    block=[1, 2, 1, 2],
    condition=["congruent", "incongruent"] * 2,
    rt=[400, 450, 500, 480],
    correct=[True] * 4,
)
SURVEY = table_of(id=["a"], q1=[1], q2=[2], q3=[3])


@pytest.mark.parametrize("steps", [steps for steps in EXAMPLES if steps[0]["do"] != "script"])
def test_the_examples_run(steps):
    assert len(run(SURVEY if "q1" in str(steps) else TRIALS, *steps, **TABLES).accounts) == len(steps)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_example_script_runs():
    source = re.search(r"(?s)```r\n(.*?)```", PAGE)[1].encode()
    step = {**EXAMPLES[-1][0], "sha256": script_digest(source)}
    table, _ = run(TRIALS, step, run_script=lambda step, csv: launch(step, source, csv))
    assert contents(table)["slope"] == pytest.approx([50, -20])


def test_every_function_and_key_is_described():
    keys = {key for model in STEPS.json_schema()["$defs"].values() for key in model["properties"]} - {"sha256"}
    assert [name for name in FUNCTIONS if f"`{name}(" not in PAGE] == []
    assert [key for key in keys if f"`{key}`" not in PAGE] == []
