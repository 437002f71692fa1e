"""`erpl check --table`: shows on the user's own system that paging by key gives the same rows as another way.

Paging by key rests on one thing: that SAP's WHERE and its sort agree. Only key columns are read, and the findings
hold none of their values.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from erpl._check import Finding
from erpl._compare import compare
from erpl._connection import Connection
from erpl._errors import AuthorizationError, ConfigError, Error, TableNotFoundError

# The sample is read in so many pages, since each boundary between two is a test.
_PAGES = 20
# Without an order the sample is named by its keys, of which one call holds only some dozens.
_MOST_UNSORTED, _UNSORTED_PAGE = 500, 10


@dataclass(frozen=True)
class _Sample:
    rows: pa.Table
    seconds: float
    calls: int

    def __str__(self) -> str:
        return f"{self.rows.num_rows / self.seconds:,.0f} rows a second in {self.calls} calls"


def prove(sap: Connection, table: str, rows: int) -> Iterator[Finding]:
    topic = f"table {table.strip().upper()}"
    try:
        yield from _findings(sap, table, rows, topic)
    except (AuthorizationError, TableNotFoundError, ConfigError) as error:
        yield Finding(topic, "failed", str(error))
    except Error as error:
        # Other messages can quote a host or a value.
        cause = " ".join(filter(None, [type(error).__name__, error.sap_key]))
        yield Finding(topic, "failed", f"the read ended in {cause}. `erpl read` shows the whole error.")


def _findings(sap: Connection, table: str, rows: int, topic: str) -> Iterator[Finding]:
    columns = pa.table(sap.describe(table)).to_pylist()
    key = [column["name"] for column in columns if column["key"]] or [columns[0]["name"]]

    def read(**keywords: Any) -> _Sample:
        common: dict[str, Any] = {"columns": key, "as_text": True, "partitions": 1, "progress": False}
        scan = sap.scan_table(table, **{**common, **keywords})
        return _Sample(scan._table(), scan.stats["seconds"], scan.stats["calls"])

    try:
        sap.scan_table(table, columns=key, paging="keys").explain()
    except ConfigError:
        yield Finding(
            topic, "note", "has no key that can stand in a WHERE clause, so it is not paged by key."
        )
        return
    try:
        other: dict[str, Any] = {
            "paging": "offsets",
            "max_rows": rows,
            "package_size": math.ceil(rows / _PAGES),
        }
        sap.scan_table(table, columns=key, paging="offsets").explain()
        before, way = read(**other), "offsets"
        same_rows: dict[str, Any] = {"max_rows": rows}
    except ConfigError:
        # SAP cannot sort, so the sample is whatever one call brings, and is then asked for by its keys.
        first = read(max_rows=min(rows, _MOST_UNSORTED), package_size=_MOST_UNSORTED)
        same_rows = {"filter": first.rows}
        other = {**same_rows, "package_size": _MOST_UNSORTED + 1}
        before, way = read(**other), "single calls"
    count = before.rows.num_rows
    page = max(1, math.ceil(count / _PAGES))
    by_key = read(
        paging="keys", package_size=page if way == "offsets" else min(page, _UNSORTED_PAGE), **same_rows
    )
    if count < 2:
        yield Finding(topic, "note", "has too few rows to show anything about paging.")
    elif (difference := compare(by_key.rows, before.rows)).equal:
        yield Finding(
            topic, "ok", f"paging by key is exact: {count:,} rows are the same by key and by {way}."
        )
        yield Finding(topic, "ok", f"with one partition, by key: {by_key}. By {way}: {before}.")
    elif not compare(read(**other).rows, before.rows).equal:
        yield Finding(
            topic, "note", "changed between the reads, so they cannot be compared. Try at a quiet time."
        )
    else:
        lost, extra = difference.only_right.num_rows, difference.only_left.num_rows
        text = f"paging by key is NOT exact: of {count:,} rows it lost {lost:,}, and it added {extra:,}."
        yield Finding(topic, "failed", f'{text} Use paging="offsets" on this table, and please report this.')
