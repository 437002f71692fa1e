"""SNC with Kerberos, through both transports: who logs on, by which way, and what each refusal says."""

import json
import re
import subprocess
import sys
import time

import pytest
from carriers import SNC
from recording import Recorder

import erpl
from benchmarks.kerberos import LIBRARY, SYSTEM, USER
from erpl.testing import Simulator

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("realm")]


@pytest.fixture
def secure(system, transport):
    """Opens connections by single sign-on."""
    system.add_snc(SYSTEM)
    system.add_user("DEMO", "demo", snc_name=USER)
    address = {"ashost": "127.0.0.1", "gwserv": system.port, "client": "001", "retries": 0}
    return lambda **keywords: erpl.connect(**{**transport, **address, **SNC, **keywords})


def reads(system, sap, table="SFLIGHT", **options):
    with sap:
        return erpl.compare(sap.read_table(table, **options), system.rows(table)).equal


@pytest.mark.parametrize(
    ("qop", "status"), [(None, "ok"), (1, "note"), (2, "note"), (3, "ok"), (8, "ok"), (9, "ok")]
)
def test_each_level_reads_the_stored_rows_and_says_whether_it_encrypts(system, secure, qop, status):
    with Recorder(system.port) as relay:
        sap = secure(snc_qop=qop, gwserv=relay.port, no_compression=1)
        assert re.search(f"{status} +encryption +SNC", str(sap.check()))
        assert ("does not encrypt" in sap.scan_table("T000").explain()) == (status == "note")
        assert reads(system, sap, "MAKT", partitions=2)
    assert ("MAKTX".encode("utf-16-le") in b"".join(relay.received)) == (status == "note")


@pytest.mark.parametrize("qop", [None, 8])
def test_the_sdk_s_variable_does_not_lower_the_level(system, secure, monkeypatch, qop):
    monkeypatch.setenv("SNC_QOP", "1")
    with Recorder(system.port) as relay:
        assert reads(system, secure(snc_qop=qop, gwserv=relay.port))
    assert "SFLIGHT".encode("utf-16-le") not in b"".join(relay.sent)


def test_a_server_raises_the_level(system, secure):
    system.add_snc(SYSTEM, min_qop=3)
    with Recorder(system.port) as relay:
        assert reads(system, secure(snc_qop=1, gwserv=relay.port))
    assert "SFLIGHT".encode("utf-16-le") not in b"".join(relay.sent)


def test_the_password_counts_only_without_single_sign_on(system, secure):
    assert reads(system, secure(user="DEMO", passwd="wrong", snc_myname=USER))
    assert reads(system, secure(user="DEMO", passwd="demo", snc_sso=0, snc_partnername="SAP/SIM@TEST.LOCAL"))
    with pytest.raises(erpl.LogonError, match="password is incorrect"):
        reads(system, secure(user="DEMO", passwd="wrong", snc_sso=0))
    with pytest.raises(erpl.LogonError, match=r"belongs to a user.*snc_sso=0"):
        reads(system, secure(client="002", user="DEMO", passwd="demo"))


def test_a_long_request_arrives(system, secure):
    system.add_function(
        "Z_ECHO", lambda DATA: {"BACK": DATA}, imports={"DATA": "RAWSTRING"}, exports={"BACK": "RAWSTRING"}
    )
    with secure() as sap:
        assert sap.call("Z_ECHO", DATA=bytes(range(256)) * 4000) == {"BACK": bytes(range(256)) * 4000}


def test_a_missing_or_expired_ticket_says_kinit_and_kinit_mends_it(
    system, secure, realm, tmp_path, monkeypatch
):
    monkeypatch.setenv("KRB5CCNAME", str(tmp_path / "tickets"))
    sap = secure()
    with pytest.raises(erpl.ConfigError, match="Run kinit"):
        sap.read_table("T000")
    realm.kinit("-c", tmp_path / "tickets", "-l", "1s")
    time.sleep(2.5)
    with pytest.raises(erpl.ConfigError, match=r"expired.*Run kinit"):
        sap.read_table("T000")
    assert "Run kinit" in str(sap.check())
    assert system.counters["logons"] == system.counters["failed_logons"] == 0
    realm.kinit("-c", tmp_path / "tickets")
    assert reads(system, sap)


def test_a_keytab_stands_in_for_kinit(system, secure, realm, tmp_path, monkeypatch):
    monkeypatch.setenv("KRB5CCNAME", str(tmp_path / "tickets"))
    monkeypatch.setenv("KRB5_CLIENT_KTNAME", str(realm.user_keytab))
    assert reads(system, secure())


