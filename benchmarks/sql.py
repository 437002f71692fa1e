"""What the same SQL asks of SAP in erpl and in ERPL, with no model."""

from collections.abc import Iterator
from typing import NamedTuple

import duckdb
import pyarrow as pa

import erpl
from benchmarks.figures import Figure
from benchmarks.harness import Reader, reader, simulator, stored

_JOIN = "SELECT k.VBELN, k.KUNNR, p.POSNR, p.NETWR FROM {VBAK} k JOIN {VBAP} p ON k.VBELN = p.VBELN"
_QUERIES = {
    "1% of VBAK by date, with VBAP": f"{_JOIN} WHERE k.ERDAT BETWEEN '2025-03-01' AND '2025-03-11'",
    "1% of VBAK by customer, with VBAP": f"{_JOIN} WHERE k.KUNNR BETWEEN '0000010100' AND '0000010149'",
}


class Load(NamedTuple):
    calls: int
    rows: int


def _load(client: Reader, query: str, expected: pa.Table) -> Load:
    """Both get the same text. Checks that the result is that of DuckDB on the stored rows."""
    file = client.folder / "rows.arrow"
    text = query.format(**{name: f"sap_read_table('{name}')" for name in ("VBAK", "VBAP")})
    cost = client.run("sql", query=text, save=str(file))
    comparison = erpl.compare(pa.ipc.open_file(file.read_bytes()).read_all(), expected)
    if not comparison:
        raise SystemExit(f"The {client.kind} reader did not return DuckDB's rows. {comparison}"[:4000])
    return Load(int(cost.server["calls"]), int(cost.server["rows_delivered"]))


def measure(quick: bool) -> Iterator[Figure]:
    database = duckdb.connect()
    for table in ("VBAK", "VBAP"):
        database.register(table, stored(table))
    with simulator() as server, reader("native", server) as ours, reader("peer", server) as peer:
        for name, query in _QUERIES.items():
            expected = database.sql(query.format(VBAK="VBAK", VBAP="VBAP")).to_arrow_table()
            headers = len(expected["VBELN"].unique())
            needed = headers + len(expected)
            for product, client, target in (("erpl", ours, 1.1), ("ERPL", peer, None)):
                load = _load(client, query, expected)
                note = f"{load.rows:,} rows in {load.calls} calls, for {headers} headers and {len(expected)} items"
                yield Figure(
                    f"{name}: {product}'s rows over those needed",
                    load.rows / needed,
                    at_most=target,
                    note=note,
                )
