"""A plan's file to a checked `Plan`. Nothing is run, and nothing is read but its standard and its scripts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prereg.errors import InputError, Problem
from prereg.keys.base import Fault, KeyPath
from prereg.plan.corrected import write_corrected
from prereg.plan.model import Plan
from prereg.plan.standard import Standard
from prereg.plan.text.each_term import spell_out
from prereg.plan.text.inherit import Heir, standard_named
from prereg.plan.text.located_errors import ParsedFile, checked_plan
from prereg.plan.text.shared_steps import with_shared_steps
from prereg.plan.text.yaml_tree import decode, parse, read_bytes, read_text
from prereg.steps import script_digest, scripts_in
from prereg.steps.scripts import normalized_script


@dataclass(frozen=True, eq=False)
class LoadedPlan:
    """A checked plan, with the file that it came from."""

    plan: Plan
    path: Path
    text: str = field(repr=False)
    scripts: Mapping[str, bytes] = field(repr=False)
    """The source of each script step, by its sha256."""
    _source: ParsedFile = field(repr=False)

    def locate(self, fault: Fault) -> Problem:
        """The fault, with its file and line."""
        return self._source.locate(fault)


def load_plan(path: str | Path, *, locked: Plan | None = None, adopt: bool = False) -> LoadedPlan:
    """Raises `InputError` with everything that is wrong.

    `locked` is the plan in force, where there is one. It stands in for the standard while `extends` is unchanged, and
    for the hash of a script that is gone, so that only an edit to the study itself makes its plan look edited.
    For the same reason it keeps the defaults that it was locked with, unless corrected ones are to be adopted.
    """
    path = Path(path)
    return load_plan_text(read_text(path), name=str(path), folder=path.parent, locked=locked, adopt=adopt)


def load_plan_text(
    text: str | bytes,
    *,
    name: str = "plan",
    folder: Path | None = None,
    locked: Plan | None = None,
    adopt: bool = False,
    standard: Standard | None = None,
) -> LoadedPlan:
    """Like `load_plan`, from text. Without a `folder`, no file is read. `standard` stands in for the one it extends."""
    text = decode(text, name) if isinstance(text, bytes) else text
    root, problems = parse(text, name)
    # A plan in canonical form holds its standard already.
    if (extends := root.keys.get("extends")) and "standard" not in root.keys:
        kept = locked.standard if locked and locked.extends == root.text_of("extends") else None
        root = Heir(root, standard or kept or standard_named(extends, folder, name), name, problems).plan()
    root = with_shared_steps(root, name, problems)
    source = ParsedFile(name, root, Plan, problems)
    scripts = _pin_scripts(source, folder, locked)

    def with_corrected_defaults(plan: Plan) -> Plan:
        plan = spell_out(source, plan)
        written = write_corrected(source.data, plan, None if adopt else locked)
        return Plan.model_validate(source.data) if written else plan

    return LoadedPlan(checked_plan(source, with_corrected_defaults), Path(name), text, scripts, source)


def _pin_scripts(source: ParsedFile, folder: Path | None, locked: Plan | None) -> dict[str, bytes]:
    """Writes the hash of each script into its step."""
    steps = (step for _, step in locked.all_steps()) if locked else ()
    known = {step.file: step.sha256 for step in scripts_in(steps)}
    scripts = {}
    for path, step in _script_steps(source.data):
        file = step["file"].strip()
        try:
            content = normalized_script(_read_script(folder, file))
        except InputError as error:
            step["sha256"] = step.get("sha256") or known.get(file)
            if file not in known:
                cause = f"The script {file[:200]} can't be read. {error.problems[0].cause}"
                source.faults.append(Fault((*path, "file"), cause, "Put it in the plan's folder or below it."))
                source.dropped.add("sha256")
            continue
        digest = script_digest(content)
        if step.get("sha256") not in (None, digest):
            mend = "Restore the script, or remove sha256 to take it as it is."
            source.faults.append(Fault((*path, "sha256"), f"{file} does not have this hash.", mend))
        step["sha256"], scripts[digest] = digest, content
    return scripts


def _read_script(folder: Path | None, file: str) -> bytes:
    if folder is None:
        raise InputError.of("The plan was not read from a file.")
    try:
        inside = (folder / file).resolve().is_relative_to(folder.resolve())
    except (OSError, RuntimeError):  # Links that lead in a circle.
        inside = False
    if not inside:
        raise InputError.of("It lies outside the plan's folder.")
    return read_bytes(folder / file)


def _script_steps(data: dict[str, Any]) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """The data are not validated yet, so any part may have any form."""
    hypotheses = _entries((), data, "hypotheses")
    branches = [branch for path, hypothesis in hypotheses for branch in _entries(path, hypothesis, "instead")]
    steps = [step for path, holder in [((), data), *hypotheses, *branches] for step in _entries(path, holder, "steps")]
    shared = data["shared_steps"] if isinstance(data.get("shared_steps"), dict) else {}
    steps += [step for name in shared for step in _entries(("shared_steps",), shared, name)]
    return ((path, step) for path, step in steps if step.get("do") == "script" and isinstance(step.get("file"), str))


def _entries(path: KeyPath, holder: dict[str, Any], key: str) -> list[tuple[KeyPath, dict[str, Any]]]:
    entries = holder[key] if isinstance(holder.get(key), list) else []
    return [((*path, key, position), entry) for position, entry in enumerate(entries) if isinstance(entry, dict)]
