"""Errors and warnings about a plan that has been read."""
