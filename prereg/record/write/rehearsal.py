"""Trying a plan on simulated data, so that nobody freezes one that can't run.

Made-up data can be unlucky, or unlike the real ones. So a plan is refused only if it fails on several sets of them and
for each participant taken alone. Any lesser trouble is a note.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prereg.analysis import examine
from prereg.analysis.made_up_data import simulate_for
from prereg.errors import InputError, NotComputableError, NumericalError, PreregError, Problem
from prereg.plan.model import Plan
from prereg.record.derive.scripts import NoOutputError, Scripts
from prereg.record.format.record import scripts_of
from prereg.table import Column, Dataset, Table

_SEEDS = 3
_MOST_PARTICIPANTS = 100
_TRIED_ALONE = 20
_ADVICE = "That may be the fault of the made-up data. Try pilot data in a dry run before you register it."


def rehearse(plan: Plan, scripts: Scripts) -> list[str]:
    """Runs a plan on simulated data. Returns notes for the author, or raises if the plan can't run."""
    large = max(plan.stopping.sizes, default=0) > _MOST_PARTICIPANTS
    failures, doubts = [], []
    for seed in range(_SEEDS):
        dataset = simulate_for(plan, seed, _MOST_PARTICIPANTS if large else None)
        try:
            results = examine(plan, dataset, scripts).analysis.hypotheses
        except NoOutputError:
            return ["Its scripts were not rehearsed. Try them in a dry run that allows scripts."]
        except (InputError, NumericalError) as error:
            doubts.append(str(error.problems[0]))
            failures += [error] if _is_the_plans_fault(plan, dataset, error) else []
            continue
        if not (failed := [result for result in results if result.status == "not_computable"]):
            return []
        doubts.append(f"hypothesis {failed[0].id}: {failed[0].note}")
    if len(failures) == _SEEDS:
        mend = "Mend it or, if real data could not do this, declare the columns' min, max or levels."
        raise InputError(Problem("The plan can't run on simulated data.", mend), *failures[0].problems)
    return [f"On simulated data the plan gave no result ({doubts[0].rstrip('.')}). {_ADVICE}"]


def _is_the_plans_fault(plan: Plan, dataset: Dataset, error: PreregError) -> bool:
    if isinstance(error, NotComputableError | NumericalError):
        return False
    return bool(scripts_of(plan)) or (not _computes_with_free_text(plan) and all(_failures_alone(plan, dataset)))


def _computes_with_free_text(plan: Plan) -> bool:
    """Made-up text says nothing of what real text will hold, such as how often a response is the right answer."""
    columns = [pair for table in (plan.data, *plan.data.tables.values()) for pair in table.columns.items()]
    free = {name for name, column in columns if column.kind in ("text", "category") and not column.levels}
    texts = [text for _, step in plan.all_steps() for text in step.expressions()]
    return any(name in text for name in free - {plan.data.participant} for text in texts)


def _failures_alone(plan: Plan, dataset: Dataset) -> Iterator[bool]:
    failed = False
    for alone in _small_samples(plan, dataset.main):
        try:
            results = examine(plan, replace(dataset, main=alone)).analysis.hypotheses
        except (NotComputableError, NumericalError):
            yield False
        except InputError:
            failed = True
        else:
            # Someone whom an earlier step excluded says nothing either way.
            yield not any(result.n for result in results)
    yield failed


def _small_samples(plan: Plan, main: Table) -> Iterator[Table]:
    """Single participants and single rows, also with numbers of any size where the plan sets no bounds."""
    generator = np.random.default_rng(len(main))
    numbers = (name for name, column in plan.data.columns.items() if column.kind == "number" and column.max is None)
    unbounded = sorted(set(numbers) - {plan.data.participant})
    for person in range(min(main.people, _TRIED_ALONE)):
        rows = main.take(main.person == person)
        rows = replace(rows, person=rows.person - person, row=rows.row - rows.row[0])
        scales = 10.0 ** generator.integers(-3, 12, len(unbounded)) * generator.choice([1, 1, -1], len(unbounded))
        scaled = {name: Column("number", rows[name].values * by) for name, by in zip(unbounded, scales, strict=True)}
        for table in (rows, rows.with_columns(scaled)):
            yield from (table, table.take(slice(1)))
