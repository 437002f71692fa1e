"""Pairs the rows that two sides do not share by their key, to show the columns in which they differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from erpl._display.progress import counted

_SHOWN_CHARACTERS = 60


@dataclass
class KeyDifference:
    """The rows of one key that only the left side has, and those that only the right has."""

    key: dict[str, Any]
    left: list[dict[str, Any]] = field(default_factory=list)
    right: list[dict[str, Any]] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, tuple[Any, Any]]:
        """The left and the right value where they differ, if each side has one row."""
        if (len(self.left), len(self.right)) != (1, 1):
            return {}
        pairs = {name: (value, self.right[0][name]) for name, value in self.left[0].items()}
        # NaN is not equal to itself.
        return {name: pair for name, pair in pairs.items() if repr(pair[0]) != repr(pair[1])}

    def text(self, on_the_left: str, on_the_right: str) -> str:
        key = ", ".join(f"{name} = {shown(value)}" for name, value in self.key.items())
        columns = [
            f"{name} is {shown(left)} {on_the_left} and {shown(right)} {on_the_right}"
            for name, (left, right) in self.columns.items()
        ]
        sides = ((self.left, on_the_left), (self.right, on_the_right))
        rows = [f"{counted(len(rows), 'row')} only {place}" for rows, place in sides if rows]
        return f"{key}: {'; '.join(columns or rows)}"


def by_key(left: pa.Table, right: pa.Table, key: Sequence[str]) -> list[KeyDifference]:
    """In key order. Given the first n rows of each side in that order, the first n keys have both their sides."""
    differences: dict[str, KeyDifference] = {}
    for place, row in enumerate(left.to_pylist() + right.to_pylist()):
        values = {name: row[name] for name in key}
        difference = differences.setdefault(repr(values), KeyDifference(values))
        (difference.left if place < left.num_rows else difference.right).append(row)
    # The comparison puts nulls first.
    return sorted(differences.values(), key=lambda it: [(cell is not None, cell) for cell in it.key.values()])


def shown(value: object) -> str:
    text = repr(value) if isinstance(value, str | bytes) else str(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 3]}..."
