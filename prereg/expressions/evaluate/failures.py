"""How an impossible result is explained."""

from collections.abc import Sequence

from prereg.expressions.evaluate.summaries import MOST_SHAPIRO_VALUES
from prereg.expressions.evaluate.values import Value
from prereg.expressions.tree import Call, Constant
from prereg.table import Table

_AVOID = "Exclude such rows in an earlier step, or say what to use instead with if_else."
_RATE = "A rate must lie strictly between 0 and 1: adjust it, as in (hits + 0.5) / (trials + 1)."
_CORRECT = 'A hit or false-alarm rate is 0 or 1: use correction="log_linear" or "half_trial".'
_MENDS = {
    "number": "The text must be a number with a decimal point. Cut it out with split or substring, or use if_else.",
    "logit": _RATE,
    "probit": _RATE,
    "d_prime": _CORRECT,
    "criterion": _CORRECT,
    "shapiro_p": f"The test takes at most {MOST_SHAPIRO_VALUES:,} values: use smaller groups, or skewness.",
}


def place_of(table: Table, position: int) -> str:
    """A row and its participant, as a message names them."""
    row = f"row {table.row[position] + 1:,}"
    if table.participant is None:
        return table.who(position) if table.row[position] == table.person[position] else f"{table.who(position)}, {row}"
    return f"{table.who(position)}, {row} in arrival order"


def explain(node: Call, arguments: Sequence[Value], position: int, failures: int) -> tuple[str, str]:
    """The cause and the mend. `arguments` are empty for a summary, which has no single value to show."""
    inputs = [
        f"{argument.text} is {value.shown(position)}"
        for argument, value in zip(node.arguments, arguments, strict=False)
        if not isinstance(argument, Constant)
    ]
    when = f" when {' and '.join(inputs)}" if inputs else ""
    others = f" (nor in {failures - 1:,} more {'case' if failures == 2 else 'cases'})" if failures > 1 else ""
    return f"{node.text} has no finite value{when}{others}.", _MENDS.get(node.name, _AVOID)
