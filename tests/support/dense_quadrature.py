"""A slow check on the adaptive quadrature, and random problems over the whole promised range.

It lays a fine geometric mesh around every end, centre and local maximum. The densities of priors are written out here
up to a constant, and normalised on the same kind of mesh. The likelihoods are prereg's own, which other tests check.
"""

import numpy as np
from scipy import special

from prereg.evidence import priors, stats

NODES, WEIGHTS = np.polynomial.legendre.leggauss(10)
OFFSETS = np.geomspace(1e-13, 1e22, 560)


def log_kernel(prior, stat, origin, at):
    x = at.x
    match prior:
        case priors.Normal():
            return -(((x - prior.mean) / prior.sd) ** 2) / 2
        case priors.HalfNormal():
            return -(((x - origin) / prior.sd) ** 2) / 2
        case priors.Cauchy():
            return -np.log1p(((x - prior.location) / prior.scale) ** 2)
        case priors.StudentT():
            return -(prior.df + 1) / 2 * np.log1p(((x - prior.location) / prior.scale) ** 2 / prior.df)
        case priors.Moment():
            return 2 * np.log(abs(x - origin)) - ((x - origin) / prior.mode) ** 2
        case priors.Beta() if stat.arcsine:
            logs = [np.log(np.sin(np.pi / 4 * np.exp(end))) for end in (at.log_from_lower, at.log_from_upper)]
            return (2 * prior.a - 1) * logs[0] + (2 * prior.b - 1) * logs[1]
        case priors.Beta():
            return (prior.a - 1) * at.log_from_lower + (prior.b - 1) * at.log_from_upper
        case priors.Replication():
            return stats.T(prior.t, prior.n1, prior.n2).log_likelihood(x)
    return np.zeros_like(x)


def mesh(log_f, lower, upper, anchors, unit):
    """Nodes and the logs of their terms. Each pass adds an anchor at every local maximum that the last one saw."""
    anchors = [z for z in [*anchors, lower, upper] if np.isfinite(z)]
    for _ in range(3):
        edges = np.add.outer(anchors, unit * np.concatenate([-OFFSETS, [0], OFFSETS]))
        edges = np.unique(np.clip(edges, lower, upper))
        half = np.diff(edges)[:, None] / 2
        z = (edges[:-1, None] + half * (1 + NODES)).ravel()
        logs = log_f(z)
        coarse, spots = logs[::10], z[::10]
        peaks = 1 + np.flatnonzero((coarse[1:-1] > coarse[:-2] + 1e-3) & (coarse[1:-1] >= coarse[2:]))
        anchors += [z[logs.argmax()], *spots[peaks[np.argsort(-coarse[peaks])[:2]]]]
    return z, logs + np.log(half * WEIGHTS).ravel()


@np.errstate(all="ignore")
def terms(stat, prior, origin, direction, with_data):
    """Values of the parameter, in order, and the logs of their weights."""
    axis, (lower, upper) = stat.axis, stat.bounds
    lower = max(lower, -np.inf if prior.lower is None else prior.lower, origin if direction == "greater" else -np.inf)
    upper = min(upper, np.inf if prior.upper is None else prior.upper, origin if direction == "less" else np.inf)
    gap = prior.outside
    pieces = [(lower, min(upper, gap[0])), (max(lower, gap[1]), upper)] if gap else [(lower, upper)]
    (centre, spread), (prior_centre, prior_spread) = stat.bump(), prior.bump(origin, axis)
    anchors = [axis.stretch(np.float64(x)) for x in (centre, prior_centre, origin)]
    unit = (spread * prior_spread) ** 0.5 if np.isinf(axis.lower) else 1.0

    def log_f(z):
        at = axis.at_stretched(z)
        return log_kernel(prior, stat, origin, at) + at.log_slope + (stat.log_likelihood_at(at) if with_data else 0)

    ends = [[axis.stretch(np.float64(end)) for end in piece] for piece in pieces if piece[0] < piece[1]]
    z, logs = map(np.concatenate, zip(*(mesh(log_f, *piece, anchors, unit) for piece in ends), strict=True))
    return axis.at_stretched(z).x, logs


def log_bf10(stat, h1, h0, direction):
    origin = h0.value if isinstance(h0, priors.Point) else stat.null

    def log_mean(prior, direction):
        if isinstance(prior, priors.Point):
            return stat.log_likelihood(prior.value)
        with_data, without = (special.logsumexp(terms(stat, prior, origin, direction, each)[1]) for each in (1, 0))
        return with_data - without

    return log_mean(h1, direction) - log_mean(h0 or priors.Point(origin), None)


def random_problem(generator):
    """A statistic, H1, H0 and a direction. Cuts may leave a prior with nothing."""

    def between(low, high):
        return float(np.exp(generator.uniform(np.log(low), np.log(high))))

    def one_of(*options):
        return options[generator.integers(len(options))]

    def signed(low, high):
        return one_of(-1, 1) * between(low, high)

    def size(least):
        return one_of(least, round(between(least, 100)), round(between(least, 1e7)), round(between(least, 1e7)))

    t, unit, trials = one_of(signed(0.01, 5), signed(3, 1000)), between(1e-12, 1e12), size(1)
    r = one_of(generator.uniform(-1, 1), one_of(-1, 1) * (1 - between(1e-7, 0.1)), signed(1e-4, 0.1))
    successes = one_of(0, trials, generator.integers(trials + 1), generator.binomial(trials, 0.5), min(trials, 2))
    stat, unit = one_of(
        (stats.T(t, size(2)), 1),
        (stats.T(t, size(2), size(1)), 1),
        (stats.Estimate(t * unit, unit, one_of(None, size(1), size(1))), unit * between(1, 3000)),
        (stats.Correlation(r, size(3)), 1),
        (stats.Kendall(r, size(2)), 1),
        (stats.Binomial(successes, trials, one_of(0.5, between(1e-4, 0.99))), 1),
    )
    scale, centre = unit * between(1e-3, 100), stat.null + one_of(0, unit * signed(1e-2, 3))
    near = unit * between(1e-3, 0.5)
    gap = (stat.null - near, stat.null + near)
    a = between(0.6 if stat.arcsine else 0.02, 1e4)
    family, numbers = one_of(
        (priors.Normal, (centre, scale)),
        (priors.Cauchy, (scale, centre)),
        (priors.StudentT, (scale, between(0.8, 1000), centre)),
        (priors.Moment, (scale,)),
        (priors.Replication, (signed(0.1, 50), size(2))) if unit == 1 else (priors.Moment, (scale,)),
        (priors.Cauchy, (scale,)) if np.isinf(stat.bounds[0]) else (priors.Beta, (a, one_of(a, between(0.6, 1e4)))),
        (priors.Cauchy, (scale,)) if np.isinf(stat.bounds[0]) else (priors.Beta, (a, a)),
    )
    h1, h0 = one_of(
        *[(family(*numbers), None)] * 3,
        (priors.Uniform(centre - scale, centre + scale * between(0.01, 10)), None),
        (family(*numbers, outside=gap), family(*numbers, lower=gap[0], upper=gap[1])),
        (family(*numbers, lower=gap[1]), family(*numbers, upper=gap[1])),
    )
    return stat, h1, h0, one_of(None, None, "greater", "less")
