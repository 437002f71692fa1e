"""Draws throughput against partitions from a run of the suite `published`."""

import re
from collections.abc import Iterable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from benchmarks.figures import Figure
from benchmarks.published import PUBLISHED_SECONDS

_THOUSAND_ROWS = 2870


def draw(figures: Iterable[Figure], path: Path) -> None:
    seconds: dict[str, dict[int, float]] = {"erpl by keys, modelled": {}, "erpl by offsets, modelled": {}}
    for figure in figures:
        if match := re.fullmatch(r"by (\w+), (\d+) partitions: seconds", figure.name):
            seconds[f"erpl by {match[1]}, modelled"][int(match[2])] = figure.value
    canvas = Canvas(figsize=(6.4, 3.6), layout="constrained")
    axes = canvas.subplots()
    for (label, times), style in zip(
        {**seconds, "ERPL, as published": PUBLISHED_SECONDS}.items(), ("o-", "s-", "x--"), strict=True
    ):
        axes.plot(list(times), [_THOUSAND_ROWS / time for time in times.values()], style, label=label)
    axes.set(
        xlabel="partitions", ylabel="thousand rows a second", xticks=list(PUBLISHED_SECONDS), ylim=(0, None)
    )
    axes.set_title("REPOSRC, one column, on a system with 8 work processes")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "erpl"}):
        canvas.savefig(path, metadata={"Date": None})
