"""The registry of tests: a new one is a module here and a member of this union."""

from typing import Annotated

from pydantic import Field

from prereg.methods.coefficient.test import Coefficient
from prereg.methods.contingency import Contingency
from prereg.methods.correlation import Correlation
from prereg.methods.estimate import Estimate
from prereg.methods.means import Contrast, OneSample, Paired, TwoGroups
from prereg.methods.meta_analysis import MetaAnalysis
from prereg.methods.model_comparison import ModelComparison
from prereg.methods.multinomial import Multinomial
from prereg.methods.ordering import Ordering
from prereg.methods.ranks import RankSum, SignedRank
from prereg.methods.rates import Binomial, TwoProportions

AnyTest = Annotated[
    OneSample
    | Paired
    | TwoGroups
    | Contrast
    | Correlation
    | Binomial
    | TwoProportions
    | Estimate
    | SignedRank
    | RankSum
    | ModelComparison
    | Coefficient
    | Ordering
    | Contingency
    | Multinomial
    | MetaAnalysis,
    Field(discriminator="type"),
]
