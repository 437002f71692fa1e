"""Logon groups and SAProuters."""

import pytest
from outside import sdk_directory

import erpl


def through(*routers):
    return "".join(f"/H/127.0.0.1/S/{router}" for router in routers)


def group_of(system, **options):
    return {"mshost": "127.0.0.1", "msserv": system._add_message_server(**options), "sysid": "SIM"}


def test_a_logon_group_spreads_logons_over_its_servers(system, connect):
    system._add_server()
    group = group_of(system, group="EXTRACT")
    for _ in range(4):
        assert connect(**group, group="EXTRACT").read_table("T000").equals(system.rows("T000"))
    assert [server["counters"]["logons"] for server in system._servers] == [2, 2]


def test_a_logon_group_leads_past_a_server_that_has_stopped(system, connect):
    system._add_server()
    sap = connect(**group_of(system), retries=0)
    sap.read_table("T000")
    system._stop_server(system._servers[0]["name"])
    assert sap.read_table("T000").equals(system.rows("T000"))


def test_an_unknown_group_is_named(system, connect):
    with pytest.raises(erpl.CommunicationError, match=r"logon group NOPE\. .*SMLG"):
        connect(**group_of(system), group="NOPE").read_table("T000")


def test_a_system_id_that_the_services_file_lacks_asks_for_the_port(system):
    with pytest.raises(erpl.ConfigError, match=r"sapmsZZ9 is not in .* msserv"):
        system.connect(mshost="127.0.0.1", sysid="ZZ9").read_table("T000")


def test_every_logon_of_a_read_passes_every_router(system, connect):
    first, second = system._add_router(password="one"), system._add_router(password="two")
    sap = connect(saprouter=through(f"{first}/W/one", f"{second}/W/two") + "/H/")
    assert sap.read_table("SFLIGHT", partitions=4, package_size=5).equals(system.rows("SFLIGHT"))
    assert system._visits(first) == system._visits(second) == system.counters["logons"]


def test_the_message_server_is_reached_through_the_router_too(system, connect):
    router = system._add_router()
    assert (
        connect(**group_of(system), saprouter=through(router)).read_table("T000").equals(system.rows("T000"))
    )
    assert system._visits(router) == 2


def test_the_servers_of_a_server_group_are_reached_through_the_router_too(system, connect):
    system._add_server()
    router = system._add_router()
    system.inject("stall", seconds=0.02)
    sap = connect(saprouter=through(router), server_group="parallel_generators")
    assert sap.read_table("SFLIGHT", partitions=4, package_size=5).equals(system.rows("SFLIGHT"))
    assert all(server["counters"]["read_calls"] for server in system._servers)
    assert system._visits(router) == system.counters["logons"]


def test_a_denied_route_is_not_tried_again(system, connect):
    router = system._add_router(password="right")
    with pytest.raises(erpl.CommunicationError, match=r"route permission denied.*saprouttab"):
        connect(saprouter=through(f"{router}/W/wrong")).read_table("T000")
    assert (system._visits(router), system.counters["logons"]) == (1, 0)


def test_the_simulator_s_router_relays_to_its_own_system_alone(system, impostor):
    with pytest.raises(erpl.CommunicationError, match="route permission denied"):
        system.connect(saprouter=through(system._add_router()), gwserv=impostor.port).read_table("T000")
    assert impostor.frames == []


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\0\0\0\x09NI_RTERR\0"])
def test_a_peer_that_is_no_router_or_message_server_is_named(system, impostor, answer):
    impostor.answer = answer
    with pytest.raises(erpl.CommunicationError, match=f"SAProuter 127.0.0.1:{impostor.port}"):
        system.connect(saprouter=through(impostor.port)).read_table("T000")
    with pytest.raises(erpl.CommunicationError, match=f"message server 127.0.0.1:{impostor.port}"):
        system.connect(mshost="127.0.0.1", msserv=impostor.port).read_table("T000")


@pytest.mark.heavy
@pytest.mark.parametrize("rest", [None, "", "/W/one", "/P/old", "/W/one/H/127.0.0.1/S/3298/W/two"])
def test_the_first_frame_equals_the_sdk_s(system, impostor, rest):
    way = (
        {"mshost": "127.0.0.1", "msserv": impostor.port}
        if rest is None
        else {"saprouter": through(impostor.port) + rest}
    )
    for transport in [{"transport": "sdk", "sdk_path": sdk_directory()}, {"transport": "native"}]:
        with pytest.raises(erpl.CommunicationError):
            system.connect(**transport, **way).read_table("T000")
    assert len(impostor.frames) >= 2
    assert impostor.frames[-1] == impostor.frames[0]
