"""SQL on SAP's tables. DuckDB runs the query, and what SAP is told of it changes the load and never the result.

`tables` finds the tables, and `plan` what the query needs of each. `conditions` and `keys` turn that into filters,
and `reads` reads the tables in the `order` that lets one narrow the next.
"""

import difflib
import itertools
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from erpl._arguments import read as read_arguments
from erpl._errors import ConfigError, DataError
from erpl._handle import ClientHandle
from erpl._scan import Scan
from erpl._sql import database, errors, explain, mistakes, plan, tables
from erpl._sql.reads import Reads


class Query:
    def __init__(self, handle: ClientHandle, query: str, keywords: read_arguments.ReadKeywords) -> None:
        if not isinstance(query, str):
            raise ConfigError(
                f"The query is a text such as 'SELECT * FROM T001', not {type(query).__name__}."
            )
        if any(it == "\0" or "\ud800" <= it <= "\udfff" for it in query):
            raise ConfigError("The query holds a NUL or half a surrogate pair. Save it as UTF-8.")
        self._query = query.removeprefix("\ufeff")
        self._template = Scan(handle, read_arguments.parse("", keywords), keywords.get("progress"))

    def run(self, max_rows: int | None = None) -> pa.Table:
        """`max_rows` keeps the first rows of the result, as one more LIMIT would."""
        with self._planned(max_rows) as (reads, _, names):
            return reads.result().rename_columns(names)[:max_rows]

    def explain(self) -> str:
        with self._planned(None) as (reads, needs, _):
            return explain.explain(needs, reads.scan)

    @contextmanager
    def _planned(self, max_rows: int | None) -> Iterator[tuple[Reads, plan.Plan, list[str]]]:
        """Also gives the names of the result's columns."""
        options = self._template._options
        try:
            with database.opened() as duck:
                found = tables.define(duck, self._template._handle, self._query, options)
                try:
                    names = _unique(duck.column_names(self._query))
                except duckdb.BinderException as error:
                    self._raise_for_missing_column(error, found.uses)
                    raise
                needs = plan.analyze(duck.plan(found.query), found.uses, max_rows)
                for need in needs.needs:
                    mistakes.check(duck, self._template, need)
                yield Reads(duck, self._template, found.query, needs), needs, names
        except duckdb.Error as error:
            raise errors.translated(error) from error
        except DataError as error:
            if "as_text=" in str(error):
                error.args = (
                    f"{error} A query takes on_invalid, but as_text is only for the read of a table.",
                )
            raise
        except RecursionError:
            raise ConfigError(
                "The query is nested too deeply. Write a long list of values with IN or VALUES."
            ) from None

    def _raise_for_missing_column(self, error: duckdb.Error, uses: list[tables.TableUse]) -> None:
        """Lets a read of the likeliest table say what it says of that column."""
        if (missing := errors.missing_column(error)) is None:
            return
        alias, name = missing[0], missing[1].upper()
        named = [it for it in uses if alias is None or alias.upper() in map(str.upper, it.aliases)]
        if named and not any(name in it.fields for it in named):
            columns = [column for it in named for column in it.fields]
            if alias is None and not difflib.get_close_matches(name, columns, 1, 0.8):
                errors.raise_for_quoted_text(self._query, missing[1])
            nearest = difflib.get_close_matches(name, columns, 1)
            use = next((it for it in named if nearest and nearest[0] in it.fields), named[0])
            self._template._with(table=use.table, columns=[name]).explain()


def _unique(names: list[str]) -> list[str]:
    """As DuckDB does for a subquery. Parquet and Polars take no name twice, and SAP's tables share many."""
    taken: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in itertools.count(1))
        taken.append(next(it for it in numbered if it not in taken + names) if name in taken else name)
    return taken
