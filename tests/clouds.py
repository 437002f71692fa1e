"""The fixture `cloud`: an empty folder in SeaweedFS, and then in Azurite, behind one interface.

`on("azure", "gcs")` chooses the servers for a test. "gcs" is a mock, and the only one that is not heavy.
"""

import http.client
import io
import os
import threading
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from azurite import Azurite
from gcs_mock import GcsMock
from seaweed import Seaweed

_SERVERS = {"s3": Seaweed, "azure": Azurite, "gcs": GcsMock}
_VARIABLES = ("AWS_", "AZURE_", "AZURITE_", "GOOGLE_", "CLOUDSDK_", "IDENTITY_", "MSI_")


class Cloud:
    """A folder at `url`, which `options` open. A key is relative to the folder, or a URL below it."""

    def __init__(self, name, server):
        self.name, self.server, self._prefix = name, server, uuid.uuid4().hex[:12]
        self.url, self.options = f"{server.root}/{self._prefix}", dict(server.options)
        self._is_stopped, self._lock = False, threading.Lock()

    def list(self, folder=""):
        """The size of each file at any depth, by its key relative to `folder`."""
        prefix = self._key(folder)
        return {key.removeprefix(f"{prefix}/"): size for key, size in self.server.list(prefix).items()}

    def read(self, key):
        return self.server.read(self._key(key))

    def write(self, key, content):
        self.server.write(self._key(key), content)

    def delete(self, key):
        self.server.delete(self._key(key))

    def parquet(self, folder):
        """The rows of all Parquet files below `folder`."""
        names = [name for name in self.list(folder) if name.endswith(".parquet")]
        return pa.concat_tables(pq.read_table(io.BytesIO(self.read(f"{folder}/{name}"))) for name in names)

    def stop(self):
        """The server goes away, and keeps its files. Any thread may call this, any number of times."""
        with self._lock:
            if not self._is_stopped:
                self.server.stop()
            self._is_stopped = True

    def start(self):
        """The server comes back at the same address."""
        with self._lock:
            if self._is_stopped:
                self.server.start()
            self._is_stopped = False

    @contextmanager
    def proxy(self, answer):
        """Gives options that lead through `answer(request, forward)`, which returns a status, headers and a body.

        `forward()` gets these from the server. The request has `command`, `path` and `headers`.
        """
        upstream = urlsplit(self.server.endpoint)

        class Handler(BaseHTTPRequestHandler):
            def relay(self):
                self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = answer(self, self.forward)
                headers = {name.lower(): value for name, value in headers.items()} | {"connection": "close"}
                headers.pop("transfer-encoding", None)
                if self.command != "HEAD":
                    headers["content-length"] = str(len(body))
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def forward(self):
                with closing(http.client.HTTPConnection(upstream.netloc)) as server:
                    server.request(self.command, self.path, self.content, dict(self.headers))
                    reply = server.getresponse()
                    return reply.status, dict(reply.getheaders()), reply.read()

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
            threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self.options | {"endpoint": f"http://127.0.0.1:{proxy.server_port}{upstream.path}"}
            finally:
                proxy.shutdown()

    def _key(self, key):
        return f"{self._prefix}/{key.removeprefix(self.url).strip('/')}".rstrip("/")


def _parameters(*names):
    return [pytest.param(name, marks=() if name == "gcs" else pytest.mark.heavy) for name in names]


def on(*names):
    return pytest.mark.parametrize("cloud", _parameters(*names), indirect=True)


@pytest.fixture(params=_parameters("s3", "azure"))
def cloud(request, _cloud_servers, tmp_path_factory):
    if (name := request.param) not in _cloud_servers:
        server = _SERVERS[name](tmp_path_factory.mktemp(name))
        server.start()
        _cloud_servers[name] = server
    folder = Cloud(name, _cloud_servers[name])
    yield folder
    folder.start()


@pytest.fixture(scope="session")
def _cloud_servers():
    """Each server starts when a test first needs it."""
    started = {}
    yield started
    for server in started.values():
        server.stop()


@pytest.fixture(scope="session")
def _no_metadata_service():
    """The address of a server on loopback that has no token for anybody."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(400)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def _no_ambient_cloud(monkeypatch, _no_metadata_service):
    """Neither a developer's own credentials nor a metadata service must ever be reached from here."""
    for name in [name for name in os.environ if name.upper().startswith(_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    # Older versions of azure-identity ignore that variable, and would ask the metadata service.
    monkeypatch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", _no_metadata_service)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    direct = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, direct)
