"""What the data show to be wrong with a linear model, and the model that suits them better."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from prereg.evidence.linear.terms import (
    Factor,
    Term,
    Variables,
    columns,
    combinations,
    factors_of,
    has_covariate,
    varies_within,
)
from prereg.evidence.statistic import Statistic
from prereg.table import Column, Floats, Table

MOST_WITHIN = 5
"""A model can't hold the slopes of more factors at once than this."""
FEWEST_IN_A_CELL = 5
MISJUDGED_VARIANCE = 1.3
"""The factor by which pooling may misjudge an effect's sampling variance before that is worth a second analysis."""


def with_lower_orders(terms: Sequence[Term]) -> list[Term]:
    """The terms and all their parts, each once and the smallest first."""
    sized = ((term, size) for term in terms for size in range(1, min(len(term), MOST_WITHIN) + 1))
    found = (part for term, size in sized for part in itertools.combinations(term[: 2 * MOST_WITHIN], size))
    return sorted({frozenset(part): part for part in found}.values(), key=len)


def possible_slopes(variables: Variables, units: Sequence[str], terms: Sequence[Term]) -> Iterator[Term]:
    """The slopes of these fixed terms and their parts that the data can tell from noise, for each random factor."""
    for unit in units:
        levels = variables[unit]
        assert isinstance(levels, Factor)
        varying = {name for term in terms for name in term if varies_within(variables[name], levels.codes)}
        for part in with_lower_orders([tuple(name for name in term if name in varying) for term in terms]):
            cells = combinations(each for name in (unit, *part) if isinstance(each := variables[name], Factor))[1]
            if cells * (2 if has_covariate(part, variables) else 1) < len(levels.codes):
                yield unit, *part


def precisions_of_cells(residuals: Floats, factors: Mapping[str, Factor]) -> Floats | None:
    """Each row's relative precision, where groups differ so in size and spread that a pooled variance misleads."""
    cell, _ = combinations(factors.values())
    counts = np.bincount(cell)
    if counts.min() < FEWEST_IN_A_CELL:
        return None
    variances = np.bincount(cell, residuals**2) / (counts - 1)
    misjudged = np.sum(variances / counts) / (np.average(variances, weights=counts - 1) * np.sum(1 / counts))
    if variances.min() <= 1e-9 * variances.max() or 1 / MISJUDGED_VARIANCE < misjudged < MISJUDGED_VARIANCE:
        return None
    return np.asarray(variances.mean() / variances[cell])


def logistic_statistic(
    table: Table, outcome: str, variables: Variables, tested: Sequence[Term], others: Sequence[Term]
) -> Statistic:
    """The same terms in a logistic model. Their columns are coded as under the g prior, and numbered."""
    from prereg.methods.coefficient.test import Coefficient

    values = table[outcome].values
    made: dict[str, Column] = {"y": Column("boolean", (values == values.max()).astype(float))}
    variables = {
        name: each.as_observed() if isinstance(each, Factor) else (each - each.mean()) / each.std()
        for name, each in variables.items()
    }
    named: dict[frozenset[str], list[str]] = {frozenset(): ["1"]}
    fixed: list[str] = []
    random: dict[frozenset[str], list[str]] = {}
    for term in (*tested, *others):
        units = frozenset(factors_of(term, variables, random=True))
        if (part := frozenset(term) - units) not in named:
            coded = columns(term, variables, len(table)).T
            named[part] = [f"x{len(made) + position}" for position in range(len(coded))]
            made |= {name: Column("number", each) for name, each in zip(named[part], coded, strict=True)}
        (random.setdefault(units, []) if units else fixed).extend(named[part])
    for position, (units, own) in enumerate(random.items()):
        codes, levels = combinations(factors_of(tuple(sorted(units)), variables, random=True).values())
        made[f"u{position}"] = Column("text", codes.astype(float), tuple(map(str, range(levels))))
        fixed.append(f"({' + '.join(own if '1' in own else ['0', *own])} || u{position})")
    names = [name for term in tested for name in named[frozenset(term)]]
    formula, term = f"y ~ {' + '.join(fixed)}", names[0] if len(names) == 1 else tuple(names)
    test = Coefficient(type="coefficient", formula=formula, likelihood="bernoulli", term=term)
    return test.reduce(Table(made, table.person, table.row))
