import re

import numpy as np

from prereg.report.documents.stage2 import stage2_report
from support.reports import locked, mean_of, plan_of

ANSWERS = ["never", "sometimes", "often"]


def test_an_ordinal_model_says_how_its_means_are_scored(tmp_path):
    columns = {"use": {"type": "category", "levels": ANSWERS}, "arm": {"type": "category", "levels": ["A", "B"]}}
    test = {"type": "coefficient", "formula": "use ~ arm", "likelihood": "ordinal", "term": "arm"}
    test["coding"] = {"arm": {"A": 0.5, "B": -0.5}}
    plan = plan_of([mean_of("H1", test=test, h1={"family": "normal", "mean": 0, "sd": 1})], columns=columns)
    data = {"use": np.repeat(ANSWERS * 2, [2, 6, 12, 8, 8, 4]), "arm": np.repeat(["A", "B"], 20)}
    said = stage2_report(locked(tmp_path, plan).run(data), ["md"]).files["results.md"].decode()
    assert "never, sometimes and often. Reported means score them 1 to 3." in said
    assert re.search(r"was 2\.50 .* for A and 1\.80 ", said)
    assert "~ arm" not in said and "has no number" not in said
