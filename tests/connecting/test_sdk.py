"""SAP's SDK as a transport: finding it, what it returns, and how it behaves in a process."""

import logging
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from outside import program, sdk_directory

import erpl

DEMO_TABLES = ["REPOSRC", "D010TAB", "BKPF", "ZWIDE_BSEG", "ACDOCA", "SFLIGHT", "MARA", "T000", "TCURX"]
TRY_TO_CONNECT = """
    import erpl
    try:
        print(erpl.connect().check().findings[0].text)
    except erpl.ConfigError as error:
        print(error)
"""
COUNT_ROWS = "import erpl; print(erpl.read_table('SFLIGHT').num_rows)"
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses the SDK's file names on Linux")


@pytest.fixture
def both(system):
    with system.connect() as native, system.connect(transport="sdk", sdk_path=sdk_directory()) as sdk:
        yield native, sdk


def test_a_missing_sdk_that_was_asked_for_is_an_error_that_lists_the_places(system, tmp_path, monkeypatch):
    with pytest.raises(erpl.ConfigError, match="from sdk_path") as by_keyword:
        system.connect(transport="auto", sdk_path=tmp_path)
    monkeypatch.setenv("SAPNWRFC_HOME", str(tmp_path))
    with pytest.raises(erpl.ConfigError, match="from SAPNWRFC_HOME") as by_variable:
        system.connect(transport="auto")
    assert all(str(tmp_path / "lib") in str(caught.value) for caught in (by_keyword, by_variable))
    assert system.connect(transport="native").read_table("T000").num_rows > 0


@linux
def test_auto_goes_native_past_a_broken_sdk_that_nobody_asked_for(system, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "erpl")
    (tmp_path / "libsapnwrfc.so").touch()
    monkeypatch.delenv("SAPNWRFC_HOME", raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert system.connect(transport="auto").read_table("T000").equals(system.rows("T000"))
    assert "libicudata is missing" in caplog.text
    assert "Transport: native" in caplog.text
    with pytest.raises(erpl.ConfigError, match="libicudata is missing"):
        system.connect(transport="sdk")


@linux
def test_files_that_are_no_libraries_are_an_error(python, tmp_path):
    for name in ["libsapnwrfc.so", "libicudata.so.50", "libicuuc.so.50", "libicui18n.so.50"]:
        (tmp_path / name).write_text("Not found")
    assert f"Cannot load {tmp_path}/libicudata.so.50" in python(TRY_TO_CONNECT, SAPNWRFC_HOME=tmp_path)


@linux
@pytest.mark.heavy
def test_the_sdk_is_never_given_the_chance_to_exit_for_want_of_its_icu(python, tmp_path):
    (tmp_path / "libsapnwrfc.so").symlink_to(sdk_directory() / "libsapnwrfc.so")
    assert "libicudata is missing" in python(TRY_TO_CONNECT, SAPNWRFC_HOME=tmp_path)
    # Libraries that load, under the names of another version.
    for stem in ["libicudata", "libicuuc", "libicui18n"]:
        (tmp_path / f"{stem}.so.72").symlink_to(next(sdk_directory().glob("libicudata*")))
    assert "needs ICU 50" in python(TRY_TO_CONNECT, SAPNWRFC_HOME=tmp_path)


@pytest.mark.heavy
def test_auto_prefers_the_sdk_and_the_demo_does_not(python):
    home = {"SAPNWRFC_HOME": sdk_directory()}
    assert python(TRY_TO_CONNECT, **home).startswith("sdk (SAP NW RFC SDK 7.")
    assert python(TRY_TO_CONNECT, **home, ERPL_URL="demo://").startswith("native")


@pytest.mark.heavy
@pytest.mark.parametrize("table", DEMO_TABLES)
def test_both_transports_give_equal_tables(system, both, table):
    native, sdk = (sap.read_table(table, max_rows=3000, package_size=1000) for sap in both)
    assert sdk.equals(native, check_metadata=True)
    assert sdk.equals(system.rows(table, max_rows=3000))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["CHAR(20)", "STRING"])
def test_both_transports_keep_odd_text(system, both, kind):
    texts = ["a😀b", " <&>\"' x", "tab\tline\n\r.", "nul\0nul", "", "\ufffe\uffff", "abc\ud83d", "\ude00z"]
    stored = [text.encode("utf-16-le", "surrogatepass") for text in texts]
    system.add_table("ZT", {"ID": range(len(texts)), "TEXT": stored}, key="ID", types={"TEXT": kind})
    for sap in both:
        with warnings.catch_warnings(record=True, action="always") as warned:
            assert sap.read_table("ZT")["TEXT"].to_pylist() == [*texts[:-2], "abc\ufffd", "\ufffdz"]
        assert len(warned) == 1


@pytest.mark.heavy
def test_the_sdk_makes_the_calls_that_the_native_client_makes_and_no_more(system, both):
    calls = []
    for sap in both:
        system.reset_counters()
        sap.read_table("SFLIGHT", filter={"CARRID": "LH"})
        calls.append(system.calls)
    assert calls[0] == calls[1]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("snc_partnername=p:CN=SIM&snc_lib=absent.so", "absent.so"),
        ("wshost=127.0.0.1&wsport={}&transport=sdk", "TLS"),
    ],
)
def test_a_secure_logon_without_its_library_fails_and_sends_no_password(system, python, options, words):
    program = """
        import sys, erpl, urllib.parse
        try:
            erpl.connect(sys.argv[1], **dict(urllib.parse.parse_qsl(sys.argv[2]))).read_table("T000")
        except erpl.ConfigError as error:
            print(error)
    """
    assert words in python(program, system.url, options.format(system.port), SAPNWRFC_HOME=sdk_directory())
    assert system.counters["logons"] == system.counters["failed_logons"] == 0


