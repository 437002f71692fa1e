"""The queries of TPC-H give what DuckDB gives on the stored rows."""

import pytest
import tpch
from oracle import database_of, delivered, rows_of

from erpl.testing import Simulator

# These need nearly all the items, or have no condition that narrows them.
READ_MOST_ITEMS = {1, 9, 18, 21}
QUICK = {4, 13, 15, 17, 19, 22}


@pytest.fixture(scope="module")
def loaded():
    with Simulator() as system:
        tpch.add_tables(system)
        with system.connect() as sap:
            yield system, sap, database_of(system, tpch.KEYS)


@pytest.mark.parametrize(
    "number", [it if it in QUICK else pytest.param(it, marks=pytest.mark.heavy) for it in range(1, 23)]
)
def test_a_query_gives_duckdbs_rows_in_its_order(loaded, number):
    system, sap, database = loaded
    query = tpch.QUERIES[number - 1]
    expected = database.sql(query).to_arrow_table()
    assert len(expected) > 0
    assert not any(column.null_count for column in expected.columns)
    system.reset_counters()
    result = sap.sql(query)
    assert result.schema == expected.schema
    # The last digits of an average depend on the order of the rows.
    assert rows_of(result) == [
        tuple(pytest.approx(it, rel=1e-12) if isinstance(it, float) else it for it in row)
        for row in rows_of(expected)
    ]
    assert number in READ_MOST_ITEMS or delivered(system, "LINEITEM") < 0.6 * len(system.rows("LINEITEM"))
