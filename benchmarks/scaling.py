"""The native client's CPU for ten times the rows, the columns, and the keys in a filter."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from benchmarks.figures import Figure
from benchmarks.harness import NARROW, ROUNDS, fresh_read, simulator, stored

Read = tuple[pa.Table, dict[str, Any]]


def _rows(count: int) -> Read:
    return stored(**NARROW, max_rows=count), {**NARROW, "max_rows": count}


def _columns(count: int) -> Read:
    """Spread over the table, so that few have about the same types as many."""
    names = stored("ZWIDE_BSEG", max_rows=0).column_names
    columns = [names[index * len(names) // count] for index in range(count)]
    request: dict[str, Any] = {"table": "ZWIDE_BSEG", "columns": columns, "max_rows": 50_000}
    return stored(**request), request


def _keys(count: int) -> Read:
    keys = stored("REPOSRC", ["PROGNAME", "R3STATE"], count)
    return keys, {"table": "REPOSRC", "columns": keys.column_names, "keys": keys.to_pydict()}


def measure(quick: bool) -> Iterator[Figure]:
    cases: dict[str, tuple[Callable[[int], Read], int]] = {
        "rows of REPOSRC": (_rows, 28_000 if quick else 280_000),
        "columns of ZWIDE_BSEG": (_columns, 5 if quick else 30),
        "keys in a filter on REPOSRC": (_keys, 1_000 if quick else 10_000),
    }
    with simulator() as server:
        for name, (make, count) in cases.items():
            reads = make(count), make(10 * count)
            rounds = [
                [fresh_read("native", server, expected, **request).cpu for expected, request in reads]
                for _ in range(ROUNDS)
            ]
            few, many = map(min, zip(*rounds, strict=True))
            note = f"{1e3 * many:,.0f} and {1e3 * few:,.0f} ms"
            yield Figure(f"{10 * count:,} {name} over {count:,}", many / few, at_most=11, note=note)
