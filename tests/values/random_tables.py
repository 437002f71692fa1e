"""Random tables, with what each cell stores and what a read must make of it. Nothing here uses erpl."""

import datetime
import random
import string
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa

KEY_TYPES = ["CHAR"] * 4 + [
    "NUMC",
    "DATS",
    "TIMS",
    "INT1",
    "INT2",
    "INT4",
    "INT8",
    "DEC",
    "RAW",
    "UTCLONG",
    "ACCP",
]
FIXED_TYPES = [*KEY_TYPES, "DEC", "CURR", "QUAN", "FLTP", "DECFLOAT16", "DECFLOAT34", "LANG", "LCHR", "LRAW"]
STRING_TYPES = ["SSTRING", "STRING", "RAWSTRING"]
INTEGERS = {"INT1": (0, 255), **{f"INT{n}": (-(1 << 8 * n - 1), (1 << 8 * n - 1) - 1) for n in (2, 4, 8)}}
PACKED = ("DEC", "CURR", "QUAN")
TEXTS = ("CHAR", "LANG", "LCHR", "SSTRING", "STRING")
BYTES = ("RAW", "LRAW", "RAWSTRING")

_WIDTHS = {"DATS": 8, "TIMS": 6, "ACCP": 6, "LANG": 1, "INT1": 3, "INT2": 5, "INT4": 10, "INT8": 19}
_WIDTHS |= {"FLTP": 16, "DECFLOAT16": 16, "DECFLOAT34": 34, "UTCLONG": 27, "STRING": 0, "RAWSTRING": 0}
_LENGTHS = {"CHAR": [1, 3, 10, 40, 90, 255, 600], "NUMC": [1, 4, 10, 80], "RAW": [1, 16, 127, 128]}
_LENGTHS |= {"LCHR": [300, 1000], "LRAW": [100, 300], "SSTRING": [5, 300]}
_PLAIN = [*"AZaz09/_-%#*'\" ,.;~^", "''", "  ", "ä", "Ａ", "😀", "&amp;", "<", "]]>", "' OR '1' = '1"]
_AWKWARD = [*"|{}()\t\n\r\0\x1b¦\ud83d", "\r\n", " LEFT ", " delete", "COPYRIGHT "]
_FLOATS = [0.0, 0.1, -1 / 3, 1e22, 1.7e308, -2.2250738585072014e-308, 5e-324, 123456789.12345679]


@dataclass(frozen=True)
class Cell:
    given: Any
    """For the simulator. None is the database's NULL."""
    value: Any
    is_invalid: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    length: int
    decimals: int = 0
    is_key: bool = False

    def declaration(self) -> dict[str, str]:
        if self.type not in PACKED:
            return {"type": self.type if self.type in _WIDTHS else f"{self.type}({self.length})"}
        element = {"data_element": "TIMESTAMPL"} if (self.length, self.decimals) == (21, 7) else {}
        return {"type": f"{self.type}({self.length},{self.decimals})", **element}

    def order(self, cell: Cell) -> Any:
        """As the database sorts."""
        return cell.given if self.type in ("DATS", "TIMS", "UTCLONG") else comparable(cell.value)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[dict[str, Cell]]
    """In key order, unless it is a view."""
    is_view: bool
    has_client: bool

    @property
    def key(self) -> list[Column]:
        return [column for column in self.columns if column.is_key]

    def add_to(self, system: Any, name: str) -> None:
        data = {}
        for column in self.columns:
            given = [row[column.name].given for row in self.rows]
            if column.type in TEXTS:
                given = [
                    None if text is None else text.encode("utf-16-le", "surrogatepass") for text in given
                ]
            kind = pa.binary() if column.type in TEXTS + BYTES else pa.string()
            data[column.name] = pa.array(given, pa.float64() if column.type == "FLTP" else kind)
        types = {column.name: column.declaration() for column in self.columns}
        key, rows = [column.name for column in self.key], pa.table(data)
        if self.has_client:
            clients = [rows.append_column("MANDT", pa.repeat(client, len(rows))) for client in ("001", "002")]
            key, rows, types = ["MANDT", *key], pa.concat_tables(clients), types | {"MANDT": "CLNT"}
        system.add_table(name, rows, key=key, types=types, kind="view" if self.is_view else "table")


def comparable(value: Any) -> Any:
    return value.encode("utf-16-be", "surrogatepass") if isinstance(value, str) else value


