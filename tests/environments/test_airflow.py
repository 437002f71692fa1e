"""`erpl.airflow.connect` and the example DAG, run by Airflow itself."""

import importlib
import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import deltalake
import pages
import pyarrow as pa
import pytest

import erpl
from erpl.testing import assert_same_rows

# Airflow needs the alarm signal for its own time-outs.
pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.timeout(method="thread")]
EXAMPLE = Path(__file__).parents[2] / "examples" / "airflow_dag.py"
IS_AIRFLOW_2 = version("apache-airflow").startswith("2.")
DATE_OF_A_RUN = "execution_date" if IS_AIRFLOW_2 else "logical_date"
PASSWORD = "s3cr@t/#?&%+x"


def read_copy(folder):
    return pa.table(deltalake.DeltaTable(folder).scan())


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    (home / "dags").mkdir()
    (home / "dags" / EXAMPLE.name).write_text(EXAMPLE.read_text())
    os.environ.update(AIRFLOW_HOME=str(home), AIRFLOW__CORE__LOAD_EXAMPLES="False")
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True, capture_output=True)
    sys.path.insert(0, str(home / "dags"))
    return home


@pytest.fixture(autouse=True)
def _variables(system, monkeypatch, tmp_path):
    system.add_user("READER", PASSWORD)
    place = f"127.0.0.1:{system.port}/?sysnr=00&client=001&retries=0&transport=native"
    monkeypatch.setenv("AIRFLOW_CONN_SAP_PRD", f"sap://READER:{quote(PASSWORD, safe='')}@{place}")
    monkeypatch.setenv("AIRFLOW_VAR_SAP_LAKE", str(tmp_path))


@pytest.fixture
def example(home, capfd, caplog):
    """The example's module. Afterwards no output and no log may hold the password."""
    module = importlib.reload(importlib.import_module(EXAMPLE.stem))
    module.nightly.get_task("sync").retry_delay = timedelta(0)
    yield module
    files = (log.read_text() for log in home.glob("logs/**/*.log"))
    said = "".join(
        [*capfd.readouterr(), *(record.getMessage() for record in caplog.get_records("call")), *files]
    )
    assert "sap_nightly" in said
    assert "s3cr" not in said


def test_a_task_that_fails_in_mid_table_resumes_and_its_report_passes_through_xcom(
    example, system, tmp_path, monkeypatch
):
    reports, sync = [], erpl.Connection.sync

    def sync_and_note(*arguments, **keywords):
        reports.append(sync(*arguments, **keywords, package_size=2000))
        return reports[-1]

    monkeypatch.setattr(erpl.Connection, "sync", sync_and_note)
    system.inject("drop", table="ACDOCA", after=10, times=1)
    run = example.nightly.test()
    tasks = {task.task_id: task for task in run.get_task_instances()}
    assert (run.state, tasks["sync"].try_number) == ("success", 2)
    assert tasks["sync"].xcom_pull("sync") == reports[0]
    source = {name: example.TABLES["ACDOCA"][name] for name in ("columns", "filter")}
    assert system.counters["rows_delivered"] < sum(table["rows"] for table in reports[0].values()) + 15_000
    assert_same_rows(read_copy(tmp_path / "ACDOCA"), system.connect().read_table("ACDOCA", **source))


def test_a_night_whose_load_failed_is_loaded_with_the_next(example, system, tmp_path, monkeypatch):
    def night(day):
        run = example.nightly.test(**{DATE_OF_A_RUN: datetime(2026, 1, day, tzinfo=UTC)})
        return run.state, run.get_task_instance("load").xcom_pull("load")

    example.nightly.get_task("load").retries = 0
    with monkeypatch.context() as broken:
        broken.setattr(deltalake.DeltaTable, "scan", None)
        assert night(5) == ("failed", None)
    system.pass_day()
    system.reset_counters()
    state, loaded = night(6)
    assert state == "success"
    assert system.counters["rows_delivered"] < loaded["ACDOCA"] + (loaded["VBAK"] + loaded["VBAP"]) // 4
    for table in ("VBAK", "VBAP"):
        assert loaded[table] == system.rows(table).num_rows
        assert_same_rows(read_copy(tmp_path / table), system.rows(table))


def test_a_time_out_ends_the_read(example, system):
    task = example.nightly.get_task("sync")
    task.execution_timeout, task.retries = timedelta(seconds=5), 0
    system.inject("stall", table="ACDOCA", after=1)
    if IS_AIRFLOW_2:
        with pytest.raises(BaseException, match="Timeout, PID"):
            example.nightly.test()
    else:
        assert example.nightly.test().state == "failed"
    while system.counters["open_connections"]:
        time.sleep(0.05)
    assert system.counters["read_calls"] > 1


@pytest.mark.traces
def test_a_refused_password_is_neither_retried_nor_logged(example, system):
    system.add_user("READER", "another")
    assert example.nightly.test().state == "failed"
    assert system.counters["failed_logons"] == 1


def test_keywords_beat_a_generic_connection_in_json(system, monkeypatch):
    stored = {
        "conn_type": "generic",
        "host": "127.0.0.1",
        "port": system.port,
        "login": "READER",
        "password": "old",
    }
    monkeypatch.setenv("AIRFLOW_CONN_OTHER", json.dumps(stored | {"extra": {"sysnr": "00", "client": "001"}}))
    with erpl.airflow.connect("other", password=PASSWORD, transport="native") as sap:
        assert sap.read_table("SFLIGHT").num_rows == 94


def test_airflow_learns_of_the_secrets_that_it_would_not_mask(monkeypatch):
    monkeypatch.setenv(
        "AIRFLOW_CONN_OTHER", "sap://A:b@127.0.0.1/?sysnr=00&client=001&saprouter=/H/127.0.0.1/W/r0uter"
    )
    erpl.airflow.connect("other", password="k3yword").close()
    masker = sys.modules[erpl.airflow._airflow_functions()[1].__module__]._secrets_masker()
    assert masker.redact("k3yword and /H/127.0.0.1/W/r0uter") == "*** and ***"


def test_the_type_demo_names_the_simulator(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_OTHER", "demo://")
    with erpl.airflow.connect("other") as sap:
        assert sap.read_table("SFLIGHT").num_rows == 94


def test_a_connection_without_a_host_borrows_none_from_the_environment(system, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("AIRFLOW_CONN_OTHER", json.dumps({"conn_type": "sap", "login": "A", "password": "b"}))
    with pytest.raises(erpl.ConfigError, match="Airflow connection 'other'"):
        erpl.airflow.connect("other")


def test_a_missing_connection_is_named():
    with pytest.raises(erpl.ConfigError, match="AIRFLOW_CONN_NOWHERE"):
        erpl.airflow.connect("nowhere")


def test_the_blocks_of_the_docs_run(system, tmp_path):
    blocks = [block for page in pages.PAGES for block in pages.blocks(page, "airflow")]
    pages.run([*blocks, ("the recipe's task", "python", "sync.function()")], system, tmp_path)
    assert read_copy(tmp_path / "lake" / "MARA").num_rows == 50_000
