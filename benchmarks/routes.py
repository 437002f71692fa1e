"""MODELLED wall time on the profile "lan", which knows a row's width and its route."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, Cost, fresh_read, in_process, reader, simulator
from erpl.testing import Simulator


def measure(quick: bool) -> Iterator[Figure]:
    yield _wide(quick)
    yield _narrow(quick)


def _narrow(quick: bool) -> Figure:
    """The search for the route, over a real connection. The suite `virtual` shows how close it comes to the best."""
    request = {**NARROW, "max_rows": 1_000_000 if quick else None, "package_size": 8192}
    with simulator(profile="lan") as server:
        data, auto = (
            fresh_read("native", server, **request, route=route).seconds for route in ("data", "auto")
        )
    name = 'REPOSRC, one column, on lan: times faster with route="auto" than by DATA'
    return Figure(name, data / auto, at_least=1.05, note=f"{auto:.1f} and {data:.1f} s")


def _wide(quick: bool) -> Figure:
    """The same system with and without ET_DATA. Both can sort, so that only the route differs."""
    rows = 10_000 if quick else None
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
