"""The settings of a simulator take effect, as keywords and as flags of `erpl simulate`."""

import json
import socket
import subprocess
import sys

import pyarrow as pa
import pytest

import erpl
from erpl.testing import Simulator


def test_the_seed_chooses_the_demo_rows():
    with Simulator(seed=1) as first, Simulator(seed=1) as same, Simulator(seed=2) as other:
        assert first.rows("SFLIGHT") == same.rows("SFLIGHT") != other.rows("SFLIGHT")


def test_a_call_above_the_memory_limit_dumps():
    with Simulator(memory_limit=100_000) as system, system.connect(retries=0) as sap:
        assert sap.read_table("MARA", max_rows=10) == system.rows("MARA", max_rows=10)
        with pytest.raises(erpl.ServerError, match="TSV_TNEW_PAGE_ALLOC_FAILED"):
            sap.read_table("MARA", max_rows=5000)


def test_the_flags_make_the_system_that_the_keywords_do():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = ["--port", str(port), "--generation", "early", "--seed", "7", "--compression", "sap"]
    flags += ["--profile", "wan", "--time-scale", "0.5", "--work-processes", "1", "--json", "--control"]
    command = [sys.executable, "-m", "erpl", "simulate", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        logon = json.loads(process.stdout.readline())
        with erpl.connect(**logon["logon"], transport="native") as sap:
            scan = sap.scan_table("MARA", columns="ERSDA", max_rows=4000, package_size=1000, paging="offsets")
            plan, rows = scan.explain(), pa.table(scan)
        process.communicate()
    assert (logon["port"], "early" in plan) == (port, True)
    # The simulator sleeps for at least half of the profile's 40 ms in each of four calls.
    assert scan.stats["seconds"] >= 4 * 0.5 * 0.040
    sizes = {}
    for compression in ("fast", "sap"):
        with (
            Simulator(generation="early", seed=7, compression=compression) as system,
            system.connect() as sap,
        ):
            twin = sap.scan_table("MARA", columns="ERSDA", max_rows=4000, package_size=1000, paging="offsets")
            assert pa.table(twin) == rows == system.rows("MARA", "ERSDA", max_rows=4000)
            sizes[compression] = twin.stats["bytes"]
    assert scan.stats["bytes"] == sizes["sap"] != sizes["fast"]
