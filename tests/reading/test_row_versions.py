"""Every row is one version of itself, however often it is written while it is read."""

import itertools
from decimal import Decimal

import pyarrow as pa
import pytest
from calls import before_each_call, calls_on

import erpl
from erpl.testing import assert_same_rows

TEXTS = [f"T{number:02}" for number in range(12)]
TYPES = {"ID": "NUMC(8)", "AMT": "CURR(13,2)", **dict.fromkeys(TEXTS, "CHAR(60)"), "WAERS": "CUKY"}


def version(key, number, mark=""):
    texts = {name: f"{name} of version {number}{mark}" for name in TEXTS}
    return {
        "ID": f"{key:08}",
        "AMT": Decimal(100 + 60 * number),
        **texts,
        "WAERS": ("EUR", "JPY")[number % 2],
    }


@pytest.mark.parametrize("mark", ["", "`^~|"], ids=["plain", "with delimiters"])
def test_one_write_at_any_moment_leaves_the_old_row_or_the_new(system, generation, connection, mark):
    for moment in range(5):
        system.add_table("ZW", [version(key, 0, mark) for key in range(3)], key="ID", types=TYPES)
        before_each_call(
            system, "ZW", lambda call, at=moment: call == at and system.upsert("ZW", [version(1, 1, mark)])
        )
        first, changed, last = connection.read_table("ZW").sort_by("ID").to_pylist()
        assert (first, last) == (version(0, 0, mark), version(2, 0, mark))
        assert changed in (version(1, 0, mark), version(1, 1, mark))


@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
def test_a_steady_writer_tears_no_row(system, generation, connection, partitions, denied):
    system.deny(tables=denied)
    system.add_table("ZW", [version(key, 0) for key in range(200)], key="ID", types=TYPES)
    before_each_call(
        system,
        "ZW",
        lambda call: system.upsert("ZW", [version(key, call + 1) for key in range(call % 20, 200, 20)]),
    )
    scan = connection.scan_table("ZW", package_size=50, partitions=partitions)
    rows = pa.table(scan).sort_by("ID").to_pylist()
    assert rows == [
        version(key, int(row["AMT"] - 100) // 60) for key, row in zip(range(200), rows, strict=True)
    ]
    assert (scan.stats["rows_reread"] > 0) == (generation == "classic")


@pytest.mark.parametrize("versions", [2, 1000], ids=["back and forth", "ever new"])
def test_a_row_that_never_holds_still_comes_in_one_call_or_raises(
    system, generation, connection, versions, tmp_path
):
    system.add_table("ZW", [version(key, 0) for key in range(3)], key="ID", types=TYPES)
    before_each_call(system, "ZW", lambda call: system.upsert("ZW", [version(1, (call + 1) % versions)]))
    if generation == "classic":
        with pytest.raises(
            erpl.DataError, match=r"ID = '00000001' never held still.*fewer columns"
        ) as raised:
            connection.read_table("ZW")
        assert raised.value.key == {"ID": "00000001"}
        with pytest.raises(erpl.ExtractError, match="Run it again"):
            connection.extract("ZW", tmp_path)
    else:
        assert connection.read_table("ZW").to_pylist()[1] == version(1, 1)


def test_a_change_that_is_undone_at_any_moment_tears_no_row(system, connection):
    system._configure(generation="classic")
    for change, undo in itertools.combinations(range(6), 2):
        system.add_table("ZW", [version(key, 0) for key in range(100)], key="ID", types=TYPES)
        writes = {change: [version(1, 1)], undo: [version(1, 0)]}
        before_each_call(system, "ZW", lambda call, at=writes: call in at and system.upsert("ZW", at[call]))
        row = connection.read_table("ZW", filter="AMT > 0").sort_by("ID").to_pylist()[1]
        assert row in (version(1, 0), version(1, 1))


def test_a_row_that_has_changed_back_is_not_taken_on_one_agreement(system, connection):
    system._configure(generation="classic")
    system.add_table("ZW", [version(key, 0) for key in range(100)], key="ID", types=TYPES)
    # The two groups differ in calls 0 to 3. Calls 4 and 5 read a mixture, which 7 and 8 happen to confirm.
    numbers = dict(enumerate([0, 0, 1, 1, 0, 1, 1, 0, 1]))
    before_each_call(system, "ZW", lambda call: system.upsert("ZW", [version(1, numbers.get(call, 1))]))
    assert connection.read_table("ZW", filter="AMT > 0").sort_by("ID").to_pylist()[1] == version(1, 1)


def test_only_the_changed_row_is_read_again(system, connection):
    system._configure(generation="classic")
    system.add_table("ZW", [version(key, 0) for key in range(100)], key="ID", types=TYPES)
    before_each_call(system, "ZW", lambda call: call == 2 and system.upsert("ZW", [version(7, 1)]))
    connection.scan_table("ZW").explain()
    system.reset_counters()
    assert_same_rows(connection.read_table("ZW", filter="AMT > 0"), system.rows("ZW"))
    assert system.counters["rows_delivered"] == 4 * 100 + 5


def test_a_changed_row_whose_key_no_clause_can_spell_is_read_again_too(system, connection):
    system._configure(generation="classic")
    rows = [version(0, 0) | {"ID": key} for key in ("A", "B\tC", "D")]
    system.add_table("ZW", rows, key="ID", types=TYPES | {"ID": "CHAR(8)"})
    before_each_call(
        system, "ZW", lambda call: call == 1 and system.upsert("ZW", [version(0, 1) | {"ID": "B\tC"}])
    )
    assert_same_rows(connection.read_table("ZW", filter="AMT > 0"), system.rows("ZW"))


@pytest.mark.parametrize("function", ["RFC_READ_TABLE", "/SAPDS/RFC_READ_TABLE2"])
def test_a_wide_page_takes_one_call_wherever_one_can_carry_it(system, generation, connect, function):
    system.add_table("ZW", [version(key, 0) for key in range(100)], key="ID", types=TYPES)
    assert_same_rows(connect(read_function=function).read_table("ZW", filter="AMT > 0"), system.rows("ZW"))
    assert calls_on(system, "ZW") == (4 if (generation, function) == ("classic", "RFC_READ_TABLE") else 1)


@pytest.mark.parametrize(
    "new",
    [
        {"A": "22291847608.00", "B": "12000000000.00", "WAERS": "JPY"},
        {"A": "22291847608.00", "B": "22000000000.00", "WAERS": "EUR"},
    ],
    ids=["with another column", "only in the digits that SAP cuts"],
)
def test_digits_that_take_further_calls_belong_to_the_same_version(system, connection, new):
    system._configure(generation="classic")
    old = {"A": "12291847608.00", "B": "12000000000.00", "WAERS": "EUR"}
    versions = [{"ID": "1", **row, "A": Decimal(row["A"]), "B": Decimal(row["B"])} for row in (old, new)]
    for moment in range(20):
        system.add_table("ZT", versions[:1], key="ID", types={"A": "CURR(13,2)", "B": "CURR(13,2)"})
        before_each_call(
            system, "ZT", lambda call, at=moment: call == at and system.upsert("ZT", versions[1:])
        )
        assert connection.read_table("ZT").to_pylist() in (versions[:1], versions[1:])
