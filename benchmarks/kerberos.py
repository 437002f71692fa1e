"""A Kerberos realm on loopback, with all its files in one folder. It needs MIT's server and tools."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

LIBRARY = "libgssapi_krb5.so.2"
SYSTEM = "p:SAP/SIM@TEST.LOCAL"
USER = "p:demo@TEST.LOCAL"
PROGRAMS = ("kdb5_util", "kadmin.local", "krb5kdc", "kinit")

_CONFIGURATION = """
[libdefaults]
default_realm = TEST.LOCAL
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
[realms]
TEST.LOCAL = {{
kdc = 127.0.0.1:{port}
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
database_name = {folder}/database
key_stash_file = {folder}/stash
}}
"""


@dataclass(frozen=True)
class Realm:
    """It knows `SYSTEM`, whose key is in the keytab, and SAP/OTHER, whose key is not. `USER` has a ticket."""

    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        files = {
            "KRB5_CONFIG": "krb5.conf",
            "KRB5_KDC_PROFILE": "krb5.conf",
            "KRB5CCNAME": "tickets",
            "KRB5_KTNAME": "system.keytab",
            "KRB5RCACHEDIR": "",
        }
        return {name: str(self.folder / file) for name, file in files.items()}

    @property
    def user_keytab(self) -> Path:
        return self.folder / "user.keytab"

    def run(self, *command: str | Path) -> None:
        subprocess.run(command, env=os.environ | self.environment, check=True, capture_output=True)

    def kinit(self, *options: str | Path) -> None:
        self.run("kinit", "-k", "-t", self.user_keytab, *options, "demo")


@contextmanager
def realm(folder: Path) -> Iterator[Realm]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "krb5.conf").write_text(_CONFIGURATION.format(port=port, folder=folder))
    made = Realm(folder)
    made.run("kdb5_util", "create", "-s", "-P", "for tests")
    for name in ("demo", "SAP/SIM", "SAP/OTHER"):
        made.run("kadmin.local", "addprinc", "-randkey", name)
    made.run("kadmin.local", "ktadd", "-k", folder / "system.keytab", "SAP/SIM")
    made.run("kadmin.local", "ktadd", "-k", made.user_keytab, "demo")
    with subprocess.Popen(
        ["krb5kdc", "-n"], env=os.environ | made.environment, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    raise RuntimeError(f"krb5kdc has ended with status {server.returncode}")
                time.sleep(0.02)
            made.kinit()
            yield made
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
