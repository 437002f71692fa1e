"""The keywords that only an extract has: their checks, and their form for the core."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from erpl import _core
from erpl._arguments import job
from erpl._arguments import read as read_arguments
from erpl._errors import ConfigError

_OF_SYNC = ("follows", "change_documents", "recheck", "on_missed", "deletes", "max_deletes")


@dataclass(frozen=True)
class Watermark:
    columns: list[str]
    overlap: dt.timedelta
    # ISO text, and whether it is in UTC.
    since: tuple[str, bool] | None
    timezone: str | None


def run_id(run: object) -> str | None:
    if run is None or (isinstance(run, str) and run.isprintable()):
        return run
    raise ConfigError(f"run is a text such as '2026-12-24', not {run!r}.")


def _check_since(shared: Mapping[str, Any], own: Sequence[tuple[object, Mapping[str, Any]]]) -> None:
    unstamped = [(table, given) for table, given in own if {**shared, **given}.get("watermark") is None]
    for table, given in unstamped:
        if given.get("since") is not None:
            raise ConfigError(
                f"since needs a watermark. Name the column of {table} that tells when a row changed."
            )
    if shared.get("since") is not None and len(unstamped) == len(own):
        raise ConfigError("since needs a watermark. Name the column that tells when a row changed.")


def _spec(options: _core.Options, given: Mapping[str, Any]) -> _core.TableSpec:
    watermark = None if given.get("watermark") is None else _watermark(given)
    return _core.TableSpec(options, run_id(given.get("run")), watermark, job.full(given))


def _watermark(given: Mapping[str, Any]) -> Watermark:
    if given.get("max_rows") is not None:
        raise ConfigError(
            "max_rows cannot go with a watermark, which would move past rows that were not read."
        )
    return Watermark(
        read_arguments.name_list("watermark", given["watermark"]),
        job.overlap(given),
        None if given.get("since") is None else _since(given["since"]),
        job.timezone(given),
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


EXTRACT = job.Kind(
    "extract",
    ("run", "watermark", "overlap", "since", "timezone", "full"),
    dict.fromkeys(_OF_SYNC, "Only sync takes it."),
    _spec,
    _core.start_extract,
    _check_since,
)
