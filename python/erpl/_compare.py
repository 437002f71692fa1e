"""Compares two sets of rows, in which order does not count and repeats do."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from erpl import _core
from erpl._errors import ConfigError
from erpl._scan import Scan

_SHOWN_ROWS = 10
_SHOWN_CHARACTERS = 60


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The rows that only one side has, each as often as the other lacks it. True if there are none."""

    only_left: pa.Table
    only_right: pa.Table
    _mismatch: str = ""

    @property
    def equal(self) -> bool:
        return not (self._mismatch or self.only_left.num_rows or self.only_right.num_rows)

    def __bool__(self) -> bool:
        return self.equal

    def __repr__(self) -> str:
        if self.equal or self._mismatch:
            return self._mismatch or "The rows are the same."
        sides = (("left", self.only_left), ("right", self.only_right))
        return "\n".join(
            ["The rows differ.", *(line for side, rows in sides for line in _listing(side, rows))]
        )


def compare(left: Any, right: Any) -> Comparison:
    """Compare two Arrow tables, DataFrames, streams or scans as multisets.

    Columns are matched by name, and types that hold the same values, such as string and large_string, count as
    one. If the columns differ, no row matches. The result has `equal`, `only_left` and `only_right`.
    """
    (left_schema, left_batches), (right_schema, right_batches) = _open(left), _open(right)
    common = _common_schema(left_schema, right_schema)
    if isinstance(common, str):
        whole = (
            pa.Table.from_batches(left_batches, left_schema),
            pa.Table.from_batches(right_batches, right_schema),
        )
        return Comparison(*whole, common)
    difference = _core.Difference(common)
    # The side that is behind goes next, so that rows meet their twins soon.
    streams, taken = {True: left_batches, False: right_batches}, {True: 0, False: 0}
    while streams:
        is_left = min(streams, key=taken.__getitem__)
        if (batch := next(streams[is_left], None)) is None:
            del streams[is_left]
        else:
            taken[is_left] += batch.num_rows
            difference.add(_cast(batch.select(common.names), common), is_left)
    only_left, only_right = map(pa.table, difference.finish())
    return Comparison(_as_given(only_left, left_schema), _as_given(only_right, right_schema))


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
        try:
            fields.extend(
                pa.unify_schemas([pa.schema({name: kind}) for kind in kinds], promote_options="permissive")
            )
        except pa.ArrowException:
            return mismatch
    return pa.schema(fields)


def _cast(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    try:
        return batch.cast(schema)
    except pa.ArrowException as error:
        raise ConfigError(
            f"The two sides have no common type that holds every value ({error}). Cast one first."
        ) from error


def _as_given(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    rows = rows.select(schema.names)
    try:
        return rows.cast(schema)
    except pa.ArrowException:
        return rows


def _listing(side: str, rows: pa.Table) -> list[str]:
    if not rows.num_rows:
        return []

    def cell(value: object) -> str:
        text = repr(value) if isinstance(value, str | bytes) else str(value)
        return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 3]}..."

    columns = [[name, *map(cell, rows[name][:_SHOWN_ROWS].to_pylist())] for name in rows.column_names]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    lines = ["  " + "  ".join(line).rstrip() for line in zip(*padded, strict=True)]
    more = [f"  ... and {rows.num_rows - _SHOWN_ROWS:,} more"] if rows.num_rows > _SHOWN_ROWS else []
    return [f"{rows.num_rows:,} only on the {side}:", *lines, *more]
