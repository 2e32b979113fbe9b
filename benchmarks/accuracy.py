"""How far log Bayes factors are from values found by other means.

The mpmath values use other formulas than prereg does, at 30 digits, on extreme inputs drawn from a fixed seed.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np

from benchmarks.harness import ask_r
from prereg.study.bf.cases import read_case

REFERENCE = Path(__file__).parents[1] / "tests" / "evidence" / "reference" / "bayes-factors.jsonl"
CASES_OF_EACH_KIND = 50
Case = dict[str, Any]


def log_integral(log_f: Callable[[Any], Any], lower: float, upper: float) -> Any:
    """For an integrand with one peak, or with peaks that are wide. Zooms in on it, then integrates around it."""
    ends = start, end = mp.mpf(lower), mp.mpf(upper)
    edges = set(ends)
    while True:
        grid = mp.linspace(start, end, 21)
        logs = [log_f(x) for x in grid]
        best = logs.index(top := max(logs))
        edges |= {x for x, log in zip(grid, logs, strict=True) if log > top - 60} | {start, end}
        if top - min(logs) < 30:
            break
        start, end = grid[max(best - 4, 0)], grid[min(best + 4, 20)]
    return top + mp.log(mp.quad(lambda x: mp.exp(log_f(x) - top), sorted(edges), method="gauss-legendre", maxdegree=2))


def _t_parts(stat: Case) -> tuple[Any, Any, Any]:
    n1, n2 = mp.mpf(stat["n1"]), stat.get("n2")
    return (mp.mpf(stat["t"]), *((n1 * n2 / (n1 + n2), n1 + n2 - 2) if n2 else (n1, n1 - 1)))


def default_t(case: Case) -> Any:
    """A mixture over the variance g, as the default test is usually written."""
    (t, size, df), scale = _t_parts(case["stat"]), case["h1"]["scale"]

    def log_f(log_g: Any) -> Any:
        k = 1 + size * scale**2 * mp.exp(log_g)
        return -(mp.log(2 * mp.pi * k) + (df + 1) * mp.log1p(t**2 / (k * df)) + log_g + mp.exp(-log_g)) / 2

    return log_integral(log_f, -6, 70) + (df + 1) / 2 * mp.log1p(t**2 / df)


def informed_t(case: Case) -> Any:
    """Given the sample's SD, a normal prior cut at 0 has a closed form. That is integrated over the SD."""
    t, size, df = _t_parts(case["stat"])
    mean, sd = (case["h1"][key] * mp.sqrt(size) for key in ("mean", "sd"))

    def log_f(log_s: Any) -> Any:
        z, total = t * mp.exp(log_s), 1 + sd**2
        kept = mp.ncdf((mean + sd**2 * z) / (sd * mp.sqrt(total))) / mp.ncdf(mean / sd)
        return (
            (df + 1) * log_s
            - df * mp.exp(2 * log_s) / 2
            - (z - mean) ** 2 / (2 * total)
            + mp.log(kept / mp.sqrt(total))
        )

    log_null = mp.loggamma((df + 1) / 2) - (df + 1) / 2 * mp.log((df + t**2) / 2) - mp.log(2)
    return log_integral(log_f, -30, 12) - log_null


def correlation(case: Case) -> Any:
    """Over Fisher's z, for a positive correlation."""
    r, n, a = mp.mpf(case["stat"]["r"]), case["stat"]["n"], mp.mpf(case["h1"]["a"])

    def log_likelihood(z: Any) -> Any:
        product = r * mp.tanh(z)
        series = (
            mp.hyp2f1(0.5, 0.5, n - 0.5, (1 + product) / 2) if n < 60 else _short_series(n - 0.5, (1 + product) / 2)
        )
        return (1 - n) * mp.log(mp.cosh(z)) + (1.5 - n) * mp.log1p(-product) + mp.log(series)

    log_half_area = mp.log(mp.beta(a, 0.5) / 2)
    return (
        log_integral(lambda z: log_likelihood(z) - 2 * a * mp.log(mp.cosh(z)), 0, 25)
        - log_half_area
        - log_likelihood(0)
    )


def _short_series(c: Any, x: Any) -> Any:
    total = term = mp.mpf(1)
    for k in range(20):
        term *= x * (k + 0.5) ** 2 / ((c + k) * (k + 1))
        total += term
    return total


