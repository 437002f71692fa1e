"""A key is trusted only as far as SAP vouches for it, and a table is described afresh for each read."""

import pickle

import pyarrow as pa
import pytest
from calls import calls_on

import erpl
from erpl.testing import assert_same_rows

KEYS = {
    "each key twice": [(f"{number // 2:04}", "X") for number in range(1000)],
    "null keys": [(f"{number:04}", None) if number % 2 else (None, f"{number:04}") for number in range(500)]
    + [(f"{number:04}", "X") for number in range(500)],
}
dictionaries = pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])


def add(system, keys, *, width=4, **keywords):
    rows = [{"A": a, "B": b, "T": f"{n:04}", "U": f"{n:04}"} for n, (a, b) in enumerate(keys)]
    types = {"A": "CHAR(4)", "B": "CHAR(4)", "T": f"CHAR({width})", "U": f"CHAR({width})"}
    system.add_table("ZR", rows, key=["A", "B"], types=types, **keywords)
    return system.rows("ZR")


@dictionaries
@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    "keywords", [{"replacement_object": "ZR_V"}, {"kind": "cds"}], ids=["redirected", "CDS"]
)
def test_keys_that_repeat_or_are_null_lose_no_row(system, generation, connection, denied, keys, keywords):
    stored = add(system, KEYS[keys], **keywords)
    system.deny(tables=denied)
    for partitions in (1, 3):
        assert_same_rows(connection.read_table("ZR", package_size=101, partitions=partitions), stored)
    shares = connection.scan_table("ZR", package_size=101).split(3)
    assert_same_rows(pa.concat_tables(map(pa.table, shares)), stored)


@dictionaries
def test_a_null_key_is_found_by_the_value_that_it_reads_as(system, generation, connection, denied):
    add(system, KEYS["null keys"], replacement_object="ZR_V")
    system.deny(tables=denied)
    wanted = ["", *(f"{number:04}" for number in range(2000))]
    assert connection.read_table("ZR", filter={"A": wanted}, package_size=101).num_rows == 1000


@dictionaries
def test_column_groups_are_joined_only_on_keys_that_turn_out_to_be_unique(
    system, generation, connection, denied
):
    system.deny(tables=denied)
    stored = add(system, KEYS["null keys"], width=300, replacement_object="ZR_V")
    assert_same_rows(connection.read_table("ZR", package_size=101), stored)
    stored = add(system, KEYS["each key twice"], width=300, replacement_object="ZR_V")
    if generation == "classic":
        with pytest.raises(erpl.DataError, match=r"same key.*fewer columns"):
            connection.read_table("ZR", package_size=101)
    else:
        assert_same_rows(connection.read_table("ZR", package_size=101), stored)


def test_without_dd02l_a_long_list_of_keys_costs_one_more_call(system, generation, connect):
    add(system, KEYS["each key twice"][::2])
    wanted = {"A": [f"{number:04}" for number in range(5000)]}

    def calls():
        system.reset_counters()
        assert connect().read_table("ZR", filter=wanted).num_rows == 500
        return calls_on(system, "ZR")

    with_dictionary = calls()
    system.deny(tables="DD02L")
    assert calls() == with_dictionary + 1 > 10


def test_a_dictionary_from_before_replacement_objects_vouches_for_its_tables(system, generation, connection):
    stored = add(system, KEYS["each key twice"][::2])
    old = system.rows("DD02L").drop_columns("VIEWREF")
    system.add_table("DD02L", old, key=["TABNAME", "AS4LOCAL", "AS4VERS"])
    scan = connection.scan_table("ZR", package_size=101)
    assert "unique and never NULL" in scan.explain()
    assert_same_rows(scan, stored)


@pytest.mark.parametrize("kind", ["view", "cds"])
def test_a_view_whose_columns_are_all_key_is_read_unsorted(system, generation, connection, kind):
    rows = [{"A": a, "B": b} for keys in KEYS.values() for a, b in keys[::7]]
    system.add_table("ZV", rows, key=["A", "B"], kind=kind)
    assert_same_rows(connection.read_table("ZV", package_size=80, partitions=2), system.rows("ZV"))


