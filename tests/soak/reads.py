"""Random reads, each with the stored rows that it must return. Nothing here uses erpl."""

import pyarrow as pa
import pyarrow.compute as pc


class Read:
    """`with_key` makes the key a part of the result, so that any part of that can be judged."""

    def __init__(self, chance, generation, stored, *, with_key):
        is_classic = generation == "classic"
        self.table = chance.choice([name for name in stored if not (is_classic and name == "REPOSRC")])
        rows = stored[self.table]
        key = [f.name for f in rows.schema if f.metadata[b"sap.key"] == b"true"]
        self._key = [name for name in key if rows.field(name).metadata[b"sap.type"] != b"CLNT"]
        columns = chance.sample(rows.column_names, min(chance.choice([1, 3, 10, 60, 600]), rows.num_columns))
        if with_key:
            columns += [name for name in self._key if name not in columns]
        filter, wanted = self._filter(chance, rows)
        self._wanted = wanted.select(columns)
        self.keywords = {
            "columns": columns,
            "filter": filter,
            "max_rows": chance.choice([None, None, None, 1, 700]) if with_key else None,
            "partitions": chance.choice([1, 1, 2, 3, 8, "auto"]),
            "package_size": chance.choice([None, 1 + len(rows) // chance.randint(2, 12)]),
            "fetch_size": chance.choice([None, None, "2MiB"]),
            "paging": "auto" if is_classic else chance.choice(["auto", "keys", "offsets"]),
            "progress": False,
        }
        self._is_sorted = not is_classic and not isinstance(filter, pa.Table | dict)
        self._name = f"{self.table} on {generation}"

    def __str__(self):
        return f"{self._name} with { ({name: str(value)[:150] for name, value in self.keywords.items()}) }"

    def _filter(self, chance, rows):
        dates = [field.name for field in rows.schema if field.type == pa.date32()]
        name = chance.choice(self._key + dates[:2])
        present = rows[name].drop_null()
        values = [present[chance.randrange(len(present))].as_py() for _ in range(chance.choice([1, 5, 40]))]
        low, high = min(values), max(values)
        between = rows.filter((pc.field(name) >= low) & (pc.field(name) <= high))
        match chance.choice([None, None, "dict", "tuples", "abap", "keys"]):
            case "dict":
                return {name: values}, rows.filter(pc.field(name).isin(values))
            case "tuples":
                return [(name, ">=", low), (name, "<=", high)], between
            case "abap":
                return f"{name} BETWEEN '{low}' AND '{high}'", between
            case "keys":
                some = rows.take(sorted(chance.sample(range(len(rows)), min(len(rows) // 2, 150))))
                return some.select(self._key), some
        return None, rows

    def judge(self, rows, *, in_order=False):
        """Fails unless these are all the rows. `in_order` if the caller was promised the key's order."""
        wanted, most = self._wanted, self.keywords["max_rows"]
        expected = len(wanted) if most is None else min(most, len(wanted))
        assert len(rows) == expected, f"{len(rows)} rows in place of {expected}"
        if in_order and self._is_sorted and (most is None or self.keywords["partitions"] == 1):
            assert rows.equals(wanted[:most]), "not the stored rows in key order"
        elif set(self._key) <= set(rows.column_names):
            self.judge_part(rows)
        else:
            order = [(name, "ascending") for name in wanted.column_names]
            assert rows.sort_by(order).equals(wanted.sort_by(order)), "not the stored rows"

    def judge_part(self, rows):
        """Fails unless each is a wanted row, and comes once."""
        places = pc.index_in(self._keys(rows), self._keys(self._wanted))
        assert pc.count_distinct(places).as_py() == len(rows), "a row comes twice, or is not wanted"
        assert rows.equals(self._wanted.take(places)), "not the stored values"

    def _keys(self, rows):
        return pc.binary_join_element_wise(*(rows[name].cast(pa.string()) for name in self._key), "\n")
