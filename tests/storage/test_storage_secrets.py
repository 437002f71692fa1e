"""No key, token or signature shows in an error, a traceback, a report, the log or a file."""

import base64
import logging
from pathlib import Path
from urllib.parse import unquote

import pytest
from clouds import on
from tracebacks import shown

import erpl
from erpl._arguments import storage
from erpl._cli import main

SECRET = "Hunt3rHunt3r"
AZURE = "abfss://lake@one.dfs.core.windows.net/sap"
NOWHERE = {"endpoint": "http://127.0.0.1:1", "max_retries": 0}
KEYS = NOWHERE | {"access_key_id": "id", "secret_access_key": SECRET}


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("s3://b", KEYS),
        ("s3://b", KEYS | {"regoin": "a"}),
        ("s3://b", KEYS | {"session_token": f"{SECRET}\udc80"}),
        ("s3://b", KEYS | {"endpoint": f"http://a:{SECRET}@127.0.0.1:1"}),
        ("s3://b", KEYS | {"proxy_url": f"http://a:{SECRET}@127.0.0.1:port"}),
        ("s3://b", {f"{SECRET}/+": "secret_access_key"}),
        ("s3://b", f"secret_access_key={SECRET}"),
        (f"s3://id:{SECRET}@b", NOWHERE),
        (f"s3://b/a?X-Amz-Signature={SECRET}", NOWHERE),
        (f"{AZURE}?sv=1&sig={SECRET}", NOWHERE),
        (f"{AZURE}?sv=1&sig={SECRET}\n", NOWHERE),
        (f"{AZURE}?sig={SECRET}".encode(), NOWHERE),
        (Path(f"{AZURE}?sig={SECRET}"), NOWHERE),
        (f"https://one.blob.core.windows.net/lake?sig={SECRET}", NOWHERE),
        (AZURE, NOWHERE | {"account_key": f"{SECRET}!"}),
        (AZURE, NOWHERE | {"connection_string": SECRET}),
        ("gs://b", NOWHERE | {"service_account_key": f'{{"private_key": "{SECRET}"}}'}),
        ("gs://b", NOWHERE | {"service_account": f'{{"private_key": "{SECRET}"}}'}),
    ],
    ids=range(18),
)
def test_a_failure_shows_no_secret(system, path, options):
    erpl.set_default(sap := system.connect())
    for use in (
        lambda: sap.extract("T000", path, storage_options=options),
        lambda: erpl.extract("T000", path, storage_options=options),
        lambda: erpl.read_extract(path, "T000", storage_options=options),
    ):
        text = shown(use)
        assert text.startswith(("ConfigError", "ExtractError"))
        assert SECRET not in text


def test_a_broken_file_of_credentials_is_not_quoted(tmp_path, monkeypatch):
    (tmp_path / "credentials").write_text(f"aws_secret_access_key={SECRET}")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    text = shown(lambda: erpl.read_extract("s3://b", "T000", storage_options=NOWHERE))
    assert "Unable to parse" in text
    assert SECRET not in text


def test_a_location_prints_no_secret():
    location = storage.parse(f"{AZURE}?sig={SECRET}", NOWHERE)
    assert SECRET not in f"{location} {vars(location.cloud)} {location.for_deltalake('T')}"


@on("s3", "azure", "gcs")
def test_a_wrong_secret_is_an_error_that_does_not_hold_it(system, cloud):
    wrong = base64.b64encode(b"not-the-secret").decode()
    options = {name: it for name, it in cloud.options.items() if name != "service_account_key"}
    options[cloud.server.secret_option] = wrong
    text = shown(lambda: system.connect().extract("T000", cloud.url, storage_options=options))
    assert "the credentials and the network" in text
    assert wrong not in text
    assert "extra `aws`" not in text
    with pytest.raises(erpl.ExtractError) as raised:
        system.connect().extract("T000", cloud.url, storage_options=options)
    assert not raised.value.retryable


