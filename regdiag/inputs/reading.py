"""What the libraries raise on a damaged file, as one clear error."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from regdiag.errors import InputError


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        *(OSError, ValueError, EOFError, RuntimeError),
        *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException),
    ) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(". \n")
        raise InputError(f"Cannot read {name}: {reason}. Check that it is a whole file of that format.") from None
