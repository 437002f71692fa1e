"""The keywords of a read: their types, their checks, and their form for the core."""

import datetime as dt
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from erpl._arguments import filters
from erpl._arguments.filter_types import Filter
from erpl._errors import ConfigError, FilterError

# SAP counts rows in an INT4, and the core in 64 bits.
_MOST_PER_CALL = 2**31 - 1
_MOST_ROWS = 2**63 - 1
# A read that ends within this time has little to gain from another route, and does not try it.
SHORT_READ = dt.timedelta(seconds=5)


class ReadKeywords(TypedDict, total=False):
    columns: str | Iterable[str] | Mapping[str, str | None] | None
    filter: "filters.FilterArgument | None"
    max_rows: int | None
    partitions: int | Literal["auto"] | None
    fetch_size: int | str | None
    package_size: int | None
    paging: Literal["auto", "keys", "offsets"]
    route: Literal["auto", "data", "et_data"]
    on_invalid: Literal["raise", "null"]
    as_text: bool | str | Iterable[str] | None
    time_as: Literal["time", "string"]
    currency: Literal["stored", "actual"]
    names: Literal["technical", "labels"]
    conversion_exits: bool
    texts: str | Iterable[str] | None
    progress: bool | Callable[[dict[str, Any]], object] | None


# A key's values, and whether the bound is just after that key or just before it.
_Bound: TypeAlias = tuple[list[str], bool] | None
# The index of a part of the filter, and a range of keys.
Piece: TypeAlias = tuple[int, _Bound, _Bound]


@dataclass(frozen=True)
class Presentation:
    """See `scan::Presentation` in the core."""

    aliases: list[str]
    labels: bool
    conversion_exits: bool
    texts: list[str]
    projection: list[str] | None = None


@dataclass(frozen=True)
class ReadOptions:
    """The checked keywords. The core parses `partitions` and `fetch_size`, as it does for a connection."""

    table: str
    columns: list[str] | None
    filter: Filter | None
    max_rows: int | None
    partitions: str | None
    fetch_size: str | None
    package_size: int | None
    paging: str
    route: str
    short_read: dt.timedelta
    invalid_as_null: bool
    as_text: bool | list[str]
    time_as_text: bool
    actual_currency: bool
    presentation: Presentation
    # For a share of a split scan: its rows, and the fingerprint of that scan.
    pieces: list[Piece] | None = None
    share_of: str | None = None


# What other readers call our keywords.
_NEAR_MISSES = {
    "filter": ("where", "filters", "options", "predicate"),
    "max_rows": ("limit", "n_rows", "nrows", "rowcount", "num_rows"),
    "partitions": ("threads", "partition_num", "workers", "parallel", "num_partitions", "npartitions"),
    "columns": ("fields", "usecols", "select", "rename"),
    "names": ("labels",),
    "package_size": ("batch_size", "page_size", "chunksize", "chunk_size"),
}


def hide_unknown(keywords: Any) -> None:
    """Blanks the values of unknown keywords. One may be a password, which the traceback of its error would show."""
    keywords.update(dict.fromkeys(keywords.keys() - ReadKeywords.__annotations__.keys(), ...))


@contextmanager
def naming_table(table: object) -> Iterator[None]:
    """Puts the table's name into the error for one of its keywords, unless that has a table already."""
    try:
        yield
    except (ConfigError, FilterError) as error:
        if error.table is None and isinstance(table, str) and table.strip():
            error.table = table_name(table).strip().upper()
            error.args = (f"{error.table}: {error}",)
        raise


def parse(table: object, keywords: Mapping[str, Any]) -> ReadOptions:
    """Checks all that can be checked without SAP."""
    with naming_table(table):
        return _options(table, keywords)


