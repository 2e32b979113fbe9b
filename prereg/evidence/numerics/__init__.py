"""Integration and array helpers that know no statistical test."""
