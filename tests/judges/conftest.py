import json
import subprocess
import sys
from pathlib import Path

import pytest
from outside import sdk_directory

from erpl.testing._simulator import CLIENT, PASSWORD, USER


@pytest.fixture
def sdk(tmp_path):
    """Makes calls through SAP's SDK, in a process of its own. `system` is anything with a `port`."""
    command = [sys.executable, Path(__file__).with_name("sdk_client.py"), sdk_directory()]

    def run(system, *calls, **options):
        address = {"ASHOST": "127.0.0.1", "SYSNR": "00", "GWHOST": "127.0.0.1", "GWSERV": system.port}
        logon = {**address, "CLIENT": CLIENT, "USER": USER, "PASSWD": PASSWORD, "LANG": "E", **options}
        job = json.dumps({"logon": logon, "calls": calls})
        done = subprocess.run(command, input=job, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
