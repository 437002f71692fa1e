"""Many nights of writes, faults, kills and new columns. A copy is wrong only as far as its hints allow."""

import random
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta

import pytest
from calls import before_each_call
from copies import FOLLOWS, LOGGED, STAMPS, Sales, read_copy
from jobs import start

import erpl

RECHECK = 4
PLANS = [
    {"ZHEAD": {}, "ZITEM": {}},
    {"ZHEAD": STAMPS, "ZITEM": FOLLOWS},
    {"ZHEAD": {**LOGGED, "deletes": "mark"}, "ZITEM": {**LOGGED, "on_missed": "mend"}},
    {"ZHEAD": {**STAMPS, "on_missed": "mend"}, "ZITEM": {**FOLLOWS, "on_missed": "mend", "deletes": "mark"}},
]


def prepare_process():
    warnings.simplefilter("ignore")
    erpl._arguments.sync.LONGEST_PAUSE = timedelta(0)


def awkward_name(number):
    """In no order, and some cannot be written in a WHERE clause."""
    name = f"{number * 2654435761 % 2**28:07X}"
    return name + "|" * (number % 37 == 5)


class Nights:
    def __init__(self, system, path, seed):
        self.chance, self.system, self.tables = random.Random(seed), system, PLANS[seed % len(PLANS)]
        system._configure(generation=["late", "classic", "early"][seed % 3])
        naming = {"name": awkward_name} if seed % 5 >= 3 else {}
        collation = self.chance.choice(["binary", "digits_last", "shuffled"])
        self.sales = Sales(system, path, 700, _collation=collation, **naming)
        self.writes, self.runs = 0, Counter()
        # For each table and key, the runs that had finished before its last write that no hint sees, and its kind.
        self.unseen = defaultdict(dict)

    def stored(self, table):
        return self.by_key(self.system.rows(table))

    def by_key(self, rows):
        live = [row for row in rows.to_pylist() if row.pop("_erpl_deleted_at", None) is None]
        by_key = {(row["ID"], row.get("POS")): row for row in live}
        assert len(by_key) == len(live)
        return by_key

    def write(self, seen):
        """One transaction. It never deletes an order."""
        chance, sales = self.chance, self.sales
        self.writes += 1
        number = chance.choice([chance.randrange(1400), 1400 + self.writes])
        id, text, pos = sales.name(number), f"v{self.writes}", chance.choice(["005", "010", "020", "030"])
        if id in sales.heads and "|" not in id and chance.random() < 0.6:
            table, key, existed, text = (
                "ZITEM",
                (id, pos),
                (id, pos) in sales.items,
                chance.choice([text, text, None]),
            )
            sales.write_item(number, pos, text, seen)
        else:
            table, key, existed = "ZHEAD", (id, None), id in sales.heads
            sales.write(number, seen, TEXT=text)
        if not seen:
            self.note(table, key, "delete" if text is None else "update" if existed else "insert")
        elif text is None:
            self.note(table, key, "seen delete")

    def note(self, table, key, kind):
        self.unseen[table].setdefault(key, []).append((self.runs[table], kind))

    def day(self):
        chance, sales = self.chance, self.sales
        is_careless = chance.random() < 0.3
        for _ in range(chance.randrange(12)):
            self.write(seen=not (is_careless and chance.random() < 0.4))
        if chance.random() < 0.4:
            first, before = chance.randrange(1400), {table: self.stored(table) for table in self.tables}
            sales.delete(*range(first, first + chance.choice([2, 5, 60])))
            for table, rows in before.items():
                for key in rows.keys() - self.stored(table).keys():
                    self.note(table, key, "delete")
        if chance.random() < 0.05:
            sales.retype(f"ZZ{self.writes}", "CHAR(2)", "X")

    def night(self):
        chance, sales = self.chance, self.sales
        fate = chance.choice(["quiet"] * 6 + ["busy", "busy", "fault", "fails", "killed", "missed"])
        keywords = {
            "recheck": RECHECK,
            "package_size": chance.choice([40, 100, 400]),
            "partitions": chance.choice([1, 3]),
        }
        held = {table: self.stored(table).keys() for table in self.tables}
        earlier, report = {table: self.copy(table) for table in self.tables}, {}
        if fate == "busy":
            self.system._before_read(lambda call: chance.random() < 0.1 and self.write(seen=True))
        if fate in ("fault", "fails"):
            table, times = chance.choice(list(self.tables)), 2 if fate == "fault" else None
            self.system.inject(
                chance.choice(["drop", "drop_mid_reply"]),
                table=table,
                after=chance.randrange(12),
                times=times,
            )
        if fate == "killed":
            self.kill(keywords)
        elif fate != "missed":
            try:
                report = sales.sync(self.tables, {"retries": 0} if fate == "fails" else {}, **keywords)
            except erpl.ExtractError as error:
                if fate != "fails" or not error.retryable:
                    raise
                report = error.report
        self.system.clear_faults()
        self.system._before_read(None)
        for table in self.tables:
            stored, copy = self.stored(table), self.copy(table)
            # A row can be deleted and made again during a busy night.
            vanished = (earlier[table].keys() & held[table] & stored.keys()) - copy.keys()
            assert all(fate == "busy" and key in self.unseen[table] for key in vanished)
            if report.get(table, {}).get("finished"):
                self.runs[table] += 1
                assert report[table]["rows"] == len(copy)
                kinds = {kind for writes in self.unseen[table].values() for _, kind in writes}
                assert not report[table]["missed"] or kinds & {"update", "insert"}
        if fate in ("quiet", "fault"):
            for table in self.tables:
                self.check(table, report[table]["full"])

    def copy(self, table):
        exists = (self.sales.path / table / "_delta_log" / f"{0:020}.json").exists()
        return self.by_key(read_copy(self.sales.path, table)) if exists else {}

    def kill(self, keywords):
        arguments = {"overlap": "0", "timezone": "UTC", **keywords}
        process, pipe = start(
            "sync", self.system.url, self.tables, self.sales.path, before=prepare_process, **arguments
        )
        moment = self.chance.randrange(15)
        before_each_call(
            self.system, self.chance.choice(list(self.tables)), lambda call: call == moment and process.kill()
        )
        with pipe, suppress(EOFError):
            outcome = pipe.recv()
            assert not isinstance(outcome, Exception), outcome
        process.join()

    def check(self, table, is_full):
        """After a quiet run, each wrong row needs a recent write that no hint has seen."""
        stored, copy = self.stored(table), self.copy(table)
        wrong = {key for key in stored.keys() | copy.keys() if stored.get(key) != copy.get(key)}
        assert not (wrong and is_full), wrong
        for key in wrong:
            assert any(
                self.runs[table] - run < RECHECK and kind != "seen delete"
                for run, kind in self.unseen[table].get(key, ())
            ), (table, key)
        # Inserts and deletes can only hide each other in pairs.
        assert len(stored) == len(copy)
        self.unseen[table] = {key: self.unseen[table][key] for key in wrong}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(2, 20))]
)
def test_a_copy_equals_sap_after_every_quiet_night_as_far_as_its_hints_allow(
    system, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(erpl._arguments.sync, "LONGEST_PAUSE", timedelta(0))
    nights = Nights(system, tmp_path, seed)
    for _ in range(25):
        nights.day()
        nights.night()
    assert min(nights.runs.values()) >= 10
