"""The keywords of a function call, and the values of other libraries in the forms that the core takes."""

import datetime as dt
import decimal
import enum
import math
import numbers
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from erpl._arguments.read import choice
from erpl._errors import ConfigError

Skip: TypeAlias = str | Iterable[str]
Timeout: TypeAlias = float | dt.timedelta | None
OnInvalid: TypeAlias = Literal["raise", "null"]

_LONGEST_TIMEOUT = 1e9
_ROWS_AT_ONCE = 1024


class JsonText(str):
    """A text from JSON, which has no bytes. For a RAW or a RAWSTRING it is hexadecimal."""


@dataclass(frozen=True)
class CallKeywords:
    """See `function::CallOptions` in the core."""

    skip: list[str]
    arrow: bool
    check: bool
    invalid_as_null: bool
    timeout: dt.timedelta | None
    idempotent: bool


def parse(
    skip: object,
    arrow: object,
    check: object,
    on_invalid: object,
    timeout: object,
    idempotent: object = False,
) -> CallKeywords:
    return CallKeywords(
        skip=[
            name
            for names in texts("skip", () if skip is None else skip)
            for name in names.replace(",", " ").split()
        ],
        arrow=flag("arrow", arrow),
        check=flag("check", check),
        invalid_as_null=choice({"on_invalid": on_invalid}, "on_invalid", "raise", "null") == "null",
        timeout=_timeout(timeout),
        idempotent=flag("idempotent", idempotent),
    )


def flag(name: str, value: object) -> bool:
    if type(value).__name__ not in ("bool", "bool_"):
        raise ConfigError(
            f"{name} is True or False, not {type(value).__name__}. For a parameter of SAP's, write {name.upper()}."
        )
    return bool(value)


def _timeout(value: object) -> dt.timedelta | None:
    seconds = value.total_seconds() if isinstance(value, dt.timedelta) else value
    if seconds is None:
        return None
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real) or not float(seconds) > 0:
        raise ConfigError(f"timeout is a number of seconds above 0, not {value!r}.")
    return dt.timedelta(seconds=min(float(seconds), _LONGEST_TIMEOUT))


def function_name(name: object) -> str:
    if not isinstance(name, str):
        raise ConfigError(
            f"The function is named by a text such as 'RFC_PING', not by {type(name).__name__}."
        )
    return name.encode(errors="replace").decode()


def texts(keyword: str, value: Any) -> list[str]:
    """One text or several, from a list or a column. A whole number stands for its digits."""
    items = value.to_pylist() if hasattr(value, "to_pylist") else value
    items = list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes) else [items]
    for item in items:
        if (
            isinstance(item, bool)
            or not isinstance(item, str | numbers.Integral)
            or hasattr(value, "columns")
        ):
            raise ConfigError(
                f"{keyword} is a text, or a list or a column of texts. It has {type(item).__name__}."
            )
    return [str(item).encode(errors="replace").decode() for item in items]


def weight_of(value: Any) -> float:
    """Anything but a number is not quoted, since it may hold a call's parameters."""
    is_number = isinstance(value, numbers.Real | decimal.Decimal)
    if not is_number or not 0 <= float(value) < math.inf:
        what = value if is_number else f"a {type(value).__name__}"
        raise ConfigError(f"weight must return a number from 0, and has returned {what}.")
    return float(value)


def is_table(value: object) -> bool:
    """A single column can offer an Arrow stream too."""
    is_column = isinstance(value, pa.ChunkedArray) or hasattr(type(value), "dtype")
    return not is_column and (hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__"))


def as_table(stream: object) -> pa.Table:
    return pa.RecordBatchReader.from_stream(stream).read_all()


def rows_of(table: Any) -> Iterator[dict[str, Any]]:
    """The rows of a DataFrame or of an Arrow stream, which is read as they are needed."""
    if hasattr(table, "iloc"):
        frame = _with_named_index(table)
        names = _unique(list(frame.columns))
        yield from (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))
        return
    reader = pa.RecordBatchReader.from_stream(table)
    names = _unique(reader.schema.names)
    for batch in reader:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            columns = [_exact_values(column[start : start + _ROWS_AT_ONCE]) for column in batch.columns]
            yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _exact_values(column: pa.Array) -> list[Any]:
    """Python's times have no nanoseconds, and a text has."""
    return list((column.cast(pa.string()) if column.type == pa.time64("ns") else column).to_pylist())


def _unique(names: list[Any]) -> list[Any]:
    if len(set(names)) < len(names):
        raise ConfigError(f"A table has the column {max(names, key=names.count)} twice. Keep one.")
    return names


def _with_named_index(frame: Any) -> Any:
    is_named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.reset_index(allow_duplicates=True) if is_named else frame


def _from_pandas(frame: Any) -> tuple[Literal["plain", "table"], object]:
    """Arrow would take a column of objects for the type of its first, and NaN for null."""
    frame = _with_named_index(frame)
    if any(dtype.name in ("object", "category") for dtype in frame.dtypes):
        return "plain", list(rows_of(frame))
    columns = [pa.array(column, from_pandas=column.dtype.kind != "f") for _, column in frame.items()]
    return "table", pa.table(columns, names=[str(name) for name in frame.columns])


def simplify(value: Any) -> tuple[Literal["plain", "table", "other"], object]:
    """For an object whose class the core does not know: one of a built-in class, an Arrow table, or else a noun."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return "plain", None
    if is_table(value):
        try:
            return _from_pandas(value) if hasattr(value, "iloc") else ("table", as_table(value))
        except (pa.ArrowException, ValueError, TypeError):
            return "other", "a table that Arrow cannot hold"
    plain = _plain(value)
    return ("other", f"of type {type(value).__name__}") if plain is NotImplemented else ("plain", plain)


def _plain(value: Any) -> object:
    match value:
        case dt.datetime() if not getattr(value, "nanosecond", 0):
            return dt.datetime.combine(value.date(), value.timetz())
        case dt.datetime() | dt.time() | Set():
            return NotImplemented
        case dt.date():
            return dt.date(value.year, value.month, value.day)
        case enum.Enum():
            return value.value
        case uuid.UUID():
            return value.bytes
        case bytearray() | memoryview():
            return bytes(value)
        case decimal.Decimal():
            return decimal.Decimal(value)
        case Mapping():
            return dict(value)
        case pa.Scalar():
            return value.as_py()
        case pa.Array() | pa.ChunkedArray():
            return value.to_pylist()
        case _ if getattr(value, "ndim", None) == 0:
            return _from_numpy(value)
        case _ if (
            hasattr(value, "iloc") and all(isinstance(name, str) for name in value.index) and len(value)
        ):
            # One row of a DataFrame.
            return dict(value.items())
        case Iterable():
            return list(value)
        case numbers.Integral():
            return int(value)
    return NotImplemented


def _from_numpy(scalar: Any) -> object:
    value = scalar[()]
    is_day_or_finer = not str(value.dtype).endswith(("[Y]", "[M]", "[W]"))
    match value.dtype.kind:
        case _ if hasattr(value, "mask"):
            return None
        case "M" if str(value) == "NaT" or (is_day_or_finer and value == value.astype("datetime64[us]")):
            return value.astype("datetime64[us]").item()
        case "b" | "i" | "u" | "f" if value.dtype.itemsize <= 8:
            return value.item()
    return NotImplemented
