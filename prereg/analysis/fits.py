"""All the hypotheses of a plan on the same data, each in the branch that it takes there."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from prereg.analysis.decisions import Decisions, facts_of
from prereg.analysis.fit import Fit
from prereg.analysis.measures import Measures
from prereg.analysis.pipeline import Pipeline
from prereg.analysis.sample import Sample, about
from prereg.plan.hypothesis import Hypothesis
from prereg.plan.model import Plan
from prereg.table import Mask


class Fits(Mapping[str, Fit]):
    """By id, on the first `end` rows to arrive. Each is fitted when it is first asked for.

    `counts` are the sample sizes of the looks up to this one, and `settled` the hypotheses settled at an earlier one.
    """

    def __init__(
        self,
        plan: Plan,
        common: Pipeline,
        samples: Mapping[str, Sample],
        end: int,
        counts: Sequence[int] = (),
        settled: Mapping[str, Mask | bool] | None = None,
        in_splits: Callable[[Hypothesis, int, Sequence[int]], Mapping[str, Fit]] | None = None,
    ) -> None:
        self._in_splits = in_splits
        self._samples, self._end = samples, end
        self._fits: dict[tuple[str, int], Fit] = {}
        self.decisions = Decisions(
            plan,
            (1,),
            self._measures,
            lambda: {text: np.array([value]) for text, value in facts_of(plan, common.at(end)).items()},
            counts,
            settled=settled or {},
        )

    def __getitem__(self, name: str) -> Fit:
        has_branches = self._samples[name].hypothesis.instead
        return self.in_branch(name, int(self.decisions.taken(name)[0][0]) if has_branches else 0)

    def __iter__(self) -> Iterator[str]:
        return iter(self._samples)

    def __len__(self) -> int:
        return len(self._samples)

    def in_branch(self, name: str, branch: int) -> Fit:
        """The hypothesis in one branch, whether or not that is the one taken."""
        if (name, branch) not in self._fits:
            with about(self._samples[name].hypothesis):
                fit = self._fits[name, branch] = self._samples[name].fit(self._end, branch)
            fit.criteria = partial(self.decisions.criteria, name, branch)
            if fit.hypothesis.per_split and self._in_splits:
                fit.splits = self._in_splits(fit.hypothesis, self._end, self.decisions.counts)
        return self._fits[name, branch]

    def fitted(self, name: str, branch: int) -> Fit | None:
        """Like `in_branch`, but only if that branch has been asked for already."""
        return self._fits.get((name, branch))

    def _measures(self, name: str, branch: int, wanted: Mask) -> Measures:
        if name not in self._samples:  # A hypothesis that pools the splits has no result within one.
            return Measures.none((1,))
        fit = self.in_branch(name, branch)
        with about(fit.hypothesis):
            return fit.measures
