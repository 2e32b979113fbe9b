"""Priors, likelihoods, Bayes factors and posteriors: arrays in, logs out."""

from prereg.evidence import priors, stats
from prereg.evidence.distributions import Posterior, PriorCurve, posterior, prior_curve
from prereg.evidence.result import BayesFactor, Classical
from prereg.evidence.statistic import bayes_factor, stack, weigh_each

__all__ = [
    "BayesFactor",
    "Classical",
    "Posterior",
    "PriorCurve",
    "bayes_factor",
    "posterior",
    "prior_curve",
    "priors",
    "stack",
    "stats",
    "weigh_each",
]
