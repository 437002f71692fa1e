"""The soak run works, and its judges can fail."""

import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from outside import sdk_directory

import erpl
from soak import gauges
from soak.reads import Read
from soak.server import described


@pytest.mark.heavy
def test_a_short_soak_passes():
    sdk_directory()
    command = [sys.executable, "-m", "soak", "--minutes", "0.2", "--cores", "2"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Every result was exact" in done.stdout


@pytest.mark.heavy
@pytest.mark.traces
@pytest.mark.parametrize("fault", ["dump", "message", "drop"])
def test_a_session_that_a_fault_ended_leaves_no_memory_in_the_sdk(system, fault):
    def allocated_after(faults):
        for _ in range(faults):
            system.inject(fault, times=1)
            with pytest.raises(erpl.Error):
                sap.read_table("T000")
        return gauges.sample()["allocated MiB"]

    # Each handle that is not closed holds 37 KB.
    with system.connect(transport="sdk", sdk_path=sdk_directory(), retries=0) as sap:
        before = allocated_after(10)
        assert allocated_after(60) - before < 1


@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("with_key", [True, False])
def test_a_lost_a_repeated_and_a_changed_row_are_caught(system, with_key, in_order):
    stored = described(system, "SFLIGHT")
    reads = (Read(random.Random(seed), "late", {"SFLIGHT": stored}, with_key=with_key) for seed in range(999))
    read = next(
        read
        for read in reads
        if read.keywords["filter"] is read.keywords["max_rows"] is None
        and read.keywords["columns"][0] == "PRICE"
    )
    right = stored.select(read.keywords["columns"])
    read.judge(right, in_order=in_order)
    changed = right.set_column(0, right.field(0), right["PRICE"].take([1, *range(1, len(right))]))
    for wrong in (right[1:], pa.concat_tables([right[1:2], right[1:]]), changed):
        with pytest.raises(AssertionError):
            read.judge(wrong, in_order=in_order)


def test_memory_may_grow_only_while_it_warms_up():
    def samples(level):
        return [{"resident MiB": 10 * level(n), "allocated MiB": level(n)} for n in range(100)]

    assert gauges.grown(samples(lambda n: min(n, 25) + 0.1 * (n % 3))) == []
    assert len(gauges.grown(samples(lambda n: 25 + 0.1 * n))) == 2
