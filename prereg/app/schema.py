"""The plan's JSON Schema, as the forms ask about it."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from prereg.descriptions import Described
from prereg.plan.model import Plan

Schema = dict[str, Any]
Shape = Literal["value", "list", "named", "keys", "kinds"]
"""One value; a list; entries that the author names; a model's keys; or one of several models, picked by a tag."""


@cache
def plan_schema() -> Schema:
    """Of the plan as a whole."""
    return Plan.model_json_schema(schema_generator=Described)


def shapes_of(schema: Schema) -> dict[Shape, Schema]:
    """The shapes that a value may take. All single values count as one, with their `types` and `enum` together."""
    shapes: dict[Shape, Schema] = {}
    for form in _forms(schema):
        if "discriminator" in form:
            shapes["kinds"] = form
        elif "properties" in form:
            shapes.setdefault("keys", form)
        elif form.get("type") in ("array", "object"):
            shape: Shape = "list" if form["type"] == "array" else "named"
            either = {"items": {"anyOf": [entry_of(shapes[shape]), entry_of(form)]}} if shape in shapes else {}
            shapes[shape] = form | either
        elif form.get("type") != "null":
            merged = shapes.setdefault("value", form | {"types": set(), "enum": []})
            if "const" in form or "enum" in form:
                merged["enum"] += form.get("enum") or [form["const"]]
            else:
                types = form.get("type", ["string", "number", "boolean"])
                merged["types"] |= {types} if isinstance(types, str) else set(types)
                merged["is_expression"] = isinstance(form.get("type"), list)
    return shapes


def _forms(schema: Schema) -> list[Schema]:
    if "$ref" in schema:
        return _forms(plan_schema()["$defs"][schema["$ref"].rpartition("/")[2]])
    if "discriminator" not in schema and (members := schema.get("anyOf") or schema.get("oneOf")):
        return [form for member in members for form in _forms(member)]
    return [schema]


def fitting_shape(value: Any, shapes: dict[Shape, Schema]) -> Shape | None:
    """The one in which a value is written. One value may stand for a list of one."""
    fitting: list[Shape] = ["kinds", "keys", "named"] if isinstance(value, dict) else ["list"]
    if not isinstance(value, dict | list):
        fitting = list(shapes) if value is None else ["value", "list"]
    return next((shape for shape in fitting if shape in shapes), None)


def entry_of(schema: Schema) -> Schema:
    """The schema of each entry of a list, or of each named one."""
    entry: object = (
        schema.get("items") or schema.get("additionalProperties") or next(iter(schema.get("prefixItems", ())), {})
    )
    return entry if isinstance(entry, dict) else {}


@dataclass(frozen=True)
class Kinds:
    """The models to choose from, such as the tests, and the key that picks one."""

    tag: str
    models: dict[str, Schema]

    @classmethod
    def of(cls, schema: Schema) -> "Kinds":
        """In the order in which the plan lists them."""
        mapping = schema["discriminator"]["mapping"]
        order = [member.get("$ref") for member in schema["oneOf"]]
        words = sorted(mapping, key=lambda word: order.index(mapping[word]))
        return cls(
            schema["discriminator"]["propertyName"], {word: _forms({"$ref": mapping[word]})[0] for word in words}
        )
