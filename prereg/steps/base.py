"""What every step has: a name, a reason, its alternatives, and answers to the questions that later layers ask."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, WithJsonSchema, model_validator
from pydantic_core import InitErrorDetails

from prereg.errors import suggest
from prereg.expressions import ComparedConstant, Expression, compared_constants, looks_beyond_its_row
from prereg.expressions.inspection import reads_spelling
from prereg.keys.base import Fault, KeyPath, Label, Model, Name, Prose
from prereg.keys.shape import Shape
from prereg.steps.context import Context, Tally
from prereg.table import Table
from prereg.words import listed

MOST_ALTERNATIVES = 100
MOST_COLUMNS = 2000

Scope = Literal["row", "participant", "sample"]
Checked = tuple[Shape, list[Fault]]
Spans = Mapping[str, float | None]


class LabelTaken(NamedTuple):
    """A new column `name` that is `first(column)` of each participant's rows, or of their groups of `by`."""

    name: str
    column: str
    by: tuple[str, ...]
    where: str | None
    is_binding: bool
    """Whether a label that varies is an error. In a plan that was locked before that was checked, it is a note."""
    table: str | None = None
    """The further table that the column is in, if any."""


def _as_list(value: object) -> object:
    """People write `by: condition` for a list of one."""
    return [value] if isinstance(value, str) else value


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"{repeated[0]} is listed twice. List it once.")
    return names


def _as_alternative(value: object) -> object:
    if value != "skip" and not (isinstance(value, dict) and value and all(isinstance(key, str) for key in value)):
        raise ValueError("This is not an alternative. Write skip, or the keys to change, as in {cutoff: 3}.")
    return value


Names = Annotated[
    tuple[Name, ...], Field(max_length=MOST_COLUMNS), BeforeValidator(_as_list), AfterValidator(_distinct)
]
SomeNames = Annotated[
    tuple[Name, ...], Field(min_length=1, max_length=MOST_COLUMNS), BeforeValidator(_as_list), AfterValidator(_distinct)
]
Definitions = Annotated[dict[Name, Expression], Field(min_length=1, max_length=MOST_COLUMNS)]
Alternative = Annotated[
    Literal["skip"] | dict[str, Any],
    BeforeValidator(_as_alternative),
    WithJsonSchema({"anyOf": [{"const": "skip"}, {"type": "object", "minProperties": 1}]}),
]


def refusal(path: KeyPath, message: str) -> ValidationError:
    """For a model validator to raise, so that the message points at one key and not at the whole step."""
    details = InitErrorDetails(type="value_error", loc=path, input=None, ctx={"error": ValueError(message)})
    return ValidationError.from_exception_data("step", [details])


def within(by: Sequence[str]) -> str:
    """Grouping columns, as the end of a sentence says them."""
    return f"within each {'combination of ' * (len(by) > 1)}{listed(by)}" if by else "over the whole table"


