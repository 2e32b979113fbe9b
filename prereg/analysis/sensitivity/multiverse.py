"""The evidence in every universe of the registered alternatives, and which choice matters most."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from prereg.analysis.decisions import Decision
from prereg.analysis.examination import Examination
from prereg.analysis.fit import EVIDENCE, Fit, decided_of, number
from prereg.analysis.measures import Measures, measure, strength
from prereg.analysis.sample import about
from prereg.analysis.sensitivity.universes import Grid, Reduction, reductions
from prereg.analysis.sensitivity_results import Choice, Multiverse, Universe
from prereg.errors import InputError, NumericalError
from prereg.methods.series import Series
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.table import Floats, Mask

NEGLIGIBLE = 1e-6


def multiverses(examination: Examination) -> dict[str, Multiverse]:
    """The multiverse of each tested hypothesis whose steps have alternatives. Each universe takes its own branch."""
    plan, fits = examination.plan, examination.fits
    tested = [fit for fit in fits.values() if fit.hypothesis.aim == "test" and not fit.hypothesis.per_split]
    choices = {fit: options for fit in tested if (options := dict(_choices(plan, fit.hypothesis)))}
    if not choices:
        return {}
    grids, facts = reductions(examination, _needed(plan, (fit.hypothesis.id for fit in choices)))
    measured = {key: _Measured(plan.hypothesis(key[0]), key[1], grid) for key, grid in grids.items()}
    found = {}
    for fit, options in choices.items():
        with about(fit.hypothesis):
            decision, each = _decided(examination, fit, measured, facts)
            found[fit.hypothesis.id] = _multiverse(plan.hypothesis(fit.hypothesis.id), fit, options, decision, each)
    return found


def _needed(plan: Plan, names: Iterable[str]) -> list[Hypothesis]:
    """These hypotheses, and all that their decisions rest on."""
    needed, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            family = plan.family_of(name)
            waiting += [*plan.waits_on(plan.hypothesis(name)), *(family.hypotheses if family else ())]
    return [hypothesis for hypothesis in plan.hypotheses if hypothesis.id in needed]


def _choices(plan: Plan, hypothesis: Hypothesis) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The name and the options of each step that has alternatives."""
    source = plan.hypothesis(hypothesis.test.pools) if hypothesis.test.pools else hypothesis
    steps = (*plan.steps, *source.steps)
    ids = [step.id for step in steps]
    for place, step in enumerate(steps, start=1):
        if step.alternatives:
            name = step.id if step.id and ids.count(step.id) == 1 else f"step {place} ({step.do})"
            yield name, tuple(label for label, _ in step.variants())