def test_a_name_that_kerberos_does_not_know_is_named(system, secure):
    with pytest.raises(erpl.ConfigError, match=r"Check snc_partnername.*snc/identity/as"):
        reads(system, secure(snc_partnername="p:SAP/NONE@TEST.LOCAL"))


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"snc_partnername": "p:SAP/OTHER@TEST.LOCAL"}, "refuses SNC as p:SAP/OTHER"),
        ({"snc_myname": "p:nobody@TEST.LOCAL"}, "nobody.*kinit"),
        ({"snc_lib": "absent.so"}, "Cannot use snc_lib absent.so.*MIT Kerberos"),
        ({"snc_lib": "libc.so.6"}, "Cannot use snc_lib libc.so.6.*gss_"),
        ({"snc_lib": None}, "without snc_lib"),
    ],
)
def test_what_cannot_work_sends_no_logon(system, keywords, words):
    system.add_snc(SYSTEM)
    with pytest.raises(erpl.ConfigError, match=words):
        reads(system, system.connect(**SNC | keywords, snc_sso=0))
    assert system.counters["logons"] == system.counters["failed_logons"] == 0


def test_a_system_without_snc_gets_no_plain_logon(system):
    with pytest.raises(erpl.ConfigError, match=r"refuses SNC.*not enabled.*snc/enable"):
        reads(system, system.connect(**SNC, snc_sso=0))
    assert system.counters["logons"] == system.counters["failed_logons"] == 0


def test_the_library_may_come_from_the_variable_and_the_name_without_its_prefix_and_realm(
    system, monkeypatch
):
    system.add_snc(SYSTEM)
    monkeypatch.setenv("SNC_LIB", LIBRARY)
    assert reads(system, system.connect(snc_partnername="SAP/SIM", snc_sso=0))


def test_through_a_router(system, secure):
    router = system._add_router()
    assert reads(system, secure(saprouter=f"/H/127.0.0.1/S/{router}"))
    assert system._visits(router) == system.counters["logons"]


@pytest.fixture
def group():
    """Two servers with their ports for SNC. Those are 1,500 above free ones, and so may be taken."""
    for last in [False] * 9 + [True]:
        with Simulator() as system:
            system._add_server()
            try:
                system._add_snc_ports()
            except ValueError:
                if last:
                    raise
                continue
            yield system
            return


@pytest.mark.parametrize("partner", [SYSTEM, None])
def test_through_a_logon_group_whose_message_server_can_name_the_partner(group, transport, partner):
    group.add_snc(SYSTEM)
    group.add_user("DEMO", "demo", snc_name=USER)
    keywords = {
        "mshost": "127.0.0.1",
        "msserv": group._add_message_server(),
        "client": "001",
        "snc_lib": LIBRARY,
    }
    assert reads(group, erpl.connect(**keywords, **transport, snc_partnername=partner))


def test_a_message_server_does_not_overrule_the_partner_s_name(group, transport):
    group.add_snc(SYSTEM)
    keywords = {"mshost": "127.0.0.1", "msserv": group._add_message_server(), "snc_sso": 0, "retries": 0}
    with pytest.raises(erpl.Error):
        reads(
            group,
            group.connect(**keywords, **transport, snc_lib=LIBRARY, snc_partnername="p:SAP/OTHER@TEST.LOCAL"),
        )
    assert group.counters["logons"] == 0
    assert reads(group, group.connect(**keywords, **transport, **SNC))


def test_a_message_server_that_knows_no_name_is_an_error(group):
    with pytest.raises(erpl.ConfigError, match=r"gives no SNC name.*snc_partnername"):
        reads(group, group.connect(mshost="127.0.0.1", msserv=group._add_message_server(), snc_lib=LIBRARY))


@pytest.mark.parametrize("is_named", [True, False])
def test_every_server_of_a_server_group_is_reached_with_snc(group, transport, is_named):
    group.add_snc(SYSTEM)
    group.add_user("DEMO", "unknown", snc_name=USER)
    group._configure(profile="wan")
    keywords = (
        SNC
        if is_named
        else {"mshost": "127.0.0.1", "msserv": group._add_message_server(), "snc_lib": LIBRARY}
    )
    sap = group.connect(**transport, **keywords, server_group="parallel_generators")
    assert reads(group, sap, "BKPF", partitions=4, package_size=2000)
    assert all(server["counters"]["read_calls"] for server in group._servers)


def test_the_command_serves_it(system):
    command = [sys.executable, "-m", "erpl", "simulate", "--snc", SYSTEM, "--json", "--control"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert reads(system, erpl.connect(json.loads(process.stdout.readline())["snc"]))
        process.communicate()


def test_the_simulator_says_if_it_lacks_the_key(system):
    with pytest.raises(ValueError, match=r"no key for p:SAP/OTHER.*KRB5_KTNAME"):
        system.add_snc("p:SAP/OTHER@TEST.LOCAL", library=LIBRARY)
