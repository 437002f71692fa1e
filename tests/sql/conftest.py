import pytest
from oracle import assert_as_duckdb, database_of


@pytest.fixture
def same(system, connection):
    """Runs a query, and checks it against DuckDB on the stored rows of the tables. The calls are then its own."""

    def run(query, tables, limit=None, **keywords):
        system.reset_counters()
        result = connection.sql(query if limit is None else f"{query} LIMIT {limit}", **keywords)
        assert_as_duckdb(result, database_of(system, tables.split()), query, limit)
        return result

    return run
