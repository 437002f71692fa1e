"""Client CPU per row, with no model. The simulator compresses as SAP does."""

from collections.abc import Iterator
from typing import Any

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, Cost, Kind, Server, reader, simulator, wide


def _cheapest(kind: Kind, server: Server, request: dict[str, Any], settings: tuple[int, ...]) -> Cost:
    with reader(kind, server) as client:
        return min(
            (client.read(**request, partitions=partitions) for partitions in settings),
            key=lambda cost: cost.cpu,
        )


def measure(quick: bool) -> Iterator[Figure]:
    reads = (
        ("REPOSRC, one column", {**NARROW, "max_rows": 300_000 if quick else None}, 20, 5),
        ("ZWIDE_BSEG, 50 columns", {**wide(), "max_rows": 10_000 if quick else None}, 100, 50),
    )
    with simulator(compression="sap") as server:
        for name, request, native_target, sdk_target in reads:
            peer = _cheapest("peer", server, request, (1, 8))
            targets: dict[Kind, int] = {"native": native_target, "sdk": sdk_target}
            for kind, target in targets.items():
                ours = _cheapest(kind, server, request, (1, 8))
                note = f"{ours.ns_per_row:,.0f} ns a row; ERPL {peer.ns_per_row:,.0f}"
                yield Figure(
                    f"{name}, {kind}: times less CPU than ERPL",
                    peer.cpu / ours.cpu,
                    at_least=target,
                    note=note,
                )
            for counter in ("bytes_sent", "calls", "logons"):
                yield Figure(
                    f"{name}: {counter.replace('_', ' ')}",
                    ours.server[counter],
                    note=f"ERPL {peer.server[counter]:,}",
                )
