"""The command line. Results go to standard output; progress and errors go to standard error."""

import gc
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from regdiag.cli.streams import prepare_streams, tell
from regdiag.errors import InputError

COULD_NOT_BE_MADE = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 when written, 1 when a gate failed, 2 when it could not be made."""
    from regdiag.cli import commands
    from regdiag.cli.arguments import parse

    command, given = parse(arguments)
    try:
        return int(getattr(commands, command)(**given) or 0)
    except InputError as error:
        tell(str(error))
    except MemoryError:
        tell("There is not enough memory for this table. Name the columns to use with --feature and --segment.")
    return COULD_NOT_BE_MADE


def run() -> None:
    """The program's entry point, with the shortcuts that suit a process of its own and no library."""
    # Loading the libraries makes millions of objects that all live to the end; collecting them is a fifth of the run.
    gc.disable()
    # The work is already spread over the cores, and idle BLAS threads spin.
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that being stopped tidies up as Ctrl-C does.
    logging.getLogger("pypdf").addHandler(logging.NullHandler())  # Our own message says that a PDF is damaged.
    prepare_streams()
    try:
        # WeasyPrint unpacks fonts into temporary files, and tidies up only in a process that ends the slow way.
        with tempfile.TemporaryDirectory(prefix="regdiag-", ignore_cleanup_errors=True) as scratch:
            tempfile.tempdir = os.environ["TMPDIR"] = scratch
            status = main()
    except SystemExit as leaving:  # From argparse, which has printed its help or its error.
        status = int(leaving.code or 0)
    except KeyboardInterrupt:
        tell("interrupted.")
        status = INTERRUPTED
    except Exception:  # Python's own status for a crash is 1, which here would mean a failed gate.
        sys.excepthook(*sys.exc_info())
        status = COULD_NOT_BE_MADE
    try:
        sys.stdout.flush()
    except OSError:
        status = COULD_NOT_BE_MADE
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # Every file is closed, and taking the libraries apart would cost a tenth of a second.
