"""SAP's own SDK logs on to the simulator, and gets what is stored there."""

import datetime
import random
from decimal import Decimal

import pytest

from erpl.testing._simulator import Simulator

pytestmark = pytest.mark.heavy

COMMUNICATION_FAILURE, LOGON_FAILURE, DUMP, MESSAGE, EXCEPTION, CANCELED = 1, 2, 3, 4, 5, 7


def call(function, outputs=None, **inputs):
    return {"function": function, "inputs": inputs, "outputs": outputs or {}}


def read(table, fields=(), *, function="RFC_READ_TABLE", rows=("DATA", "WA"), **inputs):
    outputs = {rows[0]: [rows[1]], "FIELDS": ["FIELDNAME", "OFFSET", "LENGTH", "TYPE"]}
    return call(function, outputs, QUERY_TABLE=table, FIELDS=[{"FIELDNAME": f} for f in fields], **inputs)


def parse(text, letter):
    text = text.rstrip()
    if letter in "PI":
        return Decimal(text.rstrip("-")) * (-1 if text.endswith("-") else 1)
    if letter == "D":
        return datetime.date.fromisoformat(text) if text.strip("0") else None
    return datetime.time.fromisoformat(text) if letter == "T" else text


def rows_of(result, table="DATA"):
    return [
        {
            field["FIELDNAME"]: parse(
                row["WA"][int(field["OFFSET"]) :][: int(field["LENGTH"])], field["TYPE"]
            )
            for field in result["FIELDS"]
        }
        for row in result[table]
    ]


@pytest.mark.parametrize(
    ("compression", "options"),
    [
        ("fast", {"NO_COMPRESSION": 1}),
        ("fast", {}),
        ("sap", {}),
        ("fast", {"DELTA": 0, "CODEPAGE": 4103}),
        ("fast", {"TRACE": 1}),
    ],
)
def test_the_sdk_reads_the_stored_rows(sdk, compression, options):
    with Simulator(compression=compression) as system:
        reads = [read(table, GET_SORTED="X", ROWCOUNT=2000) for table in ("BKPF", "SFLIGHT", "T000")]
        results = sdk(system, *reads, **options)
        for table, result in zip(("BKPF", "SFLIGHT", "T000"), results, strict=True):
            assert rows_of(result) == system.rows(table, max_rows=2000).to_pylist()
        assert (system.counters["bytes_sent"] > 2000 * 1024) == ("NO_COMPRESSION" in options)


def test_the_sdk_reads_blobs_and_awkward_text_through_et_data(sdk):
    texts = ["<a b='c'> & \"d\"", "tab\tand\nbreak", " 東京 😀 ", "x" * 3000]
    lines = {"rows": ("ET_DATA", "LINE"), "USE_ET_DATA_4_RETURN": "X", "DELIMITER": "|", "GET_SORTED": "X"}
    with Simulator() as system:
        system.add_table("ZTEXT", {"ID": [1, 2, 3, 4], "S": texts}, key="ID", types={"S": "STRING"})
        sources = read("REPOSRC", ["PROGNAME", "DATA"], ROWSKIPS=123_000, ROWCOUNT=500, **lines)
        blobs, strings = sdk(system, sources, read("ZTEXT", ["S"], **lines))
        stored = system.rows("REPOSRC", ["PROGNAME", "DATA"], max_rows=123_500)[123_000:].to_pylist()
    assert max(len(row["DATA"]) for row in stored) >= 1_000_000
    expected = [f"{row['PROGNAME']}|{row['DATA'].hex().upper()}" for row in stored]
    assert [row["LINE"] for row in blobs["ET_DATA"]] == expected
    assert [row["LINE"] for row in strings["ET_DATA"]] == texts


