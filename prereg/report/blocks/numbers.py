"""Numbers as a journal prints them. The terminal shares these, so nothing heavy is imported here."""

import math
import re

from prereg.keys.base import TIE
from prereg.report.blocks.text import Text, em, sup, text

MINUS = "−"
NONE = "–"
LOG_TEN = math.log(10)
# Beyond this power of ten, the promised relative error of a log leaves no figure of the mantissa certain.
LARGEST_POWER_WITH_MANTISSA = 10**6


def number(value: float, figures: int = 3) -> Text:
    """To a number of significant figures, without trailing zeros; very large and small values as powers of ten."""
    if math.isnan(value):
        return text(NONE)
    if math.isinf(value):
        return text(MINUS * (value < 0), "∞")
    mantissa, power = f"{value:.{figures - 1}e}".split("e")
    if value and not -5 <= int(power) < 9:
        return _scientific(_trimmed(mantissa), int(power))
    return text(_trimmed(fixed(float(f"{mantissa}e{power}"), max(0, figures - 1 - int(power)))))


def factor(log: float, threshold: float | None = None) -> Text:
    """A Bayes factor from its natural log: 4.429, 10.76, 12,340, 1.00 × 10^400, ∞.

    One that falls short of `threshold` gets as many figures as it needs not to look as if it had met it.
    """
    if math.isinf(log):
        return text("∞" if log > 0 else "0")
    if abs(log) >= LARGEST_POWER_WITH_MANTISSA * LOG_TEN:
        return text("10", sup(fixed(log / LOG_TEN, 0)))
    if not -3 * LOG_TEN <= log < math.log(999_950):
        power = math.floor(log / LOG_TEN)
        mantissa, carry = f"{10 ** (log / LOG_TEN - power):.2e}".split("e")
        return _scientific(mantissa, power + int(carry))
    value, figures = math.exp(log), 4
    while threshold and log < math.log(threshold) - TIE and float(f"{value:.{figures}g}") >= threshold:
        figures += 1
    rounded = float(f"{value:.{figures}g}")
    return text(fixed(rounded, max(0, figures - 1 - math.floor(math.log10(rounded)))))


def aligned(*values: float, spread: float) -> list[Text]:
    """Values with the same decimals: enough to show `spread`, such as an interval's width, to two figures or three."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not 0 < spread < math.inf:
        return [number(value, 4) for value in values]
    decimals = max(0, 1 - math.floor(math.log10(spread / 2)))
    if largest >= 1e9 or (decimals > 7 and largest < 1e-4):
        figures = max(3, 2 + math.ceil(math.log10(max(largest, spread) / spread)))
        return [number(value, min(figures, 15)) for value in values]
    return [text(fixed(value, decimals)) if math.isfinite(value) else number(value) for value in values]


def with_interval(middle: float, lower: float, upper: float) -> list[Text]:
    """An estimate and its ends, aligned. An end that would pass for 0 gets one more decimal, as its sign matters."""
    tries = [aligned(middle, lower, upper, spread=(upper - lower) / finer) for finer in (1, 10)]
    is_clear = [
        all(str(said).strip("0.") or not end for end, said in zip((lower, upper), each[1:], strict=True))
        for each in tries
    ]
    return tries[is_clear == [False, True]]


def ratio_with_interval(middle: float, lower: float, upper: float) -> list[Text]:
    """The ends of a ratio's interval can be powers of ten apart. Each then has three figures of its own."""
    if upper <= 2 * lower:
        return with_interval(middle, lower, upper)
    return [text(f"{value:#.3g}") if 1e-3 < value < 99 else number(value) for value in (middle, lower, upper)]


def interval(middle: float, lower: float, upper: float, between: str = " ") -> Text:
    """0.41 [0.18, 0.64]"""
    shown = with_interval(middle, lower, upper)
    return text(shown[0], between, "[", shown[1], ", ", shown[2], "]")


def ends(lower: float, upper: float) -> Text:
    """[0.18, 0.64]"""
    shown = aligned(lower, upper, spread=upper - lower)
    return text("[", shown[0], ", ", shown[1], "]")


def stated_range(lower: float, upper: float) -> Text:
    """−0.2 to 0.2, with the figures that a plan gives."""
    return text(number(lower, 6), " to ", number(upper, 6))


def p_value(p: float, alpha: float | None = None) -> Text:
    """p = .032, p < .001; never rounded across `alpha`, which is .05 unless given."""
    alpha = alpha or 0.05
    if p < 0.001 and (alpha >= 0.001 or not p):
        return text(em("p"), " < .001")
    if p > 0.999:
        return text(em("p"), " > .999")
    if p < 0.001:
        return text(em("p"), " = ", probability(p))
    # A value that is rounded to alpha itself would leave the reader in doubt.
    clear = (places for places in range(3, 9) if (round(p, places) - alpha) * (p - alpha) > 0 or p == alpha)
    return text(em("p"), " = ", f"{p:.{next(clear, 9)}f}".removeprefix("0"))


def probability(value: float) -> Text:
    """.05, .00153: to three figures, without the leading zero."""
    shown = number(value)
    return text(str(shown).removeprefix("0")) if len(shown.runs) == 1 else shown


def coefficient(value: float) -> str:
    """.85: a number that can't be above 1, to two decimals."""
    return re.sub(r"(?<!\d)0\.", ".", fixed(value, 2))


def percent(share: float, decimals: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    step = 10.0**-decimals
    if 0 < share * 100 < step:
        return f"<{step:.{decimals}f}%"
    if 100 - step < share * 100 < 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{share * 100:.{decimals}f}%"


def chance(probability: float) -> str:
    """A probability as a percentage. Finite evidence never makes it 0% or 100%, though it may round to that."""
    return percent(min(max(probability, 1e-9), 1 - 1e-9), 1)


def fixed(value: float, decimals: int) -> str:
    """With so many decimals, separated thousands and a real minus sign."""
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def _trimmed(digits: str) -> str:
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits


def _scientific(mantissa: str, power: int) -> Text:
    return text(mantissa.replace("-", MINUS), " × 10", sup(fixed(power, 0)))
