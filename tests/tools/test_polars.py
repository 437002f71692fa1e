"""A lazy query equals the same query on the stored rows, and SAP does as much of it as it safely can."""

import itertools
import operator
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import erpl

IS_POLARS_1 = pl.__version__.startswith("1.")
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
TEXTS = ["", "1", "0001", "a", "A", " A", "A B", "A%", "A_", "A#", "O'B", "A*", "A|B", "LEFT", "Ä", "😀"]
# The type, what is stored, and what queries compare it with.
COLUMNS = {
    "TEXT": (
        {"type": "CHAR(4)", "conversion_exit": "ALPHA"},
        [*TEXTS, None],
        [*TEXTS, "A ", "TOO LONG", "\n"],
    ),
    "YEAR": (
        "NUMC(4)",
        ["0000", "0001", "2025", "2026", None],
        ["", "1", "0000", "0001", "2026", "20260", "x"],
    ),
    "DAY": (
        "DATS",
        ["00000000", "", "00010101", "20260101", "20260102", "99991231", None],
        [date.min, date(2026, 1, 1), date(2026, 1, 2), date.max],
    ),
    "CLOCK": (
        "TIMS",
        ["", "000000", "120000", "235959", None],
        [time(), time(12), time(12, 0, 0, 1), time.max],
    ),
    "DAYN": ("DATN", ["00000000", "20260101", "20260102", None], [date.min, date(2026, 1, 1)]),
    "CLOCKN": ("TIMN", ["000000", "120000", "235959", None], [time(), time(12), time.max]),
    "STAMP": (
        "UTCLONG",
        ["", "2026-01-01 12:00:00.0000000", "2026-01-01 12:00:00.0000005", "2026-01-01 12:00:01.0000000"],
        [NOON, NOON.replace(microsecond=1), NOON.replace(second=1)],
    ),
    "NET": (
        "CURR(5,2)",
        ["-1.50", "0", "1.50", "999.99", None],
        [0, -2, 1.5, *map(Decimal, ["1.5", "1.499", "1e4"])],
    ),
    "COUNT": ("INT1", ["0", "1", "255", None], [-1, 0, 1, 255, 256, 70000, 0.5]),
}
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def add_table(system, **options):
    draw = random.Random(0)
    data = {name: [draw.choice(stored) for _ in range(80)] for name, (_, stored, _) in COLUMNS.items()}
    data |= {"MANDT": ["001"] * 80, "ID": list(range(80))}
    types = {name: kind for name, (kind, _, _) in COLUMNS.items()} | {"MANDT": "CLNT"}
    system.add_table("ZMIXED", data, key=["MANDT", "ID"], types=types, **options)
    return pl.DataFrame(system.rows("ZMIXED"))


def conditions_on(name):
    column, values = pl.col(name), COLUMNS[name][2]
    literal = st.sampled_from(values).map(pl.lit)
    alike = st.lists(
        st.sampled_from([value for value in values if type(value) is type(values[0])]), min_size=1
    )
    tests = [
        st.builds(lambda compare, value: compare(column, value), st.sampled_from(COMPARISONS), literal),
        st.builds(column.is_between, literal, literal, st.sampled_from(["both", "left", "right", "none"])),
        st.sampled_from([column.is_null(), column.is_not_null()]),
    ]
    if name != "NET":
        lists = alike | alike.map(lambda listed: [*listed, None])
        tests.append(st.builds(column.is_in, lists, nulls_equal=st.booleans()))
    if name == "TEXT":
        tests.append(literal.map(column.str.starts_with))
    return st.one_of(tests)


CONDITIONS = st.recursive(
    st.one_of(*map(conditions_on, COLUMNS), st.sampled_from(["001", "002"]).map(pl.col("MANDT").eq)),
    lambda inner: (
        inner.map(operator.invert)
        | st.builds(operator.and_, inner, inner)
        | st.builds(operator.or_, inner, inner)
    ),
    max_leaves=4,
)
FILTER = st.tuples(st.just("filter"), CONDITIONS)
STEP = FILTER | st.tuples(st.sampled_from(["head", "tail", "slice"]), st.integers(0, 90))
ENDS = st.lists(st.sampled_from(list(COLUMNS)), min_size=1, unique=True) | st.sampled_from(
    [pl.all(), pl.len()]
)


