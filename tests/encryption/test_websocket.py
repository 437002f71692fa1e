"""WebSocket RFC: who is trusted, who logs on, and what each refusal says."""

import base64
import json
import pickle
import re
import ssl
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from carriers import websocket_keywords
from recording import Recorder, http_head, tls_proxy
from waiting import eventually

import erpl
import erpl.airflow
from erpl._errors import is_retryable


def reads(system, url=None, **keywords):
    with erpl.connect(url, **{"transport": "native", **keywords}) as sap:
        return sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT"))


def refusal(system, url, **keywords):
    """The message, after which no logon has been tried."""
    with pytest.raises(erpl.CommunicationError) as raised:
        reads(system, url, retries=0, **keywords)
    assert system.counters["logons"] == system.counters["failed_logons"] == 0
    return str(raised.value)


@pytest.fixture
def serving(system, certificates):
    """A URL for the name localhost, where the system shows this certificate."""
    return lambda name: system.add_websocket(**certificates.files(name)).replace("127.0.0.1", "localhost")


@pytest.fixture
def plain_port(system):
    return int(websocket_keywords(system.add_websocket(tls=False))["wsport"])


def at(port):
    return f"saps://DEMO:demo@localhost:{port}?client=001"


def plain_at(port):
    return f"sap://DEMO:demo@?wshost=localhost&wsport={port}&use_tls=0&client=001"


def test_the_simulator_s_url_works_as_it_is_and_after_a_pickle(system):
    with erpl.connect(system.add_websocket()) as sap, pickle.loads(pickle.dumps(sap)) as copy:
        assert re.search(r"saps://DEMO@127.0.0.1:\d+\?client=001", repr(sap))
        assert copy.read_table("BKPF", partitions=3).sort_by("BELNR").num_rows == system.rows("BKPF").num_rows
        assert re.search(r"Encryption: +TLS\n", sap.scan_table("T000").explain())
        assert re.search(r"ok +encryption +TLS\n", str(sap.check()))


@pytest.mark.parametrize("by_websocket", [False, True])
def test_check_and_explain_say_that_a_connection_is_not_encrypted(system, by_websocket):
    with erpl.connect(
        system.add_websocket(tls=False) if by_websocket else system.url, transport="native"
    ) as sap:
        assert re.search("Encryption: +none", sap.scan_table("T000").explain())
        assert re.search("note +encryption +none", str(sap.check()))


