"""Works out from DuckDB's logical plan which columns and rows of each table a query needs.

The plan is read from its scans upwards. Each column of an operator's output knows its *origins*, the table columns in
which all its values occur, and its *targets*, the table columns that a condition on it may narrow. An operator that is
unknown here has neither, so that nothing passes through it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from erpl._sql import expressions
from erpl._sql.expressions import UNKNOWN, Call, Column, Constant, Expression, Node, type_name
from erpl._sql.tables import BARRIER, TableUse


class Link(NamedTuple):
    """Only those rows matter that equal a row of `source`. `columns` gives its column for each of theirs."""

    source: TableUse
    columns: Mapping[str, str]


class Limit(NamedTuple):
    """Only the first `rows` matter of those that meet the conditions. `order` has the terms of an ORDER BY."""

    rows: int
    order: tuple[str, ...]


@dataclass(eq=False)
class Need:
    """What a query needs of one use of a table. Leaving out any other row or column cannot change its result."""

    use: TableUse
    columns: list[str]
    conditions: list[Expression] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    limit: Limit | None = None
    is_scanned_once: bool = True


class ResultLimit(NamedTuple):
    """The query wants any `rows` rows after `offset`, and fewer rows of the `monotone` tables only make it yield
    fewer. So a result that is long enough is right, however little of those tables has been read.
    """

    rows: int
    offset: int
    monotone: frozenset[TableUse]


@dataclass(frozen=True)
class Plan:
    # A table that cannot change the result is missing.
    needs: list[Need]
    limit: ResultLimit | None


def analyze(root: Node | None, uses: list[TableUse], max_rows: int | None) -> Plan:
    """`max_rows` says that only so many rows of the result will be looked at."""
    if root is None:
        return Plan([Need(use, use.schema.names, is_scanned_once=False) for use in uses], None)
    analysis = _Analysis(uses)
    result = analysis.relation(root)
    limit = result.limit or (None if max_rows is None else _limited(result, max_rows, 0).limit)
    scans = {use: [it for it in analysis.scans if it.use is use] for use in uses}
    if limit:
        limit = limit._replace(monotone=frozenset(it for it in limit.monotone if len(scans[it]) == 1))
    return Plan([_merged(it) for it in scans.values() if it], limit if limit and limit.monotone else None)


def _merged(scans: list[Need]) -> Need:
    """What all scans of one use need together. A read takes at least one column."""
    first, *others = scans
    names = first.use.schema.names
    read = {name for scan in scans for name in scan.columns} or names[:1]
    columns = [name for name in names if name in read]
    shared = [it for it in dict.fromkeys(first.conditions) if all(it in scan.conditions for scan in others)]
    if others:
        return Need(first.use, columns, shared, is_scanned_once=False)
    links = [link for link in first.links if link.source is not first.use]
    return replace(first, columns=columns, conditions=shared, links=links)


class _Target(NamedTuple):
    column: str
    # An outer join puts NULL in the place of a row that is left out. Only a join's `=` is sure to drop that again.
    is_outer: bool = False


@dataclass(frozen=True)
class _Output:
    """One column of an operator's output. Columns with the same origin come from one row of it."""

    type: str | None = None
    origins: Mapping[Need, str] = field(default_factory=dict)
    targets: Mapping[Need, _Target] = field(default_factory=dict)
    # All its values, if the query lists them.
    constants: tuple[Expression, ...] | None = None
    is_nullable: bool = True


