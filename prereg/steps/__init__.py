"""The steps that prepare data. Each is one class, with its keys, checks, wording and action."""

from prereg.steps.base import BaseStep, Scope
from prereg.steps.computing import DeriveStep, ScoreStep, SummarizeStep
from prereg.steps.context import Context, ScriptRunner
from prereg.steps.filtering import ExcludeParticipantsStep, ExcludeRowsStep, KeepRowsStep
from prereg.steps.joining import JoinStep
from prereg.steps.outliers import OutliersStep
from prereg.steps.prepare import Prepared, StepAccount, apply_step, prepare
from prereg.steps.recoding import RecodeStep
from prereg.steps.reshaping import ToLongStep, ToWideStep
from prereg.steps.scripts import ScriptStep, script_digest
from prereg.steps.sequence import Step, check_steps, joins_in, scripts_in

__all__ = [
    "BaseStep",
    "Context",
    "DeriveStep",
    "ExcludeParticipantsStep",
    "ExcludeRowsStep",
    "JoinStep",
    "KeepRowsStep",
    "OutliersStep",
    "Prepared",
    "RecodeStep",
    "Scope",
    "ScoreStep",
    "ScriptRunner",
    "ScriptStep",
    "Step",
    "StepAccount",
    "SummarizeStep",
    "ToLongStep",
    "ToWideStep",
    "apply_step",
    "check_steps",
    "joins_in",
    "prepare",
    "script_digest",
    "scripts_in",
]
