"""The standard streams, which may be closed, full, or a pipe that nobody reads any more."""

import io
import os
import sys
from contextlib import suppress

from regdiag.errors import InputError
from regdiag.words import visible


def prepare_streams() -> None:
    """Fill in for closed streams, whose numbers would otherwise go to the next files that are opened."""
    # Writing to the stand-in for the output fails, so that a result is never lost in silence.
    for name, access, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            os.set_inheritable(descriptor := os.open(os.devnull, access), True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def show(text: str) -> None:
    """Print a result."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        raise InputError(f"Cannot print the result: {error.strerror}. Any files are written all the same.") from None


def tell(message: str) -> None:
    """Print a notice or an error. With nowhere to print it, the exit status still tells."""
    with suppress(OSError):
        print(f"regdiag: {visible(message)}", file=sys.stderr, flush=True)
