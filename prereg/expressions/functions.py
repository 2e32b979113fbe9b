"""The functions and operators of the language: what each takes, what it gives and how it is said."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# A summary gives one value for a group. A window gives one for each row, but looks at the rest of its group.
Family = Literal["row", "summary", "window"]
# "alike" arguments may be of any one type. From "share" on, an argument is a setting: a constant, written out.
Takes = Literal[
    "number",
    "condition",
    "label",
    "ordered",
    "alike",
    "any",
    "item",
    "share",
    "trim",
    "whole",
    "place",
    "text",
    "correction",
]
SETTINGS = frozenset({"share", "trim", "whole", "place", "text", "correction"})
CORRECTIONS = {
    "log_linear": "adding 0.5 to every count",
    "half_trial": "moving rates of 0 and 1 by half a trial",
    "none": "uncorrected",
}


@dataclass(frozen=True)
class Function:
    family: Family
    parameters: Mapping[str, Takes]
    phrase: str
    gives: Literal["number", "boolean", "text", "alike"] = "number"
    defaults: Mapping[str, float] = field(default_factory=dict)
    repeats: bool = False
    """Whether the last parameter may be given more than once."""
    needs_several: bool = False
    """Whether it is always missing for a group of one row."""

    def takes(self, position: int) -> Takes:
        """What the argument at this position must be."""
        kinds = list(self.parameters.values())
        return kinds[min(position, len(kinds) - 1)]


_X: Mapping[str, Takes] = {"x": "number"}
_XY: Mapping[str, Takes] = {"x": "number", "y": "number"}
_CONDITIONS: Mapping[str, Takes] = {"x": "condition", "y": "condition"}
_ORDERED: Mapping[str, Takes] = {"x": "ordered", "y": "ordered"}
_DETECTION: Mapping[str, Takes] = {"said_yes": "condition", "signal": "condition", "correction": "correction"}
_SEARCH: Mapping[str, Takes] = {"x": "label", "text": "label"}
_TEXT: Mapping[str, Takes] = {"x": "label"}
_SHIFT: Mapping[str, Takes] = {"x": "alike", "rows": "whole"}

OPERATORS: Mapping[str, Function] = {
    "+": Function("row", _XY, "{0} + {1}"),
    "-": Function("row", _XY, "{0} − {1}"),
    "*": Function("row", _XY, "{0} × {1}"),
    "/": Function("row", _XY, "{0} / {1}"),
    "//": Function("row", _XY, "the number of whole times that {1} goes into {0}"),
    "%": Function("row", _XY, "the remainder of {0} divided by {1}"),
    "**": Function("row", _XY, "{0} to the power {1}"),
    "minus": Function("row", _X, "−{0}"),
    "and": Function("row", _CONDITIONS, "{0} and {1}", "boolean", repeats=True),
    "or": Function("row", _CONDITIONS, "{0} or {1}", "boolean", repeats=True),
    "not": Function("row", {"x": "condition"}, "it is not the case that {0}", "boolean"),
}

FUNCTIONS: Mapping[str, Function] = {
    "log": Function("row", _X, "the natural logarithm of {0}"),
    "log2": Function("row", _X, "the base-2 logarithm of {0}"),
    "log10": Function("row", _X, "the base-10 logarithm of {0}"),
    "exp": Function("row", _X, "the exponential of {0}"),
    "sqrt": Function("row", _X, "the square root of {0}"),
    "abs": Function("row", _X, "the absolute value of {0}"),
    "asin": Function("row", _X, "the arcsine of {0}"),
    "atanh": Function("row", _X, "Fisher’s z transform of {0}"),
    "logit": Function("row", _X, "the logit of {0}"),
    "probit": Function("row", _X, "the probit of {0}"),
    "floor": Function("row", _X, "{0} rounded down"),
    "ceil": Function("row", _X, "{0} rounded up"),
    "round": Function("row", {"x": "number", "digits": "whole"}, "{0} rounded to {1}", defaults={"digits": 0}),
    "least": Function("row", _ORDERED, "the least of {all}", "alike", repeats=True),
    "greatest": Function("row", _ORDERED, "the greatest of {all}", "alike", repeats=True),
    "coalesce": Function("row", {"x": "alike", "y": "alike"}, "the first present of {all}", "alike", repeats=True),
    "if_else": Function(
        "row", {"condition": "condition", "then": "alike", "otherwise": "alike"}, "{1} if {0}, otherwise {2}", "alike"
    ),
    "is_missing": Function("row", {"x": "any"}, "{0} is missing", "boolean"),
    "contains": Function("row", _SEARCH, "{0} contains {1}", "boolean"),
    "starts_with": Function("row", _SEARCH, "{0} starts with {1}", "boolean"),
    "ends_with": Function("row", _SEARCH, "{0} ends with {1}", "boolean"),
    "lower": Function("row", _TEXT, "{0} in lower case", "text"),
    "split": Function(
        "row", {"x": "label", "separator": "text", "part": "place"}, "the {2} part of {0} when cut at {1}", "text"
    ),
    "substring": Function(
        "row", {"x": "label", "start": "place", "length": "whole"}, "{2} of {0} from the {1} on", "text"
    ),
    "text_length": Function("row", _TEXT, "the number of characters in {0}"),
    "number": Function("row", _TEXT, "{0} as a number"),
    "includes": Function("row", {"x": "label", "item": "item"}, "the list {0} includes {1}", "boolean"),
    "list_item": Function("row", {"x": "label", "item": "place"}, "the {1} item of {0}", "text"),
    "list_length": Function("row", _TEXT, "the number of items in {0}"),
    "count": Function("summary", {"x": "any"}, "the number of values of {0}", defaults={"x": 1}),
    "count_distinct": Function("summary", {"x": "any"}, "the number of different values of {0}"),
    "sum": Function("summary", _X, "the sum of {0}"),
    "mean": Function("summary", _X, "the mean of {0}"),
    "trimmed_mean": Function(
        "summary", {"x": "number", "share": "trim"}, "the mean of {0} with a share of {1} trimmed from each end"
    ),
    "median": Function("summary", _X, "the median of {0}"),
    "quantile": Function("summary", {"x": "number", "share": "share"}, "the {1} quantile of {0}"),
    "min": Function("summary", {"x": "ordered"}, "the minimum of {0}", "alike"),
    "max": Function("summary", {"x": "ordered"}, "the maximum of {0}", "alike"),
    "first": Function("summary", {"x": "alike"}, "the first value of {0}", "alike"),
    "last": Function("summary", {"x": "alike"}, "the last value of {0}", "alike"),
    "any": Function("summary", {"x": "condition"}, "there is a row on which {0}", "boolean"),
    "all": Function("summary", {"x": "condition"}, "on every row {0}", "boolean"),
    "longest_run": Function("summary", {"x": "any"}, "the longest run of equal values of {0}"),
    "sd": Function("summary", _X, "the standard deviation of {0}", needs_several=True),
    "variance": Function("summary", _X, "the variance of {0}", needs_several=True),
    "mad": Function("summary", _X, "the scaled median absolute deviation of {0}"),
    "iqr": Function("summary", _X, "the interquartile range of {0}"),
    "skewness": Function("summary", _X, "the skewness of {0}", needs_several=True),
    "kurtosis": Function("summary", _X, "the excess kurtosis of {0}", needs_several=True),
    "shapiro_p": Function("summary", _X, "the Shapiro–Wilk p value of {0}", needs_several=True),
    "levene_p": Function(
        "summary",
        {"x": "number", "group": "any"},
        "the p value of the median-centred Levene test of {0} across {1}",
        needs_several=True,
    ),
    "correlation": Function("summary", _XY, "the correlation of {0} with {1}", needs_several=True),
    "slope": Function("summary", {"y": "number", "x": "number"}, "the slope of {0} on {1}", needs_several=True),
    "d_prime": Function("summary", _DETECTION, "d′ (a yes when {0}; a signal when {1}; {2})", needs_several=True),
    "criterion": Function(
        "summary", _DETECTION, "the criterion c (a yes when {0}; a signal when {1}; {2})", needs_several=True
    ),
    "z_score": Function("window", _X, "the z score of {0}", needs_several=True),
    "rank": Function("window", _X, "the rank of {0}"),
    "position": Function("window", {}, "the row’s position"),
    "running_sum": Function("window", _X, "the running total of {0}"),
    "lag": Function("window", _SHIFT, "{0} from {1} earlier", "alike", {"rows": 1}, needs_several=True),
    "lead": Function("window", _SHIFT, "{0} from {1} later", "alike", {"rows": 1}, needs_several=True),
}

CALLABLE: Mapping[str, Function] = {**OPERATORS, **FUNCTIONS}

# What these are called in R, SPSS and spreadsheets, where the spelling is too far off to be guessed.
OTHER_NAMES = {
    "average": "mean",
    "avg": "mean",
    "cor": "correlation",
    "cumsum": "running_sum",
    "isna": "is_missing",
    "len": "count",
    "length": "count",
    "ln": "log",
    "n": "count",
    "nchar": "text_length",
    "as_numeric": "number",
    "float": "number",
    "int": "number",
    "mid": "substring",
    "percentile": "quantile",
    "pmax": "greatest",
    "pmin": "least",
    "qnorm": "probit",
    "row_number": "position",
    "scale": "z_score",
    "shift": "lag",
    "stdev": "sd",
    "var": "variance",
    "z": "z_score",
}
