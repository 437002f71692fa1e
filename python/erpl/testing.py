"""For tests of pipelines and of data: a simulated SAP system, and an assertion about rows."""

from typing import Any

from erpl._compare import compare
from erpl._simulator import Simulator

__all__ = ["Simulator", "assert_same_rows"]


def assert_same_rows(left: Any, right: Any) -> None:
    """Fail, showing the rows that differ, unless both sides hold the same rows equally often."""
    __tracebackhide__ = True
    comparison = compare(left, right)
    if not comparison.equal:
        raise AssertionError(repr(comparison))
