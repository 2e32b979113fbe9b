"""Made-up data on which a plan runs: a guess, changed one choice at a time while that gets the plan further."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from prereg.analysis.sample import running_count, select
from prereg.data.simulate.guess import Guess
from prereg.data.simulate.recipe import MOST_CELLS, Recipe, simulate_dataset
from prereg.errors import InputError, PreregError
from prereg.expressions.evaluate import holds_for_participants
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.steps import Context, Step, apply_step
from prereg.table import Dataset, Table

_MOST_TRIES, _MOST_CELLS_TRIED = 600, MOST_CELLS
_ENOUGH_KEPT = 0.7
USUAL_CELLS = 300_000


@dataclass(frozen=True)
class Rehearsal:
    progress: float
    """Grows with each step that runs, the share that it keeps, and each test that can be computed."""
    is_good: bool
    counted: int
    """The sample size as the stopping rule counts it; 0 where that is not known."""


def simulate_for(plan: Plan, seed: int = 0, participants: int | None = None) -> Dataset:
    """By default there are enough participants for the last look, where that does not make the data very large."""
    if seed < 0 or (participants is not None and participants < 1):
        raise InputError.of("The seed must be 0 or more, and the participants at least 1.", "Give other numbers.")
    recipe = refine(plan, Guess(plan))
    cells_each = recipe.rows_each * len(plan.data.columns)
    if participants is None:
        participants = recipe.participants
        if plan.stopping.sizes and (counted := rehearse(plan, recipe).counted):
            needed = plan.stopping.sizes[-1] * recipe.participants / counted
            spare = 1 if counted % recipe.participants == 0 or recipe.participants % counted == 0 else 1.2
            participants = min(math.ceil(needed * spare), max(USUAL_CELLS // cells_each, participants))
    return simulate_dataset(plan, recipe, participants=participants, seed=seed)


def refine(plan: Plan, guess: Guess) -> Recipe:
    """The first recipe on which the whole plan runs, or else the one that gets it furthest."""
    recipe = guess.recipe()
    best, tries, cells = rehearse(plan, recipe), 0, 0
    changes = [None, *sorted(recipe.draws, key=lambda key: not _is_mentioned(key[1], guess))]
    improved = True
    while improved:
        improved = False
        for change in changes:
            others = _wholesale(recipe, guess) if change is None else _by_column(recipe, guess, change)
            for other in others:
                cells += other.participants * other.rows_each * len(other.draws)
                if best.is_good or (tries := tries + 1) > _MOST_TRIES or cells > _MOST_CELLS_TRIED:
                    return recipe
                if (tried := rehearse(plan, other)).progress > best.progress + 0.05:
                    recipe, best, improved = other, tried, True
    return recipe


def _is_mentioned(name: str, guess: Guess) -> bool:
    return any(name in text for step in guess.steps for text in step.expressions())


def _by_column(recipe: Recipe, guess: Guess, key: tuple[str, str]) -> list[Recipe]:
    draw = recipe.draws[key]
    return [recipe.with_draw(key, other) for other in guess.variations(key, draw) if other != draw]


def _wholesale(recipe: Recipe, guess: Guess) -> Iterator[Recipe]:
    yield from (replace(recipe, least_rows=rows) for rows in guess.rows())
    for name, share in recipe.coverage.items():
        yield replace(recipe, coverage={**recipe.coverage, name: 1.0 if share < 1 else 0.1})
    loose = {key: replace(draw, place="free") for key, draw in recipe.draws.items() if draw.place == "within"}
    yield from (replace(recipe, draws={**recipe.draws, **loose}, least_rows=rows) for rows in guess.rows() if loose)
    yield from (replace(recipe, participants=count) for count in (1, 300))


def rehearse(plan: Plan, recipe: Recipe) -> Rehearsal:
    """Runs the plan's steps and tests on the data that a recipe gives, and scores how far they get."""
    dataset = simulate_dataset(plan, recipe, participants=recipe.participants, seed=0)
    context, table = Context(dataset.tables), dataset.main
    marks = [1.0]
    if plan.data.complete_when:
        marks = [0.0]
        with suppress(PreregError):
            marks = [float(holds_for_participants(plan.data.complete_when, table).mean())]
    common = _run(plan.steps, table, context, marks)
    counts = []
    for hypothesis in plan.hypotheses:
        if common and not hypothesis.test.pools and (own := _run(hypothesis.steps, common, context, marks)):
            count = _tested(hypothesis, own, plan.stopping.count, marks)
            counts += [count] if hypothesis in plan.monitored else []
    return Rehearsal(sum(marks), min(marks) >= _ENOUGH_KEPT, min(counts, default=0))


def _run(steps: Sequence[Step], table: Table, context: Context, marks: list[float]) -> Table | None:
    """Adds a mark from 0 to 1 for each step. A script ends the rehearsal, since it may not be run unasked."""
    for step in steps:
        if step.runs_script:
            return None
        try:
            after = apply_step(step, table, context)
        except PreregError:
            marks.append(0)
            return None
        rows_kept = min(3 * len(after) / len(table), 1) if step.kept_when() else 1
        marks.append(after.people / table.people * rows_kept)
        if not len(table := after):
            return None
    return table


def _tested(hypothesis: Hypothesis, prepared: Table, count: str, marks: list[float]) -> int:
    """Adds marks for the share of participants that the test takes, and for whether it can be computed. Gives its n."""
    try:
        table = select(hypothesis, prepared)
    except PreregError:
        marks += [1, 0, 0]
        return 0
    is_computable = False
    with suppress(PreregError):
        is_computable = hypothesis.test.reduce(table) is not None
    marks += [min(2 * table.people / prepared.people, 1), float(len(table) > 0), 2.0 * is_computable]
    return int(running_count(hypothesis, table, count)[-1])
