"""What can be made of a plan's text so far. One mistake must not hide what the other parts say."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from prereg.errors import InputError, Problem
from prereg.keys.base import KeyPath, value_at
from prereg.keys.shape import ColumnShape, Shape
from prereg.methods import AnyTest
from prereg.methods.base import StatisticalTest
from prereg.plan.columns import DataSpec
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.plan.standard import Requirements, Standard
from prereg.plan.text.canonical import plan_hash
from prereg.plan.text.coercion import Coercion
from prereg.plan.text.edit import read_values
from prereg.plan.text.inherit import Heir, standard_named
from prereg.plan.text.load import load_plan_text
from prereg.plan.text.shared_steps import with_shared_steps
from prereg.plan.text.yaml_tree import Node, parse
from prereg.steps import Step


class Draft:
    """Paths are those of the text as written, in which the steps of a standard have no place."""

    def __init__(self, text: str, path: Path, locked: Plan | None = None, standard: Standard | None = None) -> None:
        self.text, self.path, self.locked = text, path, locked
        self._load = partial(load_plan_text, text, name="", folder=path.parent, locked=locked, standard=standard)
        self._known_shapes: dict[int | None, tuple[dict[KeyPath, Shape], Shape]] = {}
        self.plan: Plan | None = None
        self.problems: tuple[Problem, ...] = ()
        try:
            self.plan = self._load().plan
        except InputError as error:
            self.problems = tuple(replace(problem, key=self.as_written(problem.key)) for problem in error.problems)

    def without_requirements(self) -> "Draft":
        """For previews, which should not have to wait for all that a standard requires, such as prose."""
        if self.plan or not self.standard:
            return self
        return Draft(
            self.text, self.path, self.locked, self.standard.model_copy(update={"requirements": Requirements()})
        )

    @cached_property
    def as_amended(self) -> Plan | None:
        """What an amendment would put in force, if that is anything new. An unchanged text takes corrected defaults."""
        if self.plan is None or self.locked is None:
            return None
        with suppress(InputError):
            plan = self.plan if plan_hash(self.plan) != plan_hash(self.locked) else self._load(adopt=True).plan
            return plan if plan_hash(plan) != plan_hash(self.locked) else None
        return None

    @cached_property
    def values(self) -> dict[str, Any] | None:
        """What is written; `None` if the text can't be read as keys at all."""
        with suppress(InputError):
            values = read_values(self.text)
            return values if isinstance(values, dict) else None
        return None

    @cached_property
    def standard(self) -> Standard | None:
        """The standard that it extends, if that can be read."""
        if extends := self._root.keys.get("extends"):
            if self.locked and self.locked.extends == self._root.text_of("extends"):
                return self.locked.standard
            with suppress(InputError):
                return standard_named(extends, self.path.parent, self.path.name)
        return None

    @cached_property
    def _root(self) -> Node:
        return Node({}, 1) if self.values is None else parse(self.text, "")[0]

    @cached_property
    def _inherited(self) -> Node:
        root = Heir(self._root, self.standard, "", []).plan() if self.standard else self._root
        return with_shared_steps(root, "", [])

    @cached_property
    def _keys(self) -> dict[str, Any]:
        return Coercion(self._inherited, Plan).data

    def as_written(self, key: KeyPath) -> KeyPath:
        """A path in the checked plan, as a path in the text. An inherited step is placed at its list."""
        if key[:1] == ("hypotheses",) and len(key) > 1 and int(key[1]) < len(self._origins):
            key = ("hypotheses", self._origins[int(key[1])], *key[2:])
        return self._step_as_written(key)

    @cached_property
    def _origins(self) -> list[int]:
        """The place in the text of each hypothesis, where some stand for several, as for each term of an ANOVA."""
        plan: Plan | None = self._part((), Plan)
        hypotheses = enumerate(plan.hypotheses if plan else ())
        return [place for place, each in hypotheses for _ in range(len(each.test.separately()) or 1)]

    def _step_as_written(self, key: KeyPath) -> KeyPath:
        depth = 2 if key[:1] == ("steps",) else 4 if key[:3:2] == ("hypotheses", "steps") else 0
        if not 0 < depth <= len(key) or self._inherited is self._root:
            return key
        step = _node_at(self._inherited, key[:depth])
        shared = _node_at(self._root, ("shared_steps",)).keys
        for holder in (key[: depth - 1], *(("shared_steps", name) for name in shared)):
            for place, own in enumerate(_node_at(self._root, holder).entries):
                if own is step or (depth == 2 and "use" in own.keys and own.line == step.line):
                    return (*holder, place, *key[depth:])
        return key[: depth - 1]

    @cached_property
    def data(self) -> DataSpec | None:
        """The `data` block, if it is valid by itself. So too for the parts below."""
        spec: DataSpec | None = self._part(("data",), DataSpec)
        return spec

    def hypothesis(self, number: int) -> Hypothesis | None:
        """The hypothesis at this place, from 0."""
        if self.plan and self._origins.count(number) == 1:
            return self.plan.hypotheses[self._origins.index(number)]
        hypothesis: Hypothesis | None = self._part(("hypotheses", number), Hypothesis)
        return hypothesis

    def test(self, number: int) -> StatisticalTest | None:
        """Its test."""
        test: StatisticalTest | None = self._part(("hypotheses", number, "test"), AnyTest)
        return test

    def steps(self, hypothesis: int | None = None) -> list[tuple[KeyPath, Step | None]]:
        """The common steps, inherited ones too, and then those of a hypothesis; each with its path."""
        found: list[tuple[KeyPath, Step | None]] = []
        for holder in [("steps",)] if hypothesis is None else [("steps",), ("hypotheses", hypothesis, "steps")]:
            written = value_at(self._keys, holder)
            paths = [(*holder, place) for place in range(len(written) if isinstance(written, list) else 0)]
            found += [(self._step_as_written(path), self._part(path, Step)) for path in paths]
        return found

    def columns_at(self, path: KeyPath) -> Mapping[str, ColumnShape]:
        """The columns that the key at this path can name."""
        if self.data is None:
            names = value_at(self.values, ("data", "columns"))
            return dict.fromkeys(names if isinstance(names, dict) else (), ColumnShape("text"))
        declared = self.data.shape().columns
        if path[0] not in ("steps", "hypotheses"):
            return declared if path[0] in ("data", "split_by") else {**declared, **self._shapes(None)[1].columns}
        before, after = self._shapes(int(path[1]) if path[0] == "hypotheses" and len(path) > 1 else None)
        return before.get(path[:2] if path[0] == "steps" else path[:4], after).columns

    def _shapes(self, hypothesis: int | None) -> tuple[dict[KeyPath, Shape], Shape]:
        """The table before each step, and after the last."""
        assert self.data
        if hypothesis not in self._known_shapes:
            shape, before = self.data.shape(), {}
            tables = self.data.further_shapes()
            for path, step in self.steps(hypothesis):
                before[path] = shape
                shape = step.check(shape, tables)[0] if step else shape
            self._known_shapes[hypothesis] = before, shape
        return self._known_shapes[hypothesis]

    def _part(self, path: KeyPath, kind: Any) -> Any:
        try:
            return _adapter(kind).validate_python(value_at(self._keys, path))
        except ValidationError:
            return None


def _node_at(node: Node, path: KeyPath) -> Node:
    for key in path:
        inside: Mapping[Any, Node] = node.keys or dict(enumerate(node.entries))
        node = inside.get(key, Node("", 0))
    return node


def draft_of(text: str, path: Path, locked: Plan | None) -> Draft:
    """The last draft again if it is the same, unless it depends on other files, which may have changed."""
    last = _last.get(path)
    if last is None or last.text != text or last.locked is not locked or re.search(r"extends|\bscript\b", text):
        last = _last[path] = Draft(text, path, locked)
    return last


_last: dict[Path, Draft] = {}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
