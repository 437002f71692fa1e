"""The calls and the memory that a very wide table takes."""

import math
import os
from collections.abc import Iterator

import pyarrow as pa

import erpl
from benchmarks.figures import MIB, Figure
from benchmarks.harness import Server, reader, simulator, stored

DATA_WIDTH = 512


def measure(quick: bool) -> Iterator[Figure]:
    for generation in ("classic", "early", "late"):
        with simulator(generation=generation) as server, erpl.connect(server.url, transport="native") as sap:
            for table in ("ZWIDE_BSEG", "ACDOCA"):
                yield _calls_per_page(sap, table, generation, quick)
            if generation == "late":
                yield _memory(server, 3_000 if quick else 10_000)


def _fewest_groups(columns: pa.Table) -> int:
    """A lower bound: the dictionary's lengths, packed without a gap. The client needs no repeating."""
    rows = columns.to_pylist()
    key = sum(column["length"] for column in rows if column["key"] and column["type"] != "CLNT")
    return math.ceil((sum(column["length"] for column in rows) - key) / (DATA_WIDTH - key))


def _calls_per_page(sap: erpl.Connection, table: str, generation: str, quick: bool) -> Figure:
    expected = stored(table, max_rows=2_000 if quick else None)
    keys = expected.select(
        [column["name"] for column in pa.table(sap.describe(table)).to_pylist() if column["key"]]
    )
    scan = sap.scan_table(table, filter=keys if quick else None, progress=False)
    if not (comparison := erpl.compare(scan, expected)).equal:
        raise SystemExit(f"{table} did not come as stored. {comparison}"[:4000])
    events = scan._runs[os.getpid()].events()
    # A range without rows takes a call too, and is no page.
    others = sum(event["kind"] == "scout" or not event["rows"] for event in events)
    calls = (scan.stats["calls"] - others) / scan.stats["pages"]
    if generation != "classic":
        return Figure(f"{table}, {generation}: calls per page", calls, at_most=1)
    fewest = _fewest_groups(pa.table(sap.describe(table)))
    name = f"{table}, classic: calls per page over the fewest groups"
    return Figure(name, calls / fewest, at_most=2, note=f"{calls:.1f} calls, {fewest} groups")


def _memory(server: Server, count: int) -> Figure:
    peaks = []
    for rows in (count, 10 * count):
        with reader("native", server) as client:
            cost = client.run("stream", table="ZWIDE_BSEG", max_rows=rows, partitions=4, fetch_size=16 * MIB)
        peaks.append(cost.peak_memory / MIB)
    name = "ZWIDE_BSEG, all columns, streamed: peak memory for ten times the rows"
    return Figure(name, peaks[1] / peaks[0], at_most=1.3, note=f"{peaks[1]:.0f} and {peaks[0]:.0f} MiB")
