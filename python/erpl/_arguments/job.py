"""The arguments that `extract` and `sync` share: the tables with their keywords, the path and the deadline."""

import datetime as dt
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeAlias, TypeVar

from erpl import _core
from erpl._arguments import filters, storage
from erpl._arguments import read as read_arguments
from erpl._arguments.filter_types import Filter
from erpl._errors import ConfigError

Tables: TypeAlias = str | Iterable[str] | Mapping[str, Mapping[str, Any] | None]
Spec = TypeVar("Spec")

OVERLAP = dt.timedelta(minutes=15)
# Later checkpoints come at growing intervals.
FIRST_CHECKPOINT = dt.timedelta(seconds=1)
_PER_JOB = ("deadline", "progress", "storage_options")
# Beside the tables these limit the whole job. A table's own can only lower that limit.
LIMITS = ("partitions", "fetch_size")
_TABLE_NAME = re.compile(r"(/\w+/)?\w{1,30}", re.ASCII)


@dataclass(frozen=True)
class Request:
    """See `job::Request` in the core."""

    location: storage.Location
    # The path as it was written, if it looks like a table's name, as in `erpl extract VBAK VBAP`.
    possible_table_name: str | None
    limits: _core.Options
    first_checkpoint: dt.timedelta
    count_after: dt.timedelta | None = None


@dataclass(frozen=True)
class Kind(Generic[Spec]):
    """What differs between `extract` and `sync`."""

    name: str
    # The keywords that a table takes besides those of a read.
    keywords: Sequence[str]
    # For keywords of the other kind, what to do instead.
    advice: Mapping[str, str]
    # Makes the core's arguments for one table, from those of its read and all its keywords.
    spec: Callable[[_core.Options, Mapping[str, Any]], Spec]
    start: Callable[[_core.Client, Request, list[Spec]], _core.Job]
    # Checks the keywords beside the tables against each table's own.
    check: Callable[[Mapping[str, Any], Sequence[tuple[object, Mapping[str, Any]]]], None] = (
        lambda shared, own: None
    )


def request(path: object, keywords: Mapping[str, Any], storage_options: object) -> Request:
    limits = read_arguments.parse("", {name: keywords.get(name) for name in (*LIMITS, "progress")})
    location = storage.parse(path, storage_options)
    name = path if isinstance(path, str) and _TABLE_NAME.fullmatch(path) else None
    return Request(
        location, None if os.path.isdir(location.path) else name, _core.Options(limits), FIRST_CHECKPOINT
    )


def specs(kind: Kind[Spec], tables: Tables, keywords: Mapping[str, Any]) -> list[Spec]:
    """`keywords` hold for each table that has none of its own by that name."""
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        tables = [tables]
    entries = tables.items() if isinstance(tables, Mapping) else [(table, None) for table in tables]
    if not entries:
        raise ConfigError("tables is empty. Name at least one table.")
    own = [(table, _own_keywords(kind, table, given)) for table, given in entries]
    kind.check(keywords, own)
    shared, parsed_filters = (
        {name: _repeatable(name, value) for name, value in keywords.items()},
        _FilterCache(),
    )
    return [_spec(kind, table, {**shared, **given}, parsed_filters) for table, given in own]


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


def overlap(given: Mapping[str, Any]) -> dt.timedelta:
    span = _span(given.get("overlap", OVERLAP))
    if span is None or span < dt.timedelta(0):
        raise ConfigError(
            f"overlap is a timedelta of zero or more, or a span such as '15m' or '1h30m', not {given['overlap']!r}."
        )
    return span


def timezone(given: Mapping[str, Any]) -> str | None:
    return None if given.get("timezone") is None else str(given["timezone"])


def full(given: Mapping[str, Any]) -> bool:
    if not isinstance(value := given.get("full", False), bool):
        raise ConfigError(f"full is True or False, not {value!r}.")
    return value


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


def _own_keywords(kind: Kind[Spec], table: object, own: object) -> Mapping[str, Any]:
    own = {} if own is None else own
    if not isinstance(own, Mapping):
        raise ConfigError(f"{table} takes a dict of keywords such as {{'columns': [...]}}, not {own!r}.")
    for name in own.keys() & _PER_JOB:
        raise ConfigError(
            f"{name} holds for the whole {kind.name}. Pass it beside the tables, not for {table}."
        )
    return own


def _spec(kind: Kind[Spec], table: object, given: Mapping[str, Any], parsed_filters: _FilterCache) -> Spec:
    read = {name: value for name, value in given.items() if name not in kind.keywords}
    with read_arguments.naming_table(table):
        for name in read.keys() - read_arguments.ReadKeywords.__annotations__.keys():
            known = [*kind.keywords, *_PER_JOB, *read_arguments.ReadKeywords.__annotations__]
            nearest = read_arguments.nearest_keyword(str(name), known)
            if advice := kind.advice.get(name, nearest and f"Use {nearest}= instead."):
                raise ConfigError(f"{kind.name} has no keyword {name}=. {advice}")
        options = read_arguments.parse(
            table, {**read, "filter": None, "time_as": read.get("time_as") or "string"}
        )
        return kind.spec(
            _core.Options(replace(options, filter=parsed_filters.parse(read.get("filter")))), given
        )
