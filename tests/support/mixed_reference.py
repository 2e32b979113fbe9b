"""Random mixed models, and their Bayes factors by slow methods that share no code with the product.

`Study` draws every parameter from its prior. The mean likelihood of such draws is the marginal likelihood, which is
practical for about twenty rows. `OneFactor` integrates a model with one random intercept on a grid.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from prereg.evidence import priors
from prereg.methods.coefficient.test import Coefficient
from prereg.table import Column, Table

LIKELIHOODS = ("normal", "lognormal", "bernoulli", "binomial", "poisson", "negative_binomial", "ordinal")
# Each random part: its text, and for each term the factor and the columns that vary by it.
RANDOM = {
    "": [],
    "+ (1 | id)": [("id", ["1"])],
    "+ (1 + x | id)": [("id", ["1", "x"])],
    "+ (1 + x || id)": [("id", ["1"]), ("id", ["x"])],
    "+ (1 | id) + (1 | item)": [("id", ["1"]), ("item", ["1"])],
    "+ (1 + x | id) + (1 + x | item)": [("id", ["1", "x"]), ("item", ["1", "x"])],
    "+ (1 | id / x)": [("id", ["1"]), ("cell", ["1"])],
    "+ (1 + x + z | id)": [("id", ["1", "x", "z"])],
    "+ (1 | lab / id)": [("lab", ["1"]), ("id", ["1"])],
}
COEFFICIENT_PRIORS = [
    ({"family": "normal", "mean": 0.2, "sd": 0.7}, stats.norm(0.2, 0.7)),
    ({"family": "student_t", "df": 4, "scale": 0.5}, stats.t(4, 0, 0.5)),
]
SD_PRIORS = [
    ({"family": "normal", "mean": 0, "sd": 0.6}, stats.halfnorm(0, 0.6)),
    ({"family": "normal", "mean": 0.5, "sd": 0.3}, stats.truncnorm(-0.5 / 0.3, np.inf, 0.5, 0.3)),
    ({"family": "uniform", "lower": 0.1, "upper": 1.0}, stats.uniform(0.1, 0.9)),
    ({"family": "inverse_gamma", "shape": 4, "scale": 1.5}, stats.invgamma(4, scale=1.5)),
    ({"family": "exponential", "rate": 2.5}, stats.expon(scale=0.4)),
]
TRIALS, CATEGORIES = 4, 4


def table_of(person, participant="id", **columns):
    """Of columns of numbers, or of ready `Column`s."""
    made = {
        name: each if isinstance(each, Column) else Column("number", np.asarray(each, float))
        for name, each in columns.items()
    }
    return Table(
        {participant: Column("number", person.astype(float)), **made}, person, np.arange(len(person)), participant
    )


class Study:
    """The seed picks the likelihood and the random terms in turn, and all else at random."""

    def __init__(self, seed, people=4, items=5):
        rng = self.rng = np.random.default_rng(seed)
        self.likelihood = LIKELIHOODS[seed % len(LIKELIHOODS)]
        self.random = list(RANDOM)[seed % len(RANDOM)]
        self.link = (
            str(rng.choice(["logit", "probit"])) if self.likelihood in ("bernoulli", "binomial", "ordinal") else None
        )
        person, item = np.divmod(np.arange(people * items), items)
        kept = (rng.random(len(person)) < 0.9) | (person == 0) | (item < 2)
        person, item = person[kept], item[kept]
        x = (person + item) % 2 - 0.5
        self.person = person if self.random else np.arange(len(person))
        self.factors = {
            "id": self.person,
            "item": item,
            "cell": 2 * person + (x > 0),
            "lab": person % max(people // 3, 2),
        }
        self.columns = {"1": np.ones(len(x)), "x": x, "z": rng.normal(0.3, 0.7, len(x))}
        self.intercept, self.slope = (COEFFICIENT_PRIORS[at] for at in rng.integers(2, size=2))
        self.sd, self.eta = SD_PRIORS[rng.integers(len(SD_PRIORS))], float(rng.choice([1, 2, 4]))
        self.kind = str(rng.choice(["x", "x", "intercept", "sum", "both", "no slopes"]))
        if (self.kind, self.likelihood) == ("intercept", "ordinal") or (
            self.kind == "no slopes" and "1 + x" not in self.random
        ):
            self.kind = "x"
        self.h1 = priors.Normal(float(rng.choice([0, 0.4])), 0.8)

    def __str__(self):
        return f"{self.likelihood} {self.link or ''} {self.random}, {self.kind}"

    @property
    def test(self):
        given = {"intercept": self.intercept[0], "slopes": self.slope[0], "sd": self.sd[0]}
        given["correlation"] = {"family": "lkj", "eta": self.eta}
        if "normal" in self.likelihood:
            given["sigma"] = {"family": "uniform", "lower": 0.8, "upper": 2}
        if self.likelihood == "negative_binomial":
            given["shape"] = {"family": "gamma", "shape": 3, "rate": 1}
        return Coefficient(
            type="coefficient",
            formula=f"y ~ x + z {self.random}",
            likelihood=self.likelihood,
            link=self.link,
            trials="n" if self.likelihood == "binomial" else None,
            term={"intercept": "intercept", "sum": {"x": 2, "z": -0.5}, "both": ("x", "z")}.get(self.kind, "x"),
            h0_slopes=self.kind != "no slopes",
            priors=given,
        )

    def table(self, y):
        outcome = Column("category", y.astype(float), tuple("abcd")) if self.likelihood == "ordinal" else y
        others = {name: self.factors[name] for name in ("item", "lab")} | {name: self.columns[name] for name in "xz"}
        return table_of(self.person, y=outcome, n=np.full(len(y), TRIALS), **others)

    def draw(self, size):
        """The tested value, the linear predictors under H1 and under H0, and the likelihood's own parameters."""
        rng, (one, x, z) = self.rng, self.columns.values()
        tested, second = rng.normal(self.h1.mean, self.h1.sd, (2, size, 1))
        a, b, c = (prior[1].rvs((size, 1), random_state=rng) for prior in (self.intercept, self.slope, self.slope))
        own = rng.uniform(0.8, 2, (size, 1)) if "normal" in self.likelihood else rng.gamma(3, 1, (size, 1))
        if self.likelihood == "ordinal":
            a, own = 0 * a, np.sort(self.intercept[1].rvs((size, CATEGORIES - 1), random_state=rng), axis=1)
        null, effect = {
            "intercept": (b * x + c * z, tested * one),
            "sum": (a + c * z + 0.5 * c / 2 * x, tested / 2 * x),
            "both": (a * one, tested * x + second * z),
        }.get(self.kind, (a + c * z, tested * x))
        for factor, names in RANDOM[self.random]:
            codes, width = self.factors[factor], len(names)
            # A Wishart matrix with 2 eta + width - 1 degrees of freedom has LKJ correlations.
            root = rng.standard_normal((size, width, width)) * np.tri(width, k=-1)
            root += np.eye(width) * np.sqrt(
                rng.chisquare(2 * self.eta + width - 1 - np.arange(width), (size, 1, width))
            )
            root *= self.sd[1].rvs((size, width, 1), random_state=rng) / np.linalg.norm(root, axis=2, keepdims=True)
            effects = root @ rng.standard_normal((size, width, codes.max() + 1))
            for at, name in enumerate(names):
                if (self.kind, name) == ("no slopes", "x"):
                    effect = effect + effects[:, at, codes] * x
                else:
                    null = null + effects[:, at, codes] * self.columns[name]
        return tested, null + effect, null, own

    def _cdf(self, x):
        return special.ndtr(x) if self.link == "probit" else special.expit(x)

    def outcome(self, predictor, own):
        rng = self.rng
        if "normal" in self.likelihood:
            y = rng.normal(predictor, own)
            return np.exp(y) if self.likelihood == "lognormal" else y
        if self.likelihood == "ordinal":
            return (rng.random(len(predictor)) > self._cdf(own[:, None] - predictor)).sum(axis=0)
        if self.link:
            return rng.binomial(TRIALS if self.likelihood == "binomial" else 1, self._cdf(predictor))
        mean = np.exp(np.minimum(predictor, 15))
        return rng.poisson(mean) if self.likelihood == "poisson" else rng.negative_binomial(own, own / (own + mean))

    def _likelihood(self, y, predictor, own):
        if "normal" in self.likelihood:
            logs = -0.5 * (((np.log(y) if self.likelihood == "lognormal" else y) - predictor) / own) ** 2 - np.log(own)
        elif self.likelihood == "ordinal":
            edges = np.pad(own, ((0, 0), (1, 1)), constant_values=((0, 0), (-np.inf, np.inf)))
            logs = np.log(self._cdf(edges[:, y + 1] - predictor) - self._cdf(edges[:, y] - predictor))
        elif self.link:
            share = self._cdf(predictor)
            logs = special.xlogy(y, share) + special.xlogy(
                (TRIALS if self.likelihood == "binomial" else 1) - y, 1 - share
            )
        elif self.likelihood == "poisson":
            logs = y * predictor - np.exp(predictor) - special.gammaln(y + 1)
        else:
            logs = stats.nbinom.logpmf(y, own, own / (own + np.exp(predictor)))
        return np.exp(np.nan_to_num(logs.sum(axis=1), nan=-np.inf))

    def by_prior_draws(self, y, batches):
        """The log Bayes factor and its standard error, from batches of 20,000 draws."""
        found = []
        with np.errstate(all="ignore"):
            for _ in range(batches):
                _, h1, h0, own = self.draw(20_000)
                found.append([self._likelihood(y, h1, own), self._likelihood(y, h0, own)])
        one, null = np.hstack(found)
        return math.log(one.mean() / null.mean()), np.std(one / one.mean() - null / null.mean()) / math.sqrt(len(one))

    def mild_outcome(self):
        """Of a few data sets from the model, the one that leaves the fewest draws from the prior wasted."""
        _, h1, _, own = self.draw(5)
        at = np.abs(h1).max(axis=1).argmin()
        return self.outcome(h1[at], own[at])


