"""The rows that the runs of an extract add up to."""

import os
import warnings

import pyarrow as pa

from erpl import _core
from erpl._arguments import read as read_arguments
from erpl._arguments import storage
from erpl._secrets import hides_variables


@hides_variables
def read_extract(
    path: str | os.PathLike[str], table: str, *, storage_options: storage.StorageOptions | None = None
) -> pa.RecordBatchReader:
    """Stream a table's current rows from the files that `extract` has written. It needs no connection to SAP.

    It takes the last full run, and applies the new and changed rows of the later runs by primary key. The rows come
    in no defined order. A row that was deleted in SAP stays until the next full run.

    >>> materials = erpl.read_extract("lake", "MARA").read_all()

    Args:
        path: The folder or URL that was given to `extract`.
        table: The table's name, in upper or lower case.
        storage_options: The cloud's settings, as for `extract`.

    Raises:
        ExtractError: If a run or a file is missing or damaged.
    """
    rows = _core.CurrentRows(storage.parse(path, storage_options), read_arguments.table_name(table))
    for text in rows.warnings():
        warnings.warn(text, stacklevel=3)
    batches = map(pa.record_batch, iter(rows.next_batch, None))
    return pa.RecordBatchReader.from_batches(pa.schema(rows.schema()), filter(len, batches))
