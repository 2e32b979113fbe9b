"""A linear model without random terms, in which each group has its own variance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prereg.errors import InputError, NotComputableError, suggest
from prereg.evidence.linear.classical import Contrasts
from prereg.evidence.linear.cross_products import Design
from prereg.evidence.linear.submodel import Submodel
from prereg.evidence.linear.terms import Factor, Term, Variables, columns, combinations, factors_of
from prereg.evidence.numerics.arrays import Floats, Ints
from prereg.evidence.variances import pooling_misleads

CHOICES = ("equal", "unequal", "checked")
LEAST_VARIANCE = 1e-9  # of a group, as a share of the largest


@dataclass(frozen=True, eq=False)
class GroupVariances:
    """The groups are the cells of the tested factors. `matrix` is the intercept and the columns of all the terms."""

    group: Ints
    variances: Floats
    matrix: Floats

    @classmethod
    def of(cls, outcome: Floats, matrix: Floats, group: Ints, *, always: bool = False) -> "GroupVariances | None":
        """`None` where one variance will do, unless each group is `always` to have its own."""
        n = np.bincount(group).astype(float)
        residuals = outcome - matrix @ np.linalg.lstsq(matrix, outcome)[0]
        squares, cubes = (np.bincount(group, residuals**power).astype(float) for power in (2, 3))
        variances = squares / np.maximum(n - 1, 1)
        if n.min() > 1 and variances.min() > LEAST_VARIANCE * variances.max():
            return cls(group, variances, matrix) if always or pooling_misleads(n, variances, cubes) else None
        if always:
            cause = "Each group has its own variance, but one has a single row or does not vary."
            raise NotComputableError.of(cause, "Collect more data.")
        return None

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
    if design.random:
        raise InputError.of("A model with random terms has one variance for all groups.", "Leave variances out.")
    groups = _group_variances(outcome, variables, terms, tested, always=choice == "unequal")
    return (Design(outcome, variables, terms, name, groups.precisions) if groups else design), groups


def contrasts_of(model: Submodel, weights: Floats, groups: GroupVariances | None) -> Contrasts:
    """A weighted fit takes the variances to be known. Welch's test, as Johansen (1980) extended it, does not."""
    found = Contrasts.of(model, weights)
    if groups is None:
        return found
    on_rows = np.pad(weights, ((0, 0), (1, 0))) @ np.linalg.pinv(groups.matrix * np.sqrt(groups.precisions)[:, None])
    basis, count, doubt = np.linalg.qr(on_rows.T)[0], len(weights), 0.0
    for rows in (basis[groups.group == group] for group in range(len(groups.variances))):
        share = rows.T @ rows
        doubt += float(np.sum(share**2) + np.trace(share) ** 2) / (2 * (len(rows) - 1))
    inflation = 1 + 2 * doubt * (count - 1) / (count * (count + 2))
    return Contrasts(found.estimates, found.covariance * inflation, count * (count + 2) / (3 * doubt))


def _group_variances(
    outcome: Floats, variables: Variables, terms: Sequence[Term], tested: Sequence[Term], *, always: bool
) -> GroupVariances | None:
    if not (factors := factors_of(tuple(name for term in tested for name in term), variables, random=False)):
        return None
    group, _ = combinations(factors.values())
    if not always and np.ptp(np.bincount(group)) == 0:  # In groups of one size, the errors of pooling cancel.
        return None
    # Covariates are standardized as in `Design`, so that the same weights pick out the same effects.
    used = {name: variables[name] for term in terms for name in term}
    used = {
        name: each.as_observed() if isinstance(each, Factor) else (each - each.mean()) / each.std(ddof=1)
        for name, each in used.items()
    }
    matrix = np.column_stack([np.ones(len(group)), *(columns(term, used, len(group)) for term in terms)])
    return GroupVariances.of(outcome - outcome.mean(), matrix, group, always=always)
