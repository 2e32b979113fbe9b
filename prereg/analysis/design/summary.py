"""Counts of studies as chances, and the simulation's assumptions in words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from prereg.analysis.design.experiment import Experiment
from prereg.analysis.design.results import Errors, HypothesisChances, Needed, Scenario, Stop
from prereg.analysis.design.simulator import StudyCounts
from prereg.analysis.design.truths import World

PERCENTILES = (5, 25, 50, 75, 80, 90, 95)
SHARES = ("h1", "h0", "inconclusive", "misleading")


def error_of(share: float, studies: int) -> float:
    """The Monte Carlo standard error of a share: at least that of one study."""
    return max(math.sqrt(share * (1 - share) / studies), 1 / studies)


def scenario(world: World, looks: Sequence[int], tally: StudyCounts, needed: Needed | None) -> Scenario:
    """One scenario's counts as shares and sample sizes."""
    stops, studies = tally.ends.sum(axis=0), int(tally.ends.sum())
    counts = [*tally.ends.sum(axis=1).tolist(), tally.misleading]
    shares = {name: count / studies for name, count in zip(SHARES, counts, strict=True)}
    mean_n = float(np.average(looks, weights=stops))
    variance = np.average((np.array(looks) - mean_n) ** 2, weights=stops)
    quantiles = {str(p): looks[int((100 * stops.cumsum()).searchsorted(p * studies))] for p in PERCENTILES}
    errors = {name: error_of(share, studies) for name, share in shares.items()}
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
        hypotheses=tuple(
            HypothesisChances(id=name, effect=truth.value, **dict(zip(SHARES, each, strict=True)))
            for (name, truth), each in zip(world.truths.items(), (tally.each / studies).tolist(), strict=True)
        ),
        stops=tuple(
            Stop(n=n, h1=h1, h0=h0, inconclusive=neither)
            for n, (h1, h0, neither) in zip(looks, (tally.ends.T / studies).tolist(), strict=True)
            if h1 or h0 or neither
        ),
        needed=needed,
    )


def assumptions(experiment: Experiment) -> Iterator[str]:
    """What the simulation takes for granted, in sentences."""
    simulated = experiment.simulated
    for hypothesis in simulated:
        test = hypothesis.test
        effect = "" if test.parameter.null is None else f"The effect is {test.parameter.name}. "
        yield f"{hypothesis.id}: {effect}{test.describe_simulation(experiment.settings.population(hypothesis.id))}"
    yield "Sample sizes are those after exclusions. The plan's steps are not simulated."
    if any(hypothesis.requires for hypothesis in simulated):
        yield "The checks that hypotheses require are taken to pass."
    if len(simulated) > 1:
        yield from _of_several(experiment)


def _of_several(experiment: Experiment) -> Iterator[str]:
    by_stream: dict[int, list[str]] = {}
    for hypothesis in experiment.simulated:
        by_stream.setdefault(experiment.stream(hypothesis), []).append(hypothesis.id)
    for names in by_stream.values():
        if len(names) > 1:
            yield f"{' and '.join(names)} make the same test, so under the same effect they share their data."
    if len(by_stream) > 1:
        yield (
            "Different tests have the same participants but independent data. Where their outcomes are correlated, "
            "the chance that they all reach a threshold will differ."
        )
    if len(experiment.monitored) > 1:
        yield (
            "A study counts for H1, or for H0, only if every monitored hypothesis does, and as misleading if any one "
            "is misled."
        )
