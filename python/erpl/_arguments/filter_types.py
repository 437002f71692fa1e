"""A filter as the core takes it. The binding tells the classes apart by their names."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias


class Typed(NamedTuple):
    """A value other than a text, in the notation of the core's `Value`."""

    kind: Literal["number", "rounded", "date", "time", "instant", "bytes"]
    text: str


Value: TypeAlias = str | Typed | None


@dataclass(frozen=True)
class Predicate:
    column: str
    operator: str
    values: list[Value]


@dataclass(frozen=True)
class Abap:
    text: str


@dataclass(frozen=True)
class AnyOf:
    """The rows that meet all predicates of at least one alternative."""

    alternatives: list[list[Predicate]]


@dataclass(frozen=True)
class Keys:
    """The rows that equal one of `rows` in `columns`. `exact` has the indexes of the columns that come from a read."""

    columns: list[str]
    rows: list[tuple[Value, ...]]
    exact: list[int]
    # Those of them to which that read has applied a conversion exit, each with the exit and its length.
    converted: tuple[tuple[int, str, int], ...] = ()
    # The names of those that hold amounts, each with whether they are actual ones.
    amounts: tuple[tuple[str, bool], ...] = ()


@dataclass(frozen=True)
class AllOf:
    filters: list["Filter"]


@dataclass(frozen=True)
class Exact:
    """A filter that a program has written. The core does not pad its values or change their case."""

    filter: "Filter"


Filter: TypeAlias = Abap | AnyOf | Keys | AllOf | Exact
