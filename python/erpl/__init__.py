"""Reads SAP tables through RFC_READ_TABLE into Arrow, in parallel.

>>> import erpl
>>> sap = erpl.connect("demo://")
>>> table = sap.read_table("REPOSRC", columns=["PROGNAME"], partitions=8)
"""

import importlib as _importlib
import typing as _typing

from erpl._compare import compare
from erpl._connection import Connection, connect
from erpl._core import __version__
from erpl._default import (
    describe,
    extract,
    read_pandas,
    read_polars,
    read_table,
    scan_polars,
    scan_table,
    search_tables,
    set_default,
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
    LogonError,
    ServerError,
    TableNotFoundError,
)
from erpl._read_extract import read_extract
from erpl._scan import Scan

__all__ = [
    "AuthorizationError",
    "ColumnNotFoundError",
    "CommunicationError",
    "ConfigError",
    "Connection",
    "DataError",
    "Error",
    "ExtractError",
    "FilterError",
    "LogonError",
    "Scan",
    "ServerError",
    "TableNotFoundError",
    "__version__",
    "compare",
    "connect",
    "describe",
    "extract",
    "read_extract",
    "read_pandas",
    "read_polars",
    "read_table",
    "scan_polars",
    "scan_table",
    "search_tables",
    "set_default",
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
