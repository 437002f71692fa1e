"""The HTML that notebooks show. Every text is escaped here, since much of it comes from SAP."""

from collections.abc import Iterable, Sequence
from html import escape


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, note: str = "") -> str:
    """Numbers stand to the right, None is an empty cell, and a text keeps its blanks and line breaks."""
    rows = list(rows)
    sides = ["right" if any(map(_is_number, column)) else "left" for column in zip(*rows, strict=True)]

    def line(tag: str, values: Sequence[object]) -> str:
        cells = zip(values, sides or ["left"] * len(values), strict=True)
        return f"<tr>{''.join(_element(tag, value, side) for value, side in cells)}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    body = "".join(line("td", row) for row in rows)
    title = f"<b>{_element('div', caption)}</b>" if caption else ""
    foot = _element("div", note) if note else ""
    grid = f'<table style="margin-left:0;table-layout:auto">{head}<tbody>{body}</tbody></table>'
    # The classes keep a notebook from typesetting what stands between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{grid}{foot}</div>'


def _is_number(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _element(tag: str, value: object, side: str = "left") -> str:
    text = "" if value is None else f"{value:,}" if _is_number(value) else str(value)
    return f'<{tag} style="text-align:{side};vertical-align:top;white-space:pre-wrap">{escape(text)}</{tag}>'
