"""Base classes and helpers that several tests use."""
