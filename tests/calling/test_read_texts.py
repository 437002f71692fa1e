"""`read_texts`: which texts, and how their lines are joined."""

import pyarrow as pa
import pytest

import erpl


def texts(table):
    return dict(zip(table["TDNAME"].to_pylist(), table["TEXT"].to_pylist(), strict=True))


def test_lines_are_joined_by_their_formats(system, connection):
    cases = {
        "continuous": ([("*", "One"), ("", "two"), ("(", "three")], "One two three"),
        "extended": ([("*", "Un"), ("=", "cut"), ("=", " word")], "Uncut word"),
        "paragraphs": (
            [("*", "A"), ("/", "B"), ("*", ""), ("AS", "C"), ("/=", "D"), ("/(", "E")],
            "A\nB\n\nC\nD\nE",
        ),
        "commands": (
            [("", "A"), ("/:", "INCLUDE Z"), ("", "B"), ("/*", "note"), ("", "C")],
            "A\nINCLUDE Z\nB\nnote\nC",
        ),
        "literal": ([("*", "R <(>&<)> D")], "R & D"),
        "empty": ([], ""),
        "long": ([("*", str(number)) for number in range(1200)], "\n".join(map(str, range(1200)))),
        "plain": ("  Grüße 😀" * 40 + "\n\nEnd", "  Grüße 😀" * 40 + "\n\nEnd"),
    }
    for name, (lines, _) in cases.items():
        system.add_text("ZNOTE", name, lines)
    assert texts(connection.read_texts("ZNOTE")) == {name: text for name, (_, text) in cases.items()}


def test_texts_are_chosen_by_name_id_and_language_in_the_logon_client(system, connection):
    for name, id, language in [
        ("0000004711", "0001", "E"),
        ("0000004711", "0001", "D"),
        ("0000004711", "Z1", "E"),
        ("B", "0001", "E"),
    ]:
        system.add_text("EKKO", name, f"{name} {id} {language}", id=id, language=language)
    system.add_text("EKKO", "B", "another client's", client="002")
    erpl.set_default(connection)

    def read(**keywords):
        return erpl.read_texts("ekko", **keywords)["TEXT"].to_pylist()

    assert read(names=[4711], ids="0001", languages=["DE"]) == ["0000004711 0001 D"]
    assert read(names=pa.chunked_array([["B", "C"]])) == ["B 0001 E"]
    assert read(ids=["z1"], languages="E") == ["0000004711 Z1 E"]
    assert erpl.read_texts("EKKO", names=[]).schema.names == ["TDOBJECT", "TDNAME", "TDID", "TDSPRAS", "TEXT"]
    assert read(names=[]) == []
    with pytest.raises(erpl.ConfigError, match="A language must be"):
        read(languages="English")


def test_many_texts_come_in_batches_and_a_broken_call_is_repeated(system, connection):
    expected = {f"{number:04}": f"Text {number}" for number in range(450)}
    for name, text in expected.items():
        system.add_text("ZMANY", name, text)
    system.inject("drop_mid_reply", function="RFC_READ_TEXT", times=1)
    assert list(texts(connection.read_texts("ZMANY", partitions=3)).items()) == list(expected.items())
    assert [call["function"] for call in system.calls].count("RFC_READ_TEXT") == 4


def test_a_text_that_was_deleted_since_it_was_listed_is_left_out(system, connection):
    key = {"MANDT": "001", "TDOBJECT": "VBBK", "TDNAME": "GONE", "TDID": "0001", "TDSPRAS": "E"}
    system.upsert("STXH", [key])
    assert list(texts(connection.read_texts("VBBK", names=["GONE", "1"]))) == ["0000000001"]


def test_any_other_message_fails_the_read(system, connection):
    refusal = {
        "TEXT_LINES": [],
        "MESSAGES": [{"TYPE": "E", "ID": "TD", "NUMBER": "608", "MESSAGE": "Not allowed"}],
    }
    system.add_function(
        "RFC_READ_TEXT", lambda **tables: refusal, tables={"TEXT_LINES": "IBIPTEXTLN", "MESSAGES": "BAPIRET2"}
    )
    with pytest.raises(erpl.FunctionError, match="Not allowed"):
        connection.read_texts("VBBK")


def test_a_listed_text_that_comes_without_lines_fails_the_read(system, connection):
    system.add_function(
        "RFC_READ_TEXT", lambda TEXT_LINES: {"TEXT_LINES": []}, tables={"TEXT_LINES": "IBIPTEXTLN"}
    )
    with pytest.raises(erpl.DataError, match="no line of the text"):
        connection.read_texts("VBBK")


def test_an_item_is_found_without_its_zeros_and_finding_nothing_is_logged(system, connection, caplog):
    system.add_text("VBBP", "0000004711000010", "Item")
    assert connection.read_texts("VBBP", names="04711000010")["TEXT"].to_pylist() == ["Item"]
    assert connection.read_texts("VBAK").num_rows == 0
    assert [message[:21] for message in caplog.messages if "long text" in message] == [
        "No long text of VBAK "
    ]


def test_the_error_for_stxl_points_to_read_texts(connection, generation):
    with pytest.raises(erpl.DataError, match=r"use read_texts\(\)"):
        connection.read_table("STXL")
