"""MODELLED wall time of REPOSRC, one column, on the profile that is fitted to ERPL's published times."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, PARTITIONS, fresh_read, simulator

PUBLISHED_SECONDS = {1: 94.1, 2: 50.6, 4: 30.0, 8: 21.0, 12: 20.5}


def measure(quick: bool) -> Iterator[Figure]:
    scale = 0.2 if quick else 1.0
    seconds: dict[tuple[str, int], float] = {}
    with simulator(profile="published", time_scale=scale) as server:
        for paging in ("offsets", "keys"):
            for partitions in PARTITIONS:
                cost = fresh_read(
                    "native", server, **NARROW, partitions=partitions, package_size=32768, paging=paging
                )
                took = seconds[paging, partitions] = cost.seconds / scale
                busy = cost.server["cpu_seconds"] / cost.seconds
                note = f"time scale {scale}; the simulator's CPU was {busy:.0%} of a core"
                most = round(1.1 * PUBLISHED_SECONDS[partitions], 2) if paging == "offsets" else None
                yield Figure(f"by {paging}, {partitions} partitions: seconds", took, at_most=most, note=note)
    yield Figure(
        "by offsets: times faster at 8 partitions than at 1",
        seconds["offsets", 1] / seconds["offsets", 8],
        at_least=4.2,
    )
    yield Figure(
        "8 partitions: times faster by keys than by offsets",
        seconds["offsets", 8] / seconds["keys", 8],
        at_least=2.2,
    )
    yield Figure(
        "8 partitions: times faster by keys than ERPL as published",
        PUBLISHED_SECONDS[8] / seconds["keys", 8],
        at_least=2.7,
    )
