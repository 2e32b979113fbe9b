"""The one place where a plan's script is run. It is not sandboxed, so callers must have the user's consent."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from prereg.errors import InputError
from prereg.steps.scripts import ScriptStep, normalized_script, script_digest

MOST_OUTPUT_BYTES = 2**30
_LAST_LINES = 12
_LAST_BYTES = 4000
# Start-up files are personal, so a result that needed one could not be reproduced.
_OPTIONS = {"Rscript": ["--no-init-file"], "python": ["-X", "utf8"], "julia": ["--startup-file=no"]}


def launch(step: ScriptStep, source: bytes, input_csv: bytes) -> bytes:
    """Runs `source` in an empty folder of its own, and returns the file that it writes."""
    if script_digest(source) != step.sha256:
        raise InputError.of(
            "This is not the script that the plan names by its hash.", "Restore it, or amend the plan.", file=step.file
        )
    interpreter = str(step.interpreter)
    program = sys.executable if interpreter == "python" else shutil.which(interpreter)
    if program is None:
        raise InputError.of(f"{interpreter} was not found.", "Install it, and put it on the PATH.", file=step.file)
    with TemporaryDirectory(prefix="prereg-script-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "script").write_bytes(normalized_script(source))
        (folder / "input.csv").write_bytes(input_csv)
        _run(step, [program, *_OPTIONS[interpreter], "script", "input.csv", "output.csv", *step.arguments], folder)
        output = folder / "output.csv"
        if not output.is_file():
            raise InputError.of(
                "The script wrote no table.", "Write a CSV file to the path in its second argument.", file=step.file
            )
        if output.stat().st_size > MOST_OUTPUT_BYTES:
            raise InputError.of(f"The script wrote over {MOST_OUTPUT_BYTES:,} bytes.", "Write less.", file=step.file)
        return output.read_bytes()


def _run(step: ScriptStep, command: list[str], folder: Path) -> None:
    with (folder / "messages").open("w+b") as messages:
        try:
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise InputError.of(f"The script could not be started: {error}.", file=step.file) from None
        try:
            status = process.wait(step.max_seconds)
        except subprocess.TimeoutExpired:
            cause = f"The script was stopped after {step.max_seconds:,} s."
            raise InputError.of(cause, "Make it faster, or raise max_seconds.", file=step.file) from None
        finally:
            _stop(process)
        if status:
            messages.seek(max(0, messages.seek(0, os.SEEK_END) - _LAST_BYTES))
            lines = messages.read().decode(errors="replace").strip().splitlines()[-_LAST_LINES:]
            said = "".join(f"\n  {''.join(filter(str.isprintable, line))}" for line in lines)
            mend = f"It ended with:{said}" if lines else "It gave no message."
            raise InputError.of(f"The script failed with status {status}.", mend, file=step.file)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends a script that is still running, with any workers that it started."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for worker in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    worker.kill()
        process.kill()
        process.wait()
