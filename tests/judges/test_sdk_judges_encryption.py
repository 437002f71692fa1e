"""SAP's SDK logs on to the simulator by WebSocket RFC and with SNC, and sends what the native client sends."""

import pytest
from carriers import SNC, websocket_keywords
from recording import Recorder, frames, records, websocket_messages

import erpl
from benchmarks.kerberos import SYSTEM, USER

pytestmark = pytest.mark.heavy

# More than 22 pieces, after which a client waits for the gateway.
LONG = "ä" * 330_000
READ = {
    "function": "RFC_READ_TABLE",
    "inputs": {
        "QUERY_TABLE": "MAKT",
        "GET_SORTED": "X",
        "FIELDS": [{"FIELDNAME": "MAKTX"}],
        "ROWCOUNT": 9000,
    },
    "outputs": {"DATA": ["WA"]},
}
ECHO = {"function": "Z_ECHO", "inputs": {"TEXT": LONG}, "outputs": {"BACK": None}}
NO_GATEWAY = dict.fromkeys(["ASHOST", "SYSNR", "GWHOST", "GWSERV"], "")


@pytest.fixture(autouse=True)
def _echo(system):
    system.add_function(
        "Z_ECHO", lambda TEXT: {"BACK": TEXT}, imports={"TEXT": "STRING"}, exports={"BACK": "STRING"}
    )


def upper(keywords):
    return {name.upper(): value for name, value in keywords.items()}


def assert_stored_rows(system, read, echo):
    assert [row["WA"] for row in read["DATA"]] == system.rows("MAKT", ["MAKTX"], max_rows=9000)[
        "MAKTX"
    ].to_pylist()
    assert echo == {"BACK": LONG}


def test_the_sdk_reads_the_stored_rows_by_websocket(sdk, system):
    address = upper(websocket_keywords(system.add_websocket(tls=False)))
    assert_stored_rows(system, *sdk(system, READ, ECHO, **NO_GATEWAY, **address))
    [refused] = sdk(system, None, **NO_GATEWAY, **address, PASSWD="wrong")
    assert "password is incorrect" in refused["error"]["message"]


def test_the_sdk_transport_passes_websocket_parameters_on(system, transport):
    system.add_user("READER", "secret", alias="A_LONG_ALIAS_NAME")
    url = system.add_websocket(tls=False)
    with erpl.connect(url, alias_user="a_long_alias_name", passwd="secret", **transport) as sap:
        assert erpl.compare(sap.read_table("BKPF", partitions=2), system.rows("BKPF")).equal


@pytest.mark.parametrize(
    "credentials",
    [{"user": "DEMO"}, {"alias_user": "long_alias_name"}, {"user": "DEMO", "alias_user": "unsent"}],
)
def test_our_upgrade_and_logon_are_the_sdk_s(sdk, system, credentials):
    system.add_user("DEMO", "demo", alias="long_alias_name")
    address = websocket_keywords(system.add_websocket(tls=False))
    with Recorder(int(address["wsport"])) as relay:
        keywords = address | credentials | {"wsport": relay.port, "passwd": "demo"}
        assert sdk(system, None, **NO_GATEWAY, **{"USER": "", "DELTA": 0} | upper(keywords)) == [{}]
        with erpl.connect(**keywords, transport="native") as sap:
            sap.describe_function("Z_ECHO")
    theirs, ours = map(opening, relay.sent)
    assert ours == theirs


def opening(stream):
    """Without what names the program or its machine, or is random."""
    head, [(_, logon), *_] = websocket_messages(stream)
    first, *lines = head.split("\r\n")
    headers = {line.lower() for line in lines if not line.startswith(("user-agent", "sec-websocket-key"))}
    varying = ("0117", "0130", "0008", "0007", "0006")
    return (
        first,
        headers,
        [
            (tag, None if tag in varying else value)
            for tag, value in records(logon)
            if tag not in ("0514", "0018")
        ],
    )


@pytest.mark.parametrize("qop", [1, 2, 3])
def test_the_sdk_reads_the_stored_rows_with_snc_and_our_frames_are_its_own(sdk, system, realm, qop):
    system.add_snc(SYSTEM)
    system.add_user("DEMO", "unknown", snc_name=USER)
    keywords = {**SNC, "snc_mode": 1, "snc_qop": qop}
    with Recorder(system.port) as theirs, Recorder(system.port) as ours:
        assert_stored_rows(system, *sdk(theirs, READ, ECHO, **upper(keywords), DELTA=0))
        with system.connect(gwserv=ours.port, **keywords) as sap, sap.session() as session:
            session.call("RFC_PING")
            session.call("Z_ECHO", TEXT=LONG)
    native, expected = (snc_frames(max(relay.sent, key=len)) for relay in (ours, theirs))
    assert native == expected
    assert len(native) > 25


def snc_frames(stream):
    """The start of the conversation, the handshake, the headers of short messages, and the whole long request.

    The gateway's header of the logon is left out, since the SDK fills it with the last header that it has received.
    """
    _, start, _, _, handshake, logon, call, *rest = frames(stream)
    short = [logon[80:92] + logon[100:104], call[:40] + call[48:92] + call[100:104]]
    pieces = [frame for frame in rest if frame[1] in (0x07, 0x08, 0x09)]
    # The length of a Kerberos ticket's token varies.
    init = without_token(handshake)[:-8].replace(handshake[88:96], handshake[88:92])
    return [start[:40], init, *short, *map(without_token, pieces)]


def without_token(frame):
    """Also without the conversation's number, and a byte that the SDK keeps from earlier calls."""
    start = 80 + int.from_bytes(frame[90:92])
    return frame[:25] + frame[26:40] + frame[48:start] + frame[start + int.from_bytes(frame[92:96]) :]
