"""Bayes factors for a file of cases, one JSON object a line. Cases of one kind are computed as one array."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prereg.errors import MOST_PROBLEMS_SHOWN, InputError, PreregError, Problem
from prereg.evidence.priors import Prior
from prereg.evidence.statistic import Statistic
from prereg.study.bf.cases import read_case

MOST_BYTES = 200_000_000
MOST_CHARACTERS_IN_LINE = 10_000
LINES_AT_ONCE = 20_000


class Answer(NamedTuple):
    """`id` is the case's own, or else its line number."""

    id: int | str
    log_bf10: float
    error: float

    def json(self) -> str:
        """One line of the output. JSON has no infinity, so that is written as text."""
        log = repr(self.log_bf10) if math.isfinite(self.log_bf10) else f'"{json.dumps(self.log_bf10)}"'
        return f'{{"id": {json.dumps(self.id)}, "log_bf10": {log}, "error": {self.error:.1e}}}'


class _Question(NamedTuple):
    line: int
    id: int | str
    statistic: Statistic
    h1: Prior
    h0: Prior | None
    direction: str | None

    def kind(self) -> Hashable:
        h0 = self.h0.stacking_key() if self.h0 else None
        return self.statistic.stacking_key(), self.h1.stacking_key(), h0, self.direction


def weigh_file(path: Path) -> list[Answer]:
    """In the order of the file, or of standard input for "-". One bad line refuses them all."""
    name = "standard input" if str(path) == "-" else str(path)
    lines = [(number, line) for number, line in enumerate(_read(path, name).split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError.of("There are no cases in it.", "Put one JSON object on each line.", file=name)
    answers: list[Answer] = []
    failures: dict[int, PreregError] = {}
    for first in range(0, len(lines), LINES_AT_ONCE):
        kinds: dict[Hashable, list[_Question]] = defaultdict(list)
        for question in _questions(lines[first : first + LINES_AT_ONCE], failures):
            kinds[question.kind()].append(question)
        found = dict(answer for alike in kinds.values() for answer in _answers(alike, failures))
        answers += (found[line] for line in sorted(found))
    if failures:
        raise InputError(*_located(failures, name))
    return answers


def _read(path: Path, name: str) -> str:
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError.of(f"It is larger than {MOST_BYTES // 10**6} MB.", "Split it into several files.", file=name)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError.of("This is not text in UTF-8.", "Save it as JSON Lines, in UTF-8.", file=name) from None


def _questions(lines: Sequence[tuple[int, str]], failures: dict[int, PreregError]) -> Iterator[_Question]:
    for number, line in lines:
        if len(failures) >= MOST_PROBLEMS_SHOWN:
            return
        try:
            if len(line) > MOST_CHARACTERS_IN_LINE:
                raise InputError.of(f"It has over {MOST_CHARACTERS_IN_LINE:,} characters.", "Put one case on a line.")
            case = read_case(line)
            name, h0 = number if case.id is None else case.id, case.h0.build() if case.h0 else None
            yield _Question(number, name, case.stat.build(), case.h1.build(), h0, case.side)
        except InputError as error:
            failures[number] = error


def _answers(alike: Sequence[_Question], failures: dict[int, PreregError]) -> Iterator[tuple[int, Answer]]:
    """Where the array fails, its halves are tried, until the lines at fault are found."""
    first = alike[0]
    statistic, h1 = first.statistic.stacked([q.statistic for q in alike]), first.h1.stacked([q.h1 for q in alike])
    h0 = first.h0.stacked([q.h0 for q in alike if q.h0]) if first.h0 else None
    try:
        result = statistic.weigh(h1, h0, first.direction)
    except PreregError as error:
        if len(alike) == 1:
            failures[first.line] = error
        elif len(failures) < MOST_PROBLEMS_SHOWN:
            yield from _answers(alike[: len(alike) // 2], failures)
            yield from _answers(alike[len(alike) // 2 :], failures)
        return
    logs, errors = (np.atleast_1d(values).tolist() for values in (result.log_bf10, result.error))
    for question, log_bf10, bound in zip(alike, logs, errors, strict=True):
        yield question.line, Answer(question.id, log_bf10, bound)


def _located(failures: dict[int, PreregError], name: str) -> Iterator[Problem]:
    for line in sorted(failures):
        yield from failures[line].at(file=name, place=f"line {line}").problems
