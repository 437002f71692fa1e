"""SeaweedFS as an S3 server on loopback, with static keys and without telemetry."""

import http.client
import http.server
import json
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pyarrow.fs
from outside import seaweedfs

KEY, SECRET, BUCKET = "erpl", "only-for-tests", "lake"
_PORTS = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


class Seaweed:
    def __init__(self, folder):
        self._folder = folder
        with ExitStack() as sockets:
            free = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self._ports = {name: server.getsockname()[1] for name, server in zip(_PORTS, free, strict=True)}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        identity = {
            "name": KEY,
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        settings = {
            **self._ports,
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.raftHashicorp": "true",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "s3.config": self._folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self._folder / "s3.sock",
            "filer.localSocket": self._folder / "filer.sock",
        }
        command = [seaweedfs(), "server", "-s3", *(f"-{name}={value}" for name, value in settings.items())]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        self.files = pyarrow.fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )
        while self._process.poll() is None:
            with suppress(OSError):
                self.files.create_dir(BUCKET)
                with self.files.open_output_stream(f"{BUCKET}/ready") as file:
                    file.write(b"ready")
                return
            time.sleep(0.2)
        raise RuntimeError((self._folder / "log").read_text()[-2000:])

    def kill(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def refusing(server, text):
    """A proxy that refuses the requests whose target holds `text`. Gives its endpoint, and what it has passed on."""
    passed = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if text in self.path:
                return self.send_error(400)
            with closing(http.client.HTTPConnection(server.endpoint.removeprefix("http://"))) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                passed.append((self.command, self.path, reply.status))
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.read())

        do_GET = do_PUT = do_POST = do_DELETE = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}", passed
        proxy.shutdown()