@pytest.mark.parametrize("examples", [50, pytest.param(1000, marks=pytest.mark.heavy)])
@pytest.mark.parametrize(("generation", "collation"), [("late", "binary"), ("early", "digits_last")])
def test_any_lazy_query_equals_the_eager_one(system, generation, collation, examples):
    system._configure(generation=generation)
    stored = add_table(system, _collation=collation)

    @settings(max_examples=examples, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(FILTER, min_size=1, max_size=2) | st.lists(STEP, max_size=3), ENDS)
    def check(steps, end):
        lazy, eager = source, stored
        for method, argument in steps:
            lazy, eager = getattr(lazy, method)(argument), getattr(eager, method)(argument)
        assert_frame_equal(lazy.select(end).collect(), eager.select(end))

    with system.connect() as sap:
        source = sap.scan_polars("ZMIXED")
        check()


@pytest.mark.parametrize("name", COLUMNS)
def test_every_comparison_keeps_the_eager_rows(system, name):
    stored = add_table(system, _collation="digits_last")
    with system.connect() as sap:
        lazy = sap.scan_polars("ZMIXED")
        for compare, value in itertools.product(COMPARISONS, COLUMNS[name][2]):
            condition = compare(pl.col(name), pl.lit(value))
            assert lazy.filter(condition).collect().equals(stored.filter(condition)), condition


@pytest.mark.parametrize(
    "condition",
    [
        pl.col("TEXT") != "",
        pl.col("TEXT").is_in(["1", "a", " A", "A*"]),
        pl.col("TEXT") != "1",
        pl.col("TEXT").str.starts_with("A_"),
        pl.col("TEXT").str.starts_with("a"),
        (pl.col("DAYN") > date(2026, 1, 1)) & (pl.col("CLOCKN") != time.max),
        pl.col("YEAR").is_in(["2025", "2026"]),
        pl.col("DAY").is_null() | (pl.col("NET") < 0),
        pytest.param(
            pl.col("DAY").dt.year() == 2026,
            marks=pytest.mark.skipif(
                IS_POLARS_1, reason="Polars 1 does not turn a year into a range of dates"
            ),
        ),
        pl.col("NET").is_between(-2, 0),
        ~pl.col("CLOCK").is_between(time(1), time(13)),
        (pl.col("STAMP") >= NOON) & (pl.col("COUNT") > 0),
    ],
    ids=str,
)
def test_sap_sends_only_the_wanted_rows(system, connection, condition):
    wanted = add_table(system).filter(condition)
    lazy = connection.scan_polars("ZMIXED")
    system.reset_counters()
    assert_frame_equal(lazy.filter(condition).collect(), wanted)
    assert 0 < system.counters["rows_delivered"] == wanted.height < 80


def test_columns_and_the_limit_reach_sap(system, connection):
    lazy = connection.scan_polars("ZWIDE_BSEG", partitions=4).select("SGTXT", "BELNR")
    system.reset_counters()
    assert_frame_equal(
        lazy.head(7).collect(), pl.DataFrame(system.rows("ZWIDE_BSEG", ["SGTXT", "BELNR"], max_rows=7))
    )
    assert (system.counters["read_calls"], system.counters["rows_delivered"]) == (1, 7)


@pytest.mark.parametrize(
    ("keywords", "condition"),
    [
        ({"filter": "COUNT = 1 OR COUNT = 255"}, pl.col("YEAR") == "2026"),
        ({"max_rows": 20}, pl.col("YEAR") == "2026"),
        ({"as_text": ["day"]}, pl.col("DAY") != "20260101"),
        ({"time_as": "string"}, pl.col("CLOCK") != "120000"),
        ({"time_as": "string"}, pl.col("CLOCKN") != "120000"),
        ({"on_invalid": "null"}, pl.col("DAY").is_null()),
        ({}, pl.col("ID").is_in(range(0, 9000, 3)) & pl.col("COUNT").is_in(range(1, 256))),
    ],
)
@pytest.mark.filterwarnings("ignore:ZMIXED-DAY")
def test_a_predicate_means_the_same_whatever_the_keywords(system, connection, keywords, condition):
    add_table(system)
    if "on_invalid" in keywords:
        system.upsert("ZMIXED", {"MANDT": ["001"], "ID": [99], "DAY": ["20230231"]})
    lazy = connection.scan_polars("ZMIXED", **keywords).filter(condition).collect()
    assert_frame_equal(
        lazy, connection.read_polars("ZMIXED", **keywords).filter(condition), check_row_order=False
    )
    assert lazy.height


