import json

import numpy as np
import pytest
from typer.testing import CliRunner

import prereg
from prereg.cli.app import app
from prereg.errors import InputError
from support.design_plans import RAW, hypothesis, normal, plan_text, sequential


@pytest.fixture
def plan(tmp_path):
    registered = {"effects": [20], "under": ["h0"], "sd": 50, "studies": 500, "seed": 3}
    path = tmp_path / "plan.json"
    path.write_text(
        plan_text(hypothesis(RAW, normal(0, 30)), stopping=sequential(10, 50, 10), design_analysis=registered)
    )
    return path


def design(plan, *options):
    return CliRunner().invoke(app, ["design", str(plan), *options], catch_exceptions=False).stdout


def test_the_registered_settings_are_used(plan):
    found = json.loads(design(plan, "--json"))
    assert (found["studies"], found["seed"]) == (500, 3)
    assert [each["effect"] for each in found["scenarios"]] == [20, 0]


def test_options_replace_the_registered_scenarios_and_keep_the_rest(plan):
    options = "--effect", "-5", "--effect", "H1=30", "--prior", "family: normal, mean: 20, sd: 5", "--n", "35"
    found = json.loads(design(plan, *options, "--json"))
    assert [each["effect"] for each in found["scenarios"]] == [-5, 30, None]
    assert (found["studies"], found["max_n"]) == (500, 35)


def test_the_screen_and_the_page_show_the_scenarios(plan, tmp_path):
    shown = design(plan, "--chance", "0.5", "--out", str(tmp_path / "out"), "--format", "html")
    page = (tmp_path / "out" / "design.html").read_text("utf-8")
    for words in ("Δ = 20", "standard deviation of 50", "sample size needed"):
        assert words in shown
        assert words in page
    assert "<figure" in page


def test_the_python_call_takes_arrays_and_gives_a_frame(plan):
    frame = prereg.Study(plan).design(effects=np.array([0, 40])).to_frame()
    assert frame["effect"].tolist() == [0, 40]
    assert frame["h1"][0] < 0.1 < 0.9 < frame["h1"][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--effect", "0,5"], "--effect can't be 0,5"),
        (["--effect", "nan"], "effects"),
        (["--chance", "80"], "chance"),
        (["--studies", "0"], "studies"),
        (["--workers", "0"], "workers"),
        (["--under", "h2"], "h2"),
        (["--sd", "H7=3"], "H7"),
        (["--prior", "family: [normal"], "--prior can't be"),
        (["--prior", "family: g"], "not a prior on one parameter"),
    ],
)
def test_a_bad_option_is_named(plan, options, message):
    with pytest.raises(InputError, match=message):
        design(plan, *options)


def test_one_option_takes_several_effects(plan):
    found = json.loads(design(plan, "--effect", "0", "-2.5", "1e1", "--studies", "100", "--json"))
    assert ([each["effect"] for each in found["scenarios"]], found["studies"]) == ([0, -2.5, 10], 100)
