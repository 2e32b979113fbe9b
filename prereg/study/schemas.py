"""The published JSON Schemas, generated from the models."""

import json
from typing import Any

from prereg.analysis.design.results import DesignAnalysis
from prereg.plan.schema import plan_schema, standard_schema
from prereg.record.format.entries import Line
from prereg.record.format.manifest import Manifest
from prereg.record.results import Audit, StudyState
from prereg.report.documents.report_json import Report, result_schema
from prereg.study import files
from prereg.study.files import Where
from prereg.study.views import Verification, Written

OUTPUTS: dict[str, Any] = {
    "ledger-entry": Line,
    "bundle-manifest": Manifest,
    "run": StudyState,
    "verify": Verification,
    "audit": Audit,
    "design": DesignAnalysis,
    "report": Report,
}


def schemas() -> dict[str, dict[str, Any]]:
    """Each schema, by the name of its file."""
    outputs = {name: result_schema(model) for name, model in OUTPUTS.items()}
    return {"plan": plan_schema(), "standard": standard_schema(), **outputs}


def write_schemas(out: Where = "schemas") -> Written:
    """Writes each as NAME.schema.json."""
    texts = {name: json.dumps(schema, indent=1, ensure_ascii=False) for name, schema in schemas().items()}
    return files.write(out, {f"{name}.schema.json": f"{text}\n".encode() for name, text in texts.items()})
