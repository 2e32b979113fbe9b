"""The typed table that every layer passes on.

It is plain arrays rather than a data frame because a study is prepared thousands of times over: once for each look,
each universe and each participant left out. Tables and their arrays are never changed in place.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Rows = Ints | Mask | slice
Kind = Literal["number", "boolean", "category", "text", "datetime"]


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """Values as floats, NaN where missing.

    A boolean is 0 or 1, a category or text is a position in `levels`, and a datetime is seconds since 1970: in UTC if
    `zoned`, else by an unknown wall clock.
    """

    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()
    zoned: bool = False

    @property
    def is_labelled(self) -> bool:
        """Whether the values are positions in `levels`."""
        return self.kind in ("category", "text")

    @property
    def codes(self) -> Ints:
        """A labelled column's values as integers, with one past the last level for missing."""
        return np.fmin(self.values, len(self.levels)).astype(np.intp)

    @property
    def used_levels(self) -> list[str]:
        """The levels that some row has."""
        counts = np.bincount(self.codes, minlength=len(self.levels) + 1)[:-1]
        return [self.levels[at] for at in np.flatnonzero(counts)]

    def with_levels(self, levels: Iterable[str]) -> "Column":
        """The same labels as positions in other levels. A label that is not among them becomes missing."""
        new = tuple(levels)
        return Column(self.kind, recoded(self.values, self.levels, new), new)

    def shown(self, value: float) -> str:
        """The level that a value stands for, or else the number. The value must not be missing."""
        return self.levels[int(value)] if self.is_labelled else format(value, ".15g")

    def written(self, value: float) -> str:
        """A value in full, as both R and pandas read it unasked. It must not be missing."""
        if self.is_labelled:
            return self.levels[int(value)]
        if self.kind == "boolean":
            return "TRUE" if value else "FALSE"
        if self.kind == "datetime":
            return moment_of(value).replace(tzinfo=None).isoformat(" ")
        return repr(float(value) + 0.0).removesuffix(".0")

    def take(self, rows: Rows) -> "Column":
        """These rows."""
        return Column(self.kind, self.values[rows], self.levels, self.zoned)

    def holds(self, level: str) -> Mask:
        """Which rows have this level."""
        mask: Mask = self.values == (self.levels.index(level) if level in self.levels else -1)
        return mask

    def to_pandas(self) -> Any:
        """The values as the pandas array of their kind."""
        import pandas as pd

        if self.is_labelled:
            return pd.Categorical.from_codes(np.nan_to_num(self.values, nan=-1).astype(int), pd.Index(self.levels))
        if self.kind == "datetime":
            return pd.to_datetime(np.round(self.values * 1e6), unit="us", utc=self.zoned)
        return pd.Series(self.values).astype("boolean").array if self.kind == "boolean" else self.values


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Columns of equal length, and whose each row is.

    Once participants have arrived, `person` is their place in arrival order and never decreases down the table, so
    the data at any look are its first rows. `row` is the position that a row had on arrival (for a summary, the first
    of its rows), and never decreases either. `participant` names the column of ids, if there is one.
    """

    columns: Mapping[str, Column]
    person: Ints
    row: Ints
    participant: str | None = None

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    @property
    def people(self) -> int:
        """How many participants have rows here."""
        return int(np.count_nonzero(self.person[1:] != self.person[:-1])) + (len(self) > 0)

    def take(self, rows: Rows) -> "Table":
        """These rows."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Table(columns, self.person[rows], self.row[rows], self.participant)

    def where(self, kept: Mask) -> "Table":
        """The rows at which `kept` is true."""
        (rows,) = kept.nonzero()
        if len(rows) == len(self):
            return self
        # Getting fresh memory is most of a filter's work, and one large block comes twice as fast as many arrays.
        block = np.empty((len(self.columns) + 2, len(rows)))
        columns = {
            name: Column(column.kind, column.values.take(rows, out=line, mode="clip"), column.levels, column.zoned)
            for (name, column), line in zip(self.columns.items(), block[2:], strict=True)
        }
        person = self.person.take(rows, out=block[0].view(self.person.dtype)[: len(rows)], mode="clip")
        row = self.row.take(rows, out=block[1].view(self.row.dtype)[: len(rows)], mode="clip")
        return Table(columns, person, row, self.participant)

    def with_columns(self, columns: Mapping[str, Column]) -> "Table":
        """The table with these columns added or replaced."""
        return replace(self, columns={**self.columns, **columns})

    def only(self, names: Iterable[str]) -> "Table":
        """These columns and the ids."""
        wanted = {*names, self.participant}
        return replace(self, columns={name: column for name, column in self.columns.items() if name in wanted})

    def who(self, position: int) -> str:
        """The participant of a row, as a message would name them."""
        if self.participant is None:
            return f"participant {self.person[position] + 1} in arrival order"
        ids = self[self.participant]
        return f"participant {ids.shown(ids.values[position])}"

    def to_frame(self) -> "pd.DataFrame":
        """The columns as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame({name: column.to_pandas() for name, column in self.columns.items()})


@dataclass(frozen=True, eq=False)
class Dataset:
    """The main table, and the further named tables that `join` steps draw on."""

    main: Table
    tables: Mapping[str, Table] = field(default_factory=dict)


def moment_of(seconds: float) -> datetime:
    """A datetime column's value, in UTC. `datetime.fromtimestamp` would fail on Windows before 1970."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def firsts_of(person: Ints | Floats) -> Mask:
    """Which rows are a participant's first. Here and below, each participant's rows stand together."""
    first = np.ones(len(person), dtype=bool)
    first[1:] = person[1:] != person[:-1]
    return first


def starts_of(person: Ints | Floats) -> Ints:
    """Where each participant's rows begin."""
    return np.flatnonzero(firsts_of(person))


def people_in(person: Ints) -> Ints:
    """The arrival numbers of the participants who have rows."""
    return person[starts_of(person)]


def places_of(person: Ints) -> Ints:
    """For each row, its participant's place in the table, from 0."""
    starts = starts_of(person)
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(person)))


def looked_up(codes: Floats, by_level: Sequence[float] | Floats) -> Floats:
    """For each value of a labelled column, its level's entry in `by_level`. Missing stays missing."""
    return np.append(by_level, np.nan)[np.fmin(codes, len(by_level)).astype(np.intp)]


def positions_in(levels: Sequence[str], labels: Iterable[str | None]) -> Floats:
    """Each label's position in `levels`; missing if it is not among them."""
    position = {level: at for at, level in enumerate(levels)}
    return np.array([np.nan if label is None else position.get(label, np.nan) for label in labels], np.float64)


def recoded(codes: Floats, old: tuple[str, ...], new: tuple[str, ...]) -> Floats:
    """Positions in one list of levels as positions in another."""
    return codes if old == new[: len(old)] else looked_up(codes, positions_in(new, old))
