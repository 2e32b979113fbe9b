"""Reads a model formula in lme4's notation. Names are columns, and nothing is ever evaluated."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, NoReturn

from prereg.words import quoted

LONGEST = 2000
DEEPEST = 10
MOST_TERMS = 64
MOST_RANDOM_TERMS = 12
_PLAIN = r"[^\W\d][\w.]*"
_TOKEN = re.compile(rf"`[^`]+`|{_PLAIN}|[0-9.]+|\|\||\S")
_EXAMPLE = "Write it like rt ~ condition + (1 + condition | id)."


class Term(NamedTuple):
    """A product of columns. The intercept has none."""

    columns: tuple[str, ...]
    nesting: frozenset[str] = frozenset()
    """Those that stand to the left of a slash: the others have an effect within each of their levels."""


INTERCEPT = Term(())


class Random(NamedTuple):
    """Terms whose effects differ between the levels of a factor, which may be a product of columns."""

    terms: tuple[Term, ...]
    factor: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """Terms are in R's order: the intercept, main effects, and then ever higher interactions."""

    text: str
    """With regular spaces, so that a plan's hash does not depend on them."""
    outcome: str
    fixed: tuple[Term, ...]
    random: tuple[Random, ...]

    @property
    def predictors(self) -> list[str]:
        """The columns that have effects."""
        terms = (*self.fixed, *(term for random in self.random for term in random.terms))
        return list(dict.fromkeys(name for term in terms for name in term.columns))

    @property
    def groupings(self) -> list[str]:
        """The columns of the random factors."""
        return list(dict.fromkeys(name for random in self.random for name in random.factor.columns))


def spelt(column: str) -> str:
    """A column's name as a formula needs it."""
    return column if re.fullmatch(_PLAIN, column) else f"`{column}`"


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Raises `ValueError` with a cause and a mend."""
    if len(text) > LONGEST:
        raise ValueError(f"The formula has more than {LONGEST:,} characters. Use fewer terms, or shorter names.")
    return _Parser(_TOKEN.findall(text)).formula()


@dataclass
class _Sum:
    terms: dict[frozenset[str], Term] = field(default_factory=dict)
    intercept: bool | None = None
    """`None` where neither 0 nor 1 is written."""
    random: list[Random] = field(default_factory=list)

    def add(self, *terms: Term) -> "_Sum":
        for term in terms:
            self.terms.setdefault(frozenset(term.columns), term)
            if len(self.terms) > MOST_TERMS:
                raise ValueError(f"The formula stands for more than {MOST_TERMS} terms. Leave out some interactions.")
        return self

    def factors(self) -> list[Term]:
        """Its terms, where it is part of a product or names a random factor."""
        if self.random or self.intercept is not None or not self.terms:
            raise ValueError(f"Only columns can be multiplied, or stand after a bar. {_EXAMPLE}")
        return list(self.terms.values())

    def times(self, other: "_Sum") -> "_Sum":
        pairs = ((a, b) for a in self.factors() for b in other.factors())
        return _Sum().add(*(Term(tuple(dict.fromkeys(a.columns + b.columns)), a.nesting | b.nesting) for a, b in pairs))


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self.at, self.depth = tokens, 0, 0
        self.names: list[str] = []

    def formula(self) -> Formula:
        outcome = self._name()
        if self._take("|"):
            raise ValueError("Only the outcome stands before the ~. Name a binomial's column of trials under trials.")
        self._expect("~")
        model = self._sum()
        if self._take("|", "||"):
            raise ValueError(f"A random term needs brackets. {_EXAMPLE}")
        self._expect("")
        if outcome in self.names[1:]:
            raise ValueError(f"{outcome} is the outcome, so it can't be a predictor too. Take it out.")
        if len(model.random) > MOST_RANDOM_TERMS:
            raise ValueError(f"The formula has more than {MOST_RANDOM_TERMS} random terms. Leave some out.")
        spaced = (f" {token} " if token in ("~", "+", "-", "*", "/", "|", "||") else token for token in self.tokens)
        return Formula("".join(spaced), outcome, self._ordered(model), tuple(model.random))

    def _ordered(self, found: _Sum) -> tuple[Term, ...]:
        terms = [
            Term(tuple(sorted(columns, key=self.names.index)), nesting) for columns, nesting in found.terms.values()
        ]
        return (INTERCEPT,) * (found.intercept is not False) + tuple(sorted(terms, key=lambda term: len(term.columns)))

    def _sum(self) -> _Sum:
        total = _Sum()
        sign = self._take("-") or "+"
        while sign:
            part = self._product()
            if part.intercept is not None:
                total.intercept = part.intercept == (sign == "+")
            if sign == "+":
                total.add(*part.terms.values()).random.extend(part.random)
            elif part.random:
                raise ValueError("A random term can't be subtracted. Leave it out instead.")
            else:
                total.terms = {key: term for key, term in total.terms.items() if key not in part.terms}
            sign = self._take("+", "-")
        return total

    def _product(self) -> _Sum:
        found = self._interaction()
        while operator := self._take("*", "/"):
            other, terms = self._interaction(), found.factors()
            if operator == "*":
                found.add(*other.factors(), *found.times(other).factors())
            else:
                outer = tuple(dict.fromkeys(name for term in terms for name in term.columns))
                found.add(*_Sum().add(Term(outer, frozenset(outer))).times(other).factors())
        return found

    def _interaction(self) -> _Sum:
        found = self._power()
        while self._take(":"):
            found = found.times(self._power())
        return found

    def _power(self) -> _Sum:
        found = base = self._atom()
        if self._take("^"):
            if len(base.factors()) == 1 or not (order := self._take(*"23456")):
                raise ValueError("^ gives interactions, as in (a + b + c)^2. For a square, derive a column in a step.")
            for _ in range(int(order) - 1):
                found = found.times(base)
        return found

    def _atom(self) -> _Sum:
        if digit := self._take("0", "1"):
            return _Sum(intercept=digit == "1")
        if not self._take("("):
            return _Sum().add(Term((self._name(),)))
        self.depth += 1
        if self.depth > DEEPEST:
            raise ValueError(f"The formula has brackets more than {DEEPEST} deep. Write its terms out.")
        found = self._sum()
        if bar := self._take("|", "||"):
            if found.random or not (terms := self._ordered(found)):
                raise ValueError(f"A random term needs an intercept or slopes before its bar. {_EXAMPLE}")
            found = _Sum(random=[Random(terms, factor, bar == "|") for factor in self._sum().factors()])
        self._expect(")")
        self.depth -= 1
        return found

    def _name(self) -> str:
        token = self._next
        if not re.fullmatch(rf"`[^`]+`|{_PLAIN}", token):
            self._fail("a column")
        self.at += 1
        if self._next == "(":
            mend = "Make such a column with a derive step; for a log, there is also likelihood: lognormal."
            raise ValueError(f"A formula can't call a function such as {quoted(token)}. {mend}")
        self.names.append(token.strip("`"))
        return self.names[-1]

    @property
    def _next(self) -> str:
        return self.tokens[self.at] if self.at < len(self.tokens) else ""

    def _take(self, *wanted: str) -> str:
        if (token := self._next) not in wanted:
            return ""
        self.at += 1
        return token

    def _expect(self, token: str) -> None:
        if self._next != token:
            self._fail(token or "a + or its end")
        self.at += 1

    def _fail(self, wanted: str) -> NoReturn:
        found = f"has {quoted(self._next)}" if self._next else "ends"
        raise ValueError(f"The formula {found} where it needs {wanted}. {_EXAMPLE} Put an unusual name in backticks.")
