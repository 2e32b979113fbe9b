"""How often each template misleads, with its own defaults, on data as they really come.

`python -m benchmarks.calibration WORD...` runs the rows that hold one of the words.
"""

import math
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from benchmarks import calibration_data as data
from prereg.analysis.sample import Sample
from prereg.analysis.splits import samples_of
from prereg.errors import NotComputableError, NumericalError
from prereg.evidence import priors
from prereg.evidence.statistic import Statistic
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.templates import template_text
from prereg.plan.text.load import load_plan_text
from prereg.steps import Context
from prereg.table import Column, Table

STRONG, ALPHA = math.log(10), 0.05
MOST_SLOW_LOOKS = 6
USUAL = ("5-point ratings", "ratings at the ceiling", "scores at the floor", "skewed times")
HALVES, UNEQUAL, ONE_SMALL = (0.5, 0.5), (0.2, 0.8), (1 / 9, 4 / 9, 4 / 9)
LESS = (("direction: greater", "direction: less"),)
RARE = (0.95, 0.04, 0.01), (0.85, 0.1, 0.05)
PER_TRIAL = (
    ("\ndata:\n", "\ndata:\n  participant: subject\n"),
    ("    correct:", "    subject: {type: text}\n    correct:"),
)
ON_MEANS = (("random: [subject, subject:condition]", "random: [subject]"), ("fixed: 0.15", "fixed: 0.5"))
FOUR_VISITS = (*ON_MEANS, ("[congruent, incongruent]", "[a, b, c, d]"))
TWO_GROUPS = (
    *ON_MEANS,
    ("    rt:", "    group: {type: category, levels: [control, patient]}\n    rt:"),
    ("effect: [condition]", "nuisance: [group, condition]\n      effect: [group:condition]"),
)


@dataclass(frozen=True)
class Case:
    """`edits` change the template's text. With `beside`, a better-suited result takes the registered one's place."""

    template: str
    data: str
    make: data.Maker
    edits: tuple[tuple[str, str], ...] = ()
    variant: str = ""
    beside: bool = False
    studies: int = 1000
    sizes: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return f"`{self.template}`{self.variant and ', '}{self.variant} | {self.data}{', result beside' * self.beside}"


