"""MODELLED wall time on the profiles "lan" and "thin", which know a row's width and its route."""

from collections.abc import Iterator
from typing import Any

from benchmarks.figures import Figure
from benchmarks.harness import Cost, in_process, reader, simulator
from erpl.testing import Simulator


def measure(quick: bool) -> Iterator[Figure]:
    yield _wide(10_000 if quick else None)
    for profile in ("lan", "thin"):
        yield _narrow(profile, 1_000_000 if quick else 6_000_000)


def _wide(rows: int | None) -> Figure:
    """The same system with and without ET_DATA. Both can sort, so that only the route differs."""
    costs: dict[bool, Cost] = {}
    for has_et_data in (True, False):
        with Simulator(profile="lan") as system:
            system._configure(et_data=has_et_data)
            with reader("native", in_process(system)) as client:
                costs[has_et_data] = client.read(table="ZWIDE_BSEG", max_rows=rows, route="auto")
    one, groups = costs[True], costs[False]
    busy = one.server["cpu_seconds"] / one.seconds
    return Figure(
        "ZWIDE_BSEG, all columns, on lan: times faster than by column groups",
        groups.seconds / one.seconds,
        at_least=2,
        note=f"{one.seconds:.1f} and {groups.seconds:.1f} s; the simulator's CPU was {busy:.0%} of the first",
    )


def _narrow(profile: str, rows: int) -> Figure:
    """Too short to repay the search, which the suite `virtual` measures. This shows it at work on real sockets."""
    request: dict[str, Any] = {"table": "D010TAB", "max_rows": rows, "partitions": 4, "package_size": 8192}
    with simulator(profile=profile) as server, reader("native", server) as client:
        data, et_data, auto = (
            client.run("stream", **request, route=route).seconds for route in ("data", "et_data", "auto")
        )
    return Figure(
        f"D010TAB, {rows:,} rows, on {profile}: time over the better fixed route",
        auto / min(data, et_data),
        note=f"{auto:.1f} s; DATA {data:.1f} s, ET_DATA {et_data:.1f} s",
    )
