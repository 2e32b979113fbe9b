"""What jobs do. Each function runs in a worker, and is a call of the Python API with what its page needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from prereg.analysis.lint import lint
from prereg.app.folder import StudyFolder
from prereg.app.schema import plan_schema
from prereg.app.worker import progress
from prereg.errors import InputError
from prereg.keys.base import Fault
from prereg.plan.describe import describe_stopping, missing_prose
from prereg.plan.diff import diff_plans
from prereg.plan.templates import template_text
from prereg.record.results import ReasonKind
from prereg.record.state import open_snapshot, plan_in_force
from prereg.report.blocks.document import Block, Callout, Facts, Heading, Paragraph, Table
from prereg.report.documents.stage2 import Stage2
from prereg.report.documents.study import ReportedStudy
from prereg.report.documents.verification import verification_document
from prereg.report.screens.plan import diff_screen, plan_screen
from prereg.report.screens.review import VERDICTS
from prereg.study.drafting import meaning
from prereg.study.drafting.draft import Draft
from prereg.study.drafting.pilot import PilotTable, pilot_tables
from prereg.study.drafting.plan_file import PlanFile
from prereg.study.drafting.trial import Trial, try_steps
from prereg.study.review import verify
from prereg.study.scripts import scripts_to_read
from prereg.study.study import Study
from prereg.study.views import Receipt, Results, Verification

Consent = Collection[str]
"""The keys of the scripts that the user has read and allowed."""


def warm_up() -> None:
    """Pays for imports, and for building the plan's models, before anyone is waiting."""
    Draft(template_text("two_groups"), Path("plan.yaml"))
    plan_schema()


def _draft(text: str, path: Path) -> Draft:
    return Draft(text, path, plan_in_force(path)).without_requirements()


def _may_run_scripts(path: Path, consent: Consent) -> bool:
    """Asked at the last moment, so that a script which has changed since it was read does not run."""
    scripts = scripts_to_read(path, PlanFile(path).read()) if consent else []
    return bool(scripts) and all(script.key in consent for script in scripts)


# Beside the forms


@dataclass
class Preview:
    """What the choices on one page will mean."""

    blocks: Sequence[Block] = ()
    trial: Trial | None = None
    warnings: Sequence[Fault] = ()
    missing_prose: Sequence[Fault] = ()
    pilot_tables: Sequence[PilotTable] = ()
    is_slow: bool = False


def data_preview(text: str, path: Path, pilot: Path | None) -> Preview:
    """The pilot's columns, and its first rows as the plan reads them."""
    draft = _draft(text, path)
    tables = list(pilot_tables(pilot, draft.values)) if pilot else []
    return Preview(trial=try_steps(draft, pilot, read_only=True)[0], pilot_tables=tables)


def steps_preview(text: str, path: Path, pilot: Path | None) -> Preview:
    """Whom each common step removes."""
    return Preview(trial=try_steps(_draft(text, path), pilot)[0])


def hypothesis_preview(text: str, path: Path, pilot: Path | None, number: int) -> Preview:
    """What one hypothesis predicts."""
    draft = _draft(text, path)
    hypothesis = draft.hypothesis(number)
    if hypothesis is None or any(problem.key[:2] == ("hypotheses", number) for problem in draft.problems):
        return Preview()
    trial, table = try_steps(draft, pilot, number) if pilot or hypothesis.steps else (None, None)
    blocks = list(meaning.hypothesis_blocks(hypothesis, table if pilot else None))
    quick = draft.plan and all(each.test.is_quick for each in draft.plan.hypotheses) and len(draft.plan.hypotheses) < 6
    warnings = lint(draft.plan) if draft.plan and quick else []
    return Preview(
        blocks, trial, [fault for fault in warnings if draft.as_written(fault.path)[:2] == ("hypotheses", number)]
    )


def design_preview(text: str, path: Path, even_if_slow: bool) -> Preview:
    """How simulated studies end."""
    plan = _draft(text, path).plan
    if plan and not even_if_slow and not meaning.is_quick_to_simulate(plan):
        return Preview(is_slow=True)
    return Preview([*meaning.design_preview(plan, progress), Paragraph(describe_stopping(plan))] if plan else ())


