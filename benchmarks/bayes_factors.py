"""The time of one Bayes factor from summary statistics, against pingouin and R's BayesFactor."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pingouin

from benchmarks.harness import Row, ask_r, seconds
from prereg import bayes_factor, priors, stats

SIZE, PEER_SIZE = 10_000, 300
SCALE = 0.707
INFORMED = {
    "an informed t prior, one-sided": (priors.StudentT(scale=0.102, df=3, location=0.35), None, "greater"),
    "an informed normal prior": (priors.Normal(mean=0.3, sd=0.15), None, None),
    "a moment prior": (priors.Moment(mode=0.4), None, None),
    "an interval null": (priors.Cauchy(SCALE, outside=(-0.1, 0.1)), priors.Cauchy(SCALE, lower=-0.1, upper=0.1), None),
}


def _each(work: Callable[[], object], count: int = SIZE) -> float:
    return seconds(work, repeats=5) / count * 1e6


def _looped(function: Callable[..., object], *columns: np.ndarray) -> float:
    cases = list(zip(*(column[:PEER_SIZE].tolist() for column in columns), strict=True))
    return _each(lambda: [function(*case) for case in cases], PEER_SIZE)


def _in_r(call: str, **columns: np.ndarray) -> float:
    given = ", ".join(f"{name} = c({', '.join(map(str, values[:PEER_SIZE]))})" for name, values in columns.items())
    loop = f"suppressMessages(mapply(function({', '.join(columns)}) {call}, {given}))"
    return ask_r(f"cat(min(replicate(3, system.time({loop})[['elapsed']])))")[0] / PEER_SIZE * 1e6


def _row(work: str, ours: float, peers: dict[str, float], target: float) -> Row:
    fastest = min(peers, key=peers.__getitem__)
    return Row(work, ours, fastest, peers[fastest], target, "µs")


def _t_tests(t: np.ndarray, n1: np.ndarray, n2: np.ndarray) -> Iterator[Row]:
    def ours(*priors_: priors.Prior, direction: str | None = None) -> float:
        return _each(lambda: bayes_factor(stats.T(t, n1, n2), *priors_, direction=direction))

    two_sided = {"pingouin": _looped(pingouin.bayesfactor_ttest, t, n1, n2)}
    call = f"ttest.tstat(t, n1, n2, nullInterval = c(0, Inf), rscale = {SCALE})"
    one_sided = {"BayesFactor, one-sided default": _in_r(call, t=t, n1=n1, n2=n2)}
    yield _row("Default t, two-sided, in arrays", ours(priors.Cauchy(SCALE)), two_sided, 100)
    yield _row("Default t, one-sided, in arrays", ours(priors.Cauchy(SCALE), direction="greater"), one_sided, 100)
    for name, (h1, h0, direction) in INFORMED.items():
        yield _row(f"t with {name}, in arrays", ours(h1, h0, direction=direction), one_sided, 10)
    alone = _looped(lambda *case: bayes_factor(stats.T(*case), priors.Cauchy(SCALE)).bf10, t, n1, n2)
    yield _row("Default t, one at a time", alone, two_sided, 2)


def _correlations(r: np.ndarray, n: np.ndarray) -> Iterator[Row]:
    # These are the inner functions of correlationBF. One wants data, and two waves out of phase have the given r.
    waves = "w <- 2 * pi * seq_len(n) / n; BayesFactor:::corr.test.bf(cos(w - acos(r)), cos(w), 1, c(0, 1), FALSE)"
    for name, direction, call in (
        ("two-sided", None, "BayesFactor:::.bf10Exact(n, r, 1)"),
        ("one-sided", "greater", f"{{{waves}}}"),
    ):
        alternative = direction or name
        peers = {
            "pingouin": _looped(lambda *case, side=alternative: pingouin.bayesfactor_pearson(*case, side), r, n),
            "BayesFactor": _in_r(call, r=r, n=n),
        }
        ours = _each(lambda side=direction: bayes_factor(stats.Correlation(r, n), priors.Beta(1, 1), direction=side))
        yield _row(f"Correlation, {name}, in arrays", ours, peers, 2)


def _binomials(successes: np.ndarray, trials: np.ndarray) -> Row:
    peers = {
        "pingouin": _looped(pingouin.bayesfactor_binom, successes, trials),
        "BayesFactor": _in_r("proportionBF(k, n, p = 0.5)", k=successes, n=trials),
    }
    ours = _each(lambda: bayes_factor(stats.Binomial(successes, trials), priors.Beta(1, 1)))
    return _row("Binomial, in arrays", ours, peers, 2)


def _ranks(generator: np.random.Generator) -> Iterator[Row]:
    for name, grain in (("untied", 1e-9), ("on a scale of 0 to 100", 1 / 16), ("on a 7-point scale", 1)):
        x, y = np.round(generator.normal([[0.3], [0]], 1, (2, 500)) / grain)
        for test, make in (
            ("Rank sum", partial(stats.RankSum, x[:250], y[:250])),
            ("Signed ranks", partial(stats.SignedRank, x, y)),
        ):
            ours = seconds(lambda make=make: bayes_factor(make(), priors.Cauchy(SCALE)))
            yield Row(f"{test} of 500 people, {name}", ours, "budget", 1, 1)


def _memory(t: np.ndarray, n1: np.ndarray, n2: np.ndarray) -> Row:
    tracemalloc.start()
    bayes_factor(stats.T(*(np.tile(column, 100) for column in (t, n1, n2))), priors.Cauchy(SCALE), direction="greater")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Row("Memory for a million one-sided t tests", peak / 1e6, "budget", 500, 1, "MB")


def measure() -> Iterator[Row]:
    generator = np.random.default_rng(3)
    n1, n2 = np.exp(generator.uniform(np.log(8), np.log(1000), (2, SIZE))).astype(int)
    effect = generator.normal(0.2, 0.3, SIZE)
    t = generator.normal(effect * np.sqrt(n1 * n2 / (n1 + n2))) / np.sqrt(
        generator.chisquare(n1 + n2 - 2) / (n1 + n2 - 2)
    )
    yield from _t_tests(t, n1, n2)
    yield from _correlations(np.tanh(generator.normal(effect / 2, (n1 - 3) ** -0.5)), n1)
    yield _binomials(generator.binomial(n1, 1 / (1 + np.exp(-effect))), n1)
    yield from _ranks(generator)
    yield _memory(t, n1, n2)
