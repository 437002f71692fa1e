"""A mark never claims more than the stored runs hold."""

import shutil
from decimal import Decimal

import pytest
from lake import half_finished
from orders import STAMPS, Orders

import erpl


@pytest.fixture
def orders(system, tmp_path):
    """After a full run `a`, and the runs `b` and `c` with one change each."""
    orders = Orders(system)
    for number, run in enumerate("abc"):
        orders.change(number)
        orders.extract(tmp_path, run=run)
    orders.change(3)
    return orders


def remove(path, run, with_record=False):
    shutil.rmtree(path / "ZORDERS" / run)
    if with_record:
        (path / "_erpl" / "ZORDERS" / "finished" / f"{run}.json").unlink()


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"columns": ["ID"]}, "another value for columns"),
        ({"filter": "ID < '0050'"}, "another filter"),
        ({"as_text": True}, "another value for as_text"),
        ({"time_as": "time"}, "another value for time_as"),
        ({"watermark": "ERDAT"}, "these watermark columns"),
    ],
)
def test_a_run_with_other_arguments_is_full_and_takes_no_change_from_the_nightly_job(
    orders, tmp_path, other, why
):
    with pytest.warns(UserWarning, match=f"reads all rows, because .*{why}"):
        assert orders.extract(tmp_path, **other)["full"]
    orders.change(4)
    assert not orders.extract(tmp_path)["full"]
    orders.assert_current(tmp_path)


@pytest.mark.parametrize(("column", "sap_type"), [("ZZNEW", "CHAR(3)"), ("TEXT", "CHAR(20)")])
def test_a_change_in_the_dictionary_leads_to_a_full_run(orders, tmp_path, column, sap_type):
    orders.retype(column, sap_type, "X")
    with pytest.warns(UserWarning, match="changed in SAP"):
        assert orders.extract(tmp_path)["full"]
    orders.assert_current(tmp_path)


def test_actual_amounts_never_mix_with_stored_ones(connection, tmp_path):
    read = {"columns": ["BUKRS", "BELNR", "GJAHR", "FRATH"], "filter": {"WAERS": "JPY"}, "watermark": "CPUDT"}
    connection.extract("BKPF", tmp_path, **read)
    stored = sum(erpl.read_extract(tmp_path, "BKPF").read_all()["FRATH"].to_pylist(), Decimal())
    with pytest.warns(UserWarning, match="another value for currency"):
        assert connection.extract("BKPF", tmp_path, currency="actual", **read)["BKPF"]["full"]
    assert sum(erpl.read_extract(tmp_path, "BKPF").read_all()["FRATH"].to_pylist()) == 100 * stored != 0


@pytest.mark.parametrize("run", ["d", "a", "c"])
def test_a_deleted_folder_leads_to_a_full_run_of_any_name(orders, tmp_path, run):
    shutil.rmtree(tmp_path / "ZORDERS")
    with pytest.warns(UserWarning, match="reads all rows, because .* is missing"):
        report = orders.extract(tmp_path, run=run)
    assert (report["full"], report["rows"]) == (True, 100)
    orders.assert_current(tmp_path)


@pytest.mark.parametrize("with_record", [False, True])
@pytest.mark.parametrize("run", "abc")
def test_a_deleted_run_is_named_and_the_next_one_reads_what_it_held(orders, tmp_path, run, with_record):
    remove(tmp_path, run, with_record)
    with pytest.raises(erpl.ExtractError, match=f'run "{run}" of ZORDERS is missing') as failure:
        erpl.read_extract(tmp_path, "ZORDERS")
    assert not failure.value.retryable
    with pytest.warns(UserWarning, match=f'run "{run}" of ZORDERS is missing'):
        assert orders.extract(tmp_path)["full"] == (run == "a")
    orders.assert_current(tmp_path)


@pytest.mark.parametrize("with_record", [False, True])
def test_full_drops_deleted_rows_keeps_the_marks_going_and_frees_the_earlier_runs(
    orders, tmp_path, with_record
):
    orders.delete(7)
    assert orders.extract(tmp_path, run="0 full", full=True)["full"]
    for run in "abc":
        remove(tmp_path, run, with_record)
    orders.change(8)
    assert orders.extract(tmp_path)["rows"] == 3
    orders.assert_current(tmp_path)


@pytest.mark.parametrize("later_runs", [0, 1])
@pytest.mark.parametrize("with_record", [False, True])
def test_older_runs_do_not_stand_in_for_a_deleted_full_one(orders, tmp_path, with_record, later_runs):
    orders.delete(7)
    orders.extract(tmp_path, run="full", full=True)
    for _ in range(later_runs):
        orders.extract(tmp_path)
    remove(tmp_path, "full", with_record)
    with pytest.warns(UserWarning, match='reads all rows, because run "full" of ZORDERS is missing'):
        orders.extract(tmp_path)
    orders.assert_current(tmp_path)


def test_a_full_run_without_a_watermark_is_a_base_too(orders, tmp_path):
    orders.delete(7)
    orders.extract(tmp_path, watermark=None)
    orders.change(8)
    assert not orders.extract(tmp_path)["full"]
    orders.assert_current(tmp_path)


