"""Long lists on columns outside the key: each row comes once, and SAP sends few others."""

import datetime as dt
import itertools
import random
import re
from decimal import Decimal

import pyarrow as pa
import pytest
from calls import before_each_call

import erpl

START = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
CUSTOMERS = [f"{number:010}" for number in range(0, 60_000, 7)]
NAME_PARTS = ["A", "B ", "_", "%", "#", "ä", "😀", "(x)", "O'", "7"]


def name(number):
    return "".join(NAME_PARTS[int(digit)] for digit in str(number)) + "."


def stamp(number):
    return START + dt.timedelta(microseconds=number**2)


# By type: the wanted value for a number, and what is stored for it if that differs.
TYPES = {
    "CHAR(30)": (name, None),
    "NUMC(6)": (lambda n: f"{n:06}", None),
    "DATS": (lambda n: dt.date(2000, 1, 1) + dt.timedelta(n), None),
    "TIMS": (lambda n: dt.time(n // 3600, n // 60 % 60, n % 60), None),
    "UTCLONG": (stamp, lambda n: f"{stamp(n):%Y-%m-%d %H:%M:%S.%f}{n % 10}"),
    "INT4": (lambda n: n - 3000, None),
    "DEC(31,2)": (lambda n: Decimal(f"{(-1) ** n * (10**25 + n)}.50"), None),
    "FLTP": (lambda n: (n - 3000) / 7, None),
    "DECFLOAT34": (
        lambda n: Decimal(f"{n - 3000}E{[-33, -3, 0, 28][n % 4]}"),
        lambda n: f"{n - 3000}0E{[-34, -4, -1, 27][n % 4]}",
    ),
    "RAW(4)": (lambda n: (n * n).to_bytes(4), None),
}
# What is stored without being a number's value, and the values that find it.
EMPTY = {
    "CHAR(30)": (["", None], [""]),
    "NUMC(6)": ([None], [0]),
    "DATS": (["", "00000000", None], [None]),
    "TIMS": (["", "240000", None], [None, dt.time.max, dt.time()]),
    "UTCLONG": (["", None], [None]),
    "INT4": ([None], [0]),
}


def calls(system, table="ZT"):
    return [
        "".join(call["where"]) for call in system.calls if call.get("table") == table and call.get("where")
    ]


def ids(connection, filter, **keywords):
    return sorted(connection.read_table("ZT", columns=["ID"], filter=filter, **keywords)["ID"].to_pylist())


def as_stored(value):
    if isinstance(value, dt.date | dt.time):
        return re.sub("[-:]", "", value.isoformat())
    return value if isinstance(value, bytes | float) else str(value)


@pytest.mark.parametrize("sap_type", TYPES)
def test_a_list_beyond_one_call_selects_just_its_rows(system, generation, connection, sap_type):
    value, stored = TYPES[sap_type]
    chance = random.Random(sap_type)
    numbers = [n for n in range(1, 9000) if n != 3000]
    wanted, present = set(chance.sample(numbers, 4000)), chance.sample(numbers, 600)
    empty, finding = EMPTY.get(sap_type, ([], []))
    values = [stored(n) if stored else as_stored(value(n)) for n in present] + empty
    rows = {"ID": range(len(values)), "V": values}
    system.add_table("ZT", rows, key="ID", types={"V": sap_type}, _collation="shuffled")
    listed, expected = [value(n) for n in wanted], [at for at, n in enumerate(present) if n in wanted]
    if generation == "classic" and sap_type in ("FLTP", "DECFLOAT34", "RAW(4)"):
        with pytest.raises(erpl.FilterError, match="a few hundred values at a time"):
            ids(connection, {"V": listed})
        return
    assert ids(connection, {"V": listed}, package_size=200) == expected
    assert ids(connection, {"V": listed + finding}) == [*expected, *range(len(present), len(values))]
    for where in calls(system):
        assert len(where) < 25_000
        assert len(re.findall("'(?:[^']|'')*'", where)) < 1850


@pytest.mark.parametrize("kind", ["table", "pool"])
@pytest.mark.parametrize("sap_type", ["CHAR(10)", "INT8"])
def test_sap_sends_few_rows_beyond_a_long_list(system, connection, sap_type, kind):
    """The list is 60 runs of numbers, with far more between them."""
    numbers = [1000 * run + at for run in range(60) for at in range(0, 1000, 20)]
    spell = (lambda n: f"K_{n:08}") if sap_type == "CHAR(10)" else int
    rows = {"ID": range(len(numbers)), "V": [*map(spell, numbers)]}
    system.add_table("ZT", rows, key="ID", types={"V": sap_type}, kind=kind)
    found = ids(connection, {"V": [spell(n) for n in range(60_000) if n % 1000 < 100]})
    assert found == [at for at, n in enumerate(numbers) if n % 1000 < 100]
    assert system.counters["rows_delivered"] < 1.1 * len(found)


def test_numbers_without_their_zeros_get_as_close_a_condition(system, connection):
    stored = (
        [f"{n:010}" for n in range(0, 600_000, 200)] + [f"{n}" for n in range(10**9, 10**9 + 500)] + ["7001"]
    )
    types = {"V": {"type": "CHAR(10)", "conversion_exit": "ALPHA"}}
    system.add_table("ZT", {"ID": range(len(stored)), "V": stored}, key="ID", types=types)
    found = ids(
        connection, {"V": [1000 * run + at for run in range(600) for at in range(0, 100, 20)] + [7001]}
    )
    assert found == [*range(0, 3000, 5), len(stored) - 1]
    assert system.counters["rows_delivered"] < 1.1 * len(found)


def test_a_list_that_fits_goes_whole_into_one_call(system, connection):
    system.add_table("ZT", {"ID": range(3000), "V": CUSTOMERS[:3000]}, key="ID")
    assert ids(connection, {"V": CUSTOMERS[:3000:2]}) == list(range(0, 3000, 2))
    (where,) = calls(system)
    assert "LIKE" not in where


def test_no_list_after_an_in_has_more_than_1000_entries(system, connection):
    system.add_table("ZT", {"ID": range(2000), "V": range(2000)}, key="ID")
    assert ids(connection, [("V", "not in", range(1, 2500))]) == [0]
    assert max(entries.count(",") + 1 for entries in re.findall(r"IN \(.*?\)", calls(system)[0])) == 1000


@pytest.mark.parametrize("count", [300, 8000])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("form", ["list", "keys"])
def test_a_row_that_moves_between_listed_values_comes_once(system, generation, connection, count, step, form):
    customers = CUSTOMERS[:count]
    system.add_table("ZT", {"ID": range(5), "KUNNR": [customers[0]] * 5}, key="ID")
    ends = itertools.cycle([customers[0], customers[-1]][::step])
    before_each_call(system, "ZT", lambda _: system.upsert("ZT", {"ID": range(5), "KUNNR": [next(ends)] * 5}))
    keys = pa.table({"KUNNR": customers * 2, "ID": [1] * count + [3] * count})
    filter, expected = ({"KUNNR": customers}, [0, 1, 2, 3, 4]) if form == "list" else (keys, [1, 3])
    assert ids(connection, filter, package_size=2) == expected


def test_several_long_lists_and_tables_share_a_call(system, generation, connection):
    chance = random.Random(0)
    rows = [(at % 3, at, chance.choice(CUSTOMERS), chance.randrange(9000)) for at in range(900)]
    names = ["PART", "ID", "KUNNR", "N"]

    def table(rows):
        return pa.table([*zip(*rows, strict=True)], names=names)

    system.add_table("ZT", table(rows), key=names[:2])
    lists = {"ID": range(0, 2000, 2), "KUNNR": CUSTOMERS[::2], "N": range(0, 9000, 2)}
    expected = [at for _, at, customer, n in rows if at % 2 == n % 2 == int(customer) % 2 == 0]
    assert ids(connection, lists) == expected != []
    # Each near miss has a listed value in every column, and only their combination is not listed.
    misses = [(0, 0, chance.choice(CUSTOMERS), 9000 + at) for at in range(3000)]
    misses += [(part, 0, customer, n + 1) for part, _, customer, n in rows]
    keys = table(rows[::2] + misses)
    for columns in (["PART", "KUNNR", "N"], ["KUNNR", "N"]):
        assert ids(connection, keys.select(columns)) == list(range(0, 900, 2))
    assert max(map(len, calls(system))) < 30_000


@pytest.mark.parametrize(
    ("generation", "sap_type"),
    [("classic", "DEC(6,2)"), ("late", {"type": "INT4", "conversion_exit": "DURAT"})],
)
def test_a_long_list_is_refused_where_its_values_cannot_be_seen(system, found, generation, sap_type):
    system._configure(generation=generation)
    assert found(sap_type, ["1001", "5000"], {"V": range(0, 2000, 7)}) == [0]
    with pytest.raises(erpl.FilterError, match="does not deliver V"):
        found(sap_type, ["1001"], {"V": range(4000)})


def test_numbers_that_data_cuts_are_found_by_a_long_list(modern, found):
    least = -(2**31)
    assert found("INT4", [least, least + 1], {"V": range(least, least + 8000, 2)}) == [0]
    assert found("DEC(4,4)", ["-0.0002", "-0.0001"], {"V": [Decimal(-n) / 5000 for n in range(4000)]}) == [0]
