"""Fixtures. A test that asks for `connect` or `connection` runs on both transports in `make test-all`.

Those of some files also run by WebSocket RFC over TLS, and with SNC.
"""

import os
import signal

import pytest
from carriers import _realm, carrier_keywords, certificates, realm  # noqa: F401
from clouds import _cloud_servers, _no_ambient_cloud, _no_metadata_service, cloud  # noqa: F401
from outside import sdk_directory

import erpl
from erpl.testing import Simulator

ON_EVERY_CARRIER = {
    f"test_{topic}.py"
    for topic in (
        "api",
        "scan",
        "fetch_size",
        "faults",
        "outages",
        "interruption",
        "call",
        "call_values",
        "session",
    )
}


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_works():
    """A shell starts background jobs with SIGINT ignored, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_ambient_system(monkeypatch):
    """A developer's own system must never be reached from here."""
    for name in [name for name in os.environ if name.startswith("ERPL_") and name != "ERPL_NO_SIMD"]:
        monkeypatch.delenv(name)
    yield
    erpl.set_default(None)


def pytest_generate_tests(metafunc):
    if "transport" in metafunc.fixturenames:
        carriers = ["websocket", "snc"] if metafunc.definition.path.name in ON_EVERY_CARRIER else []
        heavy = [pytest.param(name, marks=pytest.mark.heavy) for name in ["sdk", *carriers]]
        metafunc.parametrize("transport", ["native", *heavy], indirect=True)


@pytest.fixture
def transport(request):
    """The keywords of `erpl.connect` that choose a transport."""
    if request.param == "sdk":
        return {"transport": "sdk", "sdk_path": str(sdk_directory())}
    return {
        "transport": "native",
        **({} if request.param == "native" else carrier_keywords(request.param, request)),
    }


@pytest.fixture
def system(request):
    """A fresh simulator, in which a test may leave no dump or audit event unless it is marked `traces`."""
    with Simulator() as simulator:
        yield simulator
    if not request.node.get_closest_marker("traces"):
        assert (simulator.counters["dumps"], simulator.counters["audit_events"]) == (0, 0)


@pytest.fixture(params=["classic", "early", "late"])
def generation(request, system):
    """Makes `system` each generation of RFC_READ_TABLE in turn."""
    system._configure(generation=request.param)
    return request.param


@pytest.fixture
def connect(system, transport):
    """Opens connections to `system`, and closes them afterwards."""
    opened = []

    def connect(**options):
        opened.append(system.connect(**transport | options))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def connection(connect):
    return connect()
