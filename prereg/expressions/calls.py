"""Fitting the arguments of a call to the parameters of its function."""

from collections.abc import Mapping, Sequence

from prereg.errors import suggest
from prereg.expressions.functions import CORRECTIONS, FUNCTIONS, OTHER_NAMES, SETTINGS, Function, Takes
from prereg.expressions.tree import Call, Constant, Mistake, Node

MOST_DIGITS = 15
MOST_ROWS_SHIFTED = 1_000_000
_ACROSS_COLUMNS = {
    "min": "For the smallest of several columns, use least(a, b).",
    "max": "For the largest of several columns, use greatest(a, b).",
    "mean": "For the mean of several columns, use a score step or (a + b) / 2.",
    "sum": "For the sum of several columns, use a score step or a + b.",
}


def bind(text: str, name: str, positional: Sequence[Node], named: Mapping[str, Node]) -> Call | Mistake:
    """A call with its arguments in the order of the parameters, or the mistake that prevents it."""
    function = FUNCTIONS.get(name)
    if function is None:
        mend = suggest(OTHER_NAMES.get(name.casefold(), name), FUNCTIONS)
        return Mistake(text, f"There is no function {name}.", mend)
    usage = f"Write {_usage(name, function)}."
    if len(positional) > len(function.parameters) and not function.repeats:
        return Mistake(text, f"{text} has too many arguments.", f"{usage} {_ACROSS_COLUMNS.get(name, '')}".strip())
    unfilled = list(function.parameters)[len(positional) :]
    for key in named:
        if key not in unfilled and (key != "where" or function.family == "row"):
            return Mistake(text, f"{name} can't take {key}= here.", f"{usage} To compare, use == rather than =.")
    defaults = {key: Constant(str(value), float(value)) for key, value in function.defaults.items()}
    given = {**defaults, **named}
    if lacking := [key for key in unfilled if key not in given]:
        return Mistake(text, f"{text} lacks its argument {lacking[0]}.", usage)
    arguments = (*positional, *(given[key] for key in unfilled))
    for (key, takes), argument in zip(function.parameters.items(), arguments, strict=False):
        if takes in SETTINGS and (wanted := _unmet(name, takes, argument)):
            return Mistake(text, f"In {text}, {key} must be {wanted}.", usage)
    return Call(text, name, arguments, named.get("where"))


def _usage(name: str, function: Function) -> str:
    parts = [f'{key}="log_linear"' if takes == "correction" else key for key, takes in function.parameters.items()]
    parts += ["..."] * function.repeats
    return f"{name}({', '.join(parts)})" + ", adding where=... to choose rows" * (function.family != "row")


def _unmet(name: str, takes: Takes, argument: Node) -> str:
    """What a setting should have been, if it is not."""
    value = argument.value if isinstance(argument, Constant) else None
    if takes == "text":
        return "" if isinstance(value, str) else "text in quotes"
    if takes == "correction":
        return "" if value in CORRECTIONS else "one of " + ", ".join(f'"{known}"' for known in CORRECTIONS)
    number = value if isinstance(value, float) else float("nan")
    if takes == "share":
        return "" if 0 <= number <= 1 else "a number from 0 to 1"
    if takes == "trim":
        return "" if 0 <= number < 0.5 else "a number from 0 to under 0.5"
    if takes == "place":
        is_place = 0 < abs(number) <= MOST_ROWS_SHIFTED and number.is_integer()
        return "" if is_place else "a whole number: 1 for the first, or -1 for the last"
    least, most = (0, MOST_DIGITS) if name == "round" else (1, MOST_ROWS_SHIFTED)
    return "" if least <= number <= most and number.is_integer() else f"a whole number from {least} to {most:,}"
