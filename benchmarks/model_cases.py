"""Designs drawn from a fixed seed, each with our log Bayes factor and one that is found by other means."""

import itertools
import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import integrate, optimize, special
from scipy import stats as distributions

from benchmarks.harness import ask_r
from prereg import priors, stats
from tests.support import dense_model

ITERATIONS = 500_000
# name: (effect, nuisance, random, trials in each cell)
DESIGNS = {
    "one way": ("c", "", "", 1),
    "regression": ("x w", "z", "", 1),
    "ancova": ("c", "x z", "", 1),
    "repeated measures": ("c", "", "id", 1),
    "between, two way": ("a:c", "a c", "", 1),
    "between, three way": ("a:b", "a b c a:c b:c", "", 1),
    "within, two way": ("b:c", "b c", "id", 1),
    "mixed": ("a:b", "a b c", "id", 1),
    "mixed ancova": ("a", "b x", "id", 1),
    "crossed": ("b", "a", "id item", 2),
    "slopes": ("b", "c", "id id:b id:c", 2),
    "crossed slopes": ("b", "", "id item id:b item:b", 2),
}
IN_R = {
    "poisson": '"poisson"',
    "joint": '"jointMulti"',
    "fixed_rows": '"indepMulti", "rows"',
    "fixed_columns": '"indepMulti", "cols"',
}
THEIRS = priors.G(slopes="per_trial")


class Pair(NamedTuple):
    ours: float
    reference: float
    se: float = 0
    """Of a reference that is sampled."""


class Model(NamedTuple):
    data: pd.DataFrame
    effect: list[str]
    nuisance: list[str]
    random: list[str]

    @property
    def units(self) -> list[str]:
        return [term for term in self.random if ":" not in term]

    @property
    def rivals(self) -> list[list[str]]:
        return [self.nuisance + self.random + self.effect, self.nuisance + self.random]

    @property
    def dimensions(self) -> int:
        return len(dense_model.kernels(self.data, self.rivals[0], self.units)[1])

    def ours(self) -> float:
        return stats.ModelComparison(self.data, "y", *self[1:]).weigh(THEIRS).log_bf10


def ask_r_about(data: pd.DataFrame, code: str) -> list[float]:
    """The data are `d`, and their labels are factors."""
    factors = ", ".join(f'{name} = "factor"' for name in data.select_dtypes(exclude="number"))
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        return ask_r(f'set.seed(1); d <- read.csv("{path.as_posix()}", colClasses = c({factors or "NA"}))\n{code}')


def lm_bf(outcome: str, terms: Sequence[str], random: Sequence[str], more: str = "") -> str:
    units = ", ".join(f'"{term}"' for term in random if ":" not in term)
    return f"lmBF({outcome} ~ {' + '.join(terms)}, d, whichRandom = c({units}){more and ', '}{more})"


def _study(rng: np.random.Generator, trials: int, dropped: float) -> pd.DataFrame:
    people = 2 * rng.integers(3, 7 if trials == 1 else 4)
    person, b, c, trial = np.indices((people, 2, 3, trials)).reshape(4, -1)
    labels = {"id": person, "a": person % 2, "b": b, "c": c, "item": c * trials + trial}
    x, w, z = rng.normal(size=(3, len(b))) + rng.normal(size=len(b)) + labels["a"]
    y = rng.normal(size=len(b)) + rng.normal(0, 0.3, 3) @ [x, w, z]
    for codes in (*labels.values(), person * 2 + b, labels["a"] * 3 + c):
        y += rng.choice([0, 0.3, 1]) * rng.normal(size=codes.max() + 1)[codes]
    data = pd.DataFrame({name: [f"{name}{code}" for code in codes] for name, codes in labels.items()})
    return data.assign(x=x, w=1e3 * w, z=z + 50, y=y * 10 ** rng.uniform(-3, 3))[rng.random(len(b)) >= dropped]


def models(seed: int) -> Iterator[Model]:
    """Each design balanced, and with a quarter of its rows lost."""
    rng = np.random.default_rng(seed)
    for (*terms, trials), dropped in itertools.product(DESIGNS.values(), (0, 0.25)):
        yield Model(_study(rng, trials, dropped), *(each.split() for each in terms))


def by_quadrature(model: Model) -> Pair:
    full, null = (dense_model.log_marginal(model.data, terms, model.units) for terms in model.rivals)
    return Pair(model.ours(), full - null)


def by_sobol_points(model: Model) -> Pair:
    full, null = (_sampled(*dense_model.kernels(model.data, terms, model.units)) for terms in model.rivals)
    return Pair(model.ours(), full[0] - null[0], math.hypot(full[1], null[1]))


