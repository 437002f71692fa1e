"""DuckDB's own text for the values of a result that Python has no type for."""

import pyarrow as pa
import pyarrow.compute as pc

from erpl._sql import database

_MICROSECONDS_PER_DAY = 24 * 3600 * 10**6


def with_texts(result: pa.Table) -> pa.Table:
    """Each column becomes text that has intervals, the time 24:00, or a date outside the years 1 to 9999."""
    for index, column in enumerate(result.columns):
        if _needs_text(column):
            values = pa.table({"value": column})
            with database.opened() as duck:
                batches = (it for it in values.to_batches())
                texts = duck.consume(values.schema, batches, f"SELECT value::VARCHAR FROM {database.STREAM}")
            result = result.set_column(index, result.column_names[index], pa.table(texts)[0])
    return result


def _needs_text(column: pa.ChunkedArray) -> bool:
    if pa.types.is_interval(column.type):
        return True
    if column.type == pa.time64("us"):
        return bool(pc.max(column.cast(pa.int64())).as_py() == _MICROSECONDS_PER_DAY)
    try:
        if pa.types.is_nested(column.type):
            column.to_pylist()
            return str(pa.month_day_nano_interval()) in str(column.type)
        if pa.types.is_temporal(column.type):
            pc.min_max(column).as_py()
    except (OverflowError, ValueError):
        return True
    return False
