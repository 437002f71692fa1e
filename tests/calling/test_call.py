"""`call` and `describe_function`: parameters, descriptions, and failures."""

import pickle

import pytest

import erpl
from erpl._errors import is_retryable


def functions(system):
    return [call["function"] for call in system.calls]


def test_the_result_has_exports_changing_parameters_and_tables(connection):
    assert connection.call(" stfc_changing", start_value=10, COUNTER=1) == {"COUNTER": 2, "RESULT": 11}
    result = connection.call("STFC_STRUCTURE", IMPORTSTRUCT={"RFCINT2": 2}, RFCTABLE=[{"RFCINT2": 7}])
    assert list(result) == ["ECHOSTRUCT", "RESPTEXT", "RFCTABLE"]
    assert [row["RFCINT2"] for row in result["RFCTABLE"]] == [7, 3]
    assert connection.call("RFC_PING") == {}


def test_a_skipped_output_stays_in_sap(system, connection):
    system.add_function(
        "Z_BIG",
        lambda T: {"N": len(T), "S": "x" * 10**6},
        exports={"N": "INT4", "S": "STRING"},
        tables={"T": {"A": "INT4"}},
    )
    assert connection.call("Z_BIG", skip=["s", "T"], T=[{}, {}]) == {"N": 2}
    assert system.counters["bytes_sent"] < 10**5


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("BAPI_USER_GET_DETAIL", {"USER_NAME": "DEMO"}, "no parameter USER_NAME. Did you mean USERNAME"),
        ("BAPI_USER_GET_DETAIL", {}, "mandatory parameter USERNAME"),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": None}, "mandatory parameter USERNAME"),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "A", "username": "B"}, "USERNAME twice"),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "A", "ADDRESS": {}}, "ADDRESS is an export"),
        (
            "BAPI_USER_GET_DETAIL",
            {"USERNAME": "A", "skip": "PROFILE"},
            "no output PROFILE. Did you mean PROFILES",
        ),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "A", "skip": "RETURN"}, "would go unnoticed"),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "A", "check": "X"}, "write CHECK"),
        ("BAPI_USER_GET_DETAIL", {"USERNAME": "A", "timeout": 0}, "above 0"),
        ("BAPI_TRANSACTION_COMMIT", {}, r"sap\.session\(\)"),
        ("BAPI_NOPE", {}, "no function module BAPI_NOPE"),
        ("A B", {}, "no name of a function"),
    ],
)
def test_a_mistake_is_refused_before_the_function_is_called(system, connection, name, arguments, words):
    with pytest.raises(erpl.ConfigError, match=words) as raised:
        connection.call(name, **arguments)
    assert raised.value.ran is False
    assert name not in functions(system)


def test_a_failure_in_return_raises_with_its_message_and_the_result(connection):
    with pytest.raises(erpl.FunctionError, match="User NOBODY does not exist") as raised:
        connection.call("BAPI_USER_GET_DETAIL", USERNAME="NOBODY")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.message_type, error.message_class, error.message_number) == ("E", "01", "124")
    assert (error.ran, error.message_variables) == (True, ("NOBODY", "", "", ""))
    assert error.result == connection.call("BAPI_USER_GET_DETAIL", USERNAME="NOBODY", check=False)
    with pytest.raises(erpl.FunctionError, match=r"\(message V1 302\)"):
        connection.call("BAPI_SALESORDER_GETSTATUS", SALESDOCUMENT="4711", arrow=True)


@pytest.mark.parametrize("name", ["RETURN", "ET_RETURN"])
def test_only_errors_and_aborts_are_failures(system, connection, name):
    system.add_function(
        "Z_SAY",
        lambda T: {name: [{"TYPE": "S"}, {"TYPE": T}]},
        imports={"T": "CHAR(1)"},
        exports={name: ["BAPIRET2"]},
    )
    outcomes = connection.call_many("Z_SAY", [{"T": type_} for type_ in " SIWEA"], arrow=True)
    assert [isinstance(outcome, erpl.FunctionError) for outcome in outcomes] == [False] * 4 + [True] * 2


@pytest.mark.traces
@pytest.mark.parametrize(
    ("method", "kind", "key", "number"),
    [
        ("0", erpl.ServerError, None, "006"),
        ("1", erpl.FunctionError, "RAISE_EXCEPTION", "006"),
        ("3", erpl.ServerError, "COMPUTE_INT_ZERODIVIDE", None),
    ],
)
def test_a_message_an_exception_and_a_dump_are_told_apart_and_never_repeated(
    system, connection, method, kind, key, number
):
    with pytest.raises(kind) as raised:
        connection.call("RFC_RAISE_ERROR", METHOD=method, idempotent=True)
    assert (raised.value.sap_key, raised.value.message_number, raised.value.ran) == (key, number, True)
    assert not is_retryable(raised.value)
    assert functions(system).count("RFC_RAISE_ERROR") == 1
    assert connection.call("RFC_PING") == {}


