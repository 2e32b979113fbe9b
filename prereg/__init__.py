"""Lock a Bayesian analysis plan, run it on incoming data, and show every deviation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prereg.errors import PreregError
from prereg.version import __version__

if TYPE_CHECKING:
    from prereg.evidence import bayes_factor, posterior, priors, stats
    from prereg.record.write.consent import ConsentNeededError
    from prereg.study.demo import demo
    from prereg.study.review import audit, verify
    from prereg.study.start import init
    from prereg.study.study import Study

# Loaded on first use, so that `prereg --help` pays for no numerical library.
_HOMES = {
    "ConsentNeededError": "prereg.record.write.consent",
    "Study": "prereg.study.study",
    "audit": "prereg.study.review",
    "demo": "prereg.study.demo",
    "init": "prereg.study.start",
    "verify": "prereg.study.review",
    "bayes_factor": "prereg.evidence",
    "posterior": "prereg.evidence",
    "priors": "prereg.evidence",
    "stats": "prereg.evidence",
}

__all__ = [
    "ConsentNeededError",
    "PreregError",
    "Study",
    "__version__",
    "audit",
    "bayes_factor",
    "demo",
    "init",
    "posterior",
    "priors",
    "stats",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prereg' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
