"""A simulated system of each generation, in a process of their own, so that the gauges show the client alone."""

import multiprocessing
import signal
import threading
import time
from contextlib import suppress

import pyarrow as pa

from erpl.testing import Simulator

GENERATIONS = ("classic", "early", "late")
# The first rows of the tables that are too large to read again and again.
_CUTS = {"REPOSRC": 3_000, "D010TAB": 60_000, "ZWIDE_BSEG": 2_000, "ACDOCA": 1_000, "MARA": 10_000}
TABLES = (*_CUTS, "BKPF", "SFLIGHT")


def described(system, table, max_rows=None):
    """The stored rows, with the dictionary's types and keys as the fields' metadata."""
    with system.connect() as sap:
        schema = sap.scan_table(table).schema
    return pa.Table.from_arrays(system.rows(table, max_rows=max_rows).columns, schema=schema)


class Server:
    """`server.name(...)` calls that method of `_Systems` in the other process."""

    def __init__(self):
        processes = multiprocessing.get_context("spawn")
        self._pipe, theirs = processes.Pipe()
        self._lock = threading.Lock()
        processes.Process(target=_serve, args=(theirs,), daemon=True).start()
        theirs.close()

    def __getattr__(self, name):
        def call(*arguments, **keywords):
            with self._lock:
                self._pipe.send((name, arguments, keywords))
                return self._pipe.recv()

        return call


class _Systems:
    def __init__(self):
        self._systems = {generation: Simulator(generation=generation) for generation in GENERATIONS}
        for table, rows in _CUTS.items():
            first = described(self._systems["late"], table, rows)
            for system in self._systems.values():
                system.add_table(table, first)

    def url(self, generation):
        return self._systems[generation].url

    def rows(self, table, max_rows=None):
        """All generations store the same."""
        return described(self._systems["late"], table, max_rows)

    def inject(self, generation, fault, **when):
        self._systems[generation].inject(fault, **when)

    def clear_faults(self):
        for system in self._systems.values():
            system.clear_faults()

    def count(self, counter):
        return sum(system.counters[counter] for system in self._systems.values())

    def cpu_seconds(self):
        return time.process_time()


def _serve(pipe):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    systems = _Systems()
    with suppress(EOFError):
        while True:
            name, arguments, keywords = pipe.recv()
            pipe.send(getattr(systems, name)(*arguments, **keywords))
