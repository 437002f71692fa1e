"""What a query will ask of SAP, in words."""

import re
import textwrap
from collections.abc import Callable

from erpl._display.listing import printable
from erpl._display.progress import counted
from erpl._scan import Scan
from erpl._sql import keys, order
from erpl._sql.plan import Link, Need, Plan

_INDENT = 15


def explain(plan: Plan, scan_of: Callable[[Need], Scan]) -> str:
    limited = plan.limit.monotone if plan.limit else frozenset()
    paragraphs = []
    for number, (need, links) in enumerate(order.steps(plan.needs, limited), 1):
        entries = [(f"Read {number}", need.use.label), ("Columns", ", ".join(need.columns))]
        lines = [_entry(*it) for it in entries] + [_of_scan(scan_of(need), "WHERE")]
        lines += [_entry("Keys", _keys(need, link)) for link in links if keys.comparable(need, link)]
        first = plan.limit.rows + plan.limit.offset if plan.limit and need.use in limited else None
        if need.limit and not need.limit.order:
            first = need.limit.rows
        if first is not None:
            lines.append(_entry("Limit", f"{counted(first, 'row')}, and more if the query needs them"))
        paragraphs.append("\n".join([*lines, _of_scan(scan_of(need), "Load on SAP")]))
    return "\n\n".join(paragraphs) or "The query needs no rows from SAP."


def _keys(need: Need, link: Link) -> str:
    leading = keys.leading(need, link)
    columns = leading or keys.comparable(need, link)
    origin = ", ".join(link.columns[it] for it in columns)
    unless = "unless reading all rows costs less" if leading else "if there are few"
    return f"{', '.join(columns)} from {origin} of {link.source.label}, {unless}"


def _entry(name: str, text: str) -> str:
    head = f"{name}:".ljust(_INDENT)
    return textwrap.fill(printable(text), 110, initial_indent=head, subsequent_indent=" " * _INDENT)


def _of_scan(scan: Scan, name: str) -> str:
    """One entry of the scan's own explanation."""
    return str(re.findall(rf"^{name}:.*(?:\n .*)*", scan.explain(), re.MULTILINE)[0])
