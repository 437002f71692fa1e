"""The ways to start a read, and what bad input is told."""

import pickle
import socket
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

import erpl


def test_the_functions_use_the_default_connection_or_else_the_environments(system, monkeypatch):
    with pytest.raises(erpl.ConfigError, match="demo://"):
        erpl.read_table("T000")
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_PARTITIONS", "3")
    assert erpl.read_table("T000").equals(system.rows("T000"))
    assert "at most 3 calls" in erpl.scan_table("T000").explain()
    assert system.counters["logons"] == 1
    with erpl.connect("demo://", partitions=5) as demo:
        erpl.set_default(demo)
        assert "at most 5 calls" in erpl.scan_table("T000").explain()
        assert "at most 2 calls" in erpl.scan_table("T000", partitions=2).explain()


def test_each_way_to_read_is_also_a_function(system, monkeypatch):
    logon = {
        "ASHOST": "127.0.0.1",
        "GWSERV": str(system.port),
        "CLIENT": "001",
        "USER": "DEMO",
        "PASSWD": "demo",
    }
    for name, value in (logon | {"TRANSPORT": "native"}).items():
        monkeypatch.setenv(f"ERPL_{name}", value)
    stored, keywords = system.rows("TCURX", "CURRKEY"), {"columns": ["currkey"]}
    assert erpl.read_pandas("TCURX", **keywords).to_dict("records") == stored.to_pylist()
    assert erpl.read_polars("TCURX", **keywords).to_dicts() == stored.to_pylist()
    assert erpl.scan_polars("TCURX", **keywords).collect().to_dicts() == stored.to_pylist()
    scan = erpl.scan_table("TCURX", **keywords)
    assert isinstance(scan, erpl.Scan)
    assert pa.schema(scan) == stored.schema


def test_the_gateway_overrides_the_address_and_the_language_reaches_sap(system, connect, transport):
    address = {} if "wshost" in transport else {"ashost": "localhost", "sysnr": "42", "gwhost": "127.0.0.1"}
    sap = connect(**address, lang="de")
    assert sap.read_table("T000") == system.rows("T000")
    sap.search_tables(text="flight")
    assert any("'D'" in str(call["where"]) for call in system.calls if call["table"] == "DD02T")


def test_frames_keep_the_arrow_types(system, connection):
    stored = system.rows("SFLIGHT")
    frame = connection.read_pandas("SFLIGHT")
    assert frame["PRICE"].dtype == pd.ArrowDtype(pa.decimal128(15, 2))
    assert frame.to_dict("records") == connection.read_polars("SFLIGHT").to_dicts() == stored.to_pylist()


def test_a_closed_connection_says_so(connect):
    with connect() as connection:
        scan = connection.scan_table("T000")
        assert pa.table(scan).num_rows == 3
    for read in (lambda: connection.read_table("T000"), lambda: list(scan.batches())):
        with pytest.raises(erpl.Error, match="closed") as caught:
            read()
        assert type(caught.value) is erpl.Error


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"table": "NO_SUCH"}, erpl.TableNotFoundError, "NO_SUCH is not a table"),
        ({"table": ""}, erpl.TableNotFoundError, "1 to 30"),
        ({"table": "SFLIGHT" + " " * 23 + "X"}, erpl.TableNotFoundError, "1 to 30"),
        ({"table": None}, erpl.ConfigError, "named by a text"),
        ({"columns": ["CARID"]}, erpl.ColumnNotFoundError, "Did you mean CARRID"),
        ({"columns": []}, erpl.ConfigError, "at least one"),
        ({"columns": ["PRICE", "price"]}, erpl.ConfigError, "PRICE twice"),
        ({"columns": [1]}, erpl.ConfigError, "column names"),
        ({"filter": {"CARRID": (">=", "LH")}}, erpl.FilterError, "only for equality"),
        ({"filter": {"CARRID": {">=": "LH"}}}, erpl.FilterError, "only for equality"),
        ({"filter": "CARRID = 'LH"}, erpl.FilterError, "quote is not closed"),
        ({"filter": "CARRID = 'LH' ) OR ( CARRID <> ''"}, erpl.FilterError, "expected AND, OR or the end"),
        ({"filter": "CARRID = LH"}, erpl.FilterError, "single quotes"),
        ({"partitions": 0}, erpl.ConfigError, "partitions"),
        ({"partitions": True}, erpl.ConfigError, "partitions"),
        ({"partitions": 2.5}, erpl.ConfigError, "partitions"),
        ({"max_rows": -1}, erpl.ConfigError, "max_rows"),
        ({"package_size": 0}, erpl.ConfigError, "package_size"),
        ({"fetch_size": "lots"}, erpl.ConfigError, "fetch_size"),
        ({"paging": "key"}, erpl.ConfigError, "'keys'"),
        ({"where": "X"}, erpl.ConfigError, "Use filter="),
        ({"filters": []}, erpl.ConfigError, "Use filter="),
        ({"limit": 1}, erpl.ConfigError, "Use max_rows="),
        ({"n_rows": 1}, erpl.ConfigError, "Use max_rows="),
        ({"threads": 1}, erpl.ConfigError, "Use partitions="),
        ({"partition_num": 1}, erpl.ConfigError, "Use partitions="),
        ({"colums": []}, erpl.ConfigError, "Use columns="),
    ],
)
def test_bad_input_is_named_before_any_row_is_read(system, connection, keywords, error, words):
    with pytest.raises(error, match=words):
        connection.read_table(**{"table": "SFLIGHT", **keywords})
    assert not [call for call in system.calls if call["table"] == "SFLIGHT" and not call["no_data"]]


def test_a_wrong_password_and_a_closed_port_are_told_apart(connect, transport):
    with pytest.raises(erpl.LogonError, match="Check user, password and client"):
        connect(passwd="wrong").read_table("T000", partitions=8)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(erpl.CommunicationError, match="Check the host"):
            connect(**{"wsport" if "wsport" in transport else "gwserv": unused.getsockname()[1]}).read_table(
                "T000"
            )


@pytest.mark.parametrize("name", [name for name in erpl.__all__ if name.endswith("Error")])
def test_errors_pickle_with_their_details(name):
    error = getattr(erpl, name)("it failed", sap_key="KEY", sap_message="text", table="T", key={"K": "1"})
    copy = pickle.loads(pickle.dumps(error))
    assert isinstance(copy, erpl.Error)
    assert (type(copy), str(copy), vars(copy)) == (type(error), "it failed", vars(error))


def test_the_demo_runs_and_says_what_is_modelled():
    command = [sys.executable, "-m", "erpl", "demo", "--max-rows", "20000"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for part in ("20,000 rows and 34 columns", "modelled", "partitions=8"):
        assert part in output
