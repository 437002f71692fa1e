"""SAP's SDK takes random interfaces from the simulator, and exchanges random values with it."""

import pytest
from random_functions import RandomCall, exactly
from recording import Recorder, records, requests
from sdk_texts import as_the_sdk_returns, from_sdk, shape, to_sdk

pytestmark = pytest.mark.heavy

CALLS = [RandomCall.of_seed(seed) for seed in range(100)]


def job(call):
    """An empty TABLES parameter is left untouched, as programs leave it."""
    inputs = {name: value for name, value in call.inputs.items() if value or name not in call.types["tables"]}
    return {
        "function": call.name,
        "inputs": to_sdk(call.input_types, inputs),
        "outputs": shape(call.output_types),
    }


@pytest.mark.parametrize("by_metadata_get", [0, 1])
def test_the_sdk_sends_and_gets_the_values_that_the_simulator_gets_and_sends(sdk, system, by_metadata_get):
    seen = [call.add_to(system) for call in CALLS]
    results = sdk(system, *map(job, CALLS), USE_REPOSITORY_ROUNDTRIP_OPTIMIZATION=by_metadata_get)
    for call, inputs, result in zip(CALLS, seen, results, strict=True):
        assert "error" not in result, (call.types, result)
        assert exactly(inputs) == exactly([call.inputs]), call.name
        assert exactly(from_sdk(call.output_types, result)) == exactly(as_the_sdk_returns(call)), call.name
    assert any(it["function"] == "RFC_METADATA_GET" for it in system.calls) == by_metadata_get


def requests_of(recorder):
    found = [list(records(message)) for stream in recorder.sent for message in requests(stream)]
    return [it for it in found if dict(it)["0102"].decode("utf-16-le").startswith("Z_RANDOM")]


def differs_in_end_padding(tag, ours, theirs):
    """If only a substructure needs the padding at a structure's end, the SDK leaves it out. erpl sends the whole width
    that the dictionary gives.
    """
    if tag == "0302":
        return ours[4:] == theirs[4:] and 0 < int.from_bytes(ours[:4]) - int.from_bytes(theirs[:4]) < 16
    return (
        tag in ("0203", "0303")
        and 0 < len(ours) - len(theirs) < 16
        and ours == theirs.ljust(len(ours), b"\0")
    )


def test_the_native_clients_requests_are_those_of_the_sdk(sdk, system):
    for call in CALLS:
        call.add_to(system)
    with (
        Recorder(system.port) as theirs,
        Recorder(system.port) as ours,
        system.connect(gwserv=ours.port) as sap,
    ):
        sdk(theirs, *map(job, CALLS), DELTA=0, NO_COMPRESSION=1)
        for call in CALLS:
            sap.call(call.name, **call.inputs)
    assert len(requests_of(ours)) == len(CALLS)
    for native, expected in zip(requests_of(ours), requests_of(theirs), strict=True):
        for (tag, value), (expected_tag, expected_value) in zip(native, expected, strict=True):
            assert tag == expected_tag
            assert value == expected_value or differs_in_end_padding(tag, value, expected_value)
