"""The rows that the runs of an extract add up to."""

import os
import warnings

import pyarrow as pa

from erpl import _core, _extract_keywords, _keywords


def read_extract(path: str | os.PathLike[str], table: str) -> pa.RecordBatchReader:
    """Stream a table's current rows from the runs that `extract` has stored. It needs no connection to SAP.

    These are the rows of the last full run, and over them those of the later runs, by key. They come in no defined
    order. A row that was deleted in SAP stays until the next full run. A missing run or file raises `ExtractError`.

    Args:
        path: The folder or "s3://bucket/folder" that was given to `extract`.
        table: The table's name, in either case.
    """
    rows = _core.CurrentRows(_extract_keywords.folder(path), _keywords.table_name(table))
    for text in rows.warnings():
        warnings.warn(text, stacklevel=2)
    batches = map(pa.record_batch, iter(rows.next_batch, None))
    return pa.RecordBatchReader.from_batches(pa.schema(rows.schema()), filter(len, batches))
