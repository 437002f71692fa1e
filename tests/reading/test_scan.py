"""A scan is lazy, fresh at each use, explains itself, splits, and hands its memory over as it is."""

import pickle

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from calls import calls_on

import erpl
from erpl.testing import assert_same_rows


def test_nothing_is_read_before_the_first_batch_and_each_use_reads_afresh(system, connection):
    scan = connection.scan_table("sflight", columns=["connid", "CARRID"])
    assert (system.counters["logons"], scan.stats) == (0, {})
    assert pa.schema(scan).names == scan.schema.names == ["CONNID", "CARRID"]
    reader = pa.RecordBatchReader.from_stream(scan)
    assert calls_on(system, "SFLIGHT") == 0
    assert reader.read_all().num_rows == 94
    system.delete("SFLIGHT", "CARRID = 'LH'")
    assert pa.table(scan).num_rows == system.rows("SFLIGHT").num_rows < 94


def test_stats_agree_with_what_the_server_counted(system, connection):
    scan = connection.scan_table("BKPF", package_size=5000, partitions=2, paging="offsets")
    pages = len(list(scan.batches()))
    stats = scan.stats
    assert (stats["finished"], stats["rows"], stats["pages"], stats["retries"]) == (True, 25_000, pages, 0)
    assert stats["calls"] == calls_on(system, "BKPF")


def test_fields_have_saps_types_and_texts(connection):
    schema = connection.scan_table("SFLIGHT").schema
    names = ["CARRID", "CONNID", "FLDATE", "PRICE", "SEATSMAX"]
    assert [schema.field(name).type for name in names] == [
        pa.string(),
        pa.string(),
        pa.date32(),
        pa.decimal128(15, 2),
        pa.int32(),
    ]
    price = schema.field("PRICE").metadata
    assert (price[b"sap.type"], price[b"sap.key"], price[b"sap.reference"]) == (
        b"CURR",
        b"false",
        b"SFLIGHT.CURRENCY",
    )
    assert schema.field("CARRID").metadata[b"sap.key"] == b"true"
    assert connection.read_table("SFLIGHT", max_rows=0).schema.equals(schema, check_metadata=True)


def test_the_hand_over_to_python_copies_nothing(connection, monkeypatch):
    from_the_core, convert = [], pa.record_batch
    monkeypatch.setattr(pa, "record_batch", lambda batch: (from_the_core.append(batch), convert(batch))[1])
    allocated, read = (
        pa.total_allocated_bytes(),
        {"columns": ["MATNR", "ERSDA", "BRGEW"], "package_size": 20_000},
    )
    table = connection.read_table("MARA", **read)
    batches = list(connection.scan_table("MARA", **read).batches())
    assert pa.total_allocated_bytes() - allocated < table.nbytes / 100

    def addresses(batches):
        return [
            buffer.address for batch in batches for column in batch for buffer in column.buffers() if buffer
        ]

    # Two exports that are alive together can only agree if neither is a copy.
    assert addresses(batches) == addresses([convert(batch) for batch in from_the_core])
    assert len(addresses(batches)) >= 3 * 4


def test_explain_states_the_plan_the_load_and_the_risks(connection):
    text = connection.scan_table("REPOSRC", filter="UNAM = 'SAP'", partitions=8, package_size=5000).explain()
    for part in (
        "RFC_READ_TABLE (late",
        "key ranges on PROGNAME, R3STATE",
        "ET_DATA: PROGNAME, R3STATE, SQLX",
        "5000",
    ):
        assert part in text
    for part in ("UNAM = 'SAP'", "at most 8 calls", "exactly once", "one version of itself"):
        assert part in text
    assert "repeat or lose rows" in connection.scan_table("MARA", paging="offsets").explain()


@pytest.mark.parametrize("parts", [1, 2, 7])
@pytest.mark.parametrize("condition", [None, "MTART <> 'FERT'"])
def test_split_gives_disjoint_scans_that_pickle(system, generation, connection, parts, condition):
    scan = connection.scan_table("MARA", columns=["MATNR", "MTART"], filter=condition, partitions=4)
    tables = [pa.table(pickle.loads(pickle.dumps(part))) for part in scan.split(parts)]
    assert len(tables) == parts
    stored = system.rows("MARA", ["MATNR", "MTART"])
    stored = stored.filter(pc.field("MTART") != "FERT") if condition else stored
    assert_same_rows(pa.concat_tables(tables), stored)
    assert max(table.num_rows for table in tables) < 2 * stored.num_rows / parts


def test_a_part_has_one_partition_and_splits_again(system, connection):
    halves = connection.scan_table("MARA", columns=["MATNR"], partitions=8, package_size=2000).split(2)
    system.reset_counters()
    quarters = [pa.table(quarter) for half in halves for quarter in half.split(2)]
    assert pa.concat_tables(quarters).equals(system.rows("MARA", ["MATNR"]))
    assert system.counters["peak_calls_in_flight"] == 1


def test_a_small_or_empty_table_splits_into_one_scan(connection):
    assert [pa.table(part).num_rows for part in connection.scan_table("T000").split(8)] == [3]
    assert [
        pa.table(part).num_rows for part in connection.scan_table("MARA", filter={"MATNR": []}).split(8)
    ] == [0]


def test_split_refuses_max_rows_and_no_parts(connection):
    with pytest.raises(erpl.ConfigError, match="max_rows"):
        connection.scan_table("MARA", max_rows=5).split(2)
    with pytest.raises(erpl.ConfigError, match="from 1"):
        connection.scan_table("MARA").split(0)
