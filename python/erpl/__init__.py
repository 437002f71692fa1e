"""Reads SAP tables through RFC_READ_TABLE into Arrow, in parallel.

>>> import erpl
>>> sap = erpl.connect("demo://")  # a built-in simulator; help(erpl.connect) shows how to name a real system
>>> sap.describe("BKPF")
>>> table = sap.read_table("BKPF", columns=["BELNR", "BUDAT"], filter={"GJAHR": 2026}, partitions=4)

`connect` returns a `Connection`, whose methods find, read, sync and extract tables, and call function modules. Each
one that only reads is also a function of this module, which uses the system that ERPL_URL or `set_default` names.
`read_extract` and `compare` need no SAP system. Every error is an `erpl.Error`.

`erpl.testing` has the simulator for your own tests. `erpl.airflow` and `erpl.spark` connect erpl to those tools.
"""

import importlib as _importlib
import typing as _typing

from erpl._calls import Calls
from erpl._compare import compare
from erpl._connection import Connection, connect
from erpl._core import __version__
from erpl._default import (
    count,
    describe,
    describe_function,
    explain_sql,
    extract,
    read_pandas,
    read_polars,
    read_table,
    read_texts,
    scan_polars,
    scan_table,
    search_tables,
    set_default,
    sql,
    sync,
)
from erpl._errors import (
    AuthorizationError,
    ColumnNotFoundError,
    CommunicationError,
    ConfigError,
    DataError,
    Error,
    ExtractError,
    FilterError,
    FunctionError,
    LogonError,
    ServerError,
    TableNotFoundError,
)
from erpl._read_extract import read_extract
from erpl._scan import Scan
from erpl._session import Session

__all__ = [
    "AuthorizationError",
    "Calls",
    "ColumnNotFoundError",
    "CommunicationError",
    "ConfigError",
    "Connection",
    "DataError",
    "Error",
    "ExtractError",
    "FilterError",
    "FunctionError",
    "LogonError",
    "Scan",
    "ServerError",
    "Session",
    "TableNotFoundError",
    "__version__",
    "compare",
    "connect",
    "count",
    "describe",
    "describe_function",
    "explain_sql",
    "extract",
    "read_extract",
    "read_pandas",
    "read_polars",
    "read_table",
    "read_texts",
    "scan_polars",
    "scan_table",
    "search_tables",
    "set_default",
    "sql",
    "sync",
]

if _typing.TYPE_CHECKING:
    from erpl import airflow as airflow
    from erpl import spark as spark
    from erpl import testing as testing
else:

    def __getattr__(name):
        """These modules load at first use."""
        if name in ("airflow", "spark", "testing"):
            return _importlib.import_module(f"erpl.{name}")
        raise AttributeError(f"module 'erpl' has no attribute {name!r}")
