"""A wrong password is tried once, however the connection is used afterwards."""

import pickle
from contextlib import suppress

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


@pytest.mark.parametrize("use", ["check", "extract"])
def test_a_refusal_that_ends_in_a_report_holds_for_copies_too(system, connect, use, tmp_path):
    sap = connect(passwd="wrong")
    with suppress(erpl.Error):
        sap.check() if use == "check" else sap.extract("T000", tmp_path)
    with pytest.raises(erpl.LogonError):
        pickle.loads(pickle.dumps(sap)).read_table("T000")
    assert system.counters["failed_logons"] == 1


@pytest.fixture
def refused_default(system, transport, tmp_path, monkeypatch):
    """The default connection, refused once. Returns its ini file, whose password SAP no longer takes."""
    file = tmp_path / "sapnwrfc.ini"
    file.write_text(f"DEST=QA\nASHOST=127.0.0.1\nGWSERV={system.port}\nCLIENT=001\nUSER=DEMO\nPASSWD=demo")
    monkeypatch.setenv("RFC_INI", str(file))
    for name, value in {"dest": "QA", **transport}.items():
        monkeypatch.setenv(f"ERPL_{name.upper()}", value)
    system.add_user("DEMO", "another")
    with pytest.raises(erpl.LogonError, match=r"set_default\(None\)"):
        erpl.read_table("T000")
    return file


def test_the_default_connection_is_renewed_once_for_each_request(system, refused_default):
    erpl.set_default(None)
    for _ in range(3):
        with pytest.raises(erpl.LogonError):
            erpl.read_table("T000")
    assert system.counters["failed_logons"] == 2
    system.add_user("DEMO", "demo")
    erpl.set_default(None)
    assert erpl.read_table("T000").equals(system.rows("T000"))


@pytest.mark.parametrize("place", ["file", "variable"])
def test_a_corrected_password_renews_the_default_connection(system, refused_default, place, monkeypatch):
    if place == "file":
        refused_default.write_text(refused_default.read_text().replace("=demo", "=another"))
    else:
        monkeypatch.setenv("ERPL_PASSWD", "another")
    assert erpl.read_table("T000").equals(system.rows("T000"))
    assert system.counters["failed_logons"] == 1


def test_other_options_or_a_default_in_between_bring_no_further_attempt(system, refused_default, monkeypatch):
    for partitions in "234":
        monkeypatch.setenv("ERPL_PARTITIONS", partitions)
        erpl.set_default(system.connect())
        erpl.set_default(None)
        with pytest.raises(erpl.LogonError):
            erpl.read_table("T000")
    assert system.counters["failed_logons"] == 1
