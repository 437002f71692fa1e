"""A system that is not Unicode is read only where each character takes one byte."""

import pytest
from outside import sdk_directory

import erpl
from benchmarks.relay import Relay, joined, records

ENCODING, CODE_PAGE = 0x0101, 0x0016
BINARY = (0x0103, 0x0106, 0x0161, 0x0420, 0x0514, 0x0667)


@pytest.fixture
def gateway_in(system):
    """Gives a port behind which `system` accepts a logon in a code page."""
    relay = Relay(system.port)

    def gateway_in(code_page):
        own = {ENCODING: bytes([1, 1, 1, 1, *map(int, code_page)]), CODE_PAGE: code_page.encode()}

        def recoded(tag, value):
            return tag, own.get(tag) or (value if tag in BINARY else value.decode("utf-16-le").encode())

        relay.change = lambda reply: reply.frames(joined(recoded(*it) for it in records(reply.message)))
        return relay.port

    yield gateway_in
    relay.close()


@pytest.mark.parametrize("code_page", ["8000", "8300", "8400", "8500", "6300"])
def test_a_double_byte_system_is_refused_before_any_call(system, connect, gateway_in, code_page):
    sap = connect(gwserv=gateway_in(code_page))
    with pytest.raises(erpl.ConfigError, match=f"double-byte code page {code_page}"):
        sap.read_table("T000")
    assert "double-byte" in str(sap.check())
    assert system.counters["calls"] == 0


@pytest.mark.heavy
@pytest.mark.traces
@pytest.mark.parametrize("code_page", ["1100", "1500", "8600"])
def test_a_single_byte_system_is_left_to_the_sdk(system, gateway_in, code_page):
    """The relay recodes only the logon, so the calls of the check after it fail."""
    port = gateway_in(code_page)
    with pytest.raises(erpl.ConfigError, match='transport="sdk"'):
        system.connect(gwserv=port).read_table("T000")
    with system.connect(gwserv=port, transport="sdk", sdk_path=sdk_directory()) as sap:
        assert [it.status for it in sap.check().findings if it.topic == "logon"] == ["ok"]
