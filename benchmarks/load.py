"""What a read asks of SAP, with no model."""

import tempfile
from collections.abc import Iterator

import pyarrow.parquet as pq

import erpl
from benchmarks.figures import Figure
from benchmarks.harness import NARROW, PARTITIONS, Server, fresh_read, reader, simulator, stored, wide


def _second_extract(server: Server) -> Figure:
    """Each run has a process of its own, so the second knows only what the first has stored."""
    costs = []
    with tempfile.TemporaryDirectory() as lake:
        for run in ("first", "second"):
            with reader("native", server) as client:
                costs.append(client.run("parquet", path=lake, run=run, **NARROW, partitions=8))
        if not erpl.compare(pq.read_table(f"{lake}/REPOSRC/second"), stored(**NARROW)):
            raise SystemExit("The second extract does not hold the stored rows.")
    first, second = (cost.server["rows_skipped"] / cost.rows for cost in costs)
    note = f"{costs[1].server['calls']} calls; the first run {first:.2f}, in {costs[0].server['calls']} calls"
    name = "A second run of the same narrow extract: rows skipped for each one delivered"
    return Figure(name, second, at_most=0.1, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    with simulator() as server:
        for partitions in PARTITIONS:
            calls = fresh_read("native", server, **wide(), partitions=partitions).server["calls"]
            yield Figure(f"ZWIDE_BSEG, 50 columns, {partitions} partitions: calls", calls, at_most=100)
        with reader("native", server) as client:
            for paging, target in (("keys", 1.05), ("offsets", None)):
                cost = client.read(**NARROW, partitions=8, package_size=32768, paging=paging)
                name = f"REPOSRC, 8 partitions, by {paging}: rows skipped for each row delivered"
                yield Figure(name, cost.server["rows_skipped"] / cost.rows, at_most=target)
        yield _second_extract(server)
        with erpl.connect(server.url, transport="native") as sap:
            for parts in (8,) if quick else (8, 64):
                scans = sap.scan_table(**NARROW, partitions=8).split(parts)
                sizes = [sum(batch.num_rows for batch in scan.batches()) for scan in scans]
                if sum(sizes) != cost.rows:
                    raise SystemExit(f"The parts hold {sum(sizes)} rows, and the table {cost.rows}.")
                yield Figure(
                    f"REPOSRC, split({parts}): largest part over rows / {parts}",
                    max(sizes) * parts / cost.rows,
                    at_most=1.35,
                )