@pytest.mark.parametrize(
    ("function", "count", "table"),
    [
        ("/SAPDS/RFC_READ_TABLE", 150, "DATA"),
        ("/BODS/RFC_READ_TABLE2", 5, "TBLOUT128"),
        ("/SAPDS/RFC_READ_TABLE2", 400, "TBLOUT8192"),
    ],
)
def test_the_sdk_reads_the_wider_rows_of_other_functions(sdk, function, count, table):
    with Simulator() as system:
        system._configure(shuffle=False)
        stored = system.rows("ZWIDE_BSEG", max_rows=100).select(range(count))
        wanted = read("ZWIDE_BSEG", stored.column_names, function=function, rows=(table, "WA"), ROWCOUNT=100)
        assert rows_of(sdk(system, wanted)[0], table) == stored.to_pylist()


def test_tables_that_the_sdk_compressed_decode_to_what_it_was_sent(sdk):
    chance = random.Random(7)
    alphabets = ["AB", "ABC =' 0123456789", "äöü東京€", [chr(code) for code in range(0x21, 0xD000)]]
    tables = [
        ["".join(chance.choices(alphabet, k=chance.randint(shortest, 72))).rstrip() for _ in range(count)]
        for alphabet in alphabets
        for shortest in (0, 72)
        for count in (57, 58, 300, 6000)
    ]
    with Simulator(generation="classic") as system:
        reads = [read("T000", NO_DATA="X", OPTIONS=[{"TEXT": line} for line in lines]) for lines in tables]
        sdk(system, *reads)
        assert [call["where"] for call in system.calls if call["table"]] == tables
        assert system.counters["bytes_received"] < 144 * sum(map(len, tables)) / 2


def test_each_read_sees_what_the_hook_wrote_before_it(sdk):
    with Simulator() as system:
        system.add_table("ZP", {"ID": [50]}, key="ID", types={"ID": "NUMC(2)"})
        system._before_read(lambda call: system.upsert("ZP", {"ID": [call["count"]]}))
        results = sdk(system, *(read("ZP", ROWCOUNT=count, GET_SORTED="X") for count in (70, 9)))
    assert [[row["WA"] for row in result["DATA"]] for result in results] == [["50", "70"], ["09", "50", "70"]]


def test_the_sdk_tells_the_failures_apart(sdk):
    with Simulator() as system:
        for fault, table in [("message", "MARA"), ("time_limit", "BKPF"), ("drop_mid_reply", "SFLIGHT")]:
            system.inject(fault, table=table)
        waits = {**call("RFC_PING_AND_WAIT", SECONDS=100), "cancel_after": 0.1}
        results = sdk(system, read("NOPE"), read("MARA"), read("BKPF"), read("SFLIGHT"), waits)
        results += sdk(system, call("RFC_PING"), PASSWD="wrong")
        system._configure(max_connections=0)
        results += sdk(system, call("RFC_PING"))
    errors = [result["error"] for result in results]
    codes = [EXCEPTION, MESSAGE, DUMP, COMMUNICATION_FAILURE, CANCELED, LOGON_FAILURE, COMMUNICATION_FAILURE]
    assert [error["code"] for error in errors] == codes
    assert (errors[0]["key"], errors[2]["key"]) == ("TABLE_NOT_AVAILABLE", "TIME_OUT")


def test_the_sdk_reads_servers_counts_and_authorizations(sdk):
    with Simulator() as system:
        second = system._add_server(work_processes=3)
        system.deny(functions="BBP_*")
        servers, processes, counts, denied = sdk(
            system,
            call("TH_SERVER_LIST", {"LIST": ["NAME", "SERV"]}),
            call("TH_WPINFO", {"WPLIST": ["WP_TYP", "WP_ISTATUS"]}, SRVNAME=second),
            call("EM_GET_NUMBER_OF_ENTRIES", {"IT_TABLES": ["TABROWS"]}, IT_TABLES=[{"TABNAME": "SFLIGHT"}]),
            call("RFC_SIMULATE_AUTH_CHECK", {"EV_AUTHORIZED": None}, IV_FM="BBP_RFC_READ_TABLE"),
        )
        assert servers["LIST"] == [{"NAME": s["name"], "SERV": str(s["port"] - 100)} for s in system._servers]
    assert processes["WPLIST"].count({"WP_TYP": "DIA", "WP_ISTATUS": "2"}) == 3
    assert (counts, denied) == ({"IT_TABLES": [{"TABROWS": "94"}]}, {"EV_AUTHORIZED": ""})
