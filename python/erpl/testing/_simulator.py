"""A simulated SAP system on loopback, for tests that have no real one."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, get_args
from urllib.parse import quote

import pyarrow as pa

from erpl import _core
from erpl._secrets import hides_variables
from erpl.testing import _functions
from erpl.testing._functions import Code, ParameterType
from erpl.testing._long_texts import text_lines
from erpl.testing._tables import ColumnType, NewTable, as_table, define, internal, names

if TYPE_CHECKING:
    from erpl import Connection

Generation = Literal["classic", "early", "late"]
Profile = Literal["none", "published", "trial", "wan", "column", "lan", "thin"]
Kind = Literal["table", "view", "cds", "pool", "structure"]
Compression = Literal["fast", "sap"]
Fault = Literal[
    "drop",
    "drop_reply",
    "drop_mid_reply",
    "stall",
    "dump",
    "time_limit",
    "out_of_memory",
    "message",
    "db_error",
    "silent_hello",
    "silent_gateway",
    "silent_logon",
]

USER, PASSWORD, CLIENT = _core.Simulator.LOGON


File = str | os.PathLike[str]


def _path(file: File | None) -> str | None:
    return None if file is None else os.fspath(file)


@dataclass(frozen=True)
class _Injection:
    """The arguments of `Simulator.inject`. The core reads them by these names."""

    fault: Fault
    after: int
    times: int | None
    function: str | None
    table: str | None
    above_calls: int | None
    above_rows: int | None
    seconds: float | None


class Simulator:
    """A simulated SAP system on 127.0.0.1, for testing a pipeline without a real one.

    It speaks RFC, SAP's protocol for remote function calls, so any RFC client can log on: as user "DEMO"
    with password "demo", in client "001". (In SAP a *client* is a tenant, with its own rows in most
    tables.) It copies SAP's known flaws, but has not been compared with a live system.

    It starts with demo tables such as SFLIGHT (94 rows), BKPF (25,000), VBAK (50,000) and REPOSRC (2.87
    million), and runs until it is closed. `add_table` and `add_function` add your own, `inject` makes calls
    fail, and `rows` gives what a correct read must return. An invalid argument raises `ValueError`.

    >>> with Simulator(generation="classic") as system:
    ...     system.add_table("ZPRICES", {"ID": ["A", "B"], "PRICE": [12, 7]}, key="ID")
    ...     system.inject("drop", times=1, table="ZPRICES")
    ...     table = system.connect().read_table("ZPRICES")

    Args:
        generation: Which version of RFC_READ_TABLE, the SAP function that returns rows, the system has.
            "classic" is the oldest: it cannot sort, returns at most 512 characters of a row, and fails on
            a table with a string column. "early" can sort and can return rows of any width, but silently
            drops unknown columns and cuts long decimals. "late" is the newest, and mends most of that.
        work_processes: How many calls the server runs at once. Further calls wait in a queue.
        max_connections: The server refuses connections beyond this many. None is no limit.
        memory_limit: A call that holds more bytes of rows than this ends in a short dump, which is SAP's
            word for a crashed call. None is no limit.
        profile: A model, not a measurement, of the time that SAP takes. With "none", calls take only
            their CPU time. "trial" takes 5 ms per call, 12 µs per row returned and 0.45 µs per row
            skipped. The others vary it: with "wan" a call takes 40 ms, with "published" each further
            running call slows all by 6.5%, and "column" (a column store) adds 20 ns for each row that
            matches the filter, returned or not. "lan" and "thin" also charge for a row's width and for
            compressing it, and send all replies over one link, of 1 Gbit/s and of 50 Mbit/s.
        time_scale: Multiplies every time of the profile. 0.1 runs ten times as fast.
        compression: How replies are compressed. "fast" costs the simulator little CPU. "sap" is close to
            SAP's own in size and cost; use it to measure bytes or the client's CPU time.
        seed: Chooses the demo tables' rows, and the order of unsorted results.
        port: The TCP port to listen on. 0 takes any free one.
    """

    def __init__(
        self,
        *,
        generation: Generation = "late",
        work_processes: int = 8,
        max_connections: int | None = None,
        memory_limit: int | None = None,
        profile: Profile = "none",
        time_scale: float = 1.0,
        compression: Compression = "fast",
        seed: int = 0,
        port: int = 0,
    ) -> None:
        settings = {
            "generation": generation,
            "work_processes": work_processes,
            "profile": profile,
            "time_scale": time_scale,
            "compression": compression,
            "seed": seed,
            "port": port,
        }
        self._system = _core.Simulator([(name, str(value)) for name, value in settings.items()])
        self._hook_errors: list[BaseException] = []
        self._configure(max_connections=max_connections, memory_limit=memory_limit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<erpl.testing.Simulator on 127.0.0.1:{self.port}>"

    def close(self) -> None:
        """Stop listening and break all connections. Counters and rows can still be read."""
        self._system.close()
        if self._hook_errors:
            first, self._hook_errors[:] = self._hook_errors[0], []
            raise first

    @property
    def port(self) -> int:
        """The TCP port on 127.0.0.1. Other RFC clients take it as the gateway service, `gwserv`."""
        return self._system.port

    @property
    def url(self) -> str:
        """A URL for `erpl.connect` that logs on as the demo user, from any process on this machine."""
        return f"sap://{USER}:{PASSWORD}@127.0.0.1?sysnr=00&client={CLIENT}&gwserv={self.port}"

    @hides_variables
    def connect(self, **options: Any) -> Connection:
        """Connect to this system as the demo user.

        `options` are those of `erpl.connect`. The transport is the native one, unless they name another.
        """
        import erpl

        return erpl.connect(self.url, **{"transport": "native", **options})

    @property
    def counters(self) -> dict[str, float]:
        """What the system has done since it started, or since `reset_counters`.

        - `calls`, `read_calls`, `cancelled_calls`: all calls after the logon, the ones that ask for rows,
          and the ones that the client cancelled.
        - `calls_in_flight`, `peak_calls_in_flight`: calls that are running or queued.
        - `logons`, `failed_logons`, `open_connections`, `peak_connections`, `refused_connections`.
        - `rows_delivered`, `rows_skipped`, `rows_examined`: an examined row was delivered, skipped, or
          rejected by the filter.
        - `bytes_sent`, `bytes_received`: as the server sees them.
        - `dumps`, `audit_events`: the crashed calls and security log entries that an administrator of a
          real system would find.
        - `cpu_seconds`: the CPU time that the simulator itself spent on calls.
        """
        return self._system.counters()

    @property
    def calls(self) -> list[dict[str, Any]]:
        """The last 10,000 calls that have ended, oldest first.

        Each dict has the `function`, the `server`, the number of `rows` returned and the `outcome`: "ok",
        "dropped", "cancelled", "message", or the name of SAP's exception or short dump. A read also fills
        in its input: `table`, `fields`, `where` (a list of lines), `skip`, `count`, `delimiter`, `sorted`,
        `no_data` (it asked only for the columns) and `et_data` (it asked for rows of any width).
        """
        return self._system.calls()

    def reset_counters(self) -> None:
        """Clear `calls` and `counters`. Open connections and running calls stay counted."""
        self._system.reset_counters()

    def rows(
        self,
        table: str,
        columns: str | Sequence[str] | None = None,
        *,
        max_rows: int | None = None,
        client: str = CLIENT,
    ) -> pa.Table:
        """Return a table's stored rows in primary key order, which is what a correct read returns.

        They come straight from storage and never pass through RFC. An impossible date or time is null.

        Args:
            table: The table's name.
            columns: The columns to return. None is all of them.
            max_rows: Return only the first so many rows. None is all of them.
            client: The SAP client (tenant) whose rows to return.
        """
        if max_rows is not None and max_rows < 0:
            raise ValueError(f"max_rows must be 0 or more, or None for all rows, not {max_rows}.")
        wanted = None if columns is None else names(columns)
        limit = sys.maxsize if max_rows is None else max_rows
        return pa.table(self._system.rows(table.strip().upper(), wanted, client, limit))

    def add_table(
        self,
        name: str,
        data: Any,
        *,
        key: str | Sequence[str] | None = None,
        types: Mapping[str, ColumnType] | None = None,
        kind: Kind = "table",
        description: str = "",
        cross_client: bool = False,
        replacement_object: str = "",
        access_control: str = "",
        _cluster: tuple[str, int] | None = None,
        _collation: Literal["binary", "digits_last", "shuffled"] = "binary",
    ) -> None:
        """Add a table, or replace the one of that name.

        A table that erpl has read carries its key and SAP types as metadata, and needs neither argument.
        A value that SAP could not store raises `ValueError`, with its column and row.

        Args:
            name: The table's name. Names of tables and columns are turned into upper case.
            data: An Arrow table, a DataFrame, a dict of columns or a list of rows as dicts. Texts are
                stored as they are, so a DATS (date) column may hold the impossible "20230231". Bytes in a
                text column are read as UTF-16LE. A null in an Arrow date, time or timestamp column becomes
                SAP's empty value, and any other null the database's NULL.
            key: The primary key's columns, which move to the front. If the first has the type CLNT, it
                holds the SAP client (tenant), and each client sees only its own rows.
            types: SAP types by column, such as "CHAR(10)", "NUMC(10)" (digits), "DATS" (date), "TIMS"
                (time), "INT4" or "CURR(13,2)" (an amount). Instead of a text, give a dict with any of
                `type`, `description`, `data_element` (SAP's name for the column's meaning), `domain` and
                `check_table` (where the texts of its codes are found),
                `conversion_exit` (the routine that formats it for display, such as "ALPHA"), `lowercase`
                (whether it keeps lower case) and `reference` (the column of its currency or unit). What
                you leave out comes from the field's metadata, or else from the values.
            kind: A "table" needs a unique key. The key of a "view", or of a "cds" entity (SAP's newer kind
                of view), may be missing, repeat or be null. A "pool" is a pooled table, an old kind that
                supports less SQL. A "structure" has only columns, and cannot be read.
            description: The table's text in SAP's data dictionary.
            cross_client: Every client sees all rows, even if the first key column is a CLNT.
            replacement_object: The name of a view to which reads are redirected, as on S/4HANA. The table
                is still described as a plain one, but its key may repeat or be null.
            access_control: For a "cds" entity, the rows that the users' roles allow, as in "BUKRS = '1000'".
        """
        if kind not in get_args(Kind):
            raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}.")
        table = as_table(data)
        definition = NewTable(
            name=name.strip().upper(),
            description=description,
            kind=kind,
            cluster=_cluster,
            cross_client=cross_client,
            replacement_object=replacement_object.strip().upper(),
            access_control=access_control,
            collation=_collation,
            columns=define(table, key, types or {}),
        )
        self._system.add_table(definition, internal(table))

    def upsert(self, table: str, data: Any) -> None:
        """Insert rows, replacing any row that has the same key.

        `data` is as for `add_table`. A column that it lacks is NULL.
        """
        self._system.upsert(table.strip().upper(), internal(as_table(data)))

    def delete(self, table: str, filter: str, *, client: str = CLIENT) -> None:
        """Delete the rows of one SAP client that meet a WHERE condition, such as `ID = '0005'`."""
        self._system.delete(table.strip().upper(), client, filter)

    def pass_day(self) -> dict[str, dict[str, int]]:
        """Change the demo tables as a day of business would, to try the second night of a nightly job.

        Sales orders are created, changed, deleted and archived. Purchase orders and accounting documents are
        created and changed, and customers and material texts are changed. The `seed` and the number of the day
        choose the rows. Their stamps, and the change documents in CDHDR, hold the current time in UTC.

        Returns:
            For each table that a day writes to, how many rows were `inserted`, `updated` and `deleted`.
        """
        return self._system.pass_day()

    def inject(
        self,
        fault: Fault,
        *,
        after: int = 0,
        times: int | None = None,
        function: str | None = None,
        table: str | None = None,
        above_calls: int | None = None,
        above_rows: int | None = None,
        seconds: float | None = None,
    ) -> None:
        """Make the calls that read rows fail, or those of `function`. A "silent_" fault hits new connections.

        A fault lasts until `clear_faults`.

        `table`, `above_calls` and `above_rows` choose the calls that count, and `after` and `times` choose
        which of those fail: `inject("drop", table="MARA", after=1, times=2)` drops the second and third
        call for MARA. erpl also reads SAP's dictionary table DD02L for each table, so give `table` whenever
        you count calls. A "silent_" fault takes only `after` and `times`.

        Args:
            fault: What goes wrong.

                - "drop", "drop_reply", "drop_mid_reply": the connection closes before the function runs, after
                  it, or halfway through the reply.
                - "stall": no reply comes for `seconds`.
                - "dump", "time_limit", "out_of_memory": the call crashes in SAP, with the short dump
                  SQL_CAUGHT_RABAX, TIME_OUT or TSV_TNEW_PAGE_ALLOC_FAILED.
                - "message": SAP sends an error message, which ends the session.
                - "db_error": the database refuses the query. That is the exception OPTION_NOT_VALID, or
                  on the "classic" generation a short dump.
                - "silent_hello", "silent_gateway", "silent_logon": a new connection gets no answer at its
                  first, second or third step.
            after: How many calls succeed first.
            times: How many calls fail after those. None is all of them.
            function: Count the calls of this function module, and not those that read rows.
            table: Count only calls that read this table.
            above_calls: Count a call only if more than this many are in flight, itself included.
            above_rows: Count a call only if it asks for more than this many rows.
            seconds: How long a "stall" lasts. None is until the client gives up.
        """
        counts = {"after": after, "times": times, "above_calls": above_calls, "above_rows": above_rows}
        for name, count in counts.items():
            is_whole = isinstance(count, int) and not isinstance(count, bool)
            if count is not None and not (is_whole and 0 <= count < 2**31):
                raise ValueError(f"{name} must be a whole number from 0, not {count!r}.")
        self._system.inject(
            _Injection(fault, after, times, function, table, above_calls, above_rows, seconds)
        )

    def clear_faults(self) -> None:
        """Remove all injected faults. A call that is already stalled stays stalled."""
        self._system.clear_faults()

    @hides_variables
    def add_user(
        self,
        name: str,
        password: str,
        *,
        client: str = CLIENT,
        number_format: Literal["1.234,5", "1,234.5", "1 234,5"] = "1.234,5",
        alias: str | None = None,
        snc_name: str | None = None,
        cert_file: File | None = None,
    ) -> None:
        """Add a user who may do everything, or replace one.

        Five failed logons in a row lock a user, and adding the user again unlocks it.

        Args:
            name: The user's name, of at most 12 characters.
            password: The user's password.
            client: The SAP client (tenant) that the user logs on to: three digits.
            number_format: The user's thousands and decimal separators, in which SAP writes some numbers.
            alias: A second name, for `alias_user`.
            snc_name: The Kerberos name that logs on as this user without a password, as in "p:me@EXAMPLE.COM".
            cert_file: A PEM file with the client certificate that does so.
        """
        self._system.add_user(client, name, password, number_format, (alias, snc_name, _path(cert_file)))

    def add_websocket(
        self,
        *,
        tls: bool = True,
        cert_file: File | None = None,
        key_file: File | None = None,
        allow: str | Sequence[str] | None = None,
        port: int = 0,
    ) -> str:
        """Open a port for WebSocket RFC, and return a URL that logs on there as the demo user.

        Args:
            tls: Whether the port has TLS, as a real system's has.
            cert_file: The server's certificate, in PEM. Without it the simulator makes a self-signed one, which the
                URL pins with `tls_fingerprint`.
            key_file: Its key, unless that is in `cert_file`.
            allow: The allow-list: the only functions that may be called, besides the few that SAP always allows.
                A name may end in `*`. None allows all.
            port: The TCP port to listen on. 0 takes any free one.
        """
        if (cert_file is None and key_file is not None) or (cert_file is not None and not tls):
            raise ValueError("key_file needs cert_file, and cert_file needs tls=True.")
        if not 0 <= port < 2**16:
            raise ValueError(f"port must be a number from 0 to 65535, not {port!r}.")
        allowed = None if allow is None else names(allow)
        port, fingerprint = self._system.add_websocket(port, tls, _path(cert_file), _path(key_file), allowed)
        if not tls:
            return f"sap://{USER}:{PASSWORD}@?wshost=127.0.0.1&wsport={port}&use_tls=0&client={CLIENT}"
        pin = f"&tls_fingerprint={fingerprint}" if cert_file is None else ""
        return f"saps://{USER}:{PASSWORD}@127.0.0.1:{port}?client={CLIENT}{pin}"

    def add_snc(
        self, name: str, *, library: File = "libgssapi_krb5.so.2", min_qop: Literal[1, 2, 3] = 1
    ) -> str:
        """Accept SNC with Kerberos beside plain RFC, and return a URL that logs on through it as the demo user.

        That URL sends the password inside SNC. For single sign-on, give a user an `snc_name` with `add_user`.

        Args:
            name: The system's SNC name, such as "p:SAP/sim@EXAMPLE.COM". Its key must be in the keytab that the
                variable KRB5_KTNAME names.
            library: The GSS-API library.
            min_qop: The least protection: 1 only authenticates, 2 also signs, and 3 also encrypts.
        """
        if min_qop not in (1, 2, 3):
            raise ValueError(f"min_qop must be 1, 2 or 3, not {min_qop!r}.")
        self._system.add_snc(os.fspath(library), name, min_qop)
        return f"{self.url}&snc_partnername={quote(name)}&snc_lib={quote(os.fspath(library))}&snc_sso=0"

    def deny(
        self, *, functions: str | Sequence[str] = (), tables: str | Sequence[str] = (), user: str = USER
    ) -> None:
        """Take away a user's authorization to call functions (S_RFC in SAP) or to read tables.

        A name may end in `*`, as in `deny(tables="BK*")`. The default `user` is the demo user.
        """
        self._system.deny(user, names(functions), names(tables))

    def add_read_function(self, name: str, *, generation: Generation | None = None) -> None:
        """Install a copy of RFC_READ_TABLE under another name, such as "Z_READ_TABLE", as many sites do.

        The copy has the system's own generation, unless `generation` names another.
        """
        self._system.add_read_function(name, generation)

    def add_function(
        self,
        name: str,
        code: Code,
        *,
        imports: Mapping[str, ParameterType] | None = None,
        exports: Mapping[str, ParameterType] | None = None,
        changing: Mapping[str, ParameterType] | None = None,
        tables: Mapping[str, ParameterType] | None = None,
        optional: str | Sequence[str] = (),
    ) -> None:
        """Add a function module whose code is Python, or replace the one of that name.

        A type is a text such as "CHAR(10)" or "BAPIRET2", a dict of fields for a structure, or a list with the
        type of one row for a table.

        >>> system.add_function("Z_DOUBLE", lambda N: {"N": 2 * N}, changing={"N": "INT4"})

        Args:
            name: The function's name. All names are turned into upper case.
            code: Takes every input as a keyword, and returns a dict of the outputs that it sets. Calls run on
                several threads at once. `erpl.FunctionError("NOT_FOUND")` raises that ABAP exception, and any other
                error is a short dump.
            imports, exports, changing: The types of the parameters that go in, that come back, and that do both.
            tables: The types of the rows of the TABLES parameters, which go both ways.
            optional: The imports and changing parameters that a caller may leave out.
        """
        if not callable(code):
            raise ValueError(f"code is a Python function, not {type(code).__name__}.")
        classes = {"I": imports, "E": exports, "C": changing, "T": tables}
        parameters: list[tuple[str, str, object]] = [
            (kind, name, type_)
            for kind, declared in classes.items()
            for name, type_ in (declared or {}).items()
        ]
        self._system.add_function(name, parameters, names(optional), functools.partial(_functions.run, code))

    def on_commit(self, update: Callable[[], object]) -> None:
        """Inside the code of `add_function`, leave work for the caller's commit, as a BAPI does.

        `update` never runs if the caller rolls back or goes away. If it raises, the commit fails.
        """
        _functions.on_commit(update)

    def add_text(
        self,
        object: str,
        name: str,
        text: str | Sequence[tuple[str, str]],
        *,
        id: str = "0001",
        language: str = "E",
        client: str = CLIENT,
    ) -> None:
        """Add a long text for `read_texts` to find, or replace the one that has its key.

        Args:
            object: What the text belongs to, such as "VBBK".
            name: The key of that thing, such as an order number.
            text: The text. Or its lines as SAP stores them, each a format such as "*" and at most 132 characters.
            id: The kind of text.
            language: SAP's one-letter key.
            client: The SAP client (tenant) that has the text.
        """
        lines = text_lines(text) if isinstance(text, str) else [(form, line) for form, line in text]
        self._system.add_texts([([client, object.upper(), name, id, language], lines)])

    # What follows serves erpl's own tests, and may change.

    def _configure(self, **settings: object) -> None:
        """Change the running system: generation, profile, time_scale, compression, max_connections,
        memory_limit, shuffle, get_sorted, et_data, glue_lines, strict_parentheses, strict_literals,
        alignment_dump, access_list, auth_check, metadata_get, bare_field_info, count_result, count_seconds.
        """
        for name, value in settings.items():
            self._system.change(name, str(value))

    def _before_read(self, hook: Callable[[dict[str, Any]], object] | None) -> None:
        """Run `hook(call)` before each call that reads rows, one at a time. `close` raises its errors."""
        if hook is None:
            return self._system.before_read(None)
        errors = self._hook_errors

        def run(call: dict[str, Any]) -> None:
            try:
                hook(call)
            except BaseException as error:
                errors.append(error)

        self._system.before_read(run)

    def _change_replies(self, change: Callable[[bytes, bytes], bytes] | None) -> None:
        """Send `change(request, reply)` in place of each reply, on any carrier."""
        self._system.change_replies(change)

    def _add_snc_ports(self) -> None:
        """Open each gateway again 1,500 ports higher, where the clients of a group look for SNC."""
        self._system.add_snc_ports()

    def _add_server(
        self, *, work_processes: int = 8, speed: float = 1.0, groups: Sequence[str] = ("parallel_generators",)
    ) -> str:
        """Start another application server and return its name. The first is in the default group too."""
        return self._system.add_server(work_processes, speed, list(groups))

    def _add_message_server(self, *, group: str = "PUBLIC") -> int:
        """Start a message server with one logon group of all application servers, and return its port."""
        return self._system.add_message_server(group)

    def _add_router(self, *, password: str = "") -> int:
        """Start a SAProuter that relays to this system alone, and return its port."""
        return self._system.add_router(password)

    def _visits(self, port: int) -> int | None:
        """How many connections the message server or router on this port has accepted."""
        return self._system.visits(port)

    def _stop_server(self, name: str) -> None:
        self._system.stop_server(name)

    @property
    def _servers(self) -> list[dict[str, Any]]:
        """Each application server's `name`, `port`, `stopped` and `counters`."""
        return self._system.servers()
