"""Reads a table on a Spark cluster, with one task for each part of a scan."""

import pickle
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from erpl._arguments.read import whole_number
from erpl._errors import ConfigError
from erpl._extras import require
from erpl._scan import Scan
from erpl._secrets import SecretPickle, hides_variables

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["read"]


@hides_variables
def read(spark: "SparkSession", scan: Scan, *, tasks: int | None = None) -> "DataFrame":
    """A DataFrame that reads the scan afresh at each action. The executors need erpl installed.

    The parts are planned now, with one logon. Each task then holds one connection while it runs. Times come as
    HH:MM:SS, since Spark has no type for them. Spark's own `select` and `filter` do not reach SAP, so give
    `columns` and `filter` to the scan.

    Args:
        spark: The session.
        scan: What `scan_table` returned, without `max_rows`.
        tasks: The most tasks, and so the most connections to SAP. Default: the scan's `partitions`.
    """
    types = require("pyspark.sql.pandas.types", "spark")
    if not isinstance(scan, Scan):
        raise ConfigError(
            f"erpl.spark.read takes a scan, as from sap.scan_table(...), not {type(scan).__name__}."
        )
    # Tasks cannot tune their number together, so partitions="auto" stands for its upper limit.
    tasks = (
        scan._handle.client.most_calls(scan._core_options)
        if tasks is None
        else whole_number("tasks", tasks, 1)
    )
    # Planning has its own sessions, which are closed before the tasks start and so do not count against them.
    with scan._handle.temporary_copy() as handle:
        planned = Scan(handle, scan._options, False)._with(time_as_text=True, partitions="1")
        schema = types.from_arrow_schema(planned.schema)
        parts = planned.split(tasks)
        for field, ours in zip(schema, planned.schema, strict=True):
            field.metadata = {"comment": ours.metadata[b"sap.description"].decode()}
    # Not a Python data source, whose options Spark shows in plans and logs.
    numbers = spark.range(len(parts), numPartitions=len(parts))
    return numbers.mapInArrow(partial(_read_parts, SecretPickle(pickle.dumps(parts))), schema)


def _read_parts(pickled: bytes, numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Spark reuses its Python workers, so a session that is not closed here would outlive the task."""
    parts: list[Scan] = pickle.loads(pickled)
    with closing(parts[0]._handle):
        for batch in numbers:
            for number in batch["id"].to_pylist():
                yield from parts[number].batches()
