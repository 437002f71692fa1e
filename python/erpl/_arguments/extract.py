"""The arguments of an extract: their checks, and their form for the core."""

import datetime as dt
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from erpl import _core
from erpl._arguments import filters, storage
from erpl._arguments import read as read_arguments
from erpl._arguments.filter_types import Filter
from erpl._errors import ConfigError

Tables: TypeAlias = str | Iterable[str] | Mapping[str, Mapping[str, Any] | None]

OVERLAP = dt.timedelta(minutes=15)
_PER_TABLE = ("run", "watermark", "overlap", "since", "timezone", "full")
_PER_EXTRACT = ("deadline", "progress")
_LIMITS = ("partitions", "fetch_size")
_TABLE_NAME = re.compile(r"(/\w+/)?\w{1,30}", re.ASCII)


class Request(NamedTuple):
    tables: list[_core.TableSpec]
    location: storage.Location
    # The path as it was written, if it looks like a table's name, as in `erpl extract VBAK VBAP`.
    possible_table_name: str | None
    limits: _core.Options


@dataclass(frozen=True)
class Watermark:
    columns: list[str]
    overlap: dt.timedelta
    # ISO text, and whether it is in UTC.
    since: tuple[str, bool] | None
    timezone: str | None


def parse(tables: Tables, path: object, keywords: Mapping[str, Any]) -> Request:
    """`keywords` hold for each table that has none of its own by that name."""
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        tables = [tables]
    entries = tables.items() if isinstance(tables, Mapping) else [(table, None) for table in tables]
    if not entries:
        raise ConfigError("tables is empty. Name at least one table.")
    limits = read_arguments.parse("", {name: keywords.get(name) for name in (*_LIMITS, "progress")})
    shared = {name: _repeatable(name, value) for name, value in keywords.items()}
    given = [(table, _merged(table, own, shared)) for table, own in entries]
    if keywords.get("since") is not None and all(own.get("watermark") is None for _, own in given):
        raise ConfigError("since needs a watermark. Name the column that tells when a row changed.")
    parsed_filters, place = _FilterCache(), storage.parse(path)
    table_like = (
        path
        if isinstance(path, str) and _TABLE_NAME.fullmatch(path) and not os.path.isdir(place.path)
        else None
    )
    specs = []
    for table, own in given:
        with read_arguments.naming_table(table):
            specs.append(_table(table, own, parsed_filters))
    return Request(specs, place, table_like, _core.Options(limits))


def run_id(run: object) -> str | None:
    if run is None or (isinstance(run, str) and run.isprintable()):
        return run
    raise ConfigError(f"run is a text such as '2026-12-24', not {run!r}.")


def seconds_left(deadline: object) -> float:
    if deadline is None:
        return float("inf")
    if (span := _span(deadline)) is not None:
        return span.total_seconds()
    with suppress(ValueError):
        moment = dt.datetime.fromisoformat(deadline.strip()) if isinstance(deadline, str) else deadline
        if isinstance(moment, dt.datetime) and moment.utcoffset() is not None:
            return (moment - dt.datetime.now(dt.UTC)).total_seconds()
    raise ConfigError(
        "deadline is a moment with a time zone, such as '2026-12-25T05:30+01:00', or a span from now, such as "
        f"'1h30m' or a timedelta, not {deadline!r}."
    )


def _span(value: object) -> dt.timedelta | None:
    if isinstance(value, str) and value.isascii() and (seconds := _core.parse_duration(value)) is not None:
        return dt.timedelta(seconds=min(seconds, dt.timedelta.max.days * 86_000))
    return value if isinstance(value, dt.timedelta) else None


class _FilterCache:
    """Parses each filter once. A stream of keys, or a generator of values, would be empty for a second table."""

    def __init__(self) -> None:
        # Holding the filter keeps Python from giving its id to another object.
        self._seen: dict[int, tuple[object, Filter]] = {}

    def parse(self, filter: "filters.FilterArgument | None") -> Filter | None:
        if filter is None:
            return None
        if id(filter) not in self._seen:
            self._seen[id(filter)] = filter, filters.parse(filter)
        return self._seen[id(filter)][1]


def _repeatable(name: str, value: object) -> object:
    return list(value) if name != "filter" and isinstance(value, Iterator) else value


def _merged(table: object, own: object, shared: Mapping[str, Any]) -> dict[str, Any]:
    own = {} if own is None else own
    if not isinstance(own, Mapping):
        raise ConfigError(f"{table} takes a dict of keywords such as {{'columns': [...]}}, not {own!r}.")
    for name in own.keys() & _PER_EXTRACT:
        raise ConfigError(f"{name} holds for the whole extract. Pass it beside the tables, not for {table}.")
    given = {**shared, **own}
    for name in given.keys() - read_arguments.ReadKeywords.__annotations__.keys() - set(_PER_TABLE):
        import difflib

        for nearest in difflib.get_close_matches(str(name), [*_PER_TABLE, *_PER_EXTRACT], n=1):
            with read_arguments.naming_table(table):
                raise ConfigError(f"An extract has no keyword {name}=. Use {nearest}= instead.")
    if given.get("watermark") is None and own.get("since") is not None:
        raise ConfigError(
            f"since needs a watermark. Name the column of {table} that tells when a row changed."
        )
    return given


def _table(table: object, given: Mapping[str, Any], parsed_filters: _FilterCache) -> _core.TableSpec:
    read = {name: value for name, value in given.items() if name not in _PER_TABLE}
    options = read_arguments.parse(
        table, {**read, "filter": None, "time_as": read.get("time_as") or "string"}
    )
    if not isinstance(full := given.get("full", False), bool):
        raise ConfigError(f"full is True or False, not {full!r}.")
    return _core.TableSpec(
        _core.Options(replace(options, filter=parsed_filters.parse(read.get("filter")))),
        run_id(given.get("run")),
        None if given.get("watermark") is None else _watermark(given),
        full,
    )


def _watermark(given: Mapping[str, Any]) -> Watermark:
    if given.get("max_rows") is not None:
        raise ConfigError(
            "max_rows cannot go with a watermark, which would move past rows that were not read."
        )
    overlap, timezone = _span(given.get("overlap", OVERLAP)), given.get("timezone")
    if overlap is None or overlap < dt.timedelta(0):
        raise ConfigError(
            f"overlap is a timedelta of zero or more, or a span such as '15m' or '1h30m', not {given['overlap']!r}."
        )
    return Watermark(
        read_arguments.name_list("watermark", given["watermark"]),
        overlap,
        None if given.get("since") is None else _since(given["since"]),
        None if timezone is None else str(timezone),
    )


def _since(since: object) -> tuple[str, bool]:
    """A moment without a time zone is on the column's own clock."""
    if not isinstance(since, dt.date | str):
        raise ConfigError(f"since is a date, a datetime or a text such as '2026-01-31', not {since!r}.")
    # SAP's time stamps lack only the T.
    text = re.sub(r"^(\d{8})(\d{6})", r"\1T\2", str(since).strip())
    try:
        moment = dt.datetime.fromisoformat(text)
        if moment.tzinfo is None:
            return moment.isoformat(), False
        return moment.astimezone(dt.UTC).replace(tzinfo=None).isoformat(), True
    except (ValueError, OverflowError):
        raise ConfigError(
            f"since is a moment such as '2026-01-31' or '2026-01-31T22:00Z', not {since!r}."
        ) from None
