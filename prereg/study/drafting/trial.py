"""What a draft's steps do to pilot data, or else to made-up data. No test is run, so no result is seen."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from prereg.analysis.made_up_data import simulate_for
from prereg.data.arrival import is_complete
from prereg.data.read import read_dataset
from prereg.errors import InputError, Problem
from prereg.keys.base import KeyPath
from prereg.plan.columns import DataSpec
from prereg.steps import Context, StepAccount, prepare
from prereg.steps.sequence import scripts_in
from prereg.study.drafting.draft import Draft
from prereg.table import Column, Dataset, Table, moment_of, places_of, starts_of

MADE_UP_PARTICIPANTS = 40
ROWS_SHOWN, COLUMNS_SHOWN = 5, 30


@dataclass(frozen=True)
class Tried:
    """What one step did."""

    path: KeyPath
    account: StepAccount
    removed: tuple[str, ...]
    """Who lost all their rows: by id, or else by their place in the file."""


@dataclass
class Trial:
    """The steps as far as they could be tried."""

    made_up: bool
    participants: int = 0
    rows: int = 0
    steps: list[Tried] = field(default_factory=list)
    first_rows: dict[str, list[str]] = field(default_factory=dict)
    """By column: the start of the table after those steps."""
    stopped: str = ""
    """Why later steps were not tried."""
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()


def try_steps(
    draft: Draft, pilot: Path | None, hypothesis: int | None = None, *, read_only: bool = False
) -> tuple[Trial, Table | None]:
    """Runs the common steps and those of a hypothesis, or with `read_only` none. The table is `None` unless all ran."""
    trial = Trial(made_up=pilot is None)
    try:
        dataset = _dataset(draft, pilot, trial)
        if dataset is None:
            trial.stopped = "This appears once the mistakes that are marked have been mended."
            return trial, None
        table = arrived = dataset.main
        trial.participants, trial.rows = table.people, len(table)
        for path, step in () if read_only else draft.steps(hypothesis):
            if step is None or any(problem.key[: len(path)] == path for problem in draft.problems):
                trial.stopped = "The remaining steps are tried once this one is complete."
            elif scripts_in([step]):
                trial.stopped = "A script is not run while you write, so neither are the steps after it."
            if trial.stopped or step is None:
                break
            table, (account,) = prepare([step], table, Context(dataset.tables))
            trial.steps.append(Tried(path, account, tuple(_name(arrived, person) for person in account.removed)))
    except InputError as error:
        trial.problems = error.problems[:50]
        return trial, None
    declared = [name for name in (draft.data.columns if draft.data else ()) if name in table.columns]
    for name in list(dict.fromkeys([*declared, *table.columns]))[:COLUMNS_SHOWN]:
        trial.first_rows[name] = [_cell(table[name], value) for value in table[name].values[:ROWS_SHOWN].tolist()]
    return trial, None if trial.stopped else table


def _dataset(draft: Draft, pilot: Path | None, trial: Trial) -> Dataset | None:
    if pilot is None:
        return simulate_for(draft.plan, 0, MADE_UP_PARTICIPANTS) if draft.plan else None
    if draft.data is None or any(problem.key[:1] == ("data",) for problem in draft.problems):
        return None
    files = tuple((path, path.stat().st_mtime_ns) for path in sorted(pilot.rglob("*")))
    dataset, trial.notes = _read(draft.data.model_dump_json(exclude_none=True), pilot, files)
    return dataset


@lru_cache(maxsize=1)
def _read(data_block: str, pilot: Path, files: object) -> tuple[Dataset, tuple[str, ...]]:
    """Those who are complete, each with their rows together. `files` is there to tell the cache of a change."""
    spec = DataSpec.model_validate_json(data_block)
    supplied = read_dataset(spec, [pilot])
    table = supplied.dataset.main.take(supplied.dataset.main.person.argsort(kind="stable"))
    complete = is_complete(spec, table)
    table = table.take(complete[table.person])
    table = Table(table.columns, places_of(table.person), np.arange(len(table)), table.participant)
    waiting = () if complete.all() else (f"Not complete, and so left out: {np.count_nonzero(~complete):,}.",)
    return Dataset(table, supplied.dataset.tables), (*supplied.notes, *waiting)


def _name(arrived: Table, person: int) -> str:
    if arrived.participant is None:
        return f"number {person + 1}"
    ids = arrived[arrived.participant]
    return ids.shown(ids.values[starts_of(arrived.person)[person]])


def _cell(column: Column, value: float) -> str:
    if np.isnan(value):
        return ""
    if column.kind == "datetime":
        return f"{moment_of(value):%Y-%m-%d %H:%M}"
    if column.kind == "boolean":
        return "true" if value else "false"
    return column.shown(value if column.is_labelled or abs(value) >= 1000 else float(f"{value:.4g}"))
