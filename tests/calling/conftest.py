import pytest


class Ledger:
    """Z_POST, a function that writes. `ran` gets a number when its call runs, and `saved` when that is committed."""

    def __init__(self, system):
        self.ran, self.saved, self.during = [], [], lambda number: None
        self._system = system
        system.add_function(
            "Z_POST", self._post, imports={"N": "INT4"}, exports={"DONE": "INT4", "RETURN": "BAPIRET2"}
        )

    def _post(self, N):
        self.ran.append(N)
        self._system.on_commit(lambda: self.saved.append(N))
        self.during(N)
        return {"DONE": N, "RETURN": {"TYPE": "E", "MESSAGE": "Negative"} if N < 0 else {}}


@pytest.fixture
def ledger(system):
    return Ledger(system)


@pytest.fixture
def echo(system, connection):
    """Calls a function whose one parameter has this type, and returns what came back."""
    names = {}

    def call(type_, value, **keywords):
        name = names.setdefault(str(type_), f"Z_ECHO_{len(names)}")
        system.add_function(name, lambda P: None, changing={"P": type_})
        return connection.call(name, P=value, **keywords)["P"]

    return call
