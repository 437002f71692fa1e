"""Under random writes, each row of a read is one stored version, and a row that stays selected comes once.

`SEEDS=1000:5000 pytest tests/values/test_random_writes.py` tries other seeds.
"""

import os
import random
from collections import Counter
from decimal import Decimal

from calls import before_each_call

import erpl

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:40").split(":")))
# Each list is the numbers below its size that 3 does not divide. The longest fits into no call.
LIST_SIZES = [None, None, 450, 6000]


class BusyTable:
    """Column N numbers the rows, whatever their keys are. Every update changes all other columns."""

    def __init__(self, chance, system):
        self.chance, self.system = chance, system
        self.keys = chance.choice(["unique", "unique", "repeated", "null"])
        self.width, self.list_size = chance.choice([8, 300]), chance.choice(LIST_SIZES)
        self.large_amounts = chance.random() < 0.3
        self.versions = {number: [self.draw(number)] for number in range(chance.choice([1, 10, 60]))}
        self.deleted, self.inserted = set(), set()
        self.store()

    def draw(self, number):
        key = f"{number // 2 if self.keys == 'repeated' else number:03}"
        stamp = self.chance.randrange(10**8)
        return {
            "A": key,
            "B": None if self.keys == "null" and number % 3 == 0 else "X",
            "N": number,
            "AMT": Decimal(stamp) + (self.chance.randint(10, 12) * 10**9 if self.large_amounts else 0),
            "T": f"{stamp}",
            "U": f"{stamp}",
            "KUNNR": f"{self.chance.randrange(self.list_size or 10):010}",
        }

    def store(self):
        texts = dict.fromkeys("TU", f"CHAR({self.width})")
        self.system.add_table(
            "ZB",
            [versions[-1] for number, versions in self.versions.items() if number not in self.deleted],
            key=["A", "B"],
            types={"A": "CHAR(3)", "B": "CHAR(1)", "N": "INT4", "AMT": "CURR(13,2)", **texts},
            replacement_object="" if self.keys == "unique" else "ZB_V",
        )

    def write(self, call):
        if call > 60 or self.chance.random() < 0.4:
            return
        number = self.chance.randrange(len(self.versions) + 2)
        if number not in self.versions:
            self.inserted.add(number := len(self.versions))
        if number and number in self.versions and self.chance.random() < 0.15:
            self.deleted.add(number)
        else:
            self.versions.setdefault(number, []).append(self.draw(number))
        self.store()

    def is_selected(self, row):
        return self.list_size is None or int(row["KUNNR"]) % 3 > 0

    def check(self, rows):
        assert max(Counter(row["N"] for row in rows).values(), default=1) == 1
        for row in rows:
            assert self.is_selected(row)
            assert row in [version | {"B": version["B"] or ""} for version in self.versions[row["N"]]]
        throughout = self.versions.keys() - self.deleted - self.inserted
        due = {number for number in throughout if all(map(self.is_selected, self.versions[number]))}
        assert due <= {row["N"] for row in rows}

    def allows(self, error, generation):
        """Only a row that takes several calls can fail, and only if it is hot or its key repeats."""
        is_hot = "never held still" in str(error) and max(map(len, self.versions.values())) > 6
        return generation == "classic" and (is_hot or self.keys == "repeated")


def test_each_row_is_one_stored_version(system, generation, connect):
    read = 0
    for seed in SEEDS:
        chance = random.Random(f"{generation} {seed}")
        system.add_user("DEMO", "demo")
        system.deny(tables=chance.choice([[], [], ["DD02L"]]))
        table = BusyTable(chance, system)
        wanted = table.list_size and {"KUNNR": [f"{n:010}" for n in range(table.list_size) if n % 3]}
        keywords = {"package_size": chance.choice([None, 4, 25]), "partitions": chance.choice([1, 3])}
        before_each_call(system, "ZB", table.write)
        try:
            with connect() as sap:
                rows = sap.read_table("ZB", filter=wanted, **keywords).to_pylist()
        except erpl.DataError as error:
            if not table.allows(error, generation):
                error.add_note(f"Seed {seed}")
                raise
            continue
        finally:
            system._before_read(None)
        try:
            table.check(rows)
        except AssertionError as failure:
            failure.add_note(f"Seed {seed}")
            raise
        read += 1
    assert read > 0.6 * len(SEEDS)
