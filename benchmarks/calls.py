"""Function calls: client CPU for a large table against pyrfcx, and how well many uneven calls fill a server."""

import hashlib
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from benchmarks.figures import Figure
from benchmarks.harness import PEER, ROOT, logon_of, peer_libraries, process, wide
from erpl.testing import Simulator

ROUNDS = 3
WORK_PROCESSES = 20


def _mixed_rows(system: Simulator, count: int) -> tuple[pa.Table, dict[str, Any]]:
    """The wide read's columns, and their types as a function declares them."""
    rows = system.rows(**wide(), max_rows=count)
    with system.connect() as sap:
        described = {
            it["name"]: f"{it['type']}({it['length']},{it['decimals']})"
            for it in sap.describe(wide()["table"])
        }
    return rows, {name: described[name] for name in rows.column_names}


def _cpu(system: Simulator, form: str, expected: str, **keywords: str) -> float:
    python = str(PEER / "bin" / "python") if form == "pyrfcx" else sys.executable
    variables = {"LD_LIBRARY_PATH": str(peer_libraries())} if form == "pyrfcx" else {}
    logon = json.dumps(logon_of(system.url, system.port) | keywords)
    times = []
    for _ in range(ROUNDS):
        command = [python, "-P", str(ROOT / "benchmarks" / "caller.py"), form, logon]
        with tempfile.TemporaryDirectory() as folder, process(command, folder, **variables) as child:
            report = child.ask(None)
        if report["digest"] != expected:
            raise SystemExit(f"The call as {form} did not return the stored rows.")
        times.append(float(report["cpu"]))
    return min(times)


def _large_table(quick: bool) -> Iterator[Figure]:
    with Simulator() as system:
        rows, fields = _mixed_rows(system, 10_000 if quick else 100_000)
        system.add_function(
            "Z_TABLE",
            lambda WITH_ROWS, ROWS: {"ROWS": rows if WITH_ROWS else []},
            imports={"WITH_ROWS": "CHAR(1)"},
            tables={"ROWS": fields},
        )
        expected = hashlib.sha256(repr(rows.to_pylist()).encode()).hexdigest()
        theirs = _cpu(system, "pyrfcx", expected)
        for transport in ("native", "sdk"):
            keywords = {"transport": transport} | (
                {"sdk_path": str(peer_libraries())} if transport == "sdk" else {}
            )
            for form, target in (("arrow", 10), ("dicts", 1.5)):
                ours = _cpu(system, form, expected, **keywords)
                yield Figure(
                    f"A table of 50 fields as {form}, {transport}: pyrfcx's CPU over erpl's",
                    theirs / ours,
                    at_least=target if transport == "native" else None,
                    note=f"{theirs:.2f} and {ours:.3f} s",
                )


def _uneven_calls(quick: bool) -> Iterator[Figure]:
    """A call sleeps for its time while it holds a work process."""
    chance, shortest = random.Random(0), 0.005 if quick else 0.02
    calls = [{"SECONDS": shortest * 100 ** chance.random()} for _ in range(500)]
    least = max(sum(call["SECONDS"] for call in calls) / WORK_PROCESSES, 100 * shortest)
    with Simulator(work_processes=WORK_PROCESSES) as system:
        system.add_function("Z_WORK", lambda SECONDS: time.sleep(SECONDS), imports={"SECONDS": "FLTP"})

        def many(weight: Callable[[Any], float] | None) -> list[Any]:
            return list(
                sap.call_many("Z_WORK", calls, partitions=WORK_PROCESSES, weight=weight, progress=False)
            )

        def fixed_shares() -> list[Any]:
            def run(first: int) -> list[Any]:
                return list(sap.call_many("Z_WORK", calls[first::WORK_PROCESSES], progress=False))

            with ThreadPoolExecutor(WORK_PROCESSES) as threads:
                return [result for share in threads.map(run, range(WORK_PROCESSES)) for result in share]

        ways: list[tuple[str, Callable[[], list[Any]], float | None]] = [
            ("with weight", lambda: many(lambda call: call["SECONDS"]), 1.05),
            ("without weight", lambda: many(None), None),
            ("in fixed shares", fixed_shares, None),
        ]
        for label, run, target in ways:
            with system.connect() as sap:
                started = time.monotonic()
                results = run()
                seconds = time.monotonic() - started
            if results != [{}] * len(calls):
                raise SystemExit("A call has failed.")
            name = f"500 uneven calls {label}: time over the least possible (MODELLED)"
            yield Figure(name, seconds / least, at_most=target, note=f"{seconds:.2f} and {least:.2f} s")


def measure(quick: bool) -> Iterator[Figure]:
    yield from _large_table(quick)
    yield from _uneven_calls(quick)
