"""The default connection, and the functions that use it."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypeVar, Unpack

import pyarrow as pa

from erpl._arguments.filters import FilterArgument
from erpl._arguments.job import OVERLAP, Tables
from erpl._arguments.read import ReadKeywords, hide_unknown
from erpl._arguments.storage import StorageOptions
from erpl._arguments.sync import MAX_DELETES, RECHECK
from erpl._connection import Connection, connect, environment
from erpl._display.listing import Listing
from erpl._display.progress import Choice
from erpl._errors import ConfigError
from erpl._job import Reports
from erpl._scan import Scan
from erpl._secrets import hides_variables

if TYPE_CHECKING:
    import pandas
    import polars

_Function = TypeVar("_Function", bound=Callable[..., object])

_chosen: Connection | None = None
# The connection that the environment names. Its key is a hash of the variables, since they hold the password.
_from_environment: dict[int, Connection] = {}
# Earlier connections whose logon SAP refused. Trying the same logon again would lock the user.
_refused: set[Connection] = set()


@hides_variables
def set_default(connection: Connection | None) -> None:
    """Choose the connection that `erpl.read_table` and the other functions of the module use.

    With None, the environment names the system again. If it does so already, None drops that connection, and the
    next read logs on afresh, even if SAP has refused the last logon.
    """
    global _chosen
    if connection is not None and not isinstance(connection, Connection):
        raise ConfigError("set_default takes a connection, as in erpl.set_default(erpl.connect(...)).")
    if connection is None and _chosen is None:
        _from_environment.clear()
        _refused.clear()
    _chosen = connection


@hides_variables
def default() -> Connection:
    if _chosen is not None:
        return _chosen
    for key, earlier in list(_from_environment.items()):
        if earlier._handle.is_refused:
            _refused.add(earlier)
            _from_environment.pop(key, None)
    variables = hash(frozenset(environment().items()))
    if (connection := _from_environment.get(variables)) is None:
        # This reads sapnwrfc.ini again, where the password may have been corrected.
        fresh = connect()
        for earlier in list(_refused):
            if earlier._handle.logs_on_like(fresh._handle):
                return earlier
        # Of two threads that get here together one wins, so that only one logs on first.
        connection = _from_environment.setdefault(variables, fresh)
        for stale in set(_from_environment) - {variables}:
            _from_environment.pop(stale, None)
    return connection


def _with_method_help(function: _Function) -> _Function:
    """Gives `help()` the whole text of the `Connection` method of the same name."""
    function.__doc__ = (
        f"{inspect.getdoc(getattr(Connection, function.__name__))}\n\n"
        "This function uses the connection given to `set_default`, or else the system that ERPL_URL names."
    )
    return function


@_with_method_help
def describe(table: str) -> Listing:
    """`Connection.describe` on the default connection."""
    return default().describe(table)


@_with_method_help
def search_tables(name: str | None = None, text: str | None = None) -> Listing:
    """`Connection.search_tables` on the default connection."""
    return default().search_tables(name, text)


@_with_method_help
def scan_table(table: str, **keywords: Unpack[ReadKeywords]) -> Scan:
    """`Connection.scan_table` on the default connection."""
    hide_unknown(keywords)
    return default().scan_table(table, **keywords)


@_with_method_help
def read_table(table: str, **keywords: Unpack[ReadKeywords]) -> pa.Table:
    """`Connection.read_table` on the default connection."""
    hide_unknown(keywords)
    return default().read_table(table, **keywords)


@_with_method_help
def read_pandas(
    table: str, *, dtype_backend: Literal["pyarrow", "numpy"] = "pyarrow", **keywords: Unpack[ReadKeywords]
) -> "pandas.DataFrame":
    """`Connection.read_pandas` on the default connection."""
    hide_unknown(keywords)
    return default().read_pandas(table, dtype_backend=dtype_backend, **keywords)


@_with_method_help
def read_polars(table: str, **keywords: Unpack[ReadKeywords]) -> "polars.DataFrame":
    """`Connection.read_polars` on the default connection."""
    hide_unknown(keywords)
    return default().read_polars(table, **keywords)


@_with_method_help
def scan_polars(table: str, **keywords: Unpack[ReadKeywords]) -> "polars.LazyFrame":
    """`Connection.scan_polars` on the default connection."""
    hide_unknown(keywords)
    return default().scan_polars(table, **keywords)


@_with_method_help
def count(
    table: str,
    *,
    filter: "FilterArgument | None" = None,
    partitions: int | Literal["auto"] | None = None,
    currency: Literal["stored", "actual"] = "stored",
) -> int:
    """`Connection.count` on the default connection."""
    return default().count(table, filter=filter, partitions=partitions, currency=currency)


@_with_method_help
def sql(
    query: str,
    *,
    partitions: int | Literal["auto"] | None = None,
    currency: Literal["stored", "actual"] = "stored",
    on_invalid: Literal["raise", "null"] = "raise",
    progress: Choice = None,
) -> pa.Table:
    """`Connection.sql` on the default connection."""
    return default().sql(
        query, partitions=partitions, currency=currency, on_invalid=on_invalid, progress=progress
    )


@_with_method_help
def explain_sql(
    query: str,
    *,
    partitions: int | Literal["auto"] | None = None,
    currency: Literal["stored", "actual"] = "stored",
    on_invalid: Literal["raise", "null"] = "raise",
) -> str:
    """`Connection.explain_sql` on the default connection."""
    return default().explain_sql(query, partitions=partitions, currency=currency, on_invalid=on_invalid)


@_with_method_help
@hides_variables
def extract(
    tables: Tables,
    path: str | os.PathLike[str],
    *,
    run: str | None = None,
    watermark: str | Sequence[str] | None = None,
    overlap: timedelta | str = OVERLAP,
    since: date | str | None = None,
    timezone: str | None = None,
    full: bool = False,
    deadline: datetime | timedelta | str | None = None,
    storage_options: StorageOptions | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Reports:
    """`Connection.extract` on the default connection."""
    hide_unknown(keywords)
    return default().extract(
        tables,
        path,
        run=run,
        watermark=watermark,
        overlap=overlap,
        since=since,
        timezone=timezone,
        full=full,
        deadline=deadline,
        storage_options=storage_options,
        **keywords,
    )


@_with_method_help
@hides_variables
def sync(
    tables: Tables,
    path: str | os.PathLike[str],
    *,
    watermark: str | Sequence[str] | None = None,
    overlap: timedelta | str = OVERLAP,
    timezone: str | None = None,
    follows: str | None = None,
    change_documents: str | None = None,
    recheck: int = RECHECK,
    on_missed: Literal["reread", "mend"] = "reread",
    deletes: Literal["remove", "mark"] = "remove",
    max_deletes: float = MAX_DELETES,
    full: bool = False,
    deadline: datetime | timedelta | str | None = None,
    storage_options: StorageOptions | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Reports:
    """`Connection.sync` on the default connection."""
    hide_unknown(keywords)
    return default().sync(
        tables,
        path,
        watermark=watermark,
        overlap=overlap,
        timezone=timezone,
        follows=follows,
        change_documents=change_documents,
        recheck=recheck,
        on_missed=on_missed,
        deletes=deletes,
        max_deletes=max_deletes,
        full=full,
        deadline=deadline,
        storage_options=storage_options,
        **keywords,
    )


@_with_method_help
def describe_function(name: str, *, fields: bool = False) -> Listing:
    """`Connection.describe_function` on the default connection."""
    return default().describe_function(name, fields=fields)


@_with_method_help
def read_texts(
    object: str,
    *,
    names: str | Iterable[str] | None = None,
    ids: str | Iterable[str] | None = None,
    languages: str | Iterable[str] | None = None,
    partitions: int | Literal["auto"] | None = None,
) -> pa.Table:
    """`Connection.read_texts` on the default connection."""
    return default().read_texts(object, names=names, ids=ids, languages=languages, partitions=partitions)
