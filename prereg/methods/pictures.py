"""What a test shows of its data. The report knows these few forms, and no test."""

from dataclasses import dataclass

from prereg.table import Floats


@dataclass(frozen=True)
class Interval:
    label: str
    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class ModelEffect:
    """What a model's tested coefficient amounts to, on scales that readers know."""

    name: str
    """Such as "odds ratio". Empty where the coefficient has no such reading, as in probits."""
    times: float
    """The coefficient times this is the effect or, if it `is_ratio`, its log."""
    is_ratio: bool
    per: tuple[str, ...] = ()
    """The covariates, for each unit of which it holds."""
    levels: tuple[str, ...] = ()
    """Of each factor in turn: the level that is compared, and the one that it is compared with."""
    means: tuple[float, ...] = ()
    """For one factor: the model's mean outcome at those levels, unless the model is linear."""
    difference: Interval | None = None
    """The first of the `means` minus the second."""


@dataclass(frozen=True, eq=False)
class Groups:
    """One outcome in each of several groups or conditions."""

    outcome: str
    values: dict[str, Floats]
    paired: bool = False
    """Whether position i is the same participant in every group."""
    reference: float | None = None
    ranked: bool = False
    """Whether the test is of ranks, so that medians are reported with the means."""
    fitted: tuple[Interval, ...] = ()
    """A model's fit in each group, labelled with the group's name."""
    effect: ModelEffect | None = None


@dataclass(frozen=True, eq=False)
class Scatter:
    x_label: str
    y_label: str
    x: Floats
    y: Floats
    fitted: tuple[Floats, Floats] | None = None
    """A model's fitted curve: its x and its y."""
    effect: ModelEffect | None = None


@dataclass(frozen=True, eq=False)
class Counts:
    """How often each answer (a column of `counts`) was given in each group (a row)."""

    groups: tuple[str, ...]
    answers: tuple[str, ...]
    counts: Floats
    expected: tuple[float, ...] | None = None
    """The share of each answer under H0."""


@dataclass(frozen=True)
class Forest:
    """Estimates with 95% intervals: as observed, as shrunken by the model, and pooled."""

    effect: str
    observed: tuple[Interval, ...]
    shrunken: tuple[Interval, ...] = ()
    pooled: Interval | None = None


@dataclass(frozen=True, eq=False)
class Residuals:
    """A model's fitted value and residual for each row. If the model is right, the residuals are standard normal."""

    fitted: Floats
    residuals: Floats


Picture = Groups | Scatter | Counts | Forest
