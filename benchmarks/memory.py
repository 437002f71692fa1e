"""Peak memory of a fresh process that streams, with no model."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.figures import MIB, Figure
from benchmarks.harness import NARROW, Kind, Server, reader, simulator

FETCH_SIZE = 32 * MIB


def _peak(kind: Kind, server: Server, **request: Any) -> float:
    with reader(kind, server) as client:
        return client.run("stream", **request).peak_memory / MIB


def measure(quick: bool) -> Iterator[Figure]:
    request = {**NARROW, "max_rows": 500_000 if quick else None}
    with simulator() as server:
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
