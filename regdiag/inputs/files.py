"""Reading a table from a file, or from the bytes of one."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.limits import LIMITS, MEGABYTE, Limits
from regdiag.inputs.sheets import read_delimited, read_workbook
from regdiag.inputs.table import Table, column_from, from_arrow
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


def stem(path: PurePath) -> str:
    """demand, for demand.csv.gz."""
    return path.with_suffix("").stem if path.suffix.lower() in UNPACKERS else path.stem


def read_file(path: Path, settings: Settings, limits: Limits = LIMITS) -> Table:
    if str(path) == STANDARD_INPUT:
        return read_bytes("standard input", _all_of("standard input", sys.stdin.buffer, None, limits), settings, limits)
    if not path.exists():
        nearby = [entry.name for entry in path.parent.glob("*")]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, nearby) or ' Check the path.'}")
    with _reading(path.name):
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path.name, path, settings, limits)
        limits.check_size(path.name, path.stat().st_size, path.stat().st_size)
        return read_bytes(path.name, path.read_bytes(), settings, limits)


def read_bytes(name: str, data: bytes, settings: Settings, limits: Limits = LIMITS) -> Table:
    """The end of the name tells the format. Any other ending is delimited text."""
    path = PurePath(name.lower())
    with _reading(name):
        if path.suffix in UNPACKERS:
            with UNPACKERS[path.suffix](io.BytesIO(data)) as unpacked:
                data, path = _all_of(name, unpacked, len(data), limits), path.with_suffix("")
        if path.suffix in (".parquet", ".pq"):
            return _read_parquet(name, pa.py_buffer(data), settings, limits)
        if path.suffix in (".feather", ".arrow", ".ipc"):
            return _read_feather(name, data, settings, limits)
        if path.suffix in (".xlsx", ".xlsm"):
            return read_workbook(name, data, settings, limits)
        if path.suffix == ".xls":
            raise InputError(f"{name} is in the old Excel format. Save it as .xlsx or .csv.")
        reader = _read_json if path.suffix in (".jsonl", ".ndjson", ".json") else read_delimited
        return reader(name, _decoded(name, data, settings.encoding), settings, limits)


@contextmanager
def _reading(name: str) -> Iterator[None]:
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
        raise InputError(
            f"Cannot read {name} as {encoding} text: {error}. Name its encoding with --encoding, such as cp1252 or"
            " utf-16."
        ) from None


def _read_parquet(name: str, source: Any, settings: Settings, limits: Limits) -> Table:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(source)
    schema = metadata.schema.to_arrow_schema()
    limits.check_shape(name, metadata.num_rows, len(schema))
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_size(name, unpacked, unpacked)
    texts = [column.name for column in schema if column.type in (pa.string(), pa.large_string())]

    def opened() -> Any:
        # A text repeated in every row takes no room in the file, and must not be spelled out before it is measured.
        return pyarrow.parquet.ParquetFile(source, metadata=metadata, read_dictionary=texts)

    def measured(column: Any) -> Any:
        limits.check_size(name, size := _spelled_out_size(column), size)
        return column

    def load(position: int) -> Any:
        with _reading(name), opened() as file:
            return measured(file.read([schema.names[position]]).column(0))

    def peek(position: int) -> Any:
        if schema.names[position] not in texts or not metadata.num_rows:
            return (
                pa.array([], schema.types[position])
                if pa.types.is_primitive(schema.types[position])
                else load(position)
            )
        with _reading(name), opened() as file:
            return measured(
                pa.chunked_array([next(file.iter_batches(1000, columns=[schema.names[position]])).column(0)])
            )

    return Table(name, tuple(schema.names), metadata.num_rows, load, settings, peek=peek)


def _spelled_out_size(column: Any) -> int:
    import pyarrow.compute as pc

    if not (pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.large_string())):
        return int(column.nbytes)
    return sum(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in column.chunks)


def _read_feather(name: str, data: bytes, settings: Settings, limits: Limits) -> Table:
    file, batches, size = pa.ipc.open_file(data), [], 0
    for position in range(file.num_record_batches):
        batches.append(file.get_batch(position))
        limits.check_size(name, size := size + batches[-1].nbytes, size)
    table = pa.Table.from_batches(batches, file.schema)
    limits.check_shape(name, *table.shape)
    return from_arrow(name, table, settings)


def _read_json(name: str, text: str, settings: Settings, limits: Limits) -> Table:
    """One object a line, or a list of them."""
    if text.lstrip().startswith("["):
        rows = json.loads(text)
    else:
        lines = text.split("\n")
        limits.check_shape(name, len(lines), 1)
        rows = [_json_line(name, number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{name} must hold rows such as {{"y_true": 1.5, "y_pred": 1.4}}, one a line or in a list.')
    names = tuple({key: None for row in rows for key in row})
    limits.check_shape(name, len(rows), len(names))
    columns = [column_from([row.get(key) for row in rows]) for key in names]
    return Table(name, names, len(rows), columns.__getitem__, settings)


def _json_line(name: str, number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        raise InputError(f"Line {number} of {name} is not JSON. Each line must hold one whole row.") from None
