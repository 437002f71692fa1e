"""A table of orders that SAP stamps as it does VBAK: ERDAT and ERZET at creation, and AEDAT only on a change."""

from datetime import date, timedelta

import erpl
from erpl.testing import assert_same_rows

STAMPS = ["ERDAT", "ERZET", "AEDAT"]
_TYPES = {"ID": "NUMC(4)", "TEXT": "CHAR(10)", "ERDAT": "DATS", "ERZET": "TIMS", "AEDAT": "DATS"}


class Orders:
    """100 orders, one a day. Each later write comes three days after the last, and so outside any overlap."""

    def __init__(self, system, types=(), **details):
        self.system, self.details, self.types = system, details, _TYPES | dict(types)
        self.today = date(2024, 1, 1)
        self.rows = {}
        for number in range(100):
            self.rows[number] = self._new(number, ERDAT=self._later(1))
        self.store()

    def _later(self, days):
        self.today += timedelta(days)
        return self.today.strftime("%Y%m%d")

    def _new(self, number, **values):
        empty = dict.fromkeys(self.types, "") | {"ERZET": "120000", "AEDAT": "00000000", "ERDAT": "20230101"}
        return empty | {"ID": f"{number:04}", "TEXT": "old", **values}

    def store(self):
        self.system.add_table("ZORDERS", list(self.rows.values()), key="ID", types=self.types, **self.details)

    def write(self, number, **values):
        """Sets no stamp but those given."""
        self.rows[number] = self.rows.get(number, self._new(number)) | values
        self.store()

    def create(self, number, **values):
        self.write(number, ERDAT=self._later(3), **values)

    def change(self, number, TEXT="new"):
        self.write(number, AEDAT=self._later(3), TEXT=TEXT)

    def delete(self, number):
        del self.rows[number]
        self.store()

    def retype(self, column, sap_type, default=""):
        self.types[column] = sap_type
        self.rows = {number: {column: default} | row for number, row in self.rows.items()}
        self.store()

    def extract(self, path, **keywords):
        with self.system.connect(transport="native") as sap:
            return sap.extract("ZORDERS", path, **{"watermark": STAMPS, **keywords})["ZORDERS"]

    def assert_current(self, path, columns=None, storage_options=None):
        current = erpl.read_extract(path, "ZORDERS", storage_options=storage_options)
        assert_same_rows(current, self.system.rows("ZORDERS", columns), key="ID")
