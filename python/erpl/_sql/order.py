"""The order in which a query's tables are read. It decides which keys are known in time, and never the result."""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from erpl._sql import keys
from erpl._sql.conditions import column_first, listed_values
from erpl._sql.expressions import Call, Column, Constant, Expression, conjuncts, is_known, parts
from erpl._sql.plan import Link, Need
from erpl._sql.tables import TableUse

# A text up to this length is a code, such as a plant or an order type, that many rows share.
_LONGEST_CODE = 4


class Step(NamedTuple):
    need: Need
    # Those from tables that have been read before.
    links: list[Link]


class _Selectivity(IntEnum):
    """How few rows a condition is likely to leave, judged by its form."""

    NONE = 0
    OTHER = 1
    RANGE_OR_CODE = 2
    EQUALITY = 3


def steps(needs: list[Need], limited: Collection[TableUse] = ()) -> Iterator[Step]:
    """Starts at the table that is best filtered, or at one that is `limited`, and follows the joins from there."""
    waiting = list(needs)
    own = {it: _Selectivity.EQUALITY if it.limit else _selectivity(it.use, it.conditions) for it in needs}
    read: dict[TableUse, _Selectivity] = {}

    def selectivity(need: Need) -> _Selectivity:
        sources = (it.source for it in need.links if it.source in read and keys.comparable(need, it))
        return max([own[need], *(read[it] for it in sources)])

    def is_narrow(need: Need) -> bool:
        return bool(selectivity(need)) or need.use in limited

    def rank(need: Need) -> tuple[int, ...]:
        # A narrow table that has keys for this one, and can get none in return, goes first.
        waits = any(need in reach[it] and it not in reach[need] and is_narrow(it) for it in waiting)
        return (
            not waits,
            any(
                keys.leading(need, it)
                for it in need.links
                if it.source in read and (read[it.source] or it.source in limited)
            ),
            selectivity(need),
            need.use in limited,
            len(_reach(need, waiting, keys.leading)),
            -len(need.use.key),
        )

    while waiting:
        reach = {it: _reach(it, waiting, keys.comparable) for it in waiting}
        need = max(waiting, key=rank)
        is_cut = need.use in limited or any(
            it.source in read and it.source in limited and keys.comparable(need, it) for it in need.links
        )
        limited = {*limited, need.use} if is_cut else limited
        read[need.use] = selectivity(need)
        waiting.remove(need)
        yield Step(need, [it for it in need.links if it.source in read])


def _selectivity(use: TableUse, conditions: Sequence[Expression]) -> _Selectivity:
    """That of the best of these conditions, which all hold."""
    bounds = set()
    for condition in conditions:
        match column_first(condition):
            case Call("<" | "<=" | ">" | ">=" as operator, (operand, Constant())) if is_known(operand):
                bounds.add((operand, operator[0]))
    is_closed = any((operand, ">") in bounds for operand, side in bounds if side == "<")
    least = _Selectivity.RANGE_OR_CODE if is_closed else _Selectivity.NONE
    return max([least, *(_selectivity_of_one(use, it) for it in conditions)])


def _selectivity_of_one(use: TableUse, condition: Expression) -> _Selectivity:
    match condition:
        case Call("or", alternatives):
            return min(_selectivity(use, conjuncts(it)) for it in alternatives)
        case Call("not", (Call("is null", (Column(_, "VARCHAR"),)),)):
            return _Selectivity.NONE
    # Nearly every query names a client and a language, which leave much of a table.
    columns = (it.name for it in parts(condition) if isinstance(it, Column))
    if not is_known(condition) or all(use.sap_type(it) in ("CLNT", "LANG") for it in columns):
        return _Selectivity.NONE
    match listed_values(condition), column_first(condition):
        # In most columns, most rows are blank or zero.
        case (name, values), _ if all(values):
            is_code = use.length(name) <= _LONGEST_CODE and all(isinstance(it, str) for it in values)
            return _Selectivity.RANGE_OR_CODE if is_code else _Selectivity.EQUALITY
        case None, Call("=" | "in" | "prefix" | "starts_with", (_, Constant(), *_)):
            return _Selectivity.RANGE_OR_CODE
    return _Selectivity.OTHER


def _reach(start: Need, waiting: list[Need], columns: Callable[[Need, Link], list[str]]) -> list[Need]:
    """This table, and those that could get keys in such `columns` from it, also through others."""
    reached = [start]
    for source in reached:
        reached += [
            need
            for need in waiting
            if need not in reached and any(it.source is source.use and columns(need, it) for it in need.links)
        ]
    return reached
