"""`deltalake` reaches the same folder as the core does, with the same credentials and no others."""

import json
import os

import pyarrow as pa
import pytest
from clouds import on
from deltalake import CommitProperties, DeltaTable, write_deltalake
from platforms import posix_only

import erpl
from erpl._arguments import storage
from erpl._cli import main

TABLE, ROWS = "~2FBIC~2FZ", pa.table({"ID": [1, 2]})
FIRST_COMMIT = f"{TABLE}/_delta_log/00000000000000000000.json"
KEYS = {"access_key_id": "id", "secret_access_key": "secret"}


def write_and_count(location):
    for _ in range(2):
        uri, options = location.for_deltalake(TABLE)
        write_deltalake(uri, ROWS, mode="append", storage_options=options)
    return pa.table(DeltaTable(uri, storage_options=options).scan()).num_rows


@pytest.mark.parametrize(
    "name",
    ["plain", "a b", "a#b", "größe", pytest.param("a?b", marks=posix_only("? in names")), "100%", "a b%#ü"],
)
def test_a_table_lands_in_the_local_folder(tmp_path, name):
    assert write_and_count(storage.parse(tmp_path / name)) == 4
    assert (tmp_path / name / FIRST_COMMIT).exists()
    assert [folder.name for folder in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a%20b", "a%2Fb"])
def test_a_folder_that_deltalake_would_decode_is_refused(tmp_path, name):
    with pytest.raises(erpl.ConfigError, match="it decodes %2"):
        storage.parse(tmp_path / name).for_deltalake(TABLE)


@pytest.mark.skipif(os.sep != "/", reason="a backslash separates folders")
def test_a_backslash_is_refused_only_where_deltalake_is_needed(system, tmp_path):
    path = str(tmp_path / "a\\b")
    with pytest.raises(erpl.ConfigError, match="without a backslash"):
        system.connect().sync("T000", path)
    system.connect().extract("T000", path)
    assert main(["verify", "T000", path, "--url", system.url]) == 0


@pytest.mark.filterwarnings("ignore:The copy of T000 is made anew")
@pytest.mark.parametrize("readers", [[], ["future"]], ids=["writer", "reader"])
def test_a_feature_that_deltalake_lacks_is_not_retryable(system, tmp_path, readers):
    system.connect().sync("T000", tmp_path)
    protocol = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": readers,
        "writerFeatures": ["future"],
    }
    (tmp_path / "T000/_delta_log/00000000000000000001.json").write_text(json.dumps({"protocol": protocol}))
    with pytest.raises(erpl.ExtractError, match="Upgrade deltalake") as raised:
        system.connect().sync("T000", tmp_path, columns=["MANDT"], full=True)
    assert not raised.value.retryable


@on("azure")
def test_the_endpoint_of_azure_openai_gets_no_request(cloud, monkeypatch):
    monkeypatch.setenv("AZURE_ENDPOINT", "http://127.0.0.1:1")
    assert write_and_count(storage.parse(cloud.url, cloud.options | {"max_retries": 0})) == 4


@on("s3", "azure", "gcs")
@pytest.mark.parametrize("name", ["plain", "a b%#ü"])
def test_a_table_lands_in_the_cloud_folder(cloud, name):
    assert write_and_count(storage.parse(f"{cloud.url}/{name}/", cloud.options)) == 4
    assert f"{name}/{FIRST_COMMIT}" in cloud.list()
    assert all(key.startswith(f"{name}/{TABLE}/") for key in cloud.list())


