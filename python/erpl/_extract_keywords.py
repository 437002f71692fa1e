"""The arguments of an extract: their checks, and their form for the core."""

import datetime as dt
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from erpl import _filters, _keywords
from erpl._errors import ConfigError

Tables: TypeAlias = str | Iterable[str] | Mapping[str, Mapping[str, Any] | None]

OVERLAP = dt.timedelta(minutes=15)
_OWN = ("run", "watermark", "overlap", "since", "timezone")
_FOR_ALL = ("deadline", "progress")
_LIMITS = ("partitions", "fetch_size")


def encode(tables: Tables, path: object, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """`keywords` hold for each table that has none of its own by that name."""
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        tables = [tables]
    entries = tables.items() if isinstance(tables, Mapping) else [(table, None) for table in tables]
    if not entries:
        raise ConfigError("tables is empty. Name at least one table.")
    limits = _keywords.encode("", {name: keywords.get(name) for name in (*_LIMITS, "progress")})
    shared = {name: _repeatable(name, value) for name, value in keywords.items()}
    filters = _Filters()
    encoded = [_table(table, own, shared, filters) for table, own in entries]
    if keywords.get("since") is not None and not any(table["watermark"] for table in encoded):
        raise ConfigError("since needs a watermark. Name the column that tells when a row changed.")
    return {"path": folder(path), "limits": {name: limits[name] for name in _LIMITS}, "tables": encoded}


def folder(path: object) -> str:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text.strip() or not text.isprintable():
        raise ConfigError(f"The path is a local folder or 's3://bucket/folder', not {path!r}.")
    if re.match(r"s3:/(?!/)", text):
        raise ConfigError(
            f"{text!r} has lost a slash, as it does in a pathlib.Path. Pass 's3://...' as a text."
        )
    return text if "://" in text else os.path.abspath(os.path.expanduser(text))


def run_id(run: object) -> str | None:
    if run is None or (isinstance(run, str) and run.isprintable()):
        return run
    raise ConfigError(f"run is a text such as '2026-12-24', not {run!r}.")


def seconds_left(deadline: object) -> float:
    if deadline is None:
        return float("inf")
    if isinstance(deadline, dt.timedelta):
        return deadline.total_seconds()
    if isinstance(deadline, dt.datetime) and deadline.utcoffset() is not None:
        return (deadline - dt.datetime.now(dt.UTC)).total_seconds()
    raise ConfigError(f"deadline is a datetime with a time zone, or a timedelta from now, not {deadline!r}.")


def duration(value: dt.timedelta) -> dict[str, int]:
    return {"secs": value // dt.timedelta(seconds=1), "nanos": 1000 * value.microseconds}


class _Filters:
    """Encodes each filter once. A stream of keys, or a generator of values, would be empty for a second table."""

    def __init__(self) -> None:
        # With the filter itself, so that its id is not given to another.
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}

    def encode(self, filter: "_filters.Filter | None") -> dict[str, Any] | None:
        if filter is None:
            return None
        if id(filter) not in self._seen:
            self._seen[id(filter)] = filter, _filters.encode(filter)
        return self._seen[id(filter)][1]


def _repeatable(name: str, value: object) -> object:
    return list(value) if name != "filter" and isinstance(value, Iterator) else value


def _table(table: object, own: object, shared: Mapping[str, Any], filters: _Filters) -> dict[str, Any]:
    own = {} if own is None else own
    if not isinstance(own, Mapping):
        raise ConfigError(f"{table} takes a dict of keywords such as {{'columns': [...]}}, not {own!r}.")
    for name in own.keys() & _FOR_ALL:
        raise ConfigError(f"{name} holds for the whole extract. Pass it beside the tables, not for {table}.")
    given = {**shared, **own}
    read = {name: value for name, value in given.items() if name not in _OWN}
    for name in read.keys() - _keywords.ReadKeywords.__annotations__.keys():
        import difflib

        for nearest in difflib.get_close_matches(str(name), [*_OWN, *_FOR_ALL], n=1):
            raise ConfigError(f"An extract has no keyword {name}=. Use {nearest}= instead.")
    if given.get("watermark") is None and own.get("since") is not None:
        raise ConfigError(
            f"since needs a watermark. Name the column of {table} that tells when a row changed."
        )
    options = _keywords.encode(table, {**read, "filter": None, "time_as": read.get("time_as") or "string"})
    return {
        "run": run_id(given.get("run")),
        "read": {**options, "filter": filters.encode(read.get("filter"))},
        "watermark": None if given.get("watermark") is None else _watermark(given),
    }


def _watermark(given: Mapping[str, Any]) -> dict[str, Any]:
    if given.get("max_rows") is not None:
        raise ConfigError(
            "max_rows cannot go with a watermark, which would move past rows that were not read."
        )
    overlap, timezone = given.get("overlap", OVERLAP), given.get("timezone")
    if not isinstance(overlap, dt.timedelta) or overlap < dt.timedelta(0):
        raise ConfigError(f"overlap is a timedelta of zero or more, not {overlap!r}.")
    return {
        "columns": _keywords.name_list("watermark", given["watermark"]),
        "overlap": duration(overlap),
        "since": None if given.get("since") is None else _since(given["since"]),
        "timezone": None if timezone is None else str(timezone),
    }


def _since(since: object) -> dict[str, str]:
    """A moment without a time zone is on the column's own clock."""
    if not isinstance(since, dt.date | str):
        raise ConfigError(f"since is a date, a datetime or a text such as '2026-01-31', not {since!r}.")
    # SAP's time stamps lack only the T.
    text = re.sub(r"^(\d{8})(\d{6})", r"\1T\2", str(since).strip())
    try:
        moment = dt.datetime.fromisoformat(text)
        if moment.tzinfo is None:
            return {"as_stored": moment.isoformat()}
        return {"utc": moment.astimezone(dt.UTC).replace(tzinfo=None).isoformat()}
    except (ValueError, OverflowError):
        raise ConfigError(
            f"since is a moment such as '2026-01-31' or '2026-01-31T22:00Z', not {since!r}."
        ) from None
