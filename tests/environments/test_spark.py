"""`erpl.spark.read` on a cluster of two executor processes with two slots each."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import pages
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession

import erpl
from erpl.testing import assert_same_rows

pytestmark = pytest.mark.filterwarnings("ignore")
COLUMNS = ["BUKRS", "BELNR", "GJAHR", "AEDAT", "BKTXT", "FRATH"]


def collected(frame):
    """Spark 3 has no `toArrow`."""
    return frame.toArrow() if hasattr(frame, "toArrow") else pa.Table.from_batches(frame._collect_as_arrow())


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.master": "local-cluster[2,2,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture
def process():
    """The URL of an `erpl simulate` process, and a function that returns its counters once it has no client."""
    command = [sys.executable, "-m", "erpl", "simulate", "--json", "--control", "--profile", "wan"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def counters():
            for _ in range(200):
                print("counters", file=server.stdin, flush=True)
                if not (answer := json.loads(server.stdout.readline()))["open_connections"]:
                    return answer
                time.sleep(0.05)
            pytest.fail("A session was left open.")

        yield json.loads(server.stdout.readline())["url"], counters
        server.communicate()


def test_planning_logs_on_once_and_each_task_once_more(spark, process, system):
    url, counters = process
    scan = erpl.connect(url, partitions=3).scan_table("BKPF", columns=COLUMNS, package_size=500)
    frame = erpl.spark.read(spark, scan)
    assert counters()["logons"] == 1
    assert_same_rows(collected(frame), system.rows("BKPF", COLUMNS))
    assert counters()["logons"] == 1 + 3
    assert counters()["peak_connections"] <= 3
    assert frame.filter("BUKRS = '3000'").union(frame).count() == 5_000 + 25_000


def test_a_task_that_fails_halfway_runs_again_without_repeating_a_row(spark, process, system, tmp_path):
    def fail_once(batches):
        for number, batch in enumerate(batches):
            if (number, TaskContext.get().partitionId(), TaskContext.get().attemptNumber()) == (1, 0, 0):
                (tmp_path / "failed").touch()
                raise RuntimeError("The task fails after its first rows.")
            yield batch

    url, counters = process
    scan = erpl.connect(url).scan_table("BKPF", columns=COLUMNS, package_size=500)
    frame = erpl.spark.read(spark, scan, tasks=2)
    assert_same_rows(collected(frame.mapInArrow(fail_once, frame.schema)), system.rows("BKPF", COLUMNS))
    assert (tmp_path / "failed").exists()
    assert counters()["peak_connections"] <= 2


def test_a_task_whose_connection_breaks_runs_again(spark, system):
    scan = system.connect(retries=0).scan_table("BKPF", columns=COLUMNS, package_size=1000)
    frame = erpl.spark.read(spark, scan, tasks=2)
    system.reset_counters()
    system.inject("drop_mid_reply", after=9, times=1)
    assert_same_rows(collected(frame), system.rows("BKPF", COLUMNS))
    assert system.counters["logons"] == 2 + 1


def test_every_type_arrives_exactly(spark, system):
    data = {
        "ID": pa.array([0, 255], pa.uint8()),
        "DAY": [date.min, date.max],
        "HSL": [Decimal("123456789012345678901.23"), Decimal("-0.01")],
        "STAMP": [datetime(2026, 1, 1, 23, 59, 59, 999999, UTC), None],
        "GUID": [b"\0\xff", b"ab"],
        "RATE": [0.1, -1e300],
    }
    types = {"CLOCK": {"type": "TIMS", "description": "Entered at"}}
    system.add_table("ZTYPES", data | {"CLOCK": ["000000", "240000"]}, key="ID", types=types)
    frame = erpl.spark.read(spark, system.connect().scan_table("ZTYPES"), tasks=4)
    assert_same_rows(collected(frame), pa.table(data | {"CLOCK": ["00:00:00", "24:00:00"]}))
    assert frame.schema["CLOCK"].metadata == {"comment": "Entered at"}


@pytest.mark.parametrize(("filter", "rows"), [(None, 25_000), ({"BUKRS": []}, 0)])
def test_the_demo_starts_again_in_each_task(spark, filter, rows):
    scan = erpl.connect("demo://").scan_table("BKPF", columns="BELNR", filter=filter, partitions=2)
    assert erpl.spark.read(spark, scan).count() == rows


@pytest.mark.traces
def test_a_wrong_password_is_tried_once_and_starts_no_task(spark, system):
    scan = system.connect(passwd="wrong").scan_table("BKPF")
    for _ in range(2):
        with pytest.raises(erpl.LogonError):
            erpl.spark.read(spark, scan, tasks=8)
    assert system.counters["failed_logons"] == 1


def test_the_blocks_of_the_docs_run(spark, system, tmp_path, monkeypatch):
    blocks = [block for page in pages.PAGES for block in pages.blocks(page, "spark")]
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--master local[2] --conf spark.ui.enabled=false pyspark-shell")
    pages.run(blocks, system, tmp_path)
    assert pq.read_table(tmp_path / "bkpf").num_rows == 12_500
