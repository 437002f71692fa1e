"""`route="auto"` on a connection. The search itself is tested in virtual time, in tests/planner."""

import datetime
import re
import time

import pyarrow as pa
import pytest

import erpl
from erpl._arguments import read as read_arguments

ROWS, PAGE = 700, 10


@pytest.fixture
def no_read_is_short(monkeypatch):
    monkeypatch.setattr(read_arguments, "SHORT_READ", datetime.timedelta(0))


def add(system, values, sap_type="CHAR(20)"):
    keys = [f"{number:06}" for number in range(len(values))]
    system.add_table("ZT", {"ID": keys, "V": values}, key="ID", types={"V": sap_type})
    return {"ID": keys, "V": values}


def routes(system):
    return [call["et_data"] for call in system.calls if call["table"] == "ZT" and call["count"] >= PAGE]


def scanned(connection, stored, page=PAGE, **keywords):
    scan = connection.scan_table("ZT", package_size=page, **keywords)
    assert pa.Table.from_batches(scan.batches()).to_pydict() == stored
    return scan


def test_a_short_read_stays_on_data_and_says_so(system, connection, monkeypatch):
    monkeypatch.setattr(read_arguments, "SHORT_READ", datetime.timedelta(hours=1))
    scan = scanned(connection, add(system, ["x"] * ROWS))
    assert set(routes(system)) == {False}
    assert (scan.stats["route"], scan.stats["route_reason"]) == ("data", "the routes have not been compared")
    assert "a long read also times ET_DATA" in scan.explain()


@pytest.mark.parametrize(("route", "name"), [("data", "DATA"), ("et_data", "ET_DATA")])
def test_a_long_read_keeps_the_faster_route_and_says_why(system, connection, no_read_is_short, route, name):
    """The slower route is so much slower that no load on this machine can hide it."""
    stored = add(system, ["x"] * 1500)
    system._before_read(
        lambda call: call["count"] == PAGE and call["et_data"] != (route == "et_data") and time.sleep(0.03)
    )
    scan = scanned(connection, stored)
    assert (scan.stats["route"], routes(system)[-1]) == (route, route == "et_data")
    times = r"a row took [\d.]+ µs through DATA and [\d.]+ µs through ET_DATA"
    assert re.search(f"last run: {name}, because {times}", scan.explain())


@pytest.mark.traces
@pytest.mark.parametrize("fault", ["dump", "out_of_memory", "message", "db_error", "drop_mid_reply"])
def test_a_trial_that_fails_is_repeated_through_data(system, connect, no_read_is_short, fault):
    stored = add(system, ["x"] * ROWS)
    scanned(connect(), stored)
    system.inject(fault, table="ZT", above_rows=1, after=routes(system).index(True), times=1)
    system.reset_counters()
    scan = scanned(connect(retries=0), stored)
    assert [call["outcome"] != "ok" for call in system.calls if call["et_data"]] == [True]
    assert (scan.stats["route"], scan.stats["route_reason"]) == ("data", "a call through ET_DATA failed")


def test_values_that_hold_every_usual_delimiter_come_whole(system, connection, no_read_is_short):
    scanned(connection, add(system, [f"`^~|¦¬{chr(0x2400 + number)}" for number in range(ROWS)]))
    assert True in routes(system)


def test_a_trial_of_a_megabyte_is_not_too_large(system, connection, no_read_is_short):
    scan = scanned(connection, add(system, ["x" * 500] * 80_000, "CHAR(500)"), page=2000)
    assert True in routes(system)
    assert scan.stats["route_reason"] != "a call through ET_DATA failed"


def test_lines_that_escapes_make_too_long_are_given_up(system, connection, no_read_is_short):
    scan = scanned(connection, add(system, ["<" * 500] * 10_000, "CHAR(500)"), page=250)
    assert routes(system).count(True) == 1
    assert scan.stats["route_reason"] == "a call through ET_DATA failed"


def test_an_invalid_value_in_a_trial_is_reported_as_data_shows_it(system, connection, no_read_is_short):
    add(system, ["20260101"] * 335 + ["20260231"] * 65, "DATS")
    with pytest.raises(erpl.DataError, match="ID = '000335'") as raised:
        connection.read_table("ZT", package_size=PAGE)
    assert (raised.value.raw, routes(system)[-2:]) == ("20260231", [True, False])


@pytest.mark.parametrize("route", ["auto", "data"])
def test_a_cut_number_moves_the_read_to_et_data_for_good(system, connection, no_read_is_short, route):
    stored = add(system, [1] * 55 + [-(2**31)] + [1] * 644, "INT4")
    scan = scanned(connection, stored, route=route)
    assert routes(system) == sorted(routes(system))
    assert (scan.stats["route"], scan.stats["route_reason"]) == ("et_data", "DATA cut a number")
    assert "last run: ET_DATA, because DATA cut a number" in scan.explain()
