"""Turns the many forms of `filter` into a few classes. The core knows the columns, and writes the WHERE clause."""

import contextlib
import datetime
import decimal
import math
import numbers
import uuid
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import pyarrow as pa

from erpl._arguments.filter_types import Abap, AllOf, AnyOf, Filter, Keys, Predicate, Typed, Value
from erpl._errors import FilterError

FilterArgument: TypeAlias = "str | Mapping[str, Any] | Iterable[Any] | pa.Table"


_OPERATORS = {
    **{name: "in" for name in ("=", "==", "in")},
    **{name: "not in" for name in ("!=", "<>", "not in")},
    **{name: name for name in ("<", "<=", ">", ">=", "between", "like")},
}
# Beyond any column, FLTP included. It keeps a huge exponent from being written out.
_LARGEST_EXPONENT = 400
# The digits that a float is sure to keep, by its bits.
_SURE_DIGITS = {32: 7, 64: 15}
# Excel saves a number of twelve digits or more with six of them, as 4.71123E+11.
_EXCEL_SHORTENS_FROM, _EXCEL_DIGITS = 1e11, 6
_FORMS = (
    "A filter is ABAP text, a dict such as {'GJAHR': 2026}, a list of tuples such as "
    "[('BUDAT', '>=', date(2026, 1, 1))], or an Arrow table of keys."
)


def parse(filter: FilterArgument) -> Filter:
    if isinstance(filter, str):
        return Abap(_text("The filter", filter))
    if isinstance(filter, Mapping):
        return AnyOf([[_dict_item(name, wanted) for name, wanted in filter.items()]])
    if _is_table(filter):
        return _keys(filter)
    if _is_condition(filter):
        return _all_of([filter])
    if isinstance(filter, list | tuple):
        if not filter or any(_is_condition(item) or _is_table(item) for item in filter):
            return _all_of(filter)
        return _all_of(filter[0]) if len(filter) == 1 else AnyOf([_predicates(item) for item in filter])
    raise FilterError(f"{type(filter).__name__} is not a filter. {_FORMS}")


def predicate(column: object, operator: str, operand: object) -> Predicate:
    if not isinstance(column, str):
        raise FilterError(f"{column!r} is not a column name. {_FORMS}")
    normalized = _normalized(operator)
    if normalized not in _OPERATORS:
        raise FilterError(f"{operator!r} is not an operator. Use one of: {', '.join(_OPERATORS)}.")
    if getattr(operand, "ndim", 1) > 1 or hasattr(operand, "columns"):
        raise FilterError(f"{column} is compared with a whole table. Pick one of its columns.", column=column)
    listed = _as_list(operand)
    if normalized == "like" and not isinstance(operand, str):
        raise FilterError(f"{column} like takes one pattern as a text, such as 'A%'.", column=column)
    if listed is not None and normalized not in ("in", "not in"):
        raise FilterError(f"{column} {operator} takes one value. For several, use 'in' or 'not in'.")
    values = [_value(column, operand)] if listed is None else _values(column, listed, operand)
    return Predicate(column, _OPERATORS[normalized], values)


def _dict_item(column: object, wanted: object) -> Predicate:
    """`{"BUDAT": (">=", day)}` would otherwise look for the text ">="."""
    items = list(wanted) if isinstance(wanted, Mapping | tuple) else []
    operators = [item for item in items if isinstance(item, str) and item in _OPERATORS]
    if operators and (isinstance(wanted, Mapping) or (len(items) in (2, 3) and operators == items[:1])):
        first = operators[0]
        raise FilterError(
            f"A dict compares only for equality. For a comparison, write filter=[({column!r}, {first!r}, value)]. "
            f"To look for the value {first!r}, put the values into a list."
        )
    return predicate(column, "in", wanted)


def _normalized(operator: str) -> str:
    return " ".join(operator.lower().split())


