"""A folder or a pattern of files as one table, with `key=value` folders as columns."""

import glob
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.arrow import Column
from regdiag.inputs.limits import Limits, reading
from regdiag.inputs.table import Table, decoded

PARQUET, TEXT = {".parquet", ".pq"}, {".csv", ".tsv"}
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Their files also hold rows that were deleted or replaced. Each is known by a path inside it, and has a way to be read.
TABLE_FORMATS = {
    "_delta_log": ("Delta", "deltalake.DeltaTable(path).to_pyarrow_dataset()"),
    "metadata/*.metadata.json": ("Iceberg", "table.scan().to_arrow_batch_reader() from pyiceberg"),
    ".hoodie": ("Hudi", "its snapshot, as an Arrow table,"),
}


def is_several(path: Path) -> bool:
    return path.is_dir() or (not path.exists() and glob.has_magic(str(path)))


def root_of(path: Path) -> Path:
    """The folder itself, or the last one before a pattern begins."""
    return path if path.is_dir() else next(one for one in path.parents if not glob.has_magic(str(one)))


def read_folder(path: Path, read: Callable[[Path, str], Table], limits: Limits) -> Table:
    """`read` takes a file and the name to call it by."""
    root, tables = root_of(path), list[Table]()
    name, files = root.resolve().name, _data_files(path)
    for file in files:
        tables.append(_with_partitions(read(file, str(file.relative_to(root))), file.relative_to(root)))
        _check_columns(tables[-1], tables[0])
        limits.check_shape(name, sum(one.length for one in tables), len(tables[0].names))
    return _stacked(name, [one for one in tables if one.length] or tables[:1])


def _data_files(path: Path) -> list[Path]:
    root = root_of(path)
    matches = [path] if path.is_dir() else list(root.glob(str(path.relative_to(root))))
    found = {file for match in matches for file in (match.rglob("*") if match.is_dir() else [match]) if file.is_file()}
    _refuse_table_formats({folder for file in found for folder in file.resolve().parents})
    # Markers and work in progress, such as _SUCCESS, .part-0.crc and _temporary/.
    files = [
        one for one in found if not any(part[0] in "._" and "=" not in part for part in one.relative_to(root).parts)
    ]
    if not files:
        raise InputError(f"There is no file of data in {path}. Check the path.")
    files.sort(key=lambda file: words.natural_order(str(file)))
    kind = next((kind for kind in (PARQUET, TEXT) for file in files if _is_of(kind, file)), PARQUET)
    if stray := next((file for file in files if not _is_of(kind, file)), None):
        pattern = f'"{root}/**/*{min(kind)}"'
        raise InputError(f"{stray} is no {min(kind)} file. Move it away, or pass a pattern such as {pattern}.")
    return files


def _is_of(kind: set[str], file: Path) -> bool:
    return not kind.isdisjoint(suffix.lower() for suffix in file.suffixes[-2:])


def _refuse_table_formats(folders: set[Path]) -> None:
    for folder in sorted(folders):
        for mark, (kind, way) in TABLE_FORMATS.items():
            if any(folder.glob(mark)):
                fact = f"{folder} holds a table of {kind}, whose files also keep deleted rows."
                raise InputError(f"{fact} From Python, pass {way} to regdiag.diagnose.")


def _with_partitions(table: Table, relative: Path) -> Table:
    for key, _, value in (part.partition("=") for part in relative.parts[:-1] if "=" in part):
        if (name := unquote(key)) not in table.names:
            label = pa.array([None if value == NO_VALUE else unquote(value)], pa.string())
            table = table.with_column(name, label.take(np.zeros(table.length, np.int8)))
    return table


def _check_columns(table: Table, first: Table) -> None:
    if sorted(table.names) != sorted(first.names):
        lacks, adds = (
            [name for name in one.names if name not in other.names] for one, other in ((first, table), (table, first))
        )
        differences = [f"{verb} {words.listing(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
        fact = f"Beside {first.source}, {table.source} {words.listing(differences) or 'repeats a column'}."
        raise InputError(f"{fact} Give every file the same columns, or pass a pattern that leaves it out.")


def _stacked(source: str, tables: Sequence[Table]) -> Table:
    first = tables[0]

    def load(at: int) -> Column:
        name = first.names[at]
        parts = [one.load(at if one.names == first.names else one.names.index(name)) for one in tables]
        return _joined(name, parts, tables)

    lines = None if first.lines is None else np.concatenate([one.lines for one in tables if one.lines is not None])
    files = np.cumsum([one.length for one in tables]), tuple(one.source for one in tables)
    return replace(first, source=source, length=int(files[0][-1]), load=load, lines=lines, files=files)


def _joined(name: str, parts: list[Column], tables: Sequence[Table]) -> Column:
    """Whole numbers in one file and fractions in another are one column. Numbers and text are not."""
    if len({part.type for part in parts}) > 1:
        parts = [pa.nulls(len(part)) if part.null_count == len(part) else decoded(part) for part in parts]
    pieces, known = [pa.table({name: part}) for part in parts], pa.schema([(name, pa.null())])
    for piece, table in zip(pieces, tables, strict=True):
        try:
            known = pa.unify_schemas([known, piece.schema], promote_options="permissive")
        except pa.ArrowException:
            fact = f'Column "{name}" holds {piece.schema.types[0]} in {table.source}, and {known.types[0]} before it.'
            raise InputError(f"{fact} Give it one type.") from None
    with reading(f'column "{name}"'):
        return pa.concat_tables(pieces, promote_options="permissive").column(0)