def _sampled(y: np.ndarray, parts: list[tuple[np.ndarray, float]]) -> tuple[float, float]:
    """Importance sampling with the rows' full covariance, from a skewed density that starts broad and is refitted."""
    kernels, scales = map(np.array, zip(*parts, strict=True))
    tails, centre, spread, copies = distributions.genlogistic(3), np.zeros(len(parts)), np.full(len(parts), 2.0), []
    bordered = np.block([[np.eye(len(y)), y[:, None]], [y, 2 * y @ y]])
    for copy in range(10):
        points = tails.ppf(distributions.qmc.Sobol(len(parts), seed=copy).random(2**13).clip(1e-9, 1 - 1e-9)).T
        log_g = np.minimum(centre + spread * (points.T - tails.mean()), 22)
        full = np.tile(bordered, (len(log_g), 1, 1))
        full[:, :-1, :-1] += np.tensordot(np.exp(log_g), kernels, 1)
        lower = np.linalg.cholesky(full)
        logs = -np.log(np.einsum("jii->ji", lower)[:, :-1]).sum(axis=1)
        logs -= len(y) / 2 * np.log((lower[:, -1, :-1] ** 2).sum(axis=1) / (y @ y))
        prior = distributions.invgamma.logpdf(np.exp(log_g), 0.5, scale=scales**2 / 2) + log_g
        logs += (prior - tails.logpdf(points.T) + np.log(spread)).sum(axis=1)
        if copy < 2:
            centre = special.softmax(logs) @ log_g
            spread = np.sqrt(special.softmax(logs) @ (log_g - centre) ** 2) * 0.9
        else:
            copies.append(special.logsumexp(logs) - math.log(len(logs)))
    return special.logsumexp(copies) - math.log(len(copies)), distributions.sem(copies)


def by_bayesfactor(model: Model) -> Pair:
    fits = (lm_bf("y", terms, model.random, f"iterations = {ITERATIONS}") for terms in model.rivals if terms)
    code = f'found <- ({" / ".join(fits)})@bayesFactor; cat(sprintf("%.15g", c(found$bf, found$error)))'
    return Pair(model.ours(), *ask_r_about(model.data, code))


def orders(seed: int) -> Iterator[Pair]:
    rng = np.random.default_rng(seed)
    for falling, dropped in itertools.product(itertools.permutations(("c0", "c1", "c2")), (0, 0.25)):
        data = _study(rng, int(rng.choice([1, 20])), dropped)
        ours = stats.Ordering(data, "y", "c", " > ".join(falling), contradicted="ignored").weigh(THEIRS).log_bf10
        yield Pair(ours, dense_model.log_ordered(data, "c", falling))


def orders_within(seed: int) -> Iterator[Pair]:
    """The share of BayesFactor's posterior draws that are in the order, with a standard error from 50 batches."""
    rng = np.random.default_rng(seed)
    for random, dropped in itertools.product((["id"], ["id", "id:c"]), (0, 0.25)):
        data = _study(rng, 2, dropped)
        high, middle, low = data.groupby("c").y.mean().sort_values(ascending=False).index
        code = f"""draws <- {lm_bf("y", ["c", "b", *random], random, "posterior = TRUE, iterations = 100000")}
            holds <- draws[, "c-{high}"] > draws[, "c-{middle}"] & draws[, "c-{middle}"] > draws[, "c-{low}"]
            cat(log(6 * mean(holds)), sd(colMeans(matrix(holds, ncol = 50))) / sqrt(50) / mean(holds))"""
        order = stats.Ordering(data, "y", "c", f"{high} > {middle} > {low}", "unconstrained", ["b"], random)
        yield Pair(order.weigh(THEIRS).log_bf10, *ask_r_about(data, code))


def tables(seed: int) -> Iterator[Pair]:
    rng, ours, calls = np.random.default_rng(seed), [], []
    for sampling, concentration, _ in itertools.product(IN_R, (1, 3.5), range(10)):
        counts = 1 + rng.poisson(10 ** rng.uniform(-1, 5) * rng.random(rng.integers(2, 6, 2)))
        ours.append(stats.Contingency(counts, sampling).weigh(priors.Dirichlet(concentration)).log_bf10)
        table = f"matrix(c({', '.join(map(str, counts.T.ravel()))}), {len(counts)})"
        fit = f"contingencyTableBF({table}, {IN_R[sampling]}, priorConcentration = {concentration})"
        calls.append(f'cat(sprintf("%.17g ", {fit}@bayesFactor$bf))')
    return map(Pair, ours, ask_r("\n".join(calls)))


