"""Many nights of writes, failures and careless operators. The current rows are right, or the gap is named."""

import random
import shutil
import warnings
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from calls import before_each_call
from jobs import start
from orders import STAMPS, Orders

import erpl

# Each has ID and TEXT, which every change rewrites.
VARIANTS = [
    *[{}] * 6,
    {"columns": ["ID", "TEXT"]},
    {"as_text": ["AEDAT"]},
    {"time_as": "time"},
    {"watermark": None},
    {"watermark": None, "max_rows": 5},
    {"since": "2020-01-01"},
    {"run": None},
    {"watermark": ["AEDAT", "ERDAT"]},
    {"filter": "TEXT LIKE '%1' OR TEXT LIKE '%2' OR TEXT = 'old'"},
]


class OrdersOnTheClock(Orders):
    """With time stamps of the real clock, so that a write can come after the start of an unfinished run."""

    def __init__(self, system, **details):
        super().__init__(system, {"ERDAT": "DEC(21,7)", "AEDAT": "DEC(21,7)"}, **details)

    def _later(self, days):
        return datetime.now(UTC).strftime("%Y%m%d%H%M%S.%f")


class Nights:
    def __init__(self, system, path, seed):
        self.system, self.path, self.chance = system, path, random.Random(seed)
        self.is_on_the_clock = seed % 2 == 1
        self.stamps = (
            {"watermark": ["ERDAT", "AEDAT"], "overlap": "0"}
            if self.is_on_the_clock
            else {"watermark": STAMPS}
        )
        self.orders = (OrdersOnTheClock if self.is_on_the_clock else Orders)(
            system, **self.chance.choice([{}, {}, {"replacement_object": "ZV"}])
        )
        self.started = {}
        self.failed = []
        # The orders as they were when each run started.
        self.snapshots = {}
        # For each deleted order, the number of runs that had started before.
        self.deleted = {}
        self.removed = set()
        # The start of the last full run, for each form of row.
        self.last_full = {}
        self.writes = 0

    def day(self):
        orders, chance = self.orders, self.chance
        for _ in range(chance.randrange(6)):
            self.writes += 1
            text, number = f"v{self.writes}", chance.choice(list(orders.rows))
            match chance.randrange(12):
                case 0 | 1 | 2:
                    orders.create(100 + self.writes, TEXT=text, ERZET=chance.choice(["000000", "080000"]))
                case 3:
                    orders.write(100 + self.writes, TEXT=text, ERDAT="00000000")
                case 4:
                    orders.delete(number)
                    self.deleted[f"{number:04}"] = len(self.started)
                case 5 if chance.random() < 0.3:
                    orders.retype(f"ZZ{self.writes}", "CHAR(2)", "X")
                case _:
                    orders.change(number, text)

    def operator(self):
        runs = sorted((self.path / "ZORDERS").glob("*"))
        if not runs or self.chance.random() > 0.25:
            return
        run = self.chance.choice(runs)
        record = self.path / "_erpl" / "ZORDERS" / "finished" / f"{run.name}.json"
        self.removed.add(run.name)
        match self.chance.randrange(5):
            case 0:
                run.rename(run.with_name(f"{run.name}-{self.writes}-old"))
            case 1:
                for file in run.glob("*.parquet"):
                    file.unlink()
            case 2:
                self.removed.update(run.name for run in runs)
                shutil.rmtree(self.path / "ZORDERS")
            case 3:
                shutil.rmtree(run)
                record.unlink(missing_ok=True)
            case 4:
                shutil.rmtree(run)

    def attempt(self, run, keywords, fate):
        """The report, if the run has finished."""
        given = {**self.stamps, "run": run, "package_size": 16, **keywords}
        if fate == "killed":
            process, pipe = start(
                "extract", self.system.url, "ZORDERS", self.path, before=ignore_warnings, **given
            )
            moment = self.chance.randrange(8)
            before_each_call(self.system, "ZORDERS", lambda call: call == moment and process.kill())
            with pipe, suppress(EOFError):
                outcome = pipe.recv()
                process.join()
                return None if isinstance(outcome, Exception) else outcome["ZORDERS"]
            return process.join()
        if fate == "fails":
            self.system.inject("drop", table="ZORDERS", after=self.chance.randrange(5))
        try:
            with self.system.connect(transport="native", retries=0) as sap:
                return sap.extract("ZORDERS", self.path, **given)["ZORDERS"]
        except erpl.ExtractError as error:
            if (fate == "new" and given["run"]) or (fate == "again" and error.retryable):
                raise

    def night(self, number):
        chance = self.chance
        if self.started and self.is_on_the_clock and chance.random() < 0.3:
            run, fate = chance.choice(self.failed or list(self.started)), "again"
        else:
            run = f"{chance.choice(['manual', 'scheduled'])}-{number}"
            fate = chance.choice(["new"] * 7 + ["fails", "fails", "killed"])
            self.snapshots[run] = {row["ID"]: row["TEXT"] for row in self.orders.rows.values()}
            self.started[run] = {**chance.choice(VARIANTS), "full": chance.random() < 0.1}
            if not self.is_on_the_clock:
                self.started[run].pop("run", None)
        earlier = {folder.name for folder in self.path.glob("_erpl/ZORDERS/unfinished/*")}
        report = self.attempt(run, self.started[run], fate)
        self.system.clear_faults()
        self.system._before_read(None)
        if report is None and chance.random() < 0.5:
            report = self.attempt(run, self.started[run], "again")
        self.failed = [other for other in self.failed if other != run] + [run] * (report is None)
        for folder in self.path.glob("_erpl/ZORDERS/unfinished/*"):
            self.snapshots.setdefault(folder.name, self.snapshots[run])
        if report is None or "max_rows" in self.started[run]:
            return
        is_new = fate != "again" and report["run"] not in earlier
        if is_new:
            self.check(self.started[run], report["full"])
        else:
            self.check_versions(self.snapshots.get(report["run"], self.snapshots[run]))

    def check(self, keywords, is_full):
        """A new run has finished, so there is no excuse."""
        current = erpl.read_extract(self.path, "ZORDERS").read_all()
        read = {
            name: keywords[name] for name in keywords.keys() & {"columns", "as_text", "time_as", "filter"}
        }
        form = str(read), str(current.schema)
        if is_full:
            self.last_full[form] = len(self.started)
        with self.system.connect(transport="native") as sap:
            comparison = erpl.compare(current, sap.read_table("ZORDERS", **read), key="ID")
        assert not comparison.only_right.num_rows, comparison
        for key in comparison.only_left["ID"].to_pylist():
            assert self.deleted.get(key, -1) >= self.last_full.get(form, 0), comparison

    def check_versions(self, snapshot):
        """After a resumed or repeated run, no row is older than that run's start."""
        try:
            current = erpl.read_extract(self.path, "ZORDERS").read_all()
        except erpl.ExtractError as error:
            if not any(run in str(error) for run in self.removed):
                raise
            return
        texts = dict(zip(current["ID"].to_pylist(), current["TEXT"].to_pylist(), strict=True))
        assert len(texts) == current.num_rows
        is_filtered = all(text[-1] in "12d" for text in texts.values())
        for key in snapshot.keys() - self.deleted.keys():
            assert version(texts[key]) >= version(snapshot[key]) if key in texts else is_filtered, key


def version(text):
    return 0 if text == "old" else int(text[1:])


def ignore_warnings():
    warnings.simplefilter("ignore")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(4, 40))]
)
def test_the_current_rows_are_the_stored_ones_after_every_night(system, tmp_path, seed):
    nights = Nights(system, tmp_path, seed)
    for number in range(40):
        nights.day()
        nights.operator()
        nights.night(number)
