"""The figures of results, which are kept out of the ledger (docs/record-format.md, "Results").

A Bayes factor from before an erasure would let anyone solve for the erased score. So the ledger, which can't change,
has only the conclusions. The figures lie in a salted file that an erasure removes.
"""

from collections.abc import Iterable, Mapping
from itertools import islice

from pydantic import ValidationError

from prereg.record.format.entries import AnalysedEntry, Entry, Run
from prereg.record.format.file_names import numbered_file
from prereg.record.format.ledger import LEDGER, damaged, sha256
from prereg.record.format.sealing import random_salts
from prereg.record.results import Outcome
from prereg.result import Result

FIGURES = ("log_bf10", "p", "probability")


class Figures(Result):
    """A record's numbers/NNNN.json."""

    salt: str
    """Random, so that the file can't be guessed from its seal once an erasure has removed it."""
    outcomes: tuple[Outcome, ...]
    """The entry's `outcomes`, `all_data`, `restated` and `as_edited`, one after the other, with their figures."""


def split_figures(entry: Entry, number: int) -> tuple[Entry, dict[str, bytes]]:
    """The entry as the ledger stores it, and the file with its figures if it has any."""
    outcomes = _outcomes(entry)
    if (bare := _bare(outcomes)) == outcomes:
        return entry, {}
    content = Figures(salt=random_salts(1)[0], outcomes=outcomes).model_dump_json(exclude_defaults=True)
    return _with_outcomes(entry, bare), {numbered_file("numbers", number): content.encode() + b"\n"}


def with_figures(entry: Entry, number: int, files: Mapping[str, bytes]) -> Entry:
    """A stored entry with its figures put back, or marked as erased. A wrong file is left for `check_files`."""
    name, stored = numbered_file("numbers", number), _outcomes(entry)
    if any(outcome.erased for outcome in stored):
        raise damaged("A result is marked as erased.", LEDGER, f"line {number}")
    if name not in entry.files:
        return entry
    if name not in files or sha256(files[name]) != entry.files[name]:
        return _with_outcomes(entry, (outcome.model_copy(update={"erased": True}) for outcome in stored))
    try:
        outcomes = Figures.model_validate_json(files[name]).outcomes
    except ValidationError:
        outcomes = ()
    if _bare(outcomes) != stored:
        raise damaged("It does not hold the figures of its entry's results.", name)
    return _with_outcomes(entry, outcomes)


def _bare(outcomes: Iterable[Outcome]) -> tuple[Outcome, ...]:
    return tuple(outcome.model_copy(update=dict.fromkeys(FIGURES)) for outcome in outcomes)


def _outcomes(entry: Entry) -> tuple[Outcome, ...]:
    if not isinstance(entry, AnalysedEntry) or not entry.results:
        return ()
    others = entry.restated + entry.as_edited if isinstance(entry, Run) else ()
    return entry.results.outcomes + entry.results.all_data + others


def _with_outcomes(entry: Entry, outcomes: Iterable[Outcome]) -> Entry:
    if not isinstance(entry, AnalysedEntry) or not entry.results:
        return entry
    rest = iter(outcomes)

    def refilled(holder: Result, *keys: str) -> dict[str, tuple[Outcome, ...]]:
        return {key: tuple(islice(rest, len(getattr(holder, key)))) for key in keys}

    results = entry.results.model_copy(update=refilled(entry.results, "outcomes", "all_data"))
    others = refilled(entry, "restated", "as_edited") if isinstance(entry, Run) else {}
    return entry.model_copy(update={"results": results, **others})
