"""Reads a standard, and writes what a plan inherits from it into the plan's own tree."""

import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import ValidationError

from prereg.errors import InputError, Problem, suggest
from prereg.plan.checks.compliance import changed_required_steps
from prereg.plan.standard import Standard
from prereg.plan.text.canonical import canonical_data, standard_hash
from prereg.plan.text.located_errors import ParsedFile
from prereg.plan.text.validation_errors import mistakes
from prereg.plan.text.yaml_tree import Node, parse, read_text
from prereg.words import mentioned

LONGEST_CHAIN = 10


def load_standard(path: str | Path) -> Standard:
    """The standard in this file, with whatever it extends written in."""
    return _load(Path(path), ())


def standard_named(extends: Node, folder: Path | None, file: str, chain: tuple[Path, ...] = ()) -> Standard:
    """The standard that an `extends` in this file names."""
    name = extends.value.strip() if isinstance(extends.value, str) else ""
    if ":" in name or "\\" in name or PureWindowsPath(name).anchor or not name.endswith((".yaml", ".yml", ".json")):
        cause, mend = "extends needs a relative path to a YAML or JSON file.", "Write it like ../lab-standard.yaml."
    elif folder is None:
        cause, mend = f"The standard {name} can't be found from a text.", "Load the plan from its file."
    elif not os.path.isfile(folder / name):  # noqa: PTH113 - Path.is_file raises where a name is too long.
        cause, mend = f"There is no standard at {mentioned(name)}.", "The path starts from this file's folder."
    elif (folder / name).resolve() in chain or len(chain) > LONGEST_CHAIN:
        cause, mend = f"The standards extend each other in a circle, or over {LONGEST_CHAIN} deep.", "Remove extends."
    else:
        return _load(folder / name, chain)
    raise InputError.of(cause, mend, file=file, place=f"line {extends.line}")


def _load(path: Path, chain: tuple[Path, ...]) -> Standard:
    file = str(path)
    root, problems = parse(read_text(path), file)
    parent = None
    if extends := root.keys.get("extends"):
        parent = standard_named(extends, path.parent, file, (*chain, path.resolve()))
        root = _on_top_of(parent, Heir(root, parent, file, problems))
    source = ParsedFile(file, root, Standard, problems)
    try:
        if parent:
            own = Standard.model_validate(source.data).requirements
            source.data["requirements"] = own.added_to(parent.requirements)
        standard = Standard.model_validate(source.data)
    except ValidationError as error:
        source.refuse(mistakes(error, source.data, Standard))
        raise
    source.refuse(changed_required_steps(standard.steps, parent) if parent else ())
    return standard


def _on_top_of(parent: Standard, heir: "Heir") -> Node:
    keys = {key: node for key, node in heir.shared().items() if key not in ("extends", "without")}
    own = keys.get("priors", Node({}, heir.line))
    if isinstance(own.value, dict):
        keys["priors"] = replace(own, value=Node.of(heir.data["priors"], heir.line).keys | own.value)
    if "decide" in heir.data:
        keys.setdefault("decide", Node.of(heir.data["decide"], heir.line))
    ancestor = {"name": parent.name, "version": parent.version, "hash": standard_hash(parent)}
    keys["builds_on"] = Node.of([ancestor, *heir.data["builds_on"]], heir.line)
    return replace(heir.root, value=keys)


class Heir:
    """A plan or a standard that extends a standard. What it inherits is placed at the line of `extends` or `use`."""

    def __init__(self, root: Node, standard: Standard, file: str, problems: list[Problem]) -> None:
        self.root, self.file, self.problems = root, file, problems
        self.line = root.keys["extends"].line
        self.data = canonical_data(standard)
        # Without their defaults, so that a scale that the standard leaves alone does not count as stated.
        self.priors = {
            name: each.model_dump(mode="json", exclude_defaults=True) for name, each in standard.priors.items()
        }
        self.steps: dict[str, Any] = {step["id"]: step for step in self.data["steps"]}

    def plan(self) -> Node:
        """The plan's tree, with the standard and everything inherited from it written in."""
        keys = self.shared() | {"standard": Node.of(self.data, self.line)}
        return replace(self.root, value=keys).with_each("hypotheses", self._hypothesis)

    def shared(self) -> dict[str, Node]:
        """The keys, with the steps and thresholds written in."""
        keys = dict(self.root.keys)
        if "evidence" in self.data:
            keys.setdefault("evidence", Node.of(self.data["evidence"], self.line))
        own = keys.get("steps", Node([], self.line))
        if own.entries or not own.value:
            keys["steps"] = replace(own, value=self._all_steps(own.entries), bare=False)
        return keys

    def _all_steps(self, own: list[Node]) -> list[Node]:
        """A shared step that the file does not place runs straight after the one before it in the standard."""
        steps = [used for step in own if (used := self._used(step, self.steps, "step"))]
        without = self.root.keys.get("without", Node({}, self.line)).keys
        for name, node in without.items():
            if name not in self.steps:
                self._problem(node, f"The standard has no step {mentioned(name)}.", suggest(name, self.steps))
            elif any(step.text_of("id") == name for step in steps):
                self._problem(node, f"The step {name} is both left out and listed under steps.", "Remove one.")
        position = 0
        for name, shared in self.steps.items():
            ids = [step.text_of("id") for step in steps]
            if name in ids:
                position = ids.index(name) + 1
            elif name not in without:
                steps.insert(position, Node.of(shared, self.line))
                position += 1
        return steps

    def _hypothesis(self, hypothesis: Node) -> Node:
        inherits = hypothesis.keys and "decide" in self.data and hypothesis.text_of("aim") != "estimate"
        if inherits and not hypothesis.keys.keys() & {"decide", "evidence"}:
            hypothesis = hypothesis.with_key("decide", Node.of(self.data["decide"], self.line))
        return self._with_priors(hypothesis)

    def _with_priors(self, hypothesis: Node) -> Node:
        for key in hypothesis.keys.keys() & {"h1", "h0"}:
            hypothesis = hypothesis.with_key(key, self._prior(hypothesis.keys[key]))
        return hypothesis.with_each("robustness", self._prior).with_each("instead", self._with_priors)

    def _prior(self, node: Node) -> Node:
        return self._used(node, self.priors, "prior") or node

    def _used(self, node: Node, shared: dict[str, Any], noun: str) -> Node | None:
        """`{use: NAME}` is the standard's part of that name, and any further keys change it."""
        if "use" not in node.keys:
            return node
        if (name := node.text_of("use")) not in shared:
            self._problem(node, f"The standard has no {noun} {mentioned(name)}.", suggest(name, shared))
            return None
        changes = {key: value for key, value in node.keys.items() if key != "use"}
        return replace(node, value=Node.of(shared[name], node.line).keys | changes)

    def _problem(self, node: Node, cause: str, mend: str) -> None:
        self.problems.append(Problem(cause, mend, self.file, f"line {node.line}"))
