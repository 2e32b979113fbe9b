"""The inverse question: the n, or max_n, that gives a wanted chance of evidence for the true hypothesis."""

from dataclasses import dataclass, field

import numpy as np

from prereg.analysis.design.experiment import Experiment
from prereg.analysis.design.results import Needed
from prereg.analysis.design.simulator import StudyCounts
from prereg.analysis.design.summary import error_of, to_recruit
from prereg.analysis.design.truths import World
from prereg.analysis.design.workers import Workers

LARGEST_N, LARGEST_N_BY_ROWS, MOST_LOOKS_TRIED = 10_000_000, 5_000, 10_000


@dataclass(eq=False)
class Search:
    """Doubles the size until the chance is reached, then halves the gap. Every size is simulated with one seed."""

    experiment: Experiment
    world: World
    workers: Workers
    wanted: float
    chances: dict[int, float] = field(default_factory=dict)
    misled: float = 0
    """The share of studies that have stopped on misleading evidence, which no larger max_n wins back."""

    def needed(self, looks: list[int], tally: StudyCounts) -> Needed:
        """Starts from the plan's own design."""
        self._learn(looks, tally)
        largest = self._largest()
        while not self._enough() and max(self.chances) < largest and self.misled <= 1 - self.wanted:
            self._try(min(2 * max(self.chances), largest))
        if not (high := self._enough()):
            return self._answer(None)
        stopping = self.experiment.stopping
        # A run at a large max_n has shown every size that a regular schedule, or the first look, allows.
        while not (stopping and ((stopping.every and not stopping.spending) or high == stopping.sizes[0])):
            low = max((n for n in self.chances if n < high), default=stopping.sizes[0] - 1 if stopping else 0)
            if high - low <= max(high // 200, 1):
                break
            self._try((low + high) // 2)
            high = self._enough()
        return self._answer(high)

    def _enough(self) -> int:
        """The smallest size known to give the chance; 0 if there is none."""
        return min((n for n, chance in self.chances.items() if chance >= self.wanted), default=0)

    def _largest(self) -> int:
        by_rows = any(generator.keeps_rows for generator in self.experiment.generators([*self.world.truths]))
        largest, stopping = LARGEST_N_BY_ROWS if by_rows else LARGEST_N, self.experiment.stopping
        if stopping and stopping.every:
            return min(largest, stopping.sizes[0] + MOST_LOOKS_TRIED * stopping.every)
        return largest

    def _try(self, n: int) -> None:
        looks, studies = self.experiment.looks(n), self.experiment.studies
        self.workers.total += studies
        self._learn(looks, self.workers.tally(self.experiment.simulator(self.world, looks), studies))

    def _learn(self, looks: list[int], tally: StudyCounts) -> None:
        """Had a look been the last, every study that met the rule by then would have ended just as it did."""
        right, wrong = tally.met.cumsum(axis=1) / self.experiment.studies
        stopping, shown = self.experiment.stopping, list(zip(looks, right.tolist(), strict=True))
        # That does not hold where alpha is spent, since the alpha of each look depends on the last.
        self.chances = dict(shown[-1:] if stopping and stopping.spending else shown) | self.chances
        self.misled = float(wrong[-2]) if stopping and len(looks) > 1 and not stopping.spending else 0

    def _answer(self, n: int | None) -> Needed:
        chance, note = self.chances[n or max(self.chances)], None
        if n is None and self.misled > 1 - self.wanted:
            note = f"No max_n gives it, since {self.misled:.1%} of studies stop early on misleading evidence."
        elif n is None:
            note = f"No size up to {max(self.chances):,} gives it."
        error = error_of(chance, self.experiment.studies)
        loss = self.experiment.settings.loss
        recruit = to_recruit([n], np.ones(1, dtype=np.intp), loss) if n and loss else None
        return Needed(wanted=self.wanted, n=n, chance=chance, error=error, note=note, recruit=recruit)
