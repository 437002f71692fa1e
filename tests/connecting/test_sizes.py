"""A size that lacks its unit is refused wherever one is given, and a count of bytes is not."""

import pickle

import pytest

import erpl
from erpl._cli import main

WAYS = {
    "connect": lambda system, _: system.connect(fetch_size=256),
    "URL": lambda system, _: erpl.connect(system.url + "&fetch_size=256"),
    "read": lambda system, _: system.connect().read_table("T000", fetch_size=256),
    "extract": lambda system, path: system.connect().extract("T000", path, fetch_size="256"),
    "one table": lambda system, path: system.connect().extract({"T000": {"fetch_size": 256}}, path),
}


@pytest.mark.parametrize("way", WAYS)
def test_megabytes_without_their_unit_are_shown_the_spelling(system, tmp_path, way):
    with pytest.raises(erpl.ConfigError, match='"256MiB"'):
        WAYS[way](system, tmp_path)
    assert system.counters["logons"] == 0


def test_the_command_and_the_environment_show_it_too(system, capsys, monkeypatch):
    assert main(["read", "T000", "--url", system.url, "--fetch-size", "256"]) == 2
    assert '"256MiB"' in capsys.readouterr().err
    monkeypatch.setenv("ERPL_FETCH_SIZE", "256")
    with pytest.raises(erpl.ConfigError, match=r'In ERPL_FETCH_SIZE: .*"256MiB"'):
        system.connect()


@pytest.mark.parametrize("size", [2**16, "16KiB", "20000B"])
def test_a_count_of_bytes_is_taken_and_survives_a_pickle(system, size):
    scan = system.connect(fetch_size=size, retry_for=0).scan_table("SFLIGHT", fetch_size=size)
    assert sum(map(len, pickle.loads(pickle.dumps(scan)).batches())) == system.rows("SFLIGHT").num_rows
