"""Filters made of Python values, as plain data for the core, which knows the columns and writes the literals."""

import contextlib
import datetime
import decimal
import numbers
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pyarrow as pa

from erpl._errors import FilterError

Filter: TypeAlias = "str | Mapping[str, Any] | Iterable[Any] | pa.Table"

_OPERATORS = {
    **{name: "in" for name in ("=", "==", "in")},
    **{name: "not in" for name in ("!=", "<>", "not in")},
    **{name: name for name in ("<", "<=", ">", ">=")},
}
# Beyond any column, FLTP included. It keeps a huge exponent from being spelled out.
_LARGEST_EXPONENT = 400
_FORMS = (
    "A filter is ABAP text, a dict such as {'GJAHR': 2026}, a list of tuples such as "
    "[('BUDAT', '>=', date(2026, 1, 1))], or an Arrow table of keys."
)


def encode(filter: Filter) -> dict[str, Any]:
    if isinstance(filter, str):
        return {"abap": _text("The filter", filter)}
    if isinstance(filter, Mapping):
        return {"any": [[predicate(name, "in", wanted) for name, wanted in filter.items()]]}
    if hasattr(filter, "__arrow_c_stream__") or hasattr(filter, "__arrow_c_array__"):
        return _keys(filter)
    if _is_triple(filter):
        return {"any": [_triples([filter])]}
    if isinstance(filter, list | tuple):
        nested = bool(filter) and not any(_is_triple(item) for item in filter)
        return {"any": [_triples(item) for item in filter] if nested else [_triples(filter)]}
    raise FilterError(f"{type(filter).__name__} is no filter. {_FORMS}")


def predicate(column: object, operator: str, operand: object) -> dict[str, Any]:
    if not isinstance(column, str):
        raise FilterError(f"{column!r} is no column name. {_FORMS}")
    spelled = " ".join(operator.lower().split())
    if spelled not in _OPERATORS:
        raise FilterError(f"{operator!r} is no operator. Use one of: {', '.join(_OPERATORS)}.")
    listed = _as_list(operand)
    if listed is not None and spelled not in ("in", "not in"):
        raise FilterError(f"{column} {operator} takes one value. For several, use 'in' or 'not in'.")
    values = [_value(column, item) for item in ([operand] if listed is None else listed)]
    return {"column": column, "operator": _OPERATORS[spelled], "values": values}


def like(column: str, pattern: str) -> dict[str, Any]:
    """`%` and `_` are wildcards, and a `#` before one of those, or before another, takes away its meaning."""
    return {"column": column, "operator": "like", "values": [{"text": pattern}]}


def _is_triple(item: object) -> bool:
    return (
        isinstance(item, list | tuple) and len(item) == 3 and all(isinstance(part, str) for part in item[:2])
    )


def _triples(items: Any) -> list[dict[str, Any]]:
    if not isinstance(items, list | tuple) or not all(_is_triple(item) for item in items):
        raise FilterError(f"{items!r} is no list of (column, operator, value). {_FORMS}")
    return [predicate(*item) for item in items]


def _keys(source: object) -> dict[str, Any]:
    try:
        # `pa.table` would import pandas.
        table = source if isinstance(source, pa.Table) else pa.table(source)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise FilterError(f"A table of keys needs named columns ({error}). {_FORMS}") from error
    # A DataFrame that has been filtered brings its row numbers along.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    if not table.num_columns:
        raise FilterError(f"The table of keys has no columns. {_FORMS}")
    names = table.column_names
    columns = map(_cells, names, table.columns)
    return {"keys": {"columns": names, "rows": list(zip(*columns, strict=True))}}


def _cells(name: str, column: pa.ChunkedArray) -> list[str | dict[str, str]]:
    """Most keys are texts. Those of Arrow need no check, and equal ones can share their memory."""
    if column.type in (pa.string(), pa.large_string()) and not column.null_count:
        texts = column.to_pylist()
        encoded: dict[str, str | dict[str, str]] = {text: {"text": text} for text in texts}
        return [encoded[text] for text in texts]
    return [_value(name, item) for item in _as_list(column) or ()]


def _as_list(operand: object) -> list[Any] | None:
    is_one = isinstance(operand, str | bytes | bytearray | memoryview | Mapping)
    if is_one or not isinstance(operand, Iterable) or getattr(operand, "ndim", 1) == 0:
        return None
    if not hasattr(operand, "to_pylist"):
        return list(operand)
    try:
        return list(operand.to_pylist())
    except (OverflowError, ValueError) as error:
        raise FilterError(
            f"The filter holds a date or time that no SAP column can hold ({error})."
        ) from error


def _value(column: str, value: object) -> str | dict[str, str]:
    match value:
        case str():
            return {"text": _text(f"The value for {column}", value)}
        case _ if value is None or type(value).__name__ in ("NaTType", "NAType"):
            return "null"
        case pa.Scalar():
            return _value(column, value.as_py())
        case bool():
            return {"text": "X" if value else ""}
        case numbers.Integral():
            return _value(column, decimal.Decimal(int(value)))
        case float():
            # pandas makes floats of whole numbers, and 1000.0 must still find the company code 1000.
            return _value(column, decimal.Decimal(repr(float(value)).removesuffix(".0")))
        case decimal.Decimal() if value.is_finite() and abs(value.adjusted()) < _LARGEST_EXPONENT:
            return {"number": format(value, "f")}
        case datetime.datetime():
            return _moment(column, value)
        case datetime.date():
            return {"date": value.isoformat().replace("-", "")}
        case datetime.time() if value == datetime.time.max:
            return {"time": "240000"}
        case datetime.time() if not value.microsecond and value.tzinfo is None:
            return {"time": value.strftime("%H%M%S")}
        case bytes() | bytearray() | memoryview():
            return {"bytes": value.hex()}
        case uuid.UUID():
            return {"bytes": value.hex}
        case _ if type(value).__module__ == "numpy":
            with contextlib.suppress(pa.ArrowException, TypeError):
                return _value(column, _from_numpy(value))
    raise FilterError(
        f"The filter compares {column} with {value!r}, which no SAP column can hold. Use a text, a finite number, "
        "a date, a time in whole seconds, a datetime or bytes.",
        column=column,
    )


def _from_numpy(value: Any) -> object:
    """A narrow float is the number that it prints as, and not the double next to that."""
    return float(str(value)) if value.dtype.kind == "f" else pa.array(value.reshape(1))[0]


def _text(what: str, text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise FilterError(f"{what} holds half a surrogate pair, which cannot be sent: {text!r}.") from None
    return text


def _moment(column: str, value: datetime.datetime) -> str | dict[str, str]:
    if value.utcoffset() is None and value.time() == datetime.time() and not getattr(value, "nanosecond", 0):
        return _value(column, value.date())
    why = "has no time zone. Give it one, or use a date"
    if value.utcoffset() is not None:
        try:
            return {"instant": value.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(" ")}
        except OverflowError:
            why = "in UTC lies outside the years 1 to 9999"
    raise FilterError(f"The filter compares {column} with {value}, which {why}.", column=column)
