"""A client column that SAP does not filter by is part of the key."""

import pytest

import erpl
from erpl.testing import assert_same_rows

ROWS = [{"MANDT": client, "ID": f"{number:03}"} for client in ("001", "002") for number in range(100)][:150]


def add(system, **keywords):
    system.add_table("ZX", ROWS, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, **keywords)


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
@pytest.mark.parametrize("cross_client", [True, False])
def test_all_rows_that_sap_shows_are_read(system, generation, connection, kind, denied, cross_client):
    add(system, kind=kind, cross_client=cross_client)
    system.deny(tables=denied)
    rows = connection.read_table("ZX", package_size=40).sort_by([("MANDT", "ascending"), ("ID", "ascending")])
    assert rows.to_pylist() == (ROWS if cross_client else ROWS[:100])


@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
@pytest.mark.parametrize("kind", ["table", "view"])
def test_the_client_of_such_a_table_can_be_filtered_on(system, generation, connection, denied, kind):
    add(system, cross_client=True, kind=kind)
    system.deny(tables=denied)
    if denied and generation == "classic":
        with pytest.raises(erpl.AuthorizationError, match="TABLE DD02L"):
            connection.read_table("ZX", columns=["ID"], filter={"MANDT": "001"})
        return
    for client, rows in (("001", ROWS[:100]), ("002", ROWS[100:])):
        assert connection.read_table("ZX", filter={"MANDT": client}).sort_by("ID").to_pylist() == rows


def test_the_logon_client_of_an_ordinary_table_can_be_named_without_dd02l(system, generation, connection):
    add(system)
    system.deny(tables="DD02L")
    assert connection.read_table("ZX", filter={"MANDT": "001"}).sort_by("ID").to_pylist() == ROWS[:100]


@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
def test_column_groups_are_never_joined_across_clients(system, connection, denied):
    system._configure(generation="classic")
    wide = [{**row, "A": row["MANDT"] * 80, "B": row["ID"] * 80, "C": "c" * 240} for row in ROWS]
    system.add_table("ZX", wide, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, cross_client=True)
    system.deny(tables=denied)
    assert_same_rows(connection.read_table("ZX", package_size=40), system.rows("ZX"))


@pytest.mark.parametrize("modern", ["early", "late"])
def test_a_database_error_is_not_taken_for_the_answer_about_clients(system, connection, modern):
    system._configure(generation=modern)
    add(system, cross_client=True)
    system.deny(tables="DD02L")
    system.inject("db_error", table="ZX", times=1)
    assert connection.read_table("ZX", package_size=40).to_pylist() == ROWS


def asked_about(system, connection, names):
    for name in ("ZV", "ZW"):
        system.add_table(name, ROWS, key=["MANDT", "ID"], types={"MANDT": "CLNT"})
    for name in names:
        connection.scan_table(name).explain()
    return [call["table"] for call in system.calls if call["table"] and not call["no_data"]]


def test_it_costs_one_call_for_each_table_and_connection(system, connection):
    assert asked_about(system, connection, ["SFLIGHT", "ZV", "ZW", "ZV", "SFLIGHT"]) == ["DD02L"] * 3


def test_a_user_who_may_not_read_dd02l_is_refused_it_once(system, connection):
    system.deny(tables="DD02L")
    assert asked_about(system, connection, ["ZV", "ZW", "ZV"]) == ["DD02L", "ZV", "ZW"]
    assert system.counters["rows_examined"] == 0


@pytest.mark.traces
def test_a_user_who_may_not_call_the_function_leaves_one_dump(system, generation, connection):
    add(system, kind="view")
    system.deny(functions="RFC_READ_TABLE")
    with pytest.raises(erpl.AuthorizationError, match="RFC_NAME RFC_READ_TABLE"):
        connection.read_table("ZX")
    assert system.counters["dumps"] == 1