@on("s3", "azure", "gcs")
def test_of_two_commits_of_one_version_the_second_fails(cloud, monkeypatch):
    monkeypatch.setenv("AWS_S3_ALLOW_UNSAFE_RENAME", "true")
    monkeypatch.setenv("AWS_CONDITIONAL_PUT", "disabled")
    uri, options = storage.parse(cloud.url, cloud.options).for_deltalake(TABLE)
    write_deltalake(uri, ROWS, storage_options=options)
    second, theirs = f"{TABLE}/_delta_log/00000000000000000001.json", b'{"commitInfo":{}}\n'

    def commit_first(request, forward):
        if request.command == "PUT" and request.path.endswith(("1.json", "1%2Ejson")):
            cloud.write(second, theirs)
        return forward()

    with cloud.proxy(commit_first) as options:
        table = DeltaTable(uri, storage_options=storage.parse(cloud.url, options).for_deltalake(TABLE)[1])
        with pytest.raises(Exception, match=r"(?i)commit|version"):
            write_deltalake(
                table, ROWS, mode="append", commit_properties=CommitProperties(max_commit_retries=0)
            )
    assert cloud.read(second) == theirs


@on("s3", "azure", "gcs")
def test_retries_are_bounded_as_ours_are(cloud):
    with cloud.proxy(lambda request, forward: (503, {}, b"")) as options:
        assert storage.parse(cloud.url, options).for_deltalake(TABLE)[1]["max_retries"] == "8"
        uri, options = storage.parse(cloud.url, options | {"max_retries": 1}).for_deltalake(TABLE)
        with pytest.raises(Exception, match=r"(?s)after 1 retries.*120s"):
            DeltaTable(uri, storage_options=options)


@on("s3", "azure")
def test_variables_for_another_store_do_not_mix_in(cloud, monkeypatch):
    other = {"AWS_ENDPOINT_URL_S3": "http://127.0.0.1:1", "AZURE_STORAGE_ENDPOINT": "http://127.0.0.1:1"}
    other |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), "other")
    other |= dict.fromkeys(("AWS_SKIP_SIGNATURE", "AZURE_SKIP_SIGNATURE"), "true")
    for name, value in (other | {"AZURE_STORAGE_TOKEN": "other"}).items():
        monkeypatch.setenv(name, value)
    assert write_and_count(storage.parse(cloud.url, cloud.options)) == 4


@on("azure")
def test_a_signature_in_the_url_serves_and_is_redacted(cloud, monkeypatch):
    sas, endpoint = cloud.server.sas(), {"endpoint": cloud.server.endpoint}
    location = storage.parse(f"{cloud.url}?{sas}", endpoint)
    assert write_and_count(location) == 4
    signature = sas.partition("sig=")[2].partition("&")[0]
    assert signature not in repr(location.for_deltalake(TABLE))
    assert location.redact(f"GET /a?sv=1&sig=x%2By%3D&b=2, {signature}.") == "GET /a?sv=1&sig=***&b=2, ***."
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", cloud.server.secret)
    with pytest.raises(erpl.ConfigError, match="deltalake would prefer the account key"):
        location.for_deltalake(TABLE)


def test_aws_itself_is_named_as_an_endpoint_so_that_its_sdk_does_not_start(monkeypatch):
    location = storage.parse("s3a://bucket", KEYS | {"region": "eu-west-1"})
    uri, options = location.for_deltalake("T")
    assert (uri, options["aws_endpoint"]) == ("s3://bucket/T", "https://s3.eu-west-1.amazonaws.com")
    monkeypatch.setenv("AWS_S3_LOCKING_PROVIDER", "dynamodb")
    with pytest.raises(erpl.ConfigError, match=r"AWS_S3_LOCKING_PROVIDER .* Unset it"):
        location.for_deltalake("T")


def test_a_google_token_is_refused_since_deltalake_would_ignore_it():
    with pytest.raises(erpl.ConfigError, match="takes no bearer token"):
        storage.parse("gs://bucket", {"token": "abcd"}).for_deltalake("T")


@on("gcs")
def test_unsigned_requests_to_google_need_no_credentials(cloud):
    location = storage.parse(cloud.url, {"endpoint": cloud.server.endpoint, "skip_signature": True})
    assert json.loads(location.for_deltalake(TABLE)[1]["google_service_account_key"])["disable_oauth"]
    assert write_and_count(location) == 4