@on("s3", "azure", "gcs")
@pytest.mark.parametrize("status", [401, 403, 404, 503])
def test_a_refused_listing_is_not_retryable(cloud, status):
    def refuse(request, forward):
        return (status, {}, b"") if "prefix=" in request.path else forward()

    with cloud.proxy(refuse) as options, pytest.raises(erpl.ExtractError, match=str(status)) as raised:
        erpl.read_extract(cloud.url, "T000", storage_options=options | {"max_retries": 0})
    assert raised.value.retryable == (status == 503)


@on("azure")
@pytest.mark.parametrize(
    ("status", "advice"), [(401, "permissions"), (403, "permissions"), (503, "try again")]
)
def test_an_error_of_deltalake_has_advice_and_no_signature(system, cloud, status, advice):
    sas = cloud.server.sas()
    signature = sas.partition("sig=")[2].partition("&")[0]

    def refuse(request, forward):
        is_commit = request.command == "PUT" and "_delta_log" in unquote(request.path)
        return (status, {}, f"Not with {signature}".encode()) if is_commit else forward()

    with cloud.proxy(refuse) as options:
        options = {"endpoint": options["endpoint"], "sas_token": sas, "max_retries": 0}
        with pytest.raises(erpl.ExtractError, match=f"Delta log.*Not with .*{advice}") as raised:
            system.connect().sync("T000", cloud.url, storage_options=options)
    assert raised.value.retryable == (status == 503)
    text = f"{raised.value} {raised.value.__cause__} {raised.value.report}"
    assert unquote(signature) not in unquote(text)


@on("azure")
def test_a_signature_in_the_url_reaches_no_report_log_or_file(system, cloud, caplog):
    caplog.set_level(logging.DEBUG, "erpl")
    sap, options = system.connect(), {"endpoint": cloud.server.endpoint}
    writer, reader = cloud.server.sas(), cloud.server.sas("rl")
    report = sap.extract("T000", f"{cloud.url}?{writer}", storage_options=options)
    assert erpl.read_extract(f"{cloud.url}?{reader}", "T000", storage_options=options).read_all().num_rows
    refusal = shown(lambda: sap.extract("T000", f"{cloud.url}?{reader}", storage_options=options))
    assert "403" in refusal
    text = "".join([str(report), refusal, caplog.text, *(str(cloud.read(key)) for key in cloud.list())])
    for signature in (sas.partition("sig=")[2].partition("&")[0] for sas in (writer, reader)):
        assert signature not in text
        assert unquote(signature) not in text


@pytest.mark.parametrize("command", ["extract", "verify"])
@pytest.mark.parametrize(
    ("path", "option", "advice"),
    [
        ("s3://b", f"SECRET_ACCESS_KEY={SECRET}", "Set AWS_SECRET_ACCESS_KEY"),
        ("s3://b", f"proxy_url=http://a:{SECRET}@127.0.0.1:1", "Set HTTPS_PROXY"),
        ("s3://b", f"{SECRET}==", "takes KEY=VALUE"),
        (AZURE, f"sas_token=sv=1&sig={SECRET}", "Set AZURE_STORAGE_SAS_TOKEN"),
        (AZURE, f"connection_string=AccountKey={SECRET}", "Set AZURE_STORAGE_CONNECTION_STRING"),
        (AZURE, f"acount_key={SECRET}", "nearest is 'account_key'"),
        (f"{AZURE}?sv=1&sig={SECRET}", "timeout=1s", "in AZURE_STORAGE_SAS_TOKEN"),
        ("gs://b", f"token={SECRET}", "Set GOOGLE_BEARER_TOKEN"),
    ],
    ids=range(8),
)
def test_the_command_line_refuses_a_secret(system, capsys, command, path, option, advice):
    flags = ["--storage-option", option, "--storage-option", f"endpoint={NOWHERE['endpoint']}", "--json"]
    with pytest.raises(SystemExit, match="2"):
        raise SystemExit(main([command, "T000", path, "--url", system.url, *flags]))
    said = "".join(capsys.readouterr())
    assert advice in said
    assert SECRET not in said
