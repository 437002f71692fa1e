"""Which keys of a join go to SAP. They come from the rows that DuckDB holds of the join's other table."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import pyarrow as pa

from erpl._arguments import filters
from erpl._arguments.filter_types import AnyOf, Exact, Filter
from erpl._errors import FilterError
from erpl._pushdown import REPLACEMENT_CHARACTER, safe_operators
from erpl._scan import Scan
from erpl._sql.conditions import listed_values
from erpl._sql.database import Database, identifier
from erpl._sql.plan import Link, Need

# So many keys take a few calls at most. On columns outside the primary key, they fit into one.
_FEW = 1000
# Each call for more than these would search the whole table, if they are in the primary key but do not lead it.
_FEW_WITHIN_KEY = 200
_MOST = 500_000
# A sample of the table has one row for so many keys, and at most `_FEW` rows.
_KEYS_PER_SAMPLED_ROW = 30


def comparable(need: Need, link: Link) -> list[str]:
    """The link's columns that SAP compares as DuckDB does."""
    return [
        name
        for name in need.use.schema.names
        if name in link.columns and "in" in safe_operators(need.use.fields[name])
    ]


def leading(need: Need, link: Link) -> list[str]:
    """Those of them by which SAP finds rows in the primary key. A condition may fix key columns before them."""
    fixed = {listed[0] for it in need.conditions if (listed := listed_values(it))}
    columns = comparable(need, link)
    return [it for it in takewhile({*fixed, *columns}.__contains__, need.use.key) if it in columns]


def key_filters(database: Database, need: Need, links: list[Link], whole_table: Scan) -> Iterator[Filter]:
    """The filters that are likely to save SAP work, the shortest first."""
    lists = [keys for link in links if (keys := _keys(database, need, link)) is not None]
    for index, keys in enumerate(sorted(lists, key=len)):
        if not len(keys):
            yield AnyOf([])
        elif len(keys) <= _FEW or (index == 0 and not _cover_table(keys, whole_table)):
            yield Exact(filters.parse(keys))


def _keys(database: Database, need: Need, link: Link) -> pa.Table | None:
    if not database.value(f"SELECT count(*) FROM {link.source.rows}"):
        return pa.table({})
    every, first = comparable(need, link), leading(need, link)
    is_within_key = any(name in need.use.key for name in every) and every != first
    for columns, most in ((every, _FEW_WITHIN_KEY if is_within_key else _FEW), (first, _MOST)):
        if columns and len(keys := database.table(_distinct(need, link, columns, most + 1))) <= most:
            return keys if all(_are_stored_so(need, name, keys[name]) for name in columns) else None
    return None


def _distinct(need: Need, link: Link, columns: list[str], limit: int) -> str:
    """A query for the keys that a row of the table can have."""
    selected, possible = [], []
    for name in columns:
        source = f"source.{identifier(link.columns[name])}"
        selected.append(f"{source} AS {identifier(name)}")
        is_text = need.use.fields[name].type == pa.string()
        possible.append(
            f"length({source}) <= {need.use.length(name)}" if is_text else f"{source} IS NOT NULL"
        )
    return (
        f"SELECT DISTINCT {', '.join(selected)} FROM {link.source.rows} AS source "
        f"WHERE {' AND '.join(possible)} ORDER BY ALL LIMIT {limit}"
    )


def _are_stored_so(need: Need, name: str, values: pa.ChunkedArray) -> bool:
    """SAP would pad a short NUMC with zeros."""
    if need.use.fields[name].type != pa.string():
        return True
    least = need.use.length(name) if need.use.sap_type(name) == "NUMC" else 0
    return all(len(it) >= least and REPLACEMENT_CHARACTER not in it for it in values.to_pylist())


def _cover_table(keys: pa.Table, whole_table: Scan) -> bool:
    """Whether the table is small, or most of its rows have one of these sorted keys, so that it costs less to read all.

    It takes small samples at the table's start, beyond the last key, and after the middle one. This is only an
    estimate, so it does not matter how SAP sorts.
    """
    names, size = keys.column_names, min(len(keys) // _KEYS_PER_SAMPLED_ROW, _FEW)
    rows = _rows(keys)
    wanted = set(rows)

    def sample(after: tuple[Any, ...] = ()) -> list[tuple[Any, ...]]:
        later = [
            [filters.predicate(names[at], ">" if at == last else "=", after[at]) for at in range(last + 1)]
            for last in range(len(after))
        ]
        options = {"columns": names, "max_rows": size, "partitions": "1"}
        return _rows(whole_table._with(**options, filter=Exact(AnyOf(later)) if later else None)._table())

    def is_mostly_wanted(sampled: list[tuple[Any, ...]]) -> bool:
        return 2 * sum(row in wanted for row in sampled) >= len(sampled)

    try:
        start = sample()
        return len(start) < size or (
            is_mostly_wanted(start)
            and len(sample(rows[-1])) < size
            and is_mostly_wanted(sample(rows[len(rows) // 2]))
        )
    except FilterError:
        return False


def _rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
