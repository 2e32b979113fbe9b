"""Posterior medians and intervals of a linear model's fixed effects."""

import numpy as np

from prereg.evidence.linear.marginal import Marginals
from prereg.evidence.linear.submodel import Scales
from prereg.evidence.linear.terms import Term, readable_effects
from prereg.evidence.numerics.cubature import Sampling
from prereg.evidence.numerics.integral import log_sum
from prereg.evidence.numerics.mixture import Effect, Mixture, summarize

POINTS, COSTLY_POINTS = 256, 64


def estimate_effects(marginals: Marginals, scales: Scales) -> dict[Term, list[Effect]]:
    """The median and interval of each effect, by term."""
    found = effect_posteriors(marginals, scales)
    return {term: [summarize(name, *posterior) for name, posterior in effects] for term, effects in found.items()}


def effect_posteriors(marginals: Marginals, scales: Scales, effort: int = 1) -> dict[Term, list[tuple[str, Mixture]]]:
    """Given g and the precision, an effect is normal. The lattice's points weigh those normals."""
    design = marginals.design
    if not design.fixed:
        return {}
    model = marginals.model(design.fixed)
    lattice = marginals.on_lattice(model)
    given, size = lattice.given(scales), effort * (COSTLY_POINTS if design.is_costly else POINTS)
    readable = {term: readable_effects(term, design.variables) for term in design.fixed}
    weights = np.vstack([model.own_weights(term, rows) for term, (_, rows) in readable.items()])

    drawn = []
    for piece in lattice.borrowed(given) if design.is_costly else lattice.pieces(given):
        sampling = Sampling(piece.proposal, given.draws)
        points, log_density, uniforms = sampling.nodes(np.arange(size), size, flattened=not design.is_costly)
        logs, products, log_g = given.drawn(points, uniforms)
        means, variances = model.posterior(products, log_g, weights, jointly=False)
        sds = np.sqrt(variances[:, 0].T / given.precision(points))
        drawn.append((logs[:, 0] + piece.log_share(points) - log_density, means[:, 0].T, sds))
    logs, means, sds = (np.hstack(each) for each in zip(*drawn, strict=True))
    shares, rows = np.exp(logs - log_sum(logs)), iter(np.stack([means, sds], axis=1))
    return {
        term: [(name, Mixture(shares, *next(rows) * design.unit_of(term))) for name in names]
        for term, (names, _) in readable.items()
    }
