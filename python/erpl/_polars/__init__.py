"""A scan as a Polars LazyFrame. Polars hands over its columns, predicate and limit, and applies none of them again."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from erpl._polars.pushdown import Pushdown
from erpl._pushdown import narrowed
from erpl._scan import Scan


def lazy_frame(scan: Scan) -> pl.LazyFrame:
    schema = scan.schema

    def read(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        promised = pa.schema(map(schema.field, columns)) if columns else schema
        for batch in _narrowed(scan, columns, predicate, limit)._batches(promised):
            frame = pl.DataFrame(batch)
            yield frame if predicate is None else frame.filter(predicate)

    return register_io_source(read, schema=pl.DataFrame(schema.empty_table()).schema, is_pure=True)


def _narrowed(scan: Scan, columns: list[str] | None, predicate: pl.Expr | None, limit: int | None) -> Scan:
    """The scan with as much of the query as SAP can take. Polars applies a limit before the predicate, so with a
    limit the predicate is not sent.
    """
    own_limit = scan._options.max_rows
    narrow = scan._with(presentation=replace(scan._options.presentation, projection=columns or None))
    if limit is not None:
        # Only one partition is sure to bring the first rows.
        return narrow._with(max_rows=limit if own_limit is None else min(limit, own_limit), partitions="1")
    if predicate is None or own_limit is not None:
        return narrow
    return narrowed(narrow, Pushdown(scan.schema, scan._options).filters(predicate))
