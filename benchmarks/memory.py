"""Peak memory of a fresh process that streams, with no model."""

import time
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from benchmarks.figures import MIB, Figure
from benchmarks.harness import NARROW, Kind, Server, in_process, reader, simulator
from erpl.testing import Simulator

FETCH_SIZE = 32 * MIB


def _peak(kind: Kind, server: Server, **request: Any) -> float:
    with reader(kind, server) as client:
        return client.run("stream", **request).peak_memory / MIB


def _blobs() -> Iterator[Figure]:
    """Pages have grown large on empty blobs by the time that the large ones come."""
    blobs = [b""] * 100_100 + [bytes(256 * 1024)] * 800
    with Simulator() as system:
        keys = pa.array(range(len(blobs)), pa.int32())
        system.add_table("ZBLOBS", {"ID": keys, "V": blobs}, key="ID", types={"V": "RAWSTRING"})
        kinds: tuple[Kind, ...] = ("native", "sdk")
        for kind in kinds:
            with reader(kind, in_process(system)) as client:
                idle = client.run("wait").memory
                cost = client.run("stream", table="ZBLOBS", fetch_size=FETCH_SIZE)
            if cost.rows != len(blobs):
                raise SystemExit(f"The {kind} reader returned {cost.rows} of {len(blobs)} blobs.")
            growth = cost.peak_memory - idle
            name = f"Large blobs after empty ones, {kind}: peak above idle, over fetch_size"
            yield Figure(name, growth / FETCH_SIZE, at_most=3, note=f"{growth / MIB:.0f} MiB")


def _dropped(server: Server, request: dict[str, Any]) -> Figure:
    with reader("native", server) as client:
        idle = client.run("wait").memory
        held = client.run("table", **request, partitions=8).memory - idle
        kept = client.run("drop").memory - idle
    name = f"{request['table']}: memory kept after the result is dropped, over that with it"
    return Figure(name, kept / held, at_most=0.1, note=f"{kept / MIB:.0f} and {held / MIB:.0f} MiB")


def measure(quick: bool) -> Iterator[Figure]:
    request = {**NARROW, "max_rows": 500_000 if quick else None}
    yield from _blobs()
    with simulator() as server:
        yield _dropped(server, {"table": "REPOSRC", "max_rows": 500_000 if quick else None})
        kinds: tuple[Kind, ...] = ("native", "peer")
        for kind in kinds:
            one, eight = (_peak(kind, server, **request, partitions=partitions) for partitions in (1, 8))
            name = f"REPOSRC, one column, {'ERPL' if kind == 'peer' else 'erpl'}: peak at 8 partitions over that at 1"
            yield Figure(
                name,
                eight / one,
                at_most=None if kind == "peer" else 1.3,
                note=f"{eight:.0f} and {one:.0f} MiB",
            )

        rows = 500_000 if quick else 2_800_000
        few, many = (
            _peak("native", server, table="D010TAB", max_rows=count, partitions=8)
            for count in (rows, 10 * rows)
        )
        yield Figure("D010TAB: peak for ten times the rows", many / few, note=f"{many:.0f} and {few:.0f} MiB")

        with reader("native", server) as client:
            idle = client.run("wait").memory
            client.run("stall", table="D010TAB", partitions=8, fetch_size=FETCH_SIZE)
            time.sleep(2)
            early = client.run("wait")
            time.sleep(2)
            late = client.run("wait")
        growth = late.peak_memory - idle
        yield Figure(
            "D010TAB, consumer stalled: memory above idle, over fetch_size",
            growth / FETCH_SIZE,
            at_most=1.5,
            note=f"{growth / MIB:.0f} MiB",
        )
        calls = late.server["calls"]
        yield Figure(
            "D010TAB, consumer stalled: calls in the last 2 s",
            calls - early.server["calls"],
            at_most=0,
            note=f"{calls} before",
        )
