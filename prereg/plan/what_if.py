"""A plan with a few values changed, for a reviewer's "what if". Nothing is written anywhere."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from prereg.errors import InputError, suggest
from prereg.plan.corrected import write_corrected
from prereg.plan.model import Plan
from prereg.plan.text.canonical import canonical_data
from prereg.plan.text.located_errors import ParsedFile, checked_plan
from prereg.plan.text.yaml_tree import Node, parse
from prereg.words import mentioned

CHANGEABLE = ("steps", "hypotheses", "evidence", "corrections")
_DERIVED_FROM = {"h1": ("robustness", "rough_maximum"), "direction": ("robustness", "rough_maximum")}


def what_if(plan: Plan, changes: Mapping[str, object]) -> Plan:
    """Each key is a path as in `diff`, such as hypotheses.H1.h1.scale or steps.trim.cutoff.

    A value is YAML text, such as "{family: normal, mean: 0, sd: 1}", or plain data. The result is checked as any plan
    is, except against its lab's standard.
    """
    data = canonical_data(plan)
    for key in ("extends", "without", "standard"):
        data.pop(key, None)
    for hypothesis in data["hypotheses"]:
        if hypothesis.get("evidence") == data.get("evidence"):
            hypothesis.pop("evidence", None)
    root = Node.of(data, line=0)
    for path, value in changes.items():
        try:
            _set(root, path, _as_node(value))
        except InputError as error:
            raise error.at(place=mentioned(path)) from None
    source = ParsedFile("", root, Plan)

    def with_corrected_defaults(changed: Plan) -> Plan:
        return Plan.model_validate(source.data) if write_corrected(source.data, changed, plan) else changed

    changed = checked_plan(source, with_corrected_defaults)
    if _scripts(changed) - _scripts(plan):
        raise InputError.of("A what-if can't add or change a script.", "Change a prior, a cutoff or a threshold.")
    return changed


def _scripts(plan: Plan) -> set[str]:
    return {step.model_dump_json(exclude={"alternatives"}) for step in plan.all_variants() if step.runs_script}


def _as_node(value: object) -> Node:
    if not isinstance(value, str):
        return Node.of(value, line=0)
    node, problems = parse(value, "")
    if problems:
        raise InputError(*problems)
    return _on_no_line(node)


def _on_no_line(node: Node) -> Node:
    """So that a fault is placed by its path."""
    value: Any = [_on_no_line(each) for each in node.entries] or {k: _on_no_line(v) for k, v in node.keys.items()}
    return Node(value or copy(node.value), 0, node.bare)


def _set(node: Node, path: str, value: Node) -> None:
    """Changes the tree in place."""
    if path.partition(".")[0] not in CHANGEABLE:
        raise InputError.of(
            "A what-if changes steps, hypotheses, thresholds or corrections.", suggest(path, CHANGEABLE)
        )
    trail: list[str] = []
    while True:
        numbered = {str(number): entry for number, entry in enumerate(node.entries, start=1)}
        inside = node.keys or numbered | {entry.text_of("id"): entry for entry in node.entries if entry.text_of("id")}
        # An id may hold dots, as in H1.2.
        name = max((name for name in inside if f"{path}.".startswith(f"{name}.")), key=len, default=path)
        if trail[:1] == ["hypotheses"] and len(trail) == 2:
            for derived in _DERIVED_FROM.get(name, ()):
                node.keys.pop(derived, None)
        if name == path and isinstance(node.value, dict) and "." not in path:
            node.value[name] = value
            return
        if name not in inside:
            raise InputError.of(f"The plan has no {mentioned(path)} here.", suggest(path.partition(".")[0], inside))
        if name == path and isinstance(node.value, list):
            node.value[next(at for at, entry in enumerate(node.value) if entry is inside[name])] = value
            return
        node, path, trail = inside[name], path[len(name) + 1 :], [*trail, name]
