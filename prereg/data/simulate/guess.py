"""What a plan's steps and tests suggest about the data that it expects."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from prereg.data.simulate.recipe import MAIN, Draw, Key, Recipe, Value
from prereg.expressions import ComparedConstant, compared_constants, parse
from prereg.expressions.inspection import group_calls
from prereg.expressions.tree import Call, Comparison, Constant, Node, Reference, walk
from prereg.plan.columns import ColumnSpec, FileName
from prereg.plan.model import Plan
from prereg.steps import joins_in
from prereg.steps.recoding import as_number

Span = tuple[float, float]
_PARTICIPANTS, _TRIALS, _MOST_CELLS, _MOST_ROWS_EACH = 60, 48, 200, 5000
_CUTS = ("split", "substring", "list_item")
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_USUAL_SPANS: dict[str, Span] = {
    r"(^|_)(rt|latency|ms)($|_)": (300, 1100),
    r"(^|_)age($|_)": (18, 60),
    r"(^|_)(se|standard_error)($|_)": (0.1, 0.4),
    r"(^|_)(d|g|effect|estimate|log_?or)($|_)": (-0.3, 0.7),
    r"(^|_)(p|rate|share|proportion|accuracy)($|_)": (0.05, 0.95),
    "": (1, 10),
}


class Guess:
    """A first recipe, and for each of its choices the others that are worth trying."""

    def __init__(self, plan: Plan) -> None:
        self.plan, spec = plan, plan.data
        self.steps = plan.all_variants()
        tables = {MAIN: spec, **spec.tables}
        self.columns = {
            (table, name): tables[table].columns[name] for table in tables for name in tables[table].columns
        }
        self.uses = [(hypothesis.test, use) for hypothesis in plan.hypotheses for use in hypothesis.test.uses()]
        self.plausible = {
            name: values for one in plan.hypotheses for name, values in one.test.plausible_values().items()
        }
        self.between = {name for one in plan.hypotheses for name in getattr(one.test, "between", ())}
        self.compared = self._by_column(self._comparisons())
        self.wished = self._by_column(self._wishes())
        self.grouping = {name for step in self.steps for key in ("by", "factors") for name in getattr(step, key, ())}

    def _by_column(self, found: Iterator[ComparedConstant]) -> dict[str, list[ComparedConstant]]:
        """What is said of a stacked column holds for each of those that it is made of."""
        stacks = [step.stacks() for step in self.steps]
        sorted_out: dict[str, list[ComparedConstant]] = {}
        for one in found:
            for name in (one.column, *(old for stack in stacks for old in stack.get(one.column, ()))):
                sorted_out.setdefault(name, []).append(one)
        return sorted_out

    def _comparisons(self) -> Iterator[ComparedConstant]:
        yield from (found for step in self.steps for found in step.literals())
        yield from (ComparedConstant(use.column, "==", level) for _, use in self.uses for level in use.levels)
        yield from compared_constants(self.plan.data.complete_when or "True")

    def _wishes(self) -> Iterator[ComparedConstant]:
        """What should mostly hold if rows are to survive."""
        yield from _conditions(parse(self.plan.data.complete_when or "True"), True)
        for step in self.steps:
            if kept := step.kept_when():
                yield from _conditions(parse(kept[0]), kept[1])
            elif not step.expressions() and not step.lists_values:
                yield from step.literals()  # Such as the range of a scale's items.

    # The whole recipe

    def recipe(self) -> Recipe:
        """The recipe to try first."""
        draws = {key: self._draw(key) for key in sorted(self.columns)}
        cells, several = 1, self.rows()[0] > 1 or any(step.gathers_rows for step in self.steps)
        for key, draw in draws.items():
            if draw.place == "within" and (not several or cells * len(draw.values) > _MOST_CELLS):
                draws[key] = replace(draw, place="free")
            cells *= len(draw.values) if draws[key].place == "within" else 1
        joins = joins_in(self.steps)
        lists = {join.table for join in joins if join.matched in self.wished and not self.wished[join.matched][0].value}
        coverage = {name: 0.1 if name in lists else 1.0 for name in self.plan.data.tables}
        splits = len(draws[MAIN, self.plan.split_by].values) if self.plan.split_by else 1
        rows = self.rows()[0]
        if rows == _TRIALS and not self._row_counts():
            rows = max(rows, min(8 * cells, 2 * _MOST_CELLS))
        return Recipe(draws, _PARTICIPANTS * min(max(splits // 2, 1), 10), rows, coverage)

    def rows(self) -> list[int]:
        """How many rows a participant may have, the likeliest first."""
        participant, hypotheses = self.plan.data.participant, self.plan.hypotheses
        if participant is None:
            return [1]
        gathered = any(step.summarizes or step.runs_script for step in self.steps)
        trials = gathered or all(hypothesis.test.takes_trials(participant) for hypothesis in hypotheses)
        counts = [count * times for times in (1, 2, 3, 4, 6) for count in self._row_counts()]
        likely = [*counts, _TRIALS, 1] if trials else [1, *counts, _TRIALS]
        return list(dict.fromkeys(rows for rows in (*likely, 5 * _TRIALS) if rows <= _MOST_ROWS_EACH))

    def _row_counts(self) -> list[int]:
        """The numbers that `complete_when` compares a count with."""
        return [
            math.floor(right.value) + (operator == ">")
            for node in walk(parse(self.plan.data.complete_when or "True"))
            if isinstance(node, Comparison)
            for left, operator, right in node.links()
            if isinstance(left, Call) and left.name == "count" and isinstance(right, Constant)
            if isinstance(right.value, float | int) and right.value >= 1
        ]

    # One column

    def _draw(self, key: Key) -> Draw:
        name, column = key[1], self.columns[key]
        if column.kind == "datetime" or key == (MAIN, self.plan.data.participant):
            return Draw()
        values = self._values(name, column)
        between = self._is_between(name) or (isinstance(column.source, FileName) and not values)
        wishes = self.wished.get(name, [])
        favoured = tuple(value for value in values if all(_holds(value, wish) for wish in wishes))
        favoured = favoured if len(favoured) < len(values) else ()
        crossed = bool(values) and (name in self.grouping or bool(column.levels) or name in self.compared)
        if column.kind == "boolean" and name not in self.grouping:
            crossed = False
        if name in self.plausible:  # An outcome or item that went round with the conditions would mimic them.
            crossed = False
        between |= key[0] == MAIN and self._is_constant(name)
        if isinstance(column.source, FileName) and values and not between:
            return Draw("within", values)
        within = crossed and bool(not favoured or column.levels)
        span = self._spans(name, column)[0]
        return Draw("between" if between else "within" if within else "free", values, favoured, span)

    def _is_constant(self, name: str) -> bool:
        """Whether data in which this varies within a participant would be refused."""
        data = self.plan.data
        labels = {
            label.column for step in self.steps for label in step.labels_taken(data.participant) if not label.table
        }
        is_label = name in labels and data.columns[name].kind in ("category", "text")
        return is_label or name in (self.plan.split_by, *self.between, *data.participant_columns)

    def _is_between(self, name: str) -> bool:
        participant = self.plan.data.participant
        firsts = {
            call.arguments[0].text
            for step in self.steps
            for text in step.expressions()
            for call in group_calls(text)
            if call.name == "first" and call.where is None
        }
        grouped = any(
            use.column == name and (use.path[0] == "group" or not test.takes_trials(participant))
            for test, use in self.uses
            if "number" not in use.kinds
        )
        return grouped or name in firsts or name in (self.plan.split_by, self.plan.data.order)

    def _values(self, name: str, column: ColumnSpec) -> tuple[Value, ...]:
        if column.levels or column.kind == "boolean":
            return column.levels or (0.0, 1.0)
        if plausible := self._plausible(name, column):
            return plausible
        found = [one for one in self.compared.get(name, []) if one.operator not in ("<", "<=", ">", ">=")]
        is_recoded = any(one.column == name for step in self.steps if step.lists_values for one in step.literals())
        if column.kind != "number" and (numerals := self._numerals(name)):
            return numerals
        if column.kind != "number":
            named = sorted({str(one.value) for one in found})
            others = 0 if is_recoded or (len(named) > 1 and name not in self.wished) else 1 if named else 4
            return (*named, *(f"{name}{number + 1}" for number in range(others)))
        low, high = _bounds(column)
        numbers = {number for one in found if low <= (number := as_number(str(one.value))) <= high}
        if not is_recoded and (len(numbers) == 1 or (not numbers and name in self.grouping)):
            near = min(numbers, default=max(low, 1))
            numbers |= {number for number in (near - 1, near, near + 1) if low <= number <= high}
        return tuple(sorted(numbers))

    def _plausible(self, name: str, column: ColumnSpec) -> tuple[Value, ...]:
        """What a model needs of a column that it takes as it is read: counts, say, or enough different items."""
        wanted, (low, high) = self.plausible.get(name, ()), _bounds(column)
        if isinstance(wanted, int):
            if column.kind != "number":
                return () if name in self.compared else tuple(f"{name}{number + 1}" for number in range(wanted))
            wanted = tuple(max(low, 1) + number for number in range(wanted))
        elif column.kind != "number" or min(wanted, default=0) > 100:
            return ()  # Times and the like need only be positive, as the usual spans are.
        return tuple(value for value in wanted if low <= value <= high)

    def _numerals(self, name: str) -> tuple[str, ...]:
        """Text such as 2_2_2, for a column out of which a step takes a number."""
        calls = [node for step in self.steps for text in step.expressions() for node in walk(parse(text))]
        for call in calls:
            if isinstance(call, Call) and call.name == "number" and name in (node.text for node in walk(call)):
                cut = next((node for node in walk(call) if isinstance(node, Call) and node.name in _CUTS), None)
                if cut is None or cut.name == "substring":
                    return tuple(digit * (12 if cut else 1) for digit in "1234")
                mark = cut.arguments[1].text[1:-1] or " " if cut.name == "split" else ","
                return tuple(mark.join(digit * 8) for digit in "1234")
        return ()

    def _spans(self, name: str, column: ColumnSpec) -> list[Span]:
        """The span that the plan's filters leave, then others."""
        low, high = _bounds(column)
        usual = next(span for words, span in _USUAL_SPANS.items() if re.search(words, name.lower()))
        limits = [(one.operator, one.value) for one in self.wished.get(name, []) if isinstance(one.value, float)]
        least = max([low, *(value for operator, value in limits if operator in (">", ">="))])
        most = min([high, *(value for operator, value in limits if operator in ("<", "<="))])
        marks = sorted({one.value for one in self.compared.get(name, []) if isinstance(one.value, float)})
        around = [(marks[0] - abs(marks[0]) / 2 - 0.1, marks[-1] + abs(marks[-1]) / 2 + 0.1)] if marks else []
        wanted = [_closed(least, most, usual)] if least < most else []
        others = [_closed(*pair, usual) for pair in pairwise([-math.inf, *marks, math.inf])]
        spans = [*(wanted + around if limits else around + wanted), *others, *_USUAL_SPANS.values(), (-1, 1)]
        inside = [(max(start, low), min(end, high)) for start, end in spans]
        return list(dict.fromkeys(span for span in inside if span[0] < span[1])) or [(low, high)]

    def variations(self, key: Key, draw: Draw) -> Iterator[Draw]:
        """Other ways to make up one column."""
        column = self.columns[key]
        if column.kind == "datetime" or key == (MAIN, self.plan.data.participant):
            return
        yield from (replace(draw, favoured=favoured) for favoured in ((), *((value,) for value in draw.values[:4])))
        if column.kind == "number":
            yield from (replace(draw, values=(), span=span) for span in self._spans(key[1], column))
        if self.plan.data.participant and key[0] == MAIN and not self._is_constant(key[1]):
            yield from (replace(draw, place="between"), replace(draw, place="free"))
            if 0 < len(draw.values) <= 12:
                yield replace(draw, place="within")


