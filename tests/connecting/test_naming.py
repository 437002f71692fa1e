"""Each way to name a system reaches it, and a bad parameter never gets as far as a logon."""

import pytest

import erpl


@pytest.fixture
def logon(system):
    return {
        "ashost": "127.0.0.1",
        "sysnr": 0,
        "gwserv": system.port,
        "client": 1,
        "user": "demo",
        "passwd": "demo",
    }


def test_keywords_may_be_numbers_and_in_the_sdk_s_spelling(system, transport, logon):
    with erpl.connect(**{name.upper(): value for name, value in logon.items()}, **transport) as sap:
        assert sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT"))


def test_variables_name_the_default_connection(system, transport, logon, monkeypatch):
    for name, value in (logon | transport).items():
        monkeypatch.setenv(f"ERPL_{name.upper()}", str(value))
    assert erpl.read_table("T000").equals(system.rows("T000"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_ini_file_from_notepad_serves_both_transports(system, transport, encoding, tmp_path, monkeypatch):
    password = 'a "b" #c=ä€'
    system.add_user("READER", password, client="002")
    lines = [
        "DEST=PRD",
        "CLIENT=100",
        'DEST="QA"',
        'ashost = "127.0.0.1"',
        f"GWSERV={system.port}",
        "CLIENT=001",
    ]
    text = "\r\n".join([*lines, "USER=READER", f"PASSWD={password}"])
    (tmp_path / "sapnwrfc.ini").write_bytes(text.encode(encoding))
    monkeypatch.delenv("RFC_INI", raising=False)
    monkeypatch.chdir(tmp_path)
    with erpl.connect(dest="QA", client="002", **transport) as sap:
        assert sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT", client="002"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"clientNum": "002"}, "clientNum. Did you mean client"),
        ({"sysnr": "W4D"}, "two digits"),
        ({"sysnr": "3301"}, "two digits"),
        ({"client": "DS1"}, "three digits"),
        ({"client": 1000}, "three digits"),
        ({"client": True}, "three digits"),
        ({"lang": "Spanish"}, "two-letter code"),
        ({"passwd": "demo\n"}, "line break"),
        ({"saprouter": "router:3299"}, "saprouter must be"),
        ({"gwserv": "sapgwPRD"}, "sapgwPRD is not in"),
        ({"use_tls": 1}, "only a WebSocket connection"),
        ({"tls_client_pse": "client.pse"}, "only a WebSocket connection"),
        ({"tls_ca_file": "ca.pem"}, "only a WebSocket connection"),
        ({"wshost": "127.0.0.1", "wsport": 1, "server_group": "A"}, "server_group does not work with wshost"),
        ({"snc_qop": 9}, "SNC needs snc_partnername"),
        ({"retry_for": -1}, "retry_for must be"),
    ],
)
def test_a_bad_parameter_is_refused_before_any_logon(system, connect, options, words):
    with pytest.raises(erpl.ConfigError, match=words):
        connect(**options)
    assert system.counters["bytes_received"] == 0


@pytest.mark.parametrize(
    "options",
    [
        {"snc_partnername": "p:CN=PRD"},
        {"mysapsso2": "ticket"},
        {"x509cert": "certificate"},
        {"tls_client_pse": "client.pse", "wshost": "127.0.0.1", "wsport": 1},
        {"tls_client_certificate_logon": 1, "wshost": "127.0.0.1", "wsport": 1},
        {"saprouter": "/H/127.0.0.1", "wshost": "127.0.0.1", "wsport": 1},
        {"snc_lib": "/usr/sap/libsapcrypto.so", "snc_partnername": "p:SAP/prd@EXAMPLE.COM"},
        {"extiddata": "someone"},
        {"password_change_enforced": 1},
        {"saplogon_id": "PRD"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_what_needs_the_sdk_never_becomes_a_plain_logon(system, options, tmp_path):
    for choice in [{"transport": "native"}, {"transport": "auto", "sdk_path": tmp_path}]:
        with pytest.raises(erpl.ConfigError, match=f"native transport cannot honour .*{next(iter(options))}"):
            system.connect(**choice, **options)
    assert system.counters["bytes_received"] == 0


def test_a_trace_without_the_sdk_is_a_logon_and_a_warning(system, caplog):
    with system.connect(trace=1) as sap:
        assert sap.read_table("T000").equals(system.rows("T000"))
    assert "trace has no effect" in caplog.text


def test_snc_that_is_switched_off_needs_no_sdk(system):
    with system.connect(snc_mode=0, snc_partnername="p:CN=PRD") as sap:
        assert sap.read_table("T000").equals(system.rows("T000"))


def test_compression_can_be_switched_off(system, connect):
    connect(no_compression=True).read_table("REPOSRC", columns=["PROGNAME"], max_rows=1000)
    assert system.counters["bytes_sent"] > 1000 * 1024


def test_the_environment_s_password_is_not_sent_to_a_system_that_the_call_names(system, logon, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_PASSWD", logon.pop("passwd"))
    with pytest.raises(erpl.ConfigError, match="lacks passwd"):
        erpl.connect(**logon)
