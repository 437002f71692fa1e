"""The vendors' libraries find and renew credentials, from files and programs that the tests make."""

import itertools
import json
import os
import re
import sys
import time
import warnings
from datetime import timedelta

import pytest
from calls import before_each_call
from clouds import on
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from gcs_mock import TOKEN
from platforms import IS_WINDOWS
from seaweed import KEY, SECRET

import erpl
from erpl._arguments import storage
from erpl._storage import credentials

AZURE, LOOPBACK = "abfss://lake@one.dfs.core.windows.net", {"endpoint": "http://127.0.0.1:1"}
NO_METADATA = "does not ask a metadata service"


@pytest.fixture
def aws_config(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    return (tmp_path / "config").write_text


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on the PATH that prints an expression as JSON. In it, `n` counts the calls."""
    if IS_WINDOWS:
        pytest.skip("Windows has no #! line")

    def make(name, expression):
        (file := tmp_path / name).write_text(
            f"#!{sys.executable}\nimport datetime as dt, json, time\n"
            "with open(__file__ + '.calls', 'a') as calls: calls.write('.'); n = calls.tell()\n"
            f"print(json.dumps({expression}))\n"
        )
        file.chmod(0o700)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    # Older versions of azure-identity ignore that variable, and first look for tokens in the home folder.
    monkeypatch.setenv("HOME", str(tmp_path))
    warnings.filterwarnings("ignore", r"Use list\(search", DeprecationWarning)
    return make


def az_token(token, seconds):
    """What `az` prints. Older versions of azure-identity read only the local time."""
    end = f"dt.datetime.now() + dt.timedelta(seconds={seconds})"
    local = f"({end}).isoformat(' ', 'microseconds')"
    return f"dict(accessToken={token}, expires_on=int(time.time()) + {seconds}, expiresOn={local})"


@pytest.fixture
def no_reuse(monkeypatch):
    monkeypatch.setattr(credentials, "REUSE_FOR", timedelta(0))


def authorizations(cloud, path):
    """The header of each request of a read from a server that refuses them all."""
    seen = []

    def refuse(request, forward):
        seen.append(request.headers["Authorization"])
        return 404, {}, b""

    with cloud.proxy(refuse) as options:
        location = storage.parse(path, {"endpoint": options["endpoint"]})
        with pytest.raises(erpl.ExtractError):
            erpl._core.CurrentRows(location, "T")
    return location, seen


@on("s3")
@pytest.mark.parametrize("way", ["option", "variable", "default"])
def test_a_profile_gives_keys_and_endpoint(system, cloud, aws_config, monkeypatch, way):
    section = "default" if way == "default" else "profile lake"
    keys = f"aws_access_key_id={KEY}\naws_secret_access_key={SECRET}"
    aws_config(f"[{section}]\n{keys}\nendpoint_url={cloud.server.endpoint}\nregion=eu-west-1")
    if way == "variable":
        monkeypatch.setenv("AWS_PROFILE", "lake")
    options = {"profile": "lake"} if way == "option" else None
    settings = storage.parse(cloud.url, options).for_deltalake("T")[1]
    assert (settings["aws_endpoint"], settings["aws_region"]) == (cloud.server.endpoint, "eu-west-1")
    system.connect().extract("T000", cloud.url, storage_options=options)
    assert cloud.parquet("T000").num_rows


@on("s3", "azure")
def test_variables_alone_suffice_without_any_extra(system, cloud, monkeypatch):
    endpoint, secret = cloud.server.endpoint, cloud.server.secret
    variables = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": secret}
    variables["AZURE_STORAGE_CONNECTION_STRING"] = (
        f"AccountName=erpltests;AccountKey={secret};BlobEndpoint={endpoint};"
    )
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for module in ("botocore.session", "azure.identity"):
        monkeypatch.setitem(sys.modules, module, None)
    rows = system.connect().extract("T000", cloud.url)["T000"]["rows"]
    assert erpl.read_extract(cloud.url, "T000").read_all().num_rows == rows > 0


@on("gcs")
def test_aws_credentials_that_expire_are_renewed(cloud, aws_config, program, no_reuse):
    soon = "(dt.datetime.now(dt.UTC) + dt.timedelta(minutes=5)).isoformat()"
    fields = f"Version=1, AccessKeyId=f'id{{n}}', SecretAccessKey='abcd', SessionToken=f'token{{n}}', Expiration={soon}"
    program("keys", f"dict({fields})")
    aws_config("[default]\ncredential_process=keys")
    location, seen = authorizations(cloud, "s3://lake")
    used = int(re.search(r"Credential=id(\d+)/", seen[-1])[1])
    assert used > 2
    options = location.for_deltalake("T")[1]
    assert (options["aws_access_key_id"], options["aws_session_token"]) == (
        f"id{used + 1}",
        f"token{used + 1}",
    )
    assert location.redact(f"token{used}, token{used + 1}") == "***, ***"


@on("gcs")
@pytest.mark.parametrize(("seconds", "numbers"), [(3600, (1, 1)), (400, (2, 3))])
def test_the_token_of_az_login_is_kept_until_it_nears_its_end(cloud, program, seconds, numbers):
    program("az", az_token("f'token{n}'", seconds))
    location, seen = authorizations(cloud, AZURE)
    assert set(seen) == {f"Bearer token{numbers[0]}"}
    assert location.for_deltalake("T")[1]["azure_storage_token"] == f"token{numbers[1]}"


def test_a_failed_renewal_matters_only_once_the_token_has_run_out(program, monkeypatch):
    program("az", az_token("'token'", 400) + " if n == 1 else exit('Offline')")
    location = storage.parse(AZURE, LOOPBACK)
    assert location.for_deltalake("T")[1]["azure_storage_token"] == "token"
    later = time.time() + 390
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(erpl.ConfigError, match=r"Offline.*az login"):
        location.for_deltalake("T")


@pytest.fixture
def google(cloud, tmp_path, monkeypatch):
    """A service account whose tokens last 100 seconds. Gives a list: a status in it makes the token server fail."""
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    numbers, failure = itertools.count(), []

    def issue(request, forward):
        if failure:
            return failure[0], {}, b'{"error": "invalid_grant", "error_description": "Revoked"}'
        return 200, {}, json.dumps({"access_token": f"{TOKEN}{next(numbers)}", "expires_in": 100}).encode()

    with cloud.proxy(issue) as options:
        account = {"type": "service_account", "client_email": "a@example.com", "private_key_id": "1"}
        account |= {"project_id": "p", "private_key": key.decode(), "token_uri": options["endpoint"]}
        (tmp_path / "account.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
        cloud.server.tokens.clear()
        yield failure


@on("gcs")
def test_a_google_token_is_renewed_during_a_run(system, cloud, google, no_reuse):
    options = {"endpoint": cloud.server.endpoint}
    system.connect().extract("T000", cloud.url, storage_options=options)
    assert len(set(cloud.server.tokens)) > 5
    assert all(cloud.server.tokens)
    settings = storage.parse(cloud.url, options).for_deltalake("T")[1]
    assert settings["google_application_credentials"] == os.environ["GOOGLE_APPLICATION_CREDENTIALS"]


@on("gcs")
def test_credentials_that_are_revoked_during_a_run_end_it_with_advice(
    system, cloud, google, no_reuse, monkeypatch
):
    later = time.time() + 1000

    def revoke(call):
        google.append(400)
        monkeypatch.setattr(time, "time", lambda: later)

    before_each_call(system, "T000", revoke)
    with pytest.raises(erpl.ExtractError, match=r"Cannot \w+ gs://.*Revoked.*gcloud auth") as failure:
        system.connect().extract("T000", cloud.url, storage_options={"endpoint": cloud.server.endpoint})
    assert not failure.value.retryable


@pytest.fixture
def role(monkeypatch):
    """Stands in for botocore's client of the metadata service."""
    from botocore.credentials import Credentials, InstanceMetadataProvider

    monkeypatch.setattr(InstanceMetadataProvider, "load", lambda self: Credentials("role", "abcd"))


def test_the_role_serves_only_without_an_endpoint_a_profile_or_half_a_key(role, aws_config, monkeypatch):
    aws_config(
        "[profile empty]\n"
        "[profile assumes]\nrole_arn=arn:aws:iam::123456789012:role/a\ncredential_source=Ec2InstanceMetadata"
    )
    assert storage.parse("s3://b").for_deltalake("T")[1]["aws_access_key_id"] == "role"
    with pytest.raises(erpl.ConfigError, match="found none"):
        storage.parse("s3://b", {"profile": "empty"})
    for variable in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT", "AWS_ACCESS_KEY_ID"):
        with monkeypatch.context() as environment:
            environment.setenv(variable, LOOPBACK["endpoint"])
            with pytest.raises(erpl.ConfigError, match=f"{NO_METADATA}|one half"):
                storage.parse("s3://b")
    from botocore.credentials import InstanceMetadataProvider

    monkeypatch.setattr(InstanceMetadataProvider, "load", lambda self: pytest.fail("The role was asked for"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", LOOPBACK["endpoint"])
    with pytest.raises(erpl.ConfigError, match=NO_METADATA):
        storage.parse("s3://b", {"profile": "assumes"})


def test_a_managed_identity_serves_only_without_an_endpoint(monkeypatch):
    from azure.core.credentials import AccessToken
    from azure.identity import ManagedIdentityCredential

    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "prod")
    monkeypatch.setattr(
        ManagedIdentityCredential, "get_token", lambda *_, **__: AccessToken("machine", 2**40)
    )
    assert storage.parse(AZURE).for_deltalake("T")[1]["azure_storage_token"] == "machine"
    with pytest.raises(erpl.ConfigError, match=NO_METADATA):
        storage.parse(AZURE, LOOPBACK)


@pytest.mark.parametrize(
    ("path", "options"),
    [("s3://b", {"metadata_endpoint": LOOPBACK["endpoint"]}), (AZURE, {"client_id": "a"}), ("gs://b", {})],
)
def test_an_endpoint_rules_out_the_options_that_lead_to_a_metadata_service(path, options):
    with pytest.raises(erpl.ConfigError, match=NO_METADATA):
        storage.parse(path, LOOPBACK | options)


def test_a_single_sign_on_without_a_session_says_to_sign_in(aws_config, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", LOOPBACK["endpoint"])
    aws_config(
        "[default]\nsso_start_url=https://sso.invalid\nsso_region=eu-west-1\nsso_account_id=1\nsso_role_name=a"
    )
    with pytest.raises(erpl.ConfigError, match=r"SSO Token.*aws sso login"):
        storage.parse("s3://b")


@pytest.mark.parametrize(
    ("path", "modules", "extra"),
    [
        ("s3://b", ["botocore", "botocore.session"], "aws"),
        (AZURE, ["azure.identity"], "azure"),
        ("gs://b", ["google.auth.transport.requests"], "gcp"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, path, modules, extra):
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(erpl.ConfigError, match=rf"erpl-arrow\[{extra}\]"):
        storage.parse(path)


def test_the_role_of_a_pod_needs_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "token")
    monkeypatch.setenv("AWS_ROLE_ARN", "role")
    location = storage.parse("s3://b")
    assert (location.credentials, location.options["aws_role_arn"]) == (None, "role")


def test_an_old_botocore_counts_as_absent(monkeypatch):
    monkeypatch.delattr("botocore.configprovider.ConfiguredEndpointProvider")
    with pytest.raises(erpl.ConfigError, match=r"1\.31 or later.*erpl-arrow\[aws\]"):
        storage.parse("s3://b", LOOPBACK)
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "token")
    monkeypatch.setenv("AWS_ROLE_ARN", "role")
    assert storage.parse("s3://b").credentials is None


def test_with_keys_in_the_variables_no_profile_is_read(aws_config, monkeypatch):
    aws_config("[profile lake]\nregion=eu-west-1\nendpoint_url=http://127.0.0.1:1")
    for name in ("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "lake")
    options = storage.parse("s3://b").options
    assert (options["aws_region"], options.get("aws_endpoint")) == ("us-east-1", None)