def _bounds(column: ColumnSpec) -> Span:
    return -math.inf if column.min is None else column.min, math.inf if column.max is None else column.max


def _closed(low: float, high: float, usual: Sequence[float]) -> Span:
    """An open end is closed as near to the usual span as the other end allows."""
    if math.isinf(low) and math.isinf(high):
        return usual[0], usual[1]
    if math.isinf(high):
        return (max(low, usual[0]), usual[1]) if low * 20 > usual[0] > 0 and low < usual[1] / 2 else _above(low)
    if math.isinf(low):
        return (high / 5, high) if high > 0 else (2 * high - 1, high)
    return low, high


def _above(low: float) -> Span:
    return low, low + (5 * abs(low) or 10)


def _holds(value: Value, wish: ComparedConstant) -> bool:
    if wish.operator in ("==", "!="):
        return (value == wish.value) == (wish.operator == "==")
    if isinstance(value, str) or isinstance(wish.value, str):
        return True
    return "=" in wish.operator if value == wish.value else (value > wish.value) == (">" in wish.operator)


def _conditions(node: Node, wanted: bool) -> Iterator[ComparedConstant]:
    """Comparisons that make a condition come out as `wanted`."""
    if isinstance(node, Reference):
        yield ComparedConstant(node.column, "==", wanted)
    elif isinstance(node, Call) and node.name in ("not", "and", "or", "any", "all", "first"):
        for argument in node.arguments:
            yield from _conditions(argument, wanted != (node.name == "not"))
    else:
        found = list(compared_constants(node.text))
        listed = len(found) > 1 and not isinstance(node, Comparison)
        for one in found:
            operator = one.operator if wanted else _OPPOSITE.get(one.operator, one.operator)
            if not (listed and operator == "=="):
                yield one._replace(operator=operator)
