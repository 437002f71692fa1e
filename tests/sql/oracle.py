"""What DuckDB gives on the simulator's stored rows, with no erpl in between."""

from collections import Counter

import duckdb


def database_of(system, tables):
    database = duckdb.connect(config={"threads": 1})
    database.execute("SET TimeZone = 'UTC'")
    for name in tables:
        database.register("stored", system.rows(name))
        database.execute(f'CREATE TABLE "{name}" AS FROM stored')
    return database


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def assert_as_duckdb(result, database, query, limit=None, offset=0):
    """`result` is that of `query` with this limit, which may pick any rows."""
    expected = database.sql(query).to_arrow_table()
    assert result.schema.types == expected.schema.types, query
    assert all(map(str.startswith, result.column_names, expected.column_names)), query
    found, wanted = Counter(rows_of(result)), Counter(rows_of(expected))
    if limit is None:
        assert found == wanted, query
    else:
        assert found <= wanted, query
        assert len(result) == min(limit, max(len(expected) - offset, 0)), query


def delivered(system, table):
    return sum(call["rows"] for call in system.calls if call["table"] == table)


def clauses(system, table):
    return [
        " ".join(call["where"]) for call in system.calls if call["table"] == table and not call["no_data"]
    ]