def directed_tables(seed: int) -> Iterator[Pair]:
    """For whole shapes, one beta exceeds another with a hypergeometric probability."""
    rng = np.random.default_rng(seed)
    for sampling, concentration, _ in itertools.product(IN_R, (1, 3), range(10)):
        counts = 1 + rng.poisson(10 ** rng.uniform(-1, 4) * rng.random((2, 2)))
        a, b, c, d = counts.ravel() + concentration
        above = distributions.hypergeom.logpmf(np.arange(a), a + b + c + d - 2, a + c - 1, a + b - 1)
        table, prior = stats.Contingency(counts, sampling), priors.Dirichlet(concentration)
        ours = table.weigh(prior, None, "greater").log_bf10
        yield Pair(ours, table.weigh(prior).log_bf10 + math.log(2) + special.logsumexp(above))


def meta_analyses(seed: int) -> Iterator[Pair]:
    """A plain grid over log τ and the log of a mean effect that is cut at 0."""
    rng, step = np.random.default_rng(seed), 0.02
    means, spreads = np.exp(np.arange(-26, 6, step))[:, None], np.exp(np.arange(-26, 12, 2 * step))
    for (h1, density), (heterogeneity, spread), _ in itertools.product(
        [
            (priors.HalfNormal(0.3), distributions.halfnorm(0, 0.3)),
            (priors.Cauchy(0.7), distributions.halfcauchy(0, 0.7)),
        ],
        [
            (priors.Cauchy(0.2), distributions.halfcauchy(0, 0.2)),
            (priors.InverseGamma(1, 0.15), distributions.invgamma(1, 0, 0.15)),
        ],
        range(3),
    ):
        errors = rng.uniform(0.1, 0.5, rng.integers(2, 25))
        estimates = rng.normal(rng.normal(0, 0.5), np.hypot(errors, rng.choice([0, 0.2, 1])))
        variances = errors[:, None] ** 2 + np.append(spreads, 0) ** 2
        logs = (
            -sum(np.log(v) + (y - np.vstack([means, 0])) ** 2 / v for y, v in zip(estimates, variances, strict=True))
            / 2
        )
        logs += np.append(spread.logpdf(spreads) + np.log(2 * step * spreads), 0)
        for model, columns in (("fixed", slice(-1, None)), ("random", slice(-1)), ("averaged", slice(None))):
            statistic = stats.MetaAnalysis(estimates, errors, model, None if model == "fixed" else heterogeneity)
            under_h1 = special.logsumexp(logs[:-1, columns] + density.logpdf(means) + np.log(step * means))
            yield Pair(statistic.weigh(h1, None, "greater").log_bf10, under_h1 - special.logsumexp(logs[-1, columns]))


def ranks(seed: int) -> Iterator[Pair]:
    """Every arrangement of a few tied scores is listed, and a one-sided normal prior is integrated by scipy."""
    rng = np.random.default_rng(seed)
    for n in rng.integers(6, 13, 10).tolist():
        scores, size = np.round(rng.normal(0.5, 2, n)), n // 3
        pairs, places = size * (n - size), np.array(list(itertools.combinations(range(n), size)))
        every = pairs - places.sum(axis=1) + size * (size - 1) // 2
        hidden = (np.sort(scores)[places] == np.sort(scores[:size])).all(axis=1)
        yield _enumerated(
            stats.RankSum(scores[:size], scores[size:], model="exponential"), every, hidden, 0, pairs, 0.5**0.5
        )
        signs = np.array(list(itertools.product((1, -1), repeat=n)))
        hidden = (np.sort(np.sort(np.abs(scores)) * signs) == np.sort(scores)).all(axis=1)
        every = (signs < 0) @ np.arange(1, n + 1)
        yield _enumerated(stats.SignedRank(scores, model="exponential"), every, hidden, n, n * (n - 1) // 2, 2**0.5)


def _enumerated(
    statistic: stats.RankSum | stats.SignedRank,
    every: np.ndarray,
    hidden: np.ndarray,
    alone: int,
    pairs: int,
    slope: float,
) -> Pair:
    def integrand(d: float) -> float:
        mean = alone * special.ndtr(-d) + pairs * special.ndtr(-d * slope)
        tilt = optimize.brentq(lambda tilt: math.log(special.softmax(-tilt * every) @ every / mean), -1, 99, xtol=1e-14)
        return special.softmax(-tilt * every)[hidden].mean() * len(every) * distributions.halfnorm.pdf(d)

    ours = statistic.weigh(priors.HalfNormal(1), None, "greater").log_bf10
    return Pair(ours, math.log(integrate.quad(integrand, 0, 8, epsabs=0, epsrel=1e-10)[0]))