def read_back(text: str, path: Path, is_amending: bool) -> Preview:
    """The plan in English, after how it differs from the one in force."""
    draft = Draft(text, path, plan_in_force(path))
    if draft.plan is None:
        return Preview()
    plan = (is_amending and draft.as_amended) or draft.plan
    changes = diff_plans(draft.locked, plan) if draft.locked else ()
    blocks = [*(diff_screen("the plan in force", "this one", changes) if changes else ()), *plan_screen(plan)]
    warnings, missing = (
        [replace(fault, path=draft.as_written(fault.path)) for fault in faults]
        for faults in (lint(plan), missing_prose(plan))
    )
    return Preview(blocks, warnings=warnings, missing_prose=missing)


# Commands


def command(path: Path, name: str, *arguments: Any, consent: Consent | None = None, **options: Any) -> Any:
    """A method of `Study`. One that may run scripts is given the user's `consent`."""
    if consent is not None:
        options["allow_scripts"] = _may_run_scripts(path, consent)
    return getattr(Study(path), name)(*arguments, **options)


def lock(path: Path, version: str, consent: Consent) -> Receipt:
    """Locks the very text that was read back."""
    PlanFile(path).require(version)
    return Study(path).lock(allow_scripts=_may_run_scripts(path, consent))


def amend(path: Path, version: str, reason: str, kind: ReasonKind, consent: Consent) -> Receipt:
    """Declares the very draft that was read back."""
    return PlanFile(path).amend(version, reason, kind, allow_scripts=_may_run_scripts(path, consent))


@dataclass
class Standing:
    """Where a study stands."""

    results: Results
    blocks: list[Block]


def _with_figures(path: Path, results: Results) -> Standing:
    """The figures follow the table of results. The page has the title and the hashes already."""
    plan = plan_in_force(path)
    assert plan
    blocks = [each for each in results.blocks(commands=False) if each != Heading(results.title)]
    blocks = blocks[:-1] if isinstance(blocks[-1], Facts) else blocks
    after = next((place + 1 for place, each in enumerate(blocks) if isinstance(each, Table)), 0)
    return Standing(results, [*blocks[:after], *meaning.evidence_so_far(plan, results), *blocks[after:]])


def status(path: Path) -> Standing:
    """From the record alone."""
    return _with_figures(path, Study(path).status())


def record(study: StudyFolder, seen: str, accepted: str, consent: Consent) -> Standing:
    """Runs the plan on the very files that were previewed."""
    if study.fingerprint != seen:
        raise InputError.of("The files or the record changed after the preview.", "Look at the preview again.")
    allowed = _may_run_scripts(study.plan, consent)
    results = Study(study.plan).run(
        study.place("data"), accept_changes=accepted or False, allow_scripts=allowed, progress=progress
    )
    return _with_figures(study.plan, results)


# For reviewers


def verdict(target: Path | BinaryIO, hashes: Sequence[str]) -> tuple[Verification, list[Block], list[Block]]:
    """With the document that an editor would be given: the verdict at its head, and its timeline apart."""
    found = verify(target, expect=hashes)
    document = verification_document(found)
    blocks = [each for each in document.blocks if not (isinstance(each, Callout) and each.tone == "good")]
    tone, words = VERDICTS[found.verdict]
    # The document sounds an alarm by itself.
    lead: list[Block] = [Heading(document.title), *([] if tone == "alarm" else [Callout(tone, words)])]
    end = blocks.index(Heading("Timeline")) if Heading("Timeline") in blocks else len(blocks)
    return found, [*lead, *blocks[:end]], blocks[end + 1 :]


def own_report(target: Path | BinaryIO) -> Sequence[Block]:
    """The Stage 2 report, made anew from the record, so that a reviewer need not trust the one that was sent."""
    return Stage2(ReportedStudy(open_snapshot(target))).document().blocks
