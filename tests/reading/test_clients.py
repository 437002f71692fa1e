"""A client column that SAP does not filter by is part of the key."""

import pytest

import erpl
from erpl.testing import assert_same_rows

ROWS = [{"MANDT": client, "ID": f"{number:03}"} for client in ("001", "002") for number in range(100)][:150]


def add(system, **keywords):
    system.add_table("T000_X", ROWS, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, **keywords)


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
@pytest.mark.parametrize("cross_client", [True, False])
def test_all_rows_that_sap_shows_are_read(system, generation, connection, kind, denied, cross_client):
    add(system, kind=kind, cross_client=cross_client)
    system.deny(tables=denied)
    rows = connection.read_table("T000_X", package_size=40).sort_by(
        [("MANDT", "ascending"), ("ID", "ascending")]
    )
    assert rows.to_pylist() == (ROWS if cross_client else ROWS[:100])


@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
def test_the_client_of_such_a_table_can_be_filtered_on(system, connection, denied):
    add(system, cross_client=True)
    system.deny(tables=denied)
    assert connection.read_table("T000_X", filter={"MANDT": "001"}).to_pylist() == ROWS[:100]
    assert connection.read_table("T000_X", filter={"MANDT": "002"}).to_pylist() == ROWS[100:]


def test_column_groups_are_never_joined_across_clients(system, connection):
    system._configure(generation="classic")
    wide = [{**row, "A": row["MANDT"] * 80, "B": row["ID"] * 80, "C": "c" * 240} for row in ROWS]
    system.add_table("T000_X", wide, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, cross_client=True)
    assert_same_rows(connection.read_table("T000_X"), system.rows("T000_X"))
    system.deny(tables="DD02L")
    with system.connect() as uninformed, pytest.raises(erpl.DataError, match="several rows"):
        uninformed.read_table("T000_X")


def asked_about(system, connection, names):
    for name in ("ZV", "ZW"):
        system.add_table(name, ROWS, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, kind="view")
    for name in names:
        connection.scan_table(name).explain()
    return [call["table"] for call in system.calls if call["table"] and not call["no_data"]]


def test_it_costs_one_call_for_each_view_and_none_for_an_ordinary_table(system, connection):
    assert asked_about(system, connection, ["T000", "SFLIGHT", "ZV", "ZW", "ZV"]) == ["DD02L"] * 2


def test_a_user_who_may_not_read_dd02l_is_refused_it_once(system, connection):
    system.deny(tables="DD02L")
    assert asked_about(system, connection, ["ZV", "ZW", "ZV"]) == ["DD02L", "ZV", "ZW"]
    assert system.counters["rows_examined"] == 0


@pytest.mark.traces
def test_a_user_who_may_not_call_the_function_leaves_one_dump(system, generation, connection):
    add(system, kind="view")
    system.deny(functions="RFC_READ_TABLE")
    with pytest.raises(erpl.AuthorizationError, match="RFC_NAME RFC_READ_TABLE"):
        connection.read_table("T000_X")
    assert system.counters["dumps"] == 1
