"""pyrfcx and erpl return the same values for the same calls, but for what `docs/migrating.md` lists."""

import datetime as dt
import pickle
import subprocess
from pathlib import Path

import pytest
from outside import peer_environment, peer_python
from random_functions import RandomCall, exactly
from sdk_texts import as_the_sdk_returns, to_sdk

import erpl

pytestmark = pytest.mark.heavy


@pytest.fixture
def pyrfcx(system, tmp_path):
    address = {"ashost": "127.0.0.1", "sysnr": "00", "gwhost": "127.0.0.1", "gwserv": str(system.port)}
    logon = {**address, "client": "001", "user": "DEMO", "passwd": "demo"}

    def run(calls):
        command, job = (
            [peer_python(), Path(__file__).with_name("pyrfc_client.py")],
            pickle.dumps((logon, calls)),
        )
        done = subprocess.run(command, input=job, cwd=tmp_path, env=peer_environment(), capture_output=True)
        assert done.returncode == 0, done.stderr
        return pickle.loads(done.stdout)

    return run


def each_scalar(change, type_, value):
    if isinstance(type_, dict):
        return {name: each_scalar(change, type_[name], item) for name, item in value.items()}
    return (
        [each_scalar(change, type_[0], row) for row in value]
        if isinstance(type_, list)
        else change(type_, value)
    )


def with_dict_rows(value):
    """In pyrfcx a row without fields is a dict, whose one key is empty."""
    if isinstance(value, list):
        return [with_dict_rows(row if isinstance(row, dict) else {"": row}) for row in value]
    return {name: with_dict_rows(item) for name, item in value.items()} if isinstance(value, dict) else value


def pyrfc_input(type_, value):
    if type_ == "DATS":
        # As a `date`, pyrfcx would garble one before the year 1000.
        return value.isoformat().replace("-", "") if value else ""
    if str(type_).startswith("DEC("):
        # pyrfcx would pass a zero with many decimals as 0E-14, which the SDK refuses.
        return f"{value:f}"
    return to_sdk(type_, value) if type_ == "UTCLONG" else value


def pyrfc_output(type_, value):
    """The listed differences: white space at the end of a text is cut, and a UTCLONG is a text."""
    if type_ == "UTCLONG":
        return to_sdk(type_, value).replace(",", ".")
    return value.rstrip(" \t\r\n") if isinstance(value, str) else value


def has_table_as_row(type_):
    inner = type_.values() if isinstance(type_, dict) else type_ if isinstance(type_, list) else ()
    return any(has_table_as_row(it) or (isinstance(it, list) and isinstance(type_, list)) for it in inner)


def test_random_calls_give_the_same_values(system, pyrfcx):
    calls = [call for call in map(RandomCall.of_seed, range(200, 270)) if not has_table_as_row(call.types)]
    assert len(calls) > 40
    seen = [call.add_to(system) for call in calls]
    theirs = pyrfcx(
        [
            (call.name, with_dict_rows(each_scalar(pyrfc_input, call.input_types, call.inputs)))
            for call in calls
        ]
    )
    with system.connect() as sap:
        for call, inputs, result in zip(calls, seen, theirs, strict=True):
            call.outputs = sap.call(call.name, **call.inputs)
            assert exactly(result) == exactly(
                with_dict_rows(each_scalar(pyrfc_output, call.output_types, as_the_sdk_returns(call)))
            )
            assert exactly(inputs[0]) == exactly(inputs[1])


def test_saps_own_functions_give_the_same_values_and_exceptions(connection, pyrfcx):
    structure = {
        "RFCFLOAT": 1.5,
        "RFCHEX3": b"abc",
        "RFCDATE": dt.date(2026, 1, 2),
        "RFCTIME": dt.time(3, 4, 5),
    }
    calls = [
        ("STFC_CHANGING", {"START_VALUE": 10, "COUNTER": 1}, ["COUNTER", "RESULT"]),
        ("STFC_CONNECTION", {"REQUTEXT": "Grüße 東京"}, ["ECHOTEXT"]),
        ("STFC_STRUCTURE", {"IMPORTSTRUCT": structure}, ["ECHOSTRUCT"]),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "DEMO"}, ["ACTIVITYGROUPS", "LASTMODIFIED", "LOGONDATA"]),
        ("BAPI_SALESORDER_GETSTATUS", {"SALESDOCUMENT": "0000000002"}, ["RETURN", "STATUSINFO"]),
    ]
    *results, raised = pyrfcx(
        [*(call[:2] for call in calls), ("RFC_RAISE_ERROR", {"METHOD": "1", "MESSAGETYPE": "E"})]
    )
    for (name, parameters, compared), theirs in zip(calls, results, strict=True):
        ours = connection.call(name, **parameters)
        assert (ours.keys(), [ours[it] for it in compared]) == (
            theirs.keys(),
            [theirs[it] for it in compared],
        )
    with pytest.raises(erpl.FunctionError) as caught:
        connection.call("RFC_RAISE_ERROR", METHOD="1", MESSAGETYPE="E")
    error = caught.value
    assert raised["error"] == [
        "ABAPApplicationError",
        error.sap_key,
        error.message_class,
        error.message_number,
    ]
