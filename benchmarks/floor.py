"""The whole native client's CPU, over what libdeflate takes only to inflate the same replies."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import instructions, shapes
from benchmarks.coder import COMPRESSED, coder, place_of_data, stream_of
from benchmarks.figures import Figure
from benchmarks.harness import Process, Server, cargo_bench, fresh_read, logon_of, process
from benchmarks.relay import Relay, Reply, joined, records
from erpl.testing import Simulator

TABLE = "ZSHAPE"
# Real servers cut a stream into records of this size.
RECORD = 250
# A busy host slows the client more than the floor, so both get many tries at a quiet moment.
ROUNDS = 21

Recode = Callable[[bytes], bytes]


def _recoded(recode: Recode, folder: Path, reply: Reply) -> list[bytes]:
    """Gives the rows of a reply another coding, and keeps that stream in `folder`."""
    found = records(reply.message)
    if given := stream_of(found):
        file = folder / hashlib.sha256(given).hexdigest()
        if not file.exists():
            file.write_bytes(recode(given))
        stream = file.read_bytes()
        pieces = (stream[at : at + RECORD].ljust(RECORD, b"\0") for at in range(0, len(stream), RECORD))
        found[place_of_data(found)] = [(COMPRESSED, piece) for piece in pieces]
    return reply.frames(joined(found))


@contextmanager
def serving(system: Simulator, recode: Recode, folder: Path) -> Iterator[Server]:
    def ask(command: str) -> dict[str, Any]:
        if command == "reset":
            system.reset_counters()
        return system.counters

    with closing(Relay(system.port)) as relay:
        # Only the reads of rows are sorted.
        relay.marker, relay.change = "GET_SORTED".encode("utf-16-le"), partial(_recoded, recode, folder)
        yield Server(ask, logon_of(system.url, relay.port), system.url)


def _over_the_floor(
    name: str, shape: shapes.Shape, recode: Recode | None, floor: Process, target: float | None
) -> Iterator[Figure]:
    """Without `recode`, the streams are the simulator's, made to be like SAP's."""
    request: dict[str, Any] = {"table": TABLE, "route": "data"}
    with Simulator(compression="fast" if recode else "sap") as system, TemporaryDirectory() as folder:
        system.add_table(TABLE, shape.rows, key=shape.key, types=shape.types)
        rows, expected, ours, floors = shape.rows.num_rows, system.rows(TABLE), [], []
        with serving(system, recode or bytes, Path(folder)) as server:
            for _ in range(ROUNDS):
                ours.append(fresh_read("native", server, expected, **request).cpu)
                floors.append(floor.ask(folder)["cpu"])
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
            note = f"{1e9 * min(ours) / rows:,.0f} ns a row; the floor {1e9 * min(floors) / rows:,.0f}"
            yield Figure(
                name, min(ours) / min(floors), at_most=target, note=f"{note}; {size / rows:.1f} bytes"
            )
            if target:
                least, count = instructions.of_floor(Path(folder)), instructions.of_read(server, **request)
                note = f"{count / rows:,.0f} a row; the floor {least / rows:,.0f}"
                yield Figure(f"{name}: instructions, outside the kernel", count / least, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    with process(cargo_bench("libdeflate")) as floor, coder() as sap:
        for make, rows, target in ((shapes.narrow, 1_000_000, 1.2), (shapes.wide, 200_000, 2.3)):
            plain, accented = (make(rows // 10 if quick else rows, share) for share in (0.0, 0.1))
            for name, shape, recode, most in (
                ("SAP's coder", plain, sap.recode, target),
                ("SAP's coder, 10% non-ASCII", accented, sap.recode, None),
                ("the simulator's coder", plain, None, None),
            ):
                yield from _over_the_floor(f"{make.__name__}, {name}", shape, recode, floor, most)
