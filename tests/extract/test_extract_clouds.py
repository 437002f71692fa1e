"""Extracts to SeaweedFS as S3, to Azurite as Azure, and to a mock of Google Cloud Storage."""

import os
import random
import signal
import tempfile
from datetime import timedelta

import pytest
from calls import before_each_call
from clouds import on
from jobs import start
from lake import add_items, half_finished, survive_kills
from orders import Orders
from waiting import eventually

import erpl
from erpl._cli import main
from erpl.testing import assert_same_rows

everywhere = on("s3", "azure", "gcs")


def read(cloud, folder):
    assert cloud.list(folder)["_SUCCESS"] == 0
    return cloud.parquet(folder)


def extract(system, cloud, table="ZITEMS", **keywords):
    return system.connect().extract(table, cloud.url, **{"storage_options": cloud.options, **keywords})[table]


@pytest.fixture
def blobs(system, monkeypatch):
    """A table that makes one file of several parts."""
    monkeypatch.setattr(erpl._arguments.job, "FIRST_CHECKPOINT", timedelta(hours=1))
    chance = random.Random(0)
    rows = {"ID": list(range(120)), "DATA": [chance.randbytes(100_000) for _ in range(120)]}
    system.add_table("/X/BLOBS", rows, key="ID", types={"DATA": "RAWSTRING"})
    return "/X/BLOBS"


def test_many_kills_lose_and_repeat_no_row(system, cloud):
    kills = 100 if cloud.name == "s3" else 40
    survive_kills(
        system, cloud.url, kills, lambda run: read(cloud, f"ZITEMS/{run}"), storage_options=cloud.options
    )


@everywhere
def test_a_file_of_several_parts_under_an_odd_name_verifies(system, cloud, blobs, monkeypatch):
    path, server = f"{cloud.url}/a b%20#ü", cloud.server
    report = system.connect().extract(blobs, path + "/", run="../00:00+01", storage_options=cloud.options)
    assert report[blobs]["path"] == f"{path}/~2FX~2FBLOBS/~2E.~2F00~3A00~2B01"
    assert_same_rows(read(cloud, report[blobs]["path"]), system.rows(blobs))
    monkeypatch.setenv(server.secret_variable, server.secret)
    public = cloud.options.keys() & {"endpoint", "access_key_id"}
    flags = [word for name in public for word in ("--storage-option", f"{name}={cloud.options[name]}")]
    flags += ["--url", system.url + "&transport=native"]
    assert main(["verify", blobs, path, *flags]) == 0
    assert main(["extract", "T000", path, *flags]) == 0


@everywhere
def test_a_run_resumes_after_the_server_went_away(system, cloud):
    stored = add_items(system)
    kept = half_finished(system, cloud.url, storage_options=cloud.options)["rows"]
    before_each_call(system, "ZITEMS", lambda call: cloud.stop())
    with pytest.raises(erpl.ExtractError, match=f"Cannot write {cloud.url}.*Check the") as failure:
        extract(system, cloud, storage_options=cloud.options | {"max_retries": 2})
    assert failure.value.retryable
    assert failure.value.report["ZITEMS"]["rows"] == kept > 0
    system._before_read(None)
    system.reset_counters()
    cloud.start()
    assert_same_rows(read(cloud, extract(system, cloud)["path"]), stored)
    # The one more is the table's entry in DD02L.
    assert system.counters["rows_delivered"] == 1000 - kept + 1


def test_a_holder_on_another_machine_is_respected_until_it_falls_silent(system, cloud, monkeypatch):
    stored, calls = add_items(system), []
    before_each_call(system, "ZITEMS", calls.append)
    system.inject("stall", table="ZITEMS", times=1)
    process, pipe = start("extract", system.url, "ZITEMS", cloud.url, run="a", storage_options=cloud.options)
    eventually(lambda: calls)
    with pipe, tempfile.TemporaryDirectory() as elsewhere:
        for folder in (tempfile.gettempdir(), elsewhere):
            monkeypatch.setenv("TMPDIR", folder)
            with pytest.raises(erpl.ExtractError, match="Another process is working"):
                extract(system, cloud, run="a")
        os.kill(process.pid, signal.SIGSTOP)
        try:
            report = extract(system, cloud, run="a")
        finally:
            os.kill(process.pid, signal.SIGCONT)
        assert "taken over this run" in str(pipe.recv())
    process.join()
    assert_same_rows(read(cloud, report["path"]), stored)


