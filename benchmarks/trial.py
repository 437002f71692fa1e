"""MODELLED wall time on the profile "trial", unscaled, so that each client's own time weighs as it would."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, PARTITIONS, fresh_read, reader, simulator, wide


def measure(quick: bool) -> Iterator[Figure]:
    narrow = {**NARROW, "max_rows": 262_144 if quick else None}
    with (
        simulator(profile="trial") as server,
        reader("native", server) as client,
        reader("peer", server) as peer,
    ):
        for partitions in PARTITIONS:
            theirs = peer.read(**narrow, partitions=partitions).seconds
            ours = client.read(**narrow, partitions=partitions, package_size=32768, paging="offsets").seconds
            name = f"REPOSRC, one column, by offsets, {partitions} partitions: times faster than ERPL"
            yield Figure(name, theirs / ours, at_least=1, note=f"{ours:.1f} s; ERPL {theirs:.1f} s")
            if partitions == 8:
                ours = client.read(**narrow, partitions=partitions).seconds
                yield Figure(name.replace("offsets", "keys"), theirs / ours, note=f"{ours:.1f} s")
        four, eight = (fresh_read("native", server, **wide(), partitions=n).seconds for n in (4, 8))
        yield Figure(
            "ZWIDE_BSEG, 50 columns: time at 8 partitions over that at 4",
            eight / four,
            at_most=1.05,
            note=f"{eight:.2f} and {four:.2f} s",
        )
