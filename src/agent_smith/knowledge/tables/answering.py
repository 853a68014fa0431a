"""Runs a query, and says what was computed, with the result, the rows behind it and the query itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from agent_smith.knowledge.tables.description import Description
from agent_smith.knowledge.tables.engine import MOST_ROWS, TableSet
from agent_smith.knowledge.tables.records import QueryError, QueryResult, TypedTable
from agent_smith.knowledge.tables.result_table import result_table
from agent_smith.text.writing import escaped, fenced_code

_MOST_LISTED = 25  # whole rows, unless more are asked for
_ONE_LINE = 90  # characters of a query


@dataclass(frozen=True, slots=True)
class Computed:
    tables: Sequence[TypedTable]  # those that were read
    what: str  # in plain words
    result: str  # the rest, in markdown
    doubt: str = ""


def compute(tables: TableSet, sql: str) -> Computed:
    """Raises QueryError."""
    query, read = tables.parsed(sql)
    words = Description(read)
    query = _by_part(query, read[0])
    what = words.of_query(query)
    limit = query.args["limit"].expression if query.args.get("limit") else None
    wanted = int(limit.name) if limit and limit.is_int else 0
    lists_rows = not query.find(exp.AggFunc, exp.Group, exp.Distinct)
    most = min(max(wanted, _MOST_LISTED), MOST_ROWS) if lists_rows else MOST_ROWS
    result = tables.query(query.sql("duckdb"), most)
    if 0 < wanted == result.total:
        result = _with_ties(tables, query, wanted, most) or result
    matching = _matching_rows(tables, query, read)
    is_empty = not result.rows or (matching == 0 and not query.find(exp.Count, exp.CountIf))
    used = dict.fromkeys(filter(None, map(words.column, query.find_all(exp.Column))))
    notes = [
        *_notes(result, read, matching, wanted),
        *(f"In {column.title}, {column.caveat}." for column in used if column.caveat),
    ]
    shown = (
        "No row matches." if is_empty else result_table(result, query, words),
        escaped(" ".join(notes)),
        fenced_code(sqlglot.transpile(result.sql, "duckdb", pretty=len(result.sql) > _ONE_LINE)[0], "sql"),
    )
    return Computed(read, escaped(what[0].upper() + what[1:]), "\n\n".join(shown))


def _notes(
    result: QueryResult, read: Sequence[TypedTable], matching: int | None, wanted: int
) -> Iterator[str]:
    rows = sum(table.rows for table in read)
    share = "the" if matching is None else "all" if matching == rows else f"{matching:,} of the"
    yield f"Computed from {share} {rows:,} rows of {' and '.join(table.title for table in read)}."
    if result.total > wanted > 0:
        yield "Ties are included."
    if result.total > len(result.rows):
        yield f"The result has {result.total:,} rows, and the first {len(result.rows)} are shown."
    if totals := sum(table.totals_rows for table in read):
        yield f"{totals} totals rows were left out." if totals > 1 else "A totals row was left out."


def _by_part(query: exp.Query, table: TypedTable) -> exp.Query:
    """Sheets with one header may be months, or a plan and its outcome. So each is shown beside the whole."""
    part = table.part_column
    if not (part and isinstance(query, exp.Select) and all(one.find(exp.AggFunc) for one in query.selects)):
        return query
    is_plain = not query.find(exp.Group, exp.Join, exp.Subquery, exp.CTE, exp.Window, exp.Order, exp.Limit)
    if not is_plain or any(one.name == part for one in query.find_all(exp.Column)):
        return query
    named = query.select(f"COALESCE({part}, 'All') AS of_{part}", *query.selects, append=False)
    return named.group_by(f"ROLLUP ({part})").order_by(part, dialect="duckdb")


def _with_ties(tables: TableSet, query: exp.Query, wanted: int, most: int) -> QueryResult | None:
    """LIMIT would name only one of several that share the last place."""
    order, skips = query.args.get("order"), query.find(exp.Offset, exp.Qualify)
    if not isinstance(query, exp.Select) or not order or skips:
        return None
    key = order.expressions[0].copy()
    if key.this.is_int and not query.is_star:
        key.set("this", query.selects[int(key.this.name) - 1].unalias().copy())
    with suppress(QueryError):
        # Ranking a million rows is slow, so a tie is first looked for in one row more.
        rows = tables.query(query.select(key.this.copy()).limit(wanted + 1).sql("duckdb"), wanted + 1).rows
        if len(rows) > wanted and rows[-1][-1] == rows[-2][-1]:
            tied = query.qualify(f"RANK() OVER (ORDER BY {key.sql('duckdb')}) <= {wanted}", dialect="duckdb")
            tied.set("limit", None)
            return tables.query(tied.sql("duckdb"), most)
    return None


def _matching_rows(tables: TableSet, query: exp.Query, read: Sequence[TypedTable]) -> int | None:
    """None where the query reads more than one plain table."""
    source, where = query.args.get("from_"), query.args.get("where")
    if read[1:] or not source or not isinstance(source.this, exp.Table) or query.find(exp.Join, exp.CTE):
        return None
    if not where:
        return read[0].rows
    with suppress(QueryError):
        return int(tables.query(f"SELECT COUNT(*) {source.sql('duckdb')} {where.sql('duckdb')}").rows[0][0])
    return None


def outline(table: TypedTable) -> str:
    """For a model that is to write a query."""
    lines = []
    for column in table.columns:
        if column.kind == "text":
            most = 2 if column.identifies or column.is_prose else 6 if column.distinct > 12 else 12
            shown = [repr(value[:40]) for value in column.values[:most]]
            about = ", ".join(shown if len(shown) == column.distinct else [*shown, "…"])
        else:
            about = f"{column.least} to {column.most} {column.unit}".strip()
        lines.append(f"  {column.name} {column.type}, -- {about}")
    return "\n".join([f"CREATE TABLE {table.name} ( -- {table.rows} rows", *lines, ");"])