@dataclass(frozen=True)
class _Relation:
    # None if it is not known how many there are.
    outputs: list[_Output] | None = None
    # The tables of which fewer rows only make this relation lose rows.
    monotone: frozenset[TableUse] = frozenset()
    # The scan whose rows these are, one for one, after its conditions. `order` is how they have been sorted since.
    scan: Need | None = None
    order: tuple[str, ...] = ()
    limit: ResultLimit | None = None
    # The outputs that say whether a subquery has a matching row, and what matches.
    marks: tuple[tuple[_Output, list["_Equality"]], ...] = ()

    def output(self, expression: Node) -> _Output:
        """What is known of an expression's values, which is nothing unless it is a plain column."""
        outputs = self.outputs or []
        if expression["type"] == "BOUND_REF" and expression["index"] < len(outputs):
            found = outputs[expression["index"]]
            if found.type == type_name(expression["return_type"]):
                return found
        return _Output()

    def on_scan(self, expression: Node, scan: Need) -> Expression:
        """The expression in the columns of one scan."""

        def resolve(reference: Node) -> Expression:
            output = self.output(reference)
            target = output.targets.get(scan)
            return (
                Column(target.column, output.type)
                if output.type and target and not target.is_outer
                else UNKNOWN
            )

        return expressions.parse(expression, resolve)

    def changed(self, change: Callable[[_Output], _Output]) -> list[_Output] | None:
        return None if self.outputs is None else [change(it) for it in self.outputs]


class _Equality(NamedTuple):
    left: _Output
    right: _Output
    matches_null: bool

    def flipped(self) -> "_Equality":
        return _Equality(self.right, self.left, self.matches_null)


_MATCHES_NULL = {"COMPARE_EQUAL": False, "COMPARE_NOT_DISTINCT_FROM": True}
_RANGES = ("<", "<=", ">", ">=")
_MIRRORED = {"RIGHT": "LEFT", "RIGHT_SEMI": "SEMI", "RIGHT_ANTI": "ANTI"}


class _Analysis:
    def __init__(self, uses: list[TableUse]) -> None:
        self.scans: list[Need] = []
        self._uses = {use.placeholder: use for use in uses}
        self._ctes: dict[int, list[_Output] | None] = {}
        # For each correlated subquery that is being read, the columns that it takes from the outer query.
        self._correlated: list[list[_Output]] = []

    def relation(self, node: Node) -> _Relation:
        kind, children = node["type"].removeprefix("LOGICAL_"), node["children"]
        match kind, children:
            case "GET", []:
                return self._scan(node)
            case "DELIM_JOIN", [_, _]:
                return self._correlated_join(node)
            case "MATERIALIZED_CTE", [definition, query]:
                self._ctes[node["table_index"]] = self._maybe_repeated(definition).outputs
                return self.relation(query)
            case "CTE_REF", []:
                return _Relation(_copied(self._ctes.get(node["cte_index"]), len(node["chunk_types"])))
            case "DELIM_GET", []:
                # Where subqueries nest, the plan does not say which of them this belongs to.
                outer = self._correlated[0] if len(self._correlated) == 1 else None
                return _Relation(_copied(outer, len(node["chunk_types"])))
            case "UNNEST", [{"type": "LOGICAL_DUMMY_SCAN"}]:
                lists = (it.get("child") or it["children"][0] for it in node["expressions"])
                return _Relation([_Output(), *(_listed(expressions.members(it)) for it in lists)])
            case _ if kind in _OPERATORS:
                return _OPERATORS[kind](node, *map(self.relation, children))
        for child in children:
            self._maybe_repeated(child)
        return _Relation()

    def _maybe_repeated(self, node: Node) -> _Relation:
        before = len(self.scans)
        relation = self.relation(node)
        for scan in self.scans[before:]:
            scan.is_scanned_once = False
        return relation

    def _scan(self, node: Node) -> _Relation:
        use = self._uses.get((node.get("function_data") or {}).get("table", ""))
        if use is None:
            return _Relation()
        scan, outputs = Need(use, []), []
        self.scans.append(scan)
        for index in (it["index"] for it in node["column_indexes"]):
            if index >= len(use.schema):
                outputs.append(_Output())
                continue
            column = use.schema.field(index)
            scan.columns.append(column.name)
            kind = type_name(node["returned_types"][index])
            targets = {scan: _Target(column.name)}
            outputs.append(_Output(kind, {scan: column.name}, targets, None, use.is_nullable(column.name)))
        if any(node["table_filters"].values()):
            return _Relation()
        return _Relation(_picked(outputs, node.get("projection_ids")), frozenset([use]), scan)

    def _correlated_join(self, node: Node) -> _Relation:
        step = -1 if node["delim_flipped"] else 1
        outer_node, inner_node = node["children"][::step]
        outer = self.relation(outer_node)
        self._correlated.append([outer.output(it) for it in node["duplicate_eliminated_columns"]])
        inner = self.relation(inner_node)
        self._correlated.pop()
        return _join(node, *[outer, inner][::step])


