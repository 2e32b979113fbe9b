"""The coefficient test: whole commands in CPU time, with the default sensitivity analysis.

The three real studies are in a folder `shared` beside the checkout. Where brms is not installed, its times are those
that brms 2.18 with bridge sampling took once, compilation included.
"""

import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.commands import locked, prereg
from benchmarks.harness import Row

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The data, the seconds that brms took, its draws, and R code that sets the formulas, the family and the priors.
REAL = {
    "attraction": (
        "lago_attraction.csv",
        347,
        40_000,
        """d$x <- ifelse(d$int == "high", 1, -1); f1 <- rt ~ 0 + Intercept + x + (x | subj) + (x | item)
        family <- lognormal(); h1 <- prior(normal(-0.03, 0.009), coef = x)
        rest <- prior(normal(6, 0.5), coef = Intercept) + prior(normal(0, 0.5), class = sd) +
          prior(normal(0, 1), class = sigma) + prior(lkj(2), class = cor)
        f0 <- rt ~ 0 + Intercept + (x | subj) + (x | item)""",
    ),
    "motor-interference": (
        "motor_interference.csv",
        167,
        40_000,
        """d <- d[grepl("paradi", d$movement), ]; d$m <- ifelse(d$movement == "arm_paradi", 1, -1); d$n <- 48
        d$w <- ifelse(d$word_type == "arm", 1, -1); d$x <- d$m * d$w; family <- binomial()
        f1 <- errors | trials(n) ~ m + w + x + (m + w + x | subject); h1 <- prior(normal(0, 2), coef = x)
        rest <- prior(student_t(3, 0, 2.5), class = Intercept) + prior(normal(0, 2), class = b)
        f0 <- errors | trials(n) ~ m + w + (m + w + x | subject)""",
    ),
    "verbal-aggression": (
        "verbal_aggression.csv",
        588,
        10_000,
        """d$x <- ifelse(d$Gender == "M", 0.5, -0.5); d$trait <- (d$Anger - 20) / 5; d$y <- d$r2 == "Y"
        f1 <- y ~ 0 + Intercept + x + trait + (1 | id) + (1 | item); h1 <- prior(normal(0, 0.5), coef = x)
        rest <- prior(normal(0, 1.5), coef = Intercept) + prior(normal(0, 1), coef = trait) +
          prior(normal(0, 2), class = sd); family <- bernoulli()
        f0 <- y ~ 0 + Intercept + trait + (1 | id) + (1 | item)""",
    ),
}
IN_BRMS = """library(brms); d <- read.csv("{data}")
{model}
fit <- function(f, p) brm(f, d, family, p, warmup = 1000, iter = 1000 + {draws} / 4, save_pars = save_pars(all = TRUE))
print(bayes_factor(fit(f1, rest + h1), fit(f0, rest)))"""
PLAN = """
format: 1
title: A simulated study
data:
  participant: id
  columns: {{id: {{type: text}}, item: {{type: text}}, x: {{type: category, levels: [a, b]}}, y: {{type: number}}}}
hypotheses:
  - id: H1
    test: {{type: coefficient, formula: "y ~ x + {random}", likelihood: {likelihood}, term: x}}
    h1: {{family: normal, mean: 0, sd: 0.5}}
evidence: {{h1: 10, h0: 10}}
stopping: {stopping}
"""
CROSSED, ONE_FACTOR = "(1 + x | id) + (1 + x | item)", "(1 + x | id)"


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of the processes that it starts."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run(folder: Path, plan: str, data: Path) -> float:
    locked(folder, plan)
    (folder / "link.csv").symlink_to(data)
    return cpu_seconds(lambda: prereg(folder, "run plan.yaml link.csv"))


def simulated(people: int, items: int, random: str, likelihood: str, effect: float) -> float:
    rng = np.random.default_rng(1)
    person, item = np.divmod(np.arange(people * items), items)
    x = (person + item) % 2 - 0.5
    predictor = 1 + effect * x + rng.normal(0, 1, people)[person] + rng.normal(0, 0.3, people)[person] * x
    if random == CROSSED:
        predictor += rng.normal(0, 0.8, items)[item] + rng.normal(0, 0.3, items)[item] * x
    y = rng.normal(predictor) if likelihood == "normal" else rng.random(len(x)) < expit(predictor)
    rows = (f"P{p},I{i},{'ba'[int(at > 0)]},{value:.4g}" for p, i, at, value in zip(person, item, x, y, strict=True))
    with tempfile.TemporaryDirectory() as name:
        (data := Path(name, "data.csv")).write_text("\n".join(["id,item,x,y", *rows]))
        return run(Path(name), PLAN.format(random=random, likelihood=likelihood, stopping="{design: open}"), data)


def real() -> Iterator[Row]:
    has_brms = subprocess.run(["Rscript", "-e", "library(brms)"], capture_output=True).returncode == 0
    for name, (data, recorded, draws, model) in REAL.items() if SHARED.is_dir() else ():
        with tempfile.TemporaryDirectory() as folder:
            plan = (SHARED / "acceptance" / "plans" / "mixed" / f"{name}.yaml").read_text()
            ours = run(Path(folder), plan, SHARED / "data" / data)
        if has_brms:
            code = IN_BRMS.format(data=SHARED / "data" / data, model=model, draws=draws)
            taken = cpu_seconds(lambda code=code: subprocess.run(["Rscript", "-"], input=code, text=True, check=True))
            yield Row(f"`run`, {name}", ours, "brms", taken, 100)
        else:
            yield Row(f"`run`, {name}", ours, "brms, as recorded", recorded, 100)


def large() -> Iterator[Row]:
    for effect in (0.1, 0.4):
        taken = simulated(200, 100, CROSSED, "bernoulli", effect)
        yield Row(f"`run`, logistic, 200 by 100 with both slopes, effect {effect}", taken, "budget", 60, 1)
    yield Row("Its memory", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6, "budget", 2, 1, "GB")


def long() -> Iterator[Row]:
    """With no effect, so that both sizes do the same work. A null value far in the tail costs several times as much."""
    for likelihood in ("normal", "bernoulli"):
        tenth, whole = (simulated(people, 100, ONE_FACTOR, likelihood, 0) for people in (1000, 10_000))
        yield Row(f"`run`, {likelihood}, a million rows", whole, "12 times a tenth of them", 12 * tenth, 1)


def design(studies: int = 500) -> Iterator[Row]:
    stopping = "{design: sequential, min_n: 10, max_n: 40, every: 5}"
    with tempfile.TemporaryDirectory() as name:
        Path(name, "plan.yaml").write_text(PLAN.format(random=CROSSED, likelihood="bernoulli", stopping=stopping))
        options = f"--effect 0.3 --levels item=40 --baseline 0.75 --studies {studies}"
        taken = cpu_seconds(lambda: prereg(Path(name), f"design plan.yaml {options} --workers 1"))
    yield Row(f"`design`, {studies} logistic studies of 40 by 40, 7 looks", taken, "ten minutes of two cores", 1200, 1)


def measure() -> Iterator[Row]:
    for part in (real, large, long, design):
        yield from part()
