"""The statistics that hypotheses can be weighed against. Those of one number take arrays too."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prereg.evidence.one_parameter.correlations import Correlation, Kendall, Spearman
from prereg.evidence.one_parameter.log_odds import TwoProportions
from prereg.evidence.one_parameter.rates import Binomial
from prereg.evidence.one_parameter.raw_units import Estimate, Mean
from prereg.evidence.one_parameter.t_test import T
from prereg.evidence.statistic import OneParameter, Statistic

if TYPE_CHECKING:
    from prereg.evidence.counts.tables import Contingency, Multinomial
    from prereg.evidence.linear.comparison import ModelComparison
    from prereg.evidence.linear.ordering import Ordering
    from prereg.evidence.one_parameter.meta import MetaAnalysis
    from prereg.evidence.one_parameter.ranks import RankSum, SignedRank

# Loaded on first use, so that a study of t tests does not pay for them.
_MODELS = {
    "Contingency": "counts.tables",
    "MetaAnalysis": "one_parameter.meta",
    "ModelComparison": "linear.comparison",
    "Multinomial": "counts.tables",
    "Ordering": "linear.ordering",
    "RankSum": "one_parameter.ranks",
    "SignedRank": "one_parameter.ranks",
}

__all__ = [
    "Binomial",
    "Contingency",
    "Correlation",
    "Estimate",
    "Kendall",
    "Mean",
    "MetaAnalysis",
    "ModelComparison",
    "Multinomial",
    "OneParameter",
    "Ordering",
    "RankSum",
    "SignedRank",
    "Spearman",
    "Statistic",
    "T",
    "TwoProportions",
]


def __getattr__(name: str) -> Any:
    if name not in _MODELS:
        raise AttributeError(f"module 'prereg.stats' has no attribute {name!r}")
    return getattr(import_module(f"prereg.evidence.{_MODELS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
