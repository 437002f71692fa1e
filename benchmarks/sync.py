"""A Delta copy of a header table: what a night costs SAP (MODELLED, on "trial"), and the client's memory and CPU."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable
from numpy.typing import NDArray

import erpl
from benchmarks.figures import MIB, Figure
from benchmarks.harness import Cost, in_process, reader
from erpl.testing import Simulator

TABLE = "ZHEADER"
REQUEST: dict[str, Any] = {"table": TABLE, "partitions": 4}
HINTS: dict[str, Any] = {"watermark": ["ERDAT", "ERZET", "AEDAT"], "timezone": "UTC"}
# The profile "trial", in seconds: a call, and a row that is delivered, skipped or rejected by the WHERE clause.
PER_CALL, DELIVERED, SKIPPED, REJECTED = 5e-3, 12e-6, 0.45e-6, 50e-9
# 32 texts of 11 characters, which with the other columns make 399.
TEXTS = [f"TEXT{number:02}" for number in range(32)]
TYPES = {"VBELN": "CHAR(10)", "ERDAT": "DATS", "ERZET": "TIMS", "AEDAT": "DATS", "NETWR": "DEC(15,2)"}
TYPES |= dict.fromkeys(TEXTS, "CHAR(11)")
Numbers = NDArray[np.int64]


def _digits(numbers: Numbers, width: int) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


class Headers:
    """Each day adds 1% at the end, spread over its hours. The last whole day is the day before yesterday."""

    def __init__(self, system: Simulator, rows: int) -> None:
        self._system, self._rows, self._chance = system, rows, np.random.default_rng(0)
        self._first_day = date.today() - timedelta(103)
        # In parts, to need less memory.
        first, *others = np.array_split(np.arange(rows), 10)
        system.add_table(TABLE, self._of(first), key="VBELN", types=TYPES)
        for numbers in others:
            system.upsert(TABLE, self._of(numbers))

    def _of(self, numbers: Numbers, changed_on: date | None = None) -> pa.Table:
        day, part = np.divmod(numbers, self._rows // 100)
        seconds = part * 86_400 // (self._rows // 100)
        codes = [_digits(numbers * 7919 % values, 4) for values in (3, 40, 500, 9973)]
        return pa.table(
            {
                "VBELN": _digits(numbers, 10),
                "ERDAT": pa.array(np.datetime64(self._first_day) + day),
                "ERZET": _digits(seconds // 3600 * 10_000 + seconds // 60 % 60 * 100 + seconds % 60, 6),
                "AEDAT": pa.repeat(pa.scalar(changed_on, pa.date32()), len(numbers)),
                "NETWR": pa.array(numbers * 104_729 % 999_983 + (changed_on.day if changed_on else 0)).cast(
                    pa.string()
                ),
                **{name: codes[index % 4] for index, name in enumerate(TEXTS)},
            }
        )

    def _mostly_new(self, count: int) -> Numbers:
        """Nine in ten among the newest 5%, and the rest anywhere."""
        newest = self._rows - 1 - self._chance.choice(self._rows // 20, count * 9 // 10, replace=False)
        return np.union1d(newest, self._chance.choice(self._rows, count // 10, replace=False))

    def pass_day(self, day: int) -> None:
        added = np.arange(self._rows // 100) + self._rows // 100 * (100 + day)
        changed = self._of(self._mostly_new(self._rows // 1000), self._first_day + timedelta(100 + day))
        self._system.upsert(TABLE, pa.concat_tables([self._of(added), changed]))
        keys = ", ".join(f"'{number:010}'" for number in self._mostly_new(self._rows // 10_000))
        self._system.delete(TABLE, f"VBELN IN ({keys})")


@dataclass(frozen=True)
class Costs:
    extract: Cost
    load: Cost
    night: Cost
    quiet_night: Cost


def _costs(rows: int) -> Costs:
    """Each run has a fresh process. The night that is measured follows another, as every night but one does."""
    with Simulator() as system, tempfile.TemporaryDirectory() as lake:
        headers = Headers(system, rows)

        def run(action: str, **request: Any) -> Cost:
            with reader("native", in_process(system)) as client:
                # Loads deltalake, and the code of both jobs.
                client.run(action, table="T000", path=f"{lake}/warm-{action}")
                return client.run(action, path=f"{lake}/{action}", **REQUEST, **request)

        extract, load = run("parquet"), run("sync", **HINTS)
        for day in range(2):
            headers.pass_day(day)
            night = run("sync", **HINTS)
        quiet_night = run("sync", **HINTS)
        columns = ["VBELN", "AEDAT", "NETWR", TEXTS[-1]]
        copy = DeltaTable(f"{lake}/sync/{TABLE}").to_pyarrow_dataset().to_table(columns=columns)
        if not erpl.compare(copy, system.rows(TABLE, columns)):
            raise SystemExit("The copy does not hold the stored rows.")
        return Costs(extract, load, night, quiet_night)


def seconds_in_sap(counters: Mapping[str, float]) -> float:
    """Summed over all work processes."""
    calls, delivered, skipped, examined = (
        counters[name] for name in ("calls", "rows_delivered", "rows_skipped", "rows_examined")
    )
    return float(
        PER_CALL * calls
        + DELIVERED * delivered
        + SKIPPED * skipped
        + REJECTED * (examined - delivered - skipped)
    )


def measure(quick: bool) -> Iterator[Figure]:
    rows = 1_000_000 if quick else 10_000_000
    few, many = _costs(rows // 10), _costs(rows)
    full = seconds_in_sap(many.extract.server)
    for name, cost, most in (("A night", many.night, 0.2), ("A night with no change", many.quiet_night, 0.1)):
        note = f"{seconds_in_sap(cost.server):.1f} and {full:.1f} s; {cost.server['calls']:,} calls"
        yield Figure(
            f"{name}: SAP's modelled time over that of a full read",
            seconds_in_sap(cost.server) / full,
            at_most=most,
            note=note,
        )
    delivered = many.night.server["rows_delivered"]
    yield Figure(
        "A night: rows delivered over the table's rows",
        delivered / many.night.rows,
        at_most=0.1,
        note=f"{delivered:,} rows",
    )
    for name, small, large in (("First load", few.load, many.load), ("A night", few.night, many.night)):
        note = f"{large.peak_memory / MIB:.0f} and {small.peak_memory / MIB:.0f} MiB; {large.seconds:.1f} s"
        name = f"{name}: peak memory for {rows:,} rows over that for {rows // 10:,}"
        yield Figure(name, large.peak_memory / small.peak_memory, at_most=1.5, note=note)
    note = f"{many.load.ns_per_row:,.0f} and {many.extract.ns_per_row:,.0f} ns a row"
    yield Figure(
        "First load: client CPU over that of extract",
        many.load.cpu / many.extract.cpu,
        at_most=1.5,
        note=note,
    )
