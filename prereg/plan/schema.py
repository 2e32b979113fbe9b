"""The published JSON Schemas, generated from the models.

They admit a plan as people write it as well as its canonical form, in the draft that every editor understands.
"""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from prereg.descriptions import Described
from prereg.errors import InputError, Problem
from prereg.plan.model import Plan
from prereg.plan.standard import Standard
from prereg.plan.text.located_errors import readable

Schema = dict[str, Any]

_UNIONS = {"family": "Prior", "do": "Step", "type": "Test", "design": "Stopping", "by": "Decide"}
_TAGS = {
    "family": "The family of the prior.",
    "do": "What the step does.",
    "type": "The kind of test.",
    "design": "The kind of stopping rule.",
    "by": "What decides.",
}
_USE = {"description": "The name of a standard's step or prior, or of shared steps.", "type": ["string", "number"]}


def plan_schema(generator: type[GenerateJsonSchema] = Described) -> Schema:
    """The JSON Schema of a plan."""
    return _schema(Plan, generator)


def standard_schema() -> Schema:
    """The JSON Schema of a lab's standard."""
    schema, plan = _schema(Standard), _schema(Plan)["properties"]
    schema["properties"]["extends"] = plan["extends"] | {"description": "The path of a standard to build on."}
    schema["properties"]["without"] = plan["without"] | {"description": "Its steps to leave out, each with a reason."}
    return schema


def validate_against_schema(canonical: bytes) -> None:
    """A second opinion on a canonical plan, from a validator that shares no code with the models."""
    try:
        data = json.loads(canonical)
    except (ValueError, RecursionError):
        raise InputError.of("The plan is not JSON.", "Use the file that prereg wrote.") from None
    problems = [
        Problem(
            f"The plan breaks its schema: {error.message[:200]}.",
            "Use the file that prereg wrote.",
            place=readable(tuple(error.absolute_path), data),
        )
        for error in _validator().iter_errors(data)
    ]
    if problems:
        raise InputError(*problems)


@cache
def _validator() -> Any:
    from jsonschema import Draft7Validator

    return Draft7Validator(plan_schema(GenerateJsonSchema))  # Descriptions take time to read, and validate nothing.


def _schema(model: type[BaseModel], generator: type[GenerateJsonSchema] = Described) -> Schema:
    generated = model.model_json_schema(ref_template="#/definitions/{model}", schema_generator=generator)
    unions: Schema = {}
    definitions = {name: _as_written(each, unions) for name, each in generated.pop("$defs").items()}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"prereg {model.__name__.lower()}, format 1"}
    return head | _as_written(generated, unions) | {"definitions": dict(sorted((definitions | unions).items()))}


def _as_written(generated: Schema, unions: Schema) -> Schema:
    """Loosens a generated schema as the loader is loose. Unions are added to `unions`, and referred to."""
    schema = {key: value for key, value in generated.items() if key != "title" and value is not None}
    if "description" in schema:
        schema["description"] = " ".join(schema["description"].split())
    forms = [form for form in schema.pop("anyOf", ()) if form != {"type": "null"}]
    if len(forms) == 1:
        return _as_written(forms[0] | schema, unions)
    if forms:
        schema["anyOf"] = [_as_written(form, unions) for form in forms]
    if discriminator := schema.pop("discriminator", None):
        tag = discriminator["propertyName"]
        unions[_UNIONS[tag]] = _union(tag, discriminator["mapping"])
        del schema["oneOf"]
        return schema | {"$ref": f"#/definitions/{_UNIONS[tag]}"}
    if "properties" in schema:
        schema["properties"] = {key: _as_written(each, unions) for key, each in schema["properties"].items()}
    if "prefixItems" in schema:
        schema["items"] = schema.pop("prefixItems")[0]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _as_written(schema[key], unions)
    return _with_shorthands(schema)


def _with_shorthands(schema: Schema) -> Schema:
    """A number may stand for its text, and one value for a list of one."""
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const", "pattern"}:
        return schema | {"type": ["string", "number", "boolean"]}
    if schema.get("type") == "array" and "type" in schema.get("items", {}) and schema.get("minItems", 0) < 2:
        notes = {key: schema.pop(key) for key in ("description", "default") if key in schema}
        return notes | {"anyOf": [schema, schema["items"]]}
    return schema


def _union(tag: str, members: dict[str, str]) -> Schema:
    """With if and then, an editor offers the keys of the chosen member alone, and reports only its errors."""
    chosen = [
        {"if": {"properties": {tag: {"const": word}}, "required": [tag]}, "then": {"$ref": member}}
        for word, member in members.items()
    ]
    properties: Schema = {tag: {"description": _TAGS[tag], "enum": list(members)}}
    own = {"required": [tag], "allOf": chosen}
    if tag in ("family", "do"):
        return {"type": "object", "properties": properties | {"use": _USE}, "if": {"required": ["use"]}, "else": own}
    return {"type": "object", "properties": properties, **own}
