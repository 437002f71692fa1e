"""erpl's fixtures for pytest, which finds them by their entry point.

Every test run in the environment loads this. So it stands outside `erpl`, which it imports only for a fixture.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from erpl import Connection
    from erpl.testing import Simulator


@pytest.fixture(scope="session")
def sap() -> "Connection":
    """The SAP system that ERPL_URL, the other ERPL_ variables or `erpl.set_default` name. All tests share it."""
    from erpl import ConfigError
    from erpl._default import default

    try:
        return default()
    except ConfigError as error:
        # The message says how to name a system, and a traceback would only bury it.
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture
def sap_simulator() -> Iterator["Simulator"]:
    """A fresh `erpl.testing.Simulator` with the demo tables."""
    from erpl.testing import Simulator

    with Simulator() as simulator:
        yield simulator
