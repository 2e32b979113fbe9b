"""The results under a prior or a cutoff that was not registered, on the data of the registered result."""

from collections.abc import Mapping, Sequence

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from prereg.analysis.examination import Examination
from prereg.analysis.results import Estimate, Weight
from prereg.errors import InputError, PreregError
from prereg.plan import what_if as changed
from prereg.plan.model import Plan
from prereg.result import Result
from prereg.steps.base import shown
from prereg.words import mentioned

Changes = str | Mapping[str, object]
"""`PATH=VALUE`, or several paths with their values. A path is written as a diff prints it, and text is YAML."""
Questions = Changes | Sequence[Changes]


class WhatIf(Result):
    """An analysis that a reader asked for. It is no registered result, and is not in the record."""

    changes: dict[str, str]
    """Each key that was changed, with its value."""
    results: dict[str, Weight]
    """Of each hypothesis, by id, on those who had arrived at the registered stop."""
    estimates: dict[str, Estimate] = Field(default_factory=dict)
    """The posterior of each hypothesis whose aim is an estimate, by id."""
    plan: SkipJsonSchema[Plan | None] = Field(default=None, exclude=True, repr=False)
    """The plan with the changes. It is no part of the JSON."""


def what_if(examination: Examination, changes: Changes) -> WhatIf:
    """The stop stays where the registered rule put it, even if the changed plan would have stopped elsewhere."""
    if isinstance(changes, str):
        path, equals, value = changes.partition("=")
        if not equals or not value.strip():
            mend = "Write it like hypotheses.H1.h1.scale=1, steps.2.cutoff=3 or evidence.h1=6."
            raise InputError.of(f"{mentioned(changes)} gives no value.", mend, place="what if")
        changes = {path.strip(): value.strip()}
    try:
        plan = changed.what_if(examination.plan, changes)
        fits = examination.under(plan)
        results = {name: fit.weight for name, fit in fits.items()}
        posteriors = {name: fit.estimate for name, fit in fits.items() if fit.hypothesis.aim == "estimate"}
    except PreregError as error:
        raise error.at(place="what if") from None
    return WhatIf(
        changes={path: shown(value) for path, value in changes.items()},
        results=results,
        estimates={name: estimate for name, estimate in posteriors.items() if estimate},
        plan=plan,
    )
