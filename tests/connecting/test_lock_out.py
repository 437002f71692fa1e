"""A wrong password is tried once, however the connection is used afterwards."""

import pickle

import pyarrow as pa
import pytest

import erpl


@pytest.mark.parametrize("use", ["read_table", "describe", "search_tables"])
def test_copies_of_a_refused_connection_make_no_attempt(system, connect, use):
    sap = connect(passwd="wrong", lcheck=0)
    for _ in range(3):
        with pytest.raises(erpl.LogonError):
            getattr(sap, use)("T000")
        sap = pickle.loads(pickle.dumps(sap))
    assert system.counters["failed_logons"] == 1


def test_a_read_goes_on_with_its_open_session_when_the_password_changes(system, connection):
    scan = connection.scan_table("MARA", columns="MATNR", partitions=8, package_size=2000)
    scan.explain()
    system._configure(profile="trial")
    system.add_user("DEMO", "another")
    assert pa.table(scan).num_rows == 50_000
    assert (system.counters["logons"], system.counters["failed_logons"]) == (1, 1)
