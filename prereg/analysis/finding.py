"""The old names of `fit`."""

from prereg.analysis.fit import Fit as Finding
from prereg.analysis.fit import estimate_of

__all__ = ["Finding", "estimate_of"]
