"""Client CPU of the narrow read over TLS and with SNC, against a plain one. The simulator compresses as SAP does."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

from benchmarks import kerberos
from benchmarks.figures import Figure
from benchmarks.harness import NARROW, fresh_read, in_process, stored
from erpl.testing import Simulator


def measure(quick: bool) -> Iterator[Figure]:
    request = {**NARROW, "max_rows": 300_000 if quick else None}
    expected = stored(**request)
    with (
        tempfile.TemporaryDirectory() as folder,
        kerberos.realm(Path(folder)) as realm,
        mock.patch.dict(os.environ, realm.environment),
        Simulator(compression="sap") as system,
    ):
        snc = system.add_snc(kerberos.SYSTEM)
        urls = {
            "plain": system.url,
            "TLS": system.add_websocket(),
            "SNC": snc,
            "SNC that only signs": f"{snc}&snc_qop=2",
        }
        servers = {name: replace(in_process(system), logon={"url": url}) for name, url in urls.items()}
        for route in ("data", "et_data"):
            # They take turns, so that a busy host slows all alike.
            rounds = [
                {
                    name: fresh_read("native", server, expected, **request, route=route)
                    for name, server in servers.items()
                }
                for _ in range(1 if quick else 3)
            ]
            best = {name: min(costs[name].ns_per_row for costs in rounds) for name in servers}
            plain = best.pop("plain")
            for name, cost in best.items():
                yield Figure(
                    f"by {route.upper()}, {name}: CPU over that of a plain read",
                    cost / plain,
                    at_most=1.3 if name == "TLS" else None,
                    note=f"{cost:.1f} ns a row; plain {plain:.1f}",
                )
