"""What every prior can do. The families are in `priors`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from prereg.errors import InputError
from prereg.evidence.numerics.arrays import Batched, Numbers, as_numbers, common_shape, refuse
from prereg.evidence.numerics.axis import Axis, Places

CUTS = ("lower", "upper", "outside")


@dataclass(frozen=True, repr=False)
class Prior(Batched):
    """What a hypothesis expects of a parameter."""

    positive: ClassVar[tuple[str, ...]] = ()
    width_field: ClassVar[str] = ""
    width_name: ClassVar[str] = ""
    """What documents call the width, where that is not the name of a field."""
    narrowest: ClassVar[float] = 1e-100
    """The smallest multiple of its width that is worth trying."""

    def __post_init__(self) -> None:
        self._read_numbers(*(name for name in self.batched if name not in CUTS))
        for name in self.positive:
            refuse(getattr(self, name) <= 0, f"The prior's {name} must be above 0", getattr(self, name))

    @property
    def width(self) -> Numbers | None:
        """The number that a sensitivity analysis varies. A point has none."""
        return getattr(self, self.width_field, None)

    def with_width(self, width: Numbers, null: Numbers = 0.0) -> Self:
        """The same kind of prior with another `width`, which may be an array. Its cuts stay where they are."""
        if self.width is None:
            raise InputError.of("A point prior has no width to vary.")
        width = as_numbers("width", width)
        refuse(width <= 0, "A prior's width must be above 0", width)
        return replace(self, **self._fields_at_width(width, null))

    def turning_widths(self, estimate: float, se: float, null: float, axis: Axis) -> tuple[float, float]:
        """The widths between which the Bayes factor can turn. Outside them it only levels off or keeps its slope."""
        return 0.02, 5

    def _fields_at_width(self, width: Numbers, null: Numbers) -> dict[str, Any]:
        return {self.width_field: width}

    def __repr__(self) -> str:
        ordered = sorted(fields(self), key=lambda each: each.kw_only is True)
        given = ((each.name, getattr(self, each.name)) for each in ordered)
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in given if value is not None)})"


@dataclass(frozen=True, repr=False)
class Continuous(Prior, ABC):
    """A prior with a density. It may be cut to lie above `lower`, below `upper` and `outside` an interval.

    The methods describe the family before any cut. `origin` is the null value, which some families are centred on.
    """

    lower: Numbers = field(default=None, kw_only=True)
    upper: Numbers = field(default=None, kw_only=True)
    outside: tuple[Numbers, Numbers] | None = field(default=None, kw_only=True)

    least: ClassVar[float] = -math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_cut:
            return
        for name in ("lower", "upper"):
            if self.__dict__[name] is not None:
                self.__dict__[name] = as_numbers(name, self.__dict__[name], infinite=True)
        if self.outside is not None:
            self.__dict__["outside"] = _read_interval(self.outside)
        common_shape(self.batch_shape)
        if self.lower is not None and self.upper is not None:
            refuse(self.lower >= self.upper, "The prior's lower must be below its upper", self.lower)

    @property
    def is_cut(self) -> bool:
        """Whether any of `lower`, `upper` and `outside` is given."""
        return not (self.lower is None and self.upper is None and self.outside is None)

    @abstractmethod
    def log_density(self, at: Places, origin: Numbers, axis: Axis) -> Numbers:
        """The log of the family's density at these points."""

    @abstractmethod
    def bump(self, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        """A rough centre and spread."""

    def turning_widths(self, estimate: float, se: float, null: float, axis: Axis) -> tuple[float, float]:
        centre = self.bump(null, axis)[0]
        return se / 10, 4 * (abs(estimate - centre) + abs(estimate - null) + se)

    def tails(self, x: Numbers, origin: Numbers, axis: Axis) -> tuple[Numbers, Numbers]:
        """The mass below x and the mass above it. NaN leaves them to quadrature."""
        return math.nan, math.nan


def _read_interval(ends: Any) -> tuple[Numbers, Numbers]:
    try:
        start, end = ends
    except (TypeError, ValueError):
        raise InputError.of("outside must be two numbers, such as (-0.1, 0.1).") from None
    start, end = as_numbers("outside", start), as_numbers("outside", end)
    common_shape(getattr(start, "shape", ()), getattr(end, "shape", ()))
    refuse(start >= end, "The first number of outside must be below the second", start)
    return start, end
