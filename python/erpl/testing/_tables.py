"""Converts a user's data for the simulator: to a table definition, and to values in SAP's internal form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

ColumnType = str | Mapping[str, str | bool]

_DETAILS = (
    "type",
    "description",
    "data_element",
    "domain",
    "check_table",
    "conversion_exit",
    "lowercase",
    "reference",
)
_LONGEST_CHAR = 255


@dataclass(frozen=True)
class NewColumn:
    """A column of a `NewTable`."""

    name: str
    sap_type: str
    key: bool
    description: str | None
    data_element: str | None
    domain: str | None
    check_table: str | None
    conversion_exit: str | None
    lowercase: bool
    # The table and column that hold the currency or unit. An empty table name means the column's own table.
    reference: tuple[str, str] | None


@dataclass(frozen=True)
class NewTable:
    """The definition that `Simulator.add_table` hands to the core, which reads the fields by these names."""

    name: str
    description: str
    kind: str
    cluster: tuple[str, int] | None
    cross_client: bool
    replacement_object: str
    access_control: str
    collation: str
    columns: list[NewColumn]


def as_table(data: Any) -> pa.Table:
    table = pa.Table.from_pylist(data) if isinstance(data, list) else pa.table(data)
    for field in table.schema:
        if pa.types.is_nested(field.type) or pa.types.is_duration(field.type):
            raise ValueError(
                f"Column {field.name} is a {field.type}, which SAP does not have. Make it a string."
            )
    schema = pa.schema(field.with_name(field.name.upper()) for field in table.schema)
    return pa.Table.from_arrays(table.columns, schema=schema)


def names(given: str | Sequence[str]) -> list[str]:
    return [name.strip().upper() for name in ([given] if isinstance(given, str) else given)]


def define(
    table: pa.Table, key: str | Sequence[str] | None, types: Mapping[str, ColumnType]
) -> list[NewColumn]:
    """Define the columns, keys first. What the arguments omit comes from metadata, then from the values."""
    given = {name.upper(): _details(name, details) for name, details in types.items()}
    stated = {field.name: _from_metadata(field) for field in table.schema}
    keys = [name for name in stated if stated[name].get("key") == "true"] if key is None else names(key)
    associations = [name for name in given if given[name].get("type") == "NODE" and name not in stated]
    for name in [*keys, *given]:
        if name not in stated and name not in associations:
            raise ValueError(f"The data has no column {name}. Its columns are {', '.join(stated)}.")
    if len(stated) < table.num_columns:
        raise ValueError("Two columns have the same name. SAP's names do not differ by case.")

    columns = []
    for name in [*keys, *(name for name in stated if name not in keys), *associations]:
        details = stated.get(name, {}) | given.get(name, {})
        of_table, _, field = details.get("reference", "").upper().rpartition(".")
        columns.append(
            NewColumn(
                name=name,
                sap_type=details.get("type") or _infer(table[name], name in keys),
                key=name in keys,
                description=details.get("description"),
                data_element=details.get("data_element"),
                domain=details.get("domain"),
                check_table=details.get("check_table"),
                conversion_exit=details.get("conversion_exit"),
                lowercase=bool(details.get("lowercase", name in stated and _has_lower_case(table[name]))),
                reference=(of_table, field) if field else None,
            )
        )
    return columns


def internal(table: pa.Table) -> pa.RecordBatch:
    """Convert each column to one of the types that the core takes: large strings, large binaries or doubles."""
    arrays = [_internal(column).combine_chunks() for column in table.columns]
    return pa.RecordBatch.from_arrays(arrays, names=table.column_names)


def _details(name: str, details: ColumnType) -> dict[str, Any]:
    if isinstance(details, str):
        return {"type": details}
    if not isinstance(details, Mapping) or not set(details) <= set(_DETAILS):
        raise ValueError(f'The type of {name} must be a text like "CHAR(10)", or a dict of {_DETAILS}.')
    return dict(details)


def _from_metadata(field: pa.Field) -> dict[str, Any]:
    pairs = (field.metadata or {}).items()
    facts = {key[4:].decode(): value.decode() for key, value in pairs if key.startswith(b"sap.")}
    if "type" in facts and "length" in facts:
        facts["type"] += f"({facts['length']},{facts.get('decimals', 0)})"
    return facts


def _has_lower_case(column: pa.ChunkedArray) -> bool:
    texts = _internal(column)
    return texts.type == pa.large_string() and bool(pc.any(pc.not_equal(texts, pc.utf8_upper(texts))).as_py())


def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind)


def _infer(column: pa.ChunkedArray, is_key: bool) -> str:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_integer(kind):
        small = {pa.uint8(): "INT1", pa.int8(): "INT2", pa.int16(): "INT2", pa.int32(): "INT4"}
        return small.get(kind, "INT8")
    if pa.types.is_decimal(kind):
        return f"DEC({min(kind.precision, 31)},{kind.scale})"
    for matches, sap_type in [
        (pa.types.is_floating, "FLTP"),
        (pa.types.is_date, "DATS"),
        (pa.types.is_time, "TIMS"),
        (pa.types.is_timestamp, "UTCLONG"),
    ]:
        if matches(kind):
            return sap_type

    values = _internal(column).drop_null().to_pylist()
    if _is_binary(kind):
        fixed = is_key or pa.types.is_fixed_size_binary(kind)
        return f"RAW({max([1, *map(len, values)])})" if fixed else "RAWSTRING"
    longest = max([1, *(len(value.encode("utf-16-le")) // 2 for value in values)])
    return f"CHAR({longest})" if is_key or longest <= _LONGEST_CHAR else "STRING"


def _internal(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a column to SAP's internal form.

    A null date, time or timestamp becomes SAP's empty value, which a read turns back into null. Other nulls
    stay NULL.
    """
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if _is_binary(kind):
        return column.cast(pa.large_binary())
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_boolean(kind):
        column = pc.if_else(column, "X", "")
    elif pa.types.is_date(kind):
        column = pc.replace_substring(column.cast(pa.string()), "-", "").fill_null("00000000")
    elif pa.types.is_time(kind):
        column = pc.replace_substring(column.cast(pa.string()), "23:59:59.999999", "24:00:00")
        column = pc.replace_substring_regex(column, r":|\.0+$", "").fill_null("")
    elif pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit)).cast(pa.string()).fill_null("")
    return column.cast(pa.large_string())
