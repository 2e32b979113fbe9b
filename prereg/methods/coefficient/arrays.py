"""From a table to the arrays of a mixed model. What the data can't identify is refused here, by name."""

from dataclasses import replace

import numpy as np

from prereg.errors import InputError, NotComputableError, TooFewError
from prereg.evidence.mixed import families
from prereg.evidence.mixed.model import Data, RandomTerm
from prereg.methods.base import at_level
from prereg.methods.coefficient.design import Design, Varying
from prereg.methods.coefficient.keys import COUNTS, NORMAL, CoefficientKeys
from prereg.table import Floats, Ints, Mask, Table
from prereg.words import counted, listed

MOST_CATEGORIES = 30
LARGEST_COUNT = 1e9
COLLINEAR = 1e-7
MORE_DATA = "Collect more data."


def data_of(design: Design, table: Table) -> Data:
    """A binomial's successes are the first half of its rows, and its failures the second."""
    test = design.test
    if len(table) < len(design.fixed) + (test.likelihood in NORMAL):
        cause = f"The model has {counted(len(design.fixed), 'coefficient')}, and there are only {len(table):,} rows."
        raise TooFewError.of(cause, MORE_DATA)
    family, y = _outcome(test, table)
    columns = {effect: effect.values(table) for effect in design.fixed}
    _require_independent(design, table, np.column_stack(list(columns.values())))
    weights, tested = design.weights, design.tested
    for effect in [] if test.is_joint else weights:
        first = columns[tested[0]]
        columns[effect] = first / weights[effect] if effect == tested[0] else columns[effect] - weights[effect] * first
    fixed = np.array([columns[effect] for effect in design.others]).reshape(-1, len(table)).T
    if test.likelihood == "ordinal":
        fixed[:, 0] = -1
    data = Data(
        family=family,
        y=y,
        counts=np.ones(len(table)),
        person=table.person,
        offset=np.log(table[test.exposure].values) if test.exposure else np.zeros(len(table)),
        fixed=fixed,
        tested=np.column_stack([columns[effect] for effect in tested]),
        terms=tuple(_random_term(varying, table) for varying in design.random),
    )
    _require_identified(test, table, data)
    if not test.trials:
        return data
    both = data.take(np.tile(np.arange(len(table)), 2))
    return replace(both, y=np.repeat([1.0, 0.0], len(y)), counts=np.append(y, table[test.trials].values - y))


def categories(test: CoefficientKeys, table: Table) -> tuple[Floats, tuple[str, ...]]:
    """Each row's place among an ordinal outcome's categories, and their names. Numbers count if they occur."""
    column = table[test.model.outcome]
    if column.is_labelled:
        return column.values, column.levels
    found, places = np.unique(column.values, return_inverse=True)
    return places.astype(float), tuple(map(column.shown, found))


def level_codes(table: Table, columns: tuple[str, ...]) -> Ints:
    """Each row's combination of these columns, numbered in the order of arrival so that no id's spelling matters."""
    codes = np.zeros(len(table), dtype=np.intp)
    for name in columns:
        own = np.unique(table[name].values, return_inverse=True)[1]
        _, firsts, codes = np.unique(codes * len(table) + own, return_index=True, return_inverse=True)
        codes = firsts.argsort().argsort()[codes]
    return codes


def varies_within(values: Floats, codes: Ints) -> bool:
    """Whether some level has two different values."""
    one_each = np.empty(codes.max() + 1)
    one_each[codes] = values
    return bool((one_each[codes] != values).any())


def _outcome(test: CoefficientKeys, table: Table) -> tuple[families.Family, Floats]:
    name, kind = test.model.outcome, test.likelihood
    y, link = table[name].values, families.LINKS[test.link or "logit"]

    def refuse(
        column: str, is_wrong: Mask, rule: str, mend: str = "Correct it, or remove such rows in a step."
    ) -> None:
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise InputError.of(f"{column} is {table[column].values[row]:g} for {table.who(row)}, but {rule}.", mend)

    if kind == "lognormal":
        refuse(name, y <= 0, "a lognormal outcome is above 0")
        y = np.log(y)
    if kind in NORMAL:
        return families.Normal(), y
    if kind == "ordinal":
        y, names = categories(test, table)
        if len(names) > MOST_CATEGORIES:
            cause = f"{name} has {len(names):,} values, and an ordinal outcome may have {MOST_CATEGORIES}."
            raise InputError.of(cause, "Group them in a step, or use another likelihood.")
        if len(names) < 2:
            raise NotComputableError.of(f"{name} has only one value.", MORE_DATA)
        return families.Ordinal(link, len(names)), y
    if kind == "bernoulli":
        refuse(name, (y != 0) & (y != 1), "a bernoulli outcome is 0 or 1", "Derive a true-or-false column in a step.")
    for column in filter(None, (name, test.trials)):
        values = table[column].values
        refuse(column, (values < 0) | (values > LARGEST_COUNT) | (values % 1 != 0), "a count is a whole number from 0")
    if test.trials:
        refuse(name, y > table[test.trials].values, f"it can't be above {test.trials}")
        refuse(test.trials, table[test.trials].values == 0, "each row needs a trial")
    if test.exposure:
        refuse(test.exposure, table[test.exposure].values <= 0, "an exposure is above 0")
    if kind in COUNTS:
        return families.Poisson() if kind == "poisson" else families.NegativeBinomial(), y
    return families.Bernoulli(link), y


