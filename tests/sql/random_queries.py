"""Three small tables with awkward values, and random queries on them."""

import datetime as dt
import itertools
import random
from decimal import Decimal

DAYS = [dt.date(2025, 12, 31), dt.date(2026, 1, 1), dt.date(2026, 1, 2), dt.date(2026, 7, 1), None]
TEXTS = [
    "",
    "A",
    "a",
    "AB",
    "A B",
    " A",
    "A%",
    "A_",
    "#",
    "B",
    "Z9",
    "10",
    "010",
    "1E1",
    "ä",
    "O'X",
    "{",
    "😀",
    None,
]
NUMBERS = ["0000", "0010", "0020", "0400", "2025", "2026", " 400", "400", "4E02", "", None]
AMOUNTS = [Decimal(it) for it in ("-1.50", "0", "0.01", "1.50", "2", "400")] + [None]
COMMON = {
    "TXT": "CHAR(4)",
    "NUM": "NUMC(4)",
    "DAY": "DATS",
    "AMT": "DEC(9,2)",
    "QTY": "INT4",
    "REF": "CHAR(6)",
}
KEYS = {"ZHEAD": ["DOC"], "ZITEM": ["DOC", "POS"], "/BIC/ZTEXT": ["DOC", "POS"]}
DOCS = [f"{number:06}" for number in range(40)]


