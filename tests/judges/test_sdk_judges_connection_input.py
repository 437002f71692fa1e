"""What SAP's own SDK takes in an ini file or as parameters, erpl takes, and it logs on to the same client."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from outside import sdk_directory

import erpl

pytestmark = pytest.mark.heavy

PROSE = """
# TRACE : How much is written, from 0 to 3.
\t\tOne of the following values:
\t\t0 nothing, which is the default
\t\tIf the name is not Latin, set PCS=2 and the
\t\tuser name arrives whole. The largest value is INT_MAX = 2147483647.
\t\tTLS_CLIENT_PSE is needed there, and the
\t\tclient certificate
\t\tNONE : no certificate

In addition, one of the following is needed (Größe, 東京).
"""
ENDINGS = {
    "prose": PROSE,
    "a setting after prose": f"CLIENT=001\n{PROSE}\n\tCLIENT=002",
    "an empty value": "CLIENT=\nPASSWD=",
    "an empty destination": "CLIENT=001\nDEST=\nCLIENT=002",
    "a heading": "[NEXT]\nDEST=NEXT\nCLIENT=001",
    "defaults": "DEFAULT\nCLIENT=001\nSNC_LIB=absent.so",
    "another program's keys": "PASSWORD=other\nHOST=other\nUSERS=5\nTYPE=A\nRFC_TRACE=0\n=1",
}
PARAMETERS = {
    "tuning": "NO_COMPRESSION=2 DELTA=2 LCHECK=2 NO_BASXML=7 ASXML=1 GETSSO2=1 USE_SYMBOLIC_NAMES=1 TRACE=off",
    "words for numbers": "NO_COMPRESSION=never DELTA=never PCS=x TRACE=never",
    "code pages": "PCS=1 CODEPAGE=8400 ON_CCE=2 CFIT=0x0023",
    "formats": "SERIALIZATION_FORMAT=CB_SERIALIZATION COMPRESSION_TYPE=LAN",
    "the logon": "PASSWORD_CHANGE_ENFORCED=0 USE_REPOSITORY_ROUNDTRIP_OPTIMIZATION=1 EXTIDTYPE=UN LANG=6N",
    "a logon group": "MSHOST=127.0.0.1 MSSERV={port} SYSID=TOO_LONG GROUP=LONGER_THAN_TWENTY_LETTERS",
    "a WebSocket": "WSPORT=none USE_TLS=OFF TLS_TRUST_ALL=1 TLS_CLIENT_PSE=a.pse PROXY_USER=u PROXY_PORT=none",
    "SNC that is off": "SNC_MODE=0 SNC_QOP=4 SNC_MYNAME=p:CN=ME",
    "a server": "PROGRAM_ID=a TPNAME=a SERVER_NAME=a REG_COUNT=5 MAX_REG_COUNT=9 SYS_IDS=A,B TLS_SERVER_PSE=a.pse",
    "a route without a password": "SAPROUTER=/H/127.0.0.1/S/{router}/W/",
}


@pytest.fixture
def logon(system):
    address = {"ASHOST": "127.0.0.1", "SYSNR": "00", "GWHOST": "127.0.0.1", "GWSERV": system.port}
    return {**address, "CLIENT": "002", "USER": "READER", "PASSWD": "secret"}


@pytest.fixture
def judge(system, tmp_path, monkeypatch):
    """The SDK logs on with these parameters, and then each transport. READER exists in one client only."""
    system.add_user("READER", "secret", client="002")
    monkeypatch.setenv("RFC_INI", str(tmp_path))

    def judge(parameters):
        command = [sys.executable, Path(__file__).with_name("sdk_client.py"), sdk_directory()]
        job = json.dumps({"logon": parameters, "calls": [None]})
        done = subprocess.run(command, input=job, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert json.loads(done.stdout) == [{}], done.stderr
        for transport in [{"transport": "native"}, {"transport": "sdk", "sdk_path": sdk_directory()}]:
            with erpl.connect(**parameters, **transport) as sap:
                assert sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT", client="002"))

    return judge


def destination(parameters):
    return "".join(f"{key}={value}\n" for key, value in {"DEST": "QA", **parameters}.items())


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_destination_may_end_in(ending, judge, logon, tmp_path):
    (tmp_path / "sapnwrfc.ini").write_text(PROSE + destination(logon) + ENDINGS[ending], encoding="utf-8")
    judge({"DEST": "QA"})


@pytest.mark.parametrize("place", ["file", "keywords"])
@pytest.mark.parametrize("subject", PARAMETERS)
def test_a_logon_may_have_parameters_for(subject, place, judge, logon, system, tmp_path):
    text = PARAMETERS[subject].format(port=system._add_message_server(), router=system._add_router())
    parameters = logon | dict(pair.split("=", 1) for pair in text.split())
    (tmp_path / "sapnwrfc.ini").write_text(destination(parameters))
    judge({"DEST": "QA"} if place == "file" else parameters)


def test_a_logon_group_needs_neither_its_name_nor_the_system_s(judge, logon, system):
    credentials = {key: logon[key] for key in ("CLIENT", "USER", "PASSWD")}
    judge({"MSHOST": "127.0.0.1", "MSSERV": system._add_message_server(), "SYSNR": "07", **credentials})
