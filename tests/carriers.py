"""Fixtures for encrypted connections: a Kerberos realm, and certificates that OpenSSL makes."""

import subprocess
from urllib.parse import parse_qsl, urlsplit

import pytest
from outside import program

from benchmarks import kerberos

SNC = {"snc_partnername": kerberos.SYSTEM, "snc_lib": kerberos.LIBRARY}


@pytest.fixture(scope="session")
def _realm(tmp_path_factory):
    for name in kerberos.PROGRAMS:
        program(name)
    with kerberos.realm(tmp_path_factory.mktemp("realm")) as running:
        yield running


@pytest.fixture
def realm(_realm, monkeypatch):
    """This process and its children are in the realm, and have the ticket of `kerberos.USER`."""
    for name, value in _realm.environment.items():
        monkeypatch.setenv(name, value)
    return _realm


def websocket_keywords(url):
    """The address in a URL of `add_websocket`, and the fingerprint if it has one."""
    parts = urlsplit(url)
    return {"wshost": parts.hostname, "wsport": parts.port, **dict(parse_qsl(parts.query))}


def carrier_keywords(carrier, request, system=None, port=0):
    """Opens "websocket" or "snc" on a system, by default the test's, and returns the keywords that lead there."""
    system = system or request.getfixturevalue("system")
    if carrier == "websocket":
        made = request.getfixturevalue("certificates")
        port = urlsplit(system.add_websocket(**made.files("server"), port=port)).port
        return {"wshost": "localhost", "wsport": port, "tls_ca_file": made / "ca.pem"}
    request.getfixturevalue("realm")
    system.add_snc(kerberos.SYSTEM)
    return {**SNC, "snc_sso": 0}


class Certificates:
    """`certificates / "name.pem"` has a certificate, and "name.key" its key."""

    def __init__(self, folder):
        self._folder = folder
        self.self_signed("ca")
        self.self_signed("other-ca")
        self.self_signed("self-signed")
        for name, host, days in [
            ("server", "localhost", 2),
            ("expired", "localhost", -1),
            ("elsewhere", "sap.example.com", 2),
            ("client", "client.example.com", 2),
            ("stranger", "stranger.example.com", 2),
        ]:
            self.issued(name, host, days)

    def __truediv__(self, name):
        return self._folder / name

    def openssl(self, command):
        arguments = [program("openssl"), *command.split()]
        return subprocess.run(arguments, cwd=self._folder, check=True, capture_output=True, text=True).stdout

    def _request(self, name, host, options, key):
        names = f"-subj /CN={name} -addext subjectAltName=DNS:{host}"
        self.openssl(f"req -nodes -newkey {key} -keyout {name}.key {names} {options}")

    def self_signed(self, name, key="ec -pkeyopt ec_paramgen_curve:P-256"):
        self._request(name, "localhost", f"-x509 -out {name}.pem", key)

    def issued(self, name, host, days):
        self._request(name, host, f"-out {name}.csr", "ec -pkeyopt ec_paramgen_curve:P-256")
        self.openssl(
            f"x509 -req -in {name}.csr -CA ca.pem -CAkey ca.key -copy_extensions copy -days {days} -out {name}.pem"
        )

    def files(self, name, prefix=""):
        return {f"{prefix}cert_file": self / f"{name}.pem", f"{prefix}key_file": self / f"{name}.key"}


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))