def _is_table(item: object) -> bool:
    return hasattr(item, "__arrow_c_stream__") or hasattr(item, "__arrow_c_array__") or hasattr(item, "iloc")


def _is_condition(item: object) -> bool:
    """`between` is also written with four items."""
    if not isinstance(item, list | tuple) or len(item) < 3 or not all(isinstance(it, str) for it in item[:2]):
        return False
    return len(item) == 3 or (len(item) == 4 and _normalized(item[1]) == "between")


def _all_of(items: Any) -> Filter:
    tables = [item for item in items if _is_table(item)] if isinstance(items, list | tuple) else []
    if not tables:
        return AnyOf([_predicates(items)])
    return AllOf([*map(_keys, tables), AnyOf([_predicates([item for item in items if not _is_table(item)])])])


def _predicates(items: Any) -> list[Predicate]:
    if isinstance(items, list | tuple) and any(map(_is_table, items)):
        raise FilterError(
            "A table of keys cannot stand in one of several alternatives. Put it into one flat list of conditions, "
            "or make one read for each alternative."
        )
    if not isinstance(items, list | tuple) or not all(map(_is_condition, items)):
        raise FilterError(f"{items!r} is not a list of (column, operator, value). {_FORMS}")
    predicates = []
    for column, operator, *operands in items:
        if _normalized(operator) == "between":
            predicates += _between(column, operands[0] if len(operands) == 1 else operands)
        else:
            predicates.append(predicate(column, operator, operands[0]))
    return predicates


def _between(column: str, operand: object) -> list[Predicate]:
    ends = None if isinstance(operand, Set | range) else _as_list(operand)
    if ends is None or len(ends) != 2:
        raise FilterError(f"{column} between takes a pair of values, as in (first, last).", column=column)
    first, last = predicate(column, ">=", ends[0]), predicate(column, "<=", ends[1])
    # Only SAP knows how texts sort.
    with contextlib.suppress(TypeError, ArithmeticError):
        if not isinstance(ends[0], str) and ends[0] > ends[1]:
            raise FilterError(
                f"No {column} lies between {ends[0]} and {ends[1]}. Put the lower value first.", column=column
            )
    return [first, last]


def _keys(source: Any) -> Keys:
    try:
        # `pa.table` would import pandas.
        table = source if isinstance(source, pa.Table) else pa.table(source)
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        if not hasattr(source, "columns") or not hasattr(source, "items"):
            raise FilterError(f"A table of keys needs named columns ({error}). {_FORMS}") from error
        # Arrow has no column of both numbers and texts, which pandas makes of a spreadsheet.
        levels = [(name, source.index.get_level_values(name)) for name in source.index.names if name]
        pairs = [(str(name), column) for name, column in [*source.items(), *levels]]
        return _rows([name for name, _ in pairs], [_values(name, it, it) for name, it in pairs], [])
    # A DataFrame that has been filtered brings its row numbers along.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    if not table.num_columns:
        raise FilterError(f"The table of keys has no columns. {_FORMS}")
    facts = [field.metadata or {} for field in table.schema]
    # A column that a read has renamed stands for SAP's column, unless it has been renamed again.
    names = [
        it[b"sap.name"].decode() if it.get(b"sap.alias") == name.encode() else name
        for name, it in zip(table.column_names, facts, strict=True)
    ]
    as_stored = [at for at, it in enumerate(facts) if b"sap.type" in it and b"sap.conversion_exit" not in it]
    return _rows(names, map(_cells, names, table.columns), as_stored)


def _rows(names: list[str], columns: Iterable[list[Value]], from_a_read: list[int]) -> Keys:
    return Keys(names, list(zip(*columns, strict=True)), from_a_read)


def _cells(name: str, column: pa.ChunkedArray) -> list[Value]:
    """Most keys are texts. Those of Arrow need no check, and equal ones can share their memory."""
    if column.type in (pa.string(), pa.large_string()) and not column.null_count:
        texts = column.to_pylist()
        distinct: dict[str, Value] = {text: text for text in texts}
        return [distinct[text] for text in texts]
    return _values(name, _as_list(column) or (), column)


