"""Compares two sets of rows, in which order does not count and repeats do."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from erpl import _core
from erpl._arguments import read as read_arguments
from erpl._display import differences
from erpl._errors import ConfigError
from erpl._scan import Scan

# Polars and deltalake hand over strings and bytes as views.
_LACKS_CASTS_OF_VIEWS = pa.cpp_version_info.major < 18
_SHOWN_ROWS = 10
_END_OF_DAY = ("23:59:59.999999", "24:00:00")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The rows that only one side has, each as often as the other lacks it. True if there are none."""

    only_left: pa.Table
    only_right: pa.Table
    _mismatch: str = ""
    _by_key: Sequence[str] = ()

    @property
    def equal(self) -> bool:
        return not (self._mismatch or self.only_left.num_rows or self.only_right.num_rows)

    def __bool__(self) -> bool:
        return self.equal

    def __repr__(self) -> str:
        if self.equal or self._mismatch:
            return self._mismatch or "The rows are the same."
        sides = (("left", self.only_left), ("right", self.only_right))
        lines = self._by_key or [line for side, rows in sides for line in _listing(side, rows)]
        return "\n".join(["The rows differ.", *lines])


def compare(
    left: Any,
    right: Any,
    *,
    key: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> Comparison:
    """Find the rows that only one of two tables has. Their order does not matter, but a repeated row counts each time.

    Columns are matched by name. Types that hold the same values match too, such as string and large_string, or a
    time and its text. If the columns differ, no row matches.

    >>> difference = erpl.compare(sap.scan_table("MARA"), erpl.read_extract("lake", "MARA"), key="MATNR")
    >>> print(difference)

    Args:
        left: An Arrow table, a DataFrame, an Arrow stream or a scan.
        right: The same, for the other side.
        key: Columns that identify a row. The result then prints each key with the columns in which it differs.
        ignore: Columns to leave out, on whichever side has them.

    Returns:
        An object with `equal`, and with the Arrow tables `only_left` and `only_right`. It is true if they are equal.
    """
    sides = [_open(left), _open(right)]
    ignored = _columns("ignore", ignore, [name for schema, _ in sides for name in schema.names])
    (left_schema, left_batches), (right_schema, right_batches) = (_without(ignored, *side) for side in sides)
    key = _columns("key", key, left_schema.names)
    common = _common_schema(left_schema, right_schema)
    if isinstance(common, str):
        whole = (
            pa.Table.from_batches(left_batches, left_schema),
            pa.Table.from_batches(right_batches, right_schema),
        )
        return Comparison(*whole, common)
    # The rows that differ come sorted, and so by key if its columns are the first.
    common = pa.schema([common.field(name) for name in dict.fromkeys([*key, *common.names])])
    difference = _core.Difference(common)
    # The side that is behind goes next, so that equal rows cancel soon and take no memory.
    streams, taken = {True: left_batches, False: right_batches}, {True: 0, False: 0}
    while streams:
        is_left = min(streams, key=taken.__getitem__)
        if (batch := next(streams[is_left], None)) is None:
            del streams[is_left]
        else:
            taken[is_left] += batch.num_rows
            difference.add(_cast(batch.select(common.names), common), is_left)
    only_left, only_right = map(pa.table, difference.finish())
    by_key = _listing_by_key(only_left, only_right, key) if key else ()
    return Comparison(_as_given(only_left, left_schema), _as_given(only_right, right_schema), "", by_key)


def _columns(keyword: str, given: object, present: Sequence[str]) -> list[str]:
    """The names as the tables spell them."""
    spelled = {name.upper(): name for name in present}
    names = [] if given is None else read_arguments.name_list(keyword, given)
    for name in names:
        if name not in present and name.strip().upper() not in spelled:
            raise ConfigError(
                f"{keyword} names {name!r}, which is not among the columns {list(spelled.values())}."
            )
    return list(dict.fromkeys(name if name in present else spelled[name.strip().upper()] for name in names))


def _without(
    ignored: Sequence[str], schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    kept = [index for index, name in enumerate(schema.names) if name not in ignored]
    return pa.schema([schema[index] for index in kept], schema.metadata), (
        batch.select(kept) for batch in batches
    )


def _open(source: Any) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    if isinstance(source, Scan):
        return source.schema, source.batches()
    try:
        reader = pa.RecordBatchReader.from_stream(
            source if hasattr(source, "__arrow_c_stream__") else pa.table(source)
        )
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise ConfigError(
            f"compare takes Arrow tables, DataFrames, streams or scans, not {type(source).__name__}."
        ) from error
    step = 65536
    return reader.schema, (
        batch.slice(start, step) for batch in reader for start in range(0, batch.num_rows, step)
    )


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if kind in (pa.string(), pa.string_view()):
        return pa.large_string()
    if kind in (pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        return pa.large_binary()
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    return kind


def _is_view(kind: pa.DataType) -> bool:
    return (
        _is_view(kind.value_type)
        if pa.types.is_dictionary(kind)
        else kind in (pa.string_view(), pa.binary_view())
    )


def _common_schema(left: pa.Schema, right: pa.Schema) -> pa.Schema | str:
    """The types in which both sides lose nothing, or else what stands in the way."""
    if not left.names or len(set(left.names)) < len(left.names):
        raise ConfigError(
            f"compare needs columns with names of their own, and got {left.names}. Rename them."
        )
    if sorted(left.names) != sorted(right.names):
        return f"The columns differ: {left.names} on the left, and {right.names} on the right."
    fields = []
    for name in left.names:
        kinds = [_plain(schema.field(name).type) for schema in (left, right)]
        mismatch = f"Column {name} is {left.field(name).type} on the left, and {right.field(name).type} on the right."
        if any(pa.types.is_floating(a) and pa.types.is_decimal(b) for a, b in itertools.permutations(kinds)):
            return mismatch
        if pa.large_string() in kinds and any(map(pa.types.is_time, kinds)):
            kinds = [pa.large_string()]
        try:
            fields.extend(
                pa.unify_schemas([pa.schema({name: kind}) for kind in kinds], promote_options="permissive")
            )
        except pa.ArrowException:
            return mismatch
    return pa.schema(fields)


def _cast(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    try:
        columns = [
            _converted(column, field.type) for column, field in zip(batch.columns, schema, strict=True)
        ]
        return pa.RecordBatch.from_arrays(columns, schema=schema)
    except pa.ArrowException as error:
        raise ConfigError(
            f"The two sides have no common type that holds every value ({error}). Cast one first."
        ) from error


def _as_given(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    rows = rows.select(schema.names)
    try:
        columns = [_converted(column, field.type) for column, field in zip(rows.columns, schema, strict=True)]
        return pa.Table.from_arrays(columns, schema=schema)
    except pa.ArrowException:
        return rows


def _converted(column: Any, kind: pa.DataType) -> Any:
    """A cast, which also goes between a time and the text that `time_as="string"` makes of it."""
    if _LACKS_CASTS_OF_VIEWS and _is_view(column.type):
        column = pa.array(column.to_pylist(), _plain(column.type))
    if _LACKS_CASTS_OF_VIEWS and _is_view(kind):
        return pa.array(_converted(column, _plain(kind)).to_pylist(), kind)
    if pa.types.is_time(column.type) == pa.types.is_time(kind) or pa.types.is_null(column.type):
        return column.cast(kind)
    import pyarrow.compute as pc

    if pa.types.is_time(kind):
        stamps = pc.utf8_replace_slice(pc.replace_substring(column, *_END_OF_DAY[::-1]), 0, 0, "1970-01-01 ")
        return stamps.cast(pa.timestamp("ns")).cast(kind)
    texts = pc.replace_substring_regex(column.cast(kind), r"\.0*$|(\.\d*[1-9])0*$", r"\1")
    return pc.if_else(pc.equal(texts, _END_OF_DAY[0]), pa.scalar(_END_OF_DAY[1], kind), texts)


def _listing(side: str, rows: pa.Table) -> list[str]:
    if not rows.num_rows:
        return []
    cell = differences.shown
    columns = [[name, *map(cell, rows[name][:_SHOWN_ROWS].to_pylist())] for name in rows.column_names]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    lines = ["  " + "  ".join(line).rstrip() for line in zip(*padded, strict=True)]
    more = [f"  ... and {rows.num_rows - _SHOWN_ROWS:,} more"] if rows.num_rows > _SHOWN_ROWS else []
    return [f"{rows.num_rows:,} only on the {side}:", *lines, *more]


def _listing_by_key(left: pa.Table, right: pa.Table, key: Sequence[str]) -> list[str]:
    first = differences.by_key(left[:_SHOWN_ROWS], right[:_SHOWN_ROWS], key)[:_SHOWN_ROWS]
    lines = [f"  {difference.text('on the left', 'on the right')}" for difference in first]
    return [
        f"{left.num_rows:,} only on the left and {right.num_rows:,} only on the right. The first keys:",
        *lines,
    ]
