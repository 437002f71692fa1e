"""What the tests of extracts share: a table, ways to stop half-way, and extracts in other processes."""

import itertools
import random
import threading
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calls import before_each_call
from jobs import KILLED, start
from waiting import eventually

import erpl
from erpl.testing import assert_same_rows


def add_items(system, rows=1000, name="ZITEMS", **details):
    data = {
        "DOC": [f"D{row // 7:05}" for row in range(rows)],
        "POS": [f"{row % 7:03}" for row in range(rows)],
        "AMOUNT": [f"{row * 37 % 1000 - 500}.25" for row in range(rows)],
    }
    types = {"DOC": "CHAR(10)", "POS": "NUMC(3)", "AMOUNT": "DEC(13,2)"}
    system.add_table(name, data, key=["DOC", "POS"], types=types, **details)
    return system.rows(name)


def rows_of(table_report):
    return pq.read_table(table_report["path"])


def half_finished(system, path, table="ZITEMS", **keywords):
    """SAP's connection breaks after five calls for up to 100 rows. Returns the table's report."""
    system.inject("drop", table=table, after=5)
    with system.connect(retries=0) as sap, pytest.raises(erpl.ExtractError) as failure:
        sap.extract(table, path, package_size=100, **keywords)
    system.clear_faults()
    system.reset_counters()
    return failure.value.report[table]


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def survive_kills(system, path, kills, read, **keywords):
    """Kills and resumes until so many kills have struck. `read(run)` gives the rows of a finished run."""
    stored, chance = add_items(system, 6000), random.Random(kills)
    runs = (f"run{number}" for number in itertools.count())
    run, called = next(runs), threading.Semaphore(0)
    before_each_call(system, "ZITEMS", lambda call: called.release())
    while True:
        while called.acquire(blocking=False):
            pass
        pace = {"partitions": chance.choice([1, 2, 3, 8]), "package_size": chance.choice([50, 100, 300])}
        calls, pause = chance.randrange(1, 60), chance.uniform(0, 0.03)
        process, pipe = start("extract", system.url, "ZITEMS", path, run=run, **pace, **keywords)
        if kills:
            # Once calls have begun, a silence is the time in which the last file is stored and published.
            eventually(lambda: called.acquire(blocking=False) or pipe.poll())  # noqa: B023
            if all(called.acquire(timeout=pause + 0.005) for _ in range(calls)):
                time.sleep(pause / 5)
            process.kill()
        with pipe:
            try:
                outcome = pipe.recv()
            except EOFError:
                outcome = None
        process.join()
        if outcome is None:
            assert process.exitcode == KILLED
            kills -= 1
            continue
        assert not isinstance(outcome, Exception), outcome
        assert outcome["ZITEMS"]["rows"] == stored.num_rows
        assert_same_rows(read(run), stored)
        if not kills:
            return
        run = next(runs)


def latest_of_each(tables, key):
    """The rows of successive runs, of which the last one for each key counts."""
    rows = {row[key]: row for table in tables for row in table.to_pylist()}
    return pa.Table.from_pylist(list(rows.values()), tables[0].schema)
