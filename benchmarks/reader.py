"""A process that reads on request and reports what that cost it. It runs erpl, or ERPL in ERPL's environment.

Its arguments are the kind of reader and the logon as JSON. Its first line says how long its libraries took to load.
Then each line of input is one read.
"""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

Request = dict[str, Any]


def _memory(name: str) -> int:
    """From /proc, because getrusage inherits the parent's peak."""
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


class Erpl:
    def __init__(self, logon: dict[str, str]) -> None:
        import erpl

        options: dict[str, Any] = logon
        self._sap = erpl.connect(**options)

    def table(self, request: Request) -> pa.Table:
        return self._sap.read_table(**request, progress=False)

    def batches(self, request: Request) -> Iterator[pa.RecordBatch]:
        return self._sap.scan_table(**request, progress=False).batches()

    def parquet(self, request: Request) -> int:
        table = request.pop("table")
        return int(self._sap.extract(table, **request, progress=False)[table]["rows"])

    def sql(self, request: Request) -> pa.Table:
        return self._sap.sql(request["query"], progress=False)

    def sync(self, request: Request) -> int:
        table = request.pop("table")
        return int(self._sap.sync(table, **request, progress=False)[table]["rows"])


class Peer:
    """ERPL at its best: no order to keep, and a thread for each partition."""

    def __init__(self, logon: dict[str, str]) -> None:
        import duckdb
        import erpl_extensions

        config: dict[str, Any] = {
            "allow_unsigned_extensions": "true",
            "autoinstall_known_extensions": "false",
        }
        self.database = duckdb.connect(
            config={"extension_directory": erpl_extensions.extension_dir(), **config}
        )
        self.database.execute("LOAD erpl_rfc; SET erpl_telemetry_enabled=false")
        self.database.execute("SET preserve_insertion_order=false; SET enable_progress_bar=false")
        fields = ", ".join(f"{name} '{value}'" for name, value in logon.items())
        self.database.execute(f"CREATE SECRET (TYPE sap_rfc, LANG 'EN', {fields})")

    def query(self, request: Request) -> str:
        partitions = request.get("partitions", 1)
        self.database.execute(f"SET threads={partitions}")
        arguments = f"'{request['table']}', PARTITIONS={partitions}, MAX_ROWS={request.get('max_rows') or 0}"
        columns = f", COLUMNS={request['columns']}" if request.get("columns") else ""
        return f"SELECT * FROM sap_read_table({arguments}{columns})"

    def table(self, request: Request) -> pa.Table:
        # Through the C stream, DuckDB would hold its partitions back.
        return self.database.sql(self.query(request)).to_arrow_table()

    def sql(self, request: Request) -> pa.Table:
        return self.database.sql(request["query"]).to_arrow_table()

    def batches(self, request: Request) -> Iterator[pa.RecordBatch]:
        yield from self.database.sql(self.query(request)).to_arrow_reader(32768)

    def parquet(self, request: Request) -> int:
        Path(request["path"]).mkdir()
        target = f"'{request['path']}/rows.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)"
        return int(self.database.execute(f"COPY ({self.query(request)}) TO {target}").fetchall()[0][0])


def _table(reader: Erpl | Peer, request: Request) -> pa.Table:
    return reader.table(request)


def _stream(reader: Erpl | Peer, request: Request) -> int:
    return sum(batch.num_rows for batch in reader.batches(request))


def _stall(reader: Erpl | Peer, request: Request) -> Iterator[pa.RecordBatch]:
    """Takes one batch, and keeps the stream until the next request."""
    stream = reader.batches(request)
    next(stream)
    return stream


def _current(reader: Erpl | Peer, request: Request) -> int:
    import erpl

    return sum(batch.num_rows for batch in erpl.read_extract(**request))


class Csv:
    """Parses lines that are in memory already, on one thread."""

    def load(self, folder: str) -> None:
        import pyarrow as pa
        from pyarrow import csv

        schema = pa.ipc.read_schema(pa.py_buffer(Path(folder, "schema.arrow").read_bytes()))
        self._lines = pa.py_buffer(Path(folder, "lines.csv").read_bytes())
        self._options = (
            # A block must hold the longest line.
            csv.ReadOptions(use_threads=False, column_names=schema.names, block_size=4 << 20),
            csv.ParseOptions(delimiter="`", quote_char=False),
            csv.ConvertOptions(column_types=schema, null_values=[""]),
        )
        # As erpl's reader has made one small read.
        csv.read_csv(self._lines[: self._lines.to_pybytes().index(b"\n") + 1], *self._options)

    def parse(self) -> pa.Table:
        from pyarrow import csv

        return csv.read_csv(self._lines, *self._options)


CSV = Csv()
ACTIONS: dict[str, Callable[[Any, Request], Any]] = {
    "table": _table,
    "stream": _stream,
    "stall": _stall,
    "current": _current,
    "load": lambda reader, request: CSV.load(**request),
    "csv": lambda reader, request: CSV.parse(),
    "drop": lambda reader, request: None,
    "parquet": lambda reader, request: reader.parquet(request),
    "sql": lambda reader, request: reader.sql(request),
    "sync": lambda reader, request: reader.sync(request),
}


def main() -> None:
    started = time.perf_counter()
    reader = (Peer if sys.argv[1] == "peer" else Erpl)(json.loads(sys.argv[2]))
    import pyarrow as pa

    print(json.dumps({"seconds": time.perf_counter() - started}), flush=True)
    result: Any = None
    for line in sys.stdin:
        request = json.loads(line)
        action, save = request.pop("action"), request.pop("save", None)
        if "keys" in request:
            request["filter"] = pa.table(request.pop("keys"))
        cpu, wall = time.process_time(), time.perf_counter()
        if action != "wait":
            result = None
            cpu, wall = time.process_time(), time.perf_counter()
            result = ACTIONS[action](reader, request)
        report = {"cpu": time.process_time() - cpu, "seconds": time.perf_counter() - wall}
        rows = result if isinstance(result, int) else getattr(result, "num_rows", 0)
        report |= {"rows": rows, "memory": _memory("VmRSS"), "peak_memory": _memory("VmHWM")}
        if save:
            with pa.ipc.new_file(save, result.schema) as file:
                file.write_table(result)
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
