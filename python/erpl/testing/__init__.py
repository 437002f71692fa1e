"""For tests of pipelines and of data: a simulated SAP system, and an assertion about rows."""

from collections.abc import Iterable
from typing import Any

from erpl._compare import compare
from erpl.testing._simulator import Simulator

__all__ = ["Simulator", "assert_same_rows"]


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
