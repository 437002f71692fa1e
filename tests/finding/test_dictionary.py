"""`describe`, `search_tables`, and the names that an error suggests."""

import pyarrow as pa
import pytest

import erpl


def names(listing):
    return pa.table(listing)["name"].to_pylist()


def test_describe_gives_keys_types_and_references(connection):
    columns = {row["name"]: row for row in pa.table(connection.describe(" sflight ")).to_pylist()}
    assert [name for name, row in columns.items() if row["key"]] == ["MANDT", "CARRID", "CONNID", "FLDATE"]
    facts = [columns["PRICE"][fact] for fact in ("type", "length", "decimals", "arrow_type", "reference")]
    assert facts == ["CURR", 15, 2, "decimal128(15, 2)", "SFLIGHT.CURRENCY"]


def test_a_table_that_cannot_be_read_can_be_described(system):
    system._configure(generation="classic")
    system.deny(tables="*")
    erpl.set_default(system.connect())
    assert "DATA" in names(erpl.describe("REPOSRC"))


def test_a_description_acts_neither_in_a_terminal_nor_in_a_notebook(system):
    types = {"A": {"type": "CHAR(1)", "description": "<b>\x1b[2J\x9b\u202e&"}}
    system.add_table("ZT", {"A": ["x"]}, key="A", types=types)
    listing = system.connect().describe("ZT")
    assert r"<b>\x1b[2J\x9b\u202e&" in repr(listing)
    assert r"&lt;b&gt;\x1b[2J\x9b\u202e&amp;" in listing._repr_html_()
    assert pa.table(listing)["description"].to_pylist() == [types["A"]["description"]]


def test_tables_are_found_by_name_and_by_words_in_any_case(system, generation, connection):
    for name, text in [("ZA_B", "IDoc Status"), ("ZAXB", "Größe der idocs"), ("/NS/ZA_B2", "100% other")]:
        system.add_table(name, {"A": ["x"]}, key="A", description=text)
    system.add_table("ZA_BS", {"A": ["x"]}, kind="structure", description="IDoc structure")
    assert names(connection.search_tables("za_b")) == ["/NS/ZA_B2", "ZA_B"]
    assert names(connection.search_tables("za?b*")) == ["ZAXB", "ZA_B"]
    assert names(connection.search_tables(text="IDOC")) == ["ZAXB", "ZA_B"]
    assert names(connection.search_tables(text="idoc GRÖßE")) == ["ZAXB"]
    assert names(connection.search_tables(text="' OR 1=1 | (")) == []
    assert pa.table(connection.search_tables("Z*", "status")).to_pylist() == [
        {"name": "ZA_B", "kind": "table", "description": "IDoc Status"}
    ]
    assert {"T000", "ZAXB"} < set(names(connection.search_tables()))


def test_names_are_found_without_the_right_to_read_descriptions(system):
    system.deny(tables="DD02T")
    erpl.set_default(system.connect())
    assert names(erpl.search_tables("FLIGHT")) == ["SFLIGHT"]
    with pytest.raises(erpl.AuthorizationError, match="DD02T"):
        erpl.search_tables(text="flight")


def test_an_unknown_table_suggests_the_nearest_names(system, generation, connection):
    for slip in ["SFLIHGT", "SFLIGT", "FLIGHT", "SFLIGHTS", "sflignt", "DFLIGHT", "SFLIG", "S FLIGHT"]:
        system.reset_counters()
        with pytest.raises(erpl.TableNotFoundError, match=r"Did you mean SFLIGHT\?"):
            connection.read_table(slip)
        assert system.counters["rows_delivered"] <= 2


@pytest.mark.parametrize("name", ["_" * 30, "Q" * 30, "'|ä(", "SELECT", "😀"])
def test_any_unknown_name_is_only_unknown(system, name):
    with pytest.raises(erpl.TableNotFoundError, match="not a table"):
        system.connect().describe(name)


def test_suggestions_need_no_authorization(system):
    system.deny(tables="DD02L")
    with pytest.raises(erpl.TableNotFoundError, match=r"`erpl tables`\.$"):
        system.connect().read_table("SFLIGT")
