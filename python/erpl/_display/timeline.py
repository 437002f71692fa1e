"""Draws a run's calls as SVG: a lane for each worker, and below them throughput against concurrency."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from erpl._display.progress import counted, summary

Event = Mapping[str, Any]

_WIDTH, _LEFT, _RIGHT = 880, 80, 856
_LANES_TOP, _LANES_HEIGHT, _TALLEST_LANE, _CHART_HEIGHT = 68, 320, 18, 130
_INK, _GRID = "#24292f", "#d8dee4"
# Colours that people who confuse red and green can tell apart.
_KINDS = {
    "read": ("page", "#0072b2"),
    "group": ("further columns", "#56b4e9"),
    "scout": ("looking for keys", "#009e73"),
    "failed": ("failed call", "#d55e00"),
    "wait": ("waiting", "#eaeef2"),
}
# A concurrency that lasted for less of the run says little, and is drawn pale.
_LEAST_SHARE = 0.03


class Timeline(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<erpl timeline: show it in a notebook, or write it to an .svg file>"

    def _repr_svg_(self) -> str:
        return str(self)


def draw(stats: Mapping[str, Any], events: Sequence[Event]) -> Timeline:
    workers = 1 + max((event["worker"] for event in events), default=0)
    lane = min(_TALLEST_LANE, _LANES_HEIGHT / workers)
    chart_top = _LANES_TOP + workers * lane + 76
    height = round(chart_top + _CHART_HEIGHT + 46)
    end = max((event["end"] for event in events), default=0.0) or 1.0
    title = f"{stats['table']}: {summary(stats)}"
    # The core keeps only the first calls of a very long read.
    extent = f"the first {counted(len(events), 'call')}" if stats["pages"] > len(events) else ""
    shapes = [
        f"<title>{escape(title)}</title>",
        _box(0, 0, _WIDTH, height, "#fff"),
        _text(16, 26, title, 'font-size="14" font-weight="bold"'),
        _text(_RIGHT, 53, extent, 'text-anchor="end"'),
        *_legend(events),
        *_lanes(events, workers, lane, end),
        *_chart(throughput(events), chart_top, end, stats["knee"]),
    ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" '
        f'style="max-width:100%" font-family="sans-serif" font-size="11" fill="{_INK}">'
    )
    return Timeline("\n".join([svg, *shapes, "</svg>\n"]).encode("ascii", "xmlcharrefreplace").decode())


def throughput(events: Sequence[Event]) -> dict[int, tuple[float, float]]:
    """For each number of calls in flight, the rows a second and the seconds that it lasted.

    A call's rows are spread evenly over its time, and a row counts once over all its column groups.
    """
    rows = Counter[str]()
    for event in events:
        rows[event["kind"]] += event["rows"]
    share = rows["read"] / (rows["read"] + rows["group"] or 1)
    changes = []
    for event in events:
        if event["end"] > event["start"]:
            delivered = share * event["rows"] if event["kind"] in ("read", "group") else 0
            rate = delivered / (event["end"] - event["start"])
            changes += [(event["start"], 1, rate), (event["end"], -1, -rate)]
    totals: dict[int, tuple[float, float]] = {}
    before, calls, flow = 0.0, 0, 0.0
    for now, step, rate in sorted(changes):
        if calls and now > before:
            so_far, seconds = totals.get(calls, (0.0, 0.0))
            totals[calls] = so_far + max(flow, 0) * (now - before), seconds + now - before
        before, calls, flow = now, calls + step, flow + rate
    return {calls: (total / seconds, seconds) for calls, (total, seconds) in totals.items()}


def _legend(events: Sequence[Event]) -> Iterator[str]:
    present, x = {"wait", *(event["kind"] for event in events)}, _LEFT
    for label, colour in (_KINDS[kind] for kind in _KINDS if kind in present):
        yield _box(x, 44, 10, 10, colour)
        yield _text(x + 14, 53, label)
        x += 36 + 6 * len(label)


def _lanes(events: Sequence[Event], workers: int, lane: float, end: float) -> Iterator[str]:
    scale, bottom = (_RIGHT - _LEFT) / end, _LANES_TOP + workers * lane
    for worker in range(workers):
        y = _LANES_TOP + worker * lane
        yield _box(_LEFT, y, _RIGHT - _LEFT, 0.8 * lane, _KINDS["wait"][1])
        if worker % math.ceil(12 / lane) == 0:
            yield _text(_LEFT - 8, y + 0.4 * lane + 4, f"worker {worker + 1}", 'text-anchor="end"')
    # Failures go on top, and stay visible however short they were.
    for event in sorted(events, key=lambda event: event["kind"] == "failed"):
        width = (event["end"] - event["start"]) * scale
        yield _box(
            _LEFT + event["start"] * scale,
            _LANES_TOP + event["worker"] * lane,
            max(width - min(0.7, width / 4), 3 if event["kind"] == "failed" else 0.3),
            0.8 * lane,
            _KINDS[event["kind"]][1],
        )
    for tick in _ticks(end, 8):
        yield _box(_LEFT + tick * scale, bottom, 1, 4, _INK)
        yield _text(_LEFT + tick * scale, bottom + 17, f"{tick:g} s", 'text-anchor="middle"')


def _chart(
    levels: Mapping[int, tuple[float, float]], top: float, end: float, knee: int | None
) -> Iterator[str]:
    fastest = max((rate for rate, _ in levels.values()), default=0.0) or 1.0
    most, bottom = max(levels, default=1), top + _CHART_HEIGHT
    slot, scale = (_RIGHT - _LEFT) / most, _CHART_HEIGHT / fastest
    yield _text(16, top - 22, "Rows a second, by calls in flight", 'font-size="13" font-weight="bold"')
    yield _text(_RIGHT, top - 22, "pale: too brief to tell", 'text-anchor="end"')
    for tick in _ticks(fastest, 4):
        yield _box(_LEFT, bottom - tick * scale, _RIGHT - _LEFT, 1, _GRID)
        yield _text(_LEFT - 8, bottom - tick * scale + 4, f"{tick:,.10g}", 'text-anchor="end"')
    for calls in range(1, most + 1):
        rate, seconds = levels.get(calls, (0.0, 0.0))
        middle, width = _LEFT + (calls - 0.5) * slot, min(0.7 * slot, 56)
        colour = _KINDS["read"][1] if seconds >= _LEAST_SHARE * end else "#bcd9ea"
        yield _box(middle - width / 2, bottom - rate * scale, width, rate * scale, colour)
        if calls % math.ceil(24 / slot) == 0:
            yield _text(middle, bottom + 16, str(calls), 'text-anchor="middle"')
        if calls == knee:
            yield _text(middle, bottom - rate * scale - 5, "knee", 'text-anchor="middle" font-weight="bold"')
    yield _text((_LEFT + _RIGHT) / 2, bottom + 34, "calls in flight", 'text-anchor="middle"')


def _ticks(largest: float, most: int) -> list[float]:
    power = 10.0 ** math.floor(math.log10(largest / most))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if largest / (factor * power) <= most)
    return [index * step for index in range(int(largest / step) + 1)]


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'
