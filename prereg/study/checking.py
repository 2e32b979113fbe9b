"""A plan or a standard, checked and said back."""

from pathlib import Path

from prereg.analysis.lint import lint
from prereg.plan.describe import missing_prose
from prereg.plan.text.canonical import plan_hash, standard_hash
from prereg.plan.text.inherit import load_standard
from prereg.plan.text.load import load_plan
from prereg.plan.text.yaml_tree import parse, read_text
from prereg.record.state import plan_in_force
from prereg.report.screens.plan import findings_screen, plan_screen, standard_screen
from prereg.study.views import PlanCheck, StandardCheck


def check(path: Path) -> PlanCheck | StandardCheck:
    """A file with a name, and neither data nor hypotheses, is taken for a standard."""
    keys = parse(read_text(path), str(path))[0].keys.keys()
    is_standard = "name" in keys and keys.isdisjoint({"data", "hypotheses"})
    return _check_standard(path) if is_standard else _check_plan(path)


def _check_standard(path: Path) -> StandardCheck:
    standard = load_standard(path)
    return StandardCheck(standard_hash=standard_hash(standard)).showing(lambda: standard_screen(standard, path))


def _check_plan(path: Path) -> PlanCheck:
    in_force = plan_in_force(path)
    loaded = load_plan(path, locked=in_force)
    digest = plan_hash(loaded.plan)
    lock = "unlocked" if in_force is None else "locked" if plan_hash(in_force) == digest else "edited"
    warnings = tuple(str(loaded.locate(fault)) for fault in lint(loaded.plan))
    missing = tuple(f"{fault.cause} {fault.mend}".strip() for fault in missing_prose(loaded.plan))
    return PlanCheck(plan_hash=digest, lock=lock, warnings=warnings, missing_prose=missing).showing(
        lambda: [*plan_screen(loaded.plan), *findings_screen(loaded.plan, warnings, lock, path)]
    )
