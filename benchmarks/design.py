"""10,000 sequential studies, with a look after every participant or pair, against a loop over R's BayesFactor."""

from collections.abc import Iterator

from benchmarks.harness import Row, ask_r, seconds
from prereg.analysis.design import DesignSettings, simulate_design
from prereg.plan.text.load import load_plan_text

STUDIES, STUDIES_IN_R = 10_000, 300
PLAN = """
format: 1
title: A look after every pair
data:
  columns: {{x: {{type: number}}, y: {{type: number}}, hit: {{type: boolean}}, g: {{type: category, levels: [a, b]}}}}
hypotheses:
  - {{id: H1, test: {{{test}}}, direction: greater, h1: {{{h1}}}}}
evidence: {{h1: 10, h0: 10}}
stopping: {{design: sequential, count: {count}, min_n: 20, max_n: 200, every: 1}}
"""
GROUPS = "type: two_groups, outcome: y, group: g, levels: [a, b], units: "
PAIRS = "type: correlation, columns: [x, y]"
FLAT, HALF_NORMAL = "family: beta, a: 1, b: 1", "family: half_normal, sd: 0.5"
# The test, its prior, the true effect, and how many times the default design's time it may take.
OTHERS = {
    "an informed prior": (GROUPS + "standardized", "family: student_t, location: 0.35, scale: 0.102, df: 3", 0.5, 5),
    "a correlation": (PAIRS, FLAT, 0.3, 5),
    "a rank correlation": (PAIRS + ", method: kendall", FLAT, 0.2, 5),
    "a binomial": ("type: binomial, outcome: hit, against: 0.5", FLAT, 0.65, 5),
    "raw units": (GROUPS + "raw", HALF_NORMAL, 0.5, 20),
    "raw units, Welch": (GROUPS + "raw, variances: unequal", HALF_NORMAL, 0.5, 20),
}
SD_PRIORS = {"a uniform": "family: uniform, lower: 0.5, upper: 2", "a half-normal": "family: half_normal, sd: 2"}
# The quickest way through the package: t from the data, and its Bayes factor from ttest.tstat.
LOOP = f"""
set.seed(1)
cat(system.time(for (study in 1:{STUDIES_IN_R}) {{
  a <- rnorm(200, 0.5); b <- rnorm(200)
  for (n in 20:200) {{
    t <- (mean(a[1:n]) - mean(b[1:n])) / sqrt((var(a[1:n]) + var(b[1:n])) / n)
    if (abs(suppressMessages(ttest.tstat(t, n, n, nullInterval = c(0, Inf)))$bf) >= log(10)) break
  }}
}})[["elapsed"]])
"""


def _ours(test: str, h1: str, effect: float, studies: int = STUDIES, repeats: int = 3) -> float:
    count = "per_group" if test.startswith(GROUPS) else "participants"
    plan = load_plan_text(PLAN.format(test=test, h1=h1, count=count)).plan
    settings = DesignSettings(effects=(effect,), sd=1, studies=studies)
    return seconds(lambda: simulate_design(plan, settings, workers=1), repeats)


def measure() -> Iterator[Row]:
    default = _ours(GROUPS + "standardized", "family: cauchy, scale: 0.70710678", 0.5)
    in_r = ask_r(LOOP)[0] * STUDIES / STUDIES_IN_R
    yield Row("Design analysis, 10,000 studies", default, f"BayesFactor, from {STUDIES_IN_R} studies", in_r, 1000)
    for name, (test, h1, effect, allowed) in OTHERS.items():
        yield Row(f"Design analysis, {name}", _ours(test, h1, effect), "our default design", default, 1 / allowed)
    for name, (test, h1, effect, _) in OTHERS.items():
        yield Row(f"For a slider, 2,000 studies: {name}", _ours(test, h1, effect, 2000), "budget", 0.5, 1)
    for name, prior in SD_PRIORS.items():
        taken = _ours(f"type: one_sample, outcome: y, units: raw, sd_prior: {{{prior}}}", HALF_NORMAL, 0.3, 1000, 1)
        yield Row(f"Design analysis, 1,000 studies with {name} prior on the SD", taken, "budget", 1.2, 1)
