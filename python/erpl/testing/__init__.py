"""For tests of pipelines and of data: a simulated SAP system, and an assertion about rows."""

from collections.abc import Iterable
from typing import Any

from erpl._compare import compare
from erpl._connection import Connection
from erpl._errors import ConfigError
from erpl.testing._simulator import Simulator

__all__ = ["Simulator", "assert_same_rows", "pass_day"]


def pass_day(connection: Connection) -> dict[str, dict[str, int]]:
    """Let a business day pass in the simulator of a connection to "demo://". See `Simulator.pass_day`.

    >>> sap = erpl.connect("demo://")
    >>> print(erpl.testing.pass_day(sap)["VBAK"]["inserted"])
    """
    if not isinstance(connection, Connection):
        raise ConfigError(
            f'pass_day takes the result of erpl.connect("demo://"), not {type(connection).__name__}. '
            "A Simulator has a pass_day() of its own."
        )
    return connection._handle.client.pass_day()


def assert_same_rows(
    left: Any,
    right: Any,
    *,
    key: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> None:
    """Fail, showing the rows that differ, unless both sides hold the same rows equally often.

    With `key`, it shows each key and the columns in which it differs. `ignore` names columns to leave out.
    """
    __tracebackhide__ = True
    comparison = compare(left, right, key=key, ignore=ignore)
    if not comparison.equal:
        raise AssertionError(repr(comparison))
