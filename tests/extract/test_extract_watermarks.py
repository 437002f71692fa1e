"""Incremental runs miss no row that was inserted or changed."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from lake import half_finished, latest_of_each, rows_of

import erpl
from erpl.testing import assert_same_rows

# Each kind's columns, with their types and the way in which they hold a moment.
KINDS = {
    "date": {"DAY": ("DATS", "%Y%m%d")},
    "pair": {"DAY": ("DATS", "%Y%m%d"), "AT": ("TIMS", "%H%M%S")},
    "timestamp": {"STAMP": ("DEC(15,0)", "%Y%m%d%H%M%S")},
    "timestampl": {"STAMP": ("DEC(21,7)", "%Y%m%d%H%M%S.%f7")},
    "utclong": {"STAMP": ("UTCLONG", None)},
}
EIGHT_HOURS_BEHIND = "Etc/GMT+8"


class Documents:
    """A table of 1,000 rows, last changed one a day until ten days ago."""

    def __init__(self, system, kind, zone="UTC"):
        self.system, self.kind, self.zone = system, KINDS[kind], ZoneInfo(zone)
        self.now = datetime.now(UTC)
        self.watermark = list(self.kind)
        rows = [self.row(number, timedelta(days=number - 1009)) for number in range(1000)]
        types = {"ID": "NUMC(4)", "TEXT": "CHAR(10)", **{name: form[0] for name, form in self.kind.items()}}
        system.add_table("ZDOCS", rows, key="ID", types=types)

    def row(self, number, from_now, text="old"):
        moment = (self.now + from_now).astimezone(self.zone)
        stamps = {name: moment.strftime(form) if form else moment for name, (_, form) in self.kind.items()}
        return {"ID": f"{number:04}", "TEXT": text, **stamps}

    def change(self, number, **from_now):
        self.system.upsert("ZDOCS", [self.row(number, timedelta(**from_now), "new")])

    def extract(self, path, **keywords):
        with self.system.connect() as sap:
            return sap.extract("ZDOCS", path, watermark=self.watermark, **keywords)["ZDOCS"]

    def assert_all_in(self, *reports):
        merged = latest_of_each([rows_of(report).select(["ID", "TEXT"]) for report in reports], "ID")
        assert_same_rows(merged, self.system.rows("ZDOCS", ["ID", "TEXT"]))


def ids(report):
    return sorted(map(int, rows_of(report)["ID"].to_pylist()))


@pytest.mark.parametrize(
    "form", [{}, {"as_text": True}, {"time_as": "time"}, {"columns": ["ID", "TEXT"]}], ids=str
)
@pytest.mark.parametrize("kind", KINDS)
def test_the_next_run_reads_what_changed_and_the_overlap(system, tmp_path, kind, form):
    documents = Documents(system, kind)
    first = documents.extract(tmp_path, **form)
    assert first["watermark"].startswith((documents.now - timedelta(days=10)).date().isoformat())
    assert rows_of(first).num_columns == (2 if "columns" in form else 2 + len(documents.watermark))
    documents.change(5, days=-3)
    documents.change(2000, days=-2)
    second = documents.extract(tmp_path, **form)
    assert ids(second) == ([5, 998, 999, 2000] if kind == "date" else [5, 999, 2000])
    documents.assert_all_in(first, second)


@pytest.mark.parametrize(
    ("kind", "zone", "given"),
    [
        ("timestampl", "UTC", None),
        ("utclong", "UTC", None),
        ("pair", EIGHT_HOURS_BEHIND, EIGHT_HOURS_BEHIND),
        ("pair", EIGHT_HOURS_BEHIND, None),
    ],
)
def test_a_row_changed_behind_the_cursor_of_a_long_run_is_not_lost(system, tmp_path, kind, zone, given):
    documents, calls = Documents(system, kind, zone), []

    def write(call):
        calls.append(call)
        if len(calls) == 5:
            documents.change(3, minutes=10)
            documents.change(990, hours=3)

    system._before_read(write)
    first = documents.extract(tmp_path, timezone=given, package_size=100)
    assert rows_of(first).sort_by("ID")["TEXT"].take([3, 990]).to_pylist() == ["old", "new"]
    second = documents.extract(tmp_path, timezone=given)
    assert ids(second) == [3, 990]
    documents.assert_all_in(first, second)


@pytest.mark.parametrize(("overlap", "found"), [({}, [1, 2]), ({"overlap": timedelta(0)}, [1])])
@pytest.mark.parametrize("kind", ["pair", "timestamp"])
def test_the_overlap_finds_a_row_committed_minutes_after_its_stamp(system, tmp_path, kind, overlap, found):
    documents = Documents(system, kind)
    documents.change(1, minutes=-1)
    documents.extract(tmp_path, timezone="UTC")
    documents.change(2, minutes=-9)
    assert ids(documents.extract(tmp_path, timezone="UTC", **overlap)) == found


def test_the_mark_waits_for_the_end_and_keeps_the_first_start(system, tmp_path):
    documents = Documents(system, "timestampl")
    documents.change(0, hours=1)
    half = half_finished(system, tmp_path, "ZDOCS", watermark="stamp", run="a")
    between = datetime.now(UTC)
    assert half["watermark"] is None
    with pytest.warns(UserWarning, match="unfinished"):
        assert documents.extract(tmp_path, run="b")["rows"] == 1000
    resumed = documents.extract(tmp_path, run="a")
    assert documents.now <= datetime.fromisoformat(resumed["watermark"]) <= between


def test_since_takes_every_spelling_of_a_moment(system, tmp_path):
    documents = Documents(system, "timestamp")
    start = documents.now - timedelta(days=12)
    spellings = [
        start,
        start.astimezone(ZoneInfo("Asia/Tokyo")),
        start.date(),
        start.strftime("%Y%m%d%H%M%S"),
    ]
    for number, since in enumerate(spellings):
        assert ids(documents.extract(tmp_path / str(number), since=since)) == [997, 998, 999]


def test_a_run_without_rows_keeps_the_mark(system, tmp_path):
    documents = Documents(system, "utclong")
    first = documents.extract(tmp_path)
    system.delete("ZDOCS", "ID = '0999'")
    second = documents.extract(tmp_path)
    assert (second["rows"], second["watermark"]) == (0, first["watermark"])


def test_a_mark_does_not_hold_for_another_filter(system, tmp_path):
    documents = Documents(system, "timestamp")
    documents.extract(tmp_path, filter="ID >= '0900'")
    with pytest.warns(UserWarning, match="belongs to another filter"):
        assert documents.extract(tmp_path, filter="ID >= '0800'")["rows"] == 200
    assert ids(documents.extract(tmp_path, filter="ID >= '0900'")) == [999]


def test_a_column_that_tells_no_time_is_refused(system, connection, tmp_path):
    Documents(system, "pair")
    with pytest.raises(erpl.ExtractError, match=r"AT \(TIMS\) of ZDOCS cannot be a watermark"):
        connection.extract("ZDOCS", tmp_path, watermark=("AT", "DAY"))


def test_a_run_is_not_resumed_when_earlier_rows_are_asked_for(system, tmp_path):
    documents = Documents(system, "timestamp")
    start = documents.now - timedelta(days=909)
    assert half_finished(system, tmp_path, "ZDOCS", watermark="STAMP", since=start)["rows"]
    for earlier in (start - timedelta(days=1), None):
        with pytest.raises(erpl.ExtractError, match=f"STAMP from {start.date()}.* asks for earlier ones"):
            documents.extract(tmp_path, since=earlier)
    assert ids(documents.extract(tmp_path, since=start + timedelta(days=1))) == list(range(100, 1000))


def test_an_attempt_that_stored_nothing_does_not_keep_its_start(system, tmp_path):
    documents = Documents(system, "timestamp")
    system.inject("message", table="ZDOCS", times=1)
    with pytest.raises(erpl.ExtractError):
        documents.extract(tmp_path, since=documents.now)
    assert ids(documents.extract(tmp_path, since=documents.now - timedelta(days=12))) == [997, 998, 999]
