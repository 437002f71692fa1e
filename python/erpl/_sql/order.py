"""The order in which a query's tables are read. It decides which keys are known in time, and never the result."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from erpl._sql import keys
from erpl._sql.expressions import Call, Column, Expression, is_known, parts
from erpl._sql.plan import Link, Need
from erpl._sql.tables import TableUse


class Step(NamedTuple):
    need: Need
    # Those from tables that have been read before.
    links: list[Link]


def steps(needs: list[Need], limited: Collection[TableUse] = ()) -> Iterator[Step]:
    """Starts at a table that is filtered or `limited`, and follows the joins from there."""
    waiting = list(needs)
    is_narrow: dict[TableUse, bool] = {}

    def rank(need: Need) -> tuple[int, ...]:
        links = [it for it in need.links if is_narrow.get(it.source)]
        conditions = sum(_is_selective(need, it) for it in need.conditions)
        return (
            any(keys.leading(need, it) for it in links),
            bool(conditions or need.limit or any(keys.comparable(need, it) for it in links)),
            need.use in limited,
            _reach(need, waiting),
            conditions,
            -len(need.use.key),
        )

    while waiting:
        need = max(waiting, key=rank)
        is_narrow[need.use] = any(rank(need)[:3])
        waiting.remove(need)
        yield Step(need, [it for it in need.links if it.source in is_narrow])


def _is_selective(need: Need, condition: Expression) -> bool:
    """Nearly every query names a client and a language, which leave much of a table."""
    match condition:
        case Call("not", (Call("is null", (Column(_, "VARCHAR"),)),)):
            return False
    columns = (it.name for it in parts(condition) if isinstance(it, Column))
    return is_known(condition) and any(need.use.sap_type(it) not in ("CLNT", "LANG") for it in columns)


def _reach(start: Need, waiting: list[Need]) -> int:
    """How many tables could get leading keys from this one, also through others."""
    reached = [start.use]
    for source in reached:
        reached += [
            need.use
            for need in waiting
            if need.use not in reached
            and any(it.source is source and keys.leading(need, it) for it in need.links)
        ]
    return len(reached)
