"""What is left of the outcome when every coefficient of a linear model, random or fixed, is fitted freely."""

from collections.abc import Iterable

import numpy as np

from prereg.evidence.linear.terms import Factor, Term, Variables, columns, combinations, factors_of
from prereg.evidence.numerics.arrays import Floats


def least_squares_residuals(outcome: Floats, variables: Variables, terms: Iterable[Term]) -> Floats:
    """One for each row, in the outcome's units."""
    from scipy.sparse import csr_array, hstack
    from scipy.sparse.linalg import lsqr

    rows, centred, blocks = np.arange(len(outcome)), outcome - outcome.mean(), []
    variables = {
        name: each.as_observed() if isinstance(each, Factor) else each - each.mean() for name, each in variables.items()
    }
    for term in [(), *terms]:
        units = factors_of(term, variables, random=True).values()
        codes, levels = combinations(units) if units else (np.zeros_like(rows), 1)
        for values in columns(term, variables, len(rows)).T:
            lengths = np.sqrt(np.bincount(codes, values**2))
            scaled = values / np.where(lengths > 0, lengths, 1)[codes]
            blocks.append(csr_array((scaled, (rows, codes)), shape=(len(rows), levels)))
    matrix = hstack(blocks)
    return np.asarray(centred - matrix @ lsqr(matrix, centred, atol=1e-10, btol=1e-10, iter_lim=1000)[0])