def test_a_cds_entity_returns_what_the_roles_allow_and_explain_says_so(system, generation, connection):
    rows = {"ID": ["1", "2", "3"], "BUKRS": ["1000", "2000", "1000"]}
    system.add_table("ZC", rows, key="ID", kind="cds", access_control="BUKRS = '1000'")
    scan = connection.scan_table("ZC")
    assert sorted(pa.table(scan)["ID"].to_pylist()) == ["1", "3"]
    assert "roles" in scan.explain()
    assert "roles" not in connection.scan_table("T000").explain()


@pytest.mark.parametrize(("replacement", "suggests_a_view"), [("", True), ("ZS_V", False)])
def test_no_view_is_suggested_on_a_redirected_table(system, connection, replacement, suggests_a_view):
    system._configure(generation="classic")
    rows, types = {"ID": ["1"], "S": ["x"]}, {"S": "STRING"}
    system.add_table("ZS", rows, key="ID", types=types, replacement_object=replacement)
    with pytest.raises(erpl.ServerError, match="2246160") as raised:
        connection.read_table("ZS")
    assert ("view" in str(raised.value)) == suggests_a_view


def grow_key(system):
    rows = [{"A": f"{n // 5:02}", "B": f"{n % 5}", "N": n} for n in range(100)]
    system.add_table("ZG", rows, key=["A", "B"])


@pytest.fixture
def scan(system, generation, connection):
    """One that has been read, before the table gains a key column."""
    system.add_table("ZG", [{"A": f"{n:02}", "N": n} for n in range(20)], key="A")
    scan = connection.scan_table("ZG", package_size=2)
    assert pa.table(scan).num_rows == 20
    return scan


def test_a_scan_that_is_used_again_reads_the_table_as_it_is_now(system, scan):
    grow_key(system)
    assert_same_rows(pa.Table.from_batches(scan.batches()), system.rows("ZG"))
    assert scan.schema.names == ["A", "B", "N"]


def test_a_stream_whose_schema_is_out_of_date_fails_once(system, scan):
    grow_key(system)
    with pytest.raises(Exception, match="have changed in SAP"):
        pa.table(scan)
    assert_same_rows(pa.table(scan), system.rows("ZG"))


def test_a_scan_whose_columns_stay_follows_the_new_key(system, scan, connection):
    narrow = connection.scan_table("ZG", columns=["N"], package_size=2)
    assert pa.table(narrow).num_rows == 20
    grow_key(system)
    assert_same_rows(pa.table(narrow), system.rows("ZG", ["N"]))


def test_the_share_of_a_split_is_refused_once_the_table_has_changed(system, scan):
    share = scan.split(2)[0]
    grow_key(system)
    with pytest.raises(erpl.ConfigError, match="Split the scan again"):
        list(share.batches())


def test_a_share_is_refused_where_less_is_known_of_the_key(system, connection):
    share = pickle.dumps(connection.scan_table("BKPF").split(2)[0])
    system.deny(tables="DD02L")
    with pytest.raises(erpl.ConfigError, match="Split the scan again"):
        list(pickle.loads(share).batches())


def test_an_extract_counts_only_what_the_database_can_count(system, connection, tmp_path):
    rows = [{"A": f"{n:03}", "B": "1"} for n in range(50)]
    system.add_table("ZPOOL", rows, key=["A", "B"], kind="pool")
    system.add_table("ZCLUSTER", rows, key=["A", "B"], _cluster=("ZBLG", 1))
    report = connection.extract(["ZPOOL", "ZCLUSTER", "SFLIGHT", "T000"], tmp_path)
    assert [table["rows"] for table in report.values()] == [50, 50, 94, 3]
    assert any(call["function"] == "EM_GET_NUMBER_OF_ENTRIES" for call in system.calls)
    assert system.counters["rows_skipped"] == 0


def test_a_long_list_of_keys_costs_a_redirected_table_few_calls_more(system, connection):
    keys = [f"{number:010}" for number in range(10_000)]
    system.add_table("ZPLAIN", {"ID": keys}, key="ID")
    system.add_table("ZMOVED", {"ID": keys}, key="ID", replacement_object="ZMOVED_V")
    for table in ("ZPLAIN", "ZMOVED"):
        assert sorted(connection.read_table(table, filter={"ID": keys})["ID"].to_pylist()) == keys
    assert calls_on(system, "ZMOVED") <= 1.2 * calls_on(system, "ZPLAIN")
