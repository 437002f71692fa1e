"""The wait in a new process: for the import, pyarrow's included, and then for a first small read with its logon."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import ROUNDS, Kind, Server, reader, simulator


def _waits(kind: Kind, server: Server) -> tuple[float, float]:
    with reader(kind, server, warm=False) as client:
        return client.import_seconds, client.read(table="T000").seconds


def measure(quick: bool) -> Iterator[Figure]:
    kinds: tuple[Kind, ...] = ("native", "sdk", "peer")
    with simulator() as server:
        rounds = [{kind: _waits(kind, server) for kind in kinds} for _ in range(2 if quick else ROUNDS)]
    for step, name in enumerate(("import", "first read")):
        best = {kind: 1e3 * min(waits[kind][step] for waits in rounds) for kind in kinds}
        for kind in kinds[:2]:
            note = f"{best[kind]:,.1f} ms; ERPL {best['peer']:,.1f}"
            yield Figure(f"{name}, {kind}: times faster than ERPL", best["peer"] / best[kind], note=note)