def _values(column: str, items: Iterable[Any], source: object) -> list[Value]:
    """`source` tells the floats' width, since a float32 column yields them as ordinary floats."""
    kind = str(getattr(source, "dtype", getattr(source, "type", ""))).lower()
    bits = 32 if kind in ("float32", "float", "float[pyarrow]") else 64
    return [_float(column, item, bits) if isinstance(item, float) else _value(column, item) for item in items]


def _float(column: str, value: float, bits: int) -> Value:
    """pandas turns whole numbers into floats, and empty cells into NaN. A float that may have lost digits is marked,
    and the core refuses it for a column where that matters.
    """
    if math.isnan(value):
        return None
    number = decimal.Decimal(repr(float(value)).removesuffix(".0"))
    encoded = _value(column, number)
    digits = len("".join(map(str, number.as_tuple().digits)).strip("0"))
    is_rounded = (
        abs(value) >= 10 ** _SURE_DIGITS[bits]
        or digits > _SURE_DIGITS[64]
        or (abs(value) >= _EXCEL_SHORTENS_FROM and digits <= _EXCEL_DIGITS)
    )
    return Typed("rounded", format(number, "f")) if is_rounded else encoded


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


def _value(column: str, value: object) -> Value:
    match value:
        case str():
            return _text(f"The value for {column}", value)
        case _ if value is None or type(value).__name__ in ("NaTType", "NAType"):
            return None
        case pa.Scalar():
            return _value(column, value.as_py())
        case bool():
            return "X" if value else ""
        case numbers.Integral():
            return _value(column, decimal.Decimal(int(value)))
        case float():
            return _float(column, value, 64)
        case decimal.Decimal() if value.is_finite() and abs(value.adjusted()) < _LARGEST_EXPONENT:
            return Typed("number", format(value, "f"))
        case datetime.datetime():
            return _moment(column, value)
        case datetime.date():
            return Typed("date", value.isoformat().replace("-", ""))
        case datetime.time() if value == datetime.time.max:
            return Typed("time", "240000")
        case datetime.time() if not value.microsecond and value.tzinfo is None:
            return Typed("time", value.strftime("%H%M%S"))
        case bytes() | bytearray() | memoryview():
            return Typed("bytes", value.hex())
        case uuid.UUID():
            return Typed("bytes", value.hex)
        case _ if type(value).__module__ == "numpy":
            with contextlib.suppress(pa.ArrowException, TypeError):
                return _from_numpy(column, value)
    raise FilterError(
        f"The filter compares {column} with {value!r}, which no SAP column can hold. Use a text, a finite number, "
        "a date, a time in whole seconds, a datetime or bytes.",
        column=column,
    )


def _from_numpy(column: str, value: Any) -> Value:
    """A float32 stands for the number that it prints as, such as 0.1, and not for its exact binary value."""
    if value.dtype.kind == "f":
        return _float(column, float(str(value)), 64 if value.dtype.itemsize >= 8 else 32)
    return _value(column, pa.array(value.reshape(1))[0])


def _text(what: str, text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise FilterError(f"{what} holds half a surrogate pair, which cannot be sent: {text!r}.") from None
    return text


def _moment(column: str, value: datetime.datetime) -> Value:
    if value.utcoffset() is None and value.time() == datetime.time() and not getattr(value, "nanosecond", 0):
        return _value(column, value.date())
    why = "has no time zone. Give it one, or use a date"
    if value.utcoffset() is not None:
        try:
            return Typed("instant", value.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(" "))
        except OverflowError:
            why = "in UTC lies outside the years 1 to 9999"
    raise FilterError(f"The filter compares {column} with {value}, which {why}.", column=column)
