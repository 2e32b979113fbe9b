"""The evidence in every universe of the registered alternatives, and which choice matters most."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from prereg.analysis.examination import Examination
from prereg.analysis.fit import Fit
from prereg.analysis.sample import about
from prereg.analysis.sensitivity.universes import Reduction, reductions
from prereg.analysis.sensitivity_results import Choice, Multiverse, Universe
from prereg.errors import InputError, NumericalError
from prereg.evidence import weigh_each
from prereg.evidence.statistic import Statistic
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.table import Floats

NEGLIGIBLE = 1e-6


def multiverses(examination: Examination) -> dict[str, Multiverse]:
    """The multiverse of each tested hypothesis whose steps have alternatives."""
    plan = examination.plan
    choices = {each.id: dict(_choices(plan, each)) for each in plan.hypotheses if each.aim == "test"}
    found = {}
    for name, each in reductions(examination, [plan.hypothesis(name) for name in choices if choices[name]]).items():
        with about(plan.hypothesis(name)):
            found[name] = _multiverse(examination.fits[name], choices[name], each)
    return found


def _choices(plan: Plan, hypothesis: Hypothesis) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The name and the options of each step that has alternatives."""
    steps = (*plan.steps, *plan.hypothesis(hypothesis.test.pools or hypothesis.id).steps)
    ids = [step.id for step in steps]
    for place, step in enumerate(steps, start=1):
        if step.alternatives:
            name = step.id if step.id and ids.count(step.id) == 1 else f"step {place} ({step.do})"
            yield name, tuple(label for label, _ in step.variants())


def _multiverse(fit: Fit, options: dict[str, tuple[str, ...]], each: Sequence[Reduction]) -> Multiverse:
    hypothesis, shape = fit.hypothesis, [len(labels) for labels in options.values()]
    weighed = _weighed(hypothesis, [reduction.statistic for reduction in each if reduction.statistic])
    universes = []
    for picks, reduction in zip(product(*map(range, shape)), each, strict=True):
        found = next(weighed) if reduction.statistic else reduction.note
        log, note = (found, None) if isinstance(found, float) else (None, found)
        evidence = None if log is None else hypothesis.thresholds.judge(log)
        universes.append(Universe(options=picks, n=reduction.n, log_bf10=log, evidence=evidence, note=note))
    logs = np.array([universe.log_bf10 for universe in universes], dtype=float).reshape(shape)
    known = logs[~np.isnan(logs)]
    choices = [_choice(name, labels, np.moveaxis(logs, axis, 0)) for axis, (name, labels) in enumerate(options.items())]
    largest = max(choice.swing or 0 for choice in choices)
    mattering = [choice.step for choice in choices if (choice.swing or 0) > max(largest - NEGLIGIBLE, NEGLIGIBLE)]
    return Multiverse(
        count=len(universes),
        min_log_bf10=float(known.min()) if len(known) else None,
        max_log_bf10=float(known.max()) if len(known) else None,
        median_log_bf10=_median(logs),
        agree=sum(universe.evidence == fit.weight.evidence for universe in universes) / len(universes),
        not_computable=logs.size - len(known),
        matters_most=mattering[0] if mattering else None,
        choices=tuple(choices),
        universes=tuple(universes),
    )


def _weighed(hypothesis: Hypothesis, statistics: Sequence[Statistic]) -> Iterator[float | str]:
    """Each log Bayes factor, or why there is none. All are weighed at once, unless one of them fails."""
    try:
        logs = weigh_each(statistics, hypothesis.h1.build(), hypothesis.null_prior, hypothesis.side).log_bf10
        yield from logs.tolist()
    except (InputError, NumericalError) as error:
        if len(statistics) == 1:
            yield error.problems[0].cause
        else:
            yield from _weighed(hypothesis, statistics[: len(statistics) // 2])
            yield from _weighed(hypothesis, statistics[len(statistics) // 2 :])


def _choice(name: str, labels: tuple[str, ...], logs: Floats) -> Choice:
    """`logs` has this choice on its first axis."""
    finite = np.where(np.isfinite(logs), logs, np.nan).reshape(len(labels), -1)
    comparable = finite[:, (~np.isnan(finite)).sum(axis=0) > 1]
    ranges = np.nanmax(comparable, axis=0) - np.nanmin(comparable, axis=0)
    swing = float(ranges.mean()) if len(ranges) else None
    return Choice(step=name, options=labels, median_log_bf10=tuple(map(_median, logs)), swing=swing)


def _median(logs: Floats) -> float | None:
    known = np.sort(np.ravel(logs)[~np.isnan(np.ravel(logs))]).tolist()
    if not known:
        return None
    lower, upper = known[(len(known) - 1) // 2], known[len(known) // 2]
    return 0.0 if lower == -upper else float(lower + upper) / 2
