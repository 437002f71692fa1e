"""DuckDB, pandas and Delta take a scan as it is."""

from datetime import date
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from erpl.testing import assert_same_rows

AMOUNT = Decimal("123456789012345678901.23")


def test_duckdb_queries_a_scan_by_name_with_one_read_each_time(system, connection):
    flights = connection.scan_table("SFLIGHT")
    assert flights.schema
    for _ in range(2):
        system.reset_counters()
        assert_same_rows(duckdb.sql("SELECT * FROM flights").to_arrow_table(), system.rows("SFLIGHT"))
        assert system.counters["rows_delivered"] == 94


def test_duckdb_joins_two_scans_over_one_connection(connect):
    sap = connect(max_connections=1)
    flights, clients = sap.scan_table("SFLIGHT"), sap.scan_table("T000")  # noqa: F841
    assert duckdb.sql("SELECT count(*) FROM flights JOIN clients USING (MANDT)").fetchall() == [(94,)]


@pytest.mark.parametrize("way", ["read_pandas", "stream"])
def test_pandas_keeps_the_last_date_and_23_digits(system, connection, way):
    data = {"ID": [1, 2], "UNTIL": [date.max, None], "HSL": [AMOUNT, -AMOUNT]}
    system.add_table("ZEDGES", data, key="ID", types={"HSL": "CURR(23,2)"})
    if way == "stream":
        scan = connection.scan_table("ZEDGES")
        # pandas takes a stream by itself from version 3 on.
        frame = (
            pd.DataFrame.from_arrow(scan)
            if hasattr(pd.DataFrame, "from_arrow")
            else pa.table(scan).to_pandas()
        )
    else:
        frame = connection.read_pandas("ZEDGES")
    assert (frame["UNTIL"][0], frame["UNTIL"].isna()[1]) == (date.max, True)
    assert list(frame["HSL"]) == [AMOUNT, -AMOUNT]


def test_delta_takes_a_scan_and_keeps_the_old_rows_if_it_fails(system, connect, tmp_path):
    columns = ["BUKRS", "BELNR", "GJAHR", "AEDAT", "BKTXT", "FRATH"]
    scan = connect(retries=0).scan_table("BKPF", columns=columns, partitions=2, package_size=5000)
    write_deltalake(tmp_path, scan)
    system.inject("drop", after=3)
    with pytest.raises(Exception, match="BKPF"):
        write_deltalake(tmp_path, scan, mode="overwrite")
    assert_same_rows(pa.table(DeltaTable(tmp_path).scan()), system.rows("BKPF", columns))