class _Measured:
    """One branch of a hypothesis in each of its universes."""

    def __init__(self, hypothesis: Hypothesis, branch: int, grid: Grid) -> None:
        self.hypothesis, self.reductions = hypothesis.branches[branch], [each for row in grid for each in row]
        for at, each in enumerate(self.reductions if "singular" in hypothesis.fallbacks(branch) else ()):
            if each.statistic and each.statistic.is_singular:
                self.reductions[at] = replace(each, statistic=None)
        found = self._measure(0, len(self.reductions))
        self.measures = Measures(*found.reshape(len(found), len(grid), -1))

    def _measure(self, start: int, end: int) -> Floats:
        """All are weighed at once, unless one of them fails."""
        statistics = [None if self.hypothesis.per_split else each.statistic for each in self.reductions[start:end]]
        series = Series(np.array([each is not None for each in statistics]), list(filter(None, statistics)))
        try:
            return np.array(measure(self.hypothesis, series))
        except (InputError, NumericalError) as error:
            if end - start > 1:
                return np.hstack([self._measure(start, middle := (start + end) // 2), self._measure(middle, end)])
            self.reductions[start] = replace(self.reductions[start], note=error.problems[0].cause)
            return np.array(Measures.none((1,)))


def _decided(
    examination: Examination,
    fit: Fit,
    measured: Mapping[tuple[str, int], _Measured],
    facts: Sequence[Mapping[str, float]],
) -> tuple[Decision, list[Reduction]]:
    """The decision in each universe of one hypothesis. Other hypotheses and branches keep their registered steps."""
    name = fit.hypothesis.id
    shape = measured[name, fit.branch].measures.p.shape

    def varies(other: str, branch: int) -> bool:
        return other == name and measured[other, branch].hypothesis.steps == fit.hypothesis.steps

    def measures(other: str, branch: int, wanted: Mask) -> Measures:
        found = measured[other, branch].measures
        return found if varies(other, branch) else found.each(lambda values: np.broadcast_to(values[:, :1], shape))

    columns = {text: np.array([[row[text]] for row in facts]) for text in facts[0]}
    decision = examination.fits.decisions.elsewhere(shape, measures, lambda: columns)[name]
    each = []
    for (common, own), branch in np.ndenumerate(decision.branch):
        taken = measured[name, int(branch)]
        each.append(taken.reductions[common * taken.measures.p.shape[1] + own * varies(name, int(branch))])
    return decision, each


def _multiverse(
    hypothesis: Hypothesis, fit: Fit, options: dict[str, tuple[str, ...]], decision: Decision, each: Sequence[Reduction]
) -> Multiverse:
    shape, measures = [len(labels) for labels in options.values()], decision.measures
    cells = zip(product(*map(range, shape)), np.ndindex(decision.sides.shape), strict=True)
    universes = [
        Universe(
            options=picks,
            n=reduction.n,
            log_bf10=number(measures.log_bf10[at]),
            evidence=EVIDENCE[decision.sides[at]] if measures.computed[at] == 1 else None,
            decided=decided,
            branch=int(decision.branch[at]),
            note=reduction.note,
        )
        for (picks, at), reduction, decided in zip(cells, each, decided_of(hypothesis, decision), strict=True)
    ]
    logs, strengths = measures.log_bf10.reshape(shape), strength(fit.hypothesis, measures).reshape(shape)
    known = logs[~np.isnan(logs)]
    choices = [_choice(name, labels, np.moveaxis(logs, axis, 0)) for axis, (name, labels) in enumerate(options.items())]
    swings = {name: _swing(np.moveaxis(strengths, axis, 0)) or 0 for axis, name in enumerate(options)}
    enough = max(max(swings.values()) - NEGLIGIBLE, NEGLIGIBLE)
    return Multiverse(
        count=len(universes),
        min_log_bf10=float(known.min()) if len(known) else None,
        max_log_bf10=float(known.max()) if len(known) else None,
        median_log_bf10=_median(logs),
        agree=sum(universe.evidence == fit.weight.evidence for universe in universes) / len(universes),
        not_computable=sum(universe.evidence is None for universe in universes),
        matters_most=next((name for name, swing in swings.items() if swing > enough), None),
        choices=tuple(choices),
        universes=tuple(universes),
    )


def _choice(name: str, labels: tuple[str, ...], logs: Floats) -> Choice:
    """`logs` has this choice on its first axis."""
    return Choice(step=name, options=labels, median_log_bf10=tuple(map(_median, logs)), swing=_swing(logs))


def _swing(logs: Floats) -> float | None:
    """The mean range along the first axis."""
    finite = np.where(np.isfinite(logs), logs, np.nan).reshape(len(logs), -1)
    comparable = finite[:, (~np.isnan(finite)).sum(axis=0) > 1]
    ranges = np.nanmax(comparable, axis=0) - np.nanmin(comparable, axis=0)
    return float(ranges.mean()) if len(ranges) else None


def _median(logs: Floats) -> float | None:
    known = np.sort(np.ravel(logs)[~np.isnan(np.ravel(logs))]).tolist()
    if not known:
        return None
    lower, upper = known[(len(known) - 1) // 2], known[len(known) // 2]
    return 0.0 if lower == -upper else float(lower + upper) / 2
