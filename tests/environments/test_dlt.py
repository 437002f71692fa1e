"""The example pipeline, run by dlt into DuckDB."""

import runpy
from datetime import date
from decimal import Decimal
from pathlib import Path

import dlt
import duckdb
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")
EXAMPLE = str(Path(__file__).parents[2] / "examples" / "dlt_pipeline.py")
AMOUNT = Decimal("123456789012345678901.23")


@pytest.fixture(autouse=True)
def _in_a_folder_and_without_telemetry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "dlt"))
    monkeypatch.setenv("DLT_LOCAL_DIR", str(tmp_path))
    monkeypatch.setenv("RUNTIME__DLTHUB_TELEMETRY", "false")


def query(sql):
    with duckdb.connect("sap.duckdb") as database:
        return database.sql(sql).fetchall()


def load(system, table, **keywords):
    pipeline = dlt.pipeline("sap", destination=dlt.destinations.duckdb("sap.duckdb"), dataset_name="erp")
    with system.connect() as sap:
        pipeline.run(runpy.run_path(EXAMPLE)["sap_table"](sap, table, **keywords))
    assert not pipeline.run_context.runtime_config.dlthub_telemetry


def test_the_example_runs_twice_and_repeats_no_row(system, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    for _ in range(2):
        runpy.run_path(EXAMPLE, run_name="__main__")
    stored = system.rows("SFLIGHT", ["CARRID", "CONNID", "FLDATE", "PRICE"]).to_pylist()
    loaded = query("SELECT carrid, connid, strptime(fldate, '%Y%m%d')::DATE, price FROM erp.sflight")
    assert sorted(loaded) == sorted(tuple(row.values()) for row in stored)
    assert query("SELECT count(*) FROM erp.bkpf") == [
        (system.rows("BKPF")["GJAHR"].to_pylist().count("2026"),)
    ]


def test_a_merge_goes_by_the_whole_key_even_with_an_empty_date_and_a_namespace(system):
    def store(*rows):
        data = dict(zip(["/BIC/ID", "DATBI", "UNTIL", "HSL"], zip(*rows, strict=True), strict=True))
        types = {"DATBI": "DATS", "UNTIL": "DATS", "HSL": "CURR(23,2)"}
        system.add_table(
            "/BIC/AZT", {n: list(v) for n, v in data.items()}, key=["/BIC/ID", "DATBI"], types=types
        )

    store(
        ("A", "00000000", "99991231", 1), ("A", "20260101", "00000000", 2), ("B", "00000000", "00010101", 3)
    )
    load(system, "/BIC/AZT")
    store(("A", "00000000", "99991231", AMOUNT), ("C", "00000000", "20260102", 4))
    load(system, "/BIC/AZT")
    assert query("SELECT _bic_id, datbi, until, hsl FROM erp._bic_azt ORDER BY ALL") == [
        ("A", "00000000", date.max, AMOUNT),
        ("A", "20260101", None, 2),
        ("B", "00000000", date.min, 3),
        ("C", "00000000", date(2026, 1, 2), 4),
    ]


def test_without_a_unique_key_every_row_is_loaded_once(system):
    system.add_table("ZV", {"ID": [1, 1, 2]}, key="ID", kind="view")
    for _ in range(2):
        load(system, "ZV")
        load(system, "SFLIGHT", columns=["CARRID", "CONNID", "PRICE"])
    assert query("SELECT (SELECT count(*) FROM erp.zv), (SELECT count(*) FROM erp.sflight)") == [(3, 94)]


def test_a_renamed_key_is_passed_on(system):
    columns = {"CARRID": None, "CONNID": "flight", "FLDATE": None, "PLANETYPE": "CONNID"}
    for filter in (None, {"CARRID": "LH"}):
        load(system, "SFLIGHT", columns=columns, filter=filter, as_text=["PLANETYPE"])
    assert query("SELECT count(*) FROM erp.sflight") == [(94,)]
