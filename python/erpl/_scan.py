"""A read that has been planned, and runs afresh at each use."""

import _thread
import itertools
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from erpl import _core
from erpl._arguments.read import ReadOptions, whole_number
from erpl._display import html, timeline
from erpl._display.listing import printable
from erpl._display.progress import Choice, Progress, counted, summary
from erpl._errors import ConfigError
from erpl._handle import ClientHandle

_SHOWN_COLUMNS = 25
# The seconds that a stream's consumer takes to return its error to Python.
_SECONDS_TO_UNWIND = 0.1


class Scan:
    """A read that has not started, as `scan_table` returns it. Every use reads the table again.

    Iterate over `batches()`, or pass the scan to pyarrow, Polars, pandas or DuckDB, which take it as an Arrow
    stream. Rows come in key order with one partition, and in order of arrival with more.

    >>> scan = sap.scan_table("BKPF", columns=["BUKRS", "BELNR"])
    >>> duckdb.sql("SELECT BUKRS, count(*) FROM scan GROUP BY BUKRS")
    """

    __module__ = "erpl"

    def __init__(self, handle: ClientHandle, options: ReadOptions, progress: Choice = None) -> None:
        self._handle = handle
        self._options = options
        self._progress = progress
        self._core_options = _core.Options(options)
        self._plans: dict[int, _core.Scan] = {}
        self._runs: dict[int, _core.Run] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scan, (
            self._handle,
            self._options,
            self._progress if isinstance(self._progress, bool) else None,
        )

    def __repr__(self) -> str:
        return f"<erpl.Scan of {self._name} on {self._handle}>"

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
        caption = f"Scan of {self._name} on {self._handle}"
        return html.table(caption, ("column", "type", "description"), columns, note=more + last)

    @property
    def schema(self) -> pa.Schema:
        """The result's columns and Arrow types. Each field's metadata has its SAP type and description.

        It comes from the last run, or else from SAP's description of the table. No rows are read for it.
        """
        return pa.schema(self._plan.schema())

    @property
    def primary_key(self) -> list[str] | None:
        """The columns of the result that identify a row, for a merge.

        It is None if SAP does not confirm that the key is unique, as for a view, if `columns` lacks a part of the
        key, or if a conversion exit could make two keys equal.
        """
        key = [it for it in self.schema if it.metadata[b"sap.key"] == b"true"]
        key = [it for it in key if b"sap.conversion_exit" not in it.metadata]
        in_sap = {it.metadata.get(b"sap.name", b"").decode() or it.name for it in key}
        needed = self._plan.unique_key()
        return [it.name for it in key] if key and needed is not None and in_sap.issuperset(needed) else None

    @property
    def stats(self) -> dict[str, Any]:
        """Counts for the last run, which may still be going. It is empty before the first.

        The main keys are `finished`, `rows`, `seconds`, `calls`, `retries`, `bytes` and `peak_calls_in_flight`.
        """
        run = self._runs.get(os.getpid())
        return {} if run is None else self._stats(run)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Read the rows as `pyarrow.RecordBatch`es, in no more memory than `fetch_size`.

        The read waits while you work on a batch, and is cancelled if you drop the iterator. If it fails, the
        iterator raises after the batches that were complete.
        """
        return self._batches()

    def _batches(self, promised: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
        with self._running(promised) as (run, report):
            while (pages := run.poll()) is not None:
                report()
                while pages:
                    yield pa.record_batch(pages.popitem()[1])

    def explain(self) -> str:
        """Describe the read as text, without reading rows.

        It shows the WHERE clause that SAP gets, the most load on SAP, and what writes to the table during the read
        can do to the result. After a read it also says which route that took, and why.
        """
        return self._plan.explain(self._runs.get(os.getpid()))

    def timeline(self) -> str:
        """Draw the calls of the last run as SVG, to see whether more partitions would help.

        A notebook shows the result as a picture. Elsewhere, write it to a file.
        """
        if (run := self._runs.get(os.getpid())) is None:
            raise ConfigError("This scan has not run yet. Read it first, as with pyarrow.table(scan).")
        return timeline.draw(self._stats(run), run.events())

    def split(self, n: int) -> list["Scan"]:
        """Cut the scan into at most `n` scans of about equal size, to read them in other processes.

        They are in key order, do not overlap, use one partition each, and can be pickled. To find the cuts, SAP goes
        through the table's key once, and sends a few rows for each part.
        """
        n = whole_number("n", n, 1, 2**31)
        if self._options.max_rows is not None:
            raise ConfigError("A scan with max_rows cannot be split. Leave max_rows out.")
        with self._handle.use_even_if_refused():
            plan = self._plan_afresh()
            shares = plan.split(n)
        options = replace(self._options, partitions="1", share_of=plan.fingerprint())
        return [Scan(self._handle, replace(options, pieces=share), False) for share in shares]

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        schema = self.schema
        reader = pa.RecordBatchReader.from_batches(schema, self._foreign_batches(schema))
        return reader.__arrow_c_stream__(requested_schema)

    def _foreign_batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The C stream turns Ctrl-C into an ordinary error, which a caller could swallow. So it is raised again."""
        try:
            yield from self._batches(schema)
        except KeyboardInterrupt:
            threading.Timer(_SECONDS_TO_UNWIND, _thread.interrupt_main).start()
            raise

    @property
    def _name(self) -> str:
        return self._options.table.strip().upper()

    def _with(self, **options: Any) -> "Scan":
        return Scan(self._handle, replace(self._options, **options), self._progress)

    def _stats(self, run: _core.Run) -> dict[str, Any]:
        return {"table": self._name, **run.stats()}

    @property
    def _plan(self) -> _core.Scan:
        """The plan of the last run, or a new one if there has been none."""
        return self._plans.get(os.getpid()) or self._plan_afresh()

    def _plan_afresh(self) -> _core.Scan:
        plan = self._plans[os.getpid()] = self._handle.prepare(self._core_options)
        return plan

    @contextmanager
    def _running(self, promised: pa.Schema | None = None) -> Iterator[tuple[_core.Run, Callable[[], None]]]:
        """Starts a run. Also gives the function that reports its progress, to be called after each poll.

        `promised` is the schema that the consumer has been told.
        """
        plan = self._plan_afresh()
        if promised is not None and not promised.equals(self.schema):
            raise ConfigError(
                f"The columns of table {self._name} have changed in SAP since this scan's schema was taken. "
                "Read it again.",
                table=self._name,
            )
        progress = Progress(self._progress, max_rows=self._options.max_rows)
        run = self._runs[os.getpid()] = plan.start(progress.count_after)

        def report() -> None:
            self._handle.log()
            progress.update(self._stats(run) | {"finished": False})

        try:
            with progress:
                yield run, report
                progress.update(self._stats(run))
        finally:
            run.close()
            self._handle.log()
            for warning in run.warnings():
                warnings.warn(warning, stacklevel=5)

    def _table(self) -> pa.Table:
        collected: dict[int, object] = {}
        with self._running() as (run, report):
            while (pages := run.poll()) is not None:
                collected |= pages
                report()
            return pa.RecordBatchReader.from_stream(run.to_table(collected)).read_all()