@dataclass(frozen=True)
class OneFactor:
    """A logistic model of two groups with a random intercept. `people` counts those with each (group, successes)."""

    people: dict
    trials: int
    h1: priors.Prior
    slopes: tuple
    """The ends of a range that holds the posterior under h1."""
    INTERCEPT_SD, SD_SCALE = 1.5, 2.0

    def statistic(self):
        x, y = np.repeat(list(self.people), list(self.people.values()), axis=0).T
        given = {
            "intercept": {"family": "normal", "mean": 0, "sd": self.INTERCEPT_SD},
            "sd": {"family": "half_normal", "sd": self.SD_SCALE},
        }
        keys = {"formula": "y ~ x + (1 | id)", "likelihood": "binomial", "trials": "n", "term": "x", "priors": given}
        table = table_of(np.arange(len(y)), y=y, x=x, n=np.full(len(y), self.trials))
        return Coefficient(type="coefficient", **keys).reduce(table)

    def _log_likelihood(self, slope):
        """Over a grid of the intercept, the SD, and a person's own linear predictor."""
        noise, intercepts, sds = np.linspace(-8, 8, 161), np.linspace(-9, 9, 181), (np.arange(120) + 0.5) / 10
        total = -0.5 * (intercepts[:, None] / self.INTERCEPT_SD) ** 2 - 0.5 * (sds / self.SD_SCALE) ** 2
        for (x, hits), count in self.people.items():
            predictor = intercepts[:, None, None] + slope * x + sds[:, None] * noise
            logs = hits * predictor - self.trials * np.log1p(np.exp(predictor)) - noise**2 / 2
            total = total + count * np.log(np.exp(logs).sum(axis=2) + 1e-300)
        return special.logsumexp(total)

    def on_a_grid(self):
        """The log Bayes factor."""
        nodes, weights = np.polynomial.legendre.leggauss(32)
        half = (self.slopes[1] - self.slopes[0]) / 2
        slopes, h1 = self.slopes[0] + half * (nodes + 1), self.h1
        prior = stats.norm(h1.mean, h1.sd) if isinstance(h1, priors.Normal) else stats.cauchy(0, h1.scale)
        logs = np.array([self._log_likelihood(slope) for slope in slopes]) + prior.logpdf(slopes)
        return special.logsumexp(logs, b=weights * half) - self._log_likelihood(0)


