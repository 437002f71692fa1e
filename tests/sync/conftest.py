import pytest
from copies import Sales


@pytest.fixture
def sales(system, tmp_path):
    return Sales(system, tmp_path)
