"""Waits for an extract or a sync: progress, deadline and signals while it runs, and then its report or error."""

import signal
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NoReturn

from erpl import _core
from erpl._arguments import job as job_arguments
from erpl._display.progress import Progress, counted
from erpl._errors import Error, ExtractError, LogonError, is_retryable
from erpl._handle import ClientHandle

Reports = dict[str, dict[str, Any]]


class Job:
    """One call of `extract` or `sync`. `report` is up to date however `run` ends."""

    def __init__(
        self,
        kind: job_arguments.Kind[Any],
        handle: ClientHandle,
        tables: job_arguments.Tables,
        path: object,
        deadline: object,
        keywords: Mapping[str, Any],
        storage_options: object,
    ) -> None:
        self.report: Reports = {}
        self.is_only_late = False
        self._kind, self._handle = kind, handle
        self._deadline = time.monotonic() + job_arguments.seconds_left(deadline)
        self._request = job_arguments.request(path, keywords, storage_options)
        self._specs = job_arguments.specs(kind, tables, keywords)
        self._progress = keywords.get("progress")

    def run(self) -> Reports:
        with (
            _exit_on_sigterm(),
            Progress(self._progress, with_times=True) as progress,
            self._handle.use() as client,
        ):
            request = replace(self._request, count_after=progress.count_after)
            job = self._kind.start(client, request, self._specs)
            try:
                self._wait(job, progress)
            except BaseException as error:
                self._stop(job)
                self._give_reason(
                    str(error) if isinstance(error, Error) else f"The {self._kind.name} was interrupted."
                )
                if isinstance(error, ExtractError):
                    error.report = self.report
                raise
        if not all(table["finished"] for table in self.report.values()):
            self._fail({name: error for name, _, _, error in job.tables() if error})
        return self.report

    def _wait(self, job: _core.Job, progress: Progress) -> None:
        ended = False
        shown: set[str] = set()
        while not ended:
            if time.monotonic() >= self._deadline:
                job.stop()
            ended = job.wait()
            for stats in self._update_report(job):
                if stats["table"] not in shown:
                    progress.update(stats)
                if stats["finished"]:
                    shown.add(stats["table"])

    def _stop(self, job: _core.Job) -> None:
        """Waits until what has been read is stored. A second Ctrl-C does not wait."""
        job.stop()
        with suppress(Error):
            while not job.wait():
                pass
        self._update_report(job)

    def _update_report(self, job: _core.Job) -> list[dict[str, Any]]:
        """Also passes on the log and the warnings, and returns the statistics of the reads that have begun."""
        self._handle.log()
        for text in job.warnings():
            warnings.warn(text, stacklevel=6)
        tables = job.tables()
        self.report |= {
            name: {**report, "error": str(error) if error else None} for name, report, _, error in tables
        }
        return [
            {"table": name, **stats, "finished": report["finished"]}
            for name, report, stats, _ in tables
            if stats
        ]

    def _give_reason(self, reason: str) -> None:
        """Sets the error of each unfinished table that has none of its own."""
        for table in self.report.values():
            if not table["finished"]:
                table["error"] = table["error"] or reason

    def _kept(self, table: Mapping[str, Any]) -> str:
        """The rows of an unfinished sync are those of its copy, and not of the run."""
        return f" ({counted(table['rows'], 'row')} kept)" if self._kind.name == "extract" else ""

    def _fail(self, errors: Mapping[str, Error]) -> NoReturn:
        self._give_reason("The deadline came first.")
        unfinished = {name: table for name, table in self.report.items() if not table["finished"]}
        lines = [f"{name}: {table['error']}{self._kept(table)}" for name, table in unfinished.items()]
        done = f"{len(self.report) - len(unfinished)} of {counted(len(self.report), 'table')}"
        retryable = any(name not in errors or is_retryable(errors[name]) for name in unfinished)
        # A retry would log on again with the refused password.
        retryable &= not any(isinstance(error, LogonError) for error in errors.values())
        advice = " Run it again to resume." if retryable else ""
        message = "\n".join([f"The {self._kind.name} has finished {done}.{advice}", *lines])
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
