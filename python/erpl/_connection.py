"""A connection to one SAP system, and the ways to read from it."""

import os
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self, Unpack

import pyarrow as pa

from erpl import _dictionary, _keywords
from erpl._check import Report, check
from erpl._errors import ConfigError
from erpl._extract import Extract, Reports
from erpl._extract_keywords import OVERLAP, Tables
from erpl._extras import require
from erpl._keywords import ReadKeywords, hide_unknown
from erpl._link import Link
from erpl._listing import Listing
from erpl._scan import Scan
from erpl._secrets import hides_variables

if TYPE_CHECKING:
    import pandas
    import polars


class Connection:
    """One SAP system, as `erpl.connect` returns it.

    It logs on at first use, and reuses its sessions. It can be shared between threads, survives a fork, and
    pickles. A pickle holds the password.
    """

    __module__ = "erpl"

    @hides_variables
    def __init__(self, link: Link) -> None:
        if not isinstance(link, Link):
            raise ConfigError("A Connection is made by erpl.connect().")
        self._link = link

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """The link comes first, so that a copy that fails leaves no half-made connection for a traceback to print."""
        return type(self), (self._link,), vars(self)

    def __repr__(self) -> str:
        return f"<erpl.Connection {self._link}{' (closed)' if self._link.closed else ''}>"

    def close(self) -> None:
        """End the reads in progress, and log off."""
        self._link.close()

    def describe(self, table: str) -> Listing:
        """The columns of a table or view: their names, keys, SAP and Arrow types, and descriptions."""
        return _dictionary.describe(self._link, table)

    def search_tables(self, name: str | None = None, text: str | None = None) -> Listing:
        """Find tables and views in SAP's dictionary. This needs the right to read DD02L and DD02T.

        Args:
            name: A part of the name, or a pattern for the whole name with `*` and `?`. In either case.
            text: Words that the description holds, in the logon language or in English. In either case.
        """
        return _dictionary.search_tables(self._link, name, text)

    def check(self) -> Report:
        """Try the transport, the logon, the authorizations, and on a few rows what erpl assumes about SAP.

        The report prints well, and its `ok` says whether reads can work. It holds no password, host name or
        table contents, so it can be forwarded to a Basis team.
        """
        return check(self._link)

    def scan_table(self, table: str, **keywords: Unpack[ReadKeywords]) -> Scan:
        """Plan a read without starting it. The keywords are those of `read_table`."""
        hide_unknown(keywords)
        return Scan(self._link, _keywords.encode(table, keywords), keywords.get("progress"))

    def read_table(self, table: str, **keywords: Unpack[ReadKeywords]) -> pa.Table:
        """Read a table or view, in key order. A read that fails returns nothing.

        Args:
            table: Its name, in either case.
            columns: Names in either case, returned in the order given. Default: all.
            filter: ABAP text, a dict, a list of (column, operator, value), or an Arrow table of keys.
            max_rows: Exactly this many rows, if there are as many. With one partition they are the first.
            partitions: The most calls in flight, or "auto" to find the system's knee. Default: 1.
            fetch_size: The most memory for rows in flight, with its unit, or in bytes. Default: "256MiB".
            package_size: The most rows in one call.
            paging: "auto", "keys" or "offsets".
            on_invalid: "raise", or "null" to read an invalid value as null and warn.
            as_text: Columns, or True for all, to return as SAP's text, unparsed.
            time_as: "time", or "string" for HH:MM:SS.
            currency: "stored", or "actual" to scale amounts by their currency's decimals.
            progress: Whether to show progress, or a function that is called with it.
        """
        hide_unknown(keywords)
        return self.scan_table(table, **keywords)._table()

    def read_pandas(self, table: str, **keywords: Unpack[ReadKeywords]) -> "pandas.DataFrame":
        """`read_table` into pandas. The columns stay Arrow's, so dates and amounts stay exact."""
        hide_unknown(keywords)
        arrow_types = require("pandas", "pandas").ArrowDtype
        frame: pandas.DataFrame = self.read_table(table, **keywords).to_pandas(types_mapper=arrow_types)
        return frame

    def read_polars(self, table: str, **keywords: Unpack[ReadKeywords]) -> "polars.DataFrame":
        """`read_table` into Polars."""
        hide_unknown(keywords)
        convert = require("polars", "polars").from_arrow
        frame: polars.DataFrame = convert(self.read_table(table, **keywords), rechunk=False)
        return frame

    def scan_polars(self, table: str, **keywords: Unpack[ReadKeywords]) -> "polars.LazyFrame":
        """`scan_table` as a LazyFrame, which sends its columns, filters and limit to SAP.

        Rows come in key order with one partition, and in order of arrival with more.
        """
        hide_unknown(keywords)
        require("polars", "polars")
        from erpl._polars import lazy_frame

        return lazy_frame(self.scan_table(table, **keywords))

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
        **keywords: Unpack[ReadKeywords],
    ) -> Reports:
        """Write tables as Parquet to `<path>/<TABLE>/<run>/`, so that a run that stops can be resumed.

        It returns when every table is complete, with a report of plain JSON values for each: `finished`, `run`,
        `path`, `full`, `rows`, `files`, `key`, `nulled`, `vanished`, `calls`, `retries`, `seconds`, `watermark` and
        `error`. Otherwise it raises `ExtractError`, whose `report` says what is done. `erpl.read_extract` reads the
        rows that the runs add up to.

        Args:
            tables: A name, a list of names, or a dict of keywords for each table.
            path: A local folder, or "s3://bucket/folder".
            run: The same run resumes, and is not repeated once finished. Default: the table's last run if that is
                unfinished, or else a new one.
            watermark: Read only the rows that one of these columns shows to be new or changed, and those in which
                all are empty. Each is a DATS, TIMESTAMP, TIMESTAMPL or UTCLONG, or a TIMS after its DATS.
            overlap: How far before the last run's mark to start: a timedelta, or a text such as "15m".
            since: Leave out the rows that were last stamped before this moment.
            timezone: The IANA name of the zone of a DATS and a TIMS.
            full: Read all rows, which also drops the deleted ones. Later runs go on from this one.
            deadline: When to stop, keep what has been read, and raise: a moment with its time zone, or a span from
                now such as "5h30m".
            **keywords: Those of `read_table`. `partitions` and `fetch_size` hold for all tables together, and
                `time_as` defaults to "string".
        """
        hide_unknown(keywords)
        own = {"run": run, "watermark": watermark, "overlap": overlap, "since": since, "timezone": timezone}
        return Extract(self._link, tables, path, deadline, {**own, "full": full, **keywords}).run()


@hides_variables
def connect(url: str | None = None, **options: Any) -> Connection:
    """Name an SAP system. The arguments are checked now, and the logon happens at first use.

    Keywords beat the URL, which beats `sapnwrfc.ini`. If neither names a system, `ERPL_URL` or variables such as
    `ERPL_ASHOST` do.

    Args:
        url: "sap://USER:password@host?sysnr=00&client=100", or "demo://" for the built-in simulator.
        **options: SAP's parameters (ashost, sysnr, client, user, passwd, lang, mshost, sysid, group, saprouter,
            snc_partnername, dest and the rest), and erpl's own: transport, sdk_path, partitions, fetch_size,
            max_connections, server_group, timeout, connect_timeout, retries, retry_for and read_function.
            `retry_for` is the seconds for which a read or extract that has begun waits for a system that cannot
            be reached. Default: 600.
    """
    if url is not None and not isinstance(url, str):
        raise ConfigError(
            f"The URL is a text, not {type(url).__name__}. Pass a dict of parameters as connect(**parameters)."
        )
    given = [(name, _text(name, value)) for name, value in options.items() if value is not None]
    return Connection(Link(None if url is None else _text("url", url), given, environment()))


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
