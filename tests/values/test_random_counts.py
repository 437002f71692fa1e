"""A count of any table, with any filter, is the number of stored rows that the filter selects."""

import random

from test_random_reads import SEEDS, Read

import erpl


def test_a_count_is_that_of_the_stored_rows(system, generation):
    counted = 0
    for seed in SEEDS[::2]:
        chance = random.Random(f"count {generation} {seed}")
        read = Read(chance, generation)
        read.table.add_to(system, "ZT")
        # Many partitions make the pages small.
        options = {"read_function": read.function, "fetch_size": "64KiB"}
        with system.connect(**options) as sap:
            try:
                rows = sap.count("ZT", filter=read.filter.argument, partitions=chance.choice([1, 16, 64]))
            except (erpl.ServerError, erpl.FilterError) as error:
                if not read.allows(error):
                    raise
                continue
        assert rows == len(read.rows), seed
        counted += rows > 0
    assert counted > 0.15 * len(SEEDS)
