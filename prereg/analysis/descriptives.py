"""The demographics, descriptives and reliabilities that a plan registers, on the data of the registered result.

Each takes its columns from the last table, along the steps, that has them all, and only the participants who remain
after every step. So a column that a summary dropped, or the raw scale of one that was transformed, can be described.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from prereg.analysis.examination import Examination
from prereg.analysis.exhibits import Descriptive, descriptive
from prereg.analysis.reliability import Reliability, reliability
from prereg.plan.presentation import Demographics, Means, Scale
from prereg.result import Result
from prereg.steps import Context, Step, apply_step, scores_in
from prereg.table import Column, Floats, Ints, Table, firsts_of, people_in, places_of

MOST_CELLS = 1000
MOST_LEVELS = 50


class Characteristic(Result):
    """One column of the demographics, in one group."""

    column: str
    """As in the plan."""
    group: str | None
    """The level of `by`; null for everyone."""
    n: int
    """The participants in the group."""
    missing: int
    """Those of them with no value."""
    numbers: Descriptive | None = None
    """For a column of numbers."""
    counts: dict[str, int] | None = None
    """For any other: the participants at each level. Null where there are over 50 levels."""
    varying: int = 0
    """The participants whose rows differ in it, and who count by their first value."""


class Cell(Result):
    """One cell of a design. Each participant counts once, by the mean of their rows in it."""

    column: str
    """What was averaged."""
    levels: tuple[str, ...]
    """Its level of each of the design's `factors`."""
    n: int
    """The participants."""
    mean: float
    """Their mean."""
    sd: float | None
    """Their standard deviation."""
    margin: float | None
    """Half the width of the mean's 95% confidence interval."""
    within_margin: float | None
    """The same without the differences between participants (Cousineau and Morey), where they are in several cells."""


class Design(Result):
    """One of the plan's `descriptives` or `figures`."""

    title: str
    """As in the plan."""
    factors: tuple[str, ...]
    """Those of the repeated measures, and then the columns of `by`."""
    cells: tuple[Cell, ...]
    """Each cell that has data; none where there would be over 1,000."""
    has_groups: bool = False
    """Whether some two cells have no participant in common."""


class Descriptives(Result):
    """What the plan asks to be described, in its order."""

    demographics: tuple[Characteristic, ...] = ()
    """Each column, for everyone and then for each group."""
    excluded: dict[str, int] = Field(default_factory=dict)
    """How many of each of those groups the common steps excluded, if the data files say who is in which."""
    tables: tuple[Design, ...] = ()
    """Of `descriptives`."""
    figures: tuple[Design, ...] = ()
    """Of `figures`."""
    reliability: tuple[Reliability, ...] = ()
    """Of each scale."""


def describe(examination: Examination) -> Descriptives:
    """Everything that the plan asks to be described."""
    plan, context = examination.plan, examination.context
    if not (plan.demographics or plan.descriptives or plan.figures or plan.reliability):
        return Descriptives()
    common = _along(plan.steps, examination.analysed, context)

    def design(means: Means) -> Design:
        own = plan.hypothesis(means.hypothesis).steps if means.hypothesis else ()
        return _design(means, _last_with([*common, *_along(own, common[-1], context)], (*means.columns, *means.by)))

    return Descriptives(
        demographics=_demographics(plan.demographics, common) if plan.demographics else (),
        excluded=_excluded(plan.demographics.by, common) if plan.demographics else {},
        tables=tuple(map(design, plan.descriptives or ())),
        figures=tuple(map(design, plan.figures or ())),
        reliability=tuple(_reliability(scale, plan.steps, common) for scale in plan.reliability or ()),
    )


def _along(steps: Sequence[Step], table: Table, context: Context) -> list[Table]:
    """The table before the steps, and after each."""
    tables = [table]
    for step in steps:
        tables.append(apply_step(step, tables[-1], context))
    return tables


def _last_with(tables: Sequence[Table], names: Sequence[str]) -> Table:
    table = next(each for each in reversed(tables) if all(name in each.columns for name in names)).only(names)
    return table.take(np.isin(table.person, people_in(tables[-1].person)))


def _level(column: Column, value: float) -> str:
    return str(bool(value)).lower() if column.kind == "boolean" else column.shown(value)


def _demographics(asked: Demographics, tables: Sequence[Table]) -> tuple[Characteristic, ...]:
    people = people_in(tables[-1].person)
    groups: dict[str | None, Ints] = {None: np.arange(len(people))}
    if asked.by:
        by, _ = _first_values(_last_with(tables, [asked.by]), asked.by, people)
        values = np.unique(by.values[~np.isnan(by.values)])
        if len(values) <= MOST_LEVELS:
            groups |= {_level(by, value): np.flatnonzero(by.values == value) for value in values}
    found = []
    for name in asked.columns:
        column, varies = _first_values(_last_with(tables, [name]), name, people)
        levels = np.unique(column.values[~np.isnan(column.values)])
        for group, members in groups.items():
            values = column.values[members]
            present = values[~np.isnan(values)]
            is_number = column.kind == "number"
            counted = not is_number and len(levels) <= MOST_LEVELS
            found.append(
                Characteristic(
                    column=name,
                    group=group,
                    n=len(members),
                    missing=len(members) - len(present),
                    numbers=descriptive(name, present) if is_number and len(present) else None,
                    counts={_level(column, each): int((present == each).sum()) for each in levels} if counted else None,
                    varying=int(np.isin(members, varies).sum()),
                )
            )
    return tuple(found)


