"""The queries of TPC-H give what DuckDB gives on the stored rows."""

import pytest
import tpch
from oracle import database_of, delivered, rows_of

from erpl.testing import Simulator

# These need nearly all the items, or have no condition that narrows them.
READ_MOST_ITEMS = {1, 9, 18, 21}


@pytest.fixture(scope="module")
def loaded():
    with Simulator() as system:
        tpch.add_tables(system)
        with system.connect() as sap:
            yield system, sap, database_of(system, tpch.KEYS)


@pytest.mark.parametrize("number", range(1, 23))
def test_a_query_gives_duckdbs_rows_in_its_order(loaded, number):
    system, sap, database = loaded
    query = tpch.QUERIES[number - 1]
    expected = database.sql(query).to_arrow_table()
    assert len(expected) > 0
    assert not any(column.null_count for column in expected.columns)
    system.reset_counters()
    result = sap.sql(query)
    assert result.schema == expected.schema
    assert rows_of(result) == rows_of(expected)
    assert number in READ_MOST_ITEMS or delivered(system, "LINEITEM") < 0.6 * len(system.rows("LINEITEM"))