def add_tables(system, seed):
    rng = random.Random(seed)
    for name, key in KEYS.items():
        every = list(itertools.product(DOCS, *[["0010", "0020", "0400"]] * (len(key) - 1)))
        rows = [
            {
                "MANDT": client,
                **dict(zip(key, values, strict=True)),
                "TXT": rng.choice(TEXTS),
                "NUM": rng.choice(NUMBERS),
                "DAY": rng.choice(DAYS),
                "AMT": rng.choice(AMOUNTS),
                "QTY": rng.choice([-1, 0, 1, 2, 10, 400, None]),
                "REF": rng.choice([*DOCS, "", "X", None]),
            }
            for client in ("001", "002")
            for values in rng.sample(every, len(every) * 2 // 3)
        ]
        types = {"MANDT": "CLNT", "DOC": "CHAR(6)", **({"POS": "NUMC(4)"} if "POS" in key else {}), **COMMON}
        system.add_table(name, rows, key=["MANDT", *key], types=types, _collation="digits_last")


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


class Queries:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self._aliases = (f"t{number}" for number in itertools.count())

    def pick(self, *choices):
        """Calls the choice, if it is a function."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def value(self, column):
        rng = self.rng
        if rng.random() < 0.03:
            return "NULL"
        return {
            "DOC": lambda: quoted(rng.choice([*DOCS, "7", "0000070"])),
            "REF": lambda: quoted(rng.choice([*DOCS, ""])),
            "TXT": lambda: quoted(rng.choice([*TEXTS[:-1], "A ", "TOOLONG"])),
            "NUM": lambda: quoted(rng.choice([*NUMBERS[:-1], "10"])),
            "DAY": lambda: self.pick(
                "'{}'", "DATE '{}'", "DATE '{}' + 1", "DATE '{}' - INTERVAL 12 HOUR"
            ).format(rng.choice(DAYS[:-1])),
            "AMT": lambda: self.pick("0", "1.5", "-1.50", "0.005", "2", "1e0", "1 + 1", "10000000000"),
            "QTY": lambda: self.pick("0", "1", "10", "1.5", "-1", "3000000000"),
        }[column]()

    def condition(self, aliases, depth=2):
        rng, alias = self.rng, self.rng.choice(aliases)
        if depth and rng.random() < 0.35:
            first, second = (self.condition(aliases, depth - 1) for _ in range(2))
            return self.pick(
                f"({first} AND {second})",
                f"({first} OR {second})",
                f"NOT ({first})",
                f"({first}) IS NOT TRUE",
            )
        name = rng.choice(["DOC", "DOC", *COMMON])
        column, operator = f"{alias}.{name}", self.pick("=", "=", "<>", "<", "<=", ">", ">=")
        maybe_not = self.pick("", "", "NOT ")
        return self.pick(
            *[lambda: f"{column} {operator} {self.value(name)}"] * 4,
            lambda: f"{self.value(name)} {operator} {column}",
            *[lambda: f"{column} {maybe_not}IN ({', '.join(self.value(name) for _ in range(3))})"] * 2,
            *[lambda: f"{column} {maybe_not}BETWEEN {self.value(name)} AND {self.value(name)}"] * 2,
            f"{column} IS {maybe_not}NULL",
            lambda: f"{column} IS {maybe_not}DISTINCT FROM {self.value(name)}",
            lambda: f"coalesce({column}, {self.value(name)}) {operator} {self.value(name)}",
            lambda: (
                f"{alias}.{self.pick('TXT', 'NUM')} {maybe_not}{self.pick('LIKE', 'LIKE', 'ILIKE')} "
                + quoted(self.pick("A%", "a%", "%0", "_", "A_", "%#%", "% %", "_0%", "%", "0%0", "A %"))
            ),
            lambda: (
                f"TRY_CAST({alias}.{self.pick('TXT', 'NUM', 'DOC')} AS INTEGER) {operator} {self.pick(0, 10, 400)}"
            ),
            lambda: f"CAST({alias}.AMT AS {self.pick('INTEGER', 'DOUBLE', 'DECIMAL(9,1)')}) {operator} 2",
            lambda: f"year({alias}.DAY) {operator} {self.pick(2025, 2026)}",
            lambda: f"{alias}.TXT COLLATE NOCASE {operator} 'a'",
            lambda: (
                self.pick(f"upper({alias}.TXT)", f"left({alias}.TXT, 1)", f"{alias}.TXT[1]")
                + f" {operator} 'A'"
            ),
            f"{alias}.MANDT = '001'",
            lambda: f"{column} {operator} {rng.choice(aliases)}.{name}",
        )

    def equality(self, left, right):
        pair = self.pick(
            *[("{}.DOC", "{}.DOC")] * 6,
            ("{}.REF", "{}.DOC"),
            ("{}.DOC", "{}.REF"),
            *[(f"{{}}.{name}", f"{{}}.{name}") for name in ("DAY", "NUM", "TXT", "AMT")],
            ("{}.TXT", "{}.NUM"),
            ("{}.QTY", "TRY_CAST({}.NUM AS INTEGER)"),
        )
        return f"{pair[0].format(left)} {self.pick('=', '=', '=', '=', 'IS NOT DISTINCT FROM')} {pair[1].format(right)}"

    def source(self, depth):
        """Something with DOC and the common columns."""
        table = self.pick("ZHEAD", "zhead", "ZITEM", '"ZITEM"', '"/BIC/ZTEXT"')
        if not depth or self.rng.random() < 0.7:
            return table
        columns, others = (
            f"DOC, {', '.join(COMMON)}",
            ", ".join(f"max({it}) AS {it}" for it in COMMON if it != "DAY"),
        )
        inner = f"SELECT {columns} FROM {self.source(depth - 1)} s WHERE {self.condition(['s'], 1)}"
        second = f"SELECT {columns} FROM {table}"
        by = self.pick("DOC", "DAY", "DOC, DAY")
        return "({})".format(
            self.pick(
                inner,
                f"{inner} ORDER BY ALL {self.pick('', 'DESC')} LIMIT 9 OFFSET {self.pick(0, 2)}",
                f"{inner} {self.pick('UNION ALL', 'UNION ALL', 'UNION', 'EXCEPT', 'INTERSECT')} {second}",
                f"SELECT DISTINCT * FROM ({inner})",
                f"SELECT DISTINCT ON ({by}) * FROM ({inner}) ORDER BY {columns}",
                f"SELECT DOC, DAY, {others} FROM ({inner}) GROUP BY {self.pick('DOC, DAY', 'ROLLUP (DOC, DAY)')}",
                f"SELECT * REPLACE (count(*) OVER (PARTITION BY {by}) AS QTY) FROM ({inner})",
                f"{second} QUALIFY rank() OVER (PARTITION BY {by} ORDER BY AMT) = 1",
                f"SELECT * REPLACE (REF AS DOC, DOC AS REF) FROM ({inner})",
                f"WITH ZHEAD AS ({inner}) SELECT a.* REPLACE (b.DAY AS DAY) FROM ZHEAD a JOIN ZHEAD b ON a.REF = b.DOC",
                f"SELECT a.DOC, b.{', b.'.join(COMMON)} FROM ({inner}) a LEFT JOIN {table} b USING (DOC)",
            )
        )

    def subquery(self, aliases, depth=1):
        outer, alias = self.rng.choice(aliases), next(self._aliases)
        own = (
            self.subquery([alias, outer], 0)
            if depth and self.rng.random() < 0.2
            else self.condition([alias], 1)
        )
        source, match = (
            f"{self.source(depth)} {alias} WHERE {self.pick(own, own, 'true')}",
            self.equality(outer, alias),
        )
        name, maybe_not = self.pick("DOC", "DOC", "DAY", "REF"), self.pick("", "NOT ")
        return self.pick(
            f"{maybe_not}EXISTS (SELECT 1 FROM {source} AND {match})",
            f"{outer}.{name} {maybe_not}IN (SELECT {alias}.{name} FROM {source})",
            f"({outer}.{name} IN (SELECT {alias}.{name} FROM {source})) IS {maybe_not}NULL",
            f"{outer}.{name} {maybe_not}IN (SELECT {alias}.{name} FROM {source} AND {match})",
            f"{outer}.AMT >= (SELECT max({alias}.AMT) FROM {source} AND {match})",
            f"(SELECT count(*) FROM {source} AND {match}) = {self.pick(0, 1)}",
        )

    def query(self):
        """A query, and the limit and offset to add to it."""
        rng, aliases = self.rng, [next(self._aliases)]
        tables = f"{self.source(2)} {aliases[0]}"
        for _ in range(self.pick(0, 1, 1, 1, 2, 2)):
            kind, alias = (
                self.pick("", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"),
                next(self._aliases),
            )
            on = [self.equality(rng.choice(aliases), alias) for _ in range(self.pick(1, 1, 1, 2))]
            on += self.pick(
                [], [], [f"{aliases[0]}.MANDT = {alias}.MANDT"], [self.condition([alias, aliases[-1]], 1)]
            )
            source = self.source(1)
            if "(" in source + tables:
                on = [it for it in on if "MANDT" not in it]
            tables += f" {kind} JOIN {source} {alias} ON {' AND '.join(on)}"
            aliases += [] if kind in ("SEMI", "ANTI") else [alias]
        where = [self.condition(aliases) for _ in range(self.pick(0, 1, 1, 1, 2))]
        where += self.pick([], [], lambda: [self.subquery(aliases)])
        columns = ", ".join(f"{rng.choice(aliases)}.{rng.choice(['DOC', *COMMON])}" for _ in range(3))
        select = self.pick(
            columns, columns, "*", "count(*)", f"{columns}, count(*) OVER ()", f"DISTINCT {columns}"
        )
        query = f"SELECT {select} FROM {tables} WHERE {' AND '.join(where) or 'true'}"
        if "(SELECT" in query or "(WITH" in query:
            query = query.replace(".MANDT = '001'", ".DOC <> ''")
        return query, *self.pick((None, 0), (None, 0), (None, 0), (3, 0), (5, 2))
