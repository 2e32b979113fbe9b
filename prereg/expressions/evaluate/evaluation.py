"""The interpreter.

Every part is computed on all rows. An impossible result is an error only on rows that `if_else` and `where=` leave in
use, and which rows those are is worked out only when something impossible turns up.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from prereg.errors import InputError
from prereg.expressions.evaluate.failures import explain, place_of
from prereg.expressions.evaluate.groups import Groups
from prereg.expressions.evaluate.operations import ALWAYS_DEFINED, calculate, compare, conjunction, reach_of
from prereg.expressions.evaluate.summaries import SUMMARIES
from prereg.expressions.evaluate.text import TEXT_FUNCTIONS, of_text
from prereg.expressions.evaluate.values import Reach, Value, anywhere_missing, constant, constant_like, is_zoned, truth
from prereg.expressions.evaluate.windows import KEEP_MISSING, WINDOWS
from prereg.expressions.functions import CALLABLE, SETTINGS
from prereg.expressions.syntax import parse
from prereg.expressions.tree import Call, Comparison, Constant, Membership, Node, Reference
from prereg.table import Column, Ints, Mask, Table

Used = Callable[[], Mask]
"""Gives the rows on which a result matters."""


def quiet_arithmetic() -> np.errstate:
    """An empty group is 0 / 0 by design, but an overflow must never pass for a missing value."""

    def refuse(kind: str, flag: int) -> None:
        raise InputError.of("The values are too large to compute with.", "Rescale them in an earlier step.")

    return np.errstate(all="ignore", over="call", call=refuse)


class Evaluator:
    """Evaluates expressions on one table, with summaries that range over the groups of `by`."""

    def __init__(
        self,
        table: Table,
        by: Sequence[str] = (),
        *,
        per_participant: bool = False,
        place: Callable[[Table, int], str] = place_of,
        no_rows: bool = False,
    ) -> None:
        """With `no_rows`, every summary gives what it would for an empty group."""
        self._no_rows = no_rows
        self.table = table
        self._grouping = partial(Groups.of, table, by, per_participant=per_participant)
        self._place = place

    @cached_property
    def groups(self) -> Groups:
        """The groups that summaries range over."""
        return self._grouping()

    def value(self, text: str) -> Value:
        """One value for the table, for each group or for each row: the fewest that the expression allows."""
        with quiet_arithmetic():
            return self._evaluate(parse(text), lambda: np.ones(len(self.table), bool))

    def on_rows(self, text: str) -> Value:
        """A value for each row."""
        return self._spread(self.value(text))

    def on_groups(self, text: str) -> Column:
        """An expression that is the same on all rows of a group."""
        value = self.value(text)
        if value.reach == Reach.ROW:
            return value.as_column().take(self.groups.first_rows)
        data = value.data if value.reach == Reach.GROUP else value.data.repeat(self.groups.count)
        return value.holding(data, Reach.GROUP).as_column()

    def by_person(self, text: str) -> tuple[Mask, Mask]:
        """For each arrival number: whether a condition is true on any of their rows, and whether missing on any."""
        value = self.value(text)
        value = value if value.reach == Reach.GROUP else self._spread(value)
        people = Groups.by_person(self.table)
        owners = people.take(self.groups.first_rows) if value.reach == Reach.GROUP else people
        return owners.any(value.truths), owners.any(np.isnan(value.data))

    def _spread(self, value: Value) -> Value:
        if value.reach == Reach.ROW:
            return value
        data = self.groups.spread(value.data) if value.reach == Reach.GROUP else value.data.repeat(len(self.table))
        return value.holding(data, Reach.ROW)

    def _aligned(self, values: list[Value]) -> list[Value]:
        if reach_of(values) < Reach.ROW:
            return values
        return [self._spread(value) if value.reach == Reach.GROUP else value for value in values]

    def _evaluate(self, node: Node, used: Used) -> Value:
        if isinstance(node, Reference):
            return Value.of(self.table[node.column])
        if isinstance(node, Constant):
            return constant(node)
        if isinstance(node, Comparison):
            return self._comparison(node, used)
        if isinstance(node, Membership):
            return self._membership(node, used)
        if not isinstance(node, Call):
            raise InputError.of(node.cause, node.mend)
        if CALLABLE[node.name].family != "row":
            return self._over_groups(node, used)
        arguments = self._aligned(self._arguments(node, used))
        if node.name in ALWAYS_DEFINED:
            return ALWAYS_DEFINED[node.name](node, arguments)
        result = of_text(node, arguments) if node.name in TEXT_FUNCTIONS else calculate(node, arguments)
        if result.is_labelled:
            return result
        if np.count_nonzero(finite := np.isfinite(result.data)) == len(finite):
            return result
        missing = anywhere_missing(arguments)
        return self._excusing(node, result, ~finite if missing is None else ~(finite | missing), arguments, used)

    def _arguments(self, node: Call, used: Used) -> list[Value]:
        if node.name != "if_else":
            return [self._evaluate(argument, used) for argument in node.arguments]
        condition = self._evaluate(node.arguments[0], used)
        then = self._evaluate(node.arguments[1], lambda: used() & (self._spread(condition).data == 1))
        otherwise = self._evaluate(node.arguments[2], lambda: used() & (self._spread(condition).data == 0))
        return [condition, then, otherwise]

    def _comparison(self, node: Comparison, used: Used) -> Value:
        values = [self._evaluate(operand, used) for operand in node.operands]
        links = []
        for at, (left, operator, right) in enumerate(node.links()):
            pair = values[at : at + 2]
            if isinstance(left, Constant):
                pair[0] = constant_like(left, pair[1])
            elif isinstance(right, Constant):
                pair[1] = constant_like(right, pair[0])
            links.append(compare(operator, self._aligned(pair), node.text))
        return links[0] if len(links) == 1 else conjunction(self._aligned(links))

    def _membership(self, node: Membership, used: Used) -> Value:
        subject = self._evaluate(node.operand, used)
        members = [constant_like(member, subject) for member in node.members]
        is_zoned([subject, *members], node.text)
        found = np.isin(subject.numbers, [member.numbers[0] for member in members], invert=node.negated)
        return truth(found, subject.missing(), subject.reach)

    def _over_groups(self, node: Call, used: Used) -> Value:
        """A summary or a window."""
        function = CALLABLE[node.name]
        rows, groups, feeding = self._chosen(node.where, lambda: self.groups.spread(self.groups.any(used())))
        inputs, settings = [], []
        for position, argument in enumerate(node.arguments):
            if isinstance(argument, Constant) and function.takes(position) in SETTINGS:
                settings.append(argument.value)
            else:
                inputs.append(self._spread(self._evaluate(argument, feeding)))
        columns = [Value(value.data[rows], Reach.ROW) for value in inputs]
        if node.name not in KEEP_MISSING and (missing := anywhere_missing(columns)) is not None:
            (present,) = (~missing).nonzero()
            rows = present if isinstance(rows, slice) else rows[present]
            groups, columns = groups.take(present), [Value(column.data[present], Reach.ROW) for column in columns]
        compute = (WINDOWS if function.family == "window" else SUMMARIES)[node.name]
        results = compute(groups, *[column.numbers for column in columns], *settings)
        like = inputs[0] if function.gives == "alike" else Value(results, Reach.ALL, function.gives)
        if function.family == "summary":
            return self._excusing(node, like.holding(results, Reach.GROUP), np.isinf(results), (), used)
        data = np.full(len(self.table), np.nan)
        data[rows] = results
        return like.holding(data, Reach.ROW)

    def _chosen(self, where: Node | None, used: Used) -> tuple[Ints | slice, Groups, Used]:
        """The rows that `where=` selects, their groups, and those of them that matter."""
        if self._no_rows:
            return slice(0), self.groups.take(slice(0)), used
        if where is None:
            return slice(None), self.groups, used
        condition = self._evaluate(where, used)
        chosen = self._spread(condition).truths
        (rows,) = chosen.nonzero()
        return rows, self.groups.take(rows), lambda: used() & chosen

    def _excusing(self, node: Call, result: Value, impossible: Mask, arguments: Sequence[Value], used: Used) -> Value:
        """The result with its impossible values made missing, provided that nothing uses them."""
        if not np.count_nonzero(impossible):
            return result
        failed = np.flatnonzero(self._spread(Value(impossible, result.reach)).data & used())
        if len(failed):
            cases = failed if result.reach == Reach.ROW else self.groups.index[failed]
            count = 1 if result.reach == Reach.ALL else len(np.unique(cases))
            cause, mend = explain(node, arguments, int(cases[0]), count)
            raise InputError.of(cause, mend, place=self._place(self.table, int(failed[0])))
        return result.holding(np.where(impossible, np.nan, result.data), result.reach)


def holds_for_participants(expression: str, table: Table) -> Mask:
    """For each row, whether a condition is true on any row of its participant. The rows may be in any order."""
    in_order = table.take(table.person.argsort(kind="stable"))
    holds, _ = Evaluator(in_order, per_participant=True).by_person(expression)
    return holds[table.person]