_APART = {(0.5, 4): 25, (0.5, 3): 12, (0.5, 2): 3, (-0.5, 0): 22, (-0.5, 1): 14, (-0.5, 2): 4}
_ALIKE = {(0.5, 4): 8, (0.5, 2): 5, (0.5, 0): 6, (-0.5, 4): 5, (-0.5, 1): 6, (-0.5, 0): 8}
HARD_CASES = {
    "the null far in the tail": OneFactor(_APART, 4, priors.Normal(0, 2), (1, 7.5)),
    "a narrow prior between the null and the data": OneFactor(_APART, 4, priors.Normal(1, 0.02), (0.88, 1.14)),
    "a prior far on the wrong side": OneFactor(_APART, 4, priors.Normal(-4, 0.1), (-4.5, -3.2)),
    "large differences between people": OneFactor(_ALIKE, 4, priors.Cauchy(1), (-5, 10)),
    "a group with only successes": OneFactor(
        {(0.5, 4): 15, (-0.5, 2): 8, (-0.5, 3): 7}, 4, priors.Normal(0, 3), (0, 14)
    ),
    "complete separation": OneFactor({(0.5, 4): 10, (-0.5, 0): 10}, 4, priors.Normal(0, 3), (0, 22)),
    "no differences between people": OneFactor({(0.5, 3): 20, (-0.5, 2): 20}, 4, priors.Normal(0, 1), (-1.5, 3.5)),
}
