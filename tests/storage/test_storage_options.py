"""Paths and `storage_options`: what they resolve to, and what is refused. No request is sent."""

import base64
from pathlib import Path

import pytest

import erpl
from erpl._arguments import storage
from erpl._storage import azure, gcs, s3

KEYS = {"access_key_id": "id", "secret_access_key": "secret"}
AZURE, KEY = "abfss://lake@one.dfs.core.windows.net/sap", base64.b64encode(b"key").decode()
LOOPBACK = "http://127.0.0.1:1"


@pytest.mark.parametrize(
    ("path", "options", "uri", "endpoint"),
    [
        ("S3A://b/x/", KEYS, "s3://b/x/T", "https://s3.us-east-1.amazonaws.com"),
        (AZURE, {"account_key": KEY}, "az://lake/sap/T", "https://one.blob.core.windows.net"),
        (
            "az://lake",
            {"ACCOUNT_NAME": "two", "access_key": KEY},
            "az://lake/T",
            "https://two.blob.core.windows.net",
        ),
        (
            "abfs://lake@one.blob.core.chinacloudapi.cn?sv=1&sig=abcd",
            None,
            "az://lake/T",
            "https://one.blob.core.chinacloudapi.cn",
        ),
        (
            "az://lake",
            {"connection_string": f"AccountName=two;AccountKey={KEY};EndpointSuffix=core.usgovcloudapi.net"},
            "az://lake/T",
            "https://two.blob.core.usgovcloudapi.net",
        ),
        ("gcs://b.c/x", {"base_url": LOOPBACK + "/", "skip_signature": "YES"}, "gs://b.c/x/T", LOOPBACK),
    ],
)
def test_each_form_of_url_leads_to_its_server(path, options, uri, endpoint):
    found, settings = storage.parse(path, options).for_deltalake("T")
    assert (found, endpoint in settings.values()) == (uri, True)
    assert settings["allow_http"] == str(endpoint == LOOPBACK).lower()


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("hdfs://a/b", None, "s3://.*abfss://.*gs://.*not hdfs://"),
        ("https://one.blob.core.windows.net/lake", None, "abfss://container@account"),
        ("abfss://one.dfs.core.windows.net/lake", None, "abfss://container@account"),
        ("abfss://lake@one.dfs.example.com", None, "abfss://container@account"),
        ("gs://b/../x", None, "gs://bucket/folder, without"),
        ("dbfs:/mnt/lake", None, "/dbfs/.* or /Volumes/"),
        ("dbfs://mnt/lake", None, "/dbfs/.* or /Volumes/"),
        ("file:/x", None, "cannot start with file:/"),
        (Path("hdfs://a/b"), None, "cannot start with hdfs:"),
        ("s3://b", {"client_kwargs": "a"}, "It takes the keys of"),
        ("s3://b", KEYS | {"timeout": 30}, r"\['timeout'\] .*'30s'"),
        ("s3://b", KEYS | {"connect_timeout": "5"}, r"\['connect_timeout'\] .*'30s'"),
        (Path(AZURE), None, "lost a slash"),
        (AZURE + "?sv=1", None, "Only a shared access signature"),
        (AZURE + "?sig=a", {"sas_token": "sig=b"}, "Both the path and"),
        ("s3://b/x?X-Amz-Signature=a", KEYS, "presigned"),
        ("az://lake", {"account_key": KEY}, "Name the storage account"),
        (AZURE, {"account_name": "two"}, "names the account one"),
        (AZURE, {"account_key": KEY, "sas_token": "sig=a"}, "several ways to sign in"),
        (AZURE, {"client_id": "a", "client_secret": "b"}, "lacks azure_storage_tenant_id"),
        (AZURE, {"connection_string": "AccountName=one"}, "neither AccountKey nor"),
        (AZURE, {"use_emulator": True, "endpoint": LOOPBACK}, "AZURITE_BLOB_STORAGE_URL"),
        (AZURE, {"acount_key": KEY}, "nearest is 'account_key'"),
        (AZURE, KEYS, "no key 'access_key_id' for az://"),
        ("lake", {"region": "a"}, "is a local folder"),
        ("s3://b", [("region", "a")], "is a dict, not list"),
        ("s3://b", {"AWS_REGOIN": "a"}, "nearest is 'aws_region'"),
        ("s3://b", {1: "a"}, "is no name"),
        ("s3://b", {"access_key_id": "a"}, "lacks aws_secret_access_key"),
        ("s3://b", KEYS | {"role_arn": "a"}, "several ways to sign in"),
        ("s3://b", KEYS | {"secret_access_key": None}, "not NoneType"),
        ("s3://b", KEYS | {"secret_access_key": " "}, "is empty"),
        ("s3://b", KEYS | {"session_token": "a\nb"}, "control character"),
        ("s3://b", KEYS | {"region": "a", "AWS_REGION": "b"}, "twice"),
        ("s3://b", KEYS | {"region": "eu central"}, "region is a name"),
        ("s3://b", KEYS | {"bucket": "c"}, "The path names the bucket"),
        ("s3://b", KEYS | {"AWS_S3_ALLOW_UNSAFE_RENAME": "true"}, "conditional writes"),
        ("s3://b", KEYS | {"conditional_put": "disabled"}, "conditional writes"),
        ("s3://b", KEYS | {"skip_signature": "perhaps"}, "true or false"),
        ("s3://b", KEYS | {"max_retries": -1}, "whole number"),
        ("s3://b", KEYS | {"retry_timeout": 5}, "a span"),
        ("s3://b", KEYS | {"endpoint": "127.0.0.1:1"}, "http:// or https://"),
        ("s3://b", KEYS | {"endpoint": "http://a:b@127.0.0.1:1"}, "cannot hold a password"),
        ("s3://b", KEYS | {"endpoint": LOOPBACK, "allow_http": False}, "not encrypted"),
        ("gs://b", {"service_account_key": '"text"'}, "JSON text of a key file"),
        ("gs://b", {"service_account": "missing.json"}, "readable JSON file"),
    ],
)
def test_a_mistake_is_named(path, options, message):
    with pytest.raises(erpl.ConfigError, match=message):
        storage.parse(path, options)


