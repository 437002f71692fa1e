"""Reads what a query needs into DuckDB, one table after another, and runs the query.

Each use of a table is read into a DuckDB table, from which both the keys for later reads and the query's rows come.
Only a query with a single use takes its rows as they arrive.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace

import pyarrow as pa

from erpl._pushdown import narrowed
from erpl._scan import Scan
from erpl._sql import keys, order
from erpl._sql.conditions import sap_filters
from erpl._sql.database import STREAM, Database, identifier
from erpl._sql.expressions import as_sql, is_known
from erpl._sql.plan import Link, Need, Plan
from erpl._sql.tables import TableUse

# A limit that the first rows do not fill is tried with ten times as many, within these bounds, and then with all.
_LEAST_RETRY, _MOST_RETRY = 100, 20_000


class Reads:
    def __init__(self, database: Database, template: Scan, query: str, plan: Plan) -> None:
        """`template` has the connection and the keywords for all reads."""
        self._database = database
        self._template = template
        self._query = query
        self._plan = plan
        # The uses whose table in DuckDB has all that the query needs.
        self._complete: set[TableUse] = set()

    def scan(self, need: Need) -> Scan:
        """The read with its columns and conditions."""
        scan = self._template._with(table=need.use.table, columns=need.columns)
        return narrowed(scan, sap_filters(need.use, need.conditions))

    def result(self) -> pa.Table:
        needs, limit = self._plan.needs, self._plan.limit
        # A read that SAP would refuse fails before any other has run.
        scans = {need: self.scan(need) for need in needs}
        for scan in scans.values():
            scan.explain()
        if limit is not None:
            for size in _sizes(limit.rows + limit.offset):
                self._load_all(scans, dict.fromkeys(limit.monotone, size))
                result = self._database.table(self._query)
                if len(result) >= limit.rows or len(self._complete) == len(needs):
                    return result
        if len(needs) == 1 and needs[0].is_scanned_once and needs[0].limit is None:
            view = needs[0].use.view_of(STREAM, needs[0].columns)
            return self._consume(needs[0], scans[needs[0]], view, self._query)[0]
        self._load_all(scans, {})
        return self._database.table(self._query)

    def _load_all(self, scans: dict[Need, Scan], max_rows: dict[TableUse, int]) -> None:
        for need, links in order.steps(self._plan.needs, max_rows):
            if need.use in self._complete:
                continue
            whole_table = Scan(
                self._template._handle, replace(self._template._options, table=need.use.table), False
            )
            scan = narrowed(scans[need], keys.key_filters(self._database, need, links, whole_table))
            if scan is scans[need] and need.use not in max_rows:
                # SAP sends all these rows anyway, so they are kept for a later try.
                links = [link for link in links if link.source in self._complete]
            is_cut = self._load(need, links, scan, max_rows.get(need.use))
            if not is_cut and all(link.source in self._complete for link in links):
                self._complete.add(need.use)
            self._database.execute(need.use.view_of(need.use.rows, need.columns))

    def _load(self, need: Need, links: list[Link], scan: Scan, max_rows: int | None) -> bool:
        """Returns whether `max_rows` may have cut off rows that the query needs."""
        statement = f"CREATE OR REPLACE TABLE {need.use.rows} AS {_needed_rows(need, links)}"
        if need.limit and not need.limit.order:
            for size in _sizes(need.limit.rows):
                delivered = self._consume(need, _first(scan, size), statement)[1]
                if (
                    self._database.value(f"SELECT count(*) FROM {need.use.rows}") == need.limit.rows
                    or delivered < size
                ):
                    return False
        return (
            self._consume(need, scan if max_rows is None else _first(scan, max_rows), statement)[1]
            == max_rows
        )

    def _consume(self, need: Need, scan: Scan, *statements: str) -> tuple[pa.Table, int]:
        """Also returns how many rows the scan has delivered."""
        schema = pa.schema(map(need.use.fields.get, need.columns))
        delivered = 0

        def batches() -> Generator[pa.RecordBatch, None, None]:
            nonlocal delivered
            for batch in scan._batches(schema):
                delivered += len(batch)
                yield batch

        return self._database.consume(schema, batches(), *statements), delivered


def _first(scan: Scan, rows: int) -> Scan:
    """More partitions would each ask for these few rows."""
    return scan._with(max_rows=rows, partitions="1" if rows <= _MOST_RETRY else scan._options.partitions)


def _sizes(rows: int) -> Iterator[int]:
    yield rows
    while (rows := max(10 * rows, _LEAST_RETRY)) <= _MOST_RETRY:
        yield rows


def _needed_rows(need: Need, links: list[Link]) -> str:
    """A query for those of the stream's rows that can matter. SAP may have sent more, which would yield more keys."""
    # A row for which a condition fails stays, so that the query itself decides whether that is an error.
    conditions = [f"coalesce(TRY({as_sql(it)} IS TRUE), true)" for it in need.conditions if is_known(it)]
    query = f"FROM (FROM {STREAM} WHERE {' AND '.join(conditions) or 'true'}) AS own"
    for number, link in enumerate(links):
        pairs = (f"own.{identifier(it)} = other{number}.{identifier(to)}" for it, to in link.columns.items())
        query += f" SEMI JOIN {link.source.rows} AS other{number} ON {' AND '.join(pairs)}"
    if need.limit and need.limit.order:
        query += f" ORDER BY {', '.join(need.limit.order)}"
    return f"{query} LIMIT {need.limit.rows}" if need.limit else query
