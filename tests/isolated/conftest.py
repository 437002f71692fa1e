"""These tests need a network namespace of their own, in which only the loopback device is up."""

import json
import subprocess

import pytest


@pytest.fixture(autouse=True, scope="session")
def _has_only_loopback():
    devices = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    if [device["ifname"] for device in devices if device] != ["lo"]:
        pytest.exit("Run these with `make test-isolated`.", 1)
