"""Incremental extracts: the memory of a long filter, and of merging many runs."""

import tempfile
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import erpl
from benchmarks.figures import MIB, Figure
from benchmarks.harness import Cost, in_process, reader, simulator, stored
from erpl.testing import Simulator

RUNS = 30


def _long_filter(quick: bool) -> Figure:
    keys = stored("REPOSRC", ["PROGNAME", "R3STATE"], 20_000 if quick else 200_000)
    request = {"table": "REPOSRC", "columns": ["PROGNAME", "R3STATE", "UDAT"], "keys": keys.to_pydict()}
    with simulator() as server:
        with reader("native", server) as client:
            read = client.run("table", **request)
        with reader("native", server) as client:
            extract = client.run("parquet", path=str(client.folder / "lake"), watermark="UDAT", **request)
    if not read.rows == extract.rows == keys.num_rows:
        raise SystemExit("The read or the extract did not bring the rows of the keys.")
    name = f"A filter of {keys.num_rows:,} keys: peak memory of an extract over that of a read"
    note = f"{extract.peak_memory / MIB:.0f} and {read.peak_memory / MIB:.0f} MiB"
    return Figure(name, extract.peak_memory / read.peak_memory, at_most=1.5, note=note)


def _merge(rows: int) -> Cost:
    """A full run, and then runs that each change a hundredth of the rows, anywhere in the table."""
    chance, nights = np.random.default_rng(0), np.zeros(rows, np.int32)
    with Simulator() as system, tempfile.TemporaryDirectory() as lake:
        for night in range(RUNS):
            numbers = np.sort(chance.choice(rows, rows // 100, replace=False)) if night else np.arange(rows)
            nights[numbers] = night
            # An incremental run sees only the changed rows, so the others need not be there.
            changed = {
                "BELNR": pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 10, "0"),
                "NIGHT": nights[numbers],
                "AEDAT": pa.repeat(date(2024, 1, 1) + timedelta(3 * night), len(numbers)),
            }
            system.add_table("ZDOCS", pa.table(changed), key="BELNR")
            with system.connect() as sap:
                sap.extract("ZDOCS", lake, watermark="AEDAT", partitions=2, progress=False)
        with reader("native", in_process(system)) as client:
            cost = client.run("current", path=lake, table="ZDOCS")
        found = np.full(rows, -1, np.int32)
        for batch in erpl.read_extract(lake, "ZDOCS"):
            found[batch["BELNR"].cast(pa.int64()).to_numpy()] = batch["NIGHT"].to_numpy()
    if cost.rows != rows or (found != nights).any():
        raise SystemExit("read_extract did not return the last version of each row.")
    return cost


def measure(quick: bool) -> Iterator[Figure]:
    yield _long_filter(quick)
    rows = 280_000 if quick else 2_800_000
    few, many = _merge(rows), _merge(10 * rows)
    name = f"read_extract of {RUNS} runs: peak memory for {10 * rows:,} rows over that for {rows:,}"
    note = f"{many.peak_memory / MIB:.0f} and {few.peak_memory / MIB:.0f} MiB; {many.seconds:.1f} s"
    yield Figure(name, many.peak_memory / few.peak_memory, at_most=1.5, note=note)
