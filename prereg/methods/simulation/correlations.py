"""Correlations of bivariate normal data. The coordinate is Fisher's z over its standard error, roughly."""

from dataclasses import dataclass

import numpy as np

from prereg.evidence import stats
from prereg.methods.series import Sampler, Series
from prereg.methods.shared.concordance import balance_of_first, balance_without_ties
from prereg.methods.simulation.sampling import accumulate, chi_square
from prereg.table import Floats

LARGEST_R = 1 - 1e-13


@dataclass(eq=False)
class PearsonSampler(Sampler):
    """Recursive residuals are independent: each row after those that fit the means and controls adds one product."""

    controls: int

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        df = np.maximum(sizes - 1 - self.controls, 0)
        added = np.diff(df, axis=0)
        # Bartlett's decomposition of the sums of products of two independent standard normal variables.
        first, second = rng.standard_normal((2, len(added), len(effects))) * (added > 0)
        first = np.copysign(np.sqrt(first**2 + chi_square(rng, added - 1, first.shape)), first)
        products = [first**2, first * second, second**2 + chi_square(rng, added - 1, first.shape)]
        sums = accumulate(np.stack(products, axis=1), state)
        xx, xe, ee = sums.swapaxes(0, 1)
        slope = effects / np.sqrt(1 - effects**2)
        unexplained = np.sqrt(np.maximum(xx * ee - xe**2, 0))
        return [np.arcsinh((slope * xx + xe) / unexplained) * np.sqrt(df[1:])], sums[-1]

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        computable = sizes[:, 0] >= 3 + self.controls
        n = sizes[computable, 0]
        r = np.tanh(coordinates[0, computable] / np.sqrt(n - 1 - self.controls))
        return Series(computable, stats.Correlation(np.clip(r, -LARGEST_R, LARGEST_R), n, self.controls))


class KendallSampler(Sampler):
    """Ranks have no sufficient sums, so the state is the data."""

    keeps_rows = True

    def advance(
        self, rng: np.random.Generator, state: Floats | None, sizes: Floats, effects: Floats
    ) -> tuple[list[Floats], Floats]:
        ends = sizes[:, 0].astype(np.intp)
        x, noise = rng.standard_normal((2, ends[-1] - ends[0], len(effects)))
        angle = np.pi / 2 * effects
        rows = np.stack([x, np.sin(angle) * x + np.cos(angle) * noise])
        # The state's first row carries the balance of concordant over discordant pairs so far.
        state = np.concatenate([np.zeros((2, 1, len(effects))) if state is None else state, rows], axis=1)
        balances = balance_of_first(state[0, 1:], state[1, 1:], ends[1:], (ends[0], state[0, 0]), balance_without_ties)
        state[0, 0] = balances[-1]
        n = sizes[1:]
        return [np.arctanh(balances / (n * (n - 1) / 2)) * 1.5 * np.sqrt(n)], state

    def series(self, sizes: Floats, coordinates: Floats) -> Series:
        computable = sizes[:, 0] >= 3
        n = sizes[computable, 0]
        return Series(computable, stats.Kendall(np.tanh(coordinates[0, computable] / 1.5 / np.sqrt(n)), n))
