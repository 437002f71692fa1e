"""`erpl check --table`: shows on the user's own system that paging by key gives the same rows as another way.

Paging by key rests on one thing: that SAP's WHERE and its sort agree. Only key columns are read, and the findings
hold none of their values.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import pyarrow as pa

from erpl._check import Finding
from erpl._compare import compare
from erpl._connection import Connection
from erpl._errors import AuthorizationError, ConfigError, Error, TableNotFoundError
from erpl._link import logger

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


def prove(sap: Connection, table: str, rows: int) -> list[Finding]:
    topic = f"table {table.strip().upper()}"
    try:
        return [Finding(topic, status, text) for status, text in _findings(_Keys(sap, table), rows)]
    except Error as error:
        logger.warning("%s", error)
        return [Finding(topic, "failed", _cause(error))]


def _cause(error: Error) -> str:
    """In erpl's own words, since SAP's can quote a host or a value."""
    if isinstance(error, TableNotFoundError):
        return "is no table or view that can be read."
    if isinstance(error, AuthorizationError):
        return "not authorized. Ask your Basis team for S_TABU_NAM with ACTVT 03 and this table."
    key = re.fullmatch(r"[A-Z][A-Z0-9_]{0,39}", error.sap_key or "")
    return (
        f"the read ended in {type(error).__name__}{f' {key[0]}' if key else ''}. The log has the whole error."
    )


class _Keys:
    """The key columns of one table."""

    def __init__(self, sap: Connection, table: str) -> None:
        columns = pa.table(sap.describe(table)).to_pylist()
        key = [column["name"] for column in columns if column["key"]] or [columns[0]["name"]]
        self._scan = partial(sap.scan_table, table, columns=key, as_text=True, partitions=1, progress=False)

    def can_page(self, paging: Literal["keys", "offsets"]) -> bool:
        try:
            self._scan(paging=paging).explain()
        except ConfigError:
            return False
        return True

    def read(self, **keywords: Any) -> _Sample:
        scan = self._scan(**keywords)
        return _Sample(scan._table(), scan.stats["seconds"], scan.stats["calls"])


def _findings(keys: _Keys, rows: int) -> Iterator[tuple[Literal["ok", "note", "failed"], str]]:
    if not keys.can_page("keys"):
        yield "note", "has no key that can stand in a WHERE clause, so it is not paged by key."
        return
    same_rows: dict[str, Any]
    if keys.can_page("offsets"):
        way, same_rows, largest_page = "offsets", {"max_rows": rows}, rows
        other = partial(keys.read, paging="offsets", package_size=math.ceil(rows / _PAGES), **same_rows)
    else:
        # SAP cannot sort, so the sample is whatever one call brings, and is then asked for by its keys.
        first = keys.read(max_rows=min(rows, _MOST_UNSORTED), package_size=_MOST_UNSORTED)
        way, same_rows, largest_page = "single calls", {"filter": first.rows}, _UNSORTED_PAGE
        other = partial(keys.read, package_size=_MOST_UNSORTED + 1, **same_rows)
    before = other()
    count = before.rows.num_rows
    if count < 2:
        yield "note", "has too few rows to show anything about paging."
        return
    by_key = keys.read(paging="keys", package_size=min(math.ceil(count / _PAGES), largest_page), **same_rows)
    if (difference := compare(by_key.rows, before.rows)).equal:
        yield "ok", f"paging by key is exact: {count:,} rows are the same by key and by {way}."
        yield "ok", f"with one partition, by key: {by_key}. By {way}: {before}."
    elif not compare(other().rows, before.rows).equal:
        yield "note", "changed between the reads, so they cannot be compared. Try at a quiet time."
    else:
        lost, extra = difference.only_right.num_rows, difference.only_left.num_rows
        text = f"paging by key is NOT exact: of {count:,} rows it lost {lost:,}, and it added {extra:,}."
        yield "failed", f'{text} Use paging="offsets" on this table, and please report this.'
