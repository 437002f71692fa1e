"""Runs rounds in which several threads use erpl at once, and reads the gauges at the rest after each."""

import argparse
import faulthandler
import itertools
import logging
import random
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
from outside import sdk_directory

import erpl
from soak import gauges, uses
from soak.reads import Read
from soak.server import GENERATIONS, TABLES, Server

THREADS, USES_PER_THREAD = 4, 4
# Of each lasting connection.
MAX_CONNECTIONS = 4
# Memory settles too slowly for a shorter run to be judged by it.
MINUTES_FOR_MEMORY = 5
SECONDS_TO_REST = 30

# A read has to outlive these,
CURABLE = ("drop", "drop_mid_reply", "stall", "time_limit")
# and may end in an error while these are about.
FATAL = ("dump", "out_of_memory", "message", "db_error", "silent_hello", "silent_gateway", "silent_logon")


class Soak:
    def __init__(self, seed):
        self.seed, self.server = seed, Server()
        self.stored = {table: self.server.rows(table) for table in TABLES}
        transports = ({"transport": "native"}, {"transport": "sdk", "sdk_path": sdk_directory()})
        limits = {"timeout": 5, "retries": 6}
        self.ways = [
            (generation, partial(erpl.connect, self.server.url(generation), **transport, **limits))
            for generation, transport in itertools.product(GENERATIONS, transports)
        ]
        self.lasting = [connect(max_connections=MAX_CONNECTIONS) for _, connect in self.ways]
        self.outcomes, self.faults, self.failures, self.samples = [], [], [], []

    def run(self, minutes, cores):
        _watch()
        self.warm_up()
        idle = self.sample()
        # The SDK's transport holds a second descriptor for each socket.
        lasting = MAX_CONNECTIONS * len(self.lasting)
        busy = {**idle, "sockets": idle["sockets"] + lasting * 3 // 2, "server's connections": lasting}
        started, spent = time.monotonic(), self.cpu_seconds()
        for number in itertools.count():
            _watch()
            self.round(number)
            self.samples.append(self.rest(busy))
            time.sleep(max(0, started + (self.cpu_seconds() - spent) / cores - time.monotonic()))
            if self.failures or time.monotonic() > started + 60 * minutes:
                break
        for sap in self.lasting:
            sap.close()
        closed = self.rest(idle)
        if minutes >= MINUTES_FOR_MEMORY and not self.failures:
            self.failures += gauges.grown(self.samples)
        self.report(time.monotonic() - started, idle, closed)

    def warm_up(self):
        """The SDK and pyarrow start their own threads, and open their own files, at first use."""
        chance = random.Random(self.seed)
        for use, (generation, connect) in zip(uses.ON_ANY_THREAD, itertools.cycle(self.ways), strict=False):
            with connect() as sap:
                use(connect, sap, Read(chance, generation, self.stored, with_key=True), chance)
        self.rest({"server's connections": 0})
        time.sleep(1)

    def round(self, number):
        faults = [(), CURABLE, CURABLE + FATAL][number % 3]
        chances = [random.Random(f"{self.seed} {number} {thread}") for thread in range(THREADS + 1)]

        def work(chance):
            for use in chance.choices(uses.ON_ANY_THREAD, k=USES_PER_THREAD):
                self.use(use, chance, faults)

        with ThreadPoolExecutor(THREADS) as threads:
            done = threads.map(work, chances[1:])
            self.use(uses.interrupted, chances[0], faults)
            list(done)
        self.server.clear_faults()

    def use(self, use, chance, faults):
        way = chance.randrange(len(self.ways))
        generation, connect = self.ways[way]
        read = Read(chance, generation, self.stored, with_key=use is uses.abandoned or chance.random() < 0.6)
        if faults and chance.random() < 0.5:
            self.inject(generation, chance.choice(faults), chance)
        try:
            use(connect, self.lasting[way], read, chance)
            self.outcomes.append(use.__name__.replace("_", " "))
        except Exception as error:
            if FATAL[0] in faults and isinstance(error, erpl.Error) and _is_from_a_fault(error):
                self.outcomes.append("ended by a fault")
            else:
                transport = connect.keywords["transport"]
                self.failures.append(f"{use.__name__}, {transport}: {read}\n{traceback.format_exc()}")

    def inject(self, generation, fault, chance):
        # Some stalls outlast the time-out.
        length = {"seconds": chance.choice([0.05, 0.05, 0.5, None])} if fault == "stall" else {}
        self.server.inject(generation, fault, after=chance.randrange(5), times=1, **length)
        self.faults.append(fault)

    def sample(self):
        return {**gauges.sample(), "server's connections": self.server.count("open_connections")}

    def rest(self, most):
        """Waits until no count is above `most`, and returns the gauges."""
        deadline = time.monotonic() + (0 if self.failures else SECONDS_TO_REST)
        for pause in itertools.count(1):
            sample = self.sample()
            above = [name for name in most if name not in gauges.MEMORY and sample[name] > most[name]]
            if not above or time.monotonic() > deadline:
                self.failures += [f"{sample[name]} {name} at rest, and not {most[name]}" for name in above]
                return sample
            time.sleep(0.1 * pause)

    def cpu_seconds(self):
        return time.process_time() + self.server.cpu_seconds()

    def report(self, seconds, idle, closed):
        calls, logons, rows = map(self.server.count, ("calls", "logons", "rows_delivered"))
        print(
            f"{seconds / 60:.1f} minutes, seed {self.seed}: {len(self.samples)} rounds on {THREADS + 1} threads"
        )
        print(
            f"{len(self.outcomes):,} reads, {len(self.faults):,} faults, {calls:,} calls, {logons:,} logons"
        )
        print(f"{rows:,} rows from the server")
        print(", ".join(f"{count} {name}" for name, count in Counter(self.outcomes).most_common()))
        print(f"\n{'at rest':22}{'before':>8}{'median of each quarter':>32}{'closed':>8}")
        for gauge in idle:
            levels = [idle[gauge], *gauges.quarters(self.samples, gauge), closed[gauge]]
            print(f"{gauge:22}" + "".join(f"{level:8.{int(gauge in gauges.MEMORY)}f}" for level in levels))
        if seconds < 60 * MINUTES_FOR_MEMORY:
            print("The run is too short to judge memory.")
        for text in self.failures:
            print(f"\nFAILED: {text}")
        if not self.failures:
            print("\nEvery result was exact, and nothing grew.")


def _watch():
    """A round that hangs ends the run, with the stacks of all threads."""
    faulthandler.dump_traceback_later(600, exit=True)


def _is_from_a_fault(error):
    causes = (
        "SQL_CAUGHT_RABAX",
        "TSV_TNEW_PAGE_ALLOC_FAILED",
        "DB_Error",
        "DBIF_RSQL_SQL_ERROR",
        "timed out",
        "not available at",
    )
    return any(cause in str(error) for cause in causes)


def main():
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--cores", type=float, default=1 / 3, help="the most CPU, over both processes")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logging.getLogger("erpl").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", ".*starts again from its first row")
    # pyarrow's pools would otherwise grow by chance, up to the number of cores.
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    soak = Soak(args.seed)
    soak.run(args.minutes, args.cores)
    sys.exit(bool(soak.failures))


if __name__ == "__main__":
    main()
