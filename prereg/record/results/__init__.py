"""These models are the JSON that commands print."""

from prereg.record.results.deviation import (
    REASON_LABELS,
    ChangePreview,
    DataChange,
    Deviation,
    DeviationKind,
    Effect,
    Outcome,
    ReasonKind,
)
from prereg.record.results.state import BundleContents, Event, EventKind, Receipt, Stage, StudyState, Version
from prereg.record.results.verdict import Audit, AuditedStudy, Check, Verdict, Verification

__all__ = [
    "REASON_LABELS",
    "Audit",
    "AuditedStudy",
    "BundleContents",
    "ChangePreview",
    "Check",
    "DataChange",
    "Deviation",
    "DeviationKind",
    "Effect",
    "Event",
    "EventKind",
    "Outcome",
    "ReasonKind",
    "Receipt",
    "Stage",
    "StudyState",
    "Verdict",
    "Verification",
    "Version",
]