def cases() -> Iterator[Case]:
    for scale in USUAL:
        yield Case("one_sample", scale, data.one_sample(scale))
        yield Case("paired", scale, data.pairs(scale))
        yield Case("signed_rank", scale, data.pairs(scale), studies=300)
        yield Case("two_groups", scale, data.groups(scale, HALVES, (1, 0)), studies=500)
        yield Case("rank_sum", scale, data.groups(scale, HALVES, (1, 0)), studies=300)
        yield Case("contrast", scale, data.groups(scale, (1 / 3,) * 3, (0, 1, 1)))
        yield Case("ordering", scale, data.groups(scale, (1 / 3,) * 3, (1, 0.5, 0)), studies=300)
        yield Case("model_comparison", scale, data.crossed(scale), studies=300)
        yield Case("regression", scale, data.related(scale), studies=300)
    for scale in (*USUAL, "yes/no answers"):
        for method in ("pearson", "spearman", "kendall"):
            yield Case("correlation", scale, data.related(scale), (("pearson", method),), method, studies=500)
    for scale in USUAL[2:]:
        yield Case("one_sample", scale, data.one_sample(scale, -1), LESS, "against the long tail")
    yield Case("paired", "yes/no answers", data.pairs("yes/no answers"))
    yield Case("two_groups", "yes/no answers", data.groups("yes/no answers", HALVES, (1, 0)), studies=500)
    for sd in (2, 0.5):
        said = f"groups of 1 to 4, the small one with {sd} times the SD"
        unequal = data.groups("normal scores", UNEQUAL, (1.5, 0), (sd, 1))
        yield Case("two_groups", said, unequal, studies=500)
        yield Case("rank_sum", said, unequal, studies=300)
        yield Case("model_comparison", said, data.crossed("normal scores", 0.2, sd), studies=500)
        for template, steps, studies in (("ordering", (1.5, 0.75, 0), 300), ("contrast", (0, 1.5, 1.5), 1000)):
            yield Case(template, said, data.groups("normal scores", ONE_SMALL, steps, (sd, 1, 1)), studies=studies)
    for scale in ("ratings at the ceiling", "skewed times"):
        for small, steps, edits in (("higher", (1, 0), ()), ("lower", (-1, 0), LESS)):
            said = f"{scale}, groups of 1 to 4, the small one predicted {small}"
            yield Case("two_groups", said, data.groups(scale, UNEQUAL, steps), edits, studies=500)
    said, uneven = "ratings at the ceiling, groups of 1 to 4", data.groups("ratings at the ceiling", UNEQUAL, (1, 0))
    yield Case("rank_sum", said, uneven, studies=300)
    yield Case("model_comparison", said, data.crossed("ratings at the ceiling", 0.2), studies=300)
    yield Case("binomial", "independent trials", data.guesses(1, 0))
    for beside in (False, True):
        yield Case("binomial", "40 trials each, people differ", data.guesses(40, 0.5), PER_TRIAL, "", beside, 300)
    for rate, share in ((0.4, 0.5), (0.02, 0.5), (0.02, 0.1)):
        said = f"a rate of {rate:.0%}, {share:.0%} in the first group"
        yield Case("two_proportions", said, data.events(rate, share), studies=300)
        yield Case("logistic_regression", said, data.events(rate, share), studies=100, sizes=(40, 160, 600))
    yield Case("contingency", "common answers", data.choices((0.4, 0.35, 0.25), (0.2, 0.35, 0.45), 0.5), studies=500)
    rare = data.choices(*RARE, 0.2)
    yield Case("multinomial", "common answers", data.choices((1 / 3,) * 3, (0.5, 0.3, 0.2)), studies=500)
    skewed = (("keep: 1, share: 1, give: 1", "keep: 95, share: 4, give: 1"),)
    yield Case("contingency", "rare answers, groups of 1 to 4", rare, studies=500)
    yield Case("multinomial", "rare answers", data.choices(*RARE), skewed, studies=500)
    fewer = data.choices((0.8, 0.12, 0.08), (0.62, 0.23, 0.15), 0.5)
    yield Case("contingency", "one answer has 80%", fewer, studies=500)
    fewer = data.choices((0.7, 0.2, 0.1), (0.5, 0.33, 0.17), 0.5)
    yield Case("contingency", "one answer has 70%", fewer, studies=500)
    yield Case("estimate", "a normal estimate", data.estimate, sizes=(1,))
    for spread in (0, 0.2):
        yield Case("meta_analysis", f"5 to 20 studies, τ = {spread}", data.studies(spread), studies=500, sizes=(5, 20))
    yield Case("reaction_time", "skewed trials, 30 ms, slopes of 30 ms", data.trials(30, 30), studies=200)
    for effect, slopes in ((10, 10), (40, 50)):
        said = f"skewed trials, {effect} ms, slopes of {slopes} ms"
        yield Case("repeated_measures", said, data.trials(effect, slopes), studies=200)
    yield Case("repeated_measures", "four visits, ε = 0.5", data.visits, FOUR_VISITS, "on means", studies=300)
    for sd in (2, 0.5):
        said = f"groups of 1 to 4 by two conditions, the small one with {sd} times the SD"
        yield Case("repeated_measures", said, data.patients(sd), TWO_GROUPS, "on means", studies=300)
    said = "40 items, slopes for people and items"
    yield Case("coefficient", f"skewed times, {said}", data.trials(-30, 30, items=True), studies=100, sizes=(20, 40))
    yield Case("mixed_accuracy", f"90% correct, {said}", data.trials(0, 0, items=True), studies=40, sizes=(20,))


def table_of(plan: Plan, made: data.Columns) -> Table:
    """The columns that the plan declares. One that the maker lacks is missing."""
    rows, columns = np.arange(len(next(iter(made.values())))), {}
    for name, shape in plan.data.shape().columns.items():
        values = np.asarray(made.get(name, np.full(len(rows), np.nan)), dtype=float)
        labels = tuple(map(str, range(int(values.max()) + 1))) if shape.kind == "text" else shape.levels
        columns[name] = Column(shape.kind, values, labels or ())
    person = made[plan.data.participant] if plan.data.participant else rows
    return Table(columns, person, rows, plan.data.participant)


