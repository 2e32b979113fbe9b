"""A table under every combination of its steps' alternatives.

The combinations form a tree, which is walked depth first: what they share is computed once, and one table for each step
is held at a time. Who is excluded changes nothing that later steps do within another participant, so the tree branches
on that choice only after those steps, when the trials have usually been summarized.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from prereg.errors import InputError
from prereg.steps import Context, Step, apply_step
from prereg.table import Ints, Table, people_in

Options = Sequence[Step | None]
"""What one step may be. `None` skips it."""
Picks = tuple[int, ...]
"""For each step, the position of its option."""


@dataclass(frozen=True, eq=False)
class _Branch:
    table: Table
    kept: Mapping[int, Sequence[Ints]]
    """For each exclusion that is put off, whom each of its options keeps."""


@dataclass(frozen=True, eq=False)
class _Stage:
    place: int | None
    """The step whose choice is made here."""
    moves: Sequence[Callable[[_Branch], _Branch]]


def options_of(steps: Sequence[Step]) -> list[Options]:
    """For each step, itself and its alternatives."""
    return [[variant for _, variant in step.variants()] for step in steps]


def branches(options: Sequence[Options], start: Table, context: Context) -> Iterator[tuple[Picks, Table | InputError]]:
    """Every combination once, in no promised order."""
    stages = list(_stages(options, start.participant, context))
    order = [at for place in range(len(options)) for at, stage in enumerate(stages) if stage.place == place]
    for choice, found in _walk(stages, _Branch(start, {})):
        picks = tuple(choice[at] for at in order)
        if isinstance(found, InputError) and len(stages) > len(options):
            # The step may have failed on a participant whom this combination excludes.
            straight = [
                _Stage(None, [partial(_apply, each[pick], context)]) for each, pick in zip(options, picks, strict=True)
            ]
            _, found = next(_walk(straight, _Branch(start, {})))
        yield picks, found if isinstance(found, InputError) else found.table


def _stages(options: Sequence[Options], participant: str | None, context: Context) -> Iterator[_Stage]:
    put_off: list[_Stage] = []
    for place, each in enumerate(options):
        steps = [step for step in each if step]
        if any(step.scope(participant) == "sample" for step in steps):
            yield from put_off
            put_off = []
        elif len(each) > 1 and steps[0].removes_whole_participants:
            yield _Stage(None, [partial(_note_kept, place, each, context)])
            put_off.append(_Stage(place, [partial(_keep, place, pick) for pick in range(len(each))]))
            continue
        yield _Stage(place, [partial(_apply, step, context) for step in each])
    yield from put_off


def _walk(stages: Sequence[_Stage], start: _Branch) -> Iterator[tuple[Picks, _Branch | InputError]]:
    """A step that fails does so for every combination below it."""
    path: list[_Branch | InputError] = [start]
    previous: Picks = ()
    for choice in product(*(range(len(stage.moves)) for stage in stages)):
        shared = next((at for at, pick in enumerate(previous) if pick != choice[at]), 0)
        del path[shared + 1 :]
        for stage, pick in zip(stages[shared:], choice[shared:], strict=True):
            try:
                path.append(path[-1] if isinstance(path[-1], InputError) else stage.moves[pick](path[-1]))
            except InputError as error:
                path.append(error)
        previous = choice
        yield choice, path[-1]


def _apply(step: Step | None, context: Context, branch: _Branch) -> _Branch:
    return _Branch(apply_step(step, branch.table, context), branch.kept) if step else branch


def _note_kept(place: int, options: Options, context: Context, branch: _Branch) -> _Branch:
    people = [people_in(_apply(step, context, branch).table.person) for step in options]
    return replace(branch, kept={**branch.kept, place: people})


def _keep(place: int, pick: int, branch: _Branch) -> _Branch:
    rows = np.isin(branch.table.person, branch.kept[place][pick], kind="table")
    return branch if rows.all() else _Branch(branch.table.take(rows), branch.kept)
