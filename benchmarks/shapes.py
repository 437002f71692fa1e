"""Seeded tables of the two shapes of row that matter: one column of names, and accounting line items."""

import random
import string
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from erpl.testing._simulator import CLIENT

_WORDS = (  # noqa: SIM905
    "SALES ORDER ITEM BANK TAX PLANT STOCK PRICE USER TEXT LOG CHECK POST READ DATA UTIL FORM LIST COST ASSET "
    "BATCH ROUTE PLAN VENDOR"
).split()
_PREFIXES = ("/BOBF/", "CL_", "CL_", "L", "R", "SAPL", "Z", "ZCL_")
_ITEM_KEY = ("CLNT", "CHAR(4)", "CHAR(10)", "NUMC(4)", "NUMC(3)")
_CODES = (1, 1, 1, 2, 2, 3, 4, 4, 5, 10, 10, 10, 10, 10, 10, 12, 18, 20, 20)
_ITEM_FIELDS = (
    *[("TIMS", 6)] + 5 * [("DATS", 8)] + 8 * [("DEC(13,2)", 15)] + 2 * [("INT4", 10)],
    *[(f"CHAR({length})", length) for length in (*_CODES, 50, 87)],
)


@dataclass(frozen=True)
class Shape:
    rows: pa.Table
    key: list[str]
    types: dict[str, str]


def narrow(rows: int, non_ascii: float) -> Shape:
    """Sorted program names in one CHAR 40."""
    chance, names = random.Random(1), set[str]()
    while len(names) < rows:
        area = "".join(chance.choices(string.ascii_uppercase, k=3))
        name = f"{chance.choice(_PREFIXES)}{area}_{'_'.join(chance.choices(_WORDS, k=2))}{chance.randrange(100):02}"
        names.add(_accented(chance, name, non_ascii))
    return Shape(pa.table({"NAME": sorted(names)}), ["NAME"], {"NAME": "CHAR(40)"})


def wide(rows: int, non_ascii: float) -> Shape:
    """500 characters in 42 columns, of which 16 are dates, times and numbers. A document has a few lines."""
    chance, items = random.Random(2), []
    document, line = 100_000_000, 0
    header: list[object] = []
    for _ in range(rows):
        cents = chance.randrange(10_000_000) >> chance.randrange(12)
        own = [_cell(chance, kind, length, cents, non_ascii) for kind, length in _ITEM_FIELDS]
        if not header or chance.random() < 0.25:
            document, line, header = document + 1, 0, own
        line += 1
        # The dates and every second other field belong to the document.
        cells = [(header if index < 6 or index % 2 else own)[index] for index in range(len(own))]
        items.append((CLIENT, "1000", f"{document:010}", "2026", f"{line:03}", *cells))
    kinds = [*_ITEM_KEY, *(kind for kind, _ in _ITEM_FIELDS)]
    types = {f"F{index:02}": kind for index, kind in enumerate(kinds)}
    columns = dict(zip(types, map(list, zip(*items, strict=True)), strict=True))
    return Shape(pa.table(columns), list(types)[: len(_ITEM_KEY)], types)


def _accented(chance: random.Random, text: str, share: float) -> str:
    return f"{text}Ü" if chance.random() < share else text


def _cell(chance: random.Random, kind: str, length: int, cents: int, non_ascii: float) -> object:
    draw = chance.randrange
    match kind:
        case "TIMS":
            return f"{draw(24):02}{draw(60):02}{draw(60):02}"
        case "DATS":
            return f"2026{draw(1, 13):02}{draw(1, 29):02}" if draw(3) else "00000000"
        case "DEC(13,2)":
            return Decimal(draw(2) * cents * (1 if draw(5) else -1)).scaleb(-2)
        case "INT4":
            return draw(200)
        case _ if length >= 50:
            return _accented(chance, " ".join(chance.choices(_WORDS, k=draw(1, 5))), non_ascii)
        case _ if not draw(3):
            return ""
    return _WORDS[draw(4)][:length] if length < 10 else f"{400_000 + 10 * draw(40):010}"
