"""A read that has been planned, and runs afresh at each use."""

import _thread
import itertools
import json
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from erpl import _core, _html, _timeline
from erpl._errors import ConfigError
from erpl._keywords import whole_number
from erpl._link import Link
from erpl._listing import printable
from erpl._progress import Choice, Progress, counted, summary

_SHOWN_COLUMNS = 25
# The seconds that a stream's consumer takes to return its error to Python.
_CONSUMER_UNWINDS = 0.1


class Scan:
    """A lazy read, as `scan_table` returns it. Every use is a fresh read.

    pyarrow, Polars, pandas and DuckDB take it as it is, through the Arrow C stream. A stream is in key order
    with one partition, and in order of arrival with more.
    """

    __module__ = "erpl"

    def __init__(self, link: Link, options: dict[str, Any], progress: Choice = None) -> None:
        self._link = link
        self._options = options
        self._progress = progress
        self._checked = _core.Options(json.dumps(options))
        self._plans: dict[int, _core.Scan] = {}
        self._runs: dict[int, _core.Run] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scan, (self._link, self._options, self._progress if isinstance(self._progress, bool) else None)

    def __repr__(self) -> str:
        return f"<erpl.Scan of {self._name} on {self._link}>"

    def _repr_html_(self) -> str:
        """Reads the dictionary, and no rows."""
        schema = self.schema
        columns = [
            (field.name, field.type, printable(field.metadata[b"sap.description"].decode()))
            for field in itertools.islice(schema, _SHOWN_COLUMNS)
        ]
        more = (
            f"and {counted(len(schema) - len(columns), 'more column')}\n"
            if len(schema) > len(columns)
            else ""
        )
        last = f"Last run: {summary(stats)}" if (stats := self.stats) else "Not read yet"
        caption = f"Scan of {self._name} on {self._link}"
        return _html.table(caption, ("column", "type", "description"), columns, note=more + last)

    @property
    def schema(self) -> pa.Schema:
        """The columns and their types, as of the last run. The metadata holds what SAP's dictionary says."""
        return pa.schema(self._plan.schema())

    @property
    def stats(self) -> dict[str, Any]:
        """Rows, calls, retries, seconds and more of the last run, which may still be going. Empty before the first."""
        run = self._runs.get(os.getpid())
        return {} if run is None else self._stats(run)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows, a page at a time. The read goes no faster than they are taken, and ends if they are dropped."""
        return self._batches()

    def _batches(self, promised: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
        with self._running(promised) as (run, report):
            while (pages := run.poll()) is not None:
                report()
                while pages:
                    yield pa.record_batch(pages.pop())

    def explain(self) -> str:
        """How the table will be read, the most load on SAP, and what concurrent writes can do to the result."""
        return self._plan.explain()

    def timeline(self) -> str:
        """The calls of the last run as SVG: a lane for each worker, and throughput against concurrency.

        A notebook shows it as a picture. Elsewhere, write it to a file.
        """
        if (run := self._runs.get(os.getpid())) is None:
            raise ConfigError("This scan has not run yet. Read it first, as with pyarrow.table(scan).")
        return _timeline.draw(self._stats(run), json.loads(run.events()))

    def split(self, n: int) -> list["Scan"]:
        """At most `n` disjoint scans of about equal size and one partition each, in key order. They pickle.

        This walks through the table's key once, and transfers a few rows for each part.
        """
        n = whole_number("n", n, 1, 2**31)
        if self._options["max_rows"] is not None:
            raise ConfigError("A scan with max_rows cannot be split. Leave max_rows out.")
        with self._link.logging():
            fingerprint, shares = json.loads(self._plan_afresh().split(n))
        options = {**self._options, "partitions": "1", "share_of": fingerprint}
        return [Scan(self._link, {**options, "pieces": share}, False) for share in shares]

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        schema = self.schema
        reader = pa.RecordBatchReader.from_batches(schema, self._foreign_batches(schema))
        return reader.__arrow_c_stream__(requested_schema)

    def _foreign_batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The C stream turns Ctrl-C into an ordinary error, which a caller's `except` could swallow."""
        try:
            yield from self._batches(schema)
        except KeyboardInterrupt:
            threading.Timer(_CONSUMER_UNWINDS, _thread.interrupt_main).start()
            raise

    @property
    def _name(self) -> str:
        return str(self._options["table"]).strip().upper()

    def _with(self, **options: Any) -> "Scan":
        return Scan(self._link, self._options | options, self._progress)

    def _stats(self, run: _core.Run) -> dict[str, Any]:
        return {"table": self._name, **json.loads(run.stats())}

    @property
    def _plan(self) -> _core.Scan:
        """The last run's, which serves for looking at the scan."""
        return self._plans.get(os.getpid()) or self._plan_afresh()

    def _plan_afresh(self) -> _core.Scan:
        plan = self._plans[os.getpid()] = self._link.prepare(self._checked)
        return plan

    @contextmanager
    def _running(self, promised: pa.Schema | None = None) -> Iterator[tuple[_core.Run, Callable[[], None]]]:
        """A run, and what to call after each wait for it. The waits are short, so that signal handlers run.

        `promised` is the schema that the consumer has been told.
        """
        plan = self._plan_afresh()
        if promised is not None and not promised.equals(self.schema):
            raise ConfigError(
                f"The columns of table {self._name} have changed in SAP since this scan's schema was taken. "
                "Read it again.",
                table=self._name,
            )
        run = self._runs[os.getpid()] = plan.start()

        def report() -> None:
            self._link.log()
            progress.update(self._stats(run) | {"finished": False}, self._options["max_rows"])

        try:
            with Progress(self._progress) as progress:
                yield run, report
                progress.update(self._stats(run))
        finally:
            run.close()
            self._link.log()
            for warning in run.warnings():
                warnings.warn(warning, stacklevel=5)

    def _table(self) -> pa.Table:
        """Python's work for a page is a tenth of a narrow read, so only a callback hears of each one."""
        with self._running() as (run, report):
            while run.gather(callable(self._progress)):
                report()
            return pa.RecordBatchReader.from_stream(run.gathered()).read_all()
