"""A connection to one SAP system, and the ways to read from it."""

import os
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import pyarrow as pa

from erpl import _catalog, _count, _pandas
from erpl._arguments import read as read_arguments
from erpl._arguments.extract import EXTRACT
from erpl._arguments.filters import FilterArgument
from erpl._arguments.job import OVERLAP, Tables
from erpl._arguments.read import ReadKeywords, hide_unknown
from erpl._arguments.storage import StorageOptions
from erpl._arguments.sync import MAX_DELETES, RECHECK, SYNC
from erpl._check import check
from erpl._display.check_report import Report
from erpl._display.listing import Listing
from erpl._display.progress import Choice
from erpl._errors import ConfigError
from erpl._extras import require
from erpl._functions import FunctionMethods
from erpl._handle import ClientHandle
from erpl._job import Job, Reports
from erpl._scan import Scan
from erpl._secrets import hides_variables

if TYPE_CHECKING:
    import pandas
    import polars

    from erpl._sql import Query


class Connection(FunctionMethods):
    """One SAP system, as `erpl.connect` returns it.

    It logs on at its first use, and keeps its logons for later reads until `close()` or the end of a `with` block.
    Threads may share it. It also works after a fork, and can be pickled. The pickle holds the password.
    """

    __module__ = "erpl"

    @hides_variables
    def __init__(self, handle: ClientHandle) -> None:
        if not isinstance(handle, ClientHandle):
            raise ConfigError("A Connection is made by erpl.connect().")
        self._handle = handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """The handle comes first, so that a copy that fails leaves no half-made connection for a traceback to print."""
        return type(self), (self._handle,), vars(self)

    def __repr__(self) -> str:
        return f"<erpl.Connection {self._handle}{' (closed)' if self._handle.closed else ''}>"

    def close(self) -> None:
        """Cancel the reads and calls in progress, and log off. Any later use raises `erpl.Error`."""
        self._handle.close()

    def describe(self, table: str) -> Listing:
        """List the columns of a table or view, with their keys, SAP and Arrow types, and descriptions.

        It reads no rows. Print the result, or pass it to `pyarrow.table` to work with it.

        >>> print(sap.describe("BKPF"))
        """
        return _catalog.describe(self._handle, table)

    def search_tables(self, name: str | None = None, text: str | None = None) -> Listing:
        """Find tables and views by name or description. Upper and lower case do not matter.

        The user needs the right to read DD02L and DD02T, SAP's lists of tables. Print the result, or pass it to
        `pyarrow.table`. Its columns are `name`, `kind` and `description`.

        >>> print(sap.search_tables(text="document header"))

        Args:
            name: A part of the name, or a pattern for the whole name with `*` and `?`.
            text: Words that must all be in the description, in the logon language or in English.
        """
        return _catalog.search_tables(self._handle, name, text)

    def check(self) -> Report:
        """Test the logon, the user's authorizations, and on a few rows what erpl assumes about SAP.

        Print the report to see what works and what to ask for. Its `ok` says whether reads can work. It holds no
        password, host name or table contents, so you can forward it to the SAP administrators (the Basis team).
        """
        return check(self._handle)

    def scan_table(self, table: str, **keywords: Unpack[ReadKeywords]) -> Scan:
        """Define a read without starting it. The keywords are those of `read_table`.

        Use the `Scan` for a table that does not fit into memory, or to see with `explain()` what SAP will be asked.

        >>> for batch in sap.scan_table("BKPF", partitions=4).batches():
        ...     print(batch.num_rows)
        """
        hide_unknown(keywords)
        return Scan(self._handle, read_arguments.parse(table, keywords), keywords.get("progress"))

    def read_table(self, table: str, **keywords: Unpack[ReadKeywords]) -> pa.Table:
        """Read a table or view into a `pyarrow.Table`, in the order of its primary key where SAP can sort.

        Every row that exists throughout the read comes back exactly once, or the read raises and returns nothing.
        The result is not a snapshot: each row is as it was when its page was read.

        >>> headers = sap.read_table("BKPF", columns=["BUKRS", "BELNR", "GJAHR"], filter={"GJAHR": 2026})
        >>> items = sap.read_table("BSEG", columns=["BELNR", "DMBTR"], filter=headers)

        Args:
            table: The table's name, in upper or lower case.
            columns: The columns to return, in this order. Default: all. Fewer columns are much faster. A dict such
                as `{"VBELN": "order"}` also renames them.
            filter: The rows to return, which SAP selects. One of: a dict such as `{"BUKRS": ["1000", "2000"]}`; a
                list of conditions that must all hold, such as `[("BUDAT", ">=", date(2026, 1, 1))]`; a list of such
                lists, of which one must hold; an Arrow table or DataFrame of keys; or ABAP text such as `"GJAHR =
                '2026'"`. The operators are =, !=, <, <=, >, >=, in, not in, between and like. A table of keys may be
                an item of a list of conditions. In a dict, several values mean "one of these", never a range.
            max_rows: Stop after this many rows. With one partition they are the first in key order.
            partitions: The most calls to SAP at the same time. Each occupies one of SAP's work processes, so ask
                your Basis team what the system can spare. "auto" adds calls for as long as that makes the read
                faster, up to `max_connections` or else 8. Default: the connection's, which is 1.
            fetch_size: The most memory for rows on their way from SAP, in bytes or as a text such as "1GiB". The
                finished table comes on top. Default: the connection's, which is "256MiB".
            package_size: The most rows in one call. Default: 32,768, or fewer if the rows are wide.
            paging: "auto" and "keys" cut the table into ranges of its key; "keys" raises if it has no usable key.
                "offsets" skips rows instead, which costs SAP more and can lose rows if the table changes meanwhile.
            route: How SAP sends the rows, where both ways give the same values. "data" is compressed, and takes the
                fewest bytes. "et_data" is not, and can take SAP less time. With "auto", the default, a long read
                times both and keeps the faster.
            on_invalid: What happens to a value that is not valid for its type, such as the date 20260231, or that
                SAP cannot send whole. "raise", the default, raises `DataError`. "null" returns null and warns.
            as_text: Columns to return as SAP's text, unparsed, or True for all.
            time_as: "time", the default, or "string" for HH:MM:SS, which can also hold SAP's 24:00:00.
            currency: SAP stores every amount with two decimals, so that 1,000 yen is 10.00. "stored", the default,
                returns that. "actual" returns the real amount, and looks the currency up if it is in another table.
            names: "technical", the default, for SAP's names of the columns, or "labels" for their descriptions.
            conversion_exits: True for values as SAP's screens show them: numbers without their leading zeros, and
                languages as "EN".
            texts: Columns of codes, each of which gets its text beside it, as MATNR gets MATNR_TEXT.
            progress: True or False to show or hide progress. By default a terminal or notebook shows it for a longer
                read. A function is called with a dict like `Scan.stats`, at least once for each page.

        Raises:
            erpl.Error: Or one of its subclasses, such as `TableNotFoundError`, `AuthorizationError` or
                `FilterError`. The message says what to do.
        """
        hide_unknown(keywords)
        return self.scan_table(table, **keywords)._table()

    def read_pandas(
        self,
        table: str,
        *,
        dtype_backend: Literal["pyarrow", "numpy"] = "pyarrow",
        **keywords: Unpack[ReadKeywords],
    ) -> "pandas.DataFrame":
        """Read a table into a pandas DataFrame. The other keywords are those of `read_table`.

        Args:
            dtype_backend: With "pyarrow", the default, the columns have Arrow's types, and amounts stay exact. With
                "numpy", amounts are `float64` and dates `datetime64`, which every part of pandas can work with.
        """
        hide_unknown(keywords)
        backend = read_arguments.choice({"dtype_backend": dtype_backend}, "dtype_backend", "pyarrow", "numpy")
        require("pandas", "pandas")
        return _pandas.to_frame(self.read_table(table, **keywords), backend)

    def read_polars(self, table: str, **keywords: Unpack[ReadKeywords]) -> "polars.DataFrame":
        """Read a table into a Polars DataFrame. The keywords are those of `read_table`."""
        hide_unknown(keywords)
        convert = require("polars", "polars").from_arrow
        frame: polars.DataFrame = convert(self.read_table(table, **keywords), rechunk=False)
        return frame

    def scan_polars(self, table: str, **keywords: Unpack[ReadKeywords]) -> "polars.LazyFrame":
        """Define a read as a Polars LazyFrame. The keywords are those of `read_table`.

        When the query runs, erpl sends its columns, its limit and what it can of its filters to SAP. Rows come in
        key order with one partition, and in order of arrival with more.

        >>> sap.scan_polars("BKPF").filter(pl.col("BUKRS") == "1000").select("BELNR").collect()
        """
        hide_unknown(keywords)
        require("polars", "polars")
        from erpl._polars import lazy_frame

        return lazy_frame(self.scan_table(table, **keywords))

    def count(
        self,
        table: str,
        *,
        filter: "FilterArgument | None" = None,
        partitions: int | Literal["auto"] | None = None,
        currency: Literal["stored", "actual"] = "stored",
    ) -> int:
        """Count the rows that `read_table` would return, while SAP sends next to none of them.

        >>> sap.count("BKPF", filter={"GJAHR": 2026})

        Args:
            table: The table's name, in upper or lower case.
            filter: The rows to count, as for `read_table`. Default: all.
            partitions: The most calls to SAP at the same time, as for `read_table`.
            currency: "actual" if the filter's amounts are actual ones, as for `read_table`.
        """
        return _count.count(self._handle, table, filter=filter, partitions=partitions, currency=currency)

    def sql(
        self,
        query: str,
        *,
        partitions: int | Literal["auto"] | None = None,
        currency: Literal["stored", "actual"] = "stored",
        on_invalid: Literal["raise", "null"] = "raise",
        progress: Choice = None,
    ) -> pa.Table:
        """Run a query in DuckDB's SQL, in which table names are SAP's. It needs the extra `sql`.

        SAP gets the columns, the conditions, the limit and the join keys that it can take. DuckDB applies everything
        again, so that changes the load on SAP and never the result. `explain_sql` shows what will be sent.

        >>> sap.sql("SELECT BUKRS, count(*) FROM BKPF WHERE GJAHR = '2026' GROUP BY BUKRS")

        Args:
            query: One SELECT. Values compare as they are stored, so a document number has its leading zeros.
            partitions: The most calls to SAP at the same time, as for `read_table`.
            currency: "actual" corrects the amounts in currencies without two decimals, as for `read_table`.
            on_invalid: "null" makes the query see NULL for an invalid value, as for `read_table`.
            progress: As for `read_table`, for each table that is read.
        """
        return self._query(
            query, partitions=partitions, currency=currency, on_invalid=on_invalid, progress=progress
        ).run()

    def explain_sql(
        self,
        query: str,
        *,
        partitions: int | Literal["auto"] | None = None,
        currency: Literal["stored", "actual"] = "stored",
        on_invalid: Literal["raise", "null"] = "raise",
    ) -> str:
        """Say what `sql` would ask of SAP for each table of a query, without reading any rows."""
        return self._query(query, partitions=partitions, currency=currency, on_invalid=on_invalid).explain()

    def _query(self, query: str, **keywords: Unpack[ReadKeywords]) -> "Query":
        require("duckdb", "sql")
        from erpl._sql import Query

        return Query(self._handle, query, keywords)

    @hides_variables
    def extract(
        self,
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
        """Write tables as Parquet files, for a scheduled job. A call that stops is resumed by the next.

        Each call is a run, and writes to `<path>/<TABLE>/<run>/`. With a `watermark`, the first run reads all rows
        and each later run only the new and changed ones. `erpl.read_extract` merges the runs into the current rows.
        It follows the latest run's filter and columns, so give each selection of a table a path of its own.

        >>> report = sap.extract("MARA", "lake", watermark=["ERSDA", "LAEDA"], partitions=4)
        >>> materials = erpl.read_extract("lake", "MARA").read_all()

        Args:
            tables: A name, a list of names, or a dict that gives each table its own keywords.
            path: A local folder, "s3://bucket/folder", "gs://bucket/folder" or
                "abfss://container@account.dfs.core.windows.net/folder".
            run: A name for this run, such as the date. Calling with the same name again resumes the run, or does
                nothing if it has finished. Default: resume the table's last run if that is unfinished, and else
                start a new one.
            watermark: Columns that say when a row was created or changed. A run reads the rows in which one of them
                is recent, and those in which all are empty. Each is a date (DATS), a time (TIMS) that follows its
                date in the list, or a time stamp (TIMESTAMP, TIMESTAMPL or UTCLONG).
            overlap: How far before the last run's newest stamp to start, to catch rows that were saved late. A
                timedelta, or a text such as "15m".
            since: Leave out the rows whose stamps are all before this date or time.
            timezone: The time zone of SAP's dates and times, such as "Europe/Berlin". Default: UTC-12, which
                misses nothing but reads up to 26 hours of changes again.
            full: Read all rows even with a watermark. Only such a run drops the rows that were deleted in SAP.
            deadline: When to stop, keep what has been read, and raise. A time with its zone, or a span from now such
                as "5h30m".
            storage_options: The cloud's settings, under the keys that Polars and deltalake take, such as
                {"region": "eu-central-1"}. Default: the cloud's usual variables and sign-in.
            **keywords: Those of `read_table`. `partitions` and `fetch_size` hold for all tables together, and
                `time_as` defaults to "string".

        Returns:
            For each table a dict of plain JSON values: `finished`, `run`, `path`, `full`, `rows`, `files`, `key`,
                `nulled`, `vanished`, `calls`, `retries`, `seconds`, `watermark` and `error`.

        Raises:
            ExtractError: If any table is not complete. Its `report` says what is done.
        """
        hide_unknown(keywords)
        own = {"run": run, "watermark": watermark, "overlap": overlap, "since": since, "timezone": timezone}
        shared = {**own, "full": full, **keywords}
        return Job(EXTRACT, self._handle, tables, path, deadline, shared, storage_options).run()

    @hides_variables
    def sync(
        self,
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
        """Keep a Delta table equal to each SAP table: inserts, updates and deletes. It needs the extra `delta`.

        The copy of a table is at `<path>/<TABLE>`, and changes in one commit. A call that stops is resumed by the
        next. Without a hint, each run reads the whole table. With one, it reads the rows that the hint names, finds
        other inserts and deletes by counting, and rechecks a share of the table.

        >>> tables = {"VBAK": {"watermark": ["ERDAT", "ERZET", "AEDAT"]}, "VBAP": {"follows": "VBAK"}}
        >>> report = sap.sync(tables, "lake", partitions=4)

        Args:
            tables: A name, a list of names, or a dict that gives each table its own keywords.
            path: A local folder, "s3://bucket/folder", "gs://bucket/folder" or
                "abfss://container@account.dfs.core.windows.net/folder".
            watermark: A hint: columns that say when a row was created or changed, as for `extract`.
            overlap: How far before the last run to look for stamps and change documents, as for `extract`.
            timezone: The time zone of SAP's dates and times, as for `extract`.
            follows: A hint: another table of this call. Rows are read again when the row with their values in that
                table's key columns has changed, as items are with their header.
            change_documents: A hint: the class under which SAP's change log CDHDR lists this table, such as "DEBI".
            recheck: With hints, compare every row with SAP within this many runs. 0 turns that off.
            on_missed: What to do if the recheck shows a change that the hints missed. "reread" reads the whole
                table in this run, and "mend" corrects only the rechecked rows.
            deletes: "mark" keeps a deleted or archived row, with the time in the column `_erpl_deleted_at`.
            max_deletes: Change nothing, and raise, if a run would delete a larger share of a copy that has 1,000
                rows or more.
            full: Read the whole table now, whatever the hints.
            deadline: When to stop, keep what has been read, and raise, as for `extract`.
            storage_options: The cloud's settings, as for `extract`.
            **keywords: Those of `read_table`, but for `max_rows`. Key columns that `columns` lacks are added.
                `partitions` and `fetch_size` hold for all tables together. Times of day are texts.

        Returns:
            For each table a dict of plain JSON values: `finished`, `error`, `path`, `version`, `full`, `rows`,
                `inserted`, `updated`, `deleted`, `missed`, `missed_columns`, `calls` and `seconds`.

        Raises:
            ExtractError: If any table is not up to date. Its `report` says what is done.
        """
        hide_unknown(keywords)
        hints = {"watermark": watermark, "follows": follows, "change_documents": change_documents}
        checks = {"recheck": recheck, "on_missed": on_missed, "deletes": deletes, "max_deletes": max_deletes}
        shared = {**hints, **checks, "overlap": overlap, "timezone": timezone, "full": full, **keywords}
        return Job(SYNC, self._handle, tables, path, deadline, shared, storage_options).run()


@hides_variables
def connect(url: str | None = None, **options: Any) -> Connection:
    """Name an SAP system. The arguments are checked now, and the logon happens at the first use.

    >>> sap = erpl.connect("demo://")
    >>> sap = erpl.connect(ashost="sap.example.com", sysnr="00", client="100", user="READER", passwd=password)
    >>> sap = erpl.connect(dest="PRD")

    A keyword overrides the URL, which overrides `sapnwrfc.ini`. If the call names no system, the environment does,
    with ERPL_URL or with variables such as ERPL_ASHOST. The connection is encrypted only with `wshost`, `saps://` or
    SNC. Without them, erpl sends no password to a public address unless `snc_mode=0` allows it.

    If the call names a system, ERPL_USER and ERPL_PASSWD are ignored, so that a password never goes to the wrong one.

    Args:
        url: "sap://USER:password@host?sysnr=00&client=100", "saps://USER:password@host:44300?client=100" for
            WebSocket RFC over TLS, or "demo://" for the built-in simulator.
        **options: The keywords below, and the other connection parameters of SAP's SDK.

    Keyword Args:
        ashost, sysnr: An application server's host, and its two-digit system number.
        mshost, sysid, msserv, group: Or a message server, which picks an application server from a logon group.
        wshost, wsport: Or the host and HTTPS port of WebSocket RFC, which TLS encrypts.
        dest: Or a destination in `sapnwrfc.ini`, which is in the working directory or at RFC_INI.
        client: The three-digit number of the tenant within the system.
        user, passwd, lang: The logon, and the language of descriptions. Default language: "EN".
        saprouter: A route through SAP's proxy, such as "/H/router.example.com".
        tls_ca_file, tls_fingerprint: Trust these CAs, or one certificate by its SHA-256. Default: this machine's CAs.
        tls_cert_file, tls_key_file: Log on with a client certificate, in PEM.
        snc_partnername, snc_lib: The system's name for SNC, SAP's own encryption, and the library that does it.
        transport: "native" for erpl's own client, or "sdk" for SAP's. Default: "auto", the SDK if it is installed.
        sdk_path: The SDK's folder. Default: SAPNWRFC_HOME.
        partitions, fetch_size: The defaults for this connection's reads. See `read_table`.
        max_connections: The most logons at once, over all reads and threads. Default: no limit.
        server_group: Spread calls over the application servers of this group (transaction RZ12).
        timeout, connect_timeout: The seconds that one call and one logon may take. Default: 3600 and 20.
        retries: How often a failed call is retried. Default: 4.
        retry_for: The seconds for which a read that has begun waits for an unreachable system. Default: 600.
        read_function: A function to call in place of RFC_READ_TABLE, such as "/SAPDS/RFC_READ_TABLE2".
    """
    if url is not None and not isinstance(url, str):
        raise ConfigError(
            f"The URL is a text, not {type(url).__name__}. Pass a dict of parameters as connect(**parameters)."
        )
    return open_connection(url, options, is_generated=False)


def open_connection(url: str | None, options: dict[str, Any], *, is_generated: bool) -> Connection:
    """Error messages do not mention a URL that `is_generated`, since the user has not written it."""
    given = [(name, _text(name, value)) for name, value in options.items() if value is not None]
    return Connection(
        ClientHandle(None if url is None else _text("url", url), given, environment(), is_generated)
    )


def environment() -> dict[str, str]:
    """The variables that the core reads. It can take only those in valid Unicode."""
    ours = [item for item in os.environ.items() if item[0].startswith("ERPL_") or item[0] == "RFC_INI"]
    return {name: value for name, value in ours if _is_unicode(name + value)}


def _is_unicode(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text)


def _text(name: str, value: object) -> str:
    text = str(value.total_seconds() if hasattr(value, "total_seconds") else value)
    if isinstance(value, bytes) or not _is_unicode(text):
        raise ConfigError(f"{name} must be a text in valid Unicode. Decode it first.")
    return text
