"""What a plan knows of its table at each step, before there are any data."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from prereg.errors import suggest
from prereg.keys.base import Fault, KeyPath
from prereg.table import Kind

NUMERIC: tuple[Kind, ...] = ("number", "boolean")
LABELLED: tuple[Kind, ...] = ("category", "text")


@dataclass(frozen=True)
class ColumnShape:
    kind: Kind
    levels: tuple[str, ...] | None = None
    """`None` where the plan does not list them."""
    parts: tuple[str, ...] = ()
    """For an id such as `Leiden/7`, the columns that it is made of."""


@dataclass(frozen=True)
class Shape:
    columns: Mapping[str, ColumnShape]
    participant: str | None = None
    summarized_by: tuple[str, ...] | None = None
    """The columns that, with the participant, are known to identify a row. `None`: rows may be trials."""

    def with_columns(self, columns: Mapping[str, ColumnShape]) -> "Shape":
        """The shape with these columns added or replaced."""
        return replace(self, columns={**self.columns, **columns})

    def require(
        self, path: KeyPath, name: str, kinds: Collection[Kind] = (), levels: Collection[str] = ()
    ) -> Iterator[Fault]:
        """What is wrong with using this column as one of `kinds` (default: any) that has these `levels`."""
        column = self.columns.get(name)
        if column is None:
            yield Fault(path, f"There is no column {name} at this point of the plan.", suggest(name, self.columns))
        elif kinds and column.kind not in kinds:
            mend = "Name another column."
            if column.kind in LABELLED and "number" in kinds:
                mend = "Turn its labels into numbers with a recode step first, or name another column."
            yield Fault(path, f"{name} is a {column.kind} column, but this needs {' or '.join(kinds)}.", mend)
        elif column.levels is not None:
            for level in levels:
                if level not in column.levels:
                    yield Fault(path, f"{name} has no level {level}.", suggest(level, column.levels))
