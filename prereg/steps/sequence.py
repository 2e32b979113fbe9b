"""A list of steps, checked in every universe that its alternatives make."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from prereg.keys.base import Fault, KeyPath
from prereg.keys.shape import Shape
from prereg.steps.base import BaseStep, Checked
from prereg.steps.computing import DeriveStep, ScoreStep, SummarizeStep
from prereg.steps.filtering import ExcludeParticipantsStep, ExcludeRowsStep, KeepRowsStep
from prereg.steps.joining import JoinStep
from prereg.steps.outliers import OutliersStep
from prereg.steps.recoding import RecodeStep
from prereg.steps.regression import CoefficientsStep, ResidualsStep
from prereg.steps.reshaping import ToLongStep, ToWideStep
from prereg.steps.scripts import ScriptStep

MOST_CASES = 2000
"""For one step: its choices, times the sets of columns that earlier alternatives can hand it."""

Step = Annotated[
    KeepRowsStep
    | ExcludeRowsStep
    | ExcludeParticipantsStep
    | OutliersStep
    | DeriveStep
    | ScoreStep
    | SummarizeStep
    | ResidualsStep
    | CoefficientsStep
    | RecodeStep
    | ToLongStep
    | ToWideStep
    | JoinStep
    | ScriptStep,
    Field(discriminator="do"),
]


def scripts_in(steps: Iterable[BaseStep | None]) -> list[ScriptStep]:
    """The steps that run a script."""
    return [step for step in steps if isinstance(step, ScriptStep)]


def scores_in(steps: Iterable[BaseStep | None]) -> list[ScoreStep]:
    """The steps that score a scale."""
    return [step for step in steps if isinstance(step, ScoreStep)]


def joins_in(steps: Iterable[BaseStep | None]) -> list[JoinStep]:
    """The steps that draw on a further table."""
    return [step for step in steps if isinstance(step, JoinStep)]


class _Reached(NamedTuple):
    """A shape that some universe reaches, and the last alternative on the way to it."""

    shape: Shape
    cause: KeyPath


def check_steps(
    steps: Sequence[Step],
    shape: Shape,
    tables: Mapping[str, Shape],
    then: Callable[[Shape], Iterable[Fault]] = lambda _: (),
) -> Checked:
    """The shape after the registered steps, and the faults of any universe, with paths that start at a step's index.

    `then` gives the faults of whatever uses the prepared table. Only those that an alternative brings on are
    returned, at that alternative.
    """
    faults: list[Fault] = []
    after = shape
    for index, step in enumerate(steps):
        after, found = step.check(after, tables)
        faults += [fault.under(index) for fault in found]
    if faults or not any(step.alternatives for step in steps):
        return after, faults
    starts = [_Reached(shape, ())]
    for index, step in enumerate(steps):
        if len(starts) * (1 + len(step.alternatives)) > MOST_CASES:
            cause = f"The alternatives up to here give this step over {MOST_CASES:,} cases with different columns."
            return after, [*faults, Fault((index,), cause, "Vary how columns are made, not which ones.")]
        starts = _advance(starts, index, step, tables, faults)
    if len(starts) > 1:
        anyway = {fault.path for fault in then(after)}
        for start in starts[1:]:
            brought_on = [fault for fault in then(start.shape) if fault.path not in anyway]
            faults += [_blame(start.cause, "the analysis", fault) for fault in brought_on]
    first_of_each: dict[KeyPath, Fault] = {}
    for fault in faults:
        first_of_each.setdefault(fault.path, fault)
    return after, list(first_of_each.values())


def _advance(
    starts: Sequence[_Reached], index: int, step: Step, tables: Mapping[str, Shape], faults: list[Fault]
) -> list[_Reached]:
    """The distinct shapes after a step, the registered one first. A universe with a fault goes no further."""
    reached: dict[Hashable, _Reached] = {}
    for position, (_, variant) in enumerate(step.variants()):
        own = (index, "alternatives", position - 1) if position else ()
        for start in starts:
            shape, found = variant.check(start.shape, tables) if variant else (start.shape, [])
            if found and not start.cause:
                faults += [Fault(own, fault.cause, fault.mend) for fault in found]
                break
            if found:
                faults.append(_blame(start.cause, f"step {index + 1} ({step.do})", found[0]))
            else:
                key = (frozenset(shape.columns.items()), shape.participant, shape.summarized_by)
                reached.setdefault(key, _Reached(shape, own or start.cause))
    return list(reached.values())


def _blame(alternative: KeyPath, victim: str, fault: Fault) -> Fault:
    cause = f"With this alternative, {victim} can't run. {fault.cause}"
    return Fault(alternative, cause, "Change the alternative so that it leaves what is needed, or remove it.")
