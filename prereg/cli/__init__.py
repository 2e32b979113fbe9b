"""Arguments in, one library call, text out. Commands import what they need when they run, so `--help` is instant."""

import gc
import os
import sys

from prereg.cli import terminal
from prereg.errors import PreregError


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
    except PreregError as error:
        terminal.note(error.worded(terminal.as_typed), "red")
        sys.exit(error.exit_status)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        terminal.note(f"{where}{error.strerror or error}. Check the path, its permissions and the free space.", "red")
        sys.exit(PreregError.exit_status)
    except MemoryError:
        terminal.note("This needs more memory than is free. Close other programs, or use a larger computer.", "red")
        sys.exit(PreregError.exit_status)
    finally:
        gc.freeze()  # Spares one last sweep on the way out.
