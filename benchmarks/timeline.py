"""Draws the README's picture: `python -m benchmarks.timeline > docs/timeline.svg`. Its times are modelled."""

import pyarrow as pa

from erpl.testing import Simulator

with Simulator(profile="trial", work_processes=4) as system:
    system.inject("drop", after=200, times=1)
    scan = system.connect().scan_table(
        "REPOSRC", columns=["PROGNAME"], partitions="auto", package_size=20_000, route="data"
    )
    pa.table(scan)
    print(scan.timeline(), end="")
