"""Likelihoods of one parameter: t, raw means, correlations, rates, ranks and meta-analysis."""
