"""A new study's folder, from a template, a lab standard and pilot data."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from prereg.app.folder import Folder, StudyFolder, is_standard, keys_in
from prereg.data.draft import draft_columns
from prereg.errors import InputError
from prereg.plan.standard import Standard
from prereg.plan.templates import template_text
from prereg.plan.text import edit
from prereg.plan.text.inherit import load_standard
from prereg.plan.text.yaml_tree import decode
from prereg.study.drafting.draft import Draft


def new_study(
    folder: Folder, title: str, template: str, standard: Path | None, pilot: Sequence[tuple[str, IO[bytes]]]
) -> Path:
    """The path of its plan. If anything is refused, nothing is left behind."""
    if not title.strip():
        raise InputError.of("The study needs a title.", "Type one; it can be changed later.")
    study = StudyFolder(folder, folder.unused(title) / "plan.yaml")
    study.plan.parent.mkdir()
    try:
        study.add("pilot", pilot)
        text = template_text(template, draft_columns(study.place("pilot")) if pilot else None)
        text = text[text.index("format: 1") :]  # The comments above describe the template, and name a command.
        text = edit.put(text, ("title",), title.strip())
        if standard:
            folder.require_standards(standard, keys_in(standard))
            text = edit.put(text, ("extends",), Path(os.path.relpath(standard, study.plan.parent)).as_posix())
            text = _without_what_it_gives(load_standard(standard), Draft(text, study.plan))
        study.plan.write_bytes(text.encode())
    except BaseException:
        shutil.rmtree(study.plan.parent)
        raise
    return study.plan


def _without_what_it_gives(standard: Standard, draft: Draft) -> str:
    """The template's thresholds would override the standard's, and its exclusions would come on top of them."""
    text = edit.remove(draft.text, ("evidence",)) if standard.evidence else draft.text
    for path, step in reversed(draft.steps()) if any(step.removes for step in standard.steps) else ():
        text = edit.remove(text, path) if len(path) > 1 and step and step.removes else text
    return text


def add_standard(folder: Folder, name: str, content: bytes) -> Path:
    """Copies a standard to the top of the folder, unless another file has its name."""
    path = folder.root / folder.path(name).name
    if path.suffix not in (".yaml", ".yml") or not is_standard(keys_in(decode(content, name))):
        raise InputError.of("This is not a lab standard.", "Choose the .yaml file that your lab shares.", file=name)
    if os.path.lexists(path) and folder.confined(path).read_bytes() != content:
        raise InputError.of("Another file of this name is in the folder.", "Rename one of them.", file=name)
    path.write_bytes(content)
    return path