def _picked(outputs: list[_Output] | None, indexes: list[int] | None) -> list[_Output] | None:
    return [outputs[index] for index in indexes] if outputs and indexes else outputs


def _copied(outputs: list[_Output] | None, count: int) -> list[_Output]:
    """The outputs for one of several readers. None of those may narrow them, and each is at a row of its own."""
    if outputs is None or len(outputs) != count:
        return [_Output() for _ in range(count)]
    copies = {scan: Need(scan.use, []) for output in outputs for scan in output.origins}
    return [
        replace(it, origins={copies[scan]: name for scan, name in it.origins.items()}, targets={})
        for it in outputs
    ]


def _untargeted(output: _Output) -> _Output:
    return replace(output, targets={})


def _outer(output: _Output) -> _Output:
    targets = {scan: it._replace(is_outer=True) for scan, it in output.targets.items()}
    return replace(output, targets=targets, is_nullable=True)


def _references(node: Any) -> Iterator[Node]:
    if isinstance(node, dict) and node.get("type") == "BOUND_REF":
        yield node
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _references(part)


def _projection(node: Node, child: _Relation) -> _Relation:
    outputs = [
        _listed([expressions.parse(it, lambda _: UNKNOWN)])
        if it["type"] == "VALUE_CONSTANT"
        else child.output(it)
        for it in node["expressions"]
    ]
    return replace(child, outputs=outputs)


def _listed(values: Sequence[Expression]) -> _Output:
    """An output that has no other values than these, and NULL."""
    if values and all(isinstance(it, Constant) and it.type == values[0].type for it in values):
        return _Output(values[0].type, constants=tuple(values))
    return _Output()


def _filter(node: Node, child: _Relation) -> _Relation:
    scan = None if child.order else child.scan
    for condition in node["expressions"]:
        for mark, equalities in child.marks:
            if child.output(condition) is mark:
                _link([it.flipped() for it in equalities])
        for target in {
            it: None for reference in _references(condition) for it in child.output(reference).targets
        }:
            target.conditions += expressions.conjuncts(child.on_scan(condition, target))
        if scan and not (
            any(_references(condition)) and expressions.is_known(child.on_scan(condition, scan))
        ):
            scan = None
    return _Relation(_picked(child.outputs, node.get("projection_map")), child.monotone, scan)


def _order_by(node: Node, child: _Relation) -> _Relation:
    outputs = _picked(child.outputs, node.get("projection_map") or node.get("projections"))
    if child.scan is None or child.order:
        return _Relation(outputs)
    order = []
    for term in node["orders"]:
        value = child.on_scan(term["expression"], child.scan)
        direction = {"ASCENDING": "ASC", "DESCENDING": "DESC"}.get(term["type"])
        nulls = term["null_order"].replace("_", " ")
        if not isinstance(value, Column) or not direction or nulls not in ("NULLS FIRST", "NULLS LAST"):
            return _Relation(outputs)
        order.append(f"{expressions.as_sql(value)} {direction} {nulls}")
    return _Relation(outputs, scan=child.scan, order=tuple(order))


def _limit(node: Node, child: _Relation) -> _Relation:
    match node["limit_val"], node["offset_val"]:
        case {"type": "CONSTANT_VALUE", "constant_integer": rows}, {"type": "UNSET"}:
            return child if rows == BARRIER else _limited(child, rows, 0)
        case {"type": "CONSTANT_VALUE", "constant_integer": rows}, {"type": "CONSTANT_VALUE"} as offset:
            return _limited(child, rows, offset["constant_integer"])
    return _Relation(child.changed(_untargeted))


def _limited(child: _Relation, rows: int, offset: int) -> _Relation:
    if rows + offset >= BARRIER:
        return _Relation(child.changed(_untargeted))
    if child.scan:
        child.scan.limit = Limit(rows + offset, child.order)
        return _Relation(child.changed(_untargeted))
    return _Relation(child.changed(_untargeted), limit=ResultLimit(rows, offset, child.monotone))


