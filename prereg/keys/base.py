"""What every part of a plan is built from.

The canonical form is the dump of these models without their `None`s. So a default that depends on other keys is filled
in by a validator, and a key added after format 1 was settled must default to `None`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    StringConstraints,
    ValidationError,
)

KeyPath = tuple[str | int, ...]
LARGEST_NUMBER = 1e15  # Canonical JSON holds no integer from 2^53.
# A log Bayes factor this close to a threshold meets it, so that a tie, which counts can give, does on any machine.
TIE = 1e-9
MOST_FAULTS = 200
# What stands for H1 in H+ and BF+0.
SUBSCRIPTS = {"both": "1", "greater": "+", "less": "−"}
WORDING_KEYS = frozenset(
    {"title", "authors", "background", "design", "recruitment", "measures", "existing_data", "without"}
    | {"claim", "question", "rationale", "interpretation", "theory", "justification", "reason"}
)
"""Keys that hold prose, on which no result depends. Under `stopping`, `design` is not one."""


@dataclass(frozen=True)
class CorrectedDefault:
    """A key whose released default gave wrong answers. The key's own default is `None`, as in plans stored before."""

    key: str
    released: Any
    """What a stored plan that lacks the key means."""
    corrected: Any
    """What a new plan gets written in."""
    reason: str
    """A sentence on what the released default gets wrong."""
    unless: str | None = None
    """Another key of the same model. A plan that states it keeps the released value."""
    for_tests: Callable[[Any], bool] | None = None
    """For a prior's key: the tests that it matters to. Elsewhere it is not written in."""
    was_written: bool = False
    """Whether the release had the key, and wrote its default into stored plans."""


class Model(BaseModel):
    """The docstring under a key is its description in the published schema, which editors show as help."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def corrected_defaults(self) -> Iterator[CorrectedDefault]:
        """Those of its keys whose default has been corrected, where they apply."""
        return iter(())

    def setting(self, key: str) -> Any:
        """The value of a key with a corrected default: the released one where the plan lacks the key."""
        if (value := getattr(self, key)) is not None:
            return value
        return next((default.released for default in self.corrected_defaults() if default.key == key), None)

    def _fill(self, **defaults: Any) -> None:
        """Writes out defaults that depend on other keys. For `model_validator(mode="after")` alone."""
        for key, value in defaults.items():
            if getattr(self, key) is None:
                self.__dict__[key] = value


def _as_label(value: object) -> object:
    """People write `levels: [1, 2]` and mean labels."""
    if isinstance(value, bool):
        return str(value).lower()
    return format(value, ".15g") if isinstance(value, int | float) else value


def _not_vanishing(value: float) -> float:
    if value < 1 / LARGEST_NUMBER:
        raise ValueError(f"{value:g} is too close to 0 to compute with. Give at least {1 / LARGEST_NUMBER:g}.")
    return value


def _in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("This must run from a smaller to a larger value. Write it like [-0.1, 0.1].")
    return ends


def value_at(values: Any, path: KeyPath) -> Any:
    """What nested dicts and lists hold at this path; `None` where there is nothing."""
    for key in path:
        if isinstance(values, dict):
            values = values.get(key)
        else:
            values = values[key] if isinstance(values, list) and isinstance(key, int) and key < len(values) else None
    return values


def missing(path: KeyPath) -> ValidationError:
    """For a validator to raise, where a key is needed only because of other keys."""
    return ValidationError.from_exception_data("plan", [{"type": "missing", "loc": path, "input": None}])


def require_distinct(names: tuple[str, ...], key: str) -> None:
    """For validators: refuses a list that names something twice."""
    if len(set(names)) < len(names):
        raise ValueError(f"{key} names the same thing twice. Name different ones.")


Number = Annotated[float, Strict(), Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
Positive = Annotated[float, Strict(), Field(gt=0, le=LARGEST_NUMBER), AfterValidator(_not_vanishing)]
Bounds = Annotated[tuple[Number, Number], AfterValidator(_in_order)]
Share = Annotated[float, Strict(), Field(gt=0, lt=1)]
Count = Annotated[int, Strict(), Field(ge=1, le=10**9)]
Flag = Annotated[bool, Strict()]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=1000), BeforeValidator(_as_label)]
Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Prose = Annotated[str, StringConstraints(min_length=1, max_length=50_000)]


@dataclass(frozen=True)
class Fault:
    """Something wrong at a key of the plan. The loader turns the path into a file and a line."""

    path: KeyPath
    cause: str
    mend: str = ""

    def under(self, *keys: str | int) -> "Fault":
        """The same fault, with these keys in front of its path."""
        return Fault((*keys, *self.path), self.cause, self.mend)
