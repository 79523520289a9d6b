"""What input is refused: a damaged file, or one past a limit. Each is far above real use, and is checked first."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from regdiag.errors import InputError, TooLargeError

MEGABYTE = 2**20
# Tables pack 3 to 30 times. Past this ratio and size, a file is refused without unpacking the rest.
MOST_PACKING = 200
ALWAYS_UNPACKED = 128 * MEGABYTE


@dataclass(frozen=True)
class Limits:
    rows: int = 50_000_000
    columns: int = 5_000
    cells: int = 1_000_000_000
    unpacked_bytes: int = 4096 * MEGABYTE

    def check_shape(self, source: str, rows: int, columns: int) -> None:
        sizes = {"rows": (rows, self.rows), "columns": (columns, self.columns), "cells": (rows * columns, self.cells)}
        for what, (size, limit) in sizes.items():
            if size > limit:
                raise TooLargeError(f"{source} has {size:,} {what}, and the limit is {limit:,}. Pass a part of it.")

    def check_size(self, source: str, unpacked: int, packed: int) -> None:
        limit = min(self.unpacked_bytes, max(ALWAYS_UNPACKED, MOST_PACKING * packed))
        if unpacked > limit:
            fact = f"{source} holds more than {limit // MEGABYTE:,} MB unpacked, which is the limit for it."
            raise TooLargeError(f"{fact} Pass a part of it.")


LIMITS = Limits()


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