def _aggregate(node: Node, child: _Relation) -> _Relation:
    groups = [child.output(it) for it in node["groups"]]
    if any(len(members) != len(groups) for members in node["grouping_sets"]):
        groups = [replace(it, targets={}, is_nullable=True) for it in groups]
    return _Relation(groups + [_Output() for _ in [*node["expressions"], *node["grouping_functions"]]])


def _within(child: _Relation, partitions: Iterable[list[Node]]) -> list[_Output] | None:
    """The outputs of an operator that works on each partition alone, so that only whole ones may be left out."""
    each = [[child.output(it) for it in partition] for partition in partitions]
    return child.changed(
        lambda output: (
            output if all(any(it is output for it in some) for some in each) else _untargeted(output)
        )
    )


def _window(node: Node, child: _Relation) -> _Relation:
    outputs = _within(child, (it["partitions"] for it in node["expressions"]))
    return _Relation(None if outputs is None else outputs + [_Output() for _ in node["expressions"]])


def _distinct(node: Node, child: _Relation) -> _Relation:
    return _Relation(_within(child, [node["distinct_targets"]]))


def _union(node: Node, *children: _Relation) -> _Relation:
    outputs = [_Output() for _ in range(node["column_count"])]
    # Without ALL, a collation of the result could make rows equal that a condition tells apart.
    if not node["setop_all"] or any(len(it.outputs or ()) != len(outputs) for it in children):
        return _Relation(outputs)
    for index, branches in enumerate(zip(*(it.outputs or () for it in children), strict=True)):
        if len(types := {it.type for it in branches if it.targets}) == 1:
            targets = {scan: target for it in branches for scan, target in it.targets.items()}
            outputs[index] = _Output(types.pop(), targets=targets)
    return _Relation(outputs, frozenset().union(*(it.monotone for it in children)))


def _set_difference(node: Node, *children: _Relation) -> _Relation:
    return _Relation([_Output() for _ in range(node["column_count"])])


def _values(node: Node, *children: _Relation) -> _Relation:
    columns = zip(*node["expressions"], strict=True)
    return _Relation(
        [_listed([expressions.parse(it, lambda _: UNKNOWN) for it in cells]) for cells in columns]
    )


def _join(node: Node, left: _Relation, right: _Relation) -> _Relation:
    kind = node.get("join_type", "INNER")
    equalities = _equalities(node, left, right)
    sides = [
        replace(left, outputs=_picked(left.outputs, node.get("left_projection_map"))),
        replace(right, outputs=_picked(right.outputs, node.get("right_projection_map"))),
    ]
    step = -1 if kind in _MIRRORED else 1
    if kind in _MIRRORED:
        kind, equalities = _MIRRORED[kind], [it.flipped() for it in equalities]
    kept, other = sides[::step]
    if kind == "MARK" and not _is_two_valued(node, equalities):
        equalities = []
    if kind in ("INNER", "SEMI", "LEFT", "SINGLE", "ANTI", "MARK"):
        _link(equalities)
    if kind in ("INNER", "SEMI"):
        _link([it.flipped() for it in equalities])
        _bound(node, left, right)
    match kind:
        case "INNER":
            outputs = _beside(*(it.changed(lambda output: _equated(output, equalities)) for it in sides))
            if "condition" in node:
                _filter({"expressions": [node["condition"]]}, _Relation(_beside(left.outputs, right.outputs)))
            return _Relation(outputs, left.monotone | right.monotone)
        case "SEMI":
            outputs = kept.changed(lambda it: replace(it, origins=_equated(it, equalities).origins))
            return _Relation(outputs, left.monotone | right.monotone)
        case "LEFT" | "SINGLE":
            return _Relation(_beside(*[kept.outputs, other.changed(_outer)][::step]), kept.monotone)
        case "ANTI":
            return _Relation(kept.outputs, kept.monotone)
        case "MARK":
            mark = _Output("BOOLEAN")
            return _Relation(
                _beside(kept.outputs, [mark]), kept.monotone, marks=(*kept.marks, (mark, equalities))
            )
        case "FULL" | "OUTER":
            return _Relation(_beside(kept.changed(_outer), other.changed(_outer)))
    return _Relation()


