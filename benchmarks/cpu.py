"""Client CPU per row, with no model. The simulator compresses as SAP does."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, Cost, Kind, Server, fresh_read, simulator, stored, wide

KINDS: tuple[Kind, ...] = ("peer", "native", "sdk")


def _cheapest(server: Server, request: dict[str, Any], rounds: int) -> dict[Kind, Cost]:
    """Each reader's best read at 1 or 8 partitions. They take turns, so that a busy host slows all alike."""
    expected = stored(**request) if request["max_rows"] is None else None
    reads = [
        {kind: fresh_read(kind, server, expected, **request, partitions=partitions) for kind in KINDS}
        for partitions in rounds * (1, 8)
    ]
    return {kind: min((costs[kind] for costs in reads), key=lambda cost: cost.cpu) for kind in KINDS}


def measure(quick: bool) -> Iterator[Figure]:
    reads = (
        ("REPOSRC, one column", {**NARROW, "max_rows": 300_000 if quick else None}, 40, 7),
        ("ZWIDE_BSEG, 50 columns", {**wide(), "max_rows": 10_000 if quick else None}, 200, 80),
    )
    with simulator(compression="sap") as server:
        for name, request, *targets in reads:
            costs = _cheapest(server, request, 1 if quick else 2)
            peer = costs["peer"]
            for kind, target in zip(KINDS[1:], targets, strict=True):
                yield Figure(
                    f"{name}, {kind}: times less CPU than ERPL",
                    peer.cpu / costs[kind].cpu,
                    at_least=target,
                    note=f"{costs[kind].ns_per_row:,.0f} ns a row; ERPL {peer.ns_per_row:,.0f}",
                )
            plain = replace(server, logon=server.logon | {"no_compression": "1"})
            cost = fresh_read("sdk", plain, **request)
            note = f"{cost.ns_per_row:,.0f} ns and {cost.server['bytes_sent'] / cost.rows:,.0f} bytes a row"
            yield Figure(f"{name}, sdk with no_compression: times less", peer.cpu / cost.cpu, note=note)
            for counter in ("bytes_sent", "calls", "logons"):
                yield Figure(
                    f"{name}: {counter.replace('_', ' ')}",
                    costs["native"].server[counter],
                    note=f"ERPL {peer.server[counter]:,}",
                )
