"""Seeded random queries give what DuckDB gives on the stored rows, while SAP sends fewer."""

import re

import duckdb
import pytest
from oracle import assert_as_duckdb, database_of, delivered
from random_queries import KEYS, Queries, add_tables

pytestmark = pytest.mark.filterwarnings("ignore:The query compares")


def run_queries(system, seed, count):
    add_tables(system, seed)
    database, queries = database_of(system, KEYS), Queries(seed)
    sizes = {name: len(system.rows(name)) for name in KEYS}
    ran = with_rows = narrowed = with_keys = 0
    with system.connect() as sap:
        for _ in range(count):
            query, limit, offset = queries.query()
            try:
                database.sql(query).to_arrow_table()
            except (duckdb.BinderException, duckdb.NotImplementedException):
                continue
            system.reset_counters()
            result = sap.sql(query if limit is None else f"{query} LIMIT {limit} OFFSET {offset}")
            assert_as_duckdb(result, database, query, limit, offset)
            assert (system.counters["dumps"], system.counters["audit_events"]) == (0, 0), query
            whole = sum(size * len(re.findall(name, query, re.IGNORECASE)) for name, size in sizes.items())
            ran += 1
            with_rows += len(result) > 0
            narrowed += sum(delivered(system, name) for name in KEYS) < 0.8 * whole
            with_keys += any(
                re.search(r"DOC IN \((\s*'\d+'\s*,){4}", " ".join(it["where"])) for it in system.calls
            )
    assert ran >= 0.85 * count
    assert with_rows >= 0.4 * ran
    assert narrowed >= 0.4 * ran
    assert with_keys >= 0.1 * ran


def test_random_queries_give_duckdbs_rows(system, generation):
    run_queries(system, len(generation), 12)


@pytest.mark.heavy
def test_many_random_queries_give_duckdbs_rows(system, generation):
    run_queries(system, 100 + len(generation), 150)
