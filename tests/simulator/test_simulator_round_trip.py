"""The simulator and erpl's own client together."""

import pytest

from erpl.testing import Simulator


@pytest.mark.parametrize("table", ["SFLIGHT", "BKPF", "REPOSRC"])
def test_a_table_that_erpl_has_read_can_be_added_as_it_is(table):
    with Simulator() as system, system.connect() as sap:
        original = sap.read_table(table, max_rows=200)
        system.add_table(table, original)
        assert sap.read_table(table).equals(original, check_metadata=True)


def test_an_error_in_the_hook_is_raised_at_the_end():
    system = Simulator()
    system._before_read(lambda call: 1 / 0)
    with system.connect() as sap:
        sap.read_table("TCURX")
    with pytest.raises(ZeroDivisionError):
        system.close()
