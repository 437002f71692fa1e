"""`read_pandas` with NumPy's types."""

from decimal import Decimal

import pandas as pd
import pytest

import erpl


def test_numpy_types_hold_sap_s_last_day_and_the_nearest_floats(system):
    amounts = [f"{cents / 100:.2f}" for cents in range(1, 400)]
    data = {"AMT": amounts, "DAY": ["99991231", "00010101", "00000000"] * 133}
    system.add_table("ZT", data, key="AMT", types={"AMT": "DEC(13,2)", "DAY": "DATS"})
    erpl.set_default(system.connect())
    frame = erpl.read_pandas("ZT", dtype_backend="numpy")
    assert (frame["AMT"].dtype, frame["AMT"].tolist()) == ("float64", [float(it) for it in amounts])
    assert (frame["DAY"].dt.year[:2].tolist(), frame["DAY"][2]) == ([9999, 1], pd.NaT)
    assert erpl.read_pandas("ZT")["AMT"][0] == Decimal("0.01")
    with pytest.raises(erpl.ConfigError, match="dtype_backend is 'pyarrow' or 'numpy'"):
        erpl.read_pandas("ZT", dtype_backend="numpy_nullable")


def test_a_frame_with_numpy_types_is_a_table_of_keys(system):
    sap = system.connect()
    flights = sap.read_pandas("SFLIGHT", columns=["CARRID", "CONNID", "FLDATE"], dtype_backend="numpy")[3:8]
    assert sap.read_table("SFLIGHT", filter=flights).to_pylist() == system.rows("SFLIGHT")[3:8].to_pylist()