def binomial(case: Case) -> Any:
    """Over the log odds, for a rate above a half."""
    k, n, a, b = case["stat"]["successes"], case["stat"]["trials"], case["h1"]["a"], case["h1"]["b"]

    def log_area(a: Any, b: Any) -> Any:
        return log_integral(lambda z: -a * mp.log1p(mp.exp(-z)) - b * mp.log1p(mp.exp(z)), 0, 90)

    return log_area(mp.mpf(a) + k, mp.mpf(b) + (n - k)) - log_area(a, b) + n * mp.log(2)


def extreme_cases(seed: int, count: int) -> Iterator[tuple[str, Case]]:
    """Each with its `log_bf10` from mpmath."""
    generator = np.random.default_rng(seed)

    def between(low: float, high: float, signed: bool = False) -> float:
        return math.exp(generator.uniform(math.log(low), math.log(high))) * (-1) ** (
            signed and generator.random() < 0.5
        )

    for _ in range(count):
        n = round(between(3, 1e7))
        t = {"type": "t", "t": between(1, 1000, signed=True), "n1": n - 1}
        r = {"type": "correlation", "r": math.tanh(between(0.01, 5, signed=True)), "n": n}
        counts = {"type": "binomial", "successes": int(generator.integers(n + 1)), "trials": n}
        a, b = between(0.5, 100), between(0.5, 100)
        normal = {"family": "normal", "mean": between(0.01, 2, signed=True), "sd": between(1e-3, 100)}
        for name, exact, stat, h1, direction in (
            ("default t", default_t, t, {"family": "cauchy", "scale": between(1e-3, 100)}, None),
            ("informed one-sided t", informed_t, t, normal, "greater"),
            ("one-sided correlation", correlation, r, {"family": "beta", "a": a, "b": a}, "greater"),
            ("one-sided binomial", binomial, counts, {"family": "beta", "a": a, "b": b}, "greater"),
        ):
            case = {"stat": stat, "h1": h1, "direction": direction}
            with mp.workdps(30):
                log_bf10 = float(exact(case))
            yield name, {**case, "log_bf10": log_bf10}


def ours(case: Case) -> float:
    read = read_case(json.dumps(case))
    return read.stat.build().weigh(read.h1.build(), read.h0 and read.h0.build(), read.side).log_bf10


def _is_default_t(case: Case) -> bool:
    h1 = case["h1"]
    return case["stat"]["type"] == "t" and h1["family"] == "cauchy" and not (h1.get("location") or "h0" in case)


def _in_r(cases: Sequence[Case]) -> list[float]:
    """A failure is NaN."""
    intervals = {None: "NULL", "greater": "c(0, Inf)", "less": "c(-Inf, 0)"}
    calls = (
        f"show({case['stat']['t']}, {case['stat']['n1']}, {case['stat'].get('n2', 0)}, "
        f"{intervals[case.get('direction')]}, {case['h1']['scale']})"
        for case in cases
    )
    show = """show <- function(...) {
        bf <- tryCatch(suppressMessages(ttest.tstat(...)$bf), error = function(e) NaN)
        cat(if (is.finite(bf)) sprintf("%.17g", bf) else "nan", "\\n")
    }"""
    return ask_r("\n".join([show, *calls]))


class Misses(NamedTuple):
    largest: float
    beyond_promise: int
    beyond_one_percent: int


def misses(cases: Sequence[Case], found: Sequence[float]) -> Misses:
    """Beyond a log of 1,000, where the promise is relative, errors are scaled down to that size."""
    expected = np.array([case["log_bf10"] for case in cases])
    errors = np.abs(np.array(found) - expected) / np.maximum(1, np.abs(expected) / 1000)
    return Misses(float(np.nanmax(errors)), int(np.sum(~(errors <= 1e-6))), int(np.sum(~(errors <= 0.01))))


def main() -> None:
    reference = [json.loads(line) for line in REFERENCE.read_text().splitlines()]
    sets = {"Reference: default t": [], "Reference: all others": []}
    for case in reference:
        sets["Reference: default t" if _is_default_t(case) else "Reference: all others"].append(case)
    for name, case in extreme_cases(seed=1, count=CASES_OF_EACH_KIND):
        sets.setdefault(f"mpmath, extreme: {name}", []).append(case)
    print("| Cases | Count | Largest error in log BF | Over 1e-6 | BayesFactor: largest error | Over 1e-6 | Over 1% |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, cases in sets.items():
        own, peer = misses(cases, [ours(case) for case in cases]), "| |"
        if all(map(_is_default_t, cases)):
            peer = "{:.2g} | {} | {}".format(*misses(cases, _in_r(cases)))
        print(f"| {name} | {len(cases)} | {own.largest:.0e} | {own.beyond_promise} | {peer} |")
