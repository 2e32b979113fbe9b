"""What a plan may do, but a methodologist would question. A sound plan gets no warning."""

import math
from collections.abc import Iterator

import numpy as np

from prereg.errors import PreregError
from prereg.keys.base import Fault
from prereg.keys.shape import Shape
from prereg.methods.population import Population
from prereg.methods.series import Series
from prereg.plan.checks.consistency import in_each_branch
from prereg.plan.checks.warnings import cautions
from prereg.plan.decision import ByInterval, ByPosterior
from prereg.plan.design_settings import DesignSettings
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.shapes import shape_finder
from prereg.plan.stopping import Fixed, Sequential
from prereg.table import Floats

VAGUE = 2.0
"""In standard deviations. The widest default in use, Cauchy(0, √2), has half of its effects below 1.41."""
LEAST_KEPT = 0.45
STUDIES, STUDIES_AS_TABLES, MOST_ROWS = 400, 30, 2000


def lint(plan: Plan) -> list[Fault]:
    """For a plan that passes its checks."""
    shape_of, found = shape_finder(plan), list(cautions(plan))

    def of_branch(hypothesis: Hypothesis) -> list[Fault]:
        try:
            own = [*_vague(hypothesis, plan)] if hypothesis.by_bayes_factor else [*_foregone(hypothesis)]
            own += _cut_away(hypothesis)
            return own or list(_out_of_reach(hypothesis, plan, shape_of(hypothesis)))
        except PreregError:  # What can't be computed or simulated is not warned of.
            return []

    for position, hypothesis in enumerate(plan.hypotheses):
        if hypothesis.aim == "test":
            found += (fault.under("hypotheses", position) for fault in in_each_branch(hypothesis, of_branch))
    return found


def _foregone(hypothesis: Hypothesis) -> Iterator[Fault]:
    """A rule on the posterior that the prior alone meets, or that it makes one-sided."""
    if not hypothesis.uses_posterior or hypothesis.null is None:
        return
    rule, curve = hypothesis.decide, hypothesis.curve_of(hypothesis.prior, None)
    assert isinstance(rule, ByPosterior | ByInterval)
    ends, needed = (rule.ends, rule.probability) if isinstance(rule, ByPosterior) else (rule.region, rule.level)
    before = float(curve.probability(*ends))
    # A vague prior gives a narrow region little weight, and the data can still overcome that.
    if before >= needed or before == 0 or (isinstance(rule, ByPosterior) and 1 - before >= needed):
        cause = f"The prior alone decides {hypothesis.id}: it gives the range a probability of {before:.3g}."
        yield Fault(("decide",), cause, "Use a prior with weight both inside and outside it.")


def _population(hypothesis: Hypothesis, plan: Plan) -> Population:
    return (plan.design_analysis or DesignSettings()).population(hypothesis.id)


def _vague(hypothesis: Hypothesis, plan: Plan) -> Iterator[Fault]:
    measured = plan.hypothesis(hypothesis.test.pools or hypothesis.id)
    h1, parameter = hypothesis.prior, measured.test.parameter
    mend = "Narrow it to the effects that the theory predicts."
    if h1.effect_scale > VAGUE:
        yield Fault(("h1",), f"The prior of {hypothesis.id} is so wide that most data will favour H0.", mend)
    if not h1.has_density or not hypothesis.has_exact_null:
        return
    curve, null = hypothesis.curve_of(h1, hypothesis.side), hypothesis.null or 0
    lower, upper = curve.interval(0.5)
    sd = _population(measured, plan).sd if parameter.raw else parameter.sd
    span = _span(measured, plan) if parameter.raw else None
    huge = sd and upper - lower > VAGUE * sd and curve.probability(null - VAGUE * sd, null + VAGUE * sd) < 0.5
    if huge or (span and upper - lower > 0.6 * span):
        cause = f"The prior of {hypothesis.id} is so vague that any plausible effect will favour H0"
        yield Fault(("h1",), f"{cause}: half of it lies outside {lower:.3g} to {upper:.3g}.", mend)
    elif parameter.raw and h1.is_usual_for_d and not h1.justification:
        cause = f"The prior of {hypothesis.id} is the usual one for Cohen's d, but this test is in raw units."
        yield Fault(("h1",), cause, "Use units: standardized, or give the size of the effect on the outcome's scale.")


def _span(hypothesis: Hypothesis, plan: Plan) -> float | None:
    """The distance between the lowest and the highest possible outcome, where the plan says it."""
    spans = {name: _width(column.min, column.max) for name, column in plan.data.columns.items()}
    for step in (*plan.steps, *hypothesis.steps):
        spans.update(step.spans(spans))
    return spans.get(hypothesis.test.scale_column or "")


