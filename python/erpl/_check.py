"""`Connection.check()`: the core's findings as a report."""

import platform

import pyarrow as pa

from erpl import _core
from erpl._display.check_report import Finding, Report
from erpl._handle import ClientHandle


def check(handle: ClientHandle, paging_proof: tuple[str, int] | None = None) -> Report:
    """`paging_proof` is a table on which to prove paging by key, and the rows to read of it."""
    # Not `platform.platform()`: the name of a kernel's build can hold that of a host.
    python = f"{platform.python_implementation()} {platform.python_version()}"
    versions = f"erpl {_core.__version__}, pyarrow {pa.__version__}, {python}, {platform.system()} {platform.machine()}"
    with handle.use_even_if_refused() as client:
        report = client.check(versions, paging_proof, handle.log)
    return Report([Finding(*finding) for finding in report["findings"]], report["ok"], report["conclusion"])