def test_a_company_s_ca_is_trusted_from_a_file_or_from_the_machine_s_store(
    system, serving, certificates, monkeypatch
):
    assert reads(system, serving("server"), tls_ca_file=certificates / "ca.pem")
    if sys.platform == "linux":
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "ca.pem"))
        assert reads(system, serving("server"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_ca_file_may_be_a_bundle_with_comments_as_windows_saves_it(
    system, serving, certificates, tmp_path, monkeypatch, encoding
):
    text = "".join((certificates / name).read_text() + "\n# Büro\n" for name in ("ca.pem", "other-ca.pem"))
    (tmp_path / "our cas.pem").write_text(text, encoding=encoding, newline="\r\n")
    monkeypatch.chdir(tmp_path)
    with erpl.connect(serving("server"), tls_ca_file="our cas.pem") as sap:
        monkeypatch.chdir(tmp_path.parent)
        assert sap.count("SFLIGHT") == system.rows("SFLIGHT").num_rows


@pytest.mark.parametrize("between", ["", "\n\ufeff"])
def test_joined_ca_files_lose_no_certificate(system, serving, certificates, tmp_path, between):
    parts = [(certificates / name).read_text().strip() for name in ("other-ca.pem", "ca.pem")]
    (tmp_path / "both.pem").write_text(between.join(parts), encoding="utf-8")
    assert reads(system, serving("server"), tls_ca_file=tmp_path / "both.pem")


def test_a_scheduler_is_not_told_to_try_an_untrusted_server_again(system, serving):
    with pytest.raises(erpl.CommunicationError) as raised:
        reads(system, serving("server"))
    assert not is_retryable(raised.value)


def test_a_mix_up_of_ports_is_named(system):
    port = websocket_keywords(system.add_websocket())["wsport"]
    assert "speaks TLS, so it needs saps://" in refusal(
        system, system.url.replace(str(system.port), str(port))
    )
    assert "must be an HTTPS port" in refusal(system, at(system.port), tls_trust_all=1)
    with pytest.raises(erpl.ConfigError, match="takes no sysnr"):
        erpl.connect("saps://DEMO:demo@localhost?sysnr=00&client=001")


def test_a_self_signed_certificate_can_be_its_own_ca_file_and_its_name_still_counts(
    system, serving, certificates
):
    url, trust = serving("self-signed"), {"tls_ca_file": certificates / "self-signed.pem"}
    assert "another host name" in refusal(system, url, wshost="127.0.0.1", **trust)
    assert reads(system, url, **trust)


@pytest.mark.parametrize(
    ("shown", "trusted", "words"),
    [
        ("server", None, "unknown CA.*Basis.*tls_ca_file.*tls_fingerprint"),
        ("server", "other-ca", "unknown CA"),
        ("self-signed", "ca", "self-signed"),
        ("expired", "ca", "expired.*Basis.*renew"),
        ("elsewhere", "ca", "another host name.*sap.example.com"),
    ],
)
def test_a_certificate_that_cannot_be_trusted_ends_it_before_any_logon(
    system, serving, certificates, shown, trusted, words
):
    message = refusal(system, serving(shown), tls_ca_file=trusted and certificates / f"{trusted}.pem")
    assert re.search(words, message), message
    assert system.counters["bytes_received"] == 0


def test_a_fingerprint_is_taken_as_openssl_prints_it_and_pins_that_one_certificate(
    system, serving, certificates
):
    printed = certificates.openssl("x509 -in elsewhere.pem -noout -fingerprint -sha256")
    digits = printed.strip().partition("=")[2]
    assert digits.replace(":", "").lower() in refusal(system, serving("elsewhere"))
    assert "not that in tls_fingerprint" in refusal(system, serving("server"), tls_fingerprint=digits)
    both = {"tls_fingerprint": digits, "tls_ca_file": certificates / "ca.pem"}
    assert "another host name" in refusal(system, serving("elsewhere"), **both)
    for spelling in (
        printed,
        digits,
        digits.replace(":", " ").lower(),
        "SHA256:" + digits.replace(":", ""),
        f'"\u200e{digits}"',
    ):
        assert reads(system, serving("elsewhere"), tls_fingerprint=spelling)


def test_trusting_all_is_a_warning_and_a_note(system, serving, caplog):
    with erpl.connect(serving("expired"), tls_trust_all=1, transport="native") as sap:
        assert re.search("note +encryption +TLS, with whoever answers", str(sap.check()))
    assert "pose as SAP" in caplog.text


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_openssl_in_front_can_demand_a_certificate_beside_the_password(
    system, plain_port, certificates, version
):
    with tls_proxy(plain_port, certificates, demands_certificate=True, version=version) as proxy:
        trust = {"tls_ca_file": certificates / "ca.pem"}
        assert "client certificate" in refusal(system, at(proxy.port), **trust)
        assert reads(system, at(proxy.port), **trust, **certificates.files("client", "tls_"))


def test_a_short_rsa_key_is_named(system, plain_port, certificates):
    certificates.self_signed("short", "rsa:1024")
    with tls_proxy(plain_port, certificates, "short") as proxy:
        assert "2,048 bits" in refusal(system, at(proxy.port), tls_ca_file=certificates / "short.pem")


def test_an_alias_or_a_certificate_logs_on_as_its_user(system, certificates, tmp_path):
    system.add_user("READER", "secret", alias="Communication_User_1", cert_file=certificates / "client.pem")
    system.deny(tables="MARA", user="READER")
    address = websocket_keywords(system.add_websocket())
    (tmp_path / "both.pem").write_text(
        "".join(it.read_text() for it in certificates.files("client").values())
    )
    for credentials in [
        {"alias_user": "communication_user_1", "passwd": "secret"},
        certificates.files("client", "tls_"),
        {"tls_cert_file": tmp_path / "both.pem"},
        {
            "tls_cert_file": tmp_path / "both.pem",
            "user": "DEMO",
            "passwd": "unsent",
            "tls_client_certificate_logon": 1,
        },
    ]:
        with (
            erpl.connect(**address, **credentials) as sap,
            pytest.raises(erpl.AuthorizationError, match="MARA"),
        ):
            sap.read_table("MARA")
    with pytest.raises(erpl.LogonError, match="certificate belongs to a user"):
        reads(system, **address, **certificates.files("stranger", "tls_"))
    with pytest.raises(erpl.LogonError, match=r"user DEMO.*password is incorrect"):
        reads(system, **address, user="DEMO", passwd="wrong")
    assert system.counters["failed_logons"] == 2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"tls_ca_file": "absent.pem"}, "Cannot read tls_ca_file .*absent.pem"),
        ({"tls_ca_file": "ca.der"}, "not a whole certificate in PEM.*-inform der"),
        ({"tls_ca_file": "ca.key"}, "not a whole certificate in PEM"),
        ({"tls_ca_file": "-----BEGIN CERTIFICATE----- MIIB"}, "path of a file"),
        ({"tls_cert_file": "client.pem"}, "no unencrypted private key.*tls_key_file"),
        ({"tls_cert_file": "client.pem", "tls_key_file": "locked.key"}, "passphrase"),
        ({"tls_cert_file": "client.pem", "tls_key_file": "server.key"}, "key must be its own"),
        ({"tls_key_file": "client.key"}, "needs tls_cert_file"),
        ({"tls_fingerprint": "ab" * 20}, "SHA-256"),
        ({"tls_ca_file": "ca.pem", "use_tls": 0}, "cannot go with use_tls=0"),
        ({"tls_ca_file": "-----BEGIN CERTIFICATE-----\nMIIB\n"}, "path of a file"),
        ({"ca_file": "ca.pem"}, "Did you mean tls_ca_file"),
        ({"tls_ca_file": "ca.pem", "tls_trust_all": 1}, "would switch off"),
        ({"tls_ca_file": "ca.pem", "transport": "sdk"}, "SDK cannot honour tls_ca_file"),
        ({"tls_ca_file": "ca.pem", "tls_client_pse": "a.pse"}, "one or the other"),
        ({"tls_ca_file": "ca.pem", "proxy_host": "localhost"}, "needs proxy_port"),
        ({"ashost": "localhost", "sysnr": 0}, "asks for TLS"),
    ],
)
def test_a_bad_setting_is_refused_at_once(certificates, monkeypatch, keywords, words):
    monkeypatch.chdir(certificates / "")
    certificates.openssl("x509 -in ca.pem -outform der -out ca.der")
    certificates.openssl("pkey -in client.key -aes128 -passout pass:word -out locked.key")
    with pytest.raises(erpl.ConfigError, match=words):
        erpl.connect(at(1), **keywords)


