"""Writes expected.json from long runs of R's BayesFactor: python tests/models/make_expected.py [NAME...]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from support.model_designs import DATA, MODELS, arguments

ITERATIONS = 300_000
FILE = Path(__file__).with_name("expected.json")
ORDERS = """
ordered <- function(formula, random, rises) {
  fit <- lmBF(formula, d, whichRandom = random, iterations = 1000)
  draws <- posterior(fit, iterations = 300000)[, c("c-c0", "c-c1", "c-c2")]
  share <- mean(draws[, rises[1]] < draws[, rises[2]] & draws[, rises[2]] < draws[, rises[3]])
  c(log(6 * share), sqrt((1 - share) / share / nrow(draws)), quantile(draws[, 1], c(0.5, 0.025, 0.975)))
}
"""


def ask(data, code):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        script = (
            "suppressMessages(library(BayesFactor)); options(BFprogress = FALSE, digits = 12); set.seed(1)\n"
            f'd <- read.csv("{path.as_posix()}", stringsAsFactors = TRUE)\n{code}'
        )
        done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def compared(name):
    data, _, effect, nuisance, random = arguments(name)
    units = ", ".join(f'"{term}"' for term in random if ":" not in term)
    fits = [
        f"lmBF(y ~ {' + '.join(terms)}, d, whichRandom = c({units}), iterations = {ITERATIONS})"
        for terms in (nuisance + random + effect, nuisance + random)
        if terms
    ]
    log_bf10, error = ask(data, f"found <- ({' / '.join(fits)})@bayesFactor; cat(found$bf, found$error)")
    return {"log_bf10": log_bf10, "se": error}


def ordered(formula, random, rises):
    log_bf10, error, *effect = ask(DATA["unbalanced"](), f"{ORDERS}\ncat(ordered({formula}, {random}, c{rises}))")
    return {"log_bf10": log_bf10, "se": error, "first_level": effect}


def tables():
    plans = ['"poisson"', '"jointMulti"', '"indepMulti", "rows"', '"indepMulti", "cols"']
    table = "matrix(c(12, 3, 0, 7, 9, 15), 2, byrow = TRUE)"
    calls = [
        f"contingencyTableBF({table}, {plan}, priorConcentration = {a})@bayesFactor$bf"
        for a in (1, 2.5)
        for plan in plans
    ]
    return ask(DATA["balanced"](), f"cat({', '.join(calls)})")


def anova():
    code = """
    strata <- summary(aov(y ~ a * b * c + Error(id / (b + c)), d))
    for (row in list(strata[[1]][[1]][1, ], strata[[3]][[1]][1, ])) cat(row[["F value"]], row[["Pr(>F)"]], "")
    """
    return ask(DATA["slopes"](), code)


JOBS = {name: lambda name=name: compared(name) for name in MODELS} | {
    "order, between": lambda: ordered("y ~ c", "NULL", (1, 2, 3)),
    "order, within": lambda: ordered("y ~ c + b + id", '"id"', (2, 1, 3)),
    "tables": tables,
    "anova": anova,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or JOBS:
        found = JOBS[name]()
        stored = json.loads(FILE.read_text()) if FILE.exists() else {}
        FILE.write_text(json.dumps(stored | {name: found}, indent=1) + "\n")
