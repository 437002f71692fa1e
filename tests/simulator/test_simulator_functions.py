"""A test's own function modules, and SAP's test functions."""

import pytest

import erpl


def nothing(**inputs):
    return None


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ({"imports": {"A": "VARCHAR(3)"}}, "unknown SAP type"),
        ({"imports": {"A": ["INT4", "INT4"]}}, "a list with the type of a row"),
        ({"imports": {"A": {}}}, "no fields"),
        ({"imports": {"A B": "INT4"}}, "is no name"),
        ({"imports": {"A": "INT4"}, "exports": {"a": "INT4"}}, "declared twice"),
        ({"tables": {"A": {"S": "STRING"}}}, "without strings"),
        ({"optional": "A"}, "no parameter"),
    ],
)
def test_a_wrong_declaration_is_refused(system, declaration, words):
    with pytest.raises(ValueError, match=words):
        system.add_function("Z_WRONG", nothing, **declaration)


def test_types_nest_up_to_the_limit(system, connection):
    type_, value = "INT4", 7
    for level in range(32):
        type_, value = ([type_], [value]) if level % 2 else ({"F": type_}, {"F": value})
    system.add_function("Z_DEEP", nothing, changing={"P": type_})
    assert connection.call("Z_DEEP", P=value) == {"P": value}
    with pytest.raises(ValueError, match="32 levels"):
        system.add_function("Z_DEEPER", nothing, changing={"P": [type_]})


def test_an_optional_input_that_is_left_out_is_initial(system, connection):
    system.add_function(
        "Z_SUM",
        lambda A, B: {"B": A + B + 1},
        imports={"A": "INT4"},
        changing={"B": "INT4"},
        optional=["A", "B"],
    )
    assert connection.call("Z_SUM", A=None) == {"B": 1}


def test_a_function_error_is_an_abap_exception(system, connection):
    def refuse():
        raise erpl.FunctionError("NOT_FOUND")

    system.add_function("Z_REFUSE", refuse)
    with pytest.raises(erpl.FunctionError) as raised:
        connection.call("Z_REFUSE")
    assert raised.value.sap_key == "NOT_FOUND"


@pytest.mark.traces
@pytest.mark.parametrize(
    ("code", "words"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: 5, "a dict of its outputs"),
        (lambda: {"N": "x"}, "N is INT4"),
    ],
)
def test_a_mistake_in_the_code_is_a_short_dump_that_names_it(system, connection, code, words):
    system.add_function("Z_CRASH", code, exports={"N": "INT4"})
    with pytest.raises(erpl.ServerError, match=words):
        connection.call("Z_CRASH")


def test_on_commit_belongs_inside_a_function(system):
    with pytest.raises(ValueError, match="inside a function"):
        system.on_commit(print)


def test_an_order_with_an_unknown_material_gets_no_number(connection):
    with pytest.raises(erpl.FunctionError, match=r"document type.*Material NOPE does not exist") as raised:
        connection.call(
            "BAPI_SALESORDER_CREATEFROMDAT2", ORDER_HEADER_IN={}, ORDER_ITEMS_IN=[{"MATERIAL": "NOPE"}]
        )
    assert raised.value.result["SALESDOCUMENT"] == ""
