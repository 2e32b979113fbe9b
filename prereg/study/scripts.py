"""The scripts that a study could run, for a person to read before they allow that."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prereg.errors import InputError
from prereg.plan.text.load import load_plan_text
from prereg.record.format.file_names import script_file
from prereg.record.format.integrity import intact
from prereg.record.storage.folder import is_locked
from prereg.record.storage.location import find
from prereg.steps.sequence import scripts_in


@dataclass(frozen=True)
class Script:
    """A script, exactly as it would run."""

    file: str
    interpreter: str
    sha256: str
    source: str

    @property
    def key(self) -> str:
        """What consent is given to."""
        return f"{self.interpreter}:{self.sha256}"


def scripts_to_read(path: Path, text: str) -> list[Script]:
    """Those of every version in the record, and those of `text`, which is the plan as it is being written."""
    record = intact(find(path).files) if is_locked(path) else None
    plans, sources = list(record.versions) if record else [], {}
    with suppress(InputError):
        loaded = load_plan_text(text, folder=path.parent, locked=plans[-1] if plans else None)
        plans.append(loaded.plan)
        sources = dict(loaded.scripts)
    found = {}
    for step in scripts_in(step for plan in plans for _, step in plan.all_steps()):
        digest = str(step.sha256)
        source = sources.get(digest) or (record.files.get(script_file(digest), b"") if record else b"")
        script = Script(step.file, str(step.interpreter), digest, source.decode(errors="replace"))
        found[script.key] = script
    return list(found.values())
