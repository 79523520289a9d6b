"""Reading a table from a file, or from the bytes of one."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.arrow_files import read_feather, read_parquet
from regdiag.inputs.folders import PARQUET, is_several, read_folder, root_of
from regdiag.inputs.limits import LIMITS, MEGABYTE, Limits, reading
from regdiag.inputs.table import Table
from regdiag.inputs.text.delimited import read_delimited
from regdiag.inputs.text.json_rows import read_json
from regdiag.inputs.text.workbooks import read_workbook
from regdiag.settings import Settings

STANDARD_INPUT = "-"


def _only_member(data: io.BytesIO) -> Any:
    archive = zipfile.ZipFile(data)
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(members) != 1:
        raise ValueError(f"it holds {len(members)} files, where one table is needed")
    return archive.open(members[0])


UNPACKERS: dict[str, Callable[[io.BytesIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda data: pa.CompressedInputStream(data, "zstd"),
    ".zip": _only_member,
}


def model_name(path: Path) -> str:
    """demand, for demand.csv.gz."""
    if str(path) == STANDARD_INPUT:
        return "model"
    if is_several(path):
        return root_of(path).resolve().name.removesuffix(".parquet") or "model"
    return path.with_suffix("").stem if path.suffix.lower() in UNPACKERS else path.stem


def read_file(path: Path, settings: Settings, limits: Limits = LIMITS) -> Table:
    if str(path) == STANDARD_INPUT:
        with reading(name := "standard input"):
            return read_bytes(name, _all_of(name, sys.stdin.buffer, None, limits), settings, limits)
    if is_several(path):
        with reading(str(path)):
            return read_folder(path, lambda file, name: _read_one(file, name, settings, limits), limits)
    if not path.exists():
        nearby = [entry.name for entry in path.parent.glob("*")]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, nearby) or ' Check the path.'}")
    return _read_one(path, path.name, settings, limits)


def _read_one(path: Path, name: str, settings: Settings, limits: Limits) -> Table:
    with reading(name):
        if path.suffix.lower() in PARQUET:
            return read_parquet(name, path, settings, limits)
        limits.check_size(name, path.stat().st_size, path.stat().st_size)
        return read_bytes(name, path.read_bytes(), settings, limits)


def read_bytes(name: str, data: bytes, settings: Settings, limits: Limits = LIMITS) -> Table:
    """The end of the name tells the format. Any other ending is delimited text."""
    path = PurePath(name.lower())
    with reading(name):
        if path.suffix in UNPACKERS:
            with UNPACKERS[path.suffix](io.BytesIO(data)) as unpacked:
                data, path = _all_of(name, unpacked, len(data), limits), path.with_suffix("")
        if path.suffix in (".parquet", ".pq"):
            return read_parquet(name, pa.py_buffer(data), settings, limits)
        if path.suffix in (".feather", ".arrow", ".ipc"):
            return read_feather(name, data, settings, limits)
        if path.suffix in (".xlsx", ".xlsm"):
            return read_workbook(name, data, settings, limits)
        if path.suffix == ".xls":
            raise InputError(f"{name} is in the old Excel format. Save it as .xlsx or .csv.")
        reader = read_json if path.suffix in (".jsonl", ".ndjson", ".json") else read_delimited
        return reader(name, _decoded(name, data, settings.encoding), settings, limits)


def _all_of(name: str, stream: Any, packed: int | None, limits: Limits) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(8 * MEGABYTE):
        data.write(chunk)
        limits.check_size(name, data.tell(), packed or data.tell())
    return data.getvalue()


def _decoded(name: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        way_out = "Name its encoding with --encoding, such as cp1252 or utf-16."
        raise InputError(f"Cannot read {name} as {encoding} text: {error}. {way_out}") from None
