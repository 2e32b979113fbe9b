"""A linear model in which each group has its own variance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from prereg.errors import InputError, NotComputableError, suggest
from prereg.evidence.linear.classical import Contrasts
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.sphericity import scores_of
from prereg.evidence.linear.submodel import Submodel
from prereg.evidence.linear.terms import Factor, Term, Variables, columns, combinations, factors_of, varies_within
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.variances import pooling_misleads

CHOICES = ("equal", "unequal", "checked")
LEAST_VARIANCE = 1e-9  # of a group, as a share of the largest


@dataclass(frozen=True, eq=False)
class GroupVariances:
    """The groups are the cells of the tested factors. `matrix` is the intercept and the columns of all the terms."""

    group: Ints
    variances: Floats
    df: Floats
    """Of each group's variance."""
    matrix: Floats

    @classmethod
    def of(cls, outcome: Floats, matrix: Floats, group: Ints, *, always: bool = False) -> "GroupVariances | None":
        """`None` where one variance will do, unless each group is `always` to have its own."""
        residuals = outcome - matrix @ np.linalg.lstsq(matrix, outcome)[0]
        found = _variances(residuals[:, None], group, group.max() + 1, always=always)
        return cls(group, *found, matrix) if found else None

    @property
    def precisions(self) -> Floats:
        """Of each row. Effects are then in units of the root of the groups' mean variance, as in Welch's t test."""
        return np.asarray(self.variances.mean() / self.variances[self.group])


def design_of(
    outcome: Floats, variables: Variables, terms: Sequence[Term], name: str, tested: Sequence[Term], choice: str
) -> tuple[Design, GroupVariances | None]:
    """The design, weighted by the groups' variances if `choice` is "unequal", or "checked" and one would mislead."""
    if choice not in CHOICES:
        raise InputError.of(f"{choice!r:.40} is not a choice of variances.", suggest(str(choice), CHOICES))
    design = Design(outcome, variables, terms, name)
    if choice == "equal":
        return design, None
    find = _in_mixed_model if design.random else _without_random_terms
    groups = find(design, outcome, variables, tested, always=choice == "unequal")
    return (Design(outcome, variables, terms, name, groups.precisions) if groups else design), groups


def contrasts_of(model: Submodel, weights: Floats, groups: GroupVariances | None) -> Contrasts:
    """A weighted fit takes the variances to be known. Welch's test, as Johansen (1980) extended it, does not."""
    found = Contrasts.of(model, weights)
    if groups is None:
        return found
    on_rows = np.pad(weights, ((0, 0), (1, 0))) @ np.linalg.pinv(groups.matrix * np.sqrt(groups.precisions)[:, None])
    basis, count, doubt = np.linalg.qr(on_rows.T)[0], len(weights), 0.0
    for group, df in enumerate(groups.df):
        share = basis[groups.group == group].T @ basis[groups.group == group]
        doubt += float(np.sum(share**2) + np.trace(share) ** 2) / (2 * df)
    inflation, df = 1 + 2 * doubt * (count - 1) / (count * (count + 2)), count * (count + 2) / (3 * doubt)
    # Items that are crossed with the participants may leave fewer degrees of freedom still.
    return Contrasts(found.estimates, found.covariance * inflation, min(df, found.df) if model.design.random else df)


def _without_random_terms(
    design: Design, outcome: Floats, variables: Variables, tested: Sequence[Term], *, always: bool
) -> GroupVariances | None:
    group = _groups(factors_of(tuple(name for term in tested for name in term), variables, random=False).values())
    if group is None or (not always and _are_of_one_size(group)):
        return None
    return GroupVariances.of(outcome - outcome.mean(), _fixed_columns(design, variables), group, always=always)


def _in_mixed_model(
    design: Design, outcome: Floats, variables: Variables, tested: Sequence[Term], *, always: bool
) -> GroupVariances | None:
    """One effect that compares groups of participants, or of items. The variances are those of their own scores."""
    if len(tested) > 1 or tested[0] in design.random:
        return None
    factors = factors_of(tested[0], variables, random=False).values()
    for name, unit in factors_of(
        tuple(name for term in design.random for name in term), variables, random=True
    ).items():
        codes = unit.as_observed().codes
        if (group := _groups(each for each in factors if not varies_within(each, codes))) is None:
            continue
        own = group[np.unique(codes, return_index=True)[1]]
        if (not always and _are_of_one_size(own)) or not (scores := scores_of(design, tested[0], name)):
            continue
        if found := _variances(scores.residuals, own[scores.complete], group.max() + 1, always=always):
            return GroupVariances(group, found[0] * design.outcome_sd**2, found[1], _fixed_columns(design, variables))
    return None


def _groups(factors: Iterable[Factor]) -> Ints | None:
    return combinations(factors)[0] if (factors := list(factors)) else None


def _are_of_one_size(group: Ints) -> bool:
    """If so, the errors of pooling cancel."""
    return bool(np.ptp(np.bincount(group)) == 0)


def _variances(residuals: Floats, group: Ints, groups: int, *, always: bool) -> tuple[Floats, Floats] | None:
    """Each group's variance, over all the columns of `residuals`, and its degrees of freedom."""
    n = np.bincount(group, minlength=groups).astype(float)
    squares, cubes = (np.bincount(group, (residuals**power).mean(axis=1), groups).astype(float) for power in (2, 3))
    variances = squares / np.maximum(n - 1, 1)
    if n.min() > 1 and variances.min() > LEAST_VARIANCE * variances.max():
        is_needed = always or pooling_misleads(n, variances, cubes)
        return (variances, (n - 1) * residuals.shape[1]) if is_needed else None
    if always:
        cause = "Each group has its own variance, but one has a single member or does not vary."
        raise NotComputableError.of(cause, "Collect more data.")
    return None


def _fixed_columns(design: Design, variables: Variables) -> Floats:
    """Covariates are standardized as in `Design`, so that the same weights pick out the same effects."""
    used = {name: variables[name] for term in design.fixed for name in term}
    used = {
        name: each.as_observed() if isinstance(each, Factor) else (each - each.mean()) / each.std(ddof=1)
        for name, each in used.items()
    }
    return np.column_stack([columns(term, used, design.rows) for term in ((), *design.fixed)])
