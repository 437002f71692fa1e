"""What each read function and each kind of table can do, found out without leaving a trace."""

import pytest
from calls import calls_on

import erpl
from erpl.testing import assert_same_rows


def test_the_generation_is_found_once_and_reads_no_row(system, generation, connection):
    for table in ("T000", "SFLIGHT"):
        assert f"({generation} generation" in connection.scan_table(table).explain()
    assert sum(call["no_data"] for call in system.calls) == (generation != "classic")
    assert calls_on(system, "T000") == calls_on(system, "SFLIGHT") == 0


@pytest.mark.parametrize("sap_type", ["CHAR(20)", "SSTRING(20)"])
def test_the_generation_is_found_on_a_table_of_one_column(system, connect, sap_type):
    system.add_table("ZN", {"NAME": ["COPYRIGHT 1"]}, key="NAME", types={"NAME": sap_type})
    with pytest.raises(erpl.FilterError, match="COPYRIGHT"):
        connect().read_table("ZN", filter={"NAME": "COPYRIGHT 1"})
    system._configure(generation="early")
    assert connect().read_table("ZN", filter={"NAME": "COPYRIGHT 1"}).num_rows == 1


@pytest.mark.parametrize("maker", ["SAPDS", "BODS"])
@pytest.mark.parametrize("suffix", ["", "2"])
def test_the_data_services_functions_need_fewer_calls(system, connect, maker, suffix):
    stored = system.rows("ZWIDE_BSEG", max_rows=5)
    connection = connect(read_function=f"/{maker}/RFC_READ_TABLE{suffix}")
    assert_same_rows(connection.read_table("ZWIDE_BSEG", filter=stored.select(range(5))), stored)
    assert calls_on(system, "ZWIDE_BSEG") == (1 if suffix else 5)
    assert_same_rows(connection.read_table("SFLIGHT", package_size=20), system.rows("SFLIGHT"))


def test_a_sites_own_copy_replaces_the_standard_function_entirely(system, generation, connect):
    system.add_read_function("Z_READ_TABLE")
    system.deny(functions="RFC_READ_TABLE")
    with pytest.raises(erpl.AuthorizationError, match=r"(?s)S_RFC.*RFC_READ_TABLE|RFC_READ_TABLE.*S_RFC"):
        connect().read_table("SFLIGHT")
    system.reset_counters()
    copy = connect(read_function="z_read_table")
    assert_same_rows(copy.read_table("SFLIGHT"), system.rows("SFLIGHT"))
    assert copy.read_table("SFLIGHT", currency="actual").num_rows == 94
    assert "RFC_READ_TABLE" not in {call["function"] for call in system.calls}


def test_classic_is_not_asked_for_a_table_with_a_string_column(generation, connection):
    scan = connection.scan_table("REPOSRC", columns=["PROGNAME"], partitions=8, max_rows=9)
    if generation == "classic":
        with pytest.raises(erpl.ServerError, match=r"DATA.*2246160"):
            list(scan.batches())
    else:
        assert sum(map(len, scan.batches())) == 9


@pytest.mark.traces
def test_a_classic_copy_dumps_once_on_a_string_column(system, classic, connect):
    system.add_read_function("Z_READ_TABLE")
    with pytest.raises(erpl.ServerError, match=r"DATA.*2246160"):
        connect(read_function="Z_READ_TABLE").read_table("REPOSRC", columns=["PROGNAME"], partitions=8)
    assert system.counters["dumps"] == 1


@pytest.mark.traces
def test_the_alignment_dump_happens_once_and_names_the_function_that_works(system, classic, connect):
    system._configure(alignment_dump=True)
    system.add_table("ZF", {"ID": ["0001"], "F": [0.5]}, key="ID")
    with pytest.raises(erpl.ServerError, match="BBP_RFC_READ_TABLE"):
        connect().read_table("ZF", columns=["ID"], partitions=8)
    assert system.counters["dumps"] == 1
    assert connect(read_function="BBP_RFC_READ_TABLE").read_table("ZF", columns=["ID"])[0].to_pylist() == [
        "0001"
    ]


@pytest.mark.parametrize("paging", ["keys", "offsets"])
def test_a_limit_inside_a_window_breaks_no_rule_of_rowskips(system, modern, connection, paging):
    system.add_table("ZK", {"K": range(2500)}, key="K")
    keys = connection.read_table("ZK", package_size=1000, max_rows=2300, partitions=3, paging=paging)["K"]
    assert len(keys) == len(keys.unique()) == 2300


def test_a_view_keeps_rows_with_equal_keys_and_drops_its_associations(system, generation, connection):
    rows = {"ID": ["1", "2", "2", "2", "3", None], "TEXT": list("abcdef")}
    system.add_table("/DMO/R_Booking_D", rows, key="ID", types={"_TRAVEL": "NODE"}, kind="view")
    table = connection.read_table("/dmo/r_booking_d", package_size=2).sort_by("TEXT")
    assert table.to_pydict() == {**rows, "ID": ["1", "2", "2", "2", "3", ""]}


def test_names_are_taken_in_any_case_and_wrong_ones_are_named(system, generation, connection):
    assert connection.read_table(" sflight ", columns="carrid, CONNID").column_names == ["CARRID", "CONNID"]
    for keywords in ({"columns": ["CARRID", "CARID"]}, {"as_text": ["CARID"]}, {"filter": {"CARID": "LH"}}):
        with pytest.raises(erpl.ColumnNotFoundError, match=r"no column CARID\. Did you mean CARRID"):
            connection.read_table("SFLIGHT", **keywords)
    system.add_table("ZS", {"A": ["x"]}, kind="structure")
    with pytest.raises(erpl.TableNotFoundError, match="is a structure"):
        connection.read_table("ZS")


def test_a_column_that_is_dropped_during_a_read_is_named_as_gone(system, generation, connection):
    system.add_table("ZT", {"K": range(9), "GONE": range(9), "V": range(9)}, key="K")
    system._before_read(
        lambda call: call["where"] and system.add_table("ZT", {"K": range(9), "V": range(9)}, key="K")
    )
    with pytest.raises(erpl.ColumnNotFoundError, match=r"is gone.*Read it again") as caught:
        connection.read_table("ZT", package_size=2)
    assert (caught.value.table, caught.value.column) == ("ZT", "GONE" if generation == "early" else None)
