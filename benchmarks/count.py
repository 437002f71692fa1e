"""A filtered `count`, against reading the first key column of the same rows (MODELLED, on "trial")."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import erpl
from benchmarks.figures import Figure
from benchmarks.sync import seconds_in_sap
from erpl.testing import Simulator

TABLE = "ZITEMS"
TARGET = 0.15


@dataclass(frozen=True)
class Case:
    name: str
    # The rows that match, as a share of the table's or as a number.
    matches: float
    # Whether they are spread over the table, so that the database must search for them. Otherwise they are a key range.
    is_spread: bool = True
    partitions: int = 1
    kind: Any = "table"
    has_target: bool = True


SORTED = [
    Case("half of the rows", 0.5),
    Case("half of the rows, 4 partitions", 0.5, partitions=4),
    Case("half of the rows of a view", 0.5, kind="view"),
    Case("a tenth of the rows", 0.1),
    Case("a key range of 100,000 rows", 100_000, is_spread=False),
    # Here the calls themselves take most of the time, or the database's search does, and a read pays for both too.
    Case("a key range of 10,000 rows", 10_000, is_spread=False, has_target=False),
    Case("a key range of 100 rows", 100, is_spread=False, has_target=False),
    Case("a hundredth of the rows", 0.01, has_target=False),
]
UNSORTED = [SORTED[0], *SORTED[5:7]]


def _items(rows: int) -> pa.Table:
    """Documents of four items. SHARE is a random number below 1,000."""
    numbers = np.arange(rows)
    return pa.table(
        {
            "VBELN": pc.utf8_lpad(pa.array(numbers // 4).cast(pa.string()), 10, "0"),
            "POSNR": pc.utf8_lpad(pa.array(numbers % 4).cast(pa.string()), 6, "0"),
            "SHARE": pa.array(np.random.default_rng(0).integers(0, 1000, rows, dtype=np.int32)),
        }
    )


def _cost(system: Simulator, work: Callable[[erpl.Connection], int], expected: int) -> dict[str, float]:
    """On a connection that has described the table, and has not read it."""
    with system.connect() as sap:
        sap.read_table(TABLE, max_rows=1, progress=False)
        system.reset_counters()
        if work(sap) != expected:
            raise SystemExit("The number is not that of the stored rows.")
        return system.counters


def _figure(system: Simulator, items: pa.Table, label: str, case: Case) -> Figure:
    if case.is_spread:
        below = round(1000 * case.matches)
        filter, rows = f"SHARE < {below}", pc.sum(pc.less(items["SHARE"], below)).as_py()
    else:
        filter, rows = f"VBELN < '{int(case.matches) // 4:010}'", int(case.matches)
    request: dict[str, Any] = {"filter": filter, "partitions": case.partitions}
    count = _cost(system, lambda sap: sap.count(TABLE, **request), rows)
    read = _cost(
        system, lambda sap: len(sap.read_table(TABLE, columns="VBELN", progress=False, **request)), rows
    )
    note = (
        f"{seconds_in_sap(count):.2f} and {seconds_in_sap(read):.2f} s; {count['calls']:,} calls; "
        f"{count['rows_delivered']:,} of {rows:,} rows delivered, {count['rows_skipped'] / rows:.1f} skipped for each"
    )
    return Figure(
        f"{label}, {case.name}: count over read",
        seconds_in_sap(count) / seconds_in_sap(read),
        at_most=TARGET if case.has_target and label == "Late" else None,
        note=note,
    )


def measure(quick: bool) -> Iterator[Figure]:
    items = _items(500_000 if quick else 3_000_000)
    systems: list[tuple[str, dict[str, object], list[Case]]] = [
        ("Late", {"generation": "late"}, SORTED),
        ("Classic", {"generation": "classic"}, UNSORTED),
        ("Classic in key order", {"generation": "classic", "shuffle": False}, SORTED[:1]),
    ]
    with Simulator() as system:
        kind = None
        for label, settings, cases in systems:
            system._configure(**settings)
            for case in cases:
                if kind != (kind := case.kind):
                    system.add_table(TABLE, items, key=["VBELN", "POSNR"], kind=kind)
                yield _figure(system, items, label, case)
