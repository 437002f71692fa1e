"""A run and a mark are recognised by the filter as the first release stored it."""

import json

import pyarrow as pa
from lake import rows_of

ROWS = {"ID": ["0001", "1", "2"], "F": [1e22, 1e22, 1.0], "DAY": ["20240110", "20240220", "20240330"]}


def test_keys_from_a_read_stay_exact_and_share_the_mark_of_the_same_values(system, connection, tmp_path):
    system.add_table("ZT", ROWS, key="ID", types={"DAY": "DATS"})
    keys = connection.read_table("ZT", columns=["ID", "F"]).slice(1, 1)
    report = connection.extract("ZT", tmp_path, run="first", filter=keys, watermark="DAY")["ZT"]
    assert rows_of(report)["ID"].to_pylist() == ["1"]

    (mark,) = json.loads(next(tmp_path.rglob("latest.json")).read_text())["state"]["marks"]
    first_release = {"columns": ["ID", "F"], "rows": [[{"text": "1"}, {"number": "1" + "0" * 22}]]}
    assert mark["scope"]["filter"] == {"keys": first_release}
    plain = pa.table(keys.to_pydict())
    assert connection.extract("ZT", tmp_path, run="first", filter=plain, watermark="DAY")["ZT"]["rows"] == 1
