"""Extracts to Parquet: memory, what a kill costs, many tables (MODELLED, on "trial"), and client CPU."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import erpl
from benchmarks.figures import MIB, Figure
from benchmarks.harness import NARROW, Cost, Kind, Server, reader, simulator, stored, wide
from erpl.testing import Simulator

PAGE, PARTITIONS = 32_768, 8
# The profile "trial", in seconds.
PER_CALL, PER_ROW = 5e-3, 12e-6


def _to_parquet(kind: Kind, server: Server, *, check: bool, **request: Any) -> Cost:
    with reader(kind, server) as client:
        cost = client.run("parquet", path=str(client.folder / "lake"), **request)
        if check:
            rows = pq.read_table(list((client.folder / "lake").rglob("*.parquet")))
            if not erpl.compare(rows, stored(request["table"], request["columns"], request["max_rows"])):
                raise SystemExit(f"The {kind} reader did not write the stored rows.")
        return cost


def _memory(quick: bool) -> Iterator[Figure]:
    rows = 1_000_000 if quick else 2_800_000
    request: dict[str, Any] = {"table": "D010TAB", "partitions": PARTITIONS, "fetch_size": "32MiB"}
    with simulator() as server:
        few, many = (
            _to_parquet("native", server, check=False, **request, max_rows=count).peak_memory / MIB
            for count in (rows, 10 * rows)
        )
    name = f"D010TAB: peak memory for {10 * rows:,} rows over that for {rows:,}"
    yield Figure(name, many / few, at_most=1.2, note=f"{many:.0f} and {few:.0f} MiB")


def _kills(quick: bool) -> Iterator[Figure]:
    """The rows that SAP has sent and that the state does not name are those that a resumed run reads again."""
    with simulator(profile="trial") as server:
        # Each is just before a checkpoint, where a kill costs most.
        for seconds in (6.5,) if quick else (6.5, 160):
            server.reset()
            with tempfile.TemporaryDirectory() as lake:
                command = [sys.executable, "-m", "erpl", "extract", "D010TAB", lake, "--url", server.url]
                with subprocess.Popen([*command, "--route=data"], stderr=subprocess.DEVNULL) as process:
                    while not server.counters()["rows_delivered"] and process.poll() is None:
                        time.sleep(0.05)
                    time.sleep(seconds)
                    process.kill()
                sent = server.counters()["rows_delivered"]
                with erpl.connect(server.url) as sap:
                    try:
                        kept = sap.extract("D010TAB", lake, deadline=timedelta(0))["D010TAB"]["rows"]
                    except erpl.ExtractError as late:
                        kept = late.report["D010TAB"]["rows"]
            name = f"D010TAB, killed after {seconds:g} s: seconds of reading to repeat"
            note = f"{sent - kept:,} of {sent:,} rows"
            yield Figure(name, seconds * (sent - kept) / sent, at_most=min(60, seconds / 2), note=note)


def _many_tables(quick: bool) -> Iterator[Figure]:
    largest = 2_000_000 if quick else 10_000_000
    sizes = {f"ZT{step:02}": round(100 * (largest / 100) ** (step / 19)) for step in range(20)}
    keys = pa.table({"BELNR": pc.utf8_lpad(pa.array(range(largest)).cast(pa.string()), 10, "0")})
    ideal = sum(math.ceil(rows / PAGE) * PER_CALL + rows * PER_ROW for rows in sizes.values()) / PARTITIONS
    with Simulator(profile="trial") as system, tempfile.TemporaryDirectory() as lake:
        for table, rows in sizes.items():
            system.add_table(table, keys[:rows], key="BELNR")
        command = [sys.executable, "-m", "erpl", "extract", *sizes, lake, "--url", system.url, "--json"]
        with subprocess.Popen(
            [*command, f"--partitions={PARTITIONS}", "--route=data"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            while not system.counters["logons"] and process.poll() is None:
                time.sleep(0.005)
            started = time.perf_counter()
            report = json.loads(process.communicate()[0])
            seconds = time.perf_counter() - started
        for table, rows in sizes.items():
            if not erpl.compare(pq.read_table(report[table]["path"]), keys[:rows]):
                raise SystemExit(f"The extract of {table} does not hold the stored rows.")
        note = f"{seconds:.1f} s; simulator's CPU {system.counters['cpu_seconds']:.1f} s"
    name = f"20 tables of 100 to {largest:,} rows, {PARTITIONS} partitions: time over the ideal"
    yield Figure(name, seconds / ideal, at_most=1.15, note=note)


def _cpu(quick: bool) -> Iterator[Figure]:
    reads = {
        "REPOSRC, one column": {**NARROW, "max_rows": 300_000 if quick else None},
        "ZWIDE_BSEG, 50 columns": {**wide(), "max_rows": 10_000 if quick else None},
    }
    with simulator(compression="sap") as server:
        for name, request in reads.items():
            ours = _to_parquet("native", server, check=True, **request, time_as="time")
            # With several partitions, a limit keeps any rows.
            settings = (
                _to_parquet("peer", server, check=n == 1, **request, partitions=n) for n in (1, PARTITIONS)
            )
            peer = min(settings, key=lambda cost: cost.cpu)
            note = f"{ours.ns_per_row:,.0f} ns a row; ERPL {peer.ns_per_row:,.0f}"
            yield Figure(
                f"{name}, to Parquet: times less CPU than ERPL", peer.cpu / ours.cpu, at_least=10, note=note
            )


def measure(quick: bool) -> Iterator[Figure]:
    for part in (_memory, _kills, _many_tables, _cpu):
        yield from part(quick)
