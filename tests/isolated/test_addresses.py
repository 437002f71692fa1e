"""Fixed ports, and a public address that belongs to this namespace's own loopback device."""

import subprocess

import pytest
from carriers import SNC
from recording import Recorder

import erpl
from benchmarks.kerberos import SYSTEM

PUBLIC = "203.0.113.7"
LOGON = {"client": "001", "user": "DEMO", "passwd": "demo", "retries": 0}


@pytest.fixture(scope="module", autouse=True)
def _public_address():
    subprocess.run(["ip", "address", "add", PUBLIC, "dev", "lo"], check=True)


@pytest.mark.parametrize("way", ["server", "group", "router"])
@pytest.mark.parametrize("allowing", [{"snc_mode": 0}, {"use_tls": 0}])
def test_a_plain_password_goes_to_a_public_address_only_if_allowed(system, transport, way, allowing):
    target = {
        "server": lambda: system.port,
        "group": system._add_message_server,
        "router": system._add_router,
    }[way]()
    with Recorder(target, address=(PUBLIC, 0)) as relay:
        keywords = (
            transport
            | LOGON
            | {
                "server": {"ashost": PUBLIC, "gwserv": relay.port},
                "group": {"mshost": PUBLIC, "msserv": relay.port},
                "router": {
                    "ashost": "127.0.0.1",
                    "gwserv": system.port,
                    "saprouter": f"/H/{PUBLIC}/S/{relay.port}",
                },
            }[way]
        )
        with erpl.connect(**keywords) as sap:
            with pytest.raises(erpl.ConfigError, match=f"unencrypted to {PUBLIC}.*snc_mode=0"):
                sap.read_table("T000")
            assert "public address" in str(sap.check())
        assert not relay.sent
        with erpl.connect(**keywords, **allowing) as sap:
            assert sap.read_table("T000").equals(system.rows("T000"))


def test_snc_goes_to_port_4800_plus_the_system_number_at_any_address(system, transport, realm):
    system.add_snc(SYSTEM)
    keywords = {"ashost": PUBLIC, "sysnr": "07", "snc_sso": 0, **SNC, **LOGON, **transport}
    with Recorder(system.port, address=(PUBLIC, 4807)), erpl.connect(**keywords) as sap:
        assert sap.read_table("T000").equals(system.rows("T000"))
    with erpl.connect(**keywords) as sap, pytest.raises(erpl.CommunicationError, match="4807"):
        sap.read_table("T000")