def table(chance: random.Random, *, with_strings: bool) -> Table:
    is_view, strings = chance.random() < 0.15, STRING_TYPES if with_strings else []
    keys = chance.choices(KEY_TYPES + strings[:1], k=chance.randint(0 if is_view else 1, 3))
    others = chance.choices(FIXED_TYPES + strings, k=chance.choice([0, 1, 3, 6, 12]) or int(not keys))
    columns: list[Column] = []
    for index, kind in enumerate(keys + others):
        if kind in ("LCHR", "LRAW"):
            columns.append(Column(f"L{index}", "INT2", 5))
        columns.append(_column(chance, f"C{index}", kind, index < len(keys)))
    oddness = chance.choice([0, 0.1, 0.3])
    # Few values for each column, so that keys share their starts and filters find rows.
    pools = [[cell(chance, c, oddness) for _ in range(chance.choice([2, 8, 30]))] for c in columns]
    for column, pool in zip(columns, pools, strict=True):
        if (is_view or not column.is_key) and chance.random() < 0.3:
            pool.append(Cell(None, _initial(column)))
    rows = [
        {column.name: chance.choice(pool) for column, pool in zip(columns, pools, strict=True)}
        for _ in range(chance.choice([0, 1, 7, 25, 40]))
    ]
    if not is_view:
        by_key = {tuple(c.order(row[c.name]) for c in columns if c.is_key): row for row in rows}
        rows = [by_key[key] for key in sorted(by_key)]
    return Table(columns, rows, is_view, chance.random() < 0.4)


def _column(chance: random.Random, name: str, kind: str, is_key: bool) -> Column:
    if kind in PACKED:
        length = chance.randint(1, 31)
        shapes = [
            (13, 2),
            (21, 7),
            (15, 0),
            (length, chance.randint(0, min(length, 14))),
            (3, 3),
            (3, 2),
            (1, 0),
        ]
        return Column(name, kind, *chance.choice(shapes), is_key)
    lengths = [_WIDTHS[kind]] if kind in _WIDTHS else _LENGTHS[kind]
    longest = 255 if kind == "CHAR" else 80
    return Column(name, kind, chance.choice([n for n in lengths if n <= longest or not is_key]), 0, is_key)


def _initial(column: Column) -> Any:
    if column.type in (*TEXTS, "ACCP"):
        return ""
    special = {"NUMC": "0" * column.length, "DATS": None, "UTCLONG": None, "TIMS": datetime.time()}
    return bytes(column.length) if column.type in BYTES else special.get(column.type, 0)


def cell(chance: random.Random, column: Column, oddness: float = 0) -> Cell:
    kind, length, is_odd = column.type, column.length, chance.random() < oddness
    if kind in TEXTS:
        pieces = chance.choices(_PLAIN + _AWKWARD * is_odd, k=chance.choice([0, 1, 2, 5, length or 700]))
        units = "".join(pieces).encode("utf-16-le", "surrogatepass")[: 2 * length or None]
        text = units.decode("utf-16-le", "surrogatepass")
        text = text if kind == "STRING" else text.rstrip(" ")
        return Cell(text, text)
    if kind in ("NUMC", "ACCP"):
        digits = "".join(chance.choices(chance.choice(["0", "9", "01", string.digits]), k=length))
        return Cell("", "") if is_odd else Cell(digits, digits)
    if kind in BYTES:
        octets = chance.randbytes(length or chance.choice([0, 1, 500]))
        octets = chance.choice([octets, bytes(len(octets) // 2) + octets[len(octets) // 2 :]])
        return Cell(octets, octets)
    if kind == "FLTP":
        return Cell(*[chance.choice([*_FLOATS, chance.uniform(-1e6, 1e6)])] * 2)
    if kind in ("DATS", "TIMS", "UTCLONG"):
        return _moment(chance, kind, is_odd)
    if kind in INTEGERS:
        least, most = INTEGERS[kind]
        number = chance.choice([least, most, 0, 1, chance.randint(least, most), max(least, -1234)])
        return Cell(str(number), number)
    digits = chance.choice(
        [0, 1, 10**length - 1, chance.randrange(10**length), chance.randrange(10**length) // 97]
    )
    exponent = -column.decimals if kind in PACKED else chance.choice([0, -2, -3, -9])
    exact = Decimal(f"{chance.choice([digits, -digits])}E{exponent}")
    return Cell(format(exact, "f"), exact)


def _moment(chance: random.Random, kind: str, is_odd: bool) -> Cell:
    if is_odd:
        odd = {
            "DATS": [
                Cell("", None),
                Cell("00000000", None),
                Cell("20230231", None, True),
                Cell("1.1.23", None, True),
            ],
            "TIMS": [Cell("", None), Cell("240000", datetime.time.max), Cell("126000", None, True)],
            "UTCLONG": [Cell("", None)],
        }
        return chance.choice(odd[kind])
    first, last = datetime.datetime.min, datetime.datetime.max
    moment = chance.choice(
        [first, last, first + (last - first) * chance.random(), datetime.datetime(2024, 2, 29)]
    )
    if kind == "DATS":
        return Cell(moment.date().isoformat().replace("-", ""), moment.date())
    if kind == "TIMS":
        return Cell(moment.strftime("%H%M%S"), moment.time().replace(microsecond=0))
    return Cell(
        moment.isoformat(" ", "microseconds") + chance.choice("079"), moment.replace(tzinfo=datetime.UTC)
    )