def _options(table: object, keywords: Mapping[str, Any]) -> ReadOptions:
    for name in keywords:
        if name not in ReadKeywords.__annotations__:
            raise ConfigError(_unknown(name))
    given = {name: value for name, value in keywords.items() if value is not None}
    if not (isinstance(given.get("progress", False), bool) or callable(given["progress"])):
        raise ConfigError(f"progress is True, False or a function, not {given['progress']!r}.")
    as_text = given.get("as_text", False)
    return ReadOptions(
        table=table_name(table),
        columns=name_list("columns", given["columns"]) if "columns" in given else None,
        filter=filters.parse(given["filter"]) if "filter" in given else None,
        max_rows=whole_number("max_rows", given["max_rows"], 0) if "max_rows" in given else None,
        partitions=str(given["partitions"]) if "partitions" in given else None,
        fetch_size=str(given["fetch_size"]) if "fetch_size" in given else None,
        package_size=(
            whole_number("package_size", given["package_size"], 1, _MOST_PER_CALL)
            if "package_size" in given
            else None
        ),
        paging=choice(given, "paging", "auto", "keys", "offsets"),
        route=choice(given, "route", "auto", "data", "et_data"),
        short_read=SHORT_READ,
        invalid_as_null=choice(given, "on_invalid", "raise", "null") == "null",
        as_text=as_text if isinstance(as_text, bool) else name_list("as_text", as_text),
        time_as_text=choice(given, "time_as", "time", "string") == "string",
        actual_currency=choice(given, "currency", "stored", "actual") == "actual",
        presentation=_presentation(given),
    )


def _presentation(given: Mapping[str, Any]) -> Presentation:
    renamed = given["columns"] if isinstance(given.get("columns"), Mapping) else {}
    for column, alias in renamed.items():
        if alias is not None and not (isinstance(alias, str) and alias.strip() and "\0" not in alias):
            raise ConfigError(
                f"columns gives {column} the name {alias!r}. Give it a text, or None to keep its name."
            )
    if not isinstance(exits := given.get("conversion_exits", False), bool):
        raise ConfigError(f"conversion_exits is True or False, not {exits!r}.")
    if not isinstance(given.get("names", ""), str):
        raise ConfigError(
            'names is "technical" or "labels". To rename columns, pass columns={"VBELN": "order"}.'
        )
    return Presentation(
        aliases=[alias or "" for alias in renamed.values()],
        labels=choice(given, "names", "technical", "labels") == "labels",
        conversion_exits=exits,
        texts=name_list("texts", given.get("texts", [])),
    )


def table_name(table: object) -> str:
    if not isinstance(table, str):
        raise ConfigError(f"The table is named by a text such as 'MARA', not by {type(table).__name__}.")
    return table.encode(errors="replace").decode()


def whole_number(name: str, value: Any, least: int, most: int = _MOST_ROWS) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or operator.index(value) < least:
        raise ConfigError(f"{name} must be a whole number from {least}, not {value!r}.")
    return min(operator.index(value), most)


def nearest_keyword(name: str, known: Sequence[str]) -> str | None:
    import difflib

    ours = [keyword for keyword, others in _NEAR_MISSES.items() if name.lower() in others]
    return next(iter(ours or difflib.get_close_matches(name.lower(), known, n=1)), None)


def _unknown(name: str) -> str:
    known = list(ReadKeywords.__annotations__)
    if nearest := nearest_keyword(name, known):
        return f"A read has no keyword {name}=. Use {nearest}= instead."
    return f"A read has no keyword {name}=. It takes {', '.join(known)}; the rest belongs to erpl.connect()."


def name_list(keyword: str, value: object) -> list[str]:
    if isinstance(value, str):
        return value.split(",")
    names: list[Any] = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(name, str) for name in names):
        raise ConfigError(f"{keyword} is a list of column names, not {value!r}.")
    return names


def choice(given: Mapping[str, Any], name: str, *choices: str) -> str:
    value = given.get(name, choices[0])
    if not isinstance(value, str) or value not in choices:
        raise ConfigError(f"{name} is {' or '.join(map(repr, choices))}, not {value!r}.")
    return value
