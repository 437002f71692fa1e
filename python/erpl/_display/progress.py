"""Shows the progress of reads, a line for each table: in a terminal, in a notebook, to a callback, or in the log.

A line has a percentage and the time left if the read's statistics have `total_rows`.
"""

import datetime as dt
import logging
import shutil
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

from erpl._arguments import read as read_arguments
from erpl._console import enable_escapes
from erpl._display import html
from erpl._handle import logger

Choice = bool | Callable[[dict[str, Any]], object] | None

# Unless progress is asked for, a read that is over within this time shows nothing.
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.2
_REPORT_SECONDS = 30.0
TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"


class Progress:
    """The progress of one read, or of several. Any thread may update it.

    `choice` is the keyword `progress`. A table whose last update was not `finished` counts as stopped at the end.
    """

    # The item of the statistics that names a line.
    subject = "table"

    def __init__(self, choice: Choice, *, with_times: bool = False, max_rows: int | None = None) -> None:
        self._max_rows = max_rows
        self._choice = choice
        self._callback = choice if callable(choice) else None
        self._display = _display(choice, with_times)
        self._unfinished: dict[str, dict[str, Any]] = {}
        self._ended: dict[str, str] = {}
        self._due = time.monotonic() + (
            0 if choice is True else max(_QUIET_SECONDS, self._display.first_delay)
        )
        self._shown = choice is True or isinstance(self._display, _Lines)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def end(self) -> None:
        with self._lock:
            for table, stats in self._unfinished.items():
                self._ended[table] = f"stopped after {self._summary(stats)}"
            self._unfinished.clear()
            if self._shown:
                self._draw()

    @property
    def count_after(self) -> dt.timedelta | None:
        """How long a read must last before a total is worth a call to SAP. None if nobody would see it."""
        if self._choice is False:
            return None
        if self._choice is not None or not isinstance(self._display, _Lines):
            return read_arguments.SHORT_READ
        is_logged = logger.isEnabledFor(logging.INFO) and logger.hasHandlers()
        # In time for the log's first line.
        return dt.timedelta(seconds=self._display.first_delay * 0.8) if is_logged else None

    def update(self, stats: dict[str, Any]) -> None:
        """Takes a read's `stats`, which name its `table`, as often as they come."""
        table = stats[self.subject]
        with self._lock:
            if stats["finished"]:
                self._unfinished.pop(table, None)
                self._ended[table] = self._summary(stats)
            else:
                self._unfinished[table] = stats
            if time.monotonic() >= self._due:
                self._draw()
        if self._callback is not None:
            self._callback(dict(stats))

    def _summary(self, stats: Mapping[str, Any]) -> str:
        return summary(stats)

    def _running(self, stats: Mapping[str, Any]) -> str:
        return _running(stats, self._max_rows)

    def _draw(self) -> None:
        self._display.draw(
            self._ended, {table: self._running(stats) for table, stats in self._unfinished.items()}
        )
        self._shown, self._due = True, time.monotonic() + self._display.interval


def summary(stats: Mapping[str, Any]) -> str:
    done = f"{counted(stats['rows'], 'row')} in {duration(stats['seconds'])}"
    return ", ".join([done, _rate(stats), counted(stats["calls"], "call"), _retries(stats)])


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _rate(stats: Mapping[str, Any]) -> str:
    return f"{stats['rows'] / stats['seconds'] if stats['seconds'] else 0:,.0f} rows/s"


def _retries(stats: Mapping[str, Any]) -> str:
    return counted(stats["retries"], "retry", "retries")


def _running(stats: Mapping[str, Any], max_rows: int | None = None) -> str:
    rows, total, seconds = stats["rows"], stats["total_rows"], stats["seconds"]
    done, about = counted(rows, "row"), "at most " if total == max_rows else ""
    if total:
        # The total is an estimate, and a job still has rows to store. So only the end is 100%.
        done = f"{rows:,} of {about}{counted(total, 'row')} ({min(100 * rows // total, 99)}%)"
    if stats["waiting"] is not None:
        return f"{done}, waiting for SAP, unreachable for {duration(stats['waiting'])}"
    load = [_rate(stats), f"{stats['calls_in_flight']} in flight", _retries(stats)]
    if total and 0 < rows < total:
        # A narrow terminal cuts off the line's end.
        return ", ".join([done, f"{about}{duration(seconds * (total - rows) / rows)} left", *load])
    return ", ".join([done, *load, duration(seconds)])


class _Display(Protocol):
    # The seconds before the first drawing, and between two.
    first_delay: float
    interval: float

    def draw(self, ended: Mapping[str, str], running: Mapping[str, str]) -> None: ...


def _display(choice: Choice, with_times: bool) -> _Display:
    if choice is None or choice is True:
        ipython = sys.modules.get("IPython")
        if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
            return _Notebook()
        if enable_escapes(sys.stderr):
            return _Terminal()
    if choice is True:
        start = f"{TIME_FORMAT} " if with_times else ""
        return _Lines(lambda line: print(time.strftime(start) + line, file=sys.stderr, flush=True))
    return _Lines(lambda line: logger.info("%s", line))


class _Lines:
    """For a log or a file, where a line cannot be erased."""

    first_delay = interval = _REPORT_SECONDS

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._written: set[str] = set()

    def draw(self, ended: Mapping[str, str], running: Mapping[str, str]) -> None:
        for table, text in {**ended, **running}.items():
            if table not in self._written:
                self._write(f"{table}: {text}")
        self._written.update(ended)


class _Terminal:
    """The lines of ended reads stay. Those below are erased and written again."""

    first_delay, interval = 0.0, _REDRAW_SECONDS

    def __init__(self) -> None:
        self._written: set[str] = set()
        self._height = 0

    def draw(self, ended: Mapping[str, str], running: Mapping[str, str]) -> None:
        width, height = shutil.get_terminal_size()
        permanent = [f"{table}: {text}\n" for table, text in ended.items() if table not in self._written]
        # A line that wraps or scrolls away could not be erased.
        temporary = [f"{table}: {text}"[: width - 1] for table, text in running.items()][: max(1, height - 1)]
        self._written.update(ended)
        self._replace("".join(permanent) + "\n".join(temporary), len(temporary))
        (logger.addFilter if temporary else logger.removeFilter)(self._make_room)

    def _make_room(self, record: logging.LogRecord) -> bool:
        self._replace("", 0)
        return True

    def _replace(self, text: str, height: int) -> None:
        erase = "\r" + "\x1b[A" * (self._height - 1) + "\x1b[J" if self._height else ""
        self._height = height
        print(erase + text, end="", file=sys.stderr, flush=True)


class _Notebook:
    """One output that is updated in place, so it needs no widgets and a saved notebook has its last state."""

    first_delay, interval = 0.0, _REDRAW_SECONDS

    def __init__(self) -> None:
        self._output: Any = None

    def draw(self, ended: Mapping[str, str], running: Mapping[str, str]) -> None:
        lines = {**ended, **running}.items()
        forms = {
            "text/plain": "\n".join(f"{table}: {text}" for table, text in lines),
            "text/html": html.table("", (), lines),
        }
        if self._output is None:
            self._output = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
        else:
            self._output.update(forms, raw=True)
