"""Seeded random function interfaces and values, with every type at any depth.

Types are written as for `Simulator.add_function`. Values are the Python objects that `call` takes and returns.
"""

import datetime as dt
import random
import re
import struct
from dataclasses import dataclass
from decimal import Decimal

SCALARS = [
    *(
        "CHAR(1)",
        "CHAR(7)",
        "CHAR(300)",
        "NUMC(1)",
        "NUMC(30)",
        "DATS",
        "TIMS",
        "RAW(1)",
        "RAW(16)",
        "DEC(1,0)",
    ),
    *(
        "DEC(13,2)",
        "DEC(31,14)",
        "DEC(5,5)",
        "INT1",
        "INT2",
        "INT4",
        "INT8",
        "FLTP",
        "DECFLOAT16",
        "DECFLOAT34",
    ),
    "UTCLONG",
]
STRINGS = ["STRING", "RAWSTRING"]
_CHARACTERS = "abcXYZ019 <>&'\"\t\n\r\x01\x1f;#äß€東😀"
_INTEGERS = {
    "INT1": (0, 255),
    "INT2": (-(2**15), 2**15 - 1),
    "INT4": (-(2**31), 2**31 - 1),
    "INT8": (-(2**63), 2**63 - 1),
}


def random_type(chance, depth, flat=False, tables_above=0):
    """Never a table of tables of tables, which SAP's SDK misreads."""
    kinds = ["scalar"] * 4 + ["structure"] + ["table"] * (not flat and tables_above < 2)
    match chance.choice(kinds) if depth else "scalar":
        case "structure":
            return random_structure(chance, depth, flat or chance.random() < 0.3)
        case "table":
            return [random_type(chance, depth - 1, tables_above=tables_above + 1)]
    return chance.choice(SCALARS + ([] if flat else 3 * STRINGS))


def random_structure(chance, depth, flat):
    names = [
        chance.choice(["F{}", "/NS/F{}", "FIELD_{}"]).format(index) for index in range(chance.randint(1, 7))
    ]
    return {name: random_type(chance, depth - 1, flat) for name in names}


def parts(scalar):
    name, *sizes = re.findall(r"\w+", scalar)
    return name, *map(int, sizes)


def random_value(chance, type_):
    if isinstance(type_, dict):
        return {name: random_value(chance, inner) for name, inner in type_.items()}
    if isinstance(type_, list):
        return [random_value(chance, type_[0]) for _ in range(chance.choice([0, 1, 2, 5]))]
    return _random_scalar(chance, *parts(type_))


def _digits(chance, most):
    return chance.choice([0, 10**most - 1, chance.randrange(10 ** chance.randint(1, most))])


def _text(chance, units):
    text = "".join(chance.choices(_CHARACTERS, k=chance.choice([0, units, chance.randint(0, units)])))
    while len(text.encode("utf-16-le")) > 2 * units:
        text = text[:-1]
    return text


def _random_scalar(chance, name, length=0, decimals=0):
    sign = chance.choice("+-")
    match name:
        case "CHAR":
            return _text(chance, length).rstrip(" ")
        case "STRING":
            return _text(chance, chance.choice([10, 10, 3000]))
        case "NUMC":
            return f"{_digits(chance, length):0{length}}"
        case "DATS":
            return chance.choice([None, dt.date.max, dt.date.fromordinal(chance.randint(1, 3_652_059))])
        case "TIMS":
            return dt.time(chance.randrange(24), chance.randrange(60), chance.randrange(60))
        case "UTCLONG":
            start = dt.datetime(chance.choice([1, 1400, 1583, 1969, 2024, 9990]), 1, 1, tzinfo=dt.UTC)
            return chance.choice([None, start, start + dt.timedelta(microseconds=chance.randrange(10**14))])
        case "RAW":
            return chance.randbytes(length)
        case "RAWSTRING":
            return chance.randbytes(chance.choice([0, 1, 2, 3, 2000]))
        case "DEC":
            digits = _digits(chance, length)
            return Decimal(f"{sign if digits else ''}{digits}E-{decimals}")
        case "FLTP":
            any_bits = struct.unpack("<d", struct.pack("<Q", chance.randrange(0x7FF << 52)))[0]
            return chance.choice([0.0, 1.5, -0.1, 1e22, 123456.0, any_bits, -any_bits])
        case "DECFLOAT16" | "DECFLOAT34":
            digits, lowest, highest = (16, -398, 369) if name == "DECFLOAT16" else (34, -6176, 6111)
            exponent = chance.choice([0, -2, -9, 3, lowest, highest, chance.randint(lowest, highest)])
            return Decimal(f"{sign}{_digits(chance, digits)}E{exponent}")
    low, high = _INTEGERS[name]
    return chance.choice([low, high, chance.randint(low, high)])


@dataclass
class RandomCall:
    """A function with parameters of every direction, what a caller sends to it, and what it answers."""

    name: str
    types: dict
    inputs: dict
    outputs: dict

    @classmethod
    def of_seed(cls, seed):
        chance = random.Random(seed)

        def some(letter, make):
            return {
                f"{chance.choice(['', '/NS/'])}{letter}{index}": make()
                for index in range(chance.randint(1, 3))
            }

        types = {
            kind: some(kind[0].upper(), lambda: random_type(chance, 3))
            for kind in ("imports", "exports", "changing")
        }
        types["tables"] = some("T", lambda: random_structure(chance, 2, flat=True))
        call = cls(f"Z_RANDOM_{seed}", types, {}, {})
        for values, kinds in ((call.inputs, call.input_types), (call.outputs, call.output_types)):
            values.update(random_value(chance, kinds))
            # Enough rows to be compressed.
            name, row = next(iter(types["tables"].items()))
            values[name] = [random_value(chance, row) for _ in range(chance.choice([0, 3, 150]))]
        return call

    def _types(self, kind):
        return {
            **self.types[kind],
            **self.types["changing"],
            **{name: [row] for name, row in self.types["tables"].items()},
        }

    @property
    def input_types(self):
        return self._types("imports")

    @property
    def output_types(self):
        return self._types("exports")

    @property
    def changing_strings(self):
        return [name for name, type_ in self.types["changing"].items() if type_ in STRINGS]

    def add_to(self, system):
        """Returns the list that gets the inputs of each call."""
        seen = []
        system.add_function(self.name, lambda **inputs: seen.append(inputs) or self.outputs, **self.types)
        return seen


def exactly(value):
    """A form in which 1.50 differs from 1.5, and 1 from 1.0."""
    if isinstance(value, dict):
        return {name: exactly(item) for name, item in value.items()}
    return [exactly(item) for item in value] if isinstance(value, list) else repr(value)
