"""A simulated SAP system on loopback, for tests that have no real one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import pyarrow as pa

from erpl import _core
from erpl._secrets import hides_variables
from erpl.testing._tables import ColumnType, NewTable, as_table, define, internal, names

if TYPE_CHECKING:
    from erpl import Connection

Generation = Literal["classic", "early", "late"]
Profile = Literal["none", "published", "trial", "wan", "column"]
Kind = Literal["table", "view", "cds", "pool", "structure"]
Compression = Literal["fast", "sap"]
Fault = Literal[
    "drop",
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


@dataclass(frozen=True)
class _Injection:
    """The arguments of `Simulator.inject`. The core reads them by these names."""

    fault: Fault
    after: int
    times: int | None
    table: str | None
    above_calls: int | None
    above_rows: int | None
    seconds: float | None


class Simulator:
    """A server on 127.0.0.1 that speaks RFC and behaves like an SAP system, flaws included.

    It starts with the demo tables and runs until it is closed. Any RFC client can log on to it.
    Mistakes in its arguments raise `ValueError`.

    >>> with Simulator(generation="classic") as system:
    ...     system.add_table("ZPRICES", {"ID": ["A", "B"], "PRICE": [12, 7]}, key="ID")
    ...     table = system.connect().read_table("ZPRICES")

    Args:
        generation: Which design of RFC_READ_TABLE the system has.
        work_processes: How many calls run at once. Further calls wait in line.
        max_connections: The gateway refuses connections beyond these.
        memory_limit: A call that holds more bytes of rows ends in a short dump.
        profile: A model of the time that SAP takes. With "none", calls take only their CPU time.
        time_scale: Multiplies every modelled time.
        compression: "fast" is cheap to make, and "sap" is as small and as costly as SAP's.
        seed: Chooses the demo tables' rows, and the order of unsorted results.
        port: The gateway's port. 0 takes any free one.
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
        """The gateway's port."""
        return self._system.port

    @property
    def url(self) -> str:
        """Logs on as the demo user. It works from any process on this machine."""
        return f"sap://{USER}:{PASSWORD}@127.0.0.1?sysnr=00&client={CLIENT}&gwserv={self.port}"

    @hides_variables
    def connect(self, **options: Any) -> Connection:
        """`erpl.connect` to this system, on the native transport unless `options` name another."""
        import erpl

        return erpl.connect(self.url, **{"transport": "native", **options})

    @property
    def counters(self) -> dict[str, float]:
        """What the system has done since it started or was reset: calls, logons, rows, dumps and more."""
        return self._system.counters()

    @property
    def calls(self) -> list[dict[str, Any]]:
        """The last 10,000 calls that have ended, oldest first: their `function`, input and `outcome`."""
        return self._system.calls()

    def reset_counters(self) -> None:
        """Start `counters` and `calls` afresh."""
        self._system.reset_counters()

    def rows(
        self,
        table: str,
        columns: str | Sequence[str] | None = None,
        *,
        max_rows: int | None = None,
        client: str = CLIENT,
    ) -> pa.Table:
        """The stored rows of one client in key order: what a correct read returns.

        They are taken from storage and never pass through RFC. An impossible date or time is null.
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
        """Add a table, or replace the one of that name. A table that erpl has read needs no key or types.

        Args:
            name: The table's name.
            data: An Arrow table, a DataFrame, a dict of columns or a list of rows as dicts. Texts are
                stored as they are, so a DATS may be "20230231". Bytes in a column of characters are
                UTF-16LE. A null of a date or time type is SAP's empty value, and any other the
                database's NULL.
            key: The key columns, which move to the front. If the first is a CLNT, each client sees its own
                rows.
            types: SAP types by column, such as "CHAR(10)", "DATS" or "CURR(13,2)", or dicts with any of
                `type`, `description`, `data_element`, `conversion_exit`, `lowercase` and `reference` (the
                column of the currency or unit). The rest comes from the fields' metadata, or else from the
                values.
            kind: The key of a "view" or a "cds" entity may be missing, repeat or be null. A "pool" is a
                pooled table. A "structure" cannot be read.
            description: The table's text in the dictionary.
            cross_client: Every client sees all rows, even if the first key column is a CLNT.
            replacement_object: The name of a view to which reads are redirected, as on S/4HANA. The table
                still describes as a plain one, but its key may repeat or be null.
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
        """Insert rows, each replacing the row of its key. A column that `data` lacks is NULL."""
        self._system.upsert(table.strip().upper(), internal(as_table(data)))

    def delete(self, table: str, filter: str, *, client: str = CLIENT) -> None:
        """Delete the rows that meet a condition in ABAP's syntax, such as `ID = '0005'`."""
        self._system.delete(table.strip().upper(), client, filter)

    def inject(
        self,
        fault: Fault,
        *,
        after: int = 0,
        times: int | None = None,
        table: str | None = None,
        above_calls: int | None = None,
        above_rows: int | None = None,
        seconds: float | None = None,
    ) -> None:
        """Make calls that read rows fail. The "silent_" faults strike new connections instead.

        Args:
            fault: What goes wrong.
            after: How many occasions pass first.
            times: How many fail then. None is all of them.
            table: Only reads of this table are occasions.
            above_calls: Only a call that makes more than this many in flight.
            above_rows: Only a call that asks for more than this many rows.
            seconds: How long a "stall" lasts. None is until the client gives up.
        """
        counts = {"after": after, "times": times, "above_calls": above_calls, "above_rows": above_rows}
        for name, count in counts.items():
            is_whole = isinstance(count, int) and not isinstance(count, bool)
            if count is not None and not (is_whole and 0 <= count < 2**31):
                raise ValueError(f"{name} must be a whole number from 0, not {count!r}.")
        self._system.inject(_Injection(fault, after, times, table, above_calls, above_rows, seconds))

    def clear_faults(self) -> None:
        """Withdraw everything injected. A call that is already stalled stays so."""
        self._system.clear_faults()

    @hides_variables
    def add_user(
        self,
        name: str,
        password: str,
        *,
        client: str = CLIENT,
        number_format: Literal["1.234,5", "1,234.5", "1 234,5"] = "1.234,5",
    ) -> None:
        """Add a user who may do everything, or replace and so unlock one. Five failed logons lock a user."""
        self._system.add_user(client, name, password, number_format)

    def deny(
        self, *, functions: str | Sequence[str] = (), tables: str | Sequence[str] = (), user: str = USER
    ) -> None:
        """Take away a user's right to call functions (S_RFC) or read tables. A name may end in `*`."""
        self._system.deny(user, names(functions), names(tables))

    def add_read_function(self, name: str, *, generation: Generation | None = None) -> None:
        """Install a copy of RFC_READ_TABLE, by default of the system's own generation."""
        self._system.add_read_function(name, generation)

    # What follows serves erpl's own tests, and may change.

    def _configure(self, **settings: object) -> None:
        """Change the running system: generation, profile, time_scale, compression, max_connections,
        memory_limit, shuffle, get_sorted, et_data, glue_lines, strict_parentheses, strict_literals,
        alignment_dump, access_list.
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
        """The connections that the message server or router on this port has had."""
        return self._system.visits(port)

    def _stop_server(self, name: str) -> None:
        self._system.stop_server(name)

    @property
    def _servers(self) -> list[dict[str, Any]]:
        """Each application server's `name`, `port`, `stopped` and `counters`."""
        return self._system.servers()
