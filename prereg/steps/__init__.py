"""The steps that prepare data. Each is one class, with its keys, checks, wording and action."""

from prereg.steps.context import Context, ScriptRunner
from prereg.steps.joining import JoinStep
from prereg.steps.prepare import Prepared, StepAccount, apply_step, prepare
from prereg.steps.scripts import ScriptStep, script_digest
from prereg.steps.sequence import Step, check_steps, joins_in, scores_in, scripts_in

__all__ = [
    "Context",
    "JoinStep",
    "Prepared",
    "ScriptRunner",
    "ScriptStep",
    "Step",
    "StepAccount",
    "apply_step",
    "check_steps",
    "joins_in",
    "prepare",
    "scores_in",
    "script_digest",
    "scripts_in",
]
