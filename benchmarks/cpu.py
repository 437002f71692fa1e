"""Client CPU per row, with no model. The simulator compresses as SAP does."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, Cost, Kind, Server, fresh_read, simulator, stored, wide

Way = tuple[Kind, str]
PEER: Way = ("peer", "data")
WAYS: tuple[Way, ...] = (PEER, ("native", "data"), ("native", "et_data"), ("sdk", "data"), ("sdk", "et_data"))


def _cheapest(server: Server, request: dict[str, Any], rounds: int) -> dict[Way, Cost]:
    """Each reader's best read at 1 or 8 partitions. They take turns, so that a busy host slows all alike."""
    expected = stored(**request) if request["max_rows"] is None else None
    reads = [
        {
            way: fresh_read(way[0], server, expected, **request, route=way[1], partitions=partitions)
            for way in WAYS
        }
        for partitions in rounds * (1, 8)
    ]
    return {way: min((costs[way] for costs in reads), key=lambda cost: cost.cpu) for way in WAYS}


def measure(quick: bool) -> Iterator[Figure]:
    reads = (
        # The SDK's own code takes nine tenths of the narrow read through it, so that has no target.
        ("REPOSRC, one column", {**NARROW, "max_rows": 300_000 if quick else None}, 50, None),
        ("ZWIDE_BSEG, 50 columns", {**wide(), "max_rows": 10_000 if quick else None}, 250, 80),
    )
    with simulator(compression="sap") as server:
        for name, request, native_target, sdk_target in reads:
            costs = _cheapest(server, request, 1 if quick else 2)
            peer, native = costs[PEER], costs["native", "data"]
            better_for_sdk = min(WAYS[3:], key=lambda way: costs[way].cpu)
            targets = {("native", "data"): native_target, better_for_sdk: sdk_target}
            for way in WAYS[1:]:
                yield Figure(
                    f"{name}, {way[0]} by {way[1].upper()}: times less CPU than ERPL",
                    peer.cpu / costs[way].cpu,
                    at_least=targets.get(way),
                    note=f"{costs[way].ns_per_row:,.0f} ns a row; ERPL {peer.ns_per_row:,.0f}",
                )
            plain = replace(server, logon=server.logon | {"no_compression": "1"})
            cost = fresh_read("sdk", plain, **request, route="data")
            note = f"{cost.ns_per_row:,.0f} ns and {cost.server['bytes_sent'] / cost.rows:,.0f} bytes a row"
            yield Figure(f"{name}, sdk with no_compression: times less", peer.cpu / cost.cpu, note=note)
            for counter in ("bytes_sent", "calls", "logons"):
                yield Figure(
                    f"{name}: {counter.replace('_', ' ')}",
                    native.server[counter],
                    note=f"by ET_DATA {costs['native', 'et_data'].server[counter]:,}; ERPL {peer.server[counter]:,}",
                )
