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


@pytest.fixture(params=["early", "late"])
def modern(request, system):
    system._configure(generation=request.param)


@pytest.fixture
def classic(system):
    system._configure(generation="classic")
