"""A document read as a model's keys, which can say where any fault in it is."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel

from prereg.errors import InputError, Problem
from prereg.keys.base import Fault, KeyPath, value_at
from prereg.plan.model import Plan
from prereg.plan.text.all_errors import validate
from prereg.plan.text.coercion import Coercion, meaning
from prereg.plan.text.expected_keys import keys_of
from prereg.plan.text.yaml_tree import Node


class ParsedFile(Coercion):
    """The values of a plan's or standard's file, with the line of each and the problems found so far."""

    def __init__(self, file: str, root: Node, model: type[BaseModel], problems: Iterable[Problem] = ()) -> None:
        _require_format(file, root, model)
        super().__init__(root, model)
        self.file = file
        self.problems = list(problems)
        self._has_lines = len(set(self.lines.values())) > 1

    def locate(self, fault: Fault) -> Problem:
        """A key that the file leaves to its default is placed at the part that holds it."""
        path = next(fault.path[:n] for n in range(len(fault.path), -1, -1) if fault.path[:n] in self.lines)
        place = f"line {self.lines[path]}" if self._has_lines and path else readable(fault.path, self.data)
        if path[:1] == ("steps",) and len(path) > 1 and self._has_lines and self._is_inherited(path[:2]):
            name = self.data["steps"][path[1]]["id"]
            mend = f"Declare what the step needs, change it with use: {name}, or leave it out with without."
            return Problem(f"In the standard's step {name}: {fault.cause}", mend, self.file, place, key=fault.path)
        return Problem(fault.cause, fault.mend, self.file, place if path else "", key=fault.path)

    def _is_inherited(self, step: KeyPath) -> bool:
        return (*step, "id") in self.lines and self.lines[step] == self.lines.get(("standard",))

    def refuse(self, faults: Iterable[Fault] = ()) -> None:
        """Raises everything found so far, if there is anything, in the order of the file."""
        # Copies of one shared step have the same faults, at the same line.
        problems = {str(each): each for each in [*self.problems, *map(self.locate, [*self.faults, *faults])]}
        if problems:
            raise InputError(*sorted(problems.values(), key=_line))


def checked_plan(source: ParsedFile, complete: Callable[[Plan], Plan] = lambda plan: plan) -> Plan:
    """The plan that the file holds. Raises `InputError` with everything that is wrong."""
    plan, faults = validate(source.data, source.dropped, complete)
    source.refuse(faults)
    assert plan
    return plan


def readable(path: KeyPath, data: Any) -> str:
    """Like hypotheses.H1.h1.scale: an entry of a list goes by its id, or else by its number from 1."""
    words = []
    for key in path:
        data = value_at(data, (key,))
        words.append(str(value_at(data, ("id",)) or key + 1) if isinstance(key, int) else key)
    return ".".join(word[:60] for word in words)


def _line(problem: Problem) -> int:
    number = problem.place.removeprefix("line ")
    return int(number) if number.isdecimal() else 0


def _require_format(file: str, root: Node, model: type[BaseModel]) -> None:
    """Refuses with one message what would otherwise give dozens."""
    kind = model.__name__.lower()
    if not root.keys.keys() & keys_of(model).keys():
        mend = f"Check that you named the right file. A {kind} starts with format: 1."
        raise InputError.of(f"This does not look like a {kind}.", mend, file=file)
    if isinstance(version := meaning(root.text_of("format")), int) and version > 1:
        cause = f"This {kind} is in format {version}, and this version of prereg reads format 1."
        raise InputError.of(cause, "Upgrade prereg-bayes, or write format: 1.", file=file)
    if model is Plan and {"name", "version"} <= root.keys.keys() and "hypotheses" not in root.keys:
        raise InputError.of("This is a standard, not a plan.", "Name a plan that extends it.", file=file)
