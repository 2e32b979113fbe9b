"""The g-prior model written out with a full covariance matrix of the rows, as an independent check."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

USUAL = (0.5, 1, math.sqrt(2) / 4)


def _columns(data, term, units):
    matrix = np.ones((len(data), 1))
    for name in term.split(":"):
        if data[name].dtype == float:
            part = stats.zscore(data[name].to_numpy(), ddof=1)[:, None]
        else:
            part = pd.get_dummies(data[name]).to_numpy(float)
            part = part if name in units else part @ linalg.null_space(np.ones((1, part.shape[1])))
        matrix = np.einsum("ni,nj->nij", matrix, part).reshape(len(data), -1)
    return matrix


def kernels(data, terms, units=(), scales=USUAL):
    """Each g's share of the covariance of the centred rows, and its scale."""
    centring, found, covariates = linalg.null_space(np.ones((1, len(data)))), [], []
    for term in terms:
        names, columns = term.split(":"), centring.T @ _columns(data, term, units)
        is_random = any(name in units for name in names)
        if not is_random and any(data[name].dtype == float for name in names):
            covariates.append(columns)
        else:
            found.append((columns @ columns.T, scales[is_random]))
    if covariates:
        span = linalg.orth(np.hstack(covariates))
        found.append((len(data) * span @ span.T, scales[2]))
    return centring.T @ data["y"].to_numpy(), found


def log_marginal(data, terms, units=(), scales=USUAL, step=0.4, reach=20):
    """Against the intercept alone, by the trapezoid rule in every log g."""
    y, parts = kernels(data, terms, units, scales)
    if not parts:
        return 0.0
    axes = [2 * math.log(scale) + np.arange(-6, reach, step) for _, scale in parts]
    priors = [stats.invgamma.logpdf(np.exp(q), 0.5, scale=r * r / 2) + q for q, (_, r) in zip(axes, parts, strict=True)]
    logs = []
    for at in itertools.product(*(range(len(axis)) for axis in axes[:-1])):
        held = np.eye(len(y)) + sum(math.exp(axes[k][i]) * parts[k][0] for k, i in enumerate(at))
        sizes, directions = linalg.eigh(parts[-1][0], held)
        growth = 1 + np.exp(axes[-1])[:, None] * np.where(sizes > 1e-13 * parts[-1][0].trace(), sizes, 0)
        squares = ((y @ directions) ** 2 / growth).sum(axis=1)
        log = -(np.linalg.slogdet(held)[1] + np.log(growth).sum(axis=1) + len(y) * np.log(squares / (y @ y))) / 2
        logs.append(log + priors[-1] + sum(priors[k][i] for k, i in enumerate(at)))
    return special.logsumexp(logs) + len(parts) * math.log(step)


def log_ordered(data, group, falling, scale=0.5):
    """Three groups in a falling order against equal means: the joint density, summed over g and over the cone."""
    coding = linalg.null_space(np.ones((1, 3)))
    x = np.array([coding[falling.index(level)] for level in data[group]])
    x, y, df = x - x.mean(axis=0), stats.zscore(data["y"].to_numpy()), len(data) - 1
    edges = np.linalg.inv(-np.diff(coding, axis=0))
    along, weights = np.polynomial.legendre.leggauss(60)
    log_radii, log_g = np.arange(-16, 6, 0.05)[:, None], np.arange(-12, 22, 0.25)[:, None, None]
    rays = edges @ np.array([1 - along, 1 + along]) / 2
    radii, g = np.exp(log_radii), np.exp(log_g)
    squares = y @ y - 2 * radii * (y @ x @ rays) + radii**2 * (((x @ rays) ** 2).sum(0) + (rays**2).sum(0) / g)
    joint = math.log(df / 2 / math.pi) - log_g + df / 2 * math.log(y @ y) - (df + 2) / 2 * np.log(squares)
    prior = stats.invgamma.logpdf(g, 0.5, scale=scale**2 / 2) + log_g
    volume = 2 * log_radii + np.log(weights / 2 * 0.05 * 0.25 * abs(np.linalg.det(edges)))
    return special.logsumexp(joint + prior + volume) + math.log(6)
