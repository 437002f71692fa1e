"""The keywords of a function call, and the values of other libraries in the forms that the core takes."""

import datetime as dt
import decimal
import enum
import math
import numbers
import sys
import uuid
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from erpl._arguments.read import choice
from erpl._errors import ConfigError

Skip: TypeAlias = str | Iterable[str]
Timeout: TypeAlias = float | dt.timedelta | None
OnInvalid: TypeAlias = Literal["raise", "null"]

_LONGEST_TIMEOUT = 1e9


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
        skip=[name for names in texts("skip", skip or ()) for name in names.split(",")],
        arrow=flag("arrow", arrow),
        check=flag("check", check),
        invalid_as_null=choice({"on_invalid": on_invalid}, "on_invalid", "raise", "null") == "null",
        timeout=_timeout(timeout),
        idempotent=flag("idempotent", idempotent),
    )


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ConfigError(
            f"{name} is True or False, not {type(value).__name__}. For a parameter of SAP's, write {name.upper()}."
        )
    return value


def _timeout(value: object) -> dt.timedelta | None:
    seconds = value.total_seconds() if isinstance(value, dt.timedelta) else value
    if seconds is None:
        return None
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise ConfigError(f"timeout is a number of seconds above 0, not {value!r}.")
    return dt.timedelta(seconds=min(seconds, _LONGEST_TIMEOUT))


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
    if not isinstance(value, numbers.Real | decimal.Decimal) or not 0 <= float(value) < math.inf:
        raise ConfigError(f"weight must return a number from 0, and has returned {value!r}.")
    return float(value)


def is_table(value: object) -> bool:
    """A single column can offer an Arrow stream too."""
    is_column = isinstance(value, pa.ChunkedArray) or hasattr(type(value), "dtype")
    return not is_column and (hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__"))


def as_table(value: Any) -> pa.Table:
    """A DataFrame's index counts only if it has a name."""
    if hasattr(value, "iloc"):
        return pa.Table.from_pandas(value, preserve_index=any(name is not None for name in value.index.names))
    return pa.RecordBatchReader.from_stream(value).read_all()


def simplify(value: Any) -> tuple[Literal["plain", "table", "other"], object]:
    """For an object whose class the core does not know: one of a built-in class, an Arrow table, or else a noun."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return "plain", None
    if is_table(value):
        try:
            return "table", as_table(value)
        except (pa.ArrowException, ValueError, TypeError):
            return "other", "a table that Arrow cannot hold, as when a column mixes types"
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
        case numbers.Integral() if not hasattr(value, "dtype"):
            return int(value)
        case Mapping():
            return dict(value)
        case pa.Scalar():
            return value.as_py()
        case pa.Array() | pa.ChunkedArray():
            return value.to_pylist()
        case _ if getattr(value, "ndim", None) == 0:
            return _from_numpy(value)
        case Iterable():
            return list(value)
    return NotImplemented


def _from_numpy(scalar: Any) -> object:
    value = scalar[()]
    match value.dtype.kind:
        case "f":
            # Its own shortest digits, so that a float32 of 0.1 stays 0.1.
            return float(str(value))
        case "M" if str(value) == "NaT" or value == value.astype("datetime64[us]"):
            return value.astype("datetime64[us]").item()
        case "b" | "i" | "u":
            return value.item()
    return NotImplemented