@pytest.mark.traces
def test_a_forbidden_function_names_the_right_to_ask_for(system, connection):
    system.deny(functions="STFC_*")
    with pytest.raises(erpl.AuthorizationError, match="RFC_NAME STFC_CONNECTION") as raised:
        connection.call("STFC_CONNECTION", REQUTEXT="")
    assert raised.value.ran is False


def test_a_function_that_lacks_the_right_for_another_has_run(system, connection):
    def refuse():
        error = erpl.FunctionError("RFC_NO_AUTHORITY")
        error.message_variables = ("Z_OUTER_ITEM",)
        raise error

    system.add_function("Z_OUTER", refuse)
    with pytest.raises(erpl.FunctionError) as raised:
        connection.call("Z_OUTER")
    assert raised.value.ran is True


def test_a_call_that_times_out_may_have_run(connection):
    with pytest.raises(erpl.CommunicationError, match=r"within 0\.1 s.*may have run") as raised:
        connection.call("RFC_PING_AND_WAIT", SECONDS=100, timeout=0.1)
    assert raised.value.ran is None


def test_a_description_is_fetched_once_and_the_logon_is_kept(system, connection):
    connection.call("STFC_CONNECTION", REQUTEXT="a")
    assert system.counters["logons"] == 1
    system.reset_counters()
    assert connection.call("STFC_CONNECTION", REQUTEXT="b")["ECHOTEXT"] == "b"
    assert (functions(system), system.counters["logons"]) == (
        ["STFC_CONNECTION", "SYSTEM_RESET_RFC_SERVER"],
        0,
    )


def test_functions_that_erpl_can_do_without_leave_no_dump_if_they_are_forbidden(system, connection, ledger):
    system.deny(functions=["RFC_METADATA_GET", "SYSTEM_RESET_RFC_SERVER"])
    connection.call("Z_POST", N=1)
    with connection.session() as session:
        session.commit()
    assert (ledger.ran, ledger.saved) == ([1], [])


@pytest.mark.traces
def test_where_sap_cannot_be_asked_each_forbidden_function_is_tried_once(system, connection):
    system._configure(auth_check=False)
    system.deny(functions=["RFC_METADATA_GET", "SYSTEM_RESET_RFC_SERVER"])
    assert connection.call("STFC_CONNECTION", REQUTEXT="a")["ECHOTEXT"] == "a"
    assert connection.call("STFC_CHANGING", START_VALUE=1, COUNTER=1)["RESULT"] == 2
    assert system.counters["dumps"] == 2


def test_a_reply_that_contradicts_the_description_raises_and_renews_it(system):
    system.add_function("Z_NEW", lambda: None, exports={"S": {"A": "INT4"}})
    with system.connect() as sap:
        sap.call("Z_NEW")
        system.add_function("Z_NEW", lambda: {"S": {"A": 1}}, exports={"S": {"B": "CHAR(10)", "A": "INT4"}})
        with pytest.raises(erpl.DataError, match="parameter S: it has 24 bytes"):
            sap.call("Z_NEW")
        assert sap.call("Z_NEW") == {"S": {"B": "", "A": 1}}


def test_a_description_lists_parameters_fields_and_exceptions(connection):
    erpl.set_default(connection)
    listed = [
        (row["name"], row["direction"], row["optional"], row["type"])
        for row in erpl.describe_function("RFC_RAISE_ERROR")
    ]
    assert listed == [
        ("MESSAGETYPE", "import", True, "CHAR(1)"),
        ("METHOD", "import", True, "CHAR(2)"),
        ("RAISE_EXCEPTION", "exception", False, ""),
    ]
    types = {
        row["name"]: row["type"]
        for row in connection.describe_function("BAPI_SALESORDER_GETSTATUS", fields=True)
    }
    assert (types["STATUSINFO"], types["STATUSINFO.REQ_QTY"]) == ("table of BAPISDSTAT", "DEC(15,3)")


def test_no_error_shows_a_password_among_the_parameters(system, connection):
    system.add_function("Z_USER", lambda **inputs: None, imports={"PASSWORD": "CHAR(4)"})
    with pytest.raises(erpl.ConfigError) as raised:
        connection.call("Z_USER", PASSWORD="".join(["open", "sesame"]))
    shown = str(raised.getrepr(showlocals=True, funcargs=True))
    assert "a text of 10 characters" in shown
    assert "opensesame" not in shown
