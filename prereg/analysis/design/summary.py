"""Counts of studies as chances, and the simulation's assumptions in words."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import betainc

from prereg.analysis.design.experiment import Experiment
from prereg.analysis.design.results import Errors, HypothesisChances, Needed, Recruits, Scenario, Stop
from prereg.analysis.design.simulator import StudyCounts
from prereg.analysis.design.truths import World
from prereg.plan.hypothesis import Hypothesis
from prereg.table import Ints

PERCENTILES = (5, 25, 50, 75, 80, 90, 95)
SHARES = ("h1", "h0", "inconclusive", "misleading")


def error_of(share: float, studies: int) -> float:
    """The Monte Carlo standard error of a share: at least that of one study."""
    return max(math.sqrt(share * (1 - share) / studies), 1 / studies)


def scenario(
    experiment: Experiment, world: World, looks: Sequence[int], tally: StudyCounts, needed: Needed | None
) -> Scenario:
    """One scenario's counts as shares and sample sizes."""
    stops, studies = tally.ends.sum(axis=0), int(tally.ends.sum())
    counts = [*tally.ends.sum(axis=1).tolist(), tally.misleading]
    shares = {name: count / studies for name, count in zip(SHARES, counts, strict=True)}
    mean_n = float(np.average(looks, weights=stops))
    variance = np.average((np.array(looks) - mean_n) ** 2, weights=stops)
    quantiles = {str(p): looks[int((100 * stops.cumsum()).searchsorted(p * studies))] for p in PERCENTILES}
    errors = {name: error_of(share, studies) for name, share in shares.items()}
    loss = experiment.settings.loss
    effects = {truth.value for truth in world.truths.values()}
    return Scenario(
        **shares,
        label=world.label,
        effect=effects.pop() if len(effects) == 1 else None,
        settled=int(tally.met.sum()) / studies,
        mean_n=mean_n,
        median_n=quantiles["50"],
        quantiles_n=quantiles,
        errors=Errors(**errors, mean_n=math.sqrt(variance / studies)),
        hypotheses=tuple(_of_each(experiment, world, tally)),
        stops=tuple(
            Stop(n=n, h1=h1, h0=h0, inconclusive=neither)
            for n, (h1, h0, neither) in zip(looks, (tally.ends.T / studies).tolist(), strict=True)
            if h1 or h0 or neither
        ),
        needed=needed,
        recruits=Recruits(loss=loss, mean=mean_n / (1 - loss), enough=to_recruit(looks, stops, loss)) if loss else None,
    )


def _of_each(experiment: Experiment, world: World, tally: StudyCounts) -> Iterator[HypothesisChances]:
    for (name, truth), own, taken in zip(world.truths.items(), tally.each, tally.branches, strict=True):
        shares = dict(zip((*SHARES, "untested", "not_computable"), (own / taken.sum()).tolist(), strict=True))
        count = len(experiment.branches[name])
        branches = tuple((taken[:count] / taken.sum()).tolist()) if count > 1 else ()
        yield HypothesisChances(id=name, effect=truth.value, branches=branches, **shares)


def to_recruit(sizes: Sequence[int], studies: Ints, loss: float) -> int:
    """The fewest recruits of whom enough are left in 95% of the studies. So many `studies` end at each size."""

    def is_enough(recruits: int) -> bool:
        needed = np.array(sizes)
        chances = np.where(needed <= recruits, betainc(needed, np.maximum(recruits - needed + 1, 1), 1 - loss), 0)
        return bool(np.average(chances, weights=studies) >= 0.95)

    return bisect_left(range(math.ceil(4 * max(sizes) / (1 - loss))), True, key=is_enough)


def assumptions(experiment: Experiment) -> Iterator[str]:
    """What the simulation takes for granted, in sentences."""
    simulated = experiment.simulated
    for hypothesis in simulated:
        test = hypothesis.test
        effect = "" if test.parameter.null is None else f"The effect is {test.parameter.name}. "
        yield f"{hypothesis.id}: {effect}{test.describe_simulation(experiment.population(hypothesis))}"
        yield from (f"{hypothesis.id}: {sentence}" for sentence in _of_sample_and_branches(experiment, hypothesis))
    for fact, source in experiment.facts().items():
        if source:
            yield f"The condition {fact} is asked of the data that are simulated for {source}."
        else:
            taken = "hold" if experiment.is_assumed_true(fact) else "fail"
            yield f"The condition {fact} is about columns that are not simulated, and is taken to {taken}."
    yield "Sample sizes are those after exclusions. The plan's steps are not simulated."
    if any(hypothesis.requires for hypothesis in simulated):
        yield "The checks that hypotheses require are taken to pass."
    if len(simulated) > 1:
        yield from _of_several(experiment)


def _of_sample_and_branches(experiment: Experiment, hypothesis: Hypothesis) -> Iterator[str]:
    if hypothesis.test.pools:
        yield f"The sample is shared equally by {experiment.labs:,} labs, each simulated as {hypothesis.test.pools} is."
    if any(step.removes for step in hypothesis.steps):
        yield (
            "It is simulated on the whole sample. If its own steps keep only a subgroup, its real chance of evidence is"
            " lower: simulate it alone, at the size of that subgroup."
        )
    if hypothesis.per_split:
        yield "It is simulated for one lab alone, so its sample sizes are those of one lab."
    registered, *others = experiment.branches[hypothesis.id]
    for number, branch in enumerate(others, start=1):
        data = "the same data" if branch.generator is registered.generator else "data of its own, with the same effect"
        yield f"Branch {number} is chosen anew at each look, and analyses {data}."


def _of_several(experiment: Experiment) -> Iterator[str]:
    by_stream: dict[int, list[str]] = {}
    for hypothesis in experiment.simulated:
        by_stream.setdefault(experiment.stream(hypothesis), []).append(hypothesis.id)
    for names in by_stream.values():
        if len(names) > 1:
            yield f"{' and '.join(names)} make the same test, so under the same effect they share their data."
    if len(by_stream) > 1:
        yield (
            "Different tests are given samples of one size, but independent data. Where their outcomes are correlated, "
            "the chance that they all reach a threshold will differ."
        )
    if len(experiment.monitored) > 1:
        yield (
            "A study counts for H1, or for H0, only if every monitored hypothesis does, and as misleading if any one "
            "is misled."
        )
