"""Cuts a long text into the lines in which SAP stores it."""

import re

# A line ends in no blank, which SAP would take for padding. Even in surrogate pairs, it fits SAP's 132 characters.
_LINE = re.compile(r".{0,65}[^ ]")


def text_lines(text: str) -> list[tuple[str, str]]:
    """`*` starts a paragraph, and `=` continues a line."""
    if re.search(r" {66}| $", text, re.MULTILINE):
        raise ValueError("A long text cannot hold blanks at the end of a line, or more than 65 in a row.")
    paragraphs = (_LINE.findall(paragraph) or [""] for paragraph in text.split("\n"))
    return [("=" if index else "*", line) for lines in paragraphs for index, line in enumerate(lines)]
