"""A linear model's terms in a logistic model, to stand beside it where the outcome is yes or no."""

from collections.abc import Sequence

from prereg.evidence.linear.terms import Factor, Term, Variables, columns, combinations, factors_of
from prereg.evidence.statistic import Statistic
from prereg.methods.coefficient.test import Coefficient
from prereg.table import Column, Table


def logistic_statistic(
    table: Table, outcome: str, variables: Variables, tested: Sequence[Term], others: Sequence[Term]
) -> Statistic:
    """The terms' columns are coded as under the g prior, and numbered."""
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
    formula, asked = f"y ~ {' + '.join(fixed)}", names[0] if len(names) == 1 else tuple(names)
    test = Coefficient(type="coefficient", formula=formula, likelihood="bernoulli", term=asked)
    return test.reduce(Table(made, table.person, table.row))
