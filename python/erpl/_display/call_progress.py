"""The progress of `call_many`, shown as that of a read is."""

from collections.abc import Mapping
from typing import Any

from erpl._display.progress import Progress, counted, duration


class CallProgress(Progress):
    subject = "function"

    def _summary(self, stats: Mapping[str, Any]) -> str:
        return (
            f"{counted(stats['calls'], 'call')} in {duration(stats['seconds'])}, {stats['failed']:,} failed"
        )

    def _running(self, stats: Mapping[str, Any]) -> str:
        calls, total = stats["calls"], stats["total_calls"]
        done = f"{calls:,} of {counted(total, 'call')}" if total else counted(calls, "call")
        if stats["waiting"] is not None:
            return f"{done}, waiting for SAP, unreachable for {duration(stats['waiting'])}"
        return f"{done}, {stats['failed']:,} failed, {stats['calls_in_flight']} in flight, {duration(stats['seconds'])}"