def shown(value: object) -> str:
    """A value as a plan would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return format(value, ".15g") if isinstance(value, float) else str(value)


class BaseStep(Model):
    do: str
    id: Label | None = None
    """A short name for this step in reports."""
    reason: Prose | None = None
    """Why the step is taken."""
    alternatives: Annotated[tuple[Alternative, ...], Field(max_length=MOST_ALTERNATIVES)] = ()
    """Other reasonable choices, for the multiverse: each is `skip`, or changes to this step's keys."""

    _FIXED_KEYS: ClassVar[tuple[str, ...]] = ("do", "id", "alternatives")

    adds_rows: ClassVar[bool] = False
    """Whether it can lengthen the table."""
    summarizes: ClassVar[bool] = False
    """Whether it reduces each participant's rows to summaries."""
    gathers_rows: ClassVar[bool] = False
    """Whether it puts several rows of a participant side by side."""
    lists_values: ClassVar[bool] = False
    """Whether its `literals` are all the values that their columns are expected to hold."""
    runs_script: ClassVar[bool] = False
    """Whether it runs the researcher's own code, which needs consent."""
    removes_whole_participants: ClassVar[bool] = False
    """Whether all that it does is to keep or drop each participant, by their own rows."""

    @abstractmethod
    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        """The table's shape after this step, and the faults of the registered choice."""

    @abstractmethod
    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        """The table after this step, which must have passed `check`. What it did is counted in `tally`, if given."""

    @abstractmethod
    def describe(self) -> str:
        """A sentence for a manuscript, without the reason and the alternatives."""

    @abstractmethod
    def scope(self, participant: str | None) -> Scope:
        """The narrowest unit that the step can be run on, piece by piece, with the same result."""

    @property
    def removes(self) -> bool:
        """Whether it can leave rows out."""
        return False

    @property
    def is_exclusion(self) -> bool:
        """Whether a registration form lists it under inclusion and exclusion, and not under transformations."""
        return self.removes

    def why_removed(self) -> str:
        """What a flow of participants says of those whom this step left out."""
        return self.reason or self.describe()

    def kept_when(self) -> tuple[str, bool] | None:
        """A filter's condition, and whether rows stay where it is true (or else where it is not)."""
        return None

    def expects_trials(self, participant: str | None) -> bool:
        """Whether it makes sense only if a participant has several rows."""
        return False

    def varies_within(self, participant: str | None) -> tuple[str, ...]:
        """The columns that it takes to vary among a participant's rows."""
        return ()

    def labels_taken(self, participant: str | None) -> list[LabelTaken]:
        """Where it takes a participant's first value to hold for all their rows."""
        return []

    def stacks(self) -> Mapping[str, Sequence[str]]:
        """Each column that it makes by stacking others, and those others."""
        return {}

    def spans(self, before: Spans) -> Spans:
        """For each column that it makes, the distance from the lowest to the highest possible value, if known."""
        return {}

    def cautions(self, participant: str | None, compared: Collection[tuple[str, str]]) -> Iterator[Fault]:
        """Its warnings. `compared` has the outcome and the group column of each test that compares groups."""
        choices = [variant and variant.model_dump(exclude={"alternatives", "reason"}) for _, variant in self.variants()]
        for position, choice in enumerate(choices[1:]):
            if choice in choices[: position + 1]:
                cause = "This alternative repeats a choice, which would count twice in the multiverse."
                yield Fault(("alternatives", position), cause, "Remove it.")

    def expressions(self) -> list[str]:
        """The text of every expression in the registered choice."""
        return []

    def literals(self) -> list[ComparedConstant]:
        """The comparisons of columns with constants that the registered choice makes."""
        return [found for text in self.expressions() for found in compared_constants(text)]

    def expected_labels(self) -> list[tuple[str, str]]:
        """Each column of its table with a label that some row ought to have, so that its absence is worth a note."""
        tested = ((name, label) for name, test, label in self.literals() if test in ("==", "!="))
        return [(name, label) for name, label in dict.fromkeys(tested) if isinstance(label, str)]

    def reads_spelling_of(self, column: str) -> bool:
        """Whether renaming this column's values, apart from those in `literals`, could change the result."""
        return any(reads_spelling(text, column) for text in self.expressions())

    def variants(self) -> list[tuple[str, Self | None]]:
        """The registered choice and then each alternative, with a label. `None` stands for skipping the step."""
        changed = sorted({key for change in self.alternatives if change != "skip" for key in change} - {"reason"})
        registered = self.model_dump(include=set(changed), exclude_none=True)
        variants: list[tuple[str, Self | None]] = [(_label(registered) or "as registered", self)]
        for change in self.alternatives:
            variants.append(("skip", None) if change == "skip" else (_label(change), self._changed(change)))
        return variants

    def _settle(self) -> None:
        """Checks the keys against each other and writes out dependent defaults."""

    def _inherited(self, change: Mapping[str, Any]) -> dict[str, Any]:
        """The keys that an alternative starts from."""
        return self.model_dump(exclude={"alternatives"}, exclude_none=True)

    def _changed(self, change: Mapping[str, Any]) -> Self:
        return self.model_validate({**self._inherited(change), **change})

    @model_validator(mode="after")
    def _validate(self) -> Self:
        self._settle()
        self.__dict__["alternatives"] = tuple(
            change if change == "skip" else self._tidied(change, ("alternatives", position))
            for position, change in enumerate(self.alternatives)
        )
        return self

    def _tidied(self, change: dict[str, Any], path: KeyPath) -> dict[str, Any]:
        """An alternative with its values as validation leaves them, so that their spelling can't alter the hash."""
        keys = [key for key in type(self).model_fields if key not in self._FIXED_KEYS]
        for key, value in change.items():
            if key not in keys:
                raise refusal((*path, key), f"An alternative to this step can't change {key}. {suggest(key, keys)}")
            if value is None:
                raise refusal((*path, key), f"This alternative gives {key} no value. Give one.")
        try:
            variant = self._changed(change)
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][:1] if first["loc"] and first["loc"][0] in change else ()
            moved = InitErrorDetails(
                type=first["type"], loc=(*path, *place), input=first["input"], ctx=first.get("ctx", {})
            )
            raise ValidationError.from_exception_data("step", [moved]) from None
        return variant.model_dump(mode="json", include=set(change), exclude_none=True)


def scope_of(expressions: Sequence[str], by: Sequence[str], participant: str | None) -> Scope:
    """The scope of a step that evaluates these expressions within the groups of `by`."""
    if not any(map(looks_beyond_its_row, expressions)):
        return "row"
    return "participant" if participant in by else "sample"


def _label(keys: Mapping[str, Any]) -> str:
    said = sorted(set(keys) - {"reason"}) or keys
    return ", ".join(f"{key}: {shown(keys[key])}" for key in said)
