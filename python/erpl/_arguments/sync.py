"""The keywords that only `sync` has: their checks, and their form for the core."""

import datetime as dt
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from erpl import _core
from erpl._arguments import job
from erpl._arguments import read as read_arguments
from erpl._delta import DeltaLog
from erpl._errors import ConfigError
from erpl._extras import require

RECHECK, MAX_DELETES = 30, 0.5
# After a longer pause, the rows that a run has read no longer stand for this night.
LONGEST_PAUSE = dt.timedelta(hours=1)
# Less work than this is repeated, which costs little and gives newer rows. A first load resumes in any case.
LEAST_RESUMED_WORK = dt.timedelta(minutes=1)


@dataclass(frozen=True)
class Keywords:
    """See `sync::Keywords` in the core."""

    watermark: list[str] | None
    overlap: dt.timedelta
    timezone: str | None
    follows: str | None
    change_documents: str | None
    recheck: int
    rereads_on_miss: bool
    marks_deletes: bool
    max_deletes: float
    full: bool
    longest_pause: dt.timedelta
    least_resumed_work: dt.timedelta


def _spec(options: _core.Options, keywords: Mapping[str, Any]) -> _core.CopySpec:
    given = {name: value for name, value in keywords.items() if value is not None}
    own = Keywords(
        watermark=read_arguments.name_list("watermark", given["watermark"]) if "watermark" in given else None,
        overlap=job.overlap(given),
        timezone=job.timezone(given),
        follows=_name(given, "follows", "VBAK"),
        change_documents=_name(given, "change_documents", "DEBI"),
        recheck=read_arguments.whole_number("recheck", given.get("recheck", RECHECK), 0, 2**31),
        rereads_on_miss=read_arguments.choice(given, "on_missed", "reread", "mend") == "reread",
        marks_deletes=read_arguments.choice(given, "deletes", "remove", "mark") == "mark",
        max_deletes=_share(given.get("max_deletes", MAX_DELETES)),
        full=job.full(given),
        longest_pause=LONGEST_PAUSE,
        least_resumed_work=LEAST_RESUMED_WORK,
    )
    return _core.CopySpec(options, own)


def _name(given: Mapping[str, Any], keyword: str, example: str) -> str | None:
    if (name := given.get(keyword)) is None:
        return None
    if not isinstance(name, str) or not name.strip() or "," in name:
        raise ConfigError(f'{keyword} is one name such as "{example}", not {name!r}.')
    return read_arguments.table_name(name)


def _share(value: object) -> float:
    if isinstance(value, bool) or not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise ConfigError(f"max_deletes is a share from 0 to 1, such as 0.5, not {value!r}.")
    return float(value)


def _start(client: _core.Client, request: job.Request, specs: list[_core.CopySpec]) -> _core.Job:
    require("deltalake", "delta")
    # What deltalake cannot open is refused before SAP is called.
    request.location.for_deltalake("")
    return _core.start_sync(client, request, specs, DeltaLog(request.location))


SYNC = job.Kind(
    "sync",
    (
        *("watermark", "overlap", "timezone", "follows", "change_documents"),
        *("recheck", "on_missed", "deletes", "max_deletes", "full"),
    ),
    {
        "run": "A copy has no named runs, and a run that stops is always resumed by the next.",
        "since": "To leave old rows out, use filter.",
    },
    _spec,
    _start,
)