@pytest.mark.heavy
def test_the_sdk_s_log_is_kept_only_where_the_user_asks(python, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    python(TRY_TO_CONNECT, SAPNWRFC_HOME=sdk_directory(), RFC_TRACE_DIR=folder)
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.log")] == ["logs/dev_rfc.log"]


@pytest.mark.heavy
@pytest.mark.parametrize("level", ["1", "3"])
def test_a_trace_that_is_asked_for_goes_to_the_working_directory(system, python, tmp_path, level):
    rows = python(COUNT_ROWS, SAPNWRFC_HOME=sdk_directory(), ERPL_TRACE=level)
    assert int(rows) == system.rows("SFLIGHT").num_rows
    assert list(tmp_path.glob("*.trc"))


@pytest.mark.heavy
@pytest.mark.parametrize("ini", ["", "DEFAULT\nRFC_TRACE=3"], ids=["no ini", "another program's ini"])
def test_no_file_holds_a_password_unless_a_log_was_asked_for(system, python, tmp_path, ini):
    def files_with_it(**variables):
        route = f"/H/127.0.0.1/S/{system._add_router(password='Hunt3r')}/W/Hunt3r"
        python(
            TRY_TO_CONNECT,
            SAPNWRFC_HOME=sdk_directory(),
            ERPL_SAPROUTER=route,
            ERPL_PASSWD="Hunt3r",
            **variables,
        )
        return [file for file in tmp_path.rglob("*") if file.is_file() and b"Hunt3r" in file.read_bytes()]

    (tmp_path / "sapnwrfc.ini").write_text(ini)
    assert not files_with_it()
    assert system.counters["failed_logons"] == 1
    assert files_with_it(RFC_TRACE_DIR=tmp_path)


@linux
@pytest.mark.heavy
def test_an_sdk_that_lacks_the_newer_functions_reads_all_the_same(system, python, tmp_path):
    """The stand-in passes all other functions on to SAP's library. None has more than six arguments."""
    newer = {"RfcSetGlobalLogonTimeout", "RfcSetMaximumCpicConversations", "RfcGetLocalAddress"}
    bound = set(
        re.findall(r"= (Rfc\w+)\(", (Path(__file__).parents[2] / "src/transport/sdk/api.rs").read_text())
    )
    assert newer < bound
    source = f"""
        #include <dlfcn.h>
        typedef void *P;
        #define PASS(name) P name(P a, P b, P c, P d, P e, P f) {{ \\
            P sdk = dlopen("{sdk_directory() / "libsapnwrfc.so"}", RTLD_NOW); \\
            return ((P (*)(P, P, P, P, P, P)) dlsym(sdk, #name))(a, b, c, d, e, f); }}
        {" ".join(f"PASS({name})" for name in bound - newer)}
    """
    command = [program("cc"), "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libsapnwrfc.so", "-ldl"]
    subprocess.run(command, input=source, text=True, check=True)
    for part in sdk_directory().glob("libicu*"):
        (tmp_path / part.name).symlink_to(part)
    system.inject("drop", table="SFLIGHT", times=1)
    rows = python(COUNT_ROWS, SAPNWRFC_HOME=tmp_path, ERPL_CONNECT_TIMEOUT="90")
    assert int(rows) == system.rows("SFLIGHT").num_rows


@pytest.mark.heavy
def test_a_child_that_is_forked_during_a_call_is_warned_and_can_read(system, python):
    system.inject("stall", table="MARA")
    program = """
        import logging, os, sys, threading, time, erpl
        logging.basicConfig(stream=sys.stdout)
        sap = erpl.connect()
        stream = sap.scan_table("MARA").batches()
        threading.Thread(target=next, args=(stream,), daemon=True).start()
        time.sleep(1)
        if os.fork() == 0:
            print(sap.read_table("T000").num_rows)
            sys.exit()
        assert os.wait()[1] == 0
    """
    *log, rows = python(program, SAPNWRFC_HOME=sdk_directory()).splitlines()
    assert "spawn" in log[0]
    assert int(rows) == system.rows("T000").num_rows


ENDINGS = {
    "after a read": "sap.read_table('T000')",
    "after an error": "sap.close(); erpl.connect(passwd='x', user='NOBODY').check()",
    "with a stream open": "stream = sap.scan_table('REPOSRC', **many).batches(); next(stream)",
    "during a read": "threading.Thread(target=read, daemon=True).start(); time.sleep(moment)",
    "by Ctrl-C": "threading.Timer(moment, os.kill, (os.getpid(), signal.SIGINT)).start(); read()",
}
EXITING = """
    import contextlib, os, signal, sys, threading, time, erpl
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sap, moment = erpl.connect(), float(sys.argv[1])
    many = dict(columns=["PROGNAME"], partitions=8, package_size=2000, fetch_size="8MiB")
    def read():
        with contextlib.suppress(erpl.ConfigError):
            while True:
                sap.read_table("REPOSRC", **many)
    with contextlib.suppress(KeyboardInterrupt):
        {ending}
"""


@pytest.mark.heavy
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("ending", ENDINGS)
def test_forty_processes_in_a_row_exit_cleanly_and_leave_no_file(system, python, tmp_path, ending):
    for number in range(40):
        # The first moments fall into the logon, and the later ones into the read.
        python(
            EXITING.format(ending=ENDINGS[ending]), str(0.005 * (number + 1)), SAPNWRFC_HOME=sdk_directory()
        )
    assert system.counters["logons"] + system.counters["failed_logons"] > 0
    assert list(tmp_path.iterdir()) == []
