"""What the tests of groups say about unequal variances."""

from typing import Literal

from prereg.keys.base import CorrectedDefault
from prereg.table import Floats

Variances = Literal["checked", "equal", "unequal"]
VARIANCES_RULE = (
    "If the groups differ so in size and spread that one variance would misjudge the standard error by over 10%, each"
    " gets its own, as in Welch's test (Welch, 1947)."
)


def corrected_variances(*, was_written: bool = False) -> CorrectedDefault:
    """The default of the key `variances`."""
    reason = "One variance for all groups misjudges the evidence where they differ in size and spread."
    return CorrectedDefault("variances", "equal", "checked", reason, was_written=was_written)


def unequal_sds(variances: Floats) -> str:
    """Why one variance won't do, as a sentence."""
    least, most = variances.min() ** 0.5, variances.max() ** 0.5
    return f"The groups' SDs range from {least:.3g} to {most:.3g}, so one variance for all misjudges the evidence."
