"""Bayes factors from summaries, which need no plan."""
