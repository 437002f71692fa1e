"""The calls that read one table, apart from the look-ups that a read makes beside them."""

import itertools


def calls_on(system, table):
    return sum(call["table"] == table and not call["no_data"] for call in system.calls)


def before_each_call(system, table, act):
    """Runs `act` with 0, 1, 2 and so on."""
    numbers = itertools.count()
    system._before_read(lambda call: call["table"] == table and act(next(numbers)))