def _width(lower: float | None, upper: float | None) -> float | None:
    return None if lower is None or upper is None else upper - lower


def _cut_away(hypothesis: Hypothesis) -> Iterator[Fault]:
    keyed = [(("h1",), hypothesis.h1), *((("robustness", at), each) for at, each in enumerate(hypothesis.robustness))]
    for path, prior in keyed:
        if not (prior and hypothesis.side) or prior.starts_at_null or prior.is_flat_over_rates or not prior.has_density:
            continue
        if (kept := float(hypothesis.curve_of(prior, hypothesis.side).kept)) < LEAST_KEPT:
            share = f"{1 - kept:.0%}" if kept > 0.01 else "over 99%"
            cause = f"direction: {hypothesis.direction} cuts away {share} of this prior of {hypothesis.id}."
            yield Fault(path, cause, "Check the signs: a difference is the first named minus the second.")
            return


def _out_of_reach(hypothesis: Hypothesis, plan: Plan, shape: Shape) -> Iterator[Fault]:
    """A threshold that none of many studies of the largest size meets, although its hypothesis is true in them."""
    stopping = plan.stopping
    if not isinstance(stopping, Fixed | Sequential) or hypothesis.role == "exploratory" or hypothesis.test.pools:
        return
    if (
        not hypothesis.by_bayes_factor
        or hypothesis.per_split
        or (isinstance(stopping, Sequential) and stopping.precision)
    ):
        return
    low, high = hypothesis.thresholds.log_bounds
    for side, sign, needed in (("h0", -1, -low), ("h1", 1, high)):
        if hypothesis.passes_on not in (None, side):
            continue
        best = -math.inf
        for logs in _simulated(hypothesis, plan, shape, side):
            if (best := max(best, np.fmax.reduce(sign * logs))) >= needed:
                break
        if -math.inf < best < needed:
            name, threshold = side.upper(), getattr(hypothesis.thresholds, side)
            cause = (
                f"With a sample of {stopping.sizes[-1]:,}, {hypothesis.id} can hardly reach {threshold:g} for {name}:"
                f" even where {name} is true, the Bayes factor for it gets to about {math.exp(best):.2g} at best."
            )
            size = "n" if isinstance(stopping, Fixed) else "max_n"
            yield Fault(("evidence",), cause, f"Raise {size} or lower the threshold. A design analysis helps.")


def _simulated(hypothesis: Hypothesis, plan: Plan, shape: Shape, side: str) -> Iterator[Floats]:
    """The log BF10 of studies at the largest sample size, some at a time."""
    test, stopping, population = hypothesis.test, plan.stopping, _population(hypothesis, plan)
    rng, n, null = np.random.default_rng(0), stopping.sizes[-1], hypothesis.null or 0
    # Without a stated number of trials, the rows of such a test can't be told from the participants.
    has_trials = test.takes_trials(shape.participant) and shape.participant and shape.summarized_by is None
    rows_unknown = has_trials and stopping.count != "rows" and population.trials == 1
    if rows_unknown or (side == "h0" and not hypothesis.has_exact_null):
        return
    test.describe_simulation(population)
    sampler, bounds = test.sampler(population), hypothesis.thresholds.log_bounds
    if sampler and not (sampler.keeps_rows and n > MOST_ROWS) and (side == "h0" or hypothesis.null is not None):
        each = {"per_group": n, "rows": n / sampler.groups, "participants": n / sampler.groups}[stopping.count]
        size = math.ceil(each) * (1 if stopping.count == "rows" else sampler.rows_each)
        effects = np.full(STUDIES, null)
        if side == "h1":
            effects = hypothesis.curve_of(hypothesis.prior, hypothesis.side).draw(rng, STUDIES)
        with np.errstate(all="ignore"):
            coordinates, _ = sampler.advance(rng, None, np.outer([0.0, size], np.ones(sampler.groups)), effects)
            series = sampler.series(np.full((STUDIES, sampler.groups), float(size)), np.vstack(coordinates))
        yield hypothesis.log_bf10(series)
    elif not sampler and side == "h0" and n * population.trials <= MOST_ROWS and stopping.count != "rows":
        pilot = test.groups(test.simulate(rng, shape, n, null, population)) if stopping.count == "per_group" else None
        for _ in range(STUDIES_AS_TABLES):
            table = test.simulate(rng, shape, n * (len(pilot[1]) if pilot else 1), null, population)
            yield hypothesis.log_bf10(Series.of(lambda rows: test.reduce(rows).roughly(bounds), [table]))
