"""What the tests of sync share: orders with items and a change log, and a reader for their copies."""

from datetime import UTC, datetime

import deltalake

from erpl.testing import assert_same_rows

STAMPS = {"watermark": ["CREATED", "CHANGED"]}
FOLLOWS = {"follows": "ZHEAD"}
LOGGED = {"change_documents": "ZORDER"}
_HEAD = {
    "ID": "CHAR(8)",
    "TEXT": "CHAR(12)",
    "AMOUNT": "DEC(13,2)",
    "CREATED": "DEC(21,7)",
    "CHANGED": "DEC(21,7)",
}
_ITEM = {"ID": "CHAR(8)", "POS": "NUMC(3)", "TEXT": "CHAR(12)"}
_CDHDR = {
    "OBJECTCLAS": "CHAR(15)",
    "OBJECTID": "CHAR(90)",
    "CHANGENR": "NUMC(10)",
    "UDATE": "DATS",
    "UTIME": "TIMS",
}


def read_copy(path, table, storage_options=None, version=None):
    copy = deltalake.DeltaTable(f"{path}/{table}", version, storage_options)
    return copy.to_pyarrow_dataset().to_table()


def data_files(path, table):
    return {file.name for file in (path / table).glob("*.parquet")}


def changes(report):
    return report["inserted"], report["updated"], report["deleted"]


def order_id(number):
    return f"{number:08}"


class Sales:
    """ZHEAD has orders with the even numbers, and ZITEM two items for each. Stamps come from the real clock.

    A write that is `seen` stamps the order and logs it in CDHDR, as SAP's transactions do. Any other leaves no trace.
    """

    def __init__(self, system, path, orders=2000, name=order_id, **details):
        self.system, self.path, self.name, self.details = system, path, name, details
        self.types, self.logged = dict(_HEAD), 0
        first = {"TEXT": "old", "AMOUNT": "1.50", "CHANGED": "0"}
        self.heads = {
            name(2 * row): {"ID": name(2 * row), "CREATED": f"20200101000000.{row:07}"[:-1] + "0", **first}
            for row in range(orders)
        }
        self.items = {
            (id, pos): {"ID": id, "POS": pos, "TEXT": "old"} for id in self.heads for pos in ("010", "020")
        }
        old = dict(zip(_CDHDR, ["ZORDER", name(0), "0" * 10, "20200101", "120000"], strict=True))
        system.add_table("CDHDR", [old], key=list(_CDHDR)[:3], types=_CDHDR)
        classes = {"OBJECT": ["ZORDER", "ZORDER", "DEBI"], "TABNAME": ["ZHEAD", "ZITEM", "KNA1"]}
        system.add_table("TCDOB", classes, key=list(classes), types=dict.fromkeys(classes, "CHAR(30)"))
        self.store()

    def store(self):
        self.system.add_table("ZHEAD", list(self.heads.values()), key="ID", types=self.types, **self.details)
        self.system.add_table(
            "ZITEM", list(self.items.values()), key=["ID", "POS"], types=_ITEM, **self.details
        )

    def _log(self, id):
        self.logged += 1
        values = ["ZORDER", id, f"{self.logged:010}", *datetime.now(UTC).strftime("%Y%m%d %H%M%S").split()]
        self.system.upsert("CDHDR", [dict(zip(_CDHDR, values, strict=True))])

    def write(self, number, seen=True, **values):
        """Inserts or updates an order."""
        id, now = self.name(number), datetime.now(UTC).strftime("%Y%m%d%H%M%S.%f")
        new = dict.fromkeys(self.types, "") | {
            "ID": id,
            "AMOUNT": "0",
            "CREATED": "20190101000000",
            "CHANGED": "0",
        }
        stamp = {"CHANGED" if id in self.heads else "CREATED": now} if seen else {}
        self.heads[id] = self.heads.get(id, new) | stamp | values
        self.system.upsert("ZHEAD", [self.heads[id]])
        if seen:
            self._log(id)

    def write_item(self, number, pos, text, seen=True):
        """With None for `text`, the item is deleted."""
        id = self.name(number)
        if text is None:
            self.items.pop((id, pos), None)
            self.system.delete("ZITEM", f"ID = '{id}' AND POS = '{pos}'")
        else:
            self.items[id, pos] = {"ID": id, "POS": pos, "TEXT": text}
            self.system.upsert("ZITEM", [self.items[id, pos]])
        if seen:
            self.write(number)

    def delete(self, *numbers):
        """As archiving does, without a trace."""
        ids = set(map(self.name, numbers))
        self.heads = {id: row for id, row in self.heads.items() if id not in ids}
        self.items = {key: row for key, row in self.items.items() if key[0] not in ids}
        self.store()

    def retype(self, column, sap_type, default=""):
        """With None for `sap_type`, the column is dropped."""
        self.types = {name: it for name, it in (self.types | {column: sap_type}).items() if it}
        self.heads = {
            id: {name: row.get(name, default) for name in self.types} for id, row in self.heads.items()
        }
        self.store()

    def sync(self, tables, connection=None, **keywords):
        self.system.reset_counters()
        with self.system.connect(**connection or {}) as sap:
            return sap.sync(tables, self.path, **{"overlap": "0", "timezone": "UTC", **keywords})

    def sync_heads(self, **keywords):
        return self.sync("ZHEAD", **keywords)["ZHEAD"]

    def delivered(self, table):
        return sum(call["rows"] for call in self.system.calls if call["table"] == table)

    def assert_equal(self, *tables, columns=None):
        for table in tables:
            assert_same_rows(read_copy(self.path, table), self.system.rows(table, columns))