@contextmanager
def answering(port, answer):
    """A web server that says `answer`, and then relays to `port`. Yields its port and the requests."""
    heard = []

    def greet(client):
        heard.append(http_head(client))
        client.sendall(answer.encode())
        return client

    with Recorder(port, greet=greet) as server:
        yield server.port, heard


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("HTTP/1.1 302 Found\r\nlocation: /", "status 302.*no redirect"),
        ("HTTP/1.1 401 Unauthorized", "status 401.*Basis"),
        ("HTTP/1.1 403 Forbidden", "status 403.*Basis.*rfc/websocket/external_active"),
        ("HTTP/1.0 404 Not found", "status 404.*Basis.*1909"),
        ("HTTP/1.1 200 OK", "status 200.*Basis.*passes WebSockets"),
        ("HTTP/1.1 503 Busy", "status 503"),
        ("HTTP/1.1 101 Switching\r\nsec-websocket-accept: wrong", "another protocol"),
        ("SSH-2.0-OpenSSH_9.2", "not HTTP.*wsport"),
        ("HTTP/1.1 101 Switching\r\nlong: " + "x" * 70_000, "exceeds"),
    ],
    ids=lambda it: it[:12],
)
def test_an_http_status_says_what_to_ask_for(system, plain_port, answer, words):
    with answering(plain_port, answer + "\r\n\r\n") as (port, heard):
        assert re.search(words, refusal(system, plain_at(port)))
    assert "demo" not in heard[0].lower()