def _excluded(by: str | None, tables: Sequence[Table]) -> dict[str, int]:
    if by is None or by not in tables[0].columns:
        return {}
    people = people_in(tables[0].person)
    group, is_gone = _first_values(tables[0], by, people)[0], ~np.isin(people, tables[-1].person)
    levels = np.unique(group.values[~np.isnan(group.values)])
    return {_level(group, level): int(is_gone[group.values == level].sum()) for level in levels[: MOST_LEVELS + 1]}


def _first_values(table: Table, name: str, people: Ints) -> tuple[Column, Ints]:
    """Each of the `people`'s first value, and the places of those who also have another."""
    table = table.take(~np.isnan(table[name].values))
    column, place = table[name], np.searchsorted(people, table.person)
    values = np.full(len(people), np.nan)
    places, first_rows = np.unique(place, return_index=True)
    values[places] = column.values[first_rows]
    return Column(column.kind, values, column.levels), place[column.values != values[place]]


def _design(means: Means, table: Table) -> Design:
    repeated = dict(sorted((means.factors or {}).items()))
    factors = (*repeated, *means.by)
    keys = np.column_stack([np.zeros(len(table)), *(table[name].values for name in means.by)])
    table = table.take(known := ~np.isnan(keys).any(axis=1))
    combinations, combination = np.unique(keys[known], axis=0, return_inverse=True)
    if not 0 < len(combinations) * len(means.columns) <= MOST_CELLS:
        return Design(title=means.title, factors=factors, cells=())
    scores = np.hstack([_cell_means(table, name, combination.ravel(), len(combinations)) for name in means.columns])
    named = [
        (name, (*(levels[place] for levels in repeated.values()), *map(_level, (table[by] for by in means.by), row)))
        for place, name in enumerate(means.columns)
        for row in combinations[:, 1:]
    ]
    filled = np.flatnonzero(~np.isnan(scores).all(axis=0))
    named = [named[place] for place in filled]
    cells = []
    for (name, levels), values, own in zip(named, scores[:, filled].T, _normed(scores[:, filled]).T, strict=True):
        found = descriptive(name, values[~np.isnan(values)])
        margins = {"margin": _margin(values), "within_margin": _margin(own)}
        cells.append(Cell(column=name, levels=levels, n=found.n, mean=found.mean, sd=found.sd, **margins))
    present = ~np.isnan(scores[:, filled])
    return Design(title=means.title, factors=factors, cells=tuple(cells), has_groups=not (present.T @ present).all())


def _cell_means(table: Table, name: str, cell: Ints, cells: int) -> Floats:
    """A row for each participant, with their mean in each cell; NaN where they have no value."""
    present = ~np.isnan(table[name].values)
    slots, size = (places_of(table.person) * cells + cell)[present], table.people * cells
    counts = np.bincount(slots, minlength=size)
    totals = np.bincount(slots, table[name].values[present], size)
    return np.asarray(totals / np.where(counts, counts, np.nan)).reshape(-1, cells)


def _normed(scores: Floats) -> Floats:
    """Scores without each participant's own level, with Morey's correction; NaN for those in only one cell."""
    deviations = scores - np.nanmean(scores, axis=0)
    cells = np.count_nonzero(~np.isnan(scores), axis=1, keepdims=True)
    cells = np.where(cells > 1, cells, np.nan)
    own_level = np.nansum(deviations, axis=1, keepdims=True) / cells
    return np.asarray((deviations - own_level) * np.sqrt(cells / (cells - 1)))


def _margin(values: Floats) -> float | None:
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))


def _reliability(scale: Scale, steps: Sequence[Step], tables: Sequence[Table]) -> Reliability:
    items, reverse = scale.items, scale.reverse
    if items is None:
        step = [each for each in scores_in(steps) if each.name == scale.scale][-1]
        items, reverse = step.items, step.reverse
        # A later step may put other values under an item's name.
        tables = [*tables[: steps.index(step) + 1], tables[-1].only(())]
    table = _last_with(tables, items)
    answers = np.column_stack([table[name].values * (-1 if name in reverse else 1) for name in items])
    answered = ~np.isnan(answers).any(axis=1)
    answers, is_first = answers[answered], firsts_of(table.person[answered])
    if (is_first[1:] | (answers[1:] == answers[:-1]).all(axis=1)).all():  # One questionnaire, joined to each row.
        return reliability(scale.scale, answers[is_first])
    # The interval takes the rows to be independent, which a person's repeated answers are not.
    return reliability(scale.scale, answers).model_copy(update={"interval": None})
