"""Parquet and Feather. A Parquet column is read only when it is used."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from regdiag.inputs.arrow import is_text_type
from regdiag.inputs.limits import Limits, reading
from regdiag.inputs.table import Table, from_arrow, from_schema
from regdiag.settings import Settings


def read_parquet(name: str, source: Any, settings: Settings, limits: Limits) -> Table:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(source)
    schema = pyarrow.parquet.read_schema(source)
    limits.check_shape(name, metadata.num_rows, len(schema))
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_size(name, unpacked, unpacked)
    texts = [column.name for column in schema if is_text_type(column.type)]

    def opened() -> Any:
        # A text repeated in every row takes no room in the file, and must not be spelled out before it is measured.
        return pyarrow.parquet.ParquetFile(source, metadata=metadata, read_dictionary=texts)

    def measured(column: Any) -> Any:
        limits.check_size(name, size := _spelled_out_size(column), size)
        return column

    def load(position: int) -> Any:
        with reading(name), opened() as file:
            return measured(file.read([schema.names[position]]).column(0))

    def peek(position: int) -> Any:
        if schema.names[position] not in texts or not metadata.num_rows:
            kind = schema.types[position]
            return pa.array([], kind) if pa.types.is_primitive(kind) else load(position)
        with reading(name), opened() as file:
            start = next(file.iter_batches(1000, columns=[schema.names[position]]))
            return measured(pa.chunked_array([start.column(0)]))

    return from_schema(name, schema, metadata.num_rows, load, settings, peek)


def _spelled_out_size(column: Any) -> int:
    if not (pa.types.is_dictionary(column.type) and is_text_type(column.type.value_type)):
        return int(column.nbytes)
    return sum(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in column.chunks)


def read_feather(name: str, data: bytes, settings: Settings, limits: Limits) -> Table:
    file, batches, size = pa.ipc.open_file(data), [], 0
    for position in range(file.num_record_batches):
        batches.append(file.get_batch(position))
        limits.check_size(name, size := size + batches[-1].nbytes, size)
    table = pa.Table.from_batches(batches, file.schema)
    limits.check_shape(name, *table.shape)
    return from_arrow(name, table, settings)