def test_a_port_without_tls_is_named_and_gets_no_plain_logon(system, plain_port):
    def greet(client):
        client.recv(1 << 16)
        client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        return client

    with Recorder(plain_port, greet=greet) as server:
        assert re.search("does not speak TLS.*HTTPS port", refusal(system, at(server.port), tls_trust_all=1))


def test_a_proxy_is_passed_with_its_own_password_and_sees_only_tls(system):
    address = websocket_keywords(url := system.add_websocket())
    with answering(address["wsport"], "HTTP/1.1 200 Connected\r\n\r\n") as (port, heard):
        proxy = {"proxy_host": "127.0.0.1", "proxy_port": port, "proxy_user": "me", "proxy_passwd": "pä:ss"}
        assert reads(system, url, wshost="sap.invalid", **proxy)
    assert heard[0].startswith(f"CONNECT sap.invalid:{address['wsport']} HTTP/1.1\r\n")
    assert f"Basic {base64.b64encode('me:pä:ss'.encode()).decode()}\r\n" in heard[0]


@pytest.mark.parametrize(
    ("status", "words"), [(407, "proxy_passwd"), (403, "allow CONNECT"), (502, "status 502")]
)
def test_a_proxy_s_refusal_is_named(system, plain_port, status, words):
    with answering(plain_port, f"HTTP/1.1 {status} No\r\n\r\n") as (port, _):
        proxy = {"proxy_host": "127.0.0.1", "proxy_port": port, "proxy_user": "me", "proxy_passwd": "hunter2"}
        message = refusal(system, at(1), tls_trust_all=1, **proxy)
    assert words in message
    assert "hunter2" not in message


def test_a_function_outside_the_allow_list_is_named_and_has_not_run(system):
    with erpl.connect(system.add_websocket(allow=[])) as sap:
        with pytest.raises(
            erpl.AuthorizationError, match=r"Basis team for an entry for .* in the UCON allow-list"
        ):
            sap.read_table("T000")
        assert "RFC_READ_TABLE in the UCON allow-list" in str(sap.check())
    with erpl.connect(system.add_websocket(allow=["DDIF_FIELDINFO_GET", "RFC_READ_TABLE"])) as sap:
        assert sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT"))
        assert sap.count("SFLIGHT") == system.rows("SFLIGHT").num_rows
        with pytest.raises(erpl.AuthorizationError, match="STFC_CONNECTION in the UCON allow-list") as raised:
            sap.call("STFC_CONNECTION", REQUTEXT="a")
        assert raised.value.ran is False


@pytest.mark.parametrize("optional", [[], ["RFC_SIMULATE_AUTH_CHECK"]])
def test_an_allow_list_without_the_optional_functions_passes_the_check(system, optional):
    with erpl.connect(system.add_websocket(allow=["DDIF_FIELDINFO_GET", "RFC_READ_TABLE", *optional])) as sap:
        report = sap.check()
    missing = "EM_GET_NUMBER_OF_ENTRIES" if optional else "RFC_SIMULATE_AUTH_CHECK"
    assert report.ok
    assert f"{missing} in the UCON allow-list" in str(report)
    assert "S_RFC" not in str(report)


