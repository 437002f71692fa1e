"""Waits for an extract: progress, the deadline and signals while it runs, and its report or error afterwards."""

import datetime as dt
import json
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from erpl import _core, _extract_keywords
from erpl._errors import Error, ExtractError, LogonError, is_retryable
from erpl._link import Link
from erpl._progress import Progress, counted

Reports = dict[str, dict[str, Any]]

# Later checkpoints come at growing intervals.
FIRST_CHECKPOINT = dt.timedelta(seconds=1)


class Extract:
    """One call of `extract`. `report` is up to date however `run` ends."""

    def __init__(
        self,
        link: Link,
        tables: _extract_keywords.Tables,
        path: object,
        deadline: object,
        keywords: Mapping[str, Any],
    ) -> None:
        self.report: Reports = {}
        self.is_only_late = False
        self._link = link
        self._deadline = time.monotonic() + _extract_keywords.seconds_left(deadline)
        self._request = _extract_keywords.encode(tables, path, keywords)
        self._progress = keywords.get("progress")

    def run(self) -> Reports:
        with (
            _exit_on_sigterm(),
            Progress(self._progress, with_times=True) as progress,
            self._link.logging_on() as client,
        ):
            job = _core.Extract(client, *self._request, FIRST_CHECKPOINT)
            try:
                self._follow(job, progress)
            except BaseException as error:
                self._wind_up(job)
                self._give_reason(str(error) if isinstance(error, Error) else "The extract was interrupted.")
                if isinstance(error, ExtractError):
                    error.report = self.report
                raise
        if not all(table["finished"] for table in self.report.values()):
            self._fail(dict(job.errors()))
        return self.report

    def _follow(self, job: _core.Extract, progress: Progress) -> None:
        ended = False
        shown: set[str] = set()
        while not ended:
            if time.monotonic() >= self._deadline:
                job.stop()
            ended = job.wait()
            for stats in self._look(job):
                if stats["table"] not in shown:
                    progress.update(stats)
                if stats["finished"]:
                    shown.add(stats["table"])

    def _wind_up(self, job: _core.Extract) -> None:
        """Waits until what has been read is stored. A second Ctrl-C does not wait."""
        job.stop()
        with suppress(Error):
            while not job.wait():
                pass
        self._look(job)

    def _look(self, job: _core.Extract) -> list[dict[str, Any]]:
        """Takes the news, and returns the statistics of the reads that have begun."""
        self._link.log()
        for text in job.warnings():
            warnings.warn(text, stacklevel=5)
        tables, errors = json.loads(job.tables()), dict(job.errors())
        self.report |= {
            name: {**report, "error": str(errors[name]) if name in errors else None}
            for name, report, _ in tables
        }
        return [
            {"table": name, **stats, "finished": report["finished"]}
            for name, report, stats in tables
            if stats
        ]

    def _give_reason(self, reason: str) -> None:
        """For the unfinished tables that have no error of their own."""
        for table in self.report.values():
            if not table["finished"]:
                table["error"] = table["error"] or reason

    def _fail(self, errors: Mapping[str, Error]) -> NoReturn:
        self._give_reason("The deadline came first.")
        unfinished = {name: table for name, table in self.report.items() if not table["finished"]}
        lines = [
            f"{name}: {it['error']} ({counted(it['rows'], 'row')} kept)" for name, it in unfinished.items()
        ]
        done = f"{len(self.report) - len(unfinished)} of {counted(len(self.report), 'table')}"
        retryable = any(name not in errors or is_retryable(errors[name]) for name in unfinished)
        # A retry would log on again with the refused password.
        retryable &= not any(isinstance(error, LogonError) for error in errors.values())
        advice = " Run it again to resume." if retryable else ""
        message = "\n".join([f"The extract has finished {done}.{advice}", *lines])
        self.is_only_late = not errors
        cause = next(iter(errors.values()), None)
        details = {**vars(cause or Error()), "report": self.report, "retryable": retryable}
        raise ExtractError(message, **details) from cause


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default SIGTERM would end the process before the last checkpoint. A program's own handler stays."""

    def leave(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    ):
        yield
        return
    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
