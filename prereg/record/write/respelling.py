"""Ids that a spreadsheet or a script has spelt anew: 007 as 7, 7 as 7.0, or p7 as P7.

Such ids are different participants while both are supplied. One that takes the other's place is the same person, or
saving a file again could drop everyone and have them arrive in a new order.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:[.,]0+)?")


def respelt(unknown: Iterable[str], vanished: Iterable[str]) -> dict[str, str]:
    """For each unknown id that is another spelling of exactly one vanished id, that id."""
    if not (old := _by_plain_spelling(vanished)):
        return {}
    alike = ((labels, old.get(plain, [])) for plain, labels in _by_plain_spelling(unknown).items())
    return {new[0]: was[0] for new, was in alike if len(new) == len(was) == 1}


def earlier_spellings(label: str, widths: Iterable[int]) -> set[str]:
    """How an id may have been spelt, where others that were respelt had these lengths."""
    plain = _plain(label)
    start, slash, last = label.rpartition("/")
    padded = (start + slash + _plain(last).zfill(width - len(start + slash)) for width in widths)
    return {plain, plain.upper(), f"{plain}.0", *padded}


def _plain(label: str) -> str:
    """An id made of several columns, such as Leiden/007, is respelt part by part."""
    numbers = ((part, _WHOLE_NUMBER.fullmatch(part)) for part in label.split("/"))
    return "/".join(number[1] if number else part.casefold() for part, number in numbers)


def _by_plain_spelling(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[_plain(label)].append(label)
    return groups
