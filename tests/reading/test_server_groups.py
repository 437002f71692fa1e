"""`server_group` spreads a read over application servers, within our quota on each."""

import pytest

import erpl
from erpl.testing import assert_same_rows

GROUP = "parallel_generators"
READ = {"columns": ["MATNR"], "package_size": 1000, "partitions": 12}


@pytest.fixture(autouse=True)
def _calls_take_time(system):
    system._configure(profile="trial", time_scale=2)


def read(system, connection):
    assert_same_rows(connection.read_table("MARA", **READ), system.rows("MARA", READ["columns"]))
    return [server["counters"] for server in system._servers]


def test_each_server_gets_at_most_half_of_its_processes_and_two_stay_free(system, connect):
    for processes in (6, 3, 2):
        system._add_server(work_processes=processes)
    system._add_server(groups=["others"])
    counters = read(system, connect(server_group=GROUP))
    quotas = [4, 3, 1, 0, 0]
    assert all(
        min(quota, 1) <= server["peak_calls_in_flight"] <= quota
        for server, quota in zip(counters, quotas, strict=True)
    )


def test_without_room_anywhere_one_call_goes_at_a_time(system, connect):
    for _ in range(2):
        system._add_server(work_processes=2, speed=10, groups=["small"])
    read(system, connect(server_group="small"))
    assert system.counters["peak_calls_in_flight"] == 1


@pytest.mark.traces
@pytest.mark.parametrize("denied", [(), "TH_WPINFO"])
def test_a_slow_server_gets_less(system, connect, denied):
    system._add_server(speed=0.1)
    system.deny(functions=denied)
    fast, slow = read(system, connect(server_group=GROUP))
    assert 0 < slow["rows_delivered"] < fast["rows_delivered"] / 2
    assert sum(call["function"] == "TH_WPINFO" for call in system.calls) == (1 if denied else 2)


def test_a_server_that_dies_gets_none(system, connect):
    name = system._add_server()
    connection = connect(server_group=GROUP)
    batches = connection.scan_table("MARA", **READ).batches()
    rows = sum(next(batches).num_rows for _ in range(10))
    system._stop_server(name)
    assert rows + sum(batch.num_rows for batch in batches) == 50_000
    assert system._servers[1]["counters"]["rows_delivered"] > 0
    read(system, connection)


def test_an_unknown_group_is_named_with_the_nearest(connect):
    with pytest.raises(erpl.ConfigError, match=f"Did you mean {GROUP}"):
        connect(server_group="parallel_generator").read_table("MARA")


@pytest.mark.parametrize(("group", "ok"), [(GROUP, True), ("nobody", False)])
def test_check_looks_for_the_group(connect, group, ok):
    assert connect(server_group=group).check().ok is ok
