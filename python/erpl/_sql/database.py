"""A DuckDB of one query's own, which reaches no file, network or Python variable.

DuckDB works on a second thread, and the caller's thread reads from SAP. Ctrl-C, progress, warnings and erpl's own
errors therefore behave as in any read, and none has to cross the Arrow C stream.
"""

import json
import queue
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

# The name under which `Database.consume` offers its batches.
STREAM = "erpl_stream"

_POLL_SECONDS = 0.05
_CLOSED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
}
# These move conditions and drop columns whatever the tables hold, so they also work on empty ones.
_PLANNING_OPTIMIZERS = frozenset(
    {
        "expression_rewriter",
        "filter_pullup",
        "filter_pushdown",
        "cte_inlining",
        "cte_filter_pusher",
        "deliminator",
    }
)
# DuckDB 1 cannot serialize a plan whose types an optimizer has left stale. `build_side_probe_side` renews them, unless
# it swaps the sides of a join.
_PLANNING_ATTEMPTS = (
    _PLANNING_OPTIMIZERS | {"unused_columns"},
    _PLANNING_OPTIMIZERS | {"unused_columns", "build_side_probe_side"},
    _PLANNING_OPTIMIZERS,
    frozenset({"expression_rewriter"}),
)
# With this, DuckDB 1.4 and 1.5 can return wrong rows for a join with a DISTINCT ON.
_UNSOUND_OPTIMIZER = "join_filter_pushdown"

_Result = TypeVar("_Result")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, thread: ThreadPoolExecutor) -> None:
        self._connection = connection
        self._thread = thread

    def execute(self, statement: str) -> None:
        with self._running(lambda: self._connection.sql(statement)) as future:
            _result(future)

    def table(self, query: str) -> pa.Table:
        with self._running(lambda: self._connection.sql(query).to_arrow_table()) as future:
            return _result(future)

    def value(self, query: str) -> Any:
        return self.table(query)[0][0].as_py()

    def column_names(self, query: str) -> list[str]:
        """Binds the query, and does not run it."""
        with self._running(lambda: self._connection.sql(query).columns) as future:
            return _result(future)

    def syntax_tree(self, query: str) -> Any:
        return json.loads(self.value(f"SELECT json_serialize_sql({literal(query)})::VARCHAR"))

    def plan(self, query: str) -> Any:
        """The logical plan, or None if DuckDB cannot serialize it."""
        names = self.table("SELECT name FROM duckdb_optimizers()")[0].to_pylist()
        for enabled in _PLANNING_ATTEMPTS:
            self.execute(f"SET disabled_optimizers = {literal(','.join(set(names) - enabled))}")
            answer = json.loads(
                self.value(f"SELECT json_serialize_plan({literal(query)}, optimize := true)::VARCHAR")
            )
            if not answer["error"]:
                break
        self.execute(f"SET disabled_optimizers = {literal(_UNSOUND_OPTIMIZER)}")
        return None if answer["error"] else answer["plans"][0]

    def consume(
        self, schema: pa.Schema, batches: Generator[pa.RecordBatch, None, None], *statements: str
    ) -> pa.Table | None:
        """Runs statements, of which one scans `STREAM` once. Returns the rows of the last, if that is a query."""
        stream = _Stream(schema)

        def work() -> pa.Table | None:
            self._connection.register(STREAM, stream)
            last = [self._connection.sql(statement) for statement in statements][-1]
            return None if last is None else last.to_arrow_table()

        with self._running(work) as future, closing(stream), closing(batches):
            for batch in batches:
                if not stream.offer(batch, future):
                    break
            stream.offer(None, future)
            return _result(future)

    @contextmanager
    def _running(self, work: Callable[[], _Result]) -> Iterator["Future[_Result]"]:
        future = self._thread.submit(work)
        try:
            yield future
        finally:
            # An interrupt is lost if it comes before the statement has begun.
            while not future.done():
                self._connection.interrupt()
                wait([future], _POLL_SECONDS)


@contextmanager
def opened() -> Iterator[Database]:
    with ExitStack() as stack:
        spill = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="erpl-sql-", ignore_cleanup_errors=True)
        )
        connection = stack.enter_context(duckdb.connect(config={**_CLOSED, "temp_directory": spill}))
        database = Database(connection, stack.enter_context(ThreadPoolExecutor(1, "erpl-sql")))
        database.execute("SET enable_external_access = false")
        database.execute("SET python_enable_replacements = false")
        # In a notebook without ipywidgets DuckDB refuses the setting, and shows no bar anyway.
        with suppress(duckdb.InvalidInputException):
            database.execute("SET enable_progress_bar = false")
        database.execute("SET TimeZone = 'UTC'")
        # DuckDB 2 would plan a correlated subquery as a CTE, through which no join keys pass.
        with suppress(duckdb.CatalogException):
            database.execute("SET delim_join_as_cte = false")
        # `current_date` is then the same in the conditions that SAP gets and in the query.
        database.execute("BEGIN")
        yield database


def _result(future: "Future[_Result]") -> _Result:
    """Waits in steps, because on Windows Ctrl-C ends no longer wait."""
    while not future.done():
        wait([future], _POLL_SECONDS)
    return future.result()


class _Stream:
    """Hands batches from the caller's thread to DuckDB's, one at a time."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._queue: queue.Queue[pa.RecordBatch | None] = queue.Queue(1)
        self._closed = threading.Event()
        self._scanned = threading.Lock()

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def offer(self, batch: pa.RecordBatch | None, consumer: "Future[Any]") -> bool:
        """None ends the stream. Returns False once the consumer has ended."""
        while not consumer.done():
            with suppress(queue.Full):
                self._queue.put(batch, timeout=_POLL_SECONDS)
                return True
        return False

    def close(self) -> None:
        self._closed.set()

    def _batches(self) -> Iterator[pa.RecordBatch]:
        if not self._scanned.acquire(blocking=False):
            raise RuntimeError("DuckDB scans a table twice that erpl reads once. Please report this query.")
        while not self._closed.is_set():
            with suppress(queue.Empty):
                if (batch := self._queue.get(timeout=_POLL_SECONDS)) is None:
                    return
                yield batch
        raise RuntimeError("The read from SAP has stopped.")