def test_since_after_a_first_load_without_a_watermark_leaves_no_gap(system, tmp_path):
    orders = Orders(system)
    orders.extract(tmp_path, watermark=None)
    orders.write(5, AEDAT="20900101", TEXT="new")
    assert orders.extract(tmp_path, since="2099-01-01")["rows"] == 1
    orders.assert_current(tmp_path)


def test_a_mark_stands_only_for_the_span_that_was_read(system, tmp_path):
    orders = Orders(system)
    first = orders.extract(tmp_path, since="2024-04-01")
    assert (first["rows"], first["full"]) == (10, False)
    assert orders.extract(tmp_path, since="2024-04-05")["rows"] == 1
    with pytest.warns(UserWarning, match="reads all rows, because .* was limited by since"):
        orders.extract(tmp_path)
    orders.assert_current(tmp_path)


@pytest.mark.parametrize("event", ["a new column", "no latest.json", "a wider filter"])
def test_a_since_that_has_moved_on_does_not_shrink_the_table(orders, tmp_path, event):
    if event == "a new column":
        orders.retype("ZZNEW", "CHAR(1)")
    if event == "no latest.json":
        (tmp_path / "_erpl" / "ZORDERS" / "latest.json").unlink()
    with pytest.warns(UserWarning, match="reads all rows"):
        orders.extract(
            tmp_path, since=orders.today, filter="ID < 9999" if event == "a wider filter" else None
        )
    orders.assert_current(tmp_path)


@pytest.mark.parametrize("trial", [{"max_rows": 5}, {"columns": ["ID"]}])
def test_a_trial_does_not_hide_that_the_last_run_was_deleted(orders, tmp_path, trial):
    orders.delete(7)
    orders.extract(tmp_path, run="full", full=True)
    orders.extract(tmp_path, watermark=None, **trial)
    remove(tmp_path, "full", with_record=True)
    with pytest.warns(UserWarning, match='reads all rows, because run "full" of ZORDERS is missing'):
        orders.extract(tmp_path)
    orders.assert_current(tmp_path)


def test_a_corrected_timezone_leads_to_a_full_run(orders, tmp_path):
    assert not orders.extract(tmp_path, timezone="Asia/Tokyo")["full"]
    orders.extract(tmp_path, timezone="Asia/Tokyo", full=True)
    for run in (tmp_path / "_erpl" / "ZORDERS" / "finished").glob("[abc].json"):
        run.unlink()
    with pytest.warns(UserWarning, match="this timezone"):
        assert orders.extract(tmp_path, timezone="America/Chicago")["full"]


def test_nulled_values_are_read_again_by_a_run_that_does_not_accept_them(orders, tmp_path):
    orders.write(3, ERDAT="20230231")
    with pytest.warns(UserWarning, match="read as null"):
        assert orders.extract(tmp_path, on_invalid="null")["nulled"] == {"ERDAT": 1}
    orders.change(4)
    orders.write(3, ERDAT="20230228")
    orders.extract(tmp_path, on_invalid="null", overlap="0", filter=None)
    with pytest.warns(UserWarning, match='on_invalid="null" has replaced'):
        assert not orders.extract(tmp_path)["full"]
    orders.assert_current(tmp_path)


def many_changes(orders):
    for number in range(100, 1000):
        orders.rows[number] = orders.rows[99] | {
            "ID": f"{number:04}",
            "ERDAT": orders.today.strftime("%Y%m%d"),
        }
    orders.store()


def test_a_run_without_a_name_does_not_resume_one_that_a_later_run_has_overtaken(system, orders, tmp_path):
    many_changes(orders)
    failed = half_finished(system, tmp_path, "ZORDERS", watermark=STAMPS)
    orders.change(100)
    with pytest.warns(UserWarning, match="is unfinished"):
        orders.extract(tmp_path, run="named")
    orders.change(101)
    with pytest.warns(UserWarning, match="is unfinished"):
        assert orders.extract(tmp_path)["run"] != failed["run"]
    orders.assert_current(tmp_path)
    assert orders.extract(tmp_path, run=failed["run"])["rows"] > failed["rows"] > 0
    orders.assert_current(tmp_path)


def test_a_full_run_that_finishes_late_still_drops_the_deleted_rows(system, orders, tmp_path):
    many_changes(orders)
    orders.delete(7)
    assert half_finished(system, tmp_path, "ZORDERS", watermark=STAMPS, full=True, run="slow")["rows"]
    orders.change(8)
    with pytest.warns(UserWarning, match="is unfinished"):
        orders.extract(tmp_path, run="quick")
    assert orders.extract(tmp_path, run="slow")["full"]
    orders.assert_current(tmp_path)


def test_an_unfinished_run_starts_again_if_the_runs_before_it_are_gone(system, orders, tmp_path):
    many_changes(orders)
    assert half_finished(system, tmp_path, "ZORDERS", watermark=STAMPS)["rows"]
    shutil.rmtree(tmp_path / "ZORDERS")
    with pytest.warns(UserWarning, match="starts again|reads all rows"):
        assert orders.extract(tmp_path)["full"]
    orders.assert_current(tmp_path)


def test_full_is_not_answered_with_an_incremental_run(orders, tmp_path):
    with pytest.raises(erpl.ExtractError, match="was started without full=True"):
        orders.extract(tmp_path, run="c", full=True)
