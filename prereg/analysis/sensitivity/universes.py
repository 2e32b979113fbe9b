"""Each hypothesis's statistic under every combination of the steps' alternatives."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from prereg.analysis.decisions import facts_asked, facts_of
from prereg.analysis.examination import Examination
from prereg.analysis.sample import select
from prereg.analysis.sensitivity.branching import Options, Picks, branches, options_of
from prereg.analysis.splits import Splits, effects_table
from prereg.errors import InputError, NumericalError
from prereg.evidence.statistic import Statistic
from prereg.plan.hypothesis import Hypothesis
from prereg.steps import Context, Step
from prereg.table import Table, starts_of


@dataclass(frozen=True, eq=False)
class Reduction:
    n: int | None
    statistic: Statistic | None
    note: str | None = None


Grid = list[list[Reduction]]
"""[combination of the common steps, combination of its own], each in the order of `itertools.product`."""


def reductions(
    examination: Examination, hypotheses: Sequence[Hypothesis]
) -> tuple[dict[tuple[str, int], Grid], list[dict[str, float]]]:
    """The grid of each branch of each hypothesis, and the facts that conditions ask for in each common combination."""
    plan, context, start = examination.plan, examination.context, examination.analysed
    every = {(each.id, number): branch for each in hypotheses for number, branch in enumerate(each.branches)}
    own = {key: options_of(branch.steps) for key, branch in every.items() if not branch.test.pools}
    found: dict[tuple[str, int], dict[Picks, list[Reduction]]] = {key: {} for key in own}
    facts, asked, merge = {}, facts_asked(plan), plan.rounding == "merged"
    for picks, common in branches(options_of(plan.steps), start, context):
        facts[picks] = dict.fromkeys(asked, math.nan)
        if asked and isinstance(common, Table):
            with suppress(InputError):
                facts[picks] = facts_of(plan, common)
        for key, options in own.items():
            row = {
                more: _reduction(every[key], table, start, merge)
                for more, table in _own_branches(options, common, context)
            }
            found[key][picks] = [row[more] for more in sorted(row)]
    grids = {key: [rows[picks] for picks in sorted(rows)] for key, rows in found.items()}
    for key, branch in every.items():
        if source := branch.test.pools:
            tables = _pooled(examination, plan.hypothesis(source))
            grids[key] = [[_reduction(branch, table, start, False) for table in row] for row in tables]
    return grids, [facts[picks] for picks in sorted(facts)]


def _own_branches(
    options: Sequence[Options], common: Table | InputError, context: Context
) -> Iterator[tuple[Picks, Table | InputError]]:
    if isinstance(common, InputError) or not options:
        return ((picks, common) for picks in product(*(range(len(each)) for each in options)))
    return branches(options, common, context)


def _pooled(examination: Examination, source: Hypothesis) -> Iterator[list[Table | InputError]]:
    """The effects that the splits give in each universe of the hypothesis that is pooled, as in a `Grid`."""
    plan = examination.plan

    def effects(common: Sequence[Step | None], own: Sequence[Step | None]) -> Table | InputError:
        varied = source.model_copy(update={"steps": tuple(filter(None, own))})
        hypotheses = tuple(varied if each.id == source.id else each for each in plan.hypotheses)
        universe = plan.model_copy(update={"steps": tuple(filter(None, common)), "hypotheses": hypotheses})
        try:
            splits = Splits(universe, examination.analysed, examination.context)
            return effects_table(splits.fits(varied, examination.end))
        except InputError as error:
            return error

    for common in product(*options_of(plan.steps)):
        yield [effects(common, own) for own in product(*options_of(source.steps))]


def _reduction(hypothesis: Hypothesis, prepared: Table | InputError, start: Table, merge: bool) -> Reduction:
    if isinstance(prepared, InputError):
        return Reduction(None, None, _without_ids(prepared, start))
    n = None
    try:
        n = (table := select(hypothesis, prepared, merge)).people
        return Reduction(n, hypothesis.test.reduce(table))
    except (InputError, NumericalError) as error:
        return Reduction(n, None, _without_ids(error, start))


def _without_ids(error: InputError | NumericalError, table: Table) -> str:
    """Results hold no id, so that they stay the same under pseudonyms and name nobody who withdraws."""
    first = error.problems[0]
    message = ": ".join(filter(None, (first.place, first.cause)))
    if table.participant is None or not re.search(r"participant \S", message):
        return message
    named = [who for row in starts_of(table.person).tolist() if (who := table.who(row)) in message]
    for who in sorted(named, key=len, reverse=True):
        message = message.replace(who, "a participant")
    return message
