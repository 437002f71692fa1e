"""Azurite as Azure Blob Storage on loopback, with an account of its own and without telemetry."""

import base64
import os
import socket
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from outside import azurite

ACCOUNT, CONTAINER = "erpltests", "lake"
KEY = base64.b64encode(b"only-for-tests, with + and / in it \xfb\xff\xfe").decode()


class Azurite:
    root = f"abfss://{CONTAINER}@{ACCOUNT}.dfs.core.windows.net"
    secret, secret_option, secret_variable = KEY, "account_key", "AZURE_STORAGE_ACCOUNT_KEY"

    def __init__(self, folder):
        from azure.storage.blob import ContainerClient

        self._folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.endpoint = f"http://127.0.0.1:{self._port}/{ACCOUNT}"
        self.options = {"endpoint": self.endpoint, self.secret_option: KEY}
        key = {"account_name": ACCOUNT, "account_key": KEY}
        self._blobs = ContainerClient(self.endpoint, CONTAINER, key, retry_total=1, initial_backoff=0)

    def start(self):
        from azure.core.exceptions import ServiceRequestError

        flags = ["--disableTelemetry", "--silent", "--skipApiVersionCheck", "--location", self._folder]
        command = [*azurite(), *flags, "--blobHost", "127.0.0.1", "--blobPort", str(self._port)]
        environment = {**os.environ, "AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, cwd=self._folder, env=environment, stdout=log, stderr=log
            )
        while self._process.poll() is None:
            with suppress(ServiceRequestError):
                if not self._blobs.exists(retry_total=0):
                    self._blobs.create_container()
                return
            time.sleep(0.1)
        raise RuntimeError((self._folder / "log").read_text()[-2000:])

    def stop(self):
        """Azurite saves its index only every few seconds, so SIGKILL would lose writes that it has confirmed."""
        self._process.terminate()
        self._process.wait()

    def sas(self, permission="racwdl"):
        from azure.storage.blob import generate_container_sas

        expiry = datetime.now(UTC) + timedelta(hours=1)
        return generate_container_sas(ACCOUNT, CONTAINER, KEY, permission=permission, expiry=expiry)

    def list(self, prefix):
        return {blob.name: blob.size for blob in self._blobs.list_blobs(f"{prefix}/")}

    def read(self, key):
        return self._blobs.download_blob(key).readall()

    def write(self, key, content):
        self._blobs.upload_blob(key, content, overwrite=True)

    def delete(self, key):
        self._blobs.delete_blob(key)
