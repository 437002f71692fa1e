"""Extracts to a real S3-compatible server."""

import os
import random
import signal
import tempfile
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from calls import before_each_call
from lake import add_items, half_finished, start, survive_kills
from orders import Orders
from seaweed import BUCKET, KEY, SECRET, Seaweed, refusing
from waiting import eventually

import erpl
from erpl._cli import main
from erpl.testing import assert_same_rows

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as environment:
        for name in [
            name for name in os.environ if name.upper().startswith("AWS_") or "proxy" in name.lower()
        ]:
            environment.delenv(name)
        # The last one is for pyarrow's client, which would otherwise ask for its region.
        variables = {"ENDPOINT_URL": server.endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
        for name, value in {**variables, "EC2_METADATA_DISABLED": "true"}.items():
            environment.setenv(f"AWS_{name}", value)
        server.start()
        yield server
        server.kill()


@pytest.fixture
def path(server, tmp_path):
    return f"s3://{BUCKET}/{tmp_path.name}"


def read(server, folder):
    folder = folder.removeprefix("s3://")
    assert server.files.get_file_info(f"{folder}/_SUCCESS").size == 0
    return pq.read_table(folder, filesystem=server.files)


def test_a_hundred_kills_lose_and_repeat_no_row(system, server, path):
    survive_kills(system, path, 100, lambda run: read(server, f"{path}/ZITEMS/{run}"))


def test_a_file_of_several_parts_under_an_odd_name_verifies(system, server, path, monkeypatch):
    monkeypatch.setattr(erpl._arguments.job, "FIRST_CHECKPOINT", timedelta(hours=1))
    chance = random.Random(0)
    blobs = {"ID": list(range(120)), "DATA": [chance.randbytes(100_000) for _ in range(120)]}
    system.add_table("/X/BLOBS", blobs, key="ID", types={"DATA": "RAWSTRING"})
    report = system.connect().extract("/X/BLOBS", path + "/", run="../00:00+01")["/X/BLOBS"]
    assert report["path"] == f"{path}/~2FX~2FBLOBS/~2E.~2F00~3A00~2B01"
    assert_same_rows(read(server, report["path"]), system.rows("/X/BLOBS"))
    assert main(["verify", "/X/BLOBS", path, "--url", system.url + "&transport=native"]) == 0


def test_a_run_resumes_after_the_server_went_away(system, server, path):
    stored = add_items(system)
    kept = half_finished(system, path)["rows"]
    before_each_call(system, "ZITEMS", lambda call: server.kill())
    with pytest.raises(erpl.ExtractError, match=r"Cannot write s3://.*Check the bucket") as failure:
        system.connect().extract("ZITEMS", path)
    assert failure.value.report["ZITEMS"]["rows"] == kept > 0
    system._before_read(None)
    system.reset_counters()
    server.start()
    assert_same_rows(read(server, system.connect().extract("ZITEMS", path)["ZITEMS"]["path"]), stored)
    # The one more is the table's entry in DD02L.
    assert system.counters["rows_delivered"] == 1000 - kept + 1


def test_a_holder_on_another_machine_is_respected_until_it_falls_silent(system, server, path, monkeypatch):
    stored, calls = add_items(system), []
    before_each_call(system, "ZITEMS", calls.append)
    system.inject("stall", table="ZITEMS", times=1)
    process, pipe = start(system.url, "ZITEMS", path, run="a")
    eventually(lambda: calls)
    with pipe, tempfile.TemporaryDirectory() as elsewhere:
        for folder in (tempfile.gettempdir(), elsewhere):
            monkeypatch.setenv("TMPDIR", folder)
            with pytest.raises(erpl.ExtractError, match="Another process is working"):
                system.connect().extract("ZITEMS", path, run="a")
        os.kill(process.pid, signal.SIGSTOP)
        try:
            report = system.connect().extract("ZITEMS", path, run="a")
        finally:
            os.kill(process.pid, signal.SIGCONT)
        assert "taken over this run" in str(pipe.recv())
    process.join()
    assert_same_rows(read(server, report["ZITEMS"]["path"]), stored)


def test_runs_add_up_and_a_deleted_one_is_read_again(system, server, path):
    orders = Orders(system)
    for number, run in enumerate("abc"):
        orders.change(number)
        orders.extract(path, run=run, filter="TEXT <> 'x'")
    orders.assert_current(path)
    server.files.delete_dir(f"{path.removeprefix('s3://')}/ZORDERS/b")
    with pytest.warns(UserWarning, match='run "b" of ZORDERS is missing'):
        assert not orders.extract(path, filter="TEXT <> 'x'")["full"]
    orders.assert_current(path)


def test_state_that_a_successor_has_written_is_not_overwritten(system, server, path):
    add_items(system)
    half_finished(system, path, run="a")
    state = f"{path.removeprefix('s3://')}/_erpl/ZITEMS/unfinished/a/state.json"
    with server.files.open_input_stream(state) as file:
        theirs = file.read()

    def take_over(call):
        with server.files.open_output_stream(state) as file:
            file.write(theirs)

    before_each_call(system, "ZITEMS", take_over)
    with pytest.raises(erpl.ExtractError, match="taken over this run"):
        system.connect().extract("ZITEMS", path, run="a")
    with server.files.open_input_stream(state) as file:
        assert file.read() == theirs


def test_an_upload_that_fails_is_aborted(system, server, path, monkeypatch):
    monkeypatch.setattr(erpl._arguments.job, "FIRST_CHECKPOINT", timedelta(hours=1))
    chance = random.Random(0)
    blobs = {"ID": list(range(120)), "DATA": [chance.randbytes(100_000) for _ in range(120)]}
    system.add_table("ZBLOBS", blobs, key="ID", types={"DATA": "RAWSTRING"})
    with refusing(server, "partNumber=2") as (endpoint, requests):
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        with pytest.raises(erpl.ExtractError, match="Cannot write s3://"):
            system.connect().extract("ZBLOBS", path)
    assert [status for method, target, status in requests if method == "DELETE" and "uploadId" in target] == [
        204
    ]


def test_a_wrong_secret_is_an_error_that_does_not_hold_it(system, path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    with pytest.raises(erpl.ExtractError, match="Check the bucket, the AWS variables") as failure:
        system.connect().extract("T000", path)
    assert "not-the-secret" not in str(failure.value)
