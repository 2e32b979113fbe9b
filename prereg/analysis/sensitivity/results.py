"""The old place of these models."""

from prereg.analysis.sensitivity_results import Influence, Multiverse, Oracle

__all__ = ["Influence", "Multiverse", "Oracle"]
