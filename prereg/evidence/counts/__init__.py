"""Contingency tables and stated proportions."""
