"""Axes, with few and round ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prereg.report.blocks import numbers
from prereg.report.blocks.numbers import LOG_TEN
from prereg.report.blocks.text import Words, sup, text
from prereg.table import Floats

MOST_TICKS = 7


@dataclass(frozen=True)
class Axis:
    label: Words
    lower: float
    upper: float
    ticks: Sequence[tuple[float, Words]] = ()

    def share(self, values: ArrayLike) -> Floats:
        """How far along each value lies. What lies beyond an end, as infinity does, is drawn at that end."""
        shares = (np.asarray(values, dtype=float) - self.lower) / (self.upper - self.lower)
        return np.asarray(np.clip(shares, 0, 1))


def span(values: ArrayLike, margin: float = 0.05) -> tuple[float, float]:
    """The finite values' range and a margin; never empty."""
    finite = np.asarray(values, dtype=float)
    finite = finite[np.isfinite(finite)]
    lower, upper = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if upper - lower <= 1e-13 * abs(upper):
        room = abs(upper) / 10 or 1
        return lower - room, upper + room
    return lower - margin * (upper - lower), upper + margin * (upper - lower)


def round_values(lower: float, upper: float, least_step: float = 0) -> list[float]:
    """Where to put ticks: multiples of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((upper - lower) / MOST_TICKS))
    steps = (max(power * multiple, least_step) for multiple in (1, 2, 5, 10, 20))
    step = next(step for step in steps if math.floor(upper / step) - math.ceil(lower / step) < MOST_TICKS)
    return [step * place for place in range(math.ceil(lower / step - 1e-9), math.floor(upper / step + 1e-9) + 1)]


def linear(label: Words, lower: float, upper: float, *, whole: bool = False) -> Axis:
    """`whole`: its ticks are counts."""
    values = round_values(lower, upper, float(whole))
    labels = _tick_labels(values)
    ticks = list(zip(values, labels, strict=True))
    crowded = len(ticks) > 3 and sum(len(str(each)) for each in labels) > 36
    return Axis(label, lower, upper, ticks[values.index(0) % 2 if 0 in values else 0 :: 2] if crowded else ticks)


def shares(label: Words) -> Axis:
    """An axis from 0% to 100%."""
    return Axis(label, 0, 1, [(quarter / 4, numbers.percent(quarter / 4)) for quarter in range(5)])


def logarithmic(label: Words, lower: float, upper: float) -> Axis:
    """For values that are given to it as natural logs."""
    powers = range(math.floor(lower / LOG_TEN), math.ceil(upper / LOG_TEN) + 1)
    for multiples in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        logs = [log for power in powers for m in multiples if lower <= (log := math.log(m) + power * LOG_TEN) <= upper]
        if len(logs) <= MOST_TICKS:
            break
    logs = logs[:: math.ceil(len(logs) / MOST_TICKS) or 1]
    return Axis(label, lower, upper, [(log, numbers.number(math.exp(log))) for log in logs])


def evidence(label: Words, logs: Iterable[float]) -> Axis:
    """For log Bayes factors. Infinite ones get a tick of their own, beyond all the others."""
    given = np.fromiter(logs, dtype=float)
    lower, upper = span(np.append(given, (-1, 1)), 0.09)
    if upper - lower < 3.6 * LOG_TEN:
        ticks = [(math.log(size), f"{size:,}") for size in (1, 3, 10, 30, 100, 300, 1000)]
        ticks += [(-log, f"1/{size}") for log, size in ticks[1:]]
        marks: list[tuple[float, Words]] = [tick for tick in ticks if lower <= tick[0] <= upper]
    else:
        powers = round_values(lower / LOG_TEN, upper / LOG_TEN, 1)
        plain = max(map(abs, powers)) <= 4
        marks = [(power * LOG_TEN, _power_of_ten(round(power), plain)) for power in powers]
    room = (upper - lower) / 7
    ends = Axis(label, lower - room * (-math.inf in given), upper + room * (math.inf in given))
    marks += [(end, words) for end, words in ((-math.inf, "0"), (math.inf, "Infinite")) if end in given]
    return Axis(label, ends.lower, ends.upper, marks)


def _tick_labels(values: Sequence[float]) -> list[Words]:
    if len(values) < 2:
        return [numbers.number(value, 6) for value in values]
    step, largest = values[1] - values[0], max(map(abs, values))
    if not 1e-5 <= largest < 1e9:
        return [numbers.number(value, 2 + math.ceil(math.log10(largest / step))) for value in values]
    return [numbers.fixed(value, max(0, -math.floor(math.log10(step) + 1e-6))) for value in values]


def _power_of_ten(power: int, plain: bool) -> Words:
    if plain or not power:
        return f"{'1/' * (power < 0)}{10 ** abs(power):,}"
    return text("10", sup(numbers.fixed(power, 0)))
