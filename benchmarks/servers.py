"""MODELLED throughput over three unequal application servers, on the profile "trial"."""

import math
import time
from collections.abc import Iterator

from benchmarks.figures import Figure
from erpl.testing import Simulator

# Dialog work processes and speed. The quotas are half of the processes.
SERVERS = ((8, 1.0), (6, 0.5), (4, 2.0))
PAGE_ROWS = 32768
PAGE_SECONDS = 0.005 + PAGE_ROWS * 12e-6


def measure(quick: bool) -> Iterator[Figure]:
    rows = 3_000_000 if quick else 14_000_000
    quotas = [processes // 2 for processes, _ in SERVERS]
    with Simulator(profile="trial", work_processes=SERVERS[0][0]) as system:
        for processes, speed in SERVERS[1:]:
            system._add_server(work_processes=processes, speed=speed)
        with system.connect(server_group="parallel_generators") as sap:
            started = time.perf_counter()
            scan = sap.scan_table(
                "D010TAB", max_rows=rows, partitions=12, package_size=PAGE_ROWS, route="data", progress=False
            )
            if sum(batch.num_rows for batch in scan.batches()) != rows:
                raise SystemExit("The read over the server group did not return the rows asked for.")
            seconds = time.perf_counter() - started
        peaks = [server["counters"]["peak_calls_in_flight"] for server in system._servers]
    capacity = sum(quota * speed for quota, (_, speed) in zip(quotas, SERVERS, strict=True))
    ideal = math.ceil(rows / PAGE_ROWS) * PAGE_SECONDS / capacity
    yield Figure(
        "throughput over what the quotas allow", ideal / seconds, at_least=0.9, note=f"{seconds:.1f} s"
    )
    excess = max(peak - quota for peak, quota in zip(peaks, quotas, strict=True))
    yield Figure(
        "calls in flight above a server's quota", excess, at_most=0, note=f"peaks {peaks}, quotas {quotas}"
    )
