"""No password or ticket shows in a repr, a log record, an error or a report."""

import logging
import traceback

import pytest

import erpl

HEAD, TAIL = "Hunt3r", "Tw0Tw0"
SECRET = HEAD + TAIL


def assert_discreet(*things):
    for thing in things:
        texts = [str(thing), repr(thing)]
        if isinstance(thing, BaseException):
            texts += [repr(vars(thing)), *traceback.format_exception(thing, limit=0)]
        assert not [text for text in texts if HEAD.lower() in text.lower() or TAIL.lower() in text.lower()]


URLS = [
    *(
        f"sap://READER:{HEAD}{odd}{TAIL}@host?sysnr=00&client=100"
        for odd in ["/", "?", "#", "@/", "?a=", "%ff", "\n"]
    ),
    *(
        f"sap://READER@host?sysnr=00&client=100&passwd={HEAD}{odd}"
        for odd in [f"&{TAIL}", f"&{TAIL}=1", f"#{TAIL}"]
    ),
    f"sap://READER:{SECRET}",
    f"sap://READER:{SECRET}?sysnr=00&client=100",
    f"sap://READER:{SECRET}@",
    f"sap://READER:{SECRET}@host:port",
    f"sap://READER:{SECRET}@[::1?sysnr=00",
    f"sap://READER:{SECRET}@ho st?sysnr=00&client=100",
    f"sap://READER:{SECRET}@host?sysnr=ABC&client=100",
    f"sap://READER:{SECRET}@host?sysnr=00&client=100&passwd={TAIL}",
    f"sap://READER@host?sysnr=00&client=100&pasword={SECRET}",
    f"sap://READER@host?sysnr=00&client=100;passwd={SECRET}",
    f"sap://READER@host?sysnr=00?passwd={SECRET}",
    f"sap://READER@host?sysnr=00&mysapsso2:{SECRET}==",
    f"sap://READER:x@host?sysnr=00&client=100&saprouter=/H/router/X/{SECRET}",
    f"sap:/READER:{SECRET}@host",
    f"READER:{SECRET}@host",
    f"{SECRET}://host",
    f"demo://READER:{HEAD}/{TAIL}@",
    f"demo://?passwd={HEAD}&{TAIL}=1",
]


@pytest.mark.parametrize("url", URLS, ids=range(len(URLS)))
def test_a_malformed_url_is_refused_without_being_quoted(url, monkeypatch):
    with pytest.raises(erpl.ConfigError) as given:
        erpl.connect(url)
    monkeypatch.setenv("ERPL_URL", url)
    with pytest.raises(erpl.ConfigError) as inherited:
        erpl.connect()
    assert_discreet(given.value, inherited.value)


@pytest.mark.parametrize("keyword", ["ashost", "dest", "client", "transport", "sdk_path", "lang", "group"])
def test_a_url_in_the_wrong_place_is_not_quoted(system, keyword):
    with pytest.raises(erpl.ConfigError) as caught:
        erpl.connect(system.url, **{keyword: f"sap://READER:{SECRET}@host"})
    assert_discreet(caught.value)


def test_a_connection_that_works_shows_no_secret(system, connect, caplog):
    caplog.set_level(logging.DEBUG)
    system.add_user("READER", SECRET)
    router = system._add_router(password=SECRET)
    sap = connect(user="READER", passwd=SECRET, saprouter=f"/H/127.0.0.1/S/{router}/W/{SECRET}")
    scan = sap.scan_table("T000")
    list(scan.batches())
    report = sap.check()
    assert report.ok
    assert "Transport" in caplog.text
    assert_discreet(
        sap, vars(sap), scan, scan.explain(), scan.stats, report, report._repr_html_(), caplog.text
    )


@pytest.mark.parametrize("trouble", ["password", "router password", "closed router", "no router"])
def test_a_connection_that_fails_shows_no_secret(system, connect, trouble, closed_port, impostor, caplog):
    caplog.set_level(logging.DEBUG)
    ports = {
        "router password": system._add_router(),
        "closed router": closed_port,
        "no router": impostor.port,
    }
    route = f"/H/127.0.0.1/S/{ports[trouble]}/W/{SECRET}" if trouble in ports else None
    sap = connect(passwd=SECRET, saprouter=route)
    with pytest.raises(erpl.CommunicationError if route else erpl.LogonError) as caught:
        sap.read_table("T000")
    assert_discreet(sap, caught.value, sap.check(), caplog.text)
