"""SeaweedFS as an S3 server on loopback, with static keys and without telemetry."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import pyarrow.fs
from outside import seaweedfs

KEY, SECRET, BUCKET = "erpl", "only-for-tests", "lake"
_PORTS = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


class Seaweed:
    root = f"s3://{BUCKET}"
    secret, secret_option, secret_variable = SECRET, "secret_access_key", "AWS_SECRET_ACCESS_KEY"

    def __init__(self, folder):
        self._folder = folder
        with ExitStack() as sockets:
            free = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self._ports = {name: server.getsockname()[1] for name, server in zip(_PORTS, free, strict=True)}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.options = {"endpoint": self.endpoint, "access_key_id": KEY, self.secret_option: SECRET}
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
        self._files = pyarrow.fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )
        while self._process.poll() is None:
            with suppress(OSError):
                self._files.create_dir(BUCKET)
                self.write("ready", b"ready")
                return
            time.sleep(0.2)
        raise RuntimeError((self._folder / "log").read_text()[-2000:])

    def stop(self):
        self._process.kill()
        self._process.wait()

    def list(self, prefix):
        selector = pyarrow.fs.FileSelector(f"{BUCKET}/{prefix}", allow_not_found=True, recursive=True)
        files = [file for file in self._files.get_file_info(selector) if file.is_file]
        return {file.path.removeprefix(f"{BUCKET}/"): file.size for file in files}

    def read(self, key):
        with self._files.open_input_stream(f"{BUCKET}/{key}", compression=None) as file:
            return file.read()

    def write(self, key, content):
        with self._files.open_output_stream(f"{BUCKET}/{key}", compression=None) as file:
            file.write(content)

    def delete(self, key):
        self._files.delete_file(f"{BUCKET}/{key}")
