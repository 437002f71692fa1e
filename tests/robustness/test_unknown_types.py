"""A dictionary type that SAP adds after this release."""

from contextlib import closing

import pytest
from forging import replaced, utf16

import erpl
from benchmarks.relay import Relay


def read_with_type(system, datatype_and_letter):
    system.add_table("ZT", {"K": [1], "V": ["new"]}, key="K")
    with closing(Relay(system.port)) as relay, system.connect(gwserv=relay.port, no_compression=1) as sap:
        relay.marker, relay.change = utf16("DFIES_TAB"), replaced("CHARC", datatype_and_letter)
        return sap.read_table("ZT")


def test_a_new_type_is_read_as_the_abap_type_that_it_has(system):
    assert read_with_type(system, "NEWTC").to_pylist() == [{"K": 1, "V": "new"}]


def test_a_new_abap_type_is_refused_by_name(system):
    with pytest.raises(erpl.DataError, match=r"Column V of ZT has the type NEWT.*view without") as caught:
        read_with_type(system, "NEWTq")
    assert (caught.value.table, caught.value.column) == ("ZT", "V")
