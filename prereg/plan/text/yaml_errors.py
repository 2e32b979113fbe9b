"""The YAML parser's errors, in the words of someone who has never heard of a parser."""

import re

from ruamel.yaml.error import MarkedYAMLError

from prereg.errors import Problem

_WHOLE_IN_QUOTES = "Put the whole text in single quotes, as in key: 'the text'."
_LINE_UP = "Keys that belong together must start in the same column."


def explain_syntax(error: MarkedYAMLError, text: str) -> Problem:
    """The likely slip behind a parser's error, with its line."""
    cause, mend, index = _explanation(error, text)
    return Problem(cause, mend, place=f"line {text.count(chr(10), 0, min(index, len(text.rstrip()))) + 1}")


def _explanation(error: MarkedYAMLError, text: str) -> tuple[str, str, int]:
    problem, context = error.problem or "", error.context or ""
    at = error.problem_mark.index
    opened = error.context_mark.index if error.context_mark else at
    before, found = text[text.rfind("\n", 0, at) + 1 : at], text[at : at + 1]
    if found == "\t":
        return "There is a tab here, and YAML takes only spaces.", "Replace each tab with spaces.", at
    if stray := re.search(r"^ *(```|//)", text[: at + 3], re.MULTILINE):
        mend = "Remove the line. In YAML, comments start with #."
        return f"{stray[1]} is no part of YAML or JSON.", mend, stray.start()
    if "escape" in problem:
        return "Inside double quotes a backslash has a meaning of its own.", "Use single quotes.", at
    if "quoted scalar" in context:
        return "A quote opens here and never closes.", "Close it.", opened
    if "flow" in context:
        return _inside_brackets(text, opened, at, before)
    if "simple key" in context:
        mend = "Write key: value with a space after the colon, or indent the line if it continues the one above."
        return "This line has no key.", mend, opened
    if "mapping values" in problem and ": " in before:
        return "A colon inside a text looks like a second key.", _WHOLE_IN_QUOTES, at
    if "mapping values" in problem:
        mend = f"{_LINE_UP} Check too that the line above has a space after its colon."
        return "This key does not line up with the one above.", mend, at
    if "block" in context and not before.strip(" -"):
        return "This line is not indented like its neighbours.", _LINE_UP, at
    if before.rstrip().endswith(("'", '"', "]", "}")) or re.search(r""": ["']""", before):
        mend = f"Remove it. Or, if it is all one text: {_WHOLE_IN_QUOTES}"
        return "More follows a closing quote or bracket.", mend, at
    return "A sign on this line has a meaning of its own in YAML.", _WHOLE_IN_QUOTES, at


def _inside_brackets(text: str, opened: int, at: int, before: str) -> tuple[str, str, int]:
    found, bracket = text[at : at + 1], text[opened : opened + 1]
    if found == "[" and re.search(r"\bin\s*$", before):
        mend = "Put the whole expression in single quotes, as in when: 'block in [1, 2]'."
        return "Inside { } an expression can't hold square brackets or a comma.", mend, at
    if before.count("(") > before.count(")") and "," in before[before.rfind("(") :]:
        mend = "Put the whole expression in single quotes."
        return "Inside { } a comma ends a value, so this expression is cut short.", mend, at
    if bracket in ("{", "[") and (not found or "\n" in text[opened:at]):
        mend = f"Close it with {'}' if bracket == '{' else ']'}, and put a comma between the entries."
        return f"The {bracket} on this line is not closed, or a comma is missing after it.", mend, opened
    mend = "Put a comma between the entries, and quotes around any text that holds a colon, a quote or a bracket."
    return "What is inside the brackets can't be told apart.", mend, at
