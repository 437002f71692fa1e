"""Starting and stopping the simulator: in this process, across a fork, and as `erpl simulate`."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from erpl.testing._simulator import PASSWORD, Simulator

SIMULATE = """
import argparse, sys
from erpl._cli.commands import simulate
parser = argparse.ArgumentParser()
simulate.add_arguments(parser)
sys.exit(simulate.run(parser.parse_args()))
"""

FORK = """
import os, socket
from erpl.testing._simulator import Simulator
system = Simulator()
link = socket.create_connection(("127.0.0.1", system.port))
if os.fork() == 0:
    system.close()
    del system
    os._exit(0)
assert os.wait()[1] == 0
for peer in (link, socket.create_connection(("127.0.0.1", system.port))):
    peer.sendall(b"\\0\\0\\0\\x08NI_PING\\0")
    assert peer.recv(12).endswith(b"NI_PONG\\0")
"""

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def ping(link):
    link.sendall(b"\0\0\0\x08NI_PING\0")
    return link.recv(12)[4:] == b"NI_PONG\0"


def simulate(*arguments):
    command = [sys.executable, "-c", SIMULATE, "--json", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def test_closing_breaks_connections_and_frees_the_port():
    with Simulator() as system, socket.create_connection(("127.0.0.1", system.port)) as link:
        assert ping(link)
        with pytest.raises(ValueError, match=f"cannot listen on port {system.port}"):
            Simulator(port=system.port)
        system.close()
        assert link.recv(1) == b""
    Simulator(port=system.port).close()


def test_a_client_of_another_protocol_is_cut_off_and_harms_nobody():
    with Simulator() as system:
        with socket.create_connection(("127.0.0.1", system.port)) as link:
            link.sendall(b"GET / HTTP/1.1\r\n\r\n")
            assert link.recv(1) == b""
        with socket.create_connection(("127.0.0.1", system.port)) as link:
            assert ping(link)


def test_the_repr_holds_no_password():
    with Simulator() as system:
        assert PASSWORD not in repr(system)


@pytest.mark.parametrize("options", [{"profile": "fast"}, {"work_processes": 0}, {"max_connections": -1}])
def test_a_bad_setting_is_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Simulator(**options)


@posix
def test_a_forked_child_leaves_the_sockets_of_its_parent_alone():
    subprocess.run([sys.executable, "-W", "ignore", "-c", FORK], check=True, timeout=60)


def test_the_command_reports_and_resets_its_counters_while_it_runs():
    with simulate("--control") as process:
        with socket.create_connection(("127.0.0.1", json.loads(process.stdout.readline())["port"])) as link:
            assert ping(link)
        lines, _ = process.communicate("counters\nreset\ncounters\n")
    assert [json.loads(line)["bytes_received"] for line in lines.splitlines()] == [12, 12, 0, 0]


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_its_counters_when_it_is_stopped(stop):
    with simulate() as process:
        process.stdout.readline()
        process.send_signal(stop)
        assert json.loads(process.stdout.readline())["logons"] == 0
    assert process.returncode == 0