def _beside(left: list[_Output] | None, right: list[_Output] | None) -> list[_Output] | None:
    return None if left is None or right is None else left + right


def _equalities(node: Node, left: _Relation, right: _Relation) -> list[_Equality]:
    found = [
        _Equality(left.output(it["left"]), right.output(it["right"]), _MATCHES_NULL[it["comparison"]])
        for it in node.get("conditions", ())
        if it["comparison"] in _MATCHES_NULL
    ]
    # Any other join has one condition, on the columns of both sides.
    both = _Relation(_beside(left.outputs, right.outputs))
    pending = [node["condition"]] if "condition" in node else []
    for condition in pending:
        operands = condition.get("children") or [condition.get("left"), condition.get("right")]
        if condition["type"] == "CONJUNCTION_AND":
            pending += operands
        elif condition["type"] in _MATCHES_NULL and all(it["type"] == "BOUND_REF" for it in operands):
            first, second = sorted(operands, key=lambda it: it["index"])
            if first["index"] < len(left.outputs or ()) <= second["index"]:
                found.append(
                    _Equality(both.output(first), both.output(second), _MATCHES_NULL[condition["type"]])
                )
    # Two floats can be equal and yet differ, as 0 and -0 do.
    return [it for it in found if it.left.type == it.right.type and it.left.type not in (None, "DOUBLE")]


def _is_two_valued(node: Node, equalities: list[_Equality]) -> bool:
    """If a NULL is on either side of IN, even a row that does not match can turn false into NULL."""
    return len(equalities) == len(node.get("conditions", [None])) and all(
        it.matches_null or not (it.left.is_nullable or it.right.is_nullable) for it in equalities
    )


def _link(equalities: list[_Equality]) -> None:
    """Notes that a row of the right side matters only if it matches one of the left."""
    links: dict[tuple[Need, Need], dict[str, str]] = {}
    for left, right, matches_null in equalities:
        for scan, target in right.targets.items():
            if matches_null and (target.is_outer or scan.use.is_nullable(target.column)):
                continue
            if left.constants and left.type:
                scan.conditions.append(Call("in", (Column(target.column, left.type), *left.constants)))
            for origin, column in left.origins.items():
                links.setdefault((scan, origin), {})[target.column] = column
    for (scan, origin), columns in links.items():
        if (link := Link(origin.use, columns)) not in scan.links:
            scan.links.append(link)


def _bound(node: Node, left: _Relation, right: _Relation) -> None:
    """Notes the ranges of an inner join in which one side is a constant, such as a parameter from a CTE."""
    for condition in node.get("conditions", ()):
        operator = expressions.COMPARISONS.get(condition["comparison"], "")
        if operator not in _RANGES:
            continue
        sides = [left.output(condition["left"]), right.output(condition["right"])]
        for step in (1, -1):
            own, other = sides[::step]
            if own.type and own.type == other.type and len(other.constants or ()) == 1:
                for scan, target in own.targets.items():
                    operands = (Column(target.column, own.type), *(other.constants or ()))
                    scan.conditions.append(Call(operator, operands[::step]))


def _equated(output: _Output, equalities: list[_Equality]) -> _Output:
    """After an inner join, what holds for a column holds for the columns that it equals."""
    origins, targets = output.origins, output.targets
    for it in equalities:
        if output is it.left or output is it.right:
            origins = {**it.left.origins, **it.right.origins, **origins}
            targets = {**it.left.targets, **it.right.targets, **targets}
    return replace(output, origins=origins, targets=targets)


_OPERATORS: dict[str, Callable[..., _Relation]] = {
    "PROJECTION": _projection,
    "FILTER": _filter,
    "ORDER_BY": _order_by,
    "LIMIT": _limit,
    "AGGREGATE_AND_GROUP_BY": _aggregate,
    "WINDOW": _window,
    "DISTINCT": _distinct,
    "UNION": _union,
    "EXCEPT": _set_difference,
    "INTERSECT": _set_difference,
    "EXPRESSION_GET": _values,
    "COMPARISON_JOIN": _join,
    "ANY_JOIN": _join,
    "CROSS_PRODUCT": _join,
}
