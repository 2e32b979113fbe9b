"""What a reviewer or a lab lead does with other people's studies."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from prereg.progress import OnProgress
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
) -> Verification:
    """Checks a plan's record, a record folder or a bundle, and recomputes every result.

    `expect` takes published hashes, `trust` the root certificates of timestamp authorities that you trust, and `out` a
    folder in which to write a report for an editor.
    """
    from prereg.record.verify import on_disk

    expected = [expect] if isinstance(expect, str) else expect
    trusted = [Path(root) for root in trust]
    found = on_disk.verify(files.path_or_file(target), expect=expected, roots=trusted, allow_scripts=allow_scripts)
    page = []
    if out is not None:
        from prereg.report.documents.verification import verification_report

        output = verification_report(found)
        page = files.write(out, output.files, output.notes).blocks()
    return Verification.of(found, lambda: [*verification_screen(found), *page])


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
