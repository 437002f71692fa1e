"""Characters, strings, GUIDs and blobs."""

import string

import pytest

import erpl

GUIDS = [bytes.fromhex(f"00505683ABCD1EDA000000000000000{last}") for last in "12"]


@pytest.fixture
def guids(system):
    rows = {"MANDT": ["001", "001"], "GUID": GUIDS, "TXT": ["one", "two"]}
    system.add_table("ZGUID", rows, key=["MANDT", "GUID"], types={"MANDT": "CLNT"})


def test_a_guid_comes_whole(modern, guids, connection):
    assert connection.read_table("ZGUID", package_size=1)["GUID"].to_pylist() == GUIDS


def test_half_a_guid_is_refused_and_loses_no_row(classic, guids, connection):
    for as_text in (False, True):
        with pytest.raises(erpl.DataError, match=r"ZGUID-GUID .* cut short"):
            connection.read_table("ZGUID", package_size=1, as_text=as_text)
    assert sorted(connection.read_table("ZGUID", columns="TXT", package_size=1)[0].to_pylist()) == [
        "one",
        "two",
    ]
    assert connection.read_table("ZGUID", columns="TXT", filter={"GUID": GUIDS[1]})[0].to_pylist() == ["two"]


def test_a_raw_beyond_127_bytes_is_never_returned_as_if_whole(modern, read_column):
    assert read_column("RAW(127)", [bytes(range(127))]).to_pylist() == [bytes(range(127))]
    with pytest.raises(erpl.DataError, match="127 bytes"):
        read_column("RAW(128)", [bytes(range(128))])
    with pytest.warns(UserWarning, match="1 value cut short"):
        assert read_column("RAW(128)", [bytes(range(128))], on_invalid="null").to_pylist() == [None]


@pytest.mark.parametrize(
    ("sap_type", "values"),
    [
        ("CHAR(10)", ["x;y|z~", " b", "", "a\0\t\r\nb", "a😀b", "007"]),
        ("NUMC(4)", ["0400", "0000", ""]),
        ("ACCP", ["202601", ""]),
        ("LANG", ["a", "A", "1"]),
        ("CUKY", ["EUR"]),
        ("UNIT(3)", ["KG"]),
        ("CLNT", ["002"]),
    ],
)
def test_characters_lose_only_their_padding(generation, read_column, sap_type, values):
    assert read_column(sap_type, values).to_pylist() == values


def test_no_delimiter_shifts_a_column(system, modern, connection):
    texts = [string.punctuation + "\t\n\r\n", "", " x ", "¦¬␀␁␟", "~", "&amp;<LINE>", "x" * 600]
    columns = {"A": ["x;y|z~"] * 7, "S": texts, "B": [" b"] * 7, "T": texts[::-1]}
    system.add_table("ZT", {"ID": range(7), **columns}, key="ID", types={"S": "STRING", "T": "STRING"})
    for size in (1, 7):
        assert (
            connection.read_table("ZT", columns=list(columns), package_size=size, partitions=4).to_pydict()
            == columns
        )


def test_a_string_that_is_the_only_column_may_be_empty(system, modern, connection):
    system.add_table("ZT", {"S": ["", "a", "|", "~", "␟"]}, key="S", types={"S": "SSTRING(9)"})
    assert connection.read_table("ZT", package_size=2)["S"].to_pylist() == ["", "a", "|", "~", "␟"]


def test_half_a_surrogate_pair_is_replaced_with_a_warning(system, generation, connection):
    texts = [text.encode("utf-16-le", "surrogatepass") for text in ("a😀b", "abc\ud83d")]
    system.add_table("ZE", {"ID": ["1", "2"], "A": texts, "B": ["XYZ"] * 2}, key="ID", types={"A": "CHAR(4)"})
    with pytest.warns(UserWarning, match="ZE-A: 1 value with half a surrogate"):
        table = connection.read_table("ZE").sort_by("ID")
    assert table.select(["A", "B"]).to_pydict() == {"A": ["a😀b", "abc\ufffd"], "B": ["XYZ"] * 2}


def test_long_strings_and_blobs_come_whole_within_a_small_budget(modern, read_column):
    blobs = [b"", b"\0", bytes(range(256)) * 4000]
    assert read_column("RAWSTRING", blobs, fetch_size="1MiB").to_pylist() == blobs
    texts = ["ä" * 600, "😀 " * 300_000]
    assert read_column("STRING", texts, fetch_size="1MiB").to_pylist() == texts


def test_fields_carry_what_the_dictionary_says(connection):
    schema = connection.scan_table("SFLIGHT").schema
    facts = {key.decode(): value.decode() for key, value in schema.field("PRICE").metadata.items()}
    assert facts.pop("sap.description")
    assert facts == {
        "sap.type": "CURR",
        "sap.length": "15",
        "sap.decimals": "2",
        "sap.key": "false",
        "sap.reference": "SFLIGHT.CURRENCY",
    }
    assert schema.field("CARRID").metadata[b"sap.key"] == b"true"