def _random_term(varying: Varying, table: Table) -> RandomTerm:
    values = np.column_stack([effect.values(table) for effect in varying.effects])
    names = tuple(effect.name for effect in varying.effects)
    return RandomTerm(varying.factor, level_codes(table, varying.columns), names, values)


def _first_dependent(matrix: Floats) -> tuple[int, list[int]] | None:
    """The first column that is a combination of earlier ones, and those."""
    triangle = np.asarray(np.linalg.qr(matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300), mode="r"))
    sizes = np.append(np.abs(np.diag(triangle)), 0)
    if (at := int(np.argmax(sizes < COLLINEAR))) == matrix.shape[1]:
        return None
    return at, np.flatnonzero(np.abs(np.linalg.solve(triangle[:at, :at], triangle[:at, at])) > 1e-4).tolist()


def _require_independent(design: Design, table: Table, matrix: Floats) -> None:
    if not (found := _first_dependent(matrix)):
        return
    for contrast in dict.fromkeys(contrast for effect in design.fixed for contrast in effect.contrasts):
        for level in contrast.levels:
            if not at_level(table[contrast.column], level).any():
                cause = f"The model can't be identified: no row has {contrast.column} = {level}."
                raise NotComputableError.of(cause, "Collect more data, or give numbers to the other levels in coding.")
    name, others = design.fixed[found[0]].name, [design.fixed[at].name for at in found[1]]
    trouble = "never varies" if others in ([], ["intercept"]) else f"can't be told apart from {listed(others, most=6)}"
    mend = "Check any step that makes it, collect data in every cell, or take a term out of the formula."
    raise NotComputableError.of(f"The model can't be identified: in these data, {name} {trouble}.", mend)


def _require_identified(test: CoefficientKeys, table: Table, data: Data) -> None:
    def refuse(cause: str, mend: str) -> None:
        raise NotComputableError.of(f"The model can't be identified: {cause}.", mend)

    has_own_noise = test.likelihood not in ("poisson", "binomial") or bool(
        test.trials and table[test.trials].values.max() == 1
    )
    intercepts: list[RandomTerm] = []
    for term in data.terms:
        factor, names = term.factor, term.names
        if term.levels < 2:
            raise TooFewError.of(f"The random factor {factor} has only one level.", MORE_DATA)
        for name, values in zip(names, term.values.T, strict=True):
            has_intercept = any("intercept" in other.names for other in data.terms if other.factor == factor)
            if not values.any() or (name != "intercept" and has_intercept and not varies_within(values, term.codes)):
                refuse(f"{name} never varies within a level of {factor}", f"Take it out of the slopes of {factor}.")
        if found := _first_dependent(term.values):
            refuse(f"the slope of {names[found[0]]} by {factor} repeats the others", "Take it out of the formula.")
        effects = sum(len(other.names) for other in data.terms if other.factor == factor)
        if has_own_noise and np.bincount(term.codes).max() <= effects:
            cause = f"no level of {factor} has more rows than random effects, so those can't be told apart from noise"
            refuse(cause, "Keep the single trials, or use fewer random effects.")
        if "intercept" in names:
            if data.family.is_normal and np.ptp(data.y) and not varies_within(data.y, term.codes):
                refuse(f"{test.model.outcome} never varies within a level of {factor}", "Keep one row for each.")
            for other in intercepts:
                if np.array_equal(other.codes, term.codes):
                    refuse(f"{other.factor} and {factor} group the rows in the same way", "Keep one of them.")
            intercepts.append(term)
    if data.family.is_normal:
        rest = data.y - data.y.mean()
        columns = np.column_stack([np.ones(len(rest)), data.fixed, data.tested])
        if np.abs(rest - columns @ np.linalg.lstsq(columns, rest)[0]).max() <= 1e-10 * np.abs(data.y).max():
            cause = f"{test.model.outcome} has no spread" + (" around the model." if np.ptp(rest) else ".")
            raise NotComputableError.of(cause, "Check the steps, or collect more data.")
