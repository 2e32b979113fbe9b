"""What a test shows of its data. The report knows these few forms, and no test."""

from dataclasses import dataclass

from prereg.table import Floats


@dataclass(frozen=True, eq=False)
class Groups:
    """One outcome in each of several groups or conditions."""

    outcome: str
    values: dict[str, Floats]
    paired: bool = False
    """Whether position i is the same participant in every group."""
    reference: float | None = None


@dataclass(frozen=True, eq=False)
class Scatter:
    x_label: str
    y_label: str
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Counts:
    """How often each answer (a column of `counts`) was given in each group (a row)."""

    groups: tuple[str, ...]
    answers: tuple[str, ...]
    counts: Floats
    expected: tuple[float, ...] | None = None
    """The share of each answer under H0."""


@dataclass(frozen=True)
class Interval:
    label: str
    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Forest:
    """Estimates with 95% intervals: as observed, as shrunken by the model, and pooled."""

    effect: str
    observed: tuple[Interval, ...]
    shrunken: tuple[Interval, ...] = ()
    pooled: Interval | None = None


Picture = Groups | Scatter | Counts | Forest
