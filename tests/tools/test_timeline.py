"""The picture of a run."""

from xml.etree import ElementTree

import pyarrow as pa
import pytest

import erpl
from erpl._display.timeline import throughput

FAILED = "#d55e00"


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall("{*}text")]


def test_the_timeline_has_a_lane_for_each_worker_and_a_mark_for_each_failed_call(system, connection):
    system._configure(profile="trial", time_scale=0.3)
    system.inject("drop", after=5, times=2)
    scan = connection.scan_table("MARA", columns="MATNR", partitions=3, package_size=2000)
    pa.table(scan)
    svg = scan.timeline()
    assert {"worker 1", "worker 3", "failed call", "calls in flight"} <= set(texts(svg))
    assert "worker 4" not in texts(svg)
    assert svg.count(FAILED) == 2 + 1  # and one in the legend


def test_a_run_without_calls_still_draws(connection):
    scan = connection.scan_table("MARA", max_rows=0)
    pa.table(scan)
    assert texts(scan.timeline())[0].startswith("MARA: 0 rows")


def test_a_scan_that_has_not_run_says_so(connection):
    with pytest.raises(erpl.ConfigError, match="Read it first"):
        connection.scan_table("MARA").timeline()


def test_throughput_counts_a_row_once_and_a_scout_never():
    calls = [("read", 0, 2, 400), ("group", 1, 2, 400), ("scout", 2, 4, 1)]
    events = [dict(zip(("kind", "start", "end", "rows"), call, strict=True)) for call in calls]
    assert throughput(events) == {1: (100 / 3, 3), 2: (300, 1)}
