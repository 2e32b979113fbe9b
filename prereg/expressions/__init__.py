"""The expression language: its syntax, its types and its words. Nothing here touches data or runs Python code."""

from prereg.expressions.checking import UNKNOWN, check_expression
from prereg.expressions.describe import in_words
from prereg.expressions.inspection import ComparedConstant, compared_constants, looks_beyond_its_row
from prereg.expressions.syntax import Expression, parse

__all__ = [
    "UNKNOWN",
    "ComparedConstant",
    "Expression",
    "check_expression",
    "compared_constants",
    "in_words",
    "looks_beyond_its_row",
    "parse",
]
