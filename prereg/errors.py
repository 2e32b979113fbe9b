"""Everything that can go wrong for a user, said as where, why and how to mend it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Self

MOST_PROBLEMS_SHOWN = 25
MOST_SUGGESTED = 25


@dataclass(frozen=True)
class Action:
    """Something the user can do, by its names in the Python API. Each front end words it in its own way."""

    command: str = ""
    """Such as "amend". Empty for the command that has just been tried."""
    option: str = ""
    """Such as "allow_scripts"."""

    def as_python(self) -> str:
        """Such as `amend(reason=...)`."""
        option = self.option and f"{self.option}=..."
        return f"{self.command}({option})" if self.command else option


@dataclass(frozen=True)
class Problem:
    """One thing wrong. `cause` and `mend` are whole sentences; `place` is like "line 12" or "row 8, column rt"."""

    cause: str
    mend: str = ""
    file: str = ""
    place: str = ""
    action: Action | None = None
    """What carries out the mend. The mend itself is plain English, and spells no flag."""
    key: tuple[str | int, ...] = ()
    """In a plan, the path to the key that is at fault, so that a form can show the problem there."""

    def worded(self, word: Callable[[Action], str]) -> str:
        """One line, with the action as `word` spells it in brackets at the end of the mend."""
        where = ", ".join(part for part in (self.file, self.place) if part)
        mend = f"{self.mend.removesuffix('.')} ({word(self.action)})." if self.action else self.mend
        return " ".join(part for part in (where and f"{where}:", self.cause, mend) if part)

    def __str__(self) -> str:
        return self.worded(Action.as_python)


class PreregError(Exception):
    """The root of every error that prereg raises on purpose."""

    exit_status = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @classmethod
    def of(cls, cause: str, mend: str = "", *, file: str = "", place: str = "", action: Action | None = None) -> Self:
        """An error with one problem."""
        return cls(Problem(cause, mend, file, place, action))

    def at(self, *, file: str = "", place: str = "") -> Self:
        """The same error, with what an outer caller knows of where it happened."""
        return type(self)(
            *(
                replace(problem, file=problem.file or file, place=", ".join(filter(None, (place, problem.place))))
                for problem in self.problems
            )
        )

    def worded(self, word: Callable[[Action], str]) -> str:
        """A line for each problem, with actions as `word` spells them."""
        lines = [problem.worded(word) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > MOST_PROBLEMS_SHOWN:
            lines.append(f"... and {len(self.problems) - MOST_PROBLEMS_SHOWN:,} more.")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.worded(Action.as_python)


class InputError(PreregError, ValueError):
    """A plan, a data file or an argument that can't be used."""


class NotComputableError(InputError):
    """The data can't give this statistic, though more data might: no spread, an empty cell."""


class TooFewError(NotComputableError):
    """Nothing is wrong with the data but their number."""


class NumericalError(PreregError):
    """A result whose numerical error could not be brought under the promised bound."""


class DamagedRecordError(PreregError):
    """A record whose files are not the ones that were written."""

    exit_status = 3


def refused_by_the_system(error: OSError | MemoryError) -> PreregError:
    """What to tell the user of a failure that is no fault of prereg's."""
    if isinstance(error, MemoryError):
        return PreregError.of("This needs more memory than is free.", "Close other programs, or use a larger computer.")
    mend = "Check the path and its permissions, that no other program has it open, and that the disk has room."
    return PreregError.of(f"{error.strerror or error}.", mend, file=str(error.filename or ""))


def suggest(word: str, known: Iterable[str]) -> str:
    """A mend for a name that is not one of the `known` ones."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word[:100].casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]}?"
    names = sorted(by_folded.values())
    more = f", or {len(names) - MOST_SUGGESTED:,} more" * (len(names) > MOST_SUGGESTED)
    return f"Use one of: {', '.join(names[:MOST_SUGGESTED])}{more}." if names else ""
