"""Made-up data in a plan's declared shape, on which its steps and tests can be rehearsed.

A plan does not say how its data are laid out, so `guess` reads that off its steps and tests. `analysis.made_up_data`
then mends the guess until the plan runs. No column depends on another.
"""

from prereg.data.simulate.files import simulated_files

__all__ = ["simulated_files"]