def test_a_value_that_object_store_refuses_is_a_config_error():
    with pytest.raises(erpl.ConfigError, match=r"s3://b are not usable: .*soon"):
        erpl.read_extract("s3://b", "T", storage_options=KEYS | {"endpoint": LOOPBACK, "timeout": "1 soon"})


def test_a_table_cannot_have_options_of_its_own(system, tmp_path):
    with pytest.raises(erpl.ConfigError, match="storage_options holds for the whole extract"):
        system.connect().extract({"T000": {"storage_options": {}}}, tmp_path)


@pytest.mark.parametrize("names", [s3.S3.names, azure.Azure.names, gcs.Gcs.names], ids=lambda it: it.scheme)
def test_every_name_that_is_suggested_is_known(names):
    assert [
        it for it in names.usual.split() if not (names.canonical(it) or names.canonical(names.prefix + it))
    ] == []


def test_options_override_variables_and_take_no_token_from_them(monkeypatch):
    variables = {
        "ENDPOINT_URL_S3": "http://127.0.0.1:2",
        "REGION": "a",
        "SESSION_TOKEN": "t",
        "TIMEOUT": "9s",
    }
    for name, value in (variables | {"ACCESS_KEY_ID": "other", "SECRET_ACCESS_KEY": "other"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    options = storage.parse(
        "s3://b", KEYS | {"endpoint": LOOPBACK, "default_region": "b", "token": None}
    ).options
    assert {
        "aws_endpoint": LOOPBACK,
        "aws_region": "b",
        "aws_access_key_id": "id",
        "timeout": "9s",
    }.items() <= (options.items())
    assert not options.keys() & {"aws_session_token", "aws_endpoint_url_s3"}
    assert storage.parse("s3://b").options["aws_session_token"] == "t"


def test_the_variables_of_another_azure_account_are_not_used(monkeypatch):
    text = f"AccountName=two;AccountKey={KEY};BlobEndpoint={LOOPBACK}/two"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    assert storage.parse("az://lake").options["azure_storage_endpoint"] == f"{LOOPBACK}/two"
    options = storage.parse(AZURE + "?sig=a").options
    assert options["azure_storage_endpoint"] == "https://one.blob.core.windows.net"


def test_the_variable_of_azure_openai_is_no_endpoint(monkeypatch):
    monkeypatch.setenv("AZURE_ENDPOINT", LOOPBACK)
    assert LOOPBACK not in storage.parse(AZURE + "?sig=a").for_deltalake("T")[1].values()


@pytest.mark.parametrize(
    "text",
    ["UseDevelopmentStorage=true", f"AccountName=one;SharedAccessSignature=sig=a;BlobEndpoint={LOOPBACK}"],
)
@pytest.mark.parametrize("in_variable", [False, True])
def test_the_server_of_a_connection_string_gets_no_other_credentials(monkeypatch, text, in_variable):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", KEY if in_variable else "")
    options = storage.parse(AZURE, None if in_variable else {"account_key": KEY}).options
    assert options["azure_storage_endpoint"] == "https://one.blob.core.windows.net"
    assert not options.is_on("azure_storage_use_emulator")


def test_the_keys_of_fsspec_are_understood():
    assert storage.parse("s3://b", {"key": "id", "secret": "secret", "anon": False}).options == (
        storage.parse("s3://b", KEYS).options
    )
    for path in ("s3://b", AZURE, "gs://b"):
        options = storage.parse(path, {"anon": True, "endpoint": LOOPBACK}).options
        assert any(name.endswith("skip_signature") and options.is_on(name) for name in options)
