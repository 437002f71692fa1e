"""The keyword `route`: a preference among the routes that give the same values."""

import re

import pytest

import erpl
from erpl._cli import main
from erpl.testing import Simulator, assert_same_rows


def routes(system, table):
    """Whether each call for a page asked for ET_DATA."""
    return [call["et_data"] for call in system.calls if call["table"] == table and call["count"] > 1]


def explained(scan):
    return re.sub(r"\s+", " ", re.search(r"^Route: +(.*?)\n\S", scan.explain(), re.M | re.S)[1])


@pytest.mark.parametrize(("route", "name"), [("data", "DATA"), ("et_data", "ET_DATA")])
def test_a_read_takes_the_route_that_it_is_given(system, connection, route, name):
    scan = connection.scan_table("SFLIGHT", route=route, package_size=20, partitions=3)
    assert_same_rows(scan, system.rows("SFLIGHT"))
    assert set(routes(system, "SFLIGHT")) == {route == "et_data"}
    assert scan.stats["route"] == route
    assert explained(scan) == f'{name}, because route="{route}" asks for it'


@pytest.mark.parametrize(
    ("route", "sap_type", "value", "keywords", "reason"),
    [
        ("data", "FLTP", 1 / 3, {}, "DATA cannot carry V exactly"),
        ("data", "CHAR(600)", "x", {}, "a row is wider than the 512 characters of DATA"),
        ("et_data", {"type": "INT4", "conversion_exit": "ZEXIT"}, 3600, {}, "conversion exit of V"),
        ("et_data", "INT4", 1234567, {"as_text": True}, "the text of V in the user's number format"),
        ("et_data", "UTCLONG", "2026-01-02 03:04:05.1234560", {}, "V in the user's date format"),
    ],
)
def test_a_route_that_could_change_a_value_is_not_taken(
    system, connection, route, sap_type, value, keywords, reason
):
    system.add_table("ZT", {"ID": ["1"], "V": [value]}, key="ID", types={"V": sap_type})
    scan = connection.scan_table("ZT", route=route, **keywords)
    expected = {"ID": ["1"], "V": [str(value)]} if keywords else system.rows("ZT").to_pydict()
    assert next(scan.batches()).to_pydict() == expected
    assert routes(system, "ZT") == [route == "data"]
    assert re.search(f"not as asked, because .*{reason}", explained(scan))


def test_a_system_without_et_data_is_read_through_data(system, connection):
    system._configure(generation="classic")
    scan = connection.scan_table("SFLIGHT", route="et_data")
    assert_same_rows(scan, system.rows("SFLIGHT"))
    assert explained(scan) == "DATA, and not as asked, because the read function has no ET_DATA"


def test_an_unknown_route_is_refused(connection):
    with pytest.raises(erpl.ConfigError, match="route is 'auto' or 'data' or 'et_data', not 'xml'"):
        connection.read_table("SFLIGHT", route="xml")


def test_another_route_keeps_an_extracts_mark(system, tmp_path):
    keywords = {"columns": ["VBELN", "ERDAT", "NETWR"], "watermark": "ERDAT"}
    system.connect().extract("VBAK", tmp_path, run="first", route="data", **keywords)
    system.reset_counters()
    system.connect().extract("VBAK", tmp_path, run="second", route="et_data", **keywords)
    assert set(routes(system, "VBAK")) == {True}
    assert system.counters["rows_delivered"] < system.rows("VBAK", "VBELN").num_rows / 10


def test_a_copy_takes_its_route_from_the_file_or_the_flag_and_sees_no_change(system, tmp_path, capsys):
    (tmp_path / "tables.toml").write_text('[SFLIGHT]\nroute = "et_data"\n')
    command = ["sync", "--config", str(tmp_path / "tables.toml"), str(tmp_path / "lake"), "--url", system.url]
    assert main(command) == 0
    assert set(routes(system, "SFLIGHT")) == {True}
    system.reset_counters()
    assert main([*command, "--route", "data"]) == 0
    assert set(routes(system, "SFLIGHT")) == {False}
    assert "no change" in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize(
    ("profile", "route", "seconds_per_row"),
    [("lan", "data", 8.8e-6 + 1024 * 3e-9), ("thin", "et_data", 26 * 8 / 50e6 + 8.8e-6)],
)
def test_the_simulator_charges_for_padding_and_for_the_link(profile, route, seconds_per_row):
    with Simulator(profile=profile) as system, system.connect() as sap:
        scan = sap.scan_table("REPOSRC", columns=["PROGNAME"], max_rows=30_000, route=route)
        assert sum(batch.num_rows for batch in scan.batches()) == 30_000
        assert scan.stats["seconds"] >= 30_000 * seconds_per_row
