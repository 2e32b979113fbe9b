"""How many trials stand behind a test of summaries: its columns are traced back through the steps."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from prereg.analysis.examination import Examination
from prereg.expressions import parse
from prereg.expressions.evaluate.evaluation import Evaluator
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.functions import CALLABLE
from prereg.expressions.tree import Call, Node, Reference, children, walk
from prereg.plan.hypothesis import Hypothesis
from prereg.steps import Step, apply_step
from prereg.steps.computing import DeriveStep, ScoreStep, SummarizeStep
from prereg.steps.joining import JoinStep
from prereg.steps.reshaping import ToLongStep, ToWideStep
from prereg.table import Ints, Mask, Table

Needed = list[tuple[str, Ints]]
"""Columns of a table, each with those of its rows that reach the test."""


class Trials:
    """Counts the trials of each test in one study."""

    def __init__(self, examination: Examination) -> None:
        self.examination = examination
        self._common: list[Table] = []

    def of(self, hypothesis: Hypothesis) -> int:
        """0 if no step summarizes, or if a later one does not say what its columns are made of."""
        common = self.examination.plan.steps
        steps, test = (*common, *hypothesis.steps), hypothesis.test
        first = next((place for place, step in enumerate(steps) if step.summarizes), None)
        if first is None or test.pools or any(step.runs_script for step in steps[first:]):
            return 0
        tables = self._common.copy() or [self.examination.analysed]
        for place in range(len(tables) - 1, len(steps)):
            # Numbered afresh, a row that comes out of a step tells which row it came from.
            before = replace(tables[-1], row=np.arange(len(tables[-1]))) if place >= first else tables[-1]
            tables.append(apply_step(steps[place], before, self.examination.context))
        self._common = tables[: len(common) + 1]
        tested = np.flatnonzero(test.selects(tables[-1]))
        measures = (use.column for use in test.uses() if not (use.levels or tables[-1][use.column].is_labelled))
        needed: Needed = [(name, tested) for name in measures]
        for place in reversed(range(first, len(steps))):
            step, before, after = steps[place], tables[place], tables[place + 1]
            traced = [_sources(step, before, after, name, rows) for name, rows in needed]
            if None in traced:
                return 0
            needed = _merged([source for sources in traced for source in sources or ()])
        return len(np.unique(np.concatenate([rows for _, rows in needed]))) if needed else 0


def _merged(needed: Needed) -> Needed:
    merged: dict[str, Ints] = {}
    for name, rows in needed:
        merged[name] = np.union1d(merged[name], rows) if name in merged else rows
    return list(merged.items())


def _sources(step: Step, before: Table, after: Table, name: str, rows: Ints) -> Needed | None:
    """What these rows of a column were made from; `None` if that is not known."""
    origins = after.row[rows]
    match step:
        case DeriveStep() if name in step.columns:
            return [(column, origins) for column in _columns(parse(step.columns[name]))]
        case ScoreStep() if name == step.name:
            return [(item, origins) for item in step.items]
        case ToLongStep() if name in step.columns:
            return [(old, origins[rows % step.copies == copy]) for copy, old in enumerate(step.columns[name])]
        case ToWideStep():
            return list(_spread(step, before, name, _in_groups(before, step.by, origins)))
        case SummarizeStep():
            return list(_summarized(step, before, name, _in_groups(before, step.by, origins)))
        case JoinStep() if name not in before.columns:
            return []
    if step.summarizes:
        return [(name, np.flatnonzero(_in_groups(before, getattr(step, "by", ()), origins)))]
    return [(name, origins)] if name in before.columns else None


def _columns(node: Node) -> list[str]:
    return [part.column for part in walk(node) if isinstance(part, Reference)]


def _in_groups(table: Table, by: tuple[str, ...], first_rows: Ints) -> Mask:
    group = Groups.of(table, by, per_participant=True).index
    return np.isin(group, group[first_rows])


def _spread(step: ToWideStep, table: Table, name: str, chosen: Mask) -> Iterator[tuple[str, Ints]]:
    for old, cell in product(step.columns, product(*(table[factor].levels for factor in step.factors))):
        if name == "_".join((old, *cell)):
            at_levels = [table[factor].holds(level) for factor, level in zip(step.factors, cell, strict=True)]
            yield old, np.flatnonzero(np.logical_and.reduce([chosen, *at_levels]))


def _summarized(step: SummarizeStep, table: Table, name: str, chosen: Mask) -> Iterator[tuple[str, Ints]]:
    evaluator = Evaluator(table, step.by, per_participant=True)
    for call in _outermost_summaries(parse(step.columns[name])) if name in step.columns else ():
        columns = [column for argument in call.arguments for column in _columns(argument)]
        used = chosen & evaluator.on_rows(call.where.text).truths if call.where else chosen
        if call.arguments and isinstance(call.arguments[0], Reference):
            used = used & ~np.isnan(table[columns[0]].values)
        yield from ((column, np.flatnonzero(used)) for column in columns or [""])


def _outermost_summaries(node: Node) -> Iterator[Call]:
    """`first` only carries a participant's own value along, such as their age."""
    if not isinstance(node, Call) or CALLABLE[node.name].family == "row":
        for child in children(node):
            yield from _outermost_summaries(child)
    elif node.name != "first":
        yield node