def looks_of(case: Case, plan: Plan) -> np.ndarray:
    """The participants at each look. A count for each group is taken to be that of the average group."""
    if case.sizes:
        return np.array(case.sizes)
    test, sizes = plan.hypotheses[0].test, np.array(plan.stopping.sizes)
    if plan.stopping.count == "per_group":
        sizes *= len(test.groups(table_of(plan, case.make(np.random.default_rng(0), 200, False)))[1])
    if test.is_quick and not case.beside:
        return sizes
    return sizes[np.unique(np.geomspace(1, len(sizes), MOST_SLOW_LOOKS).round().astype(int) - 1)]


def at_look(case: Case, sample: Sample, end: int) -> tuple[Statistic | None, priors.Prior]:
    """The statistic, if there is one, and the prior to weigh it under."""
    test, h1, table = sample.hypothesis.test, sample.hypothesis.built_h1, sample.at(end)
    try:
        statistic = test.reduce(table)
    except NotComputableError:
        return None, h1
    for concern in test.concerns(table, h1) if case.beside else ():
        if concern.statistic:
            return concern.statistic, concern.h1.build() if concern.h1 else h1
    return statistic, h1


def weighed(statistic: Statistic | None, h1: priors.Prior, hypothesis: Hypothesis) -> float:
    """NaN where there is no statistic. A rough value will do, where the test has one."""
    if statistic is None:
        return math.nan
    with suppress(NumericalError):
        return statistic.roughly((-STRONG, STRONG)).weigh(h1, hypothesis.null_prior, hypothesis.side).log_bf10
    return statistic.weigh(h1, hypothesis.null_prior, hypothesis.side).log_bf10


def one_study(case: Case, plan: Plan, looks: np.ndarray, made: data.Columns) -> tuple[np.ndarray, list[float]]:
    """The log Bayes factor at each look, and p at the first and at the last."""
    table, hypothesis = table_of(plan, made), plan.hypotheses[0]
    sample = samples_of(plan, table, Context({}, None))[1][hypothesis.id]
    ends, side = np.searchsorted(table.person, looks), hypothesis.side
    if hypothesis.test.is_quick and not case.beside and sample.settled is not None:
        rows = np.searchsorted(sample.settled.row, ends)
        logs = hypothesis.log_bf10(hypothesis.test.reduce_first(sample.settled, rows))
        found = [at_look(case, sample, end) for end in ends[[0, -1]]]
    else:
        found = [at_look(case, sample, end) for end in ends]
        logs = np.array([weighed(one, h1, hypothesis) for one, h1 in found])
    tests = (one and one.classical(side) for one, _ in (found[0], found[-1]))
    return logs, [test.p if test and hypothesis.test.has_p_value else math.nan for test in tests]


def row(case: Case) -> str:
    text = template_text(case.template)
    for old, new in case.edits:
        text = text.replace(old, new, 1)
    plan = load_plan_text(text).plan
    rng, looks = np.random.default_rng(zlib.crc32(case.data.encode())), looks_of(case, plan)
    null, real = (
        [one_study(case, plan, looks, case.make(rng, int(looks[-1]), effect)) for _ in range(count)]
        for effect, count in ((False, case.studies), (True, case.studies // 2))
    )
    p = np.array([p for _, p in null])
    # Under H0 every look counts. Under the effect a study ends at its first threshold, as it would.
    low, high = plan.hypotheses[0].thresholds.log_bounds
    ends = [logs[(logs <= low) | (logs >= high)][:1] for logs, _ in real]
    shares = [np.mean([np.any(logs >= STRONG) for logs, _ in null]), *np.mean(p < ALPHA, axis=0)]
    shares += [np.mean([np.any(end <= low) for end in ends]), np.mean([np.any(end >= high) for end in ends])]
    cells = [f"{share:.1%}" for share in shares]
    cells[1:3] = ["", ""] if np.isnan(p).all() else cells[1:3]
    return f"| {case.name} | {case.studies:,} | {len(looks)} | {' | '.join(cells)} |"


def main(words: tuple[str, ...] = ()) -> None:
    print(
        "| Template | Data | Null studies | Looks | H0: BF10 ≥ 10 at any look | H0: p < .05, first look | Last look"
        " | Effect: ends for H0 | For H1 |\n|---|---|--:|--:|--:|--:|--:|--:|--:|"
    )
    for word in words or ("",):
        for case in sorted(
            (case for case in cases() if word in case.name), key=lambda one: (one.template, one.variant)
        ):
            print(row(case), flush=True)


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