def test_a_call_that_times_out_ends_by_closing_its_connection(system):
    system.inject("stall", table="SFLIGHT", times=1)
    with erpl.connect(system.add_websocket(), timeout=0.5, retries=0) as sap:
        with pytest.raises(erpl.CommunicationError, match="timed out"):
            sap.read_table("SFLIGHT")
        eventually(lambda: system.counters["open_connections"] == system.counters["calls_in_flight"] == 0)
        assert sap.read_table("SFLIGHT").equals(system.rows("SFLIGHT"))


@pytest.mark.parametrize("fault", ["silent_hello", "silent_gateway", "silent_logon"])
def test_silence_at_each_step_ends_at_connect_timeout(system, fault):
    system.inject(fault)
    assert "connect_timeout" in refusal(system, system.add_websocket(), connect_timeout=0.2)


PING = b"\x89\x02hi"


def in_pieces(chunk):
    """One message of the server as two, of which the first has two frames, with pings between all."""
    if chunk[:2] != b"\x82\x7e" or len(chunk) != 4 + int.from_bytes(chunk[2:4]):
        return chunk
    rest = chunk[4 + 10 :]
    return (
        b"\x02\x03%b%b\x80\x07%b%b\x82\x7e%b%b"
        % (chunk[4:7], PING, chunk[7:14], PING, len(rest).to_bytes(2), rest)
        + PING
    )


def test_a_reply_may_be_cut_anywhere_and_pings_keep_the_logon(system, plain_port):
    with Recorder(plain_port) as relay, erpl.connect(plain_at(relay.port), transport="native") as sap:
        relay.change_received = in_pieces
        assert sap.read_table("T000").equals(system.rows("T000"))
    assert system.counters["logons"] == 1


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (b"\x81\x02hi", "holds text"),
        (b"\x88\x02\x03\xf3", "closed the WebSocket.*1011"),
        (b"\x82\x7f" + (2**40).to_bytes(8), "limit"),
        (b"\x83\x00", "not valid RFC"),
        (b"\x82\x0d\x05\x03\0\0\x05\x03\xff\xff\0\0\xff\xff!", "bytes follow"),
    ],
)
def test_a_bad_frame_is_an_error(system, plain_port, frames, words):
    with (
        Recorder(plain_port) as relay,
        erpl.connect(plain_at(relay.port), transport="native", retries=0) as sap,
    ):
        sap.read_table("T000")
        relay.change_received = lambda chunk: chunk if chunk.startswith(b"HTTP") else frames
        with pytest.raises(erpl.CommunicationError, match=words):
            sap.read_table("T000")


def test_an_airflow_connection_of_type_saps_has_tls(system, monkeypatch):
    address = websocket_keywords(system.add_websocket())
    host, port = address.pop("wshost"), address.pop("wsport")
    stored = SimpleNamespace(
        conn_type="saps", host=host, port=port, login="DEMO", password="demo", extra_dejson=address
    )
    monkeypatch.setattr(erpl.airflow, "_airflow_functions", lambda: (lambda _: stored, lambda _: None))
    with erpl.airflow.connect("sap") as sap:
        assert re.search("Encryption: +TLS", sap.scan_table("T000").explain())


def test_the_simulator_refuses_a_key_without_its_certificate(system, certificates):
    with pytest.raises(ValueError, match="key_file needs cert_file"):
        system.add_websocket(key_file=certificates / "server.key")


def test_the_command_serves_it(system, certificates):
    files = ["--cert-file", certificates / "server.pem", "--key-file", certificates / "server.key"]
    command = [sys.executable, "-m", "erpl", "simulate", "--websocket", *files, "--json", "--control"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        url = json.loads(process.stdout.readline())["websocket"]
        assert reads(system, url, wshost="localhost", tls_ca_file=certificates / "ca.pem")
        process.communicate()
