"""Arguments in, one library call, text out. Commands import what they need when they run, so `--help` is instant."""

import gc
import os
import sys

from prereg.cli import terminal
from prereg.errors import PreregError, refused_by_the_system


def main() -> None:
    """Runs a command, and turns every expected failure into a message and an exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its matrices are small, and idle BLAS threads spin.
    # After one large block has been freed, glibc reuses the memory of large arrays, which is faster: see mallopt(3).
    bytes(30_000_000)
    # Imports and page layout make many objects and little garbage; sweeping them often takes a fifth of the time.
    gc.set_threshold(200_000, 20, 20)
    terminal.suit_any_encoding()
    try:
        from prereg.cli.app import app

        # Typer would expand ~, $name and %name% in every argument on Windows, a reason included.
        app(prog_name="prereg", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(130)
    except (PreregError, OSError, MemoryError) as error:
        refusal = error if isinstance(error, PreregError) else refused_by_the_system(error)
        terminal.note(refusal.worded(terminal.as_typed), "red")
        sys.exit(refusal.exit_status)
    finally:
        gc.freeze()  # Spares one last sweep on the way out.
