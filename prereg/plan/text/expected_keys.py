"""What the models expect at each key, read off their annotations."""

from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo


@dataclass
class Expected:
    """The forms that a value may take. All are empty where anything goes."""

    scalars: set[type] = field(default_factory=set)
    words: list[Any] = field(default_factory=list)
    """The values to choose from."""
    models: list[type[BaseModel]] = field(default_factory=list)
    entry: "Expected | None" = None
    """For a list, its entries."""
    named: "Expected | None" = None
    """For keys that the user names, their values."""
    choices: int = 0
    """How many forms there are besides nothing. With several, pydantic adds the one it tried to an error's path."""

    @property
    def tag(self) -> str | None:
        """The key whose value picks one of several models."""
        if len(self.models) < 2:
            return None
        return next(key for key in keys_of(self.models[0]) if all(_is_tag(model, key) for model in self.models))

    @property
    def by_tag(self) -> dict[str, type[BaseModel]]:
        """The models, by the value of `tag` that picks each."""
        tag = self.tag
        return {word: model for model in self.models if tag for word in expected_at(model, tag).words}

    def model_for(self, value: object) -> type[BaseModel] | None:
        """The model that this value would be read as, if any."""
        if not isinstance(value, dict) or not self.models:
            return None
        return self.by_tag.get(str(value.get(self.tag))) if self.tag else self.models[0]

    def inside(self, value: object, key: str | int) -> "Expected":
        """What is expected at a key or position inside this value."""
        if isinstance(value, list):
            return self.entry or Expected()
        if (model := self.model_for(value)) and key in keys_of(model):
            return expected_at(model, key)
        return self.named or Expected()


@cache
def keys_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """The model's fields, by the names that a plan writes."""
    return {info.alias or name: info for name, info in model.model_fields.items()}


@cache
def expected_at(model: type[BaseModel], key: str) -> Expected:
    """What the model expects at one of its keys."""
    return expect(keys_of(model)[key].annotation)


def expect(annotation: Any) -> Expected:
    """What a type annotation admits."""
    expected = Expected()
    for form in _forms(annotation):
        origin, arguments = get_origin(form), get_args(form)
        expected.choices += form is not NoneType
        if origin is Literal:
            expected.words += arguments
        elif origin in (tuple, list):
            expected.entry = expect(arguments[0])
        elif origin is dict:
            expected.named = expect(arguments[1])
        elif form in (str, int, float, bool, NoneType):
            expected.scalars.add(form)
        elif isinstance(form, type) and issubclass(form, BaseModel):
            expected.models.append(form)
    return expected


def _forms(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _forms(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [form for member in get_args(annotation) for form in _forms(member)]
    return [annotation]


def _is_tag(model: type[BaseModel], key: str) -> bool:
    return key in keys_of(model) and keys_of(model)[key].is_required() and bool(expected_at(model, key).words)
