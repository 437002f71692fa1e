"""Other programs and people work on a copy too."""

import json
import shutil

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calls import before_each_call
from copies import STAMPS, changes, data_files, order_id, read_copy

import erpl


def table(sales):
    return deltalake.DeltaTable(sales.path / "ZHEAD")


def vacuum(sales):
    table(sales).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)


def some_nights(sales, first=5000):
    for night in range(3):
        sales.write(first + night)
        sales.sync_heads(**STAMPS)


@pytest.mark.parametrize("compression", ["ZSTD", "SNAPPY", "GZIP", "LZ4_RAW"])
def test_a_copy_survives_optimize_and_vacuum(sales, compression):
    some_nights(sales)
    properties = deltalake.WriterProperties(
        compression=compression, write_batch_size=100, max_row_group_size=300
    )
    table(sales).optimize.z_order(["CREATED", "ID"], target_size=4000, writer_properties=properties)
    table(sales).create_checkpoint()
    vacuum(sales)
    for night in range(2):
        sales.write(100 + 2 * night, TEXT="new")
        sales.delete(3000 + 2 * night)
        report = sales.sync_heads(**STAMPS)
        assert (changes(report), report["full"]) == ((0, 1, 1), False)
        sales.assert_equal("ZHEAD")


def test_optimize_during_a_run_does_no_harm(sales):
    some_nights(sales)
    sales.write(100, TEXT="new")
    before_each_call(
        sales.system, "ZHEAD", lambda call: call == 1 and (table(sales).optimize.compact(), vacuum(sales))
    )
    assert changes(sales.sync_heads(**STAMPS)) == (0, 1, 0)
    sales.assert_equal("ZHEAD")


def own_file(sales, pattern):
    return max((sales.path / "ZHEAD").glob(pattern), key=lambda file: file.stat().st_size)


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    file.write_bytes(content)


def write(sales, rows, **keywords):
    deltalake.write_deltalake(sales.path / "ZHEAD", rows, **keywords)


WRITES = {
    "append": lambda it: write(it, read_copy(it.path, "ZHEAD")[:1], mode="append"),
    "update": lambda it: table(it).update({"TEXT": "'theirs'"}, predicate=f"\"ID\" = '{order_id(8)}'"),
    "delete": lambda it: table(it).delete(f"\"ID\" > '{order_id(8)}'"),
    "overwrite": lambda it: write(
        it, pa.table({"ID": ["x"] * 3000}), mode="overwrite", schema_mode="overwrite"
    ),
    "add a column": lambda it: table(it).alter.add_columns([deltalake.Field("THEIRS", "string")]),
    "restore": lambda it: table(it).restore(0),
    "lose a data file": lambda it: own_file(it, "*.parquet").unlink(),
    "damage a data file": lambda it: flip_a_byte(own_file(it, "*.parquet")),
    "lose the state": lambda it: shutil.rmtree(it.path / "ZHEAD" / "_erpl"),
    "damage the state": lambda it: flip_a_byte(own_file(it, "_erpl/state-*")),
    "lose the index": lambda it: own_file(it, "_erpl/pack-*").unlink(),
    "damage the index": lambda it: flip_a_byte(own_file(it, "_erpl/pack-*")),
}


@pytest.mark.parametrize("what", WRITES)
def test_what_somebody_else_has_done_is_noticed_and_made_right(sales, what):
    sales.sync_heads(**STAMPS)
    sales.write(5000)
    sales.sync_heads(**STAMPS)
    WRITES[what](sales)
    sales.write(100, TEXT="new")
    with pytest.warns(UserWarning, match="The copy of ZHEAD is made anew, because"):
        assert sales.sync_heads(**STAMPS)["full"]
    sales.assert_equal("ZHEAD")
    assert not sales.sync_heads(**STAMPS)["full"]


def test_a_write_during_the_run_is_made_right_too(sales):
    sales.sync_heads(**STAMPS)
    before_each_call(sales.system, "ZHEAD", lambda call: call == 1 and WRITES["update"](sales))
    with pytest.warns(UserWarning, match="somebody else has written to it"):
        sales.sync_heads(**STAMPS)
    sales.assert_equal("ZHEAD")


def test_a_deleted_log_or_folder_starts_a_new_copy(sales):
    for folder in ("ZHEAD/_delta_log", "ZHEAD"):
        some_nights(sales)
        shutil.rmtree(sales.path / folder)
        assert sales.sync_heads(**STAMPS)["version"] == 0
        sales.assert_equal("ZHEAD")


def test_somebody_elses_table_is_never_taken_over(sales):
    write(sales, pa.table({"ID": ["theirs"]}))
    with pytest.raises(erpl.ExtractError, match="a Delta table that erpl has not made"):
        sales.sync_heads(full=True)
    assert read_copy(sales.path, "ZHEAD").to_pydict() == {"ID": ["theirs"]}


def test_an_extract_and_a_copy_do_not_share_a_folder(sales):
    with sales.system.connect() as sap:
        sap.extract("ZITEM", sales.path)
        sap.sync("ZHEAD", sales.path)
        with pytest.raises(erpl.ExtractError, match="other files, such as those of an extract"):
            sap.sync("ZITEM", sales.path)
        with pytest.raises(erpl.ExtractError, match=r"is a Delta table.*another path"):
            sap.extract("ZHEAD", sales.path)
    with pytest.raises(erpl.ExtractError, match="is a Delta table"):
        erpl.read_extract(sales.path, "ZHEAD")
    assert erpl.read_extract(sales.path, "ZITEM").read_all().num_rows == 4000


def test_state_from_a_newer_release_is_left_alone(sales):
    sales.sync_heads()
    state = own_file(sales, "_erpl/state-*")
    state.write_text(json.dumps(json.loads(state.read_text()) | {"format": 99}))
    with pytest.raises(erpl.ExtractError, match=r"format 99.*Upgrade erpl"):
        sales.sync_heads()
    assert table(sales).version() == 0


@pytest.mark.heavy
def test_many_nights_leave_few_files(sales):
    for night in range(70):
        sales.write(5000 + night)
        sales.sync_heads(**STAMPS)
    vacuum(sales)
    own = list((sales.path / "ZHEAD" / "_erpl").iterdir())
    assert len(data_files(sales.path, "ZHEAD")) <= 33
    assert len(own) <= 45
    assert sum(file.stat().st_size for file in own) < 100 * 2070
    assert pq.read_table(list((sales.path / "ZHEAD").glob("*.parquet"))).num_rows == 2070
