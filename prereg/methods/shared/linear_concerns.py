"""What the data show to be wrong with a linear model, and the model that suits them better."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from prereg.errors import InputError, NumericalError
from prereg.evidence import priors
from prereg.evidence.linear.terms import (
    MOST_TERMS,
    Factor,
    Term,
    Variables,
    combinations,
    has_covariate,
    parts,
    spell,
    varies_within,
    with_lower_orders,
)
from prereg.evidence.statistic import Statistic
from prereg.methods.base import Concern, is_yes_no
from prereg.methods.shared.factors import factor
from prereg.methods.shared.linear_models import LinearTest
from prereg.methods.shared.variances import unequal_sds
from prereg.table import Table
from prereg.words import listed

MANY_ROWS, SMALL_INTERCEPTS = 10, 0.1
WORTH_TELLING = 0.5
"""The change in the log Bayes factor from which the prior of the intercepts is a concern."""


def random_term_concerns(test: LinearTest, table: Table, h1: priors.Prior | None) -> Iterator[Concern]:
    """Slopes that the model lacks, and intercepts that vary less than its prior allows."""
    slopes, statistic = with_slopes(test, table)
    if slopes:
        cause = f"The data have repeated measures, but the model lacks the random slopes {listed(slopes)}."
        effect = "If those effects differ, it misjudges the evidence."
        # The scale of the slopes is left to the prior, as it would be in a plan that had them.
        prior = replace(h1, slopes=None) if isinstance(h1, priors.G) else None
        yield Concern(f"{cause} {effect}", f"the model with random slopes {listed(slopes)}", statistic, prior)
    elif isinstance(h1, priors.G) and h1.random == 1 and not (test.has_slopes or test.parameter.random_scale):
        yield from _with_small_intercepts(test, table, h1)


def yes_no_concern(test: LinearTest, table: Table) -> Concern | None:
    """Where the outcome has only two values."""
    cause = f"{test.outcome} has only two values, so its noise is not normal. A logistic model suits it."
    return Concern(cause) if is_yes_no(table[test.outcome].values) else None


def unequal_variances(test: LinearTest, table: Table) -> Iterator[Concern]:
    """Where one variance for all groups misleads."""
    if test.variances == "unequal":
        return
    checked = (test if test.variances == "checked" else test.model_copy(update={"variances": "checked"})).reduce(table)
    if checked.groups:
        analysis = "the model with each group weighted by its own variance (Johansen, 1980)"
        yield Concern(unequal_sds(checked.groups.variances), analysis, checked, is_met=test.variances == "checked")


def _with_small_intercepts(test: LinearTest, table: Table, h1: priors.G) -> Iterator[Concern]:
    """An effect between items, or between participants, is weighed against how much those differ."""
    variables, names = test.columns(table), [name for _, term in test.tested() for name in term]
    for unit in test.units(table.participant):
        codes = factor(table, unit).codes
        if len(table) >= MANY_ROWS * len(np.unique(codes)) and not any(
            varies_within(variables[n], codes) for n in names
        ):
            statistic, small = test.reduce(table), replace(h1, random=SMALL_INTERCEPTS, slopes="per_trial")
            with suppress(NumericalError):
                if abs(statistic.weigh(small).log_bf10 - statistic.weigh(h1).log_bf10) > WORTH_TELLING:
                    cause = f"The levels of {unit} differ less than the prior expects, which weakens the evidence."
                    yield Concern(cause, f"the model with random: {SMALL_INTERCEPTS} in its prior", statistic, small)
            return


def with_slopes(test: LinearTest, table: Table) -> tuple[list[str], Statistic | None]:
    """The random slopes that the model lacks although the data allow them, and its statistic with those."""
    variables, units = test.columns(table), test.units(table.participant)
    tested, known = [term for _, term in test.tested()], {frozenset(term) for _, term in test.terms()}
    nuisance = [term for term in map(parts, test.nuisance) if not has_covariate(term, variables)]
    found = () if test.parameter.random_scale else _possible_slopes(variables, units, [*tested, *nuisance])
    slopes = [spell(slope) for slope in sorted(found, key=len) if frozenset(slope) not in known][:MOST_TERMS]
    # The largest slopes may be too many, or may leave no noise.
    for count in range(len(slopes), 0, -1):
        with suppress(InputError):
            return slopes[:count], test.model_copy(update={"random": (*test.random, *slopes[:count])}).reduce(table)
    return [], None


def _possible_slopes(variables: Variables, units: Sequence[str], terms: Sequence[Term]) -> Iterator[Term]:
    """The slopes of these fixed terms and their parts that the data can tell from noise, for each random factor."""
    for unit in units:
        levels = variables[unit]
        assert isinstance(levels, Factor)
        varying = {name for term in terms for name in term if varies_within(variables[name], levels.codes)}
        for part in with_lower_orders([tuple(name for name in term if name in varying) for term in terms]):
            cells = combinations(each for name in (unit, *part) if isinstance(each := variables[name], Factor))[1]
            if cells * (2 if has_covariate(part, variables) else 1) < len(levels.codes):
                yield unit, *part
