import pyarrow as pa
import pytest


@pytest.fixture
def read_column(system, connection):
    """Stores values in the column V of a table ZT, under the keys 01, 02 and so on, and reads them back."""

    def read(sap_type, values, **keywords):
        data = {"ID": [str(number + 1) for number in range(len(values))], "V": pa.array(values)}
        system.add_table("ZT", data, key="ID", types={"ID": "NUMC(2)", "V": sap_type})
        return connection.read_table("ZT", **keywords).sort_by("ID")["V"]

    return read


@pytest.fixture
def found(system, connection):
    """The positions of the stored values that a filter on the column V selects."""

    def found(sap_type, values, filter):
        system.add_table("ZT", {"ID": range(len(values)), "V": values}, key="ID", types={"V": sap_type})
        return sorted(connection.read_table("ZT", columns=["ID"], filter=filter)["ID"].to_pylist())

    return found


@pytest.fixture(params=["early", "late"])
def modern(request, system):
    system._configure(generation=request.param)


@pytest.fixture
def classic(system):
    system._configure(generation="classic")
