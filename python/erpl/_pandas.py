"""A result as a pandas DataFrame, with Arrow's exact types or with NumPy's usual ones."""

from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    import pandas


def to_frame(table: pa.Table, dtype_backend: str) -> "pandas.DataFrame":
    import pandas

    frame: pandas.DataFrame
    if dtype_backend == "numpy":
        frame = pa.table([_for_numpy(column) for column in table.columns], table.column_names).to_pandas()
    else:
        frame = table.to_pandas(types_mapper=pandas.ArrowDtype)
    return frame


def _for_numpy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(column.type):
        # A direct cast does not always give the nearest float, so that 0.57 would not equal 0.57.
        return column.cast(pa.string()).cast(pa.float64())
    # Nanoseconds end in the year 2262, and SAP writes 9999-12-31 for "no end".
    return column.cast(pa.timestamp("us")) if pa.types.is_date(column.type) else column
