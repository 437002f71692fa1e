"""What a notebook shows of a scan."""

from xml.etree import ElementTree

import pyarrow as pa
from calls import calls_on


def test_a_scan_shows_its_columns_as_text_without_reading_or_the_password(system):
    system.add_user("READER", "s3cret")
    system.add_table("ZT", {"ID": [1]}, key="ID", types={"ID": {"description": "<script>&"}})
    scan = system.connect(user="READER", passwd="s3cret").scan_table("ZT")
    page = ElementTree.fromstring(scan._repr_html_())
    assert [cell.text for cell in page.iter("td")] == ["ID", "int64", "<script>&"]
    assert calls_on(system, "ZT") == 0
    pa.table(scan)
    assert "Last run: 1 row in" in scan._repr_html_()
    assert "s3cret" not in scan._repr_html_()