@everywhere
def test_runs_add_up_and_a_deleted_one_is_read_again(system, cloud):
    orders, keywords = Orders(system), {"filter": "TEXT <> 'x'", "storage_options": cloud.options}
    for number, run in enumerate("abc"):
        orders.change(number)
        orders.extract(cloud.url, run=run, **keywords)
    orders.assert_current(cloud.url, storage_options=cloud.options)
    assert cloud.list("_erpl/ZORDERS/unfinished") == cloud.list("_erpl/ZORDERS/locks") == {}
    for name in cloud.list("ZORDERS/b"):
        cloud.delete(f"ZORDERS/b/{name}")
    with pytest.warns(UserWarning, match='run "b" of ZORDERS is missing'):
        assert not orders.extract(cloud.url, **keywords)["full"]
    orders.assert_current(cloud.url, storage_options=cloud.options)


@everywhere
def test_state_that_a_successor_has_written_is_not_overwritten(system, cloud):
    add_items(system)
    half_finished(system, cloud.url, run="a", storage_options=cloud.options)
    state = "_erpl/ZITEMS/unfinished/a/state.json"
    theirs = cloud.read(state)
    before_each_call(system, "ZITEMS", lambda call: cloud.write(state, theirs))
    with pytest.raises(erpl.ExtractError, match="taken over this run"):
        extract(system, cloud, run="a")
    assert cloud.read(state) == theirs


@on("s3", "gcs")
def test_an_upload_that_fails_is_aborted(system, cloud, blobs):
    aborts = []

    def refuse_the_second_part(request, forward):
        reply = (400, {}, b"") if "partNumber=2" in request.path else forward()
        if request.command == "DELETE" and "uploadId" in request.path:
            aborts.append(reply[0])
        return reply

    with (
        cloud.proxy(refuse_the_second_part) as options,
        pytest.raises(erpl.ExtractError, match="Cannot write"),
    ):
        extract(system, cloud, blobs, storage_options=options)
    assert aborts == [204]


@on("azure", "gcs")
def test_a_missing_bucket_is_an_error(system, cloud):
    with pytest.raises(erpl.ExtractError, match=r"(ContainerNotFound|NoSuchBucket).*Check the") as raised:
        system.connect().extract("T000", cloud.url.replace("lake", "other"), storage_options=cloud.options)
    assert not raised.value.retryable


@on("gcs")
def test_a_lease_that_cannot_be_created_is_not_tried_for_ever(system, cloud):
    def without_locks(request, forward):
        return (404, {}, b"") if "locks" in request.path else forward()

    with (
        cloud.proxy(without_locks) as options,
        pytest.raises(erpl.ExtractError, match=r"Cannot write .*locks"),
    ):
        extract(system, cloud, "T000", storage_options=options, deadline="10s")


@on("azure")
def test_folders_in_the_listing_of_a_hierarchical_namespace_are_no_files(system, cloud):
    stored, listings = add_items(system), []

    def with_folders(request, forward):
        status, headers, body = forward()
        if b"</Blobs>" in body:
            prefix = body.partition(b"<Prefix>")[2].partition(b"<")[0]
            listings.append(prefix)
            folder = (
                b"<Blob><Name>%bfiles</Name><Properties><Last-Modified>Thu, 01 Jan 2026 00:00:00 GMT</Last-Modified>"
                b"<ResourceType>directory</ResourceType><Content-Length>0</Content-Length><Content-Type/>"
                b"</Properties></Blob>"
            )
            body = body.replace(b"</Blobs>", folder % prefix + b"</Blobs>")
        return status, headers, body

    with cloud.proxy(with_folders) as options:
        half_finished(system, cloud.url, storage_options=options)
        extract(system, cloud, storage_options=options)
        assert_same_rows(erpl.read_extract(cloud.url, "ZITEMS", storage_options=options), stored)
    assert listings


@on("azure")
def test_a_copy_that_azure_finishes_later_or_never_loses_no_file(system, cloud):
    stored, looks = add_items(system), []

    def copy_never_finishes(request, forward):
        key = request.path.partition(cloud.url.rpartition("/")[2])[2]
        if "x-ms-copy-source" in request.headers:
            cloud.write(key, b"")
            return 202, {"x-ms-copy-status": "pending"}, b""
        if request.command == "HEAD" and key.startswith("/ZITEMS"):
            looks.append(key)
        return (400, {}, b"") if len(looks) == 3 and request.command == "HEAD" else forward()

    with cloud.proxy(copy_never_finishes) as options, pytest.raises(erpl.ExtractError, match="Cannot move"):
        extract(system, cloud, run="a", storage_options=options)
    assert set(cloud.list("ZITEMS/a").values()) == {0}
    system.reset_counters()
    assert_same_rows(read(cloud, extract(system, cloud, run="a")["path"]), stored)
    assert system.counters["rows_delivered"] <= 1