def test_actual_amounts_are_compared_in_sap(system, connection):
    keywords = {"columns": ["WAERS", "FRATH"], "currency": "actual", "filter": {"WAERS": "JPY"}}
    large = pl.col("FRATH") > 100_000
    lazy = connection.scan_polars("BKPF", **keywords).filter(large).collect()
    assert 0 < lazy.height == system.calls[-1]["rows"]
    assert_frame_equal(lazy, connection.read_polars("BKPF", **keywords).filter(large))


@pytest.mark.parametrize("start", ["A", "A_", "A#", "A%"])
def test_a_start_is_found_in_a_pooled_table(system, generation, connection, start):
    starts = pl.col("TEXT").str.starts_with(start)
    wanted = add_table(system, kind="pool").filter(starts)
    lazy = connection.scan_polars("ZMIXED").filter(starts)
    assert_frame_equal(lazy.collect(), wanted, check_row_order=False)
    assert wanted.height


def test_a_query_that_has_enough_ends_the_read(system, connection):
    lazy = connection.scan_polars("D010TAB", package_size=1000, fetch_size="1MiB")
    # The default engine of Polars 1 takes all rows before it applies the limit.
    engine = "streaming" if IS_POLARS_1 else "auto"
    assert lazy.filter(pl.col("MASTER").str.len_chars() > 0).head(3).collect(engine=engine).height == 3
    assert system.counters["rows_delivered"] < 1_000_000


def raises(kind, words):
    """Polars 1 wraps the error of a source in one of its own."""
    if IS_POLARS_1:
        return pytest.raises(pl.exceptions.ComputeError, match=f"{kind.__name__}: .*{words}")
    return pytest.raises(kind, match=words)


def test_a_failed_read_raises_its_own_error(system, connect):
    system.add_table("ZONE", pa.table({"ID": [1]}), key="ID")
    lazy = connect(retries=0).scan_polars("ZONE")
    system.inject("drop")
    with raises(erpl.CommunicationError, "the connection to SAP broke"):
        lazy.collect()


@pytest.mark.filterwarnings("ignore:.*surrogate")
@pytest.mark.parametrize(
    "condition",
    [pl.col("T") == "a\ufffd", pl.col("T").is_in(["a\ufffd"]), pl.col("T").str.starts_with("a\ufffd")],
)
def test_half_a_surrogate_pair_is_found_as_it_is_read(system, connection, condition):
    stored = [text.encode("utf-16-le", "surrogatepass") for text in ("a\ud83d", "b")]
    system.add_table("ZT", {"ID": [1, 2], "T": stored}, key="ID", types={"T": "CHAR(4)"})
    assert connection.scan_polars("ZT").filter(condition).collect()["ID"].to_list() == [1]


def test_a_lazy_frame_refuses_a_table_whose_columns_have_changed(system, connection):
    system.add_table("ZT", {"ID": [1], "V": ["1"]}, key="ID", types={"V": "DEC(5,0)"})
    lazy = connection.scan_polars("ZT")
    system.add_table("ZT", {"ID": [1], "V": ["1.5"]}, key="ID", types={"V": "DEC(5,2)"})
    assert lazy.select("ID").collect().height == 1
    with raises(erpl.ConfigError, "have changed"):
        lazy.collect()


def test_a_cast_that_drops_decimals_is_not_compared_in_sap(system, connection):
    system.add_table("ZT", {"ID": [1, 2], "V": ["1.25", "2.00"]}, key="ID", types={"V": "DEC(5,2)"})
    lazy = connection.scan_polars("ZT").filter(pl.col("V").cast(pl.Decimal(38, 0)) == 1)
    assert lazy.collect()["ID"].to_list() == [1]
