"""report.json: everything in the Stage 2 report, for other programs."""

from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import FloatSchema

from prereg.analysis.descriptives import Descriptives
from prereg.analysis.exhibits import Descriptive
from prereg.analysis.what_if import WhatIf
from prereg.descriptions import Described
from prereg.plan.checks.compliance import Override
from prereg.record.results import StudyState, Verification
from prereg.result import Result


class Statement(Result):
    """One hypothesis in words."""

    id: str
    """As in the plan."""
    sentence: str
    """Its result, ready for a manuscript."""
    interpretation: str | None
    """What the plan said that this outcome would mean."""
    descriptives: tuple[Descriptive, ...]
    """Of each group or column in its test."""


class Report(Result):
    """A Stage 2 report of prereg. Logs are natural logs; infinite evidence is "Infinity" or "-Infinity"."""

    format: Literal[1] = 1
    """The version of this format."""
    written_by: str
    """The version of prereg that wrote it."""
    study: StudyState
    """The results, deviations and timeline."""
    statements: tuple[Statement, ...]
    """One for each of the study's `hypotheses`."""
    descriptives: Descriptives = Field(default_factory=Descriptives)
    """The demographics, tables, figures and reliabilities that the plan registers."""
    what_if: tuple[WhatIf, ...] = ()
    """Results that were asked for when the report was written, and are not registered."""
    verification: Verification | None
    """What the record proves; null in a dry run."""
    plan: dict[str, Any]
    """The plan in force, in canonical form."""
    overrides: tuple[Override, ...]
    """Where it departs from its lab's standard."""


class _WithInfinity(Described):
    def float_schema(self, schema: FloatSchema) -> JsonSchemaValue:
        return {"anyOf": [super().float_schema(schema), {"enum": ["Infinity", "-Infinity"]}]}


def result_schema(model: type[Result]) -> dict[str, Any]:
    """The JSON Schema of a result as it is written, where an infinite number is a string."""
    schema = model.model_json_schema(mode="serialization", schema_generator=_WithInfinity)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}
