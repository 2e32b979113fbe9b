"""Each hypothesis's statistic under every combination of the steps' alternatives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from prereg.analysis.examination import Examination
from prereg.analysis.sample import select
from prereg.analysis.sensitivity.branching import Options, Picks, branches, options_of
from prereg.analysis.splits import Splits, effects_table
from prereg.errors import InputError
from prereg.evidence.statistic import Statistic
from prereg.plan.hypothesis import Hypothesis
from prereg.steps import Context
from prereg.table import Table, starts_of


@dataclass(frozen=True, eq=False)
class Reduction:
    n: int | None
    statistic: Statistic | None
    note: str | None = None


def reductions(examination: Examination, hypotheses: Sequence[Hypothesis]) -> dict[str, list[Reduction]]:
    """For each hypothesis, in the order of `itertools.product` over the options of its steps."""
    plan, context, start = examination.plan, examination.context, examination.analysed
    own = {each.id: (each, options_of(each.steps)) for each in hypotheses if not each.test.pools}
    found: dict[str, dict[Picks, Reduction]] = {name: {} for name in own}
    for picks, common in branches(options_of(plan.steps), start, context) if own else ():
        for name, (hypothesis, options) in own.items():
            for more, table in _own_branches(options, common, context):
                found[name][picks + more] = _reduction(hypothesis, table, start)
    ordered = {name: [each[picks] for picks in sorted(each)] for name, each in found.items()}
    for hypothesis in hypotheses:
        if source := hypothesis.test.pools:
            tables = _pooled(examination, plan.hypothesis(source))
            ordered[hypothesis.id] = [_reduction(hypothesis, table, start) for table in tables]
    return ordered


def _own_branches(
    options: Sequence[Options], common: Table | InputError, context: Context
) -> Iterator[tuple[Picks, Table | InputError]]:
    if isinstance(common, InputError) or not options:
        return ((picks, common) for picks in product(*(range(len(each)) for each in options)))
    return branches(options, common, context)


def _pooled(examination: Examination, source: Hypothesis) -> Iterator[Table | InputError]:
    """The effects that the splits give in each universe of the hypothesis that is pooled."""
    plan = examination.plan
    for choice in product(*options_of((*plan.steps, *source.steps))):
        varied = source.model_copy(update={"steps": tuple(step for step in choice if step)})
        universe = plan.model_copy(update={"steps": (), "hypotheses": (varied,)})
        try:
            splits = Splits(universe, examination.analysed, examination.context)
            yield effects_table(splits.fits(varied, examination.end))
        except InputError as error:
            yield error


def _reduction(hypothesis: Hypothesis, prepared: Table | InputError, start: Table) -> Reduction:
    if isinstance(prepared, InputError):
        return Reduction(None, None, _without_ids(prepared, start))
    n = None
    try:
        n = (table := select(hypothesis, prepared)).people
        return Reduction(n, hypothesis.test.reduce(table))
    except InputError as error:
        return Reduction(n, None, _without_ids(error, start))


def _without_ids(error: InputError, table: Table) -> str:
    """Results hold no id, so that they stay the same under pseudonyms and name nobody who withdraws."""
    first = error.problems[0]
    message = ": ".join(filter(None, (first.place, first.cause)))
    if table.participant is None or not re.search(r"participant \S", message):
        return message
    named = [who for row in starts_of(table.person).tolist() if (who := table.who(row)) in message]
    for who in sorted(named, key=len, reverse=True):
        message = message.replace(who, "a participant")
    return message
