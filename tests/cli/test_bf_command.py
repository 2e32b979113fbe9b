"""`prereg bf`, as a reviewer uses it."""

import io
import json
import math
import sys

import pytest

from prereg.cli import main
from prereg.study.bf import batch

CASE = {"stat": {"type": "binomial", "successes": 9, "trials": 9}, "h1": {"family": "beta", "a": 1, "b": 1}}


@pytest.fixture
def bf(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["prereg", "bf", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def written(tmp_path, cases, encoding="utf-8"):
    path = tmp_path / "cases.jsonl"
    path.write_text("\r\n".join(case if isinstance(case, str) else json.dumps(case) for case in cases), encoding)
    return path


def test_one_line_of_a_paper_is_said_in_words(bf):
    status, out, _ = bf("--t", -0.9, "--n", 53, "--n2", 57, "--direction", "greater")
    assert status == 0
    assert "BF0+ = 8.688: the data are 8.688 times more likely under H0 than under H+." in out
    assert "the default prior" in out
    assert "t(108) = −0.9" in out


@pytest.mark.parametrize(
    ("arguments", "log_bf10"),
    [
        ("--t -0.9 --n 53 --n2 57 --direction greater --h1 student_t(location=0.35,scale=0.102,df=3)", -2.446741579),
        ("--t 1000 --n1 100 --n2 100 --prior Cauchy(0.707) --direction both", 836.053456),
        ("--r -0.86 --n 66 --controls 2 --direction greater", -3.990604683),
        ("--successes 459 --trials 596 --against 0.75", -2.486538927),
        ("--successes 12 --trials 12 --h1 uniform(0,0.3) --h0 point(0.3)", -math.log(13)),
        ("--estimate 0 --se 3 --h1 half-normal(4) --direction less", math.log(3 / 5)),
        (
            "--mean 73 --sd 6 --n 3 --sd-prior uniform(5,15) --h1 normal(75,12,lower=70) --h0 normal(75,12,upper=70)",
            0.538453052,
        ),
    ],
)
def test_known_values(bf, arguments, log_bf10):
    assert json.loads(bf(*arguments.split(), "--json")[1])["log_bf10"] == pytest.approx(log_bf10, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [("--tau 0.3 --n 40", "Kendall's tau"), ("--successes 3 --trials 9 --successes2 8 --trials2 9", "Log odds ratio")],
)
def test_the_options_choose_the_model(bf, arguments, parameter):
    assert parameter in bf(*arguments.split())[1]


def test_infinite_evidence_is_stated(bf, tmp_path):
    arguments = "--successes", 19, "--trials", 20, "--against", 1
    assert "infinite" in bf(*arguments)[1]
    assert json.loads(bf(*arguments, "--json")[1])["log_bf10"] == "Infinity"
    path = written(tmp_path, [{**CASE, "h1": {"family": "point", "value": 0}}])
    assert json.loads(bf("--batch", path)[1])["log_bf10"] == "-Infinity"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no statistic"),
        ("--t 2", "also needs --n"),
        ("--t 2 --df 20", "df + 1"),
        ("--t 2 --r 0.3 --n 20", "can't go with --r"),
        ("--t nan --n 20", "needs a number"),
        ("--estimate 3 --se 1", "no default prior"),
        ("--t 2 --n 20 --h1 cauchy(0.35,0.1)", "which number is which"),
        ("--t 2 --n 20 --h1 normal(1,mean=2)", "which number is which"),
        ("--t 2 --n 20 --h1 caushy(1)", "Did you mean cauchy"),
        ("--t 2 --n 20 --h1 cauchy(r=1)", "Did you mean scale"),
        ("--t 2 --n 20 --h1 cauchy(print(1))", "is not a prior"),
        ("--t 2 --n 20 --batch cases.jsonl", "Remove the other options"),
    ],
)
def test_mistakes_are_explained(bf, arguments, words):
    status, out, err = bf(*arguments.split())
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_batch_keeps_its_order_across_kinds_and_parts(bf, tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(batch, "LINES_AT_ONCE", 7)
    cases, expected = [], []
    for n in range(1, 12):
        cases.append({**CASE, "id": f"coin {n}", "stat": {"type": "binomial", "successes": n, "trials": float(n)}})
        cases.append(
            {"stat": {"type": "estimate", "estimate": 0, "se": 1}, "h1": {"family": "normal", "mean": 0, "sd": n}}
        )
        expected += [(f"coin {n}", math.log(2**n / (n + 1))), (2 * n, -math.log(1 + n * n) / 2)]
    answers = map(json.loads, bf("--batch", written(tmp_path, [*cases, "", " "], encoding))[1].splitlines())
    assert [(each["id"], each["log_bf10"]) for each in answers] == [(id_, pytest.approx(log)) for id_, log in expected]


def test_a_batch_from_standard_input(bf, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(CASE).encode())))
    assert json.loads(bf("--batch", "-")[1])["log_bf10"] == pytest.approx(math.log(51.2))


def test_every_bad_line_is_named_and_nothing_is_printed(bf, tmp_path):
    fine, empty = (
        {**CASE, "h1": {"family": "uniform", "lower": low, "upper": 1}, "direction": "less"} for low in (0, 0.6)
    )
    lines = [fine, "", "{", fine, empty, fine, {**CASE, "directon": "less"}, "[" * 5000, "x" * 20_000]
    status, out, err = bf("--batch", written(tmp_path, lines))
    assert (status, out) == (2, "")
    places = [line.split("cases.jsonl, ")[1].split(":")[0] for line in err.splitlines()]
    assert places == ["line 3", "line 5", "line 7", "line 8", "line 9"]
    assert "Did you mean direction?" in err
