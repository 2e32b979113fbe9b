"""What a reviewer or a lab lead does with other people's studies."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from prereg.analysis.what_if import Questions
from prereg.progress import OnProgress
from prereg.report.documents.what_if import what_if_blocks
from prereg.report.screens.review import audit_screen, verification_screen
from prereg.study import files
from prereg.study.files import Where
from prereg.study.views import Audit, Verification


def verify(
    target: Where | BinaryIO,
    *,
    expect: str | Sequence[str] = (),
    trust: Sequence[Where] = (),
    allow_scripts: bool = False,
    out: Where | None = None,
    what_if: Questions = (),
) -> Verification:
    """Checks a plan's record, a record folder or a bundle, and recomputes every result.

    `expect` takes published hashes, `trust` the root certificates of timestamp authorities that you trust, and `out` a
    folder in which to write a report for an editor. `what_if` adds results that were not registered, as in `report`.
    """
    from prereg.record.verify import on_disk

    expected = [expect] if isinstance(expect, str) else expect
    trusted = [Path(root) for root in trust]
    found = on_disk.verify(files.path_or_file(target), expect=expected, roots=trusted, allow_scripts=allow_scripts)
    answers = []
    if what_if and found.verdict != "failed":
        from prereg.record.state import open_snapshot
        from prereg.study.documents import answer

        answers = answer(open_snapshot(files.path_or_file(target)), what_if)
    page = list(what_if_blocks(answers, found.plans, found.hypotheses))
    if out is not None:
        from prereg.report.documents.verification import verification_report

        output = verification_report(found, what_if=answers)
        page += files.write(out, output.files, output.notes).blocks()
    view = Verification.of(found, lambda: [*verification_screen(found), *page])
    return view.model_copy(update={"what_if": tuple(answers)})


def audit(folder: Where, *, out: Where | None = None, progress: OnProgress | None = None) -> Audit:
    """Verifies every study below a folder. `out` is a folder in which to write the page."""
    from prereg.record.verify import audit as auditing

    found = auditing.audit(Path(folder), progress=progress)
    page = []
    if out is not None:
        from prereg.report.documents.audit import audit_report

        output = audit_report(found)
        page = files.write(out, output.files, output.notes).blocks()
    return Audit.of(found, lambda: [*audit_screen(found), *page])
