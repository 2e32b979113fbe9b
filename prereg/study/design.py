"""Design analysis, for the command and the notebook."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from prereg.analysis.design import DesignAnalysis, DesignSettings, simulate_design
from prereg.errors import InputError, Problem, suggest
from prereg.plan.model import Plan
from prereg.plan.text.validation_errors import mistakes
from prereg.progress import OnProgress
from prereg.report.blocks.document import Block, Figure
from prereg.study import files
from prereg.study.view import View
from prereg.study.views import Written

SCENARIO_KEYS = ("effects", "under", "priors")


class Design(View, DesignAnalysis):
    """A simulated design. Its data frame has a row for each scenario."""

    def write(self, out: files.Where, *, formats: Collection[str] = ()) -> Written:
        """Writes it as a page with plots."""
        from prereg.report.documents.design import design_report

        output = design_report(self._its_plan, self, formats or ("html", "pdf"))
        return files.write(out, output.files, output.notes)

    def _rows(self) -> list[dict[str, Any]]:
        return [scenario.model_dump(exclude={"hypotheses", "stops"}) for scenario in self.scenarios]


def design(
    plan: Plan, settings: Mapping[str, Any], *, workers: int | None, dask: str | None, progress: OnProgress | None
) -> Design:
    """Simulates the plan. `settings` replace those of its `design_analysis`."""
    analysis = simulate_design(plan, _merged(plan, settings), workers=workers, dask=dask, progress=progress)

    def screen() -> list[Block]:
        from prereg.report.documents.design import design_blocks

        return [block for block in design_blocks(plan, analysis) if not isinstance(block, Figure)]

    return Design.of(analysis, screen, plan)


def _merged(plan: Plan, settings: Mapping[str, Any]) -> DesignSettings:
    """Each setting takes the place of the registered one, and any scenario that of all the registered ones."""
    for key in settings.keys() - DesignSettings.model_fields.keys():
        raise InputError.of(f"A design has no setting called {key}.", suggest(key, DesignSettings.model_fields))
    given = {key: _plain(value) for key, value in settings.items() if value is not None}
    replaced = set(SCENARIO_KEYS) if given.keys() & SCENARIO_KEYS else set()
    registered = (plan.design_analysis or DesignSettings()).model_dump(exclude=replaced, exclude_none=True)
    for key in given.keys() & SCENARIO_KEYS:
        given[key] = given[key] if isinstance(given[key], list | tuple) else [given[key]]
    try:
        return DesignSettings.model_validate(registered | given)
    except ValidationError as error:
        faults = mistakes(error, registered | given, DesignSettings)
        raise InputError(*(Problem(fault.cause, fault.mend, place="design settings") for fault in faults)) from None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
