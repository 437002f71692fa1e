"""What a read asks of SAP, with no model."""

from collections.abc import Iterator

import erpl
from benchmarks.figures import Figure
from benchmarks.harness import NARROW, PARTITIONS, reader, simulator, wide


def measure(quick: bool) -> Iterator[Figure]:
    with simulator() as server:
        with reader("native", server) as client:
            for partitions in PARTITIONS:
                calls = client.read(**wide(), partitions=partitions).server["calls"]
                yield Figure(f"ZWIDE_BSEG, 50 columns, {partitions} partitions: calls", calls, at_most=100)
            for paging, target in (("keys", 1.05), ("offsets", None)):
                cost = client.read(**NARROW, partitions=8, package_size=32768, paging=paging)
                name = f"REPOSRC, 8 partitions, by {paging}: rows skipped for each row delivered"
                yield Figure(name, cost.server["rows_skipped"] / cost.rows, at_most=target)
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
