"""Numbers that may be arrays: checking them, and taking rows from the objects that hold them."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prereg.errors import InputError

# A float, or an array of them. Which one follows from the caller's input, so a union would only force casts.
Numbers: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Shape: TypeAlias = tuple[int, ...]
STACKED = (float, tuple)  # a number, or the two ends of an interval


def plain(values: Numbers) -> Numbers:
    """A Python float where there is one number, otherwise the array."""
    return values if isinstance(values, np.ndarray) and values.ndim else float(values)


def anywhere(condition: Any) -> bool:
    """Whether a condition holds for a number, or for any element of an array."""
    return bool(condition.any() if isinstance(condition, np.ndarray) else condition)


def as_numbers(name: str, value: object, *, infinite: bool = False) -> Numbers:
    """`value` as a float or a private, read-only array of floats."""
    if type(value) is float and math.isfinite(value):
        return value
    if type(value) is int and abs(value) < 2**63:
        return float(value)
    try:
        given = np.asarray(value)
    except ValueError:
        given = np.asarray(None)
    if given.dtype.kind not in "iuf":
        raise InputError.of(f"{name} must be a number or an array of numbers, not {value!r:.60}.")
    numbers = given.astype(np.float64)
    refuse(np.isnan(numbers) if infinite else ~np.isfinite(numbers), f"{name} must be a finite number", numbers)
    numbers.flags.writeable = False
    return plain(numbers)


def refuse(wrong: Any, rule: str, value: Numbers, mend: str = "", error: type[InputError] = InputError) -> None:
    """Raises if `wrong` holds anywhere, and shows the first `value` that breaks the `rule`."""
    if wrong is False or not anywhere(wrong):
        return
    where = np.unravel_index(np.argmax(wrong), np.shape(wrong))
    shown = np.broadcast_to(value, np.shape(wrong))[where]
    place = f"element {', '.join(map(str, where))}" if where else ""
    raise error.of(f"{rule}, but it is {shown:.10g}.", mend, place=place)


def common_shape(*shapes: Shape) -> Shape:
    """The shape that these broadcast to, or an error that a user can act on."""
    if not any(shapes):
        return ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        shown = " and ".join(str(shape) for shape in dict.fromkeys(shapes) if shape)
        raise InputError.of(f"Arrays of shapes {shown} don't fit together.", "Give them the same length.") from None


def times(count: Numbers, log: Numbers) -> Numbers:
    """count * log, where nothing times the log of zero is nothing."""
    return np.where(count == 0, 0.0, count * log) if anywhere(count == 0) else count * log


class Batched:
    """A frozen object that stands for many at once: the fields named in `batched` broadcast against each other."""

    batched: ClassVar[tuple[str, ...]] = ()

    @property
    def batch_shape(self) -> Shape:
        """The shape that the batched fields broadcast to."""
        return _shape_of(tuple(getattr(self, name) for name in self.batched))

    def altered(self, **fields: object) -> Self:
        """A copy with other values, which are trusted and not checked again."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **fields)
        return copy

    def flattened(self, shape: Shape) -> Self:
        """A copy whose arrays are broadcast to `shape` and then made one-dimensional."""
        return self._mapped(lambda values: np.broadcast_to(values, shape).reshape(-1))

    def take(self, rows: Ints | slice) -> Self:
        """Some elements of a flattened object, in the shape of `rows`."""
        return self._mapped(lambda values: values[rows])

    def stacking_key(self) -> Hashable:
        """Equal for scalar objects that differ only in their batched numbers."""
        key: list[object] = [type(self)]
        for name, value in self.__dict__.items():
            key.append(type(value) if type(value) in STACKED and name in self.batched else value)
        return tuple(key)

    def stacked(self, alike: Sequence[Self]) -> Self:
        """One object of arrays for scalar ones that share this one's `stacking_key`."""
        fields: dict[str, object] = {}
        for name in self.batched if len(alike) > 1 else ():
            if type(self.__dict__[name]) in STACKED:
                values = np.array([each.__dict__[name] for each in alike])
                fields[name] = tuple(values.T) if values.ndim > 1 else values
        return self.altered(**fields)

    def _mapped(self, change: Callable[[Floats], Floats]) -> Self:
        return self.altered(**{name: _changed(getattr(self, name), change) for name in self.batched})

    def _read_numbers(self, *names: str) -> None:
        """For `__post_init__`: makes each named field a finite float or an array of them, unless it is optional."""
        fields, arrays = self.__dict__, False
        for name in names:
            if fields[name] is not None or getattr(type(self), name, 0) is not None:
                fields[name] = value = as_numbers(name, fields[name])
                arrays = arrays or type(value) is not float
        if arrays:
            _shape_of(tuple(fields[name] for name in names))


def _shape_of(value: object) -> Shape:
    if isinstance(value, tuple):
        return common_shape(*map(_shape_of, value))
    return value.batch_shape if isinstance(value, Batched) else getattr(value, "shape", ())


def _changed(value: object, change: Callable[[Floats], Floats]) -> object:
    if isinstance(value, np.ndarray):
        return change(value) if value.ndim else value
    if isinstance(value, tuple):
        return tuple(_changed(part, change) for part in value)
    return value._mapped(change) if isinstance(value, Batched) else value
