"""Client CPU for rows that travel as ET_DATA, beside pyarrow.csv and ERPL on the same rows."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.figures import Figure
from benchmarks.harness import Server, fresh_read, reader, simulator, stored

ROUNDS = 3
# ERPL makes a call for each column, and takes far too long for the whole tables.
PEER_ROWS = {"REPOSRC": 100_000, "ACDOCA": 2_000}


def _write_lines(rows: pa.Table, folder: Path) -> None:
    """Writes the cells of ET_DATA as `lines.csv`, and their types as `schema.arrow`.

    pyarrow.csv cannot parse SAP's dates, times and trailing minus signs, so those are in its own notation. It cannot
    decode hex digits either, so a blob stays text, which spares it that work.
    """
    for index, field in enumerate(rows.schema):
        if field.type == pa.binary():
            digits = pa.chunked_array([blob.hex() for blob in it.to_pylist()] for it in rows[index].chunks)
            rows = rows.set_column(index, field.name, digits)
        elif pa.types.is_time(field.type):
            rows = rows.set_column(index, field.name, rows[index].cast(pa.time32("s")))
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="`", quoting_style="none")
    pyarrow.csv.write_csv(rows, folder / "lines.csv", options)
    (folder / "schema.arrow").write_bytes(rows.schema.serialize().to_pybytes())


def _parse_lines(server: Server, folder: Path, rows: int) -> float:
    with reader("native", server) as client:
        client.run("load", folder=str(folder))
        cost = client.run("csv")
    if cost.rows != rows:
        raise SystemExit(f"pyarrow.csv found {cost.rows} rows among {rows}.")
    return cost.ns_per_row


def _readable_by_peer(rows: pa.Table) -> list[str]:
    """ERPL fails on a negative integer."""
    is_integer = pa.types.is_integer
    return [it.name for it in rows.schema if not (is_integer(it.type) and pc.min(rows[it.name]).as_py() < 0)]


def measure(quick: bool) -> Iterator[Figure]:
    with simulator(compression="sap") as server:
        for table, most in (("REPOSRC", 200_000), ("ACDOCA", 10_000)):
            limit = most if quick else None
            request = {"table": table, "max_rows": limit, "partitions": 1 if quick else 8}
            expected = stored(table, max_rows=limit)
            with TemporaryDirectory() as folder:
                _write_lines(expected, Path(folder))
                rounds = [
                    (
                        fresh_read("native", server, expected, **request).ns_per_row,
                        _parse_lines(server, Path(folder), expected.num_rows),
                    )
                    for _ in range(ROUNDS)
                ]
            ours, csv = map(min, zip(*rounds, strict=True))
            name = f"{table}, all {expected.num_columns} columns: times less CPU than"
            note = f"{ours:,.0f} ns a row; pyarrow.csv {csv:,.0f}"
            yield Figure(f"{name} pyarrow.csv", csv / ours, at_least=2, note=note)
            columns = _readable_by_peer(expected)
            with reader("peer", server) as client:
                peer = client.run(
                    "table", table=table, columns=columns, max_rows=PEER_ROWS[table] // (10 if quick else 1)
                )
            note = f"ERPL {peer.ns_per_row:,.0f} ns a row, on {peer.rows:,} rows of {len(columns)} columns"
            yield Figure(f"{name} ERPL", peer.ns_per_row / ours, note=note)
