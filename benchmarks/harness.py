"""One simulator in a process of its own, and the readers that are measured against it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import pyarrow as pa

import erpl
from erpl.testing import Simulator

ROOT = Path(__file__).parent.parent
PEER = ROOT / ".venv-peer"
PARTITIONS = (1, 2, 4, 8, 12)
NARROW: dict[str, Any] = {"table": "REPOSRC", "columns": ["PROGNAME"]}

# A figure of CPU time is the best of so many fresh processes.
ROUNDS = 7

Kind = Literal["native", "sdk", "peer"]


def processor() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}), {os.cpu_count()} cores"


def stored(table: str, columns: list[str] | None = None, max_rows: int | None = None) -> pa.Table:
    """Every simulator of the default seed holds these rows."""
    with Simulator() as system:
        return system.rows(table, columns, max_rows=max_rows)


def wide() -> dict[str, Any]:
    return {"table": "ZWIDE_BSEG", "columns": stored("ZWIDE_BSEG", max_rows=0).column_names[:50]}


def peer_libraries() -> Path:
    """ERPL's copy of SAP's SDK, which our SDK transport is measured with too."""
    for library in PEER.glob("lib/*/site-packages/erpl_extensions/**/libsapnwrfc.so"):
        return library.parent
    raise SystemExit("ERPL is not installed. `make bench` installs it, on Linux x86-64.")


class Process:
    """Answers each line with a line of JSON."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def ask(self, line: str | None) -> dict[str, Any]:
        if line is not None:
            print(line, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline() if self._process.stdout else ""
        if not answer:
            raise SystemExit(f"{self._process.args!r} ended with status {self._process.wait()}.")
        return dict(json.loads(answer))


@contextmanager
def process(command: list[str], folder: str | None = None, **variables: str) -> Iterator[Process]:
    environment = {**os.environ, "DATAZOO_DISABLE_TELEMETRY": "1", **variables}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=folder, env=environment) as child:
        try:
            yield Process(child)
        finally:
            child.kill()


def cargo_bench(name: str) -> list[str]:
    return [
        "cargo",
        "bench",
        "--locked",
        "--quiet",
        "--manifest-path",
        str(ROOT / "Cargo.toml"),
        "--bench",
        name,
    ]


def logon_of(url: str, port: int) -> dict[str, str]:
    """A simulator's URL as the keywords that every reader takes, for a gateway at `port`."""
    parts = urlsplit(url)
    user = {"user": str(parts.username), "passwd": str(parts.password)}
    return (
        dict(parse_qsl(parts.query))
        | user
        | {"ashost": "127.0.0.1", "gwhost": "127.0.0.1", "gwserv": str(port)}
    )


@dataclass(frozen=True)
class Server:
    # Takes the commands of `erpl simulate --control`.
    ask: Callable[[str], dict[str, Any]]
    logon: dict[str, str]
    url: str

    def counters(self) -> dict[str, Any]:
        return self.ask("counters")

    def reset(self) -> None:
        """Waits for the calls that an earlier reader left behind, so that they slow nobody."""
        while self.counters()["calls_in_flight"]:
            time.sleep(0.05)
        self.ask("reset")


@contextmanager
def simulator(**settings: object) -> Iterator[Server]:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    with process([sys.executable, "-m", "erpl", "simulate", "--json", "--control", *flags]) as child:
        ready = child.ask(None)
        yield Server(child.ask, ready["logon"], ready["url"])


def in_process(system: Simulator) -> Server:
    """For tables of a suite's own. The readers still have processes of their own."""

    def ask(command: str) -> dict[str, Any]:
        if command == "reset":
            system.reset_counters()
        return dict(system.counters)

    return Server(ask, logon_of(system.url, system.port), system.url)


@dataclass(frozen=True)
class Cost:
    rows: int
    seconds: float
    cpu: float
    memory: int
    peak_memory: int
    server: dict[str, Any]

    @property
    def ns_per_row(self) -> float:
        return 1e9 * self.cpu / self.rows


@dataclass(frozen=True)
class Reader:
    kind: Kind
    process: Process
    server: Server
    folder: Path
    # How long it took to load its libraries.
    import_seconds: float

    def run(self, action: str, **request: Any) -> Cost:
        """Reads through DATA unless the request names a route, so that a figure is always one of the same path."""
        if action != "wait":
            self.server.reset()
        if action not in ("current", "load", "csv"):
            request.setdefault("route", "data")
        report = self.process.ask(json.dumps({"action": action, **request}))
        return Cost(**report, server=self.server.counters())

    def read(self, expected: pa.Table | None = None, **request: Any) -> Cost:
        """Reads into an Arrow table, and then checks that it holds the stored rows."""
        cost = self.run("table", save=str(self.folder / "rows.arrow"), **request)
        rows = pa.ipc.open_file((self.folder / "rows.arrow").read_bytes()).read_all()
        limit = request.get("max_rows")
        # Which rows a limit keeps is not defined with several partitions.
        any_rows = limit is not None and request.get("partitions", 1) != 1
        if expected is None:
            expected = stored(request["table"], request.get("columns"), None if any_rows else limit)
        comparison = erpl.compare(rows, expected)
        if comparison.only_left.num_rows or rows.num_rows != min(
            limit or expected.num_rows, expected.num_rows
        ):
            raise SystemExit(f"The {self.kind} reader did not return the stored rows. {comparison}"[:4000])
        return cost


@contextmanager
def reader(kind: Kind, server: Server, *, warm: bool = True) -> Iterator[Reader]:
    """A fresh process. A warm one has made one small read, so that loading libraries is not measured."""
    python, logon, variables = sys.executable, dict(server.logon), {}
    if kind == "peer":
        python, variables = str(PEER / "bin" / "python"), {"LD_LIBRARY_PATH": str(peer_libraries())}
    else:
        logon |= {"transport": kind} | ({"sdk_path": str(peer_libraries())} if kind == "sdk" else {})
    command = [python, "-P", str(ROOT / "benchmarks" / "reader.py"), kind, json.dumps(logon)]
    with tempfile.TemporaryDirectory() as folder, process(command, folder, **variables) as child:
        started = Reader(kind, child, server, Path(folder), child.ask(None)["seconds"])
        if warm:
            started.run("table", table="T000")
        yield started


def fresh_read(kind: Kind, server: Server, expected: pa.Table | None = None, **request: Any) -> Cost:
    """A checked read in a new process, which has no freed memory to reuse."""
    with reader(kind, server) as client:
        return client.read(expected, **request)
