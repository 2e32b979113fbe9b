"""The docstring under a model's field is its description in the published schemas.

Pydantic can read these itself, but does so on import, which would cost every command a fifth of a second.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema


class Described(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        """A model's schema, with a description for each field."""
        generated = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            if not field.exclude and (text := description(schema["cls"], name)):
                generated["properties"][field.alias or name]["description"] = text
        return generated


def description(model: type, field: str) -> str:
    """The docstring under a field, which may be inherited."""
    ours = (base for base in model.__mro__ if base.__module__.startswith("prereg."))
    return next(filter(None, (_docstrings(base.__module__).get((base.__name__, field)) for base in ours)), "")


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By the names of the class and the field."""
    found = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        for pair in pairwise(node.body) if isinstance(node, ast.ClassDef) else ():
            match node, *pair:
                case ast.ClassDef(name=owner), ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                    found[owner, field] = inspect.cleandoc(text)
    return found
