"""Rows as one Parquet file, which lacks its footer if the read fails."""

import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet

_ROW_GROUP_BYTES = 64 << 20
# Spark 3 refuses dates before 1582 unless the footer says that they follow the Gregorian calendar.
_SPARK_CALENDAR = {"org.apache.spark.version": "3.0.0"}


def write(schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: BinaryIO) -> None:
    # The writer adds a valid footer even after a failure. So it writes to a buffer, which is then never passed on.
    buffer = _Buffer()
    with pyarrow.parquet.ParquetWriter(buffer, schema, compression="zstd") as writer:
        writer.add_key_value_metadata(_SPARK_CALENDAR)
        for group in _row_groups(batches):
            writer.write_table(group)
            buffer.move_to(sink)
    buffer.move_to(sink)


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)


class _Buffer(io.BytesIO):
    def move_to(self, sink: BinaryIO) -> None:
        sink.write(self.getvalue())
        self.seek(0)
        self.truncate()
